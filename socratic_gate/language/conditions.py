"""A value as a condition, and the ways in which that can be understood."""

from __future__ import annotations

from socratic_gate.evidence.facts import WORDS_FOR_NO, Datum
from socratic_gate.evidence.scope import Scope
from socratic_gate.language.functions import Ambiguity, function_of, unaliased
from socratic_gate.language.terms import (
    Comparison,
    Comprehension,
    Constant,
    Index,
    ListOf,
    Member,
    Name,
    Term,
    parts_of,
    write_term,
)
from socratic_gate.language.values import says_no, truthy

CONTENT_OR_KEY = "a key that has content", "a key that is there at all"


def holds(scope: Scope, term: Term, value: object) -> bool:
    """A term's value as a condition, by the scope's reading."""
    if value is True or value is False:
        return value
    if not truthy(value):
        return _EMPTY_AS_CONDITION.read(scope, term, False, value) is True
    ambiguity = _LIST_AS_CONDITION if isinstance(value, list) else _TEXT_AS_CONDITION
    return ambiguity.read(scope, term, True, value) is True


def _is_word_for_no(term: Term, value: object) -> bool:
    """A function such as `lower` or `text` gives new text, which no longer tells where it was read."""
    function = function_of(unaliased(term))
    is_converted = function is not None and function.returns == "text" and len(function.parameters) == 1
    return says_no(value) or (is_converted and str(value).lower() in WORDS_FOR_NO)


def _has_false_item(term: Term, items: list[object]) -> bool:
    match unaliased(term):
        case Comprehension(item, splices=False) | ListOf([item, *_]) if not _may_be_read_from_a_file(item):
            return any(each is False or each == [] for each in items)
    words = (*WORDS_FOR_NO, "true", "yes", "on", "1")
    are_conditions = all(type(item) is bool or (isinstance(item, str) and item.lower() in words) for item in items)
    return are_conditions and any(item is False or says_no(item) for item in items)


def _may_be_read_from_a_file(term: Term) -> bool:
    function = function_of(unaliased(term))
    gives_objects = function and function.returns in ("list of file", "list of line", "list of document")
    return not (term.is_condition or isinstance(term, Comparison) or gives_objects)


_TEXT_AS_CONDITION = Ambiguity(
    meanings=("any text that is not empty", "what the text says"),
    spellings=lambda term: (f"`has({write_term(term)})`", f'`lower({write_term(term)}) in ["true", "yes", "on", "1"]`'),
    arises_in=_may_be_read_from_a_file,
    other=lambda scope, term, truth, value: False if _is_word_for_no(term, value) else None,
    gives=False,
)
_LIST_AS_CONDITION = Ambiguity(
    meanings=("a list that is not empty", "items that all hold"),
    spellings=lambda term: (f"`len({write_term(term)}) > 0`", f"`all({write_term(term)})`"),
    arises_in=_may_be_read_from_a_file,
    other=lambda scope, term, truth, items: False if _has_false_item(term, items) else None,
    gives=False,
)


def holder_and_key(term: Term) -> tuple[Term, Term] | None:
    """If it may be a key in data. None of the language's own names is a mapping from data."""
    match unaliased(term):
        case Member(Name()) | Index(Name()):
            return None
        case Member(holder, name):
            return holder, Constant(name)
        case Index(holder, key):
            return holder, key
    return None


def asks_for_a_key(term: Term) -> bool:
    function = function_of(unaliased(term))
    return function.finds_keys if function else holder_and_key(term) is not None


def content_or_key(term: Term) -> tuple[str, str]:
    content = f"`has(get({write_term(term)}, {{}}))`"
    if terms := holder_and_key(term):
        return content, f"`{write_term(Comparison('in', terms[1], terms[0]))}`"
    return content, f"`{write_term(parts_of(unaliased(term))[-1])} in` before the mapping that holds it"


def is_empty_key(term: Term, value: object) -> bool:
    if not (isinstance(value, Datum) and value.is_empty_key and asks_for_a_key(term)):
        return False
    # The `value` of one of `items` is no key of the file's.
    return not isinstance(own := unaliased(term), Member) or own.name == value.route[1][-1]


_EMPTY_AS_CONDITION = Ambiguity(
    meanings=CONTENT_OR_KEY,
    spellings=content_or_key,
    arises_in=asks_for_a_key,
    other=lambda scope, term, truth, value: is_empty_key(term, value) or None,
    gives=True,
)
AS_CONDITION = _TEXT_AS_CONDITION, _LIST_AS_CONDITION, _EMPTY_AS_CONDITION
