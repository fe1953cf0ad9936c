"""Real pushes, through the pre-push hook and through pre-receive."""

import pytest
from forge import ZERO
from repos import POLICY, Repo
from scenes import AGREED, MIGRATIONS, NO_TODO, blocked, branch, rule, script, silent

BAD = {"a.txt": "TODO\n"}
LAX = {POLICY: "version: 1\n" + rule("true")}
REFS = """
rules:
  no-force: {why: x, each: push, forbid: push.is_force}
  no-delete: {why: x, each: push, forbid: push.is_delete}
  tag-name: {why: x, each: push, when: push.is_new, forbid: 'matches(push.ref, "^refs/tags/[^v]")'}
  branch-name: {why: x, each: branch, require: 'matches(branch.name, "^(main|work)")'}
"""


def push(repo, *arguments):
    return repo.run("git", "push", "-q", *arguments)


@pytest.fixture(params=["pre-push", "pre-receive"])
def guard(request, repo, server, call):
    """Land a policy on main, and install the hook on one side."""

    def set_up(policy, files=None, publish=True):
        repo.policy(policy, files)
        if publish:
            repo.git("push", "-q", "origin", "main")
        assert call(repo if request.param == "pre-push" else server, "install").returncode == 0

    return set_up


def test_the_second_of_two_branches_blocks_the_push(repo, server, guard):
    guard(NO_TODO)
    branch(repo, "first")
    repo.commit({"b.txt": "fine\n"})
    branch(repo, "second", "main")
    repo.commit(BAD)
    done = push(repo, "origin", "first", "second")
    assert blocked(done, "no-todo") and "blocked by refs/heads/second" in done.output
    assert server.git("branch", "--format=%(refname:short)") == "main"
    assert silent(push(repo, "origin", "first"))


def test_names_force_deletion_and_tags(repo, guard):
    guard(REFS)
    assert blocked(push(repo, "origin", "main:refs/heads/Bad\u2028Name"), "branch-name")
    branch(repo)
    repo.commit(message="one")
    repo.git("tag", "-am", "a release", "v1")
    repo.git("tag", "v-file", f"HEAD:{POLICY}")
    assert push(repo, "origin", "work", "v1", "v-file").returncode == 0
    assert blocked(push(repo, "origin", "v1:refs/tags/one"), "tag-name")
    repo.git("commit", "-q", "--no-verify", "--amend", "--allow-empty", "-m", "two")
    assert blocked(push(repo, "--force", "origin", "work"), "no-force")
    assert blocked(push(repo, "origin", ":work"), "no-delete")


def test_a_tag_cannot_carry_in_a_bad_commit(repo, guard):
    guard(NO_TODO)
    repo.commit(BAD)
    repo.git("tag", "-am", "a release", "v1")
    assert blocked(push(repo, "origin", "v1"), "no-todo")


def test_the_first_push_is_judged_from_where_its_policy_begins(repo, guard):
    repo.commit({"older.txt": "TODO\n"})
    guard(NO_TODO, publish=False)
    repo.commit(BAD)
    assert blocked(push(repo, "origin", "main"), "no-todo")
    repo.commit({"a.txt": "fine\n"})
    assert push(repo, "origin", "main").returncode == 0


@pytest.mark.parametrize("name", ["main", "work"])
def test_a_push_cannot_bring_its_own_policy(repo, guard, name):
    guard(NO_TODO)
    repo.commit({**LAX, **BAD})
    assert blocked(push(repo, "origin", f"HEAD:refs/heads/{name}"), "no-todo")


def test_nor_can_two_pushes(repo, guard):
    guard(NO_TODO)
    branch(repo)
    repo.commit(LAX, AGREED)
    assert push(repo, "origin", "work").returncode == 0
    repo.commit(BAD)
    assert blocked(push(repo, "origin", "work"), "no-todo")


def test_the_policy_names_the_target(repo, guard):
    guard("target: develop\n" + MIGRATIONS)
    branch(repo, "develop")
    repo.commit({"migrations/1.sql": "one"})
    assert silent(push(repo, "origin", "develop"))
    branch(repo)
    repo.commit({"migrations/1.sql": "two"})
    assert blocked(push(repo, "origin", "work"), "append-only")


def test_with_no_target_a_branch_answers_to_its_last_push(repo, guard):
    repo.git("switch", "-qc", "trunk")
    guard(NO_TODO, publish=False)
    assert push(repo, "origin", "trunk").returncode == 0
    repo.commit({**LAX, **BAD})
    assert blocked(push(repo, "origin", "trunk"), "no-todo")


