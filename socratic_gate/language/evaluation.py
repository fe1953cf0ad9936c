"""Terms to Python closures, which are made once and run for each subject."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import assert_never

from socratic_gate.errors import TextError
from socratic_gate.evidence.documents.catalog import WatchedSnapshot
from socratic_gate.evidence.facts import Datum, Fact, InScope
from socratic_gate.evidence.files import File
from socratic_gate.evidence.plain import as_text, json_list, json_mapping, refuse_unknowns
from socratic_gate.evidence.scope import KnownValue, Scope
from socratic_gate.evidence.unknown import Unknown, never_absent
from socratic_gate.language import values
from socratic_gate.language.ambiguities import IN_COMPARISON, KEY_OR_PATH, dotted_member, holds
from socratic_gate.language.functions import FUNCTIONS, Ambiguity, Function, function_of
from socratic_gate.language.terms import (
    Alias,
    Arithmetic,
    Call,
    Comparison,
    Comprehension,
    Conditional,
    Constant,
    Index,
    ListOf,
    Logic,
    MappingOf,
    Member,
    Name,
    PredicateCall,
    Quantified,
    Slice,
    Term,
    Variable,
    walk,
)
from socratic_gate.logic.tree import Truth, combine
from socratic_gate.reads import Reads
from socratic_gate.structs import Struct
from socratic_gate.syntax.formats import field_key

Getter = Callable[[Scope], object]

MOST_STEPS = 500_000
_IN_OPERATORS: dict[type, Sequence[Ambiguity]] = {Comparison: IN_COMPARISON, Member: [KEY_OR_PATH]}
_OF_THE_CHANGE = Reads(change=True, changed_files=True, paths=True, any_file=True)


class Meaning(Struct):
    """What one of the language's own names stands for."""

    fact: Fact
    get: Getter
    # The one kind of subject that has this name, if not all do.
    only: str = ""
    # What a sentence calls it.
    noun: str = ""


# No variable or definition can be called by one of these.
KEYWORDS = ("data", "true", "false")

NAMES = {
    "commit": Meaning(
        Fact(
            "commit",
            "The commit. In a file or document rule, the last one to change the file; in a branch rule, its last.",
            Reads(commit=True),
        ),
        lambda scope: scope.commit,
        noun="the commit",
    ),
    "files": Meaning(
        Fact("list of file", "Every changed file.", Reads(change=True, changed_files=True)),
        lambda scope: scope.change.files,
    ),
    "branch": Meaning(
        Fact("branch", "The branch that the change is on."), lambda scope: scope.shared.branch, noun="the branch"
    ),
    "file": Meaning(Fact("file", "The changed file."), lambda scope: scope.own_file, "file", "the file"),
    "doc": Meaning(Fact("document", "The file's fields.", Reads(fields=True)), lambda scope: scope.file.doc, "file"),
    "old": Meaning(
        Fact("document", "The fields that it has on the target.", Reads(old_fields=True, old_version=True)),
        lambda scope: scope.file.old,
        "file",
    ),
    "push": Meaning(Fact("push", "The pushed ref."), lambda scope: scope.shared.trigger.push, "push", "the push"),
    "tool": Meaning(
        Fact("tool", "One simple command that an agent is about to run."),
        lambda scope: scope.tool,
        "tool",
        "the command",
    ),
    "pr": Meaning(
        Fact("pr", "The pull request. Pending outside CI.", Reads(pr=True)),
        lambda scope: scope.shared.pr,
        noun="the pull request",
    ),
    "gate": Meaning(
        Fact("text", "`write`, `commit`, `push` or `ci`.", Reads(gate=True)), lambda scope: scope.shared.gate
    ),
    "today": Meaning(
        Fact("date", "The date in the policy's time zone.", Reads(clock=True)),
        lambda scope: scope.shared.now.when.date(),
    ),
    "now": Meaning(
        Fact("moment", "The time in the policy's time zone.", Reads(clock=True)), lambda scope: scope.shared.now
    ),
}


