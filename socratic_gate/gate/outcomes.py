"""What becomes of a rule that did not pass: its outcome, and whether it is reported."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.git.objects import from_root
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Ambiguous, Unknown
from socratic_gate.gate.excuses import excuse_for
from socratic_gate.gate.failures import Failure, counted_as, total
from socratic_gate.gate.findings.builder import finding_for
from socratic_gate.gate.findings.causes import faults_in
from socratic_gate.gate.findings.places import item_spot
from socratic_gate.gate.results import Finding
from socratic_gate.gate.secrets import without_secrets
from socratic_gate.gate.subjects.untouched import breaking_deltas
from socratic_gate.gate.submissions import EarlierState, Submission, Untouched, is_in_content
from socratic_gate.gate.trailers import subject_at
from socratic_gate.language.faults import Fault, FaultCounts
from socratic_gate.language.terms import Comparison
from socratic_gate.language.trees import Leaf
from socratic_gate.logic.repair import repairs
from socratic_gate.logic.tree import Result
from socratic_gate.policy.checks import Parses
from socratic_gate.policy.model import Check, Policy, Rule
from socratic_gate.reads import Reads
from socratic_gate.structs import NamedTuple, replace

# What a forge rewrites when it makes commits of a pull request.
_REMADE = Reads(commit=True, message=True, beyond_subject=True, signature=True, attestation=True)


class _Reported(NamedTuple):
    finding: Finding
    # The faults that the finding reports, and for an unknown those that caused it; None if there are others.
    covers: set[tuple[str, str]]
    caused_by: set[tuple[str, str]] | None
    order: tuple[int, str]


class Outcomes:
    def __init__(
        self, policy: Policy, submission: Submission, failures: list[Failure] | None, explains: Collection[str]
    ) -> None:
        self._failures = failures
        self._explains = explains
        self.policy = policy
        self.submission = submission
        self._entries: list[_Reported] = []
        self._commit_ranks: dict[str | None, int] = {}
        self._not_applying: set[str] = set()
        self._warnings: set[str] = set()
        # The file of each failure so far, by its rule and path.
        self._failed: dict[tuple[str, str | None], File | None] = {}
        self._left_to_pull_request: set[str] = set()
        # The subject in hand, and the faults of each of its earlier states that no item has yet been excused by.
        # None stands for every fault.
        self._subject: tuple[str, object] = "", None
        self._unclaimed: dict[Hashable, FaultCounts | None] = {}
        # Its faults that were found to be `existing`, as they are counted strictly and loosely.
        self._existing: tuple[FaultCounts, FaultCounts] = Counter(), Counter()
        self._added_lines: tuple[File | None, set[int]] = None, set()
        # Which entry reports each failure of a command that ran for many files.
        self._entry_of_run: dict[str, int] = {}

    def is_likely_new(self, rule: Rule, scope: Scope) -> bool:
        """Whether it is an item on a new line, which must not take the excuse of an old one that is like it."""
        if not (rule.whole and scope.own_file and scope.own_file.delta.old):
            return False
        may_be_old = rule.allows_existing or self.submission.trigger.gate == "write"
        return may_be_old and self._is_on_new_line(item_spot(rule, scope), scope)

    def _is_on_new_line(self, place: object, scope: Scope) -> bool:
        if not (scope.own_file and isinstance(place, Excerpt)):
            return False
        if self._added_lines[0] is not scope.own_file:
            self._added_lines = scope.own_file, set()
            with suppress(Unknown):
                self._added_lines[1].update(line.line for line in scope.own_file.added_lines)
        return place.line in self._added_lines[1]

    def add(self, rule: Rule, result: Result, untouched: Untouched | None) -> str:
        decided = rule.is_failed_by(result)
        outcome = "fail" if decided else "unknown"
        trigger, scope = self.submission.trigger, result.scope
        if rule.whole is None or rule.id != self._subject[0] or scope.known is not self._subject[1]:
            # The items of one subject share what is known of it.
            self._subject, self._unclaimed, self._existing = (rule.id, scope.known), {}, (Counter(), Counter())
        if trigger.lacks and _may_pass(rule, result, partial(_is_lacking, trigger.lacks)):
            if not untouched:
                self._not_applying.add(rule.id)
            return "pass"
        if trigger.is_remade and (rule.severity == "confirm" or _may_pass(rule, result, _is_remade)):
            self._left_to_pull_request.add(rule.id)
            return "pass"
        faults = faults_in(rule, result)
        if untouched and self._is_no_news(rule, scope, faults, untouched):
            return "pass"
        may_yet_pass, doubt = self._may_yet_pass(rule, result), ""
        if decided and not may_yet_pass and any(fault.reported_in for fault in faults):
            due, otherwise, doubt = self._without_old_problems(rule, scope, faults)
            if not due:
                return self._report(rule, result, untouched, otherwise, faults, decided, [], "")
            faults = due
        settled = [fault for fault in faults if not self._is_yet_to_come(fault.leaf)]
        is_changed = untouched is None or untouched.is_part_of_change
        may_be_old = settled and is_changed and not any(fault.reported_in for fault in faults)
        earlier = self.submission.before_changed(rule, scope) if may_be_old else ()
        old_faults: list[Fault] = []
        if may_yet_pass:
            outcome = "deferred"
        elif old := self._was_so_before(rule, settled, earlier):
            # An old fault beside a leaf that is still pending may yet turn out to be the only one.
            outcome = old if len(settled) == len(faults) or trigger.is_last else "deferred"
        elif is_changed and rule.whole is None and len(faults) > 1 and not all(each.reported_in for each in faults):
            faults, old_faults = self._new_and_old(rule, scope, faults)
        if outcome == "pass":
            return outcome
        # Each problem that a command reported is a finding of its own, and can be waived alone.
        parts = [[fault] for fault in faults if fault.reported_in] if outcome == "fail" else []
        rest = [fault for fault in faults if not (parts and fault.reported_in)]
        if rest or not parts:
            parts.append(rest)
        outcomes = [self._report(rule, result, untouched, outcome, part, decided, old_faults, doubt) for part in parts]
        return outcome if outcome in outcomes else outcomes[0]

    def _without_old_problems(self, rule: Rule, scope: Scope, faults: list[Fault]) -> tuple[list[Fault], str, str]:
        """The faults that are due, the outcome if none is, and why an old problem may be among them."""
        from socratic_gate.gate.old_problems import old_problems

        answers_for = self.submission.answers_for_problem
        answered = [each for each in faults if not each.reported_in or answers_for(each.reported_in.path)]
        due, doubt = answered, ""
        for since in self.submission.since_old_problems(rule, scope):
            old, unknown = old_problems(scope, answered, since)
            if unknown and unknown.kind == "pending":
                return [each for each in answered if not each.reported_in], "deferred", ""
            if len(answered) - len(old) <= len(due):
                excused = set(map(id, old))
                due = [each for each in answered if id(each) not in excused]
                doubt = f"this may be an old problem, but on the old version {unknown}" if unknown else ""
            if not due:
                break
        return due, "existing" if len(answered) == len(faults) else "deferred", doubt

    def _report(
        self,
        rule: Rule,
        result: Result,
        untouched: Untouched | None,
        outcome: str,
        faults: list[Fault],
        decided: bool,
        old_faults: list[Fault],
        doubt: str,
    ) -> str:
        scope, excuse = result.scope, None
        file = faults[0].reported_in if len(faults) == 1 else None
        at_fault = _scope_at(file, scope)
        advice = _advice(rule, result, file)
        if advice and outcome in ("fail", "unknown") and advice.sure is not True:
            may_yet_be_advice = not self.submission.trigger.is_last and _may_hold(rule, advice, _awaits)
            outcome = "deferred" if may_yet_be_advice else outcome
        were_there = partial(self._were_there, rule, scope, faults)
        if outcome in ("fail", "unknown") and (
            excuse := excuse_for(self.policy, rule, scope, at_fault, partial(self._may_yet_pass, rule), were_there)
        ):
            outcome = excuse.outcome or outcome
            if excuse.warning:
                self._warnings.add(excuse.warning)
        if outcome in ("fail", "unknown") and not scope.own_commit:
            self._failed[rule.id, scope.own_file.path if scope.own_file else None] = scope.own_file
        if outcome not in self._explains:
            self._keep_failure(rule, scope, outcome, faults, None)
            return outcome
        broken_by = (
            (untouched.broken_by or breaking_deltas(rule, scope, self.submission.last_step)) if untouched else []
        )
        if advice and advice.sure is True:
            rule = replace(rule, severity="advise")
        finding = finding_for(rule, result, outcome, faults, not decided, broken_by, self.policy.rules, old_faults)
        finding = finding._replace(excuse=excuse.text if excuse else doubt or None, floor=self.policy.origin.floor)
        self._add_entry(finding, faults, scope, not decided)
        self._keep_failure(rule, scope, outcome, faults, finding)
        return outcome

    def _keep_failure(
        self, rule: Rule, scope: Scope, outcome: str, faults: list[Fault], finding: Finding | None
    ) -> None:
        if self._failures is None:
            return
        file, commit = scope.own_file, scope.own_commit
        stands = file is not None and file.delta.new is not None and commit is None
        # No edit is made for a fault that the rule may not mean.
        stands = stands and not (faults and all(isinstance(each.leaf.evidence, Ambiguous) for each in faults))
        folder = self.policy.folder
        where = from_root(folder, file.path) if file else None, commit.oid if commit else None
        has_slips = any(isinstance(each.leaf.node, Check) and each.leaf.node.finds_slips for each in faults)
        reported_in = [from_root(folder, each.reported_in.path) for each in faults if each.reported_in]
        self._failures.append(
            Failure(rule, outcome, _counts(faults), *where, scope if stands else None, has_slips, finding, reported_in)
        )

    def notes(self) -> list[str]:
        notes = sorted(self._warnings)
        if self._not_applying:
            lacks = self.submission.trigger.lacks
            names = (("pull request", lacks.pr), ("branch name", lacks.branch_name))
            missing = " or ".join(name for name, is_lacking in names if is_lacking)
            notes.insert(0, f"not applying, as there is no {missing} here: {', '.join(sorted(self._not_applying))}")
        if left := ", ".join(sorted(self._left_to_pull_request)):
            notes.append(f"left to the pull request's own check, as its commits are not at hand: {left}")
        return notes

    def findings(self) -> list[Finding]:
        """In a stable order, without unknowns that only echo another finding on the same file."""
        reported: dict[tuple[str, str], bool] = {}
        for entry in self._entries:
            for covered in entry.covers:
                reported[covered] = reported.get(covered, False) or entry.finding.blocking

        def is_echo(entry: _Reported) -> bool:
            # A finding that blocks is never folded into one that does not.
            return bool(entry.caused_by) and all(
                covered in reported
                and covered not in entry.covers
                and (reported[covered] or not entry.finding.blocking)
                for covered in entry.caused_by or ()
            )

        kept = [entry for entry in self._entries if not is_echo(entry)]
        kept.sort(key=lambda entry: (entry.order, entry.finding.line or 0, entry.finding.rule))
        # Only now is it known which words are secrets.
        safe = {id(entry.finding): without_secrets(entry.finding).from_root(self.policy.folder) for entry in kept}
        if self._failures:
            self._failures[:] = [
                replace(each, finding=safe.get(id(each.finding), each.finding)) for each in self._failures
            ]
        return list(safe.values())

    def _may_yet_pass(self, rule: Rule, result: Result) -> bool:
        if self.submission.trigger.is_last:
            return False
        may_change = self.submission.may_yet_change(rule, result)
        return _may_pass(rule, result, lambda leaf: _awaits(leaf) or may_change(leaf))

    def _is_yet_to_come(self, leaf: Result) -> bool:
        trigger = self.submission.trigger
        return _is_lacking(trigger.lacks, leaf) if trigger.is_last else _awaits(leaf)

    def _is_no_news(self, rule: Rule, scope: Scope, faults: list[Fault], untouched: Untouched) -> bool:
        """Whether an untouched file's failure is one that this change does not answer for, or is reported already."""
        if (
            not untouched.is_part_of_change
            and self._failed.get((rule.id, scope.file.path), scope.file) is not scope.file
        ):
            return True
        return bool(self._was_so_before(rule, faults, self.submission.before_untouched(rule, scope, untouched)))

    def _was_so_before(self, rule: Rule, faults: list[Fault], states: Iterable[EarlierState]) -> str | None:
        """The outcome that the first of these states gives, in which the rule had all these faults too."""
        for state in states:
            if all(state.answers_for(fault.leaf) for fault in faults) and self._had(state, rule, faults):
                return state.outcome
        return None

    def _new_and_old(self, rule: Rule, scope: Scope, faults: list[Fault]) -> tuple[list[Fault], list[Fault]]:
        """Nobody is asked to mend the old faults along with a new one."""
        for state in (each for each in self.submission.before_changed(rule, scope) if each.outcome == "existing"):
            # Of several that are alike, the new one is that on a new line.
            in_turn = sorted(faults, key=lambda each: self._is_on_new_line(each.place, scope))
            old = {id(each) for each in in_turn if not each.reported_in and self._was_so_before(rule, [each], [state])}
            if 0 < len(old) < len(faults):
                return [each for each in faults if id(each) not in old], [each for each in faults if id(each) in old]
        return faults, []

    def _had(self, state: EarlierState, rule: Rule, faults: list[Fault]) -> bool:
        scope, rule = state.scope, rule.whole or rule
        if scope is None:
            return True
        head = scope.change.head
        key = None if state.is_loose else (head.tree, id(head.overlay) if head.overlay else None, scope.file.delta)
        # Text that cannot be read may have gained anything, so it is an old fault only while it is unchanged.
        by_text = rule.allows_existing and state.outcome == "existing"
        if (key, by_text) not in self._unclaimed:
            old = _faults_at(scope, rule)
            if state.old_version and _counts(old) <= _counts(_faults_at(state.old_version, rule)):
                old = []
            # Whatever a broken header hid was already there.
            hides_all = state.is_loose and old and all(_is_broken_file(fault) for fault in old)
            if hides_all and by_text:
                # An edit that mends one mistake may bring the next to light. One that mends none is no such step.
                hides_all = not _counts(old) & _counts(faults)
            self._unclaimed[key, by_text] = None if hides_all else _counts(old, state.is_loose, by_text)
        unclaimed = self._unclaimed[key, by_text]
        if unclaimed is None or state.outcome != "existing":
            return unclaimed is None or _claim(_counts(faults, state.is_loose, by_text), unclaimed)
        # The versions of one file hold the same old faults, so what one has excused is gone from the others too.
        counts, spent = _counts(faults, state.is_loose, by_text), self._existing[state.is_loose]
        if not unclaimed or any(spent[each] + count > unclaimed[each] for each, count in counts.items()):
            return False
        for loosely in (False, True):
            self._existing[loosely].update(_counts(faults, loosely, by_text))
        return True

    def _were_there(self, rule: Rule, scope: Scope, faults: list[Fault], commits: list[Commit]) -> bool:
        rule, key = rule.whole or rule, tuple(commits)
        if key not in self._unclaimed:
            had: FaultCounts = Counter()
            for earlier in filter(None, (subject_at(scope, commit) for commit in commits)):
                if not rule.is_met_by(result := rule.evaluate(earlier)):
                    had |= _counts(faults_in(rule, result))
            self._unclaimed[key] = had
        return _claim(_counts(faults), self._unclaimed[key] or Counter())

    def _add_entry(self, finding: Finding, faults: list[Fault], scope: Scope, is_unknown: bool) -> None:
        commit, path = scope.own_commit, scope.own_file.path if scope.own_file else None
        covers = {(fault.leaf.scope.file.path, key) for fault in faults for key in fault.covers}
        abouts = {fault.about for fault in faults}
        same_file = is_unknown and all(about and about[0] == path for about in abouts)
        echoes = set(filter(None, abouts)) if same_file else None
        rank = self._commit_ranks.setdefault(commit.oid, len(self._commit_ranks)) if commit else 1 << 60
        shown_at = finding.path if any(fault.reported_in for fault in faults) else path
        entry = _Reported(finding, covers, echoes, (rank, shown_at or ""))
        if scope.covered and all(fault.leaf.node.reads.commands and not fault.reported_in for fault in faults):
            # One run for many files failed as a whole, so it is said once, and blamed on none of them.
            key = repr(
                (
                    finding.rule,
                    finding.commit,
                    finding.outcome,
                    finding.severity,
                    finding.message,
                    [each.text for each in faults],
                )
            )
            first = self._entry_of_run.setdefault(key, len(self._entries))
            if first < len(self._entries):
                self._entries[first] = entry._replace(finding=finding._replace(path=None), order=(rank, ""))
                return
        self._entries.append(entry)


