"""What a leaf means: a test of one value against constants, or else a fact of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import isfinite
from operator import ge, le
from typing import Any

from socratic_gate.evidence.documents.types import Field, Lifecycle
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.evaluation import ambiguities_of
from socratic_gate.language.functions import FUNCTIONS, presence_asked
from socratic_gate.language.functions.basic import HAS_OF_CONDITION
from socratic_gate.language.terms import (
    Alias,
    Call,
    Comparison,
    Comprehension,
    Constant,
    Member,
    Name,
    PredicateCall,
    Quantified,
    Term,
    Variable,
    constant_texts,
    with_parts,
)
from socratic_gate.language.trees import Leaf
from socratic_gate.language.values import COMPARISONS
from socratic_gate.logic.tree import MIRRORED, OPPOSITE, Sign, TreeNode, Truth
from socratic_gate.native.nodes import FromContext, Given, NativeCall, Subtree
from socratic_gate.native.predicates import BUILTINS
from socratic_gate.policy import checks
from socratic_gate.policy.model import Check, Rule
from socratic_gate.reads import Reads
from socratic_gate.structs import NamedTuple, replace
from socratic_gate.syntax.formats.header import field_key
from socratic_gate.tools.proof.identity import (
    BuiltinCall,
    Namer,
    canonical,
    conversion,
    field_forms,
    parts,
)
from socratic_gate.tools.proof.inclusion import within
from socratic_gate.tools.proof.ranges import STATUS, ConstantTest, Special

# The names of the enclosing quantifiers' variables, outermost first.
Variables = tuple[str, ...]

_CONTEXT_TEXTS = {"path": Member(Name("file"), "path"), "branch": Member(Name("branch"), "name")}
_FIELDS = Reads(fields=True)


class Atom(NamedTuple):
    """Two atoms of one family are linked where `implies` holds of their settings."""

    family: str
    setting: object = None
    implies: Callable[[Any, Any], bool] | None = None
    negated: bool = False


class Meanings(Namer):
    """The leaves of one policy's rules for one kind of subject."""

    def name_of(self, rule: Rule) -> str:
        """Differs whenever the rule's conditions do, or anything that they rest on."""
        # A check's limits, such as the frozen states, are in its document type and not in the tree.
        atoms = [self._check(leaf) for leaf in rule.tree.walk() if isinstance(leaf, Check)]
        limits = [(atom.family, atom.setting) for atom in atoms]
        return self.name([rule.tree, rule.advise_when], rule.reads) + canonical(limits)

    def settled(self, node: TreeNode) -> Truth:
        """The node's truth, if it is the same for every subject."""
        return None

    def path_in(self, globs: Sequence[str]) -> Atom:
        return Atom("the path", list(globs), within)

    def of(self, leaf: TreeNode, variables: Variables) -> ConstantTest | Atom:
        reads = leaf.reads
        if isinstance(leaf, Check):
            return self._field_test(leaf) or self._check(leaf)
        if isinstance(leaf, NativeCall) and not leaf.kwargs:
            return Atom(self.name(_builtin_call(leaf.name, leaf.args) or leaf, reads))
        if not isinstance(leaf, Leaf):
            return Atom(self.name(leaf, reads))
        term = normalised(leaf.term, variables)
        match term:
            case Comparison(sign, left, right):
                return self._comparison(sign, left, right, reads)
            case Call() if (operand := presence_asked(term)) and not HAS_OF_CONDITION.arises_in(leaf.term):
                # A declared field of the wrong shape is there, but has no value to ask about.
                field = self._field_of(operand)
                return self._has(operand, reads, True if field is None or field.is_free else None)
            case PredicateCall(name, arguments, keywords) if not keywords:
                return Atom(self.name(_builtin_call(name, arguments) or term, reads))
            case Call(name, arguments) if FUNCTIONS[name].grows_with_globs:
                first_glob = len(FUNCTIONS[name].parameters) - 1
                if (globs := constant_texts(arguments[first_glob:])) is not None:
                    return Atom(self.name(Call(name, arguments[:first_glob], {}), reads), globs, within)
        return Atom(self.name(term, reads))

    def _comparison(self, sign: Sign, left: Term, right: Term, reads: Reads) -> ConstantTest | Atom:
        if isinstance(left, Constant) and sign in MIRRORED:
            sign, left, right = MIRRORED[sign], right, left
        # By another reading, "1.10" is above "1.9", so ranges of values say nothing of such a comparison.
        is_ambiguous = ambiguities_of(Comparison(sign, left, right))
        if not is_ambiguous and isinstance(right, Constant) and (constants := _constants(sign, value := right.value)):
            if isinstance(left, Constant):
                return Atom(canonical([sign, left, right]))
            return self._test(left, reads, constants, lambda state: _compared(sign, state, value))
        # Canon may hold a NaN, which is neither below a number nor at or above it.
        negated = sign in ("!=", "not in") or (sign in (">=", "<=") and not reads.outside)
        sign = OPPOSITE[sign] if negated else sign
        if sign in MIRRORED and repr(left) > repr(right):
            sign, left, right = MIRRORED[sign], right, left
        return Atom(self.name(Comparison(sign, left, right), reads), negated=negated)

    def _test(
        self, term: Term, reads: Reads, constants: Sequence[object], truth: Callable[[object], Truth]
    ) -> ConstantTest:
        # The status also decides which files a rule skips, so it has one name whatever else the leaf reads.
        name = "the status" if term == STATUS else self.name(term, reads, shapes=not self._is_own_field(term))
        return ConstantTest(f"the value of {name}", term, reads, constants, truth)

    def _has(self, operand: Term, reads: Reads, if_misshapen: Truth) -> ConstantTest:
        special = {
            Special.ABSENT: False,
            Special.UNREADABLE: None,
            Special.OTHER: True,
            Special.MISSHAPEN: if_misshapen,
        }

        def truth(state: object) -> Truth:
            return special[state] if isinstance(state, Special) else state not in ("", [])

        return self._test(operand, reads, [""], truth)

    def _is_own_field(self, term: Term) -> bool:
        return self.type is not None and isinstance(term, Member) and term.owner in (Name("doc"), Name("old"))

    def _field_of(self, term: Term) -> Field | None:
        """How the field is declared, if the term is a declared field of the rule's own document."""
        is_own = self._is_own_field(term)
        return self.type.fields.get(term.name) if is_own and self.type and isinstance(term, Member) else None

    def _field_checked_by(self, leaf: Check) -> Field | None:
        return self.policy.types[self.each].fields[leaf.field_key] if isinstance(leaf, checks.FieldCheck) else None

    def _field_test(self, leaf: Check) -> ConstantTest | None:
        """On plain text, a type's checks ask about the very value that expressions see."""
        field = self._field_checked_by(leaf)
        if field is None or conversion(field):
            return None
        operand = Member(Name("doc"), field.key)

        def is_text(state: object) -> Truth:
            return None if state is Special.UNREADABLE else isinstance(state, str) or state is Special.ABSENT

        def is_listed(state: object) -> Truth:
            return None if state is Special.UNREADABLE else not isinstance(state, str) or state in ("", *field.one_of)

        match leaf:
            case checks.Present():
                return self._has(operand, _FIELDS, if_misshapen=True)
            case checks.Typed():
                return self._test(operand, _FIELDS, [""], is_text)
            case checks.OneOf():
                return self._test(operand, _FIELDS, ["", *field.one_of], is_listed)
        return None

    def _check(self, leaf: Check) -> Atom:
        own, field = self.policy.types[self.each], self._field_checked_by(leaf)
        form = conversion(field)
        # Spellings follow from the options and states, which are compared as settings.
        form.pop("spellings", None)

        def family(*more: object) -> str:
            return canonical([type(leaf).__name__, field and field.key, form, own.format, *more])

        paired_by = [own.id_key, field_forms(own, [own.id_key or ""], shapes=False)]
        match leaf:
            case checks.Present() | checks.Typed():
                return Atom(family())
            case checks.OneOf(_, options):
                return Atom(family(), sorted(options), _subset)
            case checks.MinLength(_, least):
                return Atom(family(), least, ge)
            case checks.MaxLength(_, most):
                return Atom(family(), most, le)
            case checks.Closed(declared):
                derived = {each.name: conversion(each) for each in own.derived}
                return Atom(family(derived), sorted(declared), _subset)
            case checks.Frozen() if own.lifecycle:
                movable = sorted(key for key, each in own.fields.items() if each.refers_to or each.from_status)
                return Atom(family(paired_by), [sorted(own.lifecycle.frozen), movable], _freezes_more)
            case checks.MovesLegally() if own.lifecycle:
                limits = _limits_of(own.lifecycle, self.policy.settings.squashes)
                return Atom(family(paired_by), limits, _fewer_moves)
            case checks.Unique():
                return Atom(family(), own.paths, lambda ours, theirs: within(theirs, ours))
            case checks.Refers(_, name):
                target = self.policy.types[name]
                found_by = target.id_key, field_forms(target, [target.id_key or ""]), target.format
                return Atom(family(*found_by), target.paths, within)
            case checks.Parses():
                return Atom(family(), own.needs_header, ge)
            case checks.FitsSchema():
                typed = {key: conversion(each) for key, each in own.fields.items() if each.is_typed}
                return Atom(family(own.schema, typed))
            case checks.Pattern(_, detail) | checks.HasSection(detail):
                return Atom(family(detail))
            case checks.Ordered(order):
                return Atom(family(order))
        # A check that is not known here equals itself only under the very same type.
        return Atom(canonical([leaf, own]))


