"""A page of Markdown or reStructuredText, as a rule sees it: its headings, links, code and prose."""

from __future__ import annotations

import re

from socratic_gate.evidence.facts import Excerpt, as_kind, fact
from socratic_gate.syntax.markup import readers
from socratic_gate.syntax.markup.dialects import Dialect
from socratic_gate.syntax.markup.parts import MarkupHeading
from socratic_gate.syntax.places import Source, Trace

# A title with its line and column, or with its trace if it holds markup. This is kept for many files, so it is small.
Title = tuple[str, tuple[int, int] | Trace]


class MarkupPage:
    """`body` is the part of the file at `path` that is markup."""

    def __init__(self, path: str, body: Excerpt, dialect: Dialect) -> None:
        self._path, self._body, self._dialect = path, body, dialect
        self._source = Source(body, body.line)

    def titles(self) -> list[Title]:
        lines = self._body.split("\n")
        return [self._title(each, lines) for each in readers.headings(self._path, self._body)]

    def headings(self) -> list[Heading]:
        body, lines = self._body, self._body.split("\n")
        made: list[Heading] = []
        unclosed: list[Heading] = []
        for each in readers.headings(self._path, body):
            while unclosed and unclosed[-1].rank >= each.level:
                closed = unclosed.pop()
                closed.under = slice(closed.under.start, each.start)
            heading = as_kind(Heading, placed(self._title(each, lines), body))
            heading.rank, heading.page, heading.under = each.level, (lines, body.line), slice(each.end, None)
            made.append(heading)
            unclosed.append(heading)
        return made

    def links(self) -> list[Link]:
        found = readers.links(self._path, self._source, self._dialect)
        return [_link_to(self._body.traced(*each)) for each in found]

    def html_links(self) -> list[Link]:
        found = readers.html_links(self._path, self._source, self._dialect)
        return [_link_to(self._body.traced(*each)) for each in found]

    def anchors(self) -> list[Excerpt]:
        return [self._body.traced(*each) for each in readers.anchors(self._path, self._source, self._dialect)]

    def code_blocks(self) -> list[CodeBlock]:
        made = []
        for language, named, code, trace in readers.code_blocks(self._path, self._source):
            made.append(as_kind(CodeBlock, self._body.traced(code, trace)))
            made[-1].named = self._body.traced(language, named)
        return made

    def prose(self, whole: Excerpt) -> Excerpt:
        """The whole file, with spaces in place of all but the running text."""
        lines = whole.split("\n")
        kept = [" " * len(line) for line in lines]
        running = readers.running_text(self._path, self._body).split("\n") if self._body else []
        for index, line in enumerate(running, self._body.line - 1):
            kept[index] = line.ljust(len(lines[index]))
        return whole.rewritten("\n".join(kept), [])

    def _title(self, heading: MarkupHeading, lines: list[str]) -> Title:
        (count, start, end), line = heading.pieces[0], self._body.line + heading.line
        if len(heading.pieces) == 1 and count == end - start:
            return heading.title, (line, start + 1)
        return heading.title, Trace(Source("\n".join(lines[heading.line : heading.end]), line), heading.pieces)


def placed(title: Title, origin: Excerpt) -> Excerpt:
    """`origin` is any text of the title's file."""
    text, place = title
    return origin.traced(text, place) if isinstance(place, Trace) else origin.at(text, *place)


class Heading(Excerpt):
    rank: int
    # The lines of the page, the number of the first, and which of them lie under this heading.
    page: tuple[list[str], int]
    under: slice

    @fact("number", "1 for the highest. In reStructuredText, styles rank in the order in which they first appear.")
    def level(self) -> int:
        return self.rank

    @fact("text", "The title, without markup. The heading itself can be used as text too.")
    def text(self) -> Excerpt:
        return self

    @fact("text", "All up to the next heading of this level or a higher one, without the blank lines around it.")
    def body(self) -> Excerpt:
        lines, first_line = self.page
        filled = [n for n in range(len(lines))[self.under] if lines[n].strip()]
        if not filled:
            return self.at("", self.line, self.column)
        return self.at("\n".join(lines[filled[0] : filled[-1] + 1]), first_line + filled[0])


class CodeBlock(Excerpt):
    named: Excerpt

    @fact("text", "The first word after the opening fence, as written; empty if there is none.")
    def language(self) -> Excerpt:
        return self.named

    @fact("text", "The code, without its fences or the marks of a list or quotation around it.")
    def text(self) -> Excerpt:
        return self


class Link(Excerpt):
    # Before `%20` and its like are decoded.
    written: Excerpt

    @fact("text", "The target before any `#` or `?`, decoded. A URL keeps its query, and is not decoded.", name="path")
    def target_path(self) -> Excerpt:
        target = self.written.partition("#")[0]
        if re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|//", target):
            return self._part(0, len(target))
        return _unquoted(self._part(0, len(target.partition("?")[0])))

    @fact("text", "What follows the first `#`, decoded; empty if there is none.")
    def anchor(self) -> Excerpt:
        start = self.written.find("#") + 1
        return _unquoted(self._part(start, len(self.written) if start else 0))

    @fact("text", "The whole target. The link itself can be used as text too.")
    def text(self) -> Excerpt:
        return self

    def _part(self, start: int, end: int) -> Excerpt:
        return self.written.parts([(start, end, self.written[start:end])])[0]


def _link_to(target: Excerpt) -> Link:
    link = as_kind(Link, target if ":" in target else _unquoted(target))
    link.written = target
    return link


def _unquoted(target: Excerpt) -> Excerpt:
    if "%" not in target:
        return target
    from urllib.parse import unquote

    changes = [(len(unquote(found[0])), *found.span()) for found in re.finditer("(?:%[0-9A-Fa-f]{2})+", target)]
    return target.rewritten(unquote(target), changes)
