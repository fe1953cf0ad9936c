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
    return Header("headers", fields, names, first + lines + 1) if lines < MAX_NODES else None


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
                error = error or TextError('expected a header line, "Name: value"', number, 1, hint)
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
        if is_aside or (is_markdown and _is_prose(reading, text, header.error.line)):
            return None
    elif len(header.fields) == 1 and is_aside:
        return None
    elif is_markdown and "status" not in header.fields and "status" in text.lower():
        from socratic_gate.syntax.formats.inline import read as read_inline

        # With a status further down, these lines are only the start of the header.
        if "status" in (prose := read_inline(path, text)).header.fields:
            return prose
    return reading


def _is_prose(reading: Reading, text: str, mistaken: int) -> bool:
    """Whether the mistaken line is the rest of a sentence, or a heading right under the fields."""
    line = text.split("\n", mistaken)[mistaken - 1]
    if _FIELD(line) or line.startswith((" ", "\t")):
        return False
    return line.startswith("#") or sum(name.line < mistaken for name in reading.root.key_nodes.values()) < 2
