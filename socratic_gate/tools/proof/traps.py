"""Rules that load and are sound logic, but seldom mean what their author thinks."""

from __future__ import annotations

import re
from collections.abc import Iterator

from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.language.functions import unwrapped
from socratic_gate.language.terms import (
    Comparison,
    Constant,
    Member,
    Name,
    Term,
    write_term,
)
from socratic_gate.language.trees import terms_in
from socratic_gate.policy.model import Rule
from socratic_gate.reads import Reads
from socratic_gate.syntax.formats.header import field_key

# A value that is converted to one of these is not compared as text.
_ORDERED = ("number", "date", "version")
_PATH_FACTS = ("path", "old_path", "dir", "name", "stem")


def traps_in(rule: Rule, type: DocumentType | None) -> Iterator[tuple[str, str]]:
    """Each with its kind and a message. `type` is the document type that the rule is for, if any."""
    if rule.demand.value.edit and (reason := _why_no_edit(rule.reads)):
        yield "edit-never-made", f"its `edit` is never made, as {reason}"
    for term in terms_in(rule.tree):
        if version := _version_as_text(term, type):
            written = write_term(version)
            yield (
                "version-as-text",
                f"{written} is not ordered as a version, so 1.10 comes before 1.9: write version({written})",
            )


def _why_no_edit(reads: Reads) -> str | None:
    if reads.judge:
        return "an opinion cannot show that an edit mends anything"
    sees_content = reads.fields or reads.content or reads.outside or reads.other_files or reads.change
    if not sees_content and reads.file_facts <= {*_PATH_FACTS, "status", "mode"}:
        return "the rule reads nothing of the file's content"
    return None


def _version_as_text(term: Term, type: DocumentType | None) -> Term | None:
    if not isinstance(term, Comparison) or term.sign not in ("<", "<=", ">", ">="):
        return None
    for side, other in ((term.left, term.right), (term.right, term.left)):
        match unwrapped(side, _ORDERED), unwrapped(other, _ORDERED):
            case Member(owner, name), compared:
                field = type.fields.get(field_key(name)) if type and owner in (Name("doc"), Name("old")) else None
                is_number = (field and field.type != "text") or (
                    isinstance(compared, Constant) and not isinstance(compared.value, str)
                )
                is_dotted = isinstance(compared, Constant) and re.fullmatch(r"v?\d+(\.\d+)+", str(compared.value))
                if not is_number and (is_dotted or name.lower().endswith("version")):
                    return side
    return None
