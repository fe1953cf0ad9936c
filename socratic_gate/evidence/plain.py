"""Values as a finding or a program is given them: their kind, their words and their plain data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeVar

from socratic_gate.evidence.documents.document import Document, FieldMapping
from socratic_gate.evidence.facts import Bit, CanonRecord, Datum, Excerpt, Facts, Matches, ValueKind
from socratic_gate.evidence.files import File
from socratic_gate.evidence.unknown import Unknown

T = TypeVar("T")

_SHOWN_ITEMS = 20
_KINDS: dict[type, str] = {
    bool: ValueKind.BOOLEAN,
    int: ValueKind.NUMBER,
    float: ValueKind.NUMBER,
    list: ValueKind.LIST,
    dict: ValueKind.MAPPING,
    Bit: ValueKind.NUMBER,
    Matches: ValueKind.LIST,
    CanonRecord: ValueKind.MAPPING,
    FieldMapping: ValueKind.MAPPING,
}
# By name, so that a check with no dates in it never imports datetime.
_NAMED_KINDS = {
    "date": ValueKind.DATE,
    "datetime": ValueKind.TIME,
    "timedelta": ValueKind.DURATION,
    "NoneType": ValueKind.NULL,
    "Version": ValueKind.VERSION,
    "Quantity": ValueKind.NUMBER,
}


def to_json(value: object, whole: bool = False) -> object:
    """The value as plain data, cut short unless `whole`."""
    if isinstance(value, str):
        return str(value) if whole or len(value) <= 200 else value[:197] + "..."
    if isinstance(value, Datum):
        return value.to_json(whole)
    if isinstance(value, bool | int | float) or value is None:
        return value
    if isinstance(value, list | tuple):
        if whole or len(value) <= _SHOWN_ITEMS:
            return [to_json(item, whole) for item in value]
        return [*map(to_json, value[:_SHOWN_ITEMS]), f"... and {len(value) - _SHOWN_ITEMS:,} more"]
    if isinstance(value, Mapping):
        return json_mapping(value, whole)
    if isinstance(value, Document):
        return value.path
    if isinstance(value, Facts):
        return value.label()
    days = getattr(value, "days", None)
    return str(value) if days is None else f"{days} days"


def refuse_unknowns(value: T) -> T:
    """The same value, if all of it is known. As plain data, an expression would pass for text."""
    if isinstance(value, Datum):
        value.refuse_unknowns()
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            refuse_unknowns(item)
    return value


def json_list(values: Iterable[object]) -> list[object]:
    return [to_json(value, whole=True) for value in values]


def json_mapping(values: Mapping[str, object], whole: bool = True) -> dict[str, object]:
    return {str(key): to_json(item, whole) for key, item in values.items()}


def kind_of(value: object) -> str:
    if isinstance(value, str):
        return ValueKind.TEXT
    if isinstance(value, Datum):
        return value.kind
    name = type(value).__name__
    return _KINDS.get(type(value)) or _NAMED_KINDS.get(name) or f"a {name.lower()}"


def quote(value: object) -> str:
    """The value inside a sentence."""
    if isinstance(value, Excerpt) and value.is_whole:
        return f"the {'old ' if value.is_old else ''}text of {value.path}"
    if isinstance(value, Excerpt) and value.brief:
        return f"`{value.brief}`"
    if isinstance(value, str):
        return f'"{value if len(value) <= 80 else value[:77] + "..."}"'
    if isinstance(value, Datum):
        return str(value.written or quote(value.to_json(whole=False)))
    if isinstance(value, list):
        return "[" + ", ".join(map(quote, value[:8])) + (", ...]" if len(value) > 8 else "]")
    if isinstance(value, dict):
        pairs = [f"{key}: {quote(item)}" for key, item in list(value.items())[:4]]
        return "{" + ", ".join(pairs) + (", ...}" if len(value) > 4 else "}")
    if isinstance(value, bool) or value is None:
        return "null" if value is None else str(value).lower()
    return str(to_json(value))


def ask_kind(*values: object) -> str:
    """The remedy for values from data that are of the wrong kind."""
    if any(isinstance(value, list | dict) for value in values):
        return "have the rule ask kind() first, and read a field of a mapping or the items of a list"
    return "ask kind() first, or convert it with text() or number()"


def misfit(value: object, wanted: str, remedy: str = "") -> Unknown:
    """For a value that is not of the wanted kind. Null is of no kind, so it is absent rather than invalid."""
    if isinstance(value, Datum):
        return value.unknown("invalid", f"is {value.kind}, not {wanted}", remedy or ask_kind(value))
    if value is None:
        return Unknown("absent", f"the value is null, not {wanted}")
    return Unknown("invalid", f"{quote(value)} is {kind_of(value)}, not {wanted}", None, remedy)


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, File):
        return value.path
    raise misfit(value, "text")
