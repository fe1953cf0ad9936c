"""The marks that tell a linter, a type checker or a coverage tool to look away."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.code.reading import code_file
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.files import File
from socratic_gate.evidence.losses import Loss, files_of_work
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.code.parsing import language_of

_NAMES = r"[\w@/.-]+(?:, *[\w@/.-]+)*"
_FILE, _EVERY, _NAMED = "for the whole file", "of every check", ""
# For each language: words that any mark holds, and the marks. The first that matches at a place decides.
_PYTHON = (
    r"(?i)noqa|ignore|disable|skip-file|mypy:|pyright:|nosec|no.?cover|no_type_check",
    [
        (rf"# *(?:ruff|flake8): *noqa(?:: *{_NAMES})?|# *pylint: *skip-file|^# *pylint: *disable *= *{_NAMES}", _FILE),
        (r"# *mypy: *(?:ignore-errors|disable-error-code|allow-|no-(?!implicit)|[\w-]+ *= *False).*", _FILE),
        (r"# *pyright: *(?:basic|standard|.*= *(?:false|none)).*", _FILE),
        (r"# *pylint: *disable(?:-next)? *= *all\b", _EVERY),
        (rf"# *(?:type|pyright|ty): *ignore *\[.*?\]|# *(?i:noqa): *{_NAMES}|# *nosec:? +B\d+", _NAMED),
        (rf"# *pylint: *disable(?:-next)? *= *{_NAMES}|# *pragma:? *no.?cover", _NAMED),
        (r"# *(?:type|pyright|ty): *ignore\b|# *(?i:noqa)\b|# *nosec\b|@(?:typing\.)?no_type_check\b", _EVERY),
    ],
)
_JAVASCRIPT = (
    r"@ts-|lint-disable|ignore",
    [
        (r"(?://|/\*) *(?:@ts-nocheck|(?:istanbul|[cv]8) ignore file|biome-ignore-all)", _FILE),
        (rf"(?://|/\*) *(?:es|ox)lint-disable(?:-next)?-line +(?!--){_NAMES}", _NAMED),
        (rf"/\* *(?:es|ox)lint-disable\s+(?!--){_NAMES}(?=(?s:.*)lint-enable)", _NAMED),
        (r"(?://|/\*) *(?:(?:es|ox)lint-disable(?:-next)?-line|@ts-ignore)", _EVERY),
        (rf"/\* *(?:es|ox)lint-disable(?: +(?!--){_NAMES})?", _FILE),
        (rf"(?://|/\*) *(?:@ts-expect-error|(?:istanbul|[cv]8) ignore \w+|biome-ignore {_NAMES})", _NAMED),
    ],
)
_GO = (
    r"nolint|lint:|nosec",
    [
        (rf"//lint:file-ignore {_NAMES}|^// *nolint\b.*(?=\npackage )", _FILE),
        (rf"// *nolint: *(?!all\b){_NAMES}|//lint:ignore {_NAMES}|// *#nosec G\d+", _NAMED),
        (r"// *(?:nolint(?::all)?|#nosec)\b", _EVERY),
    ],
)
_RUST = (
    r"allow\(",
    [
        (r"^#!\[allow\([^)]*\)\]", _FILE),
        (r"#!?\[allow\([^)]*\b(?:warnings|clippy::all)\b[^)]*\)\]", _EVERY),
        (r"#!?\[allow\([^)]*\)\]", _NAMED),
    ],
)
_JAVA = (
    r"Suppress|NOSONAR|NOPMD|CHECKSTYLE",
    [
        (r'@SuppressWarnings\([^)]*"all"[^)]*\)|// *(?:NOSONAR|NOPMD|CHECKSTYLE: *OFF)\b', _EVERY),
        (r"@Suppress(?:FB)?Warnings\([^)]*\)", _NAMED),
    ],
)
_MARKS = {"python": _PYTHON, "go": _GO, "rust": _RUST, "java": _JAVA}
_MARKS |= dict.fromkeys(("javascript", "typescript", "tsx"), _JAVASCRIPT)
_GENERATED = r"(?i)@generated|do not (edit|modify)|auto-?generated|automatically generated|generated (by|code)"


def _marks_in(version: Document) -> list[tuple[re.Match[str], str]]:
    """Each with how far it reaches."""
    words, marks = _MARKS.get(language_of(version.path) or "", ("", []))
    if not marks or not re.search(words, version.text):
        return []
    found = re.finditer("|".join(f"({pattern})" for pattern, _ in marks), version.text, re.MULTILINE)
    # One in backticks is only spoken of.
    unquoted = (each for each in found if version.text[each.start() - 1 : each.start()] != "`")
    return [(each, marks[(each.lastindex or 1) - 1][1]) for each in unquoted]


def _counts(version: Document) -> Counter[str]:
    return Counter(_spelling(found) for found, _ in _marks_in(version))


def _spelling(found: re.Match[str]) -> str:
    return re.sub(r"\s|//|/\*|-next", "", found[0])


def _taken_out(change: Change) -> Counter[str]:
    """What turns up in another file was only moved."""
    gone: Counter[str] = Counter()
    for file in files_of_work(change):
        with suppress(Unknown):
            if before := _counts(file.old):
                gone += before - _counts(file.doc)
    return gone


def _is_in_a_string(version: Document, offset: int) -> bool:
    with suppress(Unknown):
        file = code_file(version)
        return any(each.kind in file.language.string_kinds for each in file.root.path_to(offset))
    return False


def losses(file: File, change: Change) -> Iterator[Loss]:
    marks = _marks_in(file.doc)
    if not marks or re.search(_GENERATED, (file.old_text or file.text)[:500]):
        return
    more = Counter(_spelling(found) for found, _ in marks) - _counts(file.old)
    if not more:
        return
    more -= change.memo.once(_taken_out, lambda: _taken_out(change))
    added = {line.line for line in file.added_lines}
    for found, reach in (each for each in marks if _spelling(each[0]) in more):
        [at] = file.text.parts([(*found.span(), found[0])])
        if at.line in added and more[_spelling(found)] and not _is_in_a_string(file.doc, found.start()):
            more[_spelling(found)] -= 1
            # Above all code, this is mypy's way to ignore a module.
            reach = _FILE if found.start() == 0 and reach == _EVERY and "type:" in found[0] else reach
            sentence = f"`{' '.join(found[0].split())}` is a new suppression {reach}".rstrip()
            yield Loss.of("blanket" if reach else "suppression", sentence, at)
