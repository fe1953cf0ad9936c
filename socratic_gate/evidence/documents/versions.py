"""The documents that each commit on a branch wrote, filed so that one document's history is quick to find."""

from __future__ import annotations

from collections import Counter
from collections.abc import Set

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.git.diffs import deltas_within
from socratic_gate.evidence.git.history import Branch
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.structs import Memo, NamedTuple


class _Written(NamedTuple):
    # Of its commit, among the branch's.
    position: int
    old_path: str
    document: Document


class Versions:
    def __init__(self, objects: Objects, type: DocumentType, branch: Branch, folder: str) -> None:
        commits = branch.commits
        self._all = [
            _Written(position, delta.old_path, Document(objects, type, delta.path, delta.new))
            for position, commit in enumerate(commits)
            for delta in deltas_within(folder, branch.steps.get(commit.oid, ()))
            if type.holds(delta.path, delta.new)
        ]
        self._by_path: dict[str, list[int]] = {}
        self._by_id: dict[str | None, list[int]] = {}
        for number, (_, old_path, document) in enumerate(self._all):
            for path in {old_path, document.path}:
                self._by_path.setdefault(path, []).append(number)
            self._by_id.setdefault(document.identity, []).append(number)
        unnamed = [self._all[number] for number in self._by_id.get(None, ())]
        self._paths_without_id = {path for each in unnamed for path in (each.old_path, each.document.path)}
        self._histories = Memo()
        children = Counter(parent for commit in commits for parent in commit.parents)
        starts = {
            position
            for position, commit in enumerate(commits)
            if not position or list(commit.parents) != [commits[position - 1].oid] or children[commit.parents[0]] > 1
        }
        # The positions at which a straight line of commits starts or ends.
        self.turns = starts | {position - 1 for position in starts if position} | {len(commits) - 1}

    def of_document(self, identities: Set[str | None], paths: Set[str]) -> dict[int, list[Document]]:
        """By position: the versions with one of these ids. Where there is no id, the path and its renames tell."""
        # Documents that share an id then share the answer too.
        known = frozenset(identities), frozenset(paths & self._paths_without_id if identities else paths)
        return self._histories.once(known, lambda: self._history(identities, set(known[1])))

    def _history(self, identities: Set[str | None], paths: set[str]) -> dict[int, list[Document]]:
        by_position: dict[int, list[Document]] = {}
        for number in sorted(self._near(identities, paths)):
            position, old_path, version = self._all[number]
            if identities and version.identity is not None:
                is_this_document = version.identity in identities
            else:
                is_this_document = version.path in paths or old_path in paths
            if is_this_document:
                paths.add(version.path)
                by_position.setdefault(position, []).append(version)
        return by_position

    def _near(self, identities: Set[str | None], paths: Set[str]) -> set[int]:
        """The versions with one of these ids, or linked to one of these paths by renames."""
        found = {number for identity in identities for number in self._by_id.get(identity, ())}
        seen = {*paths, *(self._all[number].document.path for number in found)}
        waiting = list(seen)
        for path in waiting:
            for number in self._by_path.get(path, ()):
                found.add(number)
                if (later := self._all[number].document.path) not in seen:
                    seen.add(later)
                    waiting.append(later)
        return found
