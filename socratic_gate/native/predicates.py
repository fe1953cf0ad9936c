"""socratic-engine's built-in predicates. Each gives a certified truth and its evidence, or raises Unknown."""

from __future__ import annotations

import json
import math
import operator
from collections.abc import Callable, Collection, Mapping
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from socratic_gate.errors import TextError, nearest
from socratic_gate.evidence.facts import CanonRecord
from socratic_gate.evidence.settings import Settings
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.tree import Sign
from socratic_gate.reads import Reads
from socratic_gate.structs import Struct
from socratic_gate.syntax.regex import compile_regex

if TYPE_CHECKING:
    from socratic_gate.evidence.canon.sources import Canon

BuiltinAnswer = tuple[bool, dict[str, object]]
F = TypeVar("F", bound=Callable[..., BuiltinAnswer])


class Loose(str):
    """A document's untyped text. A native tree has no way to declare types, so it equals what it spells."""

    __hash__ = str.__hash__

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __eq__(self, other: object) -> bool:
        if isinstance(other, bool):
            return self.lower() == str(other).lower()
        if isinstance(other, int | float):
            return _as_float(self) == other
        return str.__eq__(self, other)


class Builtin(Struct):
    call: Callable[..., BuiltinAnswer]
    least: int
    most: int
    about: str
    # What it is given before its arguments. The context is the mapping that it looks into.
    takes: Literal["", "context", "canon"] = ""
    # What would make it false, and what would make it true. {0} and {1} are its arguments, and {quoted} the last.
    remedy: tuple[str, str] | None = None
    # The comparison that it makes of its two arguments, if it is one.
    sign: Sign | None = None
    # Whether its first argument may be the value itself, rather than a key of the context.
    takes_a_value: bool = False
    # The keys of the context that it reads without being told to.
    own_keys: tuple[str, ...] = ()
    # How it is easily misread, for `lint`.
    caution: str = ""


BUILTINS: dict[str, Builtin] = {}


def builtin(
    name: str,
    least: int,
    most: int,
    about: str,
    takes: Literal["", "context", "canon"] = "",
    *,
    remedy: tuple[str, str] | None = None,
    sign: Sign | None = None,
    takes_a_value: bool = False,
    own_keys: tuple[str, ...] = (),
    caution: str = "",
) -> Callable[[F], F]:
    def define(call: F) -> F:
        BUILTINS[name] = Builtin(call, least, most, about, takes, remedy, sign, takes_a_value, own_keys, caution)
        return call

    return define


def predicate_reads(name: str) -> Reads:
    if name not in BUILTINS:
        return Reads(plugin=True, any_file=True)
    return Reads(canon=BUILTINS[name].takes == "canon")


def check_call(name: str, count: int, settings: Settings | None) -> None:
    """`settings` are the policy's, or None for a tree on its own."""
    builtin = BUILTINS.get(name)
    if builtin is None:
        return
    if settings is not None and builtin.takes == "canon" and not settings.canon:
        raise TextError(f"{name} needs canon, and the policy names none", hint="add a source under `canon`")
    takes_context = builtin.takes == "context"
    if takes_context and settings is None:
        # Outside a policy, a wrong count only makes such a predicate unknown.
        return
    most = builtin.most + 1 if takes_context else builtin.most
    if not builtin.least <= count <= most:
        raise TextError(f"wrong number of arguments for {name}", hint=f"write {name}{builtin.about.partition(':')[0]}")


def check_keywords(name: str, positional: int, keywords: Collection[str]) -> None:
    builtin = BUILTINS.get(name)
    if builtin is None:
        return
    code = builtin.call.__code__
    unfilled = code.co_varnames[positional + 1 if builtin.takes else positional : code.co_argcount]
    valid = ("_context",) if builtin.takes == "context" else unfilled
    for keyword in keywords:
        if keyword not in valid:
            hint = nearest(keyword, unfilled) if valid == unfilled and valid else "give each argument once, in `args`"
            raise TextError(f'{name} takes no keyword "{keyword}" here', hint=hint)


def _type_test(name: str, about: str, fails: str, holds: str) -> Callable[[F], F]:
    remedy = f"use a {{0}} that {fails} {{1}}", f"use a {{0}} that {holds} {{1}}"
    return builtin(name, 2, 2, about, remedy=remedy, takes_a_value=True)


def _known(type_: str) -> str:
    if not type_:
        raise Unknown("absent", "the document has no type")
    return type_


