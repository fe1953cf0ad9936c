"""The documents that each commit on a branch wrote, filed so that one document's history is quick to find."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.git.diffs import deltas_within
from socratic_gate.evidence.git.history import Branch
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.structs import NamedTuple


class DocumentVersion(NamedTuple):
    # Of its commit, among the branch's.
    position: int
    old_path: str
    document: Document


class Versions:
    def __init__(self, objects: Objects, type: DocumentType, branch: Branch, folder: str) -> None:
        commits = branch.commits
        self._all = [
            DocumentVersion(position, delta.old_path, Document(objects, type, delta.path, delta.new))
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
        children = Counter(parent for commit in commits for parent in commit.parents)
        starts = {
            position
            for position, commit in enumerate(commits)
            if not position or list(commit.parents) != [commits[position - 1].oid] or children[commit.parents[0]] > 1
        }
        # The positions at which a straight line of commits starts or ends.
        self.turns = starts | {position - 1 for position in starts if position} | {len(commits) - 1}

    def near(self, identities: Collection[str | None], paths: Collection[str]) -> dict[int, list[DocumentVersion]]:
        """By position: the versions with one of these ids, or linked to one of these paths by renames."""
        found = {number for identity in identities for number in self._by_id.get(identity, ())}
        seen = {*paths, *(self._all[number].document.path for number in found)}
        waiting = list(seen)
        for path in waiting:
            for number in self._by_path.get(path, ()):
                found.add(number)
                if (later := self._all[number].document.path) not in seen:
                    seen.add(later)
                    waiting.append(later)
        by_position: dict[int, list[DocumentVersion]] = {}
        for number in sorted(found):
            by_position.setdefault(self._all[number].position, []).append(self._all[number])
        return by_position
