"""One repository with open files: its policy, its findings, and whether those may be out of date."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from lsprotocol import types

from socratic_gate.errors import GateError, PolicyError
from socratic_gate.evidence.git.objects import folders_of, from_folder, from_root
from socratic_gate.evidence.git.repository import Git, for_system
from socratic_gate.evidence.git.worktree import PathsOnDisk
from socratic_gate.frontends.lsp import diagnostics
from socratic_gate.frontends.lsp.diagnostics import EditorSeverity
from socratic_gate.frontends.lsp.text import Buffer, without_surrogates
from socratic_gate.frontends.warm import warm_gate
from socratic_gate.gate.buffers import OPTIONS, BufferGate
from socratic_gate.gate.layers import NO_ROOT, NoPolicy
from socratic_gate.gate.results import Finding
from socratic_gate.policy.load.files import TooOld
from socratic_gate.policy.loading import load_policy, unless_ignored
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import FOLDERS, FolderSource, folders_holding, is_policy_file
from socratic_gate.syntax.decoding import decode

# By path from the root.
Buffers = Mapping[str, Buffer]

# What a commit, a switch of branch or a fetch touches: in a working tree's own git folder, and in the shared one.
_OWN_FILES = ("HEAD", "logs/HEAD", "index", "FETCH_HEAD")
_SHARED_FILES = ("packed-refs", "refs/heads", "refs/remotes/origin", "reftable")


class _EditedSource(FolderSource):
    def __init__(self, top: str, buffers: Mapping[str, bytes], within: str) -> None:
        self.buffers = buffers = {from_folder(within, path): content for path, content in buffers.items()}
        # Every file that was asked for, with the answer.
        self.seen: dict[str, bytes | None] = {}
        super().__init__(top, within=within)
        known = sorted({*self.paths, *filter(is_policy_file, buffers)})
        held = {folder: [path for path in known if path.partition("/")[0] == folder] for folder in FOLDERS}
        self.paths = next((paths for folder, paths in held.items() if paths and self.is_home(folder, paths)), [])

    def read(self, path: str) -> bytes | None:
        self.seen[path] = self.buffers[path] if path in self.buffers else super().read(path)
        return self.seen[path]


class EditedPolicy:
    """It is compiled again only when one of its files changes, and is never put in the cache on disk."""

    def __init__(self, top: str, folder: str = "") -> None:
        self.top = top
        self.folder = folder
        self._root: Policy | None = None
        # None if there is none, or if it has mistakes.
        self.policy: Policy | None = None
        self.last_to_load: Policy | None = None
        self.mistakes: list[PolicyError] = []
        # The policy's own files, and every file that it was made from.
        self.paths: list[str] = []
        self.made_from: Mapping[str, bytes | None] = {}

    def files(self) -> list[str]:
        """Both of those, from the repository's root."""
        return [from_root(self.folder, path) for path in (*self.paths, *self.made_from)]

    def update(self, buffers: Mapping[str, bytes], root: Policy | None = None) -> None:
        """`root` is given for a folder's policy."""
        source = unless_ignored(_EditedSource(self.top, buffers, self.folder), root)
        is_same = source.paths == self.paths and (root and root.hash) == (self._root and self._root.hash)
        if is_same and all(source.read(path) == was for path, was in self.made_from.items()):
            return
        self._root = root
        source.seen.clear()
        try:
            self.policy, self.mistakes = load_policy(source) if source.paths else None, []
        except TooOld as too_old:
            self.policy, self.mistakes = None, [too_old.placed]
        except PolicyError as first:
            self.policy = None
            self.mistakes = [each for each in (first, *first.others) if isinstance(each, PolicyError)]
        self.last_to_load = self.policy or self.last_to_load
        self.paths, self.made_from = source.paths, source.seen


