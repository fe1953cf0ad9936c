"""A text that a glob or a regular expression is likely to match. The caller must check that it does."""

from __future__ import annotations

import re
import string
import warnings
from collections.abc import Iterable, Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from socratic_gate.syntax.globs import ANYTHING, FOLDERS, STAR, choices_of, tokenize
from socratic_gate.syntax.regex import compile_regex

_MOST_CHOICES = 64
_MOST_REPEATS = 200
_CLASSES = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": "-"}


def name_matching(glob: str, number: str, stem: str) -> str:
    """For the last part of a glob. `number` stands in the first run of single characters, and `stem` for a star."""
    count = 1
    while count:
        glob, count = re.subn(r"\{([^{},]*)[^{}]*\}", r"\1", glob)
    name = glob.rpartition("/")[2] or "*"
    single = r"\?|\[0-9\]"
    name, count = re.subn(
        f"(?:{single})+", lambda run: number.lstrip("0").zfill(len(re.findall(single, run[0]))), name, count=1
    )
    name = re.sub(r"\[(.)[^]]*\]", r"\1", name).replace("?", "x")
    return re.sub(r"\*+", "", re.sub(r"\*+", lambda _: "title" if count else stem, name, count=1))


def paths_matching(glob: str) -> Iterator[str]:
    """For each choice in its braces. The plainest come first, and the rest are for when `!` takes those out."""
    choices = choices_of(tokenize(glob), _MOST_CHOICES)
    for word, folders in (("example", ""), ("example", "example/"), ("x", ""), ("x", "x/x/")):
        wildcards = {STAR: word, ANYTHING: folders + word, FOLDERS: folders}
        for tokens in choices:
            yield "".join(wildcards[each] if each in wildcards else _letter_matching(each) for each in tokens)


def _letter_matching(token: str) -> str:
    if len(token) == 1:
        return token
    named = (chr(int(code, 16)) for code in re.findall(r"\\x\{(\w+)\}", token))
    return next(filter(compile_regex(token).test, ("x", "1", *named, *string.printable)), "")


def text_matching(pattern: str) -> str:
    """Empty if Python cannot read the pattern."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _text(_parser.parse(pattern))
    except (re.error, RecursionError, OverflowError):
        return ""


def _text(parts: Iterable[tuple[Any, Any]]) -> str:
    return "".join(_part(str(kind), value) for kind, value in parts)[: 10 * _MOST_REPEATS]


def _part(kind: str, value: Any) -> str:
    match kind:
        case "LITERAL":
            return chr(value)
        case "RANGE":
            return "1" if chr(value[0]) == "0" and value[1] > value[0] else chr(value[0])
        case "CATEGORY":
            return _CLASSES.get(str(value), "x")
        case "ANY" | "NOT_LITERAL":
            return "y" if value == ord("x") else "x"
        case "IN" if str(value[0][0]) == "NEGATE":
            return next(letter for letter in string.printable[33:] if letter not in _text(value[1:]))
        case "IN":
            return _text(value[:1])
        case "BRANCH":
            return _text(value[1][0])
        case "SUBPATTERN":
            return _text(value[3])
        case "MAX_REPEAT" | "MIN_REPEAT":
            return _text(value[2]) * min(int(value[0]), _MOST_REPEATS)
    return ""
