"""Random histories of a target and a branch, over tasks, people, reviews and plain files.

While a history is made, a commit's content is a dict of records by serial number, so that a file is followed through
renames. A record holds its `kind`, its `path` and its fields.
"""

from hashlib import sha256
from random import Random

from oracle.policies import POLICY_PATH, Policy, policy_for_text, random_policy

SUFFIXES = {"tasks": "md", "people": "yaml", "reviews": "yaml", "src": "txt", "docs": "txt", "db": "txt"}
NUMBERS = range(1, 7)
IDS = [*map(str, NUMBERS), "x", None]
LINES = ["fine", "good", "TODO a", "TODO a", "TODO b"]
# What an edit may set each field to. None takes it out.
FIELDS = {
    "tasks": {
        "id": IDS,
        "state": ["open", "done", "done", "dropped", "dropped", "odd", None],
        "owner": ["1", "2", "3", *IDS],
        "needs": ["[1]", "[2]", "[3]", "[1, 2]", "[2, 5]", "[4, 4]", None],
        "parent": ["2", "3", "4", "4", "9", "x", None],
        "body": ["One.", "Two.", "Three."],
    },
    "people": {"id": IDS, "role": ["lead", "dev", "away", "gone", None], "boss": ["1", "2", *IDS]},
    "reviews": {"id": IDS, "verdict": ["ok", "no", "later", None]},
    **{kind: {"first": LINES, "second": LINES, "third": LINES} for kind in ("src", "docs", "db")},
}
COUNTS = {"tasks": 4, "people": 3, "reviews": 4, "src": 2, "docs": 4, "db": 2}
# The gate keeps an index of a type, and then its headers, only once it has many documents.
CROWDS = [0] * 20 + [70] * 4 + [210]


