"""A CI event to the change that it is about."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from socratic_gate.errors import GateError
from socratic_gate.evidence.forge.pull_requests import Merges
from socratic_gate.evidence.git.commits import read_commits
from socratic_gate.evidence.git.fetching import CheckoutRemote
from socratic_gate.evidence.git.history import SHALLOW, USUAL_DEFAULTS, Branches, Target, is_ancestor, resolve
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.pushes import Push
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.scope import Trigger
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.frontends.ci.events import Merge, Pushed
from socratic_gate.frontends.ci.landings import (
    QueueEntry,
    as_proposed,
    entries_ahead,
    head_of,
    landings_in,
    queued_number,
)
from socratic_gate.gate.layers import Policies, find_targets
from socratic_gate.gate.pushes import push_runs
from socratic_gate.gate.ranges import Range, among_targets, range_run
from socratic_gate.gate.runs import LayerRun, Options, Run
from socratic_gate.reads import Reads
from socratic_gate.structs import replace
from socratic_gate.syntax.globs import compile_globs


class _FetchedBranches(Branches):
    """The remote's branches as they stand now or, for the one that a push event is about, as it stood before."""

    def __init__(self, remote: CheckoutRemote, default_name: str | None, push: Push | None) -> None:
        super().__init__(remote.git, remote.name or "origin")
        self.remote = remote
        self.default_name = default_name
        self.push = push

    def default(self) -> Target | None:
        known = None if self.default_name else super().default()
        name = self.default_name or (known.name if known and not known.is_local else None)
        for candidate in [name] if name else USUAL_DEFAULTS:
            if (found := self.named(candidate)) or (self.push and self.push.branch == candidate):
                return found
        if self.push and self.git.is_shallow:
            raise GateError("this shallow clone has no target branch to compare with", SHALLOW)
        return None

    def named(self, name: str) -> Target | None:
        name = name.removeprefix("refs/heads/").removeprefix("origin/")
        if self.push and self.push.branch == name:
            self.remote.require([self.push.old] if self.push.old else [])
            return Target(name, self.push.old) if self.push.old else None
        tip = self.remote.tip(name)
        return Target(name, tip) if tip else None

    def matching(self, globs: Sequence[str]) -> list[Target]:
        wanted, push = compile_globs(tuple(globs), exact=True), self.push
        prefixes = [f"{root}/*" if root else "*" for root in wanted.roots]
        self.remote.fetch([f"+refs/heads/{each}:refs/remotes/{self.remote.name}/{each}" for each in prefixes])
        found = [target for target in super().matching(globs) if push is None or target.name != push.branch]
        pushed = self.named(push.branch) if push and push.branch and wanted.match(push.branch) else None
        return [*found, pushed] if pushed else found


def ci_run(git: Git, event: Merge | Pushed | None, given_range: str | None, options: Options) -> Run:
    remote = CheckoutRemote(git)

    def runs_for(policies: Policies) -> list[LayerRun]:
        job = _CiJob(remote, event, policies, options)
        if given_range is not None:
            return job.of_range(given_range)
        assert event is not None, "an event is required where there is no range"
        return job.of_merge(event) if isinstance(event, Merge) else job.of_push(event)

    return Run.of("ci", options.sources(Objects(git)), options, runs_for)


