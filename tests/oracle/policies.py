"""Random policies. Each rule is written twice: as the gate reads it, and as Python that lists its faults.

To add a rule, write one `@template`. A fault's `values` are those that its condition compares, and its `context` is how
the rule came to them.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from oracle.states import TYPE_PATHS, Fault, Unknown, is_in

POLICY_PATH = ".socratic-gate/policy.yaml"


@dataclass(frozen=True)
class Rule:
    id: str
    # How it reaches other files, for the totals.
    kind: str
    each: str
    # Given a file. A rule that `compares` is given the old version too, which is None for a new file.
    faults: Callable
    written: dict | None = None
    # For a file rule, the glob in its `when`.
    place: str | None = None
    compares: bool = False
    skips_deleted: bool = True
    # For a rule that compares: given an untouched file and the changed paths, whether it runs on that file.
    is_triggered: Callable | None = None
    allows_existing: bool = False
    blocks: bool = True
    # The globs of a waiver that is in force.
    waived: tuple = ()


@dataclass(frozen=True)
class Policy:
    text: str
    rules: list
    # Each folder that has a policy, with that policy.
    folders: tuple = ()


TEMPLATES = []
# Rules that turn on which files are subjects. Any of them may be added to a policy.
ABOUT_SUBJECTS = []


def template(kind, each, place=None, compares=False, is_triggered=None, among=TEMPLATES, **written):
    def register(faults):
        rule = {"each": each, **({"when": f'glob(file.path, "{place}")'} if place else {}), **written}
        name, reads_content = faults.__name__.replace("_", "-"), re.search(r"doc\.|file\.text", json.dumps(written))
        asked = re.findall(r"doc\.(\w+)", require) if isinstance(require := written.get("require"), str) else []
        listed = partial(faults_about, asked, faults)
        among.append(Rule(name, kind, each, listed, rule, place, compares, bool(reads_content), is_triggered))
        return faults

    return register


def faults_of(work, *arguments):
    try:
        return list(work(*arguments))
    except Unknown as unknown:
        return [unknown.fault]


def faults_about(asked, work, file, *old):
    """An unknown about other values of the file's own is another question, whose answer may be a new fault."""
    own = tuple(file.fields.get(name) for name in asked)
    found = faults_of(work, file, *old)
    return [fault._replace(values=(*fault.values, *own)) if fault.is_unknown else fault for fault in found]


def unless(holds, *values, context=()):
    return [] if holds else [Fault(values, context)]


def paths(documents):
    return tuple(document.path for document in documents)


@template("lookup", "task", require='lookup("person", doc.owner).role in ["lead", "dev"]')
def owner_is_here(task):
    owner = task.lookup("person", task["owner"])
    return unless(owner["role"] in ("lead", "dev"), owner["role"], context=(owner.id, owner.path))


@template("lookup by stem", "task", when='doc.state == "done"', require='lookup("review", file.stem).verdict == "ok"')
def done_is_reviewed(task):
    def reviewed():
        review = task.lookup("review", task.stem)
        return unless(review["verdict"] == "ok", review["verdict"], context=(review.path, task.stem))

    if task.fields.get("state", "done") != "done" or not (faults := faults_of(reviewed)):
        return []
    # If `when` is unknown, so is the rule, unless it is met anyway.
    doubts = faults_of(lambda: unless(task["state"]))
    return doubts + [fault._replace(is_unknown=True) for fault in faults] if doubts else faults


@template("lookup by stem", "review", require='lookup("task", file.stem).state != "dropped"')
def review_has_a_task(file):
    task = file.lookup("task", file.stem)
    return unless(task["state"] != "dropped", context=(task.path, file.stem))


@template("lookup by stem", "file", "docs/*.txt", require='lookup("task", file.stem).state != "dropped"')
def page_has_a_task(file):
    return review_has_a_task(file)


@template("nested lookup", "task", require='lookup("person", lookup("person", doc.owner).boss).role == "lead"')
def owners_boss_leads(task):
    owner = task.lookup("person", task["owner"])
    boss = task.lookup("person", owner["boss"])
    return unless(boss["role"] == "lead", boss["role"], context=(owner.id, boss.id, *paths([owner, boss])))


@template(
    "lookup",
    "task",
    require={"every": "id", "in": "get(doc.needs, [])", "holds": 'lookup("task", id).state != "dropped"'},
)
def needs_are_alive(task):
    def alive(wanted):
        needed = task.lookup("task", wanted)
        return unless(needed["state"] != "dropped", context=(needed.path,))

    # An item is known by the values that its failure read, and the item is one of them.
    return [fault._replace(values=(item, *fault.values)) for item in task.needs for fault in faults_of(alive, item)]


