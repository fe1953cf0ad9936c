"""Cargo.toml, and the registries and patches in Cargo's own settings."""

from __future__ import annotations

import posixpath
import re

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.packages.listing import Entry, Listing, data_of, is_own_folder, table, text_at
from socratic_gate.evidence.packages.versions import Version
from socratic_gate.evidence.packages.workspaces import cargo_tables

_COMPARATOR = re.compile(r"\s*(<=?|>=?|[~^=]|)\s*((?:\d+\.){0,2}\d+)?(\.?[*xX](?:\.[*xX])*)?(-[\w.-]+)?(?:\+\S+)?\s*")


def read_manifest(version: Document, files: Snapshot) -> Listing:
    data, folder, listing = data_of(version), posixpath.dirname(version.path), Listing()
    for path, specs in cargo_tables(data).items():
        for key, spec in specs.items():
            fields = table(spec) if isinstance(spec, dict) else {"version": spec}
            name, local = text_at(fields, "package") or key, text_at(fields, "path")
            is_own = bool(local) and is_own_folder(folder, local)
            details = " ".join(text_at(fields, each) for each in ("git", "branch", "tag", "rev", "registry")).strip()
            is_inherited = fields.get("workspace") is True
            listing.entries.append(Entry(name, key, path, text_at(fields, "version"), details, is_own, is_inherited))
            if not is_own:
                _add_origin(listing, name, fields)
    _add_patches(listing, data)
    return listing


def read_settings(version: Document, files: Snapshot) -> Listing:
    data, listing = data_of(version), Listing()
    for source in (*table(data, "registries").values(), *table(data, "source").values()):
        for key in ("index", "registry", "git", "local-registry", "directory"):
            if url := text_at(source, key):
                listing.add_registry(url)
    _add_patches(listing, data)
    return listing


def _add_patches(listing: Listing, data: object) -> None:
    for specs in (*table(data, "patch").values(), table(data, "replace")):
        for key, spec in table(specs).items():
            before = len(listing.sources)
            _add_origin(listing, key, spec if isinstance(spec, dict) else {})
            if len(listing.sources) == before:
                listing.add_source(f"an override of {key}", key)


def _add_origin(listing: Listing, name: str, fields: object) -> None:
    for key in ("git", "path", "registry-index"):
        if address := text_at(fields, key):
            listing.add_address(name, address)
    if (registry := text_at(fields, "registry")) and registry != "crates-io":
        listing.add_source(f"the registry {registry} for {name}", registry)


def allows(versions: str, locked: str) -> bool:
    """Whether a requirement of Cargo's admits a version. One that cannot be read admits none."""
    return all(_meets(part, locked) for part in versions.split(","))


def _meets(comparator: str, locked: str) -> bool:
    found = _COMPARATOR.fullmatch(comparator)
    if not found or not found[2]:
        return found is not None
    sign, given = found[1] or ("=" if found[3] else "^"), [int(part) for part in found[2].split(".")]
    ours = [int(part) for part in re.findall(r"\d+", locked)[: len(given)]]
    bound, version = Version(".".join(map(str, [*given, 0, 0][:3])) + (found[4] or "")), Version(locked)
    if sign in ("^", "~"):
        # A caret holds the parts up to the first that is not zero.
        held = 2 if sign == "~" else next((count for count, part in enumerate(given, 1) if part), len(given))
        return ours[:held] == given[:held] and version >= bound
    is_same = version == bound if len(given) == 3 else ours == given
    if is_same:
        return sign in ("=", "<=", ">=")
    return sign in (">", ">=") if version > bound else sign in ("<", "<=")
