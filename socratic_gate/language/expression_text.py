"""The text of an expression: its syntax tree, its strings, and where each part of it stands."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable

from socratic_gate.errors import TextError
from socratic_gate.structs import Span
from socratic_gate.syntax.nodes import MAX_NODES

MAX_DEPTH = 100
TOO_DEEP = f"this expression is nested past the limit of {MAX_DEPTH} levels"

# The closing quote is optional, so that an unclosed string is read once and never retried.
_STRING = r"""([A-Za-z]{0,2})("(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?)"""


class ExpressionText:
    """One piece of expression text. `locate` gives the line and column of an offset in it."""

    def __init__(self, source: str, locate: Callable[[int], tuple[int, int]]) -> None:
        self.locate = locate
        # One line parses whatever its indentation, and keeps each offset where it was.
        self._text = source.replace("\n", " ").replace("\r", " ").encode("utf-8", "replace").decode()
        self._indent = len(self._text) - len(self._text.lstrip())
        self._bytes = self._text[self._indent :].encode()
        # Python's parser counts in bytes. This is the offset of the character that each byte belongs to.
        sizes = (len(letter.encode()) for letter in self._text[self._indent :] + " ")
        self._offsets = [offset for offset, size in enumerate(sizes, self._indent) for _ in range(size)]

    def parse(self) -> ast.expr:
        text, indent = self._text, self._indent
        bare = re.sub(_STRING, lambda string: "_" * len(string[0]), text)
        if "#" in bare:
            raise TextError("an expression cannot hold a comment", *self.locate(bare.index("#")))
        if len(bare) > MAX_NODES and len(re.findall(r"\w+|[(\[{]\s*+[)\]}]|\.\.\.", bare)) > MAX_NODES:
            raise TextError(f"this expression is past the limit of {MAX_NODES:,} nodes", *self.locate(0))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                # Strings are read from the source by our own rules, so Python's escapes must not refuse them.
                return ast.parse(re.sub(r"\\[xuUN]", r"\\_", text[indent:]), mode="eval").body
        except (RecursionError, MemoryError):
            raise TextError(TOO_DEEP, *self.locate(0)) from None
        except (SyntaxError, ValueError) as problem:
            if "too many nested" in str(problem):
                raise TextError(TOO_DEEP, *self.locate(0)) from None
            column = indent + (getattr(problem, "offset", 0) or len(text) - indent or 1)
            message = f"this is not a valid expression: {getattr(problem, 'msg', problem)}"
            raise TextError(message, *self.locate(column - 1), _syntax_hint(bare)) from None

    def text_of(self, node: ast.expr) -> str:
        return self._bytes[node.col_offset : node.end_col_offset].decode()

    def mistake(self, node: ast.expr, message: str, hint: str = "", back: int = 0) -> TextError:
        """An error at a node, or `back` characters before its end."""
        offset = self._offsets[node.end_col_offset or 0] - back if back else self._offsets[node.col_offset]
        return TextError(message, *self.locate(offset), hint)

    def start_of(self, node: ast.expr) -> tuple[int, int]:
        return self.locate(self._offsets[node.col_offset])

    def span_of(self, first: ast.expr, last: ast.expr | None = None) -> Span:
        line, column = self.locate(self._offsets[((last or first).end_col_offset or 1) - 1])
        return Span(*self.locate(self._offsets[first.col_offset]), line, column + 1)

    def string_of(self, node: ast.expr) -> str:
        """A backslash stays as written, but for `\\n`, `\\t`, `\\r`, `\\\\` and a quote: `\\b` is for regexes."""
        escapes = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}

        def unescape(found: re.Match[str]) -> str:
            if len(found[1]) == 5:
                return chr(int(found[1][1:], 16))
            return escapes.get(found[1], found[0])

        return "".join(
            body[1:-1] if "r" in prefix.lower() else re.sub(r"\\(u[0-9a-fA-F]{4}|.)", unescape, body[1:-1])
            for prefix, body in re.findall(_STRING, self.text_of(node))
        )


def _syntax_hint(bare: str) -> str:
    for pattern, hint in (
        (r"&&", "write `and`"),
        (r"\|\|", "write `or`"),
        (r"!(?!=)", "write `not`"),
        (r"[“”‘’]", "use straight quotes"),
        (r"(?<![=!<>])=(?!=)", "compare with =="),
        (
            r"\.(from|in|is|if|as|for|class|import|global|with|not|and|or)\b",
            'write such a field as doc["name"]',
        ),
    ):
        if re.search(pattern, bare):
            return hint
    return ""
