"""Sentences that say what would give a leaf another value."""

from __future__ import annotations

from collections.abc import Iterator

from socratic_gate.evidence.facts import ValueKind
from socratic_gate.evidence.plain import kind_of, quote
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.ambiguities import TEXT_IN_ORDER
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.faults import Clarity
from socratic_gate.language.functions import FUNCTIONS, counted, function_of, presence_asked
from socratic_gate.language.objects import flag_of
from socratic_gate.language.terms import (
    Alias,
    Call,
    Comparison,
    Constant,
    Index,
    Member,
    Name,
    PredicateCall,
    Term,
    Variable,
    field_named,
    parts_of,
    walk,
    write_term,
)
from socratic_gate.language.trees import Leaf, Loop, WithTerm
from socratic_gate.language.values import either, says_no
from socratic_gate.language.words.phrases import BOUNDS, Words, bound, quoted, where
from socratic_gate.language.words.statements import plain_predicate, statement
from socratic_gate.logic.tree import MIRRORED, OPPOSITE, Result, Sign, truth_name
from socratic_gate.reads import Reads
from socratic_gate.syntax.formats import field_key

_MOST_OPTIONS = 12
# The facts that a file lacks, by its status.
_LACKING = {"added": ("old_data", "old_docs"), "deleted": ("data", "docs")}
_EMPTY = {
    ValueKind.TEXT: '""',
    ValueKind.NUMBER: "0",
    ValueKind.BOOLEAN: "false",
    ValueKind.LIST: "[]",
    ValueKind.MAPPING: "{}",
}


def is_id(term: Term, scope: Scope) -> bool:
    """Another value for an id makes it another document, and may be one that is taken."""
    name = field_named(term)
    return name is not None and scope.file.doc.type is not None and scope.file.doc.type.id_key == field_key(name)


def is_flag(leaf: Result) -> bool:
    return isinstance(leaf.node, Leaf) and flag_of(_as_flag(leaf.node.term, True)[0]) is not None


def _as_flag(term: Term, wanted: bool) -> tuple[Term, bool]:
    """`x == false` asks the same as `not x`."""
    match term:
        case Comparison("==" | "!=" as sign, inner, Constant(bool(value))):
            if isinstance(inner, Call | PredicateCall) or flag_of(inner):
                return inner, wanted == (value == (sign == "=="))
    return term, wanted


def lacks_document(leaf: Result) -> bool:
    """Whether it is unknown because a document was sought, and none was found."""
    for term in walk(leaf.node.term) if isinstance(leaf.node, Leaf) and leaf.truth is None else ():
        if isinstance(term, Call) and FUNCTIONS[term.name].returns == "document" and value_of(term, leaf.scope) is None:
            return all(value_of(argument, leaf.scope) is not None for argument in term.arguments)
    return False


def undo(scope: Scope) -> str:
    if scope.own_file is None:
        return "do not run this command" if scope.tool else "do not make this change"
    if scope.file.delta.old is None:
        return f"leave {scope.file.path} out of this change"
    return f"leave {scope.file.delta.old_path} as it is on the target"


def _absent_in(leaf: Result) -> Term | None:
    """The leaf's term, if it is unknown for want of a value."""
    is_absent = isinstance(leaf.evidence, Unknown) and leaf.evidence.kind == "absent"
    return leaf.node.term if is_absent and isinstance(leaf.node, WithTerm) else None


def lacks_a_version(leaf: Result) -> bool:
    """Whether it is unknown because it reads the old data of a new file, or the data of a deleted one."""
    file, term = leaf.scope.own_file, _absent_in(leaf)
    lacking = _LACKING.get(file.status, ()) if file else ()
    return term is not None and any(Member(Name("file"), name) in walk(term) for name in lacking)


def with_defaults(leaf: Result) -> str:
    """How to write the keys that some data lacks so that the leaf has an answer. Empty if it lacks none."""
    words = Words(leaf.scope)

    def lacking(term: Term) -> Iterator[Term]:
        if words.value(term) is None and isinstance(term, Member | Index) and words.in_data(term):
            yield term
        elif words.value(term) is None:
            yield from (each for part in parts_of(term) for each in lacking(part))

    if (term := _absent_in(leaf)) is None:
        return ""
    # The default must be of the kind that it is compared with.
    beside = next((value for value in map(words.value, parts_of(term)) if value is not None), None)
    if isinstance(term, Comparison) and term.sign in ("in", "not in"):
        beside = beside[0] if isinstance(beside, list) and beside else []
    default = _EMPTY.get(kind_of(beside)) if parts_of(term) and not isinstance(term, Member | Index) else "false"
    ways = " and ".join(dict.fromkeys(f"`get({write_term(each)}, {default or '{}'})`" for each in lacking(term)))
    return ways if default or not ways else f'{ways} (for text, the default is `""`)'


