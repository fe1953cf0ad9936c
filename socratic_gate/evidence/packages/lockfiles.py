"""Which lockfiles govern a manifest, and what each of them records of it."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.packages import cargo, python
from socratic_gate.evidence.packages.listing import (
    ManifestEntry,
    data_at,
    data_of,
    listed,
    outwards,
    table,
    text_at,
    value_at,
)
from socratic_gate.evidence.packages.manifests import listing_of, old_listing_of
from socratic_gate.evidence.packages.workspaces import go_folders, member_globs, members, once, root_of
from socratic_gate.evidence.plain import to_json
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy

_NPM = "name version workspaces overrides peerDependenciesMeta bundleDependencies bundledDependencies"
_PNPM = "overrides patchedDependencies packageExtensions"
_UV = "sources index index-url extra-index-url find-links environments required-environments conflicts exclude-newer"
_PYTHON = "project.requires-python "
# The fields of a manifest that each lockfile records, beside the dependencies that are compared one by one.
_FIELDS = {
    "package-lock.json": _NPM,
    "npm-shrinkwrap.json": _NPM,
    "yarn.lock": "resolutions",
    "pnpm-lock.yaml": "resolutions dependenciesMeta " + " ".join(f"pnpm.{key}" for key in _PNPM.split()),
    "bun.lock": "overrides resolutions patchedDependencies trustedDependencies",
    "bun.lockb": "overrides resolutions patchedDependencies trustedDependencies",
    "uv.lock": _PYTHON + "project.name project.version " + " ".join(f"tool.uv.{key}" for key in _UV.split()),
    "poetry.lock": _PYTHON + "tool.poetry.dependencies.python tool.poetry.source tool.poetry.extras",
    "pdm.lock": _PYTHON + "tool.pdm.source tool.pdm.resolution",
    "Pipfile.lock": "source requires",
    "Cargo.lock": "patch replace",
    "composer.lock": "name version require require-dev conflict replace provide minimum-stability prefer-stable "
    "repositories extra config.platform",
    "pubspec.lock": "dependencies dev_dependencies dependency_overrides environment",
}
# The tables whose dependencies it records, by how their names begin.
_TABLES: dict[str, tuple[str, ...]] = {
    "uv.lock": ("project.", "dependency-groups.", "tool.uv."),
    "poetry.lock": ("project.", "dependency-groups.", "tool.poetry."),
    "pdm.lock": ("project.", "dependency-groups.", "tool.pdm."),
}
# These manifests are programs, so the most that can be compared is the text that may bear on the lockfile.
_CODE = {"Gemfile": r"\S.*\S|\S", "mix.exs": r"\{\s*:\w+\s*,[^{}]*\}"}


def governing(files: Snapshot, manifest: File, names: Sequence[str]) -> list[str]:
    """The paths of the lockfiles, among those with these names."""

    def found_in(folder: str) -> list[str]:
        return [path for name in names if files.file(path := posixpath.join(folder, name))]

    folder, beside = manifest.dir, found_in(manifest.dir)
    if manifest.name == "go.mod":
        # Of go.sum and go.work.sum, only the first is the module's own.
        beside = beside[:1]
    # Cargo and uv pass over a lockfile that a member has of its own.
    is_root_first = manifest.name in ("Cargo.toml", "pyproject.toml")
    if beside and not is_root_first:
        return beside
    above = [each for each in outwards(folder) if each != folder and found_in(each)]
    if not above and manifest.name != "Cargo.toml":
        return beside
    root = root_of(files, folder, manifest.name)
    found = found_in(root)[-1:] if manifest.name == "go.mod" else found_in(root) or beside
    if manifest.name == "pyproject.toml":
        takers = (each for each in above if each != root and folder in python.folders_taken(files, each))
        found += [path for each in takers for path in found_in(each)]
    return found


class ManifestChange:
    """A manifest's change, as one lockfile sees it."""

    def __init__(self, manifest: File, lockfile: File, change: Change) -> None:
        self.manifest, self.lockfile, self.change, self.files = manifest, lockfile, change, change.head

    def unrecorded(self) -> list[str]:
        manifest, lock = self.manifest, self.lockfile.name
        if manifest.delta.new is None and manifest.dir == self.lockfile.dir:
            return []
        if manifest.name in _CODE:
            old, new = (_code(text, _CODE[manifest.name]) for text in (manifest.old_text, manifest.text))
            return ["its dependencies"] if old != new else []
        if manifest.name in ("composer.json", "pubspec.yaml") and lock in _FIELDS:
            return self._fields(_FIELDS[lock])
        by_manifest: dict[str, Callable[[], list[str]]] = {
            "package.json": self._npm,
            "pnpm-workspace.yaml": self._pnpm_workspace,
            "pyproject.toml": self._python,
            "Pipfile": lambda: self._differing(lambda entry: entry.table) + self._fields(_FIELDS[lock]),
            "Cargo.toml": self._cargo,
            "go.mod": self._go,
        }
        is_go_sum = manifest.name == "go.mod" and lock in ("go.sum", "go.work.sum")
        if manifest.name in by_manifest and (lock in _FIELDS or is_go_sum):
            return list(dict.fromkeys(by_manifest[manifest.name]()))
        return ["its content"] if manifest.status == "modified" else []

    @lazy
    def _old(self) -> list[ManifestEntry]:
        return old_listing_of(self.manifest, self.change).entries

    @lazy
    def _new(self) -> list[ManifestEntry]:
        return listing_of(self.manifest.doc, self.files).entries

    def _fields(self, paths: str) -> list[str]:
        def values(version: Document) -> list[object]:
            return [to_json(value_at(data_of(version), path), whole=True) or None for path in paths.split()]

        new = values(self.manifest.doc)
        old: list[object] = [None] * len(new)
        with suppress(Unknown):
            old = values(self.manifest.old)
        return [f"its {path}" for path, was, now in zip(paths.split(), old, new, strict=True) if was != now]

    def _differing(self, group: Callable[[ManifestEntry], str | None]) -> list[str]:
        """`group` says under what the lockfile records an entry, or gives None if it does not."""
        old, new = (
            {(each.name, group(each), each.versions, each.details) for each in entries if group(each) is not None}
            for entries in (self._old, self._new)
        )
        return sorted({str(name) for name, *_ in old ^ new})

    def _membership(self, name: str) -> list[str]:
        """For a lockfile that records each member by its folder."""
        manifest, base = self.manifest, self.change.base
        if manifest.dir != self.lockfile.dir:
            return ["the workspace's members"] if manifest.status in ("added", "deleted", "renamed") else []
        with suppress(Unknown):
            if member_globs(base, manifest.dir, name) != member_globs(self.files, manifest.dir, name):
                old, new = (members(files, manifest.dir, name) for files in (base, self.files))
                return ["the workspace's members"] if old != new else []
        return []

    def _npm(self) -> list[str]:
        lock = self.lockfile.name
        text = "" if lock == "bun.lockb" else self._lock_start
        if lock == "yarn.lock" and "__metadata:" not in text:
            return self._classic_yarn() + self._fields(_FIELDS[lock])
        # pnpm records a peer only where it installs one.
        installed = {entry.name for entry in self._new if entry.table != "peerDependencies"}

        def group(entry: ManifestEntry) -> str | None:
            is_peer = entry.table == "peerDependencies"
            installs_peer = entry.name not in installed and "autoInstallPeers: true" in text
            if entry.is_override or (lock == "pnpm-lock.yaml" and is_peer and not installs_peer):
                return None
            return f"{entry.key} {is_peer if lock == 'yarn.lock' else entry.table}"

        named = "" if lock == "pnpm-lock.yaml" else " name"
        return self._membership("package.json") or self._differing(group) + self._fields(_FIELDS[lock] + named)

    @property
    def _lock_start(self) -> str:
        return once(self.files, ("start", self.lockfile.path), lambda: str(self.lockfile.text[:1000]))

    def _classic_yarn(self) -> list[str]:
        """It has one entry for each `name@range`, whoever asks for it."""
        old, new, lock = _yarn_patterns(self._old), _yarn_patterns(self._new), self.lockfile

        def locked() -> set[str]:
            heads = re.findall(r"(?m)^(\S.*):$", lock.text)
            return {pattern.strip('"') for head in heads for pattern in head.split(", ")}

        def wanted() -> set[str]:
            found = {f"{name}@{spec}" for name, spec in re.findall(r'(?m)^    "?([^"\s]+)"? "?(.*?)"?$', lock.text)}
            for folder in (lock.dir, *members(self.files, lock.dir, "package.json")):
                path = posixpath.join(folder, "package.json")
                version = Document.untyped(self.files, path)
                found.update(_yarn_patterns(listing_of(version, self.files).entries))
            return found

        added = (each for each in new.keys() - old if each not in once(self.files, ("locked", lock.path), locked))
        gone = (each for each in old.keys() - new if each not in once(self.files, ("wanted", lock.path), wanted))
        return sorted({*(new[each] for each in added), *(old[each] for each in gone)})

    def _pnpm_workspace(self) -> list[str]:
        # A catalog's entry is recorded only once a member takes it, which changes that member's manifest.
        both = {each.name for each in self._old} & {each.name for each in self._new}
        changed = self._differing(lambda entry: None if entry.is_override or entry.name not in both else entry.table)
        catalogs = table(data_of(self.lockfile.doc), "catalogs").values() if changed else ()
        used = [name for name in changed if any(name in table(catalog) for catalog in catalogs)]
        return self._membership("package.json") + used + self._fields(_PNPM)

    def _python(self) -> list[str]:
        lock = self.lockfile.name
        tables, fields = _TABLES.get(lock, ("",)), _FIELDS[lock]
        if lock != "uv.lock" and self.manifest.dir != self.lockfile.dir:
            # It is recorded as any other package is, without the groups that only its own developers need.
            tables = "project.", "tool.poetry.dependencies"
            fields = _PYTHON + "project.version tool.poetry.version tool.poetry.extras"
        membership = self._membership("pyproject.toml") if lock == "uv.lock" else []
        differing = self._differing(lambda entry: entry.table if entry.table.startswith(tables) else None)
        return membership or differing + self._fields(fields)

    def _cargo(self) -> list[str]:
        """It records the versions that were chosen, so a requirement may change as long as they still meet it."""
        locked = once(self.files, ("crates", self.lockfile.path), lambda: _crates(self.lockfile))
        package = text_at(data_of(self.manifest.doc), "package.name")
        old, new = (
            {each.name: each for each in entries if not each.table.startswith("workspace.")}
            for entries in (self._old, self._new)
        )
        # An inherited entry may go by another name than the package's own.
        keys = {each.key for each in old.values()} & {each.key for each in new.values()}
        inherited = {each.key for each in (*old.values(), *new.values()) if each.is_inherited} & keys
        stale = {name for name in old.keys() ^ new if (new.get(name) or old[name]).key not in inherited}
        asked = {(each.name, each.versions, each.details) for each in self._old}
        origins = {(each.name, each.details, each.is_own) for each in self._old}
        explicit = {each.name for each in self._old if not each.is_inherited}
        for entry in (each for each in self._new if not each.is_inherited):
            is_shared = entry.table.startswith("workspace.")
            chosen = locked.get(("" if is_shared else package, entry.name), [])
            if is_shared and locked and not chosen:
                continue
            is_moved = entry.name in explicit and (entry.name, entry.details, entry.is_own) not in origins
            is_changed = (entry.name, entry.versions, entry.details) not in asked
            if is_moved or (is_changed and not any(cargo.allows(entry.versions, each) for each in chosen)):
                stale.add(entry.name)
        return sorted(map(str, stale)) + self._cargo_fields(package, locked) + self._cargo_members(locked)

    def _cargo_members(self, locked: dict[tuple[str, str], list[str]]) -> list[str]:
        """Members are recorded by name, and one that another depends on is there whether or not it is declared."""
        root, base = self.manifest.dir, self.change.base
        if root != self.lockfile.dir or not self._membership("Cargo.toml"):
            return []
        old, new = (
            {text_at(data_at(files, each, "Cargo.toml"), "package.name") for each in members(files, root, "Cargo.toml")}
            for files in (base, self.files)
        )
        is_stale = any((name, "") not in locked for name in new - old)
        is_stale |= any(("", name) not in locked for name in old - new)
        return ["the workspace's members"] if is_stale else []

    def _cargo_fields(self, package: str, locked: dict[tuple[str, str], list[str]]) -> list[str]:
        paths, data = _FIELDS["Cargo.lock"], data_of(self.manifest.doc)
        shared = text_at(data_at(self.files, self.lockfile.dir, "Cargo.toml"), "workspace.package.version")
        version = (text_at(data, "package.version") or shared) if value_at(data, "package.version") else "0.0.0"
        # A version may move between a member and its root, and stay the same.
        if shared not in locked.get(("", ""), []):
            paths = f"workspace.package.version {paths}"
        if version not in locked.get((package, ""), []):
            paths = f"package.name package.version {paths}"
        return self._fields(paths)

    def _go(self) -> list[str]:
        """A sum that is no longer needed does no harm, and one from any module of a workspace will do."""
        root = root_of(self.files, self.manifest.dir, "go.mod")

        def sums() -> set[tuple[str, str]]:
            paths = [posixpath.join(folder, "go.sum") for folder in (root, *go_folders(self.files, root))]
            paths += [posixpath.join(root, "go.work.sum")] if go_folders(self.files, root) else []
            texts = (Document.untyped(self.files, path).text for path in paths)
            return {pair for text in texts for pair in re.findall(r"(?m)^(\S+) ([^\s/]+)", text)}

        listing = listing_of(self.manifest.doc, self.files)
        replaced = listing.replaced
        old = {(each.name, each.versions) for each in self._old if not each.is_own}
        wanted = (each for each in listing.entries if each.is_override or not (each.is_own or each.name in replaced))
        fresh = {(str(each.name), str(each.versions)) for each in wanted} - old
        return sorted(name for name, _ in (fresh - once(self.files, ("sums", root), sums) if fresh else ()))


