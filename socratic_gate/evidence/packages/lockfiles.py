"""Which lockfiles govern a manifest, and what each of them records of it."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TypeVar

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.objects import Entry, Snapshot
from socratic_gate.evidence.packages import python
from socratic_gate.evidence.packages.listing import data_of, folder_at, outwards, text_at
from socratic_gate.evidence.packages.locks import DEPENDENCIES, MEMBERS, Item, Lockfile, plain_at
from socratic_gate.evidence.packages.manifests import listing_of
from socratic_gate.evidence.packages.workspaces import reached_by_path, root_of
from socratic_gate.evidence.unknown import Unknown

T = TypeVar("T")

_READERS = {
    "package-lock.json": "npm.NpmLockfile",
    "npm-shrinkwrap.json": "npm.NpmLockfile",
    "pnpm-lock.yaml": "npm.PnpmLockfile",
    "yarn.lock": "npm.YarnLockfile",
    "uv.lock": "python.UvLockfile",
    "poetry.lock": "python.PoetryLockfile",
    "Cargo.lock": "cargo.CargoLockfile",
    "go.sum": "go.GoLockfile",
    "go.work.sum": "go.GoLockfile",
}
# For a lockfile that does not show what it was made from: the fields that bear on it, beside the dependencies.
_FIELDS = {
    "package.json": "workspaces patchedDependencies trustedDependencies pnpm.patchedDependencies",
    "pnpm-workspace.yaml": "packages patchedDependencies",
    "pyproject.toml": "project.requires-python tool.poetry.dependencies.python tool.poetry.source tool.poetry.extras "
    "tool.pdm.source tool.pdm.resolution",
    "Pipfile": "source requires",
    "Cargo.toml": "package.name package.version patch replace",
    "composer.json": "name version require require-dev conflict replace provide minimum-stability prefer-stable "
    "repositories extra config.platform",
    "pubspec.yaml": "dependencies dev_dependencies dependency_overrides environment",
    ".yarnrc.yml": "",
    "uv.toml": "",
}
# These manifests are programs, so the most that can be compared is the text that may bear on the lockfile.
_CODE = {"Gemfile": r"\S.*\S|\S", "mix.exs": r"\{\s*:\w+\s*,[^{}]*\}"}


def governing(files: Snapshot, path: str, names: Sequence[str]) -> list[str]:
    """The paths of a manifest's lockfiles, among those with these names."""

    def found_in(folder: str) -> list[str]:
        found = [path for name in names if files.file(path := posixpath.join(folder, name))]
        # Where a project names its package manager, another one's lockfile is a stray that no install reads.
        if len(found) > 1 and manifest == "package.json":
            with suppress(Unknown):
                named = text_at(data_of(Document.untyped(files, posixpath.join(folder, manifest))), "packageManager")
                own = ("package-", "npm-") if named.startswith("npm@") else named.partition("@")[0]
                return [path for path in found if posixpath.basename(path).startswith(own)] or found
        return found

    folder, manifest = posixpath.split(path)
    # Of go.sum and go.work.sum, only the first is the module's own.
    beside = found_in(folder)[: 1 if manifest == "go.mod" else None]
    # Cargo and uv pass over a lockfile that a member has of its own.
    is_root_first = manifest in ("Cargo.toml", "pyproject.toml")
    if beside and not is_root_first:
        return beside
    above = [each for each in outwards(folder) if each != folder and found_in(each)]
    if not above and manifest != "Cargo.toml":
        return beside
    root = root_of(files, folder, manifest)
    found = found_in(root)[-1:] if manifest == "go.mod" else found_in(root) or beside
    if is_root_first:
        taken = reached_by_path if manifest == "Cargo.toml" else python.folders_taken
        found += [path for each in above if each != root and folder in taken(files, each) for path in found_in(each)]
    return found


