"""The use case behind `fix`: work out the edits for the working tree and the index, and check what comes of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.objects import LINK, Objects, Snapshot
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.programs.generated import Generated
from socratic_gate.evidence.programs.outside import Outside
from socratic_gate.fixing.trials import Trials
from socratic_gate.gate.check import StagedFiles, local_run, open_run
from socratic_gate.gate.failures import Failure
from socratic_gate.gate.layers import Policies
from socratic_gate.gate.results import Report
from socratic_gate.gate.runs import LayerRun, Options, Run
from socratic_gate.gate.subjects.selection import rules_named
from socratic_gate.structs import NamedTuple, replace
from socratic_gate.syntax.editing.splices import EditedText, StoredText
from socratic_gate.tools.fix.safe_fixes import Chooser, SafeFixes
from socratic_gate.tools.fix.saving import Disk, NewFile, Stage, save


class AppliedFix(NamedTuple):
    rule: str
    path: str
    label: str


class Fixer:
    """Nothing is written until `save`."""

    def __init__(self, git: Git, options: Options, rules: Sequence[str], old_faults_too: bool) -> None:
        self.git = git
        self._generated: dict[str, Generated] = {}
        open_outside = partial(Outside, generated=self._generated)
        self.options = replace(options, with_untracked=True, add_edits=None, open_outside=open_outside)
        self.rules = rules
        self.old_faults_too = old_faults_too
        self.disk = Disk(git)
        self.edits: Mapping[str, EditedText] = {}
        self.files: dict[str, NewFile | None] = {}
        self.made: list[AppliedFix] = []
        self.notes: list[str] = []
        self._stage: Stage | None = None
        self._staged: dict[str, NewFile | None] = {}
        # The paths that the person's own choices edit.
        self._chosen: set[str] = set()

    def mend_worktree(self, choose: Chooser | None) -> None:
        with self._run(staged=False) as run:
            fixes = self._safe_fixes(run, self.disk.may_edit)
            if choose:
                self._chosen = fixes.offer_the_rest(choose)
            self.edits, self.made = _edits_of(fixes), _made_by(fixes)
            self.files = {path: NewFile(self.disk.edited(path, each)) for path, each in self.edits.items()}
            self.made += self._take_generated(fixes.trials, self.files, self.disk.may_write)
        self.notes += [f"{path} is left alone, as {why}" for path, why in self.disk.refusals.items()]
        self.notes += _notes_on(fixes)

    def mend_index(self) -> None:
        """It is mended from its own content, so that no unstaged work comes along."""
        with self._run(staged=True) as run:
            head: Snapshot = run.parts[-1].submission.whole.head
            self._stage = Stage(self.git, head)
            fixes = self._safe_fixes(run, self._stage.may_edit)
            self._staged = {path: NewFile(each.data) for path, each in _edits_of(fixes).items()}
            for path in self._chosen & self.edits.keys():
                stored = fixes.trials.stored(path)
                if stored and stored.data == self.edits[path].stored.data:
                    self._staged[path] = NewFile(self.edits[path].data)
            made = _made_by(fixes) + self._take_generated(fixes.trials, self._staged, lambda path: True)
        on_disk = set(self.made)
        self.made += [each._replace(label=f"{each.label}, in the index") for each in made if each not in on_disk]

    def _take_generated(
        self, trials: Trials, files: dict[str, NewFile | None], may_write: Callable[[str], bool]
    ) -> list[AppliedFix]:
        """Adds to `files` what the generators wrote when they were run with the edits made."""
        failures, made = trials.current.failures, {}
        submission = trials.current.run.parts[-1].submission
        versions = self._generated.get(submission.whole.head.identity(), {}) if self._generated else {}
        # A branch rule is only deferred until the push.
        outcomes = ("fail", "deferred", "existing") if self.old_faults_too else ("fail", "deferred")
        rules = self._rule_ids(trials.run)
        for failure in (each for each in failures if each.rule.id in rules and each.outcome in outcomes):
            for path in filter(versions.__contains__, failure.reported_in):
                file = versions[path]
                if not trials.submission.selects(Delta(path, None, path, None)):
                    continue
                if trials.is_policy(path) or (file and file.entry[0] == LINK):
                    self.disk.refusals[path] = "`fix` writes no links, and no part of the policy"
                elif may_write(path):
                    files[path] = NewFile(file.content, file.entry[0]) if file else None
                    label = "take the generator's version" if file else "delete it, as the generator does"
                    made[path] = AppliedFix(failure.rule.id, path, label)
        return list(made.values())

    def save(self) -> None:
        save(self.disk, self.files, self._stage, self._staged)

    def check(self) -> Report:
        """Of the index, if that was mended too."""
        with self._run(staged=self._stage is not None) as run:
            for part in run.parts:
                part.select(self.options.paths)
            report = run.report(rules_named(run.policy, self.rules) if self.rules else None)
        report.notes += self.notes
        return report

    @contextmanager
    def _run(self, staged: bool) -> Iterator[Run]:
        """The index need not have every path that was named."""
        options = replace(self.options, paths=()) if staged else self.options
        if staged and self.old_faults_too:
            objects = Objects(self.git)
            index = StagedFiles(objects, None)

            def run_for(policies: Policies) -> list[LayerRun]:
                layer = policies.choose(lambda each: each.of_index(index.snapshot), index.folders)
                return [local_run(policies, layer, index.parents, index.all_files, options)]

            yield Run.of("commit", options.sources(objects), options, run_for)
            return
        mode = "all" if self.old_faults_too else "staged" if staged else "worktree"
        with open_run(self.git, mode, None, options) as run:
            yield run.including_rules(self.rules)

    def _rule_ids(self, run: Run) -> set[str]:
        return {rule.id for rule in (rules_named(run.policy, self.rules) if self.rules else run.policy.rules)}

    def _safe_fixes(self, run: Run, may_edit: Callable[[str, StoredText], bool]) -> SafeFixes:
        rules = self._rule_ids(run)
        outcomes = ("fail", "unknown", "existing") if self.old_faults_too else ("fail", "unknown")
        run = run.about(lambda each: replace(each, only=frozenset(self.options.paths)))
        submissions = {part.policy.folder: part.submission for part in run.loaded_parts}

        def is_wanted(failure: Failure) -> bool:
            scope = failure.scope
            is_chosen = scope is not None and submissions[scope.shared.library.folder].selects(scope.file.delta)
            return is_chosen and failure.rule.id in rules and failure.outcome in outcomes

        fixes = SafeFixes(Trials(run, may_edit), is_wanted)
        fixes.mend()
        return fixes


def _edits_of(fixes: SafeFixes) -> dict[str, EditedText]:
    return {path: edited for path, edited in sorted(fixes.trials.current.edits.items()) if edited.splices}


def _made_by(fixes: SafeFixes) -> list[AppliedFix]:
    made = (AppliedFix(each.failure.rule.id, each.failure.path or "", each.label) for each in fixes.made)
    # Two checks may ask for the same edit.
    return sorted({(each.path, each.label): each for each in made}.values(), key=lambda each: each.path)


def _notes_on(fixes: SafeFixes) -> Iterator[str]:
    for proposal, rules in fixes.harmful():
        yield f"not done in {proposal.failure.path}, as it would break {', '.join(rules)}: {proposal.label}"
    if fixes.is_cut_short:
        yield "not every fix was tried, as so many were refused; name some paths, or a rule, and run `fix` again"
