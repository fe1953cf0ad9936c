"""What has a second ordinary reading, functions aside: a value as a condition, a comparison, and a dotted key."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import zip_longest
from typing import TYPE_CHECKING

from socratic_gate.evidence.facts import WORDS_FOR_NO, Datum, Excerpt
from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import FUNCTIONS, Ambiguity, function_of, unaliased
from socratic_gate.language.terms import (
    Arithmetic,
    Call,
    Comparison,
    Comprehension,
    Constant,
    Index,
    ListOf,
    Member,
    Name,
    Term,
    Variable,
    parts_of,
    write_term,
)
from socratic_gate.language.values import COMPARISONS, ORDERINGS, member, says_no, truthy

if TYPE_CHECKING:
    from _typeshed import SupportsRichComparison

CONTENT_OR_KEY = "a key that has content", "a key that is there at all"


def holds(scope: Scope, term: Term, value: object) -> bool:
    """A term's value as a condition, by the scope's reading."""
    if value is True or value is False:
        return value
    if not truthy(value):
        return _EMPTY_AS_CONDITION.read(scope, term, False, value) is True
    ambiguity = _LIST_AS_CONDITION if isinstance(value, list) else _TEXT_AS_CONDITION
    return ambiguity.read(scope, term, True, value) is True


def _is_word_for_no(term: Term, value: object) -> bool:
    """A function such as `lower` or `text` gives new text, which no longer tells where it was read."""
    function = function_of(unaliased(term))
    is_converted = function is not None and function.returns == "text" and len(function.parameters) == 1
    return says_no(value) or (is_converted and str(value).lower() in WORDS_FOR_NO)


def _has_false_item(term: Term, items: list[object]) -> bool:
    match unaliased(term):
        case Comprehension(item, splices=False) | ListOf([item, *_]) if not _may_be_read_from_a_file(item):
            return any(each is False or each == [] for each in items)
    words = (*WORDS_FOR_NO, "true", "yes", "on", "1")
    are_conditions = all(type(item) is bool or (isinstance(item, str) and item.lower() in words) for item in items)
    return are_conditions and any(item is False or says_no(item) for item in items)


def _may_be_read_from_a_file(term: Term) -> bool:
    function = function_of(unaliased(term))
    gives_objects = function and function.returns in ("list of file", "list of line", "list of document")
    return not (term.is_condition or isinstance(term, Comparison) or gives_objects)


_TEXT_AS_CONDITION = Ambiguity(
    meanings=("any text that is not empty", "what the text says"),
    spellings=lambda term: (f"`has({write_term(term)})`", f'`lower({write_term(term)}) in ["true", "yes", "on", "1"]`'),
    arises_in=_may_be_read_from_a_file,
    other=lambda scope, term, truth, value: False if _is_word_for_no(term, value) else None,
    gives=False,
)
_LIST_AS_CONDITION = Ambiguity(
    meanings=("a list that is not empty", "items that all hold"),
    spellings=lambda term: (f"`len({write_term(term)}) > 0`", f"`all({write_term(term)})`"),
    arises_in=_may_be_read_from_a_file,
    other=lambda scope, term, truth, items: False if _has_false_item(term, items) else None,
    gives=False,
)


def holder_and_key(term: Term) -> tuple[Term, Term] | None:
    """If it may be a key in data. None of the language's own names is a mapping from data."""
    match unaliased(term):
        case Member(Name()) | Index(Name()):
            return None
        case Member(holder, name):
            return holder, Constant(name)
        case Index(holder, key):
            return holder, key
    return None


def asks_for_a_key(term: Term) -> bool:
    function = function_of(unaliased(term))
    return function.finds_keys if function else holder_and_key(term) is not None


def content_or_key(term: Term) -> tuple[str, str]:
    content = f"`has(get({write_term(term)}, {{}}))`"
    if terms := holder_and_key(term):
        return content, f"`{write_term(Comparison('in', terms[1], terms[0]))}`"
    return content, f"`{write_term(parts_of(unaliased(term))[-1])} in` before the mapping that holds it"


def is_empty_key(term: Term, value: object) -> bool:
    if not (isinstance(value, Datum) and value.is_empty_key and asks_for_a_key(term)):
        return False
    # The `value` of one of `items` is no key of the file's.
    return not isinstance(own := unaliased(term), Member) or own.name == value.route[1][-1]


_EMPTY_AS_CONDITION = Ambiguity(
    meanings=CONTENT_OR_KEY,
    spellings=content_or_key,
    arises_in=asks_for_a_key,
    other=lambda scope, term, truth, value: is_empty_key(term, value) or None,
    gives=True,
)
AS_CONDITION = _TEXT_AS_CONDITION, _LIST_AS_CONDITION, _EMPTY_AS_CONDITION


def _is_numbered(text: object) -> bool:
    """Whether it is text that may be a number, a quantity, a version or a range from one. A date is none."""
    form = r"[-+~^<>=]{0,2}[vV]?\.?[0-9][0-9.]*+(?:[-+]?[A-Za-z+][\w.+-]*)?"
    if not isinstance(text, str) or len(text) > 100 or not text.lstrip("-+~^<>=vV.")[:1].isdigit():
        return False
    return not text.strip(".0123456789") or re.fullmatch(form, text) is not None


def other_orders(texts: Sequence[object]) -> Iterator[list[SupportsRichComparison]]:
    """The texts as versions, and as numbers, where all of them can be read so."""
    if not all(map(_is_numbered, texts)):
        return
    keys: list[Callable[[str], SupportsRichComparison]] = [_release, float]
    bare = [str(text).lstrip("~^<>=vV") for text in texts]
    if any(text.strip("+-.0123456789") for text in bare):
        from socratic_gate.evidence.packages.versions import Version
        from socratic_gate.language.functions.order import quantity_of

        keys = [Version, quantity_of]
    for key in keys:
        with suppress(ValueError, Unknown):
            # Two versions by different schemes may have no order.
            converted = list(map(key, bare))
            sorted(converted)
            yield converted


