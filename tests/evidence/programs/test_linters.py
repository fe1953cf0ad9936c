"""Commands that are handed files, and whose output becomes findings."""

import json
import shutil
import sys

import pytest
from in_process import json_from
from repos import POLICY

from socratic_gate.evidence.programs import batches
from socratic_gate.evidence.programs.problems import Checkout, UnreadableOutput, read_lines, read_sarif

PYTHON = {"each": "file", "when": 'glob(file.path, "**/*.py")'}
GREP = 'echo "$@" >> "$RUNS"; ! grep -Hn bad "$@"'


def policy(line, rule=PYTHON, more="", **keys):
    command = {"run": ["sh", "-c", line, "sh"] if isinstance(line, str) else line, **keys}
    return (
        f"commands: {json.dumps({'lint': command})}\nrules: {json.dumps({'r': {'require': COMMAND, **rule}})}\n{more}"
    )


COMMAND = 'command("lint")'


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """Gives the lines that scripts have added to $RUNS since it was last asked."""
    path = tmp_path / "runs"
    path.touch()
    monkeypatch.setenv("RUNS", str(path))

    def take():
        lines = path.read_text().splitlines()
        path.write_text("")
        return lines

    return take


def found(repo, **options):
    return [(each["outcome"], each["path"], each["line"]) for each in repo.check(**options)["findings"]]


def test_one_run_gets_the_changed_files_that_the_rule_covers(repo, trust, runs):
    repo.policy(policy(GREP, pass_files=True, output="lines"), {"old.py": "bad", "gone.py": "1", "was.py": "moved"})
    trust()
    repo.stage({"a.txt": "bad", "gone.py": None})
    assert (found(repo), runs()) == ([], [])
    repo.stage({"-v.py": "bad", "a b.py": "ok\nbad\nbad", "was.py": None, "now.py": "moved"})
    assert found(repo) == [("fail", "-v.py", 1), ("fail", "a b.py", 2), ("fail", "a b.py", 3)]
    assert runs() == ["./-v.py a b.py now.py"]
    assert ("fail", "old.py", 1) in found(repo, mode="all")
    assert runs() == ["./-v.py a b.py now.py old.py"]


@pytest.mark.parametrize("rule", [PYTHON, {"each": "commit"}, {"each": "branch"}], ids=["file", "commit", "branch"])
def test_batches_lose_nothing_and_a_problem_is_waived_by_its_own_path(repo, trust, runs, monkeypatch, rule):
    waiver = "waivers: [{rule: r, paths: [0.py], reason: legacy, expires: 2999-01-01}]"
    repo.policy(policy(GREP, rule, waiver, pass_files=True, output="lines"))
    trust()
    repo.commit({f"{n}.py": "ok" if n % 9 else "bad" for n in range(10)})
    monkeypatch.setattr(batches, "_MOST_BYTES", 160)
    assert found(repo, range="HEAD^..HEAD") == [("waived", "0.py", 1), ("fail", "9.py", 1)]
    handed = runs()
    assert 1 < len(handed) < 10 and " ".join(handed).split() == [f"{n}.py" for n in range(10)]


@pytest.mark.parametrize("pass_files", [True, False])
@pytest.mark.parametrize(("waived", "outcome"), [("a.py", "fail"), ("a.*", "waived")])
def test_a_file_that_is_moved_in_needs_both_its_paths_waived(repo, trust, pass_files, waived, outcome):
    waiver = f"waivers: [{{rule: r, paths: [{waived}], reason: legacy, expires: 2999-01-01}}]"
    repo.policy(policy("exit 1", PYTHON, waiver, pass_files=pass_files), {"a.txt": "bad"})
    trust()
    repo.stage({"a.txt": None, "a.py": "bad"})
    assert [each[0] for each in found(repo)] == [outcome]


