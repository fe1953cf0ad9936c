"""Which paths differ between two states of a repository."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.objects import Entry, from_folder, pathspecs_of
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.structs import NamedTuple

# Spelled out, so that no user's settings make one gate see another change than the next.
_OPTIONS = ("-z", "--raw", "--no-abbrev", "-M", "-l1000", "--ignore-submodules=none")
_DIFF_INDEX = ("diff-index", "--cached", "--ita-invisible-in-index", *_OPTIONS)
STATUS = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")

ATTRIBUTE_FILES = ":(top,glob)**/.gitattributes"


class Delta(NamedTuple):
    """One changed file. The paths differ only for a rename; an entry is None on the side that lacks it."""

    path: str
    new: Entry | None
    old_path: str
    old: Entry | None

    @property
    def alters_paths(self) -> bool:
        return self.old is None or self.new is None or self.path != self.old_path


def touched_paths(deltas: Iterable[Delta]) -> set[str]:
    """A rename touches both its paths."""
    return {path for delta in deltas for path in (delta.path, delta.old_path)}


def deltas_within(folder: str, deltas: Sequence[Delta]) -> Sequence[Delta]:
    """As a folder sees them. A file that is moved out of it is deleted, and one that is moved in is added."""
    if not folder:
        return deltas
    found = []
    for delta in deltas:
        path, old_path = from_folder(folder, delta.path), from_folder(folder, delta.old_path)
        new, old = delta.new if path else None, delta.old if old_path else None
        if new or old:
            found.append(Delta(path or old_path, new, old_path or path, old))
    return sorted(found, key=lambda delta: delta.path)


def overlay(deltas: Sequence[Delta]) -> dict[str, Entry | None]:
    entries: dict[str, Entry | None] = {delta.old_path: None for delta in deltas}
    entries.update((delta.path, delta.new) for delta in deltas if delta.new)
    return entries


def in_a_row(steps: Iterable[Sequence[Delta]]) -> list[Delta]:
    """Differences that follow one another, as one. A rename becomes a deletion and an addition."""
    old: dict[str, Entry | None] = {}
    new: dict[str, Entry | None] = {}
    for deltas in steps:
        had = {delta.old_path: delta.old for delta in deltas if delta.old}
        for path, entry in overlay(deltas).items():
            old.setdefault(path, had.get(path))
            new[path] = entry
    return [Delta(path, entry, path, old[path]) for path, entry in new.items() if entry != old[path]]


def diff_index(git: Git, tree: str) -> list[Delta]:
    return _parse(git.run(*_DIFF_INDEX, tree, "--"))[0]


def expect_staged(git: Git) -> None:
    git.expect(*_DIFF_INDEX, "HEAD^{tree}", "--")


def diff_trees(git: Git, pairs: Sequence[tuple[str, str]]) -> list[list[Delta]]:
    """The difference of each pair of trees, all from one process."""
    if not pairs:
        return []
    request = "".join(f"{old} {new}\n" for old, new in pairs).encode()
    # Only an exact rename can be found without the files' content.
    options = (*_OPTIONS, "-M100%") if git.absent else _OPTIONS
    status, output, complaint = git.attempt("diff-tree", "--stdin", "-r", *options, stdin=request)
    groups = _parse(output)[1:] if status == 0 else []
    # Git skips a pair that it cannot read, and still exits 0.
    if len(groups) != len(pairs):
        raise GateError(f"git diff-tree failed: {complaint or 'its output was cut short'}")
    return groups


def diff_folders(git: Git, old: str, new: str, folders: Sequence[str]) -> list[Delta]:
    """How two trees differ within some folders. A rename is a deletion and an addition."""
    return _diff_matching(git, old, new, pathspecs_of(folders))


def entries_matching(git: Git, old: str, new: str, pathspecs: Sequence[str]) -> dict[str, Entry | None]:
    """What must be laid over one tree to make another, at some paths."""
    return overlay(_diff_matching(git, old, new, pathspecs))


def _diff_matching(git: Git, old: str, new: str, pathspecs: Sequence[str]) -> list[Delta]:
    if old == new:
        return []
    return _parse(git.run("diff-tree", "-r", *_OPTIONS, "--no-renames", old, new, "--", *pathspecs))[0]


def _parse(output: bytes) -> list[list[Delta]]:
    groups: list[list[Delta]] = [[]]
    fields = iter(to_text(output).split("\0"))
    for field in fields:
        # With --stdin, each pair is echoed on a line before its entries.
        *echoes, summary = field.split("\n")
        groups.extend([] for _ in echoes)
        if not summary:
            continue
        old_mode, new_mode, old_oid, new_oid, status = summary[1:].split(" ")
        old_path = next(fields)
        if status == "U":
            raise GateError(f"{old_path} has an unresolved conflict", "resolve it and `git add` it first")
        new = None if status == "D" else (new_mode, new_oid)
        old = None if status == "A" else (old_mode, old_oid)
        groups[-1].append(Delta(next(fields) if status[0] == "R" else old_path, new, old_path, old))
    return groups
