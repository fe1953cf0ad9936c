"""Files of environment variables, as python-dotenv reads them. `${NAME}` is left as it is."""

from __future__ import annotations

import re

from socratic_gate.syntax.config.building import OpenMapping, mistake, quoted, source_of, stripped
from socratic_gate.syntax.nodes import Node, substituted
from socratic_gate.syntax.places import Source

_GAP = r"[^\S\r\n]"
_START = re.compile(
    rf"\s+|(?:export{_GAP}+)?+"
    rf"(?:#[^\r\n]*|(?:'(?P<quoted>[^']+)'|(?P<bare>[^'=#\s][^=#\s]*)){_GAP}*(?P<equals>={_GAP}*)?)"
)
_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\"""", re.DOTALL)
_UNQUOTED_END = re.compile(r"[\r\n]|(?<=\s)#|\Z")
_END = re.compile(rf"{_GAP}*+(?:#[^\r\n]*)?(?:[\r\n]|\Z)")
_ESCAPE = {"'": re.compile(r"\\([\\'])"), '"': re.compile(r"""\\([\\'"abfnrtv])""")}
_LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


def read(text: str) -> Node:
    source = source_of(text)
    variables = OpenMapping(source, 0, len(text))
    at = 0
    while at < len(text):
        found = _START.match(text, at)
        if not found:
            raise mistake("expected NAME=value", source, at)
        at = found.end()
        if found["bare"]:
            key = Node.bare(source, *found.span("bare"))
        elif found["quoted"]:
            start, end = found.span("quoted")
            key = quoted(Node.bare(source, start, end), start - 1, end + 1)
        else:
            continue
        value = _value(source, at) if found["equals"] else Node.read("", source, key.end, key.end, "literal")
        rest = _END.match(text, max(at, value.end))
        if not rest:
            message = "there is more after the closing quote" if found["equals"] else "expected = after the name"
            raise mistake(message, source, max(at, value.end))
        variables.put(key, value)
        at = rest.end()
    return variables.node


def _value(source: Source, start: int) -> Node:
    text = source.text
    if not text.startswith(("'", '"'), start):
        end = _UNQUOTED_END.search(text, start)
        return stripped(source, start, end.start() if end else len(text))
    found = _QUOTED.match(text, start)
    if not found:
        raise mistake("this quote is never closed", source, start)
    inner = Node.bare(source, start + 1, found.end() - 1)
    return quoted(substituted(inner, _ESCAPE[text[start]], lambda each: _LETTERS.get(each[1], each[1])), *found.span())
