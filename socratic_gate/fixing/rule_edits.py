"""What a rule's own `edit` says, as splices."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import assert_never

from socratic_gate.errors import TextError
from socratic_gate.evidence.data.addresses import Address, Unplaced, dotted
from socratic_gate.evidence.data.values import Container, DataMapping, DataValue
from socratic_gate.evidence.documents.editing import setting
from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.scope import Scope
from socratic_gate.fixing.proposed_fix import ProposedFix, compatible
from socratic_gate.gate.failures import Failure
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.terms import Alias, Index, Member, Name, Term
from socratic_gate.logic.tree import Result
from socratic_gate.policy.model import RuleEdit
from socratic_gate.syntax.data.formats import reader_for
from socratic_gate.syntax.editing.containers import adding_key, is_aliased
from socratic_gate.syntax.editing.scalars import (
    BareValue,
    DateText,
    quote_of,
    replacing,
    replacing_part,
    scalar_at,
    syntax_of_data,
    written,
)
from socratic_gate.syntax.editing.splices import Splice
from socratic_gate.syntax.nodes import Node

# What an edit does for one item, and how.
_ItemEdit = tuple[str, list[Splice]]
# A comment that names the encoding counts only on the first two lines.
_CODING = re.compile(r"(?:[ \t]*(?:#.*)?\n)??[ \t]*#.*coding[:=].*").match
_FIRST_LINE_ONLY = re.compile(r"#!.*|<\?xml\s[^>]*>").match


def for_own_edit(failure: Failure, edit: RuleEdit, unmet: list[Result]) -> Iterator[ProposedFix]:
    """A number keeps the quotes of what it replaces. If the rule will not have that, a second proposal drops them."""
    scopes = {tuple(map(id, leaf.scope.variables.values())): leaf.scope for leaf in unmet}
    offered = []
    for keeps_quotes in (True, False) if edit.kind == "set" else (True,):
        made = [each for scope in scopes.values() for each in _for_item(edit, scope, keeps_quotes)]
        parts = compatible(ProposedFix(failure, label, {"": splices}, safe=True) for label, splices in made)
        splices = [splice for part in parts for splice in part.splices[""]]
        if failure.scope and splices and splices not in offered:
            offered.append(splices)
            labels = list(dict.fromkeys(part.label for part in parts))
            more = f", and make {len(labels) - 1:,} more such edits" if len(labels) > 1 else ""
            label = "make the rule's own edit" if failure.rule.redacts else labels[0] + more
            yield ProposedFix(failure, label, {failure.scope.file.path: splices}, safe=True)


def _for_item(edit: RuleEdit, scope: Scope, keeps_quotes: bool) -> Iterator[_ItemEdit]:
    scope.doubted = False
    value = _as_text(value_of(edit.value, scope))
    if value is None or scope.doubted:
        return
    text, shown = scope.file.doc.text, value if isinstance(value, BareValue) else quote(value)
    match edit.kind:
        case "prepend":
            if splice := _prepending(text, value):
                yield f"add {shown} at the start", [splice]
        case "append":
            # A whole line must not run on from a last line that has no end.
            runs_on = text[-1:] not in ("", "\n") and value.endswith("\n") and not value.startswith("\n")
            additions = ["\n", value] if runs_on else [value]
            yield (
                f"add {shown} at the end",
                [Splice(len(text), len(text), each, f"append {each}") for each in additions],
            )
        case "replace":
            found = value_of(edit.place, scope) if edit.place else None
            for match in found if isinstance(found, list) else [found]:
                if isinstance(match, Excerpt) and (replaced := _replacing(match, value, scope)):
                    yield f"replace {quote(match)} with {shown}", [replaced]
        case "set":
            if edit.place and (made := _setting(edit.place, value, scope, keeps_quotes)):
                yield f"set {made[0]} to {shown}", [made[1]]
        case _:
            assert_never(edit.kind)


def _prepending(text: str, value: str) -> Splice | None:
    """None where a shebang, a coding line or an XML declaration could not stay where it works."""
    if _FIRST_LINE_ONLY(value):
        is_lost = _FIRST_LINE_ONLY(text) or (_CODING(text) and not _CODING(value + text))
        return None if is_lost else Splice(0, 0, value, "first line")
    opening = _CODING(text) or _FIRST_LINE_ONLY(text)
    at, claim = opening.end() if opening else 0, f"prepend {value}"
    if opening and not text.startswith("\n", at):
        return Splice(at, at, f"\n{value}", claim)
    return Splice(at + bool(opening), at + bool(opening), value, claim)


def _as_text(value: object) -> str | None:
    if isinstance(value, bool):
        return BareValue(str(value).lower())
    if isinstance(value, int | float):
        return (
            BareValue((isinstance(value, DataValue) and value.written) or repr(value)) if math.isfinite(value) else None
        )
    if isinstance(value, date):
        return DateText(value)
    return str(value).replace("\r\n", "\n") if isinstance(value, str) else None


def _replacing(match: Excerpt, value: str, scope: Scope) -> Splice | None:
    doc = scope.file.doc
    if match.path != doc.path or match.is_old:
        return None
    if isinstance(match, DataValue) and not match.address.is_key and _is_in_file(match.address, scope):
        return _setting_at(match.address, value, scope, keeps_quotes=True)
    # A part of a value must be escaped as the value is. A part of the file's own text is replaced as it stands.
    is_in_value = isinstance(match, Unplaced)
    match = match.settled()
    line, column = match.trace.source.place(match.trace.start) if match.trace else (match.line, match.column)
    if not 0 < line <= scope.file.doc.text.count("\n") + 1:
        return None
    start, there = doc.source.offset(line) + column - 1, match.trace.written if match.trace else str(match)
    # Text that was worked out from the file may claim a place at which something else stands.
    if doc.text[start : start + len(there)].lower() != there.lower():
        return None
    if is_in_value and (holder := _scalar_at(start, scope)):
        return replacing_part(holder[0], start, len(match), value, holder[1])
    return Splice(start, start + len(there), value)


def _scalar_at(offset: int, scope: Scope) -> tuple[Node, str] | None:
    """The scalar of the file's data that is written at this offset, and its format."""
    doc = scope.file.doc
    with suppress(TextError):
        read = reader_for(doc.path)
        for root in read(str(doc.text)).nodes if read else ():
            if node := scalar_at(root, offset):
                return node, syntax_of_data(doc.path, doc.text)
    return None