def _faults_at(scope: Scope, rule: Rule) -> list[Fault]:
    result = rule.evaluate(scope)
    return [] if rule.is_met_by(result) else faults_in(rule, result)


def _scope_at(file: File | None, scope: Scope) -> Scope:
    """A problem that a command reported is judged at its own file, whichever subject carried it."""
    if file is None or (scope.own_file and scope.own_file.path == file.path):
        return scope
    at_file = Scope(scope.shared, scope.change, file, scope.own_commit)
    at_file.variables, at_file.ambiguities, at_file.otherwise = scope.variables, scope.ambiguities, scope.otherwise
    return at_file


def _by_each_reading(rule: Rule, result: Result) -> Iterator[Result]:
    """The results that stand in the way of a pass."""
    if not isinstance(result.evidence, Ambiguous):
        yield result
    yield from rule.failures_by_other_readings(result.scope)


def _advice(rule: Rule, result: Result, file: File | None) -> Result | None:
    """What `advise_when` says. It has to hold by each reading that does not pass."""
    if rule.advise_when is None or not rule.blocks:
        return None
    advice = [rule.advise_when.evaluate(_scope_at(file, each.scope)) for each in _by_each_reading(rule, result)]
    return min(advice, key=lambda each: each.sure is True)


def _awaits(leaf: Result) -> bool:
    return isinstance(leaf.evidence, Unknown) and leaf.evidence.kind == "pending"


