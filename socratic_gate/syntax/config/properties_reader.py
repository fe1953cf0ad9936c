"""Java's properties files, as `java.util.Properties` loads them."""

from __future__ import annotations

import re

from socratic_gate.errors import TextError
from socratic_gate.syntax.config.building import OpenMapping, source_of
from socratic_gate.syntax.nodes import Node, substituted

_LINE = re.compile(r"[ \t\f\r\n]+|\\(?:[\r\n]|\Z)|[#!][^\r\n]*|(?P<entry>(?:[^\\\r\n]+|\\(?:\r\n|.|\Z))++)", re.DOTALL)
_CONTINUATION = re.compile(r"(\\\\)|\\(?:(?:\r\n?|\n)[ \t\f]*|\Z)")
_KEY = re.compile(r"((?:\\.|[^\\=: \t\f])*+)[ \t\f]*[=:]?[ \t\f]*")
_ESCAPE = re.compile(r"(?i:\\(?-i:u)d[89ab][0-9a-f]{2}\\(?-i:u)d[c-f][0-9a-f]{2})|\\u[0-9a-fA-F]{4}|\\.")
_LETTERS = {"t": "\t", "n": "\n", "f": "\f", "r": "\r"}


def read(text: str) -> Node:
    if re.search("[\udc80-\udcff]", text) and not re.search("[^\0-\xff\udc80-\udcff]", text):
        # What is not UTF-8 is in the format's first encoding, as Java's resource bundles take it.
        text = text.encode("utf-8", "surrogateescape").decode("latin-1")
    source = source_of(text)
    properties = OpenMapping(source, 0, len(text))
    for found in _LINE.finditer(text):
        if found["entry"]:
            line = substituted(Node.bare(source, *found.span()), _CONTINUATION, lambda each: each[1] or "")
            key = _KEY.match(line.text)
            assert key, "each part of the pattern may be empty"
            properties.put(_unescaped(line.cut(*key.span(1))), _unescaped(line.cut(key.end(), len(line.text))))
    return properties.node


def _unescaped(node: Node) -> Node:
    def character(found: re.Match[str]) -> str:
        letter = found[0][1]
        if letter != "u":
            return _LETTERS.get(letter, letter)
        if len(found[0]) == 2:
            raise TextError("\\u needs four hexadecimal digits", *node.place_of(found.start()), "write \\ as \\\\")
        try:
            return bytes.fromhex(found[0].replace("\\u", "")).decode("utf-16-be")
        except UnicodeDecodeError:
            raise TextError(f"{found[0]} is half of a character", *node.place_of(found.start())) from None

    return substituted(node, _ESCAPE, character)
