"""Checking pushed refs, each against the targets as they were before the push."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.history import USUAL_DEFAULTS, Branches, Target, Targets, list_refs, resolve, short_name
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.pushes import Push
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.evidence.scope import Trigger
from socratic_gate.gate.layers import POLICY_PATHSPECS, NoPolicy, Policies, find_targets
from socratic_gate.gate.ranges import Range, range_run
from socratic_gate.gate.results import Report, combined
from socratic_gate.gate.runs import LayerRun, Options, Run, against_each
from socratic_gate.policy.sources import FOLDER_PATHSPEC
from socratic_gate.reads import Reads
from socratic_gate.structs import replace
from socratic_gate.syntax.globs import compile_globs

# Each costs reading a policy.
_MOST_CANDIDATES = 200


class RemoteBranches(Branches):
    """At pre-push. The remote has just said where the pushed branches stand, which beats our last fetch."""

    def __init__(self, git: Git, remote: str, pushes: Sequence[Push]) -> None:
        super().__init__(git, remote)
        self.remote = remote
        self.pushes = {push.branch: push for push in pushes if push.branch}

    def default(self) -> Target | None:
        known = super().default()
        return known and self._as_it_stands(known.name, known)

    def named(self, name: str) -> Target | None:
        known = super().named(name)
        return self._as_it_stands(known.name if known else name, known)

    def matching(self, globs: Sequence[str]) -> list[Target]:
        known = {target.name: target for target in super().matching(globs) if not target.is_local}
        names = dict.fromkeys([*known, *filter(compile_globs(tuple(globs), exact=True).match, self.pushes)])
        return [target for name in names if (target := self._as_it_stands(name, known.get(name)))]

    def _as_it_stands(self, name: str, known: Target | None) -> Target | None:
        push = self.pushes.get(name)
        if push is None:
            return known
        if push.old and not push.old_commit and push.new:
            hint = f"run `git fetch {self.remote}` first"
            raise GateError(f"the remote's {name} has commits that this clone lacks", hint)
        if push.old_commit:
            return Target(name, push.old_commit)
        # A copy that is new to this remote is still work for another remote's target.
        is_stale = push.old is None and list_refs(self.git, [f"refs/remotes/{self.remote}/{name}"])
        return None if known is None or known.is_local or is_stale else known


class ServerBranches(Branches):
    """At pre-receive. `tips` are the branches' commits, by name."""

    def __init__(self, policies: Policies, tips: Mapping[str, str]) -> None:
        super().__init__(policies.git)
        self.policies = policies
        self.tips = tips
        self.head = short_name(self.git.line("symbolic-ref", "--quiet", "HEAD") or "main")

    def default(self) -> Target | None:
        """HEAD's branch. While that is unborn: a usual name, or a branch whose policy names it as a target."""
        for name in (self.head, *USUAL_DEFAULTS):
            if name in self.tips:
                return Target(name, self.tips[name])
        for name in sorted(self.tips)[:_MOST_CANDIDATES]:
            with suppress(GateError):
                if Targets(None, self.policies.of_commit(self.tips[name]).policy.targets, []).includes(name):
                    return Target(name, self.tips[name])
        return None

    def named(self, name: str) -> Target | None:
        name = short_name(name).removeprefix("origin/")
        if name not in self.tips:
            name = short_name(self.git.line("symbolic-ref", "--quiet", f"refs/heads/{name}") or name)
        return Target(name, self.tips[name]) if name in self.tips else None

    def matching(self, globs: Sequence[str]) -> list[Target]:
        return [
            Target(name, self.tips[name]) for name in filter(compile_globs(tuple(globs), exact=True).match, self.tips)
        ]

    def refuse_a_new_default(self, pushes: Sequence[Push]) -> None:
        """Whoever made another branch the default would be choosing the policy."""
        before = None if self.head in self.tips else self.default()
        if before is None or not self.policies.of_target(before.oid):
            return
        tips = {**self.tips, **{push.branch: push.new or "" for push in pushes if push.branch}}
        after = ServerBranches(self.policies, {name: oid for name, oid in tips.items() if oid}).default()
        if after is None or after.name != before.name:
            message = (
                f"this push would make {after.name if after else 'no branch'} the default in place of {before.name}"
            )
            remedy = f"git symbolic-ref HEAD refs/heads/{before.name}"
            hint = f"the server's HEAD names {self.head}, which does not exist: on the server, run `{remedy}`"
            raise GateError(message, hint)


