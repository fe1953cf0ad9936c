"""JSON Schema for a document's fields: bundled once at policy load, then checked with no file or network."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from jsonschema.exceptions import ValidationError, best_match

from socratic_gate.structs import RecentMemo
from socratic_gate.syntax.formats import field_key
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.schemas.bundle import Bundle, dotted
from socratic_gate.syntax.schemas.validator import Checker, Unquoted

_MAX_MESSAGE = 200
# Keyed by a bundle's `id()`. Each entry keeps its bundle alive, so that Python cannot reuse that id.
_checkers = RecentMemo(128)


class ViolationText(str):
    """An error as it is shown. `whole` leaves nothing out, so it tells two errors apart."""

    whole = ""


def violations(
    bundled: Bundle,
    root: Node,
    prose: Collection[str],
    declared: Mapping[str, object],
    node_of: Callable[[str, int | None], Node | None] = lambda key, item: None,
) -> list[tuple[str, str, int, int]]:
    """The place, message, line and column of each way in which a document breaks its schema.

    The place is like "tags[1]", or "" for the document as a whole. `prose` is as in a header. `declared`
    overrides fields by key, and `node_of` finds such a field or an item of it, which may be cut from one text.
    """
    _, checker = _checkers.once(id(bundled), lambda: (bundled, Checker(bundled)))
    written = root.value if isinstance(root.value, dict) else {}
    nodes: dict[str, Node] = {}
    values: dict[str, object] = {}
    for name, node in written.items():
        key = field_key(name)
        # A section is a field only for a schema that asks for it, or a closed schema could never pass.
        if key in checker.names or key not in prose:
            name = checker.names.get(key, name)
            nodes[name] = node
            values[name] = _converted(declared[key]) if key in declared else _instance(node)
    for key in declared.keys() - set(map(field_key, written)):
        values[checker.names.get(key, key)] = _converted(declared[key])
    instance = {name: value for name, value in values.items() if value is not None and value != ""}

    # With no bracket or fence around the fields, a fault in them all is shown on the line of the first value.
    top = (min((node.line for node in written.values()), default=1), 1) if root.style == "bare" else root.place

    def place(path: Sequence[str | int]) -> tuple[int, int]:
        if not path:
            return top
        name, *steps = path
        key, item = field_key(str(name)), steps[0] if steps and isinstance(steps[0], int) else None
        if key in declared and (node := node_of(key, item)):
            return _position(node, steps if item is None else steps[1:])
        return _position(nodes[name], steps) if isinstance(name, str) and name in nodes else top

    try:
        found = {
            (dotted(error.absolute_path), message_of(error), *place(error.absolute_path))
            for error in _errors(checker, instance)
        }
    except (RecursionError, ArithmeticError, ValueError) as problem:
        reason = "it is nested too deeply" if isinstance(problem, RecursionError) else str(problem)
        return [("", f"the document cannot be checked against the schema: {reason}", *top)]
    return sorted(found, key=lambda each: (each[2], each[3], each[0], each[1]))


def _errors(checker: Checker, instance: dict[str, object]) -> Iterator[ValidationError]:
    for error in checker.validator.iter_errors(instance):
        # Within anyOf and oneOf, the alternative that came closest says more than "none matched".
        yield best_match([error]) or error


def _instance(node: Node) -> object:
    value = node.value
    if isinstance(value, list):
        return [_instance(item) for item in value]
    if isinstance(value, dict):
        return {name: _instance(v) for name, v in value.items() if not (v.is_null and v.style == "plain")}
    if node.style not in ("plain", "bare"):
        return node.natural()
    return None if value in ("", "~", "null") else Unquoted(value)


def _converted(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_converted(item) for item in value]
    if isinstance(value, dict):
        return {name: _converted(item) for name, item in value.items()}
    return value.isoformat() if isinstance(value, datetime.date) else value


def _position(node: Node, path: Sequence[str | int]) -> tuple[int, int]:
    """The place of a value, or of the nearest one around it that has a place of its own."""
    for step in path:
        if isinstance(node.value, dict) and isinstance(step, str) and step in node.value:
            node = node.value[step]
        elif isinstance(node.value, list) and isinstance(step, int) and step < len(node.value):
            node = node.value[int(step)]
        else:
            break
    return node.place


def message_of(error: ValidationError) -> ViolationText:
    text, shown = error.message, repr(error.instance)
    if len(shown) > 60:
        text = text.replace(shown, shown[:57] + "...")
    message = ViolationText(text if len(text) <= _MAX_MESSAGE else text[: _MAX_MESSAGE - 3] + "...")
    message.whole = error.message
    return message
