"""What a branch's commits, renames and merges bring to the target, and what a squash leaves behind."""

import forge
import pytest
from gates import by_ci, merging, outcomes, pushing
from scenes import NO_TODO, at_both_gates, branch, diverge, numbered, rule

SMALL = rule("file.size < 100", "file", history="true")
LARGE = {"blob": "x" * 100}
TOO_LARGE = {("r", "blob"): "fail"}


@pytest.mark.parametrize("later", [None, "small"])
@pytest.mark.parametrize(
    ("policy", "expected"),
    [(SMALL, TOO_LARGE), (rule("file.size < 100", "file"), {}), ("merge: squash\n" + SMALL, {})],
    ids=["history", "no history", "squashed"],
)
def test_a_version_that_only_history_keeps(repo, policy, expected, later):
    repo.policy(policy)
    branch(repo)
    added = repo.commit(LARGE)
    repo.commit({"blob": later})
    assert merging(repo) == expected
    assert [each["commit"] for each in repo.check(range="main..work")["findings"]] == [added for _ in expected]


def test_a_version_that_stays_is_reported_once_and_one_that_has_landed_never(repo):
    repo.policy(SMALL, {"landed": "y" * 100})
    branch(repo)
    repo.commit(LARGE)
    repo.commit({"landed": None})
    assert [each["path"] for each in repo.check(range="main..work")["findings"]] == ["blob"]


def test_history_includes_a_side_branch_whose_files_the_merge_drops(repo):
    repo.policy(SMALL)
    branch(repo, "side")
    repo.commit(LARGE)
    branch(repo, "work", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "-s", "ours", "side")
    assert merging(repo) == TOO_LARGE


def test_a_push_straight_to_the_target_is_not_squashed(repo, server):
    repo.policy("merge: squash\n" + SMALL + "  tidy: {when: commit.lands, forbid: commit.subject == 'wip'}")
    repo.git("push", "-q", "origin", "main")
    repo.commit(LARGE, "wip")
    repo.commit({"blob": None})
    assert pushing(repo, server, "work") == {}
    assert pushing(repo, server, "main") == TOO_LARGE | {("tidy", None): "fail"}


def test_at_commit_only_a_message_on_the_target_lands(repo):
    repo.policy("merge: squash\n" + rule("commit.subject != 'wip'", when="commit.lands"))
    assert repo.outcomes(message="wip") == {("r", None): "fail"}
    branch(repo)
    assert repo.outcomes(message="wip") == {}


SUBJECT = "rules: {short: {require: len(commit.subject) < 12}}"
BY_TITLE = "use: [{conventional-commits: {check: title}}]"


@pytest.mark.parametrize(
    ("policy", "message", "title", "is_blocked"),
    [
        (f"merge: squash\n{SUBJECT}", "Short", "Short", False),
        (f"merge: squash\n{SUBJECT}", "Short", "Far too long a title", True),
        (f"merge: squash\n{SUBJECT}", "Far too long a subject", "Short", True),
        (f"merge: rebase\n{SUBJECT}", "Short", "Far too long a title", False),
        ("merge: squash\nrules: {r: {require: trailers('Ticket')}}", "Short\n\nTicket: 1", "No trailer", False),
        (f"merge: squash\n{BY_TITLE}", "scribble", "fix: mend it", False),
        (f"merge: squash\n{BY_TITLE}", "fix: mend it", "scribble", True),
    ],
)
def test_under_squash_the_title_is_a_subject_line(repo, policy, message, title, is_blocked):
    base = repo.policy(policy)
    branch(repo)
    report = by_ci(repo, "pull_request", forge.pull_request(base, repo.commit({"a": ""}, message), title=title))
    assert (report["verdict"] == "block") == is_blocked


def test_a_bots_last_commit_does_not_excuse_the_title(repo):
    base = repo.policy("merge: squash\nuse: {conventional-commits: {check: title, bots: [bot@example.com]}}")
    branch(repo)
    repo.commit({"a": ""}, "scribble")
    repo.git("commit", "-q", "--allow-empty", "-m", "Format", "--author", "pre-commit-ci[bot] <bot@example.com>")
    head = repo.git("rev-parse", "HEAD").strip()
    assert by_ci(repo, "pull_request", forge.pull_request(base, head, title="scribble"))["verdict"] == "block"


