"""As much recent history as this clone holds, and how a draft would have fared on it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple, TypedDict

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.documents.library import Library, Progress
from socratic_gate.evidence.git.diffs import Delta, diff_trees
from socratic_gate.evidence.git.history import resolve
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.gate.check import StagedFiles
from socratic_gate.gate.failures import Failure
from socratic_gate.gate.results import Finding
from socratic_gate.policy.model import Policy
from socratic_gate.structs import replace
from socratic_gate.tools.backtest.replay import WORTH_EXPLAINING, replay, rules_in_history
from socratic_gate.tools.init.budget import Budget
from socratic_gate.tools.init.draft import DraftPolicy, DraftSeverity
from socratic_gate.tools.init.today import failures_today

_RECENT = 1500
_TRIED = 200
_TOLERATED = 50
_MOST_MERGED = 5000
# So many breaches are no habit, however short the history.
_SLIPS = 2
_MESSAGES = "conventional-commits"


class History(NamedTuple):
    """The main line's commits and what each changed, newest first. The root commit is left out."""

    commits: list[str]
    steps: list[list[Delta]]


class RuleTally(TypedDict):
    tried: int
    blocked: int
    # The latest change that it would have blocked.
    example: str | None


class HistoryTally(TypedDict):
    changes: int
    # How many of them the policy, as it is written, would have blocked.
    blocked: int
    rules: dict[str, RuleTally]


def recent_history(git: Git) -> History:
    """In a partial clone, this also stops git from fetching what is missing."""
    if resolve(git, "HEAD") is None:
        return History([], [])
    listing = to_text(git.run("rev-list", "--first-parent", f"-{_RECENT + 1}", "--format=%T", "HEAD", "--")).split()
    commits, trees = listing[1::3], listing[2::3]
    if git.config(r"^(remote\..*\.promisor|extensions\.partialclone)$"):
        _do_without_missing(git, commits)
    trees = trees[: next((n for n, tree in enumerate(trees) if tree in git.absent), None)]
    pairs = list(zip(trees[1:], trees, strict=False))
    try:
        return History(commits[: len(pairs)], diff_trees(git, pairs))
    except GateError:
        if not git.absent:
            raise
        # The clone lacks folders as well as files.
        return History([], [])


def _do_without_missing(git: Git, commits: list[str]) -> None:
    git.close()
    # A git from before 2024 ignores GIT_NO_LAZY_FETCH, but cannot fetch when no protocol is allowed.
    git.env.update(GIT_NO_LAZY_FETCH="1", GIT_ALLOW_PROTOCOL="none")
    merged = git.run("rev-list", f"-{_MOST_MERGED}", "HEAD", *(f"^{oid}" for oid in commits[_TRIED:][:1]), "--")
    wanted = merged + "".join(f"{oid}\n" for oid in commits).encode()
    listed = git.run("rev-list", "--objects", "--missing=print", "--quiet", "--no-walk", "--stdin", stdin=wanted)
    git.absent = frozenset(line[1:] for line in to_text(listed).splitlines() if line.startswith("?"))


def try_on_history(
    index: StagedFiles, history: History, policy: Policy, draft: DraftPolicy, progress: Progress | None
) -> HistoryTally:
    """Lower each rule that the team does not keep: more than one in fifty of the latest changes broke it for good."""
    git, recent = index.objects.git, history.commits[:_TRIED]
    plan = Budget(git).plan(recent, history.steps)
    tried: Counter[str] = Counter()
    # For each rule, the files at fault in each change that it would have blocked.
    blocks: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    done = 0
    for done, (commit, judged, faults) in enumerate(_outcomes(index.objects, policy, plan), 1):
        if progress:
            progress("Trying the draft on history", done, len(plan))
        tried.update(judged)
        for finding in faults:
            blocks[finding.rule][commit].add(finding.path or "")
    blocked = {rule.id: len(blocks[rule.id]) for rule in policy.rules}
    lowered = set()
    for rule in policy.rules:
        breaches, tolerated = list(blocks[rule.id].values()), max(_SLIPS, tried[rule.id] / _TOLERATED)
        if len(breaches) > tolerated and rule.is_for_standing_files:
            # A team that went on to mend a fault does keep the rule.
            standing = {each.path for each in failures_today(policy, [rule], index, None, set().union(*breaches))}
            breaches = [paths for paths in breaches if paths & standing]
        if len(breaches) > tolerated:
            lowered.add(rule.id)
    if f"{_MESSAGES}.type-empty" in lowered:
        # Where a message may have no type at all, its other breaches of that form are no faults either.
        lowered |= {rule.id for rule in policy.rules if rule.pack == _MESSAGES and blocked[rule.id]}
    if len(plan) < len(recent):
        draft.notes.append(
            f"the trial's budget covered {len(plan)} of the last {len(recent)} changes; `backtest` has no limit"
        )
    for id in sorted(lowered):
        draft.severities[id] = DraftSeverity(
            "advise", f"it would have blocked {blocked[id]} of the last {done} changes"
        )
    if git.absent:
        draft.notes.append(
            "this partial clone lacks old files and init fetches none, so a rule was tried only where it could be"
        )
    if git.is_shallow and len(history.commits) < _TRIED:
        draft.notes.append(
            "this clone is shallow; after `git fetch --unshallow`, `socratic-gate backtest` tries all history"
        )
    return {
        "changes": done,
        "blocked": len({commit for id in blocks.keys() - lowered for commit in blocks[id]}),
        "rules": {
            rule.id: {"tried": tried[rule.id], "blocked": blocked[rule.id], "example": [None, *blocks[rule.id]][-1]}
            for rule in rules_in_history(policy)
            if rule.blocks
        },
    }


def _outcomes(
    objects: Objects, policy: Policy, plan: Mapping[str, Collection[str]]
) -> Iterator[tuple[str, set[str], list[Finding]]]:
    """For each change, oldest first: the rules that could judge it, and what would have blocked it."""
    git, rules = objects.git, [rule for rule in rules_in_history(policy) if rule.blocks]
    for commit, change, run in replay(Library(objects, policy.types, Cache(None)), policy, list(plan)[::-1]):
        is_whole = not any(side and side[1] in git.absent for delta in change.deltas for side in (delta.old, delta.new))
        chosen = [rule for rule in rules if is_whole or rule.each in ("commit", "branch")]
        chosen = [rule for rule in chosen if rule.pack not in plan[commit.sha]]
        # To learn which other files a change can break, every one would have to be read first.
        run.submission = replace(run.submission, checks_untouched=False)
        is_cut = bool(git.absent) or (git.is_shallow and commit.is_merge)
        # A report would leave out an unknown that echoes another finding, though that one's rule may be lowered.
        failures: list[Failure] = []
        try:
            run.verdict(chosen, failures=failures, explains=WORTH_EXPLAINING)
        except GateError:
            if not is_cut:
                raise
            continue
        findings = [each.finding for each in failures if each.finding and each.finding.blocking]
        faults = [finding for finding in findings if finding.outcome == "fail" or not is_cut]
        undecided = {finding.rule for finding in findings} - {finding.rule for finding in faults}
        yield commit.oid or "", {rule.id for rule in chosen} - undecided, faults
