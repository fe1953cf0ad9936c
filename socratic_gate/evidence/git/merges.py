"""Merging in memory, the same on every machine: by the target's attributes, with no custom driver."""

from __future__ import annotations

import os
import posixpath
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.commits import tree_of
from socratic_gate.evidence.git.diffs import ATTRIBUTE_FILES, diff_trees, entries_matching
from socratic_gate.evidence.git.objects import DAMAGED, LINK, Entry, Objects, Snapshot
from socratic_gate.evidence.git.repository import NO_HOOKS, Git, for_system, to_bytes, to_text
from socratic_gate.structs import Struct

# Git's own defaults, spelled out, so that no one's settings give another result.
_SETTINGS = (
    "merge.default=text",
    "merge.renames=true",
    "merge.renameLimit=7000",
    "merge.directoryRenames=conflict",
    "merge.renormalize=false",
    "merge.conflictStyle=merge",
    "diff.algorithm=histogram",
    "attr.tree=",
    f"core.attributesFile={os.devnull}",
    "core.bare=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.fsmonitor=false",
    "user.name=socratic-gate",
    "user.email=socratic-gate@invalid",
)
# What git does for a driver that is not defined, and for the ones that are built in.
_PLAIN_DRIVER = "git merge-file -q %A %O %B"
_BUILT_IN_DRIVERS = {"union": "git merge-file -q --union %A %O %B", "binary": "false"}
# The stages of a path that conflicts.
_BASE, _OURS, _THEIRS = "123"


class Merged(Struct):
    """Git's result. Its tree and its stages may both hold conflict markers, which are no version of any file."""

    git: Git
    ours: str
    theirs: str
    tree: str
    conflicts: Mapping[str, Mapping[str, Entry]]

    def path_of(self, listed: str) -> str:
        """Where a file meets a folder, git moves the file aside and adds the commit's name to it."""
        return listed.removesuffix(f"~{self.theirs}").removesuffix(f"~{self.ours}")

    def versions(self, stage: str) -> dict[str, Entry | None]:
        """One side's own file for each conflict. Where renames collide, what git stages is a merge of two files."""
        objects = Objects(self.git)
        ours, theirs = (Snapshot(objects, tree_of(self.git, commit)) for commit in (self.ours, self.theirs))
        side, other = (ours, theirs) if stage == _OURS else (theirs, ours)
        found = {path: side.file(self.path_of(path)) for path, stages in self.conflicts.items() if stage in stages}
        if moved := [path for path, entry in found.items() if entry is None]:
            # The other side renamed the file, or else its folder.
            differing = entries_matching(self.git, other.tree, side.tree, [])
            own = {path: entry for path, entry in differing.items() if entry and not other.file(path)}
            held, by_name = set(own.values()), {posixpath.basename(path): entry for path, entry in own.items()}
            for path in moved:
                staged = self.conflicts[path][stage]
                found[path] = staged if staged in held else by_name.get(posixpath.basename(self.path_of(path)))
        return found

    def without_markers(self) -> str:
        """The tree, with our version of each file that conflicts, or theirs if we have none."""
        if not self.conflicts:
            return self.tree
        return tree_with(self.git, self.tree, self.versions(_THEIRS) | self.versions(_OURS))


def merge(git: Git, ours: str, theirs: str, attributes: str) -> Merged:
    """Merge two commits. `attributes` is the commit whose .gitattributes files count."""
    with _scratch(git, tree_of(git, attributes)) as scratch:
        if _has_merge_tree(git):
            options = ("--write-tree", "-z", "--no-messages", "--allow-unrelated-histories")
            output = scratch.run("merge-tree", *options, ours, theirs, may_conflict=True)
            tree, _, listed = to_text(output).partition("\0")
            if not tree:
                raise GateError("git merge-tree gave no tree", DAMAGED)
        else:
            tree, listed = _merge_in_files(scratch, ours, theirs, attributes)
    return Merged(git, ours, theirs, tree, _stages(listed))


def _stages(listed: str) -> dict[str, dict[str, Entry]]:
    """Each unmerged path as the merge base (1), our side (2) and their side (3) have it."""
    stages: dict[str, dict[str, Entry]] = {}
    for row in filter(None, listed.split("\0")):
        summary, _, path = row.partition("\t")
        mode, oid, stage = summary.split(" ")
        stages.setdefault(path, {})[stage] = mode, oid
    return stages


