"""Lockfiles that show what they were made from, so that a manifest can be held against them."""

from __future__ import annotations

import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from socratic_gate.evidence.data.content import ParsedData
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Snapshot, from_folder
from socratic_gate.evidence.packages.listing import ManifestEntry, data_at, table, value_at
from socratic_gate.evidence.packages.manifests import listing_of
from socratic_gate.evidence.packages.workspaces import members, root_of
from socratic_gate.evidence.plain import to_json
from socratic_gate.syntax.data.formats import FORMATS

# What a finding calls something, and all that tells it from another of that name.
Item = tuple[str, object]

MEMBERS: Item = "the workspace's members", ""
# For a difference that cannot be traced to one dependency.
DEPENDENCIES = "its dependencies"


class Respelt(NamedTuple):
    """What a manifest asks for, and the part of the lockfile that has it in the package manager's own form."""

    asked: object
    held: object


class Lockfile(ABC):
    """One lockfile, with the manifests of the same snapshot."""

    manifest_name: str
    # The file beside the root's manifest that has settings for the whole workspace.
    settings_name = ""

    def __init__(self, files: Snapshot, path: str) -> None:
        self.files, self.root = files, posixpath.dirname(path)
        self.version = Document.untyped(files, path)

    @abstractmethod
    def shows(self, folder: str) -> bool:
        """Whether its format is one that shows what the manifest in this folder asked for."""

    @abstractmethod
    def gaps(self, folder: str, names: set[str]) -> set[Item]:
        """What only one of it and a manifest has. `names` are to be followed through the whole lockfile."""

    def names(self, folder: str) -> set[str]:
        return set()

    def respelt(self, folder: str) -> dict[str, Respelt]:
        """What it may record in a form that only the package manager can compare, such as a checksum."""
        return {}

    def members(self) -> list[str]:
        return members(self.files, self.root, self.manifest_name)

    def has_manifest(self, folder: str) -> bool:
        return self.files.file(posixpath.join(folder, self.manifest_name)) is not None

    def is_member(self, folder: str) -> bool:
        is_inside = folder == self.root or root_of(self.files, folder, self.manifest_name) == self.root
        return is_inside and self.has_manifest(folder)

    def relative(self, folder: str) -> str:
        return from_folder(self.root, folder) or "."

    def manifest(self, folder: str) -> object:
        return data_at(self.files, folder, self.manifest_name)

    def entries(self, folder: str, name: str = "") -> list[ManifestEntry]:
        version = Document.untyped(self.files, posixpath.join(folder, name or self.manifest_name))
        return listing_of(version, self.files).entries

    def documents_without(self, pattern: str, format: str) -> list[dict[str, object]]:
        """Most of a lockfile says nothing about manifests, and is slow to parse."""
        text = self.version.text
        kept = text.rewritten(re.sub(pattern, lambda found: "\n" * found[0].count("\n"), text, flags=re.M), [])
        return [table(each) for each in ParsedData(kept, FORMATS[format], self.version.path).documents] or [{}]


def differing(asked: Mapping[str, object], held: Mapping[str, object]) -> set[Item]:
    pairs = ((name, asked.get(name) or None, held.get(name) or None) for name in {*asked, *held})
    return {(name, repr((one, other))) for name, one, other in pairs if one != other}


def plain_at(data: object, path: str) -> object:
    return to_json(value_at(data, path), whole=True)
