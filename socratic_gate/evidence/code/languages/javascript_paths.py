"""Where an import in JavaScript or TypeScript leads, much as TypeScript's compiler and the bundlers find it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping

from socratic_gate.evidence.code.languages import leads_nowhere
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.packages.listing import data_at, folder_at, listed, outwards, table, text_at, value_at
from socratic_gate.evidence.packages.workspaces import member_globs, once
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.globs import compile_globs

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".d.mts", ".d.cts", ".json", ".vue")
# An import may name the file that a source is compiled to.
_COMPILED = r"(\.d\.[mc]?ts|\.[mc]?jsx?)$"
_BUILD_FOLDERS = r"^(\./)?((dist|lib|build|out|esm?|cjs|types)/)+(src/)?"
_ENTRY_KEYS = ("source", "types", "typings", "module", "main")
# No package can have such a name, so it stands for a file of the repository.
_ALIAS = r"[@~]/|#|\$lib\b"


class _CompilerPaths(NamedTuple):
    base_url: str | None = None
    # The folder of the file that gives `paths`, and what it gives.
    paths: tuple[str, Mapping[str, object]] | None = None


def resolve(module: str, path: str, files: Snapshot) -> str:
    folder, name = posixpath.dirname(path), module.partition("?")[0]
    if re.match(r"[\w+-]+:", name) or "node_modules" in name.split("/"):
        return ""
    if re.match(r"\.\.?(/|$)", name):
        is_folder = name.rpartition("/")[2] in ("", ".", "..")
        found = (_entry_of if is_folder else _file_at)(folder_at(folder, name), files)
    else:
        found, is_own = once(files, ("import", folder, name), lambda: _by_name(name, folder, files))
        if not is_own:
            return found
    if found:
        return found
    if re.match(_ALIAS, name):
        remedy = "mend the import, or declare its alias under `paths` in tsconfig.json or jsconfig.json"
        raise Unknown("invalid", leads_nowhere(module).reason, None, remedy)
    raise leads_nowhere(module)


def _by_name(name: str, folder: str, files: Snapshot) -> tuple[str, bool]:
    """The file, if any, and whether there ought to be one."""
    base_url, paths = once(files, ("tsconfig", folder), lambda: _nearest_settings(folder, files))
    home, patterns = paths or ("", {})
    pattern, targets = _mapped(name, patterns)
    places = [folder_at(home if base_url is None else base_url, each) for each in targets]
    is_own = bool(pattern.partition("*")[0] and places) and not any("node_modules" in each for each in places)
    places += [] if base_url is None else [folder_at(base_url, name)]
    found = _first_file(places, files) or _in_a_package(name, folder, files)
    return found, is_own or bool(re.match(_ALIAS, name))


def _first_file(places: Iterable[str], files: Snapshot) -> str:
    return next(filter(None, (_file_at(each, files) for each in places)), "")


def _file_at(place: str, files: Snapshot) -> str:
    if not place:
        return _entry_of(place, files)
    if (source := re.sub(r"\.([mc]?)js(x?)$", r".\1ts\2", place)) != place and files.exists(source):
        return source
    is_there = files.exists(place)
    if is_there and "." in posixpath.basename(place) and not files.names_in(place):
        return place
    stems = dict.fromkeys((re.sub(_COMPILED, "", place), place))
    return _with_suffix(stems, files) or (_entry_of(place, files) if is_there else "")


def _with_suffix(stems: Iterable[str], files: Snapshot) -> str:
    return next(filter(files.exists, (stem + suffix for stem in stems for suffix in _SUFFIXES)), "")


def _entry_of(folder: str, files: Snapshot) -> str:
    """The file that a folder stands for."""
    manifest = data_at(files, folder, "package.json")
    entries = [each for key in _ENTRY_KEYS if (each := text_at(manifest, key))]
    stems = (re.sub(rf"{_COMPILED}|\.tsx?$", "", each) for each in _with_sources(folder, entries))
    indexes = ("index", "src/index") if manifest else ("index",)
    named = (each for stem in stems for each in (stem, posixpath.join(stem, "index")))
    return _with_suffix((*named, *(posixpath.join(folder, each) for each in indexes)), files)


def _with_sources(package: str, targets: list[str]) -> list[str]:
    """What is built is seldom committed, so each target is also sought under `src`."""
    sources = (re.sub(_BUILD_FOLDERS, start, each) for start in ("src/", "") for each in targets)
    return [folder_at(package, each) for each in (*targets, *sources)]


def _mapped(name: str, patterns: Mapping[str, object]) -> tuple[str, list[str]]:
    """The key of `paths`, `exports` or `imports` that fits a name best, and its targets with the `*` filled in."""
    if name in patterns:
        return name, list(_texts(patterns[name]))
    for key in sorted(patterns, key=lambda key: (key.find("*"), len(key)), reverse=True):
        start, star, end = key.partition("*")
        if star and name.startswith(start) and name[len(start) :].endswith(end):
            return key, [each.replace("*", name[len(start) : len(name) - len(end)]) for each in _texts(patterns[key])]
    return "", []


def _texts(target: object) -> Iterator[str]:
    """Under whatever condition."""
    if isinstance(target, str):
        yield str(target)
    elif isinstance(target, list | dict):
        for each in target if isinstance(target, list) else map(target.get, target):
            yield from _texts(each)


def _nearest_settings(folder: str, files: Snapshot) -> _CompilerPaths:
    places = (posixpath.join(each, name) for each in outwards(folder) for name in ("tsconfig.json", "jsconfig.json"))
    if (path := next(filter(files.exists, places), None)) is None:
        return _CompilerPaths()
    # A file that only refers to others beside it, as Vite's does, leaves the settings to them.
    home = posixpath.dirname(path)
    others = [folder_at(home, text_at(each, "path")) for each in listed(data_at(files, path), "references")]
    beside = [each for each in others if each.endswith(".json") and posixpath.dirname(each) == home]
    found = (_settings(each, files, set()) for each in (path, *beside))
    return next((each for each in found if each != _CompilerPaths()), _CompilerPaths())


def _settings(path: str, files: Snapshot, seen: set[str]) -> _CompilerPaths:
    seen.add(path)
    data, folder = data_at(files, path), posixpath.dirname(path)
    given = value_at(data, "compilerOptions.baseUrl")
    base_url = folder_at(folder, given) if isinstance(given, str) else None
    patterns = value_at(data, "compilerOptions.paths")
    paths: tuple[str, Mapping[str, object]] | None = (folder, patterns) if isinstance(patterns, dict) else None
    for name in reversed(list(_texts(value_at(data, "extends")))):
        if (extended := _extended(name, folder, files)) and extended not in seen:
            inherited = _settings(extended, files, seen)
            base_url, paths = inherited.base_url if base_url is None else base_url, paths or inherited.paths
    return _CompilerPaths(base_url, paths)


def _extended(name: str, folder: str, files: Snapshot) -> str:
    """Empty for settings that are installed or generated."""
    package, rest = (folder, name) if name.startswith(".") else _package_of(name, folder, files)
    if package is None:
        return ""
    place = folder_at(package, rest)
    places = [place] if place.endswith(".json") else [f"{place}.json", posixpath.join(place, "tsconfig.json")]
    return next(filter(files.exists, places), "")


def _in_a_package(name: str, folder: str, files: Snapshot) -> str:
    if name.startswith(("#", "/")):
        home = next((each for each in outwards(folder) if files.exists(posixpath.join(each, "package.json"))), "")
        _, targets = _mapped(name, table(data_at(files, home, "package.json"), "imports"))
        return _first_file(_with_sources(home, targets or [name.lstrip("/")]), files)
    package, rest = _package_of(name, folder, files)
    if package is None:
        return ""
    exports = value_at(data_at(files, package, "package.json"), "exports")
    has_subpaths = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
    _, targets = _mapped(rest, table(exports) if has_subpaths else {".": exports})
    places = (*_with_sources(package, targets), *_with_sources(package, [rest]), folder_at(package, f"src/{rest}"))
    # Whatever is built from, the import does lead into this package.
    return _first_file(places, files) or posixpath.join(package, "package.json")


def _package_of(module: str, folder: str, files: Snapshot) -> tuple[str | None, str]:
    """The folder of the repository's package that a module is in, and the rest of its name, from `.` on."""
    name = "/".join(module.split("/")[: 2 if module.startswith("@") else 1])
    found = (_packages_known_in(each, files).get(name) for each in outwards(folder))
    return next((each for each in found if each is not None), None), f".{module[len(name) :]}"


