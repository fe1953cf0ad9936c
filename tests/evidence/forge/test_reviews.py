"""Pull-request facts, the reviews API and CODEOWNERS."""

import time

import forge
import pytest
from scenes import branch, rule

from socratic_gate.syntax.codeowners import CodeOwners

PASSES, FAILS, UNKNOWN = {}, {"r": "fail"}, {"r": "unknown"}
OWNERS = {".github/CODEOWNERS": "/src/ @Alice @bob\n/infra/ @example/ops\n/law/ law@example.com\n", "src/old": "old"}


@pytest.fixture
def propose(repo, ci):
    def run(condition, files=None, each="branch", on_target=OWNERS, **fields):
        base = repo.policy(rule(condition, each), on_target)
        branch(repo)
        head = repo.commit(files)
        return head, lambda **more: ci("pull_request", forge.pull_request(base, head, **fields), **more)

    return run


def test_facts(repo, propose):
    facts = 'pr.title == "A change" and pr.body == "" and pr.labels == ["x"] and pr.author == "author" and pr.from_fork'
    _, judge = propose(f'{facts} and not pr.draft and branch.target == "main"', fork=True, labels=["x"])
    assert judge().outcomes == PASSES
    assert repo.outcomes(range="main..work") == {("r", None): "deferred"}


def test_whose_approval_stands(api, propose):
    head, judge = propose('pr.approvers == ["commented", "relented"]')
    api.review("stale", "1" * 40)
    for login in ("Author", None, "objected", "dismissed", "commented"):
        api.review(login, head)
    api.review("objected", head, "CHANGES_REQUESTED")
    api.review("dismissed", head, "DISMISSED")
    api.review("commented", head, "COMMENTED")
    api.review("relented", head, "CHANGES_REQUESTED")
    api.review("relented", head)
    assert judge().outcomes == PASSES
    assert [sent for _, sent in api.requests] == [f"Bearer {forge.TOKEN}"] * 3


def test_only_people_who_can_write_approve(api, propose):
    head, judge = propose('pr.approvers == ["admin", "write"]')
    api.permissions = {name: name for name in ("admin", "write", "read", "none")}
    for login in api.permissions:
        api.review(login, head)
    api.reviews.append({"user": {"login": "app[bot]", "type": "Bot"}, "state": "APPROVED", "commit_id": head})
    assert judge().outcomes == PASSES
    for reply in [(403, {}, b""), (200, {}, {})]:
        api.script = [None, reply]
        done = judge()
        assert done.outcomes == UNKNOWN and "the workflow's own token" in done.stdout


def test_a_list_is_read_to_its_end_or_is_unknown(api, propose, waits):
    head, judge = propose('"alice" in pr.approvers')
    for _ in range(250):
        api.review("alice", head)
    api.review("alice", head, "CHANGES_REQUESTED")
    assert judge().outcomes == FAILS and len(api.requests) == 3
    api.script = [None, *[(502, {}, b"")] * 3]
    assert judge().outcomes == UNKNOWN
    second = f"{api.url}{api.requests[1][0]}"
    api.script = [(200, {"Link": f'<{api.url}>; rel="prev", <{second}>; type="x"; rel=next'}, api.reviews[:100])]
    assert judge().outcomes == FAILS


def test_the_token_follows_no_link_or_redirect_to_another_server(api, propose):
    _, judge = propose("len(pr.approvers) == 0")
    with forge.Api() as other:
        for reply in [(200, {"Link": f'<{other.url}/x>; rel="next"'}, []), (302, {"Location": other.url}, b"")]:
            api.script = [reply]
            assert judge().outcomes == UNKNOWN
        assert other.requests == []


def test_a_redirect_on_the_same_host_is_followed_but_not_for_ever(api, propose, waits):
    head, judge = propose('"alice" in pr.approvers')
    api.review("alice", head)
    moved = (301, {"Location": f"{api.url}/repos/{forge.REPOSITORY}/pulls/{forge.NUMBER}/reviews?page=1"}, b"")
    api.script = [moved]
    assert judge().outcomes == PASSES and api.requests[1][1] == f"Bearer {forge.TOKEN}"
    for replies in ([moved] * 5, [(301, {"Location": "http://["}, b"")] * 3):
        api.script = replies
        assert judge().outcomes == UNKNOWN


