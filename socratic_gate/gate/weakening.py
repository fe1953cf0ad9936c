"""The built-in rule `policy.weakened`. It joins a layer's rules only for a change that edits that layer's files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal

from socratic_gate.errors import GateError, summary_of
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.git.diffs import touched_paths
from socratic_gate.evidence.git.objects import from_root
from socratic_gate.evidence.scope import Scope
from socratic_gate.gate.layers import Layer
from socratic_gate.gate.policy_files import checked_paths, edits_policy_or_program, first_line_of, older_target
from socratic_gate.gate.submissions import StoredCommits, Submission
from socratic_gate.language.faults import Fault
from socratic_gate.language.values import either
from socratic_gate.logic.tree import Condition, Result
from socratic_gate.policy.loading import load_policy, unless_ignored
from socratic_gate.policy.model import WEAKENED, BranchCheck, Demand, Policy, Rule
from socratic_gate.policy.sources import PolicySource, StoredSource
from socratic_gate.reads import NOTHING
from socratic_gate.structs import Packed, Struct, replace

_WHY = "What a change takes out of the policy is lost for every later change, so it needs a recorded reason."
_FIX = "keep the policy as strict as it is; `socratic-gate diff` compares it with the target's"


class PolicyEdit(Struct):
    """One thing that a change does to a policy."""

    # It goes on from "this change".
    does: str
    weight: Literal["weakening", "advice", "harmless"]
    # Tells it from a further edit that is put in the same words.
    identity: object = None


ComparePolicies = Callable[[PolicySource, PolicySource, Cache], list[PolicyEdit]]
# Judges a subject's change by a layer's rule, with the target's copies of some files. Gives where it blocks.
Rejudge = Callable[[Scope, Layer, Rule, list[str]], set[str]]


class Comparer(Struct):
    """Holds changes against the layer that their target has."""

    target: Layer
    compare: ComparePolicies
    rejudge: Rejudge
    # For a new target: the one that it is cut from. It may fork where the policy was weaker, and edit nothing.
    older_target: str | None = None

    def edits(self, change: Change) -> list[PolicyEdit]:
        return change.memo.once((Comparer, "edits"), lambda: self._edits(change))

    def _edits(self, change: Change) -> list[PolicyEdit]:
        if self.older_target:
            said = f"starts a target with a policy that, compared with {self.older_target}'s,"
            return [replace(each, does=f"{said} {each.does}") for each in self._since(self._judging, change)]
        if not edits_policy_or_program(change, self.target.policy):
            return []
        before = StoredSource(change.base, "the target")
        try:
            load_policy(before, change.library.cache)
        except GateError:
            # What is lost is the policy that has been judging in its place.
            before = self._judging
        return self._since(before, change)

    @property
    def _judging(self) -> StoredSource:
        assert self.target.policy.origin.snapshot is not None
        return unless_ignored(StoredSource(self.target.policy.origin.snapshot, "the target"), self.target.policy.root)

    def _since(self, before: PolicySource, change: Change) -> list[PolicyEdit]:
        try:
            return self.compare(before, StoredSource(change.head, "this change"), change.library.cache)
        except GateError as problem:
            does = f"cannot be shown to keep the policy as strict, since it would not load: {summary_of(problem)}"
            return [PolicyEdit(does, "weakening")]

    def with_weight(self, scope: Scope, weight: str) -> list[PolicyEdit]:
        own = scope.change.memo.once((Comparer, "own"), lambda: list(self._passes_by_own_edits(scope)))
        return [each for each in (*self.edits(scope.change), *own) if each.weight == weight]

    def _passes_by_own_edits(self, scope: Scope) -> Iterator[PolicyEdit]:
        """A schema, or a path that a command is given, may be a list of what is allowed."""
        change, policy = scope.change, self.target.policy
        touched, checked = touched_paths(change.outer.deltas), checked_paths(policy)
        schemas = [from_root(policy.folder, path) for path in policy.schemas]
        # A first policy has nothing to lose.
        for rule in policy.rules if StoredSource(change.base, "the target").paths else ():
            paths = {path for name in rule.reads.commands for path in checked[name]}
            edited = sorted(touched & paths.union(schemas if rule.reads.schema else ()))
            blocked = self.rejudge(scope, self.target, rule, edited) if edited and rule.blocks else set()
            if blocked and blocked - self.rejudge(scope, self.target, rule, []):
                does = f"passes {rule.id} only by its own edit to {either(edited, 'and')}"
                yield PolicyEdit(does, "weakening", [change.outer.head.file(path) for path in edited])


def comparer_for(layer: Layer, submission: Submission, compare: ComparePolicies, rejudge: Rejudge) -> Comparer | None:
    """None if the target has no policy that this change could weaken."""
    since = submission.branch.since
    assert layer.home is not None and since is not None
    # A commit is judged by the policy that it stages, and that one must have no say here.
    target = layer if isinstance(submission, StoredCommits) else layer.home.of_target(since)
    # Where the branch was cut before there was a policy, only the merge shows what becomes of that.
    if target is None or (target is not layer and not StoredSource(submission.whole.base, "the base").paths):
        return None
    return Comparer(target, compare, rejudge, older_target(submission))


class _NoWeaker(BranchCheck, kw_only=True):
    comparer: Comparer | None

    def faults(self, scope: Scope) -> Iterator[Fault]:
        assert self.comparer is not None, "a rule that is only described is never evaluated"
        for edit in self.comparer.with_weight(scope, "weakening") or self.comparer.with_weight(scope, "advice"):
            said = f"this change {edit.does}"
            yield Fault(said, said, "", {"edit": edit.does}, identity=[edit.does, edit.identity])


class _OnlyAdvice(Condition, kw_only=True):
    comparer: Comparer | None

    def evaluate(self, scope: Scope) -> Result:
        assert self.comparer is not None
        return Result(self, scope, not self.comparer.with_weight(scope, "weakening"), True)


def weakened_rule(target: Policy, comparer: Comparer | None = None) -> Rule:
    """Without a `comparer`, it can only be described."""
    at = first_line_of(target)
    text = "the policy that would land is no weaker than the target's"
    minor = "only a timeout, a ttl, or a manifest or lockfile under `files` is edited"
    return Rule(
        id=WEAKENED,
        each="branch",
        why=_WHY,
        at=at,
        severity=target.weakened_severity,
        reads=NOTHING,
        demand=Packed(Demand(_NoWeaker(text=text, at=at, comparer=comparer), fix=[_FIX])),
        advise_when=_OnlyAdvice(text=minor, at=at, comparer=comparer),
    )
