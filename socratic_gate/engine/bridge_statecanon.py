"""The canon predicates, over any object that can be asked for records."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Protocol

from socratic_gate.engine.engine import SocraticEngine
from socratic_gate.engine.predicates import CANON_PREDICATES, built_in
from socratic_gate.evidence.canon.sources import Canon
from socratic_gate.evidence.facts import CanonRecord, to_record
from socratic_gate.evidence.unknown import Unknown

__all__ = ["StateCanonBridge", "register_statecanon_bridge"]


class Provider(Protocol):
    def query(self, domain: str, filter: dict[str, object], /) -> Iterable[object]: ...


class ProvidedCanon(Canon):
    """The provider does the filtering, and is asked afresh each time."""

    def __init__(self, provider: Provider) -> None:
        super().__init__({})
        self.provider = provider

    def query(self, named: str, filter: Mapping[str, object]) -> list[CanonRecord]:
        try:
            rows = list(self.provider.query(named, dict(filter)))
        except Exception as problem:
            raise Unknown("unreadable", f"the query of {named} failed: {type(problem).__name__}: {problem}") from None
        label = f"the {named} record in canon"
        return [to_record(dict(row) if isinstance(row, Mapping) else row, label, has_bits=False) for row in rows]


class StateCanonBridge:
    """Gives an engine the `canon_` predicates. A query that fails, or finds nothing, is unknown."""

    def __init__(self, engine: SocraticEngine, provider: Provider) -> None:
        self.engine = engine
        self.provider = provider
        for name in CANON_PREDICATES:
            engine.register(name)(built_in(name, ProvidedCanon(self)))

    def query(self, domain: str, filter: dict[str, object]) -> Iterable[object]:
        """A program may swap `provider` between evaluations."""
        return self.provider.query(domain, filter)


def register_statecanon_bridge(engine: SocraticEngine, provider: Provider) -> StateCanonBridge:
    return StateCanonBridge(engine, provider)
