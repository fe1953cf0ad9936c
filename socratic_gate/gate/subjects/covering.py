"""Which files a rule covers, for the commands that run once for all of them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import partial

from socratic_gate.evidence.git.objects import Snapshot, from_root
from socratic_gate.evidence.programs.batches import CoveredFiles
from socratic_gate.evidence.scope import Scope
from socratic_gate.gate.submissions import Subject
from socratic_gate.logic.tree import Connective, Quantifier, TreeNode, Truth, combine
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.syntax.globs import compile_globs


def with_covered_files(policy: Policy, rule: Rule, subjects: Iterable[Subject]) -> Iterator[Subject]:
    """The subjects of one file rule, each knowing the others that a command is run for along with it."""
    by_state: dict[Snapshot, CoveredFiles] = {}
    scopes: dict[tuple[Snapshot, str], Scope] = {}
    waived = [compile_globs(tuple(each.paths)) for each in policy.waivers if rule.id in each.rules and each.paths]

    def group_of(head: Snapshot, path: str) -> Hashable:
        is_advice = rule.advise_when and rule.advise_when.evaluate(scopes[head, path]).sure
        return bool(is_advice), *(bool(globs.match(from_root(policy.folder, path))) for globs in waived)

    waiting = [subject for subject in subjects if subject.rules]
    for scope, _, _ in waiting:
        head = scope.change.head
        scopes[head, scope.file.path] = scope
        scope.covered = covered = by_state.setdefault(head, CoveredFiles(partial(group_of, head)))
        if _without_programs(rule.tree, scope) is not True:
            covered.paths.append(scope.file.path)
        scope.file.forget()
    for subject in waiting:
        yield subject
        subject.scope.file.forget()


def _without_programs(node: TreeNode, scope: Scope) -> Truth:
    """A tree's truth as far as it can be told without asking anything outside."""
    if isinstance(node, Connective):
        truths: list[Truth] = []
        for child in node.children:
            truths.append(_without_programs(child, scope))
            if node.op == "implies" and truths == [False]:
                return True
        return combine(node.op, truths, node.needed)
    bound = {each.variable for each in node.walk() if isinstance(each, Quantifier)}
    if node.all_reads().outside or not all(bound.issuperset(each.variables) for each in node.walk()):
        return None
    return node.evaluate(scope).sure
