"""When git, the disk or the terminal fails, there is no wrong pass, no traceback, and no file lost or left over."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from repos import GATE, Repo
from scenes import NO_TODO, RECORDS, branch, record, script

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and a shell")
ASCII_ONLY = {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
# Calls may overlap, so each takes its number by making a folder.
WRAPPER = """#!/bin/sh
n=1
while ! mkdir "$CALLS/$n" 2>/dev/null; do n=$((n + 1)); done
[ $n = "$FAIL_AT" ] || exec {git} "$@"
eval "$FAILURE"
"""
FAILURES = {
    "killed": "kill -KILL $$",
    # Git answers the first request at most, and only the start of that arrives.
    "cut": 'head -n 1 | "$GIT" "$@" | head -c 70; exit 128',
    "ctrl-c": "kill -INT $PPID; kill -INT $$",
    "terminated": 'kill -TERM $PPID; exec "$GIT" "$@"',
}


def files_in(folder):
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in found.items() if "/cache/" not in name or name.endswith(".tmp")}


@pytest.fixture
def offending(repo):
    """A branch whose only offence takes the policy, the target and a neighbouring document to see."""
    repo.policy(RECORDS, {"adr/1.md": record(1)})
    branch(repo)
    repo.commit({"adr/2.md": record(1, body="Other.")})
    repo.stage({"adr/2.md": record(1, body="Another.")})
    return repo


@pytest.fixture
def large(repo):
    repo.policy(RECORDS, {f"adr/{n}.md": record(n, see=n + 1) for n in range(1, 211)})
    return repo


@posix_only
@pytest.mark.parametrize(
    ("failure", "change"),
    [
        ("killed", "--range=main..work"),
        pytest.param("killed", "--worktree", marks=pytest.mark.slow),
        pytest.param("cut", "--range=main..work", marks=pytest.mark.slow),
        ("cut", "--staged"),
        ("ctrl-c", "--staged"),
        ("terminated", "--worktree"),
    ],
)
def test_git_fails_at_each_call_in_turn(offending, tmp_path, failure, change):
    git, scratch = shutil.which("git"), tmp_path / "scratch"
    scratch.mkdir()
    script(tmp_path / "bin/git", WRAPPER.format(git=git))
    env = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}", "TMPDIR": str(scratch), "GIT": git}
    before = files_in(offending.path)

    def fail_at(call):
        calls = tmp_path / f"calls-{call}"
        calls.mkdir()
        # With a cache, later runs would call git less often than the first.
        shutil.rmtree(offending.path / ".git/socratic-gate/cache", ignore_errors=True)
        settings = {"CALLS": str(calls), "FAIL_AT": str(call), "FAILURE": FAILURES[failure]}
        return offending.gate("check", change, env={**env, **settings}), len(os.listdir(calls))

    sound, calls = fail_at(0)
    assert sound.returncode == 1 and "[adr.unique]" in sound.stdout and calls > 3
    for call in range(1, calls + 1):
        done, _ = fail_at(call)
        assert done.returncode in {"ctrl-c": [130], "terminated": [143]}.get(failure, [1, 2]), (call, done.output)
        assert done.output and "this is a bug" not in done.output, (call, done.output)
        assert os.listdir(scratch) == []
    assert files_in(offending.path) == before
    assert offending.gate("check", change).output == sound.output


@pytest.mark.parametrize("command", ["check", "hook pre-commit", "install", "backtest HEAD~1..HEAD"])
def test_git_is_missing(offending, tmp_path, command):
    done = offending.gate(*command.split(), env={"PATH": str(tmp_path)})
    assert done.returncode == 2 and "git" in done.stderr and "this is a bug" not in done.stderr


def test_a_garbled_pack_never_passes(offending):
    offending.git("gc", "-q")
    (pack,) = (offending.path / ".git/objects/pack").glob("*.pack")
    sound = pack.read_bytes()
    pack.chmod(0o644)
    for offset in range(14, len(sound) - 20, len(sound) // 5):
        pack.write_bytes(sound[:offset] + bytes(8) + sound[offset + 8 :])
        shutil.rmtree(offending.path / ".git/socratic-gate", ignore_errors=True)
        done = offending.gate("check", "--range", "main..work")
        assert done.returncode in (1, 2) and "this is a bug" not in done.output, done.output


@pytest.mark.parametrize("filter", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_what_it_needs_and_blocks_once_it_cannot(offending, tmp_path, filter):
    offending.git("config", "uploadpack.allowFilter", "true")
    offending.git("switch", "-qf", "main")
    for name in ("served", "stranded"):
        offending.git("clone", "-q", f"--filter={filter}", offending.path.as_uri(), tmp_path / name)
    args = ("check", "--range", "main..origin/work")
    assert "[adr.unique]" in Repo(tmp_path / "served").gate(*args, env={"GIT_NO_LAZY_FETCH": "0"}).stdout
    offending.path.rename(tmp_path / "gone")
    done = Repo(tmp_path / "stranded").gate(*args)
    assert done.returncode in (1, 2) and "git" in done.output and "this is a bug" not in done.output


def test_a_cache_that_cannot_be_written_changes_nothing(large):
    cache = large.path / ".git/socratic-gate/cache"
    expected = large.report("--all")
    for path in list(cache.iterdir()):
        path.unlink()
        path.mkdir()
    assert large.report("--all") == expected
    assert not list(cache.glob("*.tmp"))
    shutil.rmtree(cache)
    cache.write_text("a file, not a folder")
    assert large.report("--all") == expected


@posix_only
def test_a_full_disk_changes_nothing_or_is_named(large, tmp_path):
    large.stage({"adr/new.md": record(7)})
    before, scratch = files_in(large.path), tmp_path / "scratch"
    scratch.mkdir()
    full = ["sh", "-c", 'ulimit -f 1; exec "$@"', "sh", *GATE, "check", "--format", "json"]
    env = {"TMPDIR": str(scratch), "PYTHONDONTWRITEBYTECODE": "1"}
    staged, worktree = large.run(*full, env=env), large.run(*full, "--worktree", env=env)
    assert (files_in(large.path), os.listdir(scratch)) == (before, [])
    assert json.loads(staged.stdout) == large.report()
    assert worktree.returncode == 2 and "too large" in worktree.stderr


def test_eight_checks_at_once_agree(large):
    before = files_in(large.path)
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: large.gate_process("check", "--all", "--format", "json"), range(8)))
    assert [done.returncode for done in runs] == [1] * 8
    reports = [json.loads(done.stdout) for done in runs]
    assert [each["path"] for each in reports[0]["findings"]] == ["adr/210.md"]
    assert reports == [large.report("--all")] * 8
    assert files_in(large.path) == before


@posix_only
@pytest.mark.parametrize("args", ["", "--range=no..such"])
@pytest.mark.parametrize("closed", [("stdout",), ("stdout", "stderr")], ids="+".join)
def test_a_closed_pipe_is_no_verdict(offending, args, closed):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stderr": subprocess.PIPE, **dict.fromkeys(closed, writer)}
    done = subprocess.run([*GATE, "check", *args.split()], cwd=offending.path, **streams)
    os.close(writer)
    assert done.returncode == 2
    assert b"Error" not in (done.stderr or b"")


@posix_only
@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_stream_that_is_not_open_leaves_the_verdict(offending, redirection):
    done = offending.run("sh", "-c", f'exec "$@" {redirection}', "sh", *GATE, "check")
    assert (done.returncode, done.stderr) == (1, "")


@pytest.mark.parametrize("change", ["--staged", "--worktree", "--range=main..wörk"])
def test_an_ascii_locale_changes_nothing(tmp_path, change):
    repo = Repo.init(tmp_path / "dépôt")
    policy = RECORDS.replace("adr/", "décisions/") + NO_TODO.replace("stays out", "reste à part")
    repo.commit({".socratic-gate/règles.yaml": policy, "décisions/é.md": record(1)})
    branch(repo, "wörk")
    repo.commit({"日本.txt": "TODO ✓\n", "décisions/ü.md": record(1, body="Ünd.")}, "ändern")
    repo.stage({"日本.txt": "TODO ✗\n", "décisions/ü.md": record(1, body="Öder.")})
    report = repo.report(change, env=ASCII_ONLY)
    assert repo.gate("check", change, env=ASCII_ONLY).returncode == 1
    shutil.rmtree(repo.path / ".git/socratic-gate")
    # The other holder of the id is at fault too, unless the last commit had already taken it.
    twin = {"décisions/é.md"} if change.startswith("--range") else set()
    assert {each["path"] for each in report["findings"]} == {"日本.txt", "décisions/ü.md", *twin}
    assert report == repo.report(change)


def test_a_policy_folder_name_reaches_git_in_an_ascii_locale(repo):
    repo.policy(RECORDS.replace("adr/", "décisions/"), {f"décisions/{n}.md": record(n) for n in range(70)})
    assert repo.check(mode="all")["verdict"] == "pass"
    repo.commit({"a.txt": "The saved catalog is now of another tree.\n"})
    repo.stage({"décisions/new.md": record(7)})
    assert [each["rule"] for each in repo.report(env=ASCII_ONLY)["findings"]] == ["adr.unique"] * 2


def test_a_pipe_gets_utf_8_whatever_the_code_page(repo):
    repo.policy(NO_TODO.replace("stays out", "完成"))
    assert "完成" in repo.run(*GATE, "explain", "--format", "agents", env={"PYTHONIOENCODING": "cp1252"}).stdout