@pytest.mark.parametrize("pass_files", [True, False])
def test_a_problem_elsewhere_counts_once_and_no_other_path_waives_it(repo, trust, pass_files):
    waiver = "waivers: [{rule: r, paths: [a.py], reason: legacy, expires: 2999-01-01}]"
    line = "echo 'setup.cfg:1: odd'; echo '/elsewhere/x:2:1: odd'; echo 'b.py:1:1: odd'"
    repo.policy(policy(line, PYTHON, waiver, pass_files=pass_files, output="lines"), {"setup.cfg": "x"})
    trust()
    repo.stage({"a.py": "", "b.py": "x"})
    assert found(repo) == [("fail", None, None), ("fail", "b.py", 1), ("fail", "setup.cfg", 1)]


@pytest.mark.parametrize(
    ("line", "output", "outcome"),
    [
        ("echo broken; exit 1", None, "fail"),
        ("echo broken; exit 1", "lines", "fail"),
        ("exit 2", "lines", "unknown"),
        ("echo a.py:1: x; kill -9 $$", "lines", "unknown"),
        ("true", "sarif", "unknown"),
        ("""echo '{"runs": [{"results": []}]}'; exit 1""", "sarif", "fail"),
    ],
)
def test_a_run_that_fails_as_a_whole_is_one_finding(repo, trust, line, output, outcome):
    repo.policy(policy(line, pass_files=True, **({"output": output} if output else {})))
    trust()
    repo.stage({"a.py": "", "b.py": "x"})
    assert found(repo) == [(outcome, None, None)] and repo.check()["verdict"] == "block"


LEGACY = "waivers: [{rule: r, paths: [legacy/**], reason: old, expires: 2999-01-01}]"
ADVISED = {**PYTHON, "advise_when": 'glob(file.path, "legacy/**")'}


@pytest.mark.parametrize("output", [{}, {"output": "lines"}], ids=["silent", "lines"])
@pytest.mark.parametrize(("rule", "more"), [(ADVISED, ""), (PYTHON, LEGACY)], ids=["advice", "waiver"])
@pytest.mark.parametrize(("bad", "verdict"), [("a.py", "block"), ("z.py", "block"), ("legacy/b.py", "pass")])
def test_leniency_for_one_file_never_answers_for_another(repo, trust, runs, output, rule, more, bad, verdict):
    repo.policy(policy(GREP, rule, more, pass_files=True, **output))
    trust()
    repo.stage({"a.py": "ok", "legacy/b.py": "ok", "z.py": "ok", bad: "bad"})
    assert repo.check()["verdict"] == verdict


def test_files_that_fail_only_together_are_all_at_fault(repo, trust):
    repo.policy(policy("test $# = 1", PYTHON, LEGACY, pass_files=True))
    trust()
    repo.stage({"a.py": "", "legacy/b.py": ""})
    assert repo.check()["verdict"] == "block"


@pytest.mark.parametrize(("place", "verdict"), [("setup.cfg", "block"), ("legacy/c.cfg", "pass"), ("/x/y", "block")])
@pytest.mark.parametrize("changed", ["a.py", "legacy/b.py"])
def test_advice_goes_by_the_file_that_a_problem_is_in(repo, trust, place, verdict, changed):
    repo.policy(policy(f"echo '{place}:1:1: odd'", ADVISED, pass_files=True, output="lines"), {"legacy/c.cfg": "x"})
    trust()
    repo.stage({changed: ""})
    assert repo.check()["verdict"] == verdict


@pytest.mark.parametrize("rule", [PYTHON, {"each": "branch"}], ids=["file", "branch"])
@pytest.mark.parametrize(
    ("line", "pass_files", "verdict"),
    [
        ('for f; do case $f in legacy/*) echo "$f:1:1: bad";; *) exit 2;; esac; done; exit 1', True, "block"),
        ('grep -Hn bad "$@" && exit 16; exit 0', True, "pass"),
        ("grep -Hn bad legacy/*; exit 2", False, "block"),
    ],
    ids=["crash", "odd status", "no files"],
)
def test_a_waived_problem_hides_no_crash(repo, trust, rule, line, pass_files, verdict):
    repo.policy(policy(line, rule, LEGACY, pass_files=pass_files, output="lines"))
    trust()
    repo.commit({"legacy/a.py": "bad", "src/b.py": "ok"})
    assert repo.check(range="HEAD^..HEAD")["verdict"] == verdict


