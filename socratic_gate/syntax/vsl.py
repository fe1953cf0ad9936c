"""VSL: the `socratic("NAME") = { ... }` blocks of a file. Whatever lies between blocks is prose."""

from __future__ import annotations

import re
from collections.abc import Iterator

from socratic_gate.errors import TextError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.nodes import MAX_NESTING, MAX_NODES, NamedTree, Node, duplicate_key, too_deep, too_many_nodes
from socratic_gate.syntax.places import Source, in_vsl

_START = re.compile(r"(?m)^[ \t]*+(?://|#).*|(?<!\S)//.*|(?P<indent>^[ \t]*+)?(?P<start>\bsocratic\()")
_SPACE = re.compile(r"(?:[\s,]+|//[^\n]*|#[^\n]*|/\*[\s\S]*?\*/)*+")
_STRING = re.compile(r""""(?:[^"\\]|\\[\s\S])*+"|'(?:[^'\\]|\\[\s\S])*+'""")
_KEY = re.compile(r"""[^\s,:={}\[\]()"'⟦⟧]+""")
# A word runs to a separator or a comment, but `://` belongs to a URL.
_WORD = re.compile(r"(?:://|(?!//)[^\s,{}\[\]⟦⟧])++")
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,100}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?")
_CLOSERS = {"{": "}", "[": "]", "(": ")"}


class _VslToken(NamedTuple):
    # One of the brackets, "string", "word" or "end".
    kind: str
    text: str
    source: Source
    start: int
    end: int

    @property
    def place(self) -> tuple[int, int]:
        return self.source.place(self.start)


class _VslParser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = 0
        self.nodes = 0
        self.source = Source(text)

    def place(self) -> tuple[int, int]:
        return self.source.place(self.offset)

    def peek(self) -> str:
        skipped = _SPACE.match(self.text, self.offset)
        self.offset = skipped.end() if skipped else self.offset
        if self.text.startswith("/*", self.offset):
            raise TextError("this comment is never closed", *self.place(), "end it with */")
        return self.text[self.offset : self.offset + 1]

    def take(self, letters: str) -> bool:
        found = self.peek()
        if not found or found not in letters:
            return False
        self.offset += 1
        return True

    def since(self, start: int, kind: str, text: str) -> _VslToken:
        return _VslToken(kind, text, self.source, start, self.offset)

    def token(self, word: re.Pattern[str]) -> _VslToken:
        first, start = self.peek(), self.offset
        # The frame of a document, or the next block, means that this one was left open.
        if first in ("", "⟦", "⟧") or self.text.startswith('socratic("', self.offset):
            return self.since(start, "end", "")
        if first in "\"'":
            string = _STRING.match(self.text, self.offset)
            if string is None:
                raise TextError("this string is never closed", *self.place(), f"end it with {first}")
            self.offset = string.end()
            # As in socratic-engine, a backslash stays, so that a regular expression reads as written.
            return self.since(start, "string", string[0][1:-1].replace("\\" + first, first))
        found = None if first in "{}[]()" else word.match(self.text, self.offset)
        self.offset = found.end() if found else self.offset + 1
        return self.since(start, "word", found[0]) if found else self.since(start, first, first)

    def blocks(self) -> Iterator[NamedTree]:
        while found := _START.search(self.text, self.offset):
            self.offset = found.end()
            if found["start"] and (block := self._block(found.start("start"), found["indent"] is not None)):
                yield block

    def _block(self, start: int, opens_line: bool) -> NamedTree | None:
        place = self.source.place(start)
        if self.peek() not in ('"', "'"):
            if not re.compile(r"[A-Za-z_]\w*\s*[,)]").match(self.text, self.offset):
                return None
            predicate = self.token(_KEY)
            fields = {"predicate": _node(predicate), "args": self._value(self.since(start, "(", "("))}
            return NamedTree("", Node.read(fields, self.source, start, self.offset), *place)
        name = self.token(_WORD).text
        if self.take(")") and self.take("=") and self.peek() == "{":
            return NamedTree(name, self._value(self.token(_WORD)), *place)
        if opens_line:
            raise TextError("expected `) = {` after the name of the block", *self.place())
        return None

    def _value(self, opener: _VslToken) -> Node:
        """A mapping or list, read without recursion."""
        root = _node(opener)
        stack = [(root, opener)]
        while stack:
            holder, opener = stack[-1]
            in_mapping = isinstance(holder.value, dict)
            token = key = self.token(_KEY if in_mapping else _WORD)
            if opener.kind == "(" and token.kind == "word" and token.text.endswith(")"):
                self.offset -= 1
                token = token._replace(text=token.text[:-1], end=self.offset)
            if token.kind == _CLOSERS[opener.kind]:
                holder.end = token.end
                stack.pop()
                continue
            if in_mapping:
                _expect(key, opener, "a key", ("word", "string"))
                if not self.take(":="):
                    _expect(self.token(_WORD), opener, f'":" after the key "{key.text[:60]}"', ())
                token = self.token(_WORD)
            _expect(token, opener, "a value", ("word", "string", "{", "["))
            self.nodes += 1
            if self.nodes > MAX_NODES:
                raise too_many_nodes(MAX_NODES, *token.place)
            node = _node(token)
            if token.kind in "{[":
                stack.append((node, token))
                if len(stack) > MAX_NESTING:
                    raise too_deep(*token.place)
            _add(holder, key, node)
        return root


def _expect(token: _VslToken, opener: _VslToken, wanted: str, kinds: tuple[str, ...]) -> None:
    if token.kind == "end":
        hint = f"add the missing {_CLOSERS[opener.kind]} before line {token.place[0]}"
        raise TextError(f"this {opener.kind} is never closed", *opener.place, hint)
    if token.kind not in kinds:
        hint = f"the {opener.kind} on line {opener.place[0]} is still open" if token.kind in "}])" else ""
        raise TextError(f'expected {wanted}, but found "{token.text[:60]}"', *token.place, hint)


def _add(holder: Node, key: _VslToken, node: Node) -> None:
    if isinstance(holder.value, list):
        holder.value.append(node)
    elif isinstance(holder.value, dict):
        name = Node.bare(key.source, key.start, key.end) if key.kind == "word" else _node(key)
        if key.text in holder.key_nodes:
            raise duplicate_key(holder.key_nodes[key.text], name)
        holder.value[key.text], holder.key_nodes[key.text] = node, name


def _node(token: _VslToken) -> Node:
    """A scalar, or the still empty list or mapping that starts here."""
    kind, text, span = token.kind, token.text, token[2:]
    if kind in _CLOSERS:
        return Node.read({} if kind == "{" else [], *span)
    if kind == "string":
        return Node.read(text, *span, "quoted", in_vsl)
    if text in ("true", "True", "false", "False"):
        return Node.read(text.lower(), *span, "literal")
    if _NUMBER.fullmatch(text):
        return Node.read(str(int(text)) if text.lstrip("+-").isdigit() else text, *span, "literal")
    return Node.bare(*span)


def read_blocks(text: str) -> list[NamedTree]:
    return list(_VslParser(text).blocks())
