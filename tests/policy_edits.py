"""Seeded pairs of policies, of which the second is a small edit of the first, and changes for them to judge."""

import copy
import json
from typing import NamedTuple

PLACES = [["a/**"], ["a/**", "b/**"], ["a/**", "b/**", "c/**"], ["b/**"]]
STATES = ["draft", "live", "done"]
CANON = {"hosts": [{"name": "x", "want": 1, "have": 1}, {"name": "y", "want": 1, "have": 2}]}

# In a leaf, GLOBS, LIMIT and WORD stand for settings that an edit may alter.
SETTINGS = {
    "GLOBS": [json.dumps(place)[1:-1] for place in PLACES],
    "LIMIT": ["0", "1", "2", "data.limit"],
    "WORD": ['"x"', '"y"', "data.word"],
}
ANYWHERE = [
    *(f"{verb}(GLOBS)" for verb in ("changed", "added", "deleted", "modified", "renamed")),
    "len(files) <= LIMIT",
    "len(unique(trailers('Ref'))) <= LIMIT",
    "attested('safe', 'Is it safe?')",
    "starts_with(lower(commit.subject), 'fix', WORD)",
    "ends_with(upper(commit.subject), 'X')",
    "utf16_len(commit.subject) - 5 <= LIMIT",
    "'-f' in options(lines(commit.body))",
    "WORD in split(trim(commit.subject), ' ')",
    "starts_with(replace(join(trailers('Ref'), ','), '1', 'x'), WORD)",
    "changed(literal('a') + '/*')",
    "requirement('>=' + text(len(files))).lowest <= version(LIMIT)",
    "quantity(text(len(files)) + '000m') <= LIMIT",
    "commit.lands",
    "changed(policy_files())",
    "all(len(f.text) - 30 <= LIMIT * 9 for f in files if f.status != 'deleted')",
    "any(WORD in f.text for f in changed(GLOBS)) and all([f.size > 0 for f in files] + [true])",
    "sum(f.size > 0 for f in files) <= LIMIT or any(unique([f.is_binary for f in files]))",
    "max([len(files), 1]) <= min(LIMIT, 2 if commit.lands else 1)",
    "sorted(trailers('Ref')) == trailers('Ref')",
    "WORD in pr.labels",
    "owners_approved()",
    "judge('Is it tidy?')",
    "canon('hosts', name=WORD).have <= LIMIT",
    "len(canon_all('hosts')) <= LIMIT",
    "canon_drifted('hosts', 'want', 'have', name=WORD)",
    "WORD in keys(data.table)",
    "today - date('2030-01-01') <= days(LIMIT)",
    "risky",
    "tree('risky') == true",
]
OF_OTHERS = [
    "exists('c/flag')",
    "exists(repo_path('./a/../a/1.md'))",
    "spellings('B/2.md')",
    "has(read('c/flag'))",
    "len(tracked(GLOBS)) - 2 <= LIMIT",
    "command('flagged')",
    "len(documents('note')) - 3 <= LIMIT",
    "len(where(documents('note'), 'tag', WORD)) <= LIMIT",
    "WORD in pluck(documents('note'), 'tag')",
    "len(dependencies(read('package.json'))) <= LIMIT",
    "all(each in old_package_sources(read('package.json')) for each in package_sources(read('package.json')))",
    "any(locked_changes(read('package.json'), f) for f in lockfiles_of(read('package.json'), ['yarn.lock']))",
]
OF_PLACE = ["glob(file.path, GLOBS)", "glob(file.path, GLOBS)", "'a' in folders(file.path)", "glob(file, GLOBS)"]
OF_TEXT = [
    "glob(file.path, '*.py') and any(inside(n, 'if $A: $$$') for n in find_code(file, 'f($$$)'))",
    "has(index([file.dir], 'src')) and glob(file.path, '*.py') and import_cycles(file)",
    "matches(file.text, 'TODO') or find_secrets(file.text) or len(regions(file, 'id:', 'tag:')) > LIMIT",
    "len(find_all(file.text, 'TODO')) <= LIMIT",
    "file.size > 0 and not any(pasted_from(each, {}, {}) for each in pasted(file.text))",
    "file.links or has(resolve('../c/flag'))",
    "has(doc.tag)",
    "matches(file.text, '^tag: x$')",
    "has(doc.tag == WORD)",
    "doc.tag == WORD",
    "get(doc.tag, 'x') == WORD",
    "number(doc.id) - 2 <= LIMIT",
    "text(doc.id) == file.stem",
    "doc.state == 'live'",
    "kind(file.data.tag) == 'text' and not tag(file.data.tag)",
    "len(key_paths(file.data)) - 2 <= LIMIT or WORD in nested(file.data, 'tag')",
    "len(values(file.data)) - 2 <= LIMIT or any(item.key == WORD for item in items(file.data))",
    "fits(parse(doc.id, 'json'), {'maximum': 2})",
    "file.dir == home('PLACED') or losses(file, 'removed')",
    "any(runs(c, 'a b') or operands(c.argv) or has(option(c.argv, '-x')) for c in shell_commands(file.name))",
    "has(image(file.stem).tag) or any(labels(b) for b in blocks(parse('a \"b\" {}', 'hcl'), 'a'))",
    "is_under(file.name, '1', '2') or has(site_path('1.md')) or any(may_be_built(k) for k in published(file).links)",
]
OF_CHANGE = [
    *(f"file.status {sign} '{status}'" for sign in ("==", "!=") for status in ("added", "deleted", "modified")),
    "len(file.added_lines) <= LIMIT",
    "file.removed_lines or changed_regions(file, 'id:', 'state:')",
    "old.tag == doc.tag",
    "file.old_path == file.path",
    {"some": "line", "in": "file.added_lines", "holds": "'TODO' in line"},
]
OF_LINKS = [
    "lookup('note', doc.next).state == 'live'",
    "has(lookup('note', doc.next))",
    "lookup('note', doc.next).tag == WORD",
    "len(follow('note', doc.id, 'next')) <= LIMIT",
    "exists(sibling('flag'))",
    "'TODO' in file_of(lookup('note', doc.next)).text",
    "'@ann' in owners(file.path)",
    "len(owners(file.path)) <= LIMIT",
    {"every": "other", "in": "documents('note')", "holds": "other.tag == WORD"},
]
OF_ITEMS = ["'TODO' in each_one", "WORD in each_one", "starts_with(each_one, 'a', 'id')"]
OF_FILES = [OF_TEXT, OF_CHANGE, OF_LINKS + OF_OTHERS, OF_PLACE + OF_TEXT + OF_CHANGE, ANYWHERE]
OF_COMMITS = [ANYWHERE, ANYWHERE[:6], ANYWHERE[8:11], OF_OTHERS]
STEPS = ["move", "move", "field", "field", "field", "body", "add", "delete", "flag", "owners"]


