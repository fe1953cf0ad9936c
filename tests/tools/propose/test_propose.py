import json
import sys

import pytest

# Answers each request with the next of its script, and keeps what it was asked.
MODEL = """
import json, pathlib, sys
log = pathlib.Path(sys.argv[1])
state = json.loads(log.read_text())
state["asked"].append(json.load(sys.stdin)["messages"])
log.write_text(json.dumps(state))
print(state["script"][min(len(state["asked"]), len(state["script"])) - 1])
"""
TESTS = """
- {name: bad, after: {a.exe: x}, expect: {no-programs: fail}}
- {name: good, after: {a.txt: x}, expect: {no-programs: pass}}
"""


def answer(condition='forbid: changed("*.exe")', more="", tests=TESTS):
    return json.dumps(
        {"policy": f"rules:\n  no-programs:\n    why: Build them.\n    {condition}\n{more}", "tests": tests}
    )


@pytest.fixture
def propose(repo, tmp_path):
    log = tmp_path / "log.json"
    judge = json.dumps({"run": [sys.executable, "model.py", str(log)]})
    repo.policy(f'judge: {judge}\nrules: {{old: {{forbid: changed("secrets/**")}}}}', {"model.py": MODEL})
    repo.commit({"tool.exe": "x"}, "add a program")
    repo.gate("trust")

    def run(script, *args, stdin=""):
        log.write_text(json.dumps({"script": script, "asked": []}))
        done = repo.gate("propose", "no programs", *args, stdin=stdin)
        return done, json.loads(log.read_text())["asked"]

    return run


def test_errors_are_fed_back_and_a_sound_rule_is_written_on_a_yes(repo, propose):
    done, asked = propose([answer('forbid: chnged("*.exe")'), answer()], stdin="1\n")
    assert done.returncode == 0 and "changed" in asked[1][-1]["content"] and len(asked) == 2
    assert "would have blocked 1 commit" in done.stdout and "1. yes" in done.stdout
    assert repo.gate("test").returncode == 0
    repo.stage({"b.exe": "x"})
    assert repo.outcomes() == {("no-programs", "b.exe"): "fail"}


def test_the_model_is_given_the_guide_and_examples_will_do_for_tests(repo, propose):
    examples = "    bad: {a.exe: x}\n    good: {a.txt: x}\n"
    done, asked = propose([answer(more=examples, tests="")], "--yes", "--format", "json")
    assert repo.gate("propose", "--guide").stdout in asked[0][0]["content"]
    result = json.loads(done.stdout)
    assert result["written"] == [".socratic-gate/no-programs.yaml"] and result["backtest"]["blocked"] == 1


@pytest.mark.parametrize("reply", ["", "2\n", "maybe\n"])
def test_nothing_is_written_without_a_yes(repo, propose, reply):
    done, _ = propose([answer()], stdin=reply)
    assert "nothing was written" in done.stdout and repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("said", "why"),
    [
        ("Certainly! Here is a poem.", "did not answer in JSON"),
        (answer(more="severity: {old: off}"), "it weakens old"),
        (answer(more="waivers: [{rule: old, reason: x, expires: 2999-01-01}]"), "it weakens old"),
        (answer(more="commands: {c: {run: [sh]}}"), "only `rules`"),
        (answer('require: changed("*.exe") or not changed("*.exe")'), "can never fail"),
        (answer(tests="- {name: good, expect: {no-programs: pass}}"), "no example or test expects no-programs to fail"),
        (answer('forbid: changed("*.dll")'), "expected fail, and got pass"),
    ],
)
def test_a_bad_proposal_writes_nothing_and_says_why(repo, propose, said, why):
    done, asked = propose([said], "--yes")
    assert (done.returncode, len(asked)) == (1, 4) and why in done.stdout
    assert repo.git("status", "--porcelain") == ""


def test_an_untrusted_model_is_not_asked(repo, propose):
    repo.gate("trust", "--revoke")
    done, asked = propose([answer()], "--yes")
    assert (done.returncode, asked) == (2, []) and "socratic-gate trust" in done.stderr
