"""Which target a change is for, and what a push to one answers for."""

import forge
import pytest
from forge import ZERO
from gates import by_ci, by_pre_receive, outcomes, pushing
from repos import POLICY
from scenes import AGREED, MIGRATIONS, NO_TODO, RECORDS, WEAKENED, branch, numbered, record, rule

SEVERAL = 'target: [main, "release/*"]\n'
TIDY = "  tidy: {forbid: commit.subject == 'wip'}\n"
BAD = {"a.txt": "TODO\n"}
FAILS = {("no-todo", "a.txt"): "fail"}
EDITED = {("append-only", "migrations/r.sql"): "fail"}
UNTIDY = {("tidy", None): "fail"}
WEAKER = {("policy.weakened", None): "fail"}


def publish(repo):
    repo.git("push", "-qf", "--all", "origin")


def release(repo, files, message="change", name="release/1"):
    """Make a release branch on the remote, and start `work` on it."""
    branch(repo, name, "main")
    repo.commit(files, message)
    publish(repo)
    branch(repo)


@pytest.mark.parametrize(
    ("targets", "is_target"),
    [
        ("[main, release/1]", True),
        ('[main, "release/*"]', True),
        ('"{main,release/1}"', True),
        ("[main, origin/release/1]", True),
        ('[main, "release/*", "!release/1"]', False),
        ('[main, "rel*"]', False),
        ("main", False),
    ],
)
def test_only_what_is_on_a_listed_branch_has_landed(repo, server, targets, is_target):
    repo.policy(f"target: {targets}\n{MIGRATIONS}")
    release(repo, {"migrations/r.sql": "one"})
    repo.stage({"migrations/r.sql": "two"})
    expected = EDITED if is_target else {}
    assert repo.outcomes() == expected
    repo.commit()
    assert pushing(repo, server, "work") == pushing(repo, server, "release/1") == expected


def test_a_backport_answers_only_for_itself(repo, server):
    repo.policy(SEVERAL + NO_TODO + TIDY)
    release(repo, BAD, "wip")
    repo.commit({"fix": "1"})
    assert pushing(repo, server, "work") == pushing(repo, server, "refs/tags/v1") == {}
    repo.commit({"fix": "2"}, "wip")
    assert pushing(repo, server, "work") == pushing(repo, server, "refs/tags/v1") == UNTIDY


def test_a_pull_requests_base_or_a_ranges_start_decides(repo, server):
    base = repo.policy(SEVERAL + MIGRATIONS)
    release(repo, {"migrations/r.sql": "one"})
    head, released = repo.commit({"migrations/r.sql": "two"}), repo.git("rev-parse", "release/1")
    assert outcomes(by_ci(repo, "pull_request", forge.pull_request(base, head))) == {}
    assert outcomes(by_ci(repo, "pull_request", forge.pull_request(released, head, target="release/1"))) == EDITED
    assert (repo.outcomes(range="main..work"), repo.outcomes(range="release/1..work")) == ({}, EDITED)


@pytest.mark.parametrize("strict", ["main", "release/1"])
def test_on_a_tie_only_what_fails_against_both_blocks(repo, server, strict):
    root = repo.policy(SEVERAL + MIGRATIONS + TIDY, {"migrations/r.sql": "one"})
    branch(repo, "release/1")
    for name in ("main", "release/1"):
        repo.git("switch", "-q", name)
        repo.commit({POLICY: "version: 1\n" + SEVERAL + MIGRATIONS + (TIDY if name == strict else "# lax\n")}, name)
    publish(repo)
    branch(repo, "work", root)
    repo.commit({"fix": ""}, "wip")
    assert pushing(repo, server, "work") == {}
    repo.commit({"migrations/r.sql": "two"})
    assert pushing(repo, server, "work") == EDITED
    assert repo.outcomes(range=f"{strict}..work") == EDITED | UNTIDY


def test_settled_commits_skip_the_commit_rules_but_not_what_they_land(repo, server):
    repo.policy(SEVERAL + NO_TODO + TIDY)
    release(repo, BAD, "wip")
    repo.git("reset", "-q", "--hard", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "release/1")
    assert pushing(repo, server, "main") == repo.outcomes(range="main..work") == FAILS
    repo.commit({"a.txt": "done\n"})
    assert pushing(repo, server, "main") == {}


