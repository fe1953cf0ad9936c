"""A change is the target's tip against the result of merging into it, with any git and whatever its settings."""

import re

import forge
import pytest
from gates import merging, outcomes
from repos import POLICY, git_version, needs_git
from scenes import MIGRATIONS, NO_TODO, RECORDS, branch, diverge, numbered, record, rule

from socratic_gate.evidence.git import merges

# Each side of a merge can keep this rule while their merge breaks it.
NOT_BOTH = rule('not ("ours" in file.text and "theirs" in file.text)', "file")
UNION = {".gitattributes": "log merge=union\n"}
FAILS = {("no-todo", "a.txt"): "fail"}


@pytest.fixture(params=["this git", "before 2.38"])
def is_old_git(request, monkeypatch):
    if request.param == "before 2.38":
        monkeypatch.setattr(merges, "_has_merge_tree", lambda git: False)
    return request.param == "before 2.38" or git_version() < (2, 38)


with_either_git = pytest.mark.usefixtures("is_old_git")


def landing(repo):
    """The outcomes of `work`, and the notes."""
    report = repo.check(range="main..work")
    return outcomes(report), " ".join(report["notes"])


def statuses(repo):
    """What the change does to each path, under the policy LISTING."""
    found = repo.check(range="main..work")["findings"]
    return {finding["path"]: finding["message"] for finding in found}


LISTING = rule('file.status == "unchanged"', "file", message='"{file.status}"')


@with_either_git
@pytest.mark.parametrize(("status", "expected"), [("accepted", {("adr.frozen", "adr/1.md"): "fail"}), ("proposed", {})])
def test_an_edit_is_judged_by_the_state_that_the_target_has_reached(repo, status, expected):
    repo.policy(RECORDS, {"adr/1.md": record(1, body=numbered())})
    moved = {"adr/1.md": record(1, status, body=numbered()), "other": "x"}
    diverge(repo, moved, {"adr/1.md": record(1, body=numbered(l9="second thoughts"))})
    assert merging(repo) == expected


@with_either_git
def test_two_harmless_edits_can_merge_into_a_fault(repo):
    repo.policy(NOT_BOTH, {"deep/a": numbered(), "b": numbered()})
    theirs = numbered(l11="theirs")
    diverge(repo, {"deep/a": numbered(l2="ours"), "b": numbered(l2="x")}, {"deep/a": theirs, "b": theirs})
    assert landing(repo) == ({("r", "deep/a"): "fail"}, "")


@with_either_git
def test_what_the_target_did_meanwhile_is_no_part_of_the_change(repo):
    repo.policy(LISTING, {"edited": "1", "dropped": "2", "moved": numbered(), "mine": "3", "gone": "4"})
    meanwhile = {"edited": "one", "dropped": None, "new": "5", "moved": None, "there/moved": numbered(), "same": "6"}
    diverge(repo, meanwhile, {"moved": numbered(l1="x"), "mine": "three", "gone": None, "same": "6", "é 1": "7"})
    assert statuses(repo) == {"there/moved": "modified", "mine": "modified", "gone": "deleted", "é 1": "added"}


@with_either_git
def test_a_check_leaves_the_index_and_the_working_tree_alone(repo):
    repo.policy(NO_TODO, {"a.txt": numbered()})
    diverge(repo, {"a.txt": numbered(l1="x"), "new": ""}, {"a.txt": numbered(l1="TODO")})
    repo.write({"a.txt": "unsaved\n"})
    index = (repo.path / ".git/index").read_bytes()
    assert landing(repo)[0] == FAILS
    assert (repo.path / ".git/index").read_bytes() == index
    assert repo.git("status", "--porcelain") == "M a.txt"


@with_either_git
def test_a_branch_with_no_common_history(repo):
    repo.policy(LISTING)
    repo.git("switch", "-q", "--orphan", "work")
    repo.commit({"imported": "x"})
    assert statuses(repo) == {"imported": "added"}


