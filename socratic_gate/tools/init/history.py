"""As much recent history as this clone holds, and how a draft would have fared on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypedDict

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.documents.library import Library, Progress
from socratic_gate.evidence.git.commits import Commit, read_commits
from socratic_gate.evidence.git.diffs import Delta, diff_trees
from socratic_gate.evidence.git.history import resolve
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.policy.model import Policy
from socratic_gate.report.lines import count_of
from socratic_gate.structs import replace
from socratic_gate.tools.backtest.replay import WORTH_EXPLAINING, replay, rules_in_history
from socratic_gate.tools.init.draft import DraftPolicy, DraftSeverity

_RECENT = 1500
_TRIED = 200
_TOLERATED = 50
_MOST_MERGED = 5000
# So many breaches are no habit, however short the history.
_SLIPS = 2
# The work of a replay, in units of about a millisecond.
_BUDGET = 2000.0
_PER_CHANGE, _PER_MERGED_COMMIT, _PER_FILE = 2, 4, 1
_PER_KILOBYTE = {"md": 1}
_PER_KILOBYTE_SCANNED = 0.02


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
    objects: Objects,
    history: History,
    policy: Policy,
    failing_today: Mapping[str, set[str]],
    draft: DraftPolicy,
    progress: Progress | None,
) -> HistoryTally:
    """Lower each rule that the team does not keep: more than one in fifty of the latest changes broke it for good."""
    git = objects.git
    commits = _within_budget(objects, history, draft.notes)[::-1]
    of_files = {rule.id for rule in policy.rules if rule.is_for_standing_files}
    tried: Counter[str] = Counter()
    unmended: Counter[str] = Counter()
    blocks: list[set[str]] = []
    examples: dict[str, str] = {}
    for commit, judged, faults in _outcomes(objects, policy, commits):
        if progress:
            progress("Trying the draft on history", len(blocks), len(commits))
        tried.update(judged)
        blocks.append({id for id, _ in faults})
        examples.update(dict.fromkeys(blocks[-1], commit))
        # A team that went on to mend a fault does keep the rule.
        unmended.update({id for id, path in faults if id not in of_files or path in failing_today.get(id, ())})
    blocked = Counter(id for blocking in blocks for id in blocking)
    lowered = {id for id, count in unmended.items() if count > max(_SLIPS, tried[id] / _TOLERATED)}
    for id in sorted(lowered):
        draft.severities[id] = DraftSeverity(
            "advise", f"it would have blocked {blocked[id]} of the last {tried[id]} changes"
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
        "changes": len(blocks),
        "blocked": sum(not blocking <= lowered for blocking in blocks),
        "rules": {
            rule.id: {"tried": tried[rule.id], "blocked": blocked[rule.id], "example": examples.get(rule.id)}
            for rule in rules_in_history(policy)
            if rule.blocks
        },
    }


def _within_budget(objects: Objects, history: History, notes: list[str]) -> list[str]:
    """The latest changes that there is time for. The cost is told from history alone, so two runs agree."""
    chosen: list[str] = []
    left, too_large = _BUDGET, 0
    for commit, step in zip(read_commits(objects.git, history.commits[:_TRIED]), history.steps, strict=False):
        cost = _cost_of(objects, commit, step)
        if cost > _BUDGET / 4:
            too_large += 1
        elif (left := left - cost) < 0:
            notes.append(
                f"the trial of history reached its budget after {count_of(len(chosen), 'change')}; "
                "`socratic-gate backtest` goes further"
            )
            break
        else:
            chosen.append(commit.sha)
    if too_large:
        notes.append(f"the trial of history passed over {count_of(too_large, 'very large change')}")
    return chosen


def _cost_of(objects: Objects, commit: Commit, step: list[Delta]) -> float:
    git = objects.git
    merged = (
        int(git.line("rev-list", "--count", f"{commit.parents[0]}..{commit.sha}", "--") or 0) if commit.is_merge else 0
    )
    cost: float = _PER_CHANGE + _PER_MERGED_COMMIT * merged + _PER_FILE * len(step)
    for delta in step if cost < _BUDGET else ():
        size = git.size(delta.new[1]) if delta.new else 0
        cost += (size or 0) / 1000 * _PER_KILOBYTE.get(delta.path.rpartition(".")[2], _PER_KILOBYTE_SCANNED)
    return cost


def _outcomes(
    objects: Objects, policy: Policy, commits: list[str]
) -> Iterator[tuple[str, set[str], set[tuple[str, str | None]]]]:
    """For each change: the rules that could judge it, and those that would have blocked it, each with the file."""
    git, rules = objects.git, [rule for rule in rules_in_history(policy) if rule.blocks]
    for commit, change, run in replay(Library(objects, policy.types, Cache(None)), policy, commits):
        is_whole = not any(side and side[1] in git.absent for delta in change.deltas for side in (delta.old, delta.new))
        chosen = [rule for rule in rules if is_whole or rule.each in ("commit", "branch")]
        # To learn which other files a change can break, every one would have to be read first.
        run.submission = replace(run.submission, checks_untouched=False)
        is_cut = bool(git.absent) or (git.is_shallow and commit.is_merge)
        try:
            findings = [each for each in run.verdict(chosen, explains=WORTH_EXPLAINING).findings if each.blocking]
        except GateError:
            if not is_cut:
                raise
            continue
        faults = {(finding.rule, finding.path) for finding in findings if finding.outcome == "fail" or not is_cut}
        undecided = {finding.rule for finding in findings} - {id for id, _ in faults}
        yield commit.oid or "", {rule.id for rule in chosen} - undecided, faults
