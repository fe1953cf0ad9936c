"""Which leaves kept a tree from being certified true."""

from __future__ import annotations

from socratic_gate.logic.tree import Result
from socratic_gate.structs import NamedTuple


class UnmetLeaf(NamedTuple):
    leaf: Result
    # The certified value that the root needed from this leaf.
    wanted: bool
    # The operators from the root down to the leaf.
    above: tuple[Result, ...]


def diagnose(root: Result, wanted: bool = True) -> list[UnmetLeaf]:
    found = []
    waiting = [UnmetLeaf(root, wanted, ())]
    while waiting:
        unmet_leaf = waiting.pop()
        result = unmet_leaf.leaf
        if result.sure is unmet_leaf.wanted:
            continue
        demands = [] if result.is_leaf else _demands(result, unmet_leaf.wanted)
        unmet = [(child, want) for child, want in demands if child.sure is not want]
        if unmet:
            above = (*unmet_leaf.above, result)
            waiting.extend(UnmetLeaf(child, want, above) for child, want in reversed(unmet))
        else:
            # An operator is itself the cause when no child is, as with a jury that lacks its quorum.
            found.append(unmet_leaf)
    return found


def _demands(result: Result, wanted: bool) -> list[tuple[Result, bool]]:
    """What the operator needs of each child that stands in its way."""
    op, children = result.node.op, result.children
    if op == "not":
        return [(children[0], not wanted)]
    if op == "implies":
        condition, consequence = children
        if wanted and condition.sure is True:
            # A condition that plainly holds is why the consequence is owed, not a fault.
            return [(consequence, True)]
        return [(condition, not wanted), (consequence, wanted)]
    if op != "exactly_one":
        return [(child, wanted) for child in children]
    trues = sum(child.truth is True for child in children)
    if wanted:
        # If none holds, any might; if one does, it must be the only one; if several do, each is one too many.
        return [(child, trues == 0 or (trues == 1 and child.truth is True)) for child in children]
    if result.sure is True:
        return [(child, not child.truth) for child in children]
    if trues > 1:
        return [(child, True) for child in children if child.truth]
    return [(child, trues == 1) for child in children]