def compile_term(term: Term) -> Getter:
    match term:
        case Constant(value):
            return lambda scope: value
        case Name(name):
            return NAMES[name].get
        case Variable(name):
            return partial(_variable, name)
        case Alias(_, value):
            return _once(value, compile_term(value))
        case Conditional(then, test, otherwise):
            first, is_first, second = compile_term(then), _as_test(test), compile_term(otherwise)
            return lambda scope: first(scope) if is_first(scope) else second(scope)
        case Comprehension():
            return _once_if_outermost(term, _once_for_all(term, _comprehension(term)))
        case Quantified():
            return _once_if_outermost(term, _once_for_all(term, _quantified(term)))
        case MappingOf(keys, items):
            return _applied(values.mapping_of, [ListOf(keys), ListOf(items)])
        case Member(Name("doc"), name):
            key = field_key(name)
            return lambda scope: scope.file.doc.value(key, name)
        case Member(Name("file"), name) if name in File.members:
            return attrgetter(f"own_file.{File.members[name].attribute or name}")
        case Member(owner, name):
            get = compile_term(owner)
            if ambiguities_of(term):
                return lambda scope: dotted_member(scope, term, get(scope))
            return lambda scope: _in_scope(values.member(get(scope), name), scope)
        case Comparison(sign, left, right):
            compare, first, second = values.COMPARISONS[sign], compile_term(left), compile_term(right)
            if ambiguities := ambiguities_of(term):
                run = _by_reading(term, ambiguities, lambda scope, *sides: compare(*sides))
                return lambda scope: run(scope, first(scope), second(scope))
            return lambda scope: compare(first(scope), second(scope))
        case Call():
            return _once_for_all(term, _call(term))
        case PredicateCall():
            return _predicate_call(term)
        case Logic(op, parts):
            return _logic(op, list(map(_as_condition, parts)))
        case Arithmetic(sign, left, right):
            return _applied(values.arithmetic, [Constant(sign), left, right])
        case ListOf(items):
            return _applied(lambda *found: list(found), items)
        case Index(owner, index):
            get = _applied(values.item_at, [owner, index])
            return lambda scope: _in_scope(get(scope), scope)
        case Slice(owner, start, stop):
            return _applied(values.sliced, [owner, start, stop])
    assert_never(term)


def value_of(term: Term, scope: Scope) -> object:
    """For showing a value: None if it is unknown."""
    try:
        return compiled(term)(scope)
    except Unknown:
        return None


def compiled(term: Term) -> Getter:
    """Kept on the term, since each of many findings shows the same ones."""
    getter: Getter = term.__dict__.get("getter") or term.__dict__.setdefault("getter", compile_term(term))
    return getter


def ambiguities_of(term: Term) -> list[Ambiguity]:
    """Those of the term's own function or operator."""
    function = function_of(term)
    declared = function.ambiguities if function else _IN_OPERATORS.get(type(term), ())
    return [each for each in declared if each.arises_in(term)]


def _by_reading(term: Term, ambiguities: list[Ambiguity], run: Callable[..., object]) -> Callable[..., object]:
    def read(scope: Scope, *arguments: object) -> object:
        value = run(scope, *arguments)
        for ambiguity in ambiguities:
            value = ambiguity.read(scope, term, value, *arguments)
        return value

    return read


def _applied(operation: Callable[..., object], terms: list[Term]) -> Getter:
    getters = [compile_term(term) for term in terms]
    return lambda scope: operation(*[get(scope) for get in getters])


def _in_scope(value: object, scope: Scope) -> object:
    return value.work_out(scope.change.base, scope.change.head) if type(value) is InScope else value


def _variable(name: str, scope: Scope) -> object:
    try:
        return scope.variables[name]
    except KeyError:
        # A message may name the item of a loop that had no part in the failure.
        raise Unknown("invalid", f"there is no {name} here") from None


def _once(term: Term, get: Getter) -> Getter:
    """The value is worked out when it is first needed, and kept for the subject."""
    text, names = repr(term), sorted({part.name for part in walk(term) if isinstance(part, Variable)})

    def recall(scope: Scope) -> object:
        given = [scope.variables.get(name) for name in names]
        key = text, *map(id, given)
        if key not in scope.known:
            was_doubted, scope.doubted = scope.doubted, False
            try:
                value = get(scope)
            except Unknown as unknown:
                value = unknown
            scope.known[key] = KnownValue(value, scope.doubted, given)
            scope.doubted = was_doubted
        known = scope.known[key]
        scope.doubted |= known.doubted
        if isinstance(known.value, Unknown):
            raise known.value.with_traceback(None)
        return known.value

    return recall


