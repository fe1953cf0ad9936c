"""The stretches of a text that stand between two markers, and which of them an edit alters."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Container, Hashable

from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.linediff import changed_lines
from socratic_gate.syntax.places import Source, between
from socratic_gate.syntax.regex import Regex


class Marker(NamedTuple):
    start: int
    end: int
    # The start, the end and the text of its first group.
    group: tuple[int, int, str]
    opens: bool


class MarkedRegion(NamedTuple):
    """One marker is None if the other has no partner. `first` and `last` bound it in the lines without markers."""

    opening: Marker | None
    closing: Marker | None
    first: int
    last: int


class MarkedText:
    """Markers nest as brackets do. Those on the `skipped` lines are ordinary text."""

    def __init__(self, text: str, opening: Regex, closing: Regex, skipped: Container[int] = ()) -> None:
        source = Source(text)
        markers: list[Marker] = []
        for marker in sorted(_markers(text, opening, True) + _markers(text, closing, False)):
            if source.place(marker.start)[0] not in skipped and not (markers and marker.start < markers[-1].end):
                markers.append(marker)
        self.lines: list[str] = []
        self.stretches: list[MarkedRegion] = []
        unclosed: list[tuple[Marker, int]] = []
        gaps = between(((each.start, each.end) for each in markers), 0, len(text))
        for (start, end), following in zip(gaps, [*markers, None], strict=True):
            lines = text[start:end].split("\n")
            # The rest of a marker's line is content only if it is not blank.
            self.lines += [line for n, line in enumerate(lines) if 0 < n < len(lines) - 1 or line.strip()]
            if following and following.opens:
                unclosed.append((following, len(self.lines)))
            elif following:
                opened, first = unclosed.pop() if unclosed else (None, len(self.lines))
                self.stretches.append(MarkedRegion(opened, following, first, len(self.lines)))
        self.stretches += [MarkedRegion(marker, None, first, first) for marker, first in unclosed]
        self.stretches.sort(key=lambda each: each.opening or each.closing or ())


def _markers(text: str, pattern: Regex, opens: bool) -> list[Marker]:
    found = zip(pattern.find(text), pattern.captures(text), strict=True)
    return [Marker(start, end, group, opens) for (start, end, _), group in found if end > start]


class _PairedRegion(NamedTuple):
    stretch: MarkedRegion
    name: str
    ending: str
    content: tuple[str, ...]


# Ways to pair an old region with a new one, the surest first.
_LIKENESSES: tuple[Callable[[_PairedRegion], Hashable], ...] = (
    lambda each: (each.name, each.ending, each.content),
    lambda each: (each.name, each.ending),
    lambda each: each.content,
    lambda each: each.name,
)


def altered(old: MarkedText, new: MarkedText) -> list[tuple[MarkedRegion | None, MarkedRegion | None]]:
    """The old and the new version of each region whose content differs. An edit to markers alone alters nothing."""
    olds, news = _paired(old), _paired(new)
    found: list[tuple[MarkedRegion | None, MarkedRegion | None]] = []
    for likeness in _LIKENESSES:
        waiting: dict[Hashable, deque[_PairedRegion]] = {}
        for version in olds:
            waiting.setdefault(likeness(version), deque()).append(version)
        unpaired = []
        for version in news:
            if not (alike := waiting.get(likeness(version))):
                unpaired.append(version)
            elif (before := alike.popleft()).content != version.content:
                found.append((before.stretch, version.stretch))
        olds, news = sorted((each for rest in waiting.values() for each in rest), key=_position), unpaired
    if olds or news:
        removed, added = changed_lines(old.lines, new.lines)
        found += [(each, None) for each in _touched(olds, removed, added)]
        found += [(None, each) for each in _touched(news, added, removed)]
    return found


def _paired(text: MarkedText) -> list[_PairedRegion]:
    return [
        _PairedRegion(each, each.opening.group[2], each.closing.group[2], tuple(text.lines[each.first : each.last]))
        for each in text.stretches
        if each.opening and each.closing
    ]


def _touched(versions: list[_PairedRegion], ours: list[int], theirs: list[int]) -> list[MarkedRegion]:
    """Of regions that only one side marks: those with a changed line, or with one of the other side's in or beside."""
    # A place is named by the number of kept lines above it, which is the same on both sides.
    facing = [index - count for count, index in enumerate(theirs)]
    found = []
    for stretch, *_ in versions:
        above, through = bisect_left(ours, stretch.first), bisect_left(ours, stretch.last)
        if through > above or bisect_left(facing, stretch.first - above) < bisect_right(facing, stretch.last - above):
            found.append(stretch)
    return found


def _position(version: _PairedRegion) -> int:
    return version.stretch.first
