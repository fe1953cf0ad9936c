"""Which lines a change removed and added. When the search is cut short it reports more, never fewer."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter

_Pairs = list[tuple[int, int]]

# Up to this many edits among lines that both sides have, the answer is a shortest one.
_EXACT_EDITS = 600
# Beyond that, the search looks only so far ahead before it settles on its best path.
_LOOKAHEAD_EDITS = 40
_BASE_STEPS = 500_000
_STEPS_PER_LINE = 4


def changed_lines(old: list[str], new: list[str]) -> tuple[list[int], list[int]]:
    """The indexes of the lines removed from `old` and added in `new`. What remains of each is equal."""
    start, old_end, new_end = 0, len(old), len(new)
    shorter = min(old_end, new_end)
    while start < shorter and old[start] == new[start]:
        start += 1
    while start < old_end and start < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end -= 1
        new_end -= 1
    removed = bytearray(start) + b"\1" * (old_end - start) + bytearray(len(old) - old_end)
    added = bytearray(start) + b"\1" * (new_end - start) + bytearray(len(new) - new_end)

    # A line that one side lacks is surely changed, and leaving it out makes most searches trivial.
    shared = set(old[start:old_end]).intersection(new[start:new_end])
    old_at = [index for index in range(start, old_end) if old[index] in shared]
    new_at = [index for index in range(start, new_end) if new[index] in shared]
    for x, y, length in _common_runs([old[i] for i in old_at], [new[i] for i in new_at]):
        for index in old_at[x : x + length]:
            removed[index] = 0
        for index in new_at[y : y + length]:
            added[index] = 0

    _slide(old, removed, added)
    _slide(new, added, removed)
    return _marked(removed), _marked(added)


def _marked(marks: bytearray) -> list[int]:
    found, index = [], -1
    while (index := marks.find(1, index + 1)) >= 0:
        found.append(index)
    return found


def _common_runs(a: list[str], b: list[str]) -> list[tuple[int, int, int]]:
    """Where each stretch of kept lines starts in `a` and in `b`, and its length."""
    if a == b:
        return [(0, 0, len(a))]
    exact = _MyersSearch(a, b)
    if exact.advance(0, 0, len(a), len(b), _EXACT_EDITS) == (len(a), len(b)):
        return exact.runs
    search = _MyersSearch(a, b)
    x = y = 0
    for x_end, y_end in [*_anchors(a, b), (len(a), len(b))]:
        while x < x_end and y < y_end and search.steps_left > 0:
            x, y = search.advance(x, y, x_end, y_end, _LOOKAHEAD_EDITS)
        search.runs.append((x_end, y_end, 1 if x_end < len(a) else 0))
        x, y = x_end + 1, y_end + 1
    return search.runs


def _anchors(a: list[str], b: list[str]) -> _Pairs:
    """Patience diff: the longest chain of lines that occur once on each side, in the same order."""
    in_a, in_b = Counter(a), Counter(b)
    places = {line: y for y, line in enumerate(b) if in_b[line] == 1 == in_a[line]}
    pairs = [(x, places[line]) for x, line in enumerate(a) if line in places]
    tops: list[int] = []
    piles = []
    for _, y in pairs:
        pile = bisect_left(tops, y)
        tops[pile : pile + 1] = [y]
        piles.append(pile)
    chain: _Pairs = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(tops) - 1 - len(chain):
            chain.append(pair)
    return chain[::-1]


class _MyersSearch:
    """Myers's greedy search, within a number of steps that is linear in the input."""

    def __init__(self, a: list[str], b: list[str]) -> None:
        self.a = a
        self.b = b
        self.steps_left = _BASE_STEPS + _STEPS_PER_LINE * (len(a) + len(b))
        self.runs: list[tuple[int, int, int]] = []

    def advance(self, x: int, y: int, x_end: int, y_end: int, most_edits: int) -> tuple[int, int]:
        """Record the path that gets furthest towards the end in so many edits, and say where it stops."""
        a, b = self.a, self.b
        # For each number of edits and each diagonal x - y: where its run starts and ends in `a`,
        # and the diagonal that it came from.
        rounds: list[dict[int, tuple[int, int, int]]] = []
        entries = {x - y: (x, 0)}
        while entries and len(rounds) <= most_edits and (not rounds or self.steps_left > 0):
            reached = {}
            following: dict[int, tuple[int, int]] = {}
            for diagonal, (start, source) in entries.items():
                x, y = start, start - diagonal
                while x < x_end and y < y_end and a[x] == b[y]:
                    x += 1
                    y += 1
                self.steps_left -= 1 + x - start
                reached[diagonal] = (start, x, source)
                if x == x_end and y == y_end:
                    following = {}
                    break
                if x < x_end and following.get(diagonal + 1, (-1,))[0] <= x:
                    following[diagonal + 1] = (x + 1, diagonal)
                if y < y_end and following.get(diagonal - 1, (-1,))[0] < x:
                    following[diagonal - 1] = (x, diagonal)
            rounds.append(reached)
            entries = following
        last = rounds[-1]
        best = diagonal = max(last, key=lambda each: 2 * last[each][1] - each)
        for reached in reversed(rounds):
            start, end, source = reached[diagonal]
            if end > start:
                self.runs.append((start, start - diagonal, end - start))
            diagonal = source
        return last[best][1], last[best][1] - best


def _slide(lines: list[str], marks: bytearray, other: bytearray) -> None:
    """Where repeated lines let a block of changes sit in several places, choose as git does.

    It joins a neighbouring block if it can. It then faces a change on the other side, or else goes last.
    """
    # A place is named by the number of kept lines above it, which is the same on both sides.
    facing = {index - count for count, index in enumerate(_marked(other))}
    end = marked_above = 0
    while (start := marks.find(1, end)) >= 0:
        end = _block_end(marks, start)
        while start and lines[start - 1] == lines[end - 1]:
            start, end = start - 1, end - 1
            marks[start], marks[end] = 1, 0
            if start and marks[start - 1]:
                joined = marks.rfind(0, 0, start) + 1
                start, marked_above = joined, marked_above - (start - joined)
                break
        rest = end if start - marked_above in facing else 0
        while end < len(lines) and lines[start] == lines[end]:
            marks[start], marks[end] = 0, 1
            start, end = start + 1, end + 1
            if end < len(lines) and marks[end]:
                end, rest = _block_end(marks, end), 0
            if start - marked_above in facing:
                rest = end
        while 0 < rest < end:
            start, end = start - 1, end - 1
            marks[start], marks[end] = 1, 0
        marked_above += end - start


def _block_end(marks: bytearray, start: int) -> int:
    end = marks.find(0, start)
    return len(marks) if end < 0 else end
