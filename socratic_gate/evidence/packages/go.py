"""go.mod, and the replacements in go.work."""

from __future__ import annotations

import posixpath

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.packages.listing import (
    ManifestEntry,
    PackageList,
    data_at,
    data_of,
    folder_at,
    is_own_folder,
    outwards,
    table,
    text_at,
)
from socratic_gate.evidence.packages.workspaces import go_directives, go_folders, once, root_of
from socratic_gate.evidence.plain import as_text


def read_manifest(version: Document, files: Snapshot) -> PackageList:
    folder, listing = posixpath.dirname(version.path), PackageList()
    root = root_of(files, folder, "go.mod")
    used = once(files, ("modules", root), lambda: {_module_in(files, each) for each in go_folders(files, root)})
    own = _add_replacements(listing, version, files)
    for name, wanted in table(data_of(version), "require").items():
        listing.entries.append(
            ManifestEntry(name, name, "require", as_text(wanted), is_own=name in own or name in used)
        )
    return listing


def read_workspace(version: Document, files: Snapshot) -> PackageList:
    listing = PackageList()
    _add_replacements(listing, version, files)
    return listing


def modules_seen_from(folder: str, files: Snapshot) -> dict[str, str | None]:
    """The modules that code in a folder may import, each with its own folder, or None if it is fetched."""

    def find(home: str) -> dict[str, str | None]:
        root = root_of(files, home, "go.mod")
        modules: dict[str, str | None] = dict.fromkeys(table(data_at(files, home, "go.mod"), "require"))
        for place, name in ((home, "go.mod"), (root, "go.work")):
            for words in go_directives(Document.untyped(files, posixpath.join(place, name)), "replace"):
                if words[-2:-1] == ["=>"] and is_own_folder(place, words[-1]):
                    modules[words[0]] = folder_at(place, words[-1])
        used = go_folders(files, root)
        return modules | {_module_in(files, each): each for each in (*(used if home in used else ()), home)}

    home = next((each for each in outwards(folder) if files.exists(posixpath.join(each, "go.mod"))), None)
    return {} if home is None else once(files, ("imported modules", home), lambda: find(home))


def _module_in(files: Snapshot, folder: str) -> str:
    return text_at(data_at(files, folder, "go.mod"), "module")


def _add_replacements(listing: PackageList, version: Document, files: Snapshot) -> set[str]:
    """Gives the modules that are replaced by a module of this repository."""
    folder = posixpath.dirname(version.path)
    own: set[str] = set()
    for words in (words for words in go_directives(version, "replace") if "=>" in words[:-1]):
        name, (target, *wanted) = words[0], words[words.index("=>") + 1 :]
        if not wanted and is_own_folder(folder, target) and _module_in(files, folder_at(folder, target)):
            own.add(name)
            continue
        listing.elsewhere.add(name)
        listing.add_source(f"an override of {name}" if target == name else f"{target} for {name}", name)
        if wanted:
            listing.entries.append(ManifestEntry(target, name, "replace", wanted[0], is_override=True))
    return own
