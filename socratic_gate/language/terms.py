"""The forms that a checked expression is made of."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Literal, assert_never

from socratic_gate.logic.tree import Sign
from socratic_gate.structs import NOWHERE, Span, Struct, replace


class _TermBase(Struct, kw_only=True):
    # Where it is written in its policy file. Two terms are equal wherever they stand.
    span: Span = NOWHERE
    # Whether it is known to be a file, a path or a list of those.
    is_path: bool = False
    # Whether it is known, before any value is, to be true or false.
    is_condition: bool = False

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(getattr(self, name)) for name in self._positional)})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)


class Constant(_TermBase):
    value: object
    # Such as "data.limit", if it was taken from the policy's `data`.
    name: str = ""


class ListOf(_TermBase):
    items: list[Term]


class MappingOf(_TermBase):
    keys: list[Term]
    values: list[Term]


class Name(_TermBase):
    """One of the language's own names, such as `file`."""

    name: str


class Variable(_TermBase):
    """Its name may end in primes, which keep it apart from another that is written the same."""

    name: str


class Alias(_TermBase):
    """A value that the policy names, under `let` or `define`."""

    name: str
    value: Term


class Member(_TermBase):
    owner: Term
    name: str


class Index(_TermBase):
    owner: Term
    index: Term


class Slice(_TermBase):
    """An end that is left out is the constant None."""

    owner: Term
    start: Term
    stop: Term


class Comparison(_TermBase):
    sign: Sign
    left: Term
    right: Term


class Arithmetic(_TermBase):
    sign: Literal["+", "-", "*", "/"]
    left: Term
    right: Term


class Logic(_TermBase):
    """`and`, `or` or `not` where a value is wanted, such as inside a comparison."""

    op: Literal["and", "or", "not"]
    parts: list[Term]


class Conditional(_TermBase):
    then: Term
    test: Term
    otherwise: Term


class Comprehension(_TermBase):
    """With `splices`, each item is a list, as the second `for` of a comprehension gives."""

    item: Term
    variable: str
    source: Term
    tests: list[Term]
    splices: bool


class Quantified(_TermBase):
    """`all`, whose `op` is "and", or `any`, where a value is wanted."""

    op: Literal["and", "or"]
    body: Term
    variable: str
    source: Term


class Call(_TermBase):
    name: str
    arguments: list[Term]
    keywords: dict[str, Term]


class PredicateCall(_TermBase):
    """A call of a native predicate, or of a plugin's."""

    name: str
    arguments: list[Term]
    keywords: dict[str, Term]


Term = (
    Constant
    | ListOf
    | MappingOf
    | Name
    | Alias
    | Variable
    | Member
    | Index
    | Slice
    | Comparison
    | Arithmetic
    | Logic
    | Conditional
    | Comprehension
    | Quantified
    | Call
    | PredicateCall
)


def with_parts(term: Term, change: Callable[[Term], Term]) -> Term:
    """The term with `change` applied to each term directly inside it, in the order in which they are written."""

    def changed(field: object) -> object:
        if isinstance(field, list):
            return list(map(change, field))
        if isinstance(field, dict):
            return {keyword: change(each) for keyword, each in field.items()}
        return change(field) if isinstance(field, Term) else field

    if not parts_of(term):
        return term
    return replace(term, **{name: changed(getattr(term, name)) for name in term.__match_args__})


def parts_of(term: Term) -> list[Term]:
    """The terms directly inside a term."""
    match term:
        case Constant() | Name() | Variable():
            return []
        case ListOf(parts) | Logic(_, parts):
            return parts
        case MappingOf(keys, values):
            return [*keys, *values]
        case Member(owner) | Alias(_, owner):
            return [owner]
        case Conditional(then, test, otherwise):
            return [then, test, otherwise]
        case Comprehension(item, _, source, tests):
            return [item, source, *tests]
        case Quantified(_, body, _, source):
            return [body, source]
        case Index(owner, index):
            return [owner, index]
        case Slice(owner, start, stop):
            return [owner, start, stop]
        case Comparison(_, left, right) | Arithmetic(_, left, right):
            return [left, right]
        case Call(_, arguments, keywords) | PredicateCall(_, arguments, keywords):
            return [*arguments, *keywords.values()]
    assert_never(term)


