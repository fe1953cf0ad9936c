"""A first value for each field of a new document."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date

from socratic_gate.evidence.documents.types import BadValue, Field
from socratic_gate.syntax.dates import write_date
from socratic_gate.syntax.examples import text_matching
from socratic_gate.syntax.regex import compile_regex

_PLACEHOLDERS = {
    "integer": "1",
    "number": "1",
    "boolean": "false",
    "url": "https://example.com/",
    "email": "name@example.com",
}
_MOST_DEPTH = 5


def value_for(field: Field, today: date, likely: list[str], seen: object = None) -> object:
    """`likely` are tried first. `seen` is another document's value, which is taken only if nothing else will do."""
    texts = [*likely, *_placeholders(field, today)]
    text = next((text for text in texts if text and _is_allowed(field, text)), None)
    if text is None and seen:
        return seen
    value = typed(field, text or field.name)
    return [value] if field.is_list else value


def typed(field: Field, text: str) -> object:
    """JSON and TOML write a number or a truth without quotes."""
    if field.type in ("integer", "number", "boolean"):
        with suppress(BadValue):
            if str(value := field.convert(text)).lower() == text:
                return value
    return text


def _placeholders(field: Field, today: date) -> Iterator[str]:
    yield from field.one_of
    if field.type == "date":
        yield from (write_date(today, each) or "" for each in field.date_format)
        yield today.isoformat()
    yield _PLACEHOLDERS.get(field.type, "")
    label = field.name.capitalize()
    yield label.ljust(field.min_length, ".")[: field.max_length or None]
    for pattern in (field.pattern, field.extract):
        yield text_matching(pattern).ljust(field.min_length, "x")


def _is_allowed(field: Field, text: str) -> bool:
    try:
        texts = field.texts(text)
        values = [field.convert(each) for each in texts]
        if field.one_of and not all(value in map(field.convert, field.one_of) for value in values):
            return False
    except BadValue:
        return False
    pattern = compile_regex(f"(?i){field.pattern}" if field.ignore_case else field.pattern)
    return all(
        pattern.test(each) and field.min_length <= len(each) <= (field.max_length or len(each)) for each in texts
    )


def schema_value(schema: object, name: str, today: date, depth: int = 0) -> object:
    """It follows no reference and no combination, so the gate has the last word."""
    if not isinstance(schema, Mapping) or depth > _MOST_DEPTH:
        return name.capitalize()
    for key in ("const", "default"):
        if key in schema:
            return schema[key]
    for key in ("enum", "examples"):
        if schema.get(key):
            return schema[key][0]
    kind = schema.get("type") or ("object" if "required" in schema else "string")
    match kind[0] if isinstance(kind, list) else kind:
        case "object":
            below = schema.get("properties", {})
            return {key: schema_value(below.get(key), key, today, depth + 1) for key in schema.get("required", ())}
        case "array":
            return [schema_value(schema.get("items"), name, today, depth + 1)]
        case "integer" | "number":
            return schema.get("minimum", min(1, schema.get("maximum", 1)))
        case "boolean":
            return False
    forms = {"date": today.isoformat(), "date-time": f"{today}T00:00:00Z", "uri": _PLACEHOLDERS["url"], **_PLACEHOLDERS}
    text = text_matching(schema.get("pattern", "")) or forms.get(schema.get("format", "")) or name.capitalize()
    return text.ljust(min(int(schema.get("minLength", 0)), 1000), "x")
