"""The one compiler of socratic-engine's native trees, to the same checked trees as any other condition."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection

from socratic_gate.errors import TextError, nearest
from socratic_gate.evidence.settings import Settings
from socratic_gate.logic.tree import Condition, Connective
from socratic_gate.native.context import CONTEXT
from socratic_gate.native.nodes import Argument, BareBoolean, FromContext, Given, NativeCall, Subtree
from socratic_gate.native.predicates import BUILTINS, check_call, check_keywords, predicate_reads
from socratic_gate.reads import NOTHING, Reads, union
from socratic_gate.structs import Struct, replace
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.regex import compile_regex
from socratic_gate.syntax.shapes import BOOLEAN, each_of, items, key_mistake, mapping, mistake, span_of

# Each operator's connective, and how many children it takes if that is fixed.
OPERATORS = {
    "AND": ("and", None),
    "OR": ("or", None),
    "NOT": ("not", 1),
    "XOR": ("exactly_one", 2),
    "IMPLIES": ("implies", 2),
    "DIALECTICAL_AND": ("agree", None),
    "JURY": ("jury", None),
}
SUPERMAJORITY = 2 / 3
HOMES = ("home", "else_home")
KEYS = ("op", "children", "predicate", "args", "kwargs", *HOMES, "inject_context", "quorum", "supermajority")


def is_native(node: Node) -> bool:
    return isinstance(node.value, dict) and ("op" in node.value or "predicate" in node.value)


class InPolicy(Struct):
    """What a tree in a policy may name. `other` compiles a child that is not native."""

    each: str | None
    has_file: bool
    settings: Settings
    other: Callable[[Node, int], Condition]


class NativeParser:
    """`policy` is None for a tree on its own. `added` are the predicates that are not built in."""

    call_type: type[NativeCall] = NativeCall
    connective_type: type[Connective] = Connective

    def __init__(
        self,
        policy: InPolicy | None,
        added: Collection[str],
        at: Callable[[Node], str],
        count: Callable[[Node, int], None],
    ) -> None:
        self.policy = policy
        self.names: Collection[str] = [*BUILTINS, *added]
        self.at = at
        self.count = count

    def tree(self, node: Node, depth: int = 1, inject: bool = False) -> Condition:
        self.count(node, depth)
        if isinstance(node.value, str) and isinstance(value := node.natural(), bool):
            return BareBoolean(
                value, text=str(value).lower(), at=self.at(node), span=span_of(node), reads=Reads(opinion=True)
            )
        if not is_native(node):
            return self.other(node, depth)
        given = mapping(node, "a node")
        self.check_keys(node)
        inject = inject or self.injects(given)
        tree = (self._predicate if "predicate" in given else self.operator)(node, given, depth, inject)
        return self.placed(tree, node)

    def placed(self, tree: Condition, node: Node) -> Condition:
        given = mapping(node, "a node")
        notes = {key: _text(given[key], key) for key in HOMES if key in given and not given[key].is_null}
        return replace(tree, at=self.at(node), span=span_of(node), notes=notes)

    def other(self, node: Node, depth: int) -> Condition:
        """A node that is no boolean, operator or predicate."""
        if self.policy and not (isinstance(node.value, dict) and node.value.keys() & KEYS):
            return self.policy.other(node, depth)
        self.check_keys(node)
        raise mistake(node, "a node must be true, false, or a mapping with `op` or `predicate`")

    def injects(self, given: dict[str, Node]) -> bool:
        if "inject_context" in given and BOOLEAN.read(given["inject_context"], "`inject_context`"):
            return True
        # In a gate the context is always given: without it, `ctx_not_has` would pass whatever the facts.
        return self.policy is not None and "predicate" in given and given["predicate"].text in BUILTINS

    def constant(self, node: Node) -> object:
        return node.natural()

    def check_keys(self, node: Node) -> None:
        """Trees carry remarks under keys of their own, so only a near miss of a real key is a mistake."""
        from difflib import get_close_matches

        for key in node.value if isinstance(node.value, dict) else ():
            if key not in KEYS and get_close_matches(key.lower(), KEYS, cutoff=0.8):
                raise key_mistake(node, key, f'unknown key "{key}" in a node', nearest(key, KEYS))
            if key in ("each", "when", "severity") and self.policy is not None:
                raise key_mistake(node, key, f"`{key}` belongs at the root of a rule, beside `each`")

    def operator(self, node: Node, given: dict[str, Node], depth: int, inject: bool) -> Condition:
        name = _text(given["op"], "op").upper()
        if name not in OPERATORS:
            raise mistake(given["op"], f'unknown operator "{given["op"].value}"', nearest(name, OPERATORS))
        op, wanted = OPERATORS[name]
        children = given["children"].value if "children" in given else []
        if not isinstance(children, list):
            raise mistake(given["children"], "`children` must be a list")
        if not children or wanted not in (None, len(children)):
            needs = {None: "at least one child", 1: "exactly one child", 2: "exactly two children"}[wanted]
            raise mistake(given["op"], f"{name} takes {needs}, and has {len(children)}")
        trees = each_of(children, lambda child: self.tree(child, depth + 1, inject))
        return self.connective_type(op, trees, _jury_votes(given, len(children)) if op == "jury" else 0, text=name)

    def _predicate(self, node: Node, given: dict[str, Node], depth: int, inject: bool) -> Condition:
        name = _text(given["predicate"], "predicate")
        if name not in self.names:
            raise mistake(given["predicate"], f'unknown predicate "{name}"', nearest(name, self.names))
        reads = []

        def argument(value: Node) -> Argument:
            if is_native(value):
                return Subtree(self.tree(value, depth + 1, inject))
            if isinstance(value.value, str) and value.value.startswith("$"):
                reads.append(self._context_reads(value, value.value[1:]))
                return FromContext(value.value[1:])
            return Given(self.constant(value))

        args = [argument(value) for value in items(given["args"])] if "args" in given else []
        named = mapping(given["kwargs"], "`kwargs`") if "kwargs" in given else {}
        kwargs = {key: argument(value) for key, value in named.items()}
        return self.call(node, self.call_type(name, args, kwargs, inject, text=name), reads)

    def call(self, node: Node, call: NativeCall, reads: list[Reads]) -> Condition:
        """Check a call's arguments, and give it its text and all that it reads. `reads` are those of its `$name`s."""
        name, args, kwargs, given = call.name, call.args, call.kwargs, mapping(node, "a node")
        if "children" in given:
            raise key_mistake(node, "children", "a predicate has no children", "put it under an `op`")
        try:
            check_keywords(name, len(args), kwargs)
            count = len(args) + len(kwargs.keys() - {"_context"})
            check_call(name, count, self.policy.settings if self.policy else None)
            if name == "type_regex" and len(args) == 2 and isinstance(args[1], Given):
                self._check_regex(str(args[1].value))
        except TextError as problem:
            raise mistake(given.get("kwargs") or given.get("args", node), problem.message, problem.hint) from None
        subtrees = [each.tree for each in (*args, *kwargs.values()) if isinstance(each, Subtree)]
        reads = [predicate_reads(name), *reads, *(tree.all_reads() for tree in subtrees)]
        if self.policy and call.inject and (name not in BUILTINS or BUILTINS[name].takes == "context"):
            reads.append(injected_reads([each.value for each in args if isinstance(each, Given)], self.policy.has_file))
        words = [*map(_written, args), *(f"{key}={_written(value)}" for key, value in kwargs.items())]
        return replace(call, text=f"{name}({', '.join(words)})", reads=union(reads))

    def _check_regex(self, pattern: str) -> None:
        try:
            compile_regex(pattern)
        except TextError:
            try:
                re.compile(pattern)
            except (re.error, RecursionError, OverflowError):
                # socratic-engine calls such a leaf false and uncertified, and so does a tree on its own.
                if self.policy is None:
                    return
            raise

    def _context_reads(self, node: Node, name: str) -> Reads:
        policy = self.policy
        if policy is None or (name in policy.settings.constants and name not in CONTEXT):
            return NOTHING
        if name not in CONTEXT:
            return Reads(fields=policy.has_file)
        if CONTEXT[name].needs_file and not policy.has_file:
            hint = "add `each: file` or a document type to the rule"
            raise mistake(node, f"${name} cannot be used in a rule for each {policy.each}", hint)
        return CONTEXT[name].reads


