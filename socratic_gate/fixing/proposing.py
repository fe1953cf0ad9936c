"""Every edit that might mend one failure."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.editing import extending, field_text, setting, setting_all
from socratic_gate.evidence.documents.types import BadValue, Field
from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.fixing.proposed_fix import ProposedFix
from socratic_gate.fixing.slips import readings
from socratic_gate.fixing.type_edits import for_document
from socratic_gate.gate.failures import Failure
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.functions import unwrapped
from socratic_gate.language.terms import Comparison, Constant, Index, Member
from socratic_gate.language.trees import Leaf
from socratic_gate.logic.diagnosis import diagnose
from socratic_gate.logic.tree import Result
from socratic_gate.syntax.editing.splices import Splice
from socratic_gate.syntax.formats import field_key


def proposals_for(failure: Failure, scope: Scope, every_value: bool) -> list[ProposedFix]:
    rule, edit = failure.rule, failure.rule.demand.value.edit
    found: list[ProposedFix] = []
    try:
        if rule.is_declared:
            found += for_document(failure, scope, every_value)
        elif edit or rule.reads.document_types:
            unmet = [each.leaf for each in diagnose(rule.requirement.evaluate(scope))]
            if edit:
                # It needs the code for data files, which a policy about documents does without.
                from socratic_gate.fixing.rule_edits import for_own_edit

                found += for_own_edit(failure, edit, unmet)
            else:
                found += _for_links_back(failure, unmet)
        found += _for_actions(failure, scope)
    except Unknown:
        # What cannot be read cannot be edited, and the finding says why.
        pass
    return found


def _for_actions(failure: Failure, scope: Scope) -> Iterator[ProposedFix]:
    """The finding's own fixes that set fields. They are choices, so none is safe."""
    for fix in failure.finding.fixes if failure.finding else ():
        settings = fix.action.get("set") if fix.action else None
        if not isinstance(settings, dict):
            continue
        doc, old = scope.file.doc, scope.file.old
        if splices := setting_all(doc, settings):
            texts = {name: field_text(value) for name, value in settings.items()}
            was = {name: old.written.get(field_key(name)) for name in texts}
            label = "set " + ", and ".join(f"{name} to {quote(text)}" for name, text in texts.items())
            yield ProposedFix(failure, label, {doc.path: splices}, safe=False, undoes=was == texts, fix=fix.n)


def _for_links_back(failure: Failure, unmet: list[Result]) -> Iterator[ProposedFix]:
    """One document names another, and a rule asks that the other names it in turn."""
    splices: dict[str, list[Splice]] = {}
    labels = []
    for leaf in unmet:
        for doc, name, value, is_list in _asked_for(leaf):
            if (text := _link_back(leaf.scope, doc, name, value)) is None:
                continue
            # A single link that leads elsewhere is wrong, and not missing.
            if not is_list and doc.has(field_key(name)):
                continue
            if _is_misspelt_in(doc, name):
                continue
            if splice := extending(doc, name, text) if is_list else setting(doc, name, text):
                splices.setdefault(doc.path, []).append(splice)
                labels.append(f"add {text} to {name} in {doc.path}")
    if splices:
        yield ProposedFix(failure, ", and ".join(dict.fromkeys(labels)), splices, safe=True)


def _is_misspelt_in(doc: Document, name: str) -> bool:
    """Then the link may well be there, and it is the field's name that needs mending."""
    declared = doc.type.fields if doc.type else {}
    others = (written for key, written in doc.names.items() if key not in declared)
    return field_key(name) not in doc.names and any(readings(written, [name]) for written in others)


def _asked_for(leaf: Result) -> Iterator[tuple[Document, str, object, bool]]:
    """A document, one of its fields, the value that the leaf wants there, and whether as an item of a list."""
    match leaf.node.term if isinstance(leaf.node, Leaf) else None:
        case Comparison("in" | "not in", item, holder):
            pairs, is_list = [(holder, item)], True
        case Comparison("==" | "!=", left, right):
            pairs, is_list = [(left, right), (right, left)], False
        case _:
            return
    for holder, item in pairs:
        match unwrapped(holder):
            case Member(owner, name) | Index(owner, Constant(str(name))):
                doc, value = value_of(owner, leaf.scope), value_of(item, leaf.scope)
                if isinstance(doc, Document) and doc.entry and not doc.is_old and isinstance(value, str | int):
                    yield doc, name, value, is_list


def _link_back(scope: Scope, doc: Document, name: str, value: object) -> str | None:
    """How to write the value in the field, if it is the id of a document that links to this one."""
    if doc.type is None or doc.type.id is None or doc.identity is None:
        return None
    field = doc.type.fields.get(field_key(name))
    own_type = scope.file.document_type or doc.type
    documents = scope.documents(field.refers_to if field and field.refers_to else own_type.name)
    if documents.type.id is None:
        return None
    for other in documents.with_id(documents.type.id.identity(value)):
        if other.path != doc.path and _links_to(other, doc.type.id, doc.identity):
            as_written = other.header.fields.get(documents.type.id.key)
            for text in (as_written, str(value)):
                if isinstance(text, str) and text:
                    with suppress(BadValue):
                        if field:
                            field.value(text)
                        return text
    return None


def _links_to(doc: Document, id: Field, identity: str) -> bool:
    for key in doc.fields.keys() - {doc.type.id_key if doc.type else None}:
        with suppress(Unknown):
            value = doc.value(key, key)
            if identity in map(id.identity, value if isinstance(value, list) else [value]):
                return True
    return False
