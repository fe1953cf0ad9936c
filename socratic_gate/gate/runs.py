"""A run: one change, judged by each of its layers, to one report."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError, PolicyError, summary_of
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.library import Library, Progress
from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.git.history import Target
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.layers import Layer, NoPolicy, Policies, cache_of, from_each, in_one_view, sources_of
from socratic_gate.gate.policy_files import (
    edits_policy,
    edits_policy_or_program,
    may_alter_examples,
    may_weaken,
    policy_globs,
)
from socratic_gate.gate.results import OUTCOMES, Report, combined
from socratic_gate.gate.subjects import subjects
from socratic_gate.gate.submissions import NextCommit, StandingFiles, Submission, Untouched
from socratic_gate.logic.tree import Result
from socratic_gate.policy.model import Policy, Rule, with_items
from socratic_gate.structs import Struct, lazy, replace

if TYPE_CHECKING:
    from datetime import datetime

    from socratic_gate.evidence.programs.outside import Outside, OutsideInputs
    from socratic_gate.gate.examples import TryExamples
    from socratic_gate.gate.failures import Failure
    from socratic_gate.gate.outcomes import Outcomes
    from socratic_gate.gate.secrets import SecretSearch
    from socratic_gate.gate.weakening import ComparePolicies, Comparer

# What is submitted depends on the policy, which names the target and the document types.
Submit = Callable[[Library, Policy], Submission]
# Shown each rule's evaluated tree and its outcome.
Observer = Callable[[Rule, Result, str], None]


class Options(Struct):
    """What every kind of check accepts."""

    # The folders that --policy and --with-policy name.
    policy: str | None = None
    floors: Sequence[str] = ()
    now: datetime | None = None
    progress: Progress | None = None
    # Under --all: the revision whose faults are the old ones.
    since: str | None = None
    # Under --all: whether untracked files count too.
    with_untracked: bool = False
    # The files and folders, from the root, that file rules are narrowed to.
    paths: Sequence[str] = ()
    # Whether git is waiting for the answer.
    in_hook: bool = False
    # When programs must have answered, by the monotonic clock, if an agent's host is waiting.
    deadline: float | None = None
    # OWNER/NAME, for the waivers of floors.
    repository: str | None = None
    # Gives a report's fixes their edits. It runs the policy again, so it lies above the gate and is handed in.
    add_edits: Callable[[Run, Report, Sequence[Failure]], None] | None = None
    # Says what a change does to a policy, for the rule `policy.weakened`. That takes a proof, so it is handed in too.
    compare_policies: ComparePolicies | None = None
    # The same for running the examples of its rules, for `policy.examples`.
    try_examples: TryExamples | None = None
    # In place of the repository's own cache, and of the real outside world.
    cache: Cache | None = None
    open_outside: Callable[[OutsideInputs], Outside] | None = None

    def sources(self, objects: Objects) -> list[Policies]:
        return sources_of(objects, self.policy, self.floors, self.repository)

    def without_built_in_rules(self) -> Options:
        """For a further run, beside one that judges the change to the policy."""
        return replace(self, compare_policies=None, try_examples=None)


class LayerRun:
    """A change, as one layer sees it. Each has its own targets, document types and programs."""

    def __init__(
        self, objects: Objects, layer: Layer, submit: Submit, options: Options, library: Library | None = None
    ) -> None:
        """Runs under one policy may share a `library`, and with it the documents that were read."""
        self.objects = objects
        self.layer = layer
        self.policy = policy = layer.policy
        self.options = options
        self._submit = submit
        # The same change against other targets that are just as near.
        self.other_targets: Sequence[Callable[[], LayerRun]] = ()
        # Every layer of its `Run`. The `redact` rules of each say what this one must not quote.
        self.beside: Sequence[LayerRun] = [self]
        cache = options.cache or cache_of(objects.git)
        library = library or Library(objects, policy.types, cache, options.progress, policy.folder)
        # It has the repository's paths. A folder's policy sees only its own part, which is `submission`.
        self.submitted = submit(library, policy)
        if options.paths:
            from socratic_gate.gate.subjects.selection import require_paths

            require_paths(self.submitted.whole, options.paths)
            self.submitted = replace(self.submitted, only=frozenset(options.paths))
        self.submission = self.submitted.seen_by(library) if policy.folder else self.submitted
        self.notes = [*layer.notes, *self.submission.notes]
        self.shared = self._shared_facts()
        # None unless the change edits this layer's files.
        self.comparer: Comparer | None = None
        if layer.home and (built_in := list(self._built_in_rules())):
            self.policy = replace(policy, all_rules=[*policy.all_rules, *built_in])

    def _shared_facts(self) -> SharedFacts:
        policy, submission = self.policy, self.submission
        shared = SharedFacts(
            policy.settings,
            (policy.root or policy).origin,
            submission.whole,
            submission.branch,
            submission.trigger,
            self.options.now,
            self.options.open_outside,
            submission.title,
        )
        # These depend on the rules, which evidence knows nothing of.
        shared.learn_secrets = lambda scope, files: self.secrets.in_subject(scope, files, with_messages=True)
        shared.policy_files = self._policy_files
        shared.read_and_edited = self._read_and_edited
        return shared

    @lazy
    def secrets(self) -> SecretSearch:
        from socratic_gate.gate.secrets import SecretSearch

        return SecretSearch([(rule, run.shared) for run in self.beside for rule in run.policy.rules if rule.redacts])

    def _policy_files(self, change: Change) -> list[str]:
        policies = (run.policy for run in self.beside if not run.layer.floor)
        return policy_globs((each for each in policies if each.folder == self.policy.folder), change)

    def _read_and_edited(self, scope: Scope, key: str, commits: list[Commit]) -> str | None:
        from socratic_gate.gate.trailers import read_and_edited

        return read_and_edited(self.policy.rules, scope, key, commits)

    def _built_in_rules(self) -> Iterator[Rule]:
        policy, submission, options = self.policy, self.submission, self.options
        if isinstance(submission, StandingFiles):
            return
        if options.compare_policies and may_weaken(submission, policy):
            from socratic_gate.gate.weakening import comparer_for, weakened_rule

            self.comparer = comparer_for(self.layer, submission, options.compare_policies, self._blocked_with)
            if self.comparer:
                yield weakened_rule(self.comparer.target.policy, self.comparer)
        if options.try_examples and may_alter_examples(submission, policy):
            from socratic_gate.gate.examples import examples_rule, with_examples

            if with_examples(submission.whole):
                yield examples_rule(policy, options.try_examples)

    def _blocked_with(self, scope: Scope, layer: Layer, rule: Rule, restored: Sequence[str]) -> set[str]:
        """Where a rule blocks a subject's change, if commands and schemas see the target's copies of some files."""
        options = replace(self.options.without_built_in_rules(), paths=())
        shared, change = scope.shared, scope.change.outer

        def submit(library: Library, policy: Policy) -> Submission:
            whole = Change(library, change.base, change.head, change.deltas)
            # It is judged as if it landed now, so that a branch rule is not put off.
            return Submission(replace(shared.trigger, is_open=False), shared.branch, whole, checks_untouched=False)

        run = LayerRun(self.objects, layer, submit, options)
        run.shared.restored = {path: change.base.file(path) for path in restored}
        return {f"{each.path} {each.commit}" for each in run.verdict([rule]).findings if each.blocking}

    def select(self, paths: Iterable[str]) -> None:
        """Narrows its file rules to some paths of the repository, which need not exist."""
        self.submitted = replace(self.submitted, only=frozenset(paths))
        self.submission = self.submitted.seen_by(self.shared.library) if self.policy.folder else self.submitted

    def in_folders(self, named: Collection[str] = (), broken: list[PolicyError] | None = None) -> list[LayerRun]:
        """For the root's run: those of the folders that the same change meets, or that hold a `named` path."""
        if self.layer.chosen_by is None:
            return []
        met = self.submitted.folders_met(self.policy.origin.snapshot, named)
        is_change = not isinstance(self.submitted, StandingFiles)
        if not (met or (is_change and edits_policy_or_program(self.submitted.whole, self.policy))):
            return []
        from socratic_gate.gate.folders import folder_layers

        layers = folder_layers(self.layer, self.submitted, met, broken)
        runs = [LayerRun(self.objects, layer, lambda library, policy: self.submitted, self.options) for layer in layers]
        for run in runs:
            run.other_targets = [partial(_in_folder, other, run.policy.folder) for other in self.other_targets]
        return runs

    @lazy
    def folder_runs(self) -> list[LayerRun]:
        return self.in_folders()

    def about(self, submission: Submission) -> LayerRun:
        """Another change to the repository, at the same moment and under the same policy."""
        options = replace(self.options.without_built_in_rules(), paths=())
        other = LayerRun(self.objects, self.layer, lambda library, policy: submission, options, self.shared.library)
        other.shared.answers = self.shared.answers
        return other

    def verdict(
        self,
        rules: Sequence[Rule] | None = None,
        observe: Observer | None = None,
        failures: list[Failure] | None = None,
        explains: Collection[str] = OUTCOMES,
    ) -> Report:
        """What the rules say, whatever this clone has dismissed.

        Each result that is not a pass is added to `failures`. It gets a finding if its outcome is among `explains`.
        """
        judging = _Judging(self, observe, failures, explains)
        with closing(self.shared):
            judging.judge(self.policy.rules if rules is None else rules)
        if not explains:
            return Report(self.shared.gate, passes=judging.passes)
        report = judging.report()
        for other in self.other_targets:
            if report.blocked:
                _keep_common_blocks(report, other())
        return report

    def report(self, rules: Sequence[Rule], observe: Observer | None, failures: list[Failure] | None) -> Report:
        """The verdict, as it is shown in this clone."""
        report = self.verdict(rules, observe, failures)
        self.shared.library.save()
        report.notes += self.notes
        if self.layer.floor:
            return report
        if self.shared.gate != "ci" and any(each.is_advice for each in report.findings):
            from socratic_gate.gate.dismissals import hide_dismissed

            hide_dismissed(self.objects.git, report, self.shared.now.when)
        is_commit = self.shared.gate == "commit" and isinstance(self.submission, NextCommit)
        if is_commit and not report.blocked and self.options.policy is None:
            report.notes += self._self_approval()
        return report

    def _self_approval(self) -> list[str]:
        """Push and CI take the policy from the target, so say now what that one would refuse."""
        since = self.submission.branch.since
        if since is None or not edits_policy(self.submission.whole, self.policy):
            return []
        try:
            layer = Policies(self.objects, within=self.policy.folder).of_commit(since)
        except GateError:
            # The target has no policy, or a broken one, and this change may be what mends that.
            return []
        findings = LayerRun(self.objects, layer, self._submit, self.options).verdict().findings
        refused = {each.rule for each in findings if each.blocking}
        if not refused:
            return []
        return [
            "this change passes only by its own edit to the policy. Push and CI use the target's policy, which "
            f"blocks it ({', '.join(sorted(refused))}): land the policy change first, on its own"
        ]


