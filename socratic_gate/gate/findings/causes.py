"""The faults that kept a rule from passing, and the causes that a finding shows for them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Excerpt, searched_for
from socratic_gate.evidence.plain import json_mapping, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Ambiguous, Unknown
from socratic_gate.gate.failures import answer_of, counted_as, counts_of, operands, total
from socratic_gate.gate.findings.places import spot_of
from socratic_gate.gate.findings.reported import identity_of, reported_by
from socratic_gate.gate.results import Cause, Place
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.faults import Fault, FaultCounts, FaultPlace
from socratic_gate.language.functions import FUNCTIONS, presence_asked
from socratic_gate.language.readings import doubt_from
from socratic_gate.language.terms import Call, Comparison, Term, field_named
from socratic_gate.language.trees import WithTerm
from socratic_gate.language.words.phrases import quoted, where
from socratic_gate.language.words.statements import fault_of
from socratic_gate.logic.diagnosis import UnmetLeaf, diagnose
from socratic_gate.logic.tree import Result, truth_name
from socratic_gate.policy.checks import Parses
from socratic_gate.policy.model import BranchCheck, Check, Rule
from socratic_gate.structs import replace
from socratic_gate.syntax.formats import field_key


def faults_in(rule: Rule, result: Result) -> list[Fault]:
    """With those that only another reading finds, so that an old fault cannot hide a new one of that kind."""
    faults = [] if isinstance(result.evidence, Ambiguous) else _by_one_reading(rule, result)
    seen = total(fault.counts for fault in faults) if result.scope.ambiguities else FaultCounts()
    for other in rule.failures_by_other_readings(result.scope):
        doubt, unmatched = doubt_from(other, rule.as_written.tree), seen.copy()
        for fault in _by_one_reading(rule, other):
            if fault.leaf.truth is not None and any(count > unmatched[key] for key, count in fault.counts.items()):
                seen.update(fault.counts)
                faults.append(_in_doubt(fault, doubt))
            else:
                unmatched.subtract(fault.counts)
    return faults


def _in_doubt(fault: Fault, doubt: Ambiguous) -> Fault:
    leaf = Result(fault.leaf.node, fault.leaf.scope, None, False, doubt)
    headline, text = "this rule has two readings here, and fails by the second", f"by the second reading, {fault.text}"
    # It is counted apart, so that it never excuses a plain failure.
    counts = FaultCounts({f"?{key}": count for key, count in fault.counts.items()})
    return Fault(headline, text, "", fault.evidence, fault.place, trail=(*fault.trail[:-1], leaf), counts=counts)


def _by_one_reading(rule: Rule, result: Result) -> list[Fault]:
    unmet = diagnose(result)
    if rule.when:
        # What was required matters more to the reader than a doubt over whether it applies.
        unmet.sort(key=lambda each: result.children[0] in (*each.above[1:2], each.leaf))
    return [
        _with_conflict(replace(fault, trail=(*each.above, each.leaf), counts=counts))
        for each in unmet
        for fault, counts in _of_leaf(each)
    ]


def _with_conflict(fault: Fault) -> Fault:
    conflict = next((each.evidence for each in fault.trail[:-1] if each.node.op == "agree" and each.evidence), None)
    if not isinstance(conflict, dict):
        return fault
    other_side = conflict["antithesis" if fault.leaf.truth else "thesis"]
    text = f"{fault.text}, which conflicts with {' and '.join(other_side)}"
    counts = counted_as(fault.leaf, [fault.counts, conflict])
    return replace(fault, text=text, only_value="", evidence={**fault.evidence, **conflict}, counts=counts)


def _of_leaf(unmet: UnmetLeaf) -> Iterator[tuple[Fault, FaultCounts]]:
    leaf, node = unmet.leaf, unmet.leaf.node
    if isinstance(node, Check):
        yield from _of_check(leaf, node)
    elif isinstance(node, BranchCheck):
        yield from ((fault, counted_as(leaf, fault.identity)) for fault in node.faults(leaf.scope))
    elif not isinstance(node, WithTerm):
        yield fault_of(leaf, facts_of(leaf)), counts_of(leaf)
    elif reported := list(_of_command(leaf)):
        yield from reported
    elif hits := _hits(leaf, node.term):
        for hit in hits:
            found, fix = f"{where(hit)} holds {quoted(hit)}", f"change or remove {quoted(hit)} on {where(hit)}"
            yield Fault(found, found, fix, {"found": to_json(hit)}, hit), counted_as(leaf, hit)
    else:
        asked = presence_asked(node.term) if leaf.truth is False else None
        missing = field_named(asked) if asked else None
        covers = () if missing is None else (field_key(missing),)
        yield replace(fault_of(leaf, facts_of(leaf)), place=spot_of(unmet, node.term), covers=covers), counts_of(leaf)


def _of_command(leaf: Result) -> Iterator[tuple[Fault, FaultCounts]]:
    for problem, file, place in reported_by(leaf):
        message = str(problem["message"]) or "the command reports a problem here"
        spot = file if place is None and file.path else place
        evidence: dict[str, object] = {"problem": message, **({"found": to_json(place)} if place else {})}
        evidence |= {"diff": problem["diff"]} if "diff" in problem else {}
        # A run that gave no answer may hide anything, so it is never the same fault as before.
        identity = None if problem.get("is_doubt") else identity_of(problem)
        fault = Fault(
            message.partition("\n")[0][:200], message, "", evidence, spot, identity=identity, reported_in=file
        )
        yield fault, counted_as(leaf, [file.path, identity or message])


def _of_check(leaf: Result, check: Check) -> Iterator[tuple[Fault, FaultCounts]]:
    if isinstance(leaf.evidence, Unknown):
        headline, covers = f"cannot tell whether {check.text}", ("",) if isinstance(check, Parses) else ()
        yield Fault(headline, leaf.evidence.reason, "", answer_of(leaf), covers=covers), counts_of(leaf)
        return
    for fault in check.faults(leaf.scope, leaf.scope.file.doc):
        yield fault, counted_as(leaf, fault.identity or fault.evidence, fault.times)


def facts_of(leaf: Result) -> dict[str, object]:
    """A leaf's evidence as it is shown: long values are cut short."""
    shown = answer_of(leaf) if isinstance(leaf.evidence, Unknown) else json_mapping(answer_of(leaf), whole=False)
    if leaf.node.reads.commands and "tail" in shown:
        shown["tail"] = answer_of(leaf)["tail"]
    return json_mapping(operands(leaf), whole=False) | shown