def sound_record(random, kind, number):
    """One that most rules pass."""
    earlier = random.randint(1, min(number - 1, 4)) if number > 1 and random.random() < 0.7 else None
    fields = {
        "tasks": {
            "state": random.choice(["open", "open", "done"]),
            "owner": str(number % 3 + 1),
            "needs": f"[{earlier}]" if earlier else None,
            "parent": str(number // 2) if number > 1 else None,
            "body": "One.",
        },
        "people": {"role": "lead" if number == 1 else "dev", "boss": "1"},
        "reviews": {"verdict": "ok"},
    }
    own = {"id": str(number), **fields[kind]} if kind in fields else dict.fromkeys(FIELDS[kind], "fine")
    return {"kind": kind, "path": f"{kind}/{number}.{SUFFIXES[kind]}", **own, "note": "0"}


def text_of(serial, record):
    """Most lines are the record's own, so git sees its renames, and merges edits to different fields."""
    lines = []
    for name in ["note", *FIELDS[record["kind"]]]:
        lines.append(f"# {sha256(f'{serial} {name}'.encode()).hexdigest()[:48]}")
        if name == "body":
            lines += ["---", record[name]]
        elif record[name] is not None:
            lines.append(f"{name}: {record[name]}")
    return "\n".join(["---", *lines, ""] if record["kind"] == "tasks" else [*lines, ""])


def crowd(count):
    files = {}
    for number in range(700, 700 + count):
        files[f"people/{number}.yaml"] = f"id: {number}\nrole: lead\nboss: {number}\n"
        files[f"tasks/{number}.md"] = f"---\nid: {number}\nstate: open\nowner: {number}\n---\nOne.\n"
    return files


class History:
    """`commits` are (files, parents), and the other places are indexes into it."""

    def __init__(self, seed, with_folders=True):
        self.random = random = Random(seed)
        self.commits, self.records, self.ancestors = [], [], []
        self.policies = {}
        # What it holds, for the totals.
        self.shapes = set()
        self._serials = iter(range(10**6))
        # With a file that stays in each folder, git never takes a folder to have been renamed.
        self._fixed = {f"{folder}/.keep": "" for folder in SUFFIXES} | crowd(random.choice(CROWDS))
        # Where the records and their policy lie, and the policies of other folders, which never change.
        self._home, self._others = "", {}
        if with_folders:
            self._choose_folders(Random(f"folders {seed}"))
        records = {"policy": {"path": POLICY_PATH, "text": self._new_policy()}}
        for kind, count in COUNTS.items():
            records |= {next(self._serials): sound_record(random, kind, number) for number in range(1, count + 1)}
        # Most edits go to a few files, so that the two sides meet in them, and old faults are touched.
        linked = [serial for serial, record in records.items() if record.get("kind") in ("tasks", "people")]
        self._busy = {*random.sample(linked, 2), random.randrange(sum(COUNTS.values()))}
        for _ in range(random.choice([0, 0, 2, 4, 8])):
            records = self._edited(records)
        self.shapes.clear()
        self.shapes.update(["all in a folder"] * bool(self._home), ["several policies"] * bool(self._others))
        self.head = self._commit(records, [])
        # Every place where the target has stood, oldest first.
        self.targets = [self.head]
        steps = [self._work] * 3 + [self._move_target] * 3 + [self._change_policy]
        steps += [self._merge_target, self._merge_target, self._merge_side, self._criss_cross, self._octopus]
        for step in random.choices(steps, k=random.randint(0, 4)):
            step()
        if self.head in self.ancestors[self.target] or random.random() < 0.6:
            self._work()
        if random.random() < 0.5:
            self._move_target()

    @property
    def target(self):
        return self.targets[-1]

    def files(self, commit):
        return self.commits[commit][0]

    def policy(self, commit):
        texts = ((path, text) for path, text in sorted(self.files(commit).items()) if path.endswith(POLICY_PATH))
        found = {path.removesuffix(POLICY_PATH).rstrip("/"): self.policies[text] for path, text in texts}
        root = found.pop("", Policy("", []))
        return Policy(root.text, root.rules, tuple(found.items()))

    def _choose_folders(self, apart):
        """These are drawn apart, so that a seed gives the same edits wherever the files lie."""
        self._home = "teams/a/" if apart.random() < 0.3 else ""
        places = {f"{self._home}{folder}/": "*.txt" for folder in ("src", "docs") if apart.random() < 0.2}
        if self._home and apart.random() < 0.5:
            places[""] = "attic/*.txt"
        for folder, place in places.items():
            policy = policy_for_text(apart, place)
            self.policies[policy.text] = policy
            self._others[folder + POLICY_PATH] = policy.text

    def _placed(self, files):
        """The attic stays at the root, so that files are moved out of the folder and back."""
        return {path if path.startswith("attic/") else self._home + path: text for path, text in files.items()}

    def _new_policy(self):
        policy = random_policy(self.random)
        self.policies[policy.text] = policy
        return policy.text

    def _commit(self, records, parents):
        files = {each["path"]: each.get("text") or text_of(serial, each) for serial, each in records.items()}
        self.ancestors.append({len(self.commits)}.union(*(self.ancestors[parent] for parent in parents)))
        self.commits.append((self._others | self._placed(self._fixed | files), parents))
        self.records.append(records)
        return len(self.commits) - 1

    def _edited(self, records):
        random, records = self.random, dict(records)
        serials = [serial for serial in records if serial != "policy"]
        serial = random.choices(serials, [10 if serial in self._busy else 1 for serial in serials])[0]
        record = records[serial]
        kind, number, taken = record["kind"], random.choice(NUMBERS), {each["path"] for each in records.values()}
        action = random.choice(["set"] * 5 + ["note"] * 3 + ["mend", "add", "delete", "rename", "rename"])
        if action == "delete":
            del records[serial]
            self.shapes.add("deletion")
        elif action == "add" and (new := sound_record(random, kind, number))["path"] not in taken:
            records[next(self._serials)] = new
        elif action == "rename" and (path := self._another_path(record, number)) not in taken:
            records[serial] = record | {"path": path, "note": random.choice([record["note"], "moved"])}
            self.shapes.add("rename")
        elif action == "mend":
            name = random.choice(list(FIELDS[kind]))
            records[serial] = record | {name: sound_record(random, kind, number)[name]}
        elif action == "note":
            records[serial] = record | {"note": str(next(self._serials))}
        else:
            name = random.choice(list(FIELDS[kind]))
            records[serial] = record | {name: random.choice(FIELDS[kind][name])}
        return records

    def _another_path(self, record, number):
        kind, suffix = record["kind"], SUFFIXES[record["kind"]]
        folders = [kind, kind, "attic", *(["src", "docs", "db"] if suffix == "txt" else [])]
        return f"{self.random.choice(folders)}/{number}.{suffix}"

    def _child(self, parent):
        records = self.records[parent]
        for _ in range(self.random.choice([1, 1, 2, 3])):
            records = self._edited(records)
        return self._commit(records, [parent])

    def _merge(self, *parents):
        """A merge as a person might make it: a conflict goes to either side, and it may hold an edit of its own."""
        records, joined = self.records[parents[0]], self.ancestors[parents[0]]
        for parent in parents[1:]:
            base = max(joined & self.ancestors[parent])
            records = self._merged(self.records[base], records, self.records[parent])
            joined = joined | self.ancestors[parent]
        records = dict({record["path"]: (serial, record) for serial, record in records.items()}.values())
        if self.random.random() < 0.3:
            records = self._edited(records)
            self.shapes.add("edit inside a merge")
        return self._commit(records, list(parents))

    def _merged(self, base, ours, theirs):
        if theirs == base or ours in (base, theirs):
            return ours if theirs == base else theirs
        if not all(isinstance(side, dict) for side in (base, ours, theirs)):
            return self.random.choice([ours, theirs])
        merged = {key: self._merged(base.get(key), ours.get(key), theirs.get(key)) for key in ours | theirs}
        # A record that is None is deleted, and a field that is None is only left out.
        return merged if "path" in merged else {key: record for key, record in merged.items() if record}

    def _work(self):
        self.head = self._child(self.head)

    def _move_target(self):
        self.targets.append(self._child(self.target))

    def _change_policy(self):
        policy = {"path": POLICY_PATH, "text": self._new_policy()}
        self.targets.append(self._commit(self.records[self.target] | {"policy": policy}, [self.target]))
        self.shapes.add("new policy on the target")

    def _merge_target(self):
        self._work()
        self._move_target()
        self.head = self._merge(self.head, self.target)
        self.shapes.add("target merged in")

    def _side(self):
        return self._child(self.random.choice(sorted(self.ancestors[self.head])))

    def _merge_side(self):
        side = self._side()
        self._work()
        self.head = self._merge(self.head, side)
        self.shapes.add("side branch")

    def _octopus(self):
        sides = [self._side(), self.random.choice([self._side, self._target_moved])()]
        self._work()
        self.head = self._merge(self.head, *sides)
        self.shapes.add("octopus")

    def _target_moved(self):
        self._move_target()
        return self.target

    def _criss_cross(self):
        self._work()
        ours, theirs = self.head, self._target_moved()
        self.head = self._merge(ours, theirs)
        self.targets.append(self._merge(theirs, ours))
        self.shapes.add("criss-cross")
