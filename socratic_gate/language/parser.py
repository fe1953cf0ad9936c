"""Expression text to checked terms. This module is the allow-list: policy text never reaches `eval`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from socratic_gate.errors import PolicyError, TextError, closest, nearest
from socratic_gate.language.evaluation import KEYWORDS, NAMES
from socratic_gate.language.expression_text import MAX_DEPTH, TOO_DEEP, ExpressionText
from socratic_gate.language.functions import FUNCTIONS, Function
from socratic_gate.language.objects import OBJECTS
from socratic_gate.language.path_globs import with_literal_paths
from socratic_gate.language.terms import (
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
)
from socratic_gate.language.vocabulary import Binding, Vocabulary, as_own, check_argument, item_type
from socratic_gate.logic.tree import Sign
from socratic_gate.native.parser import injected_reads
from socratic_gate.native.predicates import BUILTINS, check_call, predicate_reads
from socratic_gate.reads import NOTHING, Reads, file_facts, union
from socratic_gate.structs import replace
from socratic_gate.syntax.formats import field_key
from socratic_gate.syntax.nodes import MAX_NODES

SIGNS: dict[type[ast.AST], Sign] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
}
_INSTEAD: dict[type[ast.AST], str] = {
    ast.Is: "compare with ==, or ask has(x)",
    ast.IsNot: "compare with !=, or ask has(x)",
    ast.DictComp: "build a list, with [... for ... in ...]",
    ast.SetComp: "build a list, with unique([... for ... in ...])",
    ast.Set: "write a list, as [...]",
    ast.JoinedStr: "join text with +",
}
_ARITHMETIC: dict[type[ast.AST], Literal["+", "-", "*", "/"]] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
}
_PATH_FACTS = ("path", "old_path", "dir", "name", "stem")
_QUANTIFIERS: dict[str, Literal["and", "or"]] = {"all": "and", "any": "or"}


class Expression(ExpressionText):
    """Checks the parts of an expression against a context, and adds up what they read."""

    def __init__(self, source: str, context: Vocabulary, locate: Callable[[int], tuple[int, int]]) -> None:
        super().__init__(source, locate)
        self.context = context
        self.reads = NOTHING
        self.variables: set[str] = set()
        # Of the terms so far, with named values spelt out.
        self.size = self.height = 0
        self.uses_argument = False

    def term(self, node: ast.expr, depth: int = 0) -> tuple[Term, str]:
        """The term for a node and its type, as far as that is known. Adds to `reads` and `variables`."""
        if depth > MAX_DEPTH:
            raise self.mistake(node, TOO_DEEP)
        self.size, self.height = self.size + 1, max(self.height, depth)
        term, kind = self._term(node, depth)
        if kind in ("file", "list of file"):
            term = replace(term, is_path=True)
        elif kind == "boolean":
            term = replace(term, is_condition=True)
        return replace(term, span=self.span_of(node)), kind

    def value(self, node: ast.expr, depth: int = 0) -> Binding:
        """As `term`, with what this node alone reads."""
        reads, variables, size, height = self.reads, self.variables, self.size, self.height
        self.reads, self.variables, self.height = NOTHING, set(), depth
        term, kind = self.term(node, depth)
        value = Binding(term, kind, self.reads, frozenset(self.variables), self.size - size, self.height - depth)
        self.reads |= reads
        self.variables |= variables
        self.height = max(height, self.height)
        return value

    def arguments(self, node: ast.Call, depth: int = 0) -> list[Binding] | None:
        """The arguments, if this is a call of one of the policy's definitions."""
        name = self.text_of(node.func)
        if name not in self.context.parameters:
            return None
        parameters = self.context.parameters[name]
        if node.keywords or len(node.args) != len(parameters):
            raise self.mistake(node, f"wrong arguments for {name}()", f"write {name}({', '.join(parameters)})")
        # What an argument reads counts only where the definition uses it.
        reads, variables = self.reads, set(self.variables)
        given = [replace(self.value(argument, depth + 1), is_argument=True) for argument in node.args]
        self.reads, self.variables = reads, variables
        return given

    def quantifier(self, node: ast.expr) -> tuple[Literal["and", "or"], ast.GeneratorExp | ast.ListComp] | None:
        """The operator and the generator, if this is `all` or `any` of one."""
        match node:
            case ast.Call(func=ast.Name(id=name), args=[ast.GeneratorExp() | ast.ListComp() as over], keywords=[]):
                is_taken = name in self.context.parameters or name in self.context.predicates
                return (_QUANTIFIERS[name], over) if name in _QUANTIFIERS and not is_taken else None
        return None

    @contextmanager
    def inside(self, clause: ast.comprehension, depth: int = 0) -> Iterator[tuple[str, Binding]]:
        """Gives the variable and the list of one `for ... in ...`. Within, the variable can be named."""
        if not isinstance(clause.target, ast.Name) or clause.target.id in KEYWORDS or clause.is_async:
            hint = "for a mapping, write `for item in items(x)`, and read item.key and item.value"
            raise self.mistake(clause.target, "`for` needs one new name for each item", hint)
        source = self.value(clause.iter, depth + 1)
        if problem := list_problem(source):
            raise self.mistake(clause.iter, *problem)
        outer, variables = self.context, set(self.variables)
        variable, self.context = outer.for_items_of(source, clause.target.id)
        try:
            yield variable, source
        finally:
            self.context, self.variables = outer, variables | (self.variables - {variable})

    def _term(self, node: ast.expr, depth: int) -> tuple[Term, str]:
        def inner(part: ast.expr | None) -> Term:
            return Constant(None) if part is None else self.term(part, depth + 1)[0]

        match node:
            case ast.Constant(value=str()):
                return Constant(self.string_of(node)), "text"
            case ast.Constant(value=bool() | int() | float() as value) if abs(value) < 1e100:
                return Constant(value), "boolean" if isinstance(value, bool) else "number"
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                match inner(operand):
                    case Constant(int(number) | float(number)) if not isinstance(number, bool):
                        return Constant(-number), "number"
                    case negated:
                        return Arithmetic("-", Constant(0), negated), "number"
            case ast.List(elts=elements) | ast.Tuple(elts=elements):
                terms = [inner(element) for element in elements]
                constants = [term.value for term in terms if isinstance(term, Constant)]
                return Constant(constants) if len(constants) == len(terms) else ListOf(terms), "list of any"
            case ast.Name(id=name):
                return self._name(node, name, depth)
            case ast.Attribute(value=owner, attr=name):
                return self._member(node, owner, name, depth)
            case ast.Subscript(value=owner, slice=ast.Constant(value=str()) as key):
                return self._member(node, owner, self.string_of(key), depth)
            case ast.Subscript(value=owner, slice=ast.Slice(lower=start, upper=stop, step=None)):
                term, kind = self.term(owner, depth + 1)
                return Slice(term, inner(start), inner(stop)), kind if kind.startswith("list") else "any"
            case ast.Subscript(value=owner, slice=index):
                term, kind = self.term(owner, depth + 1)
                # The field is known only when the rule runs, so it may be any.
                if kind in OBJECTS:
                    self.reads |= union(fact.reads for fact in OBJECTS[kind].members.values())
                return Index(term, inner(index)), item_type(kind)
            case ast.Compare(left=left, ops=ops, comparators=rights):
                links = [self.comparison(*link, depth) for link in zip([left, *rights], ops, rights, strict=False)]
                return (links[0] if len(links) == 1 else Logic("and", links)), "boolean"
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                term, kind = self.term(left, depth + 1)
                other, other_kind = self.term(right, depth + 1)
                result = Arithmetic(_ARITHMETIC[type(op)], term, other)
                return result, kind if kind == other_kind and kind.startswith("list") else "any"
            case ast.BoolOp(op=op, values=parts):
                return Logic("and" if isinstance(op, ast.And) else "or", list(map(inner, parts))), "boolean"
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return Logic("not", [inner(operand)]), "boolean"
            case ast.IfExp(body=then, test=test, orelse=otherwise):
                (term, kind), (other, other_kind) = self.term(then, depth + 1), self.term(otherwise, depth + 1)
                return Conditional(term, inner(test), other), kind if kind == other_kind else "any"
            case ast.Dict(keys=keys, values=values) if None not in keys:
                return self._mapping(node, list(map(inner, keys)), list(map(inner, values))), "any"
            case ast.ListComp(elt=item, generators=clauses) | ast.GeneratorExp(elt=item, generators=clauses):
                return self._comprehension(item, clauses, depth)
            case ast.Call() if found := self.quantifier(node):
                return self._quantified(found[0], found[1].elt, found[1].generators, depth), "boolean"
            case ast.Call():
                return self._call(node, depth)
            case ast.Constant(value=None):
                raise self.mistake(node, "there is no null value", "ask has(x) to learn whether x is there")
        hint = _INSTEAD.get(
            type(node), "expressions have comparisons, in, + - * /, and, or, not, if, comprehensions and calls"
        )
        raise self.mistake(node, f"`{self.text_of(node)[:60]}` is not allowed in an expression", hint)

    def _mapping(self, node: ast.expr, keys: list[Term], values: list[Term]) -> Term:
        written = [key.value for key in keys if isinstance(key, Constant)]
        if not all(isinstance(key, str) for key in written) or len(set(written)) < len(written):
            raise self.mistake(node, "the keys of a mapping must be text, and differ")
        # A constant mapping forgives a key's spelling, as the policy's `data` does, and this must not.
        return MappingOf(keys, values) if keys else Constant({})

    def _comprehension(self, item: ast.expr, clauses: list[ast.comprehension], depth: int) -> tuple[Term, str]:
        first, *rest = clauses
        with self.inside(first, depth) as (variable, source):
            tests = [self.term(test, depth + 1)[0] for test in first.ifs]
            term, kind = self._comprehension(item, rest, depth + 1) if rest else self.term(item, depth + 1)
        return Comprehension(term, variable, source.term, tests, bool(rest)), kind if rest else f"list of {kind}"

    def _quantified(
        self, op: Literal["and", "or"], item: ast.expr, clauses: list[ast.comprehension], depth: int
    ) -> Term:
        first, *rest = clauses
        with self.inside(first, depth) as (variable, source):
            tests = [self.term(test, depth + 1)[0] for test in first.ifs]
            body = self._quantified(op, item, rest, depth + 1) if rest else self.term(item, depth + 1)[0]
        if tests and op == "or":
            body = Logic("and", [*tests, body])
        elif tests:
            body = Logic("or", [*(Logic("not", [each]) for each in tests), body])
        return Quantified(op, body, variable, source.term)

    def _use(self, node: ast.expr, value: Binding, depth: int) -> tuple[Term, str]:
        self.reads |= value.reads
        self.variables |= value.variables
        self.uses_argument |= value.is_argument
        self.size, self.height = self.size + value.size, max(self.height, depth + value.height)
        if self.height > MAX_DEPTH:
            raise self.mistake(node, f"with its names spelt out, {TOO_DEEP}")
        if self.size > 2 * MAX_NODES:
            raise self.mistake(
                node, f"with its names spelt out, this expression is past the limit of {MAX_NODES:,} nodes"
            )
        return value.term, value.type

    def comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr, depth: int = 0) -> Term:
        if type(op) not in SIGNS:
            raise self.mistake(right, "`is` is not allowed in an expression", _INSTEAD[type(op)])
        before = self.reads
        (first, first_kind), (second, second_kind) = self.term(left, depth + 1), self.term(right, depth + 1)
        is_against_nothing = any(isinstance(each, Constant) and each.value == [] for each in (first, second))
        if first_kind.removeprefix("list of ") != second_kind.removeprefix("list of ") and not is_against_nothing:
            self._refuse_as_text(left, first_kind)
            self._refuse_as_text(right, second_kind)
        if Name("file") in (first, second):
            self.reads |= file_facts("path")
        # Whether a file is deleted can be asked of a file as it stands; how it changed cannot.
        if Member(Name("file"), "status") in (first, second) and Constant("deleted") in (first, second):
            self.reads = before | file_facts("status")
        return Comparison(SIGNS[type(op)], first, second, span=self.span_of(left, right))

    def _refuse_as_text(self, node: ast.expr, kind: str) -> None:
        """A call's text is not its name, so `c == "print"` would never hold."""
        one = kind.removeprefix("list of ")
        if getattr(OBJECTS.get(one), "has_name", False):
            fields = ".module, .name or .path" if one == "import" else ".name"
            what = f"a list of nodes ({one})" if one != kind else f"a node ({one})"
            hint = f"use {fields} of {'each item' if one != kind else 'it'}, or .text for its source"
            raise self.mistake(node, f"`{self.text_of(node)[:60]}` is {what}, and not text", hint)

    def _name(self, node: ast.expr, name: str, depth: int) -> tuple[Term, str]:
        context = self.context
        if name in ("true", "false"):
            return Constant(name == "true"), "boolean"
        if name in context.variables:
            return self._use(node, context.variables[name], depth)
        if name in context.local and context.local_value:
            return self._use(node, context.local_value(name), depth)
        if name == "data":
            return Constant(dict(context.data), "data"), "data"
        if name in NAMES:
            self._need_subject(node, name, NAMES[name].only)
            self.reads |= NAMES[name].fact.reads
            kind = NAMES[name].fact.type
            is_typed = kind == "document" and context.each in context.types
            return Name(name), f"document {context.each}" if is_typed else kind
        if name in context.defined and context.defined_value:
            return self._use(node, context.defined_value(name, None), depth)
        if name in context.parameters or name in FUNCTIONS:
            raise self.mistake(node, f'"{name}" is a function', f"call it: {name}(...)")
        known = [*NAMES, "data", *context.variables, *context.local, *context.defined]
        hint = nearest(name, known)
        if name.lower() in ("null", "none"):
            hint = "ask has(x) to learn whether x is there"
        elif not closest(name, known):
            hint = f'text needs quotes, as in "{name}"; {hint}'
        raise self.mistake(node, f'unknown name "{name}"', hint)

    def _member(self, node: ast.expr, owner: ast.expr, name: str, depth: int) -> tuple[Term, str]:
        term, kind = self.term(owner, depth + 1)
        back = len(name) if isinstance(node, ast.Attribute) else 0

        def unknown(valid: Iterable[str] | None) -> TextError:
            message = f'{self.text_of(owner)} has no field "{name}"'
            return self.mistake(node, message, f"it is {kind}" if valid is None else nearest(name, valid), back)

        if isinstance(term, Constant) and isinstance(term.value, dict):
            found = name if name in term.value else name.replace("_", "-")
            if found not in term.value:
                raise unknown(term.value)
            return Constant(term.value[found], term.name and f"{term.name}.{name}"), "any"
        if kind in OBJECTS:
            members = OBJECTS[kind].members
            if name not in members:
                raise unknown(members)
            is_subject = term == Name("file")
            if is_subject:
                self.reads |= file_facts(name)
            if name == "status" and (is_subject or self.reads.any_file):
                self.reads |= Reads(old_version=True)
            self.reads |= members[name].reads
            is_path = kind in ("file", "link") and name in _PATH_FACTS
            return Member(term, name, is_path=is_path), members[name].type
        if kind.startswith("document"):
            type = self.context.types.get(kind.removeprefix("document "))
            if type and type.closed and field_key(name) not in type.fields:
                raise unknown(field.name for field in type.fields.values())
        elif kind != "any":
            raise unknown(None)
        return Member(term, name), "any"

    def _call(self, node: ast.Call, depth: int) -> tuple[Term, str]:
        if isinstance(node.func, ast.Attribute):
            hint = f"use a function; {nearest(node.func.attr, FUNCTIONS)}"
            raise self.mistake(node.func, "expressions have no methods", hint, len(node.func.attr))
        name = self.text_of(node.func)
        if (given := self.arguments(node, depth)) is not None and self.context.defined_value:
            return self._use(node, self.context.defined_value(name, given), depth)
        predicates = [*BUILTINS, *self.context.predicates]
        # A plugin's name comes first, so that a function added later cannot change what a policy means.
        if name in predicates:
            return self._predicate(node, name, depth), "boolean"
        if name not in FUNCTIONS:
            hint = nearest(name, {*FUNCTIONS, *predicates, *self.context.parameters})
            raise self.mistake(node, f'unknown function "{name[:60]}"', hint)
        match node.args:
            case [ast.List(elts=[_, *_] as parts) | ast.Tuple(elts=[_, *_] as parts)] if name in _QUANTIFIERS:
                # One unknown item must not hide another that settles it.
                return Logic(_QUANTIFIERS[name], [self.term(part, depth + 1)[0] for part in parts]), "boolean"
        function = FUNCTIONS[name]
        self._need_subject(node, f"{name}()", function.only)
        self._check_counts(node, function)
        arguments: list[Term] = []
        kinds = []
        if node.args and function.parameter(0).kind == "tool":
            if self.value(node.args[0], depth + 1).type != "tool":
                self._need_subject(node, f"{name}(), unless it is given a command first,", "tool")
                arguments.append(Name("tool"))
            elif len(node.args) == 1:
                raise self.mistake(node, f"wrong arguments for {name}()", f"write {function.usage}")
        for position, argument in enumerate(node.args, len(arguments)):
            term, kind = self._argument(function, position, argument, depth)
            arguments.append(term)
            kinds.append(kind)
        keywords = {str(keyword.arg): self.term(keyword.value, depth + 1)[0] for keyword in node.keywords}
        self.reads |= function.reads
        kind = kinds[0] if function.returns == "same" else function.returns
        if function.returns == "same" and not kind.startswith("list"):
            kind = "list of any"
        if function.returns.endswith("document") and arguments and isinstance(arguments[0], Constant):
            kind += f" {arguments[0].value}"
        return Call(name, arguments, keywords), kind

    def _argument(self, function: Function, position: int, node: ast.expr, depth: int) -> tuple[Term, str]:
        term, kind = self.term(node, depth + 1)
        name, parameter = function.name, function.parameter(position)
        if kind.startswith("list") and parameter.kind in ("text", "regex", "field") and parameter.arity != "*":
            hint = f"ask it of each item, as in all({name}(item, ...) for item in ...)"
            raise self.mistake(node, f"{name}() needs text here, and this is a list", hint)
        if parameter.kind in ("text", "glob", "regex"):
            self._refuse_as_text(node, kind)
        try:
            self.reads |= check_argument(self.context, name, parameter.kind, term)
            is_schema = function.takes_schema and parameter is function.parameters[-1]
            term = as_own(self.context, term, parameter.kind, is_schema)
        except PolicyError:
            raise
        except TextError as problem:
            raise problem.restated_at(*self.start_of(node)) from None
        if term == Name("file") and parameter.kind in ("text", "glob"):
            self.reads |= file_facts("path")
        return with_literal_paths(term) if parameter.kind == "glob" else term, kind

    def _predicate(self, node: ast.Call, name: str, depth: int) -> Term:
        try:
            check_call(name, len(node.args) + len(node.keywords), self.context.settings)
        except TextError as problem:
            raise self.mistake(node, problem.message, problem.hint) from None
        arguments = [self.term(argument, depth + 1)[0] for argument in node.args]
        keywords = {str(keyword.arg): self.term(keyword.value, depth + 1)[0] for keyword in node.keywords}
        self.reads |= predicate_reads(name)
        if name in BUILTINS and BUILTINS[name].takes == "context":
            constants = [each.value for each in arguments if isinstance(each, Constant)]
            # Only naming `old` itself makes a rule skip new files.
            self.reads |= replace(injected_reads(constants, self.context.has_subject("file")), old_fields=False)
        return PredicateCall(name, arguments, keywords)

    def _check_counts(self, node: ast.Call, function: Function) -> None:
        counts = [parameter.arity for parameter in function.parameters]
        least = counts.count("") + counts.count("*")
        too_many = "*" not in counts and len(node.args) > least + counts.count("?")
        bad_keywords = any(keyword.arg is None or "**" not in counts for keyword in node.keywords)
        if len(node.args) < least or too_many or bad_keywords:
            raise self.mistake(node, f"wrong arguments for {function.name}()", f"write {function.usage}")

    def _need_subject(self, node: ast.expr, name: str, kind: str) -> None:
        if kind and not self.context.has_subject(kind):
            hint = f"add `each: {kind}`{' or a document type' if kind == 'file' else ''} to the rule"
            problem = self.mistake(node, f"{name} cannot be used in a rule for each {self.context.each}", hint)
            problem.needs_file = kind == "file"
            raise problem


def list_problem(source: Binding) -> tuple[str, str] | None:
    """Why a value cannot be looped over, with a hint."""
    if source.type in ("text", "number", "boolean"):
        return f"`in` needs a list, and this is {source.type}", "lines(text) gives a text's lines"
    if source.reads.opinion or source.reads.plugin:
        return "the list of a quantifier cannot rest on opinion", ""
    return None
