"""`prove --cases`: structured cases, refusals, encodings and totals."""

import json

import pytest
from repos import Repo, shared_data

from socratic_gate.tools.entailment.cases import ground
from socratic_gate.tools.entailment.formulas import parse_formula
from socratic_gate.tools.entailment.problems import answers


def fact(predicate="furry", entity="cat", **more):
    return {"predicate": predicate, "entity": entity, **more}


def of(predicate, var="x", **more):
    return {"predicate": predicate, "var": var, **more}


RULE = {"if": [of("furry")], "then": of("warm")}
CASE = {"id": "c", "entities": ["cat", "dog"], "facts": [fact()], "rules": [RULE], "query": fact("warm")}
PLAIN = {"id": "p", "premises": ["a", "a -> b"], "query": "b"}


def jsonl(*problems):
    return "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in problems)


def answer(*problems):
    return [each.fields for each in answers(jsonl(*problems).encode())]


def test_rules_are_grounded_for_every_entity_and_variable():
    rule = {"if": [of("a"), of("b", "y", polarity=False), fact("c")], "then": fact("d", "dog", polarity=False)}
    premises, query = ground({**CASE, "rules": [rule]})
    texts = [f"a__{x} & ~b__{y} & c__cat -> ~d__dog" for x in ("cat", "dog") for y in ("cat", "dog")]
    assert (premises, query) == ([parse_formula(text) for text in ["furry__cat", *texts]], ("warm__cat",))


def test_a_case_may_stand_under_the_key_case():
    plain, wrapped = answer(CASE, {"case": CASE})
    assert plain == wrapped and (plain["outcome"], plain["premises"]) == ("entailed", [0, 1])


REFUSED = {
    "unsupported_predicate_arity": [
        {**CASE, "facts": [{"predicate": "likes", "args": ["cat", "dog"]}]},
        {**CASE, "query": fact(entity=["cat", "dog"])},
        {**PLAIN, "query": "likes(cat, dog)"},
    ],
    "unsupported_quantifier": [
        {**CASE, "rules": [{**RULE, "quantifier": "exists"}]},
        {**PLAIN, "query": "forall x. furry(x)"},
    ],
    "unsafe_symbol": [
        *({**CASE, "entities": ["cat", name]} for name in ("Dog", "1st", "a__b", "a b", "é", "", "dog\n", "_b")),
        {**CASE, "query": fact("a|b")},
        {**PLAIN, "query": "1st"},
    ],
    "unknown_entity": [{**CASE, "query": fact(entity="cow")}],
    "unknown_variable": [{**CASE, "rules": [{**RULE, "then": of("warm", "y")}]}, {**CASE, "facts": [of("furry")]}],
    "malformed_case": [
        *("{", "[]", "null", "[" * 100_000, '{"id": ' + "9" * 5000 + "}", '{"query": "a", "query": "b"}'),
        *({**CASE, key: 3.5} for key in CASE),
        *({**PLAIN, key: [None]} for key in PLAIN),
        {**CASE, "facts": [fact(polarity="false")]},
        {**CASE, "facts": [fact(negated=True)]},
        {**CASE, "rules": [{**RULE, "if": []}]},
        {**CASE, "premises": []},
        {**PLAIN, "query": "a &"},
    ],
    "empty_case": [{}, {**CASE, "entities": []}, {**CASE, "facts": [], "rules": []}],
    "too_large": [
        {**PLAIN, "query": "~" * 2_000_000 + "a"},
        {**CASE, "rules": [{"if": [of("a", f"x{n}") for n in range(40)], "then": fact()}]},
    ],
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_bad_line_is_refused_by_name_and_the_rest_run(reason):
    *refused, last = answer(*REFUSED[reason], PLAIN)
    assert [(each["outcome"], each["reason"], each["line"]) for each in refused] == [
        ("refused", reason, n + 1) for n in range(len(REFUSED[reason]))
    ]
    assert last["outcome"] == "entailed"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_encodings_line_endings_and_blank_lines_change_nothing(encoding):
    data = jsonl("", PLAIN, " ", CASE, "{").replace("\n", "\r\n").encode(encoding)
    assert [each.fields for each in answers(data)] == answer("", PLAIN, "", CASE, "{")


def test_only_a_wrong_answer_fails_the_command(tmp_path):
    def prove(*problems):
        done = Repo(tmp_path).gate("prove", "--cases", "-", stdin=jsonl(*problems))
        return done.returncode, len(done.stdout.splitlines()), done.stderr

    assert prove(PLAIN, "{") == (0, 2, "")
    assert prove({**PLAIN, "gold": "entailed"}, "{") == (0, 2, "correct: 1, wrong: 0, refused: 1\n")
    assert prove({**CASE, "gold": "unknown"}, PLAIN) == (1, 2, "correct: 0, wrong: 1, refused: 0\n")


def test_a_missing_file_is_named(tmp_path):
    done = Repo(tmp_path).gate("prove", "--cases", "absent.jsonl")
    assert done.returncode == 2 and "absent.jsonl" in done.stderr


def test_another_process_and_hash_seed_give_the_same_lines(tmp_path):
    ring = [f"p{n} <-> ~(p{(n + 1) % 30} <-> p{(n * 7 + 3) % 30})" for n in range(30)]
    problems = [CASE, PLAIN, "{", *({"premises": ring[n:], "query": f"p{n} | q"} for n in range(10))]
    for seed in ("1", "2"):
        done = Repo(tmp_path).gate("prove", "--cases", "-", stdin=jsonl(*problems), env={"PYTHONHASHSEED": seed})
        assert [json.loads(line) for line in done.stdout.splitlines()] == answer(*problems)


def test_proofwriter():
    problems = [json.loads(line) for line in shared_data("proofwriter-dev.jsonl").read_text().splitlines()]
    cases = [{**each["case"], "gold": each["gold"]} for each in problems if "case" in each]
    assert (len(problems), len(cases)) == (600, 65)
    assert [each["outcome"] for each in answer(*problems, *cases)] == [each["gold"] for each in problems + cases]
