"""A change: the files that differ from the target, and the state that they lead to."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.git.diffs import Delta, deltas_within
from socratic_gate.evidence.git.history import Branch
from socratic_gate.evidence.git.objects import Snapshot, folders_of, from_folder
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.reads import Reads
from socratic_gate.structs import Memo, lazy
from socratic_gate.syntax.globs import Globs

_FEW_FILES = 50


class Change:
    """`deltas` lead from `base` to `head`. With `touched`, the change answers only for those paths.

    With `as_landed`, `head` is taken to be the target already, as `check --all` would find it.
    """

    def __init__(
        self,
        library: Library,
        base: Snapshot,
        head: Snapshot,
        deltas: Sequence[Delta],
        touched: Collection[str] | None = None,
        as_landed: bool = False,
    ) -> None:
        self.library = library
        self.base = base
        self.head = head
        self.deltas = deltas
        self.touched = touched
        self.as_landed = as_landed
        # What has been worked out about the change, and is the same for every subject.
        self.memo = Memo()
        self._outer: Change | None = None

    @property
    def outer(self) -> Change:
        """The change to the whole repository, if this is a folder's part of one."""
        return self._outer or self

    def seen_by(self, library: Library) -> Change:
        """The part of the repository's change that lies in the library's folder, with paths that start there."""
        if not (folder := library.folder):
            return self
        touched = None if self.touched is None else {from_folder(folder, path) for path in self.touched}
        base, head, deltas = self.base.within(folder), self.head.within(folder), deltas_within(folder, self.deltas)
        part = Change(library, base, head, deltas, touched, self.as_landed)
        part._outer = self
        return part

    def files_for(self, globs: Globs) -> list[File]:
        """The changed files that the globs may match by either path, in order."""
        if len(self.files) <= _FEW_FILES:
            return self.files
        # A rule may ask about the folder of each changed file in turn.
        positions = {position for folder in globs.roots for position in self._positions_by_folder.get(folder, ())}
        return [self.files[position] for position in sorted(positions)]

    @lazy
    def _positions_by_folder(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for position, file in enumerate(self.files):
            for folder in {"", *folders_of(file.delta.path), *folders_of(file.delta.old_path)}:
                found.setdefault(folder, []).append(position)
        return found

    def answers_for(self, delta: Delta) -> bool:
        return self.touched is None or delta.path in self.touched or delta.old_path in self.touched

    @lazy
    def files(self) -> list[File]:
        return [File(self.library, delta) for delta in self.deltas if self.answers_for(delta)]

    def documents(self, type: DocumentType) -> list[File]:
        """Every changed document of a type, its old and new versions paired by id, then by path or rename."""
        return self.memo.once(("documents", type.name), lambda: self._paired_files(type))

    def _paired_files(self, type: DocumentType) -> list[File]:
        return [File(self.library, delta, type) for delta in sorted(self._pair(type), key=lambda delta: delta.path)]

    def deltas_by_path(self, type: DocumentType | None) -> dict[str, Delta]:
        """How each file that is still there, or each document of a type, has changed."""

        def by_path() -> dict[str, Delta]:
            deltas = [file.delta for file in self.documents(type)] if type else self.deltas
            return {delta.path: delta for delta in deltas if delta.new}

        return self.memo.once(("deltas", type and type.name), by_path)

    def _pair(self, type: DocumentType) -> list[Delta]:
        olds = {delta.old_path: delta for delta in self.deltas if type.holds(delta.old_path, delta.old)}
        news = {delta.path: delta for delta in self.deltas if type.holds(delta.path, delta.new)}
        pairs = []

        def join(old_path: str, path: str) -> None:
            pairs.append(Delta(path, news.pop(path).new, old_path, olds.pop(old_path).old))

        if type.id and olds and news:
            old_ids = self._identities(type, list(olds.values()), old=True)
            new_ids = self._identities(type, list(news.values()), old=False)
            for path, delta in list(news.items()):
                has_old = delta.old is not None and delta.old_path in olds
                if has_old and new_ids[path] is not None and old_ids[delta.old_path] == new_ids[path]:
                    join(delta.old_path, path)
            holders = {old_ids[path]: path for path in olds if old_ids[path] is not None}
            for path in list(news):
                if new_ids[path] in holders:
                    join(holders.pop(new_ids[path]), path)
        for path, delta in list(news.items()):
            if delta.old and delta.old_path in olds:
                join(delta.old_path, path)
        pairs += [Delta(path, delta.new, path, None) for path, delta in news.items()]
        return pairs + [Delta(path, None, path, delta.old) for path, delta in olds.items()]

    def _identities(self, type: DocumentType, deltas: list[Delta], old: bool) -> dict[str, str | None]:
        identities: dict[str, str | None] = {}
        for batch in self.library.batches(deltas, f"Pairing {type.name} documents"):
            files = [File(self.library, delta, type) for delta in batch]
            documents = [file.old if old else file.doc for file in files]
            self.library.load_headers(documents, len(deltas))
            for document in documents:
                try:
                    identities[document.path] = document.identity
                except Unknown:
                    identities[document.path] = None
        return identities


class AllFiles(Change):
    """Every file as it stands. No more of them are listed than are asked for."""

    def __init__(self, library: Library, snapshot: Snapshot) -> None:
        super().__init__(library, snapshot, snapshot, [])
        del self.deltas

    @lazy
    def deltas(self) -> list[Delta]:  # type: ignore[override]
        return self._under([""])

    def seen_by(self, library: Library) -> Change:
        return AllFiles(library, self.head.within(library.folder))

    def documents(self, type: DocumentType) -> list[File]:
        return self.within(type.globs.roots, type)

    def within(self, paths: Collection[str], type: DocumentType | None) -> list[File]:
        """The files, or the documents of a type, at or under some paths."""
        deltas = (delta for delta in self._under(paths) if type is None or type.holds(delta.path, delta.new))
        return [File(self.library, delta, type) for delta in deltas]

    def deltas_by_path(self, type: DocumentType | None) -> dict[str, Delta]:
        return {}

    def _under(self, paths: Collection[str]) -> list[Delta]:
        files = self.head.files(paths) | {path: entry for path in paths if (entry := self.head.file(path))}
        return [Delta(path, files[path], path, files[path]) for path in sorted(files)]


def change_of(library: Library, branch: Branch, commit: Commit) -> Change:
    """A stored commit's own files, compared with the merge base as they were when it was made."""
    objects = library.objects
    base = Snapshot(objects, branch.base_tree(commit.sha))
    head = Snapshot(objects, commit.tree or "")
    change = against_base(library, base, head, branch.own_changes(commit), branch.origins[commit.oid])
    moves = branch.moves_on_target(base.tree) if any(delta.old for delta in change.deltas) else {}
    if not any(delta.old and delta.old_path in moves for delta in change.deltas):
        return change
    return Change(library, base, head, [_where_it_lands(delta, moves) for delta in change.deltas])


def _where_it_lands(delta: Delta, moves: Mapping[str, str]) -> Delta:
    """A merge carries an edit over to the path that the target has since given the file."""
    now = moves.get(delta.old_path) if delta.old else None
    if now is None:
        return delta
    return Delta(now if delta.path == delta.old_path else delta.path, delta.new, now, delta.old)


def against_base(
    library: Library, base: Snapshot, head: Snapshot, edits: Sequence[Delta], origins: Mapping[str, str]
) -> Change:
    """One commit's `edits`, restated against the merge base. `origins` holds the renames since then."""
    deltas = []
    for delta in edits:
        path, old_path = delta.path, origins.get(delta.path, delta.path)
        if old_path != path and (base.file(path) or head.file(old_path) or not base.file(old_path)):
            old_path = path
        old = base.file(old_path)
        if delta.new is None and old is not None:
            deltas.append(Delta(old_path, None, old_path, old))
        elif delta.new is not None and (old != delta.new or old_path != path):
            deltas.append(Delta(path, delta.new, old_path, old))
        left = base.file(delta.old_path) if delta.old_path not in (path, old_path) else None
        if left and not head.file(delta.old_path):
            deltas.append(Delta(delta.old_path, None, delta.old_path, left))
    return Change(library, base, head, deltas)


def deltas_read(reads: Reads, change: Change) -> list[Delta]:
    """The parts of a change that something with these reads could notice."""
    types = [change.library.types[name] for name in reads.document_types]
    return [
        delta
        for delta in change.deltas
        if reads.any_file
        or not reads.target_files.isdisjoint((delta.path, delta.old_path))
        or (reads.paths and delta.alters_paths)
        or any(type.holds(delta.path, delta.new) or type.holds(delta.old_path, delta.old) for type in types)
    ]