class Repository:
    """One thread at a time may use it."""

    def __init__(self, root: str, units: str) -> None:
        self.root = root
        self.units = units
        self.edited = EditedPolicy(root)
        # Those of the folders that hold the open files.
        self._folders: dict[str, EditedPolicy] = {}
        # The policy that judges: the edited one or, while that does not load, the committed one.
        self.policy: Policy | None = None
        # What each buffer would be on disk.
        self.contents: dict[str, bytes] = {}
        self._buffers: Buffers = {}
        self._gate: BufferGate | None = None
        self._findings: list[Finding] | None = None
        self._stamps: dict[str, object] = {}
        # Listing the disk takes most of the time of a check, so while someone types it waits for a pause.
        self._listing: PathsOnDisk | None = None
        self._used_old_listing = False

    def update(self, buffers: Buffers) -> None:
        """Take these buffers as the ones to answer for."""
        if buffers.keys() != self._buffers.keys():
            self.forget_the_disk()
        if buffers != self._buffers:
            self._buffers, self._findings = buffers, None
        self.contents = {path: buffer.as_saved(self._full(path)) for path, buffer in buffers.items()}
        self.edited.update(self.contents)
        self.policy = self.edited.policy
        if self.policy is None:
            with self.gate() as gate, suppress(NoPolicy, PolicyError):
                self.policy = gate.layer_of(gate.sources[-1]).policy
        self._update_folders()

    def _update_folders(self) -> None:
        above = sorted({folder for path in self._buffers for folder in folders_of(path)})
        homes = [home for folder in above if os.path.lexists(self._full(home := f"{folder}/{FOLDERS[0]}"))]
        folders = folders_holding([*self._buffers, *homes])
        self._folders = {each: self._folders.get(each) or EditedPolicy(self.root, each) for each in folders}
        for edited in self._folders.values():
            edited.update(self.contents, self.policy or NO_ROOT)
        if self.policy is None and not self.edited.mistakes and any(each.policy for each in self._folders.values()):
            self.policy = NO_ROOT

    @contextmanager
    def gate(self) -> Iterator[BufferGate]:
        with Git(self.root) as git:
            self._watch(os.path.join(git.git_dir, name) for name in _OWN_FILES)
            self._watch(os.path.join(git.common_dir, name) for name in _SHARED_FILES)
            # A call that fails leaves nothing for the next.
            last, self._gate = self._gate, None
            gate = warm_gate(BufferGate, git, OPTIONS, last)
            gate.listing = self._listing
            gate.folders = {folder: each.policy for folder, each in self._folders.items() if each.policy}
            yield gate
            self._gate, self._listing = gate, gate.listing

    def findings(self, path: str) -> list[Finding]:
        if self._findings is None:
            with self.gate() as gate:
                self._findings = list(filter(diagnostics.is_shown, gate.findings(self.policy, self.contents)))
        return [finding for finding in self._findings if finding.path == path]

    def judge(self, buffers: Buffers) -> list[tuple[Buffer, list[types.Diagnostic]]]:
        """For each buffer, and for each closed file of the policy that has a mistake."""
        if self._stamps_differ():
            self.forget_the_disk()
        self._findings, self._stamps, self._used_old_listing = None, {}, self._listing is not None
        folders = {*FOLDERS, *map(posixpath.dirname, self.edited.paths)}
        self._watch(map(self._full, (*folders, *self.edited.made_from)))
        self.update(buffers)
        policies = [self.edited, *self._folders.values()]
        self._watch(
            self._full(path) for each in policies for path in (from_root(each.folder, FOLDERS[0]), *each.files())
        )
        mistakes = [mistake for each in policies for mistake in each.mistakes]
        judged = []
        for path in dict.fromkeys([*buffers, *(mistake.path for mistake in mistakes)]):
            buffer = self.text_of(path)
            found = [diagnostics.of_mistake(mistake, buffer) for mistake in mistakes if mistake.path == path]
            if path in buffers:
                found += [each for finding in self.findings(path) for each in diagnostics.of_finding(finding, buffer)]
                for each in policies:
                    if each.mistakes and from_folder(each.folder, path) and path not in each.files():
                        found.append(self._about_the_policy(buffer, each))
            judged.append((buffer, found))
        return judged

    def _about_the_policy(self, buffer: Buffer, edited: EditedPolicy) -> types.Diagnostic:
        mistake = edited.mistakes[0]
        if edited.folder:
            message = f"no change to {edited.folder} can land until its policy loads: {mistake.summary}"
            return diagnostics.of_whole_file(buffer, message, EditorSeverity.Error)
        if self.policy is None:
            message = f"this file is not checked, because the policy does not load: {mistake.summary}"
            return diagnostics.of_whole_file(buffer, message, EditorSeverity.Error)
        message = f"the committed policy is used, because the edited one does not load: {mistake.summary}"
        return diagnostics.of_whole_file(buffer, message, EditorSeverity.Information)

    def text_of(self, path: str) -> Buffer:
        """A file's buffer or, if it is not open, what an editor would load."""
        if path in self._buffers:
            return self._buffers[path]
        full = self._full(path)
        is_inside = os.path.realpath(full).startswith(os.path.join(self.root, ""))
        try:
            content = Path(full).read_bytes() if is_inside and os.path.isfile(full) else b""
        except OSError as problem:
            raise GateError(f"cannot read {path}: {problem.strerror}") from problem
        return Buffer(Path(full).as_uri(), without_surrogates(decode(content)), self.units)

    def has_moved(self) -> bool:
        """Whether git's state or the policy has changed since the last judging, or its listing of the disk was old."""
        was_old, self._used_old_listing = self._used_old_listing, False
        try:
            has_moved = self._stamps_differ() or bool(was_old and self._listing and self._listing.is_out_of_date())
        except GateError:
            # Judging again will show why.
            has_moved = True
        if has_moved:
            self.forget_the_disk()
        return has_moved

    def forget_the_disk(self) -> None:
        self._listing, self._used_old_listing = None, False

    def _stamps_differ(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    def _watch(self, paths: Iterator[str]) -> None:
        for path in paths:
            if path not in self._stamps:
                self._stamps[path] = _stamp(path)

    def _full(self, path: str) -> str:
        return os.path.join(self.root, for_system(path))


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
