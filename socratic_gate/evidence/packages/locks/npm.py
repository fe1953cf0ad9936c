"""The lockfiles of npm, pnpm and Yarn."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from socratic_gate.evidence.packages.listing import (
    ManifestEntry,
    data_at,
    data_of,
    folder_at,
    outwards,
    table,
    text_at,
    value_at,
)
from socratic_gate.evidence.packages.locks import MEMBERS, Item, Lockfile, Respelt, differing, plain_at
from socratic_gate.evidence.packages.npm import TABLES, catalogs_in, path_in
from socratic_gate.evidence.packages.versions import allows
from socratic_gate.evidence.packages.workspaces import root_of
from socratic_gate.structs import Memo, lazy
from socratic_gate.syntax.data.bare import Marked

# Each has the last word over those before it.
_INSTALLED = ("devDependencies", "dependencies", "optionalDependencies")
_PNPM_DEFAULTS = {"autoInstallPeers": True, "excludeLinksFromLockfile": False, "injectWorkspacePackages": False}
# A range or an alias. A lockfile may spell a path or an address in its own way.
_is_plain = re.compile(r"npm:.*|[^:/$]*").fullmatch


def _specs(data: object, *tables: str) -> dict[str, str]:
    specs = (pair for name in tables for pair in dict.items(table(data, name)))
    # A table stores its values without their places, which is all that is needed, and much quicker.
    return {key: spec if isinstance(spec, str) else _spelling(spec) for key, spec in specs}


def _spelling(bare: object) -> str:
    """Yarn leaves a range such as 1.10 unquoted."""
    return bare.written if isinstance(bare, Marked) else str(bare) if isinstance(bare, int | float) else ""


class _JavaScriptLockfile(Lockfile):
    manifest_name = "package.json"
    _override_tables: tuple[str, ...] = ("resolutions",)

    @lazy
    def _home(self) -> str:
        """A member may have a lockfile of its own, and still take its settings from the root."""
        return root_of(self.files, self.root, self.manifest_name)

    @lazy
    def _settings(self) -> object:
        return data_at(self.files, self._home, self.settings_name)

    @lazy
    def _overrides(self) -> dict[str, list[ManifestEntry]]:
        found = defaultdict(list)
        for entry in self.entries(self._home) + self.entries(self._home, self.settings_name):
            if entry.is_override and entry.table.partition(".")[0] in self._override_tables:
                found[entry.alias or entry.name].append(entry)
        return found

    def names(self, folder: str) -> set[str]:
        own = _specs(self.manifest(folder), *_INSTALLED)
        return {*own, *(self._overrides if folder == self.root else ())}

    @lazy
    def _followed(self) -> Memo:
        return Memo()

    def _follow(self, names: set[str], unmet: Callable[[str], Iterable[Item]]) -> set[Item]:
        """Each name is followed through the lockfile once, however many members ask for it."""

        def gaps_of(name: str) -> set[Item]:
            return self._followed.once(name, lambda: set(unmet(name)))

        return set[Item]().union(*map(gaps_of, names))

    def _choices(self, parent: str, name: str, spec: str) -> list[str]:
        """What may be installed for a request. An override that depends on more than the parent may not apply."""
        overrides = self._overrides.get(name, [])
        keys = (name, f"**/{name}", f"{parent}/{name}")
        applies = any(each.key in keys and each.table.partition(".")[2] in ("", parent) for each in overrides)
        return [each.details for each in overrides] + ([] if applies else [spec])

    def _from_catalog(self, name: str, spec: str) -> str:
        if not spec.startswith("catalog:"):
            return spec
        return _specs(catalogs_in(self._settings).get(spec.removeprefix("catalog:") or "default"), "").get(name, spec)


class NpmLockfile(_JavaScriptLockfile):
    _override_tables = ("overrides",)

    @lazy
    def _packages(self) -> dict[str, object]:
        return table(data_of(self.version), "packages")

    def shows(self, folder: str) -> bool:
        return "" in self._packages

    def gaps(self, folder: str, names: set[str]) -> set[Item]:
        path = "" if folder == self.root else self.relative(folder)
        data, record = self.manifest(folder), self._packages.get(path)
        is_recorded = record is not None and not value_at(record, "extraneous")
        if not (is_recorded and self.is_member(folder)):
            # A folder that is no member may be recorded because something depends on it.
            is_wanted = self.has_manifest(folder) if is_recorded else self.is_member(folder)
            return {MEMBERS} if is_recorded != is_wanted else set()
        asked, held = map(self._recorded, (data, record))
        for key in (key for key in ("name", "version") if text_at(data, key) and text_at(record, key)):
            asked[f"its {key}"], held[f"its {key}"] = (text_at(each, key).removeprefix("v") for each in (data, record))
        needed = _specs(data, "dependencies", "devDependencies").keys() - _specs(data, "optionalDependencies")
        missing: set[Item] = {(name, "") for name in needed if self._installed(path, name) is None}
        return differing(asked, held) | missing | self._follow(names, self._unmet)

    def _recorded(self, data: object) -> dict[str, object]:
        tables: dict[str, dict[str, str]] = defaultdict(dict)
        for kind in TABLES:
            for name, spec in _specs(data, kind).items():
                if kind != "dependencies" or name not in table(data, "optionalDependencies"):
                    tables[name][kind] = spec
        return {**tables, **{f"its {key}": plain_at(data, key) for key in ("workspaces", "peerDependenciesMeta")}}

    def _installed(self, path: str, name: str) -> object:
        places = (posixpath.join(folder, "node_modules", name) for folder in outwards(path))
        return next((self._packages[place] for place in places if place in self._packages), None)

    def _unmet(self, name: str) -> Iterator[Item]:
        for path, spec in self._requests.get(name, ()):
            version = text_at(self._installed(path, name), "version")
            choices = self._choices(path.rpartition("node_modules/")[2], name, spec)
            if all(allows(choice, version, "=") is False for choice in choices):
                yield name, (version, *choices)

    @lazy
    def _requests(self) -> dict[str, list[tuple[str, str]]]:
        found = defaultdict(list)
        for path, package in table(plain_at(self._packages, "")).items():
            # What a folder outside the project needs is not installed for it.
            for name, spec in _specs(package, *_INSTALLED).items() if not path.startswith("..") else ():
                found[name].append((path, spec))
        return found


class PnpmLockfile(_JavaScriptLockfile):
    settings_name = "pnpm-workspace.yaml"
    _override_tables = ("overrides", "resolutions", "pnpm")

    @lazy
    def _documents(self) -> list[dict[str, object]]:
        """The last is the project's. One before it has what pnpm itself needs."""
        return self.documents_without(r"^(?:packages|snapshots):\n(?:(?: .*)?\n)*+", "yaml")

    @lazy
    def _data(self) -> dict[str, object]:
        return self._documents[-1]

    def _importer(self, folder: str) -> object:
        return table(self._data.get("importers", {".": self._data})).get(self.relative(folder))

    def shows(self, folder: str) -> bool:
        is_recent = "settings" in self._data or text_at(self._data, "lockfileVersion").startswith(("6.", "9."))
        # A pnpmfile is a program, and may rewrite any manifest.
        return is_recent and "pnpmfileChecksum" not in self._data

    def names(self, folder: str) -> set[str]:
        return set()

    def gaps(self, folder: str, names: set[str]) -> set[Item]:
        record = self._importer(folder)
        if not self.is_member(folder):
            return set()
        data, settings = self.manifest(folder), table(self._data, "settings")
        peers = _specs(data, "peerDependencies") if settings.get("autoInstallPeers") else {}
        asked = {name: ("dependencies", spec) for name, spec in peers.items()}
        asked |= {name: (kind, spec) for kind in _INSTALLED for name, spec in _specs(data, kind).items()}
        records = ((kind, *pair) for kind in _INSTALLED for pair in dict.items(table(record, kind)))
        held = {name: (kind, _specs(each, "").get("specifier", "")) for kind, name, each in records}
        gaps = self._setting_gaps() | self._config_gaps() if folder == self.root else set()
        for name, (kind, spec) in list(asked.items()):
            overrides = [each.details for each in self._overrides.get(name, ())]
            if name not in held:
                if "-" in overrides or (spec.startswith("link:") and settings.get("excludeLinksFromLockfile")):
                    del asked[name]
            elif held[name][1] in overrides or not all(map(_is_plain, overrides)):
                asked[name] = kind, held[name][1]
            elif spec.startswith("catalog:"):
                catalog = table(self._data, "catalogs").get(spec.removeprefix("catalog:") or "default")
                locked = text_at(table(catalog).get(name), "specifier")
                gaps |= differing({name: self._from_catalog(name, spec)}, {name: locked})
        return gaps | differing(asked, held)

    def _setting(self, key: str) -> object:
        """Settings have moved from .npmrc and package.json to the workspace's file."""
        old_key = re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", key)
        in_npmrc = {"true": True, "false": False}.get(text_at(data_at(self.files, self._home, ".npmrc"), old_key))
        places = (plain_at(self._settings, key), plain_at(self.manifest(self._home), f"pnpm.{key}"), in_npmrc)
        return next((each for each in places if each is not None), _PNPM_DEFAULTS.get(key))

    def _setting_gaps(self) -> set[Item]:
        keys = _PNPM_DEFAULTS if "settings" in self._data else {}
        asked = {f"its {key}": self._setting(key) for key in keys}
        held = {f"its {key}": plain_at(self._data, f"settings.{key}") for key in keys}
        for key in ("ignoredOptionalDependencies", "patchedDependencies"):
            for side, value in ((asked, self._setting(key)), (held, plain_at(self._data, key))):
                side[f"its {key}"] = sorted(map(str, value)) if isinstance(value, list | dict) else None
        asked["its packageExtensions"] = bool(self._setting("packageExtensions"))
        held["its packageExtensions"] = "packageExtensionsChecksum" in self._data
        locked = _specs(self._data, "overrides")
        overrides = {str(each.key): str(each.details) for alike in self._overrides.values() for each in alike}
        overrides |= {key: locked[key] for key in locked if not _is_plain(overrides.get(key, ""))}
        return differing(asked, held) | differing(overrides, locked)

    def _config_gaps(self) -> set[Item]:
        asked = _specs(self._setting("configDependencies"), "")
        records = table(table(self._documents[0], "importers").get("."), "configDependencies")
        held = {name: _specs(each, "").get("specifier") for name, each in dict.items(records)}
        # One that is written with its checksum needs no record.
        with_checksum = {name for name, spec in asked.items() if not spec or "+sha" in spec}
        return {gap for gap in differing(asked, held) if gap[0] not in with_checksum}

    def respelt(self, folder: str) -> dict[str, Respelt]:
        asked, held = (plain_at(each, "dependenciesMeta") for each in (self.manifest(folder), self._importer(folder)))
        found = {"its dependenciesMeta": Respelt(asked or None, held or None)}
        if folder == self.root:
            checksum = plain_at(self._data, "packageExtensionsChecksum")
            found["its packageExtensions"] = Respelt(self._setting("packageExtensions") or None, checksum)
        return found