@pytest.mark.parametrize(
    ("replies", "outcomes", "paused"),
    [
        ([(500, {}, b"")] * 2, PASSES, [0.5, 1]),
        ([(503, {}, b"")] * 9, UNKNOWN, [0.5, 1]),
        ([(429, {"Retry-After": 7}, b"")], PASSES, [7]),
        ([(403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1}, b"")], PASSES, [0]),
        ([(403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 86400}, b"")], UNKNOWN, []),
        ([(403, {}, b"secondary rate limit")] * 2, UNKNOWN, [60]),
        ([(401, {}, {"message": f"Bad credentials: {forge.TOKEN}"})], UNKNOWN, []),
        ([(200, {}, b"<html>")], UNKNOWN, []),
        ([(200, {}, {"message": "no list"})], UNKNOWN, []),
    ],
)
def test_retries_are_bounded(api, propose, waits, replies, outcomes, paused):
    api.script = list(replies)
    assert propose("len(pr.approvers) == 0")[1]().outcomes == outcomes
    assert waits == paused


def test_an_api_that_hangs_up(api, propose, waits):
    # With no status line, the reply is no HTTP at all.
    api.script = [(0, {}, b"")] * 3
    done = propose("len(pr.approvers) == 0")[1](format="text")
    assert done.returncode == 1 and "cannot be reached" in done.output


@pytest.mark.parametrize(
    ("files", "approvers", "outcomes"),
    [
        ({"free": ""}, [], PASSES),
        ({"src/a": ""}, ["alice"], PASSES),
        ({"src/a": ""}, ["carol"], FAILS),
        ({"src/old": None, "moved": "old"}, [], FAILS),
        ({"src/a": "", ".github/CODEOWNERS": "* @carol\n"}, ["carol"], FAILS),
        ({"src/a": "", "infra/a": ""}, ["bob"], FAILS),
        ({"src/a": "", "infra/a": ""}, ["bob", "dana"], PASSES),
        ({"law/a": ""}, ["bob"], UNKNOWN),
    ],
)
def test_owners_approved(api, propose, files, approvers, outcomes):
    api.teams["example/ops"] = ["Dana"]
    head, judge = propose("owners_approved()", files)
    for login in approvers:
        api.review(login, head)
    assert judge().outcomes == outcomes


def test_a_team_that_cannot_be_listed_is_unknown(api, propose):
    head, judge = propose("owners_approved()", {"infra/a": ""})
    assert judge().outcomes == FAILS
    api.review("dana", head)
    assert judge().outcomes == UNKNOWN


def test_a_file_rule_names_the_file_and_its_owners(propose):
    _, judge = propose("owners_approved()", {"src/a": "", "free": ""}, "file")
    done = judge()
    assert [finding["path"] for finding in done.report["findings"]] == ["src/a"] and "@Alice or @bob" in done.stdout


def test_no_codeowners_on_the_target_is_unknown(propose):
    assert propose("owners_approved()", {"CODEOWNERS": "nothing @a\n"}, on_target={})[1]().outcomes == UNKNOWN


def test_the_first_codeowners_file_found_decides(propose):
    _, judge = propose('owners("x") == ["@root"]', on_target={"CODEOWNERS": "* @root", "docs/CODEOWNERS": "* @docs"})
    assert judge().outcomes == PASSES


