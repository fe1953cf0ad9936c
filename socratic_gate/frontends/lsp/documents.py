"""Completion and hover in a governed file."""

from __future__ import annotations

import heapq
from collections.abc import Iterator

from lsprotocol import types

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import DocumentType, Field
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.frontends.lsp import diagnostics
from socratic_gate.frontends.lsp.repository import Repository
from socratic_gate.frontends.lsp.text import MARKER, Cursor, without_surrogates
from socratic_gate.gate.runs import LayerRun
from socratic_gate.policy.lifecycle import state_of
from socratic_gate.policy.model import Policy
from socratic_gate.report.markup import escape_markdown
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.formats import read_fields, read_header
from socratic_gate.syntax.regex import compile_regex

_MOST_IDS = 100
# A value may have to bring the space after a colon, its quotes, or the end of its list.
_SURROUNDS = (("", ""), (" ", ""), ('"', '"'), ("", "]"), ("", '"'))


class _Slot(NamedTuple):
    """A value that is being written: its text on either side of the cursor, and what must go around it."""

    type: DocumentType
    field: Field
    left: str
    right: str
    surround: tuple[str, str]


def complete(repository: Repository, path: str, cursor: Cursor) -> types.CompletionList | None:
    policy = repository.policy
    slot = _slot_at(policy, path, cursor) if policy else None
    if policy is None or slot is None:
        return None
    field, lifecycle = slot.field, slot.type.lifecycle
    is_state = lifecycle is not None and lifecycle.key == field.key
    values = dict.fromkeys(field.one_of or (("true", "false") if field.type == "boolean" else ()), "")
    if is_state or field.refers_to:
        contents = {**repository.contents, path: cursor.typing(MARKER.join(slot.surround)).encode()}
        with repository.gate() as gate:
            for run in gate.runs(policy, contents, [path]):
                own = run.parts[-1]
                values = _next_states(own, slot.type, path) if is_state else _ids(own, slot, path)
    where = cursor.around(len(slot.left), len(slot.right))
    items = [
        types.CompletionItem(
            label=value,
            kind=types.CompletionItemKind.Reference if field.refers_to else types.CompletionItemKind.EnumMember,
            detail=without_surrogates(detail) or None,
            sort_text=f"{rank:04}",
            text_edit=types.TextEdit(where, value.join(slot.surround)),
        )
        for rank, (value, detail) in enumerate(values.items())
    ]
    return types.CompletionList(is_incomplete=bool(field.refers_to), items=items)


def _types_of(policy: Policy, path: str) -> list[DocumentType]:
    return [type for type in policy.types.values() if type.globs.match(path)]


def _slot_at(policy: Policy, path: str, cursor: Cursor) -> _Slot | None:
    """The first way of writing a value here that leaves the header whole, or else the first that can be salvaged."""
    salvaged = None
    for type in _types_of(policy, path):
        for surround in _SURROUNDS:
            header = read_header(path, cursor.typing(MARKER.join(surround)), type.format)
            for key, field in type.fields.items():
                value = header.fields.get(key)
                for text in value if isinstance(value, list) else [value]:
                    if isinstance(text, str) and MARKER in text:
                        slot = _Slot(type, field, *_item_around(field, text, cursor), surround)
                        if not header.error:
                            return slot
                        salvaged = salvaged or slot
            if not header.error and not cursor.before.endswith(":"):
                break
    return salvaged


def _item_around(field: Field, text: str, cursor: Cursor) -> tuple[str, str]:
    if field.is_list:
        parts = compile_regex(field.split).split(text) if field.split else text.split(",")
        text = next((part for part in parts if MARKER in part), text)
    left, _, right = text.strip().partition(MARKER)
    return left if cursor.before.endswith(left) else "", right if cursor.after.startswith(right) else ""


def _next_states(run: LayerRun, type: DocumentType, path: str) -> dict[str, str]:
    """Where the lifecycle lets the document go from the target's state, or from the one that the branch has reached."""
    lifecycle, whole = type.lifecycle, run.submission.whole
    assert lifecycle is not None
    old = next((file.old for file in whole.documents(type) if file.path == path), None)
    was = state_of(old) if old else None
    starts = [was]
    if not run.submission.branch.is_squashed() and (entry := Snapshot(run.objects, whole.head.tree).file(path)):
        starts.append(state_of(Document(run.objects, type, path, entry)) or was)
    states = {}
    for start in starts:
        for state in lifecycle.known_states:
            if state not in states and state != start and lifecycle.allows(start, state):
                states[state] = f"follows {start}" if start else "a first state"
    return {**states, was: "as it was"} if was else states


def _ids(run: LayerRun, slot: _Slot, path: str) -> dict[str, str]:
    """The first ids that hold what has been typed, each with its document's title or path."""
    whole, type = run.submission.whole, run.policy.types[slot.field.refers_to]
    assert type.id is not None
    documents = whole.library.document_set(type, whole.head)
    typed = slot.left.casefold().lstrip("0") if type.id.type == "integer" else slot.left.casefold()
    fitting = (identity for identity in documents.identities() if typed in identity.casefold())
    first = heapq.nsmallest(
        _MOST_IDS, fitting, key=lambda each: (not each.casefold().startswith(typed), len(each), each)
    )
    others = [each for identity in first for each in documents.with_id(identity) if each.path != path]
    whole.library.load_headers(others, len(others))
    found = {}
    for document in others:
        try:
            written, title = document.written.get(type.id.key), document.written.get("title")
        except Unknown:
            continue
        if isinstance(written, str):
            found[without_surrogates(written.strip())] = title if title and isinstance(title, str) else document.path
    return found


def hover(repository: Repository, path: str, cursor: Cursor) -> str:
    """The reason for each rule that objects to this line or, if none does, for those that declare its field."""
    if repository.policy is None:
        return ""
    rules = {
        finding.rule
        for finding in repository.findings(path)
        if any(each.range.start.line == cursor.line - 1 for each in diagnostics.of_finding(finding, cursor.buffer))
    }
    fields = list(_fields_on_line(repository.policy, path, cursor))
    if not rules:
        for type, field in fields:
            rules.add(repository.policy.id_of(f"{type.name}.field.{field.name}"))
            if type.lifecycle and type.lifecycle.key == field.key:
                rules.add(repository.policy.id_of(f"{type.name}.lifecycle"))
    reasons: dict[str, list[str]] = {}
    for rule in repository.policy.rules:
        if rule.id in rules:
            name = f"**{escape_markdown(rule.id)}** ({escape_markdown(rule.at)})"
            reasons.setdefault(" ".join(rule.why.split()), []).append(name)
    parts = [part for why, names in reasons.items() for part in (", ".join(names), escape_markdown(why)) if part]
    parts += [
        escape_markdown(f"{field.name} is one of: {', '.join(field.one_of)}") for _, field in fields if field.one_of
    ]
    return "\n\n".join(parts)


def _fields_on_line(policy: Policy, path: str, cursor: Cursor) -> Iterator[tuple[DocumentType, Field]]:
    for type in _types_of(policy, path):
        reading = read_fields(path, cursor.typing(""), type.format)
        for key, name in reading.header.names.items():
            if key in type.fields and isinstance(reading.root.value, dict):
                node = reading.root.value[name]
                last = node.line + node.written.rstrip().count("\n")
                if reading.root.keys.get(name, node.place)[0] <= cursor.line <= last:
                    yield type, type.fields[key]
