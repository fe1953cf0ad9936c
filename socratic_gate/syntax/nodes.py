"""The one kind of value that is read from a file, how it gets its type, and the limits and errors of all readers."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable
from typing import Any, Literal, Self

from socratic_gate.errors import TextError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.places import Quoting, Source, Trace

NodeKind = Literal["text", "number", "boolean", "null", "list", "mapping", "expression"]

MAX_NODES = 100_000
# A count of nodes does not bound memory: a few aliases of one long text would fill it.
MAX_CHARACTERS = 50_000_000
MAX_TREE_DEPTH = 500
# A level of a policy tree is a mapping and a list, under a few levels of rule keys.
MAX_NESTING = 2 * MAX_TREE_DEPTH + 10
# Of a document's fields, and of TOML, whose reader recurses.
MAX_DEPTH = 100
# Of a data file: its levels, and the nodes that YAML's aliases may bring it to.
MAX_DATA_DEPTH = 200
MAX_EXPANDED_NODES = 1_000_000

# The types of YAML 1.2's core schema.
NULLS = ("", "~", "null", "Null", "NULL")
BOOLEANS = ("true", "True", "TRUE", "false", "False", "FALSE")
NUMBER = (
    r"[-+]?(?:(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?|\.(?:inf|Inf|INF))"
    r"|0o[0-7]+|0x[0-9a-fA-F]+|\.(?:nan|NaN|NAN)"
)
_WORDS: dict[str, bool | None] = {**dict.fromkeys(NULLS), **{word: word[0] in "tT" for word in BOOLEANS}}
# Python refuses to write out a number that is much longer.
_MAX_DIGITS = 3000
_NO_SOURCE = Source("")


def unquoted_kind(text: str) -> NodeKind:
    if text in _WORDS:
        return "null" if _WORDS[text] is None else "boolean"
    return "number" if text[0] <= "9" and re.fullmatch(NUMBER, text) else "text"


def typed(text: str) -> bool | float | None:
    """The value of a null, a boolean or a number, in the spelling of JSON, TOML or YAML."""
    if text in _WORDS:
        return _WORDS[text]
    if len(text) > _MAX_DIGITS:
        raise ValueError(f"a number has more than {_MAX_DIGITS:,} digits")
    if re.fullmatch("[-+]?[0-9_]+", text):
        return int(text)
    if text.startswith(("0x", "0o", "0b")):
        return int(text, 0)
    return float(text.replace(".", "") if text[-1].isalpha() else text)


def usual_spelling(value: bool | float | None) -> str:
    return "null" if value is None else repr(value).lower()


def decimal(text: str) -> float | None:
    """The number that text stands for where a number is expected, as in a document's field."""
    is_decimal = re.fullmatch(r"[-+]?([0-9]{1,100}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", text)
    return typed(text) if is_decimal and len(text) <= _MAX_DIGITS else None