class Theme(NamedTuple):
    """Rules, edits and changes that bear on each other. Drawn apart, they would seldom meet."""

    # What is edited: each rule, a setting that rules share, one key of each type, or the paths of each type.
    edit: str
    subjects: list
    # The leaves of one rule come from one of these lists.
    topics: list
    steps: list = STEPS
    # The shares of rules with `existing: allow`, with a place in their `when`, and with waivers.
    existing: float = 0.15
    placed: float = 0.25
    waived: float = 0.2
    # The share that offer a choice of two conditions, and are edited to take one away.
    chosen: float = 0.05
    # Whether there are also rules that, between them, hold every leaf.
    has_every_leaf: bool = False


THEMES = [
    Theme("rules", ["file", "note"], [OF_CHANGE, OF_PLACE + OF_TEXT], ["move", "move", "move", "body"], placed=0.9),
    Theme(
        "rules",
        ["file", "note"],
        [OF_LINKS, OF_LINKS[:5] + OF_TEXT[:6], OF_OTHERS],
        ["field", "delete", "flag"],
        0,
        0.1,
        0.1,
        0.5,
    ),
    Theme("rules", ["file", "note"], [OF_TEXT], ["field", "field", "body"], 1, 0.1, 0.1, 0.4),
    Theme("rules", ["commit", "branch"], OF_COMMITS, waived=0.7),
    Theme("paths", ["note"], OF_FILES, ["move", "move", "move", "field", "add", "delete"]),
    Theme("shared", ["commit", "commit", "branch", "file"], []),
    Theme("types", ["note", "note", "file"], OF_FILES),
    Theme("rules", ["commit", "branch", "file", "note"], [], has_every_leaf=True),
]
TREES = """⟦ trees | TREE-v1 | vsm-1.2.1 | 2026-12-01 ⟧
socratic("PLACED") = {
  op: OR, children: [{ predicate: "ctx_equals", args: ["$ctx", "tag", "x"], home: "a" }], else_home: "b",
}
⟦ /trees ⟧
"""


