"""Front matter: YAML between `---` lines, or TOML between `+++` lines, at the top of a file."""

from __future__ import annotations

import re

from socratic_gate.errors import TextError
from socratic_gate.syntax.formats.flat_yaml import read_flat
from socratic_gate.syntax.formats.header import Header, Reading, first_line, mapping_of
from socratic_gate.syntax.nodes import Node

_NAME = "front-matter"
_CLOSING = re.compile(r"\n(---|\.\.\.|\+\+\+)[ \t]*(?![^\n])").search
_CLOSERS = {"---": ("---", "..."), "+++": ("+++",)}


def read(path: str, text: str) -> Reading:
    if reading := guess(path, text):
        return reading
    hint = 'start the file with "---", the fields, and another "---"'
    return Reading(_NAME, mapping_of({}), 1, TextError("the file has no front matter", first_line(text)[2], 1, hint))


def skim(text: str) -> Header | None:
    """The header of flat YAML, which needs no parser. None for anything else."""
    fence, start, end = split(text)
    flat = read_flat(text[start:end]) if fence == "---" and end else None
    return Header(_NAME, *flat, text.count("\n", 0, end) + 2) if flat else None


def guess(path: str, text: str) -> Reading | None:
    fence, start, end = split(text)
    if not fence:
        return None
    if not end:
        problem = never_closed(fence, text)
        return Reading(_NAME, _salvage(fence, text, start, start + len(text[start:].partition("\n\n")[0])), 1, problem)
    body_line = text.count("\n", 0, end) + 2
    try:
        return Reading(_NAME, _parse(fence, text, start, end) or mapping_of({}), body_line)
    except TextError as problem:
        return Reading(_NAME, _salvage(fence, text, start, end), body_line, problem)


def never_closed(fence: str, text: str) -> TextError:
    hint = f'add a line of "{fence}" after the last field'
    return TextError("the front matter is never closed", first_line(text)[2], 1, hint)


def split(text: str) -> tuple[str, int, int]:
    """The opening fence ("" if none), the offset of the next line, and that of the closing fence (0 if none)."""
    opening, start, _ = first_line(text)
    fence = opening.rstrip(" \t")
    if fence not in _CLOSERS:
        return "", 0, 0
    start += len(opening)
    closing = _CLOSING(text, start)
    while closing and closing[1] not in _CLOSERS[fence]:
        closing = _CLOSING(text, closing.end())
    return fence, start + 1, closing.start(1) if closing else 0


def _parse(fence: str, text: str, start: int, end: int) -> Node | None:
    if fence == "+++":
        from socratic_gate.syntax.data.toml_reader import read_toml

        return read_toml(text, start=start, end=end)
    from socratic_gate.syntax.data.yaml_reader import read_yaml

    return read_yaml(text, start=start, end=end)


def _salvage(fence: str, text: str, start: int, end: int) -> Node:
    from socratic_gate.syntax.formats.salvage import salvage_lines

    return salvage_lines(text, start, end, tables=fence == "+++")
