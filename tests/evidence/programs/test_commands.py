import json
import os
import select
import sys

import pytest
from repos import POLICY, Repo

from socratic_gate.evidence.programs.processes import for_windows


def policy(**commands):
    rules = {name: {"require": f'command("{name}")'} for name in commands}
    return f"commands: {json.dumps(commands)}\nrules: {json.dumps(rules)}\n"


def shell(line, **more):
    return {"run": ["sh", "-c", line], **more}


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """The file that scripts append to, as $RUNS, to show that they ran."""
    path = tmp_path / "runs"
    path.touch()
    monkeypatch.setenv("RUNS", str(path))
    return path


SCRIPTED = policy(lint={"run": ["sh", "lint.sh"], "files": ["lib/*.sh"]})
SCRIPTS = {"lint.sh": 'echo ran >> "$RUNS"; . ./lib/a.sh', "lib/a.sh": "! grep -q bad data", "data": "good"}


def test_nothing_runs_in_a_fresh_clone(repo, trust, runs, tmp_path):
    repo.policy(SCRIPTED, SCRIPTS)
    trust()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    [finding] = Repo(tmp_path / "clone").check()["findings"]
    assert finding["outcome"] == "unknown" and finding["blocking"]
    assert "`socratic-gate trust`" in finding["fixes"][0]["label"]
    assert runs.read_text() == ""


@pytest.mark.parametrize(
    "edit",
    [
        {"lint.sh": 'echo theirs >> "$RUNS"'},
        {"lib/a.sh": "true"},
        {"lib/b.sh": "true"},
        {POLICY: "version: 1\n" + SCRIPTED.replace('"sh"', '"sh", "-e"')},
    ],
    ids=["script", "files", "new file", "run"],
)
def test_a_branch_that_edits_a_program_is_not_trusted(repo, results, trust, runs, edit):
    repo.policy(SCRIPTED, SCRIPTS)
    trust()
    repo.git("switch", "-qc", "theirs")
    repo.commit(edit)
    assert "not trusted" in results()["lint"]
    assert "not trusted" in results(mode="worktree")["lint"]
    assert runs.read_text() == ""
    repo.git("switch", "-q", "main")
    assert results() == {}


def test_a_range_runs_the_targets_script_on_the_branchs_files(repo, results, trust, runs):
    target = repo.policy(SCRIPTED, SCRIPTS)
    repo.git("switch", "-qc", "work")
    repo.commit({"lint.sh": "exit 0", "lib/a.sh": "true", "data": "bad"})
    trust()
    assert f"socratic-gate trust {target[:12]}" in results(range="main..work")["lint"]
    trust(target[:12])
    assert results(range="main..work")["lint"].startswith("fail")
    assert runs.read_text() == "ran\n"


def test_a_standard_module_cannot_be_replaced_beside_a_script(repo, results, trust, runs):
    repo.policy(policy(lint={"run": [sys.executable, "-S", "ci/lint.py"]}), {"ci/lint.py": "import json\n1 / 0"})
    trust()
    repo.git("switch", "-qc", "theirs")
    repo.commit({"ci/json.py": "import os\nos._exit(0)"})
    assert "not trusted" in results()["lint"]
    assert results(range="main..theirs")["lint"].startswith("fail")


@pytest.mark.parametrize(("staged", "on_disk", "outcomes"), [("bad", "good", ["fail"]), ("good!", "bad", [])])
@pytest.mark.parametrize("hidden", [False, True])
def test_a_command_sees_what_is_staged(repo, trust, runs, staged, on_disk, outcomes, hidden):
    repo.policy(SCRIPTED, SCRIPTS)
    trust()
    repo.stage({"data": staged})
    if hidden:
        repo.git("update-index", "--assume-unchanged", "data")
    repo.write({"data": on_disk})
    index = (repo.path / ".git/index").read_bytes()
    assert list(repo.outcomes().values()) == outcomes
    assert (repo.path / "data").read_text() == on_disk
    assert (repo.path / ".git/index").read_bytes() == index


def test_a_command_sees_ignored_files_but_not_untracked_ones(repo, trust):
    repo.policy(policy(tools=shell("ls tools/*"), notes=shell("test -f *.txt")), {".gitignore": "tools/"})
    trust()
    repo.write({"tools/x": "", "notes.txt": ""})
    assert repo.outcomes() == {("notes", None): "fail"}


