"""Which of a subject's faults it had before the change. One old fault excuses one, and not two."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.failures import counted_as, total
from socratic_gate.gate.findings.causes import faults_in
from socratic_gate.gate.submissions import EarlierState, is_in_content
from socratic_gate.gate.trailers import subject_at
from socratic_gate.language.faults import Fault, FaultCounts
from socratic_gate.language.terms import Comparison
from socratic_gate.language.trees import Leaf
from socratic_gate.logic.tree import Result
from socratic_gate.policy.checks import Parses
from socratic_gate.policy.model import Check, Rule
from socratic_gate.structs import lazy


class OldFaults:
    """For one rule and one subject. Under `for`, all the subject's items draw on it."""

    def __init__(self, rule: Rule, scope: Scope) -> None:
        self._rule = rule.whole or rule
        self._scope = scope
        # For each earlier state, the faults that have excused none yet. None stands for every fault.
        self._unclaimed: dict[Hashable, FaultCounts | None] = {}
        # The faults that were found to be `existing`, by whether they are counted loosely.
        self._existing: dict[bool, FaultCounts] = {False: Counter(), True: Counter()}

    def are_about(self, rule: Rule, scope: Scope) -> bool:
        """Whether it is a further item of the same subject, by whichever reading it is listed."""
        last = self._scope
        is_same = scope.own_file is last.own_file and scope.own_commit is last.own_commit and scope.tool is last.tool
        return is_same and rule.whole is self._rule

    def is_on_new_line(self, place: object) -> bool:
        return isinstance(place, Excerpt) and place.line in self._added_lines

    @lazy
    def _added_lines(self) -> set[int]:
        return lines_added_to(self._scope.file) if self._scope.own_file else set()

    def outcome_of(self, faults: list[Fault], states: Iterable[EarlierState]) -> str | None:
        """That of the first of these states which had all these faults too."""
        return next((state.outcome for state in states if self._claim_from(state, faults)), None)

    def new_and_old(self, faults: list[Fault], states: Iterable[EarlierState]) -> tuple[list[Fault], list[Fault]]:
        """Nobody is asked to mend the old faults along with a new one."""
        for state in (each for each in states if each.outcome == "existing"):
            # Of several that are alike, the new one is that on a new line.
            old_first = sorted(faults, key=lambda each: self.is_on_new_line(each.place))
            old = {id(each) for each in old_first if not each.reported_in and self._claim_from(state, [each])}
            if 0 < len(old) < len(faults):
                return [each for each in faults if id(each) not in old], [each for each in faults if id(each) in old]
        return faults, []

    def were_at(self, faults: list[Fault], commits: list[Commit]) -> bool:
        """Whether each of the faults was there at one of these commits of the branch."""
        key = tuple(commits)
        if key not in self._unclaimed:
            had: FaultCounts = Counter()
            for earlier in filter(None, (subject_at(self._scope, commit) for commit in commits)):
                had |= _counts(self._faults_at(earlier))
            self._unclaimed[key] = had
        return _claim(_counts(faults), self._unclaimed[key] or Counter())

    def _claim_from(self, state: EarlierState, faults: list[Fault]) -> bool:
        if not all(state.answers_for(fault.leaf) for fault in faults):
            return False
        if state.scope is None:
            return True
        # Text that cannot be read may have gained anything, so it is an old fault only while it is unchanged.
        by_text = self._rule.allows_existing and state.outcome == "existing"
        key = _identity(state.scope) if not state.is_loose else None, by_text
        if key not in self._unclaimed:
            self._unclaimed[key] = self._counts_in(state, state.scope, faults, by_text)
        unclaimed, counts = self._unclaimed[key], _counts(faults, state.is_loose, by_text)
        if unclaimed is None:
            return True
        if state.outcome != "existing":
            return _claim(counts, unclaimed)
        # The versions of one file hold the same old faults, so what one has excused is gone from the others too.
        spent = self._existing[state.is_loose]
        if not unclaimed or any(spent[each] + count > unclaimed[each] for each, count in counts.items()):
            return False
        for loosely, existing in self._existing.items():
            existing.update(_counts(faults, loosely, by_text))
        return True

    def _counts_in(self, state: EarlierState, scope: Scope, now: list[Fault], by_text: bool) -> FaultCounts | None:
        """None if any fault may have been there, hidden by a header that could not be read."""
        old = self._faults_at(scope)
        if state.old_version and _counts(old) <= _counts(self._faults_at(state.old_version)):
            return Counter()
        was_unreadable = state.is_loose and old and all(map(_is_broken_file, old))
        # An edit that mends one mistake may bring the next to light. One that mends none is no such step.
        if was_unreadable and not (by_text and _counts(old) & _counts(now)):
            return None
        return _counts(old, state.is_loose, by_text)

    def _faults_at(self, scope: Scope) -> list[Fault]:
        result = self._rule.evaluate(scope)
        return [] if self._rule.is_met_by(result) else faults_in(self._rule, result)


def lines_added_to(file: File) -> set[int]:
    with suppress(Unknown):
        return {line.line for line in file.added_lines}
    return set()


def _identity(earlier: Scope) -> Hashable:
    """Each item of a subject asks for its earlier states anew, and gets other objects for the same files."""
    head = earlier.change.head
    return head.tree, id(head.overlay) if head.overlay else None, earlier.file.delta


def _claim(counts: FaultCounts, unclaimed: FaultCounts) -> bool:
    """Take some faults from the old ones, if all are there."""
    if not unclaimed or any(count > unclaimed[each] for each, count in counts.items()):
        return False
    unclaimed.subtract(counts)
    return True


def _counts(faults: Sequence[Fault], loosely: bool = False, by_text: bool = False) -> FaultCounts:
    def counted(fault: Fault) -> FaultCounts:
        leaf = fault.leaf
        if by_text and isinstance(leaf.evidence, Unknown) and leaf.evidence.unread:
            return counted_as(leaf, str(leaf.evidence.unread))
        if by_text and not loosely and isinstance(leaf.node, Parses):
            return counted_as(leaf, [fault.counts, leaf.scope.file.doc.unread])
        return counted_as(leaf, None) if loosely and _is_gradual(leaf) else fault.counts

    return total(map(counted, faults))


def _is_broken_file(fault: Fault) -> bool:
    return fault.about is not None and not fault.about[1] and is_in_content(fault.leaf)


def _is_gradual(leaf: Result) -> bool:
    """Whether a fault is mended a little at a time, so that its values change while it lasts."""
    node = leaf.node
    if isinstance(node, Leaf):
        return isinstance(node.term, Comparison) and node.term.sign in ("<", "<=", ">", ">=")
    return isinstance(node, Check) and node.is_gradual
