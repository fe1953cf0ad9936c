"""What the YAML, JSON and VSL readers produce: text, lists and mappings that know their place."""

from __future__ import annotations

import re
import sys
from typing import Any

MAX_NODES = 100_000
# A count of nodes does not bound memory: a few aliases of one long text would fill it.
MAX_CHARACTERS = 50_000_000
MAX_TREE_DEPTH = 500
# A level of a policy tree is a mapping and a list, under a few levels of rule keys.
MAX_NESTING = 2 * MAX_TREE_DEPTH + 10

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}").fullmatch
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+").fullmatch


def allow_deep_trees() -> None:
    """The deepest tree allowed takes a few frames for each of its levels."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 12 * MAX_TREE_DEPTH))


class Node:
    """A value as it was written. Scalars stay text, so that `010` and `1.10` lose nothing.

    `style` is how a scalar was written: "plain" (unquoted YAML or a bare VSL word), "quoted", "block"
    (YAML's `|` and `>`), or "literal" (a JSON number, boolean or null, whose type is certain).
    `keys` holds the line and column of each key of a mapping.
    """

    __slots__ = ("column", "keys", "line", "style", "value")

    def __init__(
        self,
        value: str | list[Node] | dict[str, Node],
        line: int,
        column: int,
        style: str = "plain",
        keys: dict[str, tuple[int, int]] | None = None,
    ) -> None:
        self.value = value
        self.line = line
        self.column = column
        self.style = style
        self.keys = {} if keys is None else keys

    @property
    def is_null(self) -> bool:
        return self.style in ("plain", "literal") and self.value in ("", "~", "null")

    def natural(self) -> Any:
        """Plain data. Unquoted text is a boolean or a number only if that writes back the same."""
        value = self.value
        if isinstance(value, list):
            return [item.natural() for item in value]
        if isinstance(value, dict):
            return {key: item.natural() for key, item in value.items()}
        if self.style not in ("plain", "literal"):
            return value
        if self.is_null:
            return None
        if value in ("true", "false"):
            return value == "true"
        if _INTEGER(value):
            return int(value)
        if self.style == "literal" or (_DECIMAL(value) and repr(float(value)) == value):
            return float(value)
        return value
