"""What is being committed: the index that git names, whatever lies on disk."""

import shutil

import pytest
from repos import POLICY
from scenes import NO_TODO, at_both_gates, blocked, branch, rule, script, silent

BAD = {("no-todo", "a.txt"): "fail"}


@pytest.fixture
def hooked(repo):
    repo.policy(NO_TODO, {"a.txt": "fine\n", "b.txt": "fine\n"})
    repo.install()
    return repo


def test_the_staged_blob_decides(hooked):
    hooked.stage({"a.txt": "TODO\n"})
    hooked.write({"a.txt": "mended\n"})
    assert blocked(hooked.run("git", "commit", "-qm", "x"), "no-todo")
    hooked.stage({})
    hooked.write({"a.txt": "TODO\n"})
    assert silent(hooked.run("git", "commit", "-qm", "x"))
    assert (hooked.path / "a.txt").read_text() == "TODO\n"


@pytest.mark.parametrize("options", [["-a"], ["a.txt"], ["--include", "a.txt"], ["--amend", "-a"]], ids=" ".join)
def test_a_temporary_index_is_judged_and_the_real_one_left_alone(hooked, options):
    hooked.write({"a.txt": "TODO\n"})
    assert blocked(hooked.run("git", "commit", "-qm", "x", *options), "no-todo")
    assert hooked.git("diff", "--cached", "--name-only") == ""


def test_committing_one_path_from_a_subfolder_ignores_what_else_is_staged(hooked):
    hooked.stage({"a.txt": "TODO\n", "sub/c.txt": "fine\n"})
    assert silent(hooked.run("git", "commit", "-qm", "x", "c.txt", cwd="sub"))
    assert hooked.outcomes() == BAD


def test_an_amended_commit_is_judged_whole(hooked):
    branch(hooked)
    hooked.commit({"a.txt": "TODO\n"})
    assert blocked(hooked.try_commit({"b.txt": "better\n"}, options=["--amend"]), "no-todo")
    assert hooked.outcomes(range="main..work") == BAD


def test_the_first_commit(repo):
    repo.install()
    assert blocked(repo.try_commit({POLICY: "version: 1" + NO_TODO, "a.txt": "TODO\n"}), "no-todo")
    assert silent(repo.try_commit({"a.txt": "fine\n"}))
    assert repo.check(range="HEAD^..HEAD")["counts"]["pass"] == 2


def test_an_orphan_branch_and_a_detached_head(repo):
    repo.policy(NO_TODO)
    repo.git("checkout", "-q", "--detach")
    assert at_both_gates(repo, {"a.txt": "TODO\n"}) == BAD
    repo.git("checkout", "-q", "--orphan", "fresh")
    assert at_both_gates(repo) == BAD


def test_a_file_deleted_whole_has_every_line_removed(repo):
    repo.policy(rule("len(file.removed_lines) < 3", "file"), {"t.py": "a\nb\nc\n", "u.py": "a\nb\n"})
    branch(repo)
    assert at_both_gates(repo, {"t.py": None, "u.py": None}) == {("r", "t.py"): "fail"}


@pytest.mark.parametrize("folder", ["secrets", "public"])
@pytest.mark.parametrize(
    ("condition", "each"),
    [('not changed("{}/**")', "commit"), ('not glob(file.path, "{}/**")', "file")],
    ids=["commit", "file"],
)
def test_rules_on_either_path_of_a_rename_apply(repo, folder, condition, each):
    repo.policy(rule(condition.format(folder), each), {"secrets/a.txt": "key\n"})
    branch(repo)
    assert list(at_both_gates(repo, {"secrets/a.txt": None, "public/a.txt": "key\n"}).values()) == ["fail"]


def test_a_change_of_mode_or_kind_is_a_change(repo):
    repo.policy(rule('file.mode == "100644"', "file"), {"run": "x", "link": "x", "folder": "x"})
    branch(repo)
    repo.write({"link": None, "folder": None, "folder/inner": "y"})
    (repo.path / "run").chmod(0o755)
    (repo.path / "link").symlink_to("nowhere")
    assert at_both_gates(repo) == {("r", "run"): "fail", ("r", "link"): "fail"}


def test_odd_names_are_matched_and_reported_intact(hooked):
    stems = ["décision 1", "-rf", 'a"b', ":(top)x", "two\nlines", "tab\there", "back\\slash", "*", "\udcff", "d\n/e"]
    expected = {("no-todo", f"{stem}.txt"): "fail" for stem in stems}
    branch(hooked)
    hooked.write({path: "TODO\n" for _, path in expected})
    assert hooked.outcomes(mode="worktree") == expected
    done = hooked.try_commit()
    assert blocked(done, "no-todo")
    assert "décision 1.txt" in done.output
    assert {(each["rule"], each["path"]) for each in hooked.report()["findings"]} == set(expected)
    assert at_both_gates(hooked) == expected


def test_ten_thousand_files_take_a_few_short_commands(repo, tmp_path):
    repo.policy(NO_TODO)
    repo.write({"good": "fine\n", "bad": "TODO\n"})
    good, bad = repo.git("hash-object", "-w", "good", "bad").split()
    rows = "".join(f"100644 {good}\td{n % 50}/{n}.txt\n" for n in range(10_000)) + f"100644 {bad}\tz.txt\n"
    repo.git("update-index", "--index-info", stdin=rows)
    log = tmp_path / "calls"
    script(tmp_path / "bin/git", f'#!/bin/sh\necho "$*" >>"{log}"\nexec "{shutil.which("git")}" "$@"\n')
    report = repo.report(env={"PATH": str(tmp_path / "bin")})
    assert [each["path"] for each in report["findings"]] == ["z.txt"]
    assert report["counts"]["pass"] == 10_000
    assert log.read_text().count("\n") < 15
    assert log.stat().st_size < 2000


@pytest.mark.parametrize(("pattern", "matched"), [("**/*.js", {"a.js", "src/a.js"}), ("*.js", {"a.js"})])
def test_globs_are_anchored_at_the_root(repo, pattern, matched):
    repo.policy(rule(f'not glob(file.path, "{pattern}")', "file"))
    repo.stage({"a.js": "1", "src/a.js": "2"})
    assert {path for _, path in repo.outcomes()} == matched


def test_intent_to_add_is_not_committed(repo):
    repo.policy(rule('not exists("a.txt") and not changed("a.txt")'))
    repo.write({"a.txt": "text\n"})
    repo.git("add", "--intent-to-add", "a.txt")
    assert repo.outcomes() == {}
    assert list(repo.outcomes(mode="worktree").values()) == ["fail"]


def test_attributes_and_diff_settings_hide_nothing(repo):
    repo.policy(NO_TODO, {".gitattributes": "*.txt binary diff=blank\n"})
    for name, value in {"diff.blank.textconv": "true", "diff.external": "true", "diff.renames": "copies"}.items():
        repo.git("config", name, value)
    branch(repo)
    assert at_both_gates(repo, {"a.txt": b"\0TODO\n"}) == BAD


def test_a_file_is_read_even_if_those_after_it_fill_the_memory(repo, monkeypatch):
    monkeypatch.setattr("socratic_gate.evidence.git.objects._HELD_BYTES", 1000)
    repo.policy("rules: {r: {paths: '*.txt', forbid: '\"TODO\" in file.text'}}")
    files = {f"{n:02}.txt": f"{n:0100}\n" for n in range(60)}
    # It is too large to be taken from the checkout, so it is read after those that are.
    repo.stage(files | {"02.txt": "TODO\n" * 20_000})
    assert repo.outcomes() == {("r", "02.txt"): "fail"}
