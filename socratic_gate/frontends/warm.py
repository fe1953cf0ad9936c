"""What the MCP and language servers share: how they start, and what they keep from one check to the next."""

from __future__ import annotations

import gc
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache, compact
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.layers import cache_home
from socratic_gate.gate.runs import Options
from socratic_gate.gate.writes import WriteGate
from socratic_gate.structs import replace

G = TypeVar("G", bound=WriteGate)


@contextmanager
def importing_extra(extra: str, requirement: str, need: str) -> Iterator[None]:
    try:
        yield
    except ImportError as problem:
        if (problem.name or "").startswith("socratic_gate"):
            raise
        hint = f'install socratic-gate with its "{extra}" extra, or add "{requirement}" to its environment'
        raise GateError(f"{need}: {problem}", hint) from None


class _HeldCatalogs(Cache):
    """Spares each call parsing the index of ids. A catalog names its tree, so an old one is brought up to date."""

    _MOST = 16

    def __init__(self, git_dir: str | None) -> None:
        super().__init__(git_dir)
        self._held: dict[str, object] = {}

    def load(self, kind: str, key: str, read: Callable[[bytes], object] = json.loads) -> object:
        if kind != "catalog":
            return super().load(kind, key, read)
        if self._held.get(key) is None:
            if len(self._held) >= self._MOST:
                self._held.clear()
            self._held[key] = super().load(kind, key, read)
        return self._held[key]

    def save(self, kind: str, key: str, value: object, write: Callable[[object], str] = compact) -> bool:
        self._held.pop(key, None)
        return super().save(kind, key, value, write)


def warm_gate(kind: type[G], git: Git, options: Options, last: G | None) -> G:
    """Objects never change, so those that the last call read are kept. HEAD and the disk are read afresh."""
    if last is None or (last.git.common_dir, last.git.hash_name) != (git.common_dir, git.hash_name):
        return kind(git, replace(options, cache=_HeldCatalogs(cache_home(git))))
    last.objects.git = git
    return kind(git, last.options, last.objects)


def collect_garbage_often() -> None:
    """A server lives long enough for cycles to add up. Freezing spares each collection its library's own objects."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(2_000, 5, 5)
