"""TOML to nodes. tomli gives the values, and a scan of the tokens their places."""

from __future__ import annotations

import re
from collections.abc import Iterator

import tomli

from socratic_gate.errors import TextError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.nodes import (
    MAX_DEPTH,
    MAX_NODES,
    Node,
    duplicate_field,
    pasting_hint,
    too_many_nodes,
    values_too_deep,
)
from socratic_gate.syntax.places import Source, in_toml

# Closing quotes are optional, so that an unclosed string is read once and never retried.
_TOKEN = (
    r'"""(?:[^"\\]+|\\[\s\S]?|"(?!""))*(?:"{3,5})?'
    r"|'''(?:[^']+|'(?!''))*(?:'{3,5})?"
    r'|"(?:[^"\\\n]+|\\.?)*"?'
    r"|'[^'\n]*'?"
    r"|#.*|[\w+:-]+|[^ \t\r]"
)

KeyPath = tuple[str | int, ...]


class _TomlToken(NamedTuple):
    text: str
    start: int
    end: int


class _Float(str):
    """A float as it was written, so that `1.10` keeps its zero."""


def read_toml(text: str, *, start: int = 0, end: int | None = None, is_data: bool = False) -> Node:
    """The table in `text[start:end]`. A table with no braces runs from its heading or first key to its last value.

    With `is_data` there may be any number of nodes, and integers and dates stay as they were written.
    """
    source, block = Source(text), text[start:end]
    # Scanning first refuses the depths at which tomli would recurse or take quadratic time.
    layout = _Layout(source, start, start + len(block), is_data)
    try:
        return layout.node(tomli.loads(block, parse_float=_Float), ())
    except tomli.TOMLDecodeError as problem:
        is_at_end = problem.pos >= len(problem.doc)
        line, column = (block.rstrip().count("\n") + 1, 1) if is_at_end else (problem.lineno, problem.colno)
        hint = pasting_hint(*block.split("\n", line)[line - 1 : line])
        message = f"not valid TOML: {problem.msg[:200]}"
        raise TextError(message, line + source.place(start)[0] - 1, column, hint) from None
    except ValueError:
        raise TextError("a TOML integer has too many digits", *source.place(start), "put it in quotes") from None


