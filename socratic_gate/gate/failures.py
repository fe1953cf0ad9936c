"""A rule's failure on one subject, and the identity of each fault in it: what makes it the same one as before.

An identity is made from whole values, never from how they are shown. It holds no line number, nor the file's own path.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from socratic_gate.evidence.facts import Datum, Excerpt
from socratic_gate.evidence.plain import to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.results import FAILING, VOLATILE_EVIDENCE, Finding
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.faults import FaultCounts
from socratic_gate.language.functions import FUNCTIONS, counted, function_of, presence_asked
from socratic_gate.language.terms import (
    Call,
    Comparison,
    Constant,
    Member,
    Term,
    Variable,
    field_named,
    parts_of,
    walk,
    write_term,
)
from socratic_gate.language.trees import WithTerm
from socratic_gate.logic.tree import MIRRORED, OPPOSITE, Result, Truth
from socratic_gate.policy.model import Rule
from socratic_gate.structs import Struct


class Failure(Struct):
    """A rule that did not pass on one subject, with what is needed to try edits on it. A report shows a `Finding`."""

    rule: Rule
    outcome: str
    faults: FaultCounts
    path: str | None
    commit: str | None
    # None unless its subject is a file as it now stands.
    scope: Scope | None
    # Whether a document type's check failed in a way that may be a slip.
    has_slips: bool
    # None in a trial of edits, which explains nothing.
    finding: Finding | None = None
    # The files in which a command reported its problems.
    reported_in: Sequence[str] = ()

    @property
    def subject(self) -> tuple[str, str | None, str | None]:
        return self.rule.id, self.path, self.commit

    @property
    def may_have_edits(self) -> bool:
        """A quick test, which spares most reports loading the code that edits."""
        if self.scope is None or self.outcome not in (*FAILING, "existing"):
            return False
        rule, fixes = self.rule, self.finding.fixes if self.finding else ()
        is_known = self.has_slips if rule.is_declared else rule.reads.document_types or rule.demand.value.edit
        return bool(is_known) or any(fix.action for fix in fixes)


def counted_as(leaf: Result, values: object, times: int = 1) -> FaultCounts:
    return Counter({json.dumps([leaf.node.text, leaf.truth, to_json(_as_known(values), whole=True)]): times})


def _as_known(value: object) -> object:
    if type(value) is list:
        return list(map(_as_known, value))
    return (value.known_as or value) if isinstance(value, Excerpt) else value


def total(many: Iterable[FaultCounts]) -> FaultCounts:
    together: FaultCounts = Counter()
    for faults in many:
        together.update(faults)
    return together


def counts_of(leaf: Result) -> FaultCounts:
    """For a leaf whose failure has no better description than the values that it read."""
    answer = {key: value for key, value in answer_of(leaf).items() if key not in VOLATILE_EVIDENCE}
    if not isinstance(leaf.node, WithTerm):
        return counted_as(leaf, answer)
    term, scope = leaf.node.term, leaf.scope
    inputs = [_known(each, scope) for each in _inputs(term)]
    # A node of code counts as a whole, whichever of its fields are read.
    inputs += [item for item in scope.variables.values() if isinstance(item, Excerpt) and item.known_as is not None]
    inputs += [list(item.labels) for item in scope.variables.values() if isinstance(item, Datum) and item.labels]
    if leaf.truth is None:
        # With other values of the file's own it is another question, whose answer may be a new fault.
        inputs += [_known(each, scope) for each in walk(term) if field_named(each) is not None]
    if leaf.truth is not None and (over := _lines_over(term, leaf.truth, scope)):
        return counted_as(leaf, [each for each in inputs if isinstance(each, Excerpt)], over)
    # Each item too many is a fault of its own, so that removing some is progress, and swapping one is not.
    if leaf.truth is not None and (excess := _excess(term, leaf.truth, scope)):
        return total(counted_as(leaf, [inputs, item]) for item in excess)
    return counted_as(leaf, [inputs, answer, [_known(each, scope) for each in _compared(term, leaf.truth, scope)]])


def _lines_over(term: Term, truth: bool, scope: Scope) -> int:
    """How many lines too long something is, so that making it shorter is progress."""
    match term:
        case Comparison(sign, Member(_, "line_count") as length, Constant(int(limit))):
            most = {"<=": limit, "<": limit - 1}.get(OPPOSITE[sign] if truth else sign)
            count = value_of(length, scope)
            return count - most if most is not None and isinstance(count, int) else 0
    return 0


def _excess(term: Term, truth: bool, scope: Scope) -> Sequence[object]:
    """If a list has this truth for being too long: the items that are too many, or None for each if any would do."""
    listed, most = _bound(term, truth)
    items = value_of(listed, scope) if listed else None
    if not isinstance(items, list) or len(items) <= most:
        return []
    function = function_of(listed) if listed else None
    return items if most == 0 or (function and function.occurrences) else [None] * (len(items) - most)


def _bound(term: Term, truth: bool) -> tuple[Term | None, int]:
    """A list, and the most items that it may have for the term to lose this truth."""
    match term:
        case Comparison(sign, Constant() as left, right) if sign in MIRRORED and not isinstance(right, Constant):
            return _bound(Comparison(MIRRORED[sign], right, left), truth)
        case Comparison("==" | "!=" as sign, listed, Constant([])) if truth == (sign == "!="):
            return listed, 0
        case Comparison(sign, left, Constant(int(limit))) if counted(left):
            wanted = OPPOSITE[sign] if truth else sign
            most = {"<=": limit, "<": limit - 1, "==": 0 if limit == 0 else -1}.get(wanted, -1)
            return (counted(left), most) if most >= 0 else (None, 0)
    return (presence_asked(term) or term if truth else None), 0


def _compared(term: Term, truth: Truth, scope: Scope) -> list[Term]:
    """The terms whose values say what is wrong. A list that was only searched is not among them."""
    match term:
        case Member():
            return [term]
        case Comparison("in" | "not in", item, holder) if isinstance(value_of(holder, scope), list):
            return [item]
        case Comparison(_, left, right):
            # Two texts of the same length are different faults.
            texts = [each for each in map(counted, (left, right)) if each and isinstance(value_of(each, scope), str)]
            return [left, right, *texts]
        case Call(name, arguments):
            asked = [each for n, each in enumerate(arguments) if FUNCTIONS[name].parameter(n).kind != "list"]
            return [*asked, *term.keywords.values(), term]
    return [*parts_of(term), term]


def operands(leaf: Result) -> dict[str, object]:
    """The values that a leaf's result came from, by the expressions that gave them."""
    if not isinstance(leaf.node, WithTerm):
        return {}
    whole = leaf.node.term
    terms = [whole] if isinstance(whole, Member) else [*parts_of(whole), whole]
    values = ((term, _known(term, leaf.scope)) for term in terms)
    return {
        write_term(term): value
        for term, value in values
        if value is not None and not (term is whole and isinstance(value, bool))
    }


def answer_of(leaf: Result) -> dict[str, object]:
    """Why a leaf is unknown, or what a program or a predicate said to it."""
    if isinstance(leaf.evidence, Unknown):
        file, tail = leaf.scope.own_file if isinstance(leaf.scope, Scope) else None, leaf.evidence.tail
        reason = leaf.evidence.gist.replace(file.path, "the file") if file else leaf.evidence.gist
        return {"unknown": leaf.evidence.kind, "reason": reason, **({"tail": tail} if tail else {})}
    if leaf.evidence is None:
        return {}
    return dict(leaf.evidence) if isinstance(leaf.evidence, dict) else {"evidence": leaf.evidence}


def _known(term: Term, scope: Scope) -> object:
    value = None if isinstance(term, Constant) else value_of(term, scope)
    # A whole file differs after any edit, though its fault may be the same.
    return None if isinstance(value, Excerpt) and value.is_whole else value


def _inputs(term: Term) -> Iterator[Term]:
    """The items and fields that a term is worked out from. An item counts by the fields that are read of it."""
    owner = term
    while isinstance(owner, Member):
        owner = owner.owner
    if isinstance(owner, Variable):
        yield term
    else:
        for part in parts_of(term):
            yield from _inputs(part)