def automatic_merge(git: Git, parents: Sequence[str], attributes: str | None) -> str:
    """The tree that git makes of these commits unaided, markers and all. It tells only which paths a merge edited."""
    return _merge_all(git, parents, attributes or parents[0], lambda merged: merged.tree)


def merged_bases(git: Git, bases: Sequence[str], target: str) -> str:
    """Several merge bases as one tree. Where they conflict, the one at which the target itself stood counts."""
    line = to_text(git.run("rev-list", "--first-parent", target, "--not", *(f"{base}^@" for base in bases), "--"))
    return _merge_all(git, sorted(bases, key=lambda base: (base not in line, base)), target, Merged.without_markers)


def _merge_all(git: Git, commits: Sequence[str], attributes: str, result_of: Callable[[Merged], str]) -> str:
    merged, tree = commits[0], tree_of(git, commits[0])
    for count, other in enumerate(commits[1:], 2):
        tree = result_of(merge(git, merged, other, attributes))
        if count < len(commits):
            merged = commit_of(git, tree, [merged, other])
    return tree


def commit_of(git: Git, tree: str, parents: Sequence[str]) -> str:
    """A commit that is made only so that it can be merged."""
    named = (word for parent in parents for word in ("-p", parent))
    return to_text(git.run(*_options(git), "commit-tree", "--no-gpg-sign", *named, tree)).strip()


def landing(objects: Objects, target: str, tip: str, bases: Sequence[str]) -> tuple[str, str, list[str]]:
    """The trees before and after a merge into the target, and the paths that conflict.

    At those paths, the first has the merge base's file and the second has the tip's.
    """
    git = objects.git
    before, merged = tree_of(git, target), merge(git, target, tip, attributes=target)
    if not merged.conflicts:
        return before, merged.tree, []
    base = merged_bases(git, bases, target) if len(bases) > 1 else tree_of(git, bases[0] if bases else None)
    ours, theirs = diff_trees(git, [(base, before), (base, tree_of(git, tip))])
    renamed = {delta.path: delta.old for delta in (*theirs, *ours) if delta.path != delta.old_path}
    incoming = merged.versions(_THEIRS)
    olds: dict[str, Entry | None] = {}
    news: dict[str, Entry | None] = {}
    for listed, stages in merged.conflicts.items():
        path, old = merged.path_of(listed), stages.get(_BASE)
        if old and len(bases) > 1:
            # Git's own merge of the bases keeps their conflict markers.
            old = Snapshot(objects, base).file(path) or renamed.get(path)
        news[listed] = None
        olds[path], news[path] = olds.get(path) or old, news.get(path) or incoming.get(listed)
    paths = sorted(olds)
    for delta in theirs:
        # Git lists a renamed file under its new path alone, which would hide the rename.
        if delta.path != delta.old_path and delta.path in merged.conflicts:
            olds |= {delta.old_path: delta.old, delta.path: None}
    for delta in ours:
        # Before 2.38, git lists no base for a file that the target renamed and the branch deleted.
        if delta.path in merged.conflicts and delta.old_path not in olds and not news[delta.path]:
            olds[delta.path] = delta.old
    # A folder of the target's that gives way to the branch's file is not the branch's deletion.
    return tree_with(git, tree_with(git, before, news), olds), tree_with(git, merged.tree, news), paths


def tree_with(git: Git, tree: str, entries: Mapping[str, Entry | None]) -> str:
    """A tree with some paths replaced or, as None, removed."""
    with _scratch(git, git.empty_tree) as scratch:
        scratch.run("read-tree", tree)
        scratch.run("update-index", "--replace", "-z", "--index-info", stdin=index_listing(git, entries))
        return to_text(scratch.run("write-tree", "--missing-ok")).strip()


def index_listing(git: Git, entries: Mapping[str, Entry | None]) -> bytes:
    """For `update-index --index-info`. Removals come first, to make room for a file where a folder was."""
    gone = ("0", "0" * len(git.empty_tree))
    rows = sorted(entries.items(), key=lambda row: row[1] is not None)
    return b"".join(to_bytes(f"{' '.join(entry or gone)}\t{path}\0") for path, entry in rows)


