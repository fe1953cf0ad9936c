"""What a manifest asks for, in the same terms for every package manager."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from socratic_gate.evidence.data.content import content_of
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.git.objects import Snapshot, folders_of
from socratic_gate.evidence.plain import as_text, misfit
from socratic_gate.evidence.unknown import Unknown

_DEFAULT_REGISTRY = re.compile(
    r"(?:sparse\+)?https://(?:registry\.(?:npmjs\.org|yarnpkg\.com)|pypi\.(?:python\.)?org/simple|index\.crates\.io"
    r"|repo(?:1\.maven|\.maven\.apache)\.org/maven2)"
)
_ARCHIVE = re.compile(r"\.(?:whl|zip|tgz|tar(?:\.\w+)?)$")


class ManifestEntry(NamedTuple):
    # The package's real name, and the text that stands for it in the file, which may be an alias.
    name: str
    key: str
    table: str
    # The versions that it allows, and all else that tells it from another entry for the same package.
    versions: str = ""
    details: str = ""
    # A package of this repository.
    is_own: bool = False
    # It takes its version from the root of its workspace, which has an entry of its own.
    is_inherited: bool = False
    # It sets the version of a package that something else asks for.
    is_override: bool = False
    # The name under which it is installed, if that is another.
    alias: str = ""

    @property
    def package(self) -> str:
        """Its name, which for a Go module is the same at every major version."""
        is_go = self.table in ("require", "replace")
        return re.sub(r"/v\d+$|(?<=^gopkg\.in/)(.*)\.v\d+$", r"\1", self.name) if is_go else self.name

    @property
    def is_fetched(self) -> bool:
        return not (self.is_own or self.is_inherited)


class PackageList:
    def __init__(self) -> None:
        self.entries: list[ManifestEntry] = []
        # Each in words, and standing where the file names it.
        self.sources: list[str] = []
        # The packages that it takes from somewhere other than the usual registry.
        self.elsewhere: set[str] = set()

    def add_source(self, words: str, at: str) -> None:
        self.sources.append(standing_at(words, at))

    def add_registry(self, url: object, scope: str = "") -> None:
        address = _without_password(as_text(url)).rstrip("/")
        if not _DEFAULT_REGISTRY.fullmatch(address):
            self.add_source(f"the registry {address}" + (f" for {scope}" if scope else ""), as_text(url))

    def add_named_registry(self, name: str, registry: str) -> None:
        self.elsewhere.add(name)
        self.add_source(f"the registry {registry} for {name}", registry)

    def add_address(self, name: str, address: str) -> None:
        """Another branch or commit of the same repository is the same source."""
        self.elsewhere.add(name)
        plain = _without_password(address).partition("#")[0]
        if plain.startswith(("git+", "hg+", "svn+", "bzr+")):
            plain = re.sub(r"(://[^/]*/[^@]*)@.*", r"\1", plain).removeprefix("git+")
        plain = plain.rstrip("/").removesuffix(".git")
        self.add_source(f"{plain} for {name}" if name else plain, address)


def _without_password(address: str) -> str:
    return re.sub(r"://[^/@]*@", "://", address, count=1)


def standing_at(text: str, at: str) -> str:
    return at.rewritten(text, [(len(text), 0, len(at))]) if isinstance(at, Excerpt) else text


def data_of(version: Document) -> object:
    try:
        return content_of(version).only_document("keep one")
    except Unknown as unknown:
        if unknown.kind != "absent":
            raise
        return {}


def data_at(files: Snapshot, *parts: str) -> object:
    """The data of a file, which is empty if there is no such file."""
    path = posixpath.join(*parts)
    return data_of(Document.untyped(files, path))


def value_at(data: object, path: str) -> object:
    """What a dotted path leads to, or None."""
    for key in path.split(".") if path else ():
        data = table(data).get(key)
    return data


def table(data: object, path: str = "") -> dict[str, object]:
    value = value_at(data, path)
    if value and not isinstance(value, dict):
        raise misfit(value, "a mapping", "write it as the package manager expects")
    return value if isinstance(value, dict) else {}


def listed(data: object, path: str = "") -> list[object]:
    """A list's items. A single value counts as a list of one."""
    value = value_at(data, path)
    return value if isinstance(value, list) else [] if value is None else [value]


def text_at(data: object, path: str) -> str:
    value = value_at(data, path)
    return value if isinstance(value, str) else ""


def folder_at(folder: str, path: str) -> str:
    """Where a relative path leads, from the repository's root. The root itself is empty."""
    found = posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
    return "" if found == "." else found


def is_own_folder(folder: str, path: str) -> bool:
    """Whether a path leads to a folder of this repository, rather than to an archive or outside."""
    if re.match(r"[/\\~$]|[\w+.@-]+:", path) or _ARCHIVE.search(path):
        return False
    return folder_at(folder, path).partition("/")[0] != ".."


def outwards(folder: str) -> Iterator[str]:
    """A folder and those that hold it, nearest first."""
    yield from reversed(folders_of(f"{folder}/.")) if folder else ()
    yield ""