def test_a_branch_that_has_landed_changes_nothing(repo):
    repo.policy(LISTING)
    repo.git("branch", "work")
    repo.commit({"later": "x"})
    assert statuses(repo) == {}


@with_either_git
@pytest.mark.parametrize("edited", ["left", "right", None])
def test_with_two_merge_bases_what_either_holds_has_landed(repo, edited):
    root = repo.policy(MIGRATIONS)
    for name in ("left", "right"):
        branch(repo, name, root)
        repo.commit({f"migrations/{name}.sql": name})
    repo.git("switch", "-qC", "main", "left")
    repo.git("merge", "-q", "--no-edit", "right")
    branch(repo, "work", "right")
    repo.git("merge", "-q", "--no-edit", "left")
    repo.commit({f"migrations/{edited or 'new'}.sql": "more"})
    assert len(repo.git("merge-base", "--all", "main", "work").split()) == 2
    assert merging(repo) == ({("append-only", f"migrations/{edited}.sql"): "fail"} if edited else {})


@with_either_git
@pytest.mark.parametrize(("ours", "theirs", "expected"), [("TODO", "fine", {}), ("fine", "TODO", FAILS)])
def test_a_conflict_is_judged_by_the_branchs_own_version(repo, ours, theirs, expected):
    repo.policy(NO_TODO + "  markers: {each: file, forbid: '\"<<<<\" in file.text'}", {"a.txt": numbered()})
    diverge(repo, {"a.txt": numbered(l5=ours)}, {"a.txt": numbered(l5=theirs)})
    assert merging(repo) == expected
    assert landing(repo)[1].startswith("a.txt conflicts with main, so there the change is compared with the merge base")


@with_either_git
def test_one_conflict_does_not_hide_what_the_rest_merges_into(repo):
    repo.policy(NOT_BOTH, dict.fromkeys("abcdef", numbered()))
    ours = {**dict.fromkeys("abcde", "1\n"), "f": numbered(l2="ours")}
    diverge(repo, ours, {**dict.fromkeys("abcde", "2\n"), "f": numbered(l11="theirs")})
    found, notes = landing(repo)
    assert found == {("r", "f"): "fail"} and notes.startswith("a, b, c and 2 more conflict with main")


CONFLICTS = {
    "edited here, deleted there": ({"a": None}, {"a": "new\n"}, {"a": "modified"}),
    "deleted here, edited there": ({"a": "new\n"}, {"a": None}, {"a": "deleted"}),
    "added on both sides": ({"n": "ours\n"}, {"n": "theirs\n"}, {"n": "added"}),
    "binary on both sides": ({"a": b"\0\1"}, {"a": b"\0\2"}, {"a": "modified"}),
    "a file here, a folder there": ({"n/inner": "ours\n"}, {"n": "theirs\n"}, {"n": "added"}),
    "a folder here, a file there": ({"n": "ours\n"}, {"n/inner": "theirs\n"}, {"n/inner": "added"}),
    "made a folder here, edited there": (
        {"a": "new\n"},
        {"a": None, "a/inner": "theirs\n"},
        {"a": "deleted", "a/inner": "added"},
    ),
    "edited here, made a folder there": ({"a": None, "a/inner": "ours\n"}, {"a": "new\n"}, {"a": "modified"}),
    "renamed here, deleted there": ({"a": None}, {"a": None, "b": numbered()}, {"b": "renamed"}),
    "deleted here, renamed there": ({"a": None, "b": numbered()}, {"a": None}, {"b": "deleted"}),
    "renamed two ways": ({"a": None, "b": numbered()}, {"a": None, "c": numbered()}, {"c": "renamed"}),
    "renamed here, edited in both": (
        {"a": numbered(l1="x")},
        {"a": None, "b": numbered(l1="y")},
        {"b": "renamed"},
    ),
}