def _packages_known_in(folder: str, files: Snapshot) -> dict[str, str]:
    """By name: the members of its workspace, those that it links to, and itself if it has `exports`."""

    def find() -> dict[str, str]:
        manifest, found = data_at(files, folder, "package.json"), {}
        for member in _members(folder, files):
            found[text_at(data_at(files, member, "package.json"), "name")] = member
        for name, wanted in (*table(manifest, "dependencies").items(), *table(manifest, "devDependencies").items()):
            link = re.fullmatch(r"(?:file|link|portal):(.+)", wanted) if isinstance(wanted, str) else None
            if link and files.exists(posixpath.join(linked := folder_at(folder, link[1]), "package.json")):
                found[name] = linked
        return found | ({text_at(manifest, "name"): folder} if value_at(manifest, "exports") else {})

    return once(files, ("packages", folder), find)


def _members(root: str, files: Snapshot) -> Iterator[str]:
    """Only the folders that a glob could reach are listed, so that a change elsewhere does not bear on an import."""
    globs = member_globs(files, root, "package.json")
    waiting = [("", each.split("/")[:-1]) for each in globs if not each.startswith("!")]
    while waiting:
        folder, rest = waiting.pop()
        place = folder_at(root, folder)
        if not rest:
            is_member = compile_globs(globs, exact=True).match(posixpath.join(folder, "package.json"))
            yield from [place] if is_member and files.exists(posixpath.join(place, "package.json")) else []
        elif re.search(r"[*?{\[]", rest[0]):
            is_deep = rest[0] == "**"
            names = (name for name in files.names_in(place) if name != "node_modules" and not name.startswith("."))
            waiting += [(posixpath.join(folder, name), rest if is_deep else rest[1:]) for name in names]
            waiting += [(folder, rest[1:])] if is_deep else []
        else:
            waiting.append((posixpath.join(folder, rest[0]), rest[1:]))