def _once_if_outermost(term: Term, get: Getter) -> Getter:
    """A finding asks for a value several times. An inner comprehension is not kept, so that its steps count."""
    once = _once(term, get)
    return lambda scope: get(scope) if scope.steps else once(scope)


def _once_for_all(term: Term, get: Getter) -> Getter:
    """A value that is drawn from many files, and does not depend on the subject, is worked out once for a change."""
    parts = list(walk(term))
    if not any(map(_lists_files, parts)) or any(map(_may_depend_on_subject, parts)):
        return get
    key, names = repr(term), {part.name for part in parts if isinstance(part, Variable)}

    def recall(scope: Scope) -> object:
        change = scope.change
        # Each subject must be seen to ask its own questions, and each command has its own folder.
        if isinstance(change.head, WatchedSnapshot) or scope.tool or not names.isdisjoint(scope.variables):
            return get(scope)
        value, ambiguities = change.memo.once((key, scope.otherwise), lambda: (get(scope), dict(scope.ambiguities)))
        scope.ambiguities.update(ambiguities)
        return value

    return recall


def _lists_files(term: Term) -> bool:
    if isinstance(term, Call):
        function = FUNCTIONS[term.name]
        return function.reads.changed_files or function.reads.any_file or function.returns == "list of document"
    return isinstance(term, Name) and NAMES[term.name].fact.reads.changed_files


def _may_depend_on_subject(term: Term) -> bool:
    if isinstance(term, Call):
        function = FUNCTIONS[term.name]
        asks_outside = any(each.kind in ("domain", "tree", "command", "question") for each in function.parameters)
        return asks_outside or bool(function.only) or not function.reads.within(_OF_THE_CHANGE)
    return isinstance(term, PredicateCall) or (isinstance(term, Name) and not _lists_files(term))


def _as_condition(term: Term) -> Callable[[Scope], bool]:
    get = compile_term(term)
    return lambda scope: holds(scope, term, get(scope))


def _as_test(term: Term) -> Callable[[Scope], bool]:
    """A condition that a value depends on, such as the `if` of a comprehension."""
    return never_absent(_as_condition(term))


def counted_scopes(scope: Scope, variable: str, items: list[object]) -> Iterator[Scope]:
    """A scope for each item. Comprehensions inside one another share one count of steps."""
    steps = scope.steps or [0]
    steps[0] += len(items)
    if steps[0] > MOST_STEPS:
        raise too_many_steps()
    for index, item in enumerate(items):
        inner = scope.bind(variable, item, index)
        inner.steps = steps
        yield inner


def too_many_steps() -> Unknown:
    reason = f"a comprehension is past the limit of {MOST_STEPS:,} steps"
    return Unknown("unreadable", reason, None, "narrow its lists, or work out an inner one once under `let`")


def _comprehension(term: Comprehension) -> Getter:
    source, item = compile_term(term.source), never_absent(compile_term(term.item))
    tests = [_as_test(test) for test in term.tests]

    def build(scope: Scope) -> list[object]:
        built: list[object] = []
        for inner in counted_scopes(scope, term.variable, values.as_list(source(scope))):
            if all(test(inner) for test in tests):
                built += values.as_list(item(inner)) if term.splices else [item(inner)]
            scope.doubted |= inner.doubted
        return built

    return build


def _quantified(term: Quantified) -> Getter:
    source, body, settles = compile_term(term.source), _as_test(term.body), term.op == "or"

    def decide(scope: Scope) -> bool:
        doubt = None
        for inner in counted_scopes(scope, term.variable, values.as_list(source(scope))):
            try:
                truth = body(inner)
            except Unknown as unknown:
                doubt = doubt or unknown
                continue
            scope.doubted |= inner.doubted
            if truth is settles:
                return settles
        if doubt:
            raise doubt
        return not settles

    return decide


