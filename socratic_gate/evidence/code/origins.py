"""Where a value comes from, as far as its own file shows."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import zip_longest
from typing import TYPE_CHECKING

from socratic_gate.evidence.code.names import spellings
from socratic_gate.structs import NamedTuple

if TYPE_CHECKING:
    from socratic_gate.evidence.code.reading import CodeFile
    from socratic_gate.syntax.code.tree import CodeNode

# These hand on the value inside them.
_WRAPPERS = r"await|(await|try|parenthesized|as|non_null)_expression|generic_function"
# These types say nothing of a value, or leave that to the type inside them.
_VAGUE_TYPES = r"[Aa]ny|[Oo]bject|unknown|var|None|null|undefined|void|Self|mut|dyn|impl|Option(al)?|Union|Annotated"
_VAGUE_TYPES += r"|Final|ClassVar|Promise|(Async)?(Iterator|Generator)|Result|Box|Arc|Rc"
# Not a lifetime, nor the type of an array's items.
_TYPE_NAME = r"(?<!&')(?<!\[\])(?<!\[\]\*)\b\w++(?:(?:\.|::)\w+)*+(?!\[\])"
_CONSTRUCTED = r"\b[A-Z]\w*\(\)$"
_SELF = r"^(self|this|cls)\."
_MOST_STEPS = 8


class _Given(NamedTuple):
    values: list[CodeNode]
    types: list[CodeNode]


def sources_of(file: CodeFile, node: CodeNode) -> list[CodeNode]:
    found, seen = [node], {node}
    for each in found:
        is_call = each.kind in file.language.call_kinds
        variable = ".".join(file.written(each).names) + "()" if is_call else each.text
        more = [one for one in (*_choices(each), *_given(file, variable, each).values) if one not in seen]
        found += more
        seen.update(more)
    return found


def origin_of(file: CodeFile, use: CodeNode, steps: int = _MOST_STEPS) -> str:
    """Its name, with a variable or a call at its start replaced by the name that the value came from."""
    language, names = file.language, file.written(use).names
    inner, members = use, ""
    while steps and not names[0] and inner.parts:
        if re.match("subscript|index_", inner.kind):
            members = f"[]{members}"
        elif inner.kind in language.name_kinds:
            members = f".{file.written(inner).names[-1]}{members}"
        elif inner != use and not re.fullmatch(_WRAPPERS, inner.kind):
            break
        if (inner := inner.parts[0]).kind in language.call_kinds:
            return _value_name(file, inner, steps - 1) + members
    for count in range(len(names) if steps else 0, 0, -1):
        if start := _held_by(file, ".".join(names[:count]), use, steps - 1):
            return ".".join([start, *names[count:]])
    return spellings(file, use)[0]


def _value_name(file: CodeFile, value: CodeNode, steps: int) -> str:
    """What a call returns is marked, so that it is not taken for a part of what was called."""
    if value.kind not in file.language.call_kinds:
        return origin_of(file, value, steps)
    returned = steps and _held_by(file, ".".join(file.written(value).names) + "()", value, steps - 1)
    return returned or f"{origin_of(file, value, steps)}()"


def _held_by(file: CodeFile, variable: str, use: CodeNode, steps: int) -> str:
    """The name of its latest value, or else empty. Only a constructor says more than a declared type does."""
    given, kinds = _given(file, variable, use), (*file.language.call_kinds, *file.language.name_kinds)
    values = [one for each in given.values if not each.start <= use.start < each.end for one in _choices(each)]
    # `const fs = require("fs")` is an import.
    values = [each for each in values if each.kind in kinds and all(each != one.statement for one in file.imports)]
    latest = next((each for each in reversed(values) if each.end <= use.start), values[-1] if values else None)
    name = _value_name(file, latest, steps) if latest else ""
    for written in () if re.search(_CONSTRUCTED, name) else given.types:
        for words in re.findall(_TYPE_NAME, written.text):
            if not re.fullmatch(_VAGUE_TYPES, (names := re.findall(r"\w+", words))[-1]):
                return f"{file.resolved(names, written)}()"
    return name


def _choices(value: CodeNode) -> list[CodeNode]:
    """What it may turn out to be, with any call last."""
    found, waiting = [], [value]
    while waiting:
        each = waiting.pop()
        if re.fullmatch(_WRAPPERS, each.kind):
            waiting += each.parts[:1]
        elif each.kind in ("conditional_expression", "ternary_expression"):
            waiting += [each.parts[-1], each.field("consequence") or each.parts[0]]
        elif each.text_of("operator") in ("or", "||", "??"):
            waiting += each.parts[::-1]
        else:
            found.append(each)
    return sorted(found, key=lambda each: each.text.endswith(")"))


def _given(file: CodeFile, variable: str, at: CodeNode) -> _Given:
    """By the nearest function or class that says anything of it, or else by the file."""
    given = file.memo.once(_Variables, lambda: _Variables(file)).given.get(re.sub(_SELF, "self.", variable), {})
    return next((given[each] for each in (at.ancestors() if given else ()) if each in given), _Given([], []))


class _Variables:
    """All that a file says of its variables. `f()` stands for what `f` returns."""

    def __init__(self, file: CodeFile) -> None:
        self._language, self._root = file.outlined, file.root
        # By name, and then by the function, class or file that it holds in.
        self.given: dict[str, dict[CodeNode, _Given]] = {}
        for node in self._root.find(self._language.class_kinds):
            for field in self._language.fields(node):
                if field.name:
                    self._note(f"self.{field.name.text}", field.node, [field.default], field.type)
        for node in self._root.find(self._language.function_kinds):
            if body := node.field("body"):
                self._note_function(node, body)
        for node in self._root.find(list(self._language.assignments)):
            self._note_assignment(node)

    def _note_function(self, node: CodeNode, body: CodeNode) -> None:
        language = self._language
        for parameter in language.parameters(node):
            self._note(parameter.name.text if parameter.name else "", node, [], parameter.type)
        if (name := language.name(node)) is None:
            return
        ends = (each for each in body.find(language.return_kinds) if each.nearest(language.function_kinds) == node)
        values = [one for each in ends for one in each.parts[:1]] if body.is_block else [body]
        is_property = node.child("get") or any(each.text.endswith("property") for each in language.decorators(node))
        called, holder = name.text if is_property else f"{name.text}()", self._holder(node)
        if holder.kind in language.class_kinds:
            self._note(f"self.{called}", node, values, language.returns(node))
        if language.is_in_scope(node, holder):
            self._note(called, holder, values, language.returns(node))

    def _note_assignment(self, node: CodeNode) -> None:
        targets, values = (_listed(node, field) for field in self._language.assignments[node.kind])
        whole = node if node.text_of("operator") not in ("", "=") else None
        declaration = node.parent if node.parent and node.parent.field("declarator") else node
        # Only in Java does a method see a field by its bare name.
        if (holder := self._holder(node)).kind not in self._language.class_kinds or declaration != node:
            for target, value in zip_longest(targets, values[: len(targets)]):
                self._note(target.text, holder, [whole, value], declaration.field("type"))

    def _holder(self, node: CodeNode) -> CodeNode:
        return node.nearest(self._language.definition_kinds) or self._root

    def _note(self, name: str, holder: CodeNode, values: Iterable[CodeNode | None], type: CodeNode | None) -> None:
        # A field, such as `self.a`, outlives the function, and another class may inherit it.
        holders = {holder.nearest(self._language.class_kinds) or self._root, self._root} if "." in name else {holder}
        for each in holders:
            given = self.given.setdefault(re.sub(_SELF, "self.", name), {}).setdefault(each, _Given([], []))
            given.values.extend(filter(None, values))
            given.types.extend(filter(None, [type]))


def _listed(assignment: CodeNode, field: str) -> list[CodeNode]:
    sides = assignment.fields(field) if field else assignment.parts[:1]
    lists = ("expression_list", "pattern_list")
    return [each for side in sides for each in (side.parts if side.kind in lists else [side]) if each.is_named]
