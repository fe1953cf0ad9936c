"""Headers in the style of RFC 822, as PEPs have them: `Name: value` lines up to the first blank line."""

from __future__ import annotations

import re

from socratic_gate.errors import TextError
from socratic_gate.syntax.formats.header import (
    ASIDES,
    FieldText,
    Header,
    Pairs,
    Reading,
    field_key,
    first_line,
    mapping_of,
)
from socratic_gate.syntax.nodes import MAX_NODES, Node, duplicate_field
from socratic_gate.syntax.places import Source, trimmed, unfolded

_FIELD = re.compile(r"(\w[\w.-]*(?: [\w.-]+){0,3}):(?!//)[ \t]*").match
_BLANK_LINE = re.compile(r"\n[ \t]*(?![^\n])").search
_BETWEEN_FIELDS = re.compile(r"\n(?![ \t])").split
_MARKDOWN = (".md", ".markdown", ".mdx", ".mdown", ".mkd")
_NOT_A_HEADER = 'expected a header line, "Name: value"'


def _block(text: str) -> tuple[str, int, int]:
    """The first run of lines that are not blank, with its offset and the number of its first line."""
    _, start, first = first_line(text)
    end = _BLANK_LINE(text, start)
    return text[start : end.start() if end else len(text)], start, first


def read(path: str, text: str) -> Reading:
    block, start, first = _block(text)
    lines = block.split("\n", MAX_NODES)
    root, error = _scan(Source(text), lines, start, first)
    if not _FIELD(lines[0]):
        hint = 'start the file with "Name: value" lines'
        return Reading("headers", root, 1, TextError("the file does not start with headers", first, 1, hint))
    return Reading("headers", root, first + len(lines) + 1, error)


def skim(text: str) -> Header | None:
    """The header of a file with no mistake in it, without places. None leaves it to `read`."""
    block, _, first = _block(text)
    fields: dict[str, FieldText] = {}
    names = {}
    for entry in _BETWEEN_FIELDS(block):
        if not (found := _FIELD(entry)) or (key := field_key(found[1])) in names:
            return None
        names[key], fields[key] = found[1], _unfold(entry[found.end() :])
    lines = block.count("\n") + 1
    return Header("headers", fields, names, first + lines + 1, None, [], "") if lines < MAX_NODES else None


def _scan(source: Source, lines: list[str], offset: int, first: int) -> tuple[Node, TextError | None]:
    """All the fields that can be read, and the first mistake."""
    names: dict[str, Node] = {}
    ends: dict[str, int] = {}
    error = None
    current = ""  # The key of the field that an indented line would continue.
    for number, line in enumerate(lines, first):
        start, offset = offset, offset + len(line) + 1
        if number - first == MAX_NODES:
            error = error or TextError(f"the headers are past the limit of {MAX_NODES:,} lines", number)
            break
        if not line.startswith((" ", "\t")):
            current = ""
            if not (found := _FIELD(line)):
                hint = "indent a line that continues a value, and leave a blank line before the body"
                error = error or TextError(_NOT_A_HEADER, number, 1, hint)
            elif (key := field_key(found[1])) in names:
                error = error or duplicate_field(names[key].text, names[key].line, found[1], number)
            else:
                current, names[key] = key, Node.bare(source, start, start + found.end(1))
        ends[current] = offset - 1
    pairs: Pairs = {key: (name, _value(source, name.end + 1, ends[key])) for key, name in names.items()}
    return mapping_of(pairs), error


def _value(source: Source, start: int, end: int) -> Node:
    start, end = trimmed(source.text, start, end)
    return Node.read(_unfold(source.text[start:end]), source, start, end, "bare", unfolded)


def _unfold(value: str) -> str:
    return " ".join(filter(None, map(str.strip, value.split("\n"))))


def guess(path: str, text: str) -> Reading | None:
    opening = first_line(text)[0]
    found = _FIELD(opening)
    if not found or " " in found[1] or opening[len(found[1]) + 1 :][:1].strip():
        return None
    reading = read(path, text)
    header = reading.header
    is_aside = field_key(found[1]) in ASIDES
    is_markdown = path.lower().endswith(_MARKDOWN)
    if header.error:
        message, line = header.error[:2]
        if is_aside:
            return None
        if is_markdown and message == _NOT_A_HEADER:
            # A sentence that runs on, or fields with a heading right under them, is prose.
            before = sum(name.line < line for name in reading.root.key_nodes.values())
            if before < 2 or text.split("\n", line)[line - 1].startswith("#"):
                return None
    elif len(header.fields) == 1 and is_aside:
        return None
    elif is_markdown and "status" not in header.fields and "status" in text.lower():
        from socratic_gate.syntax.formats.inline import read as read_inline

        # With a status further down, these lines are only the start of the header.
        if "status" in (prose := read_inline(path, text)).header.fields:
            return prose
    return reading