def _is_lacking(lacks: Reads, leaf: Result) -> bool:
    return _awaits(leaf) and leaf.node.reads.overlaps(lacks)


def _is_remade(leaf: Result) -> bool:
    return leaf.node.reads.overlaps(_REMADE)


def _may_pass(rule: Rule, result: Result, is_open: Callable[[Result], bool]) -> bool:
    """Whether some values of the open leaves would pass the rule."""
    return all(_may_hold(rule, each, is_open) for each in _by_each_reading(rule, result))


def _may_hold(rule: Rule, result: Result, is_open: Callable[[Result], bool]) -> bool:
    # One is enough, but asking for more widens the search in a large tree.
    return bool(repairs(result, limit=8, can_change=is_open, trusting=not rule.blocks))


def _is_broken_file(fault: Fault) -> bool:
    return fault.about is not None and not fault.about[1] and is_in_content(fault.leaf)


def _claim(counts: FaultCounts, unclaimed: FaultCounts) -> bool:
    """Take some faults from the old ones, if all are there. One old fault excuses one item, and not two."""
    if not unclaimed or any(count > unclaimed[each] for each, count in counts.items()):
        return False
    unclaimed.subtract(counts)
    return True


def _counts(faults: list[Fault], loosely: bool = False, by_text: bool = False) -> FaultCounts:
    def counted(fault: Fault) -> FaultCounts:
        leaf = fault.leaf
        if by_text and isinstance(leaf.evidence, Unknown) and leaf.evidence.unread:
            return counted_as(leaf, str(leaf.evidence.unread))
        if by_text and not loosely and isinstance(leaf.node, Parses):
            return counted_as(leaf, [fault.counts, leaf.scope.file.doc.unread])
        return counted_as(leaf, None) if loosely and _is_gradual(leaf) else fault.counts

    return total(map(counted, faults))


def _is_gradual(leaf: Result) -> bool:
    """Whether a fault is mended a little at a time, so that its values change while it lasts."""
    node = leaf.node
    if isinstance(node, Leaf):
        return isinstance(node.term, Comparison) and node.term.sign in ("<", "<=", ">", ">=")
    return isinstance(node, Check) and node.is_gradual