@_type_test(
    "type_glob",
    "(type, patterns): the type matches one of the shell patterns, separated by `|`.",
    "does not match",
    "matches",
)
def _type_glob(type_: str, pattern: str) -> BuiltinAnswer:
    name = _known(type_)
    matched = any(part and fnmatchcase(name, part) for part in map(str.strip, pattern.split("|")))
    return matched, {"type": type_, "pattern": pattern}


@_type_test("type_prefix", "(type, prefix): the type starts with the prefix.", "does not start with", "starts with")
def _type_prefix(type_: str, prefix: str) -> BuiltinAnswer:
    return _known(type_).startswith(prefix), {"type": type_, "prefix": prefix}


@_type_test("type_regex", "(type, regex): the regular expression is found in the type.", "does not match", "matches")
def _type_regex(type_: str, pattern: str) -> BuiltinAnswer:
    name = _known(type_)
    return compile_regex(pattern).test(name), {"type": type_, "pattern": pattern}


@_type_test("type_has", "(type, text): the type holds the text.", "does not contain", "contains")
def _type_has(type_: str, token: str) -> BuiltinAnswer:
    return token in _known(type_), {"type": type_, "token": token}


@builtin(
    "doc_has_status",
    1,
    1,
    "([doc,] status): it is among the document's `statuses`.",
    "context",
    remedy=("remove the status {0}", "give the document the status {0}"),
    own_keys=("statuses",),
)
def _doc_has_status(doc: Mapping[str, Any], status: object) -> BuiltinAnswer:
    statuses = doc.get("statuses", [])
    return status in statuses, {"statuses": statuses, "status": status}


@builtin(
    "ctx_has",
    1,
    1,
    "([context,] key): true if the key has a value, and otherwise unknown.",
    "context",
    remedy=("remove {0}", "add {0}"),
)
def _ctx_has(context: Mapping[str, object], key: str) -> BuiltinAnswer:
    if context.get(key) in (None, ""):
        raise Unknown("absent", f"the context has no {key}")
    return True, {"key": key}


@builtin(
    "ctx_not_has", 1, 1, "([context,] key): the key is missing or empty.", "context", remedy=("add {0}", "remove {0}")
)
def _ctx_not_has(context: Mapping[str, object], key: str) -> BuiltinAnswer:
    value = context.get(key)
    return value in (None, ""), {"key": key, "value": value}


def _value(context: Mapping[str, object], key: str) -> Any:
    try:
        return context[key]
    except KeyError:
        raise Unknown("absent", f"the context has no {key}") from None


@builtin("ctx_equals", 2, 2, "([context,] key, value): the key has that value.", "context", sign="==")
def _ctx_equals(context: Mapping[str, object], key: str, expected: object) -> BuiltinAnswer:
    actual = _value(context, key)
    return bool(actual == expected), {"key": key, "expected": expected, "actual": actual}


@builtin(
    "ctx_contains",
    2,
    2,
    "([context,] key, part): the key's text or list holds the part.",
    "context",
    remedy=("remove {quoted} from {0}", "add {quoted} to {0}"),
)
def _ctx_contains(context: Mapping[str, object], key: str, part: object) -> BuiltinAnswer:
    actual = _value(context, key)
    searchable = isinstance(actual, list | tuple) or (isinstance(actual, str) and isinstance(part, str))
    return searchable and part in actual, {"key": key, "searched": part, "actual": actual}


