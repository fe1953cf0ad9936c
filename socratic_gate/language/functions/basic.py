"""The functions on any value or list: presence, counting, conversion, sums and order."""

from __future__ import annotations

from collections.abc import Callable
from functools import cmp_to_key
from typing import Literal

from socratic_gate.errors import TextError
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import to_number
from socratic_gate.evidence.facts import Datum, ValueKind
from socratic_gate.evidence.plain import kind_of, misfit, quote, refuse_unknowns, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown, never_absent
from socratic_gate.language.ambiguities import (
    CONTENT_OR_KEY,
    TEXT_IN_ORDER,
    asks_for_a_key,
    content_or_key,
    holder_and_key,
    holds,
    is_empty_key,
    other_orders,
)
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.functions import Ambiguity, Wording, function
from socratic_gate.language.terms import Call, Constant, ListOf, Variable, write_term
from socratic_gate.language.values import COMPARISONS, arithmetic, as_list, as_number, equal, identity, plain


def _is_there_but_empty(scope: Scope, call: Call, has_content: bool, read: object) -> bool | None:
    if has_content:
        return None
    if not (terms := holder_and_key(asked := call.arguments[0])):
        return is_empty_key(asked, value_of(asked, scope)) or None
    holder = value_of(terms[0], scope)
    if not isinstance(holder, Datum):
        return None
    key = terms[1].value if isinstance(terms[1], Constant) else value_of(terms[1], scope)
    return (isinstance(key, str) and holder.has_empty_key(key)) or None


_EMPTY_KEY = Ambiguity(
    meanings=CONTENT_OR_KEY,
    spellings=lambda call: content_or_key(call.arguments[0]),
    arises_in=lambda call: asks_for_a_key(call.arguments[0]),
    other=_is_there_but_empty,
    gives=True,
)
HAS_OF_CONDITION = Ambiguity(
    meanings=("a condition that has an answer", "one that holds"),
    spellings=lambda call: (f"`has(text({write_term(call.arguments[0])}))`", f"`{write_term(call.arguments[0])}`"),
    arises_in=lambda call: call.arguments[0].is_condition,
    other=lambda scope, call, is_there, read: False if is_there and read(scope) is False else None,
    gives=False,
)


@function(
    "has(value: maybe) -> boolean",
    "Whether the value is there and not empty. A failure to read it stays unknown.",
    wording=Wording(
        says=("there is no {0}", "there is a {0}"),
        remedy=("remove {0}", "add {0}"),
        general=("{0} is absent", "{0} is present"),
    ),
    tests_presence=True,
    ambiguities=(_EMPTY_KEY, HAS_OF_CONDITION),
)
def _has(scope: Scope, read: Callable[[Scope], object]) -> bool:
    return _get(scope, read, lambda scope: None) is not None


@function(
    "get(value: maybe, default: maybe) -> any", "The value, or the default if it is absent or empty.", passes_on=True
)
def _get(scope: Scope, read: Callable[[Scope], object], default: Callable[[Scope], object]) -> object:
    try:
        value = read(scope)
    except Unknown as unknown:
        if unknown.kind != "absent":
            raise
        return default(scope)
    gone = value.entry is None if isinstance(value, Document) else value in ("", [], {}, None)
    return default(scope) if gone else value


@function("days(count: number) -> duration", "A length of time, to add to a date or compare with a difference.")
def _days(scope: Scope, count: float) -> object:
    from datetime import timedelta

    if abs(count) > 3_000_000:
        raise misfit(count, "a usable number of days")
    return timedelta(days=count)


@function(
    "len(value: any) -> number",
    "How many characters or items there are.",
    wording=Wording(general_noun="the length of {0}"),
    counts=True,
)
def _len(scope: Scope, value: object) -> int:
    if not isinstance(value, str | list | dict):
        raise misfit(value, "text or a list")
    return len(value)


@function(
    "index(items: list, value: any) -> any", "Where the value first stands in the list, from 0. Absent if nowhere."
)
def _index(scope: Scope, items: list[object], value: object) -> object:
    return next((position for position, item in enumerate(items) if equal(item, value)), None)


@function("unique(items: list) -> same", "The list without repeats.")
def _unique(scope: Scope, items: list[object]) -> list[object]:
    first: dict[object, object] = {}
    for item in items:
        first.setdefault(_sameness(item), item)
    return list(first.values())


def _sameness(item: object) -> object:
    """A key that is equal for equal items, wherever they stand."""
    if kind_of(item) in (ValueKind.TEXT, ValueKind.NUMBER):
        return item
    refuse_unknowns(item)
    if isinstance(item, Datum) and isinstance(item, list | dict):
        return Datum, item.structure
    return (identity(to_json(item) if isinstance(item, Datum) else item),)


@function("keys(mapping: any) -> list of text", "The names in a mapping.")
def _keys(scope: Scope, mapping: object) -> list[str]:
    if not isinstance(mapping, dict):
        raise misfit(mapping, "a mapping")
    return list(mapping)


