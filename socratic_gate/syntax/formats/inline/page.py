"""Which parts of a page are its header, and the fields that they give."""

from __future__ import annotations

import re

from socratic_gate.errors import TextError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.formats.header import ASIDES, Pairs, field_key
from socratic_gate.syntax.formats.inline.blocks import (
    HEADER_SECTIONS,
    NameAndValue,
    PageBlock,
    blocks_of,
    is_body_section,
    label_at,
)
from socratic_gate.syntax.formats.inline.statuses import disagreement, stated_in, status_in, undecided
from socratic_gate.syntax.formats.inline.tables import table_fields
from socratic_gate.syntax.formats.inline.visible import STRUCK, Visible
from socratic_gate.syntax.markup.parts import MarkupHeading
from socratic_gate.syntax.markup.readers import is_rst
from socratic_gate.syntax.nodes import Node, duplicate_field
from socratic_gate.syntax.places import Trace

_ABOUT_SUPERSEDING = r"(?i)[*_]*super[sc]ede[sd]\b"
# Badges, tags, rules, the edges of a grid, and directives.
_NOT_PROSE = ("![", "[![", "<", "---", "***", "===", "+-", "+=", ".. ", ":::")


class PageSection(NamedTuple):
    """`lines` run up to the next heading, and `end` takes in its subsections too."""

    key: str
    heading: MarkupHeading
    lines: range
    end: int


