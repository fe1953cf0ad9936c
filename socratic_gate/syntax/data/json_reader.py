"""JSON to nodes. The standard reader gives no positions and lets duplicate keys through."""

from __future__ import annotations

import json
import re

from socratic_gate.errors import TextError
from socratic_gate.syntax.decoding import require_unicode
from socratic_gate.syntax.nodes import (
    MAX_DATA_DEPTH,
    MAX_NESTING,
    MAX_NODES,
    Node,
    data_too_deep,
    duplicate_key,
    pasting_hint,
    too_deep,
    too_many_nodes,
)
from socratic_gate.syntax.places import Source, in_json

_SPACE = r"[ \t\r\n]*+"
_SPACE_OR_COMMENTS = r"(?:[ \t\r\n]++|//.*+|/\*(?s:.*?)\*/)*+"
_TOKEN = (
    r'("(?:[^"\\\n]++|\\.)*+"|true|false|null'
    r"|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|.|\Z)"
)
_HINTS = {
    "'": "JSON strings take double quotes",
    "/": "JSON has no comments",
    "#": "JSON has no comments",
}


def read_json(text: str, *, max_nodes: int = MAX_NODES) -> Node:
    require_unicode(text)
    return _read(_Tokens(Source(text), 0, len(text)), max_nodes)


def read_json_data(text: str, spans: list[tuple[int, int]], is_strict: bool) -> list[Node]:
    """The value in each span. A repeated key is marked. Unless strict, comments and trailing commas are allowed."""
    source = Source(text)
    return [_read(_Tokens(source, *span, is_data=True, is_strict=is_strict), len(text)) for span in spans]


def _read(tokens: _Tokens, max_nodes: int) -> Node:
    root = tokens.value()
    stack = [] if isinstance(root.value, str) else [root]
    count = 1
    while stack:
        node = _next_member(stack[-1], tokens)
        if node is None:
            stack.pop()
            continue
        count += 1
        if count > max_nodes:
            raise too_many_nodes(max_nodes, node.line, node.column)
        if not isinstance(node.value, str):
            if tokens.is_data and len(stack) >= MAX_DATA_DEPTH:
                raise data_too_deep(node.line, node.column)
            if len(stack) >= MAX_NESTING:
                raise too_deep(node.line, node.column)
            stack.append(node)
    if tokens.current:
        raise tokens.unexpected("the end of the text")
    return root


def _next_member(parent: Node, tokens: _Tokens) -> Node | None:
    """Add one member to a list or mapping, or pass its closing bracket and give None."""
    members = parent.value
    closer = "]" if isinstance(members, list) else "}"
    if members and tokens.current != closer:
        if tokens.current != ",":
            raise tokens.unexpected(f'"," or "{closer}"')
        comma = tokens.start
        tokens.advance()
        if tokens.current == closer and tokens.is_strict:
            raise TextError(f'invalid JSON: a comma before "{closer}"', *tokens.source.place(comma), "remove it")
    if tokens.current == closer:
        parent.end = tokens.start + 1
        tokens.advance()
        return None
    if isinstance(members, list):
        members.append(node := tokens.value())
        return node
    assert isinstance(members, dict)
    if not tokens.current.startswith('"'):
        raise tokens.unexpected("a key in double quotes")
    key = tokens.string()
    if key.text not in members:
        parent.key_nodes[key.text] = key
    elif tokens.is_data:
        parent.repeats.setdefault(key.text, key)
    else:
        raise duplicate_key(parent.key_nodes[key.text], key)
    tokens.advance()
    if tokens.current != ":":
        raise tokens.unexpected('":"')
    tokens.advance()
    members.setdefault(key.text, node := tokens.value())
    return node


class _Tokens:
    """`current` is the token at the offset `start`. It is empty at the end of the text."""

    def __init__(self, source: Source, start: int, end: int, is_data: bool = False, is_strict: bool = True) -> None:
        self.source, self.is_data, self.is_strict = source, is_data, is_strict
        pattern = (_SPACE if is_strict else _SPACE_OR_COMMENTS) + _TOKEN
        self._matches = re.compile(pattern).finditer(source.text, start, end)
        self.current = ""
        self.start = 0
        self.advance()

    @property
    def place(self) -> tuple[int, int]:
        return self.source.place(self.start)

    def advance(self) -> None:
        match = next(self._matches)
        self.current = match[1]
        self.start = match.start(1 if self.current else 0)

    def value(self) -> Node:
        """A scalar, or the still empty list or mapping that starts here."""
        token, start = self.current, self.start
        if token.startswith('"'):
            node = self.string()
        elif token in ("[", "{"):
            node = Node.read([] if token == "[" else {}, self.source, start, start)
        elif len(token) > 1 or "0" <= token <= "9":
            node = Node.read(token, self.source, start, start + len(token), "literal")
        else:
            raise self.unexpected("a value")
        self.advance()
        return node

    def string(self) -> Node:
        return Node.read(self._decoded(), self.source, self.start, self.start + len(self.current), "quoted", in_json)

    def _decoded(self) -> str:
        token = self.current
        if token == '"':
            raise TextError("invalid JSON: this string is not closed on its line", *self.place)
        if "\\" not in token and token.isprintable():
            return token[1:-1]
        try:
            return str(json.loads(token))
        except json.JSONDecodeError as error:
            line, column = self.place
            problem = error.msg.removesuffix(" at").removeprefix("Invalid ")
            hint = r"write a backslash as \\ and a tab as \t"
            raise TextError(f"invalid JSON: bad {problem}", line, column + error.pos, hint) from None

    def unexpected(self, expected: str) -> TextError:
        token = self.current[:40]
        found = repr(token) if token else "the end of the text"
        message = f"invalid JSON: expected {expected}, found {found}"
        line_start = self.source.offset(self.place[0])
        hint = _HINTS.get(token) or pasting_hint(token, self.source.text[line_start : line_start + 3])
        if token in ("/", "#") and not self.is_strict:
            hint = "a comment starts with //, or stands between /* and */"
        return TextError(message, *self.place, hint)


def text_spans(text: str) -> list[tuple[str, int, int]] | None:
    """If it is a list of nothing but text, as a Dockerfile's exec form is: each item, with its start and end."""
    string = r'"(?:[^"\\]|\\.)*+"'
    if not re.fullmatch(rf"\s*+\[\s*+(?:{string}\s*+(?:,\s*+{string}\s*+)*+)?\]\s*+", text):
        return None
    try:
        return [(json.loads(item[0]), *item.span()) for item in re.finditer(string, text)]
    except ValueError:
        return None
