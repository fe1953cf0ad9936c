"""Where text stands: offsets as lines and columns, and the way back from decoded text to what was written."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

# How many characters of decoded text come from a stretch of the source, and that stretch's start and end.
# If the two lengths are equal they correspond one to one. If not, as with an escape, the piece is indivisible.
Piece = tuple[int, int, int]
# A start and an end in a text.
Offsets = tuple[int, int]
# Given a scalar as written and its decoded text. The pieces count from the start of what was written.
Quoting = Callable[[str, str], Iterable[Piece]]

YAML_BREAKS = "\n\r\x85\u2028\u2029"

# In these patterns the group "one" stands for one character, and "none" for nothing.
_ESCAPE = r"(?P<one>\\(?:x..|u....|U........|.))"
_YAML_ANCHOR_OR_TAG = rf"(?:(?:&[\w-]+|![^ \t{YAML_BREAKS}]*)(?:[ \t{YAML_BREAKS}]|#[^{YAML_BREAKS}]*)*+)+"
_YAML_FOLD = rf"(?P<fold>[ \t{YAML_BREAKS}]+)"
_YAML_ESCAPED_FOLD = rf"(?P<fold>(?:\\(?=[{YAML_BREAKS}]))?[ \t{YAML_BREAKS}]+)"
_YAML_INDENT = rf"(?P<indent>[{YAML_BREAKS}][ {YAML_BREAKS}]*)"
_SURROGATE_PAIR = r"\\u[dD][89abAB]..\\u[dD][c-fC-F].."


class Source:
    """Text that values are read from. `line` and `column` are those of its first character."""

    __slots__ = ("_line_starts", "_next_break", "line", "text")

    def __init__(self, text: str, line: int = 1, column: int = 1) -> None:
        self.text = text
        self.line = line
        # Lines are counted only as far as they are asked for, which is seldom beyond a header.
        self._line_starts = [1 - column]
        self._next_break = text.find("\n")

    def place(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset. Only LF ends a line, as in git."""
        while 0 <= self._next_break < offset:
            self._count_line()
        index = bisect_right(self._line_starts, offset) - 1
        return self.line + index, offset - self._line_starts[index] + 1

    def offset(self, line: int) -> int:
        """Where a line starts."""
        while self._next_break >= 0 and len(self._line_starts) <= line - self.line:
            self._count_line()
        return max(self._line_starts[line - self.line], 0)

    def line_text(self, line: int) -> str:
        start = self.offset(line)
        end = self.text.find("\n", start)
        return self.text[start:] if end < 0 else self.text[start:end]

    def _count_line(self) -> None:
        self._line_starts.append(self._next_break + 1)
        self._next_break = self.text.find("\n", self._next_break + 1)


class Trace:
    """Leads from offsets in a decoded text to offsets in its source. It takes at least one piece."""

    __slots__ = ("_offsets", "pieces", "source")

    def __init__(self, source: Source, pieces: Iterable[Piece], shift: int = 0) -> None:
        """`shift` is the offset in the source from which the pieces count."""
        given = [(count, start + shift, end + shift) for count, start, end in pieces]
        self.source = source
        self.pieces = [piece for piece in given if piece[0]] or given[:1]
        self._offsets = [0, *accumulate(piece[0] for piece in self.pieces)]

    @property
    def start(self) -> int:
        return self.pieces[0][1]

    @property
    def end(self) -> int:
        return self.pieces[-1][2]

    @property
    def written(self) -> str:
        return self.source.text[self.start : self.end]

    def cut(self, start: int, end: int) -> Trace:
        """The trace of a part of the decoded text."""
        return Trace(self.source, self._between(start, end))

    def rewritten(self, changes: Iterable[tuple[int, int, int]]) -> Trace:
        """The trace once parts of the decoded text are replaced. Each change is a new length, a start and an end."""
        pieces: list[Piece] = []
        done = 0
        for count, start, end in changes:
            part = self.cut(start, end)
            pieces += [*self._between(done, start), (count, part.start, part.end)]
            done = end
        return Trace(self.source, [*pieces, *self._between(done, self._offsets[-1])])

    def _between(self, start: int, end: int) -> Iterator[Piece]:
        offsets = self._offsets
        if start >= offsets[-1]:
            yield 0, self.end, self.end
            return
        first = bisect_right(offsets, start) - 1
        for index in range(first, max(bisect_left(offsets, min(end, offsets[-1])), first + 1)):
            count, left, right = self.pieces[index]
            low, high = max(start - offsets[index], 0), min(end - offsets[index], count)
            if count == right - left:
                yield high - low, left + low, left + high
            else:
                yield high - low, left, right if high > low else left


