"""Writing edits to the working tree and the index: all of them, or none."""

from __future__ import annotations

import os
import signal
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.merges import index_listing
from socratic_gate.evidence.git.objects import Entry, Snapshot
from socratic_gate.evidence.git.repository import Git, for_system, to_text
from socratic_gate.evidence.git.worktree import store_blobs
from socratic_gate.structs import NamedTuple, lazy
from socratic_gate.syntax.editing.splices import EditedText, StoredText

_NOTHING_WRITTEN = "nothing was written"


class NewFile(NamedTuple):
    content: bytes
    # Git's mode, if it is a generator's version, which is as a working tree has it. An edit keeps the file's own.
    mode: str = ""


# None deletes a file.
NewFiles = Mapping[str, NewFile | None]


class Disk:
    """The files as they were first read. Git may have changed their line ends on the way to the policy."""

    def __init__(self, git: Git) -> None:
        self.top = git.top
        self._texts: dict[str, StoredText] = {}
        # What was at each path that may be written: its bytes, or None if there was no file.
        self.found: dict[str, bytes | None] = {}
        # Why some files must be left alone.
        self.refusals: dict[str, str] = {}

    def full(self, path: str) -> str:
        return os.path.join(self.top, *for_system(path).split("/"))

    def may_write(self, path: str) -> bool:
        full = self.full(path)
        try:
            if os.path.realpath(full) != full or (os.path.lexists(full) and not os.path.isfile(full)):
                self.refusals[path] = "it is a link, or lies beyond one"
            elif os.path.exists(full) and not os.stat(full).st_mode & stat.S_IWUSR:
                self.refusals[path] = "it is read-only"
            else:
                self.found.setdefault(path, self.content(path))
        except OSError as problem:
            self.refusals[path] = f"it cannot be read: {problem.strerror}"
        return path in self.found

    def may_edit(self, path: str, judged: StoredText) -> bool:
        if not self.may_write(path):
            return False
        if (content := self.found[path]) is None:
            self.refusals[path] = "it is not on the disk"
        elif (found := judged if content == judged.data else StoredText(content)).text != judged.text:
            self.refusals[path] = "git sees other text than the disk has: it has just changed, or passes a filter"
        else:
            self._texts[path] = found
        return path in self._texts

    def content(self, path: str) -> bytes | None:
        """None unless it is a plain file, reached through no link."""
        full = self.full(path)
        if os.path.realpath(full) != full or not os.path.isfile(full):
            return None
        with open(full, "rb") as stream:
            return stream.read()

    def edited(self, path: str, edits: EditedText) -> bytes:
        return edits.data if self._texts[path] is edits.stored else self._texts[path].with_splices(edits.splices)


class Stage:
    """The index as it was first read."""

    def __init__(self, git: Git, judged: Snapshot) -> None:
        self.git = git
        self.judged = judged

    def entries(self) -> dict[str, Entry]:
        """Without those that are marked, as in a sparse checkout: setting one would clear its mark."""
        rows = (row.partition("\t") for row in to_text(self.git.run("ls-files", "-z", "-s", "-v")).split("\0")[:-1])
        return {path: (words[1], words[2]) for about, _, path in rows if (words := about.split())[0] == "H"}

    @lazy
    def _first(self) -> dict[str, Entry]:
        return self.entries()

    def may_edit(self, path: str, judged: StoredText) -> bool:
        return path in self._first

    def store(self, files: NewFiles) -> bytes:
        """Writes the blobs, and gives the lines that would put them in the index."""
        edits = {path: file.content for path, file in files.items() if file and not file.mode}
        oids = store_blobs(self.git, list(edits.values()))
        entries: dict[str, Entry | None] = dict.fromkeys(files)
        entries |= {path: (self._first[path][0], oid) for path, oid in zip(edits, oids, strict=True)}
        for path, file in files.items():
            if file and file.mode:
                oid = self.git.run("hash-object", "-w", "--stdin", f"--path={path}", stdin=file.content)
                entries[path] = file.mode, to_text(oid).strip()
        return index_listing(self.git, entries)


def save(disk: Disk, files: NewFiles, stage: Stage | None, staged: NewFiles) -> None:
    """Each new version is written beside its file first. What is left to do then takes no room, and is not stopped."""
    with ExitStack() as stack:
        copies: dict[str, str] = {}
        stack.callback(_remove, copies)
        for path, file in files.items():
            if file is None:
                continue
            copies[path] = os.path.join(os.path.dirname(disk.full(path)), f".socratic-gate-{os.urandom(6).hex()}.tmp")
            try:
                _write_like(disk.full(path), copies[path], file)
            except OSError as problem:
                raise GateError(f"cannot write {path}: {problem.strerror}", _NOTHING_WRITTEN) from None
        lines = stage.store(staged) if stage and staged else b""
        changed = [path for path in files if not _is_as_read(disk, path)]
        if stage and staged:
            now = stage.entries()
            changed += [path for path in staged if now.get(path) != stage.judged.file(path)]
        if changed:
            raise GateError(f"{changed[0]} has changed since it was read", f"{_NOTHING_WRITTEN}; run `fix` again")
        with _uninterrupted():
            if stage and staged:
                stage.git.run("update-index", "-z", "--index-info", stdin=lines)
            for path in files:
                try:
                    if path in copies:
                        os.replace(copies[path], disk.full(path))
                    else:
                        os.unlink(disk.full(path))
                except OSError as problem:
                    hint = "it is as it was, though other files may be mended; run `fix` again"
                    raise GateError(f"cannot write {path}: {problem.strerror}", hint) from None
                copies.pop(path, None)


def _is_as_read(disk: Disk, path: str) -> bool:
    try:
        return disk.content(path) == disk.found[path]
    except OSError:
        return False


def _write_like(original: str, copy: str, file: NewFile) -> None:
    status = os.lstat(original) if os.path.exists(original) else None
    os.makedirs(os.path.dirname(copy), exist_ok=True)
    with open(copy, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if status else 0o666)) as stream:
        stream.write(file.content)
    if status and hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(copy, status.st_uid, status.st_gid)
    mode = stat.S_IMODE((status or os.lstat(copy)).st_mode)
    if file.mode:
        # Whoever may read an executable file may run it.
        mode = mode | (mode & 0o444) >> 2 if file.mode == "100755" else mode & ~0o111
    os.chmod(copy, mode)


def _remove(copies: Mapping[str, str]) -> None:
    with _uninterrupted():
        for copy in copies.values():
            with suppress(OSError):
                os.unlink(copy)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C takes effect at the end."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
