"""The headings and links of reStructuredText, and which of its lines are prose."""

from __future__ import annotations

import re
from collections.abc import Iterator

from socratic_gate.syntax.markup.parts import MarkupHeading, TracedLink
from socratic_gate.syntax.places import Piece, Source, Trace, trimmed

_PUNCTUATION = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
_ADORNING = frozenset(_PUNCTUATION)
CODE_DIRECTIVE = r"\.\. +(?:code|code-block|sourcecode|parsed-literal|raw|math|doctest|productionlist)::"
_NOT_COMMENT = r"\.\. +(?:[_\[|]|[\w:+.-]+::)"
TARGET = r"(?:\.\. +(?:_`[^`]+`:|_[^:`]+:|(?:\|[^|]+\| +)?(?:image|figure)::)|__)(?: +|$)"
_MARKS = frozenset("`*\\")
_MARKUP = r"``([^`]+)``|(?::[\w-]{1,30}:)?`([^`]+)`_{0,2}|\*\*?([^*\s][^*]*)\*\*?|\\(.)"
_SPAN = r"``(?:[^`]|`(?!`))+``|`([^`]+)`(_?)"


def _adornment(line: str) -> str:
    line = line.rstrip()
    return line if line and line[0] in _PUNCTUATION and not line.strip(line[0]) else ""


def rst_headings(lines: list[str]) -> list[MarkupHeading]:
    found: list[MarkupHeading] = []
    levels: dict[tuple[str, bool], int] = {}  # Styles rank in the order in which they first appear.
    for index in [n for n, line in enumerate(lines[1:]) if line[:1] in _ADORNING and line.rstrip()[-1] == line[0]]:
        under = _adornment(lines[index + 1])
        title = lines[index].strip()
        # Docutils lets an underline fall short of its title, if it has at least four characters.
        if not under or not title or _adornment(title) or len(under) < min(len(title), 4):
            continue
        free = found[-1].end if found else 0
        over = index > free and _adornment(lines[index - 1]) == under
        start = index - over
        if start < free or (start > free and lines[start - 1][:1].strip()):
            continue
        if over or not (lines[index][0].isspace() or title.startswith(".. ")):
            level = levels.setdefault((under[0], over), len(levels) + 1)
            plain, pieces = _plain(lines[index])
            found.append(MarkupHeading(plain, level, index, start, index + 2, pieces))
    return found


def _plain(line: str) -> tuple[str, list[Piece]]:
    """A title without its markup, and the pieces of the line that it is made of."""
    start, end = trimmed(line, 0, len(line))
    if _MARKS.isdisjoint(line):
        return line[start:end], [(end - start, start, end)]
    spans = []
    for found in re.compile(_MARKUP).finditer(line, start, end):
        inner, inner_end = found.span(found.lastindex or 0)
        spans += [(start, found.start()), (inner, inner + len(found[2].partition(" <")[0]) if found[2] else inner_end)]
        start = found.end()
    spans.append((start, end))
    return "".join(line[left:right] for left, right in spans), [(right - left, left, right) for left, right in spans]


def rst_prose_lines(lines: list[str]) -> list[str]:
    kept = []
    hidden_beyond = None  # Lines indented further than this are code or comment.
    pending = None  # The indent of a line ending in "::", which opens code if a blank line follows.
    in_doctest = False
    for line in lines:
        content = line.strip()
        indent = len(line) - len(line.lstrip())
        if not content:
            hidden_beyond = hidden_beyond if pending is None else pending
            pending, in_doctest = None, False
        elif in_doctest or (hidden_beyond is not None and indent > hidden_beyond):
            line = ""
        else:
            hidden_beyond = pending = None
            if content.startswith(">>> "):
                line, in_doctest = "", True
            elif content == ".." or content.startswith(".. "):
                if re.match(CODE_DIRECTIVE, content) or not re.match(_NOT_COMMENT, content):
                    line, hidden_beyond = "", indent
            elif content.endswith("::"):
                bullet = re.match(r"(?:[-*+]|[0-9#]+\.) +", content)
                pending = indent + (bullet.end() if bullet else 0)
        kept.append(line)
    return kept


def rst_links(source: Source) -> list[TracedLink]:
    lines = rst_prose_lines(source.text.split("\n"))
    found = []
    start = 0
    for index, line in enumerate([*lines, ""]):
        if marker := re.match(TARGET, line.strip()):
            at, left = index, len(line) - len(line.lstrip()) + marker.end()
            if not line[left:].strip() and index + 1 < len(lines) and re.match(r"\s+[^\s.]", lines[index + 1]):
                at, left = index + 1, len(lines[index + 1]) - len(lines[index + 1].lstrip())
            target = lines[at][left:].rstrip()
            found.append(
                (target, Trace(source, [(len(target), left, left + len(target))], source.offset(source.line + at)))
            )
        if not line.strip():
            # Markup cannot leave its paragraph, so a stray backquote spoils no more than that.
            found += _inline_links("\n".join(lines[start:index]), source, start)
            start = index + 1
    # A target that ends in "_" names another target, not a place.
    found = [(target, trace) for target, trace in found if target and not target.endswith("_")]
    return sorted(found, key=lambda link: source.place(link[1].start)[0])


def _inline_links(paragraph: str, source: Source, index: int) -> Iterator[TracedLink]:
    for span in re.finditer(_SPAN, paragraph):
        if span[2] and span[1].endswith(">") and "<" in span[1]:
            start = span.start(1) + span[1].rindex("<") + 1
            # A long target may be wrapped, and its white space is no part of it.
            if words := list(re.compile(r"\S+").finditer(paragraph, start, span.end(1) - 1)):
                pieces = [(len(word[0]), *word.span()) for word in words]
                yield "".join(word[0] for word in words), Trace(source, pieces, source.offset(source.line + index))
