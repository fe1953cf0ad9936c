import json
import random

from repos import POLICY

FIELDS = {
    "id": {"type": "integer"},
    "title": {},
    "status": {"one_of": ["proposed", "accepted", "rejected"]},
    "risk": {"type": "integer"},
    "done": {"type": "boolean"},
    "tags": {"list": True},
    "links": {"type": "integer", "list": True},
}
DOCUMENTS = {"adr": {"paths": "adr/*.md", "id": "id", "fields": FIELDS}}
START = {"id": 2, "title": "Cache", "status": "proposed", "risk": 4, "done": False, "tags": ["a", "b"]}
NO_WAY = "leave adr/2.md out of this change: no other edit was found that meets the whole rule"

SENTENCES = [
    ('doc.status == "accepted" or doc.status == "rejected"', ["set status to accepted or rejected"]),
    ('doc.status != "proposed"', ["set status to accepted or rejected"]),
    ('doc.title in ["A", "Long one"] and len(doc.title) > 3', ["set title to Long one"]),
    ("doc.risk == 1 or doc.risk > 10", ["set risk to 1", "make risk more than 10"]),
    ("doc.risk > 5 and doc.risk < 3", [NO_WAY]),
    ('doc.title == "A" and not has(doc.title)', [NO_WAY]),
    ("doc.done", ["set done to true"]),
    ("len(doc.tags) > 2", ["make the number of tags more than 2"]),
    ("doc.id == 7", ["use the id 7, if no other document has it"]),
    ('doc.id in get(lookup("adr", 1).links, [])', ["add 2 to the links of adr 1"]),
    ('doc.id == lookup("adr", 1).risk', ["set the risk of adr 1 to 2"]),
    ('lookup("adr", 9).status == "accepted"', ["name an existing adr, or add that one"]),
    ('file.dir in ["old", "new"]', ["move 2.md to old/ or new/"]),
    ('branch.name != "main"', ['work on a branch other than "main"']),
    ('changed("NEWS.md") or changed("docs/**")', ["also change NEWS.md", "also change a file under docs/"]),
    ({"every": "tag", "in": "doc.tags", "holds": 'tag in ["a", "c"]'}, ['replace "b" with "a" or "c"']),
    ({"predicate": "gt", "args": ["risk", 5]}, ["make risk more than 5"]),
    ({"predicate": "type_prefix", "args": ["$type", "X"]}, ["use a type that starts with X"]),
    ({"op": "NOT", "children": [{"predicate": "ctx_contains", "args": ["tags", "a"]}]}, ['remove "a" from tags']),
]


def document(fields):
    return "---\n" + "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items()) + "---\n"


def findings(repo, rules):
    named = {f"r{n}": {"each": "adr", **rule} for n, rule in enumerate(rules)}
    other = document({"id": 1, "risk": 9, "links": [291]})
    repo.commit({POLICY: json.dumps({"version": 1, "documents": DOCUMENTS, "rules": named}), "adr/1.md": other})
    return failing(repo, START)


def failing(repo, fields):
    repo.stage({"adr/2.md": document(fields)})
    return {each["rule"]: each for each in repo.check(message="x")["findings"] if each["path"] == "adr/2.md"}


def labels(finding):
    return [fix["label"] for fix in finding["fixes"]]


def test_the_sentences(repo):
    found = findings(repo, [{"require": condition} for condition, _ in SENTENCES])
    assert [(condition, labels(found[f"r{n}"])) for n, (condition, _) in enumerate(SENTENCES)] == SENTENCES


def test_the_smallest_comes_first_and_none_escapes_through_when(repo):
    rule = {"when": "doc.risk > 2", "require": '(has(doc.owner) and doc.done) or doc.status == "rejected"'}
    assert labels(findings(repo, [rule])["r0"]) == [
        "set status to rejected",
        "add owner, and set done to true",
    ]


def test_every_action_passes_its_rule(repo, monkeypatch):
    # Random rules contradict one another, so together they would leave no action to try.
    monkeypatch.setattr("socratic_gate.gate.findings.fixes._field_rules_met", lambda *given: [])
    rng = random.Random(1)
    leaves = [
        *(f'doc.status {sign} "{value}"' for sign in ("==", "!=") for value in FIELDS["status"]["one_of"]),
        *("doc.risk == 1", "doc.risk in [1, 7]", "doc.risk > 3", "doc.done == true", "doc.done", "has(doc.owner)"),
        *('doc.title == "A"', 'doc.owner == "A"', "len(doc.title) > 3", "len(doc.title) > doc.risk"),
        {"predicate": "ctx_equals", "args": ["status", "proposed"]},
        {"every": "tag", "in": "doc.tags", "holds": "len(tag) < doc.risk"},
    ]

    def condition(depth):
        if depth == 0:
            return rng.choice(leaves)
        form = rng.choice(["all", "all", "any", "exactly_one", "not"])
        parts = [condition(rng.randrange(depth)) for _ in range(rng.randint(2, 3))]
        return {form: parts[0] if form == "not" else parts}

    rules = [{"require": condition(2), **rng.choice([{}, {"when": condition(0)}])} for _ in range(250)]
    promised = {}
    for name, finding in findings(repo, rules).items():
        assert [fix["n"] for fix in finding["fixes"]] in ([1], [1, 2], [1, 2, 3])
        for fix in finding["fixes"]:
            if fix["action"]:
                promised.setdefault(json.dumps(fix["action"]["set"], sort_keys=True), set()).add(name)
    assert sum(map(len, promised.values())) > 60
    for settings, names in promised.items():
        assert names.isdisjoint(failing(repo, {**START, **json.loads(settings)})), settings