def test_in_ci_a_target_answers_for_the_commits_on_its_own_first_parent_line(repo, server):
    old = repo.policy(SEVERAL + NO_TODO + TIDY)
    release(repo, {}, "wip")
    new = repo.git("rev-parse", "HEAD")
    assert outcomes(by_pre_receive(server, "refs/heads/main", old, new)) == {}
    assert outcomes(by_ci(repo, "push", forge.push("refs/heads/main", old, new))) == UNTIDY


def test_a_branch_that_the_remote_lacks_settles_nothing(repo, server):
    repo.policy(SEVERAL + NO_TODO + TIDY)
    publish(repo)
    branch(repo, "release/mine")
    repo.commit(message="wip")
    assert repo.outcomes(range="main..HEAD") == UNTIDY
    assert pushing(repo, server, "main") == pushing(repo, server, "work") == UNTIDY


def test_two_refs_of_one_push_do_not_settle_each_other(repo, server, call):
    old = repo.policy(SEVERAL + NO_TODO + TIDY)
    release(repo, {})
    released, new = repo.git("rev-parse", "HEAD"), repo.commit(message="wip")
    repo.git("push", "-q", "origin", "HEAD:refs/incoming/tip")
    lines = f"{released} {new} refs/heads/release/1\n{old} {new} refs/heads/main\n"
    done = call(server, "hook", "pre-receive", stdin=lines)
    assert done.returncode == 1 and "blocked by refs/heads/release/1, refs/heads/main" in done.output


@pytest.mark.parametrize(("message", "expected"), [("fix\n\nTicket: 1", {}), ("fix", {("ticket", None): "fail"})])
def test_a_settled_commits_trailers_and_steps_count(repo, server, message, expected):
    needs_ticket = "rules: {ticket: {each: branch, require: trailers('Ticket')}}"
    repo.policy(SEVERAL + RECORDS + needs_ticket, {"adr/1.md": record(1)})
    release(repo, {"adr/1.md": record(1, "accepted")}, message)
    repo.commit({"adr/1.md": record(1, "superseded")})
    assert pushing(repo, server, "main") == expected


@pytest.mark.parametrize(("own", "expected"), [(None, FAILS | WEAKENED), ("version: 1\n" + rule("true"), WEAKENED)])
def test_a_target_has_its_own_policy_or_else_the_default_branchs(repo, server, own, expected):
    repo.policy(SEVERAL + NO_TODO)
    release(repo, {POLICY: own})
    head = repo.commit({**BAD, POLICY: "version: 1\n" + rule("true", name="brought")})
    assert pushing(repo, server, "work") == pushing(repo, server, "release/1") == expected
    report = by_ci(repo, "pull_request", forge.pull_request(repo.git("rev-parse", "HEAD^"), head, target="release/1"))
    assert outcomes(report) == expected
    assert ("the target has no policy, so the default branch's is used" in report["notes"]) == (own is None)


def test_a_change_cannot_make_its_own_branch_a_target(repo, server):
    repo.policy(NO_TODO)
    branch(repo)
    repo.commit({POLICY: "version: 1\ntarget: [work]\n" + rule("true")})
    publish(repo)
    repo.commit(BAD)
    assert pushing(repo, server, "work") == FAILS | WEAKENED


def test_a_new_targets_first_push_is_a_branch_of_an_older_one(repo, server):
    repo.policy(SEVERAL + NO_TODO + TIDY, {"old.txt": "TODO\n"})
    repo.commit(message="wip")
    publish(repo)
    branch(repo, "release/2")
    assert pushing(repo, server, "release/2") == {}
    repo.commit({**BAD, POLICY: "version: 1\n" + rule("true")})
    assert pushing(repo, server, "release/2") == FAILS | WEAKENED


@pytest.mark.parametrize("name", ["release/1", "refs/tags/v1.1"])
def test_a_new_target_or_a_tag_is_judged_from_where_it_forks(repo, server, name):
    tagged = repo.policy(SEVERAL + RECORDS, {"adr/1.md": record(1, "accepted")})
    repo.commit({"adr/2.md": record(2)})
    publish(repo)
    branch(repo, "release/1", tagged)
    repo.stage({"adr/2-hotfix.md": record(2)})
    assert repo.outcomes() == {}
    repo.commit()
    assert pushing(repo, server, name) == {}
    assert ("adr.unique", "adr/2-hotfix.md") in pushing(repo, server, "work")
    # Only the present target has what this refers to.
    repo.commit({"adr/2-hotfix.md": record(3, see=2)})
    assert pushing(repo, server, name) == {("adr.field.see", "adr/2-hotfix.md"): "fail"}
    assert pushing(repo, server, "work") == {}


