"""Reads propositional formulas: atoms, `true`, `false`, brackets, and `~ & | -> <->` from tightest to loosest."""

from __future__ import annotations

import re

from socratic_gate.errors import TextError
from socratic_gate.syntax.places import Source
from socratic_gate.tools.entailment.clauses import Formula

_TOKEN = re.compile(r"\w+|<->|->|\S")
_BINDING = {"(": 0, "<->": 1, "->": 2, "|": 3, "&": 4, "~": 5}
_BINARY = ("&", "|", "->", "<->")
_QUANTIFIERS = ("forall", "exists", "all", "some", "∀", "∃")


class FormulaError(TextError):
    """`reason` is the name under which a problem that holds this formula is refused."""

    def __init__(self, message: str, text: str, offset: int, reason: str = "malformed_case") -> None:
        super().__init__(message, *Source(text).place(offset))
        self.reason = reason


def parse_formula(text: str) -> Formula:
    output: list[str] = []
    operators: list[str] = []
    brackets: list[int] = []
    wants_operand, previous = True, ""
    for found in _TOKEN.finditer(text):
        token = found[0]
        if wants_operand and token in ("~", "("):
            operators.append(token)
            if token == "(":
                brackets.append(found.start())
        elif wants_operand and token.isascii() and token.isidentifier():
            output.append(token)
            wants_operand = False
        elif not wants_operand and token in _BINARY:
            # `a -> b -> c` is `a -> (b -> c)`; the others group to the left.
            binding = _BINDING[token] + (token == "->")
            while operators and _BINDING[operators[-1]] >= binding:
                output.append(operators.pop())
            operators.append(token)
            wants_operand = True
        elif not wants_operand and token == ")" and brackets:
            brackets.pop()
            while (operator := operators.pop()) != "(":
                output.append(operator)
        else:
            raise _unexpected(text, found, previous, wants_operand)
        previous = token
    if wants_operand:
        raise FormulaError("expected an atom, but the formula ends", text, len(text))
    if brackets:
        raise FormulaError('this "(" is never closed', text, brackets[-1])
    return (*output, *reversed(operators))


def _unexpected(text: str, found: re.Match[str], previous: str, wants_operand: bool) -> FormulaError:
    token, offset = found[0][:40], found.start()
    if token in ("∀", "∃") or (previous.lower() in _QUANTIFIERS and (token == "(" or token.isidentifier())):
        return FormulaError("a formula cannot hold a quantifier", text, offset, "unsupported_quantifier")
    if token == "(" and previous.isidentifier():
        return FormulaError("an atom takes no arguments", text, offset, "unsupported_predicate_arity")
    if wants_operand and (token[0].isalnum() or token[0] == "_"):
        message = f'"{token}" is not an atom: use ASCII letters, digits and _, with no digit first'
        return FormulaError(message, text, offset, "unsafe_symbol")
    if token == ")" and not wants_operand:
        return FormulaError('this ")" closes nothing', text, offset)
    expected = "an atom" if wants_operand else "one of & | -> <->"
    return FormulaError(f'expected {expected}, not "{token}"', text, offset)
