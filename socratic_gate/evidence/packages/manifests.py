"""Reading a manifest of any kind, and holding it against its old version."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.catalog import Batch, Catalog, Rows, TreeIndex
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.objects import LINK, Snapshot, is_pointer
from socratic_gate.evidence.packages import cargo, go, maven, npm, python, setuptools
from socratic_gate.evidence.packages.listing import ManifestEntry, PackageList
from socratic_gate.evidence.packages.requirements import read_requirement
from socratic_gate.evidence.packages.versions import Version, read_range
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy

ManifestReader = Callable[[Document, Snapshot], PackageList]

# The end of a path, the ecosystem whose names it uses, and its reader.
_KINDS: list[tuple[str, str, ManifestReader]] = [
    (r"package\.json|pnpm-workspace\.yaml|\.yarnrc\.yml", "npm", npm.read_manifest),
    (r"\.npmrc", "npm", npm.read_npmrc),
    (r"\.yarnrc", "npm", npm.read_yarnrc),
    (r"bunfig\.toml", "npm", npm.read_bunfig),
    (r"setup\.cfg", "python", setuptools.read_settings),
    (r"setup\.py", "python", setuptools.read_script),
    (r"pyproject\.toml", "python", python.read_project),
    (r"Pipfile", "python", python.read_pipfile),
    (r"uv\.toml", "python", python.read_uv_settings),
    (r"[^/]*(?:requirements|constraints).*\.(?:txt|in)", "python", python.read_requirements),
    (r"Cargo\.toml", "cargo", cargo.read_manifest),
    (r"\.cargo/config\.toml", "cargo", cargo.read_settings),
    (r"go\.mod", "go", go.read_manifest),
    (r"go\.work", "go", go.read_workspace),
    (r"pom\.xml", "maven", maven.read_manifest),
]
_PATTERNS = [(re.compile(rf"(?:^|/)(?:{end})$"), ecosystem, read) for end, ecosystem, read in _KINDS]
_LONGEST_WORD = 32


def _known_kind(path: str) -> tuple[str, ManifestReader] | None:
    return next(((ecosystem, read) for pattern, ecosystem, read in _PATTERNS if pattern.search(path)), None)


def _kind(path: str) -> tuple[str, ManifestReader]:
    if kind := _known_kind(path):
        return kind
    if path.endswith((".txt", ".in", ".pip")):
        return "python", python.read_requirements
    raise Unknown(
        "invalid", f"{path} is no manifest of npm, Python, Cargo, Go or Maven", None, "leave it out of this rule"
    )


def listing_of(version: Document, files: Snapshot) -> PackageList:
    return _kind(version.path)[1](version, files) if version.entry else PackageList()


def old_listing_of(file: File, change: Change) -> PackageList:
    """An old version that cannot be read counts as empty, so that the change that mends it can be judged."""
    try:
        return listing_of(file.old, change.base)
    except Unknown as unknown:
        if unknown.kind != "invalid":
            raise
        return PackageList()


class _Departures:
    """What a change takes out of one ecosystem's manifests. Whatever turns up in another was only moved."""

    def __init__(self, change: Change, ecosystem: str) -> None:
        self.entries: dict[str, list[ManifestEntry]] = defaultdict(list)
        self.sources: set[str] = set()
        for delta in change.deltas:
            kind = _known_kind(delta.old_path) if delta.old and delta.old[0] != LINK else None
            if kind is None or kind[0] != ecosystem:
                continue
            file = File(change.library, delta)
            try:
                old, new = old_listing_of(file, change), listing_of(file.doc, change.head)
            except Unknown:
                continue
            kept = {entry.package for entry in new.entries if entry.is_fetched and not entry.is_override}
            for entry in old.entries:
                if entry.is_fetched and entry.package not in kept:
                    self.entries[entry.package].append(entry)
            self.sources |= set(old.sources) - set(new.sources)


def _words(text: str) -> set[str]:
    """The same however a name is spelt. A longer word is a checksum."""
    return {word for word in re.findall(r"[a-z0-9]+", text.lower()) if len(word) < _LONGEST_WORD}


class _ManifestIndex(TreeIndex):
    """Each manifest, filed under the words in it, so that only those which may name a package are read."""

    kind, doing = "manifests", "Indexing manifests"

    def rows(self, snapshot: Snapshot, batches: Sequence[Batch], total: int) -> Iterator[tuple[Rows, int]]:
        for files in (batch() for batch in batches):
            manifests = {path: entry for path, entry in files if _known_kind(path) and not is_pointer(entry)}
            snapshot.objects.prefetch(oid for _, oid in manifests.values())
            rows: Rows = {}
            for path, entry in manifests.items():
                try:
                    rows[path] = sorted(_words(Document(snapshot.objects, None, path, entry).text))
                except Unknown as gap:
                    rows[path] = gap
            yield rows, len(files)

    def of_snapshot(self, snapshot: Snapshot) -> Catalog:
        return self.refiled(self.of_tree(snapshot.tree)[0], snapshot, snapshot.overlay, snapshot)


