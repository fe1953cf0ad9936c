"""What the shipped packs do when a policy sets nothing."""

from __future__ import annotations

from functools import cache

from socratic_gate.policy.packs import Pack, open_pack
from socratic_gate.syntax.nodes import Node


@cache
def shipped(pack: str) -> Pack:
    return open_pack(Node(pack, 1, 1))


def default_of(pack: str, setting: str) -> list[str]:
    """A setting's items. Those of a mapping are the items of all its lists."""
    value = shipped(pack).data[setting]
    lists = value.values() if isinstance(value, dict) else [value]
    return [item for items in lists if isinstance(items, list) for item in items]


def rules_of(pack: str) -> list[str]:
    return list(shipped(pack).section("rules"))
