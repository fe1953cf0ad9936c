"""INI as Python's configparser reads it, and the plainer dialects of EditorConfig and npm."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator

from socratic_gate.errors import TextError
from socratic_gate.syntax.config.building import OpenMapping, joined, quoted, source_of, standing_for, stripped
from socratic_gate.syntax.nodes import MAX_NODES, Node, substituted
from socratic_gate.syntax.places import Source, in_json, trimmed

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_SECTION = re.compile(r"\[(.+)\]")
_DELIMITER = re.compile("[=:]")
_NPM_UNQUOTED = re.compile(r"(?:\\.?|[^\\;#])*+")
_NPM_ESCAPE = re.compile(r"\\([\\;#])")


class Sections(OpenMapping):
    """A whole file. Keys that come before any section stand beside the sections."""

    def __init__(self, source: Source) -> None:
        super().__init__(source, 0, len(source.text))
        self.tables: dict[str, OpenMapping] = {}
        self.current: OpenMapping = self

    def open(self, name: Node, start: int, end: int, may_reopen: bool) -> None:
        if may_reopen and name.text in self.tables:
            self.current = self.tables[name.text]
            return
        self.current = OpenMapping(name.source, start, end)
        self.tables.setdefault(name.text, self.current)
        self.put(name, self.current.node)


def read(text: str) -> Node:
    sections = Sections(source_of(text))
    for first, *rest in _entries(sections.node.source):
        if header := _SECTION.match(first.text):
            sections.open(first.cut(*header.span(1)), first.start, first.end, header[1] == "DEFAULT")
            continue
        delimiter = _DELIMITER.search(first.text)
        key, value = _pair(first, delimiter.start() if delimiter else -1)
        sections.current.put(key, _continued(value, rest))
    _inherit_defaults(sections)
    return sections.node


def read_editorconfig(text: str) -> Node:
    return _read_flat(text, lambda line: _pair(line, line.text.find("=")))


def read_npmrc(text: str) -> Node:
    return _read_flat(text, _npm_pair)


def _lines(source: Source) -> Iterator[tuple[int, Node]]:
    """Each line that is not a comment: its indentation, and the rest."""
    for found in _LINE.finditer(source.text):
        line = stripped(source, *found.span(1))
        if not line.text.startswith(("#", ";")):
            yield line.start - found.start(), line


def _entries(source: Source) -> list[list[Node]]:
    """Each header, and each key's line with the blank or further indented lines that follow it."""
    entries: list[list[Node]] = []
    key_indent = None
    for indent, line in _lines(source):
        if key_indent is not None and (indent > key_indent or not line.text):
            entries[-1].append(line)
        elif line.text:
            entries.append([line])
            key_indent = None if _SECTION.match(line.text) else indent
    return entries


def _pair(line: Node, delimiter: int) -> tuple[Node, Node]:
    if delimiter <= 0:
        raise TextError("expected `key = value` or `[section]`", *line.place)
    middle = line.start + delimiter
    return stripped(line.source, line.start, middle), stripped(line.source, middle + 1, line.end)


def _continued(value: Node, lines: list[Node]) -> Node:
    while lines and not lines[-1].text:
        lines.pop()
    if not lines:
        return value
    parts = [(value.text, value.start, value.end)]
    for line in lines:
        parts += [("\n", parts[-1][2], line.start), (line.text, line.start, line.end)]
    return joined(value.source, parts)


def _inherit_defaults(sections: Sections) -> None:
    defaults = sections.tables.get("DEFAULT")
    if defaults is None:
        return
    if len(defaults.entries) * len(sections.tables) > MAX_NODES:
        raise TextError(f"too large: the limit is {MAX_NODES:,} values taken from [DEFAULT]", *defaults.node.place)
    for table in sections.tables.values():
        for name, value in defaults.entries.items():
            if name not in table.entries:
                table.entries[name] = value
                table.node.key_nodes[name] = defaults.node.key_nodes[name]
                if name in defaults.node.repeats:
                    table.node.repeats[name] = defaults.node.repeats[name]


def _read_flat(text: str, pair: Callable[[Node], tuple[Node, Node]]) -> Node:
    """Indentation means nothing here, and a section may be opened again."""
    sections = Sections(source_of(text))
    for _, line in _lines(sections.node.source):
        if header := _SECTION.fullmatch(line.text):
            sections.open(line.cut(*header.span(1)), line.start, line.end, may_reopen=True)
        elif line.text:
            sections.current.put(*pair(line))
    return sections.node


def _npm_pair(line: Node) -> tuple[Node, Node]:
    if "=" not in line.text:
        return _npm_text(line), standing_for("true", line)
    key, value = _pair(line, line.text.find("="))
    return _npm_text(key), _npm_text(value)


def _npm_text(node: Node) -> Node:
    text = node.text
    if len(text) > 1 and text[0] == text[-1] == "'":
        return quoted(node.cut(1, len(text) - 1), node.start, node.end)
    if len(text) > 1 and text[0] == text[-1] == '"':
        return _json_text(node)
    before_comment = _NPM_UNQUOTED.match(text)
    kept = node.cut(*trimmed(text, 0, before_comment.end() if before_comment else 0))
    return substituted(kept, _NPM_ESCAPE, lambda found: found[1])


def _json_text(node: Node) -> Node:
    try:
        return Node.read(json.loads(node.text), node.source, node.start, node.end, "quoted", in_json)
    except ValueError:
        # npm takes what is not JSON as it stands, quotes and all.
        return node