@pytest.mark.parametrize("then", [None, rule("true")], ids=["before the policy", "under a weaker one"])
def test_a_fork_from_the_past_meets_the_present_policy_and_owners(repo, server, then):
    files = {"CODEOWNERS": "* @then\n", "old.txt": "TODO\n"}
    tagged = repo.policy(SEVERAL + then, files) if then else repo.commit(files)
    owned = """  owned: {each: file, require: 'owners(file.path) == ["@then"]'}\n"""
    repo.policy(SEVERAL + NO_TODO + TIDY + owned, {"CODEOWNERS": "* @now\n", "old.txt": None})
    publish(repo)
    branch(repo, "release/1", tagged)
    repo.commit(BAD, "wip")
    expected = FAILS | UNTIDY | {("owned", "a.txt"): "fail"}
    assert pushing(repo, server, "release/1") == expected | (WEAKER if then else {})


@pytest.mark.parametrize("is_inherited", [True, False], ids=["from the fork", "added after a fork with none"])
def test_a_new_target_with_a_weaker_policy_needs_a_reason(repo, server, is_inherited):
    lax = SEVERAL + rule("true")
    tagged = repo.policy(lax) if is_inherited else repo.commit()
    repo.policy(SEVERAL + NO_TODO)
    publish(repo)
    branch(repo, "release/1", tagged)
    assert pushing(repo, server, "refs/tags/v1") == {}
    if not is_inherited:
        assert pushing(repo, server, "release/1") == {}
        repo.policy(lax)
    assert pushing(repo, server, "release/1") == WEAKER
    report = by_pre_receive(server, "refs/heads/release/1", ZERO, repo.git("rev-parse", "HEAD"))
    assert "compared with main's" in report["findings"][0]["message"]
    repo.commit(message="Start 1.x\n\nGate-Waive: policy.weakened It keeps the rules that it shipped with.")
    assert pushing(repo, server, "release/1") == dict.fromkeys(WEAKER, "waived")
    repo.policy(SEVERAL + NO_TODO)
    assert pushing(repo, server, "release/1") == {}


def test_a_target_with_no_policy_cannot_later_take_a_weaker_one_in_silence(repo, server):
    tagged = repo.commit()
    repo.policy(SEVERAL + NO_TODO)
    branch(repo, "release/1", tagged)
    publish(repo)
    repo.policy(SEVERAL + rule("true"))
    assert pushing(repo, server, "release/1") == WEAKER
    repo.policy(SEVERAL + NO_TODO)
    assert pushing(repo, server, "release/1") == {}


def test_a_new_target_keeps_the_paths_that_the_older_one_has_since_changed(repo, server):
    tagged = repo.policy(SEVERAL + rule('not changed("new/**")'), {"old/a": numbered()})
    repo.commit({"old/a": None, "new/a": numbered()})
    publish(repo)
    branch(repo, "release/1", tagged)
    repo.commit({"old/a": numbered(l1="x")})
    assert (pushing(repo, server, "release/1"), pushing(repo, server, "work")) == ({}, {("r", "new/a"): "fail"})


def test_a_first_push_answers_for_the_commits_since_its_policy(repo, server):
    repo.commit(message="wip")
    repo.policy(NO_TODO + TIDY)
    assert pushing(repo, server, "main") == {}
    repo.commit(message="wip")
    repo.policy(NO_TODO + TIDY + "# edited later\n")
    assert pushing(repo, server, "main") == UNTIDY


@pytest.mark.parametrize("name", ["main", "release/1", "release/new"])
def test_nothing_waits_in_a_push_straight_to_a_target(repo, server, name):
    repo.policy(SEVERAL + rule('changed("NEWS")', "branch"))
    repo.git("branch", "release/1")
    publish(repo)
    repo.commit({"code": ""})
    assert pushing(repo, server, name) == {("r", None): "fail"}
    repo.commit({"NEWS": ""})
    assert pushing(repo, server, name) == {}


@pytest.mark.parametrize(("dropped", "expected"), [("migrations/r.sql", EDITED), ("notes", {})])
def test_a_forced_push_answers_for_what_it_drops(repo, server, dropped, expected):
    root = repo.policy(MIGRATIONS)
    repo.commit({dropped: "one"})
    publish(repo)
    repo.git("reset", "-q", "--hard", root)
    assert pushing(repo, server, "main") == expected
    repo.commit({"other": ""})
    assert pushing(repo, server, "main") == expected
    assert pushing(repo, server, "work") == {}


