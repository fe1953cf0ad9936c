"""A run: one change, judged by each of its layers, to one report."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError, PolicyError, summary_of
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.library import Library, Progress
from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.git.diffs import touched_paths
from socratic_gate.evidence.git.history import Target
from socratic_gate.evidence.git.objects import Objects, from_root
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.layers import (
    Layer,
    NoPolicy,
    Policies,
    cache_of,
    checked_paths,
    edits_policy,
    edits_policy_or_program,
    from_each,
    in_one_view,
    policy_globs,
    sources_of,
)
from socratic_gate.gate.results import OUTCOMES, Report, combined
from socratic_gate.gate.subjects.pairing import subjects
from socratic_gate.gate.submissions import NextCommit, StandingFiles, StoredCommits, Submission
from socratic_gate.logic.tree import Result
from socratic_gate.policy.model import Policy, Rule, with_items
from socratic_gate.policy.sources import StoredSource
from socratic_gate.structs import Struct, lazy, replace

if TYPE_CHECKING:
    from datetime import datetime

    from socratic_gate.evidence.programs.outside import Outside, OutsideInputs
    from socratic_gate.gate.examples import TryExamples
    from socratic_gate.gate.failures import Failure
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
        # The same change against other targets that are just as near.
        self.other_targets: Sequence[Callable[[], LayerRun]] = ()
        self._submit = submit
        cache = options.cache or cache_of(objects.git)
        library = library or Library(objects, policy.types, cache, options.progress, policy.folder)
        # It has the repository's paths. A folder's policy sees only its own part, which is `submission`.
        self.submitted = submit(library, policy)
        if options.paths:
            from socratic_gate.gate.subjects.selection import require_paths

            require_paths(self.submitted.whole, options.paths)
            self.submitted = replace(self.submitted, only=frozenset(options.paths))
        self.submission = made = self.submitted.seen_by(library) if policy.folder else self.submitted
        self.shared = SharedFacts(
            policy.settings,
            (policy.root or policy).origin,
            made.whole,
            made.branch,
            made.trigger,
            options.now,
            options.open_outside,
            made.title,
        )
        self.notes = [*layer.notes, *made.notes]
        # The layers whose `redact` rules say what this one must not quote.
        self.beside: Sequence[LayerRun] = [self]
        self.shared.learn_secrets = lambda scope, files: self._secrets.in_subject(scope, files, with_messages=True)
        self.shared.policy_files = lambda change: policy_globs(
            (run.policy for run in self.beside if not run.layer.floor and run.policy.folder == policy.folder), change
        )
        # None unless the change edits this layer's files.
        self.comparer = self._comparer()
        if self.comparer:
            from socratic_gate.gate.weakening import weakened_rule

            rule = weakened_rule(self.comparer.target.policy, self.comparer)
            self.policy = replace(policy, all_rules=[*policy.all_rules, rule])
        if options.try_examples and layer.home and _may_alter_examples(self.submission, policy):
            from socratic_gate.gate.examples import examples_rule, with_examples

            if with_examples(made.whole):
                rule = examples_rule(policy, options.try_examples)
                self.policy = replace(policy, all_rules=[*self.policy.all_rules, rule])
        self.shared.read_and_edited = self._read_and_edited

    def select(self, paths: Iterable[str]) -> None:
        """Narrows its file rules to some paths of the repository, which need not exist."""
        self.submitted = made = replace(self.submitted, only=frozenset(paths))
        self.submission = made.seen_by(self.shared.library) if self.policy.folder else made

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

    def _read_and_edited(self, scope: Scope, key: str, commits: list[Commit]) -> str | None:
        from socratic_gate.gate.trailers import read_and_edited

        return read_and_edited(self.policy.rules, scope, key, commits)

    def _comparer(self) -> Comparer | None:
        home, compare, submission = self.layer.home, self.options.compare_policies, self.submission
        if not (home and compare and self.policy.origin.paths and (since := submission.branch.since)):
            return None
        older_target = _older_target(submission)
        if not (older_target or _may_weaken(submission, self.policy)):
            return None
        # A commit is judged by the policy that it stages, and that one must have no say here.
        target = self.layer if isinstance(submission, StoredCommits) else home.of_target(since)
        # Where the branch was cut before there was a policy, only the merge shows what becomes of that.
        if target is None or (target is not self.layer and not StoredSource(submission.whole.base, "the base").paths):
            return None
        from socratic_gate.gate.weakening import Comparer

        return Comparer(target, compare, self._blocked_with, older_target)

    def _blocked_with(self, scope: Scope, layer: Layer, rule: Rule, restored: Sequence[str]) -> set[str]:
        """Where a rule blocks a subject's change, if commands and schemas see the target's copies of some files."""
        options = replace(self.options, paths=(), compare_policies=None, try_examples=None)
        shared, change = scope.shared, scope.change.outer

        def submit(library: Library, policy: Policy) -> Submission:
            whole = Change(library, change.base, change.head, change.deltas)
            # It is judged as if it landed now, so that a branch rule is not put off.
            return Submission(replace(shared.trigger, is_open=False), shared.branch, whole, checks_untouched=False)

        run = LayerRun(self.objects, layer, submit, options)
        run.shared.restored = {path: change.base.file(path) for path in restored}
        return {f"{each.path} {each.commit}" for each in run.verdict([rule]).findings if each.blocking}

    @lazy
    def _secrets(self) -> SecretSearch:
        from socratic_gate.gate.secrets import SecretSearch

        return SecretSearch([(rule, run.shared) for run in self.beside for rule in run.policy.rules if rule.redacts])

    def about(self, submission: Submission) -> LayerRun:
        """Another change to the repository, at the same moment and under the same policy."""
        options = replace(self.options, paths=(), compare_policies=None, try_examples=None)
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
        report = self._judge(self.policy.rules if rules is None else rules, observe, failures, explains)
        for other in self.other_targets:
            if report.blocked:
                _keep_common_blocks(report, other())
        return report

    def _judge(
        self, rules: Sequence[Rule], observe: Observer | None, failures: list[Failure] | None, explains: Collection[str]
    ) -> Report:
        policy, shared, submission = self.policy, self.shared, self.submission
        passes = 0
        outcomes = None
        commits = []
        put_off: dict[int, tuple[Rule, Scope]] = {}
        has_items = any(rule.loops for rule in rules)
        is_standing = isinstance(submission, StandingFiles)
        with closing(shared):
            if is_standing and observe is None and not submission.only:
                from socratic_gate.gate.subjects.known_passes import beyond_known_passes

                passes, paired = beyond_known_passes(policy, shared, submission, rules)
            else:
                paired = subjects(policy, shared, submission, rules)
            for subject, chosen, untouched in paired:
                is_untouched = untouched is not None
                if subject.own_commit and not subject.own_file:
                    commits.append(subject.own_commit.oid or subject.own_commit.written)
                for rule, scope in _in_turn(chosen, subject, put_off) if has_items else zip(chosen, repeat(subject)):
                    # How many untouched files are looked at depends on the cache, so their passes are not counted.
                    if (observe is None or is_untouched) and rule.plainly_passes(scope):
                        passes += not is_untouched
                        continue
                    result, outcome = rule.evaluate(scope), "pass"
                    if not rule.is_met_by(result):
                        if outcomes is None:
                            # Explaining takes more code than deciding, and a clean pass never loads it.
                            from socratic_gate.gate.outcomes import Outcomes

                            outcomes = Outcomes(policy, submission, failures, explains)
                        if id(scope) not in put_off and outcomes.is_likely_new(rule, scope):
                            put_off[id(scope)] = rule, scope
                            continue
                        outcome = outcomes.add(rule, result, untouched)
                    if is_untouched and outcome == "pass":
                        continue
                    passes += outcome == "pass"
                    if observe or (outcome != "pass" and outcome in explains):
                        self._secrets.in_result(rule, result)
                    if observe:
                        observe(rule, result, outcome)
        if not explains:
            return Report(shared.gate, passes=passes)
        shared.library.save()
        findings = outcomes.findings() if outcomes else []
        change = submission.whole.head.identity() if is_standing else [submission.whole.deltas, commits]
        report = Report(shared.gate, policy.origin.name, policy.hash, findings, passes, change)
        if self.layer.floor:
            report.floors = [{"name": self.layer.floor, "source": policy.origin.name, "hash": policy.hash}]
            report.policy_source = report.policy_hash = ""
        elif policy.folder:
            report.policy_source = ""
        report.notes = outcomes.notes() if outcomes else []
        return report

    def report(self, rules: Sequence[Rule], observe: Observer | None, failures: list[Failure] | None) -> Report:
        """The verdict, as it is shown in this clone."""
        report = self.verdict(rules, observe, failures)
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
        report = combined(self.gate, [report for _, report in judged])
        if problem:
            self._go_on_without_own_policy(problem, report)
        if add_edits and (editable := self._editable(failures or [])):
            add_edits(self, report, editable)
            report.fix_command = self.fix_command
        return report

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


def _in_turn(
    rules: Iterable[Rule], subject: Scope, put_off: dict[int, tuple[Rule, Scope]]
) -> Iterator[tuple[Rule, Scope]]:
    """Each rule's items, and then those of them that were put off meanwhile."""
    for rule in rules:
        yield from with_items([rule], subject)
        yield from put_off.values()
        put_off.clear()


