"""A plain evaluator for conditions, written from docs/expressions.md.

To teach it new syntax, add a `@syntax` function for the `ast` node; for a new function, add a `@function`. Then give
`expression_grammar.py` a line that uses it.
"""

import ast
import operator
import posixpath
import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from itertools import chain, combinations, product

ABSENT, INVALID = "absent", "invalid"
# Each with what a condition must hold for it to arise. The rest need data files, or lists that the grammar lacks.
AMBIGUITIES = {"has of a condition": "has", "order": "[<>]", "anchors": "[$^]", "text as a condition": "flag"}


class Unknown(Exception):
    """`kinds` holds both when an absent and an invalid value meet, as in `doc.missing + doc.malformed`."""

    def __init__(self, *kinds):
        self.kinds = frozenset(kinds)


class Unspecified(Exception):
    """The manual does not say what this gives, so any answer is accepted."""


class Line(str):
    def __new__(cls, text, number):
        line = super().__new__(cls, text)
        line.number = number
        return line


class Word(str):
    """A field that says no."""


@dataclass(eq=False)
class Document:
    """A field's value is MALFORMED if it is written but cannot be converted to its type."""

    path: str
    fields: dict


MALFORMED = object()


@dataclass(eq=False)
class File:
    path: str
    status: str
    old_path: str | None
    text: str
    old_text: str


@dataclass
class Scope:
    names: dict
    files: list = field(default_factory=list)
    paths: list = field(default_factory=list)
    # By type, each in the order of its paths. Every type's id is the integer field `id`.
    documents: dict = field(default_factory=dict)
    definitions: dict = field(default_factory=dict)
    # Which of AMBIGUITIES are taken the other way.
    otherwise: tuple = ()

    def binding(self, name, value):
        return replace(self, names={**self.names, name: value})


# Values

KINDS = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "text",
    Line: "text",
    Word: "text",
    File: "text",
    list: "list",
}
KINDS |= {date: "date", timedelta: "duration", dict: "mapping", Document: "document"}


def kind(value):
    return KINDS[type(value)]


def plain(value):
    return value.path if isinstance(value, File) else value


def need(value, *kinds):
    if kind(value) not in kinds:
        raise Unknown(INVALID)
    return plain(value)


def as_text(value):
    return need(value, "text")


def as_texts(value):
    """Where several texts are taken, a list stands for its items."""
    return [as_text(item) for item in (value if kind(value) == "list" else [value])]


def as_list(value):
    if kind(value) == "mapping":
        raise Unspecified
    return need(value, "list")


def as_it_is(value):
    return value


def whole(value):
    if isinstance(need(value, "number"), float):
        raise Unspecified
    return value


def present(value):
    if value is None:
        raise Unknown(ABSENT)
    if value is MALFORMED:
        raise Unknown(INVALID)
    return value


def is_empty(value):
    return isinstance(value, str | list | dict) and len(value) == 0


def as_truth(value):
    if kind(value) in ("number", "date", "duration"):
        raise Unknown(INVALID)
    return value is not False and not is_empty(value)


def attempt(work, *arguments):
    """The result, or the Unknown in its place."""
    try:
        return work(*arguments)
    except Unknown as unknown:
        return unknown


def all_known(results):
    """Anything worked out from an unknown is unknown."""
    results = list(results)
    if kinds := {kind for result in results if isinstance(result, Unknown) for kind in result.kinds}:
        raise Unknown(*kinds)
    return results


def decided_by(decisive, results):
    """`and` is decided by one False, and `or` by one True. What could not be read might have been that one."""
    results = list(results)
    if any(result is decisive for result in results):
        return decisive
    if any(isinstance(result, Unknown) and result.kinds == {INVALID} for result in results):
        raise Unknown(INVALID)
    all_known(results)
    return not decisive


def equal(left, right):
    if kind(left) != kind(right):
        raise Unknown(INVALID)
    if kind(left) == "list":
        if len(left) != len(right):
            return False
        pairs = [attempt(equal, *pair) for pair in zip(left, right, strict=True)]
        if False in pairs and any(isinstance(pair, Unknown) for pair in pairs):
            raise Unspecified
        return all(all_known(pairs))
    if kind(left) in ("mapping", "document"):
        raise Unspecified
    return plain(left) == plain(right)


