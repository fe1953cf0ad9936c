"""uv.lock and poetry.lock."""

from __future__ import annotations

import hashlib
import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, Specifier

from socratic_gate.evidence.packages.listing import data_at, listed, table, text_at, value_at
from socratic_gate.evidence.packages.locks import DEPENDENCIES, MEMBERS, Item, Lockfile, Respelt, differing, plain_at
from socratic_gate.evidence.packages.requirements import named_line, normalized, read_requirement
from socratic_gate.evidence.packages.versions import Version, read_range
from socratic_gate.evidence.plain import as_text
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy

# Each setting, with its name in the lockfile and its default.
_UV_OPTIONS = {
    "resolution": ("resolution-mode", "highest"),
    "prerelease": ("prerelease-mode", "if-necessary"),
    "fork-strategy": ("fork-strategy", "requires-python"),
}
# The settings that uv respells, each with its place in the lockfile.
_UV_RESPELT = {
    "conflicts": "conflicts",
    "exclude-newer": "options",
    "exclude-newer-package": "options",
    "dependency-metadata": "manifest.dependency-metadata",
    "build-constraint-dependencies": "manifest.build-constraints",
}
_UV_MARKERS = {"environments": "supported-markers", "required-environments": "required-markers"}
_UV_LISTS = {"constraints": "constraint", "overrides": "override", "excludes": "exclude"}
_FOLDER_KEYS = ("editable", "virtual", "directory")
_SOURCE_KEYS = ("git", "url", "path", *_FOLDER_KEYS)

# Requirements, as they are written or as uv records them, each with the name of its list.
_Listed = list[tuple[str, object]]


def _clauses(versions: str) -> frozenset[object]:
    """Equal for two spellings of the same."""
    clauses = re.sub(r"[\s()]", "", versions).split(",")
    try:
        return frozenset(map(Specifier, filter(None, clauses)))
    except InvalidSpecifier:
        return frozenset(clauses)


def _lowest(python: str) -> Version:
    with suppress(Unknown):
        if isinstance(lowest := read_requirement(f"python{python}").lowest, Version):
            return lowest
    return Version("0")


def _ceiling(python: str) -> Version:
    """The first version that is too new."""
    ceilings = [Version("99")]
    for sign, written in (each for choice in read_range(python) or [] for each in choice):
        numbers = [int(each) for each in re.findall(r"(?:^|\.)(\d{1,9})", written)]
        if sign in ("<", "<=", "==", "~=") and numbers:
            if sign == "~=":
                numbers = numbers[:-1] or numbers
            elif not written.endswith("*"):
                numbers = [*numbers, 0, 0][:3]
            numbers[-1] += sign != "<"
            ceilings.append(Version(".".join(map(str, numbers))))
    return min(ceilings)


def _index_address(written: str) -> str:
    """As uv records it, with no user or password."""
    return posixpath.normpath(re.sub(r"//[^/]*@", "//", written))


def _marker(text: str, is_locked: bool) -> frozenset[frozenset[str]]:
    """Its alternatives, each with its conditions. Two that are equal mean the same, though not the reverse."""
    text = re.sub(r"python_version(?=\s*(?:<(?!=)|>=))", "python_full_version", text.replace('"', "'"))
    # uv puts brackets only around a whole alternative, and adds the extra to each.
    text = re.sub(r"[()]|extra == '.*?'", "", text) if is_locked else text
    choices = (re.split(r"\band\b", choice) for choice in re.split(r"\bor\b", text))
    return frozenset(frozenset(filter(None, (each.replace(" ", "") for each in choice))) for choice in choices)


