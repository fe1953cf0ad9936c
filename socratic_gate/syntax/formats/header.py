"""The result of reading a document, and the steps that every format's reader shares."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

from socratic_gate.errors import TextError
from socratic_gate.syntax.nodes import Node

MAX_DEPTH = 100

# Words that open a remark in prose far more often than they name a field.
ASIDES = frozenset(("note", "nb", "warning", "caution", "important", "tip", "hint", "todo", "example", "see"))

Fields = dict[str, list[Any]]


class Header(NamedTuple):
    """A document's fields, as plain data that survives a trip through JSON.

    `fields` maps each `field_key` to [name as written, value, line, column], in file order.
    `body_line` is the first line of the body, or 0 in a format that has none.
    `error` is [message, line, column, hint]; `fields` then holds what could be salvaged.
    `prose` lists the keys that came from headings and sections, which nobody wrote as fields.
    `kind` is the type that the file declares for itself, in a format that has a way to.
    """

    format: str
    fields: Fields
    body_line: int
    error: list[Any] | None
    prose: list[str]
    kind: str


@lru_cache(maxsize=4096)
def field_key(name: str) -> str:
    """What all spellings of a field's name share, whatever their letter case and `-`, `_` or space."""
    return name.casefold().replace("-", "_").replace(" ", "_")


def as_data(problem: TextError) -> list[Any]:
    return [problem.message, problem.line, problem.column, problem.hint]


def broken(format: str, fields: Fields, body_line: int, problem: TextError) -> Header:
    return Header(format, fields, body_line, as_data(problem), [], "")


def duplicate(first: str, first_line: int, name: str, line: int, column: int = 1) -> TextError:
    spelling = "" if first == name else f' (first as "{first[:80]}")'
    message = f'the field "{name[:80]}" appears twice, on lines {first_line} and {line}{spelling}'
    return TextError(message, line, column, "keep one of them")


def too_deep(line: int, column: int) -> TextError:
    return TextError(f"values are nested more than {MAX_DEPTH} levels deep", line, column)


def first_line(text: str) -> tuple[str, int, int]:
    """The first line that is not blank, its offset and its number, without splitting the rest."""
    start = 0
    if text[:1].isspace():
        start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    end = text.find("\n", start)
    line = text[start:] if end < 0 else text[start:end]
    return line, start, text.count("\n", 0, start) + 1 if start else 1


def fields_of(root: Node | None) -> Fields:
    """The fields of a parsed document."""
    if root is None or not isinstance(root.value, dict):
        found = "nothing" if root is None else "a list" if isinstance(root.value, list) else "a single value"
        place = (root.line, root.column) if root else (1, 1)
        raise TextError(f"expected a mapping of field names to values, but found {found}", *place)

    def plain(node: Node, depth: int) -> Any:
        value = node.value
        if isinstance(value, str):
            return "" if node.is_null else value
        if depth > MAX_DEPTH:
            raise too_deep(node.line, node.column)
        if isinstance(value, list):
            return [plain(item, depth + 1) for item in value]
        return {name: plain(item, depth + 1) for name, item in value.items()}

    fields: Fields = {}
    for name, node in root.value.items():
        key = field_key(name)
        if key in fields:
            first = fields[key][0]
            raise duplicate(first, root.keys[first][0], name, *root.keys[name])
        fields[key] = [name, plain(node, 1), node.line, node.column]
    return fields