def _as_float(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    # Every comparison with NaN is false, so its negation would pass.
    return None if math.isnan(number) else number


def _comparison(name: str, sign: Sign, test: Callable[[float, float], bool], words: str) -> None:
    about = f"([context,] key or number, threshold): the number is {words} the threshold."

    @builtin(name, 2, 2, about, "context", sign=sign, takes_a_value=True)
    def compare(context: Mapping[str, object], value: Any, threshold: object) -> BuiltinAnswer:
        # Text names a key, unless it is a document's and spells a number.
        if type(value) is str or (isinstance(value, str) and _as_float(value) is None):
            value = _value(context, value)
        left, right = _as_float(value), _as_float(threshold)
        if left is None or right is None:
            raise Unknown("invalid", f"{(value if left is None else threshold)!r:.80} is not a number")
        return test(left, right), {"value": left, "threshold": right}


_comparison("gt", ">", operator.gt, "above")
_comparison("gte", ">=", operator.ge, "at or above")
_comparison("lt", "<", operator.lt, "below")
_comparison("lte", "<=", operator.le, "at or below")
_comparison("eq", "==", operator.eq, "equal to")


def _trend(name: str, sign: int, words: str) -> None:
    @builtin(name, 1, 2, f"(series, [min_delta]): it {words}, and never turns back by over a third of its range.")
    def trend(series: object, min_delta: float = 0.0) -> BuiltinAnswer:
        numbers = [_as_float(item) for item in series] if isinstance(series, list | tuple) else []
        points = [sign * number for number in numbers if number is not None]
        if len(points) < 2 or len(points) < len(numbers):
            raise Unknown("invalid", "a trend needs a list of two or more numbers")
        gain, slack = points[-1] - points[0], (max(points) - min(points)) / 3
        steady = all(after >= before - slack for before, after in pairwise(points))
        return gain >= min_delta and gain != 0 and steady, {"series": numbers}


_trend("trend_up", 1, "rises by at least min_delta")
_trend("trend_down", -1, "falls by at least min_delta")


@builtin("feedback_loop", 2, 2, "(graph, node): a path through other nodes leads from the node back to it.")
def _feedback_loop(topology: object, target: str) -> BuiltinAnswer:
    if not isinstance(topology, Mapping) or not isinstance(target, str) or target not in topology:
        raise Unknown("invalid", f"the graph has no node {target}")

    def after(node: object) -> list[object]:
        following = topology.get(node)
        return list(following) if isinstance(following, list | tuple | set) else []

    waiting = [node for node in after(target) if node != target]
    seen = set(waiting)
    while waiting and target not in seen:
        new = set(after(waiting.pop())) - seen
        seen |= new
        waiting += new
    return target in seen, {"target": target}


def _mapping(given: object, what: str) -> Mapping[str, object]:
    try:
        found = json.loads(given) if isinstance(given, str) else {} if given is None else given
    except ValueError:
        found = None
    if not isinstance(found, Mapping):
        raise Unknown("invalid", f"the {what} is not a mapping")
    return found


def _records(canon: Canon, domain: str, filter_arg: object, *fields: str) -> list[CanonRecord]:
    from socratic_gate.evidence.canon.sources import describe

    filter = _mapping(filter_arg, "filter")
    records = canon.query(domain, filter)
    if not records:
        raise Unknown("absent", f"canon has no {describe(domain, filter)}", None, "add that record to canon")
    for field in fields:
        if any(field not in record for record in records):
            raise Unknown("absent", f"a {domain} record in canon has no {field}", None, f"record {field} in canon")
    return records


@builtin("canon_query", 1, 2, "(domain, [filter]): true if canon has such a record, and otherwise unknown.", "canon")
def _canon_query(canon: Canon, domain: str, filter_arg: object = None) -> BuiltinAnswer:
    return True, {"domain": domain, "count": len(_records(canon, domain, filter_arg))}


@builtin("canon_matches", 3, 3, "(domain, filter, expected): every such record has the expected values.", "canon")
def _canon_matches(canon: Canon, domain: str, filter_arg: object, expected_arg: object) -> BuiltinAnswer:
    expected = _mapping(expected_arg, "expected value")
    records = _records(canon, domain, filter_arg, *expected)
    matches = all(record[key] == value for record in records for key, value in expected.items())
    return matches, {"domain": domain, "expected": expected, "records": records}


@builtin("canon_field_equals", 4, 4, "(domain, filter, field, value): every such record has that value.", "canon")
def _canon_field_equals(canon: Canon, domain: str, filter_arg: object, field: str, expected: object) -> BuiltinAnswer:
    found = [record[field] for record in _records(canon, domain, filter_arg, field)]
    return all(each == expected for each in found), {"field": field, "expected": expected, "values": found}


@builtin(
    "canon_drift",
    4,
    4,
    "(domain, filter, declared, observed): true if there is *no* drift.",
    "canon",
    caution="canon_drift is true when there is *no* drift; canon_drifted() says it the other way round",
)
def _canon_drift(
    canon: Canon, domain: str, filter_arg: object, declared_field: str, observed_field: str
) -> BuiltinAnswer:
    records = _records(canon, domain, filter_arg, declared_field, observed_field)
    drift = [record for record in records if record[declared_field] != record[observed_field]]
    return not drift, {"domain": domain, "drift": drift}
