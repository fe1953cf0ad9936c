"""A CI event to the change that it is about."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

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
    landing_run,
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

    def __init__(self, remote: CheckoutRemote, default_name: str | None, push: Push | None = None) -> None:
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
    runs_for = partial(_runs_for, CheckoutRemote(git), event, given_range, options)
    return Run.of("ci", options.sources(Objects(git)), options, runs_for)


def _runs_for(
    remote: CheckoutRemote, event: Merge | Pushed | None, given_range: str | None, options: Options, policies: Policies
) -> list[LayerRun]:
    """There are several where one push, or one group of a queue, lands several pull requests."""
    git, objects = policies.git, policies.objects
    merge = event if isinstance(event, Merge) else None
    push = Push(git, event.ref, event.old, event.new, event.forced) if isinstance(event, Pushed) else None
    pr = merge.pr if merge else None
    lacks = Reads(pr=pr is None, branch_name=merge is not None and merge.branch is None)
    trigger = Trigger("ci", push, pr, lacks, is_last=True)
    if given_range is not None:
        if git.is_shallow:
            remote.fetch([f"+refs/heads/*:refs/remotes/{remote.name}/*", git.line("rev-parse", "HEAD") or "HEAD"])
        span = Range.parse(objects, given_range)
        # A job's checkout is as a rule detached, or on a branch that the job named.
        name = (merge.branch if merge else push.branch if push else None) or span.branch_name
        span = replace(span, trigger=trigger, branch_name=name)
        return [range_run(policies, among_targets(policies, span, Branches(git)), options)]
    assert event is not None, "an event is required where there is no range"
    if push and isinstance(event, Pushed):
        remote.require([push.new] if push.new else [], [push.name])
        branches = _FetchedBranches(remote, event.default_branch, push)
        return _push_runs(policies, push, event.merges, branches, options, trigger)
    assert merge is not None
    given = merge.base or merge.fallback or ""
    remote.require([given, merge.head], [f"refs/heads/{merge.target}", merge.ref])
    tip, note = _target_tip(remote, merge, given)
    span = Range(
        objects=objects, target=Target(merge.target, tip), tip=merge.head, branch_name=merge.branch, trigger=trigger
    )
    if not merge.runs_in_fork:
        span = among_targets(policies, span, _FetchedBranches(remote, merge.default_branch))
    if merge.is_queued and merge.pr is None:
        return _queue_runs(policies, remote, merge, span, options)
    run = range_run(policies, span, options)
    if note:
        run.notes.append(note)
    return [run]


def _queue_runs(
    policies: Policies, remote: CheckoutRemote, merge: Merge, span: Range, options: Options
) -> list[LayerRun]:
    """GitHub may land a whole group because its last entry passes, so an entry answers for those ahead of it too."""
    base, tip = merge.base or "", None
    with suppress(GateError):
        tip = remote.tip(merge.target)
    is_known = tip is not None and (remote.name is None or remote.has_fetched(merge.target))
    branches = _FetchedBranches(remote, merge.default_branch)
    ahead = entries_ahead(branches, Target(merge.target, tip), base) if tip and is_known else []
    runs = []
    for number, before, after in (*ahead, QueueEntry(queued_number(merge.ref), base, merge.head)):
        entry = replace(span, target=Target(merge.target, before), tip=after)
        proposed = as_proposed(entry, head_of(remote, f"refs/pull/{number}/head")) if number else None
        runs.append(landing_run(policies, entry, proposed, number, options))
    if ahead:
        runs[0].notes.append("the entries ahead in the queue were checked too, since they would land with this one")
    elif not is_known:
        runs[0].notes.append(f"{merge.target} could not be fetched, so entries ahead in the queue were not checked")
    return runs


def _push_runs(
    policies: Policies,
    push: Push,
    merges: Merges | None,
    branches: _FetchedBranches,
    options: Options,
    trigger: Trigger,
) -> list[LayerRun]:
    notes = []
    try:
        if merges and (runs := _merged_runs(policies, push, merges, branches, options, trigger)):
            return runs
    except Unknown as unknown:
        notes.append(f"checked as a direct push, since the forge could not say if it is a merge: {unknown.reason}")
    runs = push_runs(policies, push, branches, options, trigger)
    for run in runs:
        run.notes += notes
    return runs


def _merged_runs(
    policies: Policies, push: Push, merges: Merges, branches: _FetchedBranches, options: Options, trigger: Trigger
) -> list[LayerRun]:
    """A run for each pull request, if the push is nothing but the forge's merging of them into a target."""
    if not (push.branch and push.old and push.new) or push.is_force:
        return []
    if not find_targets(branches, policies, lambda: None).includes(push.branch):
        return []
    # The target's name is not the one that the work was done under.
    trigger, runs = replace(trigger, lacks=trigger.lacks | Reads(branch_name=True)), []
    for landing in landings_in(policies.git, push, merges):
        target = Target(push.branch, landing.before)
        span = Range(
            objects=policies.objects,
            target=target,
            tip=landing.after,
            branch_name=None,
            trigger=trigger,
            is_direct=landing.is_merge,
        )
        span = among_targets(policies, span, branches)
        head = head_of(branches.remote, landing.pull.ref, landing.pull.head)
        proposed = as_proposed(span, head)
        if head and proposed is None:
            return []
        runs.append(landing_run(policies, span, proposed, landing.pull.number, options))
    return runs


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
