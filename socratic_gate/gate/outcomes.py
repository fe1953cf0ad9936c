"""What becomes of a rule that did not pass: its outcome, and whether it is reported."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.objects import from_root
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Ambiguous, Unknown
from socratic_gate.gate.excuses import excuse_for
from socratic_gate.gate.failures import Failure, total
from socratic_gate.gate.findings.builder import finding_for
from socratic_gate.gate.findings.causes import faults_in
from socratic_gate.gate.findings.listing import FindingList
from socratic_gate.gate.findings.places import item_spot
from socratic_gate.gate.old_faults import OldFaults
from socratic_gate.gate.results import FAILING, Finding
from socratic_gate.gate.secrets import without_secrets
from socratic_gate.gate.subjects.untouched import breaking_deltas
from socratic_gate.gate.submissions import Submission, Untouched
from socratic_gate.language.faults import Fault
from socratic_gate.logic.repair import repairs
from socratic_gate.logic.tree import Result
from socratic_gate.policy.model import Check, Policy, Rule
from socratic_gate.reads import Reads
from socratic_gate.structs import NamedTuple, replace

# What a forge rewrites when it makes commits of a pull request.
_REMADE = Reads(commit=True, message=True, beyond_subject=True, signature=True, attestation=True)


class _Decision(NamedTuple):
    outcome: str
    faults: list[Fault]
    # The subject has these as well, and need not mend them.
    old_faults: Sequence[Fault] = ()
    # Why it is waived, why a waiver does not hold, or why it may be an old problem.
    excuse: str = ""
    # Whether the rule's `advise_when` holds.
    is_advice: bool = False


class Outcomes:
    """Of one layer, on one change. The arguments are those of `LayerRun.verdict`."""

    def __init__(
        self, policy: Policy, submission: Submission, failures: list[Failure] | None, explains: Collection[str]
    ) -> None:
        self._policy = policy
        self._submission = submission
        self._trigger = submission.trigger
        self._failures = failures
        self._explains = explains
        self._findings = FindingList()
        self._in_hand: OldFaults | None = None
        # The files that have failed so far, by rule and path.
        self._failed: dict[tuple[str, str], File] = {}
        # For the notes.
        self._not_applying: set[str] = set()
        self._left_to_pull_request: set[str] = set()
        self._warnings: set[str] = set()

    def is_likely_new(self, rule: Rule, scope: Scope) -> bool:
        """Whether it is an item on a new line, which must not take the excuse of an old one that is like it."""
        if not (rule.whole and scope.own_file and scope.own_file.delta.old):
            return False
        may_be_old = rule.allows_existing or self._trigger.gate == "write"
        return may_be_old and self._old_faults(rule, scope).is_on_new_line(item_spot(rule, scope))

    def add(self, rule: Rule, result: Result, untouched: Untouched | None) -> str:
        """Gives the result's outcome."""
        if self._trigger.lacks and _may_pass(rule, result, self._is_lacking):
            if not untouched:
                self._not_applying.add(rule.id)
            return "pass"
        if self._trigger.is_remade and (rule.severity == "confirm" or _may_pass(rule, result, _is_remade)):
            self._left_to_pull_request.add(rule.id)
            return "pass"
        old = self._old_faults(rule, result.scope)
        decision = self._decide(rule, result, untouched, old)
        if decision.outcome == "pass":
            return "pass"
        outcomes = []
        for part in _one_for_each_problem(decision):
            excused = self._with_excuse(rule, result, part, old)
            self._record(rule, result, untouched, excused)
            outcomes.append(excused.outcome)
        return decision.outcome if decision.outcome in outcomes else outcomes[0]

    def findings(self) -> list[Finding]:
        """Asked for last, since only then is it known which words are secrets."""
        safe = {id(each): without_secrets(each).from_root(self._policy.folder) for each in self._findings.in_order()}
        if self._failures:
            self._failures[:] = [
                replace(each, finding=safe.get(id(each.finding), each.finding)) for each in self._failures
            ]
        return list(safe.values())

    def notes(self) -> list[str]:
        notes = sorted(self._warnings)
        if self._not_applying:
            lacks = self._trigger.lacks
            names = (("pull request", lacks.pr), ("branch name", lacks.branch_name))
            missing = " or ".join(name for name, is_lacking in names if is_lacking)
            notes.insert(0, f"not applying, as there is no {missing} here: {', '.join(sorted(self._not_applying))}")
        if left := ", ".join(sorted(self._left_to_pull_request)):
            notes.append(f"left to the pull request's own check, as its commits are not at hand: {left}")
        return notes

    def _old_faults(self, rule: Rule, scope: Scope) -> OldFaults:
        """The items of a subject come one after another, so only the last subject's are kept."""
        if not (self._in_hand and self._in_hand.are_about(rule, scope)):
            self._in_hand = OldFaults(rule, scope)
        return self._in_hand

    def _decide(self, rule: Rule, result: Result, untouched: Untouched | None, old: OldFaults) -> _Decision:
        """Which of the faults the change answers for, and whether it must do so at this gate."""
        scope, faults = result.scope, faults_in(rule, result)
        if untouched and (
            self._has_failed_as_changed(rule, scope, untouched)
            or old.outcome_of(faults, self._submission.before_untouched(rule, scope, untouched))
        ):
            return _Decision("pass", [])
        if self._may_yet_pass(rule, result):
            return _Decision("deferred", faults)
        decision = _Decision("fail" if rule.is_failed_by(result) else "unknown", faults)
        if decision.outcome == "fail" and any(fault.reported_in for fault in faults):
            decision = self._without_old_problems(rule, scope, faults)
        if decision.outcome in FAILING and (untouched is None or untouched.is_part_of_change):
            decision = self._without_old_faults(rule, scope, decision, old)
        return decision

    def _has_failed_as_changed(self, rule: Rule, scope: Scope, untouched: Untouched) -> bool:
        """A changed file may be checked a second time, as it will land. One finding is enough."""
        failed = self._failed.get((rule.id, scope.file.path))
        return not untouched.is_part_of_change and failed is not None and failed is not scope.file

    def _without_old_problems(self, rule: Rule, scope: Scope, faults: list[Fault]) -> _Decision:
        """For the faults of a rule that runs a command."""
        from socratic_gate.gate.old_problems import old_problems

        answers_for = self._submission.answers_for_problem
        answered = [each for each in faults if not each.reported_in or answers_for(each.reported_in.path)]
        due, doubt = answered, ""
        for since in self._submission.since_old_problems(rule, scope):
            old, unknown = old_problems(scope, answered, since)
            if unknown and unknown.kind == "pending":
                others = [each for each in answered if not each.reported_in]
                return _Decision("fail", others) if others else _Decision("deferred", faults)
            # The state that had the most of them counts.
            if len(answered) - len(old) <= len(due):
                excused = set(map(id, old))
                due = [each for each in answered if id(each) not in excused]
                doubt = f"this may be an old problem, but on the old version {unknown}" if unknown else ""
            if not due:
                break
        if due:
            return _Decision("fail", due, excuse=doubt)
        return _Decision("existing" if len(answered) == len(faults) else "deferred", faults)

    def _without_old_faults(self, rule: Rule, scope: Scope, decision: _Decision, old: OldFaults) -> _Decision:
        faults, is_last = decision.faults, self._trigger.is_last
        is_yet_to_come = self._is_lacking if is_last else _is_pending
        settled = [fault for fault in faults if not is_yet_to_come(fault.leaf)]
        may_all_be_old = settled and not any(fault.reported_in for fault in faults)
        if may_all_be_old and (outcome := old.outcome_of(settled, self._submission.before_changed(rule, scope))):
            # An old fault beside a leaf that is still pending may yet turn out to be the only one.
            return decision._replace(outcome=outcome if len(settled) == len(faults) or is_last else "deferred")
        if rule.whole is None and len(faults) > 1 and not all(fault.reported_in for fault in faults):
            new_faults, old_faults = old.new_and_old(faults, self._submission.before_changed(rule, scope))
            return decision._replace(faults=new_faults, old_faults=old_faults)
        return decision

    def _with_excuse(self, rule: Rule, result: Result, decision: _Decision, old: OldFaults) -> _Decision:
        """After `advise_when`, the waivers and the trailers have had their say."""
        file = decision.faults[0].reported_in if len(decision.faults) == 1 else None
        advice = _advice(rule, result, file)
        if advice and advice.sure is True:
            decision = decision._replace(is_advice=True)
        if decision.outcome not in FAILING:
            return decision
        if advice and not (decision.is_advice or self._trigger.is_last) and _may_hold(rule, advice, _is_pending):
            return decision._replace(outcome="deferred")
        excuse = excuse_for(
            self._policy,
            rule,
            result.scope,
            at_fault=_scope_at(file, result.scope),
            may_yet_pass=partial(self._may_yet_pass, rule),
            were_there=partial(old.were_at, decision.faults),
        )
        if excuse is None:
            return decision
        if excuse.warning:
            self._warnings.add(excuse.warning)
        return decision._replace(outcome=excuse.outcome or decision.outcome, excuse=excuse.text)

    def _record(self, rule: Rule, result: Result, untouched: Untouched | None, decision: _Decision) -> None:
        scope, finding = result.scope, None
        if decision.outcome in FAILING and scope.own_file and not scope.own_commit:
            self._failed[rule.id, scope.file.path] = scope.file
        if decision.outcome in self._explains:
            is_unknown = not rule.is_failed_by(result)
            broken_by = self._broken_by(rule, scope, untouched) if untouched else []
            if decision.is_advice:
                rule = replace(rule, severity="advise")
            finding = finding_for(
                rule,
                result,
                decision.outcome,
                decision.faults,
                is_unknown=is_unknown,
                broken_by=broken_by,
                rules=self._policy.rules,
                old_faults=decision.old_faults,
            )._replace(excuse=decision.excuse or None, floor=self._policy.origin.floor)
            self._findings.add(finding, decision.faults, scope, is_unknown)
        if self._failures is not None:
            self._failures.append(_failure(rule, scope, decision, finding, self._policy.folder))

    def _broken_by(self, rule: Rule, scope: Scope, untouched: Untouched) -> Sequence[Delta]:
        return untouched.broken_by or breaking_deltas(rule, scope, self._submission.last_commit)

    def _may_yet_pass(self, rule: Rule, result: Result) -> bool:
        if self._trigger.is_last:
            return False
        may_change = self._submission.may_yet_change(rule, result)
        return _may_pass(rule, result, lambda leaf: _is_pending(leaf) or may_change(leaf))

    def _is_lacking(self, leaf: Result) -> bool:
        """Whether it waits for what will never exist here."""
        return _is_pending(leaf) and leaf.node.reads.overlaps(self._trigger.lacks)


