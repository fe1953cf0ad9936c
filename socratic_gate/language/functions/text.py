"""The functions on text."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from socratic_gate.evidence.facts import Excerpt, RefName, Secret, as_kind, searched_for
from socratic_gate.evidence.scope import Scope
from socratic_gate.language.functions import Ambiguity, Wording, function, unaliased
from socratic_gate.language.terms import Call, Constant
from socratic_gate.language.values import as_excerpt
from socratic_gate.syntax.globs import compile_globs
from socratic_gate.syntax.regex import asks_for_cr, compile_regex, has_open_anchor


@function(
    "utf16_len(text: text) -> number",
    "The length as JavaScript and Java count it, where an emoji is two.",
    wording=Wording(noun="the length of {first}"),
)
def _utf16_len(scope: Scope, text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _recased(text: str, change: Callable[[str], str]) -> str:
    changed = change(text)
    if not isinstance(text, Excerpt):
        return changed
    # A few letters become two, as ß becomes SS.
    counts = (len(change(letter)) for letter in text) if len(changed) != len(text) else ()
    return text.rewritten(changed, [(count, at, at + 1) for at, count in enumerate(counts) if count > 1])


@function(
    "lower(text: text) -> text",
    "The text in lower case.",
    wording=Wording(noun="{first} (in lower case)", general_noun="{0} in lower case"),
)
def _lower(scope: Scope, text: str) -> str:
    return _recased(text, str.lower)


@function("upper(text: text) -> text", "The text in upper case.", wording=Wording(noun="{first} (in upper case)"))
def _upper(scope: Scope, text: str) -> str:
    return _recased(text, str.upper)


@function(
    "lines(text: text) -> list of line", "The lines of the text.", wording=Wording(general_noun="the lines of {0}")
)
def _lines(scope: Scope, text: str) -> list[Excerpt]:
    return as_excerpt(text).lines()


def _found(text: str, regex: str) -> list[Excerpt]:
    text = searched_for(regex, text, asks_for_cr)
    return as_excerpt(text).parts(compile_regex(regex).captures(text))


def _occurrences(scope: Scope, text: str, regex: str) -> list[Excerpt]:
    text = searched_for(regex, text, asks_for_cr)
    by_line = _ANCHORS in scope.otherwise and _is_open(text, regex)
    return as_excerpt(text).parts(_in_lines(text, regex)) if by_line else _found(text, regex)


def _whole_matches(scope: Scope, text: str, regex: str) -> list[Excerpt]:
    # After an unclosed \Q, the closing bracket would be read as text.
    return _occurrences(scope, text, regex if "\\Q" in regex else f"({regex})")


def _is_open(text: str, regex: str) -> bool:
    return "\n" in text and has_open_anchor(regex)


def _in_lines(text: str, regex: str) -> Iterator[tuple[int, int, str]]:
    """What is found with `^` and `$` at each line. No line starts after the last line end."""
    found = compile_regex(f"(?m){regex}").captures(text)
    return (
        found
        if compile_regex(regex).test(text)
        else (each for each in found if each[0] < len(text) or text[-1] != "\n")
    )


def _by_each_line(scope: Scope, call: Call, by_whole_text: object, text: str, regex: str) -> object:
    if not _is_open(text, regex):
        return None
    text = searched_for(regex, text, asks_for_cr)
    if isinstance(by_whole_text, list):
        found = list(_in_lines(text, regex))
        return None if [each[2] for each in found] == by_whole_text else as_excerpt(text).parts(found)
    # Where the whole text matches, a second match leaves that true, but is a fault of its own.
    return True if next(islice(_in_lines(text, regex), by_whole_text is True, None), None) else None


def _may_have_open_anchor(call: Call) -> bool:
    regex = unaliased(call.arguments[1])
    return not isinstance(regex, Constant) or has_open_anchor(str(regex.value))


_ANCHORS = Ambiguity(
    meanings=("the whole text", "each line"),
    spellings=lambda call: ("`\\A` and `\\z` in place of `^` and `$`", "`(?m)` at the start of the pattern"),
    arises_in=_may_have_open_anchor,
    other=_by_each_line,
    gives=True,
)


@function(
    "matches(text: text, regex: regex) -> boolean",
    "Whether the regular expression is found anywhere in the text.",
    wording=Wording(
        says=("{0} does not match {1}", "{0} matches {1}"),
        remedy=("change {0} so that it does not match {1}", "make {0} match {1}"),
    ),
    occurrences=_whole_matches,
    ambiguities=(_ANCHORS,),
)
def _matches(scope: Scope, text: str, regex: str) -> bool:
    return compile_regex(regex).test(searched_for(regex, text, asks_for_cr))


@function(
    "find_all(text: text, regex: regex) -> list of line",
    "Each match, or its first group if the expression has one.",
    wording=Wording(
        says=("{0} does not match {1}", "{0} holds {value}"),
        remedy=("remove {value} from {0}", "make {0} match {1}"),
        general=("{0} holds no match of {1}", "{0} holds a match of {1}"),
        general_noun="the matches of {1} in {0}",
    ),
    occurrences=_occurrences,
    ambiguities=(_ANCHORS,),
)
def _find_all(scope: Scope, text: str, regex: str) -> list[Excerpt]:
    return _found(text, regex)


@function(
    "find_secrets(text: text) -> list of secret",
    "The keys, tokens and passwords of [well-known shapes](packs.md#secrets), but for examples.",
    wording=Wording(general_noun="the secrets in {0}"),
)
def _find_secrets(scope: Scope, text: str) -> list[Secret]:
    from socratic_gate.syntax.secrets import may_be_live, secrets_in

    found = sorted((each for each in secrets_in(text) if may_be_live(each, text)), key=lambda each: each.start)
    parts = as_excerpt(text).parts((start, end, text[start:end]) for _, start, end in found) if found else []
    secrets = [as_kind(Secret, part) for part in parts]
    for secret, match in zip(secrets, found, strict=True):
        secret.shape = match.shape.name
    return secrets


@function(
    "glob(path: text, *patterns: glob) -> boolean",
    "Whether the path matches.",
    wording=Wording(
        says=("{0} does not match {rest}", "{0} matches {rest}"),
        remedy=("leave files matching {rest} out of this change", "move the file to a path matching {rest}"),
    ),
    tests_path=True,
    grows_with_globs=True,
)
def _glob(scope: Scope, path: str, *patterns: str) -> bool:
    return compile_globs(patterns, isinstance(path, RefName)).match(path)


@function(
    "starts_with(text: text, *prefixes: text) -> boolean",
    "Whether the text starts with one of these.",
    wording=Wording(
        says=("{first} does not start with {texts}", "{first} starts with {texts}"),
        remedy=("do not start {first} with {texts}", "start {first} with {texts}"),
    ),
)
def _starts_with(scope: Scope, text: str, *prefixes: str) -> bool:
    return any(searched_for(prefix, text).startswith(prefix) for prefix in prefixes)


@function(
    "ends_with(text: text, *suffixes: text) -> boolean",
    "Whether the text ends with one of these.",
    wording=Wording(
        says=("{first} does not end with {texts}", "{first} ends with {texts}"),
        remedy=("do not end {first} with {texts}", "end {first} with {texts}"),
    ),
)
def _ends_with(scope: Scope, text: str, *suffixes: str) -> bool:
    return any(searched_for(suffix, text).endswith(suffix) for suffix in suffixes)
