"""Canon's sources, in state-canon's formats: finding each, telling its age, and asking them for records."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate

from socratic_gate.errors import GateError, nearest
from socratic_gate.evidence.canon.stores import JsonStore, Store, failure
from socratic_gate.evidence.facts import CanonRecord, to_record
from socratic_gate.evidence.git.objects import LINK, Snapshot
from socratic_gate.evidence.settings import ProgramSpec
from socratic_gate.evidence.unknown import Attempts, Unknown
from socratic_gate.syntax.dates import parse_timestamp

_CLOCK_DRIFT = timedelta(minutes=5)


def file_store(name: str, path: str) -> Store:
    """A source on disk, of the kind that its name suggests."""
    from socratic_gate.evidence.canon.sqlite import SqliteStore

    if not os.path.isfile(path):
        raise failure(name, f"is missing: there is no file {path}")
    return JsonStore(name, path) if path.lower().endswith(".json") else SqliteStore(name, path, 5)


def canon_file(name: str, candidates: Sequence[str], before: Snapshot, head: Snapshot) -> bytes | str:
    """A tracked file's content from before the change, or the path of an untracked one."""
    top = before.objects.git.top
    for path in candidates:
        if (entry := before.file(path)) and entry[0] != LINK:
            return before.objects.content(path, entry)
    for path in candidates:
        real = os.path.realpath(os.path.join(top, path))
        inside = real[len(top) + 1 :].replace(os.sep, "/") if real.startswith(top + os.sep) else ""
        tracked = before.file(inside) if inside else None
        # The change may bring the file itself, a link on the way to it, or the file that a link leads to.
        on_the_way = [*accumulate(path.split("/"), "{}/{}".format), "" if tracked else inside]
        if any(head.file(step) not in (None, before.file(step)) for step in on_the_way if step):
            reason = f"is missing: {path} comes with this change, and only the target's copy counts"
            raise failure(name, reason, f"land {path} on the target first")
        if tracked:
            return before.objects.content(inside, tracked)
        if os.path.isfile(real):
            return real
    raise failure(name, f"is missing: there is no file {candidates[0]}")


class CanonSource:
    """Opened when first asked, and once. A failure is remembered too."""

    def __init__(self, name: str, spec: ProgramSpec, open: Callable[[], Store], now: Callable[[], datetime]) -> None:
        self.name = name
        self.spec = spec
        self._open = open
        self._now = now
        self._attempts = Attempts()

    @property
    def store(self) -> Store:
        return self._attempts.once("store", self._open)

    def records(self, domain: str) -> list[CanonRecord] | None:
        """None if the source has no such domain."""
        records = self._of_any_age(domain)
        if records is not None:
            self._attempts.once("age", self._refuse_if_stale)
        return records

    def fault(self) -> Unknown | None:
        """Why no question could be answered from this source, if that is so."""
        try:
            self._attempts.once("store", self._open)
            self._attempts.once("age", self._refuse_if_stale)
        except Unknown as problem:
            return problem
        return None

    def _of_any_age(self, domain: str) -> list[CanonRecord] | None:
        def read() -> list[CanonRecord] | None:
            store = self.store
            if store.domains is not None and domain not in store.domains:
                return None
            records = [to_record(row, f"the {domain} record in canon", store.has_bits) for row in store.rows(domain)]
            # A server that cannot list its domains answers for an unknown one as for an empty one.
            return records if records or store.domains is not None else None

        return self._attempts.once(("domain", domain), read)

    def _refuse_if_stale(self) -> None:
        if "max_age" not in self.spec:
            return
        domain, _, field = self.spec.get("as_of", "meta.reconciled_at").partition(".")
        stamps = [record.get(field) for record in self._of_any_age(domain) or ()]
        refresh = f"reconcile canon {self.name}, and try again"
        if not stamps or None in stamps:
            reason = f"has no {domain}.{field}, so its age cannot be told"
            raise failure(self.name, reason, "record that time, or name another field with `as_of`")
        try:
            # Data is as old as its oldest part.
            oldest = min(map(_moment, stamps))
        except (GateError, ValueError, OverflowError, OSError) as problem:
            raise failure(self.name, f"has a {domain}.{field} that is not a time: {problem}", refresh) from None
        shown = oldest.isoformat(timespec="minutes")
        if oldest > self._now() + _CLOCK_DRIFT:
            raise failure(self.name, f"is dated {shown}, which is in the future", refresh)
        if (self._now() - oldest).total_seconds() > self.spec["max_age"]:
            raise failure(self.name, f"is stale: it dates from {shown}, which is past its max_age", refresh)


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
        if domain and name in self.sources:
            sources = [self.sources[name]]
        else:
            domain, sources = named, list(self.sources.values())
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
