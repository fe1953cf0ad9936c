"""The smallest sets of leaves whose change would make a tree certified true.

The search works from the leaves up, keeping for each node the cheapest ways to give it a value. That is exact
when no fact appears twice. When one does, each way also records the facts that it relies on staying as they
are; that is exact too until a node has more ways than the beam holds. Whatever is offered has been evaluated.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from socratic_gate.logic.tree import Quantifier, Result, TreeNode, Truth, combine
from socratic_gate.structs import NamedTuple

# The leaves to change, each with the value that it must have.
LeafChanges = list[tuple[Result, bool]]

_SMALL_TREE = 40
_WIDE_BEAM = 64


class _Way(NamedTuple):
    """One way to give a node a wanted value."""

    # A literal is twice a fact's number, plus one if the fact must be true.
    changes: frozenset[int]
    # The literals on repeated facts that this way needs, changed or not.
    relies: frozenset[int]


# The node has that value already.
_FREE = _Way(frozenset(), frozenset())


def suppose(result: Result, values: Mapping[Hashable, Truth], *, trusting: bool = False) -> Truth:
    """The tree's certified truth if some facts had other values. `trusting` takes opinion as fact."""
    if result.is_leaf:
        return values.get(result.key, result.truth if trusting else result.sure)
    op, needed = result.node.op, result.node.needed
    truths = [suppose(child, values, trusting=trusting) for child in result.seen or ()]
    if result.unseen:
        # Leave unread what still cannot matter.
        truth = combine(op, [*truths, None], needed)
        if truth is not None:
            return truth
        truths += [suppose(child, values, trusting=trusting) for child in result.children[len(truths) :]]
    return combine(op, truths, needed)


def repairs(
    root: Result,
    *,
    limit: int = 3,
    can_change: Callable[[Result], bool] = lambda leaf: True,
    last: Result | None = None,
    trusting: bool = False,
) -> list[LeafChanges]:
    """Up to `limit` repairs, smallest first. Those that touch the subtree `last` come after the rest."""
    counts: Counter[Hashable] = Counter()
    if _may_repeat(root.node):
        counts.update(leaf.key for leaf in root.leaves() if can_change(leaf))
    repeated = {key for key, count in counts.items() if count > 1}
    small = bool(repeated) and counts.total() <= _SMALL_TREE
    late = set() if last is None else {leaf.key for leaf in last.leaves()}

    def passes(repair: LeafChanges) -> bool:
        return suppose(root, {leaf.key: value for leaf, value in repair}, trusting=trusting) is True

    found = _RepairSearch(repeated, late, _WIDE_BEAM if small else limit, can_change, trusting).run(root)
    if not found and repeated and not small:
        # A narrow beam can lose every consistent way; ignoring repeats may still hit on one.
        found = _RepairSearch(set(), late, limit, can_change, trusting).run(root)
    offered: list[LeafChanges] = []
    for repair in found:
        if len(offered) < limit and passes(repair):
            shrunk = _shrink(repair, passes) if repeated and not small else repair
            if shrunk not in offered:
                offered.append(shrunk)
    return offered


def _shrink(repair: LeafChanges, passes: Callable[[LeafChanges], bool]) -> LeafChanges:
    # Each trial costs an evaluation, and nobody follows a long list of changes by hand.
    if not 1 < len(repair) <= 4:
        return repair
    for change in list(repair):
        shorter = [other for other in repair if other is not change]
        if passes(shorter):
            repair = shorter
    return repair


def _may_repeat(root: TreeNode) -> bool:
    """Whether one fact could be two leaves: it is written twice, or it is in a loop and ignores the loop's item."""
    texts = set()
    for node in root.walk():
        if isinstance(node, Quantifier):
            inner = (each for each in node.children[0].walk() if not each.children)
            if any(node.variable not in leaf.variables for leaf in inner):
                return True
        elif node.children:
            continue
        if node.text in texts:
            return True
        texts.add(node.text)
    return False