@template("documents", "review", require='len(documents("person")) >= 3')
def enough_people(review):
    people = review.state.documents["person"]
    return unless(len(people) >= 3, len(people), context=paths(people))


@template("documents", "file", "src/*.txt", require='documents("person")[0].role == "lead"')
def first_person_leads(file):
    if not (people := file.state.documents["person"]):
        raise Unknown(("nobody",))
    return unless(people[0]["role"] == "lead", people[0]["role"], context=(people[0].path,))


@template("where", "person", require='len(where(documents("task"), "owner", doc.id)) <= 2')
def few_tasks_each(person):
    owned = person.state.where("task", "owner", person["id"])
    return unless(len(owned) <= 2, len(owned), context=(person.id, *paths(owned)))


@template("where", "task", require='where(documents("review"), "id", doc.id)')
def task_has_a_review(task):
    return unless(task.state.where("review", "id", task["id"]), task["id"])


@template("where", "file", "src/*.txt", require='where(documents("task"), "id", number(file.stem))')
def source_has_a_task(file):
    return unless(file.state.where("task", "id", int(file.stem)), file.stem)


@template("follow", "task", require='doc.id not in pluck(follow("task", doc.id, "parent"), "id")')
def no_cycles(task):
    above = [each.id for each in task.state.follow("task", task["id"], "parent")]
    return unless(task["id"] not in above, task["id"], context=tuple(above))


@template(
    "follow", "task", require={"every": "t", "in": 'follow("task", doc.id, "needs")', "holds": 't.state != "dropped"'}
)
def all_below_are_alive(task):
    def alive(below):
        return unless(below["state"] != "dropped")

    reached = task.state.follow("task", task["id"], "needs")
    found = [(below, fault) for below in reached for fault in faults_of(alive, below)]
    return [fault._replace(context=(below.id, below.path)) for below, fault in found]


@template("follow", "file", "src/*.txt", require='len(follow("task", file.stem, "parent")) < 3')
def shallow_tasks(file):
    above = file.state.follow("task", int(file.stem), "parent")
    return unless(len(above) < 3, len(above), context=(file.stem, *paths(above)))


@template("exists", "task", require='exists("docs/" + text(doc.id) + ".txt")')
def task_has_a_page(task):
    return unless(f"docs/{task['id']}.txt" in task.state.files, task["id"])


@template("exists", "file", "src/*.txt", require='exists(sibling("../docs/" + file.name))')
def source_has_a_page(file):
    return unless(f"docs/{file.name}" in file.state.files, file.name)


@template("exists", "file", "docs/*.txt", forbid='exists("attic/" + file.name)')
def not_also_in_the_attic(file):
    return unless(f"attic/{file.name}" not in file.state.files, file.name)


@template("own file", "file", "src/*.txt", forbid='find_all(file.text, "TODO [a-z]+")')
def no_todo(file):
    return [Fault((found,)) for found in re.findall("TODO [a-z]+", file.text or "")]


@template("own file", "task", require="len(get(doc.needs, [])) <= 1")
def few_needs(task):
    return unless(len(task.needs) <= 1, len(task.needs), context=tuple(task.needs))


@template(
    "frozen",
    "file",
    compares=True,
    when='has(file.old_path) and glob(file.old_path, "db/*.txt")',
    forbid='file.status in ["modified", "renamed", "deleted"]',
)
def migration_stays(file, old):
    return unless(old is None or not is_in(old.path, "db/*.txt"), context=(file.text,))


@template("own file", "file", "db/*.txt", among=ABOUT_SUBJECTS, require='"fine" in file.text')
def says_fine(file):
    return unless("fine" in file.text)


@template(
    "new file",
    "task",
    compares=True,
    among=ABOUT_SUBJECTS,
    when='file.status == "added" or get(old.state, "") == "never"',
    require="has(doc.parent)",
)
def new_task_has_a_parent(task, old):
    return unless(old is not None or "parent" in task.fields)


@template(
    "when made true",
    "file",
    "docs/*.txt",
    compares=True,
    is_triggered=lambda file, changed: f"src/{file.name}" in changed,
    among=ABOUT_SUBJECTS,
    when='glob(file.path, "docs/*.txt") and changed("src/" + file.name)',
    require='file.status != "unchanged"',
)
def page_follows_its_source(file, old):
    return unless(old is None or (old.path, old.text) != (file.path, file.text))


def frozen(links, task, old):
    if old is None or old.fields.get("state") != "done":
        return []
    if task.text is None:
        return [Fault(("deleted",))]
    held = [name for name in {**task.fields, **old.fields} if name not in ("id", "state", *links)]
    rewritten = [(name, task.fields.get(name)) for name in held if task.fields.get(name) != old.fields.get(name)]
    return (
        unless(old.id in (None, task.id), "id", task.id)
        or unless(old.body == task.body, "body", task.body)
        or unless(not rewritten, *rewritten[:1])
    )


