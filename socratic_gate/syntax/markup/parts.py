"""What both kinds of markup are read into."""

from __future__ import annotations

import re
from collections.abc import Iterable

from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.places import Offsets, Piece, Source, Trace

# A code block's language and its text, each with the way back to where it is written.
MarkupCode = tuple[str, Trace, str, Trace]

# Punctuation at the end belongs to the sentence.
_URL = r"(?i)(?:\b[a-z][a-z0-9+.-]{0,30}://|\bwww\.|\bmailto:)[^\s<>]*[^\s<>?!.,:;*_~'\")\]|]"


class MarkupHeading(NamedTuple):
    """`line` holds the title, and `start:end` adds its adornments. All three count from 0.

    `pieces` lead from the plain title to what was written, and count from the start of `line`.
    """

    title: str
    level: int
    line: int
    start: int
    end: int
    pieces: list[Piece]


# A link's target, and where that is written. A Markdown reference stands where it is used.
TracedLink = tuple[str, Trace]


class Blocks(NamedTuple):
    headings: list[MarkupHeading]
    code: list[range]


def blanked(text: str, hidden: Iterable[Offsets]) -> str:
    """The text with spaces in place of these stretches. Line ends stay, so that every place holds."""
    kept, done = [], 0
    for start, end in sorted(hidden):
        start = max(start, done)
        if end > start:
            kept += [text[done:start], "\n".join(" " * len(line) for line in text[start:end].split("\n"))]
            done = end
    return "".join(kept) + text[done:]


def without_urls(text: str) -> str:
    return blanked(text, (found.span() for found in re.finditer(_URL, text)))


def stretch_trace(source: Source, start: int, end: int) -> Trace:
    return Trace(source, [(end - start, start, end)])


def code_trace(source: Source, first: int, code: str) -> Trace:
    """Where code stands that starts on line `first`. Each line of it is the end of a line of the source."""
    pieces: list[Piece] = []
    for number, part in enumerate(code.removesuffix("\n").split("\n"), first):
        line = source.line_text(number)
        end = source.offset(number) + len(line)
        # A tab that is only partly indentation has become spaces.
        kept = len(part) if line.endswith(part) else len(part.lstrip(" "))
        pieces += [(len(part) - kept, end - kept - 1, end - kept), (kept, end - kept, end)]
        pieces.append((1, end, min(end + 1, len(source.text))))
    return Trace(source, pieces).cut(0, len(code))
