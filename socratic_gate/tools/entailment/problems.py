"""Answers a file of entailment problems, one JSON object a line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

from socratic_gate.logic.diagram import MAX_NODES, TooLarge
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.decoding import decode, split_lines
from socratic_gate.tools.entailment.cases import MAX_SYMBOLS, RefusedProblem, check_size, ground
from socratic_gate.tools.entailment.clauses import Clauses, Formula
from socratic_gate.tools.entailment.elimination import Contradiction
from socratic_gate.tools.entailment.formulas import FormulaError, parse_formula
from socratic_gate.tools.entailment.solver import PATIENCE, Solver

MAX_LINE = 20_000_000


class Entailment(NamedTuple):
    # entailed, refuted, unknown or inconsistent
    outcome: str
    # The places, from 0, of premises that give the same outcome by themselves. Empty for unknown.
    premises: list[int]
    # For unknown: a value for every atom under "query_true", and another under "query_false".
    models: dict[str, dict[str, bool]] | None
    trace_hash: str


def decide(premises: Sequence[Formula], query: Formula, limit: int = MAX_NODES, patience: int = PATIENCE) -> Entailment:
    """Raises TooLarge past `limit` nodes. With no `patience`, all that propagation leaves goes to the diagram."""
    problem = Clauses()
    for place, premise in enumerate(premises):
        problem.assume(premise, place)
    asked = problem.literal(query)
    solver = Solver(problem, limit, patience)

    outcome, models = "inconsistent", None
    used: list[int] = []
    try:
        first = solver.model()
        # One model shows one answer to be possible, so only the other is left to look for.
        holds = (abs(asked) in first) == (asked > 0)
        outcome = "entailed" if holds else "refuted"
        second = solver.model_with(-asked if holds else asked, first)
    except Contradiction as found:
        used = sorted({problem.premises[clause] for clause in found.clauses if clause in problem.premises})
    else:
        outcome, atoms = "unknown", sorted(problem.atoms.items())
        sides = {"query_true": first if holds else second, "query_false": second if holds else first}
        models = {side: {atom: number in model for atom, number in atoms} for side, model in sides.items()}
    trace = [outcome, " ".join(map(str, used)), *map(" ".join, [query, *premises])]
    return Entailment(outcome, used, models, trace_hash(trace))


def trace_hash(lines: Iterable[str]) -> str:
    return sha256("\n".join(lines).encode("utf-8", "surrogatepass")).hexdigest()


class AnsweredProblem(NamedTuple):
    fields: dict[str, object]
    # The outcome that the line expects, if it names one.
    gold: object


def answers(data: bytes) -> Iterator[AnsweredProblem]:
    for number, line in enumerate(split_lines(decode(data)), 1):
        # Files that were joined keep each one's BOM.
        if text := line.lstrip("\ufeff").strip():
            yield _answer(text, number)


def _answer(text: str, line: int) -> AnsweredProblem:
    name = gold = None
    try:
        problem = _read(text)
        gold = problem.get("gold")
        name = _id_of(problem)
        result = decide(*_formulas(problem))
    except (RefusedProblem, TooLarge) as cause:
        reason = cause.reason if isinstance(cause, RefusedProblem) else "too_large"
        fields = {"id": name, "outcome": "refused", "reason": reason, "trace_hash": trace_hash([reason, text])}
        return AnsweredProblem({**fields, "line": line, "detail": str(cause)}, gold)
    fields = {"id": name, "outcome": result.outcome, "reason": None, "trace_hash": result.trace_hash}
    grounds = {"models": result.models} if result.models else {"premises": result.premises}
    return AnsweredProblem({**fields, **grounds}, gold)


def _read(text: str) -> dict[str, object]:
    if len(text) > MAX_LINE:
        raise RefusedProblem("too_large", f"the line is past the limit of {MAX_LINE:,} characters")
    try:
        problem = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise RefusedProblem("malformed_case", f"not JSON at column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise RefusedProblem("malformed_case", "the JSON is nested too deeply, or holds too long a number") from None
    if not isinstance(problem, dict):
        raise RefusedProblem("malformed_case", "a problem must be a JSON object")
    return problem


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    values = {}
    for key, value in pairs:
        if key in values:
            raise RefusedProblem("malformed_case", f'the key "{key[:40]}" is given twice')
        values[key] = value
    return values


def _id_of(problem: dict[str, object]) -> str | int | None:
    case = problem.get("case")
    name = problem.get("id", case.get("id") if isinstance(case, dict) else None)
    if name is None or isinstance(name, str | int):
        return name
    raise RefusedProblem("malformed_case", "id must be text or a whole number")


def _formulas(problem: dict[str, object]) -> tuple[list[Formula], Formula]:
    if problem.keys() <= {"id", "gold"}:
        raise RefusedProblem("empty_case", "the line holds no problem")
    if not problem.keys().isdisjoint(("entities", "facts", "rules")):
        return ground(problem)
    if "case" in problem and "premises" not in problem:
        return ground(problem["case"])
    written = problem.get("premises")
    if not isinstance(written, list):
        raise RefusedProblem("malformed_case", "premises must be a list of formulas")
    query = _formula(problem.get("query"), "query")
    premises, symbols = [], len(query)
    for place, text in enumerate(written):
        premises.append(_formula(text, f"premises[{place}]"))
        symbols += len(premises[-1])
        check_size(symbols)
    return premises, query


def _formula(text: object, where: str) -> Formula:
    if not isinstance(text, str):
        raise RefusedProblem("malformed_case", f"{where} must be a formula, as text")
    if len(text) > MAX_SYMBOLS:
        # Counting is far quicker than parsing.
        check_size(sum(map(text.count, "~&|>(")))
    try:
        return parse_formula(text)
    except FormulaError as error:
        raise RefusedProblem(error.reason, f"{where}:{error.line}:{error.column}: {error.message}") from None
