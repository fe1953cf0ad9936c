"""Commits on their way to a target, and what they would land there."""

from __future__ import annotations

from collections.abc import Sequence

from socratic_gate.errors import GateError
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.git.commits import Commit, tree_of
from socratic_gate.evidence.git.diffs import diff_trees
from socratic_gate.evidence.git.history import (
    Branch,
    Branches,
    Target,
    base_tree,
    commit_named,
    list_refs,
    merge_bases,
    refuse_ambiguous,
    resolve,
    short_name,
)
from socratic_gate.evidence.git.objects import Objects, Snapshot
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.evidence.scope import Trigger
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.layers import Policies, find_targets, folders_at
from socratic_gate.gate.policy_files import edits_policy
from socratic_gate.gate.runs import LayerRun, Options
from socratic_gate.gate.submissions import StoredCommits, Submission
from socratic_gate.language.values import either
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import StoredSource, folders_with_policies
from socratic_gate.structs import Struct, replace


class Range(Struct, kw_only=True):
    """The commits on `tip` that are not on `target`. With no target, everything from the root."""

    objects: Objects
    target: Target | None
    tip: str
    branch_name: str | None
    trigger: Trigger
    # Whether the tip takes the target's place, rather than being merged into it.
    replaces: bool = False
    # Whether it does neither, as a new target or a tag, and so is compared with the commit at which it forks.
    stands_alone: bool = False
    # Whether every commit lands as it is, even where branches are squashed.
    is_direct: bool = False
    # The tips of other targets, whose commits skip the commit rules.
    settled: Sequence[str] = ()
    # The default branch's tip, whose policy judges for a target that has none.
    default: str | None = None
    # The name of a target that is yet to be made.
    target_name: str | None = None
    # Whether a pushed ref brings commits. Notes, deletions and tags of files do not.
    has_commits: bool = True

    @classmethod
    def parse(cls, objects: Objects, text: str) -> Range:
        git = objects.git
        start, dots, end = text.replace("...", "..", 1).partition("..")
        if not dots:
            raise GateError(f'"{text}" is not a range', f"write A..B, such as main..HEAD or {text}^..{text}")
        start, end = start or "HEAD", end or "HEAD"
        refuse_ambiguous(git, start)
        tip, since = commit_named(git, end), resolve(git, start)
        root = start.removesuffix("^") if start.endswith("^") else start.removesuffix("~1")
        # `C^..C` should work for every commit, the first included.
        if since is None and (git.is_shallow or root == start or not resolve(git, root)):
            commit_named(git, start)
        target = Target(_branch_named(git, start) or start, since) if since else None
        name = _branch_named(git, end) or _branch_at(git, tip)
        return cls(objects=objects, target=target, tip=tip, branch_name=name, trigger=Trigger("push"))

    def submission(self, library: Library, policy: Policy) -> Submission:
        git, since = self.objects.git, self.target.oid if self.target else None
        is_squashed = policy.settings.lands_title and not self.is_direct
        branch = Branch(
            git,
            self.target,
            since,
            [self.tip],
            name=self.branch_name,
            signers=policy.settings.signers,
            target_name=self.target_name,
            settled=self.settled,
            is_squashed=lambda: is_squashed,
            stands_alone=self.stands_alone,
        )
        if git.is_shallow:
            branch.require_whole_history()
        if policy.settings.merge == "rebase" and self.trigger.pr:
            _refuse_edited_merges(branch)
        before, after, conflicts = self._landing()
        base, head = Snapshot(self.objects, before), Snapshot(self.objects, after)
        kinds = None
        if not self.has_commits:
            kinds = {"push"}
        elif self.trigger.push and self.trigger.push.branch is None:
            # A tag is no branch.
            kinds = policy.kinds - {"branch"}
        return StoredCommits(
            self.trigger,
            branch,
            Change(library, base, head, diff_trees(git, [(before, after)])[0]),
            kinds=kinds,
            title=self._title(branch) if is_squashed else None,
            notes=[self._conflict_note(conflicts)] if conflicts else [],
        )

    def landed_tree(self) -> str:
        return self._landing()[1]

    def _landing(self) -> tuple[str, str, list[str]]:
        """The target's tree, the tree that it would have afterwards, and the paths that conflict."""
        git = self.objects.git
        if self.target is None:
            return git.empty_tree, tree_of(git, self.tip), []
        since, before = self.target.oid, tree_of(git, self.target.oid)
        if self.stands_alone:
            return base_tree(git, since, [self.tip]), tree_of(git, self.tip), []
        bases = [since] if self.replaces else merge_bases(git, since, [self.tip])
        if bases == [since]:
            return before, tree_of(git, self.tip), []
        if bases == [self.tip]:
            # The target has it all already.
            return before, before, []
        from socratic_gate.evidence.git.merges import landing

        return landing(self.objects, since, self.tip, bases)

    def _conflict_note(self, paths: list[str]) -> str:
        more = [f"{len(paths) - 3:,} more"] if len(paths) > 3 else []
        verb, target = "conflicts" if len(paths) == 1 else "conflict", self.target.name if self.target else ""
        return (
            f"{either([*paths[:3], *more], 'and')} {verb} with {target}, so there the change is compared with the "
            "merge base: check it again once the conflict is resolved"
        )

    def _title(self, branch: Branch) -> Commit | None:
        """The commit that a squash would make, as far as it can be known."""
        if self.trigger.pr is None or not branch.stored:
            return None
        try:
            title = Commit(self.objects.git, [branch.since] if branch.since else [], self.trigger.pr.title)
        except Unknown:
            title = Commit(self.objects.git, [], None)
        # The title is by whoever began the branch, even if a bot has since added a commit.
        title.identities = {role: branch.stored[0].identities[role] for role in ("author", "committer")}
        return title


