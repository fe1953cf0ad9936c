"""The working tree as a state to judge: as if it were staged, or with an agent's edit laid over it."""

from __future__ import annotations

import hashlib
import os
import stat
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.diffs import STATUS
from socratic_gate.evidence.git.objects import LINK, Entry, Objects, Snapshot, blob_id
from socratic_gate.evidence.git.repository import MAX_CONTENT, NO_HOOKS, Git, to_text
from socratic_gate.structs import lazy


def blob_of(objects: Objects, content: bytes) -> str:
    """The id that git would give this content, which `objects` then serves from memory."""
    oid = blob_id(objects.git, content)
    objects.unstored[oid] = lambda: content if len(content) <= MAX_CONTENT else len(content)
    return oid


def store_blobs(git: Git, contents: Sequence[bytes], env: Mapping[str, str] | None = None) -> list[str]:
    """Gives them to git as they are, through one process, and returns their ids."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="socratic-gate-") as folder:
        names = [os.path.join(folder, str(number)) for number in range(len(contents))]
        for name, content in zip(names, contents, strict=True):
            with open(name, "wb") as stream:
                stream.write(content)
        listed = b"".join(os.fsencode(name) + b"\n" for name in names)
        return to_text(git.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listed, env=env)).split()


def _read(path: str, status: os.stat_result) -> bytes | int | None:
    try:
        if stat.S_ISLNK(status.st_mode):
            return os.fsencode(os.readlink(path))
        if status.st_size > MAX_CONTENT:
            return status.st_size
        with open(path, "rb") as stream:
            return stream.read()
    except OSError:
        return None


def entry_on_disk(objects: Objects, path: str, read_now: bool) -> Entry | None:
    """Unless it is read now, a file is known by its time and size, and read only if a rule asks."""
    full = os.path.join(objects.git.top, path)
    try:
        status = os.lstat(full)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as problem:
        raise GateError(f"cannot read {path}: {problem.strerror}") from problem
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISLNK(status.st_mode):
        return None
    mode = LINK if stat.S_ISLNK(status.st_mode) else "100755" if status.st_mode & stat.S_IXUSR else "100644"
    if read_now and isinstance(content := _read(full, status), bytes):
        return mode, blob_of(objects, content)
    stamp = ascii((full, status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    oid = hashlib.new(objects.git.hash_name, stamp.encode()).hexdigest()
    objects.unstored[oid] = partial(_read, full, status)
    return mode, oid


class PathsOnDisk:
    """The paths at which the disk differs from HEAD. Git has to look at every file, so it is asked once."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._paths: list[str] | None = None
        self._asking = threading.Lock()

    def start(self) -> None:
        """Ask now, while other work goes on. A failure is met again by whoever needs the answer."""

        def ask() -> None:
            with suppress(GateError):
                self.paths()

        threading.Thread(target=ask, daemon=True).start()

    def paths(self) -> list[str]:
        with self._asking:
            if self._paths is None:
                self._paths = [row[3:] for row in to_text(self._git.run(*STATUS)).split("\0")[:-1]]
            return self._paths

    def is_out_of_date(self) -> bool:
        """Whether git would now answer differently. It is not asked if nobody needed its first answer."""
        with self._asking:
            return self._paths is not None and self._paths != PathsOnDisk(self._git).paths()


class Worktree(Snapshot):
    """HEAD's tree under the changes on disk, and `edits` over those. The disk is listed only if a rule needs it."""

    def __init__(self, objects: Objects, tree: str, edits: Mapping[str, Entry | None], listing: PathsOnDisk) -> None:
        self.listing = listing
        self.objects = objects
        self.tree = tree
        self.edits = edits

    def file(self, path: str) -> Entry | None:
        return self.edits[path] if path in self.edits else super().file(path)

    def with_entries(self, entries: Mapping[str, Entry | None]) -> Snapshot:
        return Worktree(self.objects, self.tree, {**self.edits, **entries}, self.listing)

    @lazy
    def overlay(self) -> Mapping[str, Entry | None]:
        paths = self.listing.paths()
        return {**{path: entry_on_disk(self.objects, path, read_now=False) for path in paths}, **self.edits}


def spelt_on_disk(git: Git, path: str) -> str:
    """The path, with each part that is there only in another letter case spelt as it is there."""
    if os.path.lexists(os.path.join(git.top, path)) and not os.path.lexists(os.path.join(git.top, path.swapcase())):
        # This disk tells the cases apart, so no large folder need be listed.
        return path
    parts: list[str] = []
    for part in path.split("/"):
        try:
            names = os.listdir(os.path.join(git.top, *parts))
        except (OSError, ValueError):
            names = []
        parts.append(part if part in names else next((name for name in names if name.lower() == part.lower()), part))
    return "/".join(parts)


def objects_in(git: Git, scratch: str) -> dict[str, str]:
    """The variables with which git keeps new objects in a scratch folder, and still finds the repository's."""
    objects = git.env.get("GIT_OBJECT_DIRECTORY") or os.path.join(git.common_dir, "objects")
    quoted = '"' + objects.replace("\\", "\\\\").replace('"', '\\"') + '"'
    alternates = filter(None, (quoted, git.env.get("GIT_ALTERNATE_OBJECT_DIRECTORIES")))
    os.mkdir(folder := os.path.join(scratch, "objects"))
    return {"GIT_OBJECT_DIRECTORY": folder, "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(alternates)}


@contextmanager
def worktree_staged(git: Git, untracked: bool) -> Iterator[None]:
    """Make `git` see the working tree as if it were staged, in a scratch index and object folder.

    Git then applies line-ending rules, filters and ignore files exactly as it will for the commit.
    """
    import shutil
    import tempfile

    index = os.path.join(git.top, git.env.get("GIT_INDEX_FILE") or os.path.join(git.git_dir, "index"))
    original = git.env
    with tempfile.TemporaryDirectory(prefix="socratic-gate-", ignore_cleanup_errors=True) as scratch:
        git.close()
        git.env = {**original, **objects_in(git, scratch), "GIT_INDEX_FILE": os.path.join(scratch, "index")}
        try:
            if os.path.exists(index):
                # The copy keeps its time, by which git tells which entries it can trust.
                shutil.copy2(index, git.env["GIT_INDEX_FILE"])
            _stage_all(git, untracked)
            yield
        finally:
            git.close()
            git.env = original


def _stage_all(git: Git, untracked: bool) -> None:
    settings = ("core.splitIndex=false", "core.safecrlf=false", "core.looseCompression=0", "core.fsync=none")
    options = [*NO_HOOKS, *(word for setting in settings for word in ("-c", setting))]
    git.run(*options, "add", "--update")
    if untracked:
        # A name that ends in a slash is another repository, lying inside this one.
        names = git.run("ls-files", "-z", "--others", "--exclude-standard").split(b"\0")[:-1]
        if files := b"".join(name + b"\0" for name in names if not name.endswith(b"/")):
            git.run(*options, "update-index", "--add", "--replace", "-z", "--stdin", stdin=files)