def field_faults(name, field):
    def faults(document):
        written = document.fields.get(name)
        if written is None:
            return [Fault(("required",), reports=name)] if field.get("required") else []
        if written not in field.get("one_of", [written]):
            return [Fault(("one_of", written), reports=name)]
        if field.get("type") == "integer" and not field.get("list") and not written.isdigit():
            return [Fault(("type", written), reports=name)]
        target = field.get("refers_to")
        dangling = [item for item in document.values(name) if target and not document.state.with_id(target, item)]
        return [Fault(("refers_to", item), reports=(target, item)) for item in dangling]

    return faults


def unique_faults(type_name):
    def faults(document):
        others = [each for each in document.state.with_id(type_name, document["id"]) if each is not document]
        return [Fault((document.id,), (other.path,)) for other in others]

    return faults


def random_types(random):
    def reference(target, **more):
        return {"type": "integer", **more, **({"refers_to": target} if random.random() < 0.4 else {})}

    fields = {
        "task": {
            "state": {"required": True, "one_of": ["open", "done", "dropped"]},
            "owner": reference("person"),
            "needs": reference("task", list=True),
            "parent": {"type": "integer"},
        },
        "person": {"boss": reference("person")},
        "review": {},
    }
    types = {
        name: {"paths": glob, "id": "id", "fields": {"id": {"required": True, "type": "integer"}, **fields[name]}}
        for name, glob in TYPE_PATHS.items()
    }
    for type_ in types.values():
        if random.random() < 0.4:
            type_["existing"] = "allow"
    if random.random() < 0.4:
        types["task"]["lifecycle"] = {"field": "state", "frozen": ["done"]}
    return types


def rules_of_type(name, type_):
    rules = [Rule(f"{name}.unique", "unique", name, unique_faults(name))]
    for key, field in type_["fields"].items():
        kind = "refers_to" if "refers_to" in field else "own file"
        rules.append(Rule(f"{name}.field.{key}", kind, name, field_faults(key, field)))
    if "lifecycle" in type_:
        faults = partial(frozen, [key for key, field in type_["fields"].items() if "refers_to" in field])
        rules.append(Rule(f"{name}.frozen", "frozen", name, faults, compares=True, skips_deleted=False))
    return [replace(rule, allows_existing="existing" in type_) for rule in rules]


# Most renames are to a number that was free, so one waiver often covers only one of the two paths.
WAIVED_PATHS = [*(f"*/{number}.*" for number in range(1, 7)), "tasks/*", "src/*", "db/*", "attic/*"]


def random_policy(random):
    types = random_types(random)
    rules = [rule for name, type_ in types.items() for rule in rules_of_type(name, type_)]
    written = {"documents": types, "rules": {}, "severity": {}, "waivers": []}
    for rule in random.sample(TEMPLATES, random.randint(3, 6)):
        rules.append(replace(rule, allows_existing=random.random() < 0.4))
        written["rules"][rule.id] = {**rule.written, "existing": "allow" if rules[-1].allows_existing else "block"}
    for at, rule in enumerate(rules):
        if random.random() < 0.05:
            written["severity"][rule.id] = "advise"
            rules[at] = replace(rule, blocks=False)
        elif random.random() < 0.3:
            globs, holds = random.sample(WAIVED_PATHS, 3), random.random() < 0.85
            expires = "2999-01-01" if holds else "2001-01-01"
            written["waivers"].append({"rule": rule.id, "paths": globs, "reason": "Agreed.", "expires": expires})
            rules[at] = replace(rule, waived=tuple(globs) if holds else ())
    # These are drawn apart, so that a seed gives the same history however many of them there are.
    apart = Random(json.dumps(written))
    for rule in (rule for rule in ABOUT_SUBJECTS if apart.random() < 0.3):
        rules.append(rule)
        written["rules"][rule.id] = rule.written
    return Policy(json.dumps({key: value for key, value in written.items() if value}, indent=1) + "\n", rules)


def policy_for_text(random, place):
    """Some of the rules about a file's own text, for the files that a glob matches."""
    rules = [
        replace(rule, place=place, allows_existing=random.random() < 0.4)
        for rule in (*TEMPLATES, *ABOUT_SUBJECTS)
        if rule.id in ("no-todo", "says-fine")
    ]
    written = {
        rule.id: {
            **rule.written,
            "when": f'glob(file.path, "{place}")',
            "existing": "allow" if rule.allows_existing else "block",
        }
        for rule in rules
    }
    return Policy(json.dumps({"rules": written}, indent=1) + "\n", rules)
