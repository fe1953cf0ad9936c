"""Where a program runs: a folder that holds the change, with the program's own files as they were trusted."""

from __future__ import annotations

import os
import posixpath
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from socratic_gate.evidence.git.diffs import entries_matching
from socratic_gate.evidence.git.merges import index_listing
from socratic_gate.evidence.git.objects import Entry, Snapshot
from socratic_gate.evidence.git.repository import NO_HOOKS, Git, for_system
from socratic_gate.evidence.git.worktree import Worktree, objects_in, store_blobs
from socratic_gate.evidence.programs.processes import Workplace
from socratic_gate.evidence.programs.trust import Program

# What a git hook inherits, and what would send a program's own git commands to the real repository.
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_SCRATCH_PLACES = ("GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES")
_PLAIN_INDEX = (*NO_HOOKS, "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")


def open_workplace(program: Program, stack: ExitStack, gate: str) -> Workplace:
    """The working tree if it happens to be just so, and otherwise a scratch checkout, as a generator always gets."""
    git = program.git
    scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="socratic-gate-", ignore_cleanup_errors=True))
    index = _ScratchIndex(program, scratch)
    env = {**git.env, "SOCRATIC_GATE": gate}
    if any(path.endswith(".py") for path in program.files):
        # A check writes nothing beside a script. A pack's copy would no longer match its hash.
        env["PYTHONDONTWRITEBYTECODE"] = "1"
    if git.has_worktree and not program.writes and index.matches_worktree():
        # An agent's tests run as the agent would run them. They may make repositories of their own.
        hidden = _SCRATCH_PLACES if gate == "write" else ()
        return Workplace(git.top, {name: value for name, value in env.items() if name not in hidden})
    folder = os.path.join(scratch, "tree")
    git_env = index.check_out(folder)
    if git.has_worktree:
        _link_ignored(program, folder)
    _link_worktree(git, scratch, folder)
    env = {name: value for name, value in (env | index.env).items() if name not in _GIT_PLACES}
    return Workplace(folder, {**env, "PWD": folder}, git_env=git_env)


class _ScratchIndex:
    """The files that a program is to see, staged apart from the repository's own index."""

    def __init__(self, program: Program, scratch: str) -> None:
        self.program = program
        self.git = git = program.git
        self.env = {"GIT_INDEX_FILE": os.path.join(scratch, "index"), "GIT_DIR": git.git_dir}
        self.entries = {**program.change.overlay, **program.files}
        self.attributes = _changed_attributes(program.home, program.change)
        if unstored := _unstored(program.change, self.entries):
            # An edit that is being tried may be refused, and must leave nothing in the repository.
            places = objects_in(git, scratch)
            self.env |= places
            oids = store_blobs(git, [content for _, content in unstored.values()], places)
            self.entries |= {path: (unstored[path][0], oid) for path, oid in zip(unstored, oids, strict=True)}
        git.run(*_PLAIN_INDEX, "read-tree", program.change.tree, env=self.env)
        # Attributes can alter a file as it is checked out, so the change's own have no say in that.
        self._stage(self.entries | {path: program.home.file(path) for path in self.attributes})

    def _stage(self, entries: Mapping[str, Entry | None]) -> None:
        listing = index_listing(self.git, entries)
        self.git.run(*_PLAIN_INDEX, "update-index", "--replace", "-z", "--index-info", stdin=listing, env=self.env)

    def matches_worktree(self) -> bool:
        git, program = self.git, self.program
        # -v marks the files that git has been told not to look at, which may hold anything.
        listing = ("ls-files", "-z", "--stage", "-v")
        if self.attributes or git.run(*listing, env={**self.env, "GIT_WORK_TREE": git.top}) != git.run(*listing):
            return False
        if unstaged(git).difference(program.loose):
            return False
        left_out = (path for path, entry in program.files.items() if entry is None)
        return not any(os.path.lexists(os.path.join(git.top, path)) for path in left_out)

    def check_out(self, folder: str) -> dict[str, str]:
        """Gives the variables with which git sees the new folder."""
        program, env = self.program, {**self.env, "GIT_WORK_TREE": folder}
        checkout = (*_PLAIN_INDEX, "-c", "attr.tree=", "checkout-index", "--force", "--index")
        os.mkdir(folder)
        self.git.run(*checkout, "--all", env=env, cwd=folder)
        # Only now do the change's own attribute files take their place.
        for path in (path for path in self.attributes if path not in program.files):
            self._stage({path: self.entries.get(path, program.change.file(path))})
            if program.change.file(path):
                self.git.run(*checkout, "--", path, env=env, cwd=folder)
            else:
                Path(folder, for_system(path)).unlink(missing_ok=True)
        return env


def unstaged(git: Git) -> set[str]:
    """The paths at which the working tree differs from the index, ignored files aside."""
    listed = git.run("ls-files", "-z", "--modified", "--others", "--exclude-standard") if git.has_worktree else b""
    return {os.fsdecode(name) for name in listed.split(b"\0")[:-1]}


def _unstored(change: Snapshot, entries: Mapping[str, Entry | None]) -> dict[str, tuple[str, bytes]]:
    """The mode and content of each file that is only in memory or on disk."""
    objects, found = change.objects, {}
    edited = change.edits if isinstance(change, Worktree) else entries
    for path, entry in entries.items():
        if entry and entry[1] in objects.unstored:
            # Another file that lies about, and is too large to read, is no reason to refuse an edit.
            content = objects.content(path, entry) if path in edited else objects.unstored[entry[1]]()
            found[path] = entry[0], content if isinstance(content, bytes) else b""
    return found


def _changed_attributes(home: Snapshot, change: Snapshot) -> list[str]:
    between = entries_matching(home.objects.git, home.tree, change.tree, [":(top,glob,icase)**/.gitattributes"])
    paths = {*between, *home.overlay, *change.overlay}
    named = (path for path in paths if posixpath.basename(path).lower() == ".gitattributes")
    return sorted(path for path in named if home.file(path) != change.file(path))


def _link_ignored(program: Program, folder: str) -> None:
    """Programs need what is installed beside the tracked files, such as node_modules."""
    ignored = program.git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    paths = [os.fsdecode(name).rstrip("/") for name in ignored.split(b"\0")[:-1]]
    for path in [*paths, *program.loose, *program.state]:
        link = os.path.join(folder, path)
        inside = Path(link).parent.resolve().is_relative_to(Path(folder).resolve())
        if inside and path not in program.files and "__pycache__" not in path and not _may_write_in(program, path):
            with suppress(OSError):
                os.makedirs(os.path.dirname(link), exist_ok=True)
                os.symlink(os.path.join(program.git.top, path), link)


def _may_write_in(program: Program, path: str) -> bool:
    """Through a link at this path, a generator would write to the working tree."""
    writes = program.writes
    return writes is not None and (
        any(map(writes.match, (path, f"{path}/*"))) or any(f"{root}/".startswith(f"{path}/") for root in writes.roots)
    )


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
