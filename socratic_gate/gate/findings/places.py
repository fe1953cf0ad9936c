"""Where in the files a failure is shown: the place of a leaf's value, or of a rule's item."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from socratic_gate.evidence.code.nodes import Code
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Datum, Excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.results import Place
from socratic_gate.language.evaluation import compiled, value_of
from socratic_gate.language.faults import FaultPlace
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import (
    Call,
    Conditional,
    Constant,
    Index,
    Member,
    Term,
    Variable,
    field_named,
    parts_of,
)
from socratic_gate.language.trees import Loop
from socratic_gate.language.words.code import field_of
from socratic_gate.logic.diagnosis import UnmetLeaf
from socratic_gate.policy.model import Rule
from socratic_gate.syntax.formats import field_key


def spot_of(unmet: UnmetLeaf, whole: Term) -> FaultPlace:
    """The place of the first part of the expression that has one."""
    scope: Scope = unmet.leaf.scope
    fallback: FaultPlace = None
    evidence = unmet.leaf.evidence
    if isinstance(evidence, dict) and isinstance(at := evidence.get("at"), Excerpt) and at.path != "":
        return at.settled()
    for term in _parts_at_issue(whole, scope):
        value, in_data = (None, None) if isinstance(term, Constant) else _reached(unmet, term)
        if in_data is not None and in_data.path != "":
            # The old version, or another file, is only what the value is held against.
            if not in_data.is_old and (scope.own_file is None or in_data.path in (None, scope.own_file.path)):
                return in_data
            if not isinstance(fallback, Excerpt) and not (in_data.is_old and _is_kept(in_data, scope)):
                fallback = in_data
            continue
        if (found := field_of(term, lambda part: value_of(part, scope))) and not _is_written_in(value, found[0]):
            return name if isinstance(name := getattr(found[0], "name", None), Code) else found[0]
        if isinstance(value, Excerpt) and not value.is_whole and value.path != "":
            return value.settled()
        source, index = _list_behind(unmet, term) if isinstance(term, Variable) else (term, None)
        if (field := field_named(source)) is not None:
            with suppress(Unknown):
                place = scope.file.doc.place(field_key(field), index)
                if place is not None:
                    return place
        if isinstance(value, Document) and isinstance(term, Variable) and value.entry:
            value = File.unchanged(scope.shared.library, value.path, value.entry)
        if fallback is None and isinstance(value, File):
            fallback = value
    return fallback


def _parts_at_issue(term: Term, scope: Scope) -> Iterator[Term]:
    """As they are written, without a branch that is not taken, or a file that is read only for what it was."""
    yield term
    parts = parts_of(term)
    match term:
        case Conditional(then, test, otherwise) if (value := value_of(test, scope)) is not None:
            parts = [then, test] if value else [test, otherwise]
        case Member(Call(), name) if name in File.members and File.members[name].reads.old_version:
            parts = []
    for part in parts:
        yield from _parts_at_issue(part, scope)


def _is_kept(old: Excerpt, scope: Scope) -> bool:
    """Whether the change leaves this line of an old version alone."""
    files = (file for file in scope.change.files if file.delta.old_path == old.path)
    with suppress(Unknown):
        return not any(line.line == old.line for file in files for line in file.removed_lines)
    return True


def _is_written_in(value: object, node: Code) -> bool:
    """What is missing from a node, lies around it or is worked out from it is shown at the node itself."""
    if not isinstance(value, Excerpt) or not value or (value.line, value.column) < (node.line, node.column):
        return False
    return (value.line, value.column) > (node.line, node.column) or node.startswith(value)


def _reached(unmet: UnmetLeaf, term: Term) -> tuple[object, Excerpt | None]:
    """A term's value (of a list, the first item), and the place in some data at which the term ended."""
    scope: Scope = unmet.leaf.scope
    try:
        value = compiled(term)(scope)
    except Unknown as unknown:
        place = unknown.place() if unknown.place else None
        return None, place if isinstance(place, Excerpt) else None
    if isinstance(value, list) and value and not isinstance(value, Datum):
        value = value[0]
    if isinstance(value, Datum):
        return value, value.place()
    # A boolean or null has no place of its own, but what holds it knows one.
    holder: Term | None = None
    key: object = None
    match term:
        case Member(holder, key):
            pass
        case Index(holder, index):
            key = value_of(index, scope)
        case Variable():
            holder, key = _list_behind(unmet, term)
    held_in = value_of(holder, scope) if holder and isinstance(value, bool | None) else None
    return value, held_in.place(key) if isinstance(held_in, Datum) and isinstance(key, str | int) else None


def _list_behind(unmet: UnmetLeaf, variable: Variable) -> tuple[Term, int | None]:
    """The list that a loop's variable comes from, and the index of the item that it holds."""
    source: Term = variable
    index = None
    for outer, inner in pairwise((*unmet.above, unmet.leaf)):
        if isinstance(outer.node, Loop) and outer.node.variable == variable.name:
            source, index = outer.node.term, inner.scope.index
    return _passed_on(source), index


def _passed_on(term: Term) -> Term:
    """The list in `get(list, [])`."""
    return term.arguments[0] if isinstance(term, Call) and FUNCTIONS[term.name].passes_on else term


def item_place(rule: Rule, scope: Scope) -> Place | None:
    spot = item_spot(rule, scope)
    if isinstance(spot, Excerpt):
        return Place(spot.path, spot.line, spot.column)
    return None if spot is None else Place(spot.path)


def item_spot(rule: Rule, scope: Scope) -> Excerpt | File | Document | None:
    """Where the item of a rule's last `for` stands or, if nowhere, that of an earlier one."""
    loops: list[Loop] = []
    node = rule.whole.requirement if rule.whole else None
    while rule.whole and isinstance(node, Loop) and len(loops) < rule.whole.loops - rule.loops:
        loops.append(node)
        node = node.children[0]
    for loop in reversed(loops):
        item, field = scope.variables[loop.variable], field_named(_passed_on(loop.term))
        spot = item.place() if isinstance(item, Datum) else item.settled() if isinstance(item, Excerpt) else None
        if spot is None and loop is loops[-1] and isinstance(listed := value_of(loop.term, scope), Datum):
            spot = listed.place(scope.index)
        elif spot is None and field is not None and loop is loops[-1]:
            spot = scope.file.doc.place(field_key(field), scope.index)
        if spot is not None and spot.path:
            return spot
        if isinstance(item, File | Document):
            return item
    return None