def test_without_pass_files_an_untouched_file_is_blamed_only_for_what_is_new(repo, trust):
    repo.policy(policy("grep -Hnf w*s *.py", output="lines"), {"a.py": "one", "b.py": "two", "words": "one\n"})
    trust()
    repo.stage({"words": "one\ntwo\n"})
    assert found(repo) == [("fail", "b.py", 1)]


def test_a_kept_result_holds_its_problems_and_only_for_the_same_files(repo, trust, runs):
    repo.policy(policy(GREP + "; true", pass_files=True, output="lines", ttl="1h"))
    trust()
    repo.stage({"a.py": "ok", "b.py": "bad"})
    assert json_from(repo.path, "check", "--staged", "a.py")[0] == 0
    assert found(repo) == found(repo) == [("fail", "b.py", 1)]
    assert runs() == ["a.py", "a.py b.py"]


@pytest.mark.parametrize("key", [{"pass_files": True}, {"output": "lines"}])
def test_the_keys_count_in_trust_and_in_diff(repo, trust, key):
    repo.policy(policy("true"))
    trust()
    repo.commit({POLICY: "version: 1\n" + policy("true", **key)})
    repo.stage({"a.py": ""})
    assert found(repo) == [("unknown", "a.py", None)]
    assert "lint" in repo.gate("diff", "HEAD^", "HEAD").stdout


def test_the_base_is_what_the_files_are_compared_with(repo, trust, runs):
    rule = {"each": "branch"}
    fork = repo.policy(policy('echo "$SOCRATIC_GATE_BASE" >> "$RUNS"', rule, "target: main"))
    trust()
    tip = repo.commit({"later": ""})
    repo.git("checkout", "-qb", "work", fork)
    repo.commit({"a": "1"})
    repo.stage({"b": "2"})
    assert (found(repo), runs()) == ([], [fork])
    assert (found(repo, range="main..work"), runs()) == ([], [tip])


def test_a_receipt_holds_the_problems(repo, trust, runs):
    repo.policy(policy(GREP, pass_files=True, output="lines"))
    trust()
    repo.commit({"a.py": "bad", "b.py": "ok"})
    repo.gate("record", "--receipt", "HEAD")
    assert runs() == ["a.py b.py"]
    assert repo.gate("verify", "HEAD^..HEAD").returncode == 0 and runs() == []


def test_real_ruff(repo, trust):
    run = [sys.executable, "-m", "ruff", "check", "--no-cache", "--select", "F", "--output-format", "sarif"]
    repo.policy(policy(run, pass_files=True, output="sarif"), {"old.py": "import os\n"})
    trust()
    repo.stage({"src/é %41.py": "import sys\n\nprint('😀', missing)\n", "fine.py": ""})
    # The staged files are judged, in a scratch checkout.
    repo.write({"src/é %41.py": ""})
    first, second = repo.check()["findings"]
    assert (first["path"], first["line"], first["column"]) == ("src/é %41.py", 1, 8)
    assert (second["line"], second["column"], second["causes"][0]["evidence"]["found"]) == (3, 12, "missing")
    assert "Undefined name `missing`" in second["message"]
    assert second["fixes"][0]["label"] == "make the command lint succeed"


@pytest.mark.skipif(not shutil.which("zizmor"), reason="zizmor is not installed")
def test_real_zizmor(repo, trust):
    rule = {"each": "file", "when": 'glob(file.path, ".github/workflows/*.yml")'}
    repo.policy(policy(["zizmor", "--offline", "--format", "sarif"], rule, pass_files=True, output="sarif"))
    trust()
    job = "jobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo ${{ github.event.issue.title }}\n"
    repo.stage({".github/workflows/a.yml": "on: issues\npermissions: {}\n" + job})
    [finding] = [each for each in repo.check()["findings"] if "template-injection" in each["message"]]
    assert (finding["path"], finding["line"], finding["blocking"]) == (".github/workflows/a.yml", 7, True)


