"""Errors that the YAML and JSON readers share, so that both refuse in the same words."""

from __future__ import annotations

from socratic_gate.errors import TextError
from socratic_gate.syntax.nodes import MAX_TREE_DEPTH


def duplicate_key(key: str, first: tuple[int, int], second: tuple[int, int]) -> TextError:
    message = f'duplicate key "{key[:100]}": on line {first[0]} and again on line {second[0]}'
    return TextError(message, *second, "keep one of them")


def too_deep(line: int, column: int) -> TextError:
    return TextError(f"nested too deeply: the limit is {MAX_TREE_DEPTH} levels", line, column)


def too_many_nodes(limit: int, line: int, column: int, hint: str = "") -> TextError:
    return TextError(f"too large: the limit is {limit:,} nodes", line, column, hint)