def allow_deep_trees() -> None:
    """The deepest tree allowed takes a few frames for each of its levels."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 12 * MAX_TREE_DEPTH))


class Node:
    """A value as it was written. Scalars stay text, so that `010` and `1.10` lose nothing.

    `style` is how a scalar was written: "plain" (unquoted YAML), "quoted", "block" (YAML's `|` and `>`),
    "literal" (a number, boolean or null whose type is certain), "bare" (unquoted, and text all the same), or
    "expression" (HCL that would have to be evaluated).
    `start` and `end` are offsets in `source.text`, and take in any quotes, brackets and YAML anchor.
    `key_nodes` holds the keys of a mapping, as values of their own.
    `repeats` holds each key that a mapping gives twice, at its second place. `value` and `key_nodes` have the first.
    `tag` is YAML's, such as `!Ref`, and is empty if there is none.

    Readers make nodes with `Node.read`. One that the program makes up has a line and a column, but no source.
    """

    __slots__ = ("_keys", "_place", "_trace", "end", "key_nodes", "repeats", "source", "start", "style", "tag", "value")

    def __init__(
        self,
        value: str | list[Node] | dict[str, Node],
        line: int,
        column: int,
        style: str = "plain",
        keys: dict[str, tuple[int, int]] | None = None,
    ) -> None:
        self.value = value
        self.style = style
        self.source = _NO_SOURCE
        self.start = self.end = 0
        self.key_nodes: dict[str, Node] = {}
        self.repeats: dict[str, Node] = {}
        self.tag = ""
        self._place = (line, column) if line else None
        self._keys = keys
        self._trace: Trace | Quoting | None = None

    @classmethod
    def read(
        cls,
        value: str | list[Node] | dict[str, Node],
        source: Source,
        start: int,
        end: int,
        style: str = "plain",
        quoting: Quoting | None = None,
    ) -> Self:
        """`quoting` is needed for a scalar whose text may differ from what was written."""
        node = cls(value, 0, 0, style)
        node.source, node.start, node.end, node._trace = source, start, end, quoting
        return node

    @classmethod
    def bare(cls, source: Source, start: int, end: int) -> Node:
        """A stretch of the source, as text."""
        return cls.read(source.text[start:end], source, start, end, "bare")

    @classmethod
    def traced(cls, text: str, trace: Trace) -> Node:
        """Text that was put together from pieces of the source."""
        node = cls.read(text, trace.source, trace.start, trace.end, "bare")
        node._trace = trace
        return node

    @property
    def place(self) -> tuple[int, int]:
        """The line and column at which it starts."""
        if self._place is None:
            self._place = self.source.place(self.start)
        return self._place

    @property
    def line(self) -> int:
        return self.place[0]

    @property
    def column(self) -> int:
        return self.place[1]

    @property
    def keys(self) -> dict[str, tuple[int, int]]:
        """The line and column of each key of a mapping."""
        if self._keys is None:
            self._keys = {name: key.place for name, key in self.key_nodes.items()}
        return self._keys

    @property
    def written(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def text(self) -> str:
        """A scalar's decoded text. A list or a mapping has none."""
        return self.value if isinstance(self.value, str) else ""

    @property
    def kind(self) -> NodeKind:
        """The type that the file's format gives it."""
        value = self.value
        if not isinstance(value, str):
            return "list" if isinstance(value, list) else "mapping"
        if self.style not in ("plain", "literal"):
            return "expression" if self.style == "expression" else "text"
        kind = unquoted_kind(value)
        # TOML has spellings of numbers that YAML lacks.
        return "number" if kind == "text" and self.style == "literal" else kind

    @property
    def is_null(self) -> bool:
        """As policies and headers have it, where `Null` and `NULL` are words like any other."""
        return self.style in ("plain", "literal") and self.value in ("", "~", "null")

    @property
    def trace(self) -> Trace:
        """Where each character of a scalar's text was written, however it was quoted, escaped or folded."""
        if not isinstance(self._trace, Trace):
            whole = [(len(self.text), 0, self.end - self.start)]
            source = Source("", *self.place) if self.source is _NO_SOURCE else self.source
            self._trace = Trace(source, self._trace(self.written, self.text) if self._trace else whole, self.start)
        return self._trace

    def place_of(self, offset: int) -> tuple[int, int]:
        """The line and column of a character of a scalar's text."""
        trace = self.trace.cut(offset, offset)
        return trace.source.place(trace.start)

    def cut(self, start: int, end: int) -> Node:
        """A part of a scalar's text, as a value with a place of its own."""
        return Node.traced(self.text[start:end], self.trace.cut(start, end))

    def natural(self) -> Any:
        """Plain data. Unquoted text is a boolean or a number only if that writes back the same."""
        value = self.value
        if isinstance(value, list):
            return [item.natural() for item in value]
        if isinstance(value, dict):
            return {key: item.natural() for key, item in value.items()}
        if self.kind == "text":
            return value
        if self.is_null:
            return None
        if re.fullmatch("true|false|-?[0-9.]{1,100}", value) and usual_spelling(found := typed(value)) == value:
            return found
        return float(value) if self.style == "literal" else value


class Block(Node):
    """The mapping of an HCL block, or of a whole file."""

    __slots__ = ("labels",)
    labels: list[Node]


class NamedTree(NamedTuple):
    # Empty for the short form, `socratic(predicate, argument...)`.
    name: str
    tree: Node
    line: int
    column: int


def substituted(node: Node, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]) -> Node:
    """A scalar with each match replaced. What is left of its text keeps its place."""
    changes: list[tuple[int, int, int]] = []

    def replace(found: re.Match[str]) -> str:
        new = replacement(found)
        changes.append((len(new), *found.span()))
        return new

    text = pattern.sub(replace, node.text)
    return Node.traced(text, node.trace.rewritten(changes)) if changes else node


def duplicate_key(first: Node, second: Node) -> TextError:
    message = f'duplicate key "{second.text[:100]}": on line {first.line} and again on line {second.line}'
    return TextError(message, *second.place, "keep one of them")


def duplicate_field(first: str, first_line: int, name: str, line: int, column: int = 1) -> TextError:
    spelling = "" if first == name else f' (first as "{first[:80]}")'
    message = f'the field "{name[:80]}" appears twice, on lines {first_line} and {line}{spelling}'
    return TextError(message, line, column, "keep one of them")


def has_code_fence(lines: Iterable[str]) -> bool:
    return any(line.startswith("```") for line in lines)


def pasting_hint(*lines: str) -> str:
    """For what comes along unseen or unnoticed when text is copied from a web page or a chat."""
    if has_code_fence(lines):
        return "remove the ``` lines: they are Markdown's code fence"
    if any("\xa0" in line for line in lines):
        return "there is a no-break space (U+00A0) here or just above: type a plain space in its place"
    return ""


def too_deep(line: int, column: int) -> TextError:
    """For a policy. The next two are for a data file, and for a document's fields."""
    return TextError(f"nested too deeply: the limit is {MAX_TREE_DEPTH} levels", line, column)


def data_too_deep(line: int, column: int) -> TextError:
    return TextError(f"nested too deeply: the limit is {MAX_DATA_DEPTH} levels", line, column)


def values_too_deep(line: int, column: int) -> TextError:
    return TextError(f"values are nested more than {MAX_DEPTH} levels deep", line, column)


def too_many_nodes(limit: int, line: int, column: int, hint: str = "") -> TextError:
    return TextError(f"too large: the limit is {limit:,} nodes", line, column, hint)
