"""A part of a page, as the fields, tables and runs of text that it is made of."""

from __future__ import annotations

import re
from typing import Literal

from socratic_gate.syntax.formats.header import field_key
from socratic_gate.syntax.formats.inline.visible import Visible
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Offsets

# Up to four words, so that a sentence with a colon in it is not a field.
NAME = r"[^\W\d_][\w/-]{0,39}(?: [\w/-]{1,40}){0,3}(?:\(s\))?"

# The usual names settle a layout that could be read two ways.
_USUAL_FIELDS = frozenset(
    """
    id number title status state type category scope version date created updated last_updated start_date decision_date
    author authors author(s) owner owners deciders decision_makers approver approvers reviewer reviewers
    consulted informed supersedes superseded_by replaces replaced_by tags ticket tickets issue issues
    """.split()  # noqa: SIM905
)
_BODY_SECTIONS = frozenset(
    """
    summary abstract introduction overview background motivation context context_and_problem_statement problem
    options considered_options alternatives decision decision_outcome consequences changelog notes example examples
    """.split()  # noqa: SIM905
)
HEADER_SECTIONS = frozenset(("metadata", "meta", "header", "preamble", "document_information"))
LINK_SECTIONS = frozenset(("links", "related", "related_decisions", "related_adrs", "references", "more_information"))


NameAndValue = tuple[Node, Node]

_MARKS = re.compile(r"(?P<indent>[ \t]*)(?P<quote>(?:> ?)*)\s*(?P<bullet>[-*+](?:\s+|$))?").match
_LABEL = rf":?(?P<mark>\*\*|__|[*_]|)(?P<name>{NAME})(?:(?P=mark) ?:|:(?P=mark))(?:\s+|$|(?=\[))"
_BOLD_LINE = rf"\*\*(?P<name>{NAME}): (?=[^*]+\*\*\s*$)"
_NEXT_ON_THE_LINE = r" [|·•] +|<br ?/?> *|\. +(?=[*_]*Status\b)"
_UNFINISHED = r"(?i)(?:[,;:&(\[]|\b(?:and|by|of|in|the|adr|super[sc]edes))[*_]*$|\[[^\]]*$"
_TABLE_RULE = r"[ \t]*\|?[ :]*-[-:| \t]*"
# A line that is shorter than this was not broken for lack of room.
_FULL_LINE = 60


def is_usual_field(name: str) -> bool:
    return field_key(name) in _USUAL_FIELDS


def is_body_section(key: str) -> bool:
    return key in _BODY_SECTIONS


class PageBlock:
    """Lines `first` to `last`. `start` is the offset of its content, after any bullet or quotation mark."""

    def __init__(self, page: Visible, index: int, marks: re.Match[str]) -> None:
        self.page = page
        self.kind: Literal["field", "text", "table"] = "text"
        self.first = self.last = index
        self.start = page.starts[index] + marks.end()
        self.indent = len(marks["indent"].expandtabs(4))
        self.is_item = bool(marks["bullet"])
        self.is_quote = bool(marks["quote"])
        # Whether it follows a field with no blank line between them.
        self.is_attached = False
        # Of a field: where its name is, where its value starts, and any mark that closes the line.
        self.name: Offsets = (0, 0)
        self.value_start = self.start
        self.closing = ""

    @property
    def end(self) -> int:
        return self.page.starts[self.last + 1] - 1

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def text(self) -> str:
        return self.page.text[self.start : self.end].strip()

    @property
    def key(self) -> str:
        return field_key(self.page.text[slice(*self.name)])

    def fields(self) -> list[NameAndValue]:
        """More than one for a line such as `Date: 2024-03-01 | Status: accepted`."""
        page, name, start = self.page, self.name, self.value_start
        found = []
        for separator in re.compile(_NEXT_ON_THE_LINE).finditer(page.text, start, self.end):
            label = re.compile(_LABEL).match(page.text, separator.end(), self.end)
            if label and is_usual_field(label["name"]):
                found.append((page.stretch(*name), page.value(start, separator.start())))
                name, start = label.span("name"), label.end()
        end = page.text.rindex(self.closing, start, self.end) if self.closing else self.end
        return [*found, (page.stretch(*name), page.value(start, end))]