class ManifestChange:
    """A manifest and one of its lockfiles, of which a change may touch either or both."""

    def __init__(self, manifest: File, lockfile: File, change: Change) -> None:
        self.manifest, self.lockfile, self.change = manifest, lockfile, change

    def unrecorded(self) -> list[str]:
        """Where the two disagree, and did not before."""
        manifest = self.manifest
        is_settings = manifest.name in ("pnpm-workspace.yaml", ".yarnrc.yml", "uv.toml")
        if manifest.delta.new is None and manifest.dir == self.lockfile.dir and not is_settings:
            return []
        if self.lockfile.name in _READERS:
            old, new = self.change.memo.once((Lockfile, self.lockfile.path), self._readers)
            if manifest.name not in (new.manifest_name, new.settings_name):
                return ["its content"] if manifest.status == "modified" else []
            if self._can_compare(new, manifest.dir, may_be_broken=not self._is_rewritten()):
                found = list(dict.fromkeys(self._new_gaps(old, new)))
                return (self._edits() or found) if found == [DEPENDENCIES] else found
        return [] if self._is_rewritten() else self._edits()

    def _readers(self) -> tuple[Lockfile, Lockfile]:
        module, name = _READERS[self.lockfile.name].split(".")
        kind = getattr(import_module(f"{__package__}.locks.{module}"), name)
        return kind(self.change.base, self.lockfile.delta.old_path), kind(self.change.head, self.lockfile.path)

    def _can_compare(self, lockfile: Lockfile, folder: str, may_be_broken: bool) -> bool:
        try:
            return lockfile.shows(folder)
        except Unknown:
            # A lockfile that was broken already is no fault of this change.
            if not may_be_broken:
                raise
            return False

    def _is_rewritten(self) -> bool:
        """Whether it changes in more than white space."""
        path, new, _, old = self.lockfile.delta

        def ink(entry: Entry | None) -> bytes:
            return self.change.head.objects.content(path, entry).translate(None, b" \t\r\n")

        return new != old and self.change.memo.once(("rewritten", path), lambda: ink(new) != ink(old))

    def _new_gaps(self, old: Lockfile, new: Lockfile) -> list[str]:
        def named(folder: str) -> list[str]:
            # The lockfile may have moved, with its workspace.
            was = folder_at(old.root, new.relative(folder))
            names = new.names(folder) | _or_empty(lambda: old.names(was))
            if (gaps := new.gaps(folder, names)) and self._can_compare(old, was, may_be_broken=True):
                gaps -= _or_empty(lambda: old.gaps(was, names))
            if not gaps and new.has_manifest(folder) and old.has_manifest(was):
                gaps = _unfollowed(old, was, new, folder)
            place = "" if folder == self.manifest.dir else f" for {folder}"
            return sorted(f"{name}{place}" for name, _ in gaps)

        return [name for folder in self._folders(old, new) for name in named(folder)]

    def _folders(self, old: Lockfile, new: Lockfile) -> list[str]:
        """The root answers for the members that the change leaves alone, since they take settings from it."""
        manifest, base, head = self.manifest, self.change.base, self.change.head

        def is_changed(folder: str, name: str = new.manifest_name) -> bool:
            return base.file(path := posixpath.join(folder, name)) != head.file(path)

        def is_left_to_root(folder: str) -> bool:
            lockfiles = governing(head, posixpath.join(folder, new.manifest_name), [self.lockfile.name])
            return not is_changed(folder) if self.lockfile.path in lockfiles else not lockfiles

        if manifest.dir != new.root:
            return [manifest.dir]
        is_about_settings = is_changed(new.root, new.settings_name) and not is_changed(new.root)
        if is_about_settings != (manifest.name == new.settings_name):
            return []
        members = set(new.members())
        if old.root == new.root and (is_about_settings or is_changed(new.root)):
            members |= _or_empty(lambda: set(old.members()))
        return [new.root, *filter(is_left_to_root, sorted(members - {new.root}))]

    def _edits(self) -> list[str]:
        """What the change does to the manifest that a lockfile would record."""
        manifest = self.manifest
        if manifest.name in _CODE:
            old, new = (_code(text, _CODE[manifest.name]) for text in (manifest.old_text, manifest.text))
            return [DEPENDENCIES] if old != new else []
        if manifest.name not in _FIELDS:
            return ["its content"] if manifest.status == "modified" else []
        was = _or_empty(lambda: self._recorded(manifest.old, self.change.base))
        return sorted({str(name) for name, _ in was ^ self._recorded(manifest.doc, self.change.head)})

    def _recorded(self, version: Document, files: Snapshot) -> set[Item]:
        name = self.manifest.name
        items = _fields(data_of(version), _FIELDS[name])
        if name in ("composer.json", "pubspec.yaml"):
            return items
        if name == "package.json" and version.entry:
            items |= {MEMBERS} if self.manifest.dir != self.lockfile.dir else set()
            items |= _fields(data_of(version), "name version" if self.lockfile.name.endswith(".json") else "")
        unrecorded = ["build-system.", "tool.hatch."]
        if self.manifest.dir != self.lockfile.dir and self.lockfile.name in ("poetry.lock", "pdm.lock"):
            # It is recorded as any other package is, without the groups that only its own developers need.
            unrecorded += ["dependency-groups.", "tool.poetry.group.", "tool.poetry.dev-", "tool.pdm."]
            items |= _fields(data_of(version), "project.version tool.poetry.version")
        entries = (each for each in listing_of(version, files).entries if not each.table.startswith(tuple(unrecorded)))
        return items | {(each.name, (each.table, each.versions, each.details)) for each in entries}


def _unfollowed(old: Lockfile, old_folder: str, new: Lockfile, folder: str) -> set[Item]:
    """What changes only in the manifest. Where both change, only the package manager can tell if they do so alike."""
    before = {}
    with suppress(Unknown):
        before = old.respelt(old_folder)
    return {
        (name, "")
        for name, now in new.respelt(folder).items()
        if name in before and now.held == before[name].held and now.asked not in (before[name].asked, now.held)
    }


def _fields(data: object, paths: str) -> set[Item]:
    values = {path: plain_at(data, path) for path in paths.split()}
    return {(f"its {path}", json.dumps(value, sort_keys=True)) for path, value in values.items() if value}


def _or_empty(read: Callable[[], set[T]]) -> set[T]:
    """An old version that cannot be read counts as empty, so that the change that mends it can be judged."""
    with suppress(Unknown):
        return read()
    return set()


def _code(text: str, pattern: str) -> list[str]:
    plain = re.sub(r"(?m)(?:^|\s)#(?!\{).*", "", text).replace("'", '"')
    return [re.sub(r"\s", "", found) for found in re.findall(pattern, plain)]