class Page:
    """One reading of a document, from `first_line` on. Its lines are indexed from 0."""

    def __init__(self, path: str, text: str, first_line: int = 1) -> None:
        self.visible = Visible(text, is_rst(path, text), first_line)
        self.fields: Pairs = {}
        self.error: TextError | None = None
        self.header_lines: list[int] = []
        # The blocks of the header, and the stretches of text that give the status.
        self.head: list[PageBlock] = []
        self.status_spans: list[tuple[int, int]] = []
        # Whether fields stand at the very top, or right under the title.
        self.opens_with_fields = False
        self._unclear_table: TextError | None = None

        headings = [heading for heading in self.visible.headings if self._is_meant_as(heading)]
        title = headings[0] if headings and _key_of(headings[0]) != "status" else None
        self.sections = self._sections(headings[self._read_head(headings, title) :])
        # The keys of what was written as a field, and not as a title or a section.
        self.written = set(self.fields)
        if title:
            words = self._title_of(title)
            # The name "title" is not in the text, so its node is empty and stands where the title starts.
            name = Node.read("title", words.source, words.start, words.start, "bare")
            self.fields.setdefault("title", (name, words))
        for section in self.sections:
            self._read_section(section)
        if "status" not in self.fields:
            self._find_status(headings)
        if "status" in self.fields:
            name, value = self.fields["status"]
            self.error = self.error or undecided(value)
            self.fields["status"] = name, status_in(value)
        elif self._unclear_table:
            self.error, self.opens_with_fields = self.error or self._unclear_table, True

    def _is_meant_as(self, heading: MarkupHeading) -> bool:
        """False for field lines with `---` right under them, which Markdown takes for a heading."""
        lines = range(heading.start, heading.end)
        if len(lines) == 1 or ":" not in heading.title:
            return True
        return not any(block.key == "status" for block in blocks_of(self.visible, lines))

    def _read_head(self, headings: list[MarkupHeading], title: MarkupHeading | None) -> int:
        """Reads what is above the title and under it. Gives the number of headings that are titles."""
        page = self.visible
        if page.preformatted:
            self.opens_with_fields = self._read_blocks(blocks_of(page, page.preformatted), True)
            return 0
        ends = [heading.start for heading in headings] + [len(page.lines)]
        above = self._blocks(range(ends[0]))
        is_at_the_top = self._read_blocks(above, bool(headings))
        named = self.fields.keys() - ASIDES
        # One line with a colon may well be a sentence.
        self.opens_with_fields = is_at_the_top and (len(named) > 1 or above[0].is_item or above[0].kind == "table")
        count = 0
        for heading, end in zip(headings[:2] if title else (), ends[1:], strict=False):
            key, lines = _key_of(heading), range(heading.end, end)
            is_over_the_rest = all(other.level > heading.level for other in headings[count + 1 :])
            if count:
                # A number may stand over the real title, which is then the parent of every section.
                is_title = is_over_the_rest and len(headings) > 2 and key != "status" and not is_body_section(key)
            elif heading.level == 1:
                is_title = not (self.opens_with_fields and is_body_section(key))
            else:
                is_title = not is_body_section(key) and (
                    (is_over_the_rest and len(headings) > 1) or _opens_with_a_header(blocks_of(page, lines))
                )
            if not is_title:
                break
            count += 1
            self.opens_with_fields |= self._read_blocks(self._blocks(lines), end < len(page.lines))
        return count

    def _blocks(self, lines: range) -> list[PageBlock]:
        page = self.visible
        if STRUCK in page.text:
            # A field that is struck out whole is still no part of the body.
            struck = (index for index in lines if STRUCK in page.lines[index] and ":" in page.written[index])
            self.header_lines += [index for index in struck if not page.lines[index].strip(f" -*+{STRUCK}")]
        return blocks_of(page, lines)

    def _read_blocks(self, blocks: list[PageBlock], has_sections: bool) -> bool:
        """Reads fields up to the running text that follows them. Gives whether they come first."""
        opens = has_begun = follows_prose = False
        for block in blocks:
            fields = self._fields_of(block, not has_begun and not follows_prose)
            if fields:
                is_named = any(field_key(name.text) not in ASIDES for name, _ in fields)
                opens |= is_named and not follows_prose
                has_begun |= is_named
                self.header_lines += block.lines
                for name, value in fields:
                    self._add(name, value)
            elif re.match(_ABOUT_SUPERSEDING, block.text):
                self.header_lines += block.lines
            elif not (block.is_quote or block.is_attached or block.text.startswith(_NOT_PROSE)):
                # A short line may stand among the fields, but only if a heading shows where they end.
                if has_begun and (len(block.lines) > 1 or not has_sections):
                    break
                follows_prose = True
            if block.is_attached and not fields and self.head and self.head[-1].key == "status":
                self.status_spans[-1] = self.status_spans[-1][0], block.end
            else:
                self.head.append(block)
        return opens

    def _fields_of(self, block: PageBlock, opens_header: bool) -> list[NameAndValue]:
        if block.kind == "table":
            try:
                return table_fields(block, opens_header)
            except TextError as problem:
                self._unclear_table = problem
                return []
        if block.kind != "field":
            return []
        # A quotation is a remark, unless it is where the status is kept.
        is_status = block.key == "status"
        follows_one = block.is_attached and self.header_lines[-1:] == [block.first - 1]
        return block.fields() if not block.is_quote or is_status or follows_one else []

    def _add(self, name: Node, value: Node) -> None:
        key = field_key(name.text)
        first, _ = self.fields.setdefault(key, (name, value))
        if first is not name and key not in ASIDES:
            self.error = self.error or duplicate_field(first.text, first.line, name.text, name.line)
        if key == "status":
            self.status_spans.append((value.start, value.end))

    def _sections(self, headings: list[MarkupHeading]) -> list[PageSection]:
        """A subsection is left out: it is about its section, and not about the document."""
        starts = [heading.start for heading in headings] + [len(self.visible.lines)]
        sections: list[PageSection] = []
        for heading, end in zip(headings, starts[1:], strict=True):
            last = sections[-1] if sections else None
            # A `## Context` after `# Status` is a section of its own, and no subsection of Status.
            has_parts = last and last.key not in HEADER_SECTIONS and (last.key, last.heading.level) != ("status", 1)
            if last and has_parts and heading.level > last.heading.level:
                sections[-1] = last._replace(end=end)
            else:
                sections.append(PageSection(_key_of(heading), heading, range(heading.end, end), end))
        return sections

    def _read_section(self, section: PageSection) -> None:
        page, key = self.visible, section.key
        if key in HEADER_SECTIONS:
            self._read_blocks(self._blocks(section.lines), True)
        if not key or (key in self.fields and key != "status"):
            return
        words = self._title_of(section.heading)
        name = words if field_key(words.text) == key else words.cut(0, len(words.text.rstrip(": ")))
        values = self._statuses_in(section) if key == "status" else self._first_line_of(section)
        line_end = page.starts[section.heading.line] + len(page.lines[section.heading.line].rstrip())
        _, first = self.fields.setdefault(key, (name, values[0] if values else page.stretch(line_end, line_end)))
        for value in values if key == "status" else ():
            self.error = self.error or disagreement(first, value)

    def _first_line_of(self, section: PageSection) -> list[Node]:
        page = self.visible
        for index in section.lines:
            if page.lines[index].strip():
                start, end = page.starts[index], page.starts[index + 1] - 1
                label = label_at(page, start, end)
                return [page.value(label.end() if label and field_key(label["name"]) == section.key else start, end)]
        return []

    def _statuses_in(self, section: PageSection) -> list[Node]:
        page = self.visible
        blocks = blocks_of(page, section.lines)
        if blocks:
            self.status_spans.append((blocks[0].start, blocks[-1].end))
        fields = (field for block in blocks for field in self._fields_of(block, True))
        named = [value for name, value in fields if field_key(name.text) == "status"]
        return named or stated_in([block for block in blocks if block.kind != "table"])

    def _find_status(self, headings: list[MarkupHeading]) -> None:
        """In a heading such as `## Status: accepted`, or among fields with which the first section opens."""
        page = self.visible
        for heading in [*headings[:1], *(section.heading for section in self.sections)]:
            line, end = page.lines[heading.line], page.starts[heading.line + 1] - 1
            label = label_at(page, end - len(line.lstrip("# ")), end)
            if label and field_key(label["name"]) == "status":
                self._add(page.stretch(*label.span("name")), page.value(label.end(), end))
                self.header_lines.append(heading.line)
                return
        if not self.sections or is_body_section(self.sections[0].key):
            return
        for block in blocks_of(page, self.sections[0].lines):
            if not (fields := self._fields_of(block, False)):
                return
            for name, value in fields:
                if field_key(name.text) == "status":
                    self._add(name, value)
                    self.header_lines += block.lines

    def _title_of(self, heading: MarkupHeading) -> Node:
        page = self.visible
        return Node.traced(heading.title, Trace(page.source, heading.pieces, page.starts[heading.line]))


def _key_of(heading: MarkupHeading) -> str:
    return field_key(heading.title.rstrip(": "))


def _opens_with_a_header(blocks: list[PageBlock]) -> bool:
    keys = [block.key for block in blocks[:2]]
    if keys and (blocks[0].kind == "table" or keys[0] == "status"):
        return True
    return bool(keys) and all(key and key not in ASIDES for key in keys[: 1 if blocks[0].is_item else 2])