def _hits(leaf: Result, term: Term) -> list[Excerpt]:
    """Each match in a whole file. They are separate causes, so that a new one is told from those already there."""
    listed = value_of(term, leaf.scope) if leaf.truth and isinstance(term, Call) else None
    if isinstance(listed, list) and all(isinstance(each, Excerpt) and each.known_as for each in listed):
        return listed
    match term, leaf.truth:
        case Call(name, [haystack, needle]), True:
            find = FUNCTIONS[name].occurrences
        case (Comparison("in", needle, haystack), True) | (Comparison("not in", needle, haystack), False):
            find = _occurrences
        case _:
            return []
    text = value_of(haystack, leaf.scope) if find and leaf.certified else None
    if find is None or not isinstance(text, Excerpt) or not text.is_whole:
        return []
    return find(leaf.scope, text, str(value_of(needle, leaf.scope)))


def _occurrences(scope: Scope, text: Excerpt, sought: str) -> list[Excerpt]:
    text = searched_for(sought, text)
    return text.parts((*hit.span(), sought) for hit in re.finditer(re.escape(sought), text)) if sought else []


def to_causes(scope: Scope, faults: list[Fault], item: object = None) -> tuple[Cause, ...]:
    """`item` is where the subject of a `for` stands."""
    texts: dict[tuple[str | None, bool, str | None], list[str]] = {}

    def place(spot: FaultPlace, mark: str) -> Place | None:
        if not isinstance(spot, Excerpt):
            return None if spot is None else Place(spot.path)
        # A field that the path gives stands on no line, so the item is of more use.
        if isinstance(item, Excerpt) and (spot, spot.path, spot.line, spot.column) == ("", item.path, 1, 1):
            spot = item
        key = spot.path, spot.is_old, spot.message
        if key not in texts:
            texts[key] = _source(scope, spot).split("\n")
        source = texts[key][spot.line - 1] if spot.line <= len(texts[key]) else None
        mark = mark or ("removed" if spot.is_old else "")
        return Place(spot.path, spot.line, spot.column, source, spot.width, mark)

    def cause(fault: Fault) -> Cause:
        leaf, at = fault.leaf, place(fault.place, fault.mark)
        return Cause(
            leaf.node.text, truth_name(leaf.truth), leaf.certified, fault.evidence, leaf.node.at, fault.text, at
        )

    return tuple(map(cause, faults))


def redacted(cause: Cause) -> Cause:
    """The cause with its place, and none of the values that were found there."""
    place = cause.place and Place(cause.place.path, cause.place.line, cause.place.column)
    on_line = f" on line {place.line}" if place and place.line else ""
    verdict = "there is a doubt" if cause.truth == "unknown" else "there is a fault"
    text = f"{verdict}{on_line}; this rule does not quote what it finds"
    return cause._replace(evidence={}, text=text, place=place)


def _source(scope: Scope, spot: Excerpt) -> str:
    if spot.path is None:
        return spot.message or ""
    with suppress(Unknown):
        entry = (scope.change.base if spot.is_old else scope.change.head).file(spot.path)
        return Document(scope.shared.library.objects, None, spot.path, entry).text
    return ""
