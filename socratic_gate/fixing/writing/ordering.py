"""Putting a header's fields in order. Each takes its comments along, and all else stays where it is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from socratic_gate.evidence.documents.document import Document
from socratic_gate.fixing.writing.containers import end_of_entry
from socratic_gate.fixing.writing.fields import syntax_at
from socratic_gate.fixing.writing.splices import Splice, in_order, line_start, spliced
from socratic_gate.syntax.formats import field_key, read_header
from socratic_gate.syntax.nodes import Node

Span = tuple[int, int]

_COMMENTS = {"yaml": "#", "toml": "#", "vsm": "//"}
# Markdown's ways to end a line, which the last line of a header goes without.
_LINE_BREAK = re.compile(r"(?: +|\\| *<br ?/?>)\Z").search


def reordering(doc: Document, order: Sequence[str]) -> list[Splice]:
    header, root = doc.header, doc.root
    assert isinstance(root.value, dict)
    rank = {field_key(name): index for index, name in enumerate(order)}
    names = [name for key, name in header.names.items() if key not in header.prose]
    entries = [(root.key_nodes[name], root.value[name]) for name in names]
    slots = [index for index, name in enumerate(names) if field_key(name) in rank]
    wanted = sorted(slots, key=lambda index: rank[field_key(names[index])])
    for layout in _layouts(doc, entries):
        spans = sorted(span for parts in layout for span in parts)
        if any(one[1] > other[0] for one, other in pairwise(spans)):
            continue
        splices = in_order(
            Splice(*place, doc.text[slice(*part)])
            for slot, index in zip(slots, wanted, strict=True)
            for place, part in zip(layout[slot], layout[index], strict=True)
            if slot != index
        )
        after = read_header(doc.path, spliced(doc.text, splices), doc.type.format if doc.type else None)
        # A move can change what is read, as when a TOML key comes to stand under a table.
        if not after.error and after.fields == header.fields:
            return splices
    return []


def _layouts(doc: Document, entries: list[tuple[Node, Node]]) -> Iterator[list[list[Span]]]:
    """Ways to cut the header into the parts that each field takes along."""
    if doc.header.format != "json":
        yield [[span] for span in _lines(doc, entries)]
    yield [[(key.start, max(key.end, value.end))] for key, value in entries]
    # A table with the names in one row, and the values in the next.
    yield [[(key.start, key.end), (value.start, value.end)] for key, value in entries]


def _lines(doc: Document, entries: list[tuple[Node, Node]]) -> Iterator[Span]:
    text, last_end = doc.text, 0
    for key, value in entries:
        syntax = syntax_at(doc, key)
        first = start = line_start(text, key.start)
        while syntax in _COMMENTS and start > last_end:
            above = line_start(text, start - 1)
            if above < last_end or not text[above:start].lstrip().startswith(_COMMENTS[syntax]):
                break
            start = above
        last_end = end = end_of_entry(key, value)
        if syntax == "inline" and (found := _LINE_BREAK(text, max(key.end, value.end), end)):
            end = found.start()
        # A comment that opens the file is about all of it.
        yield start or first, end
