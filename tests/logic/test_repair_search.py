"""Repair where it is hardest: under opinion, with leaves out of reach, and with facts that repeat."""

import random
from itertools import product

import pytest
from reference import Atom, build, evidence, random_tree, random_world, truth

from socratic_gate.logic.repair import repairs, suppose
from socratic_gate.logic.tree import Connective, Quantifier

T, F, U, T_OPINION = (True, True), (False, True), (None, False), (True, False)
# Enough leaves that already hold to make any tree a large one, which is searched with a narrow beam.
PADDING = {f"met{n}": T for n in range(50)}


def offered(result, **options):
    return [{leaf.node.text: value for leaf, value in repair} for repair in repairs(result, **options)]


def large(tree, world):
    return build(("and", 0, [*PADDING, tree])).evaluate(PADDING | world)


def test_opinion_is_taken_as_fact_only_on_request():
    result = build(("and", 0, ["a", "b"])).evaluate({"a": T_OPINION, "b": U})
    assert suppose(result, {"b": True}) is None
    assert suppose(result, {"b": True}, trusting=True) is True
    assert offered(result) == [{"a": True, "b": True}]
    assert offered(result, trusting=True) == [{"b": True}]


def test_a_supposition_reads_a_skipped_leaf_only_if_it_has_come_to_matter():
    world = {"a": F}
    result = build(("and", 0, ["a", "b"])).evaluate(world)
    assert suppose(result, {}) is False
    world["b"] = T
    assert suppose(result, {"a": True}) is True


def test_a_repair_within_reach_is_found_exactly_when_there_is_one():
    """This is the question that decides between deferring a rule and blocking on it."""
    rng, answers = random.Random(11), set()
    for _ in range(400):
        tree = random_tree(rng, list("abcde"), depth=2)
        world = random_world(rng, tree)
        reach = [name for name in world if name in "ab"]
        possible = any(
            truth(tree, evidence(world) | dict(zip(reach, values, strict=True)))
            for values in product((True, False), repeat=len(reach))
        )
        found = offered(build(tree).evaluate(world), limit=1, can_change=lambda leaf: leaf.node.text in "ab")
        assert len(found) == possible, (tree, world)
        assert all(repair.keys() <= {"a", "b"} for repair in found)
        answers.add(possible)
    assert answers == {True, False}


def test_a_vote_takes_its_cheapest_members_wherever_they_stand():
    dear = [("and", 0, [f"x{n}", f"y{n}"]) for n in range(6)]
    world = dict.fromkeys(["a", "b", *(name for _, _, names in dear for name in names)], F)
    assert offered(build(("at_least", 2, [*dear, "a", "b"])).evaluate(world), limit=1) == [{"a": True, "b": True}]


def test_a_vote_that_just_holds_needs_no_change():
    tree = ("and", 0, [("at_least", 2, ["a", "b", "c"]), ("or", 0, ["x", "x"])])
    assert offered(build(tree).evaluate({"a": T, "b": T, "c": F, "x": F})) == [{"x": True}]


def test_a_large_tree_is_offered_no_change_that_another_makes_needless():
    result = large(("and", 0, [("or", 0, ["a", "b"]), "b"]), {"a": F, "b": F})
    assert offered(result, limit=1) == [{"b": True}]


def test_a_large_tree_is_repaired_though_the_first_choice_leads_nowhere():
    result = large(("and", 0, [("or", 0, ["a", "b"]), ("not", 0, ["a"]), "b"]), {"a": T, "b": T})
    assert offered(result, limit=1) == [{"a": False}]


def test_a_large_tree_is_not_repaired_by_breaking_what_holds():
    result = large(("and", 0, [("not", 0, ["a"]), ("or", 0, ["a", ("and", 0, ["b", "c"])])]), dict.fromkeys("abc", F))
    assert offered(result) == [{"b": True, "c": True}]


class Item(Atom):
    variables = ("item",)

    def key(self, scope):
        return scope["name"]


class Every(Quantifier):
    op, variable, text = "and", "item", "every item"

    def __init__(self, body):
        self.children = [body]

    def scopes(self, scope):
        return [{**scope, "name": name, "item": scope[name]} for name in "abc"]


@pytest.mark.parametrize("order", [1, -1])
def test_one_change_outside_a_loop_beats_one_for_each_item(order):
    tree = Every(Connective("or", [Item("item"), Atom("exempt")][::order]))
    assert offered(tree.evaluate(dict.fromkeys(["a", "b", "c", "exempt"], F)), limit=1) == [{"exempt": True}]