def _among(rules: Collection[Rule] | None, part: LayerRun) -> Sequence[Rule]:
    if rules is None:
        return part.policy.rules
    chosen = set(rules)
    return [rule for rule in part.policy.all_rules if rule in chosen]


def _keep_common_blocks(report: Report, other: LayerRun) -> None:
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


def _older_target(submission: Submission) -> str | None:
    """If this makes a target that will judge by a policy of its own, the name of the one that it is cut from."""
    branch, push = submission.branch, submission.trigger.push
    is_new_target = branch.stands_alone and push is not None and push.branch is not None
    return branch.target_name if is_new_target and StoredSource(submission.whole.head, "the tip").paths else None


def _may_weaken(submission: Submission, policy: Policy) -> bool:
    """A quick test, which spares every other change loading the proofs."""
    if isinstance(submission, StandingFiles):
        return False
    whole, step = submission.whole, submission.last_step
    touched, schemas = touched_paths(whole.outer.deltas), [from_root(policy.folder, path) for path in policy.schemas]
    # Any later commit of the branch may be the one that passes by such an edit.
    if not all(map(touched.isdisjoint, (schemas, *checked_paths(policy).values()))):
        return True
    return bool(touched) and all(edits_policy_or_program(change, policy) for change in dict.fromkeys((step, whole)))


def _may_alter_examples(submission: Submission, policy: Policy) -> bool:
    return not isinstance(submission, StandingFiles) and all(
        edits_policy(change, policy) or not touched_paths(change.deltas).isdisjoint(policy.schemas)
        for change in dict.fromkeys((submission.last_step, submission.whole))
    )


def against_each(targets: Sequence[Target], run_for: Callable[[Target | None], LayerRun]) -> LayerRun:
    """The run for the first of some equally near targets. Only what fails against the others too will block."""
    run = run_for(targets[0] if targets else None)
    run.other_targets = [partial(run_for, target) for target in targets[1:]]
    return run
