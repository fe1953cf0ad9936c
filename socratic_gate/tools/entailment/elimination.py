"""Bucket elimination on a decision diagram: each variable is quantified away once its clauses are joined."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from heapq import heapify, heappop, heappush

from socratic_gate.logic.diagram import FALSE, TRUE, Diagram
from socratic_gate.tools.entailment.clauses import Clause

# Bounds on the neighbours linked for one literal and for one variable, which keep the choice of an order cheap.
_REACH, _WIDTH = 8, 32


class Contradiction(Exception):
    """The clauses with these numbers cannot all hold."""

    def __init__(self, clauses: list[int]) -> None:
        self.clauses = clauses


def eliminate(clauses: Mapping[int, Clause], limit: int) -> dict[int, bool]:
    """A model of numbered clauses, none of them empty. Raises Contradiction or TooLarge."""
    diagram = Diagram(limit)
    order = _order(clauses.values())
    literals = {}
    for variable in order:
        literals[variable] = diagram.variable(variable)
        literals[-variable] = diagram.negation(literals[variable])

    # Each function waits at the level of its first variable. What a level leaves goes to one deeper level.
    waiting: list[list[int]] = [[] for _ in order]
    own_clauses: list[list[int]] = [[] for _ in order]
    fed_by: list[list[int]] = [[] for _ in order]
    for number, clause in clauses.items():
        if (function := diagram.any(literals[literal] for literal in clause)) != TRUE:
            level = diagram.nodes[function][0]
            waiting[level].append(function)
            own_clauses[level].append(number)

    if_false = []
    for level, variable in enumerate(order):
        low, high = (
            diagram.all(diagram.given(each, variable, value) for each in waiting[level]) for value in (False, True)
        )
        if_false.append(low)
        rest = diagram.any([low, high])
        if rest == FALSE:
            levels = [level]
            for each in levels:
                levels += fed_by[each]
            raise Contradiction([number for each in levels for number in own_clauses[each]])
        if rest != TRUE:
            deeper = diagram.nodes[rest][0]
            waiting[deeper].append(rest)
            fed_by[deeper].append(level)

    model: dict[int, bool] = {}
    for variable, function in zip(reversed(order), reversed(if_false), strict=True):
        while function > TRUE:
            level, low, high = diagram.nodes[function]
            function = high if model[order[level]] else low
        model[variable] = function == FALSE
    return model


def _order(clauses: Iterable[Clause]) -> list[int]:
    """The minimum-degree order, so that each function depends on few variables however the problem was written."""
    neighbours: defaultdict[int, set[int]] = defaultdict(set)
    for clause in clauses:
        variables = [abs(literal) for literal in clause]
        for place, variable in enumerate(variables):
            neighbours[variable].update(variables[max(place - _REACH, 0) : place + _REACH + 1])
    queue = [(len(near), variable) for variable, near in neighbours.items()]
    heapify(queue)
    order = []
    while queue:
        count, variable = heappop(queue)
        if variable not in neighbours or count != len(neighbours[variable]):
            continue
        order.append(variable)
        near = neighbours.pop(variable) - {variable}
        for other in near:
            neighbours[other].discard(variable)
            if len(near) <= _WIDTH:
                neighbours[other] |= near
            heappush(queue, (len(neighbours[other]), other))
    return order