def leaf(random, leaves):
    text = json.dumps(random.choice(leaves))
    for name, values in SETTINGS.items():
        text = text.replace(name, json.dumps(random.choice(values))[1:-1])
    return json.loads(text) if random.random() < 0.65 else {"not": json.loads(text)}


def condition(random, leaves, depth):
    if depth == 0 or random.random() < 0.5:
        return leaf(random, leaves)
    first, second = (condition(random, leaves, depth - 1) for _ in range(2))
    form = random.choice(["all", "all", "any", "any", "if", "exactly_one"])
    return {"if": first, "then": second} if form == "if" else {form: [first, second]}


def waiver(random, name):
    made = {"rule": name, "reason": "Known.", "expires": random.choice(["2031-01-01", "2031-01-01", "2029-01-01"])}
    return made | ({"paths": random.choice([*PLACES, ["c/**"], ["a/1.md"]])} if random.random() < 0.9 else {})


def rule(random, theme, each, leaves):
    made = {"each": each, "require": condition(random, leaves, 2)}
    has_file = each in ("file", "note")
    if has_file and random.random() < theme.placed:
        made["when"] = f"glob(file.path, {random.choice(SETTINGS['GLOBS'])})"
    elif random.random() < 0.3:
        made["when"] = leaf(random, leaves)
    if random.random() < 0.2:
        made["for"] = {"each_one": random.choice(["lines(file.text)", "file.added_lines"] if has_file else ["files"])}
        made["require"] = {random.choice(["all", "any"]): [made["require"], leaf(random, OF_ITEMS)]}
    options = [("severity", "confirm", 0.1), ("on_unknown", "advise", 0.15), ("advise_when", leaf(random, leaves), 0.1)]
    options += [("paths", random.choice(PLACES), 0.15)] if has_file else []
    options += [("existing", "allow", theme.existing), ("history", True, 0.2)] if has_file else []
    return made | {key: value for key, value, share in options if random.random() < share}


def retuned(random, part):
    """With one setting of one leaf altered, if there is any."""
    text = json.dumps(part)
    spelt = [[json.dumps(value)[1:-1] for value in values] for values in SETTINGS.values()]
    forms = [[f"{value})" for value in spelt[0]], [f"<= {value}" for value in spelt[1]], spelt[2]]
    found = [(was, now) for values in forms for was in values for now in values if was != now and was in text]
    return json.loads(text.replace(*random.choice(found), 1)) if found else part


def edit_rule(random, policy, name, leaves):
    made, other = policy["rules"][name], leaf(random, leaves)
    require, when = made["require"], made.get("when")
    parts = require.get("any") or require.get("all") if isinstance(require, dict) else None
    edits = [
        *[{"require": {"all": [require, other]}}] * 2,
        *[retuned(random, made)] * 3,
        {"require": {"any": [require, other]}},
        {"require": random.choice(parts) if parts else {"any": [require, {"all": [require, other]}]}},
        {"when": {"any": [when, other]} if when else other},
        *[{"when": None}] * (2 if when else 0),
        {"when": None, "require": {"if": when, "then": require}} if when else {"severity": "advise"},
        {"when": retuned(random, when)},
        {"severity": random.choice(["block", "confirm"]), "on_unknown": random.choice(["block", "advise"])},
        {"each": {"file": "note", "note": "file", "commit": "branch", "branch": "commit"}[made["each"]]},
    ]
    edits += [{"advise_when": None}, {"advise_when": other}] * (3 if "advise_when" in made else 1)
    edits += [{"paths": random.choice([None, *PLACES])}] * 8 if "paths" in made else []
    edits += [{"history": False}] * 4 if "history" in made else []
    if str(when).startswith("glob"):
        edits += [{"when": f"glob(file.path, {SETTINGS['GLOBS'][2]})"}] * 8
    if made["each"] in ("file", "note"):
        edits += [{"existing": random.choice(["allow", "block"])}, {"history": random.random() < 0.5}]
    policy["rules"][name] = {key: value for key, value in (made | random.choice(edits)).items() if value is not None}
    if random.random() < 0.12:
        others = [each for each in policy["waivers"] if each["rule"] != name]
        policy["waivers"] = others + [waiver(random, name) for _ in range(random.randrange(3))]