class _Scratch(Struct):
    """The repository, with an index and a working tree of its own."""

    git: Git
    folder: str

    def run(self, *args: str, stdin: bytes = b"", may_conflict: bool = False) -> bytes:
        places = {"GIT_DIR": self.git.git_dir, "GIT_WORK_TREE": self.folder, "GIT_INDEX_FILE": f"{self.folder}.index"}
        env = {**places, "GIT_ATTR_NOSYSTEM": "1", "GIT_LFS_SKIP_SMUDGE": "1"}
        status, output, complaint = self.git.attempt(*_options(self.git), *args, stdin=stdin, env=env, cwd=self.folder)
        if status and not (status == 1 and may_conflict):
            raise GateError(f"git {args[0]} failed: {complaint or f'exit status {status}'}", DAMAGED)
        return output


@contextmanager
def _scratch(git: Git, attributes_tree: str) -> Iterator[_Scratch]:
    """Git reads attributes from the working tree, so this one holds the right ones and nothing else."""
    with tempfile.TemporaryDirectory(prefix="socratic-gate-", ignore_cleanup_errors=True) as top:
        folder = os.path.join(top, "tree")
        os.mkdir(folder)
        for path, content in _attribute_files(git, attributes_tree).items():
            full = os.path.normpath(os.path.join(folder, for_system(path)))
            if full.startswith(os.path.join(folder, "")):
                os.makedirs(os.path.dirname(full), exist_ok=True)
                with open(full, "wb") as stream:
                    stream.write(content)
        yield _Scratch(git, folder)


@lru_cache(maxsize=4)
def _attribute_files(git: Git, tree: str) -> dict[str, bytes]:
    found = entries_matching(git, git.empty_tree, tree, [ATTRIBUTE_FILES])
    oids = {path: entry[1] for path, entry in found.items() if entry and entry[0] != LINK}
    contents = dict(zip(oids, git.objects(list(oids.values())), strict=True))
    return {path: content for path, content in contents.items() if isinstance(content, bytes)}


@lru_cache(maxsize=4)
def _options(git: Git) -> list[str]:
    programs = [name for name in git.config(r"^(merge\..*\.driver$|filter\.)") if "=" not in name]
    drivers = [name for name in programs if name.startswith("merge.")]
    names = {driver: driver.removeprefix("merge.").removesuffix(".driver") for driver in drivers}
    plain = [f"{driver}={_BUILT_IN_DRIVERS.get(name, _PLAIN_DRIVER)}" for driver, name in names.items()]
    no_filters = [f"{name}=" for name in programs if name not in drivers]
    return [*NO_HOOKS, *(word for setting in (*_SETTINGS, *plain, *no_filters) for word in ("-c", setting))]


@lru_cache(maxsize=4)
def _has_merge_tree(git: Git) -> bool:
    return git.version() >= (2, 38)


def _merge_in_files(scratch: _Scratch, ours: str, theirs: str, attributes: str) -> tuple[str, str]:
    """Before 2.38, git merges only in a working tree. It writes just the files that the merge changes."""
    git = scratch.git
    bases = to_text(git.ask("merge-base", "--all", ours, theirs) or b"").split()
    wanted = _attribute_files(git, tree_of(git, attributes))
    base, incoming = tree_of(git, bases[0] if bases else None), tree_of(git, theirs)
    # Git would obey such a file as soon as it had written it.
    edited = entries_matching(git, base, incoming, [ATTRIBUTE_FILES])
    if any(_attribute_files(git, incoming).get(path) != wanted.get(path) for path in edited):
        message = "this git cannot merge a change to .gitattributes by the target's attributes"
        raise GateError(message, "use git 2.38 or later, or rebase the change onto its target")
    scratch.run("read-tree", ours)
    scratch.run("update-index", "-q", "--refresh", may_conflict=True)
    scratch.run("merge-recursive", *bases, "--", ours, theirs, may_conflict=True)
    listed = to_text(scratch.run("ls-files", "-z", "--unmerged"))
    kept: dict[str, Entry | None] = {}
    marked = b""
    for path, sides in _stages(listed).items():
        # Git does not write a file that stays as our side has it, and a folder takes the place of a file.
        full = os.path.join(scratch.folder, for_system(path))
        is_folder = os.path.isdir(full) and not os.path.islink(full)
        kept[path] = None if is_folder else sides.get(_OURS)
        if os.path.lexists(full) and not is_folder:
            marked += to_bytes(f"{path}\0")
    scratch.run("update-index", "--replace", "-z", "--index-info", stdin=index_listing(git, kept))
    scratch.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=marked)
    return to_text(scratch.run("write-tree")).strip(), listed