def _release(text: str) -> list[int]:
    parts = list(map(int, text.split(".")))
    while parts and not parts[-1]:
        parts.pop()
    return parts


def _may_be_numbered(term: Term) -> bool:
    match unaliased(term):
        case Constant(value):
            return _is_numbered(value)
        case Call(name):
            return FUNCTIONS[name].returns in ("text", "any")
        case Name() | Arithmetic("-" | "*" | "/"):
            return False
    return True


def _in_other_order(scope: Scope, term: Comparison, truth: bool, *sides: object) -> bool | None:
    test = ORDERINGS[term.sign]
    return (
        not truth if isinstance(sides[0], str) and any(test(*pair) != truth for pair in other_orders(sides)) else None
    )


def _converted(term: Comparison, function: str) -> str:
    left, right = (Call(function, [side], {}) for side in (term.left, term.right))
    return f"`{write_term(Comparison(term.sign, left, right))}`"


def _by_text(term: Comparison) -> str:
    left, right = write_term(term.left), write_term(term.right)
    first = {"<=": f"== {left}", ">": f"!= {left}", ">=": f"== {right}", "<": f"!= {right}"}[term.sign]
    return f"`sorted([{left}, {right}])[0] {first}`"


def _orders_versions(term: Comparison) -> bool:
    sides = unaliased(term.left), unaliased(term.right)
    named = sum(isinstance(side, Member) and side.name.lower().endswith("version") for side in sides)
    has_decimal = any(isinstance(side, Constant) and isinstance(side.value, float) for side in sides)
    return term.sign in ORDERINGS and named + has_decimal == 2


def _as_written_versions(scope: Scope, term: Comparison, truth: bool, *sides: object) -> bool | None:
    is_in_data = any(isinstance(side, Datum) and not isinstance(side, str) for side in sides)
    return _in_other_order(scope, term, truth, *map(quote, sides)) if is_in_data else None


TEXT_IN_ORDER = Ambiguity(
    meanings=("the order of text", "that of versions or numbers"),
    spellings=lambda term: (_by_text(term), f"{_converted(term, 'version')}, or the same with number() or quantity()"),
    arises_in=lambda term: term.sign in ORDERINGS and all(map(_may_be_numbered, (term.left, term.right))),
    other=_in_other_order,
)
# YAML reads `version: 1.10` as a number. Only its name tells it from a price or a ratio.
_VERSION_AS_NUMBER = Ambiguity(
    meanings=("the order of numbers", "that of versions"),
    spellings=lambda term: (_converted(term, "number"), _converted(term, "version")),
    arises_in=_orders_versions,
    other=_as_written_versions,
)


def _is_held_node(term: Term) -> bool:
    """Whether it is what a pattern's variable matched, or an argument of a call."""
    term = unaliased(term)
    holder = term.owner if isinstance(term, Member | Index) else None
    return isinstance(holder, Member) and holder.name in ("vars", "arguments", "keywords") and _is_of_an_item(holder)


def _is_of_an_item(term: Term) -> bool:
    while isinstance(term, Member | Index) and not (isinstance(term, Member) and term.name in ("data", "old_data")):
        term = unaliased(term.owner)
    return isinstance(term, Variable)


def _without_quotes(scope: Scope, term: Comparison, value: object, *sides: object) -> bool | None:
    """Two nodes are compared as code, and a node that is searched is text already."""
    held = [getattr(side, "unquoted", None) for side in (sides if term.sign in ("==", "!=") else sides[:1])]
    if sum(each is not None for each in held) != 1 or all(isinstance(each, Excerpt) and each.brief for each in sides):
        return None
    other = COMPARISONS[term.sign](*(side if own is None else own for side, own in zip_longest(sides, held)))
    return None if other == value else other


def _with_field(term: Comparison, name: str) -> str:
    left, right = (Member(side, name) if _is_held_node(side) else side for side in (term.left, term.right))
    return write_term(Comparison(term.sign, left, right))


_QUOTED_CODE = Ambiguity(
    meanings=("a string literal's source, with its quotes", "what the literal holds"),
    spellings=lambda term: (_with_field(term, "text"), _with_field(term, "value")),
    arises_in=lambda term: term.sign in ("==", "!=", "in", "not in") and any(map(_is_held_node, parts_of(term))),
    other=_without_quotes,
)

IN_COMPARISON = _QUOTED_CODE, TEXT_IN_ORDER, _VERSION_AS_NUMBER


def _along_path(scope: Scope, term: Member, nothing: None, holder: object) -> object:
    with suppress(Unknown):
        return reduce(member, term.name.split("."), holder)
    return None


def _key_or_path(term: Member) -> tuple[str, str]:
    is_there = write_term(Comparison("in", Constant(term.name), term.owner))
    return f"`{is_there} and` before the test", f"`{write_term(reduce(Member, term.name.split('.'), term.owner))}`"


KEY_OR_PATH = Ambiguity(
    meanings=("one key with a dot in it", "a path"),
    spellings=_key_or_path,
    arises_in=lambda term: "." in term.name.strip(".") and "/" not in term.name and not isinstance(term.owner, Name),
    other=_along_path,
)


def dotted_member(scope: Scope, term: Member, holder: object) -> object:
    try:
        return member(holder, term.name)
    except Unknown as unknown:
        if unknown.kind != "absent" or (found := KEY_OR_PATH.read(scope, term, None, holder)) is None:
            raise
        return found