@pytest.mark.parametrize(
    ("pattern", "owned", "not_owned"),
    [
        ("*", ["a", ".x/b"], []),
        ("*.js", ["a.js", "x/y/a.js"], ["a.JS", "a.jsx"]),
        ("apps/", ["apps/a", "x/apps/y/a"], ["apps", "myapps/a"]),
        ("/docs/", ["docs/a/b"], ["x/docs/a"]),
        ("docs/*", ["docs/a"], ["docs/a/b", "x/docs/a"]),
        ("**/logs", ["logs/a", "x/logs/y/a", "x/logs"], ["blogs/a"]),
        ("/a/**/b", ["a/b", "a/x/y/b/c"], ["x/a/b"]),
        ("a/**", ["a/b/c"], ["ab"]),
        ("a?", ["ab"], ["a", "a/b"]),
        (r"my\ file", ["my file"], ["my"]),
        ("{a,b}", ["{a,b}"], ["a"]),
        ("!a", [], ["a", "b", "!a"]),
        ("[ab]", [], ["a"]),
    ],
)
def test_patterns(pattern, owned, not_owned):
    owners = CodeOwners(f"# comment\r\n{pattern}\t@a # @b\r\n").owners
    assert [owners(path) for path in owned + not_owned] == [["@a"]] * len(owned) + [[]] * len(not_owned)


def test_the_last_valid_line_wins_and_may_clear():
    owners = CodeOwners("* @all\n/a @a\n/b\n/c not-an-owner\n").owners
    assert [owners(path) for path in "abcd"] == [["@a"], [], ["@all"], ["@all"]]


SECTIONS = """\
* @all
!*.lock
!
!/docs/**
[Docs][2] @a @b @c
docs/
/docs/legal.md @@maintainer, @org/law/contracts # or @counsel
^[Go] @gopher
*.go
^[docs]
api/[ab].md @d
"""


@pytest.mark.parametrize(
    ("path", "claims"),
    [
        ("a.lock", []),
        ("x/docs/y/a.lock", [(["@a", "@b", "@c"], 2)]),
        ("docs/legal.md", [(["@@maintainer", "@org/law/contracts", "@counsel"], 2)]),
        ("a.go", [(["@all"], 1), (["@gopher"], 0)]),
        ("docs/api/a.md", [(["@all"], 1), (["@d"], 2)]),
    ],
)
def test_each_of_gitlabs_sections_applies_by_itself(path, claims):
    assert CodeOwners(SECTIONS).claims(path) == CodeOwners(SECTIONS.replace("\n", "\r\n")).claims(path) == claims


@pytest.mark.parametrize(
    ("place", "more", "is_gitlabs"),
    [
        ("CODEOWNERS", "[Dd]ocs/ @b\nb @b # @@owner", False),
        ("CODEOWNERS", "[Docs]", True),
        ("docs/CODEOWNERS", "b @org/sub/team", True),
        ("CODEOWNERS", "b @@owner", True),
        (".gitlab/CODEOWNERS", "", True),
        (".github/CODEOWNERS", "[Docs]", False),
    ],
)
def test_the_file_tells_whose_patterns_it_holds(place, more, is_gitlabs):
    assert CodeOwners(f"api/a.md @a\n{more}", place).owners("x/api/a.md") == (["@a"] if is_gitlabs else [])


@pytest.mark.parametrize(
    ("asked", "path", "approvals"),
    [
        ("", "docs/x/a.md", [("a", FAILS), ("all", FAILS), ("b", PASSES)]),
        ("", "docs/legal.md", [("all", FAILS), ("counsel", UNKNOWN)]),
        ("", "a.go", [("gopher", FAILS), ("all", PASSES)]),
        ('["*.go"]', "only.go", [("all", FAILS), ("gopher", PASSES)]),
    ],
)
def test_each_required_section_needs_its_approvals(api, propose, asked, path, approvals):
    owners = {".gitlab/CODEOWNERS": "!only.go\n" + SECTIONS}
    head, judge = propose(f"owners_approved({asked})", {path: ""}, on_target=owners)
    for login, outcomes in approvals:
        api.review(login, head)
        assert judge().outcomes == outcomes


def test_on_gitlab_an_owned_file_is_never_taken_as_approved(repo, call):
    base = repo.policy(rule("owners_approved()", "branch"), {"CODEOWNERS": "[Docs] @docs\ndocs/\n"})
    branch(repo)
    env = forge.gitlab_merge_env(base, repo.commit({"docs/a.md": ""}))
    assert call(repo, "ci", "--format", "json", env=env).outcomes == UNKNOWN