def some(random, items):
    return [item for item in items if random.random() < 0.6] or items[:1]


def type_settings(random):
    """Keys of a document type, each with a new value."""
    return [
        (["paths"], random.choice(PLACES)),
        (["existing"], random.choice(["allow", "block", "block"])),
        (["closed"], random.random() < 0.3),
        (["sections"], random.choice([[], [], ["Notes"]])),
        (["fields", "id"], random.choice([{"type": "integer"}, {"type": "integer", "required": True}, {}])),
        (["fields", "tag"], random.choice([{}, {"one_of": ["x"]}, {"one_of": ["x", "y"]}, {"required": True}])),
        (["fields", "next"], random.choice([{}, {"refers_to": "note"}, {"refers_to": "page"}])),
        (["fields", "state"], random.choice([{}, {"one_of": [*STATES, "lvie"]}, {"one_of": STATES}])),
        (["lifecycle", "start"], some(random, STATES)),
        (["lifecycle", "moves", "draft"], some(random, ["live", "done"])),
        (["lifecycle", "moves", "live"], some(random, ["done", "draft"])),
        (["lifecycle", "frozen"], some(random, ["live", "done"])),
        (["id"], random.choice(["id", "id", "id", "tag"])),
    ]


def put(holder, keys, value):
    for key in keys[:-1]:
        holder = holder.setdefault(key, {})
    holder[keys[-1]] = value


def shared_settings(random):
    return [
        (["merge"], random.choice(["merge", "squash"])),
        (["target"], random.choice([["main"], ["main", "release/*"]])),
        (["data", "limit"], random.randrange(3)),
        (["data", "word"], random.choice("xy")),
        (["define", "risky"], leaf(random, ANYWHERE[:5])),
    ]


