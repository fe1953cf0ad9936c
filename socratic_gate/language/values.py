"""The values of the expression language: how they compare, combine and show."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, TypeGuard

from socratic_gate.evidence.documents.document import Document, FieldMapping
from socratic_gate.evidence.facts import (
    Bit,
    CanonRecord,
    Datum,
    Excerpt,
    Facts,
    Matches,
    Moment,
    ValueKind,
    Weekday,
    WordForNo,
    searched_for,
)
from socratic_gate.evidence.files import File
from socratic_gate.evidence.plain import as_text, ask_kind, kind_of, misfit, quote, refuse_unknowns, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown, never_absent
from socratic_gate.language.functions import FUNCTIONS, Ambiguity, unaliased
from socratic_gate.language.terms import (
    Arithmetic,
    Call,
    Comparison,
    Constant,
    Index,
    Member,
    Name,
    Term,
    Variable,
    parts_of,
    write_term,
)
from socratic_gate.logic.tree import Sign
from socratic_gate.syntax.formats import field_key

if TYPE_CHECKING:
    from _typeshed import SupportsRichComparison

_ORDERED = (ValueKind.TEXT, ValueKind.NUMBER, ValueKind.DATE, ValueKind.TIME, ValueKind.DURATION, ValueKind.VERSION)


def plain(value: object) -> object:
    """What an object stands for in a comparison: a file is its path, and `now` is a time."""
    return value.path if isinstance(value, File) else value.when if isinstance(value, Moment) else value


def as_list(value: object) -> list[object]:
    if isinstance(value, list | dict):
        return value if isinstance(value, list) else list(value)
    remedy = "declare the field with `list: true`, or use lines()" if isinstance(value, str) else ""
    remedy = ask_kind(value) if isinstance(value, Datum) else remedy
    raise misfit(value, "a list", remedy)


def as_number(value: object) -> object:
    if kind_of(value) != ValueKind.NUMBER:
        raise misfit(value, "a number")
    return value


def truthy(value: object) -> bool:
    if isinstance(value, bool | str | list | dict | Bit):
        return bool(value)
    if isinstance(value, Document):
        return value.entry is not None
    if isinstance(value, Facts):
        return True
    raise misfit(value, "a condition", "compare it with something in the rule")


def says_no(value: object) -> bool:
    return type(value) is WordForNo or (isinstance(value, Datum) and value.says_no)


def _alike(left: Any, right: Any) -> tuple[Any, Any]:
    """The two as values of one kind, which Python can compare. Raises Unknown if they are unlike."""
    if isinstance(left, Weekday) or isinstance(right, Weekday):
        days = Weekday.number(left), Weekday.number(right)
        if None in days:
            raise Unknown("invalid", f"{quote(left if days[0] is None else right)} is not a day of the week")
        return days
    left, right = plain(left), plain(right)
    kinds = kind_of(left), kind_of(right)
    if ValueKind.EXPRESSION in kinds:
        raise misfit(left if kinds[0] == ValueKind.EXPRESSION else right, "a value")
    if kinds[0] == kinds[1]:
        return left, right
    if ValueKind.BOOLEAN in kinds and (isinstance(left, Bit | Matches) or isinstance(right, Bit | Matches)):
        return bool(left), bool(right)
    if set(kinds) == {ValueKind.DATE, ValueKind.TIME}:
        return (left, right.date()) if kinds[0] == ValueKind.DATE else (left.date(), right)
    if left is None or right is None:
        raise misfit(None, kinds[1] if left is None else kinds[0])
    reason = f"cannot compare unlike types: {quote(left)} is {kinds[0]} and {quote(right)} is {kinds[1]}"
    # A boolean from data is like any other.
    if ValueKind.VERSION not in kinds and (isinstance(left, Datum | bool) or isinstance(right, Datum | bool)):
        raise Unknown("invalid", f"{reason}; kind() tells which a value is", None, ask_kind(left, right))
    remedy = (
        "declare the field's type, or convert it with number(), date() or text()" if ValueKind.TEXT in kinds else ""
    )
    if ValueKind.VERSION in kinds:
        reason += "; both sides need version()"
        remedy = 'put version() around the other side, as in version("1.2.0")'
    raise Unknown("invalid", reason, None, remedy)


def equal(left: object, right: object) -> bool:
    if type(left) is type(right) and type(left) in (str, int, bool):
        return bool(left == right)
    if isinstance(left, Datum):
        if isinstance(left, str) and (type(right) is str or isinstance(right, Excerpt)):
            return left == right
        if isinstance(right, Datum) and isinstance(left, list | dict) and isinstance(right, list | dict):
            if is_same := left.structure == right.structure:
                # What a repeated key holds is not known, so it may be the one difference.
                left.refuse_unknowns()
            return is_same
    first, second = _alike(left, right)
    if isinstance(first, dict) and (isinstance(first, Datum) or isinstance(second, Datum)):
        return first.keys() == second.keys() and all(equal(first[key], second[key]) for key in first)
    if isinstance(first, list):
        return len(first) == len(second) and all(map(equal, first, second))
    if isinstance(first, Document):
        return (first.path, first.entry) == (second.path, second.entry)
    if isinstance(first, Facts) and not isinstance(first, str):
        return bool(first.label() == second.label())
    return bool(first == second)


def _is_all_text(items: list[object]) -> bool:
    """If so, Python's own comparison will do, which matters for the thousands of names in a lockfile."""
    return all(issubclass(each, str) and each is not Weekday for each in set(map(type, items)))


