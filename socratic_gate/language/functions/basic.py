"""The functions on any value: presence, counting and conversion."""

from __future__ import annotations

from collections.abc import Callable

from socratic_gate.errors import TextError
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import to_number
from socratic_gate.evidence.facts import Datum
from socratic_gate.evidence.plain import kind_of, misfit, quote, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function
from socratic_gate.language.values import identity, plain


@function(
    "has(value: maybe) -> boolean",
    "Whether the value is there and not empty. A failure to read it stays unknown.",
    wording=Wording(
        says=("there is no {0}", "there is a {0}"),
        remedy=("remove {0}", "add {0}"),
        general=("{0} is absent", "{0} is present"),
    ),
    tests_presence=True,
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


@function("unique(items: list) -> same", "The list without repeats.")
def _unique(scope: Scope, items: list[object]) -> list[object]:
    first: dict[object, object] = {}
    for item in items:
        first.setdefault(_sameness(item), item)
    return list(first.values())


def _sameness(item: object) -> object:
    """A key that is equal for equal items, wherever they stand."""
    if isinstance(item, Datum) and isinstance(item, list | dict):
        item.refuse_repeats()
        return Datum, item.structure
    if isinstance(item, str):
        return item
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
    if kind_of(value) == "a number":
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
