"""Where the engine departs from socratic-engine, and that it agrees with the gate."""

import random
import re
from importlib.metadata import metadata
from pathlib import Path

import pytest

import socratic_gate
from socratic_gate.engine import SocraticEngine, parse_socratic_block, tree_home


class Provider:
    def query(self, domain, filter):
        return [{"name": "api", "declared_active": True, "observed_active": False}]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_examples_in_its_readme_run_with_the_import_changed(capsys):
    blocks = re.findall(r"```python\n(.*?)```", metadata("socratic-engine")["Description"], re.DOTALL)
    # One example needs two other packages.
    blocks = [block for block in blocks if "vsf_rsi" not in block]
    assert len(blocks) > 10
    outcomes = []
    for package in ("socratic_engine", "socratic_gate.engine"):
        names = dict.fromkeys(("provider", "vsm_provider", "ssh_provider", "doc_provider"), Provider())
        names["context"], seen = {}, []
        exec(f"from {package} import *\nengine = SocraticEngine()", names)
        for block in blocks:
            # The later examples use `tree` as a placeholder.
            names["tree"] = {"predicate": "type_has", "args": ["abc", "b"]}
            exec(block.replace("socratic_engine", package), names)
            seen += [(names[name].truth.name, names[name].certified) for name in ("result", "ev") if name in names]
        outcomes.append((seen, [line for line in capsys.readouterr().out.splitlines() if "evidence" not in line]))
    assert outcomes[0] == outcomes[1]


def test_the_examples_in_our_manual_run():
    page, names = (Path(__file__).parents[2] / "docs" / "engine.md").read_text("utf-8"), {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert [name for name in socratic_gate.engine.__all__ if name not in page] == []


def random_tree(rng, depth):
    if depth == 0:
        return {"predicate": "type_has", "args": [rng.choice(["a", "b", "", "$gone"]), "a"]}
    name = rng.choice(sorted(SocraticEngine.OPERATORS))
    count = {"NOT": 1, "XOR": 2, "IMPLIES": 2}.get(name) or rng.randint(1, 4)
    return {"op": name, "children": [random_tree(rng, rng.randrange(depth)) for _ in range(count)]}


def test_it_agrees_with_the_gates_evaluate():
    rng, engine = random.Random(1), SocraticEngine()
    for tree in (random_tree(rng, 4) for _ in range(300)):
        ours, gates = engine.evaluate(tree), socratic_gate.evaluate(tree)
        assert (ours.truth.name, ours.certified) == (gates["truth"], gates["certified"])
        assert bool(engine.diagnose(tree)) != ours.certified


def test_what_is_missing_is_unknown():
    engine = SocraticEngine()
    for tree in ({"predicate": "type_has", "args": ["$x", "x"]}, {"computation": {"tree": {"condition": "x"}}}):
        [trace] = engine.diagnose(tree)
        assert trace.truth.name == "UNKNOWN" and "the context has no" in trace.reason


def test_a_predicate_that_raises_sends_nothing_to_else_home():
    engine = SocraticEngine()
    engine.register("boom")(lambda: 1 / 0)
    assert tree_home({"children": [{"predicate": "boom", "home": "a"}], "else_home": "b"}, "T", engine) is None


def test_a_mistake_is_refused_with_its_place_before_anything_runs():
    engine, ran = SocraticEngine(), []
    engine.register("note")(lambda: not ran.append(1))
    with pytest.raises(ValueError, match=r'root.children\[1\].predicate: .*"type_hass".*type_has'):
        engine.evaluate({"op": "OR", "children": [{"predicate": "note"}, {"predicate": "type_hass"}]})
    assert ran == []
    with pytest.raises(ValueError, match="line 2"):
        parse_socratic_block('\nsocratic("A") = { op: OR')
    with pytest.raises(ValueError, match=r"features\[0\]: unknown operation"):
        engine.evaluate({"computation": {"features": [{"op": "div", "args": [1], "output_name": "d"}]}})