class _Layout:
    """Where each key and value is written, by its path. Mistakes are left for tomli to name."""

    def __init__(self, source: Source, start: int, end: int, is_data: bool) -> None:
        self.source = source
        self.is_data = is_data
        self.spans: dict[KeyPath, tuple[int, int]] = {(): (start, start)}
        self.keys: dict[KeyPath, _TomlToken] = {}
        # The index of the latest table in each array of tables.
        self._last_index: dict[KeyPath, int] = {}
        self._assigned: dict[KeyPath, int] = {}
        self._table: KeyPath = ()
        for tokens in _statements(source, start, end, is_data):
            self._statement(tokens)

    def node(self, value: object, path: KeyPath) -> Node:
        start, end = self.spans[path]
        if len(path) > MAX_DEPTH + 1:
            raise values_too_deep(*self.source.place(start))
        if isinstance(value, dict):
            members = {name: self.node(item, (*path, name)) for name, item in value.items()}
            node = Node.read(members, self.source, start, max([end, *(each.end for each in members.values())]))
            node.key_nodes = {name: self._key(name, self.keys[*path, name]) for name in value}
            return node
        if isinstance(value, list):
            items = [self.node(item, (*path, n)) for n, item in enumerate(value)]
            return Node.read(items, self.source, start, max(end, items[-1].end) if items else end)
        span = self.source, start, end
        if self.is_data and not isinstance(value, str):
            return Node.read(self.source.text[start:end], *span, "literal" if isinstance(value, int) else "bare")
        if isinstance(value, int | _Float):
            return Node.read(str(value).lower() if isinstance(value, bool) else str(value), *span, "literal")
        if isinstance(value, str):
            return Node.read(value, *span, "quoted", in_toml)
        # What is left is a date or a time, which is text in ISO's spelling.
        return Node.read(str(value).replace(" ", "T").replace("+00:00", "Z"), *span, "quoted")

    def _key(self, name: str, token: _TomlToken) -> Node:
        if token.text[0] in "\"'":
            return Node.read(name, self.source, token.start, token.end, "quoted", in_toml)
        return Node.bare(self.source, token.start, token.end)

    def _statement(self, tokens: list[_TomlToken]) -> None:
        words = [token.text for token in tokens]
        start, is_table = tokens[0].start, words[0] == "["
        if not is_table and "=" not in words[1:-1]:
            return
        equals = len(words) if is_table else words.index("=", 1)
        names = [token for token in tokens[:equals] if token.text not in ("[", "]", ".")]
        if not 0 < len(names) <= MAX_DEPTH + 1:
            return
        path = self._named(() if is_table else self._table, names, start)
        if words[:2] == ["[", "["]:
            self._last_index[path] = self._last_index.get(path, -1) + 1
            path = (*path, self._last_index[path])
        if path in self._assigned:
            name, first_line = _name(names[-1].text), self.source.place(self._assigned[path])[0]
            raise duplicate_field(name, first_line, name, *self.source.place(start))
        self._assigned[path] = start
        if is_table:
            self._table = path
            self.spans[path] = start, tokens[-1].end
        else:
            self._value(path, tokens, equals + 1)

    def _named(self, path: KeyPath, names: list[_TomlToken], start: int) -> KeyPath:
        """The path that a dotted key leads to."""
        for token in names:
            path = (*path, self._last_index[path]) if path in self._last_index else path
            path = (*path, _name(token.text))
            self.spans.setdefault(path, (start, start))
            self.keys.setdefault(path, token)
        return path

    def _value(self, path: KeyPath, tokens: list[_TomlToken], first: int) -> int:
        """Place the value that starts at a token, and all that it holds. Gives the index of the next token."""
        opener, at, count = tokens[first].text, first + 1, 0
        if opener not in ("[", "{"):
            at = _until(tokens, at, (",", "]", "}"))
        elif len(path) <= MAX_DEPTH + 1:
            while at < len(tokens) and tokens[at].text not in ("]", "}"):
                if tokens[at].text == ",":
                    at += 1
                elif opener == "[":
                    at, count = self._value((*path, count), tokens, at), count + 1
                else:
                    at = self._member(path, tokens, at)
            at = min(at + 1, len(tokens))
        else:
            raise values_too_deep(*self.source.place(tokens[first].start))
        self.spans[path] = tokens[first].start, tokens[at - 1].end
        return at

    def _member(self, table: KeyPath, tokens: list[_TomlToken], first: int) -> int:
        """The same for a key and its value, between braces."""
        equals = _until(tokens, first + 1, ("=",))
        names = tokens[first:equals:2]
        if equals + 1 >= len(tokens) or len(names) > MAX_DEPTH + 1:
            return len(tokens)
        return self._value(self._named(table, names, tokens[first].start), tokens, equals + 1)


def _until(tokens: list[_TomlToken], start: int, words: tuple[str, ...]) -> int:
    return next((index for index in range(start, len(tokens)) if tokens[index].text in words), len(tokens))


def _statements(source: Source, start: int, end: int, is_data: bool) -> Iterator[list[_TomlToken]]:
    tokens: list[_TomlToken] = []
    depth = dots = words = 0
    for found in re.compile(_TOKEN).finditer(source.text, start, end):
        word = found[0]
        depth += (word in ("[", "{")) - (word in ("]", "}"))
        dots = 0 if word in ("\n", ",", "=") else dots + (word == ".")
        if depth > MAX_DEPTH or dots > MAX_DEPTH:
            raise values_too_deep(*source.place(found.start()))
        # A value takes about four words: its key, `=`, itself and a comma.
        words += word[0] not in "#\n"
        if words > 4 * MAX_NODES and not is_data:
            raise too_many_nodes(MAX_NODES, *source.place(found.start()))
        if word == "\n" and depth <= 0 and tokens:
            yield tokens
            tokens = []
        elif word[0] not in "#\n":
            tokens.append(_TomlToken(word, *found.span()))
    if tokens:
        yield tokens


def _name(word: str) -> str:
    if word[0] == '"' and "\\" in word:
        try:
            return str(tomli.loads(f"name = {word}")["name"])
        except tomli.TOMLDecodeError:
            return word
    return word[1:-1] if word[0] in "\"'" else word
