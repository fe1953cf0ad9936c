"""The `apply_patch` format of Codex and OpenCode: hunks placed by their context, with no line numbers."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate

from socratic_gate.errors import GateError, TextError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.decoding import split_lines

BEGIN, END = "*** Begin Patch", "*** End Patch"
_ACTIONS = {"*** Add File": "add", "*** Delete File": "delete", "*** Update File": "update"}
_MOVE, _END_OF_FILE = "*** Move to", "*** End of File"
# Each hunk may search the whole file.
_MAX_HUNKS = 2000

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
        **dict.fromkeys("\u2018\u2019\u201a\u201b", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
        **dict.fromkeys([*map(chr, range(0x2002, 0x200B)), *"\xa0\u202f\u205f\u3000"], " "),
    }
)
# The hosts try an exact match, and then looser ones. The order decides which lines are changed.
_LENIENCIES: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip, lambda row: row.strip().translate(_PLAIN))


class Hunk:
    __slots__ = ("anchor", "at_end", "new", "old")

    def __init__(self, anchor: str = "") -> None:
        # A line that comes somewhere before the hunk.
        self.anchor = anchor
        self.old: list[str] = []
        self.new: list[str] = []
        self.at_end = False


class FilePatch(NamedTuple):
    action: str
    path: str
    move_to: str | None
    hunks: list[Hunk]


def parse_patch(text: str) -> list[FilePatch]:
    """Whatever stands around the patch, such as the marks of a here-document, is ignored."""
    rows = [row.removesuffix("\r") for row in text.split("\n")]
    marks = [row.strip() for row in rows]
    if BEGIN not in marks:
        raise TextError(f'the patch has no line "{BEGIN}"')
    start = marks.index(BEGIN) + 1
    end = max((n for n in range(start, len(rows)) if marks[n] == END), default=None)
    if end is None:
        raise TextError(f'the patch has no line "{END}"', len(rows))
    files: list[FilePatch] = []
    for n in range(start, end):
        # Within an update, a line that starts with a space is context, whatever follows.
        is_updating = bool(files) and files[-1].action == "update"
        label, _, path = (rows[n] if is_updating else marks[n]).partition(":")
        if label in _ACTIONS and path.strip():
            files.append(FilePatch(_ACTIONS[label], path.strip(), None, []))
        elif label == _MOVE and path.strip() and is_updating and not files[-1].hunks:
            files[-1] = files[-1]._replace(move_to=path.strip())
        elif not (files and _take(files[-1], rows[n])) and marks[n]:
            hint = 'a file starts with "*** Add File: PATH", Update or Delete, and its lines with "+", "-" or " "'
            raise TextError(f"line {n + 1} of the patch is not understood", n + 1, 1, hint)
    return files


def _take(file: FilePatch, row: str) -> bool:
    """Add a row to a file's hunks, if it is one that belongs there."""
    hunks = file.hunks
    if file.action == "update" and row.startswith("@@"):
        hunks.append(Hunk(row[2:].removeprefix(" ").rstrip()))
        return True
    if file.action == "update" and hunks and row.rstrip() == _END_OF_FILE:
        hunks[-1].at_end = True
        return True
    is_open = bool(hunks) and not hunks[-1].at_end
    in_update = ("+", "-", " ", "") if is_open else ("+", "-", " ")
    signs = {"add": ("+",), "delete": (), "update": in_update}[file.action]
    if row[:1] not in signs:
        return False
    if not is_open:
        hunks.append(Hunk())
    if row[:1] != "+":
        hunks[-1].old.append(row[1:])
    if row[:1] != "-":
        hunks[-1].new.append(row[1:])
    return True


def named_paths(text: str) -> list[str]:
    """Every file that a patch names, even if it does not parse."""
    headers = (row.strip().partition(":") for row in text.split("\n"))
    return [path.strip() for label, _, path in headers if (label in _ACTIONS or label == _MOVE) and path.strip()]


def patched(text: str, hunks: Sequence[Hunk]) -> str:
    """The text after the hunks, with the line ends that most of it had."""
    if len(hunks) > _MAX_HUNKS:
        raise GateError(f"the patch has more than {_MAX_HUNKS:,} hunks for one file", "send it in parts")
    line_end = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
    rows = split_lines(text.replace("\r\n", "\n"))
    finder = _Finder(rows)
    result: list[str] = []
    appended: list[str] = []
    copied = cursor = 0
    for hunk in hunks:
        old, new = hunk.old, hunk.new
        if hunk.anchor:
            anchor = finder.find([hunk.anchor], cursor)
            if anchor is None:
                raise _absent(hunk.anchor)
            cursor = anchor + 1
        if not old:
            appended += new
            continue
        at = finder.find(old, cursor, hunk.at_end)
        if at is None and len(old) > 1 and not old[-1]:
            # The blank line may only have set this hunk apart from the next.
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new
            at = finder.find(old, cursor, hunk.at_end)
        if at is None:
            raise _absent(old[0])
        result += rows[copied:at] + new
        copied = cursor = at + len(old)
    return "".join(row + line_end for row in (*result, *rows[copied:], *appended))


def _absent(row: str) -> GateError:
    return GateError(f'the lines from "{row[:80]}" on are not in the file', "read it again, and quote it exactly")


class _Finder:
    """Finds a run of lines by searching their joined text, which stays quick when lines repeat."""

    def __init__(self, rows: list[str]) -> None:
        self.rows = rows
        self.views: dict[Callable[[str], str], tuple[str, list[int]]] = {}

    def find(self, wanted: list[str], start: int, at_end: bool = False) -> int | None:
        last = len(self.rows) - len(wanted)
        if last < start:
            return None
        for first in (last, start) if at_end else (start,):
            for loosen in _LENIENCIES:
                if loosen not in self.views:
                    rows = [loosen(row) for row in self.rows]
                    self.views[loosen] = _joined(rows), [0, *accumulate(len(row) + 1 for row in rows)]
                text, offsets = self.views[loosen]
                found = text.find(_joined([loosen(row) for row in wanted]), offsets[first])
                if found >= 0:
                    return bisect_left(offsets, found)
        return None


def _joined(rows: list[str]) -> str:
    return "\n" + "\n".join(rows) + "\n"
