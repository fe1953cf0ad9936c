"""A lenient scan of a header that does not parse, so that a broken record keeps its id and status."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from socratic_gate.syntax.formats.header import Pairs, field_key, mapping_of
from socratic_gate.syntax.nodes import MAX_NODES, Node
from socratic_gate.syntax.places import Source, after_quote, between, trimmed

_PAIR = re.compile(r"""["']?(\w[\w .-]{0,99})["']?[ \t]*[:=][ \t]*""").match
_JSON_TOKEN = r'"((?:[^"\\\n]|\\.)*+)"?|[\[\]{}:,]|[^\s\[\]{}:,"]+'


def salvage_lines(text: str, start: int = 0, end: int | None = None, tables: bool = False) -> Node:
    """The unindented `name: value` or `name = value` lines. The first value of a name wins."""
    source = Source(text)
    pairs: Pairs = {}
    # A header may be broken by being too large, so only so many lines and items are read.
    room = MAX_NODES
    for left, right in islice(_parts(text, "\n", start, len(text) if end is None else end), MAX_NODES):
        if tables and text.startswith("[", left, right):
            break
        if pair := _PAIR(text, left, right):
            name, comment = Node.bare(source, *trimmed(text, *pair.span(1))), text.find(" #", pair.end(), right)
            value = _value(source, *trimmed(text, pair.end(), right if comment < 0 else comment), room)
            room -= len(value.value) if isinstance(value.value, list) else 0
            pairs.setdefault(field_key(name.text), (name, value))
    return mapping_of(pairs)


def _parts(text: str, separator: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    separators = (found.span() for found in re.compile(separator).finditer(text, start, end))
    return between(separators, start, end)


def _value(source: Source, start: int, end: int, room: int) -> Node:
    text = source.text
    if not (text.startswith("[", start, end) and text.endswith("]", start, end)):
        return _scalar(source, start, end)
    spans = (trimmed(text, *span) for span in islice(_parts(text, ",", start + 1, end - 1), room))
    return Node.read([_scalar(source, left, right) for left, right in spans if left < right], source, start, end)


def _scalar(source: Source, start: int, end: int) -> Node:
    written = source.text[start:end]
    if written.startswith(('"', "'")):
        return Node.read(written[1:].partition(written[0])[0], source, start, end, "quoted", after_quote)
    return Node.read(written, source, start, end)


def salvage_json(text: str) -> Node:
    """The scalar members of the outermost object, however it is laid out in lines."""
    source = Source(text)
    pairs: Pairs = {}
    depth, name, previous = 0, Node.bare(source, 0, 0), ""
    for found in islice(re.finditer(_JSON_TOKEN, text), MAX_NODES):
        word = found[0]
        if word in ("[", "{", "]", "}"):
            depth += 1 if word in "[{" else -1
        elif depth == 1 and word not in (":", ","):
            if found[1] is None:
                node = Node.read(word, source, *found.span(), "literal" if word == "null" else "bare")
            else:
                node = Node.read(found[1], source, *found.span(), "quoted", after_quote)
            if previous == ":":
                pairs.setdefault(field_key(name.text), (name, node))
            name = node
        previous = word
    return mapping_of(pairs)