def _constants(sign: Sign, value: object) -> list[object]:
    """What a comparison compares with; nothing unless those are all single values."""
    if (sign in ("in", "not in")) != isinstance(value, list):
        return []
    items = value if isinstance(value, list) else [value]
    are_single = all(isinstance(item, str | int) or (isinstance(item, float) and isfinite(item)) for item in items)
    return items if are_single else []


def _compared(sign: Sign, state: object, value: object) -> Truth:
    try:
        return None if isinstance(state, Special) else COMPARISONS[sign](state, value)
    except Unknown:
        return None


def _builtin_call(name: str, written: Sequence[Term | Given | FromContext | Subtree]) -> BuiltinCall | None:
    builtin = BUILTINS.get(name)
    if builtin is None or any(isinstance(each, Subtree) for each in written):
        return None
    arguments: list[object] = [Constant(each.value) if isinstance(each, Given) else each for each in written]
    if builtin.takes_a_value and not builtin.takes:
        texts = [_CONTEXT_TEXTS.get(each.name, each) if isinstance(each, FromContext) else each for each in arguments]
        return BuiltinCall(name, texts)
    match arguments:
        case [FromContext("ctx"), *rest] if builtin.takes == "context" and len(arguments) > builtin.least:
            arguments = rest
    values = [each.value for each in arguments if isinstance(each, Constant)]
    words = [*builtin.own_keys, *(part for part in parts(values) if isinstance(part, str))]
    if len(values) < len(arguments) or not all(map(_is_just_text, words)):
        return None
    # `statuses` is worked out from the field `status`.
    return BuiltinCall(name, [*arguments, *(["status", "statuses"] if "statuses" in words else [])])


