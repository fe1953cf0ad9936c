"""The words that an expression can use at some point in it, each with its meaning."""

from __future__ import annotations

import re
from typing import NamedTuple

from lsprotocol.types import CompletionItemKind as Kind

from socratic_gate.language.evaluation import NAMES
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.objects import OBJECTS
from socratic_gate.policy.model import Policy

_CLOSED_STRINGS = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""


class Word(NamedTuple):
    kind: Kind
    # One line of plain text, and some Markdown.
    detail: str = ""
    about: str = ""


def words_after(before: str, policy: Policy | None, each: str, own: list[str]) -> dict[str, Word]:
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
        words[name] = Word(
            Kind.Function, f"{function.usage} -> {function.returns.replace('same', 'any')}", function.about
        )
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
