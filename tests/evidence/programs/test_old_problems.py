"""A linter as a ratchet: `existing: allow` with `output`, and linters at an agent's write."""

import json
import os
import shutil
import sys

import pytest
from repos import POLICY

from socratic_gate.evidence.programs import outside
from socratic_gate.evidence.programs.problems import without_places

# Its messages name the file and the line, as many linters' do.
LINT = (
    'echo "$@" >> "$RUNS"; grep -Hn bad "$@" | sed -E "s/^([^:]*):([0-9]*):/&of \\1 on line \\2: /" | grep . || exit 0'
)
OLD = {"a.py": "bad one\n1\n2\n3\n4\n5\nbad two\n", "b.py": "bad one\n"}


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNS", str(path := tmp_path / "runs"))
    return path


@pytest.fixture
def adopt(repo, trust, runs):
    def adopt(run=f"{LINT}; exit 1", rule=None, files=OLD, **keys):
        words = ["sh", "-c", run, "sh"] if isinstance(run, str) else run
        command = {"run": words, "pass_files": True, "output": "lines", **keys}
        command = {key: value for key, value in command.items() if value}
        rule = {"require": 'command("lint")', **({"paths": "*.py", "existing": "allow"} if rule is None else rule)}
        repo.policy(f"commands: {json.dumps({'lint': command})}\nrules: {json.dumps({'r': rule})}\n", files)
        trust()
        repo.git("switch", "-qc", "work")

    return adopt


def blocks(repo, **options):
    return [(each["path"], each["line"]) for each in repo.check(**options)["findings"] if each["blocking"]]


def at_each_gate(repo, files):
    repo.stage(files)
    found = [blocks(repo), blocks(repo, mode="all")]
    repo.commit()
    found.append(blocks(repo, range="main..work"))
    assert found[0] == found[1] == found[2]
    return found[0]


def refusal(repo, path, content):
    call = {"tool_name": "Write", "tool_input": {"file_path": path, "content": content}}
    said = repo.gate("hook", "agent", "--host", "claude", stdin=json.dumps(call)).stdout
    assert "could not check" not in said
    return said


@pytest.mark.parametrize(
    ("files", "new"),
    [
        ({"a.py": "0\n" + OLD["a.py"], "b.py": "\n\nbad one\n", "c.py": "fine\n"}, []),
        ({"a.py": None, "moved.py": "0\n" + OLD["a.py"]}, []),
        ({"a.py": "bad one\n0\n" + OLD["a.py"][8:] + "bad one\n"}, [("a.py", 9)]),
        ({"a.py": OLD["a.py"].replace("two", "three")}, [("a.py", 7)]),
        ({"b.py": "fine\n", "a.py": OLD["a.py"] + "bad one\n"}, [("a.py", 8)]),
        ({"c.py": "bad two\n"}, [("c.py", 1)]),
    ],
    ids=["moved lines", "rename", "repeat", "swap", "other file", "new file"],
)
def test_only_new_problems_count(repo, adopt, files, new):
    # As pylint does, it tells of problems by an odd status.
    adopt(f"{LINT}; exit 16")
    assert at_each_gate(repo, files) == new


def test_the_old_versions_are_linted_together_and_only_if_there_is_a_problem(repo, adopt, runs):
    adopt()
    repo.stage({"c.py": "fine\n"})
    assert repo.outcomes() == {}
    repo.stage({"a.py": "bad two\n", "b.py": "\nbad one\n"})
    assert set(repo.outcomes().values()) == {"existing"}
    assert runs.read_text().splitlines() == ["c.py", "a.py b.py c.py", "a.py b.py"]


@pytest.mark.parametrize(("text", "new"), [("\nbad one\n", []), ("bad one\nbad two\n", [("b.py", 2)])])
def test_a_linter_of_the_whole_project_that_exits_with_two(repo, adopt, text, new):
    adopt("grep -Hn bad *.py && exit 2; exit 0", pass_files=False)
    assert at_each_gate(repo, {"b.py": text}) == new


def test_a_crash_is_never_excused_by_old_problems(repo, adopt):
    adopt('grep -Hn bad "$@"; grep -q crash "$@" && exit 3; ! grep -q bad "$@"')
    repo.stage({"b.py": "\nbad one\n", "c.py": "crash\n"})
    assert blocks(repo) == [("c.py", None)]


def test_an_old_version_that_cannot_be_linted_excuses_nothing(repo, adopt):
    adopt(f'grep -q new "$@" || exit 3; {LINT}; exit 1')
    repo.stage({"b.py": "new\nbad one\n"})
    [finding] = repo.check()["findings"]
    assert finding["blocking"] and "on the old version the command lint exited with 3" in finding["excuse"]


def test_a_file_that_is_moved_under_the_rule_is_new(repo, adopt):
    adopt(files={"a.txt": "bad one\n"})
    repo.stage({"a.txt": None, "a.py": "bad one\n"})
    assert blocks(repo) == [("a.py", 1)]