def contains(item: object, container: object) -> bool:
    if isinstance(container, list):
        if len(container) > 20 and ({type(item), *map(type, container)} == {int} or _is_all_text([item, *container])):
            return item in container
        doubt = None
        for each in container:
            try:
                if equal(item, each):
                    return True
            except Unknown as unlike:
                doubt = unlike
        if doubt:
            raise doubt
        return False
    if isinstance(container, Document):
        return container.has(field_key(as_text(item)))
    if isinstance(container, str):
        return (sought := as_text(item)) in searched_for(sought, container)
    if isinstance(container, dict | File):
        return as_text(item) in (container.path if isinstance(container, File) else container)
    raise misfit(container, "a list or text")


def _ordering(test: Callable[..., bool]) -> Callable[[object, object], bool]:
    def compare(left: object, right: object) -> bool:
        if type(left) is int and type(right) is int:
            return test(left, right)
        left, right = _alike(left, right)
        if kind_of(left) not in _ORDERED:
            raise misfit(left, "something with an order")
        return test(left, right)

    return compare


_ORDERINGS: dict[Sign, Callable[..., bool]] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS: dict[Sign, Callable[[object, object], bool]] = {
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    **{sign: _ordering(test) for sign, test in _ORDERINGS.items()},
    "in": contains,
    "not in": lambda item, container: not contains(item, container),
}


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
    test = _ORDERINGS[term.sign]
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
    return term.sign in _ORDERINGS and named + has_decimal == 2


def _as_written_versions(scope: Scope, term: Comparison, truth: bool, *sides: object) -> bool | None:
    is_in_data = any(isinstance(side, Datum) and not isinstance(side, str) for side in sides)
    return _in_other_order(scope, term, truth, *map(quote, sides)) if is_in_data else None


TEXT_IN_ORDER = Ambiguity(
    meanings=("the order of text", "that of versions or numbers"),
    spellings=lambda term: (_by_text(term), f"{_converted(term, 'version')}, or the same with number() or quantity()"),
    arises_in=lambda term: term.sign in _ORDERINGS and all(map(_may_be_numbered, (term.left, term.right))),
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


_OPERATIONS: dict[str, Callable[..., object]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


def mapping_of(keys: list[object], items: list[object]) -> dict[str, object]:
    return FieldMapping(zip(map(as_text, keys), items, strict=True))


@never_absent
def _without(items: list[object], unwanted: list[object]) -> list[object]:
    if _is_all_text(items + unwanted):
        taken = set(unwanted)
        return [item for item in items if item not in taken]
    return [item for item in items if not contains(item, unwanted)]


def arithmetic(sign: str, left: Any, right: Any) -> object:
    left, right = plain(left), plain(right)
    if sign == "-" and isinstance(left, list) and isinstance(right, list):
        return _without(left, right)
    if sign == "/" and kind_of(right) == ValueKind.NUMBER and right == 0:
        raise Unknown("invalid", f"cannot divide {quote(left)} by zero")
    # Repeating text or a list could fill memory.
    repeats = sign == "*" and (isinstance(left, str | list) or isinstance(right, str | list))
    try:
        if not isinstance(left, bool) and not isinstance(right, bool) and not repeats:
            result = _OPERATIONS[sign](left, right)
            if sign != "*" or not isinstance(result, int) or abs(result) < 10**300:
                return result
    except (TypeError, ArithmeticError):
        pass
    refuse_unknowns([left, right])
    raise Unknown(
        "invalid",
        f"cannot work out {quote(left)} {sign} {quote(right)}: {kind_of(left)} and {kind_of(right)}",
    )


def member(value: object, name: str) -> object:
    if isinstance(value, Datum):
        return value.member(name)
    if value is None:
        raise Unknown("absent", f"the value is null, so it has no {name}")
    if isinstance(value, Document):
        return value.value(field_key(name), name)
    if isinstance(value, Facts) and name in value.members:
        return getattr(value, value.members[name].attribute or name)
    if not isinstance(value, dict):
        raise Unknown("invalid", f"{quote(value)} is {kind_of(value)}, which has no field {name}")
    found = value.get(name)
    if found is None:
        found = next((item for key, item in value.items() if field_key(key) == field_key(name)), None)
    if found is None or found == "":
        raise Unknown("absent", f"{value.label if isinstance(value, CanonRecord) else quote(value)} has no {name}")
    return found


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


def _is_whole(value: object) -> TypeGuard[int]:
    return isinstance(value, int) and not isinstance(value, bool | Bit)


def item_at(value: object, index: object) -> object:
    if isinstance(index, str):
        if isinstance(value, FieldMapping) and index not in value:
            raise Unknown("absent", f"{quote(value)} has no {index}")
        return member(value, index)
    if value is None or index is None:
        raise misfit(None, "a list" if value is None else "a key or an index")
    if isinstance(value, Datum) and isinstance(value, list) and _is_whole(index):
        return value.member(index)
    if not _is_whole(index) or not isinstance(value, list | str):
        raise Unknown("invalid", f"cannot index {kind_of(value)} with {kind_of(index)}")
    if not -len(value) <= index < len(value):
        raise Unknown("absent", f"{'an empty list' if value == [] else quote(value)} has no item {index}")
    return value[index]


def sliced(value: object, start: Any, stop: Any) -> object:
    if not isinstance(value, list | str) or any(end is not None and not _is_whole(end) for end in (start, stop)):
        raise misfit(value, "a list or text cut at whole numbers")
    return value[start:stop]


def identity(value: object) -> Hashable:
    """Tells the items of a list apart, even two lines with the same text."""
    if isinstance(value, Excerpt | Datum):
        return value.identity
    return value.path if isinstance(value, Document | File) else repr(to_json(value, whole=True))


def either(options: Iterable[object], word: str = "or") -> str:
    *first, last = [str(option) for option in options] or ["nothing"]
    return f"{', '.join(first)} {word} {last}" if first else last