def result(uri="a.py", region=None, base=None, **more):
    place = {"artifactLocation": {"uri": uri, "uriBaseId": base}, "region": region or {"startLine": 1}}
    return {"message": {"text": "m"}, "locations": [{"physicalLocation": place}], **more}


def sarif(*results, **run):
    return json.dumps({"version": "2.1.0", "runs": [{"results": results, **run}]})


def test_a_tools_text_stays_text_and_its_range_is_underlined(repo, trust, monkeypatch):
    message = {"text": "{file.path} [bold]x\x1b[2J\n::error::second"}
    region = {"startLine": 1, "startColumn": 4, "endColumn": 7}
    monkeypatch.setenv("LOG", sarif(result(region=region, message=message), columnKind="utf16CodeUnits"))
    repo.policy(policy('printf %s "$LOG"', {"each": "commit"}, output="sarif"))
    trust()
    repo.stage({"a.py": "😀 bad x\n"})
    assert repo.check()["findings"][0]["causes"][0]["text"] == message["text"]
    shown = repo.gate("check").stdout
    assert "a.py:1:3" in shown and "|    ^^^\n" in shown and "{file.path} [bold]x\\x1b[2J" in shown
    assert "\n::error" not in repo.gate("check", "--format", "github").stdout.replace("\n::error ", "")


HERE = Checkout("/repo", {"a.py", "a%20b", "c:d.py"}.__contains__)


@pytest.mark.parametrize(
    ("given", "paths"),
    [
        (result("./src/../a.py"), ["a.py"]),
        (result("/repo/a.py"), ["a.py"]),
        (result("file:///repo/x%20y.py"), ["x y.py"]),
        (result("a%20b"), ["a%20b"]),
        (result("b.py", base="SRC"), ["src/b.py"]),
        (result("b.py", base="%SRCROOT%"), ["b.py"]),
        (result("../repository/a.py"), [""]),
        (result(locations=[]), [""]),
        (result(locations=[{"physicalLocation": {"artifactLocation": {"index": 0}}}]), ["listed.py"]),
        (result(level="note"), ["a.py"]),
        (result(level="none"), []),
        (result(level="none", kind="review"), ["a.py"]),
        (result(kind="pass"), []),
        (result(baselineState="absent"), []),
        (result(suppressions=[]), ["a.py"]),
        (result(suppressions=[{"kind": "inSource"}]), []),
        (result(suppressions=[{"kind": "external", "status": "rejected"}]), ["a.py"]),
    ],
)
def test_which_results_are_problems_and_where(given, paths):
    bases = {"SRC": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///repo/"}}
    log = sarif(given, originalUriBaseIds=bases, artifacts=[{"location": {"uri": "listed.py"}}])
    assert [problem["path"] for problem in read_sarif(log, HERE)] == paths


def test_a_message_may_come_from_the_rule():
    tool = {"driver": {"rules": [{"id": "R1", "messageStrings": {"k": {"text": "{0} is {{odd}}"}}}]}}
    log = sarif(result(ruleIndex=0, message={"id": "k", "arguments": ["x"]}), tool=tool)
    assert read_sarif(log, HERE)[0]["message"] == "R1: x is {odd}"


@pytest.mark.parametrize(
    "log",
    ["", "[]", "{", '{"runs": null}', '{"runs": [{}]}', sarif(1), sarif(invocations=[{"executionSuccessful": False}])],
)
def test_sarif_that_shows_no_finished_run_is_refused(log):
    with pytest.raises(UnreadableOutput):
        read_sarif(log, HERE)


def test_lines_are_told_from_logs():
    output = (
        "12:30:45: start\nat localhost:80 now\n\x1b[1ma.py\x1b[0m:1:2: one\r\n  more\nc:d.py:3 two\nFound 2.\n  x\n"
    )
    problems = read_lines(output, "/lib/x.py:9: DeprecationWarning\n/repo/a.py:4:5: three\n", HERE)
    assert [(each["path"], each["line"], each["column"], each["message"]) for each in problems] == [
        ("a.py", 1, 2, "one\nmore"),
        ("c:d.py", 3, 0, "two"),
        ("a.py", 4, 5, "three"),
    ]
