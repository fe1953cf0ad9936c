"""Which workspace a package belongs to, as each package manager decides it."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar, cast
from weakref import WeakKeyDictionary

from socratic_gate.errors import TextError
from socratic_gate.evidence.data.content import unreadable_data
from socratic_gate.evidence.documents.catalog import WatchedSnapshot
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.packages.listing import (
    data_at,
    folder_at,
    is_own_folder,
    listed,
    outwards,
    table,
    text_at,
    value_at,
)
from socratic_gate.evidence.plain import as_text
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.globs import compile_globs
from socratic_gate.syntax.places import Source

T = TypeVar("T")

_KNOWN: WeakKeyDictionary[Snapshot, dict[tuple[str, ...], object]] = WeakKeyDictionary()


def once(files: Snapshot, key: tuple[str, ...], work_out: Callable[[], T]) -> T:
    """Works out a fact about a workspace once for a snapshot, however many members ask for it."""
    if isinstance(files, WatchedSnapshot):
        # Whoever uses the fact depends on all that was asked to work it out.
        value, asked = once(files.watched, ("watched", *key), lambda: _with_questions(files, work_out))
        files.asked |= asked
        return value
    known = _KNOWN.setdefault(files, {})
    if key not in known:
        known[key] = work_out()
    return cast(T, known[key])


def _with_questions(files: WatchedSnapshot, work_out: Callable[[], T]) -> tuple[T, set[str]]:
    earlier, files.asked = files.asked, set()
    try:
        return work_out(), files.asked
    finally:
        earlier |= files.asked
        files.asked = earlier


def member_globs(files: Snapshot, root: str, manifest: str) -> tuple[str, ...]:
    """Globs for the manifests of the members that a folder declares, from that folder."""
    return once(files, ("globs", root, manifest), lambda: _member_globs(files, root, manifest))


def _member_globs(files: Snapshot, root: str, manifest: str) -> tuple[str, ...]:
    data = data_at(files, root, manifest)
    if manifest == "package.json":
        path = "workspaces.packages" if isinstance(value_at(data, "workspaces"), dict) else "workspaces"
        if files.file(posixpath.join(root, "pnpm-workspace.yaml")):
            data, path = data_at(files, root, "pnpm-workspace.yaml"), "packages"
        written = [as_text(each) for each in listed(data, path)]
        taken = [each for each in written if not each.startswith("!")]
        left_out = [each[1:] for each in written if each.startswith("!")] + ["**/node_modules/**"]
    else:
        workspace = table(data, "workspace" if manifest == "Cargo.toml" else "tool.uv.workspace")
        taken, left_out = ([as_text(each) for each in listed(workspace, key)] for key in ("members", "exclude"))
        if manifest == "Cargo.toml":
            # Cargo leaves out all that is under a folder, except a member that is named outright.
            left_out = [f"{each}/**" for each in left_out]
    named = [each for each in taken if "*" not in each] if manifest == "Cargo.toml" else []
    signed = (("", taken), ("!", left_out), ("", named))
    globs = (sign + folder_at(each, manifest) for sign, folders in signed for each in folders)
    return tuple(globs) if taken else ()


def _declares(files: Snapshot, root: str, folder: str, manifest: str) -> bool:
    globs = member_globs(files, root, manifest)
    return bool(globs) and compile_globs(globs, exact=True).match(
        posixpath.join(folder[len(root) :].lstrip("/"), manifest)
    )


def root_of(files: Snapshot, folder: str, manifest: str) -> str:
    """The folder of the workspace's root. A package that is in no workspace is its own root."""
    if manifest == "go.mod":
        return next((root for root in outwards(folder) if folder in go_folders(files, root)), folder)
    if manifest == "Cargo.toml":
        return _cargo_root(files, folder)
    if manifest == "pyproject.toml":
        above = (root for root in outwards(folder) if root != folder)
        return next((root for root in above if _declares(files, root, folder, manifest)), folder)
    if manifest != "package.json":
        return folder
    for root in outwards(folder):
        # A member may declare members of its own.
        if root != folder and _declares(files, root, folder, manifest):
            folder = root
    return folder