@with_either_git
@pytest.mark.parametrize("kind", CONFLICTS)
def test_each_kind_of_conflict_shows_what_the_branch_did(repo, kind):
    ours, theirs, expected = CONFLICTS[kind]
    repo.policy(LISTING, {"a": numbered()})
    diverge(repo, ours, theirs)
    report = repo.check(range="main..work")
    assert {finding["path"]: finding["message"] for finding in report["findings"]} == expected
    assert "compared with the merge base" in report["notes"][0] and "~" not in report["notes"][0]


# It quotes the lines that differ, so a marker in either version would show.
VERSIONS = rule("false", "file", message='"{file.removed_lines} {file.added_lines}"')


def versions(report):
    return {each["path"]: re.findall("v[0-9]|<<<", each["message"]) for each in report["findings"]}


def version(name):
    """Long enough for git to see a rename, even from a copy with conflict markers."""
    return f"{name}\n" + numbered() * 4


def criss_cross(repo, policy):
    """Each side sets line 1 of `a`, merges the other's commit, and resolves the conflict in a way of its own."""
    repo.policy(policy, {"a": version("v0")})
    theirs = diverge(repo, {"a": version("v1")}, {"a": version("v2")})
    for name, other, line in (("work", "main", "v4"), ("main", theirs, "v3")):
        repo.git("switch", "-q", name)
        assert repo.run("git", "merge", other).returncode == 1
        repo.commit({"a": version(line)})
    assert len(repo.git("merge-base", "--all", "main", "work").split()) == 2


@with_either_git
@pytest.mark.parametrize("path", ["a", "b"])
def test_where_merge_bases_conflict_the_old_version_is_the_one_that_the_target_had(repo, path):
    criss_cross(repo, VERSIONS)
    repo.commit({"a": None, path: version("v3")})
    repo.git("switch", "-q", "work")
    assert versions(repo.check(range="main..work")) == {path: ["v1", "v4"]}
    repo.stage({"a": version("v5")})
    assert versions(repo.check()) == {"a": ["v1", "v5"]}


@pytest.mark.parametrize(("ours", "expected"), [("[1]", "existing"), ("[1, 2]", "fail")])
def test_where_merge_bases_conflict_an_old_fault_stays_old(repo, ours, expected):
    repo.policy(rule("not file.data.bad", "file", paths="a.yaml", existing="allow"), {"a.yaml": "bad: [1]\nv: 0\n"})
    theirs = diverge(repo, {"a.yaml": "bad: [1]\nv: 1\n"}, {"a.yaml": "bad: [1]\nv: 2\n"})
    for name, other, bad in (("main", theirs, "[1]"), ("work", "main^", ours)):
        repo.git("switch", "-q", name)
        assert repo.run("git", "merge", other).returncode == 1
        repo.commit({"a.yaml": f"bad: {bad}\nv: {name}\n"})
    assert merging(repo) == {("r", "a.yaml"): expected}


@with_either_git
@pytest.mark.parametrize(
    ("ours", "lands_at"),
    [
        ({"src/a": None, "src/b": numbered(l1="v1")}, "src/c"),
        ({"src/a": None, "src/b": numbered(l12="v1")}, "src/c"),
        ({"src/a": numbered(l1="v1"), "src/c": "another file\n"}, "src/c"),
        ({"src/a": None, "lib/a": numbered(l1="v1"), "src/x": None, "lib/x": "x\n"}, "lib/c"),
    ],
    ids=["renamed two ways", "with edits that merge", "onto a new file", "in a renamed folder"],
)
def test_where_renames_collide_the_new_version_is_the_branchs_own(repo, ours, lands_at):
    repo.policy(VERSIONS, {"src/a": numbered(l1="v0"), "src/x": "x\n"})
    diverge(repo, ours, {"src/a": None, "src/c": numbered(l1="v2")})
    assert versions(repo.check(range="main..work")) == {lands_at: ["v0", "v2"]}