def among_targets(policies: Policies, span: Range, branches: Branches) -> Range:
    """If the range starts at a target, the default branch and the other targets have a bearing on it."""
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


def range_run(policies: Policies, span: Range, options: Options) -> LayerRun:
    target = span.target.oid if span.target else None
    layer = policies.choose(
        lambda each: each.for_range(target, span.default, span.tip, in_ci=span.trigger.gate == "ci"),
        lambda: folders_at(span.objects, target, span.tip),
    )
    layer = policies.landing_on(layer, target, span.default)
    run = LayerRun(span.objects, policies.as_editable(layer), span.submission, options)
    whole = run.submission.whole
    if not policies.given and edits_policy(whole, run.policy):
        landed = StoredSource(whole.head, span.tip, f"commit {span.tip[:10]}")
        if landed.paths:
            # A policy that does not load must not reach the target, where it would judge everyone.
            _refuse_shadowing(run.policy, policies.load(landed), whole)
        elif run.policy.origin.paths:
            left = "only the policies of folders judge" if folders_with_policies(whole.head) else "nothing is checked"
            run.notes.append(f"this change removes the policy: once it lands, {left}")
    return run


def _refuse_shadowing(was: Policy, now: Policy, change: Change) -> None:
    """A named file is looked for at the root first, where it need not be guarded as the policy's folder is."""
    for delta in change.deltas:
        if delta.path in was.data_files and was.data_files[delta.path] is None and now.data_files.get(delta.path):
            for hidden in was.data_files.keys() - now.data_files.keys():
                if hidden.endswith(f"/{delta.path}") and change.head.file(hidden):
                    message = f"{delta.path} would take the place of {hidden}, which the policy uses"
                    raise GateError(message, f"edit {hidden} instead, or delete it in the same change")


def _refuse_edited_merges(branch: Branch) -> None:
    for commit in branch.stored:
        if commit.is_merge and (edited := branch.own_changes(commit)):
            raise GateError(
                f"the merge {commit.sha[:10]} edits {edited[0].path}, and `merge: rebase` would drop that edit",
                f"rebase the branch onto {branch.target_name}, so that what is checked is what lands",
            )


def _branch_named(git: Git, revision: str) -> str | None:
    ref = git.line("rev-parse", "--quiet", "--verify", "--symbolic-full-name", revision) or ""
    return short_name(ref) if ref.startswith(("refs/heads/", "refs/remotes/")) else None


def _branch_at(git: Git, oid: str) -> str | None:
    refs = list(list_refs(git, [f"--points-at={oid}", "refs/heads"]))
    return short_name(refs[0]) if len(refs) == 1 else None


def commits_in(objects: Objects, span: str, *options: str) -> list[str]:
    """The commits of a range, or all the history of a revision, oldest first. `options` go to `git rev-list`."""
    git = objects.git
    if ".." in span:
        ends = Range.parse(objects, span)
        revisions = [ends.tip, *([f"^{ends.target.oid}"] if ends.target else [])]
    elif tip := resolve(git, span):
        revisions = [tip]
    else:
        raise GateError(f'there is no commit "{span}"', "give a revision, or a range A..B")
    return to_text(git.run("rev-list", "--topo-order", "--reverse", *options, *revisions, "--")).split()
