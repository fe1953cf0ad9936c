"""`propose --try`."""

import json
import sys
from textwrap import dedent

import pytest

from socratic_gate.tools.propose import trial

NO_PRINT = """
rules:
  no-print: {paths: src/**/*.py, forbid: 'find_code(file, "print($$$)")', bad: print(1), good: log(1)}
"""


@pytest.fixture
def tried(repo, tmp_path):
    def run(draft, tests=None, status=0):
        (tmp_path / "draft.yaml").write_text(dedent(draft))
        if tests:
            (tmp_path / "draft.test.yaml").write_text(dedent(tests))
        done = repo.gate("propose", "--try", str(tmp_path / "draft.yaml"), "--format", "json")
        assert done.returncode == status, done.output
        return {each["rule"]: each for each in json.loads(done.stdout)["rules"]}

    return run


def test_it_says_what_a_rule_covers_finds_and_would_have_blocked(repo, tried, tmp_path):
    repo.policy("rules: {old: {forbid: 'changed(\"src/**\")'}}", {"src/a.py": "x = 1\n", "b.py": "print(1)\n"})
    repo.commit({"src/b.py": "x = 1\nprint(x)\n"}, "Show x")
    [rule] = tried(NO_PRINT).values()
    assert (rule["covers"], rule["bad"], rule["good"], rule["errors"]) == (2, 1, 1, [])
    assert [(each["path"], each["line"]) for each in rule["today"]["findings"]] == [("src/b.py", 2)]
    assert [each["subject"] for each in rule["history"]["findings"]] == ["Show x"]
    text = repo.gate("propose", "--try", str(tmp_path / "draft.yaml")).stdout
    for words in ("covers 2 files", "today: fails on 1 file of 2", "would have blocked 1 commit", "existing: allow"):
        assert words in text


def test_it_warns_of_a_rule_that_shows_nothing(repo, tried):
    repo.commit({"src/a.json": "{}"})
    rules = tried("""
        rules:
          nowhere: {paths: "*.json", require: has(file.data.a), bad: "{}"}
          unproved: {forbid: 'deleted("src/**")'}
          unknown: {paths: src/*.json, existing: allow, require: file.data.a == 1, bad: '{"a": 2}'}
    """)
    for rule, words in (("nowhere", "covers no file"), ("unproved", "no `bad`"), ("unknown", "unknown on 1 file")):
        assert words in rules[rule]["warnings"][0]


def test_a_glob_may_match_nothing_if_it_is_a_ban_or_an_example_names_a_file(repo, tried):
    repo.commit({"src/a.json": "{}"})
    rules = tried("""
        rules:
          ban: {paths: ["**/.env", "**/*.pem"], forbid: true, bad: [a, b, c]}
          gone: {paths: "**/*.key", require: file.status == "deleted", bad: [a, b, c]}
          kept: {paths: "**/*.key", forbid: file.status == "deleted"}
          later: {paths: web/*.txt, forbid: '"a" in file.text', bad: [a, aa, {web/a.txt: a}]}
          typo: {paths: wbe/*.txt, forbid: '"a" in file.text', bad: [a, aa, aaa]}
          shallow: {paths: "*.json", forbid: '"a" in file.text', bad: [a, aa, {a.json: a}]}
    """)
    assert [rule for rule in rules if rules[rule]["warnings"]] == ["kept", "typo", "shallow"]
    assert "matches no file" in rules["kept"]["warnings"][-1] and "src/a.json" in rules["shallow"]["warnings"][0]


def test_a_wrong_example_or_test_is_an_error(repo, tried):
    rules = tried(
        NO_PRINT.replace("bad: print(1)", "bad: [print(1), pprint(2)]") + "  kept: {forbid: 'deleted(\"a\")'}",
        "- {name: edited, before: {a: x}, after: {a: y}, expect: {kept: fail}}",
        status=1,
    )
    assert 'the bad example "pprint(2)": expected fail, and got pass' in rules["no-print"]["errors"][0]
    assert "edited: expected fail" in rules["kept"]["errors"][0] and rules["kept"]["bad"] == 1


