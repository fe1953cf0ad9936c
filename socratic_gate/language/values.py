"""The values of the expression language: how they compare, combine and show."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeGuard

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
    excerpt,
    searched_for,
)
from socratic_gate.evidence.files import File
from socratic_gate.evidence.plain import as_text, ask_kind, kind_of, misfit, quote, refuse_unknowns, to_json
from socratic_gate.evidence.unknown import Unknown, never_absent
from socratic_gate.logic.tree import Sign
from socratic_gate.syntax.formats import field_key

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


def as_file(value: object) -> File:
    if not isinstance(value, File):
        raise misfit(value, "a file", "give it `file`, or read(PATH)")
    return value


def as_excerpt(text: str) -> Excerpt:
    """Plain text is given a place, so that its lines can be numbered."""
    return text if isinstance(text, Excerpt) else excerpt(text, "")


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
            return left.equals(right)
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


ORDERINGS: dict[Sign, Callable[..., bool]] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS: dict[Sign, Callable[[object, object], bool]] = {
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    **{sign: _ordering(test) for sign, test in ORDERINGS.items()},
    "in": contains,
    "not in": lambda item, container: not contains(item, container),
}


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
