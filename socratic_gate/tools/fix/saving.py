"""Writing edits to the working tree and the index: all of them, or none."""

from __future__ import annotations

import os
import signal
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.objects import Entry, Snapshot
from socratic_gate.evidence.git.repository import Git, for_system, to_bytes, to_text
from socratic_gate.evidence.git.worktree import store_blobs
from socratic_gate.structs import lazy
from socratic_gate.syntax.editing.splices import EditedText, StoredText

_NOTHING_WRITTEN = "nothing was written"


class Disk:
    """The files as they were first read. Git may have changed their line ends on the way to the policy."""

    def __init__(self, git: Git) -> None:
        self.top = git.top
        self.read: dict[str, StoredText] = {}
        # Why some files must be left alone.
        self.refusals: dict[str, str] = {}

    def full(self, path: str) -> str:
        return os.path.join(self.top, *for_system(path).split("/"))

    def may_edit(self, path: str, judged: StoredText) -> bool:
        try:
            content = self.content(path)
        except OSError as problem:
            self.refusals[path] = f"it cannot be read: {problem.strerror}"
            return False
        if content is None:
            self.refusals[path] = "it is a link, or lies beyond one"
        elif not os.stat(self.full(path)).st_mode & stat.S_IWUSR:
            self.refusals[path] = "it is read-only"
        elif (found := judged if content == judged.data else StoredText(content)).text != judged.text:
            self.refusals[path] = "git sees other text than the disk has: it has just changed, or passes a filter"
        else:
            self.read[path] = found
        return path in self.read

    def content(self, path: str) -> bytes | None:
        """None unless it is a plain file, reached through no link."""
        full = self.full(path)
        if os.path.realpath(full) != full or not stat.S_ISREG(os.lstat(full).st_mode):
            return None
        with open(full, "rb") as stream:
            return stream.read()

    def edited(self, path: str, edits: EditedText) -> bytes:
        return edits.data if self.read[path] is edits.stored else self.read[path].with_splices(edits.splices)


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

    def store(self, edits: Mapping[str, EditedText]) -> bytes:
        """Writes the blobs, and gives the lines that would put them in the index."""
        oids = store_blobs(self.git, [edited.data for edited in edits.values()])
        return to_bytes(
            "".join(f"{self._first[path][0]} {oid}\t{path}\0" for path, oid in zip(edits, oids, strict=True))
        )


def save(disk: Disk, edits: Mapping[str, EditedText], stage: Stage | None, staged: Mapping[str, EditedText]) -> None:
    """Each new version is written beside its file first. What is left to do then takes no room, and is not stopped."""
    with ExitStack() as stack:
        copies: dict[str, str] = {}
        stack.callback(_remove, copies)
        for path, edited in edits.items():
            copies[path] = os.path.join(os.path.dirname(disk.full(path)), f".socratic-gate-{os.urandom(6).hex()}.tmp")
            try:
                _write_like(disk.full(path), copies[path], disk.edited(path, edited))
            except OSError as problem:
                raise GateError(f"cannot write {path}: {problem.strerror}", _NOTHING_WRITTEN) from None
        lines = stage.store(staged) if stage and staged else b""
        changed = [path for path in edits if not _is_as_read(disk, path)]
        if stage and staged:
            now = stage.entries()
            changed += [path for path in staged if now.get(path) != stage.judged.file(path)]
        if changed:
            raise GateError(f"{changed[0]} has changed since it was read", f"{_NOTHING_WRITTEN}; run `fix` again")
        with _uninterrupted():
            if stage and staged:
                stage.git.run("update-index", "-z", "--index-info", stdin=lines)
            for path in edits:
                try:
                    os.replace(copies[path], disk.full(path))
                except OSError as problem:
                    hint = "it is as it was, though other files may be mended; run `fix` again"
                    raise GateError(f"cannot write {path}: {problem.strerror}", hint) from None
                del copies[path]


def _is_as_read(disk: Disk, path: str) -> bool:
    try:
        return disk.content(path) == disk.read[path].data
    except OSError:
        return False


def _write_like(original: str, copy: str, content: bytes) -> None:
    status = os.lstat(original)
    with open(copy, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.write(content)
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(copy, status.st_uid, status.st_gid)
    os.chmod(copy, stat.S_IMODE(status.st_mode))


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
