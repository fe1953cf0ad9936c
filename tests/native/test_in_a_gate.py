import json
import re
import shutil

import pytest
from repos import ROOT, Repo
from scenes import rule

EXAMPLE = ROOT / "examples" / "vsl"
NOTES = "documents:\n  note: {paths: '**/*.vsm', format: vsm}\ndata: {limit: 5}\n"
NOTE = "⟦ a | PLAN-A-v1 ⟧\n@status active\n@status reviewed // twice\n@risk 3\n@limit 1\n⟦ /a ⟧\n"


def fixes(report):
    return {finding["rule"]: [fix["label"] for fix in finding["fixes"]] for finding in report["findings"]}


@pytest.fixture
def example(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "vsl")
    repo = Repo(tmp_path / "vsl")
    commands, repo.shown = re.findall(r"```\w+\n(.*?)```", (EXAMPLE / "README.md").read_text("utf-8"), re.S)
    repo.printed = repo.run("sh", "-ec", commands).output
    return repo


def test_the_example_does_what_its_readme_says(example):
    assert example.printed == example.shown
    example.git("mv", "specs/cache.vsm", "plans/")
    assert example.outcomes(mode="all") == {}
    routed = example.gate("eval-tree", ".socratic-gate/trees.vsm", "--doc-type", "RFC-9")
    assert json.loads(routed.stdout)["home"] == "specs"


def test_else_home_and_a_block_with_each(example):
    example.git("mv", "specs/cache.vsm", "plans/")
    example.stage({"plans/odd.vsm": "⟦ odd | MEMO-1 ⟧\n@status active\n"})
    assert fixes(example.check()) == {
        "placement": ["move odd.vsm to inbox/"],
        "active-has-owner": ["add owner"],
    }


@pytest.mark.parametrize(
    ("text", "line"), [("no header\n", 1), ('⟦ a | PLAN-1 ⟧\n@status draft\nsocratic("X") = {\n⟦ /a ⟧\n', 3)]
)
def test_a_broken_document_is_one_finding(example, text, line):
    example.git("mv", "specs/cache.vsm", "plans/")
    example.stage({"plans/bad.vsm": text})
    assert [(each["rule"], each["line"]) for each in example.check()["findings"]] == [("note.parse", line)]


def test_what_each_name_reads(repo):
    conditions = {
        "{predicate: type_prefix, args: [$type, PLAN-]}": None,
        "{predicate: type_prefix, args: [$type, SPEC-]}": "fail",
        "{predicate: type_glob, args: [$path, 'a.*']}": None,
        "{predicate: doc_has_status, args: [$doc, reviewed]}": None,
        "{predicate: doc_has_status, args: [draft]}": "fail",
        "{predicate: ctx_equals, args: [$ctx, risk, 3]}": None,
        "{predicate: ctx_not_has, args: [risk]}": "fail",
        "{predicate: lt, args: [risk, $limit]}": None,
        "{predicate: lt, args: [$nowhere, 3]}": "unknown",
        "{op: AND, children: [true]}": "unknown",
        "{op: XOR, children: [has(doc.risk), {predicate: ctx_has, args: [risk]}]}": "fail",
        'tree("plan") and gt("risk", 2)': None,
        'tree("plan") == false': "fail",
        'home("plan") == "plans"': None,
        'has(home("lost"))': "unknown",
    }
    rules = "".join(f"  r{n}:\n    each: note\n    require: {text}\n" for n, text in enumerate(conditions))
    files = {
        ".socratic-gate/plan.json": json.dumps({"predicate": "type_has", "args": ["$type", "PLAN"], "home": "plans"}),
        ".socratic-gate/lost.vsl": 'socratic("lost") = {op: OR, children: [{predicate: ctx_has, args: [x], home: h}]}',
    }
    repo.policy(NOTES.replace("**/*.vsm", "*.vsm") + "rules:\n" + rules, files)
    repo.stage({"a.vsm": NOTE})
    outcomes = repo.outcomes()
    assert {text: outcomes.get((f"r{n}", "a.vsm")) for n, text in enumerate(conditions)} == conditions


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('socratic("a") = {\n each: file,\n op: ORR, children: [true] }', 'x.vsl:3:6: unknown operator "ORR"'),
        ('socratic("a") = {\n each: file,\n', "x.vsl:1:17: this { is never closed"),
        ('socratic("a") = { each: commit,\n predicate: type_has, args: ["$type", x] }', "x.vsl:2:30: $type cannot"),
        ('socratic("unused") = {\n predicate: nope }', 'x.vsl:2:13: unknown predicate "nope"'),
        ('socratic("a") = {op: OR, children: [true]}\nsocratic("a") = {}', "x.vsl:2:1: the block"),
    ],
)
def test_a_bad_block_stops_the_policy(repo, text, said):
    from socratic_gate import PolicyError

    repo.policy(rule("exists('a')"), {".socratic-gate/x.vsl": text})
    with pytest.raises(PolicyError, match=re.escape(said)):
        repo.check()


class TestWhy:
    @pytest.fixture(autouse=True)
    def hooked(self, repo):
        repo.policy(
            """
            rules:
              no-todo: {each: file, when: 'glob(file.path, "*.txt")', forbid: 'matches(file.text, "TODO")'}
              short: {require: len(commit.subject) < 10}
            """,
            {"a.txt": "fine\n"},
        )
        repo.install()

    def test_the_staged_change(self, repo):
        assert repo.gate("why").stdout == "nothing stands in the way of the staged change\n"
        repo.stage({"a.txt": "one\nTODO\n"})
        said = repo.gate("why").stdout
        assert said.startswith('no-todo at a.txt:2\n  cause: line 2 of a.txt holds "TODO"\n  fix 1: ')
        assert json.loads(repo.gate("why", "short", "--format", "json").stdout)["findings"] == []
        wrong = repo.gate("why", "no-tod")
        assert wrong.returncode == 2 and 'did you mean "no-todo"' in wrong.stderr

    def test_a_blocked_message(self, repo):
        assert repo.try_commit({"a.txt": "new\n"}, "far too long a subject").returncode == 1
        said = repo.gate("why").stdout
        assert said.startswith("the last commit was blocked:\nshort\n") and "less than 10" in said
        assert repo.try_commit({}, "short").returncode == 0
        assert repo.gate("why").stdout.startswith("nothing")

    def test_a_blocked_commit_of_everything(self, repo):
        repo.write({"a.txt": "TODO\n"})
        assert repo.run("git", "commit", "-am", "x").returncode == 1
        answer = json.loads(repo.gate("why", "--format", "json").stdout)
        assert (answer["about"], answer["findings"][0]["rule"]) == ("last-blocked-commit", "no-todo")

    def test_what_has_been_mended_is_not_repeated(self, repo):
        assert repo.try_commit({"a.txt": "TODO\n"}).returncode == 1
        repo.stage({"a.txt": "done\n"})
        assert repo.gate("why").stdout.startswith("nothing")


@pytest.mark.parametrize(
    "condition",
    [
        "{op: NOT, children: [{predicate: gt, args: [risk, 5]}]}",
        "{op: NOT, children: [{predicate: gt, args: [$risk, 5]}]}",
        "not gte('risk', 5)",
        "{op: NOT, children: [{predicate: trend_up, args: [[1, nan, 9]]}]}",
    ],
)
def test_nan_is_no_number(repo, condition):
    repo.policy(f"{NOTES}rules:\n  low:\n    each: note\n    require: {condition}\n")
    repo.stage({"a.vsm": NOTE.replace("@risk 3", "@risk NaN")})
    assert repo.outcomes() == {("low", "a.vsm"): "unknown"}
