"""Splices that set, extend, rename or reorder the fields of a document, in whichever format it has."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.items import Items
from socratic_gate.evidence.git.objects import Entry, Objects
from socratic_gate.evidence.git.worktree import blob_of
from socratic_gate.evidence.plain import to_json
from socratic_gate.syntax.data.writers import is_plain_yaml
from socratic_gate.syntax.editing.containers import adding_item, adding_key, end_of_entry, is_aliased
from socratic_gate.syntax.editing.scalars import (
    TYPED,
    as_field_value,
    quote_of,
    replacing,
    replacing_part,
    respelling,
    scalar_at,
    syntax_of_field,
    written,
    written_key,
)
from socratic_gate.syntax.editing.splices import EditedText, Splice, in_order, line_start, spliced
from socratic_gate.syntax.formats import field_key, read_header
from socratic_gate.syntax.formats.header import means_none
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Offsets

_COMMENTS = {"yaml": "#", "toml": "#", "vsm": "//"}
# Markdown's ways to end a line, which the last line of a header goes without.
_LINE_BREAK = re.compile(r"(?: +|\\| *<br ?/?>)\Z").search


def syntax_at(doc: Document, node: Node) -> str:
    return syntax_of_field(doc.header.format, doc.text, node.start)


def _own_node(doc: Document, key: str) -> Node | None:
    node, name = doc.node(key), doc.header.names.get(key)
    if node and name and syntax_at(doc, node) == "yaml" and is_aliased(doc.root, [name]):
        return None
    return node


def _value_for(doc: Document, key: str, text: str, present: Node | None = None) -> str:
    field = doc.field(key)
    if present and present.text and not present.is_null:
        return as_field_value(text, present.kind in ("number", "boolean"))
    is_text = field is not None and field.type == "text" and not field.refers_to
    return as_field_value(text, not is_text or doc.header.format in ("front-matter", "yaml"))


def setting_item(doc: Document, key: str, index: int, text: str) -> Splice | None:
    """Replaces the part of an item that the field takes. A field that is not a list has one item."""
    node = _own_node(doc, key)
    items = Items(node, doc.field(key)) if node else None
    part = items.kept(index) if items else None
    if node is None or part is None or not isinstance(part.value, str):
        return None
    syntax = syntax_at(doc, node)
    if syntax == "yaml" and part.start < node.start:
        return None
    whole = node if isinstance(node.value, str) else part if part in node.value else None
    if syntax in TYPED and whole and whole.text == part.text:
        return replacing(whole, _value_for(doc, key, text, whole), syntax)
    scalar = scalar_at(node, part.trace.start) if syntax in TYPED else None
    if scalar:
        return replacing_part(scalar, part.trace.start, len(part.text), text, syntax)
    return respelling(part, text) if text.isprintable() else None


def setting(doc: Document, name: str, text: str) -> Splice | None:
    key = field_key(name)
    if key not in doc.written:
        return _adding_field(doc, name, text)
    node = _own_node(doc, key)
    if node is None or not isinstance(node.value, str):
        return None
    field = doc.field(key)
    if doc.has(key) and not (field and field.is_list):
        return setting_item(doc, key, 0, text)
    return replacing(node, _value_for(doc, key, text), syntax_at(doc, node))


def setting_all(doc: Document, values: Mapping[str, object]) -> list[Splice] | None:
    """None unless every one of the fields can be set."""
    splices = [setting(doc, name, field_text(value)) for name, value in values.items()]
    return list(filter(None, splices)) if all(splices) else None


def field_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(to_json(value, whole=True))


def entry_of(objects: Objects, before: Entry, edited: EditedText) -> Entry:
    """What a snapshot would hold for the edited file. The content stays in memory."""
    return before[0], blob_of(objects, edited.data)


def extending(doc: Document, name: str, text: str) -> Splice | None:
    """Adds an item to a field that is a list."""
    key = field_key(name)
    if key not in doc.written:
        return _adding_field(doc, name, text, is_list=True)
    written_name = doc.header.names.get(key)
    if written_name is None or key in doc.header.prose or _own_node(doc, key) is None:
        return None
    assert isinstance(doc.root.value, dict)
    node = doc.root.value[written_name]
    if isinstance(node.value, str) and (node.is_null or means_none(node.text)):
        return replacing(node, _value_for(doc, key, text), syntax_at(doc, node))
    neighbour = node.value[-1] if isinstance(node.value, list) and node.value else node
    return adding_item(node, _value_for(doc, key, text, neighbour), syntax_at(doc, node))


def _adding_field(doc: Document, name: str, text: str, is_list: bool = False) -> Splice | None:
    key, declared = field_key(name), doc.type.fields if doc.type else {}
    present = {each: spelt for each, spelt in doc.header.names.items() if each not in doc.header.prose}
    if not present:
        return None
    order = list(declared)
    earlier = [present[each] for each in order[: order.index(key)] if each in present] if key in declared else []
    is_declared_in_full = present.keys() <= declared.keys()
    after = earlier[-1] if earlier and is_declared_in_full else list(present.values())[-1]
    syntax = syntax_at(doc, doc.root.key_nodes[after])
    name = declared[key].name if key in declared else name
    if syntax == "inline" and after[0].isupper() and not (doc.type and doc.type.closed):
        name = name.replace("_", " ").capitalize()
    value = written(_value_for(doc, key, text), syntax)
    if value is None:
        return None
    if is_list and syntax in TYPED:
        value = f"[{value}]"
    return adding_key(doc.root, name, value, syntax, None if syntax == "toml" else after)


def renaming(key: Node, name: str, syntax: str) -> Splice | None:
    if not key.written or not re.fullmatch(r"[\w .()/-]+", name):
        return None
    text = written_key(name, syntax, quote_of(key)) if syntax == "toml" else None
    if syntax == "yaml" and not is_plain_yaml(name):
        return replacing(key, name, syntax)
    return Splice(key.start, key.end, text) if text else respelling(key, name)


def reordering(doc: Document, order: Sequence[str]) -> list[Splice]:
    """Each field takes its comments along, and all else stays where it is."""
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
        after = read_header(doc.path, spliced(doc.text, splices), doc.format)
        # A move can change what is read, as when a TOML key comes to stand under a table.
        if not after.error and after.fields == header.fields:
            return splices
    return []


def _layouts(doc: Document, entries: list[tuple[Node, Node]]) -> Iterator[list[list[Offsets]]]:
    """Ways to cut the header into the parts that each field takes along."""
    if doc.header.format != "json":
        yield [[span] for span in _lines(doc, entries)]
    yield [[(key.start, max(key.end, value.end))] for key, value in entries]
    # A table with the names in one row, and the values in the next.
    yield [[(key.start, key.end), (value.start, value.end)] for key, value in entries]


def _lines(doc: Document, entries: list[tuple[Node, Node]]) -> Iterator[Offsets]:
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