class _Judging:
    """Evaluates a layer's rules on their subjects. It counts the passes, and hands the rest to `Outcomes`."""

    def __init__(
        self, run: LayerRun, observe: Observer | None, failures: list[Failure] | None, explains: Collection[str]
    ) -> None:
        self._run = run
        self._observe = observe
        self._failures = failures
        self._explains = explains
        self.passes = 0
        # The id or message of each commit that was a subject.
        self._commits: list[str | None] = []
        self._outcomes: Outcomes | None = None

    @property
    def outcomes(self) -> Outcomes:
        if self._outcomes is None:
            # Explaining takes more code than deciding, and a clean pass never loads it.
            from socratic_gate.gate.outcomes import Outcomes

            self._outcomes = Outcomes(self._run.policy, self._run.submission, self._failures, self._explains)
        return self._outcomes

    def judge(self, rules: Sequence[Rule]) -> None:
        policy, shared, submission = self._run.policy, self._run.shared, self._run.submission
        if isinstance(submission, StandingFiles) and self._observe is None and not submission.only:
            from socratic_gate.gate.subjects.known_passes import beyond_known_passes

            self.passes, paired = beyond_known_passes(policy, shared, submission, rules)
        else:
            paired = subjects(policy, shared, submission, rules)
        for scope, its_rules, untouched in paired:
            if scope.own_commit and not scope.own_file:
                self._commits.append(scope.own_commit.oid or scope.own_commit.written)
            for rule in submission.worth_judging(scope, its_rules):
                if rule.loops:
                    self._judge_items(rule, scope, untouched)
                elif not self._plainly_passes(rule, scope, untouched):
                    self._add(rule, rule.evaluate(scope), untouched)

    def _judge_items(self, whole: Rule, subject: Scope, untouched: Untouched | None) -> None:
        """Those that are likely new go last, so that each old fault excuses the item that had it."""
        likely_new = []
        for rule, scope in with_items([whole], subject):
            if self._plainly_passes(rule, scope, untouched):
                continue
            result = rule.evaluate(scope)
            if not rule.is_met_by(result) and self.outcomes.is_likely_new(rule, scope):
                likely_new.append((rule, result))
            else:
                self._add(rule, result, untouched)
        for rule, result in likely_new:
            self._add(rule, result, untouched)

    def _plainly_passes(self, rule: Rule, scope: Scope, untouched: Untouched | None) -> bool:
        """Counts such a pass. An observer needs the whole result."""
        if untouched:
            return rule.plainly_passes(scope)
        passes = self._observe is None and rule.plainly_passes(scope)
        self.passes += passes
        return passes

    def _add(self, rule: Rule, result: Result, untouched: Untouched | None) -> None:
        outcome = "pass" if rule.is_met_by(result) else self.outcomes.add(rule, result, untouched)
        # How many untouched files are looked at depends on the cache, so their passes are not counted.
        if untouched and outcome == "pass":
            return
        self.passes += outcome == "pass"
        if self._observe or (outcome != "pass" and outcome in self._explains):
            self._run.secrets.in_result(rule, result)
        if self._observe:
            self._observe(rule, result, outcome)

    def report(self) -> Report:
        policy, submission, floor = self._run.policy, self._run.submission, self._run.layer.floor
        whole, outcomes = submission.whole, self._outcomes
        change = whole.head.identity() if isinstance(submission, StandingFiles) else [whole.deltas, self._commits]
        report = Report(
            self._run.shared.gate, findings=outcomes.findings() if outcomes else [], passes=self.passes, change=change
        )
        report.notes = outcomes.notes() if outcomes else []
        if floor:
            report.floors = [{"name": floor, "source": policy.origin.name, "hash": policy.hash}]
        else:
            report.policy_source, report.policy_hash = "" if policy.folder else policy.origin.name, policy.hash
        return report


