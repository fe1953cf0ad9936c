"""The functions that take plain text apart and put it together."""

from __future__ import annotations

import re

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.plain import as_text
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function
from socratic_gate.syntax.globs import literal_glob
from socratic_gate.syntax.nodes import MAX_CHARACTERS
from socratic_gate.syntax.places import between, trimmed


def _occurrences(text: str, wanted: str, asker: str) -> list[tuple[int, int]]:
    if not wanted:
        raise Unknown("invalid", f"{asker}() cannot look for empty text")
    return [found.span() for found in re.finditer(re.escape(wanted), text)]


def _parts(text: str, spans: list[tuple[int, int]]) -> list[str]:
    found = [(start, end, text[start:end]) for start, end in spans]
    return list(text.parts(found)) if isinstance(text, Excerpt) else [part for _, _, part in found]


def check_length(length: int, asker: str) -> None:
    if length > MAX_CHARACTERS:
        raise Unknown("invalid", f"{asker}() would give too much text: the limit is {MAX_CHARACTERS:,} characters")


@function(
    "split(text: text, separator: text) -> list of text",
    "The parts between the separators, empty ones included. The separator is plain text.",
    wording=Wording(noun='{first} (split at "{1}")', general_noun="the parts of {0} between each {1}"),
)
def _split(scope: Scope, text: str, separator: str) -> list[str]:
    return _parts(text, list(between(_occurrences(text, separator, "split"), 0, len(text))))


@function(
    "join(items: list, separator: text) -> text",
    "The texts as one, with the separator between them.",
    wording=Wording(noun='{first} (joined by "{1}")', general_noun="{0} joined by {1}"),
)
def _join(scope: Scope, items: list[object], separator: str) -> str:
    texts = list(map(as_text, items))
    check_length(sum(map(len, texts)) + len(separator) * (len(texts) - 1), "join")
    return separator.join(texts)


@function(
    "replace(text: text, old: text, new: text) -> text",
    "The text with each `old` replaced by `new`. Both are plain text.",
    wording=Wording(noun='{first} (with "{2}" for "{1}")', general_noun="{0} with {2} for each {1}"),
)
def _replace(scope: Scope, text: str, old: str, new: str) -> str:
    spans = _occurrences(text, old, "replace")
    check_length(len(text) + len(spans) * (len(new) - len(old)), "replace")
    changed = text.replace(old, new)
    if not isinstance(text, Excerpt):
        return changed
    return text.rewritten(changed, [(len(new), start, end) for start, end in spans])


@function(
    "trim(text: text) -> text",
    "The text without the white space at its ends.",
    wording=Wording(noun="{first} (trimmed)", general_noun="{0} without the space around it"),
)
def _trim(scope: Scope, text: str) -> str:
    return _parts(text, [trimmed(text, 0, len(text))])[0]


@function(
    "literal(path: text) -> text",
    "A glob that matches only this path, whatever characters it has. A path from data needs it; `file.dir` does not.",
    wording=Wording(noun="{first}", general_noun="exactly {0}"),
)
def _literal(scope: Scope, path: str) -> str:
    return literal_glob(path)