def remedy(leaf: Result, wanted: bool) -> str | None:
    """What to do so that this leaf has the wanted value, if that is something that a person can do."""
    words = Words(leaf.scope)
    said = _remedy(words, leaf, wanted)
    return said if said and words.clarity < Clarity.OBSCURE else None


def _remedy(words: Words, leaf: Result, wanted: bool) -> str | None:
    node, scope = leaf.node, leaf.scope
    goal = f"{node.text} is {truth_name(wanted)}"
    if isinstance(unknown := leaf.evidence, Unknown):
        lacks_field = unknown.kind == "absent" and unknown.about and isinstance(node, Leaf) and not lacks_document(leaf)
        if unknown.remedy and not lacks_field:
            return unknown.remedy
        if unknown.kind not in ("absent", "pending"):
            return f"settle this first: {unknown.reason}"
    elif not leaf.certified and leaf.truth is wanted:
        return f"settle {node.text} by evidence: opinion cannot"
    elif not leaf.certified:
        return f"consider the concern, so that {goal}"
    if node.reads.outside and not (node.reads.other_files or node.reads.commands):
        return f"no edit can help; this fact must change first: {statement(leaf)}"
    problems = leaf.evidence.get("problems") if node.reads.commands and isinstance(leaf.evidence, dict) else None
    if wanted and isinstance(problems, list) and all("diff" in each for each in problems):
        return "run `socratic-gate fix`, which takes the generator's version"
    if native := _of_predicate(leaf, wanted):
        return native
    if not isinstance(node, WithTerm):
        return f"change {'the document' if node.reads.fields else 'it'} so that {goal}"
    if node.reads == Reads(clock=True):
        match node.term:
            case Comparison(sign, Name("today" | "now")) if (sign if wanted else OPPOSITE[sign]) in ("<", "<="):
                return f"no edit can help: the time when {goal} has passed"
            case Comparison(_, Member(Name("now"), "weekday")):
                return f"wait for another day than {scope.shared.now.weekday}"
        return f"wait until {goal}"
    if isinstance(node, Loop):
        return _own_remedy(words, node.term, True) or f"add a fitting item to {words.noun(node.term)}"
    return words.about_code(node.term, leaf.truth).remedy or _of_expression(words, scope, *_as_flag(node.term, wanted))


def _of_predicate(leaf: Result, wanted: bool) -> str | None:
    builtin, given = plain_predicate(leaf.node) or (None, [])
    if builtin and builtin.sign:
        return _compared(str(given[0]), builtin.sign if wanted else OPPOSITE[builtin.sign], given[1], quote(given[1]))
    if builtin and builtin.remedy:
        return builtin.remedy[wanted].format(*given, quoted=quote(given[-1]))
    return None


def _own_remedy(words: Words, term: Term, wanted: bool) -> str | None:
    sentences = FUNCTIONS[term.name].wording.remedy if isinstance(term, Call) else None
    return words.filled(sentences[wanted], term) if sentences and isinstance(term, Call) else None


def _of_expression(words: Words, scope: Scope, term: Term, wanted: bool) -> str | None:
    match term:
        case Alias(_, value):
            return _of_expression(words, scope, value, wanted)
        case Comparison() if _is_only_by_text(words, scope, term, not wanted):
            return "the rule compares them as text: put number() around each side, or version() or quantity()"
        case Comparison(sign, left, right):
            return _of_comparison(words, scope, sign if wanted else OPPOSITE[sign], left, right)
        case Member() if flag := words.flag(term):
            return flag.remedy[wanted]
        case Member() if isinstance(words.value(term), bool) or says_no(words.value(term)):
            return f"set {words.noun(term)} to {quote(wanted)}"
        case Member():
            return f"{'fill in' if wanted else 'leave out'} {words.noun(term)}"
        case Call(called, [Member(Variable()) as path, *patterns]) if FUNCTIONS[called].tests_path:
            name, globs = words.noun(path), " or ".join(map(words.argument, patterns))
            return f"move {name} to a path matching {globs}" if wanted else f"leave {name} out of this change"
        case Call() if (asked := presence_asked(term)) and _is_the_old_version(asked):
            return None
        case Call() if wanted and (asked := presence_asked(term)) and words.is_empty(asked):
            return f"fill in {words.noun(asked)}"
        case Call(_, [first, *_]) if not wanted and words.looks_for_itself(term):
            return f"remove {words.noun(first)}"
        case Call(called, [Member() as first, *_]) if FUNCTIONS[called].passes_on:
            if words.value(first) is (not wanted):
                return _of_expression(words, scope, first, wanted)
        case Call() if not wanted and words.value(term) is True and (hit := words.first_match(term)):
            return f"change or remove {quote(str(hit))} on {where(hit)}"
    return _own_remedy(words, term, wanted)


