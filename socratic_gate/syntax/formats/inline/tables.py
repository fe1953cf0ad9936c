"""A table of fields, with a row for each or a column for each."""

from __future__ import annotations

import re

from socratic_gate.errors import TextError
from socratic_gate.syntax.formats.header import field_key
from socratic_gate.syntax.formats.inline.blocks import NAME, NameAndValue, PageBlock, is_table_rule, is_usual_field
from socratic_gate.syntax.formats.inline.statuses import opening_status
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Offsets, between, trimmed

_COLUMN_LABELS = frozenset(("value", "values", "detail", "details", "description", "content", "information"))
_REMARKS = frozenset(("change", "changes", "comment", "comments", "description", "note", "notes", "summary"))
_HINT = 'give each field a row of two cells, as in "| Status | accepted |", under the heading row "| Field | Value |"'


def table_fields(table: PageBlock, opens_header: bool) -> list[NameAndValue]:
    """Nothing for a table that is about something else. Raises a TextError for one that can be read two ways."""
    page = table.page
    lines = [index for index in table.lines if "|" in page.lines[index] and not is_table_rule(page.lines[index])]
    rows = [_cells(table, index) for index in lines]
    if len(rows) > 1 and is_table_rule(page.lines[table.first + 1]):
        names = [_name(table, cell) for cell in rows[0]]
        if len(names) == 2 and names[1] and names[1].text.lower() in _COLUMN_LABELS:
            if not (names[0] and names[0].text.lower() == "status"):
                rows = rows[1:]
            elif len(rows) == 2 and opening_status(page.value(*rows[1][0]).text):
                return _columns(table, names, rows[1])
        elif _is_by_columns(table, names, rows, opens_header):
            return _columns(table, names, rows[1])
    pairs = ((_name(table, row[0]), row[1]) for row in rows if len(row) == 2)
    return [(name, page.value(*cell)) for name, cell in pairs if name]


def _columns(table: PageBlock, names: list[Node | None], row: list[Offsets]) -> list[NameAndValue]:
    # One bar too many would give each value to its neighbour's name.
    if len(row) > len(names) or len(names) != len(_cells(table, table.first + 1)):
        raise _unclear(table, "the rows of the table do not have the same number of cells")
    return [(name, table.page.value(*cell)) for name, cell in zip(names, row, strict=False) if name]


def _is_by_columns(table: PageBlock, names: list[Node | None], rows: list[list[Offsets]], opens_header: bool) -> bool:
    usual = [bool(name and is_usual_field(name.text)) for name in names]
    has_status = any(name and field_key(name.text) == "status" for name in names)
    if len(names) == 2:
        if not (names[0] and names[1]):
            return False
        below = _name(table, rows[1][0])
        if not usual[1] and (opening_status(names[1].text) or (below and _is_surely_a_name(table, below))):
            return False
        if not usual[1] and below and not opening_status(below.text):
            if len(rows) == 2 and has_status:
                raise _unclear(table, "the table could have a row for each field, or a column for each")
            return False
    if len(rows) == 2:
        return opens_header or (sum(usual) > 1 and (has_status or not _lists_revisions(names)))
    if has_status and opens_header:
        raise _unclear(table, f"the table has a column for the status, and {len(rows) - 1} rows of values")
    return False


def _lists_revisions(names: list[Node | None]) -> bool:
    """Its dates and authors are those of each revision, even while it has only one."""
    first, last = (name.text.lower() if name else "" for name in (names[0], names[-1]))
    return first in ("revision", "rev") or (first in ("version", "date") and last in _REMARKS)


def _is_surely_a_name(table: PageBlock, name: Node) -> bool:
    return is_usual_field(name.text) or table.page.text.startswith((":", "**:"), name.end)


def _unclear(table: PageBlock, message: str) -> TextError:
    return TextError(message, table.first + 1, 1, _HINT)


def _cells(table: PageBlock, index: int) -> list[Offsets]:
    text = table.page.text
    start, end = trimmed(text, table.page.starts[index], table.page.starts[index + 1] - 1)
    if text.startswith("|", start):
        start += 1
    if text.endswith("|", start, end) and not text.endswith("\\|", start, end):
        end -= 1
    return list(between((bar.span() for bar in re.compile(r"(?<!\\)\|").finditer(text, start, end)), start, end))


def _name(table: PageBlock, cell: Offsets) -> Node | None:
    name = table.page.stretch(*trimmed(table.page.text, *cell, "*_:` \t"))
    return name if re.fullmatch(NAME, name.text) else None