class Run:
    """`parts` has the floors first, and the root's last. A layer has several where a push lands several changes."""

    def __init__(
        self, git: Git, gate: str, parts: Sequence[LayerRun], options: Options, problem: Exception | None = None
    ) -> None:
        self.git = git
        self.gate = gate
        self.parts = parts
        for part in parts:
            part.beside = parts
        self.options = options
        # Why the repository's own policy is not among the layers, where floors judge without it.
        self.problem = problem
        # The words of the command that would make its safe fixes.
        self.fix_command = ""

    @classmethod
    def of(
        cls, gate: str, sources: Sequence[Policies], options: Options, make: Callable[[Policies], Iterable[LayerRun]]
    ) -> Run:
        parts, problem = from_each(
            sources, lambda source: [each for run in make(source) for each in (*run.folder_runs, run)]
        )
        return cls(sources[0].git, gate, parts, options, problem)

    @lazy
    def policy(self) -> Policy:
        """The rules of every layer, to be named or described."""
        return in_one_view(Layer(part.policy) for part in self.parts)

    @property
    def loaded_parts(self) -> Sequence[LayerRun]:
        """For a use that gives no verdict, and so cannot go on without a policy that the repository has."""
        if self.problem and not isinstance(self.problem, NoPolicy):
            raise self.problem
        return self.parts

    def part_of(self, rule: Rule) -> LayerRun:
        return next(part for part in self.parts if rule.as_written in part.policy.all_rules)

    def with_parts(self, parts: Iterable[LayerRun]) -> Run:
        return Run(self.git, self.gate, list(parts), self.options, self.problem)

    def including(self, paths: Collection[str]) -> Run:
        """With the policies of the folders that hold these paths, though the change may leave those alone."""
        outer = [part for part in self.parts if not part.policy.folder]
        run = self.with_parts(each for part in outer for each in (*part.in_folders(paths), part))
        run.fix_command = self.fix_command
        return run

    def including_rules(self, ids: Iterable[str]) -> Run:
        """The same for the folders that some `DIR:RULE` name."""
        folders = [f"{name.rpartition(':')[0]}/" for name in ids if ":" in name]
        return self.including(folders) if folders else self

    def about(self, submitted: Callable[[Submission], Submission]) -> Run:
        """The run of another change, which is made from this one for each layer."""
        return self.with_parts(part.about(submitted(part.submitted)) for part in self.parts)

    def failures(self, rules: Collection[Rule], explained: bool = False) -> list[Failure]:
        """Every result that is not a pass. Only if they are `explained` do they have findings."""
        failures: list[Failure] = []
        for part in self.parts:
            part.verdict(_among(rules, part), None, failures, OUTCOMES if explained else ())
        return failures

    def report(self, rules: Collection[Rule] | None = None, observe: Observer | None = None) -> Report:
        # What is being pushed is past editing.
        is_editable = all(part.submission.trigger.push is None for part in self.parts)
        add_edits = self.options.add_edits if is_editable and observe is None else None
        failures: list[Failure] | None = [] if add_edits else None
        report, problem = self._combined(rules, observe, failures)
        if problem:
            self._go_on_without_own_policy(problem, report)
        if add_edits and (editable := self._editable(failures or [])):
            add_edits(self, report, editable)
            report.fix_command = self.fix_command
        return report

    def _combined(
        self, rules: Collection[Rule] | None, observe: Observer | None, failures: list[Failure] | None
    ) -> tuple[Report, Exception | None]:
        """The layers' reports as one, and why the repository's own policy has no part in it, if only floors do."""
        judged, problem = [], self.problem
        for part in sorted(self.parts, key=lambda part: part.policy.folder):
            try:
                judged.append((part.layer, part.report(_among(rules, part), observe, failures)))
            except Exception as raised:
                if part.layer.floor or not self.parts[0].layer.floor:
                    raise
                problem = raised
        if any(part.policy.folder for part in self.parts):
            from socratic_gate.gate.folders import drop_repeats

            drop_repeats(judged)
        return combined(self.gate, [report for _, report in judged]), problem

    def _go_on_without_own_policy(self, problem: Exception, report: Report) -> None:
        """A floor's block is still given. Its pass is not, unless the repository simply has no policy."""
        # A hook refuses a branch that has dropped its policy, and a floor must not let that through.
        if isinstance(problem, NoPolicy) and not (self.options.in_hook and problem.was_removed(self.git)):
            if not self.options.in_hook:
                names = " and ".join(floor["name"] for floor in report.floors)
                report.notes.append(f"the repository has no policy of its own, so only {names} judged it")
        elif report.blocked:
            report.notes.append(f"the repository's own policy could not judge this change: {summary_of(problem)}")
        else:
            raise problem

    def _editable(self, failures: Sequence[Failure]) -> list[Failure]:
        # Old faults are not what a change's author asked about, and must not slow a commit that passes.
        wants_old = any(isinstance(part.submission, StandingFiles) or part.submission.only for part in self.parts)
        return [each for each in failures if each.may_have_edits and (wants_old or each.outcome != "existing")]


