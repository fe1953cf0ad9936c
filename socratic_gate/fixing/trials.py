"""Judging edits: the whole policy is run on the change as it would be with them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial

from socratic_gate.errors import TextError
from socratic_gate.evidence.code.nodes import Code
from socratic_gate.evidence.documents.editing import entry_of
from socratic_gate.evidence.git.objects import Entry, from_folder, from_root, is_pointer
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.fixing.proposed_fix import ProposedFix, compatible
from socratic_gate.fixing.proposing import proposals_for
from socratic_gate.gate.failures import Failure
from socratic_gate.gate.policy_files import files_of
from socratic_gate.gate.results import FAILING
from socratic_gate.gate.runs import Run
from socratic_gate.gate.submissions import Entries, StandingFiles, with_entries
from socratic_gate.language.faults import FaultCounts
from socratic_gate.policy.model import Rule, with_items
from socratic_gate.policy.sources import FOLDERS
from socratic_gate.structs import Memo, Struct, lazy, replace
from socratic_gate.syntax.data.formats import reader_for
from socratic_gate.syntax.decoding import is_binary, mixes_encodings
from socratic_gate.syntax.editing.rereading import keeps_other_values
from socratic_gate.syntax.editing.splices import EditedText, Splice, StoredText
from socratic_gate.syntax.formats import read_fields
from socratic_gate.syntax.nodes import Node

# Proposals that stand or fall together. No two groups of one trial have a file in common.
FixGroup = Sequence[ProposedFix]

# How often mending one slip may bring another to light, as a field's name does its value.
_MOST_REVEALED = 4


class JudgedEdits(Struct):
    """Some edits, and all that the policy finds with them made."""

    edits: Mapping[str, EditedText]
    failures: Sequence[Failure]
    # The run that judged them.
    run: Run

    @lazy
    def faults(self) -> dict[object, FaultCounts]:
        found: dict[object, FaultCounts] = {}
        for failure in self.failures:
            found.setdefault(failure.subject, Counter()).update(failure.faults)
        return found

    @lazy
    def _failing(self) -> set[object]:
        return {each.subject for each in self.failures if each.outcome in FAILING}

    def count(self, failure: Failure, fault: str) -> int:
        return self.faults[failure.subject][fault] if failure.subject in self.faults else 0

    def new_since(self, earlier: JudgedEdits) -> list[Failure]:
        """A fault that the target already has is not new, though a slip may have hidden it."""

        def is_new(failure: Failure) -> bool:
            if failure.outcome == "deferred":
                return failure.subject not in earlier.faults
            if failure.subject not in earlier._failing:
                return True
            return any(self.count(failure, fault) > earlier.count(failure, fault) for fault in failure.faults)

        return [each for each in self.failures if each.outcome not in ("existing", "waived") and is_new(each)]


class Trial(Struct):
    """Some groups of proposals, judged together."""

    groups: Sequence[FixGroup]
    before: JudgedEdits
    after: JudgedEdits
    # The index of each group that is known to do harm, with the rules or the values that it breaks.
    harmful: Mapping[int, set[str]]
    # Whether a file of no group has a new failure. Then no group is known to be harmless.
    harms_elsewhere: bool
    # The slips that came to light, and were mended too.
    revealed: list[ProposedFix]

    def is_harmless(self, index: int) -> bool:
        return not self.harms_elsewhere and index not in self.harmful

    def mended(self, failure: Failure, fault: str) -> int:
        return self.before.count(failure, fault) - self.after.count(failure, fault)

    def helps(self, proposal: ProposedFix) -> bool:
        failure = proposal.failure
        return any(self.mended(failure, fault) > 0 for fault in failure.faults) and not self._escapes(proposal)

    def clears(self, proposals: Iterable[ProposedFix]) -> bool:
        """Whether all their failures are gone."""
        failures = {id(each.failure): each.failure for each in proposals}.values()
        wanted: Counter[tuple[object, str]] = Counter()
        for failure in failures:
            wanted.update({(failure.subject, fault): count for fault, count in failure.faults.items()})
        return all(
            self.mended(each, fault) >= wanted[each.subject, fault] for each in failures for fault in each.faults
        )

    def _escapes(self, proposal: ProposedFix) -> bool:
        """Whether the rule is met only because it no longer applies."""
        failure, scope = proposal.failure, proposal.failure.scope
        rule = failure.rule.whole or failure.rule
        if scope is None or rule.is_declared or proposal.undoes or not (rule.when or rule.has_inner_when):
            return False
        # The rule's own edit to a node of code makes it another item, which need not be one that the rule is about.
        if rule.demand.value.edit and any(isinstance(item, Code) for item in scope.variables.values()):
            return False
        return self._escaped.once(failure.subject, lambda: self._stops_applying(rule, scope, proposal))

    def _stops_applying(self, rule: Rule, scope: Scope, proposal: ProposedFix) -> bool:
        file, shared = scope.file, self.after.run.part_of(rule).shared
        edited = file.with_entry(shared.head.file(file.path))
        if file.delta.old != file.delta.new and edited.delta.old == edited.delta.new:
            # The edit only undoes the change.
            return False
        paths = (from_folder(shared.library.folder, path) for path in proposal.splices)
        change = with_entries(scope.change, {path: shared.head.file(path) for path in paths})
        with closing(scope.shared), closing(shared):
            was = _applies(rule, Scope(scope.shared, scope.change, file))
            now = _applies(rule, Scope(shared, change, edited))
        # An edit may well remove items, and then the rest cannot be paired.
        return now is None or (was is not None and len(was) == len(now) and sum(now) < sum(was))

    @lazy
    def _escaped(self) -> Memo:
        return Memo()


def _applies(rule: Rule, scope: Scope) -> list[bool] | None:
    """Whether it applies to each of its items; None if not to the file at all."""
    if rule.when and rule.when.evaluate(scope).sure is False:
        return None
    return [not each.when or each.when.evaluate(item).sure is not False for each, item in with_items([rule], scope)]


def paths_of(group: FixGroup) -> set[str]:
    return {path for each in group for path in (*each.splices, each.failure.path) if path}


class Trials:
    """Runs of one policy on one change, each with other edits laid over it. Nothing is written."""

    def __init__(self, run: Run, may_edit: Callable[[str, StoredText], bool] | None = None) -> None:
        self.run = run
        self.policy = policy = run.policy
        # The files are the same for every layer.
        self.submission = run.parts[-1].submitted
        # How many more sets of edits may be judged. Whoever starts a search sets it.
        self.runs_left = 0
        # An opinion may differ each time that it is asked for, and so says nothing about an edit.
        self._rules = [rule for rule in policy.rules if not rule.reads.judge]
        if self.submission.branch.draft is None:
            # No edit alters a commit that is stored.
            self._rules = [rule for rule in self._rules if rule.each != "commit"]
        self._may_edit = may_edit
        self._stored: dict[str, StoredText | None] = {}
        self._entries: dict[EditedText, Entry] = {}

    @lazy
    def current(self) -> JudgedEdits:
        """The edits that are made so far. Each trial starts from them."""
        return self.judge({})

    def proposals(self, failures: Iterable[Failure], every_value: bool = False) -> Iterator[ProposedFix]:
        last: Scope | None = None
        for failure in failures:
            if failure.scope is None or not failure.may_have_edits:
                continue
            if last and last.file is not failure.scope.file:
                last.file.forget()
            last = failure.scope
            for each in proposals_for(failure, failure.scope, every_value):
                splices = {from_root(last.shared.library.folder, path): own for path, own in each.splices.items()}
                if self._can_be_made(proposal := replace(each, splices=splices)):
                    yield proposal
        if last:
            last.file.forget()
            last.shared.close()

    def _can_be_made(self, proposal: ProposedFix) -> bool:
        return all(
            (stored := self.stored(path)) and all(stored.can_hold(splice.text) for splice in splices)
            for path, splices in proposal.splices.items()
        )

    def stored(self, path: str) -> StoredText | None:
        """None for a file that no fix may touch."""
        if path not in self._stored:
            self._stored[path] = self._editable_text(path)
        return self._stored[path]

    def _editable_text(self, path: str) -> StoredText | None:
        head = self.submission.whole.head
        with suppress(Unknown):
            data = None if self.is_policy(path) or is_pointer(head.file(path)) else head.read(path)
            if data is not None and not is_binary(data) and not mixes_encodings(data):
                stored = StoredText(data)
                return stored if self._may_edit is None or self._may_edit(path, stored) else None
        return None

    def is_policy(self, path: str) -> bool:
        return path.partition("/")[0] in FOLDERS or path in self._policy_files

    @lazy
    def _policy_files(self) -> set[str]:
        own, head = (part.policy for part in self.run.parts if not part.layer.floor), self.submission.whole.head
        return {from_root(each.folder, path) for each in own for path in files_of(each, head.within(each.folder))}

    def judge(self, edits: Mapping[str, EditedText]) -> JudgedEdits:
        self.runs_left -= bool(edits)
        entries = self._entries_of(edits)
        run = _with_files(self.run, entries)
        failures = run.failures(self._rules)
        about_change = [rule for rule in self._rules if rule.needs_a_change or rule.each in ("commit", "branch")]
        if about_change and self._work_in_hand.parts:
            # An old fault's mending is a change like any other: it must not touch a frozen text, say.
            later = _with_files(self._work_in_hand, entries).failures(about_change)
            failures += [failure for failure in later if failure.outcome != "deferred" or failure.reported_in]
        return JudgedEdits(edits, failures, run)

    @lazy
    def _work_in_hand(self) -> Run:
        return self.run.with_parts(
            part.about(part.submitted.work_in_hand())
            for part in self.run.parts
            if isinstance(part.submitted, StandingFiles) and part.submitted.work_in_hand
        )

    def explained(self) -> list[Failure]:
        """The failures that are left, each with its finding."""
        entries = self._entries_of(self.current.edits)
        return self.run.about(lambda each: each.with_files(entries)).failures(self._rules, explained=True)

    def search(self, groups: Sequence[FixGroup]) -> Iterator[Trial]:
        """Trials of the groups, until the runs are spent. Where it is unclear which does harm, they are halved."""
        waiting = [groups]
        while waiting and self.runs_left > 0:
            groups = waiting.pop()
            trial = self._try(groups)
            if trial.harms_elsewhere and not trial.harmful:
                half = len(groups) // 2
                waiting += [groups[half:], groups[:half]]
                continue
            yield trial
            rest = [each for index, each in enumerate(groups) if index not in trial.harmful]
            if trial.harms_elsewhere and rest:
                waiting.append(rest)

    def _try(self, groups: Sequence[FixGroup]) -> Trial:
        """Makes the proposals, and then mends the slips that they bring to light."""
        state = self.current
        owners = {path: index for index, group in enumerate(groups) for path in paths_of(group)}
        harmful: dict[int, set[str]] = {}

        def judged(before: JudgedEdits, proposals: Iterable[ProposedFix]) -> JudgedEdits:
            edits = dict(before.edits)
            for path, splices in _by_path(proposals).items():
                edits[path] = self.edited(before, path, splices)
                if not self._keeps_other_values(path, self.edited(before, path, ()).text, splices):
                    harmful.setdefault(owners[path], set()).add("another value in the file")
            return self.judge(edits)

        after = judged(state, (each for group in groups for each in group))
        new = after.new_since(state)
        revealed: list[ProposedFix] = []
        for _ in range(_MOST_REVEALED):
            slips = self.proposals(each for each in new if each.path in owners and each.rule.is_declared)
            further = compatible(each for each in slips if each.safe)
            if not further:
                break
            revealed += further
            after = judged(after, further)
            new = after.new_since(state)
        for failure in new:
            if failure.path in owners:
                harmful.setdefault(owners[failure.path], set()).add(failure.rule.id)
        elsewhere = {each.rule.id for each in new if each.path not in owners}
        if elsewhere and len(groups) == 1:
            harmful.setdefault(0, elsewhere)
        return Trial(groups, state, after, harmful, bool(elsewhere), revealed)

    def _keeps_other_values(self, path: str, text: str, splices: Sequence[Splice]) -> bool:
        """As a data file, and as a document of any layer's type."""
        entry = self.submission.whole.head.file(path)
        paths = ((part.shared.library, from_folder(part.policy.folder, path)) for part in self.run.parts)
        types = filter(None, (library.type_of(there, entry) for library, there in paths if there))
        readers: list[Callable[[str], list[Node]]]
        readers = [partial(_fields_in, path, format) for format in {type.format for type in types}]
        if read := reader_for(path):
            readers.append(lambda text: read(text).nodes)
        return all(keeps_other_values(each, text, splices) for each in readers)

    def edited(self, state: JudgedEdits, path: str, splices: Sequence[Splice]) -> EditedText:
        """A file with these splices made after the edits of a state."""
        stored = self.stored(path)
        assert stored is not None
        return state.edits.get(path, EditedText(stored)).then(splices)

    def _entries_of(self, edits: Mapping[str, EditedText]) -> dict[str, Entry | None]:
        head, entries = self.submission.whole.head, dict[str, Entry | None]()
        for path, edited in edits.items():
            if edited not in self._entries:
                entry = head.file(path)
                assert entry is not None
                self._entries[edited] = entry_of(head.objects, entry, edited)
            entries[path] = self._entries[edited]
        return entries


def _by_path(proposals: Iterable[ProposedFix]) -> dict[str, list[Splice]]:
    splices: dict[str, list[Splice]] = {}
    for proposal in proposals:
        for path, own in proposal.splices.items():
            splices.setdefault(path, []).extend(own)
    return splices


def _fields_in(path: str, format: str | None, text: str) -> list[Node]:
    reading = read_fields(path, text, format)
    if reading.header.error:
        raise TextError("the fields cannot be read")
    return [reading.root]


def _with_files(run: Run, entries: Entries) -> Run:
    return run.about(lambda each: (each.with_files(entries) if entries else each).unnarrowed())
