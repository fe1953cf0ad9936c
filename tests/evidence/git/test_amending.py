"""An amend is told from git's command line, and judged as the whole commit that it makes."""

import pytest
from scenes import blocked, branch, rule

from socratic_gate.frontends.git_hooks import commit as commit_hook

TOGETHER = rule('changed("tests/**")', when='changed("src/**")')


@pytest.mark.parametrize(
    ("lines", "amends"),
    [
        (["git commit --amend"], True),
        (["sh .git/hooks/pre-commit", "/usr/bin/git -C here -c a=b commit -qa --amend --no-edit"], True),
        (["/usr/lib/git-core/git-commit --amend"], True),
        (["git.exe commit --am"], True),
        (["git commit -mtext --amend"], True),
        (["git commit --message=text --amend"], True),
        (["git commit -m -m --amend"], True),
        (["git commit -Sabc --amend"], True),
        (["git commit -S --amend"], True),
        (["git commit --no-amend --amend"], True),
        (["git commit"], False),
        (["git commit --all --allow-empty"], False),
        (["git commit -m --amend"], False),
        (["git commit -qam --amend"], False),
        (["git commit --mess --amend"], False),
        (["git commit --trailer --amend"], False),
        (["git commit -- --amend"], False),
        (["git commit --amend --no-am"], False),
        (["git commit --fixup=amend:HEAD"], False),
        (["git commit", "git commit --amend"], False),
        (["git merge side", "git commit --amend"], False),
        (["other commit --amend"], False),
        ([""], False),
    ],
)
def test_the_nearest_gits_command_line_decides(monkeypatch, lines, amends):
    monkeypatch.setattr(commit_hook, "_ancestors", lambda: (line.split() for line in lines))
    monkeypatch.setattr(commit_hook, "_keeps_author_date", lambda git: True)
    assert commit_hook.is_amending(None) == amends


@pytest.fixture
def drafted(repo, server):
    repo.policy(TOGETHER, {"src/a": "0", "tests/a": "0"})
    repo.git("push", "-q", "origin", "main")
    branch(repo)
    repo.commit({"src/a": "1", "tests/a": "1"})


@pytest.fixture
def amend(repo, call, monkeypatch):
    monkeypatch.setattr("socratic_gate.frontends.git_hooks.commit.is_amending", lambda git: True)

    def run(files):
        repo.stage(files)
        return call(repo, "hook", "pre-commit")

    return run


def test_the_real_hooks_tell_an_amend_from_a_message_that_says_so(repo, call, drafted):
    call(repo, "install")
    assert blocked(repo.try_commit({"src/a": "2"}, "--amend"), "r")
    assert repo.try_commit(options=["--amend"]).returncode == 0
    assert repo.outcomes(range="main..work") == {}


def test_an_amend_answers_for_what_it_takes_out_of_the_commit(repo, drafted, amend):
    assert blocked(amend({"tests/a": "0"}), "r")
    assert repo.outcomes() == {}


def test_an_amend_of_what_has_landed_is_an_ordinary_commit(repo, drafted, amend):
    assert amend({"src/a": "2"}).returncode == 0
    repo.git("push", "-q", "origin", "work:main")
    assert blocked(amend({}), "r")


def test_the_first_commit_can_be_amended(repo, amend):
    repo.policy(TOGETHER, {"src/a": "0", "tests/a": "0"})
    assert amend({"src/a": "1"}).returncode == 0
    assert blocked(amend({"tests/a": None}), "r")
