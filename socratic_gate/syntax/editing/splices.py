"""Changes to a file's decoded text, and the way from them back to its own bytes."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from socratic_gate.structs import NamedTuple, lazy
from socratic_gate.syntax.decoding import decode, decode_as_stored
from socratic_gate.syntax.places import Source


class Splice(NamedTuple):
    """Puts `text` in place of a stretch of decoded text. Both have LF line ends."""

    start: int
    end: int
    text: str
    # Two insertions with the same claim, such as of one key, cannot both be made.
    claim: str = ""


def in_order(splices: Iterable[Splice]) -> list[Splice]:
    """Insertions at one place keep the order in which they were given."""
    return sorted(dict.fromkeys(splices), key=lambda splice: splice[:2])


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """The splices must be in order."""
    parts, done = [], 0
    for splice in splices:
        parts += [text[done : splice.start], splice.text]
        done = splice.end
    return "".join([*parts, text[done:]])


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


class StoredText:
    """A file's bytes, with the encoding, the BOM and the line ends that decoding hides."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.text = decode(data)
        self.source = Source(self.text)
        self._raw, self._encoding = decode_as_stored(data)

    @lazy
    def _line_ends(self) -> tuple[list[str], list[int], list[int]]:
        """Each as it is stored, the offset of each in the decoded text, and the offsets of those that are CRLF."""
        raw = self._raw
        ends = re.findall("\r?\n" if "\n" in raw else "\r", raw)
        breaks = [found.start() for found in re.finditer("\n", self.text)]
        return ends, breaks, [offset for offset, end in zip(breaks, ends, strict=True) if len(end) == 2]

    def can_hold(self, text: str) -> bool:
        """A file that is not valid UTF-8 is in some other encoding, of which only ASCII is known."""
        return text.isascii() or not re.search("[\ud800-\udfff]", self.text + text)

    def with_splices(self, splices: Sequence[Splice]) -> bytes:
        return self._encoding.encode(spliced(self._raw, self.as_stored(splices)))

    def as_stored(self, splices: Sequence[Splice]) -> Iterator[Splice]:
        """The same splices for the text with its own line ends."""
        if self._raw == self.text:
            yield from splices
            return
        ends, breaks, wide = self._line_ends
        for start, end, text, _ in splices:
            first, last = bisect_left(breaks, start), bisect_left(breaks, end)
            # Where a file mixes its line ends, each that is replaced stays as it was, and new ones follow their line's.
            own, usual = iter(ends[first:last]), ends[min(last, len(ends) - 1)]
            opening, *lines = text.split("\n")
            stored = opening + "".join(next(own, usual) + line for line in lines)
            yield Splice(start + bisect_left(wide, start), end + bisect_left(wide, end), stored)


class EditedText:
    """A file after some rounds of splices. `splices` lead there from the stored text in one step."""

    def __init__(self, stored: StoredText, splices: Sequence[Splice] = ()) -> None:
        self.stored = stored
        self.splices = splices

    @lazy
    def text(self) -> str:
        return spliced(self.stored.text, self.splices)

    @lazy
    def data(self) -> bytes:
        return self.stored.with_splices(self.splices)

    def then(self, later: Iterable[Splice]) -> EditedText:
        """`later` are placed in the text as it now is. Splices that meet become one."""
        # Each stretch of the present text that was or will be changed, and how much earlier splices lengthened it.
        stretches: list[tuple[int, int, int, Splice | None]] = [
            (each.start, each.end, 0, each) for each in in_order(later)
        ]
        shift = 0
        for start, end, text, _ in self.splices:
            growth = len(text) - (end - start)
            stretches.append((start + shift, start + shift + len(text), growth, None))
            shift += growth
        stretches.sort(key=lambda stretch: stretch[:2])
        joined, shift, index = [], 0, 0
        while index < len(stretches):
            start = end = stretches[index][0]
            stored_start, inner = start - shift, []
            while index < len(stretches) and stretches[index][0] <= end:
                _, stretch_end, growth, splice = stretches[index]
                end, shift, index = max(end, stretch_end), shift + growth, index + 1
                if splice:
                    inner.append(Splice(splice.start - start, splice.end - start, splice.text))
            joined.append(Splice(stored_start, end - shift, spliced(self.text[start:end], inner)))
        return EditedText(
            self.stored, [each for each in joined if self.stored.text[each.start : each.end] != each.text]
        )