def _cargo_root(files: Snapshot, folder: str) -> str:
    # A fixture that is broken on purpose is still no member.
    with suppress(Unknown):
        data = data_at(files, folder, "Cargo.toml")
        if named := text_at(data, "package.workspace"):
            return folder_at(folder, named)
        if "workspace" in table(data):
            return folder
    for root in outwards(folder):
        if root != folder and "workspace" in table(data_at(files, root, "Cargo.toml")):
            if _declares(files, root, folder, "Cargo.toml"):
                return root
            # What a member depends on by its path is a member too, without being declared.
            left_out = [
                folder_at(root, as_text(each))
                for each in listed(data_at(files, root, "Cargo.toml"), "workspace.exclude")
            ]
            is_left_out = not set(outwards(folder)).isdisjoint(left_out)
            return root if not is_left_out and folder in reached_by_path(files, root) else folder
    return folder


def reached_by_path(files: Snapshot, root: str) -> set[str]:
    def reach() -> set[str]:
        waiting = [root, *members(files, root, "Cargo.toml")]
        found = set(waiting)
        for folder in waiting:
            for specs in cargo_tables(data_at(files, folder, "Cargo.toml")).values():
                paths = (text_at(spec, "path") for spec in specs.values() if isinstance(spec, dict))
                fresh = {folder_at(folder, path) for path in paths if is_own_folder(folder, path)} - found
                found |= fresh
                waiting += fresh
        return found

    return once(files, ("paths", root), reach)


def cargo_tables(data: object) -> dict[str, dict[str, object]]:
    holders = {"": data, "workspace.": table(data, "workspace")}
    holders |= {f"target.{name}.": target for name, target in table(data, "target").items()}
    names = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")
    return {prefix + name: table(holder, name) for prefix, holder in holders.items() for name in names}


def members(files: Snapshot, root: str, manifest: str) -> list[str]:
    """The folders of the members that a root declares."""

    def find() -> list[str]:
        globs = (glob for glob in member_globs(files, root, manifest) if not glob.startswith("!"))
        paths = {path for glob in globs for path in _candidates(files, root, glob)}
        folders = (
            posixpath.dirname(path) for path in paths if posixpath.basename(path) == manifest and files.file(path)
        )
        return sorted(folder for folder in folders if _declares(files, root, folder, manifest))

    return once(files, ("members", root, manifest), find)


def _candidates(files: Snapshot, root: str, glob: str) -> Iterable[str]:
    """The paths that a glob may match, found by listing no more folders than it leads through."""
    paths = [root]
    for part in glob.split("/"):
        if "**" in part or "{" in part:
            return files.files(paths)
        is_wild = not set(part).isdisjoint("*?[")
        paths = [posixpath.join(path, name) for path in paths for name in (files.names_in(path) if is_wild else [part])]
    return paths


def go_folders(files: Snapshot, root: str) -> set[str]:
    """The folders that the go.work of a folder uses."""

    def find() -> set[str]:
        workspace = Document.untyped(files, posixpath.join(root, "go.work"))
        return {folder_at(root, words[0]) for words in go_directives(workspace, "use")}

    return once(files, ("go.work", root), find)


def go_directives(version: Document, verb: str) -> list[list[str]]:
    """The words of each directive with this verb, whether it stands alone or in a block."""
    from socratic_gate.syntax.config.gomod_reader import directives

    text = version.text
    try:
        found = [words for name, words in directives(Source(text)) if name.text == verb]
    except TextError as problem:
        raise unreadable_data(problem, text, version.path, (version.path, "")) from None
    unquoted = ([word.cut(0, len(word.text)) for word in words] for words in found)
    return [[*text.parts([(word.start, word.end, word.text) for word in words])] for words in unquoted]
