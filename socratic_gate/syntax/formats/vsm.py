"""VSM documents: a `⟦ name | TYPE | ... ⟧` header, and `@key value` lines."""

from __future__ import annotations

import re
from collections.abc import Collection

from socratic_gate.errors import TextError
from socratic_gate.syntax.formats.header import Pairs, Reading, field_key, mapping_of
from socratic_gate.syntax.nodes import MAX_NODES, Node, too_many_nodes
from socratic_gate.syntax.places import Source, after_quote, trimmed
from socratic_gate.syntax.vsl import read_blocks

_FIELD = re.compile(r"[ \t]*@([A-Za-z_][\w.-]*)(?:[ \t]*[:=]|(?=\s)|$)[ \t]*(.*)")
_COMMENT = re.compile(r"\s//")


def read(path: str, text: str) -> Reading:
    source, lines = Source(text), text.split("\n")
    pairs: Pairs = {}
    count, kind = 0, ""
    try:
        for number, line in enumerate(lines, 1):
            if found := _FIELD.match(line):
                count += 1
                if count > MAX_NODES:
                    raise too_many_nodes(MAX_NODES, number, 1)
                _add(pairs, source, source.offset(number), found)
        kind = _kind(lines)
        read_blocks(text)
    except TextError as problem:
        return Reading("vsm", mapping_of(pairs), 1, problem, kind=kind)
    return Reading("vsm", mapping_of(pairs), 1, kind=kind)


def _add(pairs: Pairs, source: Source, offset: int, found: re.Match[str]) -> None:
    start = offset + found.start(2)
    value = Node.bare(source, *trimmed(source.text, start, start + len(_COMMENT.split(found[2], 1)[0])))
    if len(value.text) > 1 and value.text[0] == value.text[-1] == '"':
        value = Node.read(value.text[1:-1], source, value.start, value.end, "bare", after_quote)
    key = field_key(found[1])
    name, first = pairs.setdefault(key, (Node.bare(source, offset + found.start(1), offset + found.end(1)), value))
    # A document may have several statuses, so a repeated key is a list.
    if isinstance(first.value, list):
        first.value.append(value)
        first.end = value.end
    elif first is not value:
        pairs[key] = name, Node.read([first, value], source, first.start, value.end)


def _kind(lines: list[str]) -> str:
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith(("//", "#")):
            parts = line[1:].partition("⟧")[0].split("|")
            if line.startswith("⟦") and "⟧" in line and len(parts) > 1 and parts[1].strip():
                return parts[1].strip()
            raise TextError("expected a header that names the type", number, 1, "start with ⟦ name | TYPE ⟧")
    raise TextError("the file is empty", 1, 1, "start with ⟦ name | TYPE ⟧")


def body(path: str, text: str, first_line: int, movable: Collection[str]) -> str:
    return "\n".join("" if _FIELD.match(line) or line.lstrip().startswith("⟦") else line for line in text.split("\n"))
