"""Every edit that might mend one failure."""

from __future__ import annotations

from collections.abc import Iterator

from socratic_gate.evidence.plain import quote, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.fixing.proposals.back_links import for_links
from socratic_gate.fixing.proposals.proposal import Proposal
from socratic_gate.fixing.proposals.type_edits import for_document
from socratic_gate.fixing.writing.fields import setting
from socratic_gate.gate.faults import Failure
from socratic_gate.logic.diagnosis import diagnose
from socratic_gate.syntax.formats import field_key


def proposals_for(failure: Failure, scope: Scope, every_value: bool) -> list[Proposal]:
    rule, edit = failure.rule, failure.rule.demand.value.edit
    found: list[Proposal] = []
    try:
        if rule.is_declared:
            found += for_document(failure, scope, every_value)
        elif edit or rule.reads.document_types:
            blamed = [blame.leaf for blame in diagnose(rule.requirement.evaluate(scope))]
            if edit:
                # It needs the code for data files, which a policy about documents does without.
                from socratic_gate.fixing.proposals.rule_edits import for_own_edit

                found += for_own_edit(failure, edit, blamed)
            else:
                found += for_links(failure, blamed)
        found += _for_actions(failure, scope)
    except Unknown:
        # What cannot be read cannot be edited, and the finding says why.
        pass
    return found


def _for_actions(failure: Failure, scope: Scope) -> Iterator[Proposal]:
    """The finding's own fixes that set fields. They are choices, so none is safe."""
    for fix in failure.finding.fixes if failure.finding else ():
        settings = fix.action.get("set") if fix.action else None
        if not isinstance(settings, dict):
            continue
        doc, old = scope.file.doc, scope.file.old
        texts = {name: _as_text(value) for name, value in settings.items()}
        splices = [setting(doc, name, text) for name, text in texts.items()]
        if all(splices):
            was = {name: old.written.get(field_key(name)) for name in texts}
            label = "set " + ", and ".join(f"{name} to {quote(text)}" for name, text in texts.items())
            yield Proposal(failure, label, {doc.path: list(filter(None, splices))}, False, was == texts, fix.n)


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(to_json(value, whole=True))
