"""A file's text in an editor, and the way between the gate's places and the protocol's."""

from __future__ import annotations

import re
from bisect import bisect_right
from contextlib import suppress

from lsprotocol import types

from socratic_gate.errors import GateError
from socratic_gate.frontends.agents.edits import read_current
from socratic_gate.structs import Struct, lazy
from socratic_gate.syntax.decoding import BOM, decode_as_stored

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def without_surrogates(text: str) -> str:
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


class Buffer(Struct):
    """The gate counts lines and characters from 1, after any BOM. An editor counts from 0, in `units`."""

    uri: str
    text: str
    units: str
    # None for a file that is not open.
    version: int | None = None

    @lazy
    def lines(self) -> list[str]:
        # As in git, a form feed or a lone CR among LFs ends no line.
        return re.split(r"\r?\n" if "\n" in self.text else "\r", self.text.removeprefix(BOM))

    @lazy
    def _rows(self) -> list[tuple[int, int]]:
        """Where each of the editor's lines starts: the gate's line, and an offset in it. There, any CR ends one."""
        return [
            (number, start)
            for number, line in enumerate(self.lines, 1)
            for start in (0, *(found.end() for found in re.finditer("\r", line)))
        ]

    def line(self, number: int) -> str:
        return self.lines[min(max(number, 1), len(self.lines)) - 1]

    def position(self, line: int, column: int) -> types.Position:
        if line > len(self.lines):
            line, column = len(self.lines), len(self.lines[-1]) + 1
        (codec, size), end = _CODECS[self.units], max(column - 1, 0)
        row = bisect_right(self._rows, (max(line, 1), end)) - 1
        before = self._mark(row) + self.line(line)[self._rows[row][1] : end]
        return types.Position(row, len(before.encode(codec)) // size)

    def range(self, line: int, column: int, width: int) -> types.Range:
        return types.Range(self.position(line, column), self.position(line, column + width))

    def cursor(self, position: types.Position) -> Cursor:
        row, (codec, size) = min(position.line, len(self._rows) - 1), _CODECS[self.units]
        (line, start), mark = self._rows[row], self._mark(row)
        shown = mark + self.line(line)[start:].partition("\r")[0]
        before = shown.encode(codec)[: position.character * size].decode(codec, "ignore")
        before = self.line(line)[:start] + before.removeprefix(mark)
        return Cursor(self, line, before, self.line(line)[len(before) :])

    def _mark(self, row: int) -> str:
        return BOM if row == 0 and self.text.startswith(BOM) else ""

    def as_saved(self, path: str) -> bytes:
        """What saving would write. An editor hides a file's BOM and encoding, and keeps them."""
        on_disk = b""
        with suppress(GateError):
            on_disk = read_current(path) or b""
        if self.text in (on_disk.decode("utf-8", "replace"), on_disk.decode("latin-1")):
            return on_disk
        encoding = decode_as_stored(on_disk)[1]
        return encoding.encode(self.text.removeprefix(BOM) if encoding.mark else self.text)


class Cursor(Struct):
    buffer: Buffer
    line: int
    # The line's text on either side.
    before: str
    after: str

    def typing(self, text: str, and_the_rest: bool = True) -> str:
        """The whole text once this is typed here."""
        lines = self.buffer.lines
        rest = lines[self.line :] if and_the_rest else [""]
        return "\n".join([*lines[: self.line - 1], self.before + text + self.after, *rest])

    def around(self, left: int, right: int) -> types.Range:
        """From so many characters before it to so many after."""
        return self.buffer.range(self.line, len(self.before) - left + 1, left + right)


# Typed at the cursor, so that a file's real reader can say what the cursor is in.
MARKER = "zqcursorqz"
