"""Which of a policy's programs this clone has agreed to run, and where they run."""

from __future__ import annotations

import json
import os
import posixpath
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from socratic_gate.evidence.cache import LocalRecords
from socratic_gate.evidence.git.diffs import entries_matching, objects_in
from socratic_gate.evidence.git.merges import index_listing
from socratic_gate.evidence.git.objects import LINK, SUBMODULE, Entry, Snapshot
from socratic_gate.evidence.git.repository import NO_HOOKS, Git, for_system
from socratic_gate.evidence.git.worktree import Worktree, store_blobs
from socratic_gate.evidence.programs.files import ProgramFiles
from socratic_gate.evidence.programs.processes import Workplace
from socratic_gate.evidence.settings import ProgramSpec

# What a git hook inherits, and what would send a program's own git commands to the real repository.
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_SCRATCH_PLACES = ("GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES")


def unstaged(git: Git) -> set[str]:
    """The paths at which the working tree differs from the index, ignored files aside."""
    listed = git.run("ls-files", "-z", "--modified", "--others", "--exclude-standard") if git.has_worktree else b""
    return {os.fsdecode(name) for name in listed.split(b"\0")[:-1]}


def _link_worktree(git: Git, git_dir: str, folder: str) -> None:
    """Make `folder` a linked worktree, so that git works there and is not redirected in any other folder."""
    Path(git_dir, "HEAD").write_bytes(Path(git.git_dir, "HEAD").read_bytes())
    Path(git_dir, "commondir").write_bytes(os.fsencode(f"{git.common_dir}\n"))
    Path(folder, ".git").write_bytes(os.fsencode(f"gitdir: {git_dir}\n"))
    if not os.path.isdir(os.path.join(git.common_dir, "reftable")):
        return
    # With reftable that file is only a stub. Each worktree keeps its HEAD in a table of its own, which git must write.
    os.mkdir(os.path.join(git_dir, "reftable"))
    with Git(git_dir, is_scratch=True) as linked:
        if branch := git.line("symbolic-ref", "--quiet", "HEAD"):
            linked.run(*NO_HOOKS, "symbolic-ref", "HEAD", branch)
        else:
            linked.run(*NO_HOOKS, "update-ref", "--no-deref", "HEAD", git.line("rev-parse", "HEAD") or "")


