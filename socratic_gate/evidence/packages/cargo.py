"""Cargo.toml, and the registries and patches in Cargo's own settings."""

from __future__ import annotations

import posixpath

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.packages.listing import ManifestEntry, PackageList, data_of, is_own_folder, table, text_at
from socratic_gate.evidence.packages.workspaces import cargo_tables


def read_manifest(version: Document, files: Snapshot) -> PackageList:
    data, folder, listing = data_of(version), posixpath.dirname(version.path), PackageList()
    for path, specs in cargo_tables(data).items():
        for key, spec in specs.items():
            fields = table(spec) if isinstance(spec, dict) else {"version": spec}
            name, local = text_at(fields, "package") or key, text_at(fields, "path")
            is_own = bool(local) and is_own_folder(folder, local)
            details = " ".join(text_at(fields, each) for each in ("git", "branch", "tag", "rev", "registry")).strip()
            is_inherited = fields.get("workspace") is True
            listing.entries.append(
                ManifestEntry(name, key, path, text_at(fields, "version"), details, is_own, is_inherited)
            )
            if not is_own:
                _add_origin(listing, name, fields)
    _add_patches(listing, data)
    return listing


def read_settings(version: Document, files: Snapshot) -> PackageList:
    data, listing = data_of(version), PackageList()
    for source in (*table(data, "registries").values(), *table(data, "source").values()):
        for key in ("index", "registry", "git", "local-registry", "directory"):
            if url := text_at(source, key):
                listing.add_registry(url)
    _add_patches(listing, data)
    return listing


def _add_patches(listing: PackageList, data: object) -> None:
    for specs in (*table(data, "patch").values(), table(data, "replace")):
        for key, spec in table(specs).items():
            before = len(listing.sources)
            _add_origin(listing, key, spec if isinstance(spec, dict) else {})
            if len(listing.sources) == before:
                listing.add_source(f"an override of {key}", key)


def _add_origin(listing: PackageList, name: str, fields: object) -> None:
    for key in ("git", "path", "registry-index"):
        if address := text_at(fields, key):
            listing.add_address(name, address)
    if (registry := text_at(fields, "registry")) and registry != "crates-io":
        listing.add_named_registry(name, registry)
