"""A page of Markdown or reStructuredText, as a rule sees it: its headings, links, code and prose."""

from __future__ import annotations

from socratic_gate.evidence.facts import Excerpt, as_kind
from socratic_gate.evidence.page_parts import CodeBlock, Heading, Link, link_to
from socratic_gate.structs import lazy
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
        return list(map(self._title, readers.headings(self._path, self._body)))

    def headings(self) -> list[Heading]:
        body, lines = self._body, self._lines
        made: list[Heading] = []
        unclosed: list[Heading] = []
        for each in readers.headings(self._path, body):
            while unclosed and unclosed[-1].rank >= each.level:
                closed = unclosed.pop()
                closed.under = slice(closed.under.start, each.start)
            heading = as_kind(Heading, placed(self._title(each), body))
            heading.rank, heading.page, heading.under = each.level, (lines, body.line), slice(each.end, None)
            made.append(heading)
            unclosed.append(heading)
        return made

    def links(self) -> list[Link]:
        found = readers.links(self._path, self._source, self._dialect)
        return [link_to(self._body.traced(*each)) for each in found]

    def html_links(self) -> list[Link]:
        found = readers.html_links(self._path, self._source, self._dialect)
        return [link_to(self._body.traced(*each)) for each in found]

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

    @lazy
    def _lines(self) -> list[str]:
        return self._body.split("\n")

    def _title(self, heading: MarkupHeading) -> Title:
        (count, start, end), line = heading.pieces[0], self._body.line + heading.line
        if len(heading.pieces) == 1 and count == end - start:
            return heading.title, (line, start + 1)
        return heading.title, Trace(Source("\n".join(self._lines[heading.line : heading.end]), line), heading.pieces)


def placed(title: Title, origin: Excerpt) -> Excerpt:
    """`origin` is any text of the title's file."""
    text, place = title
    return origin.traced(text, place) if isinstance(place, Trace) else origin.at(text, *place)