def test_a_deferred_branch_rule_is_mentioned(repo, guard):
    guard(rule('changed("CHANGELOG.md")', "branch", "changelog"))
    branch(repo)
    repo.commit({"code.py": ""})
    done = push(repo, "origin", "work")
    assert done.returncode == 0 and "deferred[changelog]" in done.output


def test_a_broken_target_is_judged_by_its_last_good_policy(repo, server, guard):
    repo.policy(NO_TODO)
    guard("rules: [")
    branch(repo)
    repo.commit({**LAX, **BAD})
    assert blocked(push(repo, "origin", "work"), "no-todo")
    repo.commit({"a.txt": None}, AGREED)
    done = push(repo, "origin", "work:main")
    assert done.returncode == 0 and "does not load" in done.output


def test_a_merge_answers_for_what_it_adds(repo, server, guard):
    """On the server this writes trees while the push is in quarantine."""
    guard(rule('not changed("locked")'))
    branch(repo, "side")
    repo.commit({"one": "1"})
    branch(repo, "work", "main")
    repo.commit({"two": "2"})
    repo.git("merge", "-q", "--no-commit", "side")
    merge = repo.commit({"locked": "x"})
    assert blocked(push(repo, "origin", "work"), "r")
    assert server.run("git", "cat-file", "-e", merge).returncode != 0


def test_a_kept_hook_gets_the_same_arguments_and_input(repo, server, tmp_path):
    tip = repo.policy(NO_TODO)
    script(repo.path / ".git/hooks/pre-push", f'#!/bin/sh\n{{ echo "$@"; cat; }} > "{tmp_path}/seen"\n')
    repo.install()
    branch(repo)
    bad = repo.commit(BAD)
    assert blocked(push(repo, "origin", "main", "work"), "no-todo")
    assert (tmp_path / "seen").read_text().splitlines() == [
        f"origin {server.path}",
        f"refs/heads/main {tip} refs/heads/main {ZERO}",
        f"refs/heads/work {bad} refs/heads/work {ZERO}",
    ]


def test_a_remote_with_another_name(repo, server, call):
    repo.git("remote", "rename", "origin", "upstream")
    repo.policy(MIGRATIONS, {"migrations/1.sql": "one"})
    repo.git("push", "-q", "upstream", "main")
    repo.commit({"migrations/2.sql": "draft"})
    repo.stage({"migrations/2.sql": "corrected"})
    assert repo.outcomes() == {}
    repo.commit({**LAX, "migrations/1.sql": "two"})
    call(repo, "install")
    assert blocked(push(repo, "upstream", "main:work"), "append-only")
    assert blocked(push(repo, server.path, "main:work"), "append-only")


def test_a_target_that_the_remote_has_lost_is_judged_whole(repo, server, call, tmp_path):
    repo.policy(NO_TODO, BAD)
    repo.git("push", "-q", "origin", "main")
    repo.git("remote", "set-url", "origin", Repo.init(tmp_path / "empty.git", "--bare").path)
    call(repo, "install")
    assert blocked(push(repo, "origin", "main"), "no-todo")


def test_a_target_that_was_never_fetched_is_not_guessed(repo, call):
    tip = repo.policy(NO_TODO)
    done = call(repo, "hook", "pre-push", "origin", "url", stdin=f"HEAD {tip} refs/heads/main {'1' * 40}\n")
    assert done.returncode == 2 and "git fetch origin" in done.output


def test_one_refs_excuse_does_not_cover_another(repo, call):
    old = repo.policy(rule('not matches(file.text, "TODO")', "file", existing="allow"))
    landed = repo.commit(BAD)
    excused = repo.commit({"a.txt": "TODO\nmore\n"})
    repo.git("switch", "-q", "--detach", old)
    fresh = repo.commit({"a.txt": "TODO\nmore\n"})
    repo.git("branch", "-f", "main", landed)
    lines = f"{ZERO} {fresh} refs/heads/fresh\n{ZERO} {excused} refs/heads/excused\n"
    assert call(repo, "hook", "pre-receive", stdin=lines).returncode == 1


@pytest.mark.parametrize(("given", "status"), [("", 0), ("nonsense\n", 2), (f"{ZERO} {'1' * 40} refs/heads/x\n", 2)])
def test_odd_input(repo, call, given, status):
    repo.policy(NO_TODO)
    assert call(repo, "hook", "pre-receive", stdin=given).returncode == status


def test_a_stray_parent_header_makes_no_merge(repo):
    base = repo.policy(rule("commit.is_merge"))
    head, _, message = repo.git("cat-file", "commit", repo.commit()).partition("\n\n")
    odd = repo.git(
        "hash-object", "-wt", "commit", "--literally", "--stdin", stdin=f"{head}\nparent {base}\n\n{message}"
    )
    assert repo.outcomes(range=f"{base}..{odd}") == {("r", None): "fail"}
