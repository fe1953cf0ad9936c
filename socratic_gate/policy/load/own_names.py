"""The names that a policy gives to values: under `define`, `let` and `for`."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from socratic_gate.errors import TextError, WrongUse
from socratic_gate.language.evaluation import KEYWORDS
from socratic_gate.language.expression_text import MAX_DEPTH
from socratic_gate.language.parser import Expression, list_problem
from socratic_gate.language.terms import Alias, Constant, Logic, Name, Quantified, Term, Variable, parts_of
from socratic_gate.language.trees import Leaf, Loop, WithTerm
from socratic_gate.language.vocabulary import Binding, Vocabulary, item_of
from socratic_gate.logic.tree import Condition, TreeNode
from socratic_gate.policy.load.files import Declaration, PolicyFile
from socratic_gate.structs import Struct, replace
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import key_mistake, mistake, span_of

# About how many characters of compiled tree one character of an expression becomes.
GROWTH = 16


class Definition(Struct):
    file: PolicyFile
    node: Node
    parameters: Sequence[str] = ()


class Definitions(Struct):
    """A policy's or a pack's. Values and functions are named apart, so `x` and `x(a)` may both be there."""

    plain: Mapping[str, Definition] = {}
    called: Mapping[str, Definition] = {}


def definitions_from(entries: Iterable[Declaration]) -> Definitions:
    plain, called = {}, {}
    for entry in entries:
        name, parameters = signature_of(entry.name)
        if parameters is None:
            plain[name] = Definition(entry.file, entry.value)
        else:
            called[name] = Definition(entry.file, entry.value, parameters)
    return Definitions(plain, called)


def signature_of(key: str) -> tuple[str, list[str] | None]:
    """The name and the parameters in a key such as `pinned(ref)`."""
    found = re.fullmatch(r"(\w+) *\(([\w, ]*)\)", key)
    return (found[1], found[2].replace(",", " ").split()) if found else (key, None)


def is_usable(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name) and name not in KEYWORDS


def _local_key(name: str) -> str:
    """The space keeps a rule's own name apart from a definition that is called the same."""
    return f"{name} "