def _code(text: str, pattern: str) -> list[str]:
    plain = re.sub(r"(?m)(?:^|\s)#(?!\{).*", "", text).replace("'", '"')
    return [re.sub(r"\s", "", found) for found in re.findall(pattern, plain)]


def _yarn_patterns(entries: Iterable[ManifestEntry]) -> dict[str, str]:
    wanted = (each for each in entries if not each.is_override and each.table != "peerDependencies")
    # A member is linked and not recorded, but a folder that is taken by its path is.
    return {f"{each.key}@{each.details}": str(each.key) for each in wanted if not each.is_own or ":" in each.details}


def _crates(lockfile: File) -> dict[tuple[str, str], list[str]]:
    """The versions in Cargo.lock, by a member's name and a dependency's. "" is for any member, or the member itself."""
    packages = listed(data_of(lockfile.doc), "package")
    versions = {text_at(each, "name"): text_at(each, "version") for each in packages}
    found = defaultdict(list)
    for package in (each for each in packages if "source" not in table(each)):
        # A dependency has its version beside its name only if the name alone is ambiguous.
        pairs = [("", text_at(package, "version"))]
        for name, *rest in (str(each).split() or [""] for each in listed(package, "dependencies")):
            pairs.append((name, rest[0] if rest else versions.get(name, "")))
        for name, version in (pair for pair in pairs if pair[1]):
            found[text_at(package, "name"), name].append(version)
            found["", name].append(version)
    return dict(found)
