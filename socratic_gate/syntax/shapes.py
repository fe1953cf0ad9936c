"""Shapes of policy values. One definition reads and checks a value, and describes it to editors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from socratic_gate.errors import Mistakes, TextError, closest, nearest
from socratic_gate.structs import Span
from socratic_gate.syntax.nodes import Node

T = TypeVar("T")
R = TypeVar("R")

JsonSchema = dict[str, Any]


def mistake(node: Node, message: str, hint: str = "") -> TextError:
    return TextError(message, node.line, node.column, hint)


def span_of(node: Node) -> Span:
    return Span(node.line, node.column, node.line, node.column)


def each_of(parts: Iterable[T], read: Callable[[T], R]) -> list[R]:
    """Every part, read. A mistake in one does not hide those in the others."""
    found, mistakes = [], Mistakes()
    for part in parts:
        try:
            found.append(read(part))
        except TextError as problem:
            mistakes.add(problem)
    mistakes.raise_any()
    return found


def key_mistake(node: Node, key: str, message: str, hint: str = "") -> TextError:
    return TextError(message, *node.keys.get(key, (node.line, node.column)), hint)


def mapping(node: Node, what: str) -> dict[str, Node]:
    if node.is_null:
        return {}
    if not isinstance(node.value, dict):
        raise mistake(node, f"{what} must be a mapping of keys to values")
    return node.value


class Shape(NamedTuple, Generic[T]):
    # Given a node and what to call it in a message.
    read: Callable[[Node, str], T]
    schema: JsonSchema


class Key(NamedTuple):
    shape: Shape[Any]
    about: str
    required: bool = False


def text(check: Callable[[str], object] | None = None) -> Shape[str]:
    """Text as written. `check` may raise a TextError about it."""

    def read(node: Node, what: str) -> str:
        if not isinstance(node.value, str) or not node.value.strip() or (node.is_null and node.style == "literal"):
            hint = "put it in quotes if it starts with { or [" if not isinstance(node.value, str) else ""
            raise mistake(node, f"{what} must be text", hint)
        try:
            if check:
                check(node.value)
        except TextError as problem:
            raise mistake(node, problem.message, problem.hint) from None
        return node.value

    return Shape(read, {"type": ["string", "number", "boolean"]})


def choice(*options: str) -> Shape[str]:
    def read(node: Node, what: str) -> str:
        value = text().read(node, what)
        if value not in options:
            raise mistake(node, f'{what} cannot be "{value}"', nearest(value, options))
        return str(value)

    return Shape(read, {"enum": list(options)})


def _read_boolean(node: Node, what: str) -> bool:
    if node.kind != "boolean":
        raise mistake(node, f"{what} must be true or false", "no other word is a boolean here")
    return node.text.lower() == "true"


def _read_count(node: Node, what: str) -> int:
    value = node.natural() if isinstance(node.value, str) else None
    if type(value) is not int or value < 1:
        raise mistake(node, f"{what} must be a whole number, 1 or more")
    return value


BOOLEAN = Shape(_read_boolean, {"type": "boolean"})
COUNT = Shape(_read_count, {"type": "integer", "minimum": 1})


def raw(schema: JsonSchema) -> Shape[Node]:
    """A value that a later step reads, once the whole policy is known."""
    return Shape(lambda node, what: node, schema)


def items(node: Node) -> Sequence[Node]:
    """A list's items; one value alone is a list of one."""
    if isinstance(node.value, list):
        return node.value
    return [] if node.is_null else [node]


def list_of(shape: Shape[T], may_be_empty: bool = False) -> Shape[list[T]]:
    def read(node: Node, what: str) -> list[T]:
        if not items(node) and not may_be_empty:
            raise mistake(node, f"{what} cannot be empty")
        return each_of(items(node), lambda item: shape.read(item, f"an item of {what}"))

    return Shape(read, {"anyOf": [shape.schema, {"type": ["array", "null"], "items": shape.schema}]})


def map_of(shape: Shape[T]) -> Shape[dict[str, T]]:
    def read(node: Node, what: str) -> dict[str, T]:
        given = mapping(node, what)
        return dict(each_of(given, lambda name: (name, shape.read(given[name], f'"{name}"'))))

    return Shape(read, {"type": ["object", "null"], "additionalProperties": shape.schema})


class KeyValues(dict[str, Any]):
    """The values of a mapping's keys, with the node that they came from."""

    node: Node
    # False if some keys were left out for their mistakes.
    is_whole = True

    def at(self, key: str) -> Node:
        return mapping(self.node, key)[key]


def read_record(keys: dict[str, Key], node: Node, what: str, mistakes: Mistakes) -> KeyValues:
    """The keys that can be read. What is wrong with the rest is added to `mistakes`."""
    values, known = KeyValues(), len(mistakes.found)
    values.node = node
    with mistakes.kept():
        given = mapping(node, what)
        unknown = [name for name in given if name not in keys]
        for name in unknown:
            mistakes.add(key_mistake(node, name, f'unknown key "{name}" in {what}', nearest(name, keys)))
        for name, key in keys.items():
            if key.required and name not in given and not any(closest(each, keys) == name for each in unknown):
                mistakes.add(mistake(node, f"{what} needs `{name}`", key.about))
        for name in (name for name in given if name in keys):
            with mistakes.kept():
                values[name] = keys[name].shape.read(given[name], f"`{name}`")
    values.is_whole = len(mistakes.found) == known
    return values


def record(keys: dict[str, Key]) -> Shape[KeyValues]:
    def read(node: Node, what: str) -> KeyValues:
        mistakes = Mistakes()
        values = read_record(keys, node, what, mistakes)
        mistakes.raise_any()
        return values

    required = [name for name, key in keys.items() if key.required]
    schema = {
        "type": "object" if required else ["object", "null"],
        "properties": {name: {**key.shape.schema, "description": key.about} for name, key in keys.items()},
        "required": required,
        "additionalProperties": False,
    }
    return Shape(read, schema)
