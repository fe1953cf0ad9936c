"""Headers in the style of RFC 822, as PEPs have them: `Name: value` lines up to the first blank line."""

from __future__ import annotations

import re

from socratic_gate.errors import TextError
from socratic_gate.syntax.formats.header import (
    ASIDES,
    Fields,
    Header,
    as_data,
    broken,
    duplicate,
    field_key,
    first_line,
)
from socratic_gate.syntax.nodes import MAX_NODES

_FIELD = re.compile(r"(\w[\w.-]*(?: [\w.-]+){0,3}):(?!//)[ \t]*").match
_BLANK_LINE = re.compile(r"\n[ \t]*(?![^\n])").search
_MARKDOWN = (".md", ".markdown", ".mdx", ".mdown", ".mkd")
_NOT_A_HEADER = 'expected a header line, "Name: value"'


def read(path: str, text: str) -> Header:
    opening, start, first = first_line(text)
    if not _FIELD(opening):
        hint = 'start the file with "Name: value" lines'
        problem = TextError("the file does not start with headers", first, 1, hint)
        return broken("headers", _scan(_lines(text, start), first)[0], 1, problem)
    lines = _lines(text, start)
    fields, error = _scan(lines, first)
    return Header("headers", fields, first + len(lines) + 1, as_data(error) if error else None, [], "")


def _lines(text: str, start: int) -> list[str]:
    end = _BLANK_LINE(text, start)
    return text[start : end.start() if end else len(text)].split("\n", MAX_NODES)


def _scan(lines: list[str], first: int) -> tuple[Fields, TextError | None]:
    """All the fields that can be read, and the first mistake."""
    fields: Fields = {}
    name_lines: dict[str, int] = {}
    error = None
    current = None
    for number, line in enumerate(lines, first):
        if number - first == MAX_NODES:
            error = error or TextError(f"the headers are past the limit of {MAX_NODES:,} lines", number)
            break
        if line.startswith((" ", "\t")):
            if current and (more := line.strip()):
                if not current[1]:
                    current[2:] = number, len(line) - len(line.lstrip()) + 1
                current[1].append(more)
            continue
        current = None
        if not (found := _FIELD(line)):
            hint = "indent a line that continues a value, and leave a blank line before the body"
            error = error or TextError(_NOT_A_HEADER, number, 1, hint)
        elif (key := field_key(found[1])) in fields:
            error = error or duplicate(fields[key][0], name_lines[key], found[1], number)
        else:
            value = line[found.end() :].strip()
            column = found.end() + 1 if value else len(found[1]) + 2
            current = fields[key] = [found[1], [value] if value else [], number, column]
            name_lines[key] = number
    for field in fields.values():
        field[1] = " ".join(field[1])
    return fields, error


def guess(path: str, text: str) -> Header | None:
    opening = first_line(text)[0]
    found = _FIELD(opening)
    if not found or " " in found[1] or opening[len(found[1]) + 1 :][:1].strip():
        return None
    header = read(path, text)
    is_aside = field_key(found[1]) in ASIDES
    is_markdown = path.lower().endswith(_MARKDOWN)
    if header.error:
        message, line = header.error[:2]
        if is_aside:
            return None
        if is_markdown and message == _NOT_A_HEADER:
            # A sentence that runs on, or fields with a heading right under them, is prose.
            before = sum(field[2] < line for field in header.fields.values())
            if before < 2 or text.split("\n", line)[line - 1].startswith("#"):
                return None
    elif len(header.fields) == 1:
        if is_aside:
            return None
        if is_markdown and "status" not in header.fields:
            from socratic_gate.syntax.formats import inline

            # One line with a colon is weaker evidence than a status further down.
            if "status" in (prose := inline.read(path, text)).fields:
                return prose
    return header
