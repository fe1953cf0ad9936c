"""Names for facts. Two leaves get the same name only if they have the same value, even under two policies."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping

from socratic_gate.evidence.documents.types import DocumentType, Field
from socratic_gate.evidence.files import File
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import Call, Constant, Index, Member, Name, PredicateCall, Term
from socratic_gate.native.nodes import NativeCall
from socratic_gate.policy.model import Policy
from socratic_gate.reads import Reads
from socratic_gate.structs import Struct
from socratic_gate.syntax.formats.header import field_key

# The keys of a field that only test its value. Every other bears on what the value is.
_TESTING_KEYS = ("required", "one_of", "pattern", "min_length", "max_length", "refers_to")
# Where something is written and how it is worded, in which two copies of it may differ.
_INCIDENTAL = ("span", "is_path", "is_condition", "at", "text", "reads")


class BuiltinCall(Struct):
    """One form for a native predicate and its call in an expression, where the two certainly agree."""

    name: str
    arguments: list[object]


def conversion(field: Field | None) -> dict[str, object]:
    """What turns a field's text into its value. Empty for plain text."""
    if field is None:
        return {}
    keys = {key: value for key, value in field.written.items() if key not in _TESTING_KEYS}
    if keys.get("type") == "text":
        del keys["type"]
    return {**keys, "spellings": list(field.spellings)} if field.ignore_case else keys


def field_forms(type: DocumentType, keys: Collection[str] | None, shapes: bool = True) -> dict[str, object]:
    """How a type reads the named fields, or all of them."""
    return {
        key: conversion(field)
        for key, field in type.fields.items()
        if (keys is None or key in keys) and (conversion(field) or (shapes and not field.is_free))
    }


def _essentials(value: object) -> dict[str, object]:
    assert isinstance(value, Struct), f"{type(value).__name__} cannot be part of a name"
    kept = {name: getattr(value, name) for name in value.field_names if name not in _INCIDENTAL}
    return {"": type(value).__name__, **kept}


def _as_json(value: object) -> object:
    return sorted(value) if isinstance(value, frozenset) else _essentials(value)


def canonical(value: object) -> str:
    """Terms, trees and plain data as one text, which leaves out all that is incidental."""
    return json.dumps(value, default=_as_json, sort_keys=True)


def parts(value: object) -> Iterator[object]:
    """Terms, trees and plain data, and all that is inside them."""
    waiting = [value]
    while waiting:
        part = waiting.pop()
        yield part
        part = _essentials(part) if isinstance(part, Struct) else part
        if isinstance(part, list | tuple | dict):
            waiting.extend(part.values() if isinstance(part, dict) else part)


# A digest of the files of each program. An edit to a script changes a rule as surely as an edit to the rule.
ScriptDigests = Mapping[str, str]


class Namer:
    """For one policy and one kind of subject."""

    def __init__(self, policy: Policy, each: str, scripts: ScriptDigests | None = None) -> None:
        self.policy = policy
        self.each = each
        self.type = policy.types.get(each)
        self.scripts = scripts or {}
        self._names: dict[str, str] = {}

    def name(self, what: object, reads: Reads, shapes: bool = True) -> str:
        """`what`, with every part of the policy that bears on it.

        Without `shapes`, whether a text field may also hold a list is left for the caller to allow for.
        """
        key = repr((what, reads, shapes))
        if key not in self._names:
            self._names[key] = self._name(what, reads, shapes)
        return self._names[key]

    def _name(self, what: object, reads: Reads, shapes: bool) -> str:
        trees = {name: self.policy.settings.trees[name] for name in reads.trees}
        inside = list(parts([what, trees]))
        words = {part for part in inside if isinstance(part, str)}
        is_open = reads.plugin or any(map(_picks_by_name, inside))
        fields = None if is_open else {field_key(word) for word in words}
        context = {"trees": trees, **self._settings(reads, words), **self._documents(reads, inside, fields, shapes)}
        if any(isinstance(part, NativeCall | PredicateCall | BuiltinCall) for part in inside):
            constants = self.policy.settings.constants
            context["data"] = {name: value for name, value in constants.items() if is_open or name in words}
        return canonical([what, context])

    def _settings(self, reads: Reads, words: set[str]) -> dict[str, object]:
        settings = self.policy.settings
        context: dict[str, object] = {}
        for name in reads.commands:
            context[f"command {name}"] = settings.commands[name], self.scripts.get(f"the command {name}")
        if reads.plugin:
            context["plugins"] = self.scripts.get("the plugins")
        if reads.judge:
            context["judge"] = settings.judge, self.scripts.get("the judge")
        if reads.canon:
            # In order, as the first source that has a domain answers for it.
            context["canon"] = [
                (name, spec, self.scripts.get(f"canon {name}")) for name, spec in settings.canon.items()
            ]
        if reads.clock or reads.canon:
            context["timezone"] = settings.timezone
        if reads.merge_method:
            context["merge"] = settings.squashes
        if reads.signature or "signed" in words:
            context["signers"] = settings.signers
        return context

    def _documents(
        self, reads: Reads, inside: list[object], fields: set[str] | None, shapes: bool
    ) -> dict[str, object]:
        context: dict[str, object] = {}
        for type in (self.policy.types[name] for name in reads.document_types):
            with_id = None if fields is None else {*fields, type.id_key or ""}
            context[f"type {type.name}"] = type.paths, type.id_key, type.format, field_forms(type, with_id)
        owners = [owner for part in inside if (owner := _owner_of_typed_fact(part))]
        reads_fields = reads.fields or reads.old_fields or reads.plugin

        def reading(type: DocumentType) -> list[object]:
            # The body of an inline document leaves out the lifecycle's field.
            cut = type.lifecycle.key if owners and type.lifecycle else None
            return [type.format, field_forms(type, fields, shapes or not self.type), cut]

        if self.type and (reads_fields or owners):
            context["own type"] = reading(self.type)
        if self.type and (reads.old_fields or reads.old_version):
            context["paired by"] = self.type.id_key
        of_any_type = any(not self.type or owner != Name("file") for owner in owners) or any(map(_gives_any, inside))
        if of_any_type or (reads_fields and not self.type):
            # In order, as a file is of the first type whose paths it matches.
            context["any type"] = [(name, type.paths, reading(type)) for name, type in self.policy.types.items()]
        return context


def _picks_by_name(part: object) -> bool:
    """Whether it picks fields and constants by names that are known only when it runs."""
    if isinstance(part, Call):
        function = FUNCTIONS[part.name]
        named = (each for n, each in enumerate(part.arguments) if function.parameter(n).kind == "field")
        return not all(isinstance(each, Constant) for each in named)
    return isinstance(part, Index | NativeCall | PredicateCall)


def _gives_any(part: object) -> bool:
    """Whether it can give a document of a type that it does not name."""
    function = FUNCTIONS[part.name] if isinstance(part, Call) else None
    return function is not None and function.reads.any_file and function.returns.endswith(("document", "any"))


def _owner_of_typed_fact(part: object) -> Term | None:
    """What may be a file, if something that depends on its document type is asked of it."""
    match part:
        case Member(Name(name)) | Index(Name(name)) if name != "file":
            return None
        case Member(owner, name) if name in File.members and File.members[name].depends_on_type:
            return owner
        case Index(Name() as owner):
            return owner
    return None
