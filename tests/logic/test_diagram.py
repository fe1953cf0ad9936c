"""The decision diagram says what the truth tables say. A proof is only as sound as this."""

import random
from fractions import Fraction
from itertools import product

import pytest
from reference import OPS, random_tree, truth

from socratic_gate.logic.diagram import FALSE, TRUE, Diagram, rails
from socratic_gate.logic.tree import combine

NAMES = list("abcd")
WORLDS = [dict(zip(NAMES, values, strict=True)) for values in product((True, False), repeat=len(NAMES))]


def drawn(diagram, tree):
    if isinstance(tree, str):
        return diagram.variable(tree), diagram.negation(diagram.variable(tree))
    op, needed, children = tree
    return rails(diagram, op, [drawn(diagram, child) for child in children], needed)


@pytest.mark.parametrize("op", OPS)
def test_every_row_of_every_table(op):
    pairs = {True: (TRUE, FALSE), False: (FALSE, TRUE), None: (FALSE, FALSE)}
    size = {"not": 1, "implies": 2}.get(op, 3)
    for needed in {"at_least": [1, 2, 3], "jury": [2, 3]}.get(op, [0]):
        for row in product(pairs, repeat=size):
            expected = truth((op, needed, NAMES[:size]), dict(zip(NAMES, row, strict=False)))
            assert rails(Diagram(), op, [pairs[value] for value in row], needed) == pairs[expected]


def test_counts_and_models_agree_with_trying_every_assignment():
    rng = random.Random(12)
    for _ in range(150):
        tree, diagram = random_tree(rng, NAMES, depth=2), Diagram()
        function = drawn(diagram, tree)[0]
        passing = [world for world in WORLDS if truth(tree, world)]
        assert diagram.share(function) == Fraction(len(passing), len(WORLDS))
        model = diagram.model(function)
        assert (model is None) == (not passing)
        assert model is None or all(world | model in passing for world in WORLDS)


def test_an_unknown_connective_is_refused():
    with pytest.raises(ValueError, match="no such connective: nand"):
        combine("nand", [True, False])