class YarnLockfile(_JavaScriptLockfile):
    """It has an entry for each `name@range`, whoever asks for it. From version 2 on, it has one for each member."""

    settings_name = ".yarnrc.yml"

    @lazy
    def _is_classic(self) -> bool:
        return "__metadata:" not in self.version.text

    @lazy
    def _ranges(self) -> dict[str, dict[str, str]]:
        """For each name, its ranges with the version that each is given."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        entry = r'(?m)^(?:\? )?([^\s#].*?):?$(?:\n  name .*)?(?:\n  version "(.*)")?'
        for head, version in re.findall(entry, self.version.text):
            for pattern in filter(None, (each.strip('"') for each in head.split(", "))):
                name, _, spec = pattern[1:].partition("@")
                found[pattern[0] + name][spec.removeprefix("npm:")] = version
        return found

    @lazy
    def _requests(self) -> dict[str, list[tuple[str, str]]]:
        found = defaultdict(list)
        for parent, body in re.findall(r'(?m)^(?:\? )?"?(@?[^@\s]+)@.*\n((?:[ :] .*\n?)*+)', self.version.text):
            for lines in re.findall(r"(?m)^  (?:optionalD|d)ependencies:\n((?:    .*\n?)*+)", body):
                for name, spec in re.findall(r'(?m)^    "?([^"\s:]+)"?:? "?(.*?)"?$', lines):
                    found[name].append((parent, spec))
        return found

    @lazy
    def _workspaces(self) -> dict[str, object]:
        records = self.documents_without(r"^(?!.*@workspace:)[\"\w].*:\n(?:  .*\n)*+", "yaml")[-1].values()
        return {text_at(each, "resolution").partition("@workspace:")[2]: each for each in records}

    def shows(self, folder: str) -> bool:
        return self._is_classic or "." in self._workspaces

    def names(self, folder: str) -> set[str]:
        """With no record of a member, only an entry that nothing asks for shows that a dependency is gone."""
        unasked = self._ranges.keys() - self._classic_entries if self._is_classic and folder == self.root else ()
        return super().names(folder).union(unasked)

    def gaps(self, folder: str, names: set[str]) -> set[Item]:
        data = self.manifest(folder)
        if self._is_classic:
            return self._follow(names, self._classic_unmet)
        record = self._workspaces.get(self.relative(folder))
        if record is None or not self.is_member(folder):
            return {MEMBERS} if record or self.is_member(folder) else set()
        asked, held = map(self._recorded, (data, record))
        if name := text_at(data, "name"):
            asked["its name"], held["its name"] = name, text_at(record, "resolution").partition("@workspace:")[0]
        for side, holder in ((asked, data), (held, record)):
            programs = [text_at(holder, "bin")] if text_at(holder, "bin") else _specs(holder, "bin").values()
            side["its bin"] = sorted(map(posixpath.normpath, programs))
        return differing(asked, held) | self._follow(names, self._unmet)

    def _recorded(self, data: object) -> dict[str, object]:
        # Unlike the others, Yarn gives devDependencies the last word over dependencies.
        own = _specs(data, "dependencies", "devDependencies", "optionalDependencies")
        peers = _specs(data, "peerDependencies")
        optional = {*_specs(data, "optionalDependencies")}
        for kind in ("dependenciesMeta", "peerDependenciesMeta"):
            optional |= {str(name) for name, meta in table(data, kind).items() if value_at(meta, "optional")}
        return {
            name: (own.get(name, "-").removeprefix("npm:"), peers.get(name), name in optional) for name in own | peers
        }

    def _unmet(self, name: str) -> Iterator[Item]:
        locked = self._ranges.get(name, {})
        protocols = {each.partition(":")[0] for each in locked}
        # An override also takes away the entries that it replaces.
        replaced = set(filter(_is_plain, locked)) if name in self._overrides else set()
        for parent, spec in self._requests.get(name, ()):
            choices = [self._from_catalog(name, each) for each in self._choices(parent, name, spec)]
            replaced -= {each.removeprefix("npm:") for each in choices}
            if not any(
                each.removeprefix("npm:") in locked
                if _is_plain(each)
                else ":" not in each or each.split(":")[0] in protocols
                for each in choices
            ):
                yield name, tuple(choices)
        yield from ((name, each) for each in replaced)

    def _classic_unmet(self, name: str) -> set[Item]:
        return {(name, spec) for spec in self._unmatched_ranges(name) | self._unsuited_ranges(name)}

    def _unmatched_ranges(self, name: str) -> set[str]:
        """The ranges that are asked for and have no entry, and the reverse."""
        requested = {spec for _, spec in self._requests.get(name, ())}
        locked = {_from_root(self.root, spec) for spec in self._ranges.get(name, ())}
        wanted, needed = {_from_root(self.root, spec) for spec in requested}, set()
        for folder, entry in self._classic_entries.get(name, ()):
            wanted.add(spec := _from_root(folder, entry.details))
            needed |= {spec} if entry.is_fetched or path_in(entry.details) else set()
        # A path that another package asks for starts from wherever that is installed.
        spare = locked - wanted if all(map(_is_plain, requested)) else set(filter(_is_plain, locked - wanted))
        return (needed - locked) | spare

    def _unsuited_ranges(self, name: str) -> set[str]:
        """The ranges whose version suits none of those who ask, once resolutions are applied."""
        choices: dict[str, set[str]] = defaultdict(set)
        for parent, spec in self._requests.get(name, ()):
            choices[spec] |= {*self._choices(parent, name, spec)}
        for folder, entry in self._classic_entries.get(name, ()):
            choices[entry.details] |= {*self._choices("", name, entry.details)}
            # A resolution leaves the root's own dependencies alone.
            choices[entry.details] |= {entry.details} if folder == self.root else set()
        versions = self._ranges.get(name, {})

        def suits(spec: str, choice: str) -> bool:
            # All that a resolution applies to get the version of the resolution's own entry.
            wanted = choice if choice == spec else versions.get(choice) or choice
            return allows(wanted, versions[spec], "=") is not False

        return {spec for spec in choices.keys() & versions if not any(suits(spec, each) for each in choices[spec])}

    @lazy
    def _classic_entries(self) -> dict[str, list[tuple[str, ManifestEntry]]]:
        """What the manifests ask for under each name, each with its folder."""
        found: dict[str, list[tuple[str, ManifestEntry]]] = defaultdict(list)
        for name, overrides in self._overrides.items():
            found[name] += [(self.root, each) for each in overrides]
        for folder in (self.root, *self.members()):
            entries = {
                str(each.key): each for kind in _INSTALLED for each in self.entries(folder) if each.table == kind
            }
            for key, entry in entries.items():
                found[key].append((folder, entry))
        return found


def _from_root(folder: str, spec: str) -> str:
    """One spelling for a range, and for a path from any folder."""
    path = path_in(spec)
    return f"file:{folder_at(folder, path)}" if path else spec.removeprefix("npm:")
