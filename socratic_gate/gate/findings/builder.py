"""One rule's result on one subject, as a finding."""

from __future__ import annotations

from collections.abc import Sequence

from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Ambiguous
from socratic_gate.gate.findings.causes import redacted, to_causes
from socratic_gate.gate.findings.fixes import filled, fixes_for
from socratic_gate.gate.findings.headlines import adds_to_message, headline
from socratic_gate.gate.findings.places import item_place, item_spot
from socratic_gate.gate.findings.steps import steps_beside
from socratic_gate.gate.results import Cause, Finding, Fix, Place
from socratic_gate.language.faults import Fault
from socratic_gate.language.readings import described, is_worth_a_hint
from socratic_gate.language.values import either
from socratic_gate.logic.tree import Result
from socratic_gate.policy.examples import good_one
from socratic_gate.policy.model import Rule

_MAX_CAUSES = 100


def finding_for(
    rule: Rule,
    result: Result,
    outcome: str,
    faults: list[Fault],
    *,
    is_unknown: bool,
    broken_by: Sequence[Delta],
    rules: Sequence[Rule],
    old_faults: Sequence[Fault],
) -> Finding:
    """`broken_by` is what broke a file that the change does not touch. `old_faults` need not be mended."""
    scope: Scope = result.scope
    at_fault = _with_items_at_fault(scope, faults)
    message, causes = _message_and_causes(rule, at_fault, item_spot(rule, scope), faults, is_unknown)
    if broken_by and causes and (rule.redacts or not faults[0].names_the_change):
        does = f"this change {_what_it_does(broken_by)}"
        first = causes[0]._replace(text=f"{causes[0].text}; {does}", told=does if causes[0].told == "" else None)
        causes = (first, *causes[1:])
    if scope.ambiguities:
        causes = _with_hint(rule, result, faults, causes)
    file = (faults[0].reported_in if len(faults) == 1 else None) or scope.own_file
    path = (file.path or None) if file else None
    place = _main_place(path, [item_place(rule, scope), *(cause.place for cause in causes)])
    blocking = {"fail": rule.blocks, "unknown": rule.unknown_blocks}.get(outcome, False)
    if isinstance(result.evidence, Ambiguous):
        mends = fixes_for(rule, next(rule.failures_by_other_readings(scope)), at_fault, rules)[:1]
        labels = [*(fix.label for fix in mends), f"say which reading the rule means, at {rule.at}"]
        fixes = tuple(Fix(n, label) for n, label in enumerate(labels, 1))
    else:
        fixes = fixes_for(rule, result, at_fault, rules, steps_beside(old_faults, faults))
    fixes = _for_its_commit(fixes, scope)
    if blocking and rule.severity == "confirm":
        fixes = (*fixes[:2], Fix(len(fixes[:2]) + 1, _acknowledgement(rule, scope.shared.gate)))
    doubts = [each.leaf.truth for each in faults if each.leaf.sure is None]
    return Finding(
        rule=rule.id,
        outcome=outcome,
        blocking=blocking,
        severity=rule.severity,
        path=path or place.path,
        line=place.line,
        column=place.column,
        commit=scope.own_commit.oid if scope.own_commit else None,
        message=message,
        why=rule.why,
        causes=causes,
        fixes=fixes,
        at=rule.at,
        subject=None if rule.redacts else _subject(rule, scope),
        each=rule.each,
        is_undecided=is_unknown and not rule.redacts and (not doubts or doubts[0] is None),
        good=None if is_unknown else good_one(rule.examples, path) or None,
    )


def _message_and_causes(
    rule: Rule, scope: Scope, item: object, faults: list[Fault], is_unknown: bool
) -> tuple[str, tuple[Cause, ...]]:
    causes = to_causes(scope, faults[:_MAX_CAUSES], item)
    authors = "" if is_unknown else filled(rule.demand.value.message, scope)
    if rule.redacts:
        return authors or "it found something that it does not quote", tuple(map(redacted, causes))
    message = authors or headline(faults, is_unknown)
    adding = adds_to_message(faults, message, bool(authors), bool(rule.demand.value.fix), is_unknown)
    return message, tuple(each if adds else each._replace(told="") for each, adds in zip(causes, adding, strict=False))


