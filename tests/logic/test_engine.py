import random
from itertools import combinations, count, product

import pytest
from reference import KLEENE, OPS, STATES, Atom, build, evidence, random_tree, random_world, truth

from socratic_gate.logic.diagnosis import diagnose
from socratic_gate.logic.repair import repairs
from socratic_gate.logic.tree import Connective

T, F, U = (True, True), (False, True), (None, False)
T_OPINION, F_OPINION = (True, False), (False, False)


def run(op, *states, needed=0):
    names = "abcdef"[: len(states)]
    return build((op, needed, list(names))).evaluate(dict(zip(names, states, strict=True)))


def blamed(result):
    return [(blame.leaf.node.text, blame.wanted) for blame in diagnose(result)]


def cases(seed, how_many, ops=OPS, names=None, depth=3):
    rng = random.Random(seed)
    for _ in range(how_many):
        tree = random_tree(rng, names or (f"x{n}" for n in count()), ops, depth)
        yield tree, random_world(rng, tree)


@pytest.mark.parametrize("op", OPS)
def test_every_row_of_every_table(op):
    for size in {"not": [1], "implies": [2]}.get(op, [1, 2, 3]):
        names = list("abc"[:size])
        for needed in {"at_least": range(1, size + 1), "jury": range(size // 2 + 1, size + 1)}.get(op, [0]):
            for states in product(STATES, repeat=size):
                tree, world = (op, needed, names), dict(zip(names, states, strict=True))
                result = build(tree).evaluate(world)
                assert result.truth is truth(tree, {name: state[0] for name, state in world.items()})
                assert result.sure is truth(tree, evidence(world))


@pytest.mark.parametrize(
    ("op", "states", "expected"),
    [
        ("and", [F, T_OPINION], F),
        ("or", [T, U], T),
        ("or", [F, F], F),
        ("or", [F, T_OPINION], T_OPINION),
        ("implies", [F, U], T),
        ("agree", [T, F], (None, True)),
        ("agree", [T, F_OPINION], U),
        ("agree", [F, F_OPINION], F_OPINION),
    ],
)
def test_certification(op, states, expected):
    result = run(op, *states)
    assert (result.truth, result.certified) == expected


def test_a_conflict_names_its_thesis_and_antithesis():
    assert run("agree", T, F, T).evidence == {"thesis": ["a", "c"], "antithesis": ["b"]}


def test_what_cannot_matter_is_not_read():
    class Unread(Atom):
        def evaluate(self, world):
            raise AssertionError("this leaf was read")

    for op, first in (("and", F), ("or", T), ("implies", F)):
        assert Connective(op, [Atom("a"), Unread("b")]).evaluate({"a": first}).certified


def test_the_engine_agrees_with_the_reference():
    for tree, world in cases(1, 2000, names=list("abcde")):
        result = build(tree).evaluate(world)
        assert result.truth is truth(tree, {name: state[0] for name, state in world.items()})
        assert result.sure is truth(tree, evidence(world))


def test_learning_an_unknown_never_flips_a_decided_result():
    for tree, world in cases(2, 1500, KLEENE, list("abcde")):
        before = build(tree).evaluate(world).truth
        for name in (name for name, state in world.items() if state[0] is None and before is not None):
            assert all(build(tree).evaluate({**world, name: state}).truth is before for state in STATES)


def test_no_opinion_can_change_a_certified_result():
    for tree, world in cases(3, 1500, names=list("abcde")):
        sure = build(tree).evaluate(world).sure
        for name in (name for name, state in world.items() if not state[1]):
            assert all(build(tree).evaluate({**world, name: state}).sure is sure for state in (U, T_OPINION, F_OPINION))


def test_diagnosis_follows_each_operator():
    assert blamed(run("or", F, T)) == []
    assert blamed(run("and", T, F, U, T_OPINION)) == [("b", True), ("c", True), ("d", True)]
    assert blamed(run("not", T)) == [("a", False)]
    assert blamed(run("implies", T, F)) == [("b", True)]
    assert blamed(run("implies", U, F)) == [("a", False), ("b", True)]
    assert blamed(run("exactly_one", T, F, T)) == [("a", False), ("c", False)]
    assert blamed(run("agree", T, F)) == [("b", True)]
    assert blamed(run("at_least", T, F, F, needed=2)) == [("b", True), ("c", True)]
    nested = build(("and", 0, [("or", 0, ["a", "b"]), "c"]))
    assert blamed(nested.evaluate({"a": F, "b": T, "c": F})) == [("c", True)]


def test_mending_every_blamed_leaf_passes_and_none_was_already_right():
    for tree, world in cases(4, 2000, tuple(op for op in OPS if op != "exactly_one")):
        result = build(tree).evaluate(world)
        blames = dict(blamed(result))
        assert bool(blames) == (result.sure is not True)
        assert all(world[name] != (wanted, True) for name, wanted in blames.items())
        assert truth(tree, {**evidence(world), **blames}) is True


def smallest_by_brute_force(tree, known):
    for size in range(len(known) + 1):
        for names in combinations(known, size):
            for values in product((True, False), repeat=size):
                if truth(tree, {**known, **dict(zip(names, values, strict=True))}) is True:
                    return size
    return None


@pytest.mark.parametrize("names", [None, list("abcde")], ids=["each fact once", "facts repeat"])
def test_every_repair_passes_and_no_smaller_one_does(names):
    checked = 0
    for tree, world in cases(5, 700, names=names, depth=3 if names else 2):
        known = evidence(world)
        if len(known) > 7:
            continue
        offered = [{leaf.node.text: value for leaf, value in each} for each in repairs(build(tree).evaluate(world))]
        assert (len(offered[0]) if offered else None) == smallest_by_brute_force(tree, known)
        assert [len(each) for each in offered] == sorted(map(len, offered)) and len(offered) <= 3
        for repair in offered:
            assert truth(tree, {**known, **repair}) is True
            for name in repair:
                assert truth(tree, {**known, **repair, name: known[name]}) is not True
        checked += len(offered) > 1
    assert checked > 50


def test_changes_to_the_condition_come_last():
    result = build(("implies", 0, ["when", ("and", 0, ["a", "b"])])).evaluate({"when": T, "a": F, "b": F})
    offered = repairs(result, last=result.children[0])
    assert [[leaf.node.text for leaf, _ in each] for each in offered] == [["a", "b"], ["when"]]


def test_a_wide_tree_is_repaired():
    names = [f"x{n}" for n in range(3000)]
    world = dict.fromkeys(names, F)
    assert [len(each) for each in repairs(build(("at_least", 2000, names)).evaluate(world))] == [2000] * 3
    pairs = [("or", 0, names[n : n + 2]) for n in range(0, 3000, 2)]
    assert [len(each) for each in repairs(build(("and", 0, pairs)).evaluate(world))] == [1500] * 3


def test_leaves_that_cannot_change_do_not_narrow_the_search():
    fixed = [f"x{n}" for n in range(50)]
    tree = ("and", 0, [*fixed, ("not", 0, ["a"]), ("or", 0, ["a", ("and", 0, ["b", "c"])])])
    result = build(tree).evaluate({**dict.fromkeys(fixed, T), **dict.fromkeys("abc", F)})
    (repair,) = repairs(result, limit=1, can_change=lambda leaf: leaf.node.text in "abc")
    assert [leaf.node.text for leaf, _ in repair] == ["b", "c"]
