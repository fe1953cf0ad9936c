"""The patterns of a JSON Schema, which are ECMA-262's. RE2 runs all that it can, and `regex` the rest."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from socratic_gate.errors import GateError, TextError
from socratic_gate.syntax.regex import compile_regex

SECONDS = 1.0
# `regex` writes out a part as often as it must repeat, before any time limit applies.
_MOST_PARTS = 100_000

_ESCAPE = (
    r"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]{1,6}\}"
    r"|x[0-9a-fA-F]{2}|c[A-Za-z]|[pP]\{[\w=]+\}|k<\w+>|[1-9][0-9]{0,3}|.)"
)
_TOKEN = _ESCAPE + r"|\[(?:\\.|[^\]\\])*+\]|\(\?(?:<?[=!]|<\w+>|:)|(?:[*+?]|\{[0-9]{1,9}(?:,[0-9]{0,9})?\})\??|."
_CONTROLS = {"f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "b": "\b"}
_LAST = 0x10FFFF
# Pairs of a first and a last character.
_CLASSES = {
    "d": "09",
    "w": "09AZ__az",
    "s": "\t\r  \xa0\xa0\u1680\u1680\u2000\u200a\u2028\u2029\u202f\u202f\u205f\u205f\u3000\u3000\ufeff\ufeff",
}


class PatternTimeout(GateError):
    """Whether the pattern matches is not known."""


@lru_cache(maxsize=4096)
def pattern_test(pattern: str) -> Callable[[str], bool]:
    """Tells whether the pattern matches anywhere in a text. It may raise PatternTimeout."""
    with suppress(TextError):
        return compile_regex(pattern).test
    linear = _translated(pattern, for_re2=True)
    with suppress(TextError):
        return compile_regex(linear).test
    import regex

    try:
        compiled = regex.compile(_translated(pattern, for_re2=False), regex.VERSION0)
    except (regex.error, RecursionError, OverflowError) as problem:
        raise _invalid(getattr(problem, "msg", "it is too large")) from None

    def test(text: str) -> bool:
        try:
            return compiled.search(text, timeout=SECONDS) is not None
        except (TimeoutError, MemoryError):
            message = f"the schema's pattern {pattern[:80]} timed out: no answer within {SECONDS:g} second"
            raise PatternTimeout(message, "shorten the value, or make the pattern backtrack less") from None

    return test


def _invalid(reason: str) -> TextError:
    return TextError(f"invalid regular expression: {reason}", hint="a schema's patterns are ECMA-262's")


def _translated(pattern: str, for_re2: bool) -> str:
    tokens: list[str] = re.findall(_TOKEN, pattern, re.DOTALL)
    groups = [token for token in tokens if token == "(" or re.fullmatch(r"\(\?<\w+>", token)]
    written, sizes, last = [], [0], 0
    for token in tokens:
        if token[0] in "*+?" or (token[0] == "{" and len(token) > 1):
            if not last:
                raise _invalid(f"{token} has nothing to repeat")
            least = int(re.findall(r"[0-9]+", token)[0]) if token[0] == "{" else 1
            sizes[-1] += last * max(least - 1, 0)
            last = 0
        elif token[0] == "(":
            sizes.append(0)
            token, last = "(" if token in groups else token, 0
        elif token == "|":
            last = 0
        else:
            last = max(sizes.pop(), 1) if token == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
            token = _atom(token, groups, for_re2)
        if sizes[-1] > _MOST_PARTS:
            raise _invalid(f"written out, it is past the limit of {_MOST_PARTS:,} parts")
        written.append(token)
    return "".join(written)


def _atom(token: str, groups: list[str], for_re2: bool) -> str:
    if token in ("^", ")"):
        return token
    if token == "$":
        return r"\z" if for_re2 else r"\Z"
    if token == ".":
        return "[^\n\r\u2028\u2029]"
    if token in (r"\b", r"\B"):
        return token if for_re2 else f"(?a:{token})"
    if token == "[":
        raise _invalid("a [ is never closed")
    if token[0] == "[":
        return _character_class(token[1:-1])
    if re.fullmatch(r"\\(?:k<\w+>|[1-9][0-9]*)", token):
        named = f"(?{token[2:]}"
        number = groups.index(named) + 1 if named in groups else int(token[1:]) if token[1] != "k" else 0
        if not 0 < number <= len(groups):
            raise _invalid(f"{token} names no group")
        # A group that took no part matches nothing, where `regex` would fail.
        return f"(?({number})\\g<{number}>)"
    return f"[{_members(token)[0]}]"


def _character_class(inside: str) -> str:
    is_negated = inside.startswith("^")
    tokens: list[str] = re.findall(_ESCAPE + "|.", inside.removeprefix("^"), re.DOTALL)
    if not tokens:
        return f"[{'' if is_negated else '^'}{_range(0, _LAST)}]"
    written, at = [], 0
    while at < len(tokens):
        members, is_one = _members(tokens[at])
        at += 1
        if is_one and at + 1 < len(tokens) and tokens[at] == "-" and (end := _members(tokens[at + 1]))[1]:
            members, at = f"{members}-{end[0]}", at + 2
        written.append(members)
    return f"[{'^' if is_negated else ''}{''.join(written)}]"


def _members(token: str) -> tuple[str, bool]:
    """A character or an escape as it is written between brackets, and whether it is one character."""
    if token == "\\":
        raise _invalid("it ends in a backslash")
    name = token[1:]
    if name.lower() in _CLASSES:
        ends = list(map(ord, _CLASSES[name.lower()]))
        if name.isupper():
            ends = [0, *(end + (1 if n % 2 else -1) for n, end in enumerate(ends)), _LAST]
        return "".join(map(_range, ends[::2], ends[1::2])), False
    if name.startswith(("p{", "P{")):
        return token, False
    return _literal(_code_of(name) if name else ord(token)), True


def _code_of(escape: str) -> int:
    if escape in _CONTROLS:
        return ord(_CONTROLS[escape])
    if len(escape) == 1 and not (escape.isascii() and escape.isalnum()):
        return ord(escape)
    if len(escape) > 1 and escape[0] == "c":
        return ord(escape[1]) % 32
    if len(escape) > 1 and escape[0] in "ux":
        first, *low = (int(digits, 16) for digits in re.findall(r"[0-9a-fA-F]+", escape))
        code = 0x10000 + ((first - 0xD800) << 10) + low[0] - 0xDC00 if low else first
        if code <= _LAST:
            return code
    raise _invalid(f"there is no escape \\{escape}")


def _literal(code: int) -> str:
    return f"\\x{code:02x}" if code < 0x80 else chr(code)


def _range(first: int, last: int) -> str:
    return f"{_literal(first)}-{_literal(last)}"
