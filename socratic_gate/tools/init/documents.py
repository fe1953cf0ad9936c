"""Turns the collections of documents into types and rules."""

from __future__ import annotations

from collections.abc import Sequence

from socratic_gate.evidence.documents.library import Progress
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.tools.init import fields, states
from socratic_gate.tools.init.decisions import use_adr_pack
from socratic_gate.tools.init.draft import DraftPolicy, Question, literal, mostly, nearly_all
from socratic_gate.tools.init.fields import ObservedField
from socratic_gate.tools.init.folders import DraftType, find_types, passed_over, read_templates
from socratic_gate.tools.init.kinds import field_of_doc, field_rule, kinds_with, set_stubs_aside
from socratic_gate.tools.init.survey import Survey


def describe_documents(
    survey: Survey,
    steps: Sequence[Sequence[Delta]],
    draft: DraftPolicy,
    questions: list[Question],
    progress: Progress | None,
) -> None:
    draft.doctypes = find_types(survey, progress)
    draft.not_found += passed_over(survey, draft.doctypes)
    if not draft.doctypes:
        draft.not_found.append("a folder of documents with like headers")
    templates = read_templates(survey) if draft.doctypes else []
    ids: dict[DraftType, ObservedField] = {}
    rest: list[tuple[DraftType, ObservedField]] = []
    asked: dict[DraftType, list[Question]] = {doctype: [] for doctype in draft.doctypes}
    for doctype in draft.doctypes:
        found = fields.fields_of(doctype)
        status = states.find_status(found, len(doctype.headers))
        set_stubs_aside(doctype, found, status)
        _describe_presence(doctype, [fields.without(doctype.stubs, field) for field in found], draft)
        if status:
            found.remove(status)
            moves = states.history_of(survey.git, doctype, status, steps)
            states.describe_status(
                doctype, status, moves, states.offered_by(templates, doctype, status), asked[doctype]
            )
        if id := fields.describe_id(doctype, found, status is not None):
            ids[doctype] = id
        rest += [(doctype, fields.without(doctype.stubs, field)) for field in found]
    # Only now, since a field may name the documents of any type.
    for doctype, field in rest:
        if not fields.link(doctype, field, ids, asked[doctype]):
            fields.describe(doctype, field, asked[doctype])
    use_adr_pack(draft)
    questions += [question for doctype in asked if doctype is not draft.decisions for question in asked[doctype]]


def _describe_presence(doctype: DraftType, found: list[ObservedField], draft: DraftPolicy) -> None:
    total = len(doctype.headers) - len(doctype.stubs)
    for field in found:
        doctype.fields[field.name] = {}
        is_usual = (mostly if field.key in ("title", "status") else nearly_all)(len(field.values), total)
        if len(field.values) < total and (kinds := kinds_with(field, found)):
            kind, values = kinds
            if values:
                when = f'get({field_of_doc(kind.name)}, "") in [{", ".join(map(literal, values))}]'
                id, rule = field_rule(doctype, field.name, f"Those whose {kind.name} is {' or '.join(values)} have it.")
                draft.rules[id] = {**rule, "when": f"{rule['when']} and {when}" if "when" in rule else when}
        # One document shows which fields there are, but not which of them all must have.
        elif is_usual and (total > 1 or field.key == "status"):
            doctype.fields[field.name]["required"] = True
