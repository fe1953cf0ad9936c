"""The leaves that a diagnosis blames, with their evidence, their place and a sentence about each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.plain import json_mapping, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.failures import FaultCounts, fault, faults_of, operands, said
from socratic_gate.gate.findings.places import Spot, spot_of
from socratic_gate.gate.findings.reported import reported_by
from socratic_gate.gate.results import Cause, Place
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.functions import FUNCTIONS, presence_asked
from socratic_gate.language.terms import Call, Comparison, Term, field_named
from socratic_gate.language.trees import WithTerm
from socratic_gate.language.words.phrases import Clarity, quoted, where
from socratic_gate.language.words.statements import account
from socratic_gate.logic.diagnosis import UnmetLeaf, diagnose
from socratic_gate.logic.tree import Result, truth_name
from socratic_gate.policy.doctypes.checks import Parses
from socratic_gate.policy.model import Check, Rule
from socratic_gate.syntax.formats import field_key


class Reason(NamedTuple):
    leaf: Result
    headline: str
    text: str
    evidence: dict[str, object]
    faults: FaultCounts
    spot: Spot = None
    mark: str = ""
    covers: tuple[tuple[str, str], ...] = ()
    # For a problem that a command reported: the file that it is in, which need not be the subject.
    reported_in: File | None = None
    clarity: Clarity = Clarity.PLAIN
    # The outermost condition that any one of several leaves, this among them, could have met.
    choice: Result | None = None

    @property
    def about(self) -> tuple[str, str] | None:
        return self.leaf.evidence.about if isinstance(self.leaf.evidence, Unknown) else None


def reasons_for(rule: Rule, result: Result) -> list[Reason]:
    blames = diagnose(result)
    if rule.when:
        # What was required matters more to the reader than a doubt over whether it applies.
        blames.sort(key=lambda blame: result.children[0] in (*blame.above[1:2], blame.leaf))
    return [
        _with_conflict(blame, reason)._replace(choice=_choice(blame)) for blame in blames for reason in _reasons(blame)
    ]


def _choice(blame: UnmetLeaf) -> Result | None:
    choices = (each for each in blame.above if (each.node.op, each.truth) in (("or", False), ("and", True)))
    return next((each for each in choices if len(each.children) > 1), None)


def _with_conflict(blame: UnmetLeaf, reason: Reason) -> Reason:
    conflict = next((each.evidence for each in blame.above if each.node.op == "agree" and each.evidence), None)
    if not isinstance(conflict, dict):
        return reason
    other_side = conflict["antithesis" if blame.leaf.truth else "thesis"]
    text = f"{reason.text}, which conflicts with {' and '.join(other_side)}"
    faults = fault(blame.leaf, [reason.faults, conflict])
    return reason._replace(text=text, evidence={**reason.evidence, **conflict}, faults=faults)


def _reasons(blame: UnmetLeaf) -> Iterator[Reason]:
    leaf, node = blame.leaf, blame.leaf.node
    if isinstance(node, Check):
        yield from _of_check(leaf, node)
        return
    title, text, clarity = account(leaf)
    if not isinstance(node, WithTerm):
        yield Reason(leaf, title, text, facts_of(leaf), faults_of(leaf))
        return
    if reported := list(_of_command(leaf)):
        yield from reported
        return
    hits = _hits(leaf, node.term)
    for hit in hits:
        found = f"{where(hit)} holds {quoted(hit)}"
        yield Reason(leaf, found, found, {"found": to_json(hit)}, fault(leaf, hit), hit)
    if not hits:
        asked = presence_asked(node.term) if leaf.truth is False else None
        missing = field_named(asked) if asked else None
        covers = () if missing is None else ((leaf.scope.file.path, field_key(missing)),)
        yield Reason(
            leaf, title, text, facts_of(leaf), faults_of(leaf), spot_of(blame, node.term), "", covers, clarity=clarity
        )


def _of_command(leaf: Result) -> Iterator[Reason]:
    for message, file, place in reported_by(leaf):
        spot = file if place is None and file.path else place
        evidence: dict[str, object] = {"problem": message, **({"found": to_json(place)} if place else {})}
        title, faults = message.partition("\n")[0][:200], fault(leaf, [file.path, message])
        yield Reason(leaf, title, message, evidence, faults, spot, reported_in=file)


def _of_check(leaf: Result, check: Check) -> Iterator[Reason]:
    scope: Scope = leaf.scope
    path = scope.file.path
    if isinstance(leaf.evidence, Unknown):
        covers = ((path, ""),) if isinstance(check, Parses) else ()
        title = f"cannot tell whether {check.text}"
        yield Reason(leaf, title, leaf.evidence.reason, said(leaf), faults_of(leaf), covers=covers)
        return
    for each in check.faults(scope, scope.file.doc):
        faults, covered = (
            fault(leaf, each.identity or each.evidence, each.times),
            tuple((path, key) for key in each.covers),
        )
        yield Reason(leaf, each.headline, each.cause, each.evidence, faults, each.place, each.mark, covered)


def facts_of(leaf: Result) -> dict[str, object]:
    """A leaf's evidence as it is shown: long values are cut short."""
    shown = said(leaf) if isinstance(leaf.evidence, Unknown) else json_mapping(said(leaf), whole=False)
    return json_mapping(operands(leaf), whole=False) | shown


def _hits(leaf: Result, term: Term) -> list[Excerpt]:
    """Each match in a whole file. They are separate causes, so that a new one is told from those already there."""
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
    return find(text, str(value_of(needle, leaf.scope)))


def _occurrences(text: Excerpt, sought: str) -> list[Excerpt]:
    return text.parts((*hit.span(), sought) for hit in re.finditer(re.escape(sought), text)) if sought else []


def to_causes(scope: Scope, reasons: list[Reason], item: object = None) -> tuple[Cause, ...]:
    """`item` is where the subject of a `for` stands."""
    texts: dict[tuple[str | None, bool, str | None], list[str]] = {}

    def place(spot: Spot, mark: str) -> Place | None:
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

    return tuple(
        Cause(
            leaf.node.text,
            truth_name(leaf.truth),
            leaf.certified,
            evidence,
            leaf.node.at,
            text,
            place(spot, mark),
        )
        for leaf, _, text, evidence, _, spot, mark, *_ in reasons
    )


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
