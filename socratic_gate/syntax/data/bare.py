"""Data with no places, which is quick to make: dicts, lists, text, numbers, booleans and None, and three more."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable

from socratic_gate.errors import TextError
from socratic_gate.syntax.nodes import MAX_DATA_DEPTH, Block, Node, data_too_deep, typed, unquoted_kind, usual_spelling

# These tags only say what type a value has.
TYPE_TAGS = ("!", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map")


class Marked:
    """A value with a tag, a block with labels, or a value with a spelling of its own."""

    __slots__ = ("labels", "tag", "value", "written")

    def __init__(self, value: object, written: str = "", tag: str = "", labels: tuple[str, ...] = ()) -> None:
        self.value, self.written, self.tag, self.labels = value, written, tag, labels


# Stands for the value of a key that is given twice.
REPEATED = object()
# Stands for the value of an expression. It is marked with what was written.
UNEVALUATED = object()


def unmarked(value: object) -> object:
    return value.value if type(value) is Marked else value


def spelt(text: str) -> object:
    """A null, a boolean or a number. It is marked with its spelling if that is not the usual one."""
    value = typed(text)
    return value if value is None or usual_spelling(value) == text else Marked(value, text)


def unquoted(text: str) -> object:
    return text if unquoted_kind(text) == "text" else spelt(text)


def from_nodes(roots: list[Node]) -> list[object]:
    # An alias shares its anchor's value, so it costs nothing here.
    made: dict[int, object] = {}

    def convert(node: Node, depth: int = 1) -> object:
        if id(node) in made:
            return made[id(node)]
        if depth > MAX_DATA_DEPTH and not isinstance(node.value, str):
            raise data_too_deep(*node.place)
        value: object
        if isinstance(node.value, dict):
            members = {key: convert(each, depth + 1) for key, each in node.value.items()}
            value = members | dict.fromkeys(node.repeats, REPEATED)
        elif isinstance(node.value, list):
            value = [convert(each, depth + 1) for each in node.value]
        else:
            value = _scalar(node)
        if node.tag:
            value = Marked(unmarked(value), value.written if isinstance(value, Marked) else "", node.tag)
        elif type(node) is Block and node.labels:
            value = Marked(value, labels=tuple(label.text for label in node.labels))
        made[id(node)] = value
        return value

    return list(map(convert, roots))


def _scalar(node: Node) -> object:
    if node.style == "expression":
        return Marked(UNEVALUATED, node.text)
    try:
        return node.text if node.kind == "text" else spelt(node.text)
    except ValueError as problem:
        raise TextError(str(problem), *node.place, "put it in quotes") from None


def children(value: object) -> Iterable[tuple[str | int, object]]:
    """Each key or index, with what is there. A scalar has none."""
    return value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()


def structure(value: object) -> Hashable:
    """Equal for values that are the same but for their spelling and the order of their keys."""
    if isinstance(value, Marked):
        inner = (Marked, value.labels, structure(value.value)) if value.labels else structure(value.value)
        return inner if not value.tag or value.tag in TYPE_TAGS else (Marked, value.tag, inner)
    if isinstance(value, dict):
        return frozenset(zip(value, map(structure, value.values()), strict=True))
    if isinstance(value, list):
        return tuple(map(structure, value))
    if isinstance(value, float) and math.isnan(value):
        return float
    # To Python, true is 1.
    return (bool, value) if isinstance(value, bool) else value


def may_be_same(one: object, other: object) -> bool:
    """Whether they differ in nothing but tags, labels and what a repeated key holds."""
    one, other = unmarked(one), unmarked(other)
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(may_be_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(may_be_same, one, other))
    return one is REPEATED or other is REPEATED or structure(one) == structure(other)


def ordinary(value: object) -> object:
    """The value with its tags and spellings left out."""
    value = unmarked(value)
    if isinstance(value, dict):
        return dict(zip(value, map(ordinary, value.values()), strict=True))
    return list(map(ordinary, value)) if isinstance(value, list) else value
