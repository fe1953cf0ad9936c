"""The use case behind every front end: name a change, get a report."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.library import Library, Progress
from socratic_gate.evidence.git.branches import Branches, Target
from socratic_gate.evidence.git.diffs import touched_paths, worktree_staged
from socratic_gate.evidence.git.history import commit_named
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.scope import SharedFacts, Trigger
from socratic_gate.gate.policy_choice import Choice, Policies, cache_of, files_of
from socratic_gate.gate.results import Report
from socratic_gate.gate.submissions import COMMIT, Index, Submission
from socratic_gate.gate.targets import find_targets, local_targets
from socratic_gate.gate.verdict import Observer, run_rules
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.policy.sources import FOLDERS, StoredSource
from socratic_gate.structs import Struct, replace

if TYPE_CHECKING:
    from datetime import datetime

    from socratic_gate.evidence.programs.outside import Outside, OutsideInputs
    from socratic_gate.gate.faults import Failure
    from socratic_gate.gate.ranges import Range

MODES = ("staged", "worktree", "all")
_FIX_COMMANDS = {"staged": "fix --stage", "worktree": "fix", "all": "fix --all"}

# What is submitted depends on the policy, which names the target and the document types.
Submit = Callable[[Library, Policy], Submission]
SubmitTo = Callable[[Library, Policy, Target | None], Submission]


class Options(Struct):
    """What every kind of check accepts."""

    policy: str | None = None
    now: datetime | None = None
    progress: Progress | None = None
    # Under --all: the revision whose faults are the old ones.
    since: str | None = None
    # Under --all: whether untracked files count too.
    with_untracked: bool = False
    # The files and folders, from the root, that file rules are narrowed to.
    paths: Sequence[str] = ()
    # Whether a report's fixes carry edits, which takes further runs of the policy.
    offers_edits: bool = True
    # In place of the repository's own cache, and of the real outside world.
    cache: Cache | None = None
    open_outside: Callable[[OutsideInputs], Outside] | None = None
    # The folders that --with-policy names. Each judges in a run of its own, in which `floor` is its policy.
    floors: Sequence[str] = ()
    floor: Policy | None = None

    def policies(self, objects: Objects) -> Policies:
        return Policies(objects, self.policy, self.floor)


class GateRun:
    """A change, with the policy that judges it."""

    def __init__(
        self, objects: Objects, choice: Choice, submit: Submit, options: Options, library: Library | None = None
    ) -> None:
        """Runs under one policy may share a `library`, and with it the documents that were read."""
        self.objects = objects
        self.policy = policy = choice.policy
        self.options = options
        # The same change against other targets that are just as near.
        self.rivals: Sequence[Callable[[], GateRun]] = ()
        self.fix_command = ""
        self._submit = submit
        library = library or Library(objects, policy.types, options.cache or cache_of(objects.git), options.progress)
        self.submission = made = submit(library, policy)
        if options.paths:
            from socratic_gate.gate.subjects.selection import require_paths

            require_paths(made.whole, options.paths)
            self.submission = replace(made, only=frozenset(options.paths))
        self.shared = SharedFacts(
            policy.settings,
            policy.origin,
            made.whole,
            made.branch,
            made.trigger,
            options.now,
            options.open_outside,
            made.title,
        )
        self.notes = [*choice.notes, *made.notes]

    def verdict(
        self,
        rules: Sequence[Rule] | None = None,
        observe: Observer | None = None,
        failures: list[Failure] | None = None,
    ) -> Report:
        """What the rules say, whatever this clone has dismissed."""
        chosen = self.policy.rules if rules is None else rules
        report = run_rules(self.policy, self.shared, self.submission, chosen, observe, failures)
        for make_rival in self.rivals:
            if report.blocked:
                _keep_common_blocks(report, make_rival())
        return report

    def report(self, rules: Sequence[Rule] | None = None, observe: Observer | None = None) -> Report:
        # What is being pushed is past editing, and one of several policies cannot accept an edit for them all.
        is_editable = self.submission.trigger.push is None and not (self.options.floors or self.options.floor)
        offers_edits = self.options.offers_edits and observe is None and is_editable
        failures: list[Failure] = []
        report = self.verdict(rules, observe, failures if offers_edits else None)
        report.notes += self.notes
        may_hide = self.shared.gate != "ci" and self.options.floor is None
        if may_hide and any(each.is_advice for each in report.findings):
            from socratic_gate.gate.dismissals import hide_dismissed

            hide_dismissed(self.objects.git, report, self.shared.now.when)
        if self.shared.gate == "commit" and not (report.blocked or self.submission.is_all_files or self.options.policy):
            report.notes += self._self_approval()
        if not (self.submission.is_all_files or self.submission.only):
            # Old faults are not what a change's author asked about, and must not slow a commit that passes.
            failures = [failure for failure in failures if failure.outcome != "existing"]
        if editable := [failure for failure in failures if failure.may_have_edits]:
            from socratic_gate.fixing.in_reports import add_edits
            from socratic_gate.fixing.trials import Trials

            add_edits(report, editable, Trials(self.policy, self.shared, self.submission))
            report.fix_command = self.fix_command
        return report

    def _self_approval(self) -> list[str]:
        """Push and CI take the policy from the target, so say now what that one would refuse."""
        since = self.submission.branch.since
        if since is None or not edits_policy(self.submission.whole, self.policy):
            return []
        try:
            choice = Policies(self.objects, None).of_commit(since)
        except GateError:
            # The target has no policy, or a broken one, and this change may be what mends that.
            return []
        findings = GateRun(self.objects, choice, self._submit, self.options).verdict().findings
        refused = {each.rule for each in findings if each.blocking}
        if not refused:
            return []
        return [
            "this change passes only by its own edit to the policy. Push and CI use the target's policy, which "
            f"blocks it ({', '.join(sorted(refused))}): land the policy change first, on its own"
        ]


def _keep_common_blocks(report: Report, rival: GateRun) -> None:
    blocking = {finding.rule for finding in report.findings if finding.blocking}
    found = rival.verdict([rule for rule in rival.policy.rules if rule.id in blocking]).findings
    common = {(each.rule, each.path, each.commit) for each in found if each.blocking}
    dropped = [each for each in report.findings if each.blocking and (each.rule, each.path, each.commit) not in common]
    report.drop(dropped)
    if rules := ", ".join(sorted({each.rule for each in dropped})):
        report.notes.append(f"not blocking, as this may be work for {rival.shared.branch.target_name}: {rules}")


def edits_policy(change: Change, policy: Policy) -> bool:
    paths = touched_paths(change.deltas)
    if any(path.partition("/")[0] in FOLDERS or path in policy.data_files for path in paths):
        return True
    return not paths.isdisjoint(files_of(policy, change.base))


def against_each(targets: Sequence[Target], run_for: Callable[[Target | None], GateRun]) -> GateRun:
    """The run for the first of some equally near targets. Only what fails against the others too will block."""
    run = run_for(targets[0] if targets else None)
    run.rivals = [partial(run_for, target) for target in targets[1:]]
    return run


def local_run(policies: Policies, choice: Choice, tips: Sequence[str], submit: SubmitTo, options: Options) -> GateRun:
    """For work in this clone, whose commits so far end in `tips`."""

    def run_for(target: Target | None) -> GateRun:
        return GateRun(policies.objects, choice, lambda library, policy: submit(library, policy, target), options)

    return against_each(local_targets(policies, choice.policy, tips), run_for)


@contextmanager
def open_run(
    git: Git, mode: str, message: str | None, options: Options, trigger: Trigger = COMMIT, amends: bool = False
) -> Iterator[GateRun]:
    """`mode` is one of MODES, or a range."""
    objects = Objects(git)
    if options.since is not None and mode != "all":
        raise GateError("--since goes with --all")
    if mode not in MODES:
        from socratic_gate.gate.ranges import Range

        yield range_run(among_targets(Range.parse(objects, mode), Branches(git), options), options)
        return
    with ExitStack() as stack:
        if mode != "staged" and git.has_worktree:
            stack.enter_context(worktree_staged(git, untracked=mode == "worktree" or options.with_untracked))
        index, policies = Index(objects, message, amends), options.policies(objects)
        choice = policies.of_index(index.snapshot) if mode == "staged" else policies.of_worktree(index.snapshot)
        submit: SubmitTo = partial(index.submission, trigger=trigger)
        if mode == "all":
            submit = partial(index.all_files, since=None if options.since is None else commit_named(git, options.since))
        run = local_run(policies, choice, index.parents, submit, options)
        run.fix_command = _FIX_COMMANDS[mode]
        yield run


def among_targets(span: Range, branches: Branches, options: Options) -> Range:
    """If the range starts at a target, the default branch and the other targets have a bearing on it."""
    policies = options.policies(span.objects)
    if span.target is None:
        return span
    try:
        targets = find_targets(branches, policies, lambda: None)
    except GateError:
        # Without them, more commits are checked and nothing is lost, so long as the target has its own policy.
        if policies.of_target(span.target.oid):
            return span
        raise
    if targets.default is None or not targets.includes(span.target.name):
        return span
    # A later tip of the range's own target may already hold the change, and its policy.
    default = None if targets.default.name == span.target.name else targets.default.oid
    return replace(span, default=default, settled=targets.settled(but=span.target.name))


def range_run(span: Range, options: Options) -> GateRun:
    policies = options.policies(span.objects)
    target = span.target.oid if span.target else None
    choice = policies.for_range(target, span.default, span.tip, in_ci=span.trigger.gate == "ci")
    run = GateRun(span.objects, choice, span.submission, options)
    whole = run.submission.whole
    if options.policy is None and edits_policy(whole, run.policy):
        landed = StoredSource(whole.head, span.tip, f"commit {span.tip[:10]}")
        if landed.paths:
            # A policy that does not load must not reach the target, where it would judge everyone.
            _refuse_shadowing(run.policy, policies.load(landed), whole)
        else:
            run.notes.append("this change removes the policy: once it lands, nothing is checked")
    return run


def _refuse_shadowing(was: Policy, now: Policy, change: Change) -> None:
    """A named file is looked for at the root first, where it need not be guarded as the policy's folder is."""
    for delta in change.deltas:
        if delta.path in was.data_files and was.data_files[delta.path] is None and now.data_files.get(delta.path):
            for hidden in was.data_files.keys() - now.data_files.keys():
                if hidden.endswith(f"/{delta.path}") and change.head.file(hidden):
                    message = f"{delta.path} would take the place of {hidden}, which the policy uses"
                    raise GateError(message, f"edit {hidden} instead, or delete it in the same change")
