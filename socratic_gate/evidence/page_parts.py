"""A heading, a code block and a link. They stand apart from the readers of markup, which few checks load."""

from __future__ import annotations

import re

from socratic_gate.evidence.facts import Excerpt, as_kind, fact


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


def link_to(target: Excerpt) -> Link:
    link = as_kind(Link, target if ":" in target else _unquoted(target))
    link.written = target
    return link


def _unquoted(target: Excerpt) -> Excerpt:
    if "%" not in target:
        return target
    from urllib.parse import unquote

    changes = [(len(unquote(found[0])), *found.span()) for found in re.finditer("(?:%[0-9A-Fa-f]{2})+", target)]
    return target.rewritten(unquote(target), changes)
