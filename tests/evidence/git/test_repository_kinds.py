"""Clones and checkouts that are not the plain kind."""

import pytest
from repos import Repo
from scenes import NO_TODO, RECORDS, at_both_gates, blocked, branch, record, rule

from socratic_gate import GateError

BAD = {("no-todo", "a.txt"): "fail"}


def clone(repo, *options):
    path = repo.path.parent / "clone"
    repo.git("clone", "-q", *options, repo.path.as_uri(), path)
    return Repo(path)


def test_sha256(tmp_path):
    repo = Repo.init(tmp_path / "repo", "--object-format=sha256")
    repo.policy(NO_TODO + RECORDS, {"adr/1.md": record(1)})
    branch(repo)
    repo.install()
    assert blocked(repo.try_commit({"a.txt": "TODO\n", "adr/2.md": record(2, see=1)}), "no-todo")
    assert repo.outcomes(mode="worktree") == at_both_gates(repo) == BAD
    assert repo.outcomes(range="main^..main") == {}


def test_a_shallow_clone_never_passes_on_part_of_a_range(repo):
    start = repo.policy(NO_TODO)
    repo.commit({"b": "1"})
    branch(repo, start=start)
    repo.commit({"a.txt": "TODO\n"})
    repo.commit({"c": "1"})
    shallow = clone(repo, "--depth=1", "--no-single-branch")
    for text in ("origin/main..HEAD", "HEAD^..HEAD", f"{start}..HEAD"):
        with pytest.raises(GateError) as caught:
            shallow.check(range=text)
        assert "fetch-depth" in caught.value.hint
    assert shallow.outcomes(mode="all") == BAD
    shallow.git("fetch", "-q", "--deepen=2")
    assert shallow.outcomes(range="origin/main..HEAD") == BAD


def test_work_on_top_of_a_shallow_clone(repo):
    repo.commit()
    repo.policy(NO_TODO)
    shallow = clone(repo, "--depth=1")
    branch(shallow)
    assert at_both_gates(shallow, {"a.txt": "TODO\n"}) == BAD


def test_a_bare_repository_checks_ranges_only(repo):
    repo.policy(NO_TODO)
    repo.commit({"a.txt": "TODO\n"})
    bare = clone(repo, "--bare")
    assert bare.outcomes(range="main^..main") == BAD
    with pytest.raises(GateError, match="no working tree"):
        bare.check()


def test_autocrlf_changes_no_line(repo):
    repo.policy(rule("len(file.added_lines) == 1", "file"), {"a.txt": "1\n2\n", "b.txt": "1\n"})
    windows = clone(repo, "-c", "core.autocrlf=true", "-c", "core.safecrlf=warn")
    branch(windows)
    windows.write({"a.txt": "1\r\n2\r\n3\r\n", "b.txt": "1\r\n"})
    assert windows.check(mode="worktree")["counts"]["pass"] == 1
    assert windows.outcomes(mode="worktree") == at_both_gates(windows) == {}


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_files_outside_a_sparse_checkout_are_still_there(repo, index):
    repo.policy(RECORDS + rule('exists("adr/1.md")'), {"adr/1.md": record(1, "accepted", see=9), "src/a": "1"})
    repo.git("sparse-checkout", "init", "--cone")
    repo.git("sparse-checkout", "set", index, "src", ".socratic-gate")
    repo.stage({"src/a": "2"})
    assert repo.outcomes() == repo.outcomes(mode="worktree") == {}
    assert repo.outcomes(mode="all") == {("adr.field.see", "adr/1.md"): "fail"}


@pytest.mark.parametrize("mode", ["staged", "worktree", "all"])
def test_a_policy_outside_a_sparse_checkout_still_judges(repo, mode):
    repo.policy(NO_TODO, {"src/a": "1"})
    repo.git("sparse-checkout", "init", "--cone")
    repo.git("sparse-checkout", "set", "src")
    repo.stage({"a.txt": "TODO\n"})
    assert repo.outcomes(mode=mode) == BAD


