"""A lifecycle as inline SVG: the states in one column, moves onward to its right and moves back to its left.

No arrow can cross a state in that layout, whatever the moves are.
"""

from __future__ import annotations

from socratic_gate.report.markup import escape
from socratic_gate.tools.explain.explanations import Explanation

# In pixels.
_ROW_HEIGHT, _BOX_HEIGHT, _LETTER_WIDTH, _MARGIN = 52, 36, 8.4, 34
_MOST_LETTERS = 28


def in_order(cycle: Explanation) -> list[str]:
    """Each state after those that lead to it, as far as circles allow."""
    moves, first = cycle["moves"] or {}, (cycle["start"] or cycle["states"])[0]
    finished: list[str] = []
    seen: set[str] = set()
    for root in (first, *cycle["states"]):
        waiting = [(root, False)]
        while waiting:
            state, is_done = waiting.pop()
            if is_done:
                finished.append(state)
            elif state not in seen:
                seen.add(state)
                waiting += [(state, True), *((target, False) for target in reversed(moves.get(state, ())))]
    finished.reverse()
    ranked = sorted(finished, key=lambda state: (state not in (cycle["start"] or ()), not moves.get(state)))
    return ranked if moves else list(cycle["states"])


def picture(cycle: Explanation, name: str, current: str | None = None) -> str:
    """`name` tells this picture's arrowheads from those of others on the page."""
    rows = {state: row for row, state in enumerate(in_order(cycle))}
    moves = [(rows[was], rows[to]) for was, targets in (cycle["moves"] or {}).items() for to in targets if to != was]
    width = round(_LETTER_WIDTH * min(max(map(len, rows)), _MOST_LETTERS)) + 44
    left = _MARGIN + round(0.75 * max((_reach(a - b) for a, b in moves if b < a), default=0))
    right = _MARGIN + round(0.75 * max((_reach(b - a) for a, b in moves if b > a), default=0))
    whole, height = left + width + right, _ROW_HEIGHT * len(rows)
    parts = [
        f'<svg class="lifecycle" viewBox="0 0 {whole} {height}" width="{whole}" role="img" '
        f'aria-label="The states of {escape(cycle["field"])}, and the moves between them">'
    ]
    for kind in ("onward", "back"):
        parts.append(
            f'<marker id="{name}-{kind}" viewBox="0 0 8 8" refX="7.5" refY="4" markerWidth="5" markerHeight="5" '
            f'orient="auto"><path class="head {kind}" d="M0 0L8 4L0 8z"/></marker>'
        )
    for was, to in moves:
        kind, x, side = ("onward", left + width, 1) if to > was else ("back", left, -1)
        bend = x + side * _reach(abs(to - was))
        # Arrows leave a state on one half of its side and arrive on the other.
        y1, y2 = _middle(was) + side * 8, _middle(to) - side * 6
        parts.append(
            f'<path class="move {kind}" d="M{x} {y1}C{bend} {y1} {bend} {y2} {x} {y2}" '
            f'marker-end="url(#{name}-{kind})"/>'
        )
    for state, row in rows.items():
        marks = {"start": cycle["start"] or (), "frozen": cycle["frozen"], "current": [current]}
        classes = " ".join(["state", *(mark for mark, states in marks.items() if state in states)])
        shown = state if len(state) <= _MOST_LETTERS else state[: _MOST_LETTERS - 1] + "…"
        parts.append(
            f'<g class="{classes}"><rect x="{left}" y="{_middle(row) - _BOX_HEIGHT // 2}" width="{width}" '
            f'height="{_BOX_HEIGHT}" rx="8"/>'
            f'<text x="{left + width // 2}" y="{_middle(row) + 5}">{escape(shown)}</text></g>'
        )
    return "\n".join([*parts, "</svg>"])


def _middle(row: int) -> int:
    return row * _ROW_HEIGHT + _ROW_HEIGHT // 2


def _reach(rows_apart: int) -> int:
    return 16 + 24 * min(rows_apart, 12)
