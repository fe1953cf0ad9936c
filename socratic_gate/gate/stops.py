"""The gate that an agent meets when it stops: a rehearsal of CI, on the whole branch, committed or not."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Self

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.git.commits import Commit, tree_of
from socratic_gate.evidence.git.diffs import Delta, diff_index, diff_trees, touched_paths
from socratic_gate.evidence.git.history import (
    Branch,
    Branches,
    Target,
    base_tree,
    current_branch,
    is_ancestor,
    merge_bases,
)
from socratic_gate.evidence.git.objects import Snapshot, is_pointer
from socratic_gate.evidence.git.repository import NO_HOOKS, Git, to_text
from socratic_gate.evidence.git.worktree import store_blobs, worktree_staged
from socratic_gate.evidence.scope import Scope, Trigger
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.check import StagedFiles
from socratic_gate.gate.layers import Layer, NoPolicy, Policies, find_targets, from_each, local_targets
from socratic_gate.gate.results import Report
from socratic_gate.gate.runs import LayerRun, Options, Run, against_each
from socratic_gate.gate.sessions import AgentSession, Start
from socratic_gate.gate.submissions import Submission
from socratic_gate.gate.writes import WriteGate
from socratic_gate.outgoing import masked_quote
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.structs import replace
from socratic_gate.syntax.decoding import decode, is_binary


class AgentBranch(Submission, kw_only=True):
    """A branch's commits, and the one that would be made of the rest."""

    # Which rules see it.
    is_for: Callable[[Rule], bool]
    draft_files: Callable[[], Change]

    @property
    def draft_change(self) -> Change:
        return self.draft_files()

    @property
    def commits(self) -> Sequence[Commit]:
        return [*self.branch.unsettled, *filter(None, [self.branch.draft])]

    @property
    def has_history(self) -> bool:
        return True

    def has_subjects_for(self, rule: Rule) -> bool:
        return self.is_for(rule) and bool(self.whole.outer.deltas or self.commits)

    def seen_by(self, library: Library) -> Self:
        return replace(super().seen_by(library), draft_files=lambda: self.draft_files().seen_by(library))


class StopGate(WriteGate):
    def __init__(self, git: Git, options: Options, session: str) -> None:
        super().__init__(git, options)
        self.session = AgentSession(git, session)

    def remember_start(self) -> None:
        """Of uncommitted work it keeps the ids. Git gets the text too, if it tracks the file and no secret is in it."""
        with self._worktree(None) as index:
            texts = list(self._harmless_texts(index))
        if texts:
            store_blobs(self.git, texts)
        self.session.begin(Start(self.head, current_branch(self.git), index.snapshot.overlay))

    def _harmless_texts(self, index: StagedFiles) -> Iterator[bytes]:
        edited = [delta for delta in index.staged if delta.old and delta.new and not is_pointer(delta.new)]
        if not edited:
            return
        shared = self.run(index.submission).parts[-1].shared
        change = Change(shared.library, shared.base, shared.head, edited)
        shared.learn_secrets(Scope(shared, change), change.files)
        for delta in edited:
            with suppress(Unknown):
                content = self.objects.content(delta.path, delta.new)
                if not is_binary(content) and masked_quote(text := decode(content)) == text:
                    yield content

    def check(self, is_not_the_agents: Callable[[Delta], bool]) -> Report:
        start = self.session.start()
        with self._worktree(start) as index:
            rehearsal = _Rehearsal(self, index, start, is_not_the_agents)
            if rehearsal.is_as_it_started():
                return Report("write")
            return Run.of("write", self.sources, self.options, rehearsal.runs_for).report()

    @contextmanager
    def _worktree(self, start: Start | None) -> Iterator[StagedFiles]:
        # Staging the working tree is slow, and of no use if no policy loads.
        from_each(self.sources, lambda policies: [self.own_layer(policies, start)])
        with worktree_staged(self.git, untracked=True):
            yield StagedFiles(self.objects, None)

    def own_layer(self, policies: Policies, start: Start | None) -> Layer:
        """A branch that has no policy, or has dropped it, is still judged in CI."""
        try:
            return self.layer_of(policies)
        except NoPolicy:
            default = Branches(self.git).default()
            for commit in (start and start.head, default and default.oid):
                if commit and (layer := policies.of_target(commit)):
                    return replace(layer, chosen_by=partial(self.own_layer, start=start))
            raise


