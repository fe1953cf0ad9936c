"""How far `Gate-Waive` and `Gate-Attest` reach, which must be the same at the commit and for the whole branch."""

import json

import forge
import pytest
from repos import POLICY
from scenes import branch, numbered, rule

WAIVE, ATTEST = "Work\n\nGate-Waive: r it is meant", "Work\n\nGate-Attest: tried=yes"
ASKS = 'attested("tried", "Was it tried?")'
NO_TODO = rule('not matches(file.text, "TODO")', "file", paths="'*.txt'", severity="confirm")
EACH_TODO = rule('word != "TODO"', "file", severity="confirm", paths="'*.txt'").replace(
    "    require", "    for: {word: 'find_all(file.text, \"TODO\")'}\n    require"
)
NO_VENDOR = rule('not changed("vendor/**")', "branch", severity="confirm")
TRIED = rule(ASKS, "branch", when='changed("sql/**") or changed("db/**")')


def passes(repo, files=None, message="Work"):
    """Commits the files. The commit gate waits on a rule that later commits could still meet, and else must agree."""
    repo.stage(files or {})
    staged = repo.check(message=message)
    repo.commit(None, message)
    verdict = repo.check(range="main..HEAD")["verdict"]
    assert staged["verdict"] == verdict or [(f["each"], f["outcome"]) for f in staged["findings"]] == [
        ("branch", "deferred")
    ]
    return verdict == "pass"


def told(repo):
    return " ".join(repo.gate("check", "--range", "main..HEAD").output.split())


@pytest.mark.parametrize("merge", ["", "merge: squash\n"])
@pytest.mark.parametrize(
    ("policy", "first", "harmless", "further"),
    [
        (NO_TODO, {"a.txt": "TODO\n"}, {"a.txt": "x\nTODO\n"}, {"a.txt": "TODO\nTODO\n"}),
        (EACH_TODO, {"a.txt": "TODO\n"}, {"a.txt": None, "old.txt": "x"}, {"b.txt": "TODO\n"}),
        (EACH_TODO, {"a.txt": "TODO\n"}, {"a.txt": "x\nTODO\n"}, {"a.txt": "TODO\nTODO\n"}),
        (NO_TODO, {"a.txt": "TODO\n"}, {"b.txt": "x"}, {"old.txt": "TODO\nx\n"}),
        (NO_VENDOR, {"vendor/a": "a"}, {"b": "b"}, {"vendor/b": "b"}),
    ],
)
def test_a_waiver_answers_for_what_was_there(repo, merge, policy, first, harmless, further):
    repo.policy(merge + policy, {"old.txt": "TODO\n"})
    branch(repo)
    assert passes(repo, first, WAIVE)
    waived_at = repo.git("rev-parse", "HEAD")[:10]
    assert passes(repo, harmless)
    assert not passes(repo, further)
    assert f"commit {waived_at} answers only for what was there then" in told(repo)
    assert passes(repo, None, WAIVE)
    assert passes(repo, {"c": "c"})


def test_a_waiver_follows_a_rename_and_outlives_the_targets_edits(repo):
    repo.policy(NO_TODO, {"a.txt": numbered()})
    branch(repo)
    assert passes(repo, {"a.txt": numbered(l1="TODO")}, WAIVE)
    repo.git("switch", "-q", "main")
    repo.commit({"a.txt": numbered(l12="other")})
    repo.git("switch", "-q", "work")
    assert passes(repo, {"a.txt": None, "b.txt": numbered(l1="TODO")})
    repo.git("merge", "-q", "--no-commit", "main")
    assert passes(repo)


def test_a_further_dependency_that_the_lockfile_lacks(repo):
    def manifest(*names):
        return {"package.json": json.dumps({"dependencies": dict.fromkeys(names, "1.0.0")})}

    repo.policy("use: [lockfiles]", {**manifest("a"), "yarn.lock": ""})
    branch(repo)
    assert passes(repo, manifest("a", "b"), "Work\n\nGate-Waive: lockfiles.updated it is bundled")
    assert passes(repo, {"b": "b"})
    assert not passes(repo, manifest("a", "b", "c"))


def test_a_programs_problems_are_compared_with_those_it_found_then(repo, call):
    lint = "commands: {lint: {run: [sh, -c, '! grep -Hn TODO \"$@\"', sh], pass_files: true, output: lines}}\n"
    repo.policy(lint + rule('command("lint")', "file", paths="'*.txt'", severity="confirm"))
    assert call(repo, "trust").returncode == 0
    branch(repo)
    assert passes(repo, {"a.txt": "TODO one\n"}, WAIVE)
    assert passes(repo, {"a.txt": "x\nTODO one\n"})
    assert not passes(repo, {"a.txt": "TODO one\nTODO two\n"})


