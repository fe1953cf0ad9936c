"""Three truth values, and what each connective makes of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

# None is unknown.
Truth = bool | None


def truth_name(truth: Truth) -> str:
    return "unknown" if truth is None else "true" if truth else "false"


def negate(truth: Truth) -> Truth:
    return None if truth is None else not truth


def combine(op: str, truths: Sequence[Truth], needed: int = 0) -> Truth:
    """Kleene's tables, extended to counting. `needed` is the threshold of `at_least` and `jury`."""
    if op == "not":
        return negate(truths[0])
    if op == "implies":
        return combine("or", (negate(truths[0]), truths[1]))
    total, trues, falses = len(truths), truths.count(True), truths.count(False)
    if op == "and":
        yes, no = trues == total, falses > 0
    elif op == "or":
        yes, no = trues > 0, falses == total
    elif op == "at_least":
        yes, no = trues >= needed, total - falses < needed
    elif op == "exactly_one":
        yes, no = trues == 1 and falses == total - 1, trues > 1 or falses == total
    elif op == "agree":
        yes, no = trues == total, falses == total
    elif op == "jury":
        yes, no = trues >= needed, falses >= needed
    else:
        raise ValueError(f"no such connective: {op}")
    return True if yes else False if no else None


Sign = Literal["==", "!=", "<", "<=", ">", ">=", "in", "not in"]

OPPOSITE: dict[Sign, Sign] = {"==": "!=", "<": ">=", ">": "<=", "in": "not in"}
OPPOSITE |= {second: first for first, second in OPPOSITE.items()}
# The sign that says the same with the sides swapped.
MIRRORED: dict[Sign, Sign] = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
