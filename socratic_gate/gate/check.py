"""The gate for work in this clone (what is staged, the working tree, or every file), and the notes that it keeps."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from typing import Any

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.changes import AllFiles, Change
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.git.commits import Commit, read_commits, tree_of
from socratic_gate.evidence.git.diffs import (
    diff_index,
    diff_trees,
    overlay,
    touched_paths,
)
from socratic_gate.evidence.git.history import (
    Branch,
    Branches,
    Target,
    automatic_tree,
    base_tree,
    commit_named,
    current_branch,
    is_ancestor,
)
from socratic_gate.evidence.git.objects import Objects, Snapshot
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.scope import Trigger
from socratic_gate.gate.layers import Layer, NoPolicy, Policies, local_targets
from socratic_gate.gate.results import Report
from socratic_gate.gate.runs import LayerRun, Options, Run, against_each
from socratic_gate.gate.submissions import COMMIT, NextCommit, StandingFiles, Submission
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import folders_in_worktree, folders_with_policies

MODES = ("staged", "worktree", "all")
_FIX_COMMANDS = {"staged": "fix --stage", "worktree": "fix", "all": "fix --all"}

SubmitTo = Callable[[Library, Policy, Target | None], Submission]


@contextmanager
def open_run(
    git: Git, mode: str, message: str | None, options: Options, trigger: Trigger = COMMIT, amends: bool = False
) -> Iterator[Run]:
    """`mode` is one of MODES, or a range."""
    objects = Objects(git)
    if options.since is not None and mode != "all":
        raise GateError("--since goes with --all")
    sources = options.sources(objects)
    if mode not in MODES:
        from socratic_gate.gate.ranges import Range, among_targets, range_run

        span, branches = Range.parse(objects, mode), Branches(git)
        yield Run.of(
            "push", sources, options, lambda each: [range_run(each, among_targets(each, span, branches), options)]
        )
        return
    with ExitStack() as stack:
        if mode != "staged" and git.has_worktree:
            from socratic_gate.evidence.git.worktree import worktree_staged

            stack.enter_context(worktree_staged(git, untracked=mode == "worktree" or options.with_untracked))
        index = StagedFiles(objects, message, amends)
        submit: SubmitTo = partial(index.submission, trigger=trigger)
        if mode == "all":
            submit = partial(index.all_files, since=None if options.since is None else commit_named(git, options.since))

        def layer_of(policies: Policies) -> Layer:
            try:
                return policies.of_index(index.snapshot) if mode == "staged" else policies.of_worktree(index.snapshot)
            except NoPolicy as none:
                if mode == "all" or index.head is None:
                    raise
                return policies.of_removed(index.head, none)

        def run_for(policies: Policies) -> list[LayerRun]:
            return [local_run(policies, policies.choose(layer_of, index.folders), index.parents, submit, options)]

        run = Run.of(trigger.gate, sources, options, run_for)
        run.fix_command = _FIX_COMMANDS[mode]
        yield run


def local_run(policies: Policies, layer: Layer, tips: Sequence[str], submit: SubmitTo, options: Options) -> LayerRun:
    """For work in this clone, whose commits so far end in `tips`."""
    layer = policies.as_editable(layer)

    def run_for(target: Target | None) -> LayerRun:
        landing = policies.landing_on(layer, target.oid if target else None)
        return LayerRun(policies.objects, landing, lambda library, policy: submit(library, policy, target), options)

    return against_each(local_targets(policies, layer.policy, tips), run_for)


class StagedFiles:
    """The commit that git would make of the index."""

    def __init__(self, objects: Objects, message: str | None, amends: bool = False) -> None:
        self.objects = objects
        self.git = git = objects.git
        if not git.has_worktree:
            raise GateError("there is no working tree here", "check commits with --range A..B")
        self.head = git.head()
        if self.head is None and git.line("symbolic-ref", "--quiet", "HEAD") is None:
            raise GateError("HEAD names no commit and no branch", "the repository is damaged")
        self.head_tree = tree_of(git, self.head)
        self.staged = diff_index(git, "HEAD^{tree}" if self.head else git.empty_tree)
        self.snapshot = Snapshot(objects, self.head_tree, overlay(self.staged))
        self.parents = [self.head, *self._merging()] if self.head else []
        self.message = message
        self.amends = amends

    def folders(self) -> Iterator[str]:
        """Those that have a policy, or had one at HEAD."""
        yield from folders_with_policies(self.snapshot)
        yield from folders_in_worktree(self.git)

    def _merging(self) -> list[str]:
        try:
            with open(os.path.join(self.git.git_dir, "MERGE_HEAD"), encoding="ascii") as stream:
                return stream.read().split()
        except FileNotFoundError:
            # A clean merge runs its first hook before writing that file.
            named = sorted(
                name.removeprefix("GITHEAD_").lower() for name in self.git.env if name.startswith("GITHEAD_")
            )
            # The variables outlive the merge, in any commit that a post-merge hook makes.
            return [oid for oid in named if self.git.ask("merge-base", "--is-ancestor", oid, "HEAD") is None]
        except (OSError, ValueError) as problem:
            raise GateError(f"cannot read MERGE_HEAD: {problem}") from problem

    def submission(
        self, library: Library, policy: Policy, target: Target | None, trigger: Trigger = COMMIT
    ) -> Submission:
        git, parents, parent_tree, to_parent = self.git, self.parents, self.head_tree, self.staged
        if self.amends and self.head and not _has_landed(git, self.head, target):
            parents = list(read_commits(git, [self.head])[0].parents)
            parent_tree = tree_of(git, parents[0] if parents else None)
            to_parent = diff_index(git, parent_tree)
        since = target.oid if target else parents[0] if parents else None
        base = Snapshot(self.objects, parent_tree if [since] == parents else base_tree(git, since, parents))
        is_first = base.tree == parent_tree
        to_target = to_parent if is_first else diff_index(git, base.tree)
        is_merge = len(parents) > 1
        own = diff_index(git, automatic_tree(git, parents, since)) if is_merge else to_parent
        touched = touched_paths(own)
        if is_merge:
            # What both sides edited may break a rule that neither side did.
            sides = (to_parent, *(diff_index(git, tree_of(git, parent)) for parent in parents[1:]))
            touched |= set.intersection(*({delta.path for delta in side if delta.new} for side in sides))
        if not is_first and any(delta.new is None or delta.path != delta.old_path for delta in own):
            # A file that the branch has renamed is known to the target by its first path.
            earlier = diff_trees(git, [(base.tree, parent_tree)])[0]
            touched |= {delta.old_path for delta in earlier if delta.path in touched}
        parent = Snapshot(self.objects, parent_tree)
        return NextCommit(
            trigger,
            local_branch(git, policy, target, since, Commit(git, parents, self.message)),
            Change(library, base, self.snapshot, to_target),
            touched=Change(library, base, self.snapshot, to_target, touched),
            to_parent=None if is_first else Change(library, parent, self.snapshot, to_parent),
            own_deltas=None if is_first and not is_merge else own,
        )

    def all_files(
        self, library: Library, policy: Policy, target: Target | None, since: str | None = None
    ) -> Submission:
        """A fault is an old one if `since` has it. By default that is the target, or else HEAD."""
        branch = Branch(self.git, target, None, [], Commit(self.git, self.parents, self.message))

        def since_old_faults() -> Change:
            tree = tree_of(self.git, since or (target.oid if target else self.head))
            return Change(library, Snapshot(self.objects, tree), self.snapshot, diff_index(self.git, tree))

        return StandingFiles(
            Trigger("commit"),
            branch,
            AllFiles(library, self.snapshot),
            since_old_faults=since_old_faults,
            work_in_hand=partial(self.submission, library, policy, target),
        )


def _has_landed(git: Git, commit: str, target: Target | None) -> bool:
    """An amend cannot take the place of such a commit, short of a forced push."""
    return target is not None and not target.is_local and is_ancestor(git, commit, target.oid)


def local_branch(git: Git, policy: Policy, target: Target | None, since: str | None, draft: Commit) -> Branch:
    @cache
    def is_squashed() -> bool:
        # A commit on the target itself will be pushed straight there.
        return policy.settings.lands_title and target is not None and current_branch(git) != target.name

    return Branch(git, target, since, draft.parents, draft, signers=policy.settings.signers, is_squashed=is_squashed)


_BLOCKED = "last-blocked.json"


def note_path(git: Git, name: str) -> str:
    """A commit hook leaves notes: for the next hook, and on what stopped the commit, for `why` and `ask`."""
    return os.path.join(git.git_dir, "socratic-gate", name)


def read_note(git: Git, name: str) -> dict[str, Any]:
    try:
        with open(note_path(git, name), "rb") as stream:
            note = json.load(stream)
    except (OSError, ValueError):
        return {}
    return note if isinstance(note, dict) and note.get("version") == 1 else {}


def write_note(git: Git, name: str, note: dict[str, object]) -> None:
    # Without a note, the second hook checks everything again: slower, and no less safe.
    with suppress(OSError):
        os.makedirs(os.path.dirname(note_path(git, name)), exist_ok=True)
        replace_file(note_path(git, name), json.dumps({"version": 1, **note}).encode())


def keep_blocked(git: Git, report: Report, message: str | None) -> None:
    write_note(git, _BLOCKED, {"head": git.head(), "findings": report.to_dict()["findings"], "message": message})


def last_blocked(git: Git) -> list[dict[str, object]]:
    """The findings that stopped the last attempt to commit, unless a commit has been made since."""
    return list(_last_attempt(git).get("findings", ()))


def last_blocked_message(git: Git) -> str | None:
    """The message of that attempt, if it got as far as having one."""
    message = _last_attempt(git).get("message")
    return message if isinstance(message, str) else None


def _last_attempt(git: Git) -> dict[str, Any]:
    note = read_note(git, _BLOCKED)
    return note if note and note.get("head") == git.head() else {}
