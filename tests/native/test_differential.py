"""Against socratic-engine. A disagreement must be one of those that docs/native-trees.md lists."""

import json
import random
from collections import Counter

import pytest
from socratic_engine.bridge_statecanon import register_statecanon_bridge
from socratic_engine.cli import _eval_tree_cli
from socratic_engine.engine import SocraticEngine
from socratic_engine.tree import parse_socratic_block, tree_home

from socratic_gate.frontends.cli import main
from socratic_gate.native.nodes import route
from socratic_gate.native.parser import OPERATORS
from socratic_gate.native.predicates import BUILTINS
from socratic_gate.syntax.vsl import read_blocks
from socratic_gate.tools.eval_tree.standalone import Standalone, canon_at, compile_tree

CANON = {
    "services": [
        {"name": "api", "tier": "web", "declared": True, "observed": True, "port": 80},
        {"name": "site", "tier": "web", "declared": True, "observed": False},
        {"name": "db", "tier": "data", "declared": False, "observed": False, "port": 5432},
    ]
}
KEYS = ["n", "word", "list", "empty", "none", "digits", "nowhere"]
VALUES = [0, 3, 2.5, True, "3", "alpha", "lph", "", None, ["alpha", 3], "$n", "$word"]
FILTERS = [None, {}, {"name": "api"}, {"name": "db"}, {"tier": "web"}, '{"name": "site"}', {"name": "x"}, "{", 3]


class Provider:
    def query(self, domain, filter):
        return [row for row in CANON[domain] if all(row.get(key) == value for key, value in filter.items())]


def random_context(rng):
    return {
        "type": rng.choice(["PLAN-A", "SPEC-7", "RFC-1", "PLAN-7", ""]),
        "n": rng.choice([0, 3, 2.5, 7]),
        "word": rng.choice(["alpha", "beta"]),
        "list": rng.sample(["alpha", "beta", 3], 2),
        "empty": "",
        "none": None,
        "digits": "3",
        "statuses": rng.sample(["draft", "active", "done"], 2),
        "doc": {"statuses": [rng.choice(["draft", "active"])], "n": 1},
        "series": [rng.randrange(6) for _ in range(rng.randint(1, 5))],
        "graph": {node: rng.sample("abcd", rng.randrange(3)) for node in "abc"},
    }


def random_arguments(rng, name):
    """By the names that socratic-engine gives them."""
    pick = rng.choice
    if name.startswith("type_"):
        second = {
            "type_glob": ("pattern", ["PLAN-*", "SPEC-? | RFC-*", "*-[0-9]", "|", "plan-*"]),
            "type_prefix": ("prefix", ["PLAN-", "S", ""]),
            "type_regex": ("pattern", ["^PLAN", r"-\d$", "C-", "SPEC|RFC", "("]),
            "type_has": ("token", ["-7", "A", "x"]),
        }[name]
        return {"type_": pick(["$type"] * 12 + ["$word", "RFC-9", "$nowhere", "$n"]), second[0]: pick(second[1])}
    if name.startswith("trend_"):
        series = pick(["$series"] * 6 + [[1, 2, 3], [3, "2", 1.5], [1, "x"], "$n"])
        return {"series": series, **pick([{}, {}, {"min_delta": pick([0, 1, 2.5, -1])}])}
    if name == "feedback_loop":
        return {"topology": pick(["$graph"] * 5 + [{"a": ["a"]}, "$list"]), "target": pick("abcd")}
    if name.startswith("canon_"):
        more = {
            "canon_query": {},
            "canon_matches": {"expected_arg": pick([{"observed": True}, '{"declared": true}', {"port": 80}, "["])},
            "canon_field_equals": {"field": pick(["observed", "port"]), "expected": pick([True, False, 80])},
            "canon_drift": {"declared_field": "declared", "observed_field": pick(["observed"] * 4 + ["port"])},
        }[name]
        return {"domain": pick(["services"] * 9 + ["hosts"]), "filter_arg": pick(FILTERS), **more}
    if name == "doc_has_status":
        return {"status": pick(["draft", "active", "done"])}
    if name in ("ctx_has", "ctx_not_has"):
        return {"key": pick(KEYS)}
    if name.startswith("ctx_"):
        return {"key": pick(KEYS), "value": pick(VALUES)}
    return {"value": pick([*KEYS, "n", "n", "$n", 3, 2.5]), "threshold": pick([0, 3, 2.5, "3", "$n", "x"])}


def random_leaf(rng):
    name = rng.choice(sorted(BUILTINS))
    given = list(random_arguments(rng, name).items())
    node = {"predicate": name, "args": [value for _, value in given]}
    if BUILTINS[name].takes == "context":
        node["args"][:0] = rng.choice([["$ctx"]] * 6 + [[], [], [], ["$doc"], ["$word"], ["$ctx", "$ctx"]])
        if name == "ctx_equals" and rng.random() < 0.3:
            node["args"][-1] = rng.choice([random_tree(rng, 1), {"op": "NOT", "children": [True]}])
        if rng.random() < 0.05:
            node["kwargs"] = {"_context": "$doc"}
    elif rng.random() < 0.3:
        cut = rng.randrange(len(given))
        node["args"], node["kwargs"] = node["args"][:cut], dict(given[cut:])
    return node