def test_a_receipt_holds_the_old_run_and_diff_knows_the_key(repo, adopt, runs):
    adopt()
    repo.commit({"b.py": "\nbad one\n"})
    assert repo.gate("record", "--receipt", "HEAD").returncode == 0
    runs.unlink()
    assert repo.gate("verify", "HEAD^..HEAD").returncode == 0 and not runs.exists()
    repo.commit({POLICY: (repo.path / POLICY).read_text().replace(', "existing": "allow"', "")})
    assert "weaker" in repo.gate("diff", "HEAD", "HEAD^").stdout


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("unused `os` from line 3", "unused `os` from line 14", True),
        ("first seen at a.py:3:1, lines 3-5", "first seen at a.py:9:4, lines 9-11", True),
        ("see a.ts(3,1)\n3 | x", "see a.ts(4,1)\n4 | x", True),
        ("too complex (11 > 10)", "too complex (12 > 10)", False),
        ("E501: unused x1", "E501: unused x2", False),
    ],
)
def test_only_numbers_that_are_places_are_ignored(one, other, is_same):
    assert (without_places(one) == without_places(other)) is is_same


@pytest.mark.parametrize("output", ["lines", None])
@pytest.mark.parametrize("rule", [{"paths": "*.py"}, {"each": "commit"}, {"each": "branch"}], ids=str)
def test_a_linter_runs_at_the_write(repo, adopt, rule, output):
    adopt(rule=rule, output=output)
    repo.write({"loose.txt": "not yet added"})
    objects = repo.git("count-objects")
    assert "block[r]" in refusal(repo, "c.py", "bad\n")
    assert not refusal(repo, "c.py", "fine\n")
    assert not refusal(repo, "a.py", "bad two\n")
    assert bool(refusal(repo, "b.py", "bad one\nbad two\n")) is bool(output)
    assert (repo.git("status", "--porcelain"), repo.git("count-objects")) == ("?? loose.txt", objects)


@pytest.mark.parametrize(
    "given",
    [{"run": "sleep 60; exit 1"}, {"run": "exit 3"}, {"run": "exit 1", "pass_files": False}, {"run": "echo b.py:1: x"}],
    ids=["slow", "broken", "no files", "another file"],
)
def test_what_a_linter_cannot_yet_tell_does_not_hold_up_a_write(repo, adopt, monkeypatch, given):
    monkeypatch.setattr(outside, "_WRITE_TIMEOUT", 0.3)
    adopt(**given)
    assert not refusal(repo, "c.py", "bad\n")


def test_a_linter_that_is_not_trusted_is_not_run_at_a_write(repo, adopt, trust, runs):
    adopt()
    trust("--revoke")
    assert not refusal(repo, "c.py", "bad\n") and not runs.exists()


def test_adopting_real_ruff_takes_four_lines(repo, trust):
    ruff = f"{sys.executable}, -m, ruff"
    old = "import os\nimport os\n\n\ndef f(x):\n    return x\n"
    repo.policy(
        f"""
        commands:
          ruff: {{run: [{ruff}, check, --select=ALL, --output-format=sarif], pass_files: true, output: sarif}}
        rules:
          lint: {{paths: "**/*.py", require: 'command("ruff")', existing: allow}}
        """,
        {"old.py": old},
    )
    trust()
    repo.git("switch", "-qc", "work")
    assert "F821" in refusal(repo, "old.py", old + "\n\nf(y)\n")
    assert at_each_gate(repo, {"old.py": None, "new.py": "# Moved.\n" + old}) == []
    assert at_each_gate(repo, {"new.py": "# Moved.\n" + old + "\n\nf(y)\n"}) == [("new.py", 10)]


@pytest.mark.skipif(not shutil.which("eslint"), reason="needs eslint, with @microsoft/eslint-formatter-sarif")
def test_adopting_real_eslint(repo, adopt):
    os.symlink(os.path.dirname(os.path.dirname(shutil.which("eslint"))), repo.path / "node_modules")
    config = 'export default [{rules: {"no-var": "error", "no-shadow": "error", eqeqeq: "error"}}]\n'
    old = "var a = 1\nfunction f(a) {\n  return a\n}\n"
    files = {"eslint.config.mjs": config, "old.js": old, ".gitignore": "node_modules\n"}
    rule = {"paths": "**/*.js", "existing": "allow"}
    adopt(["eslint", "--format", "@microsoft/eslint-formatter-sarif"], rule, files, output="sarif")
    assert "eqeqeq" in refusal(repo, "old.js", old + "f(a == 1)\n")
    assert at_each_gate(repo, {"old.js": None, "new.js": "\n" + old}) == []
    assert at_each_gate(repo, {"new.js": "\n" + old + "var b\n"}) == [("new.js", 6)]
