"""The honest ways past a failing rule: a waiver in the policy, or for `confirm`, the author's recorded word."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import combinations

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.git.diffs import Delta, overlay, touched_paths
from socratic_gate.evidence.git.objects import from_root
from socratic_gate.evidence.scope import Scope
from socratic_gate.gate.trailers import commits_after
from socratic_gate.logic.tree import Result
from socratic_gate.policy.model import Policy, Rule, Waiver
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.globs import compile_globs

_WARNING_DAYS = 7
# Each set of waivers costs an evaluation.
MOST_COMBINED = 6


class Excuse(NamedTuple):
    # waived, deferred, or "" where it no longer holds.
    outcome: str
    text: str
    warning: str = ""


def excuse_for(
    policy: Policy,
    rule: Rule,
    scope: Scope,
    at_fault: Scope,
    may_yet_pass: Callable[[Result], bool],
    were_there: Callable[[list[Commit]], bool],
) -> Excuse | None:
    """`may_yet_pass` tells whether a result only waits for evidence that a later gate will have.

    `at_fault` is the subject, or the file in which a command has found the fault. That is what must be waived.
    `were_there` tells whether each of the faults was there at one of some commits.
    """
    # The last to expire come first.
    waivers = sorted((each for each in policy.waivers if rule.id in each.rules), key=lambda each: each.expires)[::-1]
    # Where the repository's name is known, a floor has dropped the waivers that are for others.
    unplaced = [waiver for waiver in waivers if waiver.repositories and not policy.origin.repository]
    waivers = [waiver for waiver in waivers if waiver not in unplaced]
    in_force = [waiver for waiver in waivers if _days_left(waiver, scope) >= 0]
    excuse = _waived(rule, at_fault, in_force, may_yet_pass)
    if excuse is None and rule.severity == "confirm":
        excuse = _acknowledged(rule, scope, were_there)
    if excuse is None and len(in_force) < len(waivers):
        # Only to say that one has expired.
        excuse = _waived(rule, at_fault, waivers, lambda result: False)
    if excuse is None and (chosen := next(_choices(unplaced, at_fault), None)):
        lack = "this one's name is not known: give --repository" if policy.origin.floor else "it is not in a floor"
        return Excuse("", f"its waiver at {chosen[0].at} is only for some repositories, and {lack}")
    return excuse


def _days_left(waiver: Waiver, scope: Scope) -> int:
    return (date.fromisoformat(waiver.expires) - scope.shared.now.when.date()).days


def _waived(rule: Rule, scope: Scope, waivers: list[Waiver], may_yet_pass: Callable[[Result], bool]) -> Excuse | None:
    waiting = None
    for chosen in _choices(waivers, scope):
        if not chosen[0].paths:
            is_enough = True
        elif scope.own_file:
            is_enough = _covers(chosen, scope.file.moved or scope.file.delta, scope.shared.library.folder)
        else:
            rest = _without(chosen, scope.change)
            result = (rule.whole or rule).evaluate(Scope(scope.shared, rest, None, scope.own_commit, scope.tool))
            # A commit or a branch that holds nothing else would not have been made.
            is_enough = rule.is_met_by(result) or (not rest.files and rule.each in ("commit", "branch"))
            if not is_enough and may_yet_pass(result):
                waiting = Excuse("deferred", "what is not waived may yet pass")
        if is_enough:
            return _excuse(rule, chosen, _days_left(chosen[-1], scope))
    return waiting


def _choices(waivers: list[Waiver], scope: Scope) -> Iterator[Sequence[Waiver]]:
    """Each waiver that bears on the subject, and then several together. In each set, the last ends first."""

    def bears(waiver: Waiver) -> bool:
        if scope.own_file:
            deltas = [scope.file.moved or scope.file.delta]
        else:
            deltas = [file.delta for file in scope.change.files]
        paths = (from_root(scope.shared.library.folder, path) for path in touched_paths(deltas))
        return any(map(compile_globs(tuple(waiver.paths)).match, paths))

    bearing = [waiver for waiver in waivers if not waiver.paths or bears(waiver)]
    yield from ([waiver] for waiver in bearing)
    partial = [waiver for waiver in bearing if waiver.paths]
    for size in range(2, len(partial) + 1) if len(partial) <= MOST_COMBINED else [len(partial)]:
        yield from combinations(partial, size)


def _covers(waivers: Sequence[Waiver], delta: Delta, folder: str) -> bool:
    """A rename needs both its paths waived."""
    globs = [compile_globs(tuple(waiver.paths)) for waiver in waivers]
    return all(any(each.match(from_root(folder, path)) for each in globs) for path in (delta.path, delta.old_path))


def _without(waivers: Sequence[Waiver], change: Change) -> Change:
    """The change, had it left the waived paths alone."""
    waived = {delta for delta in change.deltas if _covers(waivers, delta, change.library.folder)}
    undone = overlay([Delta(delta.old_path, delta.old, delta.path, delta.new) for delta in waived])
    head = change.head.with_entries(undone)
    rest = [delta for delta in change.deltas if delta not in waived]
    return Change(change.library, change.base, head, rest, change.touched)


def _excuse(rule: Rule, waivers: Sequence[Waiver], days: int) -> Excuse:
    first_to_end = waivers[-1]
    at, expires = first_to_end.at, first_to_end.expires
    if days < 0:
        return Excuse("", f"its waiver at {at} expired on {expires} ({first_to_end.reason})")
    left = "today" if days == 0 else "tomorrow" if days == 1 else f"in {days} days"
    warning = f"the waiver of {rule.id} at {at} expires {left}, on {expires}" if days <= _WARNING_DAYS else ""
    text = "; ".join(f"waived until {waiver.expires} at {waiver.at}: {waiver.reason}" for waiver in waivers)
    return Excuse("waived", text, warning)


def _acknowledged(rule: Rule, scope: Scope, were_there: Callable[[list[Commit]], bool]) -> Excuse | None:
    reasons: dict[Commit, str] = {}
    refused = None
    for commit in reversed(scope.commits):
        for reason in _reasons_given(rule, commit):
            if reason.strip(" -:"):
                reasons.setdefault(commit, reason)
            else:
                refused = Excuse("", "its Gate-Waive trailer gives no reason, so it does not count")
    if reasons:
        latest, reason = next(iter(reasons.items()))
        # A fault in one commit's version of a file is there in the history of every later commit.
        is_past = (
            scope.own_file and scope.own_commit and scope.own_commit not in commits_after(scope.shared.branch, reasons)
        )
        if latest is scope.commits[-1] or is_past or were_there(list(reasons)):
            return Excuse("waived", f"acknowledged by Gate-Waive: {reason}")
        since = f"the Gate-Waive trailer of commit {latest.label()} answers only for what was there then"
        refused = refused or Excuse("", f"{since}, and this came later; an empty commit can carry a new one")
    if scope.shared.message_follows:
        return Excuse("deferred", "the commit message may acknowledge it")
    return refused


def _reasons_given(rule: Rule, commit: Commit) -> Iterator[str]:
    # A folder's name, which starts the id of its rules, may have spaces.
    count = rule.id.count(" ") + 1
    for value in commit.trailers("Gate-Waive") if commit.written is not None else ():
        words = value.split(None, count)
        if " ".join(words[:count]).rstrip(":") == rule.id:
            yield "".join(words[count:])