def injected_reads(constants: list[object], has_file: bool) -> Reads:
    """What a predicate reads of the context that it is handed, going by the key that it names."""
    named = [CONTEXT[value] for value in constants if isinstance(value, str) and value in CONTEXT]
    return union([Reads(fields=has_file), *(each.reads for each in named[:1] if has_file or not each.needs_file)])


def _jury_votes(given: dict[str, Node], seated: int) -> int:
    numbers = {"quorum": seated, "supermajority": SUPERMAJORITY}
    for key in numbers.keys() & given.keys():
        try:
            numbers[key] = float(str(given[key].value))
        except ValueError:
            raise mistake(given[key], f"`{key}` must be a number") from None
    if not 0.5 < numbers["supermajority"] <= 1:
        raise mistake(given["supermajority"], "`supermajority` must be above 0.5, and at most 1")
    if seated < numbers["quorum"]:
        return seated + 1
    return next(votes for votes in range(seated + 1) if votes / seated >= numbers["supermajority"])


def _text(node: Node, key: str) -> str:
    if not isinstance(node.value, str) or not node.value:
        raise mistake(node, f"`{key}` must be text")
    return node.value


def _written(argument: Argument) -> str:
    if isinstance(argument, Subtree):
        return argument.tree.outline()
    return f"${argument.name}" if isinstance(argument, FromContext) else json.dumps(argument.value, ensure_ascii=False)