def contains(item, container):
    if kind(container) == "list":
        return decided_by(True, (attempt(equal, item, each) for each in container))
    if kind(container) in ("mapping", "document"):
        value = field_of(container, need(item, "text"))
        if value == []:
            raise Unspecified
        return value is not None
    return need(item, "text") in need(container, "text")


def ordering(compare):
    def ordered(left, right):
        return compare(need(left, "number", "text", "date", "duration"), need(right, kind(left)))

    return ordered


def field_of(holder, name):
    """None if it is absent. Names match whatever their letter case and their -, _ or space."""
    fields = holder.fields if isinstance(holder, Document) else holder
    found = [value for key, value in fields.items() if spelling(key) == spelling(name)]
    if found and isinstance(found[0], str) and found[0].lower() in ("false", "no", "off", "0"):
        return Word(found[0])
    return found[0] if found and found[0] != "" else None


def spelling(name):
    return re.sub("[-_ ]", "", name.lower())


def numbered_lines(text):
    return [Line(line, number) for number, line in enumerate(text.splitlines(), 1)]


def lines_not_in(text, other):
    """Enough for files whose lines are all different, and never change their order."""
    return [line for line in numbered_lines(text) if line not in other.splitlines()]


MEMBERS = {
    (File, "path"): lambda file: file.path,
    (File, "name"): lambda file: posixpath.basename(file.path),
    (File, "stem"): lambda file: posixpath.splitext(posixpath.basename(file.path))[0],
    (File, "dir"): lambda file: posixpath.dirname(file.path),
    (File, "status"): lambda file: file.status,
    (File, "old_path"): lambda file: file.old_path,
    (File, "size"): lambda file: len(file.text.encode()),
    (File, "text"): lambda file: file.text,
    (File, "old_text"): lambda file: file.old_text,
    (File, "added_lines"): lambda file: lines_not_in(file.text, file.old_text),
    (File, "removed_lines"): lambda file: lines_not_in(file.old_text, file.text),
    (Line, "number"): lambda line: line.number,
    (Line, "text"): str,
}


def member(holder, name):
    if isinstance(holder, Document | dict):
        return present(field_of(holder, name))
    if (type(holder), name) not in MEMBERS:
        raise Unknown(INVALID)
    return present(MEMBERS[type(holder), name](holder))


# Syntax

SYNTAX = {}


def syntax(node_type):
    return lambda evaluator: SYNTAX.setdefault(node_type, evaluator)


def evaluate(node, scope):
    return SYNTAX[type(node)](node, scope)


def evaluate_all(nodes, scope):
    return all_known(attempt(evaluate, node, scope) for node in nodes)


def holds(node, scope):
    value = evaluate(node, scope)
    if "text as a condition" in scope.otherwise and isinstance(value, Word):
        return False
    return as_truth(value)


@syntax(ast.Constant)
def _constant(node, scope):
    return node.value


@syntax(ast.List)
def _list(node, scope):
    return evaluate_all(node.elts, scope)


@syntax(ast.Name)
def _name(node, scope):
    if node.id in scope.definitions:
        return condition(scope.definitions[node.id], scope)
    return {"true": True, "false": False, **scope.names}[node.id]


@syntax(ast.Attribute)
def _attribute(node, scope):
    return member(evaluate(node.value, scope), node.attr)


@syntax(ast.Subscript)
def _subscript(node, scope):
    if isinstance(node.slice, ast.Slice):
        ends = [node.slice.lower or ast.Constant(0), node.slice.upper or ast.Constant(10**9)]
        holder, start, end = evaluate_all([node.value, *ends], scope)
        return need(holder, "text", "list")[whole(start) : whole(end)]
    holder, index = evaluate_all([node.value, node.slice], scope)
    if isinstance(holder, Document | dict):
        return member(holder, need(index, "text"))
    items, index = need(holder, "text", "list"), whole(index)
    return present(items[index] if -len(items) <= index < len(items) else None)


