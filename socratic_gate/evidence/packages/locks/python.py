"""uv.lock and poetry.lock."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator

from packaging.specifiers import InvalidSpecifier, Specifier

from socratic_gate.evidence.packages.listing import data_at, listed, table, text_at, value_at
from socratic_gate.evidence.packages.locks import DEPENDENCIES, MEMBERS, Item, Lockfile, differing, fields, plain_at
from socratic_gate.evidence.packages.requirements import named_line, normalized, read_requirement
from socratic_gate.evidence.packages.versions import Version
from socratic_gate.evidence.plain import as_text
from socratic_gate.structs import lazy

# Each setting, with its name in the lockfile and its default.
_UV_OPTIONS = {
    "resolution": ("resolution-mode", "highest"),
    "prerelease": ("prerelease-mode", "if-necessary"),
    "fork-strategy": ("fork-strategy", "requires-python"),
}
_UV_UNSHOWN = (
    "index index-url extra-index-url find-links environments required-environments conflicts exclude-newer "
    "exclude-newer-package dependency-metadata build-constraint-dependencies"
)
_UV_LISTS = {"constraints": "constraint", "overrides": "override", "excludes": "exclude"}
_FOLDER_KEYS = ("editable", "virtual", "directory")


def _clauses(versions: str) -> frozenset[object]:
    """Equal for two spellings of the same."""
    clauses = re.sub(r"[\s()]", "", versions).split(",")
    try:
        return frozenset(map(Specifier, filter(None, clauses)))
    except InvalidSpecifier:
        return frozenset(clauses)


def _lowest(python: str) -> Version:
    lowest = read_requirement(f"python{python}").lowest
    return lowest if isinstance(lowest, Version) else Version("0")


class UvLockfile(Lockfile):
    manifest_name, settings_name = "pyproject.toml", "uv.toml"

    @lazy
    def _data(self) -> dict[str, object]:
        return self.data_without(r"^(?:sdist = .*|wheels = \[\n(?:    \{.*\n)*+\])", "toml")

    @lazy
    def _by_folder(self) -> dict[str, object]:
        return {text_at(each, f"source.{key}"): each for each in listed(self._data, "package") for key in _FOLDER_KEYS}

    @lazy
    def _settings(self) -> dict[str, object]:
        in_manifest = table(self.manifest(self.root), "tool.uv")
        return in_manifest.copy() | table(data_at(self.files, self.root, self.settings_name)).copy()

    def shows(self, folder: str) -> bool:
        return "version" in self._data

    def gaps(self, folder: str, names: set[str]) -> set[Item]:
        data, record = self.manifest(folder), self._by_folder.get(self.relative(folder))
        gaps = self._setting_gaps() if folder == self.root else set()
        is_member = self.is_member(folder)
        if folder != self.root and is_member != (text_at(record, "name") in listed(self._data, "manifest.members")):
            return {MEMBERS} if value_at(data, "project") or record else set()
        if not value_at(data, "project"):
            return gaps | self._requirement_gaps(data, value_at(self._data, "manifest") if is_member else None)
        if record is None and not is_member:
            return gaps
        gaps |= differing(
            {"its name": normalized(text_at(data, "project.name"))}, {"its name": text_at(record, "name")}
        )
        version, locked = text_at(data, "project.version"), text_at(record, "version")
        if version and (not locked or Version(version) != Version(locked)):
            gaps.add(("its version", str(version)))
        is_package = table(data, "tool.uv").get("package", "build-system" in table(data))
        is_virtual = bool(text_at(record, "source.virtual"))
        # A member that another depends on is built even with no build system.
        is_needed = self.version.text.count(f'editable = "{self.relative(folder)}"') > 1
        if is_member and is_package == is_virtual and (is_package or not is_needed):
            gaps.add(("its build-system", is_package))
        if is_member and isinstance(revision := self._data.get("revision"), int) and revision >= 5:
            ours, theirs = (_default_groups(each) for each in (table(data, "tool.uv"), table(record)))
            gaps |= differing({"its default-groups": ours}, {"its default-groups": theirs})
        if is_member and not self._has_python_of(folder):
            gaps.add(("its requires-python", str(text_at(data, "project.requires-python"))))
        return gaps | self._requirement_gaps(data, value_at(record, "metadata"))

    def _has_python_of(self, folder: str) -> bool:
        """The lockfile has the highest of the members' lower bounds."""
        own, locked = text_at(self.manifest(folder), "project.requires-python"), text_at(self._data, "requires-python")
        if not own or _lowest(own) >= _lowest(locked):
            return not own or _lowest(own) == _lowest(locked)
        others = (text_at(self.manifest(each), "project.requires-python") for each in (self.root, *self.members()))
        return any(_lowest(each) >= _lowest(locked) for each in others)

    def _requirement_gaps(self, data: object, metadata: object) -> set[Item]:
        dynamic = {"dependencies", "optional-dependencies"} & set(map(as_text, listed(data, "project.dynamic")))
        extras = {normalized(name): listed(each) for name, each in table(data, "project.optional-dependencies").items()}
        groups = {normalized(name): listed(each) for name, each in table(data, "dependency-groups").items()}
        if "dev-dependencies" in table(data, "tool.uv"):
            groups["dev"] = groups.get("dev", []) + listed(data, "tool.uv.dev-dependencies")
        asked = [(group, line) for group in groups for line in _included(groups, group)]
        locked = table(metadata, "requires-dev") or table(metadata, "dependency-groups")
        held = [(str(group), each) for group, entries in locked.items() for each in listed(entries)]
        if dynamic:
            return _unequal(asked, held)
        asked += [("[]", line) for line in listed(data, "project.dependencies")]
        asked += [(f"[{extra}]", line) for extra, lines in extras.items() for line in lines]
        for each in listed(metadata, "requires-dist"):
            held += [(f"[{extra}]", each) for extra in re.findall("extra == '(.*?)'", text_at(each, "marker")) or [""]]
        gaps = _unequal(asked, held)
        # Older lockfiles leave out the lists that are empty.
        if value_at(self._data, "revision") and value_at(data, "project"):
            gaps |= {
                ("its extras", str(name)) for name in extras.keys() ^ set(map(str, listed(metadata, "provides-extras")))
            }
            gaps |= {("its dependency-groups", str(name)) for name in groups.keys() ^ set(locked)}
        return gaps

    def _setting_gaps(self) -> set[Item]:
        asked = {f"its {key}": self._settings.get(key, usual) for key, (_, usual) in _UV_OPTIONS.items()}
        options = table(self._data, "options")
        held = {f"its {key}": options.get(name, usual) for key, (name, usual) in _UV_OPTIONS.items()}
        for side in (asked, held):
            side["its prerelease"] = str(side["its prerelease"]).removesuffix("-or-explicit")
        lines = [
            (key, each) for key, kind in _UV_LISTS.items() for each in listed(self._settings, f"{kind}-dependencies")
        ]
        locked = [(key, each) for key in _UV_LISTS for each in listed(self._data, f"manifest.{key}")]
        return differing(asked, held) | _unequal(lines, locked)

    def unshown(self, folder: str) -> set[Item]:
        """uv rewrites markers, addresses and the upper bound of Python."""
        data = self.manifest(folder)
        sources = table(self.manifest(self.root), "tool.uv.sources").copy() | table(data, "tool.uv.sources").copy()
        origins = {normalized(name): json.dumps(plain_at(each, ""), sort_keys=True) for name, each in sources.items()}
        entries = (each for each in self.entries(folder) if each.table.startswith(("project.", "dependency-groups.")))
        items: set[Item] = {(each.name, (each.table, each.details, origins.get(each.name))) for each in entries}
        caps = re.findall(r"(?:<|!|[~=]=)[^,]*", text_at(data, "project.requires-python").replace(" ", ""))
        items |= {("its requires-python", cap) for cap in caps}
        return items | (fields(self._settings, _UV_UNSHOWN) if folder == self.root else set())


