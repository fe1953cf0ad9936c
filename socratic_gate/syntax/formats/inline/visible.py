"""A page as its reader sees it, and the values that are cut from it."""

from __future__ import annotations

import re
from itertools import accumulate

from socratic_gate.syntax.markup.readers import prose_lines
from socratic_gate.syntax.nodes import Node, substituted
from socratic_gate.syntax.places import Source, trimmed

# Stands for each character that is struck out. It counts as white space, but not as indentation.
STRUCK = "\x1f"

# Code spans are matched only to step over them.
_HIDDEN = (
    r"(?is)`[^`\n]*`|~~++(?=\S)(?:[^~\n]|\n(?!\s*\n))++~~|(?<![\w~])~[a-z][a-z ]{0,40}(?<! )~(?![\w~])"
    r"|<(del|s|strike)>[^<]*+</\1>|<pre\b.*?(?:</pre>|\Z)"
)
# A block of code that opens the file and holds only fields, as in Bitcoin's proposals.
_PREFORMATTED = (
    r"\s*+(?:<pre>|```)[ \t]*\n((?: {0,4}[A-Z][\w -]{0,40}:.*\n(?: {5}.*\n)*+){3,}+)[ \t]*(?:</pre>|```)[ \t]*(?![^\n])"
)
_LINE_BREAKS = r"\s++(?:[-*+>]\s++)?"
_STRONG = r"`[^`]*`|\*\*(?=\S)([^*]++)\*\*"
_WRAPPED = r"([*_`]|__)(?=\S)([^*_`]+|(?<=`)[^`]+)\1"


class Visible:
    """The text without its code, comments and struck-out words. Every offset holds. Lines are indexed from 0."""

    def __init__(self, text: str, rst: bool, first_line: int) -> None:
        self.source = Source(text)
        self.written = text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.written)]
        skipped = first_line - 1
        lines, self.headings = prose_lines("\n" * skipped + text[self.starts[min(skipped, len(self.written))] :], rst)
        self.text = "\n".join(line.ljust(len(whole)) for line, whole in zip(lines, self.written, strict=False))
        self.text = self.text.replace("\xa0", " ")
        if not rst and ("~" in text or "<" in text):
            self.text = re.sub(_HIDDEN, _hide, self.text)
        # The lines of a header that is set as code.
        self.preformatted = range(0)
        if not skipped and text.lstrip().startswith(("<", "`")) and (found := re.match(_PREFORMATTED, text)):
            start, end = found.span(1)
            self.text = self.text[:start] + found[1] + self.text[end:]
            self.preformatted = range(text.count("\n", 0, start), text.count("\n", 0, end))
        self.lines = self.text.split("\n")

    def stretch(self, start: int, end: int) -> Node:
        start, end = trimmed(self.text, start, end)
        return Node.read(self.text[start:end], self.source, start, end, "bare")

    def value(self, start: int, end: int) -> Node:
        """A stretch as one line, without emphasis. The items of a list are joined by commas, and links stay."""
        node = self.stretch(start, end)
        if node.text.endswith(("\\", ">")) and (line_break := re.search(r"(?:\\|<br ?/?>)$", node.text)):
            node = self.stretch(node.start, node.start + line_break.start())
        if "\n" in node.text or STRUCK in node.text:
            node = substituted(node, re.compile(_LINE_BREAKS), lambda gap: _joint(gap[0]))
        if "**" in node.text:
            node = _without_strong(node)
        if node.text.startswith(("*", "_", "`")) and (wrapped := re.fullmatch(_WRAPPED, node.text)):
            node = node.cut(*wrapped.span(2))
        return node


def _hide(found: re.Match[str]) -> str:
    if found[0].startswith("`"):
        return found[0]
    return re.sub(r"[^\n]", " " if found[0].lower().startswith("<pre") else STRUCK, found[0])


def _joint(gap: str) -> str:
    """What stands for white space, and any bullet in it, once the lines are one."""
    mark = gap.strip()
    if "\n" in gap.partition(mark or "\0")[0]:
        return ", " if mark in ("-", "*", "+") else " "
    if "\n" in gap or STRUCK in gap:
        return f" {mark} " if mark else " "
    return gap


def _without_strong(node: Node) -> Node:
    spans = [found.span(1) for found in re.finditer(_STRONG, node.text) if found[1]]
    marks = [mark for start, end in spans for mark in ((0, start - 2, start), (0, end, end + 2))]
    return Node.traced(re.sub(_STRONG, lambda found: found[1] or found[0], node.text), node.trace.rewritten(marks))
