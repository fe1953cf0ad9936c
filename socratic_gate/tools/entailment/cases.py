"""Grounds a structured case, `{entities, facts, rules, query}`, to formulas over atoms `predicate__entity`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import product

from socratic_gate.errors import GateError
from socratic_gate.structs import NamedTuple
from socratic_gate.tools.entailment.clauses import Formula

# Atoms and operators in one problem, after grounding.
MAX_SYMBOLS = 1_000_000
MAX_NAME = 128

# No `_` comes first, or `a_` of `b` and `a` of `_b` would be one atom.
_NAME = re.compile(r"[a-z][a-z0-9_]*")
_QUANTIFIER_KEYS = ("quantifier", "quantifiers", "forall", "for_all", "exists", "every", "some")
_ARGUMENT_KEYS = ("args", "arguments", "arity", "terms", "entities", "vars", "subject", "object", "entity2", "var2")


class RefusedProblem(GateError):
    """A problem that gets no answer. `reason` is the public name of the cause."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class _CaseLiteral(NamedTuple):
    predicate: str
    term: str
    is_variable: bool
    polarity: bool

    def formula(self, binding: Mapping[str, str]) -> Formula:
        atom = f"{self.predicate}__{binding[self.term] if self.is_variable else self.term}"
        return (atom,) if self.polarity else (atom, "~")


class _CaseRule(NamedTuple):
    body: list[_CaseLiteral]
    head: _CaseLiteral
    variables: list[str]

    def size(self, entities: int) -> int:
        symbols = sum(2 if literal.polarity else 3 for literal in [*self.body, self.head]) - 1
        # Two entities are past the limit long before the exponent is cut.
        return int(symbols * entities ** min(len(self.variables), 32))

    def instances(self, entities: Collection[str]) -> Iterator[Formula]:
        for chosen in product(*[entities] * len(self.variables)):
            binding = dict(zip(self.variables, chosen, strict=True))
            symbols = list(self.body[0].formula(binding))
            for literal in self.body[1:]:
                symbols += (*literal.formula(binding), "&")
            yield (*symbols, *self.head.formula(binding), "->")


def ground(case: object) -> tuple[list[Formula], Formula]:
    """The premises (the facts, then each rule for each entity) and the query. Raises Refusal."""
    case = _object(case, "the case")
    if "premises" in case:
        raise RefusedProblem("malformed_case", "a problem has either `premises` or `entities`, `facts` and `rules`")
    names = _list(case.get("entities"), "entities")
    entities = dict.fromkeys(_name(name, f"entities[{n}]") for n, name in enumerate(names))
    if not entities:
        raise RefusedProblem("empty_case", "the case has no entities")
    written_facts, written_rules = _list(case.get("facts", []), "facts"), _list(case.get("rules", []), "rules")
    facts = [_literal(fact, f"facts[{n}]", entities, ()) for n, fact in enumerate(written_facts)]
    rules = [_rule(rule, f"rules[{n}]", entities) for n, rule in enumerate(written_rules)]
    query = _literal(case.get("query"), "query", entities, ())
    if not facts and not rules:
        raise RefusedProblem("empty_case", "the case has no facts and no rules")
    check_size(len(facts) + sum(rule.size(len(entities)) for rule in rules))
    premises = [fact.formula({}) for fact in facts]
    for rule in rules:
        premises += rule.instances(entities)
    return premises, query.formula({})


def check_size(symbols: int) -> None:
    if symbols > MAX_SYMBOLS:
        raise RefusedProblem("too_large", f"the problem is past the limit of {MAX_SYMBOLS:,} atoms and operators")


def _rule(value: object, where: str, entities: Collection[str]) -> _CaseRule:
    rule = _object(value, where)
    _only(rule, where, ("if", "then"))
    conditions = _list(rule.get("if"), f"{where}.if")
    if not conditions:
        raise RefusedProblem("malformed_case", f"{where}.if is empty")
    body = [_literal(each, f"{where}.if[{n}]", entities, None) for n, each in enumerate(conditions)]
    variables = list(dict.fromkeys(literal.term for literal in body if literal.is_variable))
    return _CaseRule(body, _literal(rule.get("then"), f"{where}.then", entities, variables), variables)


def _literal(value: object, where: str, entities: Collection[str], bound: Collection[str] | None) -> _CaseLiteral:
    """`bound` holds the variables that may stand here; None where any may."""
    literal = _object(value, where)
    terms = [key for key in ("entity", "var") if key in literal]
    if any(key in literal for key in _ARGUMENT_KEYS) or any(isinstance(literal[key], list) for key in terms):
        raise RefusedProblem("unsupported_predicate_arity", f"{where}: a predicate takes one `entity` or one `var`")
    _only(literal, where, ("predicate", "entity", "var", "polarity"))
    if len(terms) != 1:
        raise RefusedProblem("malformed_case", f"{where} must have either `entity` or `var`")
    predicate = _name(literal.get("predicate"), f"{where}.predicate")
    term, is_variable = _name(literal[terms[0]], f"{where}.{terms[0]}"), "var" in literal
    if not is_variable and term not in entities:
        raise RefusedProblem("unknown_entity", f'{where}: "{term}" is not among the entities')
    if is_variable and bound is not None and term not in bound:
        raise RefusedProblem("unknown_variable", f'{where}: no `if` binds the variable "{term}"')
    polarity = literal.get("polarity", True)
    if not isinstance(polarity, bool):
        raise RefusedProblem("malformed_case", f"{where}.polarity must be true or false")
    return _CaseLiteral(predicate, term, is_variable, polarity)


def _object(value: object, where: str) -> dict[str, object]:
    if not isinstance(value, dict):
        raise RefusedProblem("malformed_case", f"{where} must be an object")
    for key in _QUANTIFIER_KEYS:
        if key in value:
            raise RefusedProblem(
                "unsupported_quantifier", f"{where} has `{key}`; only a rule's `var` ranges over entities"
            )
    return value


def _only(value: dict[str, object], where: str, keys: tuple[str, ...]) -> None:
    # A key such as `unless` or `negated` would change the meaning, so none but a label is passed over.
    for key in value:
        if key not in keys and key not in ("id", "text"):
            raise RefusedProblem(
                "malformed_case", f'{where} has the unknown key "{key[:40]}"; expected {", ".join(keys)}'
            )


def _list(value: object, where: str) -> list[object]:
    if not isinstance(value, list):
        raise RefusedProblem("malformed_case", f"{where} must be a list")
    return value


def _name(value: object, where: str) -> str:
    if not isinstance(value, str):
        raise RefusedProblem("malformed_case", f"{where} must be text")
    if not _NAME.fullmatch(value) or "__" in value:
        message = f'{where}: "{value[:40]}" is not a name: use a-z, 0-9 and single _, with a letter first'
        raise RefusedProblem("unsafe_symbol", message)
    if len(value) > MAX_NAME:
        raise RefusedProblem("too_large", f"{where} is past the limit of {MAX_NAME} characters")
    return value
