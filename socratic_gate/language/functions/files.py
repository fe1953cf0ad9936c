"""The functions that give other files."""

from __future__ import annotations

import posixpath

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.objects import Entry
from socratic_gate.evidence.plain import misfit
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function
from socratic_gate.reads import Reads
from socratic_gate.structs import RecentMemo
from socratic_gate.syntax.globs import compile_globs

_OTHER_FILES = Reads(any_file=True, paths=True)
_FILES_HELD = 16


def _as_changed(scope: Scope, path: str, entry: Entry) -> File:
    """Its old version is always the target's, so that an earlier commit on the branch cannot supply it."""
    change = scope.change
    delta = change.deltas_by_path(None).get(path) or Delta(path, entry, path, change.base.file(path))
    # The items of a rule often read one file, which is then decoded and parsed once.
    held = change.memo.once(_as_changed, lambda: RecentMemo(_FILES_HELD // 2))
    return held.once(delta, lambda: File(change.library, delta))


@function(
    "read(path: text) -> file",
    "Any file, by its path from the repository root, once the change is made. Absent if there is none.",
    reads=_OTHER_FILES,
    wording=Wording(noun="{0}", owner="{0}", general_noun="the file {0}"),
)
def read_file(scope: Scope, path: str) -> File:
    path = posixpath.normpath(path.lstrip("/") or ".")
    entry = scope.change.head.file(path)
    if entry is None:
        raise Unknown("absent", f"there is no file {path}", None, f"add {path}")
    return _as_changed(scope, path, entry)


@function(
    "tracked(*patterns: glob) -> list of file",
    "Every file that matches, changed or not, once the change is made.",
    reads=_OTHER_FILES,
    wording=Wording(
        says=("there is no file {globs}", "there {is} {value}"),
        remedy=("remove {value}", "add {a_file}"),
        general=("no file matches {all}", "some file matches {all}"),
        general_noun="the files that match {all}",
    ),
    grows_with_globs=True,
)
def _tracked(scope: Scope, *patterns: str) -> list[File]:
    globs = compile_globs(patterns)
    # Each file of a folder may ask with a glob of its own.
    files = scope.change.memo.once((_tracked, *globs.roots), lambda: scope.change.head.files(globs.roots))
    return [_as_changed(scope, path, files[path]) for path in sorted(filter(globs.match, files))]


@function("file_of(document: any) -> file", "The file that holds a document.")
def _file_of(scope: Scope, document: object) -> File:
    if not isinstance(document, Document):
        raise misfit(document, "a document")
    if document.entry is None:
        raise Unknown("absent", f"there is no file {document.path}")
    if document.is_old:
        return File.unchanged(scope.shared.library, document.path, document.entry, document.type)
    return File(scope.shared.library, _as_changed(scope, document.path, document.entry).delta, document.type)
