"""Reduced ordered binary decision diagrams. A function is a node number; equal functions have equal numbers.

The `dd` package would not do: it has no wheel for Windows or macOS on ARM, takes 0.3 s to import, and its C back end is
limited by memory and not by nodes, so what is refused would depend on the build.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction

MAX_NODES = 1_000_000
FALSE, TRUE = 0, 1
# A condition in three values: the function that holds where it is true, and the one that holds where it is false.
Rails = tuple[int, int]

# The level of FALSE and TRUE, which lie below every variable.
_LAST = 1 << 60


class TooLarge(Exception):
    """The diagram is past its limit of nodes."""


class Diagram:
    """Variables are ordered by first use."""

    def __init__(self, limit: int = MAX_NODES) -> None:
        self.limit = limit
        self.names: list[Hashable] = []
        self._levels: dict[Hashable, int] = {}
        # Each node's level, and where it leads if that variable is false and true.
        self.nodes: list[tuple[int, int, int]] = [(_LAST, FALSE, FALSE), (_LAST, TRUE, TRUE)]
        self._unique: dict[tuple[int, int, int], int] = {}
        self._chosen: dict[tuple[int, int, int], int] = {}
        self._shares: dict[int, Fraction] = {FALSE: Fraction(0), TRUE: Fraction(1)}

    def variable(self, name: Hashable) -> int:
        if name not in self._levels:
            self._levels[name] = len(self.names)
            self.names.append(name)
        return self._node(self._levels[name], FALSE, TRUE)

    def _node(self, level: int, low: int, high: int) -> int:
        if low == high:
            return low
        key = (level, low, high)
        node = self._unique.get(key)
        if node is None:
            node = self._unique[key] = len(self.nodes)
            self.nodes.append(key)
            if node > self.limit:
                raise TooLarge(f"the decision diagram is past the limit of {self.limit:,} nodes")
        return node

    def choose(self, test: int, then: int, otherwise: int) -> int:
        """If-then-else, from which every connective follows."""
        if test <= TRUE or then == otherwise:
            return then if test else otherwise
        if then == TRUE and otherwise == FALSE:
            return test
        nodes, chosen = self.nodes, self._chosen
        # A stack of our own, because a diagram is as deep as it has variables. A step with no level is yet to be
        # split; one with a level finds its two halves on top of `done`.
        steps: list[tuple[int | None, tuple[int, int, int]]] = [(None, (test, then, otherwise))]
        done: list[int] = []
        while steps:
            level, key = steps.pop()
            test, then, otherwise = key
            if level is not None:
                high = done.pop()
                done[-1] = chosen[key] = self._node(level, done[-1], high)
                if len(chosen) > 2 * self.limit:
                    raise TooLarge(f"the decision diagram is past the limit of {self.limit:,} nodes")
            elif test <= TRUE or then == otherwise:
                done.append(then if test else otherwise)
            elif then == TRUE and otherwise == FALSE:
                done.append(test)
            elif (node := chosen.get(key)) is not None:
                done.append(node)
            else:
                (a, a_low, a_high), (b, b_low, b_high), (c, c_low, c_high) = nodes[test], nodes[then], nodes[otherwise]
                level = min(a, b, c)
                if a != level:
                    a_low = a_high = test
                if b != level:
                    b_low = b_high = then
                if c != level:
                    c_low = c_high = otherwise
                steps += (level, key), (None, (a_high, b_high, c_high)), (None, (a_low, b_low, c_low))
        return done[0]

    def negation(self, function: int) -> int:
        return self.choose(function, FALSE, TRUE)

    def _deepest_first(self, functions: Iterable[int]) -> list[int]:
        # Adding each above those already joined keeps a long chain linear.
        return sorted(functions, key=lambda function: -self.nodes[function][0])

    def all(self, functions: Iterable[int]) -> int:
        joined = TRUE
        for function in self._deepest_first(functions):
            joined = self.choose(function, joined, FALSE)
        return joined

    def any(self, functions: Iterable[int]) -> int:
        joined = FALSE
        for function in self._deepest_first(functions):
            joined = self.choose(function, TRUE, joined)
        return joined

    def at_least(self, needed: int, functions: Sequence[int]) -> int:
        reached = [TRUE] + [FALSE] * max(needed, 0)
        for function in self._deepest_first(functions):
            reached = [TRUE, *(self.choose(function, reached[n - 1], reached[n]) for n in range(1, len(reached)))]
        return reached[-1]

    def given(self, function: int, name: Hashable, value: bool) -> int:
        """The function with one variable settled."""
        settled, done = self._levels.get(name, -1), dict[int, int]()

        def visit(node: int) -> int:
            level, low, high = self.nodes[node]
            if level >= settled:
                return node if level > settled else high if value else low
            if node not in done:
                done[node] = self._node(level, visit(low), visit(high))
            return done[node]

        return visit(function)

    def share(self, function: int) -> Fraction:
        """The part of all assignments that satisfy the function, exactly."""
        if function not in self._shares:
            _, low, high = self.nodes[function]
            self._shares[function] = (self.share(low) + self.share(high)) / 2
        return self._shares[function]

    def support(self, function: int) -> list[Hashable]:
        """The variables that the function depends on, in order."""
        seen, waiting = {FALSE, TRUE}, [function]
        while waiting:
            if (node := waiting.pop()) not in seen:
                seen.add(node)
                waiting += self.nodes[node][1:]
        return [self.names[level] for level in sorted({self.nodes[node][0] for node in seen} - {_LAST})]

    def model(self, function: int) -> dict[Hashable, bool] | None:
        """Values that satisfy the function whatever the other variables are; None if none do."""
        if function == FALSE:
            return None
        values = {}
        while function != TRUE:
            level, low, high = self.nodes[function]
            values[self.names[level]] = value = low == FALSE or high == TRUE
            function = high if value else low
        return values


def fixed_rails(truth: bool | None) -> Rails:
    return TRUE if truth else FALSE, TRUE if truth is False else FALSE


def rails(diagram: Diagram, op: str, children: Sequence[Rails], needed: int = 0) -> Rails:
    """A connective in three values, on a diagram that has only two. Where neither rail holds, it is unknown."""
    if op == "not":
        return children[0][::-1]
    if op == "implies":
        return rails(diagram, "or", [children[0][::-1], children[1]])
    trues, falses = [true for true, _ in children], [false for _, false in children]
    if op == "and":
        return diagram.all(trues), diagram.any(falses)
    if op == "or":
        return diagram.any(trues), diagram.all(falses)
    if op == "agree":
        return diagram.all(trues), diagram.all(falses)
    if op == "exactly_one":
        one = diagram.all([diagram.any(trues), diagram.at_least(len(falses) - 1, falses)])
        return one, diagram.any([diagram.at_least(2, trues), diagram.all(falses)])
    against = needed if op == "jury" else len(children) - needed + 1
    return diagram.at_least(needed, trues), diagram.at_least(against, falses)