def test_a_moved_submodule_is_a_changed_path_with_no_content(repo):
    inner = Repo.init(repo.path / "lib")
    inner.commit({"a": "1"})
    moved = 'file.status == "modified" and file.mode == "160000" and file.text == "" and file.size == 0'
    repo.policy(rule(f"not ({moved} and not file.added_lines)", "file"))
    repo.git("config", "diff.ignoreSubmodules", "all")
    branch(repo)
    inner.write({"a": "dirty"})
    assert repo.outcomes(mode="worktree") == {}
    inner.commit()
    assert repo.outcomes(mode="worktree") == at_both_gates(repo) == {("r", "lib"): "fail"}


def test_a_hook_inside_a_submodule(repo, tmp_path):
    source = Repo.init(tmp_path / "source")
    source.policy(NO_TODO)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", source.path, "lib")
    inner = Repo(repo.path / "lib")
    inner.install()
    assert blocked(inner.try_commit({"a.txt": "TODO\n"}), "no-todo")


def test_from_a_subfolder_or_through_a_link(repo, tmp_path):
    repo.policy(NO_TODO, {"sub/deep/b": "1"})
    repo.git("config", "diff.relative", "true")
    repo.stage({"a.txt": "TODO\n"})
    (tmp_path / "link").symlink_to(repo.path / "sub/deep")
    for mode in ("staged", "worktree", "all"):
        assert Repo(tmp_path / "link").outcomes(mode=mode) == BAD
    assert repo.report(cwd="sub/deep") == repo.check()


def test_a_repository_whose_path_has_a_newline(tmp_path):
    repo = Repo.init(tmp_path / "two\nlines: here")
    repo.policy(NO_TODO)
    repo.stage({"sub/b": "1", "a.txt": "TODO\n"})
    assert Repo(repo.path / "sub").outcomes(mode="worktree") == BAD


def test_a_check_writes_nothing_but_its_cache(repo):
    def state():
        files = [path for path in repo.path.rglob("*") if path.is_file() and "socratic-gate" not in path.parts]
        return {path: (path.read_bytes(), path.name == "index" and path.stat().st_mtime_ns) for path in files}

    repo.policy(NO_TODO, {"a.txt": "1", "b.txt": "1"})
    repo.git("config", "core.splitIndex", "true")
    repo.stage({"a.txt": "TODO\n"})
    repo.write({"a.txt": "TODO again\n", "b.txt": "1", "new": "x"})
    before = state()
    for options in ({}, {"mode": "worktree"}, {"mode": "all"}, {"range": "HEAD^..HEAD"}):
        repo.check(**options)
        assert state() == before


def test_a_partial_clone_fetches_what_it_lacks_together(repo):
    pages = {f"docs/p{number}.md": f"# Page {number}\n" for number in range(30)}
    repo.policy("use: [links]", {"README.md": "# Start\n", "docs/big.bin": b"\0" * 1000, **pages})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    partial = clone(repo, "--filter=blob:none", "--sparse", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
    partial.git("sparse-checkout", "init", "--cone")
    partial.git("sparse-checkout", "set", ".socratic-gate")
    partial.stage({"README.md": "# Start\n\n[Gone](docs/p30.md) and [there](docs/p29.md)\n"})
    packs = partial.path / ".git/objects/pack"
    before = len(list(packs.glob("*.pack")))
    assert [finding["line"] for finding in partial.report()["findings"]] == [3]
    assert len(list(packs.glob("*.pack"))) - before <= 5
    unread = repo.git("rev-parse", "HEAD:docs/big.bin")
    assert f"?{unread}" in partial.git("rev-list", "--objects", "--missing=print", "HEAD")


def test_the_checkout_stands_in_only_for_a_blob_that_it_holds_exactly(repo):
    repo.policy(NO_TODO)
    branch(repo)
    files = {f"notes/{number:04}.txt": f"note {number}\n" for number in range(200)}
    repo.stage({**files, "notes/0100.txt": "TODO\n"})
    repo.write({"notes/0100.txt": "done\n", "notes/0101.txt": "TODO\n", "notes/0102.txt": None})
    assert repo.outcomes() == {("no-todo", "notes/0100.txt"): "fail"}
