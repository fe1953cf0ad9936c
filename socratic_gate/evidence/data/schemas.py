"""Checking a value against a JSON Schema that a rule gives, or that is in the repository."""

from __future__ import annotations

import posixpath

from jsonschema.exceptions import best_match

from socratic_gate.errors import TextError
from socratic_gate.evidence.data.addresses import Steps
from socratic_gate.evidence.data.content import content_of
from socratic_gate.evidence.data.values import DataValue
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Entry, Snapshot
from socratic_gate.evidence.plain import to_json
from socratic_gate.evidence.settings import BUNDLED
from socratic_gate.evidence.unknown import Unknown, never_absent
from socratic_gate.syntax.schemas.bundle import bundle
from socratic_gate.syntax.schemas.ecma import PatternTimeout
from socratic_gate.syntax.schemas.validator import Checker
from socratic_gate.syntax.schemas.violations import message_of


def first_violation(value: object, schema: object, files: Snapshot) -> tuple[Steps, str] | None:
    """The steps to a part of the value that does not fit, and why. A schema that is text is a path."""
    checker = _checker(_ordinary(schema), files)
    try:
        error = best_match(checker.validator.iter_errors(_ordinary(value)))
    except PatternTimeout as problem:
        raise Unknown("unreadable", problem.message, None, problem.hint) from None
    except (RecursionError, ArithmeticError, ValueError) as problem:
        reason = "it is nested too deeply" if isinstance(problem, RecursionError) else str(problem)
        raise Unknown("invalid", f"the value cannot be checked against the schema: {reason}") from None
    return None if error is None else (tuple(error.absolute_path), message_of(error))


def _ordinary(value: object) -> object:
    if isinstance(value, DataValue):
        return value.ordinary()
    if isinstance(value, Document):
        return {value.names[key]: _ordinary(value.value(key, key)) for key in value.fields if value.has(key)}
    if isinstance(value, dict):
        return {str(key): _ordinary(item) for key, item in value.items()}
    return list(map(_ordinary, value)) if isinstance(value, list) else to_json(value, whole=True)


def _checker(schema: object, files: Snapshot) -> Checker:
    key = Checker, repr(schema)
    known: tuple[Checker, dict[str, Entry | None]] | None = files.objects.memo.recall(key)
    # Asking for each file again also tells the gate that this result depends on it.
    if known and all(files.file(path) == entry for path, entry in known[1].items()):
        return known[0]
    entries: dict[str, Entry | None] = {}

    # An empty schema file is a fault, which `has` and `get` must not absorb.
    @never_absent
    def read(path: str) -> object:
        entry = entries[path] = files.file(path)
        if entry is None:
            return None
        content = content_of(Document(files.objects, None, path, entry))
        return _ordinary(content.only_document("keep one schema in a file"))

    path, is_inline = "the rule", not isinstance(schema, str)
    try:
        if isinstance(schema, str):
            if "://" in schema:
                raise TextError("a schema is never fetched from the network", hint="keep a copy in the repository")
            path = posixpath.normpath(schema.lstrip("/"))
            if (schema := read(path)) is None:
                raise TextError(f"there is no schema {path}", hint=f"add {path}")
        bundled = schema.get(BUNDLED) if isinstance(schema, dict) and is_inline else None
        checker = Checker(bundled or bundle(schema, path, read))
    except TextError as problem:
        raise Unknown("invalid", problem.message, None, problem.hint) from None
    files.objects.memo.remember(key, (checker, entries))
    return checker