def _call(term: Call) -> Getter:
    function = FUNCTIONS[term.name]
    texts = _texts_at_the_end(function, term)
    worked_out = term.arguments[: len(term.arguments) - len(texts)]
    arguments = [_argument(function, position, each) for position, each in enumerate(worked_out)]
    named = {keyword: compile_term(each) for keyword, each in term.keywords.items()}
    takes_list = any(parameter.kind == "list" for parameter in function.parameters)
    run = never_absent(function.call) if takes_list else function.call
    if ambiguities := ambiguities_of(term):
        run = _by_reading(term, ambiguities, run)

    def call(scope: Scope) -> object:
        given: tuple[object, ...] = (scope,)
        for get in arguments:
            given += get(scope)
        given += texts
        try:
            if named:
                return run(*given, **{keyword: get(scope) for keyword, get in named.items()})
            return run(*given)
        except TextError as problem:
            # A pattern that came from a document could not be checked when the policy was loaded.
            raise Unknown("invalid", f"{term.name}() cannot use its argument: {problem}") from None

    return call


_COERCIONS: dict[str, Callable[[object], object]] = {"number": values.as_number, "list": values.as_list}


def _texts_at_the_end(function: Function, call: Call) -> tuple[str, ...]:
    """Most calls end in constant text, such as globs, which need not be worked out for each subject."""
    texts: tuple[str, ...] = ()
    for position, term in reversed(list(enumerate(call.arguments))):
        takes_text = function.parameter(position).kind not in ("maybe", *_COERCIONS)
        if not (takes_text and isinstance(term, Constant) and type(term.value) is str):
            break
        texts = (term.value, *texts)
    return texts


def _argument(function: Function, position: int, term: Term) -> Callable[[Scope], tuple[object, ...]]:
    """What the function is given for one argument. Where it takes several values, a list gives its items."""
    parameter = function.parameter(position)
    get = _spelt(term) if function.takes_spelling else compile_term(term)
    if parameter.kind == "maybe":
        # The function reads such an argument itself, so that it can tell absence from failure.
        return lambda scope: (get,)
    if parameter.kind in ("any", "pattern", "tool"):
        return lambda scope: (get(scope),)
    coerce = _COERCIONS.get(parameter.kind, as_text)
    if parameter.arity != "*":
        return lambda scope: (coerce(get(scope)),)
    coerce_item = never_absent(coerce)
    return lambda scope: tuple(map(coerce_item, value)) if isinstance(value := get(scope), list) else (coerce(value),)


def _spelt(term: Term) -> Getter:
    """A boolean cannot keep its own spelling, so what holds it is asked."""
    if not isinstance(term, Member | Index):
        return compile_term(term)
    get, get_holder = compile_term(term), compile_term(term.owner)
    get_key = compile_term(term.index if isinstance(term, Index) else Constant(term.name))

    def spelt(scope: Scope) -> object:
        value = get(scope)
        if isinstance(value, bool):
            holder, key = get_holder(scope), get_key(scope)
            if isinstance(holder, Datum) and isinstance(key, str | int):
                return holder.spelling_of(key) or value
        return value

    return spelt


def _predicate_call(term: PredicateCall) -> Getter:
    from socratic_gate.native.context import GateSetting, loosened
    from socratic_gate.native.nodes import call_predicate

    getters = [compile_term(argument) for argument in term.arguments]
    named = {keyword: compile_term(each) for keyword, each in term.keywords.items()}

    def call(scope: Scope) -> bool:
        given = [loosened(value) for value in json_list(refuse_unknowns([get(scope) for get in getters]))]
        keywords = json_mapping(refuse_unknowns({keyword: get(scope) for keyword, get in named.items()}))
        truth, certified, evidence = call_predicate(term.name, given, keywords, GateSetting(scope), inject=True)
        if truth is None:
            undecided = Unknown("unreadable", f"{term.name} is undecided: {evidence}")
            raise evidence if isinstance(evidence, Unknown) else undecided
        scope.doubted |= not certified
        scope.evidence = evidence
        return truth

    return call


def _logic(op: str, tests: list[Callable[[Scope], bool]]) -> Getter:
    def decide(scope: Scope) -> bool:
        truths: list[Truth] = []
        doubts = []
        for test in tests:
            try:
                truths.append(test(scope))
            except Unknown as unknown:
                truths.append(None)
                doubts.append(unknown)
        truth = combine(op, truths)
        if truth is None:
            # `has` and `get` absorb absence, which must not hide a failure beside it.
            raise next((doubt for doubt in doubts if doubt.kind != "absent"), doubts[0])
        return truth

    return decide
