"""Three truth values, the trees of conditions that have them, and their evaluation.

A scope is whatever the leaves need to find their facts; the tree only passes it along.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Literal

from socratic_gate.reads import NOTHING, Reads, union
from socratic_gate.structs import NOWHERE, Span, Struct

# None is unknown.
Truth = bool | None


def truth_name(truth: Truth) -> str:
    return "unknown" if truth is None else "true" if truth else "false"


def negate(truth: Truth) -> Truth:
    return None if truth is None else not truth


def combine(op: str, truths: Sequence[Truth], needed: int = 0) -> Truth:
    """Kleene's tables, extended to counting. `needed` is the threshold of `at_least` and `jury`."""
    if op == "not":
        return negate(truths[0])
    if op == "implies":
        return combine("or", (negate(truths[0]), truths[1]))
    total, trues, falses = len(truths), truths.count(True), truths.count(False)
    if op == "and":
        yes, no = trues == total, falses > 0
    elif op == "or":
        yes, no = trues > 0, falses == total
    elif op == "at_least":
        yes, no = trues >= needed, total - falses < needed
    elif op == "exactly_one":
        yes, no = trues == 1 and falses == total - 1, trues > 1 or falses == total
    elif op == "agree":
        yes, no = trues == total, falses == total
    elif op == "jury":
        yes, no = trues >= needed, falses >= needed
    else:
        raise ValueError(f"no such connective: {op}")
    return True if yes else False if no else None


Sign = Literal["==", "!=", "<", "<=", ">", ">=", "in", "not in"]

OPPOSITE: dict[Sign, Sign] = {"==": "!=", "<": ">=", ">": "<=", "in": "not in"}
OPPOSITE |= {second: first for first, second in OPPOSITE.items()}
# The sign that says the same with the sides swapped.
MIRRORED: dict[Sign, Sign] = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


class Result:
    """A node's value in a scope.

    Children that could not alter the value are evaluated only if someone asks to see them, so that
    evidence is read only when it is needed.
    """

    __slots__ = ("certified", "evidence", "node", "scope", "seen", "truth", "unseen")

    def __init__(self, node: TreeNode, scope: object, truth: Truth, certified: bool, evidence: object = None) -> None:
        self.node = node
        self.scope: Any = scope
        self.truth = truth
        # False if the truth rests on opinion, or if evidence is missing.
        self.certified = certified
        self.evidence = evidence
        # The children that have been evaluated, and those that will be if they are asked for.
        self.seen: list[Result] | None = None
        self.unseen: Iterator[Result] | None = None

    @property
    def is_leaf(self) -> bool:
        """A quantifier over an empty or unknown list is a leaf too: the list is its one fact."""
        return not self.seen

    @property
    def children(self) -> list[Result]:
        if self.seen and self.unseen:
            self.seen.extend(self.unseen)
            self.unseen = None
        return self.seen or []

    @property
    def sure(self) -> Truth:
        """The truth, with opinion read as unknown."""
        return self.truth if self.certified else None

    @property
    def key(self) -> Hashable:
        """Equal for two leaves that state the same fact."""
        return self.node.key(self.scope)

    def leaves(self) -> Iterator[Result]:
        waiting = [self]
        while waiting:
            result = waiting.pop()
            if result.is_leaf:
                yield result
            else:
                waiting.extend(reversed(result.children))


class TreeNode:
    """A condition. `text` is how it reads and `at` is where it was written."""

    op = "leaf"
    needed = 0
    children: Sequence[TreeNode] = ()
    # The quantified variables that this node's own fact mentions.
    variables: Sequence[str] = ()
    text = ""
    at = ""
    span = NOWHERE
    # What this node's own fact depends on, its children aside.
    reads = NOTHING
    # What the author attached that has no bearing on truth, such as a `home`.
    notes: Mapping[str, str] = {}

    def evaluate(self, scope: Any) -> Result:
        raise NotImplementedError

    def sure(self, scope: Any) -> Truth:
        """What `evaluate` would be sure of. The commonest nodes tell it without building a result."""
        return self.evaluate(scope).sure

    def key(self, scope: Any) -> Hashable:
        return self.text

    def walk(self) -> Iterator[TreeNode]:
        waiting: list[TreeNode] = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))

    def outline(self) -> str:
        """The whole tree on one line."""
        inside = ", ".join(child.outline() for child in self.children)
        return f"{self.text}({inside})" if inside else self.text

    def all_reads(self) -> Reads:
        return union(node.reads for node in self.walk())


class Condition(Struct, TreeNode, kw_only=True):
    """A node of a policy, which can be cached."""

    text: str = ""
    at: str = ""
    span: Span = NOWHERE
    reads: Reads = NOTHING
    notes: Mapping[str, str] = TreeNode.notes


class Connective(Condition):
    op: str
    children: Sequence[TreeNode]
    needed: int = 0

    def evaluate(self, scope: object) -> Result:
        return conclude(self, scope, (child.evaluate(scope) for child in self.children))

    def sure(self, scope: object) -> Truth:
        op = self.op
        if op == "not":
            return negate(self.children[0].sure(scope))
        if op != "and" and op != "or":
            return super().sure(scope)
        settles = op == "or"
        truth: Truth = not settles
        for child in self.children:
            found = child.sure(scope)
            if found is settles:
                return settles
            if found is None:
                truth = None
        return truth


class Quantifier(TreeNode):
    """An AND (every) or an OR (some) of one body over the items of a list."""

    variable = ""

    def scopes(self, scope: Any) -> Sequence[object] | Result:
        """One scope for each item, or the unknown result if the list cannot be had."""
        raise NotImplementedError

    def evaluate(self, scope: object) -> Result:
        scopes = self.scopes(scope)
        if isinstance(scopes, Result):
            return scopes
        return conclude(self, scope, map(self.children[0].evaluate, scopes))


# A certified child with this value settles the node, whatever comes after it. For `implies`, only the first can.
_SETTLED_BY = {"and": False, "or": True, "implies": False}


def conclude(node: TreeNode, scope: object, results: Iterator[Result]) -> Result:
    """An operator's result, from as few of its children's as will settle it."""
    op = node.op
    seen = []
    settles = _SETTLED_BY.get(op)
    for child in results:
        seen.append(child)
        if settles is not None and child.truth is settles and child.certified:
            result = Result(node, scope, op != "and", True)
            result.seen, result.unseen = seen, results
            return result
        if op == "implies":
            settles = None
    truths = [child.truth for child in seen]
    truth = combine(op, truths, node.needed)
    sures = [child.truth if child.certified else None for child in seen]
    if truth is not None:
        certified = sures == truths or combine(op, sures, node.needed) is truth
    else:
        # Evidence that conflicts, or a hung vote, is known to be undecided; missing evidence is not.
        certified = op != "or" and node.needed <= len(seen) and all(child.certified for child in seen)
    result = Result(node, scope, truth, certified)
    result.seen = seen
    if op == "agree" and True in truths and False in truths:
        result.evidence = {
            "thesis": [child.node.text for child in seen if child.truth is True],
            "antithesis": [child.node.text for child in seen if child.truth is False],
        }
    return result
