"""The dotted names that a file uses, and what its variables are given."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from socratic_gate.evidence.code.reading import CodeFile
    from socratic_gate.syntax.code.tree import CodeNode

# In any language: the kinds of node whose `name` is used and not declared, and those that list parameters.
_USES_ITS_NAME = r"jsx_(opening|self).*|(marker_)?annotation|struct_expression|generic_type|export_specifier"
_DECLARES = r".*parameters|typed_parameter|package_clause"
# These hand on the value inside them.
_WRAPPERS = ("await", "await_expression", "try_expression", "parenthesized_expression", "as_expression")
_MOST_STEPS = 8


def names_used(file: CodeFile) -> Iterator[CodeNode]:
    """Only the longest of each: `a.b.c`, and not the `a.b` in it."""
    language = file.outlined
    statements = {each.statement for each in file.imports}
    imported = {node for each in statements for node in each.find(language.name_kinds)}
    found = filter(None, map(_as_code, file.root.find(language.name_kinds)))
    names = dict.fromkeys(node for node in found if any(file.written(node).names))
    for node in names:
        holder = node.parent or node
        is_declared = holder.field("name") == node and not re.fullmatch(_USES_ITS_NAME, holder.kind)
        is_a_part = holder in names and node.kind not in language.call_kinds
        if not (is_a_part or is_declared or node in imported or re.fullmatch(_DECLARES, holder.kind)):
            yield node


def _as_code(node: CodeNode) -> CodeNode | None:
    """A word in a Rust macro is found as a bare token, though it may be a part of some code there."""
    if node.parent and node.parent.kind == "token_tree":
        return next((each for each in node.source.root.path_to(node.start) if each == node), None)
    return node


def values_given(file: CodeFile, variable: str, at: CodeNode) -> list[CodeNode]:
    """In the nearest function that gives it any, or else in the file."""
    given = file.memo.once(_assignments, lambda: _assignments(file)).get(variable, {})
    for around in at.ancestors() if given else ():
        if around in given or file.is_parameter(variable, around):
            return given.get(around, [])
    return []


def origin_of(file: CodeFile, use: CodeNode, steps: int = _MOST_STEPS) -> str:
    """Its name, with a variable or a call at its start replaced by the name that the value came from."""
    language, names = file.language, file.written(use).names
    kinds = (*language.call_kinds, *language.name_kinds)
    if steps and not names[0]:
        inner = (each for each in use.path_to(use.start)[1:] if each.kind in language.call_kinds)
        if receiver := next(inner, None):
            return ".".join([_value_name(file, receiver, steps - 1), *names[1:]])
    for count in range(len(names) if steps else 0, 0, -1):
        given = map(_unwrapped, values_given(file, ".".join(names[:count]), use))
        values = [each for each in given if each.kind in kinds and not each.start <= use.start < each.end]
        # `const fs = require("fs")` is an import.
        if values := [each for each in values if all(each != one.statement for one in file.imports)]:
            latest = next((each for each in reversed(values) if each.end <= use.start), values[0])
            return ".".join([_value_name(file, latest, steps - 1), *names[count:]])
    return file.called(use)


def _value_name(file: CodeFile, value: CodeNode, steps: int) -> str:
    """What a call returns is marked, so that it is not taken for a part of what was called."""
    return origin_of(file, value, steps) + ("()" if value.kind in file.language.call_kinds else "")


def _assignments(file: CodeFile) -> dict[str, dict[CodeNode, list[CodeNode]]]:
    """For each variable, and each function or file in which it is given values: those values."""
    language = file.outlined
    found: dict[str, dict[CodeNode, list[CodeNode]]] = {}
    for node in file.root.find(list(language.assignments)):
        targets, values = (_listed(node, field) for field in language.assignments[node.kind])
        function = next((each for each in node.ancestors() if each.kind in language.function_kinds), file.root)
        for target, value in zip(targets, values, strict=False):
            # A field, such as `self.a`, outlives the function.
            holder = file.root if "." in target.text else function
            found.setdefault(target.text, {}).setdefault(holder, []).append(value)
    return found


def _listed(assignment: CodeNode, field: str) -> list[CodeNode]:
    sides = assignment.fields(field) if field else assignment.parts[:1]
    lists = ("expression_list", "pattern_list")
    return [each for side in sides for each in (side.parts if side.kind in lists else [side]) if each.is_named]


def _unwrapped(value: CodeNode) -> CodeNode:
    while value.kind in _WRAPPERS and value.parts:
        value = value.parts[0]
    return value
