"""pyproject.toml, requirements files, Pipfile and uv.toml."""

from __future__ import annotations

import json
import posixpath
import re
from collections import ChainMap

from socratic_gate.evidence.data.content import ParsedData
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.packages.listing import (
    ManifestEntry,
    PackageList,
    data_at,
    data_of,
    folder_at,
    is_own_folder,
    listed,
    standing_at,
    table,
    text_at,
)
from socratic_gate.evidence.packages.requirements import address_line, named_line, normalized
from socratic_gate.evidence.packages.workspaces import once, root_of
from socratic_gate.evidence.plain import as_text, quote, to_json
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.data.formats import FORMATS

_ADDRESS = re.compile(r"[./\\~$]|[\w+.@-]+[:/\\]|\S+\.(?:whl|zip|tgz|tar(?:\.\w+)?)$")
_PROJECT_ROOT = re.compile(r"^(?:file:/*\$\{PROJECT_ROOT\}|\{root:uri\})/?|^file:(?!/)")
_INDEX_OPTIONS = ("--index-url", "--pypi-url", "--extra-index-url", "--find-links")
_PIPFILE_SETTINGS = ("source", "requires", "scripts", "pipenv")


def read_project(version: Document, files: Snapshot) -> PackageList:
    data, folder, listing = data_of(version), posixpath.dirname(version.path), PackageList()
    lists = {path: listed(data, path) for path in ("project.dependencies", "build-system.requires")}
    for path in ("project.optional-dependencies", "dependency-groups", "tool.pdm.dev-dependencies"):
        lists |= {f"{path}.{normalized(name)}": listed(group) for name, group in table(data, path).items()}
    lists["dependency-groups.dev"] = lists.get("dependency-groups.dev", []) + listed(data, "tool.uv.dev-dependencies")
    for name, env in table(data, "tool.hatch.envs").items():
        lists[f"tool.hatch.envs.{name}"] = listed(env, "dependencies") + listed(env, "extra-dependencies")
    for path, lines in lists.items():
        # A mapping there includes another group.
        for line in (line for line in lines if not isinstance(line, dict)):
            add_line(listing, folder, path, as_text(line))
    for path, specs in poetry_tables(data).items():
        _add_table(listing, folder, path, specs)
    for path in ("tool.poetry.source", "tool.pdm.source"):
        _add_indexes(listing, listed(data, path))
    _add_uv_settings(listing, folder, table(data, "tool.uv"))

    own = {normalized(text_at(data, path)) for path in ("project.name", "tool.poetry.name")}
    own |= {entry.name for entry in listing.entries if entry.is_own}
    # A member takes the root's sources, unless it has its own.
    sources = ChainMap(_own_by_source(folder, data))
    if (root := root_of(files, folder, "pyproject.toml")) != folder:
        shared = once(files, ("uv sources", root), lambda: _own_by_source(root, data_at(files, root, "pyproject.toml")))
        sources.maps.append(shared)
    own |= {entry.name for entry in listing.entries if sources.get(entry.name)}
    listing.entries = [entry._replace(is_own=entry.name in own) for entry in listing.entries]
    return listing


def _own_by_source(folder: str, project: object) -> dict[str, bool]:
    """For each package that uv has a source for, whether that lies in the repository."""
    sources = table(project, "tool.uv.sources").items()
    return {normalized(name): all(_is_own(folder, each) for each in listed(choices)) for name, choices in sources}


def poetry_tables(data: object) -> dict[str, dict[str, object]]:
    tables = {path: table(data, path) for path in ("tool.poetry.dependencies", "tool.poetry.dev-dependencies")}
    groups = table(data, "tool.poetry.group").items()
    return tables | {f"tool.poetry.group.{name}.dependencies": table(group, "dependencies") for name, group in groups}


def folders_taken(files: Snapshot, folder: str) -> set[str]:
    """The folders that a project takes packages from by their paths."""
    data = data_at(files, folder, "pyproject.toml")
    tables = [*poetry_tables(data).values(), table(data, "tool.uv.sources")]
    choices = (choice for specs in tables for spec in specs.values() for choice in listed(spec))
    return {folder_at(folder, text_at(each, "path")) for each in choices if isinstance(each, dict) and "path" in each}