def _is_just_text(text: str) -> bool:
    """In an expression's call, text equals the number or boolean that it spells. `doc` and `old` name all fields."""
    try:
        float(text)
    except ValueError:
        return text.lower() not in ("true", "false", "doc", "old")
    return False


def _subset(ours: Sequence[object] | None, theirs: Sequence[object] | None) -> bool:
    """None stands for everything."""
    return theirs is None or (ours is not None and all(item in theirs for item in ours))


class _LifecycleLimits(NamedTuple):
    # None where any is allowed.
    start: list[str] | None
    moves: list[list[str]] | None
    squashes: bool
    # The states that cannot be freely corrected, with None for all.
    known: list[str] | None


def _limits_of(lifecycle: Lifecycle, squashes: bool) -> _LifecycleLimits:
    start, moves = lifecycle.start, lifecycle.moves
    pairs = None if moves is None else sorted([was, now] for was in moves for now in moves[was] if was != now)
    known = sorted(lifecycle.known_states) if lifecycle.options and moves is not None else None
    return _LifecycleLimits(None if start is None else sorted(start), pairs, squashes, known)


def _fewer_moves(ours: _LifecycleLimits, theirs: _LifecycleLimits) -> bool:
    allows_fewer = _subset(ours.start, theirs.start) and _subset(ours.moves, theirs.moves)
    corrects_fewer = theirs.moves is None or _subset(theirs.known, ours.known)
    return allows_fewer and corrects_fewer and ours.squashes >= theirs.squashes


def _freezes_more(ours: list[list[str]], theirs: list[list[str]]) -> bool:
    (our_states, our_movable), (their_states, their_movable) = ours, theirs
    return _subset(their_states, our_states) and _subset(our_movable, their_movable)


def normalised(term: Term, variables: Variables) -> Term:
    """The term without what does not bear on its value: the names of variables and constants, and spelling."""
    match term:
        case Constant(value):
            return Constant(value)
        case Variable(name):
            return Variable(f"item {max(depth for depth, each in enumerate(variables) if each == name)}")
        case Member(Name("doc" | "old") as owner, name):
            return Member(owner, field_key(name))
        case Alias(_, value):
            return normalised(value, variables)
        case Comprehension(_, variable, source) | Quantified(_, _, variable, source):
            # The list is outside the variable's scope.
            without_list = replace(term, source=Constant(None))
            body = with_parts(without_list, lambda part: normalised(part, (*variables, variable)))
            return replace(body, variable="", source=normalised(source, variables))
    return with_parts(term, lambda part: normalised(part, variables))
