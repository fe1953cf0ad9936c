"""Completion and hover in a policy file, from the same definitions that the loader reads it by."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache

from lsprotocol import types
from lsprotocol.types import CompletionItemKind as Kind

from socratic_gate.errors import TextError
from socratic_gate.frontends.lsp.text import MARKER, Cursor
from socratic_gate.language.evaluation import NAMES
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.objects import OBJECTS
from socratic_gate.policy.editor_schema import policy_schema
from socratic_gate.policy.model import SUBJECTS, Policy
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.data.yaml_reader import read_yaml
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import JsonSchema

_CLOSED_STRINGS = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""


class Word(NamedTuple):
    kind: Kind
    # One line of plain text, and some Markdown.
    detail: str = ""
    about: str = ""


def _words_after(before: str, policy: Policy | None, each: str, own: list[str]) -> dict[str, Word]:
    """`before` is the expression up to the start of the word. `own` are the names that the policy has defined."""
    before = re.sub(_CLOSED_STRINGS, " ", before)
    if re.search("[\"']", before):
        return {}
    if before.endswith("."):
        chain = re.split(r"[^\w.]", before)[-1].split(".")[:-1]
        return _members(chain, policy, each)
    words = {name: Word(Kind.Variable, meaning.fact.type, meaning.fact.about) for name, meaning in NAMES.items()}
    words["data"] = Word(Kind.Variable, "", "The policy's named constants.")
    for name, function in sorted(FUNCTIONS.items()):
        returns = function.returns.replace("same", "any")
        words[name] = Word(Kind.Function, f"{function.usage} -> {returns}", function.about)
    for signature in own:
        words[signature.partition("(")[0]] = Word(Kind.Variable, signature, "Defined in this policy.")
    return words


def _members(chain: list[str], policy: Policy | None, each: str) -> dict[str, Word]:
    if chain == ["data"]:
        return dict.fromkeys(policy.settings.constants if policy else (), Word(Kind.Constant))
    kind = NAMES[chain[0]].fact.type if chain[0] in NAMES else ""
    for name in chain[1:]:
        member = OBJECTS[kind].members.get(name) if kind in OBJECTS else None
        kind = member.type if member else ""
    if kind == "document" and policy:
        types = [policy.types[each]] if each in policy.types else policy.types.values()
        return {key: Word(Kind.Field, field.type) for type in types for key, field in type.fields.items()}
    members = OBJECTS[kind].members if kind in OBJECTS else {}
    return {name: Word(Kind.Field, fact.type, fact.about) for name, fact in members.items()}


# The keys of a rule that hold expressions and are not conditions, and those that hold them between braces.
_EXPRESSIONS = ("for", "let", "edit")
_TEMPLATES = ("message", "fix")

_schema = cache(policy_schema)


class _Spot(NamedTuple):
    """Where the cursor is: the keys and indexes that lead there, and the nodes on the way."""

    steps: Sequence[str | int]
    holders: Sequence[Node]
    # The text of the key or the scalar, up to the cursor.
    before: str
    is_key: bool


def complete(policy: Policy | None, cursor: Cursor) -> types.CompletionList:
    words, left, right = _words_at(policy, cursor)
    colon = "" if re.match(r"[\"']|\s*:", cursor.after[len(right) :]) else ": "
    where = cursor.around(len(left), len(right))
    items = [
        types.CompletionItem(
            label=name,
            kind=word.kind,
            detail=word.detail or None,
            documentation=types.MarkupContent(types.MarkupKind.Markdown, word.about) if word.about else None,
            text_edit=types.TextEdit(where, name.rstrip(":") + (colon if word.kind == Kind.Property else "")),
        )
        for name, word in words.items()
    ]
    return types.CompletionList(is_incomplete=False, items=items)


def hover(policy: Policy | None, cursor: Cursor) -> str:
    words, left, right = _words_at(policy, cursor)
    word = words.get(left + right)
    if word is None or not (word.detail or word.about):
        return ""
    title = word.detail if word.kind == Kind.Function else ": ".join(filter(None, (left + right, word.detail)))
    return f"`{title}`\n\n{word.about}".strip()


def _words_at(policy: Policy | None, cursor: Cursor) -> tuple[dict[str, Word], str, str]:
    """What could be written in place of the word at the cursor, and that word's text on either side."""
    spot = _spot_at(cursor)
    if spot is None:
        return {}, "", ""
    schemas = _schemas_at(spot.steps)
    expression = None if spot.is_key else _expression(spot, schemas)
    letters = r"[\w-]" if expression is None else r"\w"
    left = re.split(f"(?!{letters}).", cursor.before)[-1]
    right = re.split(f"(?!{letters}).", cursor.after)[0]
    # A word alone on its line reads as a value until it has its colon.
    may_be_key = spot.is_key or (spot.before == left and not cursor.before.removesuffix(left).strip(" -"))
    words = {}
    if expression is not None:
        rule = spot.holders[2] if len(spot.holders) > 2 else None
        each = "".join(node.text for node in _child(rule, "each")) or "".join(map(str, spot.steps[1:2]))
        sections = [*_child(spot.holders[0], "define"), *_child(rule, "let"), *_child(rule, "for")]
        own = [name for section in sections for name in section.keys]
        words.update(_words_after(expression.removesuffix(left), policy, each, own))
    elif not spot.is_key:
        words.update(_values(spot, schemas, policy))
    if may_be_key:
        present = spot.holders[-1].keys if spot.is_key else {}
        keys = {name: word for name, word in _keys(schemas) if name not in present}
        # `any` is both a function and a key.
        words |= {f"{name}:" if name in words else name: word for name, word in keys.items()}
    return words, left, right