@syntax(ast.BoolOp)
def _and_or(node, scope):
    return decided_by(isinstance(node.op, ast.Or), (attempt(holds, each, scope) for each in node.values))


@syntax(ast.UnaryOp)
def _not_or_minus(node, scope):
    if isinstance(node.op, ast.Not):
        return not holds(node.operand, scope)
    return -need(evaluate(node.operand, scope), "number", "duration")


ARITHMETIC = {
    ast.Add: (operator.add, "number number, text text, list list, date duration, duration date, duration duration"),
    ast.Sub: (operator.sub, "number number, date date, date duration, duration duration"),
}


@syntax(ast.BinOp)
def _arithmetic(node, scope):
    left, right = evaluate_all([node.left, node.right], scope)
    if isinstance(node.op, ast.Sub) and kind(left) == kind(right) == "list":
        raise Unspecified
    work, allowed = ARITHMETIC[type(node.op)]
    if f"{kind(left)} {kind(right)}" not in allowed.split(", "):
        raise Unknown(INVALID)
    return work(plain(left), plain(right))


COMPARISONS = {
    ast.Eq: equal,
    ast.NotEq: lambda left, right: not equal(left, right),
    ast.In: contains,
    ast.NotIn: lambda left, right: not contains(left, right),
    ast.Lt: ordering(operator.lt),
    ast.LtE: ordering(operator.le),
    ast.Gt: ordering(operator.gt),
    ast.GtE: ordering(operator.ge),
}


def as_numbers(sides):
    if all(isinstance(side, str) and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", side) for side in sides):
        yield [float(side) for side in sides]
        parts = [f"{side}.0".split(".") for side in sides]
        yield [int(major) * 10**9 + int(minor) for major, minor, *_ in parts]


@syntax(ast.Compare)
def _comparison(node, scope):
    """`a < b < c` is `a < b and b < c`."""
    operands = [node.left, *node.comparators]

    def link(at):
        compare, sides = COMPARISONS[type(node.ops[at])], evaluate_all(operands[at : at + 2], scope)
        usual = compare(*sides)
        if "order" in scope.otherwise and isinstance(node.ops[at], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            return not usual if any(compare(*pair) != usual for pair in as_numbers(sides)) else usual
        return usual

    return decided_by(False, (attempt(link, at) for at in range(len(node.ops))))


@syntax(ast.Call)
def _call(node, scope):
    work, takes = FUNCTIONS[node.func.id]

    def argument(at):
        take = takes[min(at, len(takes) - 1)]
        return node.args[at] if take is UNEVALUATED else take(evaluate(node.args[at], scope))

    return work(scope, *all_known(attempt(argument, at) for at in range(len(node.args))))


# Functions

FUNCTIONS = {}
UNEVALUATED = object()


def function(name, *takes):
    """Each of `takes` checks an argument, and the last checks the rest. The call is unknown if an argument is."""
    return lambda work: FUNCTIONS.setdefault(name, (work, takes or [as_it_is]))[0]


def unless_absent(node, scope):
    try:
        value = evaluate(node, scope)
    except Unknown as unknown:
        if unknown.kinds == {ABSENT}:
            return None
        if ABSENT in unknown.kinds:
            raise Unspecified from None
        raise
    return None if is_empty(value) else value


@function("has", UNEVALUATED)
def _has(scope, value):
    found = unless_absent(value, scope)
    if "has of a condition" in scope.otherwise and found is False and is_condition(value):
        return False
    return found is not None


def is_condition(node):
    """As opposed to a field that happens to be true or false."""
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name in ("has", "starts_with", "ends_with", "matches", "glob", "exists")
        case ast.Name(id=name):
            return name in ("true", "false")
    return isinstance(node, ast.Compare | ast.BoolOp) or isinstance(getattr(node, "op", None), ast.Not)


@function("get", UNEVALUATED)
def _get(scope, value, default):
    found = unless_absent(value, scope)
    return evaluate(default, scope) if found is None else found


function("len")(lambda scope, value: len(need(value, "text", "list", "mapping")))
function("lower", as_text)(lambda scope, text: text.lower())
function("upper", as_text)(lambda scope, text: text.upper())
function("utf16_len", as_text)(lambda scope, text: len(text.encode("utf-16-le")) // 2)
function("lines", as_text)(lambda scope, text: numbered_lines(text))
function("keys")(lambda scope, mapping: list(need(mapping, "mapping")))
function("days")(lambda scope, count: timedelta(days=need(count, "number")))
function("starts_with", as_text, as_texts)(lambda scope, text, *starts: text.startswith(tuple(chain(*starts))))
function("ends_with", as_text, as_texts)(lambda scope, text, *ends: text.endswith(tuple(chain(*ends))))
function("matches", as_text)(lambda scope, text, regex: bool(compiled(regex, scope).search(text)))
function("glob", as_text, as_texts)(lambda scope, path, *patterns: matches_globs(path, chain(*patterns)))
function("documents")(lambda scope, type_name: scope.documents[type_name])
function("sibling", as_text)(lambda scope, name: beside(scope.names["file"].path, name))
function("trim", as_text)(lambda scope, text: text.strip())
function("split", as_text)(lambda scope, text, separator: text.split(not_empty(separator)))
function("replace", as_text)(lambda scope, text, old, new: text.replace(not_empty(old), new))
function("join", as_list, as_text)(lambda scope, items, separator: separator.join(map(as_text, items)))


def not_empty(text):
    if not text:
        raise Unknown(INVALID)
    return text


def beside(path, name):
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))


def compiled(regex, scope):
    try:
        if "anchors" in scope.otherwise:
            return re.compile(regex, re.ASCII | re.MULTILINE)
        return re.compile(regex.replace("$", r"\Z"), re.ASCII)
    except re.error:
        raise Unknown(INVALID) from None


@function("find_all", as_text)
def _find_all(scope, text, regex):
    regex = compiled(regex, scope)
    group = min(regex.groups, 1)
    return [Line(match[group], text.count("\n", 0, match.start(group)) + 1) for match in regex.finditer(text)]


@function("number")
def _number(scope, value):
    value = need(value, "text", "number")
    if isinstance(value, str) and not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value.strip()):
        raise Unknown(INVALID)
    return value if kind(value) == "number" else float(value) if "." in value else int(value)


