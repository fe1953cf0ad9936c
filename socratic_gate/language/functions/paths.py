"""The functions about paths."""

from __future__ import annotations

import os
import posixpath

from socratic_gate.evidence.git.objects import folders_of
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function
from socratic_gate.reads import Reads, file_facts


@function(
    "exists(path: text) -> boolean",
    "Whether a file or folder is there once the change is made.",
    reads=Reads(paths=True),
    wording=Wording(
        says=("{0} does not exist", "{0} exists"),
        remedy=("remove {0}", "add {0}"),
    ),
)
def _exists(scope: Scope, path: str) -> bool:
    path = posixpath.normpath(path.lstrip("/") or ".")
    return scope.change.head.exists("" if path == "." else path)


@function(
    "sibling(name: text) -> text",
    'The path of `name` relative to the file\'s folder, as in `exists(sibling("README.md"))`.',
    reads=file_facts("dir"),
    only="file",
    wording=Wording(noun="{value_as_is}"),
)
def _sibling(scope: Scope, name: str) -> str:
    return posixpath.normpath(posixpath.join(scope.file.dir, name)).lstrip("/")


@function(
    "resolve(*paths: text) -> text",
    "Where the first of these paths that leads anywhere does lead, from the file's folder or, after a `/`, from the "
    "root. Symbolic links are followed, and a path into a submodule ends at it. Absent if none leads anywhere.",
    reads=file_facts("dir") | Reads(paths=True, any_file=True),
    only="file",
    gives_paths=True,
    wording=Wording(noun="file or folder at {values[0]}", general_noun="where {all} leads"),
)
def _resolve(scope: Scope, *paths: str) -> str:
    for path in paths:
        if found := scope.change.head.followed(posixpath.join(scope.file.dir, path)):
            return found
    raise Unknown("absent", f"there is no file or folder at {' or '.join(paths)}")


@function("folders(path: text) -> list of text", "The folders that hold the path, outermost first.")
def _folders(scope: Scope, path: str) -> list[str]:
    return folders_of(path)


@function(
    "spellings(path: text) -> list of text",
    "The files and folders that have this path when letter case is ignored, once the change is made.",
    reads=Reads(paths=True),
    gives_paths=True,
)
def _spellings(scope: Scope, path: str) -> list[str]:
    return scope.change.head.spellings(path)


@function(
    "repo_path(path: text) -> text",
    "A path as a command gives it, absolute or from `tool.cwd`, as it is written from the repository root.",
)
def _repo_path(scope: Scope, path: str) -> str:
    if scope.tool:
        return scope.tool.path_from_root(path)
    top = scope.shared.library.objects.git.top
    if top and os.path.isabs(path):
        path = os.path.normpath(path).removeprefix(os.path.normpath(top) + os.sep).replace(os.sep, "/")
    return posixpath.normpath(path)