@with_either_git
def test_the_targets_union_attribute_counts_though_the_branch_lacks_it(repo):
    repo.policy(NOT_BOTH, {"log": "start\n"})
    diverge(repo, {**UNION, "log": "start\nours\n"}, {"log": "start\ntheirs\n"})
    assert merging(repo) == {("r", "log"): "fail"}


@pytest.mark.parametrize("attribute", ["merge=binary", "-merge", "merge=mine"])
def test_the_branchs_attributes_cannot_spoil_a_merge(repo, call, is_old_git, attribute):
    repo.policy(NOT_BOTH, {"sub/a": numbered()})
    spoiler = {"sub/.gitattributes": f"a {attribute}\n"}
    diverge(repo, {"sub/a": numbered(l2="ours")}, {**spoiler, "sub/a": numbered(l11="theirs")})
    if is_old_git:
        done = call(repo, "check", "--range", "main..work")
        assert done.returncode == 2 and "rebase" in done.output
    else:
        assert landing(repo) == ({("r", "sub/a"): "fail"}, "")


@needs_git(2, 38, "merging a change to .gitattributes")
def test_the_branchs_union_attribute_settles_no_conflict(repo):
    repo.policy(NOT_BOTH, {"log": "start\n"})
    diverge(repo, {"log": "start\nours\n"}, {**UNION, "log": "start\ntheirs\n"})
    found, notes = landing(repo)
    assert found == {} and "log conflicts" in notes


@with_either_git
@pytest.mark.parametrize("driver", ["mine", "text", "union"])
def test_no_custom_driver_runs(repo, tmp_path, driver):
    repo.policy(NOT_BOTH, {".gitattributes": f"a merge={driver}\n", "a": numbered()})
    diverge(repo, {"a": numbered(l2="ours")}, {"a": numbered(l11="theirs")})
    repo.git("config", f"merge.{driver}.driver", f"touch '{tmp_path}/ran'")
    assert landing(repo) == ({("r", "a"): "fail"}, "")
    assert not (tmp_path / "ran").exists()


@with_either_git
def test_no_filter_runs(repo, tmp_path):
    repo.policy(NOT_BOTH, {".gitattributes": "* filter=mine\n", "a": numbered(), "b": "0\n"})
    diverge(repo, {"a": numbered(l2="ours"), "b": "1\n"}, {"a": numbered(l11="theirs"), "b": "2\n"})
    for step in ("smudge", "clean"):
        repo.git("config", f"filter.mine.{step}", f"touch '{tmp_path}/ran'; cat")
    repo.git("config", "filter.mine.required", "true")
    assert landing(repo)[0] == {("r", "a"): "fail"}
    assert not (tmp_path / "ran").exists()


@with_either_git
def test_local_settings_change_nothing(repo, tmp_path):
    repo.policy(NOT_BOTH, {"a": numbered()})
    diverge(repo, {"a": None, "b": numbered(l2="ours")}, {"a": numbered(l11="theirs")})
    (tmp_path / "attributes").write_text("* -merge\n")
    repo.write({".gitattributes": "* -merge\n"})
    settings = {
        "merge.renames": "false",
        "diff.renames": "false",
        "merge.default": "binary",
        "core.autocrlf": "true",
        "core.attributesFile": tmp_path / "attributes",
    }
    for name, value in settings.items():
        repo.git("config", name, value)
    assert landing(repo) == ({("r", "b"): "fail"}, "")


@with_either_git
@pytest.mark.parametrize(("more", "expected"), [("", {}), ("slipped in\n", {("r", None): "fail"})])
def test_a_merge_that_the_targets_union_settles_is_no_edit(repo, more, expected):
    repo.policy(rule('not (commit.is_merge and changed("log"))'), {**UNION, "log": "start\n"})
    diverge(repo, {"log": "start\nours\n"}, {"log": "start\ntheirs\n"})
    repo.git("merge", "-q", "--no-commit", "main")
    repo.commit({"log": (repo.path / "log").read_text() + more})
    assert {(name, None): outcome for (name, _), outcome in merging(repo).items()} == expected


