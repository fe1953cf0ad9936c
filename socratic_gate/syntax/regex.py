"""Regular expressions that a policy supplies. RE2 runs them, so none can backtrack."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Protocol

from socratic_gate.errors import TextError
from socratic_gate.structs import lazy
from socratic_gate.syntax.places import between

# An RE2 set answers yes or no in under half the time of a search, but cannot stop at the first match.
_SHORT_TEXT = 4000
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
# One character or one class of ASCII, and how often.
_STEP = re.compile(
    r"(?:[A-Za-z0-9 _/:@=<>,;#%!'-]|\\[.()\[\]+*?$^|/-]|\[\^?(?:\w-\w|[\w ./@:+])+-?\])"
    r"([*+?]|\{(?:0|[1-9][0-9]?)(?:,(?:[1-9][0-9]?)?)?\})?",
    re.ASCII,
).match
_LINEAR = "patterns run in linear time (RE2), so "
_HINTS = (
    (("(?=", "(?!", "(?<=", "(?<!"), _LINEAR + 'look-around is unsupported; join two tests with "and not"'),
    ((*(f"\\{digit}" for digit in "123456789kg"), "(?P="), _LINEAR + "backreferences are unsupported"),
    (("(?>", "*+", "++", "?+"), _LINEAR + "atomic groups and possessive repeats are unsupported"),
    (("\\Z",), r"write \z for the end of the text"),
    (("\\u", "\\U"), r"write a code point as \x{20AC}"),
    (("(?x",), "the flags are i, m, s and U"),
    (("*",), "this is a regular expression, not a glob: write .* for any text"),
    (("{",), "a count may be at most 1000"),
)


@lru_cache(maxsize=4096)
def compile_regex(pattern: str) -> Regex:
    return Regex(pattern)


@lru_cache(maxsize=4096)
def has_open_anchor(pattern: str) -> bool:
    """Whether it may hold a `^` or a `$`, with no flag `m` to say if that is for each line."""
    for literal in ("\\\\", "\\^", "\\$", "\\(", "\\[", "[^"):
        pattern = pattern.replace(literal, " ")
    has_flag = any(group.lstrip("isU-").startswith("m") for group in pattern.split("(?")[1:])
    return ("^" in pattern or "$" in pattern) and not has_flag


@lru_cache(maxsize=4096)
def asks_for_cr(pattern: str) -> bool:
    """Whether it tells CRLF from LF. One that only allows for either, as `\\r?\\n` and `[^\\r\\n]` do, does not."""
    pattern = re.sub(r"\\[\\\[\]|]", " ", pattern).replace("\\n", "\n")
    pattern = re.sub(r"\\(?:r|x0[dD]|x\{0*[dD]\}|015)", "\r", pattern)
    return "\r" in re.sub(r"\r[?*]|\[[^\]\n]*\n[^\]]*\]|\r\n(?:\|\r)?\|\n|\n\|\r\n(?:\|\r)?", "", pattern)


def _encode(text: str) -> bytes:
    # RE2 reads an encoded surrogate as one character, so `.` crosses bytes that were not UTF-8.
    return text.encode("utf-8", "surrogatepass")


def _characters(data: bytes) -> int:
    return len(data.translate(None, _CONTINUATION_BYTES))


class _Match(Protocol):
    def span(self, group: int = 0) -> tuple[int, int]: ...


class _Compiled(Protocol):
    groups: int

    def search(self, text: bytes, start: int = 0, /) -> _Match | None: ...


def _options() -> object:
    import re2

    options = re2.Options()
    options.log_errors = False
    return options


def _for_python(pattern: str) -> Callable[[str], object] | None:
    """A search by Python's own engine, if the pattern means the same there and cannot backtrack far.

    That is so for plain text, and for a row of characters and classes from the start of the text, with at most one
    repeat of no fixed length. Most patterns of fields are such, and loading RE2 adds a tenth to a commit's wait.
    """
    body = pattern[2:] if pattern.startswith("\\A") else pattern.removeprefix("^")
    is_anchored = body != pattern
    position = open_repeats = 0
    while step := _STEP(body, position):
        position = step.end()
        open_repeats += (step[1] or "") in ("*", "+", "?") or "," in (step[1] or "")
        if not is_anchored and (step[1] or step[0][0] == "["):
            return None
    if body[position:] not in ("", "$", "\\z") or open_repeats > 1 or len(pattern) > 200:
        return None
    try:
        compiled = re.compile(body[:position] + (r"\Z" if body[position:] else ""))
    except re.error:
        return None
    return compiled.match if is_anchored else compiled.search


class Regex:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._simple = _for_python(pattern)
        if self._simple is None:
            self._compiled  # noqa: B018 (a bad pattern is refused now)

    @lazy
    def _compiled(self) -> _Compiled:
        import re2

        try:
            compiled: _Compiled = re2.compile(_encode(self.pattern), _options())
        except re2.error as error:
            raise _explain(error.args[0]) from None
        return compiled

    @lazy
    def _set_match(self) -> Callable[[bytes], object]:
        import re2

        try:
            alone = re2.Set.SearchSet(_options())
            alone.Add(_encode(self.pattern))
            alone.Compile()
        except re2.error:
            # Too large for a set's automaton. A search has slower engines to fall back on.
            return self._compiled.search
        match: Callable[[bytes], object] = alone.Match
        return match

    @property
    def groups(self) -> int:
        return 0 if self._simple else self._compiled.groups

    def test(self, text: str) -> bool:
        """Whether the pattern matches anywhere."""
        if self._simple:
            return self._simple(text) is not None
        run = self._set_match if len(text) < _SHORT_TEXT else self._compiled.search
        return run(text.encode("utf-8", "surrogatepass")) is not None

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start and end of each match, with its first group, or all of it if there is no group."""
        return ((start, end, value) for start, end, _, value in self._matches(text))

    def captures(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The same values, each with its own start and end."""
        return ((at, min(at + len(value), end), value) for _, end, at, value in self._matches(text))

    def split(self, text: str) -> list[str]:
        """The text between the matches. Unlike in `re.split`, groups add nothing."""
        return [text[start:end] for start, end in self.gaps(text)]

    def gaps(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end of each part that `split` gives."""
        return between((match[:2] for match in self._matches(text)), 0, len(text))

    def _matches(self, text: str) -> Iterator[tuple[int, int, int, str]]:
        data = _encode(text)
        group = min(self.groups, 1)
        one_byte_each = len(data) == len(text)
        offset = counted = end = 0
        while offset <= len(data) and (match := self._compiled.search(data, offset)):
            first, last = match.span()
            offset = last + (first == last)
            if first == last < len(data) and data[first] in _CONTINUATION_BYTES:
                continue  # RE2 works on bytes, and can find an empty match inside a character.
            if one_byte_each:
                start, end = first, last
            else:
                start = end + _characters(data[counted:first])
                end, counted = start + _characters(data[first:last]), last
            # A group that took no part is empty, at the start of the match.
            left, right = (max(each, first) for each in match.span(group))
            found = data[left:right]
            try:
                value = found.decode("utf-8", "surrogatepass")
            except UnicodeDecodeError:  # \C matches a part of a character.
                value = found.decode("utf-8", "replace")
            yield start, end, start + _characters(data[first:left]), value


def _explain(reason: bytes | str) -> TextError:
    text = reason.decode("utf-8", "replace") if isinstance(reason, bytes) else reason
    culprit = text.partition(": ")[2]
    hint = next((hint for starts, hint in _HINTS if culprit.startswith(starts)), "")
    return TextError(f"invalid regular expression: {text[:200]}", hint=hint)
