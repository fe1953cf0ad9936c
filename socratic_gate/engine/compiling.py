"""A program's tree, to the evaluator's nodes. Unlike in a file, an argument may be any Python object."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence

from socratic_gate.engine.computation import computation
from socratic_gate.engine.predicates import EngineCall
from socratic_gate.errors import nearest
from socratic_gate.logic.tree import Condition, Connective, Result, conclude
from socratic_gate.native.nodes import Argument, Claim, FromContext, Given, Subtree
from socratic_gate.native.parser import OPERATORS, children_fault, votes_needed
from socratic_gate.structs import replace
from socratic_gate.syntax.nodes import MAX_TREE_DEPTH, allow_deep_trees

MAX_DEPTH = 100
MAX_NODES = 10_000


class Operator(Connective):
    def evaluate(self, scope: object) -> Result:
        return conclude(self, scope, self._results(scope))

    def _results(self, scope: object) -> Iterator[Result]:
        for child in self.children:
            result = child.evaluate(scope)
            yield result
            # Programs guard a call with an earlier child of an AND, which need not be certified.
            if self.op == "and" and result.truth is False:
                return


class Jury(Operator, kw_only=True):
    quorum: float
    supermajority: float


class Compiler:
    """Checks a tree whole, before any predicate runs. A mistake is a ValueError that says where it is."""

    def __init__(self, names: Collection[str], has_limits: bool = True, admits_empty: bool = True) -> None:
        self.names = names
        self.has_limits = has_limits
        self.admits_empty = admits_empty
        self.count = 0
        if not has_limits:
            allow_deep_trees()

    def tree(self, node: object, inject: bool = False, place: str = "root", depth: int = 1) -> Condition:
        self.count += 1
        deepest = MAX_DEPTH if self.has_limits else MAX_TREE_DEPTH
        if depth > deepest:
            raise ValueError(f"the tree holds a cycle, or its depth is past the limit of {deepest} levels")
        if self.has_limits and self.count > MAX_NODES:
            raise ValueError(f"the tree is past the limit of {MAX_NODES:,} nodes")
        if isinstance(node, bool):
            return Claim(node, text="literal")
        if not isinstance(node, Mapping) or not node.keys() & {"predicate", "op", "computation"}:
            raise ValueError(f"{place}: a node must be a bool, or a mapping with `predicate`, `op` or `computation`")
        inject = inject or bool(node.get("inject_context"))
        if "predicate" in node:
            tree: Condition = self._call(node, inject, place, depth)
        elif "op" in node:
            tree = self._operator(node, inject, place, depth)
        else:
            tree = computation(node["computation"], f"{place}.computation")
        return replace(tree, notes={key: node[key] for key in ("home", "else_home") if node.get(key) is not None})

    def _call(self, node: Mapping[str, object], inject: bool, place: str, depth: int) -> EngineCall:
        name, kwargs = str(node["predicate"]), node.get("kwargs", {})
        if name not in self.names:
            raise ValueError(f"{place}: the predicate '{name}' is not registered ({nearest(name, self.names)})")
        if not isinstance(kwargs, Mapping):
            raise ValueError(f"{place}: `kwargs` must be a mapping")

        def argument(value: object, step: str) -> Argument:
            if isinstance(value, Mapping) and ("predicate" in value or "op" in value):
                return Subtree(self.tree(value, inject, f"{place}.{step}", depth + 1))
            return FromContext(value[1:]) if isinstance(value, str) and value.startswith("$") else Given(value)

        args = [argument(value, f"args[{n}]") for n, value in enumerate(_listed(node, "args", place))]
        named = {key: argument(value, f"kwargs.{key}") for key, value in kwargs.items()}
        return EngineCall(name, args, named, inject, text=name)

    def _operator(self, node: Mapping[str, object], inject: bool, place: str, depth: int) -> Condition:
        name, children = str(node["op"]).upper(), _listed(node, "children", place)
        if name not in OPERATORS:
            raise ValueError(f"{place}: unknown operator '{node['op']}' ({nearest(name, OPERATORS)})")
        if not children and name in ("AND", "OR") and self.admits_empty:
            warnings.warn(f"{place}: {name} has no children", stacklevel=2)
            return Claim(name == "AND", text=f"op:{name}")
        if fault := children_fault(name, len(children)):
            raise ValueError(f"{place}: {fault}")
        trees = [self.tree(child, inject, f"{place}.children[{n}]", depth + 1) for n, child in enumerate(children)]
        if name != "JURY":
            return Operator(OPERATORS[name][0], trees, text=f"op:{name}")
        quorum, share = node.get("quorum", len(trees)), node.get("supermajority", 2 / 3)
        if not isinstance(quorum, int | float) or not isinstance(share, int | float) or not 0.5 < share <= 1:
            raise ValueError(f"{place}: `quorum` must be a number, and `supermajority` above 0.5 and at most 1")
        needed = votes_needed(len(trees), quorum, share)
        return Jury("jury", trees, needed, quorum=quorum, supermajority=share, text="op:JURY")


def _listed(node: Mapping[str, object], key: str, place: str) -> Sequence[object]:
    given = node.get(key, [])
    if not isinstance(given, list | tuple):
        raise ValueError(f"{place}: `{key}` must be a list")
    return given
