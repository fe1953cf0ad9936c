"""pom.xml. A package's name is `groupId:artifactId`."""

from __future__ import annotations

import posixpath
import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.packages.listing import (
    ManifestEntry,
    PackageList,
    data_at,
    folder_at,
    listed,
    table,
    text_at,
)
from socratic_gate.evidence.packages.workspaces import once
from socratic_gate.evidence.unknown import Unknown

_ASKING = (
    "parent",
    "dependencies.dependency",
    "dependencyManagement.dependencies.dependency",
    "build.extensions.extension",
    "reporting.plugins.plugin",
    *(
        f"build.{plugins}.plugin{below}"
        for plugins in ("plugins", "pluginManagement.plugins")
        for below in ("", ".dependencies.dependency")
    ),
)
_PROPERTY = re.compile(r"\$\{([^}]*)\}")
_MOST_NESTED_PROPERTIES = 5


def _elements(element: object, path: str) -> list[object]:
    found = [element]
    for name in path.split("."):
        found = [child for each in found for child in listed(each, name)]
    return found


def _text(element: object, path: str) -> str:
    return next((text_at(each, "#text") for each in _elements(element, path)), "")


class _Pom:
    def __init__(self, files: Snapshot, path: str) -> None:
        self.files, self.path = files, path
        self.project = table(data_at(files, path))
        # A profile has the same tables as the project.
        self.holders = [self.project, *_elements(self.project, "profiles.profile")]
        self.group = _text(self.project, "groupId") or _text(self.project, "parent.groupId")
        self.name = f"{self.group}:{_text(self.project, 'artifactId')}"
        self.properties = once(files, ("maven properties", path), self._properties)

    def _properties(self) -> dict[str, str]:
        tables = (table(each) for holder in reversed(self.holders) for each in _elements(holder, "properties"))
        return {
            str(key): text_at(listed(each[key])[-1], "#text") for each in tables for key in each if key[0] not in "@#"
        }

    def _at(self, relative: str) -> _Pom | None:
        path = folder_at(posixpath.dirname(self.path), relative)
        path = path if self.files.file(path) else posixpath.join(path, "pom.xml")
        # One that cannot be read is reported as itself.
        with suppress(Unknown):
            return _Pom(self.files, path) if self.files.file(path) else None
        return None

    def lineage(self) -> list[_Pom]:
        """Itself, and those of its ancestors that are in the repository."""
        found = [self]
        for pom in found:
            parent = pom._at(_text(pom.project, "parent.relativePath") or "..")
            is_named = parent and parent.name.endswith(":" + _text(pom.project, "parent.artifactId"))
            found += [parent] if parent and is_named and all(parent.path != each.path for each in found) else []
        return found

    def build(self) -> dict[str, str]:
        """By their paths, its own name and those of its modules at any depth."""

        def find() -> dict[str, str]:
            found, waiting = {self.path: self.name}, [self]
            for pom in waiting:
                for module in (each for holder in pom.holders for each in _elements(holder, "modules.module")):
                    if (child := pom._at(text_at(module, "#text"))) and child.path not in found:
                        found[child.path] = child.name
                        waiting.append(child)
            return found

        return once(self.files, ("maven modules", self.path), find)

    def entries(self) -> Iterator[tuple[ManifestEntry, str]]:
        """Each with its version as it is written."""
        groups = {"project.groupId": self.group, "project.parent.groupId": _text(self.project, "parent.groupId")}
        properties = ChainMap(*(pom.properties for pom in self.lineage()), groups)

        def filled(text: str) -> str:
            for _ in range(_MOST_NESTED_PROPERTIES):
                text = _PROPERTY.sub(lambda found: properties.get(found[1], found[0]), text)[:1000]
            return text

        for path in _ASKING:
            for element in (each for holder in self.holders for each in _elements(holder, path)):
                group = _text(element, "groupId") or ("org.apache.maven.plugins" if path.endswith("plugin") else "")
                key, version = _text(element, "artifactId"), _text(element, "version")
                # A managed version installs nothing, though an imported list of them is itself fetched.
                is_managed = "Management" in path and _text(element, "scope") != "import"
                name, holder = filled(f"{group}:{key}"), path.rpartition(".")[0] or path
                yield ManifestEntry(name, key, holder, filled(version), is_override=is_managed), version


def read_manifest(version: Document, files: Snapshot) -> PackageList:
    pom, listing = _Pom(files, version.path), PackageList()
    lineage = pom.lineage()
    # The build may be gathered by a file above that is no parent.
    tops = (lineage[-1], lineage[-1]._at(".."), pom)
    own = {name for top in tops if top for name in top.build().values()} | {each.name for each in lineage}
    entries = [entry for entry, _ in pom.entries()]
    # A property sets the version for the modules that use it.
    for module in (_Pom(files, path) for path in pom.build() if path != pom.path and pom.properties):
        for entry, written in module.entries():
            found = _PROPERTY.fullmatch(written)
            if found and found[1] in pom.properties and found[1] not in module.properties:
                entries.append(entry._replace(key=pom.properties[found[1]], table="properties", is_override=True))
    listing.entries = list(
        {(*each[:1], *each[2:]): each._replace(is_own=each.name in own) for each in entries}.values()
    )
    for path in ("repositories.repository", "pluginRepositories.pluginRepository"):
        for repository in (each for holder in pom.holders for each in _elements(holder, path)):
            listing.add_registry(_text(repository, "url"))
    return listing
