"""package.json, and the files in which npm, Yarn, pnpm and Bun keep registries, catalogs and overrides."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.packages.listing import (
    ManifestEntry,
    PackageList,
    data_at,
    data_of,
    is_own_folder,
    table,
    text_at,
    value_at,
)
from socratic_gate.evidence.packages.workspaces import members, once, root_of
from socratic_gate.evidence.plain import as_text
from socratic_gate.evidence.unknown import Unknown

TABLES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_ALIAS = re.compile(r"npm:(@?[^@\d^~<>=*][^@]*|\d[\w.-]*(?=@))(?:@(.*))?")
_PATH = re.compile(r"(?:file|link|portal):(.*)|(\.\.?(?:/.*)?)")


def read_manifest(version: Document, files: Snapshot) -> PackageList:
    """It reads pnpm-workspace.yaml and .yarnrc.yml, which have the same tables of catalogs and overrides."""
    data, folder, listing = data_of(version), posixpath.dirname(version.path), PackageList()
    tables = {name: table(data, name) for name in TABLES}
    for holder in (data, value_at(data, "workspaces")):
        if isinstance(holder, dict):
            tables |= {f"catalogs.{name}": catalog for name, catalog in catalogs_in(holder).items()}
    for path in ("packageExtensions", "pnpm.packageExtensions"):
        tables |= {f"{path}.{name}": table(each, "dependencies") for name, each in table(data, path).items()}
    for path in ("configDependencies", "pnpm.configDependencies"):
        # A version there may have its checksum after it, or stand in a mapping with one.
        specs = {
            key: text_at(each, "integrity") if isinstance(each, dict) else each
            for key, each in table(data, path).items()
        }
        tables[path] = {key: as_text(spec).partition("+")[0] for key, spec in specs.items()}
    own = _own_names(files, root_of(files, folder, "package.json"))
    for name, specs in tables.items():
        for key, spec in specs.items():
            listing.entries.append(_entry(listing, folder, own, ManifestEntry(key, key, name), as_text(spec or "")))
    for name in ("overrides", "resolutions", "pnpm.overrides"):
        _add_overrides(listing, folder, name, table(data, name), "")
    if not version.path.endswith(".json"):
        scopes = {f"@{name}": text_at(each, "npmRegistryServer") for name, each in table(data, "npmScopes").items()}
        _add_registries(listing, {"": value_at(data, "registry") or value_at(data, "npmRegistryServer"), **scopes})
        _add_registries(listing, table(data, "registries"))
    return listing


def _add_registries(listing: PackageList, by_scope: Mapping[str, object]) -> None:
    for scope, registry in by_scope.items():
        if "://" in scope:
            listing.add_registry(scope)
        elif url := text_at(registry, "url") if isinstance(registry, dict) else registry:
            listing.add_registry(url, "" if scope == "default" else scope)


def catalogs_in(data: object) -> dict[str, dict[str, object]]:
    return {"default": table(data, "catalog")} | {name: table(each) for name, each in table(data, "catalogs").items()}


def _own_names(files: Snapshot, root: str) -> set[str]:
    def find() -> set[str]:
        names = set()
        for folder in members(files, root, "package.json"):
            # A member that cannot be read is reported as itself, and not with each of the others.
            with suppress(Unknown):
                names.add(text_at(data_at(files, folder, "package.json"), "name"))
        return names

    return once(files, ("npm names", root), find)


def path_in(spec: str) -> str:
    """The path that stands in place of a version, if one does."""
    found = _PATH.fullmatch(spec)
    return (found[1] or found[2] or ".") if found else ""


def _entry(listing: PackageList, folder: str, own: set[str], entry: ManifestEntry, spec: str) -> ManifestEntry:
    entry = entry._replace(details=spec)
    path = path_in(spec)
    if spec.startswith("workspace:") or (path and is_own_folder(folder, path)):
        return entry._replace(is_own=True)
    # In pnpm, an override of "-" takes the package away.
    if spec.startswith(("catalog:", "$")) or spec == "-":
        return entry._replace(is_inherited=True)
    if alias := _ALIAS.fullmatch(spec):
        if alias[1] != entry.name:
            listing.add_source(f"the alias npm:{alias[1]} for {entry.name}", spec)
        return entry._replace(name=alias[1], alias=entry.name, versions=alias[2] or "", is_own=alias[1] in own)
    if spec.startswith("patch:"):
        listing.add_source(f"a patch of {entry.name}", spec)
    elif re.search(r"[:/]|\.(?:tgz|tar|tar\.gz)$", spec.removeprefix("npm:")):
        listing.add_address(entry.name, spec)
    else:
        return entry._replace(versions=spec.removeprefix("npm:"), is_own=entry.name in own)
    return entry


def _add_overrides(listing: PackageList, folder: str, name: str, specs: dict[str, object], parent: str) -> None:
    for key, spec in specs.items():
        # A key may name the package's parents and the versions to replace, as in `a/**/b`, `a>b` and `b@<2`.
        last = re.split(r"(?<![@ |])>(?![=\d])", parent if key == "." else key)[-1]
        found = re.search(r"((?:@[\w.-]+/)?[\w.-]+)(?:@[^/]*)?$", last)
        package = found[1] if found else key
        if isinstance(spec, dict):
            _add_overrides(listing, folder, f"{name}.{key}", table(spec), key)
        elif not key.startswith("//"):
            before = len(listing.sources)
            entry = _entry(listing, folder, set(), ManifestEntry(package, key, name, is_override=True), as_text(spec))
            listing.entries.append(entry)
            if len(listing.sources) == before and not entry.is_own and spec != "-":
                listing.add_source(f"an override of {package}", key)


def read_npmrc(version: Document, files: Snapshot) -> PackageList:
    listing = PackageList()
    for key, value in table(data_of(version)).items():
        scope, _, name = key.rpartition(":")
        if name.lower() == "registry":
            listing.add_registry(value, scope)
    return listing


def read_bunfig(version: Document, files: Snapshot) -> PackageList:
    data, listing = data_of(version), PackageList()
    _add_registries(listing, {"": value_at(data, "install.registry")} | table(data, "install.scopes").copy())
    return listing


def read_yarnrc(version: Document, files: Snapshot) -> PackageList:
    listing = PackageList()
    for found in re.finditer(r'(?m)^\s*"?(?:--)?(?:(@[^:\s]+):)?registry"?[ \t]+"?([^"\s]+)', version.text):
        listing.add_registry(version.text.parts([(*found.span(2), found[2])])[0], found[1] or "")
    return listing
