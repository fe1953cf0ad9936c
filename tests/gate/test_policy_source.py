"""Which copy of the policy each gate uses, and on which files."""

import pytest
from repos import POLICY
from scenes import NO_TODO, RECORDS, branch, record, rule

from socratic_gate import GateError, PolicyError


def failing(name):
    return {POLICY: "version: 1\n" + rule('file.path != "a"', "file", name)}


def rules(repo, **options):
    """The policy's own that do not pass."""
    return [name for name, _ in repo.outcomes(**options) if name != "policy.weakened"]


def test_each_gate_has_its_source(repo):
    repo.commit(failing("target"))
    branch(repo)
    repo.commit({**failing("head"), "a": "1"})
    repo.stage({**failing("index"), "a": "2"})
    repo.write(failing("disk"))
    repo.write({"other/p.yaml": failing("given")[POLICY]})
    assert rules(repo) == ["index"]
    assert rules(repo, mode="worktree") == rules(repo, mode="all") == ["disk"]
    assert rules(repo, range="main..work") == ["target"]
    for options in ({}, {"mode": "all"}, {"range": "main..work"}):
        assert rules(repo, policy=repo.path / "other", **options) == ["given"]


def test_an_untracked_policy_judges_the_index(repo):
    repo.stage({"a": "1"})
    repo.write(failing("disk"))
    assert (rules(repo), repo.check()["policy"]["source"]) == (["disk"], "worktree")


def test_a_target_with_no_policy_leaves_it_to_the_branch_with_a_note(repo):
    repo.commit()
    branch(repo)
    repo.commit({**failing("own"), "a": "1"})
    assert rules(repo, range="main..work") == ["own"]
    assert "by its own" in repo.check(range="main..work")["notes"][0]


def test_a_broken_target_falls_back_to_the_last_policy_that_loads(repo):
    repo.commit(failing("older"))
    good = repo.commit(failing("good"))
    repo.commit({POLICY: "rules: ["})
    repo.commit({POLICY: "rulez: {}"})
    branch(repo)
    repo.commit({**failing("mended"), "a": "1"})
    assert rules(repo, range="main..work") == ["good"]
    assert good[:10] in repo.check(range="main..work")["notes"][0]


def test_a_branchs_new_policy_must_load(repo):
    repo.policy(NO_TODO)
    branch(repo)
    repo.commit({POLICY: "rules: ["})
    with pytest.raises(PolicyError):
        repo.check(range="main..work")


def test_a_change_that_passes_only_by_its_own_edit_is_told_so_once(repo):
    repo.commit(failing("strict"))
    branch(repo)
    repo.install()
    repo.stage({POLICY: "version: 1" + NO_TODO})
    assert repo.check()["notes"] == []
    repo.commit()
    done = repo.try_commit({"a": "1"})
    assert (done.returncode, done.output.count("only by its own edit")) == (0, 1)
    assert rules(repo, range="main..work") == ["strict"]


def test_no_policy_is_an_error_for_check_and_one_line_for_a_hook(repo):
    repo.install()
    for name in "ab":
        done = repo.try_commit({name: "1"})
        assert (done.returncode, done.output.count("\n"), "no policy" in done.output) == (0, 1, True)
    for options in ({}, {"mode": "worktree"}, {"mode": "all"}, {"range": "HEAD^..HEAD"}):
        with pytest.raises(GateError, match="no policy"):
            repo.check(**options)


def test_removing_the_policy_does_not_open_the_hook(repo):
    repo.policy(NO_TODO)
    repo.install()
    done = repo.try_commit({POLICY: None})
    assert (done.returncode, "this change removes the policy" in done.output) == (1, True)
    repo.commit()
    done = repo.try_commit({"a": "1"})
    assert (done.returncode, "had a policy" in done.output) == (1, True)


def test_each_mode_has_its_files(repo):
    repo.policy(NO_TODO, {"old.txt": "TODO\n", "edited.txt": "", "gone.txt": "TODO!\n", ".gitignore": "ignored.txt\n"})
    repo.stage({"staged.txt": "TODO 1\n"})
    repo.write({"edited.txt": "TODO 2\n", "new.txt": "TODO 3\n", "ignored.txt": "TODO 4\n", "gone.txt": None})
    seen = {mode: {path[:-4] for _, path in repo.outcomes(mode=mode)} for mode in ("staged", "worktree", "all")}
    assert seen == {"staged": {"staged"}, "worktree": {"staged", "edited", "new"}, "all": {"staged", "edited", "old"}}


def test_all_skips_rules_that_need_a_change(repo):
    repo.policy(RECORDS + rule("false"), {"adr/1.md": record(1, "accepted", see=9)})
    assert repo.outcomes(mode="all") == {("adr.field.see", "adr/1.md"): "fail"}


@pytest.mark.parametrize("text", ["main..nowhere", "nowhere..main", "--all..main", "main..main:.socratic-gate"])
def test_a_range_that_names_no_commit(repo, text):
    repo.policy(NO_TODO)
    with pytest.raises(GateError, match="there is no commit"):
        repo.check(range=text)
