"""A condition's text as an English clause, in HTML. What has no plain reading is shown as it was written."""

from __future__ import annotations

import ast
import html
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from socratic_gate.report.lines import visible

# Each reading is a pair: as it stands, and denied.
_COMPARISONS: dict[type, tuple[str, str]] = {
    ast.Eq: ("is", "is not"),
    ast.NotEq: ("is not", "is"),
    ast.Lt: ("is less than", "is at least"),
    ast.LtE: ("is at most", "is more than"),
    ast.Gt: ("is more than", "is at most"),
    ast.GtE: ("is at least", "is less than"),
    ast.In: ("is in", "is not in"),
    ast.NotIn: ("is not in", "is in"),
}
_CLAUSES = {
    ("has", 1): ("{} is present", "{} is absent"),
    ("exists", 1): ("{} exists", "{} does not exist"),
    ("matches", 2): ("{} matches {}", "{} does not match {}"),
    ("find_all", 2): ("{} holds a match of {}", "{} holds no match of {}"),
    ("glob", 2): ("{} matches {}", "{} does not match {}"),
    ("starts_with", 2): ("{} starts with {}", "{} does not start with {}"),
    ("ends_with", 2): ("{} ends with {}", "{} does not end with {}"),
    ("trailers", 1): ("the message has a {} trailer", "the message has no {} trailer"),
    ("command", 1): ("the command {} succeeds", "the command {} fails"),
    ("judge", 1): ("the model says yes to {}", "the model says no to {}"),
    ("attested", 2): ("the author answers yes to {1}", "the author answers no to {1}"),
    ("owners_approved", 0): ("the owners have approved", "the owners have not approved"),
}
_CHANGES = ("changed", "added", "modified", "deleted", "renamed")
_NOUNS = {
    ("len", 1): "the length of {}",
    ("lower", 1): "{} in lower case",
    ("number", 1): "{} as a number",
    ("lines", 1): "the lines of {}",
    ("trailers", 1): "the {} trailers",
    ("find_all", 2): "the matches of {1} in {0}",
    ("lookup", 2): "the {} with the id {}",
    ("documents", 1): "all {} documents",
}
_OWNERS = {"commit": "commit", "file": "file", "branch": "branch", "pr": "pull request", "push": "push"}
_FLAGS = {
    "commit.is_merge": ("the commit", "a merge"),
    "commit.is_fixup": ("the commit", "a fixup"),
    "commit.signed": ("the commit", "signed"),
    "commit.breaking": ("the commit", "a breaking change"),
    "file.is_binary": ("the file", "binary"),
    "push.is_new": ("the push", "of a new ref"),
    "push.is_force": ("the push", "forced"),
    "push.is_delete": ("the push", "a deletion"),
    "pr.draft": ("the pull request", "a draft"),
    "pr.from_fork": ("the pull request", "from a fork"),
}


def escape(text: object) -> str:
    return html.escape(visible(" ".join(str(text).splitlines())))


def code(text: object) -> str:
    return f"<code>{escape(str(text).lower() if isinstance(text, bool) else text)}</code>"


def series(parts: Iterable[str], word: str = "or") -> str:
    *first, last = list(parts) or ["nothing"]
    return f"{', '.join(first)} {word} {last}" if first else last


class Prose:
    """The readings of one expression. `constants` are the values of the `data` that it names."""

    def __init__(self, text: str, constants: Mapping[str, Any]) -> None:
        self.text = " ".join(text.splitlines()).strip()
        self.constants = {name.removeprefix("data."): value for name, value in constants.items()}
        try:
            # A regular expression's backslashes are no Python escapes.
            with warnings.catch_warnings(action="ignore"):
                self.root: ast.expr | None = ast.parse(self.text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError):
            self.root = None

    def clause(self, denied: bool = False) -> str:
        match self.root:
            case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _COMPARISONS:
                verb = _COMPARISONS[type(op)][denied]
                if isinstance(right, ast.List) or isinstance(self.constants.get(self._setting(right)), list):
                    verb = verb.removesuffix(" in")
                return f"{self._noun(left)} {verb} {self._noun(right)}"
            case ast.Call(func=ast.Name(id=name), args=[_, *_] as args) if name in _CHANGES:
                return f"{'no' if denied else 'a'} file that matches {series(map(self._noun, args))} is {name}"
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if (name, len(args)) in _CLAUSES:
                return _CLAUSES[name, len(args)][denied].format(*map(self._noun, args))
            case ast.expr() as part if isinstance(value := self.constants.get(self._setting(part)), bool):
                setting = code(self._setting(part))
                return f"the setting {setting} is {'off' if denied else 'on'} (here it is {'on' if value else 'off'})"
        if self.text in _FLAGS:
            return (" is not " if denied else " is ").join(_FLAGS[self.text])
        return f"{code(self.text)} {'does not hold' if denied else 'holds'}"

    def noun(self) -> str:
        return self._noun(self.root, "and") if self.root else code(self.text)

    def _source(self, part: ast.expr) -> str:
        return self.text.encode()[part.col_offset : part.end_col_offset].decode()

    def _setting(self, part: ast.expr) -> str:
        source = self._source(part)
        return source.removeprefix("data.") if source.startswith("data.") else ""

    def _noun(self, part: ast.expr, word: str = "or") -> str:
        if self._setting(part) in self.constants:
            value = self.constants[self._setting(part)]
            return series(map(code, value), word) if isinstance(value, list) else code(value)
        match part:
            case ast.Constant(value=str()):
                return code(self._source(part).lstrip("r")[1:-1] or '""')
            case ast.List(elts=items):
                return series(map(self._noun, items), word)
            case (
                ast.Attribute(value=owner, attr=name) | ast.Subscript(value=owner, slice=ast.Constant(value=str(name)))
            ):
                return self._member(owner, name) or code(self._source(part))
            case ast.Call(func=ast.Name(id="get"), args=[value, ast.List(elts=[]) | ast.Constant(value="")]):
                return f"{self._noun(value)} (if any)"
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if (name, len(args)) in _NOUNS:
                return _NOUNS[name, len(args)].format(*map(self._noun, args))
        return code(self._source(part))

    def _member(self, owner: ast.expr, name: str) -> str:
        match owner:
            case ast.Name(id="doc" | "old" as which):
                return f"its {'earlier ' * (which == 'old')}{code(name)}"
            case ast.Name(id=which) if which in _OWNERS:
                return f"the {_OWNERS[which]}'s {escape(name.replace('_', ' '))}"
            case ast.Call(func=ast.Name(id="lookup")):
                return f"the {code(name)} of {self._noun(owner)}"
        return ""