def walk(term: Term) -> Iterator[Term]:
    """The term and all that is inside it, in the order in which they are written."""
    waiting = [term]
    while waiting:
        term = waiting.pop()
        yield term
        waiting += reversed(parts_of(term))


def field_named(term: Term) -> str | None:
    """The field of the subject's own document that the term is, if it is one."""
    match term:
        case Member(Name("doc"), name):
            return name
    return None


def constant_texts(terms: list[Term]) -> list[str] | None:
    """The texts that some arguments spell out, with lists spliced in; None unless all are constants."""
    values = [term.value for term in terms if isinstance(term, Constant)]
    if len(values) < len(terms):
        return None
    return [str(item) for value in values for item in (value if isinstance(value, list) else [value])]


def written_out(term: Term) -> object:
    """As much of a value as the policy spells out, with None for any part that it works out."""
    match term:
        case Constant(value):
            return value
        case Alias(_, named):
            return written_out(named)
        case ListOf(items):
            return list(map(written_out, items))
        case MappingOf(keys, values):
            return {str(written_out(key)): written_out(value) for key, value in zip(keys, values, strict=True)}
    return None


def write_term(term: Term) -> str:
    """The term as an expression."""
    match term:
        case Constant(value, name):
            return name or ("" if value is None else json.dumps(value, ensure_ascii=False).replace("\\\\", "\\"))
        case Name(name) | Variable(name) | Alias(name):
            return name.rstrip("'")
        case MappingOf(keys, values):
            pairs = (f"{write_term(key)}: {write_term(value)}" for key, value in zip(keys, values, strict=True))
            return f"{{{', '.join(pairs)}}}"
        case Conditional(then, test, otherwise):
            return f"{_operand(then)} if {write_term(test)} else {_operand(otherwise)}"
        case Comprehension():
            item, clauses = _clauses(term)
            return f"[{write_term(item)}{clauses}]"
        case Quantified(op, body, variable, source):
            clause = f"for {write_term(Variable(variable))} in {_operand(source)}"
            return f"{'all' if op == 'and' else 'any'}({write_term(body)} {clause})"
        case ListOf(items):
            return f"[{', '.join(map(write_term, items))}]"
        case Member(owner, name):
            return f"{_operand(owner)}.{name}" if name.isidentifier() else f'{_operand(owner)}["{name}"]'
        case Index(owner, index):
            return f"{_operand(owner)}[{write_term(index)}]"
        case Slice(owner, start, stop):
            return f"{_operand(owner)}[{write_term(start)}:{write_term(stop)}]"
        case Comparison(sign, left, right) | Arithmetic(sign, left, right):
            binds_first = isinstance(left, Arithmetic) and (sign not in "*/" or left.sign in "*/")
            return f"{write_term(left) if binds_first else _operand(left)} {sign} {_operand(right)}"
        case Logic(op, parts):
            return f"not {_operand(parts[0])}" if op == "not" else f" {op} ".join(map(_operand, parts))
        case Call(name, arguments, keywords) | PredicateCall(name, arguments, keywords):
            named = [f"{keyword}={write_term(value)}" for keyword, value in keywords.items()]
            return f"{name}({', '.join([*map(write_term, arguments), *named])})"
    assert_never(term)


def _clauses(term: Comprehension) -> tuple[Term, str]:
    """What a comprehension gives, and all that is written after that."""
    tests = "".join(f" if {write_term(test)}" for test in term.tests)
    item, inner = _clauses(term.item) if term.splices and isinstance(term.item, Comprehension) else (term.item, "")
    return item, f" for {write_term(Variable(term.variable))} in {_operand(term.source)}{tests}{inner}"


def _operand(term: Term) -> str:
    is_loose = isinstance(term, Comparison | Arithmetic | Logic | Conditional)
    return f"({write_term(term)})" if is_loose else write_term(term)
