"""Rules that load and are sound logic, but seldom mean what their author thinks."""

from __future__ import annotations

import re
from collections.abc import Iterator

from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.language.functions import FUNCTIONS, presence_asked, selects_changed_files, unwrapped
from socratic_gate.language.terms import (
    Alias,
    Arithmetic,
    Call,
    Comparison,
    Constant,
    ListOf,
    Member,
    Name,
    Term,
    constant_texts,
    parts_of,
    walk,
    write_term,
)
from socratic_gate.language.trees import terms_in
from socratic_gate.policy.model import Rule
from socratic_gate.reads import Reads
from socratic_gate.syntax.formats.header import field_key
from socratic_gate.tools.proof.ranges import STATUS

# A value that is converted to one of these is not compared as text.
_ORDERED = ("number", "date", "version")
_PATH_FACTS = ("path", "old_path", "dir", "name", "stem")


def traps_in(rule: Rule, type: DocumentType | None) -> Iterator[tuple[str, str]]:
    """Each with its kind and a message. `type` is the document type that the rule is for, if any."""
    if rule.demand.value.edit and (reason := _why_no_edit(rule.reads)):
        yield "edit-never-made", f"its `edit` is never made, as {reason}"
    for term in terms_in(rule.when) if rule.when else ():
        if _asks_about_neighbours(term):
            remedy = "use `each: branch`, with `for` over tracked(...), to check the files that are left alone too"
            yield (
                "untouched-skipped",
                f"it runs only on files that change, whatever {write_term(term)} finds beside them: {remedy}",
            )
    for term in terms_in(rule.tree):
        if version := _version_as_text(term, type):
            written = write_term(version)
            yield (
                "version-as-text",
                f"{written} is not ordered as a version, so 1.10 comes before 1.9: write version({written})",
            )
        if rule.skips_new and _asks_if_new(term):
            remedy = "make that a rule of its own, or read file.old_data"
            yield (
                "new-files-skipped",
                f"it reads `old`, so it skips new files, and {write_term(term)} never sees one: {remedy}",
            )
        for path in _paths_as_globs(term):
            written = write_term(path)
            yield (
                "path-as-glob",
                f"{written} is used as a glob, which fails for a name like [id]: write literal({written})",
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


def _asks_if_new(term: Term) -> bool:
    if isinstance(term, Comparison) and STATUS in (term.left, term.right):
        named = constant_texts([side for side in (term.left, term.right) if side != STATUS])
        return "added" in (named or ())
    return presence_asked(term) in (Name("old"), Member(Name("file"), "old_path"))


def _asks_about_neighbours(term: Term) -> bool:
    """Whether it looks for changes in the folder of the rule's own file."""
    return selects_changed_files(term) and any(
        part == Member(Name("file"), "dir")
        or (isinstance(part, Call) and "dir" in FUNCTIONS[part.name].reads.file_facts)
        for part in walk(term)
    )


def _paths_as_globs(term: Term) -> Iterator[Term]:
    if isinstance(term, Call):
        for position, argument in enumerate(term.arguments):
            if FUNCTIONS[term.name].parameter(position).kind == "glob":
                yield from _paths_in(argument)


def _paths_in(term: Term) -> Iterator[Term]:
    """The paths that are joined into some text as they are."""
    match term:
        case Member(owner, name) if name in _PATH_FACTS and owner not in (Name("doc"), Name("old"), Name("branch")):
            yield term
        case Call(name) if "dir" in FUNCTIONS[name].reads.file_facts:
            yield term
        case Arithmetic() | Alias() | ListOf():
            for part in parts_of(term):
                yield from _paths_in(part)
        case Call(name, [first, *_]) if FUNCTIONS[name].returns == "text" and not FUNCTIONS[name].escapes_globs:
            yield from _paths_in(first)
