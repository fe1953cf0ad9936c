"""A 1,000-leaf native tree: evaluation against socratic-engine's, and diagnosis with repair against evaluation."""

import random
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from measure import Command
from workshop import Comparison, Workshop

LEAVES = 1000
CONTEXT = {"type": "SPEC-7", **{f"k{n}": n for n in range(10)}}


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    def command(label: str, name: str, facts: int, rounds: int) -> Command:
        argv = [sys.executable, "-m", "scenarios.engine", name, str(facts), str(rounds)]
        return Command(label, argv, Path(__file__).resolve().parent.parent)

    # Enough rounds that starting Python and compiling the tree count for little.
    if find_spec("socratic_engine"):
        theirs = command("socratic-engine", "socratic-engine", LEAVES, 500)
        yield Comparison("500 evaluations of 1,000 leaves", command("ours", "evaluate", LEAVES, 500), theirs, 0.333)
    for facts in (LEAVES, 20):
        work = f"10 diagnoses with repair, leaves drawn from {facts:,}"
        baseline = command("300 evaluations", "evaluate", facts, 300)
        yield Comparison(work, command("repair", "repair", facts, 10), baseline, 1)


def leaf(number: int, truth: bool) -> dict[str, Any]:
    kind, key = number % 3, f"k{number % 10}"
    if kind == 0:
        return {"predicate": "type_prefix", "args": ["$type", "SPEC-" if truth else f"T{number}-"]}
    if kind == 1:
        return {"predicate": "lt" if truth else "gt", "args": ["$ctx", key, 10 + number]}
    return {"predicate": "ctx_equals", "args": ["$ctx", key, CONTEXT[key] if truth else -number]}


def tree(facts: int) -> dict[str, Any]:
    """Ten ANDs of twenty ORs of five leaves, laid out so that neither engine can skip any."""
    rng = random.Random(1)
    numbers = list(range(LEAVES)) if facts == LEAVES else [rng.randrange(facts) for _ in range(LEAVES)]
    choices = []
    for start in range(0, LEAVES, 5):
        # Only the last leaf of an OR is true, and in the last OR of an AND none is.
        fails = start % 100 == 95
        leaves = [leaf(number, n == 4 and not fails) for n, number in enumerate(numbers[start : start + 5])]
        choices.append({"op": "OR", "children": leaves})
    groups = [{"op": "AND", "children": choices[start : start + 20]} for start in range(0, len(choices), 20)]
    return {"op": "DIALECTICAL_AND", "children": groups}


def prepare(name: str, written: dict[str, Any]) -> Callable[[], object]:
    if name == "socratic-engine":
        from socratic_engine.engine import SocraticEngine

        engine = SocraticEngine()
        assert engine.evaluate(written, CONTEXT).is_false
        return lambda: engine.evaluate(written, CONTEXT)

    from socratic_gate.logic.diagnosis import diagnose
    from socratic_gate.logic.repair import repairs
    from socratic_gate.tools.eval_tree.standalone import Standalone, compile_tree

    compiled, scope = compile_tree(written), Standalone(CONTEXT)
    result = compiled.evaluate(scope)
    assert result.sure is False
    if name == "evaluate":
        return lambda: compiled.evaluate(scope)
    assert diagnose(result) and len(repairs(result)) == 3
    return lambda: (diagnose(result), repairs(result))


if __name__ == "__main__":
    call = prepare(sys.argv[1], tree(int(sys.argv[2])))
    for _ in range(int(sys.argv[3])):
        call()
