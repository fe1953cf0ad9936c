"""Proving that every change which the blocking rules let through satisfies a claim."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import partial
from typing import TypedDict

from socratic_gate.evidence.documents.types import Lifecycle
from socratic_gate.language.evaluation import NAMES
from socratic_gate.language.terms import Comparison, Constant, Member, Name, Term, field_named
from socratic_gate.language.trees import Leaf, terms_in
from socratic_gate.logic.diagram import FALSE, TRUE, Rails, TooLarge
from socratic_gate.logic.tree import Sign
from socratic_gate.policy.checks import FieldCheck
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.reads import NOTHING, Reads
from socratic_gate.report.lines import Line
from socratic_gate.structs import replace
from socratic_gate.syntax.formats.header import field_key
from socratic_gate.tools.proof.atoms import Meanings
from socratic_gate.tools.proof.identity import canonical
from socratic_gate.tools.proof.ranges import STATUS
from socratic_gate.tools.proof.rules import RuleModel
from socratic_gate.tools.proof.space import TOO_LARGE, Space, Witness, leaf_of, witness_lines


class _ProofOutcome(TypedDict, total=False):
    outcome: str
    reason: str
    premises: list[str]
    assumes: str | None
    counterexample: Witness | None


class Proof(_ProofOutcome):
    invariant: str
    each: str
    at: str


_NO_GROUNDS: _ProofOutcome = {"premises": [], "assumes": None, "counterexample": None}


def prove_invariants(policy: Policy) -> list[Proof]:
    results: list[Proof] = []
    for claim in policy.invariants:
        each = claim.each or _likeliest_subject(policy, claim)
        try:
            result = _prove(policy, replace(claim, each=each))
        except (TooLarge, RecursionError):
            result = {"outcome": "refused", "reason": "too_large"}
        results.append({"invariant": claim.id, "each": each, "at": claim.at, **_NO_GROUNDS, **result})
    return results


def _mentions(rule: Rule) -> set[Hashable]:
    fields = {field_key(name) for name in map(field_named, terms_in(rule.tree)) if name}
    fields |= {node.field_key for node in rule.tree.walk() if isinstance(node, FieldCheck)}
    return {*(node.text for node in rule.tree.walk() if not node.children), *fields, *rule.reads.items()}


def _likeliest_subject(policy: Policy, claim: Rule) -> str:
    """For a claim with no `each`: the kind of subject whose rules have most in common with it."""
    needs_file = claim.reads.fields or claim.reads.old_fields or claim.reads.file_facts
    kinds = [*policy.types, "file"] if needs_file else ["commit", "branch", "push", "tool", "file", *policy.types]
    own = _mentions(claim)

    def in_common(kind: str) -> int:
        return len({text for rule in policy.rules if rule.each == kind for text in own & _mentions(rule)})

    return max(kinds, key=in_common)


def _prove(policy: Policy, claim: Rule) -> _ProofOutcome:
    space, meanings = Space(), Meanings(policy, claim.each)
    goal = RuleModel(space, claim, meanings)
    blocking = [rule for rule in policy.rules if rule.blocks and rule.each == claim.each]
    # Such a claim is about untouched files too, and only a rule with the same `when` is run on those.
    blocking = [rule for rule in blocking if not claim.trigger or canonical(rule.trigger) == canonical(claim.trigger)]
    models = {rule.id: RuleModel(space, rule, meanings) for rule in blocking}
    lifecycle_rule, parse_rule = (policy.id_of(f"{claim.each}.{part}") for part in ("lifecycle", "parse"))
    lifecycle, type = None, meanings.type
    if lifecycle_rule in models and type and type.lifecycle and type.fields[type.lifecycle.key].type == "text":
        lifecycle = _LegalMoves(space, meanings, type.lifecycle)
    violated = space.diagram.negation(goal.build(within_type=True).holds)
    premises = {rule: model.build(within_type=True).lets_through() for rule, model in models.items()}
    if lifecycle:
        consequences = lifecycle.consequences(models[lifecycle_rule], models.get(parse_rule))
        premises[lifecycle_rule] = space.diagram.all([premises[lifecycle_rule], consequences])
    premises = _connected(space, violated, premises)
    if goal.may_pass_by_luck:
        # The claim must not plainly fail by another reading either, and there the rules vouch for less.
        choose = partial(space.diagram.choose, space.flag("an expression is taken by its second reading"))
        violated = choose(space.diagram.negation(goal.by_other_reading().holds), violated)
        premises = {rule: choose(_by_other_reading(models[rule], usual), usual) for rule, usual in premises.items()}
    assumes = None
    case = space.possible(violated, *premises.values())
    if case:
        # A case in which the claim is plainly false tells more than one in which it is unknown.
        false_case = space.possible(case, goal.fails)
        if not false_case and lifecycle and claim.reads.old_fields and claim.reads.fields:
            # A lifecycle governs moves, and there is none unless both ends exist.
            violated = space.diagram.all([violated, lifecycle.is_a_move()])
            assumes = f"the old version has a readable {lifecycle.field}, and the document is not deleted"
            case = space.possible(violated, *premises.values())
        if case:
            return {"outcome": "counterexample", "counterexample": space.witness(false_case or case)}
    # The proof names only the rules that it cannot do without.
    for rule in list(premises):
        if not space.possible(violated, *(premise for other, premise in premises.items() if other != rule)):
            del premises[rule]
    return {"outcome": "proved", "premises": list(premises), "assumes": assumes}


def _by_other_reading(model: RuleModel, usual: int) -> int:
    if not model.rule.unknown_blocks:
        return TRUE
    return model.by_other_reading().lets_through() if model.may_pass_by_luck else usual


def _connected(space: Space, goal: int, premises: dict[str, int]) -> dict[str, int]:
    """Only premises that share facts with the goal, directly or through others, can bear on it."""
    topics = {name: space.topics(premise) for name, premise in premises.items()}
    reached = space.topics(goal)
    kept = {name for name, premise in premises.items() if premise == FALSE}
    while joined := [name for name in premises if name not in kept and topics[name] & reached]:
        kept.update(joined)
        reached.update(*(topics[name] for name in joined))
    return {name: premise for name, premise in premises.items() if name in kept}


class _LegalMoves:
    """What a legal move says about the old state and the new."""

    def __init__(self, space: Space, meanings: Meanings, lifecycle: Lifecycle) -> None:
        self.space = space
        self.meanings = meanings
        self.field = lifecycle.field
        start, moves, squashes = lifecycle.start, lifecycle.moves, meanings.policy.settings.squashes
        self._had_state = self._state_is("old", "!=", "")
        self._is_kept = self._leaf(Comparison("!=", STATUS, Constant("deleted")))
        # Where a document came from, and where it may then be. Unless squashed, a branch may take several steps.
        self._journeys: list[tuple[Leaf, Leaf]] = []
        if start is not None and (squashes or moves is not None):
            ends: Iterable[str] = start if squashes else reachable_from(start, moves or {})
            is_new = self._leaf(Comparison("==", STATUS, Constant("added")))
            self._journeys.append((is_new, self._state_is("doc", "in", sorted(ends))))
        for state in lifecycle.known_states if moves is not None else ():
            ends = {state, *(lifecycle.open_moves(state) or ())} if squashes else reachable_from([state], moves or {})
            self._journeys.append((self._state_is("old", "in", [state]), self._state_is("doc", "in", sorted(ends))))

    def _leaf(self, term: Term, reads: Reads = NOTHING) -> Leaf:
        leaf = leaf_of(term, reads)
        self.space.note(leaf, self.meanings)
        return leaf

    def _state_is(self, version: str, sign: Sign, value: object) -> Leaf:
        state = Member(Name(version), self.field)
        return self._leaf(Comparison(sign, state, Constant(value)), NAMES[version].fact.reads)

    def _rails(self, leaf: Leaf) -> Rails:
        return self.space.rails(leaf, self.meanings, trusting=False)

    def is_a_move(self) -> int:
        return self.space.diagram.all(self._rails(leaf)[0] for leaf in (self._had_state, self._is_kept))

    def consequences(self, legal: RuleModel, parses: RuleModel | None) -> int:
        diagram, held = self.space.diagram, []
        for origin, end in self._journeys:
            inside, outside = self._rails(end)
            has_state = diagram.any([inside, outside])
            # The lifecycle reads a state even from a broken header, where an expression finds it unknown.
            arrives = diagram.choose(parses.passes if parses else FALSE, inside, diagram.negation(outside))
            held.append(diagram.choose(self._rails(self._is_kept)[1], diagram.negation(has_state), TRUE))
            held.append(diagram.choose(diagram.all([legal.passes, self._rails(origin)[0]]), arrives, TRUE))
        return diagram.all(held)


def reachable_from(start: list[str], moves: dict[str, list[str]]) -> set[str]:
    reached, waiting = set(start), list(start)
    while waiting:
        new = set(moves.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return reached


def proof_lines(results: list[Proof]) -> list[Line]:
    lines: list[Line] = []
    for result in results:
        if result["outcome"] == "proved":
            verdict, detail = ("proved", "bold green"), f"from {', '.join(result['premises']) or 'logic alone'}"
            more = [f"provided that {result['assumes']}"] if result["assumes"] else []
        elif result["outcome"] == "refused":
            verdict, detail = ("refused", "bold red"), TOO_LARGE
            more = []
        else:
            verdict, detail = ("not proved", "bold red"), "a counterexample passes every rule, yet breaks it"
            more = witness_lines(result["counterexample"]) if result["counterexample"] else []
        lines.append([verdict, (f" {result['invariant']}", "bold"), (f" (each {result['each']}): {detail}", "")])
        lines += [[(f"  {text}", "")] for text in more]
    return lines
