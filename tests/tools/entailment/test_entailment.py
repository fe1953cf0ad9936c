"""Entailment against a truth table, and on problems too big for one."""

import random
from collections import Counter
from functools import reduce
from itertools import combinations
from operator import and_

import pytest

from socratic_gate.logic.diagram import Diagram, TooLarge
from socratic_gate.tools.entailment.formulas import FormulaError, parse_formula
from socratic_gate.tools.entailment.problems import decide

ATOMS = "abcdefg"
ROWS = 1 << len(ATOMS)
# A truth table is a number with one bit for each row.
ALWAYS = (1 << ROWS) - 1
COLUMNS = {atom: sum(1 << row for row in range(ROWS) if row >> n & 1) for n, atom in enumerate(ATOMS)}


def solve(premises, query, **options):
    return decide([parse_formula(text) for text in premises], parse_formula(query), **options)


def formula(rng, depth):
    """Text and its truth table, built side by side so that the table owes nothing to the parser."""
    if depth == 0:
        if rng.random() < 0.02:
            return rng.choice([("true", ALWAYS), ("false", 0)])
        atom = rng.choice(ATOMS)
        return rng.choice([(atom, COLUMNS[atom]), (f"~{atom}", ALWAYS ^ COLUMNS[atom])])
    (left, a), (right, b) = formula(rng, depth - 1), formula(rng, rng.randrange(depth))
    op, table = rng.choice([("&", a & b), ("|", a | b), ("->", (ALWAYS ^ a) | b), ("<->", ALWAYS ^ a ^ b)])
    return (f"~({left} {op} {right})", ALWAYS ^ table) if rng.random() < 0.15 else (f"({left} {op} {right})", table)


def expected(tables, query):
    rows = reduce(and_, tables, ALWAYS)
    if not rows:
        return "inconsistent"
    return "entailed" if not rows & ~query else "refuted" if not rows & query else "unknown"


def agree(premises, query, **options):
    result = solve([text for text, _ in premises], query[0], **options)
    tables = [table for _, table in premises]
    assert result.outcome == expected(tables, query[1]), (premises, query)
    if result.outcome == "unknown":
        for side, value in (("query_true", 1), ("query_false", 0)):
            row = sum(1 << ATOMS.index(atom) for atom, true in result.models[side].items() if true)
            assert all(table >> row & 1 for table in tables) and query[1] >> row & 1 == value
    else:
        assert expected([tables[n] for n in result.premises], query[1]) == result.outcome
    return result.outcome


def test_ten_thousand_problems_agree_with_a_truth_table():
    rng, seen = random.Random(7), Counter()
    for n in range(10_000):
        premises = [formula(rng, rng.randrange(4)) for _ in range(rng.randrange(6))]
        # A quarter go straight to the diagram, and a quarter get there after a guess has failed.
        seen[agree(premises, formula(rng, rng.randrange(3)), **[{}, {}, {"patience": 0}, {"patience": 1}][n % 4])] += 1
    assert len(seen) == 4 and min(seen.values()) > 500


@pytest.mark.parametrize("patience", [0, 2, 100])
def test_problems_with_many_dead_ends_agree_too(patience):
    rng = random.Random(patience)
    for _ in range(200):
        clauses = [[formula(rng, 0) for _ in range(3)] for _ in range(rng.randrange(20, 45))]
        premises = [(f"{a} | {b} | {c}", x | y | z) for (a, x), (b, y), (c, z) in clauses]
        agree(premises, formula(rng, 1), patience=patience)


def test_only_the_premises_on_the_way_are_named():
    assert solve(["x", "a", "x -> y", "a -> b", "b -> z", "b -> c"], "c")[:2] == ("entailed", [1, 3, 5])
    assert solve(["x", "a <-> b", "y | z", "a <-> ~b"], "x", patience=0)[:2] == ("inconsistent", [1, 3])


def test_the_hash_follows_the_problem_and_not_its_spacing():
    assert solve(["a", "a->b"], "b").trace_hash == solve(["(a)", "a -> (b)"], " b").trace_hash
    assert solve(["a", "a -> b"], "b").trace_hash != solve(["a", "a -> c"], "c").trace_hash


@pytest.mark.parametrize("patience", [0, 100])
def test_a_shuffled_chain_with_no_fact_to_start_from(patience):
    chain = [f"p{n} <-> p{n + 1}" for n in range(2000)]
    random.Random(1).shuffle(chain)
    result = solve(chain, "p0 <-> p2000", patience=patience)
    assert (result.outcome, len(result.premises)) == ("entailed", 2000)


def test_tangled_horn_rules_need_no_diagram():
    rng = random.Random(2)
    rules = [[rng.randrange(1000) for _ in range(3)] for _ in range(4000)]
    known = set(range(40))
    while new := {c for a, b, c in rules if a in known and b in known} - known:
        known |= new
    premises = [f"p{n}" for n in range(40)] + [f"p{a} & p{b} -> p{c}" for a, b, c in rules]
    assert solve(premises, f"p{max(known)}", limit=0).outcome == "entailed"
    assert solve(premises, f"p{max(set(range(1000)) - known)}", limit=0).outcome == "unknown"


def test_the_order_of_variables_comes_from_the_structure():
    names = " | ".join(f"{letter}{n}" for letter in "xy" for n in range(40))
    pairs = [f"x{n} <-> y{n}" for n in range(40)]
    assert solve([names, *pairs], "x0 -> y0", patience=0, limit=50_000).outcome == "entailed"


def test_a_diagram_past_the_limit_is_refused():
    pigeons = [" | ".join(f"p{p}_{h}" for h in range(7)) for p in range(8)]
    pigeons += [f"~(p{p}_{h} & p{q}_{h})" for h in range(7) for p, q in combinations(range(8), 2)]
    assert solve(pigeons, "q", patience=10).outcome == "inconsistent"
    with pytest.raises(TooLarge, match="1,000 nodes"):
        solve(pigeons, "q", patience=10, limit=1000)


@pytest.mark.parametrize(
    "text",
    [
        "(" * 20_000 + "a" + ")" * 20_000,
        "~" * 20_000 + "a",
        " & ".join(f"p{n}" for n in range(10_000)) + " & a",
        "b & (" + "b -> " * 10_000 + "a)",
        "a & (b | (" * 3000 + "a" + "))" * 3000,
    ],
    ids=["brackets", "negations", "conjunction", "implications", "alternation"],
)
def test_deep_and_long_formulas(text):
    assert solve([text], "a").outcome == "entailed"


def test_a_diagram_deeper_than_the_call_stack():
    diagram = Diagram()
    every = diagram.all([diagram.variable(n) for n in range(20_000)])
    assert diagram.negation(diagram.negation(every)) == every


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("~a & b | c -> d <-> e", "((((~a) & b) | c) -> d) <-> e"),
        ("a <-> b -> c | d & ~e", "a <-> (b -> (c | (d & (~e))))"),
        ("a -> b -> c", "a -> (b -> c)"),
    ],
)
def test_precedence(text, meaning):
    assert parse_formula(text) == parse_formula(meaning)


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ("", 1, 1, "the formula ends"),
        ("a &\n  | b", 2, 3, 'expected an atom, not "|"'),
        ("a & (b | (c)", 1, 5, "never closed"),
        ("a)", 1, 2, "closes nothing"),
        ("a => b", 1, 3, 'not "="'),
        ("a b", 1, 3, 'not "b"'),
    ],
)
def test_a_mistake_has_a_place(text, line, column, words):
    with pytest.raises(FormulaError) as caught:
        parse_formula(text)
    assert (caught.value.line, caught.value.column) == (line, column) and words in caught.value.message
