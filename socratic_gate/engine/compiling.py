"""What an engine's trees may hold that a file's may not: any object as an argument, a computation, an empty AND."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator
from typing import cast

from socratic_gate.engine.computation import computation
from socratic_gate.engine.predicates import EngineCall
from socratic_gate.errors import TextError
from socratic_gate.logic.tree import Condition, Connective, Result, conclude
from socratic_gate.native.nodes import BareBoolean, NativeCall
from socratic_gate.native.parser import HOMES, SUPERMAJORITY, NativeParser
from socratic_gate.reads import Reads
from socratic_gate.structs import replace
from socratic_gate.syntax.nodes import MAX_TREE_DEPTH, Node, allow_deep_trees
from socratic_gate.syntax.shapes import mistake
from socratic_gate.tools.eval_tree.standalone import DataNode, data_of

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


class EngineParser(NativeParser):
    call_type = EngineCall
    connective_type = Operator

    def __init__(self, names: Collection[str], has_limits: bool = True, admits_empty: bool = True) -> None:
        super().__init__(None, (), lambda node: "", self._count)
        self.names = names
        self.has_limits = has_limits
        self.admits_empty = admits_empty
        self._nodes = 0
        if not has_limits:
            allow_deep_trees()

    def compile(self, tree: object, inject: bool = False) -> Condition:
        """Checks a tree whole, before any predicate runs. A mistake is a ValueError that says where it is."""
        root = DataNode(tree)
        try:
            return self.tree(root, inject=inject)
        except TextError as problem:
            raise ValueError(str(root.error(problem))) from None

    def _count(self, node: Node, depth: int) -> None:
        self._nodes += 1
        deepest = MAX_DEPTH if self.has_limits else MAX_TREE_DEPTH
        if depth > deepest:
            raise ValueError(f"the tree holds a cycle, or its depth is past the limit of {deepest} levels")
        if self.has_limits and self._nodes > MAX_NODES:
            raise ValueError(f"the tree is past the limit of {MAX_NODES:,} nodes")

    def other(self, node: Node, depth: int) -> Condition:
        if not isinstance(node.value, dict) or "computation" not in node.value:
            return super().other(node, depth)
        tree = computation(data_of(node)["computation"], f"{cast(DataNode, node).path}.computation")
        return self.placed(tree, node)

    def check_keys(self, node: Node) -> None:
        """A program may keep what it likes under keys of its own."""
        given = data_of(node) if isinstance(node.value, dict) and "predicate" in node.value else {}
        if not isinstance(given.get("args", ()), list | tuple) or not hasattr(given.get("kwargs", {}), "items"):
            raise mistake(node, "`args` must be a list, and `kwargs` a mapping")

    def injects(self, given: dict[str, Node]) -> bool:
        return "inject_context" in given and bool(data_of(given["inject_context"]))

    def placed(self, tree: Condition, node: Node) -> Condition:
        given = data_of(node)
        notes = {key: given[key] for key in HOMES if given.get(key) is not None}
        return replace(tree, notes=notes) if notes else tree

    def constant(self, node: Node) -> object:
        return data_of(node)

    def call(self, node: Node, call: NativeCall, reads: list[Reads]) -> Condition:
        """Arguments that do not fit a built-in predicate only make it unknown."""
        return call

    def operator(self, node: Node, given: dict[str, Node], depth: int, inject: bool) -> Condition:
        name, data = given["op"].text.upper(), data_of(node)
        if name in ("AND", "OR") and data.get("children", []) in ([], ()) and self.admits_empty:
            warnings.warn(f"{cast(DataNode, node).path}: {name} has no children", stacklevel=2)
            return BareBoolean(name == "AND", text=name)
        tree = cast(Connective, super().operator(node, given, depth, inject))
        if name != "JURY":
            return tree
        quorum, share = data.get("quorum", len(tree.children)), data.get("supermajority", SUPERMAJORITY)
        return Jury(tree.op, tree.children, tree.needed, quorum=quorum, supermajority=share, text=name)