class _Rehearsal:
    def __init__(
        self, gate: StopGate, index: StagedFiles, start: Start | None, is_not_the_agents: Callable[[Delta], bool]
    ) -> None:
        self.gate, self.git, self.objects, self.index = gate, gate.git, gate.objects, index
        self.name = current_branch(self.git)
        self.start = start if start and self._follows(start) else None
        self.is_not_the_agents = is_not_the_agents
        self.left_out = {delta.path for delta in index.staged if is_not_the_agents(delta)}
        index.staged = [delta for delta in index.staged if delta.path not in self.left_out]
        self.has_draft = bool(index.staged) or len(index.parents) > 1

    def _follows(self, start: Start) -> bool:
        """False if the agent has gone to some other line of work, of which its start says nothing."""
        head = self.index.head
        return start.branch == self.name or not start.head or bool(head and is_ancestor(self.git, start.head, head))

    def is_as_it_started(self) -> bool:
        if self.start is None or self.start.head != self.index.head:
            return False
        return {path for path, _ in self.start.files.items() ^ self.index.snapshot.overlay.items()} <= self.left_out

    def runs_for(self, policies: Policies) -> list[LayerRun]:
        """The run of the whole branch comes last, since edits are tried on the last one's files."""
        own = self.gate.own_layer(policies, self.start)
        targets = local_targets(policies, own.policy, self.index.parents)
        whole = against_each(targets, partial(self._as_in_ci, policies))
        options = self.gate.options.without_built_in_rules()
        layers = [whole.layer] if whole.layer.policy.hash == own.policy.hash else [own, whole.layer]
        in_folders = [rule for run in whole.folder_runs for rule in run.policy.rules]
        # The whole branch is judged without the rules that read `gate`, which get runs of their own.
        runs = [
            LayerRun(self.objects, layer, partial(self._since_start, whole.submission), options)
            for layer in layers
            if any(rule.reads.gate for rule in (*layer.policy.rules, *in_folders))
        ]
        if len(layers) > 1 and self.index.staged:
            runs.append(LayerRun(self.objects, own, partial(self._uncommitted, whole.submission), options))
        return [*runs, whole]

    def _as_in_ci(self, policies: Policies, target: Target | None) -> LayerRun:
        since = self._since(target)

        def layer_of(each: Policies) -> Layer:
            on_target = each.of_target(since) if since and since != self.index.head else None
            return on_target or self.gate.own_layer(each, self.start)

        layer = policies.landing_on(policies.choose(layer_of), since)
        settled: Sequence[str] = ()
        if target and layer.policy.targets:
            settled = find_targets(Branches(self.git), policies, lambda: layer.policy).settled(but=target.name)

        def submit(library: Library, policy: Policy) -> Submission:
            whole, tree = self._landing(library, since)
            draft = Commit(self.git, self.index.parents, None, tree=tree) if self.has_draft else None
            is_squashed = policy.settings.lands_title and target is not None and self.name != target.name
            branch = Branch(
                self.git,
                target,
                since,
                self.index.parents,
                draft,
                name=self.name,
                signers=policy.settings.signers,
                settled=settled,
                is_squashed=lambda: is_squashed,
            )
            before = Target(target.name if target else "HEAD", since) if since else None
            return AgentBranch(
                Trigger("write", deadline=self.gate.options.deadline, is_stop=True),
                branch,
                whole,
                is_for=lambda rule: not rule.reads.gate,
                draft_files=lambda: self.index.submission(library, policy, before).draft_change,
            )

        return LayerRun(self.objects, policies.as_editable(layer), submit, self.gate.options)

    def _since(self, target: Target | None) -> str | None:
        """Where each commit moves the target itself, the branch begins where the agent did."""
        if target and not (target.is_local and target.name == self.name):
            return target.oid
        if self.start is None:
            return self.index.head
        return next(iter(merge_bases(self.git, self.start.head, self.index.parents)), None) if self.start.head else None

    def _landing(self, library: Library, since: str | None) -> tuple[Change, str | None]:
        """What the branch would do to its target. If that takes a merge, also the tree of the files as they are."""
        git, index, unmerged = self.git, self.index, None
        before, head = tree_of(git, since), index.snapshot
        if since and index.parents and (bases := merge_bases(git, since, index.parents)) != [since]:
            from socratic_gate.evidence.git.merges import commit_of, landing

            unmerged = to_text(git.run(*NO_HOOKS, "-c", "core.splitIndex=false", "write-tree")).strip()
            before, after, _ = landing(self.objects, since, commit_of(git, unmerged, index.parents), bases)
            head, deltas = Snapshot(self.objects, after), diff_trees(git, [(before, after)])[0]
        else:
            deltas = index.staged if before == index.head_tree else diff_index(git, before)
        deltas = [delta for delta in deltas if delta.path not in self.left_out]
        return Change(library, Snapshot(self.objects, before), head, deltas), unmerged

    def _since_start(self, whole: Submission, library: Library, policy: Policy) -> Submission:
        """For the rules that read `gate`. They are about what the agent did, and not about what it found."""
        before, branch = self._tree_at_start(whole.branch.since), whole.branch
        deltas = [delta for delta in diff_index(self.git, before) if not self.is_not_the_agents(delta)]
        if self.start and self.start.head:
            branch = branch.with_settled(self.start.head)
        change = Change(library, Snapshot(self.objects, before), self.index.snapshot, deltas)
        return replace(whole, branch=branch, whole=change, is_for=lambda rule: rule.reads.gate)

    def _tree_at_start(self, since: str | None) -> str:
        git, start, parents = self.git, self.start, self.index.parents
        if start is None:
            return base_tree(git, since, parents)
        from socratic_gate.evidence.git.merges import commit_of, landing, tree_with

        # A file whose text was not kept counts as it was committed.
        kept = {path: entry for path, entry in start.files.items() if entry is None or git.size(entry[1]) is not None}
        tree = tree_with(git, tree_of(git, start.head), kept) if kept else tree_of(git, start.head)
        # What it has since taken from the target is not its work.
        for taken in merge_bases(git, since, parents) if since else ():
            if start.head and not is_ancestor(git, taken, start.head):
                bases = merge_bases(git, taken, [start.head])
                tree = landing(self.objects, taken, commit_of(git, tree, [start.head]), bases)[1]
        return tree

    def _uncommitted(self, whole: Submission, library: Library, policy: Policy) -> Submission:
        """For a branch with a policy of its own, which will judge these files when they are committed."""
        return replace(
            whole,
            whole=Change(library, whole.whole.base, whole.whole.head, whole.whole.deltas),
            only=frozenset(touched_paths(self.index.staged)),
            is_for=lambda rule: not rule.reads.gate and rule.each not in ("commit", "branch"),
        )