def _among(rules: Collection[Rule] | None, part: LayerRun) -> Sequence[Rule]:
    if rules is None:
        return part.policy.rules
    chosen = set(rules)
    return [rule for rule in part.policy.all_rules if rule in chosen]


def _keep_common_blocks(report: Report, other: LayerRun) -> None:
    """Drops each block that the change would not meet on its way to another target."""
    blocking = {finding.rule for finding in report.findings if finding.blocking}
    found = other.verdict([rule for rule in other.policy.rules if rule.id in blocking]).findings
    common = {(each.rule, each.path, each.commit) for each in found if each.blocking}
    dropped = [each for each in report.findings if each.blocking and (each.rule, each.path, each.commit) not in common]
    report.drop(dropped)
    if rules := ", ".join(sorted({each.rule for each in dropped})):
        report.notes.append(f"not blocking, as this may be work for {other.shared.branch.target_name}: {rules}")


def _in_folder(root_run: Callable[[], LayerRun], folder: str) -> LayerRun:
    """Where the folder has no policy, the root's run stands in, and has none of its rules."""
    run = root_run()
    return next((each for each in run.folder_runs if each.policy.folder == folder), run)


def against_each(targets: Sequence[Target], run_for: Callable[[Target | None], LayerRun]) -> LayerRun:
    """The run for the first of some equally near targets. Only what fails against the others too will block."""
    run = run_for(targets[0] if targets else None)
    run.other_targets = [partial(run_for, target) for target in targets[1:]]
    return run
