"""A lenient scan of a header that does not parse, so that a broken record keeps its id and status."""

from __future__ import annotations

import re
from itertools import islice

from socratic_gate.syntax.formats.header import Fields, field_key
from socratic_gate.syntax.nodes import MAX_NODES

_PAIR = re.compile(r"""["']?(\w[\w .-]{0,99})["']?[ \t]*[:=][ \t]*""").match
_JSON_STRING = r'"((?:[^"\\\n]|\\.)*+)"?'


def salvage_lines(text: str, first_line: int = 1, tables: bool = False) -> Fields:
    """The unindented `name: value` or `name = value` lines. The first value of a name wins."""
    fields: Fields = {}
    for number, line in enumerate(_first_lines(text), first_line):
        if tables and line.startswith("["):
            break
        if pair := _PAIR(line):
            name, value = pair[1].rstrip(), line[pair.end() :].partition(" #")[0].strip()
            listed = value.startswith("[") and value.endswith("]")
            items = [_unquoted(item.strip()) for item in value[1:-1].split(",", MAX_NODES) if item.strip()]
            field = [name, items if listed else _unquoted(value), number, pair.end() + 1]
            fields.setdefault(field_key(name), field)
    return fields


def _first_lines(text: str) -> list[str]:
    """A header may be broken by being too large."""
    return text.split("\n", MAX_NODES)[:MAX_NODES]


def _unquoted(value: str) -> str:
    if value.startswith(('"', "'")):
        return value[1:].partition(value[0])[0]
    return "" if value in ("~", "null") else value


def salvage_json(text: str) -> Fields:
    """The scalar members of the outermost object, however it is laid out in lines."""
    fields: Fields = {}
    token = re.compile(_JSON_STRING + r'|[\[\]{}:,]|[^\s\[\]{}:,"]+')
    depth, name, previous, room = 0, "", "", MAX_NODES
    for number, line in enumerate(_first_lines(text), 1):
        for found in islice(token.finditer(line), room):
            room -= 1
            word = found[0] if found[1] is None else found[1]
            if found[0] in ("[", "{", "]", "}"):
                depth += 1 if word in "[{" else -1
            elif depth == 1 and found[0] not in (":", ","):
                if previous == ":":
                    value = "" if found[0] == "null" else word
                    fields.setdefault(field_key(name), [name, value, number, found.start() + 1])
                name = word
            previous = found[0]
    return fields