def random_tree(rng, depth, is_child=False):
    if depth == 0 and rng.random() < 0.12:
        return rng.random() < 0.5
    if depth == 0:
        # Many random leaves are unknown, and the operators need decided ones too.
        plain = {"predicate": "gt", "args": ["$n", rng.choice([1, 3])]}
        node = plain if is_child and rng.random() < 0.5 else random_leaf(rng)
    else:
        op = rng.choice(sorted(OPERATORS))
        children = [random_tree(rng, rng.randrange(depth), True) for _ in range(OPERATORS[op][1] or rng.randint(1, 4))]
        node = {"op": rng.choice([op, op, op.lower()]), "children": children}
        if op == "JURY":
            node |= rng.choice([{}, {"quorum": rng.randint(1, 4)}])
            node |= rng.choice([{}, {"supermajority": rng.choice([0.51, 0.75, 1])}])
    for key, value in (("inject_context", True), ("home", rng.choice("pqr")), ("else_home", "inbox")):
        if rng.random() < 0.35:
            node[key] = value
    return node


def is_tree(value):
    return isinstance(value, dict) and ("op" in value or "predicate" in value)


class Pair:
    """Both engines, in one context."""

    def __init__(self, engine, canon, context):
        self.engine, self.context, self.scope = engine, context, Standalone(context, canon)

    def ours(self, tree):
        result = compile_tree(tree).evaluate(self.scope)
        return result.truth, result.certified

    def theirs(self, tree):
        try:
            result = self.engine.evaluate(tree, self.context)
        except RuntimeError:
            return "raises"
        return {"TRUE": True, "FALSE": False, "UNKNOWN": None}[result.truth.name], result.certified

    def differences(self, tree):
        """The name of each lowest disagreement. None stands for one that is not allowed."""
        ours, theirs = self.ours(tree), self.theirs(tree)
        if ours == theirs:
            return []
        below = children_of(tree) or [argument for argument in tree["args"] if is_tree(argument)]
        if lower := [name for child in below for name in self.differences(child)]:
            return lower
        if "op" in tree:
            return [operator_difference(tree["op"].upper(), [self.ours(child) for child in below], ours, theirs)]
        return [self.leaf_difference(tree, below, ours, theirs)]

    def leaf_difference(self, tree, inner, ours, theirs):
        name, given = tree["predicate"], [*tree["args"], *tree.get("kwargs", {}).values()]
        if name.startswith("trend_") and (ours, theirs) == ((False, True), (True, True)):
            series = self.context["series"] if given[0] == "$series" else given[0]
            return "no trend" if series[0] == series[-1] else None
        if inner and (ours, self.ours(inner[0])[1]) == ((theirs[0], False), False):
            return "an uncertified argument"
        if ours != (None, False):
            return None
        if "$nowhere" in given:
            return "a missing $name"
        if inner and self.ours(inner[0])[0] is None:
            return "an unknown argument"
        if name.startswith("canon_") and theirs != "raises" and "port" in json.dumps(given[2:]):
            filter = json.loads(given[1]) if isinstance(given[1], str) else given[1] or {}
            return "a missing field" if any("port" not in row for row in Provider().query(given[0], filter)) else None
        return "a predicate raises" if theirs == "raises" else None


def children_of(tree):
    inherited = {"inject_context": True} if tree.get("inject_context") else {}
    return [{**child, **inherited} if isinstance(child, dict) else child for child in tree.get("children", ())]


def operator_difference(op, children, ours, theirs):
    """The truth is the same, and the certified children alone decide it."""
    if theirs != (ours[0], False) or not ours[1]:
        return None
    sure = [truth if certified else None for truth, certified in children]
    truth = ours[0]
    decided = {
        "AND": truth is False and False in sure,
        "OR": truth is False and set(sure) == {False},
        "IMPLIES": truth is True and (sure[0] is False or sure[-1] is True),
        "JURY": truth is not None and sure.count(truth) > len(sure) / 2,
    }
    return f"{op} is certified" if decided.get(op) else None


def home_difference(pair, tree, ours, theirs):
    if any(pair.differences(node) for node in walk(tree)):
        return "follows from another"
    if "predicate" in tree:
        expected = {True: tree.get("home"), False: tree.get("else_home"), None: None}[pair.ours(tree)[0]]
        return "a lone predicate routes" if ours == expected else None
    if any(node.get("inject_context") and "op" in node for node in walk(tree)):
        # Its routing loses the flag on the way down. With the flag on each node, it agrees.
        flat = with_flags(tree)
        theirs = tree_home(flat, pair.context["type"], pair.engine, pair.context)
        if ours == theirs:
            return "routing keeps the context"
    has_true_child = any(pair.ours(child)[0] for child in children_of(tree))
    return "no else_home" if (ours, theirs) == (None, "inbox") and has_true_child else None


def walk(tree):
    if isinstance(tree, dict):
        yield tree
        for child in children_of(tree):
            yield from walk(child)