def _child(node: Node | None, key: str) -> list[Node]:
    return [node.value[key]] if node and isinstance(node.value, dict) and key in node.value else []


def _spot_at(cursor: Cursor) -> _Spot | None:
    """A line that is being typed is seldom valid, so likely endings are tried, and then without the lines after it."""
    for and_the_rest in (True, False):
        for ending in ("", ": x", "}", "]", '"', "'"):
            try:
                root = read_yaml(cursor.typing(MARKER + ending, and_the_rest), expressions=True)
            except TextError:
                continue
            return next(_spots(root, [], []), None) if root else None
    return None


def _spots(node: Node, steps: list[str | int], holders: list[Node]) -> Iterator[_Spot]:
    if isinstance(node.value, dict):
        for key, value in node.value.items():
            if MARKER in key:
                yield _Spot(steps, [*holders, node], key.partition(MARKER)[0], True)
            yield from _spots(value, [*steps, key], [*holders, node])
    elif isinstance(node.value, list):
        for index, item in enumerate(node.value):
            yield from _spots(item, [*steps, index], [*holders, node])
    elif MARKER in node.value:
        yield _Spot(steps, holders, node.value.partition(MARKER)[0], False)


def _schemas_at(steps: Sequence[str | int]) -> list[JsonSchema]:
    schemas = [_schema()]
    for step in steps:
        inner = [
            schema.get("items")
            if isinstance(step, int)
            else schema.get("properties", {}).get(step, schema.get("additionalProperties"))
            for schema in schemas
        ]
        schemas = [each for schema in inner if isinstance(schema, dict) for each in _alternatives(schema)]
    return schemas


def _alternatives(schema: JsonSchema) -> Iterator[JsonSchema]:
    yield schema
    if "$ref" in schema:
        yield from _alternatives(_schema()["$defs"][schema["$ref"].rpartition("/")[2]])
    for each in schema.get("anyOf", ()):
        yield from _alternatives(each)


def _expression(spot: _Spot, schemas: list[JsonSchema]) -> str | None:
    """The expression up to the cursor, if the cursor is in one."""
    key = spot.steps[2] if len(spot.steps) > 2 and spot.steps[0] == "rules" else None
    if key in _TEMPLATES:
        opened = re.search(r"\{([^{}]*)\Z", spot.before.replace("{{", ""))
        return opened[1] if opened else None
    is_condition = _schema()["$defs"]["condition"] in schemas
    return spot.before if is_condition or key in _EXPRESSIONS or list(spot.steps[-1:]) == ["in"] else None


def _keys(schemas: list[JsonSchema]) -> Iterator[tuple[str, Word]]:
    for schema in schemas:
        for name, inner in schema.get("properties", {}).items():
            yield name, Word(Kind.Property, "", inner.get("description") or schema.get("description", ""))


def _values(spot: _Spot, schemas: list[JsonSchema], policy: Policy | None) -> dict[str, Word]:
    names = [str(name) for schema in schemas for name in schema.get("enum", ())]
    if any(schema.get("type") == "boolean" for schema in schemas):
        names += ["true", "false"]
    if schemas and spot.steps and spot.steps[-1] in ("each", "refers_to"):
        written = [name for section in _child(spot.holders[0], "documents") for name in section.keys]
        names += [*(SUBJECTS if spot.steps[-1] == "each" else ()), *written, *(policy.types if policy else ())]
    # A pack's name is also a key, under which it is described.
    described = dict(_keys(schemas))
    return {name: Word(Kind.EnumMember, "", described[name].about if name in described else "") for name in names}
