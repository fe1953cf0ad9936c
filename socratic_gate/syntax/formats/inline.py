"""Fields written in the prose: `Status: x` lines and table rows under the title, and sections."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from socratic_gate.errors import TextError
from socratic_gate.syntax.formats.header import ASIDES, Fields, Header, as_data, broken, duplicate, field_key
from socratic_gate.syntax.outline import Heading, is_rst, prose

# Up to four words, so that a sentence with a colon in it is not a field.
_NAME = r"[^\W\d_][\w/-]{0,39}(?: [\w/-]{1,40}){0,3}"
_LINE = rf" *(?:[-*+] +|:)?(?P<mark>\*\*|__|[*_]|)(?P<name>{_NAME}?)(?:(?P=mark) ?:|:(?P=mark))(?:\s+|$)"
_BOLD_LINE = rf" *(?:[-*+] +)?\*\*(?P<name>{_NAME}): (?=[^*]+\*\*$)"
_COLUMN_LABELS = frozenset(("value", "values", "details", "description", "content", "information"))


def read(path: str, text: str) -> Header:
    header = _Page(text, is_rst(path, text)).header()
    if header.fields:
        return header
    hint = 'add a title, and under it a line such as "Status: proposed"'
    return broken("inline", {}, 1, TextError("the file has no title, sections or fields", hint=hint))


def guess(path: str, text: str) -> Header | None:
    if ":" not in text and "|" not in text and "status" not in text.lower():
        return None
    page = _Page(text, is_rst(path, text))
    return page.header() if "status" in page.fields or page.has_fields_under_title() else None


def body(text: str, header: Header, movable: Collection[str]) -> str:
    # The markup is not recorded, but only the one that was used gives the same fields again.
    page = _Page(text, rst=False)
    if page.fields != header.fields and (other := _Page(text, rst=True)).fields == header.fields:
        page = other
    lines = text.split("\n")
    for index in page.field_lines:
        lines[index] = ""
    keys = {"status", *map(field_key, movable)}
    level = 0  # Of the section being blanked, or 0 outside one.
    for heading, end in page.sections:
        # Lower headings after a top-level section are as likely its neighbours as its parts.
        if heading.level <= level or level == 1:
            level = 0
        if not level and field_key(_section_name(heading)) in keys:
            level = heading.level
        if level:
            lines[heading.start : end] = [""] * (end - heading.start)
    return "\n".join(lines)


def _section_name(heading: Heading) -> str:
    return heading.title.rstrip(": ")


def _pair(line: str) -> tuple[str, str, int] | None:
    """The name, value and value's column of a `Name: value` line, in any of its spellings."""
    if ":" not in line:
        return None
    line = line.rstrip()
    if found := re.match(_LINE, line):
        return found["name"], line[found.end() :].removesuffix("\\").rstrip(), found.end() + 1
    if found := re.match(_BOLD_LINE, line):
        return found["name"], line[found.end() : -2], found.end() + 1
    return None


def _row(line: str, following: str) -> tuple[str, str, int] | None:
    """The same for a table row of two cells."""
    if not line.lstrip().startswith("|"):
        return None
    cells = re.split(r"(?<!\\)\|", line.rstrip().removesuffix("|"))
    if len(cells) != 3:
        return None
    name, value = cells[1].strip().strip("*_: "), cells[2].strip()
    is_heading_row = "-" in following and not following.strip("|:- ")
    if not re.fullmatch(_NAME, name) or (is_heading_row and value.strip("*_").lower() in _COLUMN_LABELS):
        return None
    return name, value, len(cells[0]) + len(cells[1]) + cells[2].find(value) + 3


def _status(line: str) -> tuple[str, str, int] | None:
    pair = _pair(line)
    return pair if pair and field_key(pair[0]) == "status" else None


class _Page:
    """One reading of a document. Lines are indexed from 0 here, and from 1 in `fields`."""

    def __init__(self, text: str, rst: bool) -> None:
        self.lines, headings = prose(text, rst)
        self.fields: Fields = {}
        self.field_lines: list[int] = []
        self.error: TextError | None = None
        # Markdown reads field lines with a rule right under them as a heading. Their author did not.
        headings = [h for h in headings if rst or not any(map(_status, self.lines[h.start : h.end]))]
        first = headings[0] if headings else None
        self.title = first if first and field_key(_section_name(first)) != "status" else None
        if self.title and self.title.level == 1:
            headings = headings[1:]
        starts = [heading.start for heading in headings] + [len(self.lines)]
        self.sections = list(zip(headings, starts[1:], strict=True))
        self._read_preamble(starts[0])
        self.written = set(self.fields)
        if self.title:
            self._add("title", self.title.title, self.title.line, self._column(self.title, self.title.title))
        self._read_sections()
        if "status" not in self.fields:
            self._find_status(starts[0])

    def header(self) -> Header:
        fields = dict(sorted(self.fields.items(), key=lambda item: item[1][2:]))
        from_prose = [key for key in fields if key not in self.written]
        return Header("inline", fields, 1, as_data(self.error) if self.error else None, from_prose, "")

    def has_fields_under_title(self) -> bool:
        if not self.title:
            return False
        end = self.title.end
        below = (field[2] for key, field in self.fields.items() if key in self.written and key not in ASIDES)
        line = min((line for line in below if line > end), default=0)
        between = self.lines[end : line - 1]
        return line > 0 and all(each.lstrip()[:1] in ("", "|", "+") for each in between)

    def _add(self, name: str, value: str, index: int, column: int) -> list[Any]:
        return self.fields.setdefault(field_key(name), [name, value, index + 1, column])

    def _column(self, heading: Heading, text: str) -> int:
        return max(self.lines[heading.line].find(text), 0) + 1

    def _read_preamble(self, end: int) -> None:
        title = range(self.title.start, self.title.end) if self.title else range(0)
        for index, line in enumerate(self.lines[:end]):
            following = self.lines[index + 1] if index + 1 < end else ""
            if index in title or not (pair := _pair(line) or _row(line, following)):
                continue
            name, value, column = pair
            first = self._add(name, value, index, column)
            self.field_lines.append(index)
            if first[2] != index + 1 and field_key(name) not in ASIDES:
                self.error = self.error or duplicate(first[0], first[2], name, index + 1)

    def _read_sections(self) -> None:
        for heading, end in self.sections:
            if not (name := _section_name(heading)):
                continue
            index = next((n for n in range(heading.end, end) if self.lines[n].strip()), None)
            if index is None:
                self._add(name, "", heading.line, len(self.lines[heading.line].rstrip()) + 1)
                continue
            line = self.lines[index]
            pair = _pair(line)
            if pair and field_key(pair[0]) == field_key(name):
                self._add(name, pair[1], index, pair[2])
            else:
                self._add(name, line.strip(), index, len(line) - len(line.lstrip()) + 1)

    def _find_status(self, start: int) -> None:
        for index, line in enumerate(self.lines[start:], start):
            # Spaces in place of the marks let "## Status: accepted" count, at its own column.
            if pair := _status(line.lstrip("#").rjust(len(line))):
                self._add(pair[0], pair[1], index, pair[2])
                self.field_lines.append(index)
                return