def test_a_further_weakening_of_the_policy(repo):
    def policy(*names):
        return {POLICY: json.dumps({"rules": {name: {"forbid": f'changed("{name}")'} for name in names}})}

    def blocks(files, message="Work"):
        repo.commit(files, message)
        return repo.check(range="main..HEAD")["verdict"] == "block"

    trailer = "Work\n\nGate-Waive: policy.weakened it is obsolete"
    repo.commit(policy("a", "b", "c"))
    branch(repo)
    assert not blocks(policy("b", "c"), trailer)
    assert not blocks({"x": "x"}) and not blocks(policy("b", "c", "d"))
    assert blocks(policy("c", "d"))
    assert not blocks(None, trailer)


def test_a_later_commit_is_a_fault_of_its_own(repo):
    repo.policy(rule('all(c.subject != "WIP" for c in branch.commits)', "branch", severity="confirm"))
    branch(repo)
    assert passes(repo, {"a": "a"}, WAIVE)
    assert not passes(repo, {"a": "b"}, "WIP")


def test_a_fault_that_only_history_holds(repo):
    repo.policy(NO_TODO.replace("    require", "    history: true\n    require"))
    branch(repo)
    repo.commit(None, WAIVE)
    repo.commit({"a.txt": "TODO\n"})
    repo.commit({"a.txt": None})
    assert repo.check(range="main..HEAD")["verdict"] == "block"
    assert passes(repo, None, WAIVE)


@pytest.mark.parametrize(
    ("policy", "harmless", "read"),
    [
        (TRIED, {"b": "b"}, {"sql/1": "edited"}),
        (TRIED, {"b": "b"}, {"db/2": "new"}),
        (rule(ASKS, "file", paths="sql/**"), {"b": "b"}, {"sql/1": "edited"}),
        (rule(ASKS, "branch", when='exists("sql/1") and not exists("skip/x") or exists("z")'), {"b": "b"}, {"z": ""}),
        (rule(ASKS, "branch", when="len(files) > 0"), {}, {"b": "b"}),
    ],
)
def test_an_answer_holds_until_a_file_that_was_read_changes(repo, policy, harmless, read):
    repo.policy(policy)
    branch(repo)
    assert passes(repo, {"sql/1": "one"}, ATTEST)
    assert passes(repo, harmless)
    assert not passes(repo, read)
    assert f"{next(iter(read))} has changed since commit" in told(repo)
    assert passes(repo, None, ATTEST)
    assert passes(repo, harmless and {"c": "c"})


@pytest.mark.parametrize(("policy", "folder", "trailer"), [(NO_VENDOR, "vendor", WAIVE), (TRIED, "sql", ATTEST)])
class TestBothTrailers:
    @pytest.mark.parametrize("is_answered", [True, False])
    def test_a_merged_branch_answers_for_itself(self, repo, policy, folder, trailer, is_answered):
        repo.policy(policy)
        branch(repo, "side")
        repo.commit({f"{folder}/side": "side"}, trailer if is_answered else "Work")
        branch(repo, start="main")
        assert passes(repo, {f"{folder}/a": "a"}, trailer)
        repo.git("merge", "-q", "--no-commit", "side")
        assert passes(repo) == is_answered

    def test_the_target_moves_and_is_merged(self, repo, ci, policy, folder, trailer):
        repo.policy("merge: squash\n" + policy)
        branch(repo)
        repo.commit({f"{folder}/a": "a"}, trailer)
        repo.git("switch", "-q", "main")
        base = repo.commit({f"{folder}/theirs": "theirs"})
        repo.git("switch", "-q", "work")
        assert passes(repo, {"b": "b"})
        assert ci("pull_request", forge.pull_request(base, repo.git("rev-parse", "HEAD"))).returncode == 0
        repo.git("merge", "-q", "--no-commit", "main")
        assert passes(repo)
        assert ci("pull_request", forge.pull_request(base, repo.commit({f"{folder}/b": "b"}))).returncode == 1

    def test_through_the_hooks_and_an_amend(self, repo, policy, folder, trailer):
        repo.policy(policy.replace("each: branch", "each: file").replace("changed(", "glob(file.path, "))
        repo.install()
        branch(repo)
        assert repo.try_commit({f"{folder}/a": "a"}, trailer).returncode == 0
        assert repo.try_commit({f"{folder}/b": "b"}).returncode == 1
        assert repo.try_commit(None, "Work", ["--amend"]).returncode == 1
        assert repo.try_commit(None, trailer, ["--amend"]).returncode == 0
        assert repo.check(range="main..HEAD")["verdict"] == "pass"