def test_a_forced_push_cannot_go_back_to_a_laxer_policy(repo, server):
    root = repo.policy(rule("true"))
    repo.policy(NO_TODO)
    publish(repo)
    repo.git("reset", "-q", "--hard", root)
    repo.commit(BAD)
    assert pushing(repo, server, "main") == FAILS | WEAKENED


def test_pushes_go_through_once_the_policys_removal_has_landed(repo, server, call):
    repo.policy(NO_TODO)
    publish(repo)
    removed = repo.commit({POLICY: None}, AGREED)
    bad, waived = repo.commit(BAD), dict.fromkeys(WEAKENED, "waived")
    assert pushing(repo, server, "main") == FAILS | waived
    assert pushing(repo, server, "main", removed) == waived
    repo.git("push", "-q", "origin", f"{removed}:refs/heads/main", "HEAD:refs/incoming/later")
    for done in (
        call(server, "hook", "pre-receive", stdin=f"{removed} {bad} refs/heads/main\n"),
        call(repo, "hook", "pre-push", "origin", "url", stdin=f"HEAD {bad} refs/heads/main {removed}\n"),
    ):
        assert done.returncode == 0 and "no policy" in done.output


@pytest.mark.parametrize(
    ("real", "head", "made"), [("main", "trunk", "trunk"), ("master", "trunk", "main"), ("stable", "trunk", "master")]
)
def test_a_push_cannot_give_a_server_another_default_branch(repo, server, call, real, head, made):
    repo.policy(f"target: {real}\n{NO_TODO}")
    repo.git("push", "-q", "origin", f"HEAD:refs/heads/{real}")
    server.git("symbolic-ref", "HEAD", f"refs/heads/{head}")
    lax, bad = repo.commit({POLICY: rule("true")}, AGREED), repo.commit(BAD)
    repo.git("push", "-q", "origin", "HEAD:refs/incoming/tip")

    def receive(new, name):
        return call(server, "hook", "pre-receive", stdin=f"{ZERO} {new} refs/heads/{name}\n")

    done = receive(lax, made)
    assert done.returncode == 2 and f"git symbolic-ref HEAD refs/heads/{real}" in done.output
    assert (receive(lax, "work").returncode, receive(bad, "work").returncode) == (0, 1)
    server.git("symbolic-ref", "HEAD", f"refs/heads/{real}")
    assert receive(lax, made).returncode == 0


@pytest.mark.parametrize("tag", ["main", "origin/main", "heads/main", "refs/heads/main", "release/1", "origin/HEAD"])
def test_a_tag_is_never_the_target(repo, server, tag):
    repo.policy(SEVERAL + MIGRATIONS, {"migrations/r.sql": "one"})
    publish(repo)
    branch(repo)
    repo.commit({"migrations/r.sql": "two"})
    repo.git("tag", tag)
    repo.git("push", "-q", "--tags", "origin")
    assert pushing(repo, server, "work") == pushing(repo, server, "main") == EDITED
    repo.stage({"migrations/r.sql": "one"})
    assert repo.outcomes() == {}


@pytest.mark.parametrize("name", ["main", "origin/main"])
def test_a_revision_that_could_mean_two_commits_is_refused(repo, server, call, name):
    repo.commit()
    repo.policy(NO_TODO)
    publish(repo)
    branch(repo)
    repo.commit(BAD)
    repo.git("tag", name)
    for options in (
        ["--range", f"{name}..HEAD"],
        ["--range", f"{name}~1..HEAD"],
        ["--range", f"HEAD^..{name}"],
        ["--all", "--since", name],
    ):
        done = call(repo, "check", *options)
        assert done.returncode == 2 and f'"{name}" is ambiguous' in done.output and f"refs/tags/{name}" in done.output
    assert repo.outcomes(range="refs/heads/main..HEAD") == FAILS
    repo.git("tag", "-fam", "the same commit", name, "refs/heads/main")
    assert repo.outcomes(range=f"{name}..HEAD") == FAILS


def test_a_tag_does_not_stand_in_for_a_branch_that_only_the_remote_has(repo, server, call):
    repo.policy(NO_TODO)
    publish(repo)
    branch(repo)
    repo.commit(BAD)
    repo.git("branch", "-D", "main")
    repo.git("tag", "main")
    done = call(repo, "ci", "--range", "main..HEAD")
    assert done.returncode == 2 and "refs/remotes/origin/main" in done.output