def _is_only_by_text(words: Words, scope: Scope, term: Comparison, truth: bool) -> bool:
    """Whether it has this truth only because numbers are ordered as text."""
    if TEXT_IN_ORDER in scope.otherwise or not TEXT_IN_ORDER.arises_in(term):
        return False
    return TEXT_IN_ORDER.other(scope, term, truth, words.value(term.left), words.value(term.right)) is not None


def _is_fixed(term: Term, scope: Scope) -> bool:
    match term:
        case Constant() | Member(Name("old")):
            return True
    function = function_of(term)
    return function.is_fixed if function else is_id(term, scope)


def _is_the_old_version(term: Term) -> bool:
    """Whether it is read from what the target has, which no edit can add to."""
    return any(
        part == Name("old") or (isinstance(part, Member) and part.name.startswith("old_")) for part in walk(term)
    )


def _of_comparison(words: Words, scope: Scope, sign: Sign, left: Term, right: Term) -> str | None:
    if sign in MIRRORED and _is_fixed(left, scope) and not isinstance(right, Constant):
        sign, left, right = MIRRORED[sign], right, left
    if isinstance(left, Variable) and isinstance(right, Variable):
        return None
    if sign == "==" and (orders := words.reordered(left, right)):
        return f"put them in the order {quote(orders[1])}"
    if sign == "==" and words.has_name(left) and (apart := words.differences(left, right)) and any(apart):
        steps = [f"{verb} {quoted(items)}" for verb, items in zip(("add", "remove"), apart, strict=True) if items]
        return ", and ".join(steps)
    other = words.value(right)
    if sign not in ("in", "not in"):
        options, shown = [other], words.noun(right) if other is None else quote(other)
    elif isinstance(right, Constant) and isinstance(other, list) and not isinstance(left, Constant):
        options = other[:_MOST_OPTIONS]
        sign, shown = "==" if sign == "in" else "!=", either(map(quote, options))
    else:
        return _of_membership(words, scope, sign, left, right)
    name = words.noun(left)
    if is_id(left, scope) and sign == "==":
        return f"use the {name} {shown}, if no other document has it"
    if is_id(left, scope) or not options:
        return None
    match left, sign:
        case Member(Name("file"), "status"), _:
            return undo(scope)
        case Member(Name("file"), "type"), _:
            return f"{undo(scope)}: the rule is about its type"
        case Member(Name("file"), "dir"), "==" if other is not None:
            folders = either([f"{folder}/" if folder else "the top folder" for folder in options])
            return f"move {scope.file.name} to {folders}"
        case Member(Name("file"), "name" | "path"), "==":
            return f"rename {scope.file.path} to {shown}"
        case Member(Name("branch"), "name"), "==" | "!=":
            return f"work on a branch {'named' if sign == '==' else 'other than'} {shown}"
        case Variable(), "==":
            return f"replace {name} with {shown}"
        case Variable(), "!=":
            return f"remove {name}"
        case Call(), "==" if counted(left):
            return f"bring {name} to {shown}"
    return _compared(name, sign, other, shown)


def _of_membership(words: Words, scope: Scope, sign: Sign, item: Term, holder: Term) -> str | None:
    if sign == "in" and isinstance(item, Variable) and _is_the_old_version(holder):
        return f"remove {words.noun(item)}"
    if isinstance(holder, Constant) or _is_the_old_version(holder):
        return None
    value = words.value(item)
    goes_by_value = value is not None and (sign == "in" or is_id(item, scope)) and words.has_name(item)
    name = quote(value) if goes_by_value else words.noun(item)
    return f"add {name} to {words.noun(holder)}" if sign == "in" else f"remove {name} from {words.noun(holder)}"


def _compared(name: str, sign: Sign, other: object, shown: str) -> str:
    if sign in BOUNDS:
        return f"make {name} {bound(sign, other)} {shown}"
    return f"set {name} to {'something other than ' if sign == '!=' else ''}{shown}"