def trimmed(text: str, start: int, end: int, spaces: str | None = None) -> tuple[int, int]:
    """The start and end of a part of `text` without the white space around it."""
    part = text[start:end].rstrip(spaces)
    return start + len(part) - len(part.lstrip(spaces)), start + len(part)


def between(separators: Iterable[tuple[int, int]], start: int, end: int) -> Iterator[tuple[int, int]]:
    """The start and end of each part that the separators leave."""
    for left, right in separators:
        yield start, left
        start = right
    yield start, end


# The functions below retrace how a format decodes a scalar. They run only when a place inside one is asked for.


def in_yaml(written: str, text: str) -> Iterator[Piece]:
    anchor = re.match(_YAML_ANCHOR_OR_TAG, written)
    start, end = anchor.end() if anchor else 0, len(written)
    opener = written[start : start + 1]
    if opener in ("|", ">"):
        heading = re.compile(f"[{YAML_BREAKS}]").search(written, start)
        return _pieces(written, text, heading.start() if heading else end, end, _YAML_INDENT)
    if opener in ("'", '"'):
        irregular = f"{_YAML_ESCAPED_FOLD}|{_ESCAPE}" if opener == '"' else f"{_YAML_FOLD}|(?P<one>'')"
        return _pieces(written, text, start + 1, end - 1, irregular)
    return _pieces(written, text, start, end, _YAML_FOLD)


def in_json(written: str, text: str) -> Iterator[Piece]:
    return _pieces(written, text, 1, len(written) - 1, rf"(?P<one>{_SURROGATE_PAIR}|\\u....|\\.)")


def in_toml(written: str, text: str) -> Iterator[Piece]:
    quotes = 3 if written.startswith(('"""', "'''")) else 1
    first_break = re.match(r"...\r?\n", written) if quotes == 3 else None
    pattern = r"(?P<none>\r(?=\n))"
    if written[0] == '"':
        pattern = rf"(?P<none>\r(?=\n)|\\[ \t\r]*\n[ \t\r\n]*)|{_ESCAPE}"
    return _pieces(written, text, first_break.end() if first_break else quotes, len(written) - quotes, pattern)


def in_vsl(written: str, text: str) -> Iterator[Piece]:
    return _pieces(written, text, 1, len(written) - 1, rf"(?P<one>\\{written[0]})")


def after_quote(written: str, text: str) -> Iterator[Piece]:
    """For text that follows one quote, and has no escapes."""
    yield len(text), 1, 1 + len(text)


def unfolded(written: str, text: str) -> Iterator[Piece]:
    """For lines that were stripped, and joined by one space."""
    return _pieces(written, text, 0, len(written), r"(?P<one>(?<!\s)[^\S\n]*+\n\s*)")


def _pieces(written: str, text: str, start: int, end: int, irregular: str) -> Iterator[Piece]:
    """What `irregular` does not match stands in the text as it was written."""
    done = 0
    for found in re.compile(irregular).finditer(written, start, end):
        if found.lastgroup == "fold" and not found[0].strip(" \t"):
            continue
        yield found.start() - start, start, found.start()
        done += found.start() - start
        for piece in _irregular(found, text, done):
            yield piece
            done += piece[0]
        start = found.end()
    yield end - start, start, end
    # The line ends that a block scalar keeps lie beyond its last line.
    yield len(text) - done - (end - start), end, end


def _irregular(found: re.Match[str], text: str, done: int) -> list[Piece]:
    start, end = found.span()
    if found.lastgroup == "fold":
        breaks = re.findall(f"\r\n|[{YAML_BREAKS}]", found[0])
        if found[0][0] == "\\":
            return [(len(breaks) - 1, start, end)]
        # The first line end is dropped if more follow, unless it is one of Unicode's separators.
        return [(len(breaks) if breaks[0] in "\u2028\u2029" else max(len(breaks) - 1, 1), start, end)]
    if found.lastgroup == "indent":
        kept = re.compile(f"[ {YAML_BREAKS}]*").match(text, done)
        pieces = []
        # A block drops white space from the left of a line, so what it keeps is counted from the right.
        for letter in reversed(kept[0] if kept else ""):
            end = max(found.string.rfind(letter, start, end), start)
            pieces.append((1, end, end + 1))
        return pieces[::-1]
    return [(1 if found.lastgroup == "one" else 0, start, end)]
