"""GitHub Actions' `${{ }}` expressions, read only as far as to tell whose text each can give."""

from __future__ import annotations

import re
from collections.abc import Iterator

from socratic_gate.errors import TextError
from socratic_gate.structs import NamedTuple

_TOKEN = re.compile(r"\s*+('(?:[^']|'')*+'|[-+]?\d[\w.+-]*+|[^\W\d][\w-]*+|\}\}|&&|\|\||[=!<>]=|\S|\Z)")
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_LITERALS = ("true", "false", "null", "nan", "infinity")
# These give a boolean or a hash, whatever they are given.
_OPAQUE = ("contains", "startswith", "endswith", "hashfiles")
# GitHub's own limit is 50.
_MAX_DEPTH = 60


class Reference(NamedTuple):
    """A dotted path, with `*` for an index that is not plain text, and where it is written."""

    path: str
    start: int
    end: int


def references(text: str) -> Iterator[Reference]:
    """The contexts whose text can end up in the place of an expression."""
    at = 0
    while (start := text.find("${{", at)) >= 0:
        reader = _ExpressionParser(text, start + 3)
        yield from reader.either()
        reader.expect("}}")
        at = reader.done


class _ExpressionParser:
    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.opened = start - 3
        self.depth = 0
        # The token in hand and its place, and the end of the one before.
        self.token = ""
        self.start = self.end = self.done = start
        self.take()

    def take(self) -> str:
        taken, found = self.token, _TOKEN.match(self.text, self.end)
        assert found is not None
        self.done, self.token = self.end, found[1]
        self.start, self.end = found.span(1)
        return taken

    def accept(self, *tokens: str) -> bool:
        return self.token in tokens and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.mistake(f"it needs {token}")

    def mistake(self, problem: str) -> TextError:
        written = self.text[self.opened : self.end].partition("\n")[0][:80]
        return TextError(f"{written} is not a whole expression, as {problem}")

    def either(self) -> list[Reference]:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise self.mistake("it is nested too deeply")
        found = self.both()
        while self.accept("||"):
            found += self.both()
        self.depth -= 1
        return found

    def both(self) -> list[Reference]:
        found = self.comparison()
        while self.accept("&&"):
            # The left side is the result only if it is false, zero or empty.
            found = self.comparison()
        return found

    def comparison(self) -> list[Reference]:
        found = self.operand()
        while self.accept(*_COMPARISONS):
            self.operand()
            found = []
        return found

    def operand(self) -> list[Reference]:
        is_negated = False
        while self.accept("!"):
            is_negated = True
        found = self.value()
        while self.token in (".", "["):
            key = self.key()
            found = [Reference(f"{each.path}.{key}", each.start, self.done) for each in found]
        return [] if is_negated else found

    def key(self) -> str:
        if self.take() == ".":
            return self.take()
        start = self.start
        self.either()
        plain = re.fullmatch(r"'([\w-]+)'", self.text[start : self.done])
        self.expect("]")
        return plain[1] if plain else "*"

    def value(self) -> list[Reference]:
        start, word = self.start, self.take()
        if word == "(":
            found = self.either()
            self.expect(")")
            return found
        if word.lower() in _LITERALS or re.match(r"(?s)'.|[-+]?\d", word):
            return []
        if not re.match(r"\w", word):
            raise self.mistake("a value is missing")
        return self.call(word.lower()) if self.accept("(") else [Reference(word, start, self.done)]

    def call(self, name: str) -> list[Reference]:
        arguments: list[list[Reference]] = []
        while not self.accept(")"):
            if arguments and not self.accept(","):
                raise self.mistake("it needs )")
            arguments.append(self.either())
        if name == "case":
            # Tests and results alternate, and a default comes last.
            arguments = arguments[1::2] + arguments[-1:]
        return [] if name in _OPAQUE else [each for argument in arguments for each in argument]
