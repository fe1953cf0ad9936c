"""What `diff` and `prove` claim, against the engine's verdict on each of many documents."""

from collections import Counter
from itertools import product
from random import Random

import pytest
from proof_cases import condition, gets_through, relations, rule, scopes, with_notes

from socratic_gate.syntax.globs import compile_globs
from socratic_gate.tools.proof.inclusion import within
from socratic_gate.tools.proof.invariants import prove_invariants


def edited(random, old):
    key = "require" if "require" in old else "forbid"
    edits = [
        {key: {random.choice(["all", "any", "agree"]): [old[key], condition(random, 1)]}},
        {"when": condition(random, 0)},
        {"on_unknown": "block" if "on_unknown" in old else "advise"},
        {key: mutated(random, old[key])},
    ]
    return rule(random, 0) if random.random() < 0.2 else {**old, **random.choice(edits)}


def mutated(random, part):
    """With some comparisons and connectives swapped for their neighbours."""
    swaps = {"<=": "<", ">=": ">", "==": ">=", "!=": "<", '"x"': '"y"', "1": "2", "all": "any", "every": "some"}

    def swap(word):
        return swaps.get(word, word) if random.random() < 0.4 else word

    if isinstance(part, dict):
        return {swap(key): mutated(random, value) for key, value in part.items()}
    if isinstance(part, list):
        return [mutated(random, item) for item in part]
    return " ".join(map(swap, part.split())) if isinstance(part, str) else part


@pytest.mark.parametrize("documents", [60, pytest.param(300, marks=pytest.mark.slow)])
def test_no_relation_hides_a_document_that_only_one_side_passes(documents):
    random = Random(7)
    old = {f"r{n}": rule(random, n % 3) for n in range(600)}
    new = {name: edited(random, each) for name, each in old.items()}
    before, after = with_notes(rules=old), with_notes(rules=new)
    found, cases, seen = relations(before, after), scopes(random, documents), Counter()
    for name in old:
        relation = found.get(name, "equivalent")
        seen[relation] += 1
        ruled_out = {
            "equivalent": {(False, True), (True, False)},
            "stricter": {(False, True)},
            "weaker": {(True, False)},
        }
        for scope in cases if relation in ruled_out else ():
            verdicts = gets_through(before.rules[name], scope), gets_through(after.rules[name], scope)
            assert verdicts not in ruled_out[relation], (relation, old[name], new[name], scope.file.doc.values)
    assert min(seen[each] for each in ("equivalent", "stricter", "weaker", "incomparable")) > 40


def negated(part):
    """The negation, pushed inwards by De Morgan's laws, with every list reversed."""
    match part:
        case {"all": parts} | {"any": parts}:
            return {"any" if "all" in part else "all": [negated(each) for each in reversed(parts)]}
        case {"not": inner}:
            return inner
        case {"if": first, "then": second}:
            return {"all": [negated(second), first]}
        case {"every": name} | {"some": name}:
            return {"some" if "every" in part else "every": name, "in": part["in"], "holds": negated(part["holds"])}
    return {"not": part}


def test_rewrites_are_equivalent():
    random = Random(8)
    parts = {f"r{n}": condition(random, 3) for n in range(60)}

    def rules(key, rewrite):
        return {name: {"each": "note", key: rewrite(part)} for name, part in parts.items()}

    plain = with_notes(rules=rules("forbid", lambda part: part))
    assert relations(plain, with_notes(rules=rules("require", negated))) == {}
    assert relations(plain, with_notes(rules=rules("require", lambda part: {"not": part}))) == {}
    named = {name: {"each": "note", "forbid": f"is_{name}"} for name in reversed(parts)}
    assert relations(plain, with_notes(rules=named, define={f"is_{name}": parts[name] for name in parts})) == {}


def test_what_is_proved_holds_of_every_document_that_passes():
    random, outcomes = Random(9), Counter()
    cases = scopes(random, 300)
    for _ in range(60):
        rules = {f"r{n}": rule(random, 1) for n in range(2)}
        claims = {f"c{n}": rule(random, 0) for n in range(3)} | {f"d{n}": edited(random, rules["r0"]) for n in range(3)}
        for claim in claims.values():
            claim.pop("on_unknown", None)
        policy = with_notes(rules=rules, invariants=claims).policy
        passing = {each.id: {case for case in cases if gets_through(each, case)} for each in policy.rules[1:]}
        for claim, result in zip(policy.invariants, prove_invariants(policy), strict=True):
            outcomes[result["outcome"]] += 1
            if result["outcome"] == "proved":
                for case in set(cases).intersection(*(passing[name] for name in result["premises"])):
                    assert gets_through(claim, case), (rules, claims[claim.id], case.file.doc.values)
    assert outcomes["proved"] > 40 and outcomes["counterexample"] > 40


def test_one_set_of_globs_is_said_to_lie_within_another_only_if_it_does():
    random = Random(10)
    pieces = ["a", "b", "*", "**", "*.md", "a.md", "{a,b}", "{a,b/a}", "?", "[ab]", "a*"]
    names = ["a", "b", "ab", "a.md", "b.md"]
    paths = ["/".join(steps) for depth in (1, 2, 3) for steps in product(names, repeat=depth)]

    def globs():
        made = ["/".join(random.choices(pieces, k=random.choice([1, 2]))) for _ in range(random.choice([0, 1, 1, 2]))]
        return tuple(random.choice(["", "", "", "!", "./"]) + each + random.choice(["", "", "", "/"]) for each in made)

    pairs = [pair for pair in ((globs(), globs()) for _ in range(7000)) if pair[0] and within(*pair)]
    assert len(pairs) > 200
    for inner, outer in pairs:
        assert all(map(compile_globs(outer).match, filter(compile_globs(inner).match, paths))), (inner, outer)