@function(
    "text(value: any) -> text",
    "A number, date or boolean as text. One from data stays as it was written.",
    takes_spelling=True,
    passes_on=True,
)
def _text(scope: Scope, value: object) -> str:
    if isinstance(value, list | dict) or value is None:
        raise misfit(value, "a single value")
    if isinstance(value, Datum) and value.written is not None:
        return value.written
    if isinstance(value, str):
        return value
    return quote(value) if isinstance(value, bool) else str(to_json(value))


@function(
    "number(value: any) -> number", "Text as a number.", wording=Wording(general_noun="{0} as a number"), passes_on=True
)
def _number(scope: Scope, value: object) -> object:
    if kind_of(value) == ValueKind.NUMBER:
        return value
    return _converted(value, "a number", to_number)


@function(
    "date(value: any, format?: text) -> date",
    "Text as a date, in a usual spelling or a `strptime` format.",
    passes_on=True,
)
def _date(scope: Scope, value: object, format: str = "") -> object:
    from datetime import date, datetime

    from socratic_gate.syntax.dates import parse_date

    value = plain(value)
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    return _converted(value, "a date", lambda text: parse_date(text, [format] if format else []))


def _converted(value: object, wanted: str, convert: Callable[[str], object]) -> object:
    if not isinstance(value, str):
        raise misfit(value, wanted)
    try:
        return convert(value.strip())
    except TextError as problem:
        raise Unknown("invalid", f"cannot read {quote(value)} as {wanted}: {problem}") from None


_ITEM = Variable("item")


def _is_among(scope: Scope, items: list[object], sought: bool) -> bool:
    doubt = None
    for item in items:
        try:
            if holds(scope, _ITEM, item) is sought:
                return True
        except Unknown as unknown:
            doubt = doubt or unknown
    if doubt:
        raise doubt
    return False


@function("any(items: list) -> boolean", "Whether some item holds, as in `any(x > 1 for x in items)`. False if none.")
def _any(scope: Scope, items: list[object]) -> bool:
    return _is_among(scope, items, True)


@function("all(items: list) -> boolean", "Whether every item holds. True if there are none.")
def _all(scope: Scope, items: list[object]) -> bool:
    return not _is_among(scope, items, False)


@function(
    "sum(items: list) -> number",
    "The sum of some numbers, where true counts as 1 and false as 0.",
    wording=Wording(general_noun="the sum of {0}"),
)
def _sum(scope: Scope, items: list[object]) -> object:
    total: object = 0
    for item in items:
        total = arithmetic("+", total, int(item) if isinstance(item, bool) else as_number(item))
    return total


@never_absent
def _in_order(items: list[object]) -> list[object]:
    is_less = COMPARISONS["<"]
    # Sorting only ever asks whether one item is less than another.
    return sorted(items, key=cmp_to_key(lambda left, right: -1 if is_less(left, right) else 0))


@function(
    "sorted(items: list) -> same",
    "The list in rising order. Text is ordered by its characters' codes, so capitals come first.",
    wording=Wording(general_noun="{0} in order"),
)
def _sorted(scope: Scope, items: list[object]) -> list[object]:
    return _in_order(items)


def _candidates(values: tuple[object, ...]) -> list[object]:
    return list(as_list(values[0]) if len(values) == 1 else values)


def _other_extreme(scope: Scope, call: Call, by_text: object, *values: object) -> object:
    items, pick = _candidates(values), min if call.name == "min" else max
    picks = (keys.index(pick(keys)) for keys in other_orders(items) if pick(keys) != keys[items.index(by_text)])
    return next((items[index] for index in picks), None)


def _by_text_or_value(call: Call) -> tuple[str, str]:
    listed = write_term(call.arguments[0] if len(call.arguments) == 1 else ListOf(call.arguments))
    by_value = f"`{call.name}(version(each) for each in {listed})`, or the same with number() or quantity()"
    return f"`sorted({listed})[{0 if call.name == 'min' else -1}]`", by_value


_EXTREME_TEXT = Ambiguity(
    meanings=TEXT_IN_ORDER.meanings, spellings=_by_text_or_value, arises_in=lambda call: True, other=_other_extreme
)


def _extreme(values: tuple[object, ...], which: Literal["least", "greatest"]) -> object:
    items = _in_order(_candidates(values))
    if not items:
        raise Unknown("absent", f"an empty list has no {which} item")
    return items[0] if which == "least" else items[-1]


@function(
    "min(*values: any) -> any",
    "The least item of a list, or of several values. Absent for an empty list.",
    ambiguities=(_EXTREME_TEXT,),
)
def _min(scope: Scope, *values: object) -> object:
    return _extreme(values, "least")


@function(
    "max(*values: any) -> any",
    "The greatest item of a list, or of several values. Absent for an empty list.",
    ambiguities=(_EXTREME_TEXT,),
)
def _max(scope: Scope, *values: object) -> object:
    return _extreme(values, "greatest")
