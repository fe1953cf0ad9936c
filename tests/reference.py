"""A plain evaluator that shares no logic with the engine, and random trees to compare the two on.

A tree is a leaf's name, or (op, needed, children). A world maps each name to (truth, certified).
"""

from itertools import product

from socratic_gate.logic.tree import Connective, Result, TreeNode

KLEENE = ("and", "or", "not", "implies", "exactly_one", "at_least")
OPS = (*KLEENE, "agree", "jury")
STATES = [(True, True), (False, True), (True, False), (False, False), (None, False)]


class Atom(TreeNode):
    def __init__(self, name):
        self.text = name

    def evaluate(self, world):
        return Result(self, world, *world[self.text])


def build(tree):
    if isinstance(tree, str):
        return Atom(tree)
    op, needed, children = tree
    return Connective(op, [build(child) for child in children], needed)


def two_valued(op, needed, values):
    count = sum(values)
    return {
        "and": all(values),
        "or": any(values),
        "not": not values[0],
        "implies": not values[0] or values[-1],
        "exactly_one": count == 1,
        "at_least": count >= needed,
        "agree": True if all(values) else None if any(values) else False,
        "jury": True if count >= needed else False if len(values) - count >= needed else None,
    }[op]


def truth(tree, values):
    """A connective is decided when every way of settling its unknown children gives the same answer."""
    if isinstance(tree, str):
        return values[tree]
    op, needed, children = tree
    choices = [(True, False) if (value := truth(child, values)) is None else (value,) for child in children]
    answers = {two_valued(op, needed, list(settled)) for settled in product(*choices)}
    return answers.pop() if len(answers) == 1 else None


def evidence(world):
    return {name: value if certified else None for name, (value, certified) in world.items()}


def random_tree(rng, names, ops=OPS, depth=3):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(names) if isinstance(names, list) else next(names)
    op = rng.choice(ops)
    count = {"not": 1, "implies": 2}.get(op) or rng.randint(1, 3)
    needed = {"at_least": rng.randint(1, count), "jury": rng.randint(count // 2 + 1, count)}.get(op, 0)
    return op, needed, [random_tree(rng, names, ops, depth - 1) for _ in range(count)]


def names_in(tree):
    return {tree} if isinstance(tree, str) else set().union(*map(names_in, tree[2]))


def random_world(rng, tree):
    return {name: rng.choice(STATES) for name in sorted(names_in(tree))}
