"""The canon predicates over several providers, each of which answers for its own domains."""

from __future__ import annotations

from collections.abc import Iterable
from time import monotonic

from socratic_gate.engine.bridge_statecanon import ProvidedCanon, Provider
from socratic_gate.engine.engine import SocraticEngine
from socratic_gate.engine.predicates import CANON_PREDICATES, built_in
from socratic_gate.engine.results import Predicate, PredicateResult, Truth
from socratic_gate.evidence.canon.sources import domains_listing, providers_listing

__all__ = ["MultiBridge"]

_FAILURES_TO_UNHEALTHY = 3


class _ListedProvider:
    def __init__(self, name: str, provider: Provider, domains: list[str], priority: int) -> None:
        self.name = name
        self.provider = provider
        self.domains = domains
        self.priority = priority
        self.failures = 0
        self.last_error: str | None = None

    def described(self) -> dict[str, object]:
        is_healthy = self.failures < _FAILURES_TO_UNHEALTHY
        health = {"healthy": is_healthy, "last_error": self.last_error, "consecutive_failures": self.failures}
        status = "active" if is_healthy else "error"
        about = {"name": self.name, "domains": self.domains, "priority": self.priority}
        return {**about, "status": status, "health": health}


class _Route:
    """The provider for one call of a predicate. It notes who answered, and how."""

    def __init__(self, entries: Iterable[_ListedProvider]) -> None:
        self.entries = list(entries)
        self.taken: dict[str, object] = {}

    def query(self, domain: str, filter: dict[str, object]) -> list[object]:
        able = [entry for entry in self.entries if domain in entry.domains]
        if not able:
            raise LookupError("no provider has that domain")
        entry, start, rows = max(able, key=lambda each: each.priority), monotonic(), []
        try:
            rows = list(entry.provider.query(domain, filter))
        except Exception as problem:
            entry.failures, entry.last_error = entry.failures + 1, str(problem)
            raise
        finally:
            latency = round((monotonic() - start) * 1000, 2)
            self.taken = {"provider": entry.name, "domain": domain, "latency_ms": latency, "record_count": len(rows)}
        entry.failures, entry.last_error = 0, None
        return rows


class MultiBridge:
    def __init__(self) -> None:
        self._entries: dict[str, _ListedProvider] = {}

    def add_provider(
        self, name: str, provider: Provider, domains: Iterable[str] | None = None, priority: int = 0
    ) -> None:
        """If several have a domain, the highest priority answers for it, and among equals the first."""
        if domains is None:
            if not hasattr(provider, "list_domains"):
                raise ValueError(f"the provider '{name}' has no list_domains(), so its domains must be given")
            domains = provider.list_domains()
        self._entries[name] = _ListedProvider(name, provider, list(domains), priority)

    def remove_provider(self, name: str) -> None:
        self._entries.pop(name, None)

    def register(self, engine: SocraticEngine) -> None:
        for name in CANON_PREDICATES:
            engine.register(name)(self._routed(name))
        engine.register("canon_domains")(self._domains)
        engine.register("canon_providers")(self._providers)

    def _routed(self, name: str) -> Predicate:
        def predicate(*args: object, **kwargs: object) -> PredicateResult:
            route = _Route(self._entries.values())
            result = built_in(name, ProvidedCanon(route))(*args, **kwargs)
            if route.taken:
                result.evidence["routing"] = route.taken
            return result

        return predicate

    def _domains(self, **context: object) -> PredicateResult:
        return PredicateResult(Truth.TRUE, True, domains_listing([each.domains for each in self._entries.values()]))

    def _providers(self, **context: object) -> PredicateResult:
        are_healthy, evidence = providers_listing([each.described() for each in self._entries.values()])
        return PredicateResult(Truth.TRUE if are_healthy else Truth.UNKNOWN, are_healthy, evidence)
