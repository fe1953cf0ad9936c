"""Which copy of the policy judges a change, and which rules apply to a pushed ref."""

import pytest
from repos import POLICY
from scenes import AGREED, WEAKENED, branch

from socratic_gate.errors import PolicyError
from socratic_gate.evidence.git.pushes import Push
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.pushes import check_pushes
from socratic_gate.gate.runs import Options

STRICT = "rules: {no-logs: {each: file, forbid: 'glob(file.path, \"*.log\")'}}\n"
LAX = "version: 1\nrules: {anything: {require: true}}\n"
BLOCKED = {("no-logs", "a.log"): "fail"}


def pushed(repo, *refs):
    """Judge the current commit as a server would, whose default branch is main."""
    tip = repo.git("rev-parse", "HEAD")
    repo.git("switch", "-q", "main")
    with Git(str(repo.path)) as git:
        return check_pushes(git, [Push(git, ref, None, tip) for ref in refs], None, Options())


def test_a_staged_change_answers_to_the_index_unless_another_policy_is_named(repo):
    repo.policy(STRICT)
    repo.stage({"a.log": "a\n"})
    repo.write({POLICY: LAX})
    assert repo.outcomes() == BLOCKED
    assert repo.outcomes(policy=repo.path / ".socratic-gate") == {}
    assert repo.outcomes(mode="worktree") == WEAKENED


def test_a_change_that_relaxes_the_policy_is_warned_at_commit_and_blocked_later(repo):
    repo.policy(STRICT)
    branch(repo)
    repo.stage({POLICY: LAX, "a.log": "a\n"})
    (note,) = repo.check(message=AGREED)["notes"]
    assert "passes only by its own edit" in note and "no-logs" in note
    repo.commit()
    assert repo.outcomes(range="main..HEAD") == BLOCKED | WEAKENED
    assert repo.check(range="main..HEAD")["notes"] == []


def test_a_change_may_remove_the_policy_with_a_note_but_not_break_it(repo):
    repo.policy(STRICT)
    branch(repo)
    repo.commit({POLICY: "rules: ["})
    with pytest.raises(PolicyError):
        repo.check(range="main..HEAD")
    repo.commit({POLICY: None})
    assert "removes the policy" in repo.check(range="main..HEAD")["notes"][0]


def test_a_push_cannot_name_itself_a_laxer_target(repo):
    repo.policy(STRICT)
    branch(repo, "lax")
    repo.commit({POLICY: LAX + "target: lax\n", "a.log": "a\n"})
    assert [finding.rule for finding in pushed(repo, "refs/heads/work").findings] == ["no-logs"]


def test_a_tag_is_no_branch_and_several_refs_share_their_notes(repo):
    repo.policy("rules: {never: {each: branch, require: false}, named: {require: branch.name == 'work'}}")
    branch(repo)
    repo.commit({"a": "a\n"})
    report = pushed(repo, "refs/tags/v1", "refs/tags/v2")
    assert (report.findings, report.notes) == ([], ["not applying, as there is no branch name here: named"])


def test_a_rule_is_set_aside_only_for_the_fact_that_will_never_come(repo):
    repo.policy('rules: {draft: {forbid: pr.draft}, mixed: {require: \'branch.name == "work" and changed("b")\'}}')
    branch(repo)
    repo.commit({"a": "a\n"})
    outcomes = {finding.rule: finding.outcome for finding in pushed(repo, "refs/tags/v1").findings}
    assert outcomes == {"draft": "deferred", "mixed": "fail"}


def test_a_sparse_checkout_keeps_the_policy_that_it_leaves_off_the_disk(repo):
    repo.policy(STRICT)
    repo.git("sparse-checkout", "set", "src")
    repo.write({"a.log": "a\n"})
    assert not (repo.path / POLICY).exists()
    assert repo.outcomes(mode="worktree") == BLOCKED
