"""Conditions as written in a policy, to checked trees."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from socratic_gate.errors import TextError, nearest
from socratic_gate.language.evaluation import KEYWORDS, NAMES
from socratic_gate.language.expression_text import MAX_DEPTH
from socratic_gate.language.parser import SIGNS, Expression
from socratic_gate.language.terms import Constant, Term, Variable, write_term
from socratic_gate.language.trees import CountedLoop, Leaf, Loop
from socratic_gate.language.vocabulary import Binding, Vocabulary, item_of
from socratic_gate.logic.tree import Condition, Connective
from socratic_gate.native.parser import InPolicy, NativeParser, is_native
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.load.own_names import GROWTH, Definitions, OwnNames, place_in
from socratic_gate.reads import NOTHING, Reads
from socratic_gate.structs import NamedTuple, replace
from socratic_gate.syntax.nodes import MAX_NODES, MAX_TREE_DEPTH, Node
from socratic_gate.syntax.shapes import COUNT, each_of, key_mistake, mistake, span_of


class Form(NamedTuple):
    # The keys that must stand beside the form's own.
    others: tuple[str, ...]
    about: str
    op: str


FORMS = {
    "all": Form((), "Every condition in the list holds.", "and"),
    "any": Form((), "At least one holds.", "or"),
    "not": Form((), "The condition does not hold.", "not"),
    "if": Form(("then",), "If the first holds, so does the second.", "implies"),
    "exactly_one": Form((), "One holds, and no other.", "exactly_one"),
    "agree": Form((), "True if all hold, false if none does, and unknown if they conflict.", "agree"),
    "at_least": Form(("of",), "That many of the list hold.", "at_least"),
    "every": Form(("in", "holds"), "It holds for each item of a list.", "and"),
    "some": Form(("in", "holds"), "It holds for at least one item of a list.", "or"),
}
_NO_CONDITIONS = ("number", "date", "duration")


class _Expansion(NamedTuple):
    tree: Condition
    size: int
    height: int


class Conditions(OwnNames):
    """Compiles the conditions of one rule. `size` is how many nodes the policy has so far."""

    def __init__(
        self,
        file: PolicyFile,
        context: Vocabulary,
        definitions: Definitions,
        size: int = 0,
        after: Conditions | None = None,
    ) -> None:
        """`after` is an earlier one with the same context, whose compiled definitions are used again."""
        super().__init__(file, replace(context, tree_reads=self._tree_reads), definitions)
        self.size = size
        self.template_reads = NOTHING
        self._expansions: dict[str, _Expansion | TextError] = after._expansions if after else {}
        self._values = after._values if after else {}
        self._deepest = 0
        # The variables of the rule's loops, which its message and its fix may name.
        self._items: dict[str, Binding] = {}

    def tree(self, node: Node, depth: int = 1) -> Condition:
        tree = self._tree(node, depth)
        if depth == 1:
            self.file.spend(node, tree)
        return tree

    def definition(self, name: str) -> Condition | None:
        """Check a definition. Gives its tree, if it is a condition."""
        definition = self.definitions.plain[name]
        if not isinstance(definition.node.value, dict) and not definition.node.is_null:
            with suppress(TextError):
                value = self._defined_value(name, None)
                # A constant from `data` is a condition too, which holds unless it is empty.
                if isinstance(value.term, Constant) and value.type != "boolean" and not value.is_from_data:
                    return None
                if value.type in _NO_CONDITIONS:
                    return None
        with self.in_definition(name, definition):
            return self.tree(definition.node)

    def check_with_parameters(self, name: str) -> None:
        parameters = self.definitions.called[name].parameters
        try:
            self._defined_value(name, [Binding(Variable(each), "any") for each in parameters])
        except TextError as problem:
            # The others are found at each call.
            if not problem.depends_on_use:
                raise

    def _tree(self, node: Node, depth: int) -> Condition:
        if is_native(node):
            context = self.context
            policy = InPolicy(context.each, context.has_subject("file"), context.settings, self.tree)
            return NativeParser(policy, context.predicates, self.file.at, self._count).tree(node, depth)
        self._count(node, depth)
        if isinstance(node.value, dict):
            return self._form(node, node.value, depth)
        if isinstance(node.value, list):
            raise mistake(node, "a list is not a condition", "put it under `all:` or `any:`")
        if node.is_null:
            raise mistake(node, "the condition is empty")
        if self._is_defined(node.value.strip(), self.context):
            return self._expand(node.value.strip(), node, depth)
        expression = self.expression(node)
        return self._split(expression, expression.parse(), node, depth)

    def template(self, node: Node) -> list[str | Term]:
        """The parts of a `message` or a `fix`. Braces with no valid expression stay text, and stop no check."""
        parts: list[str | Term] = []
        text = str(node.value)
        self.file.spend(node, text, GROWTH)
        locate, offset = partial(place_in, node), len(text) - len(text.lstrip())
        for position, part in enumerate(re.split(r"(\{\{|\}\}|\{[^{}]+\})", text.strip())):
            if position % 2 == 0:
                parts.append(part)
            elif part in ("{{", "}}"):
                parts.append(part[0])
            else:
                parts.append(self._filling(part, locate, offset))
            offset += len(part)
        self.file.spend(node, parts)
        return parts

    def _filling(self, braced: str, locate: Callable[[int], tuple[int, int]], start: int) -> str | Term:
        expression = Expression(braced[1:-1], self._with_items(), lambda offset: locate(start + 1 + offset))
        try:
            term = expression.term(expression.parse())[0]
        except TextError:
            return braced
        self.template_reads |= expression.reads
        return term

    def part_of_edit(self, node: Node) -> Term:
        """Like a message, it may name the items at fault."""
        self.file.spend(node, node.text, GROWTH)
        expression = Expression(node.text, self._with_items(), partial(place_in, node))
        term = expression.term(expression.parse())[0]
        if expression.reads.outside:
            raise mistake(node, "an edit cannot ask a program, canon or the judge", "work it out from the files")
        self.template_reads |= expression.reads
        return term

    def _with_items(self) -> Vocabulary:
        items = {name: item for name, item in self._items.items() if name not in self.context.local}
        return replace(self.context, variables=items)

    def _count(self, node: Node, depth: int, size: int = 1) -> None:
        self.size += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_TREE_DEPTH:
            raise self.file.past_limit(node, f"this tree is past the limit of {MAX_TREE_DEPTH} levels")
        if self.size > MAX_NODES:
            message = f"with its definitions expanded, this policy is past the limit of {MAX_NODES:,} nodes"
            raise self.file.past_limit(node, message)

    def _form(self, node: Node, given: dict[str, Node], depth: int) -> Condition:
        name = _form_of(node, given)
        if name in ("every", "some"):
            return self._quantifier(node, name, given, depth)
        if name in ("not", "if"):
            parts = [given[key] for key in (name, *FORMS[name].others)]
        else:
            listed = given["of" if name == "at_least" else name]
            if not isinstance(listed.value, list) or not listed.value:
                raise mistake(listed, f"`{name}` needs a list of one or more conditions")
            parts = listed.value
        needed = COUNT.read(given[name], "`at_least`") if name == "at_least" else 0
        if needed > len(parts):
            raise mistake(given[name], f"`at_least` asks for {needed} of only {len(parts)} conditions")
        children = each_of(parts, lambda part: self.tree(part, depth + 1))
        text = f"at least {needed}" if needed else name
        return Connective(FORMS[name].op, children, needed, text=text, at=self.file.at(node), span=span_of(node))

    def _quantifier(self, node: Node, form: str, given: dict[str, Node], depth: int) -> Condition:
        variable = given[form]
        name = variable.value
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise mistake(variable, f"`{form}` needs a name for each item, such as `item`")
        # `file` and `commit` are the natural names for the items of `files` and `branch.commits`.
        if name in (*KEYWORDS, *self.context.defined) or (name in NAMES and name not in ("file", "commit", "doc")):
            raise mistake(variable, f'"{name}" is already a name in the language', "choose another")
        listed, written = self.list_in(given["in"])
        outer = self.context
        item, self.context = outer.for_items_of(listed, name)
        self._note_item(name, item_of(listed, item))
        try:
            child = self.tree(given["holds"], depth + 1)
        finally:
            self.context = outer
        loop = Loop(FORMS[form].op, item, [child], text=f"{form} {name} in {written}", term=listed.term)
        return self.over(listed, node, loop)

    def _note_item(self, name: str, item: Binding) -> None:
        # In a message, `file` and `commit` are the rule's subject, even if a loop has that name.
        if name not in NAMES or (name != "commit" and not self.context.has_subject("file")):
            self._items.setdefault(name, item)

    def _generator(
        self, expression: Expression, op: str, item: ast.expr, clauses: list[ast.comprehension], node: Node, depth: int
    ) -> Condition:
        first, *rest = clauses
        self._count(node, depth)
        at = self.file.at(node)
        with expression.inside(first) as (variable, source):
            self._note_item(variable.rstrip("'"), item_of(source, variable))
            tests = [self._split(expression, test, node, depth + 2) for test in first.ifs]
            if rest:
                body = self._generator(expression, op, item, rest, node, depth + 2)
            else:
                body = self._split(expression, item, node, depth + 2)
        if tests and op == "or":
            body = Connective("and", [*tests, body], text="all", at=at)
        elif tests:
            test = tests[0] if len(tests) == 1 else Connective("and", tests, text="all", at=at)
            body = Connective("implies", [test, body], text="if", at=at)
        text = f"{'every' if op == 'and' else 'some'} {expression.text_of(first.target)} in {write_term(source.term)}"
        return self.over(source, node, CountedLoop(op, variable, [body], text=text, term=source.term))

    def _split(self, expression: Expression, part: ast.expr, node: Node, depth: int) -> Condition:
        """An expression's `and`, `or` and `not` become nodes, so that diagnosis sees inside them."""
        self._count(node, depth)
        at = self.file.at(node)

        def leaf(text: str, compile: Callable[[], Term]) -> Condition:
            expression.reads, expression.variables, expression.uses_argument = NOTHING, set(), False
            expression.size = 0
            term = compile()
            # The same text may stand for different facts, in two calls of one definition.
            text = write_term(term) if expression.uses_argument else text
            self._count(node, depth, expression.size // 8 if expression.size > len(text) else 0)
            variables = sorted(expression.variables)
            return Leaf(term=term, variables=variables, reads=expression.reads, text=text, at=at, span=term.span)

        def joined(op: str, children: list[Condition]) -> Condition:
            text = {"and": "all", "or": "any"}.get(op, op)
            return Connective(op, children, text=text, at=at, span=expression.span_of(part))

        match part:
            case ast.BoolOp(op=op, values=parts):
                children = each_of(parts, lambda each: self._split(expression, each, node, depth + 1))
                return joined("and" if isinstance(op, ast.And) else "or", children)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return joined("not", [self._split(expression, operand, node, depth + 1)])
            case ast.Name(id=name) if self._is_defined(name, expression.context):
                return self._expand(name, node, depth)
            case ast.Name(id=name) if name in expression.context.local and name not in expression.context.variables:
                if name in self.lets and self._local_value(name).type == "boolean":
                    with self.in_local(name):
                        return self.tree(self.lets[name], depth + 1)
            case ast.Call(func=ast.Name(id=name)) if (arguments := expression.arguments(part)) is not None:
                return self._call(name, arguments, depth)
            case ast.Call(func=ast.Name(id="tree"), args=[ast.Constant(value=str(name))], keywords=[]) if (
                name in self.definitions.plain
            ):
                return self._expand(name, node, depth)
            case ast.Call() if found := expression.quantifier(part):
                return self._generator(expression, found[0], found[1].elt, found[1].generators, node, depth)
            case ast.Compare(left=first, ops=[_, _, *_] as ops, comparators=rest):

                def link(left: ast.expr, op: ast.cmpop, right: ast.expr) -> Condition:
                    text = f"{expression.text_of(left)} {SIGNS.get(type(op))} {expression.text_of(right)}"
                    return leaf(text, lambda: expression.comparison(left, op, right))

                return joined("and", list(map(link, [first, *rest], ops, rest)))
        return leaf(expression.text_of(part), lambda: _condition(expression, part))

    def _is_defined(self, name: str, context: Vocabulary) -> bool:
        return name in self.definitions.plain and name not in context.variables and name not in context.local

    def _call(self, name: str, arguments: Sequence[Binding], depth: int) -> Condition:
        definition = self.definitions.called[name]
        with self.in_definition(f"{name}()", definition, arguments):
            return self.tree(definition.node, depth + 1)

    def _tree_reads(self, name: str) -> Reads:
        file, node = self.definitions.plain[name].file, self.definitions.plain[name].node
        if len(self.expanding) > MAX_DEPTH:
            raise file.past_limit(node, f"trees name one another past the limit of {MAX_DEPTH} levels")
        return self._expand(name, node, 1).all_reads()

    def _expand(self, name: str, node: Node, depth: int) -> Condition:
        self.refuse_circle(name, self.file, node)
        known = self._expansions.get(name)
        if isinstance(known, TextError):
            raise known
        if known:
            self._count(node, depth + known.height, known.size)
            return known.tree
        size, deepest, self._deepest = self.size, self._deepest, depth
        definition = self.definitions.plain[name]
        try:
            with self.in_definition(name, definition):
                tree = self.tree(definition.node, depth + 1)
        except TextError as problem:
            self._expansions[name] = problem
            raise
        self._expansions[name] = _Expansion(tree, self.size - size, self._deepest - depth)
        self._deepest = max(self._deepest, deepest)
        return tree


def _condition(expression: Expression, part: ast.expr) -> Term:
    term, kind = expression.term(part)
    if isinstance(term, Constant) and not term.name and kind != "boolean":
        raise expression.mistake(part, "a constant is not a condition", "is the expression quoted twice?")
    if kind in _NO_CONDITIONS:
        raise expression.mistake(part, f"a {kind} is not a condition", "compare it with something")
    return term


def _form_of(node: Node, given: dict[str, Node]) -> str:
    name = next((key for key in given if key in FORMS), None)
    valid = [name, *FORMS[name].others] if name else [*FORMS, "then", "of", "in", "holds", "op", "predicate"]
    for key in given:
        if key not in valid:
            hint = "join conditions with `all:` or `any:`" if key in FORMS else nearest(key, valid)
            if not key.replace("-", "_").isidentifier():
                hint = 'YAML took ": " in this expression for a key; put the whole expression in single quotes'
            raise key_mistake(node, key, f'unknown key "{key}" in a condition', hint)
    if name is None:
        raise mistake(node, "this is not a condition", nearest("", FORMS))
    for key in valid:
        if key not in given:
            raise mistake(node, f"`{name}` needs `{key}` beside it")
    return name
