"""Which children an "exactly one" blames, when it has to hold and when it must not."""

import pytest
from reference import build

from socratic_gate.logic.diagnosis import diagnose

T, F, U, T_OPINION = (True, True), (False, True), (None, False), (True, False)


@pytest.mark.parametrize(
    ("wanted", "states", "blamed"),
    [
        pytest.param(True, [F, F, U], {"a": True, "b": True, "c": True}, id="any child could be the one"),
        pytest.param(True, [T, F, U], {"c": False}, id="a doubt beside the one"),
        pytest.param(True, [T_OPINION, F, F], {"a": True}, id="the one is only an opinion"),
        pytest.param(False, [T, F, F], {"a": False, "b": True, "c": True}, id="any change would undo it"),
        pytest.param(False, [T, T_OPINION, U], {"b": True}, id="the second is only an opinion"),
        pytest.param(False, [T, F, U], {"b": True, "c": True}, id="a second would undo it"),
        pytest.param(False, [F, F, U], {"c": False}, id="a doubt where none holds"),
    ],
)
def test_blame(wanted, states, blamed):
    result = build(("exactly_one", 0, list("abc"))).evaluate(dict(zip("abc", states, strict=True)))
    assert {blame.leaf.node.text: blame.wanted for blame in diagnose(result, wanted)} == blamed


def test_a_true_child_beside_a_false_one_is_no_conflict():
    result = build(("exactly_one", 0, ["a", "b"])).evaluate({"a": T, "b": F})
    assert (result.sure, result.evidence) == (True, None)
