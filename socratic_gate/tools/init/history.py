"""As much recent history as this clone holds, and how a draft would have fared on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.documents.library import Library, Progress
from socratic_gate.evidence.git.diffs import Delta, diff_trees
from socratic_gate.evidence.git.history import resolve
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.gate.layers import cache_of
from socratic_gate.policy.model import Policy
from socratic_gate.structs import replace
from socratic_gate.tools.backtest.replay import WORTH_EXPLAINING, replay, rules_in_history
from socratic_gate.tools.init.draft import DraftPolicy, DraftSeverity
from socratic_gate.tools.init.survey import Survey

_RECENT = 1500
_TRIED = 200
_TOLERATED = 50
_MOST_MERGED = 5000
_LARGE = 5000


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


def cache_for(git: Git) -> Cache:
    """What is worked out while files are missing must not be kept for a check that would fetch them."""
    return Cache(None) if git.absent else cache_of(git)


def try_on_history(
    survey: Survey, history: History, policy: Policy, draft: DraftPolicy, progress: Progress | None
) -> HistoryTally:
    """Lower each rule that would have blocked more than one in fifty of the latest changes."""
    git, is_large = survey.git, len(survey.files) > _LARGE
    commits = history.commits[:_TRIED][::-1]
    tried: Counter[str] = Counter()
    blocks: list[set[str]] = []
    examples: dict[str, str] = {}
    for commit, judged, blocking in _outcomes(git, policy, commits, is_large):
        if progress:
            progress("Trying the draft on history", len(blocks), len(commits))
        tried.update(judged)
        blocks.append(blocking)
        examples.update(dict.fromkeys(blocking, commit))
    blocked = Counter(id for blocking in blocks for id in blocking)
    # In a short history, one change alone says too little.
    lowered = {id for id, count in blocked.items() if count > max(1, tried[id] / _TOLERATED)}
    for id in sorted(lowered):
        draft.severities[id] = DraftSeverity(
            "advise", f"it would have blocked {blocked[id]} of the last {tried[id]} changes"
        )
    if git.absent:
        draft.notes.append(
            "this partial clone lacks old files and init fetches none, so a rule was tried only where it could be"
        )
    if git.is_shallow and len(commits) < _TRIED:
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


def _outcomes(git: Git, policy: Policy, commits: list[str], is_large: bool) -> Iterator[tuple[str, set[str], set[str]]]:
    """For each change: the rules that could judge it, and those that would have blocked it."""
    rules = [rule for rule in rules_in_history(policy) if rule.blocks]
    for commit, change, run in replay(Library(Objects(git), policy.types, cache_for(git)), policy, commits):
        is_whole = not any(side and side[1] in git.absent for delta in change.deltas for side in (delta.old, delta.new))
        chosen = [rule for rule in rules if is_whole or rule.each in ("commit", "branch")]
        if is_large and all(delta.new and delta.path == delta.old_path for delta in change.deltas):
            # Finding dependents would read every file again, and an edit in place seldom breaks them.
            run.submission = replace(run.submission, checks_untouched=False)
        is_cut = bool(git.absent) or (git.is_shallow and commit.is_merge)
        try:
            findings = [
                finding for finding in run.verdict(chosen, explains=WORTH_EXPLAINING).findings if finding.blocking
            ]
        except GateError:
            if not is_cut:
                raise
            continue
        blocking = {finding.rule for finding in findings if finding.outcome == "fail" or not is_cut}
        undecided = {finding.rule for finding in findings} - blocking
        yield commit.oid or "", {rule.id for rule in chosen} - undecided, blocking