def read_requirements(version: Document, files: Snapshot) -> PackageList:
    from socratic_gate.syntax.config.requirements_reader import options_in

    text, listing = version.text, PackageList()
    is_constraints = "constraints" in posixpath.basename(version.path).lower()
    for line in listed(ParsedData(text, FORMATS["requirements"], version.path).only_document("")):
        if not as_text(line).startswith("-r "):
            # pip takes paths from where it is run, which is the file's folder or one above it.
            add_line(listing, posixpath.dirname(version.path), "requirements", as_text(line), is_constraints)
    for option, node in options_in(text):
        value = text.parts([(node.start, node.end, node.text)])[0]
        if option == "--trusted-host":
            listing.add_source(f"the trusted host {value}", value)
        elif option in _INDEX_OPTIONS:
            listing.add_registry(value)
        elif option in ("--requirement", "--constraint") and "://" in value:
            listing.add_address("", value)
    return listing


def read_pipfile(version: Document, files: Snapshot) -> PackageList:
    data, listing = table(data_of(version)), PackageList()
    for name in (name for name in data if name not in _PIPFILE_SETTINGS):
        _add_table(listing, posixpath.dirname(version.path), name, table(data[name]))
    _add_indexes(listing, listed(data, "source"))
    return listing


def read_uv_settings(version: Document, files: Snapshot) -> PackageList:
    listing = PackageList()
    _add_uv_settings(listing, posixpath.dirname(version.path), table(data_of(version)))
    return listing


def add_line(listing: PackageList, folder: str, path: str, line: str, is_override: bool = False) -> None:
    text = line.strip().removeprefix("-e ").strip()
    is_address = _ADDRESS.match(text) and not re.match(r"[\w.-]+@\w+[+:]", text)
    parts = address_line(text) if is_address else named_line(text)
    if parts is None:
        raise Unknown("invalid", f"{quote(line)} is not a requirement", None, "write it as pip expects")
    name, extras, address, versions, marker = parts
    is_own = bool(address) and is_own_folder(folder, _PROJECT_ROOT.sub("", address) or ".")
    if address and not is_own:
        listing.add_address(name, standing_at(address, line))
    if name:
        versions = ",".join(sorted(filter(None, re.sub(r"[\s()]", "", versions).split(","))))
        extras = ",".join(sorted(re.findall(r"[\w.-]+", extras)))
        details = f"{extras} {address}; " + re.sub(r"\s", "", marker).replace("'", '"')
        listing.entries.append(ManifestEntry(name, line, path, versions, details, is_own, is_override=is_override))


def _add_table(listing: PackageList, folder: str, path: str, specs: dict[str, object]) -> None:
    """Poetry's and Pipenv's form, in which a name has a version, a mapping, or a list of mappings."""
    for key, choices in specs.items():
        for spec in listed(choices) if key != "python" else ():
            fields = table(spec) if isinstance(spec, dict) else {"version": spec}
            rest = {name: value for name, value in fields.items() if name != "version"}
            details = json.dumps(to_json(rest, whole=True), sort_keys=True)
            name, is_own = normalized(key), _is_own(folder, fields)
            listing.entries.append(ManifestEntry(name, key, path, text_at(fields, "version"), details, is_own))
            _add_origin(listing, folder, name, fields)


def _is_own(folder: str, source: object) -> bool:
    path = text_at(source, "path")
    return table(source).get("workspace") is True or (bool(path) and is_own_folder(folder, path))


def _add_origin(listing: PackageList, folder: str, name: str, source: object) -> None:
    for key in ("git", "url", "file", "path"):
        if (address := text_at(source, key)) and not _is_own(folder, source):
            listing.add_address(name, address)
    for key in ("source", "index"):
        if (index := text_at(source, key)) and index.lower() != "pypi":
            listing.add_named_registry(name, index)


def _add_indexes(listing: PackageList, indexes: list[object]) -> None:
    for index in indexes:
        if url := text_at(index, "url"):
            listing.add_registry(url)


def _add_uv_settings(listing: PackageList, folder: str, settings: dict[str, object]) -> None:
    _add_indexes(listing, listed(settings, "index"))
    for key in ("index-url", "extra-index-url", "find-links"):
        for url in listed(settings, key) + listed(settings, f"pip.{key}"):
            listing.add_registry(url)
    for name, choices in table(settings, "sources").items():
        for choice in listed(choices):
            _add_origin(listing, folder, normalized(name), choice)
    for key in ("constraint-dependencies", "override-dependencies"):
        start = len(listing.entries)
        for line in listed(settings, key):
            add_line(listing, folder, f"tool.uv.{key}", as_text(line), is_override=True)
        for entry in listing.entries[start:] if key.startswith("override") else ():
            listing.add_source(f"an override of {entry.name}", entry.key)