@pytest.mark.parametrize(
    ("on_main", "resolved"),
    [({"other": ""}, None), ({"src/a": "mended\n"}, "edited\n")],
    ids=["deleted in the merge", "brought back after the target mended it"],
)
def test_a_fault_that_was_only_old_in_a_parent_does_not_excuse_a_merge(repo, on_main, resolved):
    condition = '"mended" in file.text' if resolved else 'exists("docs/" + file.name)'
    repo.policy(rule(condition, "file", when='file.dir == "src"', existing="allow"), {"src/a": "first\n"})
    diverge(repo, on_main, {"src/a": "edited\n"})
    repo.run("git", "merge", "--no-commit", "main")
    repo.stage({"src/a": resolved})
    at_commit = repo.outcomes()
    repo.commit()
    assert at_commit == merging(repo) == {("r", "src/a"): "fail"}


@with_either_git
def test_a_bare_server_merges_too(repo, server, call):
    repo.policy(NOT_BOTH, {**UNION, "log": "start\n"})
    head = diverge(repo, {"log": "start\nours\n"}, {"log": "start\ntheirs\n"})
    repo.git("push", "-q", "origin", "main", "work")
    done = call(server, "hook", "pre-receive", "--format", "json", stdin=f"{forge.ZERO} {head} refs/heads/work\n")
    assert done.outcomes == {"r": "fail"}


@pytest.mark.parametrize(("then", "now", "expected"), [(rule("true"), NO_TODO, FAILS), (NO_TODO, rule("true"), {})])
def test_ci_takes_the_policy_from_the_tip_and_not_from_the_event(repo, ci, tmp_path, then, now, expected):
    stale = repo.policy(then)
    branch(repo)
    head = repo.commit({"a.txt": "TODO\n"})
    forge.open_pull_request(repo, stale, head)
    job = forge.shallow_checkout(repo, tmp_path / "job")
    repo.git("switch", "-q", "main")
    tip = repo.commit({POLICY: "version: 1\n" + now})
    report = ci("pull_request", forge.pull_request(stale, head), job=job).report
    assert (outcomes(report), report["policy"]["source"]) == (expected, tip)


def test_ci_merges_into_the_tip_and_says_when_it_cannot_fetch_that(repo, ci, tmp_path):
    stale = repo.policy(NOT_BOTH, {"a": numbered()})
    repo.git("clone", "-q", ".", tmp_path / "job")
    job = type(repo)(tmp_path / "job")
    head = diverge(repo, {"a": numbered(l2="ours")}, {"a": numbered(l11="theirs")})
    job.git("fetch", "-q", "origin", "work")
    job.git("remote", "set-url", "origin", tmp_path / "gone")
    done = ci("pull_request", forge.pull_request(stale, head), job=job)
    assert done.outcomes == {} and f"main could not be fetched, so it is taken to stand at {stale[:10]}" in done.notes
    job.git("remote", "set-url", "origin", repo.path)
    assert ci("pull_request", forge.pull_request(stale, head), job=job).outcomes == {"r": "fail"}


@pytest.mark.parametrize(("name", "expected"), [("ahead", {"append-only": "fail"}), ("other", {})])
def test_a_queued_change_lands_on_those_ahead_of_it(repo, ci, tmp_path, name, expected):
    repo.policy(MIGRATIONS)
    branch(repo, "queue")
    ahead = repo.commit({"migrations/ahead.sql": "one"})
    head = repo.commit({f"migrations/{name}.sql": "two"})
    job = forge.shallow_checkout(repo, tmp_path / "job", "refs/heads/queue")
    assert ci("merge_group", forge.merge_group(ahead, head), job=job).outcomes == expected