class Program:
    """A part of a policy that runs code or sends data, with the files that it has in the snapshot `home`.

    `change` is the state being judged. A file that only it holds is no part of the program.
    """

    def __init__(self, what: str, spec: ProgramSpec, own: ProgramFiles, home: Snapshot, change: Snapshot) -> None:
        self.what = what
        self.spec = spec
        self.git = home.objects.git
        self.home = home
        self.change = change
        self.files: dict[str, Entry | None] = {}
        # Named files that git does not track, such as a script that is yet to be added.
        self.loose: list[str] = []
        self.state, self.writes = own.state, own.writes
        listed = {**home.files(own.roots), **change.files(own.roots)}
        for path in (*own.named, *sorted(own.imported), *filter(own.holds, listed)):
            self._pin(path)

    def _pin(self, path: str, links_left: int = 8) -> None:
        entry = self.home.file(path)
        if entry or self.change.file(path):
            self.files[path] = entry
        elif path not in self.loose and self._is_loose(path):
            self.loose.append(path)
        # A link, on the way to a file or in its place, decides what runs.
        while path and links_left:
            link = self.home.file(path)
            if (link and link[0] == LINK) or (self.change.file(path) or ("",))[0] == LINK:
                self.files[path] = link
            if link and link[0] == LINK:
                target = os.fsdecode(self.home.objects.content(path, link))
                self._pin(posixpath.normpath(posixpath.join(posixpath.dirname(path), target)), links_left - 1)
            path = posixpath.dirname(path).rstrip("/")

    def _is_loose(self, path: str) -> bool:
        real = os.path.realpath(os.path.join(self.git.top, path))
        inside = real.startswith(os.path.join(self.git.top, ""))
        return os.path.isfile(real) and (inside or path in self.spec.get("paths", ()))

    @property
    def paths(self) -> list[str]:
        return sorted([path for path, entry in self.files.items() if entry] + self.loose)

    def digest(self) -> str:
        contents = {}
        for path in self.paths:
            entry = self.files.get(path)
            if entry is None:
                with open(os.path.join(self.git.top, path), "rb") as stream:
                    content = stream.read()
            else:
                content = entry[1].encode() if entry[0] == SUBMODULE else self.home.objects.content(path, entry)
            contents[path] = sha256(content.replace(b"\r\n", b"\n")).hexdigest()
        return sha256(json.dumps([self.what, self.spec, contents], sort_keys=True).encode()).hexdigest()

    def workplace(self, stack: ExitStack, gate: str) -> Workplace:
        """A folder that holds the change, with the program's own files as they were trusted.

        That is the working tree if it happens to be just so, and otherwise a scratch checkout. A generator always
        gets the second.
        """
        git = self.git
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="socratic-gate-", ignore_cleanup_errors=True))
        index = {"GIT_INDEX_FILE": os.path.join(scratch, "index"), "GIT_DIR": git.git_dir}
        quiet = (*NO_HOOKS, "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
        entries, attributes = {**self.change.overlay, **self.files}, self._attributes_changed()

        def stage(staged: Mapping[str, Entry | None]) -> None:
            git.run(
                *quiet, "update-index", "--replace", "-z", "--index-info", stdin=index_listing(git, staged), env=index
            )

        env = {**git.env, "SOCRATIC_GATE": gate}
        if unstored := self._unstored(entries):
            # An edit that is being tried may be refused, and must leave nothing in the repository.
            places = objects_in(git, scratch)
            index |= places
            oids = store_blobs(git, [content for _, content in unstored.values()], places)
            entries |= {path: (unstored[path][0], oid) for path, oid in zip(unstored, oids, strict=True)}
        git.run(*quiet, "read-tree", self.change.tree, env=index)
        # Attributes can alter a file as it is checked out, so the change's own have no say in that.
        stage({**entries, **{path: self.home.file(path) for path in attributes}})
        if any(path.endswith(".py") for path in self.files):
            # A check writes nothing beside a script. A pack's copy would no longer match its hash.
            env["PYTHONDONTWRITEBYTECODE"] = "1"
        if git.has_worktree and not (attributes or self.writes) and self._worktree_matches(index):
            # An agent's tests run as the agent would run them. They may make repositories of their own.
            hidden = _SCRATCH_PLACES if gate == "write" else ()
            return Workplace(git.top, {name: value for name, value in env.items() if name not in hidden})
        folder = os.path.join(scratch, "tree")
        os.mkdir(folder)
        checkout = (*quiet, "-c", "attr.tree=", "checkout-index", "--force", "--index")
        inside = {**index, "GIT_WORK_TREE": folder}
        git.run(*checkout, "--all", env=inside, cwd=folder)
        for path in (path for path in attributes if path not in self.files):
            stage({path: entries.get(path, self.change.file(path))})
            if self.change.file(path):
                git.run(*checkout, "--", path, env=inside, cwd=folder)
            elif self.home.file(path):
                Path(folder, for_system(path)).unlink(missing_ok=True)
        if git.has_worktree:
            self._link_ignored(folder)
        _link_worktree(git, scratch, folder)
        env = {name: value for name, value in (env | index).items() if name not in _GIT_PLACES}
        return Workplace(folder, {**env, "PWD": folder}, git_env=inside)

    def _unstored(self, entries: Mapping[str, Entry | None]) -> dict[str, tuple[str, bytes]]:
        """The mode and content of each file that is only in memory or on disk."""
        objects, found = self.change.objects, {}
        edited = self.change.edits if isinstance(self.change, Worktree) else entries
        for path, entry in entries.items():
            if entry and entry[1] in objects.unstored:
                # Another file that lies about, and is too large to read, is no reason to refuse an edit.
                content = objects.content(path, entry) if path in edited else objects.unstored[entry[1]]()
                found[path] = entry[0], content if isinstance(content, bytes) else b""
        return found

    def _attributes_changed(self) -> list[str]:
        between = entries_matching(self.git, self.home.tree, self.change.tree, [":(top,glob,icase)**/.gitattributes"])
        paths = {*between, *self.home.overlay, *self.change.overlay}
        named = (path for path in paths if posixpath.basename(path).lower() == ".gitattributes")
        return sorted(path for path in named if self.home.file(path) != self.change.file(path))

    def _worktree_matches(self, index: dict[str, str]) -> bool:
        git = self.git
        # -v marks the files that git has been told not to look at, which may hold anything.
        listing = ("ls-files", "-z", "--stage", "-v")
        if git.run(*listing, env={**index, "GIT_WORK_TREE": git.top}) != git.run(*listing):
            return False
        if unstaged(git).difference(self.loose):
            return False
        return not any(
            entry is None and os.path.lexists(os.path.join(git.top, path)) for path, entry in self.files.items()
        )

    def _link_ignored(self, folder: str) -> None:
        """Programs need what is installed beside the tracked files, such as node_modules."""
        ignored = self.git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        paths = [os.fsdecode(name).rstrip("/") for name in ignored.split(b"\0")[:-1]]
        for path in [*paths, *self.loose, *self.state]:
            link = os.path.join(folder, path)
            inside = Path(link).parent.resolve().is_relative_to(Path(folder).resolve())
            if inside and path not in self.files and "__pycache__" not in path and not self._may_write_in(path):
                with suppress(OSError):
                    os.makedirs(os.path.dirname(link), exist_ok=True)
                    os.symlink(os.path.join(self.git.top, path), link)

    def _may_write_in(self, path: str) -> bool:
        """Through a link at this path, a generator would write to the working tree."""
        return self.writes is not None and (
            any(map(self.writes.match, (path, f"{path}/*")))
            or any(f"{root}/".startswith(f"{path}/") for root in self.writes.roots)
        )


class TrustStore(LocalRecords):
    def __init__(self, git: Git) -> None:
        super().__init__(git.common_dir, "trust")

    @staticmethod
    def revoke(git: Git) -> None:
        """Without reading the file, so that a damaged one can be cleared too."""
        Path(git.common_dir, "socratic-gate", "trust.json").unlink(missing_ok=True)

    def trusts(self, program: Program) -> bool:
        if program.digest() in self.records:
            return True
        # Up to 0.2, a record was of every path in `run`, and of nothing that a script imports.
        named = ProgramFiles(program.spec, False, lambda path: None)
        record = self.records.get(Program(program.what, program.spec, named, program.home, program.change).digest())
        return isinstance(record, dict) and "with_imports" not in record

    def add(self, program: Program) -> None:
        at = datetime.now(UTC).isoformat(timespec="seconds")
        self.records[program.digest()] = {"what": program.what, "files": program.paths, "at": at, "with_imports": True}