class Manifest:
    """A manifest as a change leaves it. Its old version is read only if a rule asks about that."""

    def __init__(self, file: File, change: Change) -> None:
        self._file, self._change, self._ecosystem = file, change, _kind(file.path)[0]
        self.listing = listing_of(file.doc, change.head)

    @lazy
    def _old(self) -> PackageList:
        return old_listing_of(self._file, self._change)

    @lazy
    def _departures(self) -> _Departures:
        return self._change.memo.once(
            (_Departures, self._ecosystem), lambda: _Departures(self._change, self._ecosystem)
        )

    def askers(self, entry: ManifestEntry) -> list[str]:
        """The manifests that took a package from its usual registry before the change."""
        base, memo = self._change.base, self._change.memo
        catalog = memo.once(_ManifestIndex, lambda: _ManifestIndex(self._change.library, None, "").of_snapshot(base))

        def asked_by(path: str) -> set[str]:
            with suppress(Unknown):
                listing = listing_of(Document.untyped(base, path), base)
                asked = (each for each in listing.entries if each.is_fetched and not each.is_override)
                return {each.package for each in asked if each.name not in listing.elsewhere}
            return set()

        holders = [set(catalog.paths(word)) for word in _words(entry.package.rpartition(":")[2])]
        paths = (path for path in sorted(set.intersection(*holders or [set()])) if _kind(path)[0] == self._ecosystem)
        return [path for path in paths if entry.package in memo.once(("asked by", path), partial(asked_by, path))]

    @lazy
    def _old_by_name(self) -> dict[str, list[ManifestEntry]]:
        found = defaultdict(list)
        for entry in (entry for entry in self._old.entries if not entry.is_own):
            found[entry.package].append(entry)
        return found

    @lazy
    def _asked(self) -> set[tuple[str, ...]]:
        return set(map(_asking, self.listing.entries))

    def is_new(self, entry: ManifestEntry) -> bool:
        if entry.is_override or any(not each.is_override for each in self._old_by_name[entry.package]):
            return False
        return all(each.is_override for each in self._departures.entries[entry.package])

    def old_sources(self) -> list[str]:
        old = set(self._old.sources)
        fresh = (source for source in dict.fromkeys(self.listing.sources) if source not in old)
        moved = [source for source in fresh if source in self._departures.sources]
        return [str(source) for source in self._old.sources + moved]

    def replaced_by(self, entry: ManifestEntry) -> list[ManifestEntry]:
        """The old entries whose place it takes: the most alike of those that are gone."""
        olds = self._old_by_name[entry.package]
        if _asking(entry) in map(_asking, olds):
            return []
        gone = [each for each in olds if _asking(each) not in self._asked]
        if not olds:
            gone = self._departures.entries[entry.package]
        in_table = [each for each in gone if each.table == entry.table]
        return [each for each in in_table if each.details == entry.details] or in_table or gone

    def goes_down(self, entry: ManifestEntry) -> bool:
        # A peer's range says what the package can work with, and installs nothing older.
        lowest_in = _lowest_in_maven if self._ecosystem == "maven" else _lowest
        olds = [lowest_in(each.versions) for each in self.replaced_by(entry) if entry.table != "peerDependencies"]
        floors = [floor for floor in olds if floor is not None]
        if not floors or len(floors) < len(olds):
            return False
        if (lowest := lowest_in(entry.versions)) is not None:
            return lowest < min(floors)
        if self._ecosystem == "maven" or entry.name in self.listing.elsewhere:
            # Its version is then set by a parent, or by an address.
            return False
        alike = (each for each in self.listing.entries if each.package == entry.package)
        return min(floors) > Version("0.0.0") and all(_is_unbounded(each.versions) for each in alike)


class ListedEntry:
    """One entry, as a dependency asks about it."""

    def __init__(self, manifest: Manifest, entry: ManifestEntry) -> None:
        self._manifest, self._entry = manifest, entry
        self.table, self.versions = entry.table, str(entry.versions)

    def old_versions(self) -> str:
        return " or ".join(dict.fromkeys(each.versions for each in self._manifest.replaced_by(self._entry)))

    def is_new(self) -> bool:
        return self._manifest.is_new(self._entry)

    def old_manifests(self) -> list[str]:
        return self._manifest.askers(self._entry)

    def goes_down(self) -> bool:
        return self._manifest.goes_down(self._entry)


def _asking(entry: ManifestEntry) -> tuple[str, ...]:
    return entry.name, entry.table, entry.versions, entry.details


def _is_unbounded(versions: str) -> bool:
    """Whether it is a range that lets in the oldest version. A tag such as `latest` is none."""
    choices = read_range(versions) or []
    return any(not any(each.is_lower_bound and each.known for each in choice) for choice in choices)


def _lowest_in_maven(versions: str) -> Version | None:
    """Only the numbers count, since a qualifier such as `-jre` need not be about age."""
    found = re.match(r"[\[(]?\s*(\d{1,20}(?:\.\d{1,20}){0,5})", versions)
    return Version(found[1]) if found else None


def _lowest(versions: str) -> Version | None:
    try:
        lowest = read_requirement(versions).lowest
    except Unknown as unknown:
        if unknown.kind == "absent":
            return None
        # Poetry mixes npm's signs with Python's versions, as in ^1.0b2.
        comparators = (each for choice in read_range(versions) or [] for each in choice)
        bounds = [each.known for each in comparators if each.is_lower_bound and each.known[:1].isdigit()]
        if not bounds:
            raise
        return min(map(Version, bounds))
    return lowest if isinstance(lowest, Version) else None