def pair(random, theme, size):
    old = {
        "data": {"table": {"x": 1}},
        "canon": {"prod": {"file": "state.json"}},
        "commands": {"flagged": {"run": ["test", "-e", "a/flag"]}},
        "judge": {"run": ["false"], "model": "none"},
        "rules": {},
        "waivers": [],
    }
    for keys, value in shared_settings(random):
        put(old, keys, value)
    # No rule is written for the other types. They add cases for the rules that a type stands for.
    types = ["note", "page", "memo", "plan"] if theme.edit in ("types", "paths") else ["note", "page"]
    for name in types:
        put(old, ["documents", name, "lifecycle", "field"], "state")
        for keys, value in type_settings(random):
            put(old, ["documents", name, *keys], value)
        old["waivers"] += [waiver(random, f"{name}.*")] if random.random() < 0.15 else []
    # Without an id, documents pair by path or rename alone.
    old["documents"].get("plan", {}).pop("id", None)
    if theme.edit == "paths":
        old["documents"]["note"]["paths"] = random.choice(PLACES[:2])
    topics = {}
    for name in (f"r{n}" for n in range(size if theme.edit == "rules" else size // 2)):
        each = random.choice(theme.subjects)
        topics[name] = random.choice(theme.topics or (OF_FILES if each in ("file", "note") else OF_COMMITS))
        old["rules"][name] = rule(random, theme, each, topics[name])
        old["waivers"] += [waiver(random, name) for _ in range(2) if random.random() < theme.waived]
    every = [*ANYWHERE, *OF_OTHERS, *OF_PLACE, *OF_TEXT, *OF_CHANGE, *OF_LINKS] if theme.has_every_leaf else []
    random.shuffle(every)
    for start in range(0, len(every), 4):
        topics[f"all{start}"] = every[start : start + 4]
        parts = [leaf(random, [each]) for each in topics[f"all{start}"]]
        old["rules"][f"all{start}"] = {"each": "note", "require": {random.choice(["all", "any"]): parts}}
    new = copy.deepcopy(old)
    for name in topics if theme.edit == "rules" else ():
        if random.random() < theme.chosen:
            old["rules"][name]["require"] = {"any": [old["rules"][name]["require"], leaf(random, topics[name])]}
        else:
            edit_rule(random, new, name, topics[name])
    for name in types if theme.edit == "paths" else ():
        new["documents"][name]["paths"] = PLACES[2]
    for name in types if theme.edit == "types" else ():
        alter(random, new["documents"][name], type_settings)
    if theme.edit == "shared":
        alter(random, new, shared_settings)
    return old, new


def alter(random, holder, settings):
    while holds(holder, *(setting := random.choice(settings(random)))):
        pass
    put(holder, *setting)


def holds(holder, keys, value):
    for key in keys:
        holder = holder.get(key)
    return holder == value


def document(random, number):
    fields = {"id": number, "state": random.choice(STATES), "tag": random.choice("xxy"), "next": random.randrange(1, 7)}
    # Enough text of its own for git to follow it through a rename.
    body = [f"Line {n} of the document that began as number {number}." * 2 for n in range(number * 9, number * 9 + 4)]
    body += [line for line in ("# Notes", "TODO", "[a](b)") if random.random() < 0.4]
    return {key: value for key, value in fields.items() if random.random() < 0.93}, body


def written(content):
    if isinstance(content, str):
        return content
    header = ["---", *(f"{key}: {value}" for key, value in content[0].items()), "---"] if content[0] else []
    return "\n".join([*header, *content[1], ""])


def stepped(random, theme, files):
    files = dict(files)
    path = random.choice([path for path in files if path.endswith(".md")])
    fields, body = files[path]
    elsewhere = f"{random.choice([each for each in 'abc' if each != path[0]])}/{path[2:]}"
    key, values = random.choice(
        [("state", [*STATES, "lvie"])] * 2 + [("tag", "xyz"), ("next", range(1, 8)), ("id", range(1, 8))]
    )
    match random.choice(theme.steps):
        case "move":
            files[elsewhere] = files.pop(path)
        case "field":
            files[path] = random.choice([fields | {key: random.choice(values)}] * 12 + [{}, {"id": "["}]), body
        case "body":
            files[path] = fields, random.choice([body[:-1], [*body, "TODO"], [*body, "More."]])
        case "add":
            files[f"{random.choice('abc')}/7.md"] = document(random, 7)
        case "delete":
            del files[path]
        case "flag":
            flag = f"{random.choice('abc')}/flag"
            if files.pop(flag, None) is None:
                files[flag] = flag
            files["package.json"] = manifest(files)
        case "owners":
            files["CODEOWNERS"] = owners(random)
    return files


def manifest(files):
    """One dependency for each flag, so that the step which alters a flag alters the packages too."""
    wanted = {"a": "^1.0.0", "b": "~2.0.0", "c": "github:example/c"}
    return json.dumps({"dependencies": {name: range for name, range in wanted.items() if f"{name}/flag" in files}})


def owners(random):
    return "".join(f"/{folder}/ {random.choice(['@ann', '@bob', '@ann @bob', ''])}\n" for folder in "abc")


def message(random, rules):
    trailers = ["Ref: 1", "Ref: 2", f"Gate-Attest: safe={random.choice(['yes', 'no'])}"]
    trailers += [f"Gate-Waive: r{n} agreed" for n in random.sample(range(rules), rules // 3)]
    return "\n\n".join([subject(random), random.choice(["run\n-f", "Why."]), "\n".join(some(random, trailers))])


def subject(random):
    return random.choice(["fix x", "fix: y", "Add more", "x"])


def history(random, theme, rules):
    """The target's files, and those after each commit of a branch, each with a message. The target has faults."""
    files = {f"{random.choice('aabbc')}/{n}.md": document(random, n) for n in range(1, 7)}
    files |= {f"{folder}/flag": folder for folder in "abc" if random.random() < 0.5} | {"CODEOWNERS": owners(random)}
    states = [files | {"package.json": manifest(files), "yarn.lock": "# yarn lockfile v1\n"}]
    for _ in range(random.choice([1, 1, 1, 2, 2, 3])):
        step = stepped(random, theme, states[-1])
        states.append(stepped(random, theme, step) if random.random() < 0.2 and len(states) < 3 else step)
    return [({path: written(each) for path, each in state.items()}, message(random, rules)) for state in states]