NO_PRINTS = """
rules:
  r:
    each: file
    when: glob(file.path, "lib/**")
    forbid: {some: line, in: file.added_lines, holds: '"print" in line'}
  kept: {each: file, when: 'glob(file.path, "lib/**")', forbid: file.status == "deleted"}
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("try/a", "lib/a", {("r", "lib/a"): "fail"}),
        ("lib/a", "try/a", {("kept", "lib/a"): "fail"}),
        ("lib/a", "lib/deeper/b", {}),
        ("try/a", "try/b", {}),
    ],
)
def test_a_file_is_new_where_it_arrives_and_deleted_where_it_leaves(repo, old, new, expected):
    repo.policy(NO_PRINTS, {old: numbered(l4="print")})
    branch(repo)
    assert at_both_gates(repo, {old: None, new: numbered(l4="print")}) == expected


def test_a_rule_that_asks_where_a_file_came_from_sees_the_rename(repo):
    policy = rule('get(file.old_path, "") != "try/a"', "file", when='glob(file.path, "lib/**")')
    repo.policy(policy, {"try/a": numbered(), "elsewhere/b": "b\n"})
    repo.stage({"try/a": None, "lib/a": numbered(), "elsewhere/b": None, "lib/b": "b\n"})
    assert repo.outcomes() == {("r", "lib/a"): "fail"}


@pytest.mark.parametrize(
    ("slipped_in", "expected"),
    [({}, {}), ({"free": "x"}, {}), ({"legal/terms": numbered(l1="by counsel", l12="by the merger")}, None)],
)
def test_an_edit_inside_a_merge_is_the_mergers(repo, monkeypatch, slipped_in, expected):
    policy = rule('commit.author.name == "Counsel"', "file", when='file.dir == "legal"')
    repo.policy(policy, {"legal/terms": numbered()})
    with monkeypatch.context() as patch:
        patch.setenv("GIT_AUTHOR_NAME", "Counsel")
        diverge(repo, {"other": "x"}, {"legal/terms": numbered(l1="by counsel")})
    repo.git("merge", "-q", "--no-commit", "main")
    repo.commit(slipped_in)
    assert merging(repo) == ({("r", "legal/terms"): "fail"} if expected is None else expected)


def saved_as(text):
    """Each way to save the text, with the outcome of a rule that forbids it."""
    wide = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
    return {f"{codec}.txt": text.encode(codec) for codec in wide}


@pytest.mark.parametrize("padding", ["", " "])
def test_no_encoding_hides_text(repo, padding):
    repo.policy(NO_TODO)
    repo.stage(saved_as(f"A line that is DONE.{padding}\n"))
    assert repo.outcomes() == {}
    files = saved_as(f"A line that is TODO.{padding}\n")
    repo.stage(files)
    assert repo.outcomes() == {("no-todo", path): "fail" for path in files}


def test_text_in_two_encodings_is_unknown_and_other_binary_data_is_not(repo):
    repo.policy(NO_TODO)
    harmless, hidden = "Nothing to see in this line.\n", "But here there is a TODO left.\n\n"
    mixed = {
        "wide-first.txt": harmless.encode("utf-16") + hidden.encode(),
        "wide-last.txt": harmless.encode() * 400 + hidden.encode("utf-16-le"),
        "false-mark-le.txt": b"\xff\xfe" + hidden.encode(),
        "false-mark-be.txt": b"\xfe\xff" + hidden.encode(),
    }
    repo.stage({**mixed, "picture.txt": bytes(range(256)), "chinese.txt": "这是一行普通的文字。\n".encode("utf-16")})
    assert repo.outcomes() == {("no-todo", path): "unknown" for path in mixed}


def reencoded(repo, encoding, message):
    """Put in HEAD's place a commit that claims an encoding."""
    head = repo.git("cat-file", "commit", "HEAD").partition("\n\n")[0]
    (repo.path / ".git/raw").write_bytes(f"{head}\nencoding {encoding}\n\n".encode() + message)
    repo.git("update-ref", "HEAD", repo.git("hash-object", "-wt", "commit", ".git/raw"))


@pytest.mark.parametrize("encoding", ["utf-16le", "cp037", "utf-7", "rot13", "no-such-thing"])
def test_a_commits_encoding_header_hides_neither_its_files_nor_its_parents(repo, encoding):
    repo.policy(NO_TODO + "  locked: {forbid: 'changed(\"lock\")'}", {"landed.txt": "TODO\n"})
    branch(repo)
    repo.commit({"a.txt": "fine\n"})
    reencoded(repo, encoding, b"one\n")
    assert repo.outcomes(range="main..work") == {}
    repo.commit({"a.txt": "TODO\n", "lock": ""})
    reencoded(repo, encoding, b"two\n")
    assert sorted(name for name, _ in repo.outcomes(range="main..work")) == ["locked", "no-todo"]


@pytest.mark.parametrize("encoding", ["utf-16le", "cp037", "no-such-thing"])
def test_nor_does_it_hide_who_wrote_what(repo, encoding):
    repo.policy("rules: {r: {forbid: commit.author.email == 'test@example.com' and commit.subject == 'one'}}")
    branch(repo)
    for name in ("Odd", "Even"):
        # Only an even number of bytes reads as UTF-16.
        repo.git("commit", "-q", "--allow-empty", "-m", "x", env={"GIT_AUTHOR_NAME": name})
        reencoded(repo, encoding, b"one\n")
        assert repo.outcomes(range="HEAD^..HEAD") == {("r", None): "fail"}


def test_an_honest_encoding_header_is_obeyed(repo):
    repo.policy(rule('commit.subject == "Café"'))
    branch(repo)
    repo.commit()
    reencoded(repo, "ISO-8859-1", "Café\n".encode("latin-1"))
    assert outcomes(repo.check(range="main..work")) == {}
    reencoded(repo, "ISO-8859-1", "Café\n".encode())
    assert outcomes(repo.check(range="main..work")) == {("r", None): "fail"}
