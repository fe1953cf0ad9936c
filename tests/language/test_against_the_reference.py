"""Generated conditions, each a rule in one policy, get the outcomes that a plain evaluator gives them."""

import ast
import json
import re
from collections import Counter
from contextlib import suppress
from itertools import product
from random import Random
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from in_process import json_from
from oracle import expression_grammar as grammar
from oracle import expressions as reference
from repos import Repo

VALUE_TYPES = ["boolean", "number", "text", "path", "date", "duration", "texts", "lines", "numbers", "files"]
SCOPES = grammar.scopes()
NOW = f"{grammar.TODAY}T12:00Z"


class Case(NamedTuple):
    condition: object
    path: str
    expected: str
    found: str


def expected_outcome(condition, scope):
    if "old" not in scope.names and re.search(r"\bold\b", json.dumps(condition)):
        # A new file is let off if some old version would pass it. These few cannot show that none would.
        olds = [each.names["old"] for each in SCOPES.values() if "old" in each.names]
        could_pass = any(expected_outcome(condition, scope.binding("old", old)) == "pass" for old in olds)
        return "skipped" if could_pass else "unspecified"
    try:
        return "pass" if reference.verdict(condition, scope) else "fail"
    except reference.Unknown:
        return "unknown"
    except reference.Unspecified:
        return "unspecified"


def probes(expression, random):
    """Conditions that show an expression's value, and whether it is absent or invalid where it has none."""
    yield f"has({expression})"
    for scope in random.sample([scope for scope in SCOPES.values() if "old" in scope.names], 3):
        with suppress(reference.Unknown, reference.Unspecified):
            if written := grammar.literal(reference.evaluate(reference.parse(expression), scope)):
                yield f"{expression} == {written}"
                return


def generate(seed):
    """Each operator on each pair of types, each way of the grammar at the top, deeper expressions, and the forms."""
    random = Random(seed)
    generator = grammar.Generator(random)
    pairings = product(grammar.OPERANDS, grammar.OPERATORS, grammar.OPERANDS)
    conditions = [f"has({' '.join(pairing)})" for pairing in pairings]
    for type_name in VALUE_TYPES:
        for way in grammar.GRAMMAR[type_name]:
            for depth in (0, 1):
                conditions += probes(generator.filled(way, depth), random)
    for _ in range(100):
        conditions += probes(generator.expression(random.choice(VALUE_TYPES), 3), random)
    conditions += [generator.expression("condition", 3) for _ in range(150)]
    conditions += [generator.condition(random.randint(1, 2)) for _ in range(150)]
    return list({json.dumps(each): each for each in conditions}.values()), generator.used


def stage(folder, conditions):
    repo = Repo.init(folder)
    policy = {
        "documents": grammar.TYPES,
        "data": grammar.DATA,
        "define": grammar.DEFINITIONS,
        "severity": {"note.*": "off"},
        "rules": {f"r{number}": {"each": "note", "require": each} for number, each in enumerate(conditions)},
    }
    repo.commit({".socratic-gate/policy.json": json.dumps(policy), **grammar.BEFORE})
    repo.stage({**dict.fromkeys(grammar.BEFORE), **grammar.AFTER})
    return repo


def explained(repo):
    """Unlike `check`, `explain` lists the passes, and folds no unknown into another finding."""
    _, explanation = json_from(repo.path, "explain", "--now", NOW)
    return {(each["rule"], each["path"]): each["outcome"] for each in explanation["rules"]}


def cases_of(conditions, outcomes):
    return [
        Case(condition, path, expected_outcome(condition, scope), outcomes.get((f"r{number}", path), "skipped"))
        for number, condition in enumerate(conditions)
        for path, scope in SCOPES.items()
    ]


def disagreements(cases):
    # A rule that is let off in part is evaluated, and passes.
    agreed = [(case.expected, case.found) == ("skipped", "pass") or case.expected == case.found for case in cases]
    wrong = [case for case, agrees in zip(cases, agreed, strict=True) if not agrees and case.expected != "unspecified"]
    return sorted(wrong, key=lambda case: len(str(case.condition)))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    conditions, used = generate(seed=1)
    repo = stage(tmp_path_factory.mktemp("reference") / "repo", conditions)
    return SimpleNamespace(conditions=conditions, used=used, repo=repo, outcomes=explained(repo))


@pytest.fixture(scope="module")
def cases(run):
    return cases_of(run.conditions, run.outcomes)


def test_every_outcome_is_the_references(cases):
    assert disagreements(cases)[:5] == []


@pytest.mark.slow
def test_check_reports_the_same_outcomes(run):
    report = run.repo.check(now=NOW)
    reported = {(finding["rule"], finding["path"]): finding["outcome"] for finding in report["findings"]}
    assert reported.items() <= run.outcomes.items()
    assert {outcome for key, outcome in run.outcomes.items() if key not in reported} == {"pass", "unknown"}
    assert report["counts"]["pass"] == Counter(run.outcomes.values())["pass"]


def test_each_outcome_is_well_represented(cases):
    shares = {name: count / len(cases) for name, count in Counter(case.expected for case in cases).items()}
    assert min(shares["pass"], shares["fail"], shares["unknown"]) > 0.15
    assert shares["skipped"] > 0.004 and shares["unspecified"] < 0.03


def test_has_meets_both_absent_and_invalid_values(cases):
    def kinds(case):
        node = reference.parse(case.condition)
        if ast.unparse(getattr(node, "func", node)) == "has" and case.expected in ("fail", "unknown"):
            return getattr(reference.attempt(reference.evaluate, node.args[0], SCOPES[case.path]), "kinds", ())
        return ()

    counts = Counter(kind for case in cases if isinstance(case.condition, str) for kind in kinds(case))
    assert min(counts[reference.ABSENT], counts[reference.INVALID]) > 100


def test_the_whole_grammar_and_every_function_of_the_reference_are_used(run):
    assert {way for ways in grammar.GRAMMAR.values() for way in ways} == run.used
    assert set(reference.FUNCTIONS) == set(re.findall(r"(\w+)\(", json.dumps(run.conditions)))