def _default_groups(holder: dict[str, object]) -> list[str]:
    return sorted({normalized(as_text(each)) for each in listed(holder.get("default-groups", "dev"))})


def _included(groups: dict[str, list[object]], group: str) -> Iterator[object]:
    waiting = [group]
    for name in waiting:
        for line in groups.get(name, ()):
            if not isinstance(line, dict):
                yield line
            elif (other := normalized(text_at(line, "include-group"))) not in waiting:
                waiting.append(other)


def _unequal(lines: list[tuple[str, object]], locked: list[tuple[str, object]]) -> set[Item]:
    """Requirements as they are written and as uv records them, each with the name of its list."""
    locked = [(group, {"name": each} if isinstance(each, str) else each) for group, each in locked]
    # With a source other than an index, the versions are not recorded.
    sourced = {text_at(each, "name") for _, each in locked if {"git", "url", "path", *_FOLDER_KEYS} & {*table(each)}}

    def item(group: str, name: str, extras: str, versions: str) -> Item:
        wanted = frozenset(map(normalized, re.findall(r"[\w.-]+", extras)))
        return str(name), (group, wanted, None if name in sourced else _clauses(versions))

    parts = ((group, named_line(line.strip())) for group, line in lines if isinstance(line, str))
    asked = {item(group, each.name, each.extras, each.versions) for group, each in parts if each}
    return asked ^ {
        item(group, text_at(each, "name"), " ".join(map(str, listed(each, "extras"))), text_at(each, "specifier"))
        for group, each in locked
        if text_at(each, "name")
    }


class PoetryLockfile(Lockfile):
    """It has a hash of the parts of the manifest that it was made from."""

    manifest_name = "pyproject.toml"

    @lazy
    def _hash(self) -> str:
        found = re.search(r'(?m)^content-hash = "(\w+)"', self.version.text)
        return found[1] if found else ""

    @lazy
    def _poetry(self) -> tuple[int, int]:
        found = re.match(r"#.*Poetry (\d{1,9})\.(\d{1,9})", self.version.text)
        return (int(found[1]), int(found[2])) if found else (1, 0)

    def shows(self, folder: str) -> bool:
        return folder == self.root and bool(self._hash) and self._poetry < (3, 0)

    def members(self) -> list[str]:
        return []

    def gaps(self, folder: str, names: set[str]) -> set[Item]:
        data = table(plain_at(self.manifest(folder), ""))
        keys = ("requires-python", "dependencies", "optional-dependencies")
        project = {key: value for key, value in table(data, "project").items() if key in keys}
        groups, own = table(data, "dependency-groups"), table(data, "tool.poetry")
        hashes = [_poetry_hash(own, {"project": project, "dependency-groups": groups})]
        hashes += [_poetry_hash(own, {"project": project})] if self._poetry < (2, 3) else []
        hashes += [_poetry_hash(own, {})] if self._poetry < (2, 0) else []
        return set() if self._hash in hashes else {(DEPENDENCIES, hashes[-1])}


def _poetry_hash(own: dict[str, object], standard: dict[str, object]) -> str:
    standard = {key: value for key, value in standard.items() if value}
    oldest = ("dependencies", "source", "extras", "dev-dependencies")
    content = {key: own[key] for key in (*oldest, "group") if key in own}
    whole = standard | {"tool": {"poetry": content}} if standard else dict.fromkeys(oldest) | content
    return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()