def _one_for_each_problem(decision: _Decision) -> list[_Decision]:
    """Each problem that a command reported is a finding of its own, and can be waived alone."""
    problems = [[fault] for fault in decision.faults if fault.reported_in]
    if decision.outcome != "fail" or not problems:
        return [decision]
    others = [fault for fault in decision.faults if not fault.reported_in]
    return [decision._replace(faults=faults) for faults in (*problems, others) if faults]


def _failure(rule: Rule, scope: Scope, decision: _Decision, finding: Finding | None, folder: str) -> Failure:
    file, commit, faults = scope.own_file, scope.own_commit, decision.faults
    is_standing = file is not None and file.delta.new is not None and commit is None
    # No edit is made for a fault that the rule may not mean.
    is_in_doubt = faults and all(isinstance(each.leaf.evidence, Ambiguous) for each in faults)
    return Failure(
        rule,
        decision.outcome,
        total(fault.counts for fault in faults),
        path=from_root(folder, file.path) if file else None,
        commit=commit.oid if commit else None,
        scope=scope if is_standing and not is_in_doubt else None,
        has_slips=any(isinstance(each.leaf.node, Check) and each.leaf.node.finds_slips for each in faults),
        finding=finding,
        reported_in=[from_root(folder, each.reported_in.path) for each in faults if each.reported_in],
    )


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


def _is_pending(leaf: Result) -> bool:
    return isinstance(leaf.evidence, Unknown) and leaf.evidence.kind == "pending"


def _is_remade(leaf: Result) -> bool:
    return leaf.node.reads.overlaps(_REMADE)


def _may_pass(rule: Rule, result: Result, is_open: Callable[[Result], bool]) -> bool:
    """Whether some values of the open leaves would pass the rule."""
    return all(_may_hold(rule, each, is_open) for each in _by_each_reading(rule, result))


def _may_hold(rule: Rule, result: Result, is_open: Callable[[Result], bool]) -> bool:
    # One is enough, but asking for more widens the search in a large tree.
    return bool(repairs(result, limit=8, can_change=is_open, trusting=not rule.blocks))