class _RepairSearch:
    def __init__(
        self,
        repeated: set[Hashable],
        late: set[Hashable],
        beam: int,
        can_change: Callable[[Result], bool],
        trusting: bool,
    ) -> None:
        self.repeated = repeated
        self.late = late
        self.beam = beam
        self.can_change = can_change
        self.trusting = trusting
        self.numbers: dict[Hashable, int] = {}
        self.facts: list[Result] = []
        self.late_literals: set[int] = set()
        self.known: dict[tuple[int, bool], list[_Way]] = {}

    def run(self, root: Result) -> list[LeafChanges]:
        ways = self.best([_Way(way.changes, frozenset()) for way in self.ways(root, True)])
        return [[(self.facts[n >> 1], bool(n & 1)) for n in sorted(way.changes)] for way in ways]

    def ways(self, result: Result, wanted: bool) -> list[_Way]:
        met = (result.truth if self.trusting else result.sure) is wanted
        if met and not self.repeated:
            return [_FREE]
        if result.is_leaf:
            return self.leaf_ways(result, wanted, met)
        key = (id(result), wanted)
        if key not in self.known:
            self.known[key] = self.operator_ways(result, wanted)
        return self.known[key]

    def leaf_ways(self, leaf: Result, wanted: bool, met: bool) -> list[_Way]:
        key = leaf.key
        if met and key not in self.repeated:
            return [_FREE]
        if not met and not self.can_change(leaf):
            return []
        if key not in self.numbers:
            self.numbers[key] = len(self.facts)
            self.facts.append(leaf)
        literal = frozenset((2 * self.numbers[key] + (1 if wanted else 0),))
        if key in self.late:
            self.late_literals |= literal
        return [_Way(_FREE.changes if met else literal, literal if key in self.repeated else _FREE.relies)]

    def operator_ways(self, result: Result, wanted: bool) -> list[_Way]:
        op, children = result.node.op, result.children
        total = len(children)
        if op == "not":
            return self.ways(children[0], not wanted)
        if op == "implies":
            parts = [self.ways(children[0], not wanted), self.ways(children[1], wanted)]
            return self.at_least(1 if wanted else 2, parts)
        if op == "exactly_one":
            return self.exactly_one(children, wanted)
        needed = {"and": total, "or": 1, "agree": total}.get(op, result.node.needed)
        if not wanted and op not in ("agree", "jury"):
            needed = total - needed + 1
        return self.at_least(needed, [self.ways(child, wanted) for child in children])

    def exactly_one(self, children: Sequence[Result], wanted: bool) -> list[_Way]:
        none, one = [_FREE], list[_Way]()
        for child in children:
            no = self.ways(child, False)
            if wanted:
                one = self.best([*self.join(one, no), *self.join(none, self.ways(child, True))])
            none = self.best(list(self.join(none, no)))
        if wanted:
            return one
        return self.best(none + self.at_least(2, [self.ways(child, True) for child in children]))

    def at_least(self, needed: int, parts: list[list[_Way]]) -> list[_Way]:
        needed -= sum(part == [_FREE] for part in parts)
        parts = [part for part in parts if part and part != [_FREE]]
        if needed <= 0:
            return [_FREE]
        if needed > len(parts):
            return []
        if needed == 1:
            return self.best([way for part in parts for way in part])
        if needed < len(parts) and self.beam < _WIDE_BEAM:
            # The cheapest ways all take the cheapest parts; only the margin is a choice.
            parts.sort(key=lambda part: self.rank(part[0]))
            sure = max(0, needed - self.beam)
            return self.every([*parts[:sure], self.choose(needed - sure, parts[sure : needed + self.beam])])
        return self.every(parts) if needed == len(parts) else self.choose(needed, parts)

    def choose(self, needed: int, parts: list[list[_Way]]) -> list[_Way]:
        taken: list[list[_Way]] = [[_FREE], *([] for _ in range(needed))]
        for part in parts:
            for count in range(needed, 0, -1):
                taken[count] = self.best([*taken[count], *self.join(taken[count - 1], part)])
        return taken[needed]

    def every(self, parts: list[list[_Way]]) -> list[_Way]:
        if len(parts) == 1:
            return parts[0]
        # Halving keeps the copying of sets at n log n.
        half = len(parts) // 2
        return self.best(list(self.join(self.every(parts[:half]), self.every(parts[half:]))))

    @staticmethod
    def join(left: list[_Way], right: list[_Way]) -> Iterator[_Way]:
        for one in left:
            barred = {literal ^ 1 for literal in one.relies}
            for other in right:
                if barred.isdisjoint(other.relies):
                    yield _Way(one.changes | other.changes, one.relies | other.relies)

    def rank(self, way: _Way) -> tuple[bool, int, int]:
        return not self.late_literals.isdisjoint(way.changes), len(way.changes), len(way.relies)

    def best(self, ways: list[_Way]) -> list[_Way]:
        """The cheapest ways, without any that asks for all that another does."""
        if len(ways) < 2:
            return ways
        kept: list[_Way] = []
        for way in sorted(ways, key=self.rank):
            for other in kept:
                if other.changes <= way.changes and other.relies <= way.relies:
                    break
            else:
                kept.append(way)
                if len(kept) == self.beam:
                    break
        return kept
