"""The YAML that nearly all front matter is, read without the cost of importing and running a parser.

This knows `key: value`, quoted text without escapes, `[a, b]` and `- item`. It gives up on anything
else, mistakes included, so it never has to describe one.
"""

from __future__ import annotations

from functools import lru_cache

from socratic_gate.syntax.formats.header import FieldText, FieldTexts, field_key

# Too short to reach any limit of the full reader.
_MAX_LENGTH = 50_000
_UNSAFE_IN_FLOW = frozenset("[]{}:?#")


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    """The field key of a name that YAML is sure to read as itself, or else ""."""
    key = field_key(name)
    simple = len(name) < 100 and name[:1].isalpha() and name[-1] != " " and key.replace("_", "").isalnum()
    return key if simple else ""


def _scalar(text: str) -> str | None:
    first = text[:1]
    if first.isalnum():
        if ":" in text and (": " in text or text[-1] == ":"):
            return None
        return None if " #" in text else "" if text == "null" else text
    if first in ('"', "'") and text.find(first, 1) == len(text) - 1 and "\\" not in text:
        return text[1:-1]
    return None


def _flow_list(text: str) -> list[FieldText] | None:
    inner = text[1:-1]
    if text[-1] != "]" or not _UNSAFE_IN_FLOW.isdisjoint(inner):
        return None
    items: list[FieldText] = []
    for written in inner.split(",") if inner else ():
        item = _scalar(written.strip())
        if item is None:
            return None
        items.append(item)
    return items


def read_flat(block: str) -> tuple[FieldTexts, dict[str, str]] | None:
    """The fields of `block` and their names, exactly as the full reader would give them, or None if in any doubt."""
    # With tabs and odd line breaks ruled out, a space is the only white space left.
    if len(block) > _MAX_LENGTH or not block.replace("\n", " ").isprintable():
        return None
    fields: FieldTexts = {}
    names: dict[str, str] = {}
    open_key = ""  # The last key, if `- item` lines may follow it.
    items: list[FieldText] = []
    indent = 0
    value: FieldText | None
    for line in block.split("\n"):
        name, colon, rest = line.partition(":")
        if colon and (key := _key(name)):
            if key in fields:
                return None
            names[key], written = name, rest.strip()
            if not written:
                fields[key], open_key, items = "", key, []
                continue
            value = _flow_list(written) if written[0] == "[" else _scalar(written)
            if value is None or rest[0] != " ":
                return None
            fields[key], open_key = value, ""
        elif (written := line.lstrip()) and line[0] != "#":
            value = _scalar(written[2:].strip()) if written.startswith("- ") else None
            if not open_key or value is None or (items and indent != len(line) - len(written)):
                return None
            fields[open_key], indent = items, len(line) - len(written)
            items.append(value)
    return fields, names
