"""The nodes of a policy's trees that hold an expression."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language import values
from socratic_gate.language.ambiguities import holds
from socratic_gate.language.evaluation import MOST_STEPS, Getter, compile_term, counted_scopes, too_many_steps
from socratic_gate.language.terms import Term, walk
from socratic_gate.logic.tree import Condition, Quantifier, Result, TreeNode
from socratic_gate.structs import lazy


def unknown_result(node: TreeNode, scope: Scope, unknown: Unknown) -> Result:
    # The traceback would keep every frame's blobs alive.
    return Result(node, scope, None, False, unknown.with_traceback(None))


class WithTerm(Condition, kw_only=True):
    term: Term
    variables: Sequence[str] = ()

    def key(self, scope: Scope) -> Hashable:
        if not self.variables:
            return self.text
        # `advise_when` is asked even where a list cannot be had, and there are no items.
        return self.text, *(
            values.identity(scope.variables[name]) for name in self.variables if name in scope.variables
        )

    @lazy
    def get(self) -> Getter:
        return compile_term(self.term)


class Leaf(WithTerm):
    def evaluate(self, scope: Scope) -> Result:
        scope.doubted, scope.evidence = False, None
        try:
            value = self.get(scope)
            truth = value if value is True or value is False else holds(scope, self.term, value)
        except Unknown as unknown:
            return unknown_result(self, scope, unknown)
        return Result(self, scope, truth, not scope.doubted, scope.evidence)

    def sure(self, scope: Scope) -> bool | None:
        scope.doubted = False
        try:
            value = self.get(scope)
            truth = value if value is True or value is False else holds(scope, self.term, value)
        except Unknown:
            return None
        return None if scope.doubted else truth


class Loop(WithTerm, Quantifier):
    """`every`, whose `op` is "and", or `some`, whose `op` is "or". Its term gives the list."""

    op: str
    variable: str
    children: Sequence[TreeNode]

    def scopes(self, scope: Scope) -> Sequence[Scope] | Result:
        try:
            return self._bound(scope, values.as_list(self.get(scope)))
        except Unknown as unknown:
            return unknown_result(self, scope, unknown)

    def _bound(self, scope: Scope, items: list[object]) -> list[Scope]:
        return [scope.bind(self.variable, item, index) for index, item in enumerate(items)]


class CountedLoop(Loop):
    """`all` or `any` of a generator. Such loops are easily nested, so their steps are limited."""

    def _bound(self, scope: Scope, items: list[object]) -> list[Scope]:
        return list(counted_scopes(scope, self.variable, items))

    def evaluate(self, scope: object) -> Result:
        result = super().evaluate(scope)
        steps = result.seen[0].scope.steps if result.seen and result.truth is None else None
        return unknown_result(self, result.scope, too_many_steps()) if steps and steps[0] > MOST_STEPS else result


def terms_in(tree: TreeNode) -> Iterator[Term]:
    """Every term in a tree, at any depth."""
    for node in tree.walk():
        if isinstance(node, WithTerm):
            yield from walk(node.term)