class OwnNames:
    """Compiles each name where it is first used, for one rule. A subclass compiles the conditions among them."""

    def __init__(self, file: PolicyFile, context: Vocabulary, definitions: Definitions) -> None:
        self.file = file
        self.definitions = definitions
        parameters = {name: each.parameters for name, each in definitions.called.items()}
        self.context = self._outermost = self._of_rule = replace(
            context,
            defined=definitions.plain,
            parameters=parameters,
            local_value=self._local_value,
            defined_value=self._defined_value,
        )
        self._rule_file = file
        self.lets: Mapping[str, Node] = {}
        self._lists: Mapping[str, Node] = {}
        # One for each name under `for`, with no body yet. Each comes after those that its list uses.
        self.loops: list[Loop] = []
        self._values: dict[str, Binding] = {}
        self.expanding: list[str] = []

    def tree(self, node: Node, depth: int = 1) -> Condition:
        raise NotImplementedError

    def declare(self, lets: Node | None, lists: Node | None) -> None:
        """Take in a rule's `let` and `for`."""
        self.lets, self._lists = _names_in(lets, "let"), _names_in(lists, "for")
        if twice := sorted(self.lets.keys() & self._lists.keys()):
            raise mistake(self.lets[twice[0]], f'"{twice[0]}" is named under both `let` and `for`')
        self.context = self._of_rule = replace(
            self.context, local=[*self._lists, *self.lets], reserved=frozenset(self._lists)
        )
        for name in self.context.local:
            self._local_value(name)

    def expression(self, node: Node) -> Expression:
        # Counted against the size limit before parsing, since YAML aliases can repeat it without end.
        self.file.spend(node, node.text, GROWTH)
        return Expression(node.text, self.context, partial(place_in, node))

    def list_in(self, node: Node) -> tuple[Binding, str]:
        """A list to loop over, and how it is written."""
        source = self._value(node, is_list=True)
        if problem := list_problem(source):
            raise mistake(node, *problem)
        return source, node.value.strip() if isinstance(node.value, str) else str(node.natural()).replace("'", '"')

    def over(self, source: Binding, node: Node, loop: Loop) -> Loop:
        """The loop, with its place and with what its list depends on."""
        variables = sorted(source.variables)
        return replace(loop, variables=variables, reads=source.reads, at=self.file.at(node), span=span_of(node))

    @contextmanager
    def in_definition(self, name: str, definition: Definition, arguments: Sequence[Binding] = ()) -> Iterator[None]:
        """A definition sees its parameters, and nothing of the place that names it."""
        variables = dict(zip(definition.parameters, arguments, strict=True))
        reserved = frozenset(variable for each in arguments for variable in each.variables)
        context = replace(self._outermost, tree_reads=self.context.tree_reads, variables=variables, reserved=reserved)
        with self._entering(name, definition.node, definition.file, context):
            yield

    @contextmanager
    def in_local(self, name: str) -> Iterator[None]:
        context = replace(self._of_rule, tree_reads=self.context.tree_reads)
        with self._entering(_local_key(name), self.lets.get(name) or self._lists[name], self._rule_file, context):
            yield

    @contextmanager
    def _entering(self, name: str, node: Node, file: PolicyFile, context: Vocabulary) -> Iterator[None]:
        self.refuse_circle(name, file, node)
        if len(self.expanding) > 5 * MAX_DEPTH:
            raise file.past_limit(node, f"names stand for one another past the limit of {5 * MAX_DEPTH} levels")
        outer = self.file, self.context
        self.file, self.context = file, context
        self.expanding.append(name)
        try:
            with file.blamed():
                yield
        finally:
            self.expanding.pop()
            self.file, self.context = outer

    def refuse_circle(self, name: str, file: PolicyFile, node: Node) -> None:
        if name in self.expanding:
            circle = " -> ".join(each.strip() for each in [*self.expanding[self.expanding.index(name) :], name])
            raise file.error(mistake(node, f"definitions cannot depend on themselves: {circle}"))

    def _local_value(self, name: str) -> Binding:
        key = _local_key(name)
        if key not in self._values:
            with self.in_local(name):
                self._values[key] = (
                    _named(name, self._value(self.lets[name])) if name in self.lets else self._item(name)
                )
        return self._values[key]

    def _item(self, name: str) -> Binding:
        node = self._lists[name]
        source, written = self.list_in(node)
        self.loops.append(
            self.over(source, node, Loop("and", name, [], text=f"for {name} in {written}", term=source.term))
        )
        return item_of(source, name)

    def _defined_value(self, name: str, arguments: Sequence[Binding] | None) -> Binding:
        if arguments is not None:
            definition = self.definitions.called[name]
            with self.in_definition(f"{name}()", definition, arguments):
                return replace(self._value(definition.node), is_argument=any(each.is_argument for each in arguments))
        if name not in self._values:
            definition = self.definitions.plain[name]
            with self.in_definition(name, definition):
                self._values[name] = _named(name, self._value(definition.node))
        return self._values[name]

    def _value(self, node: Node, is_list: bool = False) -> Binding:
        if isinstance(node.value, str):
            expression = self.expression(node)
            return expression.value(expression.parse())
        if is_list or isinstance(node.value, list) or not node.value:
            return Binding(Constant(node.natural(), span=span_of(node)), "any")
        tree = self.tree(node, 2)
        try:
            term = _as_term(tree)
        except TextError as problem:
            raise problem.restated_at(node.line, node.column) from None
        nodes = list(tree.walk())
        bound = {each.variable for each in nodes if isinstance(each, Loop)}
        free = frozenset(name for each in nodes if isinstance(each, WithTerm) for name in each.variables) - bound
        return Binding(term, "boolean", tree.all_reads(), free, *_measure(term))


def _names_in(node: Node | None, key: str) -> Mapping[str, Node]:
    if node is None:
        return {}
    if not isinstance(node.value, dict):
        raise mistake(node, f"`{key}` needs names, each with an expression", f"write {key}: {{name: ...}}")
    for name in node.value:
        if not is_usable(name):
            raise key_mistake(node, name, f'"{name}" cannot be a name here', "choose a plain word, such as `item`")
    return node.value


def _named(name: str, value: Binding) -> Binding:
    match value.term:
        case Constant(constant, taken_from):
            return replace(value, term=Constant(constant, name), is_from_data=taken_from.partition(".")[0] == "data")
        case Name() | Variable():
            return value
    return replace(value, term=Alias(name, value.term), height=value.height + 1)


def _as_term(tree: TreeNode) -> Term:
    if isinstance(tree, Leaf):
        return tree.term
    parts = list(map(_as_term, tree.children))
    if isinstance(tree, Loop):
        return Quantified("and" if tree.op == "and" else "or", parts[0], tree.variable, tree.term)
    match tree.op:
        case "and" | "or" | "not" as op:
            return Logic(op, parts)
        case "implies":
            return Logic("or", [Logic("not", parts[:1]), parts[1]])
    raise WrongUse(f"{tree.text} is a condition, not a value", hint="combine it with and, or and not")


def _measure(term: Term) -> tuple[int, int]:
    """Its size and its height."""
    inner = list(map(_measure, parts_of(term)))
    return 1 + sum(size for size, _ in inner), max((height + 1 for _, height in inner), default=0)


def place_in(node: Node, offset: int) -> tuple[int, int]:
    """Where a character of an expression stands. White space, and the end, count as the character before them."""
    offset = min(offset, len(node.text) - 1)
    while offset >= 0 and node.text[offset].isspace():
        offset -= 1
    return node.place_of(offset) if offset >= 0 else node.place
