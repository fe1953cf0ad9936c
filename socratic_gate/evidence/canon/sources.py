"""Canon: the recorded state of the world, in state-canon's formats."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from socratic_gate.errors import GateError, nearest
from socratic_gate.evidence.canon.stores import JsonStore, Store, failure
from socratic_gate.evidence.facts import CanonRecord, to_record
from socratic_gate.evidence.settings import ProgramSpec
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy
from socratic_gate.syntax.dates import parse_timestamp

_CLOCK_DRIFT = timedelta(minutes=5)


def file_store(name: str, path: str) -> Store:
    """A source on disk, of the kind that its name suggests."""
    from socratic_gate.evidence.canon.sqlite import SqliteStore

    if not os.path.isfile(path):
        raise failure(name, f"is missing: there is no file {path}")
    return JsonStore(name, path) if path.lower().endswith(".json") else SqliteStore(name, path, 5)


class CanonSource:
    """Opened when first asked, and once. A failure is remembered too."""

    def __init__(self, name: str, spec: ProgramSpec, open: Callable[[], Store], now: Callable[[], datetime]) -> None:
        self.name = name
        self.spec = spec
        self._open = open
        self._now = now
        self._domains: dict[str, list[CanonRecord] | Unknown | None] = {}

    @lazy
    def _store(self) -> Store | Unknown:
        try:
            return self._open()
        except Unknown as problem:
            return problem

    @property
    def store(self) -> Store:
        if isinstance(self._store, Unknown):
            raise self._store
        return self._store

    def records(self, domain: str) -> list[CanonRecord] | None:
        """None if the source has no such domain."""
        records = self._read(domain)
        if records is not None and "max_age" in self.spec and self._staleness:
            raise self._staleness
        return records

    def fault(self) -> Unknown | None:
        """Why no question could be answered from this source, if that is so."""
        try:
            if isinstance(self._store, Unknown):
                return self._store
            return self._staleness if "max_age" in self.spec else None
        except Unknown as problem:
            return problem

    def _read(self, domain: str) -> list[CanonRecord] | None:
        if domain not in self._domains:
            store = self.store
            try:
                listed = store.domains is None or domain in store.domains
                rows = store.rows(domain) if listed else []
                # A server that cannot list its domains answers for an unknown one as for an empty one.
                known = listed and (bool(rows) or store.domains is not None)
                records = [to_record(row, f"the {domain} record in canon", store.has_bits) for row in rows]
                self._domains[domain] = records if known else None
            except Unknown as problem:
                self._domains[domain] = problem
        found = self._domains[domain]
        if isinstance(found, Unknown):
            raise found
        return found

    @lazy
    def _staleness(self) -> Unknown | None:
        domain, _, field = self.spec.get("as_of", "meta.reconciled_at").partition(".")
        stamps = [record.get(field) for record in self._read(domain) or ()]
        refresh = f"reconcile canon {self.name}, and try again"
        if not stamps or None in stamps:
            reason = f"has no {domain}.{field}, so its age cannot be told"
            return failure(self.name, reason, "record that time, or name another field with `as_of`")
        try:
            # Data is as old as its oldest part.
            oldest = min(map(_moment, stamps))
        except (GateError, ValueError, OverflowError, OSError) as problem:
            return failure(self.name, f"has a {domain}.{field} that is not a time: {problem}", refresh)
        shown = oldest.isoformat(timespec="minutes")
        if oldest > self._now() + _CLOCK_DRIFT:
            return failure(self.name, f"is dated {shown}, which is in the future", refresh)
        if (self._now() - oldest).total_seconds() > self.spec["max_age"]:
            return failure(self.name, f"is stale: it dates from {shown}, which is past its max_age", refresh)
        return None


def _moment(stamp: object) -> datetime:
    if isinstance(stamp, int | float) and not isinstance(stamp, bool):
        return datetime.fromtimestamp(stamp, UTC)
    return parse_timestamp(str(stamp))


class Canon:
    def __init__(self, sources: Mapping[str, CanonSource]) -> None:
        self.sources = sources

    def query(self, named: str, filter: Mapping[str, object]) -> list[CanonRecord]:
        """The records of a domain, named bare or as SOURCE:DOMAIN, whose fields equal the filter's."""
        records = self._domain(named)
        for key, wanted in filter.items() if records else ():
            values = [record[key] for record in records if record.get(key) is not None]
            if not any(key in record for record in records):
                hint = nearest(key, {name for record in records for name in record})
                raise Unknown("unreadable", f"no {named} record in canon has the field {key}", None, hint)
            if values and all(isinstance(value, str) != isinstance(wanted, str) for value in values):
                reason = (
                    f"cannot compare unlike types: the {key} of {named} in canon is never like {json.dumps(wanted)}"
                )
                raise Unknown("invalid", reason, None, "convert it with number() or text()")
        return [record for record in records if all(record.get(key) == value for key, value in filter.items())]

    def _domain(self, named: str) -> list[CanonRecord]:
        name, _, domain = named.partition(":")
        sources = [self.sources[name]] if domain and name in self.sources else list(self.sources.values())
        domain = domain if domain and name in self.sources else named
        # The first source, in the policy's order, that has the domain. One that cannot be read might have had it.
        for source in sources:
            if (records := source.records(domain)) is not None:
                return records
        if not sources:
            raise Unknown("unreadable", "there is no canon", None, "name a source under `canon` in the policy")
        hint = nearest(domain, {each for source in sources for each in source.store.domains or ()})
        raise Unknown("unreadable", f'canon has no domain "{domain}"', None, f"name a domain that it has: {hint}")


def domains_listing(providers: Sequence[Iterable[str]]) -> dict[str, object]:
    """The evidence of socratic-engine's `canon_domains`, from each provider's domains."""
    counts = Counter(domain for domains in providers for domain in domains)
    return {"domains": sorted(counts), "counts": dict(counts), "total_providers": len(providers)}


def providers_listing(providers: list[dict[str, object]]) -> tuple[bool, dict[str, object]]:
    """Whether all are healthy, and the evidence of socratic-engine's `canon_providers`."""
    unhealthy = sum(each["status"] != "active" for each in providers)
    return not unhealthy, {"providers": providers, "total": len(providers), "unhealthy_count": unhealthy}


def describe(domain: str, filter: Mapping[str, object]) -> str:
    wanted = " and ".join(
        f"{key} {json.dumps(value, ensure_ascii=False, default=str)}" for key, value in filter.items()
    )
    return f"{domain} record with {wanted}" if wanted else f"{domain} record"
