"""The real husky, lefthook and Git LFS, set up by following what `install` and `doctor` say."""

import json
import re
import shutil
from textwrap import dedent

import pytest
from scenes import NO_TODO, branch, script

from socratic_gate.frontends.cli import main

POLICY = NO_TODO + "  no-wip: {why: History is read., forbid: 'starts_with(commit.subject, \"WIP\")'}\n"
BAD, GOOD = {"a.txt": "TODO\n"}, {"a.txt": "fine\n"}
LARGE = {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "a.bin": "large\n"}
PUSH = 'socratic-gate hook pre-push "$@"'


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not on PATH")


@pytest.fixture
def repo(repo, tmp_path, monkeypatch):
    for name in ("HUSKY", "LEFTHOOK", "LEFTHOOK_BIN", "LEFTHOOK_EXCLUDE", "CI"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    repo.policy(POLICY)
    repo.git("clone", "-q", "--bare", ".", tmp_path / "server.git")
    repo.git("remote", "add", "origin", (tmp_path / "server.git").as_uri())
    repo.git("fetch", "-q", "origin")
    repo.git("branch", "-u", "origin/main")
    return repo


@pytest.fixture
def complaints(repo, capsys, monkeypatch):
    def run():
        monkeypatch.chdir(repo.path)
        main(["doctor", "--format", "json"])
        checks = [each for each in json.loads(capsys.readouterr().out)["checks"] if each["check"] == "hooks"]
        return [f"{each['status']}: {each['detail']} => {each['remedy']}" for each in checks if each["status"] != "ok"]

    return run


def ok(done):
    assert done.returncode == 0, done.output
    return done.output


def refused(done):
    assert done.returncode != 0, done.output
    return done.output


def add_printed_lines(repo, call):
    said = refused(call(repo, "install"))
    for path, line in re.findall(r"(?m)^ +(\.\S+): (.*)", said):
        script(repo.path / path, line + "\n")
    if jobs := re.search(r"(?s)lefthook.yml:\n(.*?)\n *and this line", said):
        repo.write({"lefthook.yml": dedent(jobs[1]) + "\n"})


def push(repo, ref="HEAD"):
    return repo.run("git", "push", "origin", ref)


def uploaded(repo):
    return [path.read_text() for path in (repo.path.parent / "server.git/lfs/objects").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("manager", "files"),
    [
        pytest.param(["husky"], {".husky/pre-commit": "true\n"}, marks=needs("husky"), id="husky"),
        pytest.param(["lefthook", "install"], {"lefthook.yml": "{}\n"}, marks=needs("lefthook"), id="lefthook"),
    ],
)
def test_the_printed_lines_guard_every_stage_and_outlast_the_manager(repo, call, complaints, manager, files):
    repo.write(files)
    assert len(complaints()) == 4
    add_printed_lines(repo, call)
    ok(repo.run(*manager))
    assert complaints() == [] and "runs the gate already" in ok(call(repo, "install"))
    ok(repo.run(*manager))
    ok(repo.try_commit())
    ok(push(repo))

    branch(repo)
    assert "[no-todo]" in refused(repo.try_commit(BAD))
    assert "[no-wip]" in refused(repo.try_commit(GOOD, "WIP"))
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", "WIP")
    repo.git("switch", "-q", "main")
    # The branch that is checked out has nothing to push.
    assert "[no-wip]" in refused(push(repo, "work"))
    assert "[no-wip]" in refused(repo.run("git", "merge", "--no-ff", "-m", "WIP merge", "work"))


@needs("husky")
def test_hooks_forced_on_husky_are_reported_before_and_after_it_drops_them(repo, call, complaints):
    ok(repo.run("husky"))
    ok(call(repo, "install", "--force"))
    assert [each.startswith("warning: husky may drop") for each in complaints()] == [True] * 4
    ok(repo.run("husky"))
    assert [each.startswith("problem") for each in complaints()] == [True] * 4


@needs("lefthook")
def test_a_lefthook_job_that_gets_no_refs_or_is_switched_off(repo, complaints, monkeypatch):
    job = "pre-push: {commands: {gate: {run: 'socratic-gate hook pre-push {1}'}}}\n"
    repo.commit({"lefthook.yml": job, **GOOD})
    ok(repo.run("lefthook", "install"))
    assert "use_stdin: true" in complaints()[-1] and "use_stdin: true" in refused(push(repo))
    repo.write({"lefthook-local.toml": "[pre-push.commands.gate]\nuse_stdin = true\n"})
    assert complaints()[-1].startswith("warning: lefthook skips")
    ok(push(repo))
    monkeypatch.setenv("LEFTHOOK", "0")
    assert complaints()[-1].endswith("unset LEFTHOOK")
    for text in ("[pre-push]\nskip = true\n", "[broken"):
        repo.write({"lefthook-local.toml": text})
        assert "pre-push does not run the gate" in complaints()[-1]


def test_a_push_hook_that_was_given_no_refs_says_so(repo):
    repo.commit(BAD)
    hook = repo.path / ".git/hooks/pre-push"
    script(hook, f"#!/bin/sh\n{PUSH} </dev/null\n")
    assert "was not told what is being pushed" in refused(push(repo))
    script(hook, f"#!/bin/sh\ncat >/dev/null\n{PUSH}\n")
    assert "nothing was checked" in ok(push(repo))
    hook.unlink()
    repo.install()
    assert ok(push(repo)) == "Everything up-to-date\n"


@needs("git-lfs")
@pytest.mark.parametrize("first", ["lfs", "gate"])
def test_lfs_uploads_and_the_gate_judges_whichever_came_first(repo, call, complaints, first):
    if first == "gate":
        ok(call(repo, "install"))
    repo.run("git", "lfs", "install", "--local")
    if first == "lfs":
        ok(call(repo, "install"))
    ok(repo.try_commit(LARGE))
    ok(push(repo))
    assert uploaded(repo) == ["large\n"] and complaints() == []
    repo.commit(BAD)
    assert "[no-todo]" in refused(push(repo))


@needs("git-lfs")
def test_a_rule_sees_the_pointer_of_an_lfs_file_at_every_gate(repo, call):
    repo.git("lfs", "install", "--local")
    repo.policy("rules: {small: {paths: '*.bin', require: file.size < 1000}}")
    repo.write({**LARGE, "a.bin": bytes(5000)})
    assert call(repo, "check", "--worktree", "--format", "json").report["counts"]["pass"] >= 1
    repo.commit({"b.txt": ""})
    assert repo.outcomes(range="HEAD^..HEAD") == {}


@needs("husky")
@needs("git-lfs")
def test_the_gate_and_lfs_share_one_list_of_refs_under_husky(repo, complaints):
    ok(repo.run("husky"))
    repo.git("lfs", "install", "--local", "--skip-repo")
    lines = ['git lfs pre-push "$@"', PUSH]
    repo.commit({".husky/pre-push": "\n".join(lines), **BAD})
    assert "refs=$(cat)" in complaints()[-1] and "refs=$(cat)" in refused(push(repo))
    repo.write({".husky/pre-push": "refs=$(cat)\n" + "".join(f'echo "$refs" | {line}\n' for line in lines)})
    assert "pre-push" not in complaints()[-1] and "[no-todo]" in refused(push(repo))
    repo.commit({**GOOD, **LARGE})
    ok(push(repo))
    assert uploaded(repo) == ["large\n"]
