"""Cargo.lock, which has the versions that were chosen. A requirement may change as long as they still meet it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from socratic_gate.evidence.packages.listing import data_at, data_of, listed, table, text_at, value_at
from socratic_gate.evidence.packages.locks import Item, Lockfile, Respelt, plain_at
from socratic_gate.evidence.packages.versions import allows
from socratic_gate.evidence.packages.workspaces import cargo_tables, reached_by_path, root_of
from socratic_gate.structs import lazy


class _Crate(NamedTuple):
    name: str
    # A version and its source in the lockfile; a range and the start of a source in a manifest.
    version: str
    source: str


def _source(text: str) -> str:
    """A manifest has only a nickname for a registry other than crates.io."""
    address, _, revision = unquote(text).partition("#")[0].partition("?")
    if not address.startswith("git+"):
        is_other = address.startswith(("registry+", "sparse+")) and "crates.io" not in address
        return address and ("another registry" if is_other else "crates.io")
    return f"{address.rstrip('/').removesuffix('.git').lower()}?{revision}"


def _crate(key: str, spec: object) -> _Crate:
    spec = spec if isinstance(spec, dict) else {"version": spec}
    is_other = text_at(spec, "registry") not in ("", "crates-io")
    source = "" if text_at(spec, "path") else "another registry" if is_other else "crates.io"
    if address := text_at(spec, "git"):
        revision = "".join(f"{kind}={text_at(spec, kind)}" for kind in ("branch", "tag", "rev") if kind in spec)
        source = _source(f"git+{address}?{revision}")
    return _Crate(str(text_at(spec, "package") or key), str(text_at(spec, "version")), source)


class CargoLockfile(Lockfile):
    manifest_name = "Cargo.toml"

    @lazy
    def _packages(self) -> dict[str, list[object]]:
        found = defaultdict(list)
        for package in listed(data_of(self.version), "package"):
            found[str(text_at(package, "name"))].append(package)
        return dict(found)

    @lazy
    def _own(self) -> dict[str, object]:
        return {name: each for name, alike in self._packages.items() for each in alike if "source" not in table(each)}

    def shows(self, folder: str) -> bool:
        return bool(self._packages)

    def members(self) -> list[str]:
        return sorted(reached_by_path(self.files, self.root) - {self.root})

    def gaps(self, folder: str, names: set[str]) -> set[Item]:
        data, is_member = self.manifest(folder), self.is_member(folder)
        name = text_at(data, "package.name")
        unused = listed(data_of(self.version), "patch.unused")
        patches = self._patches if folder == self.root else ()
        gaps: set[Item] = {(each.name, each) for each in patches if not self._is_among(each, unused)}
        gaps |= self._orphans if folder == self.root or not name else set()
        if not name or not (is_member or name in self._own):
            return gaps
        if name not in self._own:
            return gaps | {("its name", str(name))}
        shared = text_at(self._workspace_of(folder), "package.version")
        version = (text_at(data, "package.version") or shared) if value_at(data, "package.version") else "0.0.0"
        if version != text_at(self._own[name], "version"):
            gaps.add(("its version", str(version)))
        asked, held = dict(self._asked(folder)), list(self._held(self._own[name]))
        # Of a crate that is no member, only what is always needed is sure to be there.
        needed = (crate for crate, is_always in asked.items() if is_member or is_always)
        gaps |= {(each.name, each) for each in needed if not any(self._meets(each, locked) for locked in held)}
        extra = {each for each in held if not any(self._meets(wanted, each) for wanted in asked)}
        return gaps | {(each.name, each) for each in extra if not self._is_gone(each) or self._orphans}

    def _workspace_of(self, folder: str) -> object:
        return table(self.manifest(root_of(self.files, folder, self.manifest_name)), "workspace")

    def _asked(self, folder: str) -> Iterator[tuple[_Crate, bool]]:
        shared = table(self._workspace_of(folder), "dependencies")
        for path, specs in cargo_tables(self.manifest(folder)).items():
            for key, spec in specs.items() if not path.startswith("workspace.") else ():
                own = spec if isinstance(spec, dict) else {}
                is_always = not (own.get("optional") or path.rpartition(".")[2].startswith("dev"))
                yield _crate(key, shared.get(key) if own.get("workspace") else spec), is_always

    def _held(self, package: object) -> Iterator[_Crate]:
        # A dependency has its version, and then its source, only as far as the name alone is ambiguous.
        for name, *rest in (str(each).split() or [""] for each in listed(package, "dependencies")):
            for each in self._packages.get(name, ()):
                version, source = str(text_at(each, "version")), text_at(each, "source")
                if rest[:1] in ([], [version]) and (not rest[1:] or (source and source.startswith(rest[1][1:-1]))):
                    yield _Crate(name, version, _source(source))

    def _meets(self, asked: _Crate, held: _Crate) -> bool:
        sources = (asked.source, *(each.source for each in self._patches if each.name == asked.name))
        return (
            asked.name == held.name and held.source in sources and allows(asked.version, held.version, "^") is not False
        )

    @lazy
    def _patches(self) -> set[_Crate]:
        holders = (self.manifest(self.root), data_at(self.files, self.root, ".cargo/config.toml"))
        tables = (table(each) for data in holders for each in table(data, "patch").values())
        return {_crate(key, spec) for each in tables for key, spec in each.items()}

    def _is_among(self, patch: _Crate, others: Iterable[object] = ()) -> bool:
        packages = (*self._packages.get(patch.name, ()), *others)
        return any((text_at(each, "name"), _source(text_at(each, "source"))) == patch[::2] for each in packages)

    @lazy
    def _live(self) -> dict[str, str]:
        """The folders of the workspace's own crates, by name."""
        return {str(text_at(self.manifest(each), "package.name")): each for each in (self.root, *self.members())}

    def _is_gone(self, crate: _Crate) -> bool:
        return not crate.source and crate.name not in self._live

    @lazy
    def _orphans(self) -> set[Item]:
        """Cargo passes over a local crate that is gone, but not over the crates that only it needed."""
        if not (gone := self._own.keys() - self._live - {each.name for each in self._patches}):
            return set()
        reached = {_Crate(name, text_at(each, "version"), "") for name, each in self._own.items() if name in self._live}
        gone -= {crate.name for folder in self._live.values() for crate, _ in self._asked(folder)}
        waiting = list(reached)
        for crate in waiting:
            for package in (each for each in self._packages[crate.name] if text_at(each, "version") == crate.version):
                is_ours = not crate.source and crate.name in self._live
                fresh = {each for each in self._held(package) if not (is_ours and each.name in gone)} - reached
                reached |= fresh
                waiting += fresh
        needs = (each for name in gone for each in self._held(self._own[name]) if each.source)
        return {(each.name, "unused") for each in needs if each not in reached}

    def respelt(self, folder: str) -> dict[str, Respelt]:
        """A patch that is in use cannot go unnoticed, though only the registry knows what would take its place."""
        if folder != self.root:
            return {}
        whole = self.version.text.split()
        return {
            "its replace": Respelt(plain_at(self.manifest(folder), "replace") or None, whole),
            "its patch": Respelt(set(filter(self._is_among, self._patches)), whole),
        }
