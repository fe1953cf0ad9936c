"""The leaves of native trees, and routing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from socratic_gate.errors import GateError, TextError
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.tree import Condition, Result, TreeNode, Truth
from socratic_gate.native.context import GateSetting
from socratic_gate.native.predicates import BUILTINS, Builtin
from socratic_gate.structs import Struct, lazy

if TYPE_CHECKING:
    from socratic_gate.evidence.canon.sources import Canon

Outcome = tuple[Truth, bool, object]


class Setting(Protocol):
    """What a native tree needs of its scope, in a gate or on its own."""

    @property
    def context(self) -> Mapping[str, object]: ...

    @property
    def canon(self) -> Canon: ...

    def call(self, name: str, args: list[object], kwargs: dict[str, object]) -> Outcome:
        """Run a predicate that is not built in."""


def call_predicate(name: str, args: list[object], kwargs: dict[str, object], scope: Setting, inject: bool) -> Outcome:
    builtin = BUILTINS.get(name)
    try:
        if builtin is None:
            return scope.call(name, args, {**kwargs, "_context": scope.context} if inject else kwargs)
        if builtin.takes == "context":
            context = scope.context if inject else kwargs.get("_context", {})
            args, kwargs = _with_context(name, args, context), {}
        elif builtin.takes:
            args = [scope.canon, *args]
        truth, evidence = builtin.call(*args, **kwargs)
    except Exception as problem:
        return _failed(name, problem)
    return truth, True, evidence


def _with_context(name: str, args: list[object], context: object) -> list[object]:
    """The mapping that a predicate looks into may be left out of its arguments."""
    builtin = BUILTINS[name]
    if len(args) == builtin.least:
        return [context, *args]
    if len(args) != builtin.least + 1:
        raise Unknown("invalid", f"{name} takes {builtin.least} or {builtin.least + 1} arguments")
    if isinstance(args[0], Mapping):
        return args
    # socratic-engine takes a document that is no mapping as an empty one, not as the context.
    return [{} if builtin.own_keys else context, *args[1:]]


def _failed(name: str, problem: Exception) -> Outcome:
    if isinstance(problem, Unknown):
        return None, False, problem.with_traceback(None)
    if isinstance(problem, TextError) and name == "type_regex":
        return False, False, {"regex_error": problem.message}
    if name in BUILTINS and isinstance(problem, GateError):
        raise problem
    return None, False, Unknown("unreadable", f"{name} raised {type(problem).__name__}: {problem}")


class BareBoolean(Condition):
    """`true` or `false` in a tree. It shows no evidence, so it is never certified."""

    value: bool
    op = "claim"

    def evaluate(self, scope: object) -> Result:
        return Result(self, scope, self.value, False)


class Given(Struct):
    value: object


class FromContext(Struct):
    name: str


class Subtree(Struct):
    tree: TreeNode


Argument = Given | FromContext | Subtree


class NativeCall(Condition):
    name: str
    args: list[Argument]
    kwargs: dict[str, Argument]
    # Whether it is handed the context without asking for it.
    inject: bool
    op = "predicate"

    @lazy
    def _plan(self) -> _Plan:
        return _Plan(self)

    def builtin(self) -> Builtin | None:
        return BUILTINS.get(self.name)

    def answer(self, args: list[object], kwargs: dict[str, object], setting: Setting) -> Outcome:
        return call_predicate(self.name, args, kwargs, setting, self.inject)

    def evaluate(self, scope: Scope | Setting) -> Result:
        plan, setting = self._plan, GateSetting(scope) if isinstance(scope, Scope) else scope
        args, are_certified = plan.values.copy(), True
        for position, name in plan.names:
            try:
                args[position] = setting.context if name == "ctx" else setting.context[name]
            except KeyError:
                file = scope.own_file if isinstance(scope, Scope) else None
                about = (file.path, name.casefold()) if file else None
                return Result(self, scope, None, False, Unknown("absent", f"the context has no ${name}", about))
            except Unknown as unknown:
                return Result(self, scope, None, False, unknown.with_traceback(None))
        if plan.direct:
            try:
                answer, facts = plan.direct(*args)
            except Exception as problem:
                return Result(self, scope, *_failed(self.name, problem))
            return Result(self, scope, answer, True, facts)
        for position, tree in plan.trees:
            inner = tree.evaluate(scope)
            if inner.truth is None:
                return Result(self, scope, None, False, Unknown("invalid", f"an argument of {self.name} is unknown"))
            args[position], are_certified = inner.truth, are_certified and inner.certified
        kwargs = dict(zip(self.kwargs, args[len(self.args) :], strict=True))
        truth, certified, evidence = self.answer(args[: len(self.args)], kwargs, setting)
        return Result(self, scope, truth, certified and are_certified, evidence)


class _Plan:
    """A predicate's arguments, sorted by where each comes from."""

    def __init__(self, predicate: NativeCall) -> None:
        given = [*predicate.args, *predicate.kwargs.values()]
        builtin = predicate.builtin()
        # Most leaves need nothing of `call_predicate`, and skipping it halves their cost.
        self.direct = None
        if builtin and not predicate.kwargs and not any(isinstance(each, Subtree) for each in given):
            if builtin.takes == "context" and predicate.inject and len(given) == builtin.least:
                given.insert(0, FromContext("ctx"))
            match builtin.takes, given:
                case "", _:
                    self.direct = builtin.call
                case "context", [FromContext("ctx"), *rest] if len(rest) == builtin.least:
                    self.direct = builtin.call
        self.values = [each.value if isinstance(each, Given) else None for each in given]
        self.names = [(n, each.name) for n, each in enumerate(given) if isinstance(each, FromContext)]
        self.trees = [(n, each.tree) for n, each in enumerate(given) if isinstance(each, Subtree)]


def route(root: Result) -> tuple[str | None, list[Result]]:
    """The home of the first true child, descending, or `else_home` if all are false; and the results it rests on."""
    deciding: list[Result] = []

    def descend(result: Result) -> str | None:
        for child in result.children:
            deciding.append(child)
            if child.truth and (home := child.node.notes.get("home") or descend(child)):
                return str(home)
        return None

    if root.is_leaf:
        notes = root.node.notes
        return None if root.truth is None else notes.get("home" if root.truth else "else_home"), [root]
    home = descend(root)
    if home is None and all(child.truth is False for child in root.children):
        home = root.node.notes.get("else_home")
    return home, deciding