def check_pushes(git: Git, pushes: Sequence[Push], remote: str | None, options: Options) -> Report:
    """`remote` is None on the receiving side. Raises NoPolicy if no ref has one."""
    objects = Objects(git)
    sources, reports, lacking = options.sources(objects), {}, None
    branches: dict[Policies, Branches]
    if remote is None:
        refs = list_refs(git, ["refs/heads"])
        tips = {short_name(ref): oid for ref, (oid, link) in refs.items() if not link}
        # A push to a symbolic ref, such as a renamed branch's old name, moves the branch that it stands for.
        pushes = [
            Push(git, link, push.old, push.new) if (link := refs.get(push.name, ("", ""))[1]) else push
            for push in pushes
        ]
        branches = {policies: ServerBranches(policies, tips) for policies in sources}
    else:
        branches = dict.fromkeys(sources, RemoteBranches(git, remote, pushes))

    def runs_for(push: Push, policies: Policies) -> list[LayerRun]:
        return push_runs(policies, push, branches[policies], options, Trigger("push", push, is_open=True))

    for push in pushes:
        try:
            reports[push.name] = Run.of("push", sources, options, partial(runs_for, push)).report()
        except NoPolicy as none:
            if none.was_removed(git):
                raise
            lacking = none
    whole = combined("push", list(reports.values()))
    for each in branches.values():
        if isinstance(each, ServerBranches) and not whole.blocked:
            each.refuse_a_new_default(pushes)
    if lacking and not reports:
        raise lacking
    if whole.blocked and len(pushes) > 1:
        whole.notes.append("blocked by " + ", ".join(name for name, report in reports.items() if report.blocked))
    return whole


def push_runs(policies: Policies, push: Push, branches: Branches, options: Options, trigger: Trigger) -> list[LayerRun]:
    """A floor has none for a ref that holds no commit, in a repository with no target."""
    try:
        return [_push_run(policies, push, branches, options, trigger)]
    except NoPolicy:
        if policies.floor:
            return []
        raise


def _push_run(policies: Policies, push: Push, branches: Branches, options: Options, trigger: Trigger) -> LayerRun:
    git, objects = policies.git, policies.objects
    tip = push.new and resolve(git, push.new)
    if push.new and not tip and git.ask("cat-file", "-e", push.new, no=(1, 128)) is None:
        raise GateError(f"git does not have the pushed object {push.new[:12]}")
    targets = find_targets(branches, policies, lambda: policies.if_it_loads(tip))
    is_first_default = not targets.existing and not targets.listed and push.branch in USUAL_DEFAULTS
    is_direct = push.branch is not None and (targets.includes(push.branch) or is_first_default)
    # Notes, deletions and tags of files have no commits of ours to judge.
    brought = tip if push.name.startswith(("refs/heads/", "refs/tags/")) else None
    lacks = trigger.lacks | Reads(branch_name=push.branch is None)
    trigger = replace(trigger, lacks=lacks, is_open=trigger.is_open and not is_direct)

    # A hook runs before the push, and CI after it.
    is_made = trigger.gate == "ci" and is_direct
    if is_made and push.branch and not targets.named(push.branch):
        targets = targets.older_than(push.branch)

    def against(target: Target | None, replaces: bool = False, stands_alone: bool = False) -> LayerRun:
        end = brought or (target.oid if target else push.old_commit)
        if end is None:
            raise NoPolicy()
        settled = targets.settled(but=target.name if target else None)
        span = Range(
            objects=objects,
            target=target,
            tip=end,
            branch_name=push.branch,
            trigger=trigger,
            replaces=replaces,
            stands_alone=stands_alone,
            is_direct=is_direct,
            settled=targets.settled_before(git, target, end) if is_made and settled and replaces else settled,
            default=targets.default.oid if targets.default else None,
            target_name=push.branch if is_direct and not targets.existing else None,
            has_commits=bool(brought),
        )
        return range_run(policies, span, options)

    if own := targets.named(push.branch):
        # Another remote's copy is not what this push replaces.
        return against(own, replaces=own.oid == push.old_commit)
    if targets.existing:
        # A new target or a tag is not on its way into the target that it was cut from.
        from_nearest = partial(against, stands_alone=is_direct or push.branch is None)
        return against_each(targets.nearest(git, [brought] if brought else []), from_nearest)
    if push.branch and push.old_commit:
        # With no target at all, a branch answers to what it held before, as a commit then does to HEAD.
        return against(Target(push.branch, push.old_commit), replaces=True)
    # When the repository gained a policy of its own has no bearing on a floor.
    return against(_before_the_policy(git, brought) if brought and not policies.floor else None, replaces=True)


def _before_the_policy(git: Git, tip: str) -> Target | None:
    """A first push does not answer for what is older than its policy."""
    asked = "rev-list", "--first-parent", tip, "--"
    edits = to_text(git.run(*asked, *POLICY_PATHSPECS) or git.run(*asked, FOLDER_PATHSPEC)).split()
    parent = resolve(git, f"{edits[-1]}^") if edits else None
    return Target("the history before the policy", parent) if parent else None