class _CiJob:
    """Makes one layer's runs: several, where one push or one group of a queue lands several pull requests."""

    def __init__(
        self, remote: CheckoutRemote, event: Merge | Pushed | None, policies: Policies, options: Options
    ) -> None:
        self.remote = remote
        self.policies = policies
        self.options = options
        merge = event if isinstance(event, Merge) else None
        push = Push(remote.git, event.ref, event.old, event.new, event.forced) if isinstance(event, Pushed) else None
        pr = merge.pr if merge else None
        lacks = Reads(pr=pr is None, branch_name=merge is not None and merge.branch is None)
        self.trigger = Trigger("ci", push, pr, lacks, is_last=True)
        self.branch = merge.branch if merge else push.branch if push else None
        self.branches = _FetchedBranches(remote, event.default_branch if event else None, push)

    def of_range(self, given: str) -> list[LayerRun]:
        remote, policies, git = self.remote, self.policies, self.remote.git
        if git.is_shallow:
            remote.fetch([f"+refs/heads/*:refs/remotes/{remote.name}/*", git.line("rev-parse", "HEAD") or "HEAD"])
        span = Range.parse(policies.objects, given)
        # A job's checkout is as a rule detached, or on a branch that the job named.
        span = replace(span, trigger=self.trigger, branch_name=self.branch or span.branch_name)
        return [range_run(policies, among_targets(policies, span, Branches(git)), self.options)]

    def of_merge(self, merge: Merge) -> list[LayerRun]:
        given = merge.base or merge.fallback or ""
        self.remote.require([given, merge.head], [f"refs/heads/{merge.target}", merge.ref])
        tip, note = _target_tip(self.remote, merge, given)
        objects, target = self.policies.objects, Target(merge.target, tip)
        span = Range(objects=objects, target=target, tip=merge.head, branch_name=merge.branch, trigger=self.trigger)
        if not merge.runs_in_fork:
            span = among_targets(self.policies, span, self.branches)
        if merge.is_queued and merge.pr is None:
            return self._of_queue(merge, span)
        run = range_run(self.policies, span, self.options)
        if note:
            run.notes.append(note)
        return [run]

    def _of_queue(self, merge: Merge, span: Range) -> list[LayerRun]:
        """GitHub may land a whole group because its last entry passes, so an entry answers for those ahead of it."""
        remote, base, tip = self.remote, merge.base or "", None
        with suppress(GateError):
            tip = remote.tip(merge.target)
        is_known = tip is not None and (remote.name is None or remote.has_fetched(merge.target))
        ahead = entries_ahead(self.branches, Target(merge.target, tip), base) if tip and is_known else []
        runs = []
        for number, before, after in (*ahead, QueueEntry(queued_number(merge.ref), base, merge.head)):
            entry = replace(span, target=Target(merge.target, before), tip=after)
            proposed = as_proposed(entry, head_of(remote, f"refs/pull/{number}/head")) if number else None
            runs.append(self._of_landing(entry, proposed, number))
        if ahead:
            runs[0].notes.append("the entries ahead in the queue were checked too, since they would land with this one")
        elif not is_known:
            runs[0].notes.append(f"{merge.target} could not be fetched, so entries ahead in the queue were not checked")
        return runs

    def of_push(self, event: Pushed) -> list[LayerRun]:
        push, notes = self.trigger.push, []
        assert push is not None
        self.remote.require([push.new] if push.new else [], [push.name])
        try:
            if event.merges and (runs := self._of_merged_pulls(push, event.merges)):
                return runs
        except Unknown as unknown:
            notes.append(f"checked as a direct push, since the forge could not say if it is a merge: {unknown.reason}")
        runs = push_runs(self.policies, push, self.branches, self.options, self.trigger)
        for run in runs:
            run.notes += notes
        return runs

    def _of_merged_pulls(self, push: Push, merges: Merges) -> list[LayerRun]:
        """A run for each pull request, if the push is nothing but the forge's merging of them into a target."""
        policies = self.policies
        if not (push.branch and push.old and push.new) or push.is_force:
            return []
        if not find_targets(self.branches, policies, lambda: None).includes(push.branch):
            return []
        # The target's name is not the one that the work was done under.
        trigger, runs = replace(self.trigger, lacks=self.trigger.lacks | Reads(branch_name=True)), []
        for landing in landings_in(policies.git, push, merges):
            span = Range(
                objects=policies.objects,
                target=Target(push.branch, landing.before),
                tip=landing.after,
                branch_name=None,
                trigger=trigger,
                is_direct=landing.is_merge,
            )
            span = among_targets(policies, span, self.branches)
            head = head_of(self.remote, landing.pull.ref, landing.pull.head)
            proposed = as_proposed(span, head)
            if head and proposed is None:
                return []
            runs.append(self._of_landing(span, proposed, landing.pull.number))
        return runs

    def _of_landing(self, landed: Range, proposed: Range | None, number: int | None) -> LayerRun:
        if proposed is None:
            remade = replace(landed, trigger=replace(landed.trigger, is_remade=True))
            return range_run(self.policies, remade, self.options)
        run = range_run(self.policies, proposed, self.options)
        note = f"the commits of pull request {number} were checked, in place of those that the forge made of it"
        run.notes.append(note)
        return run


def _target_tip(remote: CheckoutRemote, merge: Merge, given: str) -> tuple[str, str]:
    """Where the target stands without this change, and a note if that may be out of date."""
    git = remote.git
    if merge.is_queued:
        # The group was built on those ahead of it in the queue, and lands on them.
        return given, ""
    if merge.runs_in_fork:
        return given, "" if merge.base else f"the policy is that of the merge base, not of the tip of {merge.target}"
    tip, is_fresh = remote.tip(merge.target), remote.has_fetched(merge.target)
    # A tip that already holds the change would leave nothing to check.
    if tip and is_fresh and not is_ancestor(git, merge.head, tip):
        return tip, ""
    trial = merge.trial and resolve(git, merge.trial)
    parents = read_commits(git, [trial])[0].parents if trial else []
    newest = given
    for known in (resolve(git, parents[0]) if list(parents[1:]) == [merge.head] else None, tip):
        if known and is_ancestor(git, newest, known) and not is_ancestor(git, merge.head, known):
            newest = known
    is_stale = remote.name is not None and not is_fresh
    return newest, f"{merge.target} could not be fetched, so it is taken to stand at {newest[:10]}" if is_stale else ""
