"""What `$name` reads in a gate."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.plain import json_list, json_mapping, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.tree import Truth
from socratic_gate.native.predicates import Loose
from socratic_gate.reads import Reads, file_facts
from socratic_gate.structs import Struct
from socratic_gate.syntax.formats import field_key

if TYPE_CHECKING:
    from socratic_gate.evidence.canon.sources import Canon


def _type(scope: Scope) -> str:
    doc = scope.file.doc
    is_vsm = doc.path.lower().endswith(".vsm") or (doc.type is not None and doc.type.format == "vsm")
    if is_vsm and doc.error:
        # The header names the type, so a broken one must not route as some other type.
        reason = f"{doc.path} cannot be read: {doc.error[0]}"
        raise Unknown("invalid", reason, (doc.path, ""), "mend the header", unread=doc.unread)
    return scope.file.type


class ContextName(Struct):
    get: Callable[[Scope], object]
    reads: Reads
    needs_file: bool = False


# Every other name is a constant, or else a field.
CONTEXT = {
    "type": ContextName(_type, Reads(fields=True), needs_file=True),
    "doc": ContextName(lambda scope: NativeFields(scope.file.doc), Reads(fields=True), needs_file=True),
    "old": ContextName(
        lambda scope: NativeFields(scope.file.old), Reads(old_fields=True, old_version=True), needs_file=True
    ),
    "path": ContextName(lambda scope: scope.file.path, file_facts("path"), needs_file=True),
    "files": ContextName(
        lambda scope: [file.path for file in scope.change.files], Reads(change=True, changed_files=True)
    ),
    "message": ContextName(
        lambda scope: str(scope.commit.message), Reads(message=True, beyond_subject=True, commit=True)
    ),
    "branch": ContextName(lambda scope: str(scope.shared.branch.name), Reads(branch_name=True)),
    "gate": ContextName(lambda scope: scope.shared.gate, Reads(gate=True)),
}


def loosened(value: object) -> object:
    if isinstance(value, dict):
        return {key: loosened(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(loosened, value))
    return Loose(value) if isinstance(value, str) else value


class _LazyMapping(Mapping[str, object]):
    """Reads a value only when it is asked for. What is absent is missing; any other failure stays unknown."""

    def read(self, name: str) -> object:
        raise NotImplementedError

    def names(self) -> list[str]:
        raise NotImplementedError

    def __getitem__(self, name: str) -> object:
        try:
            return self.read(str(name))
        except Unknown as unknown:
            if unknown.kind == "absent":
                raise KeyError(name) from None
            raise

    def __iter__(self) -> Iterator[str]:
        return (name for name in dict.fromkeys(self.names()) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class NativeFields(_LazyMapping):
    def __init__(self, document: Document) -> None:
        self.document = document

    def names(self) -> list[str]:
        return [*self.document.names.values(), "statuses"]

    def read(self, name: str) -> object:
        if name != "statuses":
            return loosened(to_json(self.document.value(field_key(name), name), whole=True))
        given = self.document.value("statuses", name) if self.document.has("statuses") else self.get("status", [])
        return [
            status.strip()
            for each in (given if isinstance(given, list) else [given])
            for status in re.split("[,|]", str(each))
        ]


class GateContext(_LazyMapping):
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.fields = NativeFields(scope.own_file.doc) if scope.own_file else None
        self.constants = scope.shared.settings.constants

    def names(self) -> list[str]:
        # The message is left out: it may be pending, and a predicate that wants it can ask for `$message`.
        if self.fields is None:
            return ["files", "gate", *self.constants]
        return ["type", "doc", "path", "gate", *self.fields.names(), *self.constants]

    def read(self, name: str) -> object:
        if name in CONTEXT and (self.fields is not None or not CONTEXT[name].needs_file):
            return CONTEXT[name].get(self.scope)
        # The policy's constants come first, so that a document cannot set its own threshold.
        if name in self.constants:
            return self.constants[name]
        if self.fields is None:
            raise Unknown("absent", f"the context has no {name}")
        return self.fields.read(name)


class GateSetting:
    """What a native predicate is given in a gate."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    @property
    def context(self) -> Mapping[str, object]:
        return GateContext(self.scope)

    @property
    def canon(self) -> Canon:
        return self.scope.shared.outside.canon

    def call(self, name: str, args: list[object], kwargs: dict[str, object]) -> tuple[Truth, bool, object]:
        outside, head = self.scope.shared.outside, self.scope.change.head
        truth, certified, evidence = outside.plugin(name, json_list(args), json_mapping(kwargs), head.outer)
        if truth is None:
            said = evidence.get("error") if isinstance(evidence, dict) else None
            raise Unknown("unreadable", said or f"{name} is undecided: {to_json(evidence)}")
        return truth, certified, evidence
