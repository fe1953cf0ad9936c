"""Drafts a new document, and has the gate judge it, so that a skeleton is never said to pass unless it does."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import Field
from socratic_gate.evidence.git.objects import from_folder
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.results import Finding
from socratic_gate.gate.runs import LayerRun
from socratic_gate.gate.writes import WriteGate
from socratic_gate.syntax.formats.header import field_key
from socratic_gate.tools.explain.explanations import Explanation, explain_type
from socratic_gate.tools.skeletons.layouts import text_for
from socratic_gate.tools.skeletons.names import Series
from socratic_gate.tools.skeletons.values import schema_value, typed, value_for

_MOST_PATHS = 3
_MOST_MENDS = 3
_MOST_LACKS = 3


class Drafter:
    def __init__(self, write_gate: WriteGate, gate_run: LayerRun, series: Series) -> None:
        self.write_gate = write_gate
        self.gate_run = gate_run
        self.series = series
        self.type = series.type
        self.today = gate_run.shared.now.when.date()
        self.sections = explain_type(gate_run.policy, self.type)["sections"]
        self.model: Document | None = None
        with suppress(Unknown):
            self.model = series.model if series.model and series.model.fields else None

    def draft(self, paths: Sequence[str]) -> Explanation:
        """At the first of these paths where one passes. Failing that, the best, with what it lacks."""
        tried = []
        for path, text, blockers in self._attempts(paths):
            tried.append((path, text, blockers))
            if not blockers:
                break
        path, text, blockers = min(tried, key=lambda attempt: len(attempt[2]))
        data: Explanation = {} if self.series.number is None else {"next_id": self.series.id_for(self.series.number)}
        data |= {"skeleton_path": path, "skeleton": text}
        if blockers:
            data["skeleton_lacks"] = [f"{each.rule}: {each.message}" for each in blockers[:_MOST_LACKS]]
        return data

    def _attempts(self, paths: Sequence[str]) -> Iterator[tuple[str, str, list[Finding]]]:
        for path in paths[:_MOST_PATHS]:
            tried: list[dict[str, object]] = []
            for values in self._field_sets(from_folder(self.gate_run.policy.folder, path)):
                for _ in range(_MOST_MENDS):
                    if values in tried:
                        break
                    tried.append(values)
                    text = text_for(self.type, path, values, self.sections, self.model)
                    report = self.write_gate.check_write({path: text.encode("utf-8", "replace")})
                    blockers = [each for each in report.findings if each.blocking]
                    yield path, text, blockers
                    values = self._in_order({**values, **_fields_set_by_fixes(blockers, path)})

    def _field_sets(self, path: str) -> Iterator[dict[str, object]]:
        """What the type requires, and then also what the model has, which a rule of the policy's own may ask for."""
        type, model = self.type, self.model
        from_schema = schema_value(type.schema["resources"][type.schema["root"]], "", self.today) if type.schema else {}
        values = dict(from_schema) if isinstance(from_schema, dict) else {}
        for field in type.fields.values():
            is_needed = field.required or field is type.id or (type.lifecycle and field.key == type.lifecycle.key)
            if is_needed and field.found_in(path, str) is None:
                values[field.name] = self._value(field, path, values.get(field.name))
        yield self._in_order(values)
        present = set(map(field_key, values))
        for key, seen in model.header.fields.items() if model else ():
            if model and key not in present and key not in model.header.prose:
                field = type.fields.get(key) or Field(name=model.header.names[key], written={})
                values[field.name] = self._value(field, path) if key in type.fields else seen
        yield self._in_order(values)

    def _in_order(self, values: dict[str, object]) -> dict[str, object]:
        declared = [field.name for field in self.type.fields.values() if field.name in values]
        return dict.fromkeys(declared) | values

    def _value(self, field: Field, path: str, from_schema: object = None) -> object:
        cycle, likely = self.type.lifecycle, []
        if field is self.type.id:
            likely = self._ids(path)
        elif cycle and field.key == cycle.key:
            likely = [*sorted(cycle.start or cycle.known_states, key=lambda state: state in cycle.frozen)]
        elif field.refers_to:
            library, head = self.gate_run.shared.library, self.gate_run.submission.whole.head
            likely = sorted(library.document_set(library.types[field.refers_to], head).identities())[:1]
        elif from_schema is not None and field.is_free:
            return from_schema
        if field is self.type.id and field.is_free:
            return typed(field, likely[0])
        seen = self.model.header.fields.get(field.key) if self.model and field is not self.type.id else None
        return value_for(field, self.today, [*likely, *([from_schema] if isinstance(from_schema, str) else [])], seen)

    def _ids(self, path: str) -> list[str]:
        """A number in the file's name is kept if it is free, since a rule may tie the two together."""
        stem, number = posixpath.splitext(posixpath.basename(path))[0], self.series.number
        if number is None:
            return [stem]
        if (named := re.fullmatch(r"\D*([0-9]{1,5})(?:\D(?![0-9]).*)?", stem)) and self.series.is_free(int(named[1])):
            number = int(named[1])
        return [self.series.id_for(number)]


def _fields_set_by_fixes(blockers: Sequence[Finding], path: str) -> dict[str, object]:
    """The fields that the first such fix of each finding would set."""
    settings: dict[str, object] = {}
    for finding in blockers:
        actions = (fix.action.get("set") for fix in finding.fixes if fix.action and fix.action.get("path") == path)
        settings |= next((each for each in actions if isinstance(each, dict)), {})
    return settings