@function("text")
def _text(scope, value):
    if kind(value) == "duration" or (isinstance(value, float) and value.is_integer()):
        raise Unspecified
    value = need(value, "text", "number", "date", "boolean")
    return str(value).lower() if isinstance(value, bool) else str(value)


@function("date")
def _date(scope, value, *formats):
    if kind(value) == "date":
        return value
    for spelt in formats or ("%Y-%m-%d", "%d %B %Y"):
        try:
            return datetime.strptime(need(value, "text").strip(), spelt).date()
        except ValueError:
            continue
    raise Unknown(INVALID)


@function("unique", as_list)
def _unique(scope, items):
    kept = []
    for item in items:
        if not any(other is item or attempt(equal, other, item) is True for other in kept):
            kept.append(item)
    return kept


@function("folders", as_text)
def _folders(scope, path):
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]


@function("exists", as_text)
def _exists(scope, path):
    if posixpath.normpath(path) != path:
        raise Unspecified
    return any(each == path or each.startswith(path + "/") for each in scope.paths)


@function("spellings", as_text)
def _spellings(scope, path):
    everything = {name for each in scope.paths for name in [each, *_folders(scope, each)]}
    return sorted(name for name in everything if name.lower() == path.lower())


GLOB_PARTS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(", ",": "|", "}": ")", ".": r"\."}


def matches_globs(path, patterns):
    matched = False
    for pattern in patterns:
        regex = re.sub(r"\*\*/|\*\*|[*?{,}.]", lambda part: GLOB_PARTS[part[0]], pattern.removeprefix("!"))
        if re.fullmatch(regex, path, re.DOTALL):
            matched = not pattern.startswith("!")
    return matched


def selection(name, chosen):
    """`chosen` is given a file, and whether its path after the change and its path before it match."""

    @function(name, as_texts)
    def select(scope, *patterns):
        def is_in(path):
            return path is not None and matches_globs(path, chain(*patterns))

        return [f for f in scope.files if chosen(f, f.status != "deleted" and is_in(f.path), is_in(f.old_path))]


