"""Proving that every change which the blocking rules let through satisfies a claim."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from socratic_gate.analysis.proof.atoms import Meanings
from socratic_gate.analysis.proof.space import Model, Space, leaf_of
from socratic_gate.logic.diagram import TooLarge
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.policy.trees import Tree


def prove_invariants(policy: Policy) -> list[dict[str, Any]]:
    results = []
    for data in policy.data["invariants"]:
        each = data["each"] or _likeliest_subject(policy, data)
        try:
            result = _prove(policy, Rule({**data, "each": each}))
        except (TooLarge, RecursionError):
            result = {"outcome": "refused", "reason": "too_large"}
        results.append(
            {"invariant": data["id"], "each": each, "at": data["at"], "premises": [], "counterexample": None, **result}
        )
    return results


def _texts(data: dict[str, Any]) -> set[str]:
    return {node.text for node in Rule(data).tree.walk() if not node.children} | set(data["reads"])


def _likeliest_subject(policy: Policy, claim: dict[str, Any]) -> str:
    needs_file = any(read in ("doc", "old") or read.startswith("file.") for read in claim["reads"])
    kinds = [*policy.types, "file"] if needs_file else ["commit", "branch", "push", "tool"]
    own = _texts({**claim, "each": ""})
    return max(
        kinds,
        key=lambda kind: len({text for rule in policy.rules if rule.each == kind for text in own & _texts(rule.data)}),
    )


def _prove(policy: Policy, claim: Rule) -> dict[str, Any]:
    space, meanings = Space(), Meanings(policy, claim.each)
    diagram = space.diagram
    goal = Model(space, claim, meanings)
    models = [Model(space, rule, meanings) for rule in policy.rules if rule.blocks and rule.each == claim.each]
    impossible_moves = list(_impossible_moves(policy, claim.each))
    for tree in impossible_moves:
        space.note(tree, meanings)
    violated = diagram.negation(goal.build(within_type=True).lets_through())
    premises = {}
    for model in models:
        premises[model.rule.id] = model.build(within_type=True).lets_through()
        if model.rule.id == f"{claim.each}.lifecycle":
            illegal = diagram.any(space.rails(tree, meanings, False)[0] for tree in impossible_moves)
            understood = diagram.negation(diagram.all([model.requirement[0], illegal]))
            premises[model.rule.id] = diagram.all([premises[model.rule.id], understood])
    premises = _connected(space, violated, premises)
    if case := space.possible(violated, *premises.values()):
        return {"outcome": "counterexample", "counterexample": space.witness(case)}
    for name in list(premises):
        if not space.possible(violated, *(premise for other, premise in premises.items() if other != name)):
            del premises[name]
    return {"outcome": "proved", "premises": list(premises)}


def _connected(space: Space, goal: int, premises: dict[str, int]) -> dict[str, int]:
    """Only premises that share facts with the goal, directly or through others, can bear on it."""
    topics = {
        name: {space.topics[each] for each in space.diagram.support(premise)} for name, premise in premises.items()
    }
    reached, kept = {space.topics[each] for each in space.diagram.support(goal)}, set[str]()
    while joined := [name for name in premises if name not in kept and (topics[name] & reached or not premises[name])]:
        kept.update(joined)
        reached.update(*(topics[name] for name in joined))
    return {name: premise for name, premise in premises.items() if name in kept}


def _impossible_moves(policy: Policy, each: str) -> Iterator[Tree]:
    """Pairs of an old and a new state that no legal steps join."""
    spec = policy.data["documents"].get(each, {})
    lifecycle = spec.get("lifecycle", {})
    if "moves" not in lifecycle or spec["fields"][lifecycle["field"]].get("type", "text") != "text":
        return
    moves, name = lifecycle["moves"], lifecycle["field"]
    states = {
        *moves,
        *(state for targets in moves.values() for state in targets),
        *spec["fields"][name].get("one_of", ()),
    }
    for state in sorted(states):
        reachable = {state, *moves.get(state, ())} if policy.squashes else reachable_from([state], moves)
        was = leaf_of(["cmp", "==", ["attr", ["name", "old"], name], ["const", state]], "old")
        now = leaf_of(["cmp", "not in", ["attr", ["name", "doc"], name], ["const", sorted(reachable)]], "doc")
        yield {"op": "and", "children": [was, now]}


def reachable_from(start: list[str], moves: dict[str, list[str]]) -> set[str]:
    reached, waiting = set(start), list(start)
    while waiting:
        new = set(moves.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return reached
