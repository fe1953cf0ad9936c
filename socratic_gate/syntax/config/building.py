"""Putting values together from pieces of a source, so that each keeps its place."""

from __future__ import annotations

import re
from collections.abc import Iterable

from socratic_gate.errors import TextError
from socratic_gate.syntax.decoding import require_unicode
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Source, Trace, trimmed


class OpenMapping:
    """A mapping that is being read. Its node grows to take in each entry."""

    def __init__(self, source: Source, start: int = 0, end: int = 0) -> None:
        self.entries: dict[str, Node] = {}
        self.node = Node.read(self.entries, source, start, end)

    def put(self, key: Node, value: Node) -> None:
        """A key that is given again keeps its first value, and is noted among the repeats."""
        self.node.end = max(self.node.end, value.end)
        if key.text not in self.entries:
            self.entries[key.text] = value
            self.node.key_nodes[key.text] = key
        else:
            self.node.repeats.setdefault(key.text, key)


def source_of(text: str) -> Source:
    """A line of comment may hold bytes that are not UTF-8, as Windows saves an accent: they alter no value."""
    require_unicode(re.sub(r"(?m)^[ \t]*+(?:[#;]|//)[^\n\0]*+$", "", text))
    return Source(text)


def stripped(source: Source, start: int, end: int) -> Node:
    return Node.bare(source, *trimmed(source.text, start, end))


def standing_for(text: str, node: Node) -> Node:
    """Text that is not written out, at the place of what implies it."""
    return Node.read(text, node.source, node.start, node.end, "bare")


def joined(source: Source, parts: Iterable[tuple[str, int, int]]) -> Node:
    """One text from several, each with the start and end of what was written for it."""
    parts = list(parts)
    trace = Trace(source, [(len(text), start, end) for text, start, end in parts])
    return Node.traced("".join(text for text, _, _ in parts), trace)


def quoted(inner: Node, start: int, end: int) -> Node:
    """The same text, as a value whose place takes in its quotes."""

    def pieces(written: str, text: str) -> list[tuple[int, int, int]]:
        return [(count, left - start, right - start) for count, left, right in inner.trace.pieces]

    return Node.read(inner.text, inner.source, start, end, "quoted", pieces)


def mistake(message: str, source: Source, offset: int, hint: str = "") -> TextError:
    return TextError(message, *source.place(offset), hint)