def label_at(page: Visible, start: int, end: int) -> re.Match[str] | None:
    """A name and its colon, in any of their spellings."""
    if page.text.find(":", start, end) < 0:
        return None
    return re.compile(_LABEL).match(page.text, start, end) or re.compile(_BOLD_LINE).match(page.text, start, end)


def blocks_of(page: Visible, lines: range) -> list[PageBlock]:
    blocks: list[PageBlock] = []
    for index in lines:
        line = page.lines[index]
        marks = _MARKS(line)
        assert marks
        if not line[marks.end() :].strip():
            continue
        block = PageBlock(page, index, marks)
        above = blocks[-1] if blocks and blocks[-1].last == index - 1 else None
        label = label_at(page, block.start, block.end)
        if above and above.kind == "table" and ("|" in line or line.lstrip().startswith("+")):
            above.last = index
        elif _starts_table(block, page.lines[index + 1] if index + 1 in lines else ""):
            block.kind = "table"
            blocks.append(block)
        elif not (above and _takes_in(above, block, label)):
            block.is_attached = bool(above and (above.kind == "field" or above.is_attached))
            if label and not _is_a_remark_on(above, block, label):
                block.kind, block.name, block.value_start = "field", label.span("name"), label.end()
                block.closing = "" if "mark" in label.groupdict() else "**"
            blocks.append(block)
    return blocks


def is_table_rule(line: str) -> bool:
    return "|" in line and re.fullmatch(_TABLE_RULE, line) is not None


def _starts_table(block: PageBlock, following: str) -> bool:
    line = block.text
    return "|" in line and not (block.is_item or block.is_quote) and (line[0] == "|" or is_table_rule(following))


def _takes_in(above: PageBlock, block: PageBlock, label: re.Match[str] | None) -> bool:
    """Adds the line to the block above, if it goes on with that."""
    if above.kind == "table" or (block.is_quote and not above.is_quote) or block.text.startswith(("---", "===", "<")):
        return False
    if block.is_item:
        goes_on = _is_listed_under(above, block) and not (label and is_usual_field(label["name"]))
        if goes_on and above.first == above.last:
            above.value_start = block.start
    elif label:
        # In the middle of a paragraph, a word before a colon is as a rule part of a sentence.
        is_sure = bool(label.groupdict().get("mark")) or (label["name"][0].isupper() and is_usual_field(label["name"]))
        goes_on = above.kind == "text" and not (is_sure or above.is_attached or above.text.startswith("<"))
    else:
        goes_on = block.indent > above.indent or _wraps(block.page.lines[above.last].strip(), block.text)
    if goes_on:
        above.last = block.last
    return goes_on


def _is_listed_under(above: PageBlock, item: PageBlock) -> bool:
    """Whether the item belongs to a field that has nothing after its colon."""
    page = above.page
    # A list after a line such as "Reasons:" is the body.
    if above.kind != "field" or not (item.indent > above.indent if above.is_item else is_usual_field(above.key)):
        return False
    line_end = page.starts[above.first + 1] - 1
    return above.value_start > line_end or not page.text[above.value_start : line_end].strip()


def _is_a_remark_on(above: PageBlock | None, block: PageBlock, label: re.Match[str]) -> bool:
    """An item that is nested under a field says more about that field."""
    is_nested = above and above.is_item and block.is_item and block.is_attached and block.indent >= 2
    if not (above and is_nested) or is_usual_field(label["name"]):
        return False
    return block.indent >= above.indent + (2 if above.kind == "field" else 0)


def _wraps(line: str, following: str) -> bool:
    """Whether a field's value runs on to the next line. Without a sign of that, each line is a field of its own."""
    if re.search(_UNFINISHED, line[-200:]) or following.startswith(("by ", "and ")):
        return True
    return len(line) >= _FULL_LINE and following[0].islower()