def test_it_writes_nothing_and_runs_no_program(repo, tried, tmp_path):
    run = json.dumps([sys.executable, "-c", f"open({str(tmp_path / 'ran')!r}, 'w')"])
    files = {f"docs/{n}.md": f"---\nid: {n}\n---\n" for n in range(40)}
    repo.policy(
        f"commands: {{c: {{run: {run}, pass_files: true, output: lines}}, g: {{run: {run}, writes: [gen]}}}}", files
    )
    repo.gate("trust")
    repo.write({"docs/0.md": "---\nid: 1\n---\n"})

    def stored():
        return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}

    before = stored()
    rules = tried("""
        use: [links]
        documents: {page: {paths: docs/*.md, id: id}}
        rules:
          of-files: {paths: docs, existing: allow, require: 'command("c")'}
          of-branch: {each: branch, require: 'command("g")'}
    """)
    assert stored() == before and not (tmp_path / "ran").exists()
    assert [rules[id][key] for id in ("of-files", "of-branch") for key in ("today", "history")].count(None) >= 3
    assert rules["page.unique"]["today"]["fail"] == 2


def test_it_stops_when_time_is_up_and_says_so(repo, tried, monkeypatch, tmp_path):
    repo.commit({f"src/{n}.py": "" for n in range(9)} | {"a.txt": ""})
    repo.commit({"src/0.py": "x = 1\n"})
    monkeypatch.setattr(trial, "SECONDS", 0)
    monkeypatch.setattr(trial, "_BATCH", 4)
    rules = tried(NO_PRINT + "  small: {paths: a.txt, require: file.size < 9}")
    assert [(each["today"]["tried"], each["history"]["tried"]) for each in rules.values()] == [(3, 1), (1, 1)]
    assert "3 files; the rest were not tried" in repo.gate("propose", "--try", str(tmp_path / "draft.yaml")).stdout


def test_a_file_of_the_policy_can_be_tried(repo):
    repo.policy("use: [dco]", {".socratic-gate/new.yaml": NO_PRINT})
    assert "1 rule tried" in repo.gate("propose", "--try", "new.yaml", cwd=".socratic-gate").stdout


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "draft.yaml"),
        ("", "adds no rule"),
        ("rules: {a: {forbid: chnged('a')}}", "changed"),
        ("[", "draft.yaml:"),
    ],
)
def test_a_draft_that_does_not_load_is_named(repo, content, said):
    repo.policy("use: [dco]")
    repo.write({} if content is None else {"draft.yaml": content})
    done = repo.gate("propose", "--try", "draft.yaml")
    assert done.returncode == 2 and said in done.stderr and "bug" not in done.stderr


def test_it_warns_of_the_holes_that_it_can_see(repo, tried):
    repo.commit({"a.py": "import pytest\n", "a.json": '{"a": 1}', "b.json": '{"a": 1}'})
    rules = tried("""
        rules:
          standard: {paths: "*.py", forbid: 'find_code(file, "os.environ")', bad: os.environ}
          imported: {paths: "*.py", forbid: 'find_code(file, "pytest.skip()")', bad: pytest.skip()}
          plain: {paths: a.py, forbid: 'find_code(file, "print($$$)")', bad: [print(), print(1), print(2)]}
          deletable: {paths: a.json, require: has(file.data.a), bad: "{}"}
          guarded: {paths: b.json, require: has(file.data.a), bad: "{}"}
          stays: {require: 'exists("b.json")'}
    """)
    said = {id: " ".join(rule["warnings"]) for id, rule in rules.items()}
    assert 'is_under(n.name, "os.environ")' in said["standard"] and "misses `pytest`" in said["imported"]
    assert 'exists("a.json")' in said["deletable"] and "deleted" not in said["guarded"]
    assert "only 1 `bad` example" in said["guarded"] and not said["plain"]


def test_it_lists_the_rules_of_a_pack(repo):
    repo.commit({"draft.yaml": "use: [conventional-commits]"})
    said = repo.gate("propose", "--try", "draft.yaml").stdout
    assert "body-max-line-length (block): a line of the body is longer than 100" in said and ": off}`" in said