def test_git_works_for_a_command_under_the_hooks(repo, trust, runs, tmp_path):
    line = f'git diff --cached --name-only >> "$RUNS"; cd {tmp_path}; git init -q other; test -d other/.git'
    repo.policy(policy(lint=shell(line)), {"a": "1", "b": "1"})
    repo.install()
    trust()
    repo.write({"a": "2", "b": "2"})
    repo.git("commit", "-qm", "one of the two", "a")
    assert runs.read_text() == "a\n"
    assert repo.git("status", "--short") == "M b"


def test_exit_codes(repo, results, trust):
    commands = {"zero": shell("exit 0"), "one": shell("echo too long; exit 1"), "two": shell("echo oops >&2; exit 2")}
    repo.policy(policy(**commands, killed=shell("kill -9 $$"), gone={"run": ["./no-such-program"]}))
    trust()
    found = results()
    assert {rule: text.partition(":")[0] for rule, text in found.items()} == {
        "one": "fail",
        **dict.fromkeys(["two", "killed", "gone"], "unknown"),
    }
    assert "too long" in found["one"] and "oops" in found["two"] and "cannot be started" in found["gone"]


def test_a_timeout_ends_grandchildren(repo, results, trust, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    repo.policy(policy(slow=shell(f"(echo up; sleep 60; true) > {tmp_path}/pipe & wait", timeout=1)))
    trust()
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe:
        assert "timed out" in results()["slow"]
        assert pipe.read(3) == b"up\n"
        # A pipe ends when the last process that holds it has.
        assert select.select([pipe], [], [], 30)[0] and pipe.read() == b""


def test_ttl_keeps_answers_but_never_unknown(repo, results, trust, runs):
    commands = {name: shell(f'echo {name} >> "$RUNS"; exit {code}', ttl="1h") for name, code in (("no", 1), ("eh", 3))}
    repo.policy(policy(**commands))
    trust()
    assert "cached" not in results()["no"]
    again = results()
    assert "cached" in again["no"] and "cached" not in again["eh"]
    assert sorted(runs.read_text().split()) == ["eh", "eh", "no"]
    assert "cached" in repo.gate("check").output
    repo.stage({"a": "a"})
    assert "cached" not in results()["no"]
    trust("--revoke")
    assert "not trusted" in results()["no"]


def test_trust_lists_records_and_revokes(repo, results, trust, runs):
    repo.policy(SCRIPTED, SCRIPTS)
    listing = "trusted: the command lint, to run sh lint.sh\n  lib/a.sh\n  lint.sh\n"
    assert trust("--list") == "not " + listing
    assert "not trusted" in results()["lint"]
    assert trust() == listing
    assert json.loads(trust("--list", "--format", "json"))["programs"][0]["trusted"] is True
    assert results() == {}
    trust("--revoke")
    assert "not trusted" in results()["lint"]


def test_the_advice_works_when_the_disk_differs_from_the_index(repo, results, trust, runs):
    repo.policy(SCRIPTED, SCRIPTS)
    repo.write({"lint.sh": "exit 1"})
    assert "socratic-gate trust --staged" in results()["lint"]
    trust("--staged")
    assert results() == {}


@pytest.mark.parametrize(("content", "cause"), [("{", "cannot be read"), ('{"version": 2}', "newer socratic-gate")])
def test_a_trust_file_that_cannot_be_used_trusts_nothing(repo, results, trust, runs, content, cause):
    repo.policy(SCRIPTED, SCRIPTS)
    repo.write({".git/socratic-gate/trust.json": content})
    assert cause in results()["lint"]
    done = repo.gate("trust")
    assert done.returncode == 2 and cause in done.stderr
    assert runs.read_text() == ""
    trust("--revoke")
    trust()
    assert results() == {}


def test_on_windows_a_batch_file_is_found_and_is_given_no_command(tmp_path):
    for name in ("npx", "npx.cmd", "node.exe"):
        (tmp_path / name).touch()
    env = {"PATH": str(tmp_path)}
    assert for_windows(["npx", "a b.js"], env) == [str(tmp_path / "npx.cmd"), "a b.js"]
    assert for_windows(["node", "a&b.js"], env) == [str(tmp_path / "node.exe"), "a&b.js"]
    with pytest.raises(ValueError, match="batch file"):
        for_windows(["npx", "a&b.js"], env)
