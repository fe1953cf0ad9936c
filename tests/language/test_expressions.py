"""Every expression is a rule in one policy, judged on one staged change."""

import json

import pytest
from repos import POLICY, Repo

OLD = "---\nid: 1\nstatus: open\n---\n# Title\nkeep\ngone\n"
NEW = """---
id: 1
Status: closed
Review Date: 2026-03-01
on: push
country: no
code: 010
version: 1.10
empty:
tags: [a, b, a]
none: []
nested: {inner: x}
---
# Title
keep
see [this](2.md)
"""
MESSAGE = "feat(api)!: add it\n\nThe body.\n\nDecision: 2\nsigned-off-by: Test <test@example.com>\n"

TRUE = r"""
doc.status == "closed" and old.status == "open" and doc["review date"] == date("1 March 2026")
doc.on == "push" and doc.country == "no" and doc.code == "010" and doc.version == "1.10"
number(doc.code) == 10 and text(doc.id) == "1" and doc.nested.inner == "x"
not has(doc.empty) and not has(doc.missing) and not has(doc.none) and len(doc.none) == 0
get(doc.missing, "x") == "x" and get(lookup("note", 9).status, "gone") == "gone"
doc.tags[0] == "a" and doc.tags[-1] == "a" and doc.tags[:2] == ["a", "b"] and unique(doc.tags) == ["a", "b"]
"b" in doc.tags and "z" not in doc.tags and "keep" in file.text and "status" in doc
1 < doc.id + 1 <= 2 and -doc.id == -1 and "a" + "b" == "ab"
today - doc.review_date == days(3) and doc.review_date + days(3) == today and now > doc.review_date
now.weekday == "Wednesday" and now.weekday in ["wed"] and now.weekday == 2 and now.hour == 0
file.path == "notes/1.md" and file.name == "1.md" and file.stem == "1" and file.dir == "notes"
file.status == "modified" and file.old_path == file.path and file.mode == "100644" and file.type == "note"
file.size == len(file.text) and not file.is_binary and "gone" in file.old_text
file.removed_lines == ["status: open", "gone"] and file.added_lines[-1].number == 16
starts_with(file.body, "# Title") and file.sections == ["Title"] and file.links == ["2.md"]
exists(sibling(file.links[0])) and exists("notes") and not exists("notes/3.md") and not exists("old.txt")
lookup("note", "002").status == "open" and len(documents("note")) == 2
commit.type == "feat" and commit.scope == "api" and commit.description == "add it" and commit.breaking
commit.subject == "feat(api)!: add it" and starts_with(commit.body, "The body") and not commit.is_fixup
commit.author.email == "test@example.com" and commit.committer.name == "Test" and not commit.is_merge
trailers("decision") == ["2"] and len(trailers("Signed-off-by")) == 1 and not trailers("Other")
branch.name == "main" and branch.target == "main" and len(branch.commits) == 1 and gate == "commit"
changed("notes/*") == ["notes/1.md"] and added("*.txt") == ["new.txt"] and deleted("**") == ["old.txt"]
modified("**", "!notes/**") == [] and not renamed("**") and "new.txt" in files and changed(data.globs)
matches(file.text, "\bkeep\b") and not matches(file.text, "(?-m)^keep") and matches(file.text, "(?m)^keep$")
find_all(file.text, "code: (\d+)") == ["010"] and lines("a\nb") == ["a", "b"] and upper(lower("Ab")) == "AB"
glob(file.path, "**/*.{md,rst}") and not glob(file.path, "*.md") and ends_with(file.name, ".rst", ".md")
is_closed and doc.id < data.limit
doc.missing == "x" or true
(doc.missing == "x" or true) == true
""".strip().split("\n")

FALSE = ['doc.missing == "x" and false', "doc.none", 'changed("nothing/**")', "not is_closed"]

UNKNOWN = {
    'doc.missing == "x"': "has no missing",
    'not doc.missing == "x"': "has no missing",
    'doc.empty != "x"': "has no empty",
    'doc.id == "1"': "unlike types",
    "doc.code in [10]": "unlike types",
    'doc.review_date > "2020-01-01"': "unlike types",
    "has(number(doc.on))": "not a number",
    'get(date("01/02/2026"), today) == today': "01/02/2026",
    'lookup("note", 9).status == "open"': "no note has the id 9",
    "doc.tags[7] == 1": "has no item 7",
    "doc.id": "not a condition",
    "matches(file.name, doc.nested)": "not text",
    'matches("a", doc.on + "(")': "cannot use its argument",
    'now.weekday != "Wensday"': "not a day of the week",
}

FORMS = [
    ({"all": [True, "is_closed"]}, None),
    ({"any": [False, "doc.missing"]}, "unknown"),
    ({"if": False, "then": "doc.missing"}, None),
    ({"exactly_one": [True, "is_closed"]}, "fail"),
    ({"agree": [True, False]}, "unknown"),
    ({"at_least": 2, "of": [True, "doc.missing", "is_closed"]}, None),
    ({"every": "t", "in": "doc.tags", "holds": 't == "a"'}, "fail"),
    ({"every": "t", "in": "doc.none", "holds": False}, None),
    ({"some": "t", "in": "doc.none", "holds": True}, "fail"),
    ({"every": "t", "in": "doc.missing", "holds": True}, "unknown"),
    ({"every": "t", "in": ["a", "b"], "holds": {"some": "u", "in": "doc.tags", "holds": "t == u"}}, None),
    ({"some": "file", "in": "files", "holds": 'file.status == "deleted"'}, None),
]


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    repo = Repo.init(tmp_path_factory.mktemp("expressions") / "repo")
    conditions = [*TRUE, *FALSE, *UNKNOWN, *(form for form, _ in FORMS)]
    policy = {
        "documents": {
            "note": {
                "paths": "notes/*.md",
                "id": "id",
                "fields": {"id": {"type": "integer"}, "review-date": {"type": "date"}},
            }
        },
        "define": {"is_closed": 'doc.status == "closed"'},
        "data": {"limit": 5, "globs": ["x", "notes/**"]},
        "timezone": "Europe/Paris",
        "rules": {json.dumps(each): {"each": "note", "require": each} for each in conditions},
    }
    files = {"notes/1.md": OLD, "notes/2.md": OLD.replace("id: 1", "id: 2"), "old.txt": "old\n"}
    repo.commit({POLICY.replace("yaml", "json"): json.dumps(policy), **files})
    repo.stage({"notes/1.md": NEW, "old.txt": None, "new.txt": "quite new\n"})
    report = repo.check(message=MESSAGE, now="2026-03-03T23:30Z")
    assert sum(report["counts"].values()) >= len(conditions)
    return {finding["rule"]: finding for finding in report["findings"]}


@pytest.mark.parametrize("expression", TRUE)
def test_true(findings, expression):
    assert findings.get(json.dumps(expression)) is None


@pytest.mark.parametrize("expression", FALSE)
def test_false(findings, expression):
    assert findings[json.dumps(expression)]["outcome"] == "fail"


@pytest.mark.parametrize("expression", UNKNOWN)
def test_unknown_blocks_and_says_why(findings, expression):
    finding = findings[json.dumps(expression)]
    assert (finding["outcome"], finding["blocking"]) == ("unknown", True)
    assert UNKNOWN[expression] in finding["causes"][0]["text"]


@pytest.mark.parametrize(("form", "outcome"), FORMS, ids=str)
def test_forms(findings, form, outcome):
    assert findings.get(json.dumps(form), {}).get("outcome") == outcome