class UvLockfile(Lockfile):
    manifest_name, settings_name = "pyproject.toml", "uv.toml"

    @lazy
    def _data(self) -> dict[str, object]:
        return self.documents_without(r"^(?:sdist = .*|wheels = \[\n(?:    \{.*\n)*+\])", "toml")[-1]

    @lazy
    def _by_folder(self) -> dict[str, object]:
        return {text_at(each, f"source.{key}"): each for each in listed(self._data, "package") for key in _FOLDER_KEYS}

    @lazy
    def _settings(self) -> dict[str, object]:
        in_manifest = table(self.manifest(self.root), "tool.uv")
        return in_manifest.copy() | table(data_at(self.files, self.root, self.settings_name)).copy()

    @lazy
    def _member_names(self) -> set[str]:
        return set(map(as_text, listed(self._data, "manifest.members")))

    @lazy
    def _editable_uses(self) -> Counter[str]:
        return Counter(re.findall(r'editable = "(.*?)"', self.version.text))

    def shows(self, folder: str) -> bool:
        return "version" in self._data

    def gaps(self, folder: str, names: set[str]) -> set[Item]:
        data, record = self.manifest(folder), self._by_folder.get(self.relative(folder))
        gaps = self._setting_gaps() if folder == self.root else set()
        is_member = self.is_member(folder)
        if folder != self.root and is_member != (text_at(record, "name") in self._member_names):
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
        is_needed = self._editable_uses[self.relative(folder)] > 1
        if is_member and is_package == is_virtual and (is_package or not is_needed):
            gaps.add(("its build-system", is_package))
        if is_member and isinstance(revision := self._data.get("revision"), int) and revision >= 5:
            ours, theirs = (_default_groups(each) for each in (table(data, "tool.uv"), table(record)))
            gaps |= differing({"its default-groups": ours}, {"its default-groups": theirs})
        if is_member and not self._has_python_of(folder):
            gaps.add(("its requires-python", str(text_at(data, "project.requires-python"))))
        return gaps | self._requirement_gaps(data, value_at(record, "metadata"))

    @lazy
    def _pythons(self) -> set[str]:
        return {text_at(self.manifest(each), "project.requires-python") for each in (self.root, *self.members())}

    def _has_python_of(self, folder: str) -> bool:
        """The lockfile has the tightest of the members' bounds, at each end."""
        own, locked = text_at(self.manifest(folder), "project.requires-python"), text_at(self._data, "requires-python")
        is_floor_right = not own or _lowest(own) == _lowest(locked)
        is_floor_right = is_floor_right or _lowest(own) < _lowest(locked) <= max(map(_lowest, self._pythons))
        is_ceiling_right = _ceiling(own) == _ceiling(locked)
        is_ceiling_right = is_ceiling_right or _ceiling(own) > _ceiling(locked) >= min(map(_ceiling, self._pythons))
        return is_floor_right and is_ceiling_right

    def _requirement_gaps(self, data: object, metadata: object) -> set[Item]:
        gaps = _unequal(*_requirements(data, metadata))
        # Older lockfiles leave out the lists that are empty.
        if value_at(self._data, "revision") and value_at(data, "project") and not _is_dynamic(data):
            extras = _extras(data).keys() ^ set(map(str, listed(metadata, "provides-extras")))
            gaps |= {("its extras", str(name)) for name in extras}
            gaps |= {("its dependency-groups", str(name)) for name in _groups(data).keys() ^ _locked_groups(metadata)}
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
        return differing(asked, held) | _unequal(lines, locked) | self._index_gaps()

    def _index_gaps(self) -> set[Item]:
        """Where the settings name any index, each package must have come from one that is still in use."""
        indexes = listed(self._settings, "index")
        keys = ("index-url", "extra-index-url", "find-links")
        named = [text_at(each, "url") for each in indexes]
        named += [as_text(each) for key in keys for each in listed(self._settings, key)]
        if not named:
            return set()
        if "index-url" not in self._settings and not any(value_at(each, "default") for each in indexes):
            named.append("https://pypi.org/simple")
        # A member may take a package from an index of its own.
        named += re.findall(r'\bindex = "(.*?)"', self.version.text)
        used = {text_at(each, "source.registry") for each in listed(self._data, "package")} - {""}
        return {("its indexes", each) for each in set(map(_index_address, used)) - set(map(_index_address, named))}

    def respelt(self, folder: str) -> dict[str, Respelt]:
        """uv rewrites markers, addresses and dates."""
        data, record = self.manifest(folder), self._by_folder.get(self.relative(folder))
        metadata = value_at(record, "metadata") if value_at(data, "project") else value_at(self._data, "manifest")
        written, locked = _requirements(data, metadata)
        lines = [(group, line) for group, text in written if (line := named_line(as_text(text).strip()))]
        records = [(group, text_at(each, "name"), each) for group, each in locked]
        sources = {normalized(name): each for name, each in table(data, "tool.uv.sources").items()}
        indexes = listed(data, "tool.uv.index") + listed(self.manifest(self.root), "tool.uv.index")

        def asked_source(name: str, address: str) -> str:
            source = plain_at(sources.get(name, self._shared_sources.get(name)), "")
            if not source or source == {"workspace": True}:
                return address
            named = {text_at(each, "index") for each in listed(source)} - {""}
            urls = [text_at(each, "url") for each in indexes if text_at(each, "name") in named]
            return json.dumps([source, urls], sort_keys=True)

        def held_source(name: str, record: object) -> str:
            keys = () if name in self._member_names else (*_SOURCE_KEYS, "index")
            return "".join(text_at(record, key) for key in keys)

        found = _paired(
            "marker",
            ((line.name, (group, _marker(line.marker, is_locked=False))) for group, line in lines),
            ((name, (group, _marker(text_at(each, "marker"), is_locked=True))) for group, name, each in records),
        )
        found |= _paired(
            "source",
            ((line.name, asked_source(line.name, line.address)) for _, line in lines),
            ((name, held_source(name, each)) for _, name, each in records),
        )
        return found | (self._respelt_settings() if folder == self.root else {})

    @lazy
    def _shared_sources(self) -> dict[str, object]:
        return {normalized(name): each for name, each in table(self.manifest(self.root), "tool.uv.sources").items()}

    def _respelt_settings(self) -> dict[str, Respelt]:
        found = {}
        for key, place in _UV_RESPELT.items():
            found[key] = Respelt(plain_at(self._settings, key) or None, plain_at(self._data, place) or None)
        for key, place in _UV_MARKERS.items():
            asked = [_marker(as_text(each), is_locked=False) for each in listed(self._settings, key)]
            found[key] = Respelt(asked, [_marker(as_text(each), is_locked=True) for each in listed(self._data, place)])
        return {f"its {key}": each for key, each in found.items()}