def _main_place(path: str | None, candidates: list[Place | None]) -> Place:
    places = [place for place in candidates if place and path in (None, place.path)]
    # The line that is named must be the first that is underlined.
    if shown := next((place for place in places if place.source is not None), None):
        places = [place for place in places if (place.path, place.line) == (shown.path, shown.line)]
    return next((place for place in places if place.line), places[0] if places else Place(None))


def _for_its_commit(fixes: tuple[Fix, ...], scope: Scope) -> tuple[Fix, ...]:
    """A fault in an earlier commit, or in a title, is not mended in the files as they are."""
    if scope.own_file and scope.own_commit:
        label = f"take it out of commit {scope.own_commit.label()} itself, with `git rebase -i`"
        return Fix(1, label), *(fix._replace(n=fix.n + 1) for fix in fixes[:2])
    if scope.own_commit and scope.own_commit is scope.shared.title:
        return tuple(fix._replace(label=f"in the pull request's title, {fix.label}") for fix in fixes)
    return fixes


def _with_hint(rule: Rule, result: Result, faults: list[Fault], causes: tuple[Cause, ...]) -> tuple[Cause, ...]:
    """With the rule's two readings, if the other finds a fault of its own, or would have passed."""
    at = next((n for n, each in enumerate(faults) if isinstance(each.leaf.evidence, Ambiguous)), None)
    scopes = filter(is_worth_a_hint, rule.other_scopes(result.scope) if rule.is_failed_by(result) else ())
    if at is not None:
        hint, node = str(faults[at].leaf.evidence), faults[at].leaf.node
    elif passed := next(filter(rule.is_met_by, map(rule.tree.evaluate, scopes)), None):
        at, node = len(causes), faults[0].leaf.node
        readings = described(passed.scope, [each.leaf.node for each in faults], [rule.as_written.tree])
        hint = f"{readings}; by the second, the rule passes"
    else:
        return causes
    return (*causes[:at], Cause(node.text, "unknown", False, {}, node.at, hint, None), *causes[at:])


def _with_items_at_fault(scope: Scope, faults: list[Fault]) -> Scope:
    """For a message, the variable of a loop is the first item at fault."""
    for fault in faults[:_MAX_CAUSES]:
        for name, item in fault.leaf.scope.variables.items():
            scope = scope if name in scope.variables else scope.bind(name, item)
    return scope


def _what_it_does(deltas: Sequence[Delta]) -> str:
    def doing(delta: Delta) -> str:
        if delta.old is None or delta.new is None:
            return f"{'adds' if delta.new else 'deletes'} {delta.path}"
        return f"edits {delta.path}" if delta.path == delta.old_path else f"renames {delta.old_path} to {delta.path}"

    more = [f"touches {len(deltas) - 3:,} more that the rule reads"] if len(deltas) > 3 else []
    return either([*map(doing, deltas[:3]), *more], "and")


def _acknowledgement(rule: Rule, gate: str) -> str:
    how = f'the trailer "Gate-Waive: {rule.id} REASON"'
    if gate == "write":
        return f"ask the person: they can make this change themselves and commit it with {how}, or commit a waiver"
    return f"go ahead, and say why with {how}"


def _subject(rule: Rule, scope: Scope) -> str | None:
    commit, push = scope.own_commit, scope.shared.trigger.push
    if scope.tool:
        return scope.tool.label()
    if commit and commit is scope.shared.title:
        return "the pull request's title"
    if commit and commit.oid:
        return commit.subject[:200]
    return push.name if push and rule.each in ("push", "branch") else None