def _is_in_file(address: Address, scope: Scope) -> bool:
    text = address.origin.text
    return text.is_whole and not text.is_old and text.path == scope.file.path and text == scope.file.doc.text


def _setting(place: Term, value: str, scope: Scope, keeps_quotes: bool) -> tuple[str, Splice] | None:
    """The name of what is set, and the splice."""
    holder: object = None
    key: object = None
    match place:
        case Alias(_, named):
            return _setting(named, value, scope, keeps_quotes)
        case Member(Name("doc"), name):
            splice = setting(scope.file.doc, name, value)
            return splice and (name, splice)
        case Member(owner, key):
            holder = value_of(owner, scope)
        case Index(owner, index):
            holder, key = value_of(owner, scope), value_of(index, scope)
    if isinstance(holder, DataMapping) and isinstance(key, str):
        if key not in holder:
            splice = _adding_at(holder.address, key, value, scope) if holder.addresses is None else None
            return splice and (key, splice)
        address = holder.address_of(str(key))
    elif isinstance(holder, list) and isinstance(holder, Container) and type(key) is int:
        if not -len(holder) <= key < len(holder):
            return None
        address = holder.address_of(key % len(holder))
    elif isinstance(found := value_of(place, scope), DataValue):
        address = found.address
    else:
        return None
    splice = _setting_at(address, value, scope, keeps_quotes)
    return splice and (dotted(address.steps[1:]), splice)


def _syntax_at(address: Address, scope: Scope) -> str | None:
    """None for a place that cannot be edited."""
    if address.is_key or not address.steps or not _is_in_file(address, scope):
        return None
    syntax = syntax_of_data(scope.file.path, scope.file.doc.text)
    root = address.origin.parsed.nodes[int(address.steps[0])]
    return None if syntax == "yaml" and is_aliased(root, address.steps[1:]) else syntax


def _setting_at(address: Address, value: str, scope: Scope, keeps_quotes: bool) -> Splice | None:
    if (syntax := _syntax_at(address, scope)) is None:
        return None
    node = address.node()
    splice = replacing(node, str(value) if keeps_quotes and quote_of(node) else value, syntax)
    return None if splice and splice.text == node.written else splice


def _adding_at(address: Address, key: str, value: str, scope: Scope) -> Splice | None:
    syntax = _syntax_at(address, scope)
    text = written(value, syntax) if syntax else None
    return adding_key(address.node(), key, text, syntax) if syntax and text is not None else None
