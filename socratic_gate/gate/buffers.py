"""An editor's open files, judged as a commit of the working tree would be if they were all saved."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import NoReturn

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.git.commits import tree_of
from socratic_gate.evidence.git.diffs import Delta, diff_index, touched_paths
from socratic_gate.evidence.git.history import Target
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.git.worktree import PathsOnDisk, Worktree, blob_of, entry_on_disk
from socratic_gate.evidence.programs.outside import Outside
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.layers import Layer, NoPolicy, Policies, in_one_view
from socratic_gate.gate.results import Finding
from socratic_gate.gate.runs import Options, Run
from socratic_gate.gate.submissions import COMMIT, NextCommit, StandingFiles, Submission, unchanged_files
from socratic_gate.gate.writes import WriteGate
from socratic_gate.policy.model import Policy, Rule


class _WithoutPrograms(Outside):
    """Half-typed text could name any program, and one that is trusted would start at every key."""

    def trusted(self, what: str, change: Snapshot) -> NoReturn:
        raise Unknown("pending", "programs are run on a finished change, not in the editor")


OPTIONS = Options(open_outside=_WithoutPrograms)


class BufferGate(WriteGate):
    """It differs from an agent's gate in what a person needs to see.

    A fault is not excused for being on disk, or saving would hide it. One that another file could mend is not
    deferred. Rules are told that the gate is `commit`, since those for `write` are meant for agents.
    """

    # A server may put an earlier gate's listing here, to spare reading the disk again.
    listing: PathsOnDisk | None = None
    # The policies of the folders that hold the open files, as they are being edited.
    folders: Mapping[str, Policy] = {}

    def _edited_layer(self, policies: Policies) -> Layer:
        if policies.within not in self.folders:
            raise NoPolicy()
        return Layer(self.folders[policies.within])

    def findings(self, policy: Policy | None, buffers: Mapping[str, bytes]) -> list[Finding]:
        runs = self.runs(policy, buffers, buffers)
        return [each for run in runs for each in run.report(_about_files(run.policy)).findings]

    def runs(self, policy: Policy | None, buffers: Mapping[str, bytes], paths: Collection[str]) -> Iterator[Run]:
        """For some of the buffers: a run for those that differ from the target, and one for those that do not.

        `policy` is the repository's own, if it has one that loads.
        """
        own = Layer(policy, chosen_by=self._edited_layer) if policy else None
        layers = (*map(Layer, self.folders.values()), *(each.floor or own for each in self.sources))
        rules = in_one_view(filter(None, layers))
        listing = self.listing = self.listing or PathsOnDisk(self.git)
        if _reads_the_change(rules) or any(rule.reads.other_files for rule in rules.rules):
            listing.start()
        ignored = self._never_committed(list(buffers))
        buffers = {path: content for path, content in buffers.items() if path not in ignored}
        judged = frozenset(paths) - ignored
        if not judged:
            return
        run = self.run(partial(self._submission, buffers, judged, listing), lambda policies: policies.floor or own)
        unchanged = {part: judged - {delta.path for delta in part.submitted.whole.deltas} for part in run.parts}
        if changed := [part for part in run.parts if unchanged[part] != judged]:
            yield run.with_parts(changed)
        if standing := [part.about(_as_they_stand(part.submitted, left)) for part, left in unchanged.items() if left]:
            yield run.with_parts(standing)

    def findings_with_edits(
        self, policy: Policy | None, buffers: Mapping[str, bytes], path: str, options: Options
    ) -> list[Finding]:
        """Only for one path, since trying edits is slow."""
        found = []
        for run in self.runs(policy, buffers, [path]):
            run.options = options
            found += run.report(_about_files(run.policy)).findings
        return found

    def _submission(
        self,
        buffers: Mapping[str, bytes],
        judged: frozenset[str],
        listing: PathsOnDisk,
        library: Library,
        policy: Policy,
        target: Target | None,
    ) -> Submission:
        objects, (base, branch) = self.objects, self._base_and_branch(policy, target)
        last = Snapshot(objects, tree_of(self.git, self.head))
        entries = {}
        for path, content in buffers.items():
            mode = (entry_on_disk(objects, path, read_now=False) or ("100644",))[0]
            entry = self._as_stored(base, path, (mode, blob_of(objects, content)))
            entries[path] = entry if entry == base.file(path) else self._as_stored(last, path, entry)
        head = Worktree(objects, last.tree, entries, listing)
        # Listing the disk is the slowest step. A file that the target lacks may be another that was moved.
        needs_all = any(map(_reads_the_change, (policy, *self.folders.values()))) or not all(map(base.file, judged))
        deltas = self._deltas(base, head, needs_all)
        own = self._deltas(last, head, needs_all) if last.tree != base.tree else None
        return NextCommit(
            COMMIT, branch, Change(library, base, head, deltas), own_deltas=own, only=judged, checks_untouched=False
        )

    def _deltas(self, base: Snapshot, head: Worktree, needs_all: bool) -> list[Delta]:
        staged = diff_index(self.git, base.tree) if needs_all else []
        paths = touched_paths(staged).union(head.overlay if needs_all else head.edits)
        moved = {
            delta.path: delta.old_path for delta in staged if head.file(delta.path) and not head.file(delta.old_path)
        }
        deltas = []
        for path in sorted(paths - set(moved.values())):
            old_path = moved.get(path, path)
            if path in moved or head.file(path) != base.file(path):
                deltas.append(Delta(path, head.file(path), old_path, base.file(old_path)))
        return deltas


def _as_they_stand(changed: Submission, paths: Iterable[str]) -> Submission:
    """As `check --all` finds some files."""
    whole = unchanged_files(changed.whole.library, changed.whole.head, sorted(paths))
    return StandingFiles(
        changed.trigger,
        changed.branch,
        whole,
        only=changed.only,
        since_old_faults=lambda: changed.whole,
        work_in_hand=lambda: changed,
    )


def _about_files(policy: Policy) -> list[Rule]:
    """The rules whose findings can have a place in a file."""
    return [
        rule
        for rule in policy.rules
        if rule.each not in ("push", "tool")
        and (rule.each not in ("commit", "branch") or rule.reads.change or rule.reads.other_files)
    ]


def _reads_the_change(policy: Policy) -> bool:
    return any(rule.reads.change for rule in _about_files(policy))