def _paired(part: str, asked: Iterable[tuple[str, object]], held: Iterable[tuple[str, object]]) -> dict[str, Respelt]:
    """One part of the requirements, for each package that both sides have."""
    ours: dict[str, set[object]] = defaultdict(set)
    theirs: dict[str, set[object]] = defaultdict(set)
    for side, pairs in ((ours, asked), (theirs, held)):
        for name, value in pairs:
            side[str(name)].add(value)
    return {f"the {part} of {name}": Respelt(ours[name], theirs[name]) for name in ours.keys() & theirs}


def _is_dynamic(data: object) -> bool:
    return not {"dependencies", "optional-dependencies"}.isdisjoint(map(as_text, listed(data, "project.dynamic")))


def _extras(data: object) -> dict[str, list[object]]:
    return {normalized(name): listed(each) for name, each in table(data, "project.optional-dependencies").items()}


def _groups(data: object) -> dict[str, list[object]]:
    groups = {normalized(name): listed(each) for name, each in table(data, "dependency-groups").items()}
    if "dev-dependencies" in table(data, "tool.uv"):
        groups["dev"] = groups.get("dev", []) + listed(data, "tool.uv.dev-dependencies")
    return groups


def _locked_groups(metadata: object) -> dict[str, object]:
    return table(metadata, "requires-dev") or table(metadata, "dependency-groups")


def _requirements(data: object, metadata: object) -> tuple[_Listed, _Listed]:
    groups = _groups(data)
    asked = [(group, line) for group in groups for line in _included(groups, group)]
    held = [(str(group), each) for group, entries in _locked_groups(metadata).items() for each in listed(entries)]
    if not _is_dynamic(data):
        asked += [("[]", line) for line in listed(data, "project.dependencies")]
        asked += [(f"[{extra}]", line) for extra, lines in _extras(data).items() for line in lines]
        for each in listed(metadata, "requires-dist"):
            held += [(f"[{extra}]", each) for extra in re.findall("extra == '(.*?)'", text_at(each, "marker")) or [""]]
    return asked, held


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


def _unequal(lines: _Listed, locked: _Listed) -> set[Item]:
    locked = [(group, {"name": each} if isinstance(each, str) else each) for group, each in locked]
    # With a source other than an index, the versions are not recorded.
    sourced = {text_at(each, "name") for _, each in locked if table(each).keys() & _SOURCE_KEYS}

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