def is_modified(file, now, before):
    edited = file.status in ("modified", "renamed") and file.text != file.old_text
    if edited and now != before:
        # It was also moved in or out, and the manual does not say which of its paths counts.
        raise Unspecified
    return edited and now


selection("changed", lambda file, now, before: now or before)
selection("added", lambda file, now, before: now and not before)
selection("deleted", lambda file, now, before: before and not now)
selection("renamed", lambda file, now, before: file.status == "renamed" and (now or before))
selection("modified", is_modified)


@function("lookup")
def _lookup(scope, type_name, wanted):
    wanted = need(wanted, "text", "number", "boolean", "date")
    if isinstance(wanted, float):
        raise Unspecified
    wanted = int(wanted) if re.fullmatch(r"-?[0-9]+", str(wanted).strip()) else None
    return present(next((each for each in scope.documents[type_name] if each.fields["id"] == wanted), None))


def values_of(holder, name):
    value = field_of(holder, name) if kind(holder) in ("document", "mapping") else MALFORMED
    return [] if value is None else value if isinstance(present(value), list) else [value]


@function("pluck", as_list, as_text)
def _pluck(scope, items, name):
    return [value for item in items for value in values_of(item, name)]


@function("where", as_list, as_text, as_it_is)
def _where(scope, items, name, wanted):
    return [item for item in items if contains(wanted, values_of(item, name))]


@function("follow")
def _follow(scope, type_name, start, name):
    first = attempt(_lookup, scope, type_name, start)
    if isinstance(first, Unknown):
        raise Unspecified
    reached, waiting = [], [first]
    while waiting:
        for wanted in values_of(waiting.pop(0), name):
            found = attempt(_lookup, scope, type_name, wanted)
            if isinstance(found, Document) and found not in reached:
                reached.append(found)
                waiting.append(found)
    return reached


# Conditions


def parse(text):
    """Only a few escapes are read. Any other backslash stays."""
    text = re.sub(r"\\.", lambda escape: escape[0] if escape[0][1] in "ntru\\\"'" else "\\" + escape[0], text)
    return ast.parse(text, mode="eval").body


def by_count(results, accepts):
    """Decided when every way of settling the unknown ones gives the same answer."""
    choices = [(True, False) if isinstance(result, Unknown) else (result,) for result in results]
    answers = {accepts(sum(settled)) for settled in product(*choices)}
    if len(answers) > 1 or None in answers:
        raise Unknown(ABSENT, INVALID)
    return answers.pop()


def condition(form, scope):
    """True or False, or it raises Unknown."""

    def each_of(forms):
        return [attempt(condition, each, scope) for each in forms]

    def for_items(name):
        items = as_list(evaluate(parse(form["in"]), scope))
        return [attempt(condition, form["holds"], scope.binding(name, item)) for item in items]

    match form:
        case bool():
            return form
        case str():
            return holds(parse(form), scope)
        case {"all": forms}:
            return decided_by(False, each_of(forms))
        case {"any": forms}:
            return decided_by(True, each_of(forms))
        case {"not": inner}:
            return not condition(inner, scope)
        case {"if": premise, "then": conclusion}:
            return decided_by(True, each_of([{"not": premise}, conclusion]))
        case {"exactly_one": forms}:
            return by_count(each_of(forms), lambda count: count == 1)
        case {"at_least": needed, "of": forms}:
            return by_count(each_of(forms), lambda count: count >= needed)
        case {"agree": forms}:
            return by_count(each_of(forms), {0: False, len(forms): True}.get)
        case {"every": name}:
            return decided_by(False, for_items(name))
        case {"some": name}:
            return decided_by(True, for_items(name))
    raise AssertionError(f"the reference does not know the form {form}")


def verdict(form, scope):
    """As `condition`, but a pass is unknown if some other reading is plainly false."""
    if not condition(form, scope):
        return False
    possible = [name for name, sign in AMBIGUITIES.items() if re.search(sign, str(form))]
    for size in range(len(possible)):
        for otherwise in combinations(possible, size + 1):
            if attempt(condition, form, replace(scope, otherwise=otherwise)) is False:
                raise Unknown(INVALID)
    return True