def with_flags(tree):
    return {**tree, "children": list(map(with_flags, children_of(tree)))} if is_tree(tree) and "op" in tree else tree


def test_ten_thousand_random_trees(tmp_path):
    (tmp_path / "canon.json").write_text(json.dumps(CANON))
    canon, engine = canon_at(str(tmp_path / "canon.json")), SocraticEngine()
    register_statecanon_bridge(engine, Provider())
    assert set(engine.predicates) == set(BUILTINS) and set(OPERATORS) == engine.OPERATORS
    rng, seen, agreed = random.Random(1), Counter(), Counter()
    for _ in range(10_500):
        tree, pair = random_tree(rng, rng.choice([0, 0, 1, 1, 2, 3])), Pair(engine, canon, random_context(rng))
        result = compile_tree(tree).evaluate(pair.scope)
        if (result.truth, result.certified) != pair.theirs(tree):
            found = pair.differences(tree)
        elif isinstance(tree, dict):
            agreed[tree.get("predicate") or tree["op"].upper(), result.truth] += 1
            homes = route(result)[0], tree_home(tree, pair.context["type"], engine, pair.context)
            found = [] if homes[0] == homes[1] else [home_difference(pair, tree, *homes)]
        else:
            found = []
        assert None not in found, (tree, pair.context, pair.ours(tree), pair.theirs(tree))
        seen.update(found)
    assert set(seen) - {"follows from another"} == {
        *(f"{op} is certified" for op in ("AND", "OR", "IMPLIES", "JURY")),
        *("no trend", "a missing $name", "a missing field", "a predicate raises"),
        *("an unknown argument", "an uncertified argument"),
        *("no else_home", "a lone predicate routes", "routing keeps the context"),
    }
    assert agreed.total() > 8000
    never = {(name, truth) for name in (*BUILTINS, *OPERATORS) for truth in (True, False, None)} - set(agreed)
    assert never == {("ctx_has", False), ("canon_query", False)}


def as_vsl(rng, value):
    """With the liberties that both readers allow: bare words, and commas that are missing or trail."""
    gap = rng.choice([", ", ",\n  ", "\n", " , "])
    if isinstance(value, dict):
        pairs = (f"{rng.choice([key, json.dumps(key)])}: {as_vsl(rng, item)}" for key, item in value.items())
        return "{ " + gap.join(pairs) + rng.choice(["}", ", }"])
    if isinstance(value, list):
        return "[" + gap.join(as_vsl(rng, item) for item in value) + rng.choice(["]", ",]"])
    if isinstance(value, str):
        return value if value.isidentifier() and rng.random() < 0.5 else f'"{value}"'
    return rng.choice([str(value), json.dumps(value)])


def writable_trees(seed, how_many):
    """socratic-engine's VSL has no null, no decimals, and no quote within a string."""
    rng = random.Random(seed)
    while how_many:
        tree = random_tree(rng, rng.randint(1, 2))
        if not any(part in json.dumps(tree) for part in ("null", ".", '\\"', "canon_")):
            how_many -= 1
            yield rng, tree


def test_both_read_vsl_alike():
    for rng, tree in writable_trees(2, 400):
        text = f'⟦ t | TREE-v1 ⟧\n@status active\nProse.\nsocratic("T") = {as_vsl(rng, tree)}\n⟦ /t ⟧\n'
        assert read_blocks(text)[0].tree.natural() == parse_socratic_block(text) == tree


@pytest.mark.parametrize(
    "text", ['socratic(type_prefix, "$type", "A-")', "see socratic(gt, $n, 3) here", "socratic(f)", "socratic(f, [a])"]
)
def test_both_read_the_short_form_alike(text):
    assert read_blocks(text)[0].tree.natural() == parse_socratic_block(text)


def test_eval_tree_prints_what_the_other_command_does(tmp_path, capsys):
    compared = 0
    for number, (rng, tree) in enumerate(writable_trees(3, 80)):
        pair = Pair(SocraticEngine(), None, random_context(rng))
        tree = with_flags({key: value for key, value in tree.items() if key != "else_home"})
        if any(pair.differences(node) for node in walk(tree)):
            continue
        path = tmp_path / ("tree.json" if number % 2 else "tree.vsm")
        path.write_text(json.dumps(tree) if number % 2 else f'socratic("T") = {as_vsl(rng, tree)}')
        argv = [str(path), "--context", json.dumps({**pair.context, "type": "X"}), "--doc-type", pair.context["type"]]
        assert _eval_tree_cli(argv) == 0
        theirs = json.loads(capsys.readouterr().out)
        assert main(["eval-tree", *argv]) == 0
        ours = json.loads(capsys.readouterr().out)
        assert [(key, type(value)) for key, value in ours.items()] == [(k, type(v)) for k, v in theirs.items()]
        assert all(ours[key] == theirs[key] for key in ("truth", "certified", "unknown", "home"))
        assert ours["explain"].splitlines()[0] == theirs["explain"].splitlines()[0]
        assert bool(ours["diagnose"]) == (ours["truth"] != "TRUE" or not ours["certified"])
        compared += 1
    assert compared > 40
