"""The one door through which a repository's text leaves. It hides secrets, and escapes what a screen would obey."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TypeVar, cast

from socratic_gate.syntax.secrets import secrets_in

T = TypeVar("T")

_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": " ", "\xa0": " "}
# Text is cut short and taken apart before it gets here, so any stretch of a secret that is this long is hidden.
_STRETCH = 10
_SHORTEST = 3
_SHORTEST_SHAPE = len("://a:b@")
_LOWER_CASE = {letter: letter + 32 for letter in range(ord("A"), ord("Z") + 1)}

_stretches: set[str] = set()
_short_secrets: set[str] = set()


def hide(secret: str) -> None:
    """From now on, this text is masked wherever it leaves the process."""
    for line in secret.translate(_LOWER_CASE).splitlines():
        line = line.strip()
        _stretches.update(line[start : start + _STRETCH] for start in range(len(line) - _STRETCH + 1))
        if _SHORTEST <= len(line) < _STRETCH:
            _short_secrets.add(line)


def hide_shapes_in(text: str) -> None:
    """A part of a secret has no shape, so the whole must be seen first."""
    for secret in secrets_in(text):
        if secret.end - secret.start >= _STRETCH:
            hide(text[secret.start : secret.end])


def forget_secrets() -> None:
    _stretches.clear()
    _short_secrets.clear()


def masked(text: str) -> str:
    """The text with stars for its secrets. Its length stays, and so does every place in it."""
    return _starred(text, list(_secret_spans(text)))


def masked_quote(text: str) -> str:
    """For text that quotes a repository. A short secret is masked only there, as it may be a word of ours too."""
    spans = list(_secret_spans(text))
    folded = text.translate(_LOWER_CASE) if _short_secrets else ""
    for secret in _short_secrets:
        if secret in folded:
            spans += [found.span() for found in re.finditer(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", folded)]
    return _starred(text, spans)


def masked_data(value: T, mask: Callable[[str], str] = masked) -> T:
    """Plain data, with each text in it masked."""
    made: object = value
    if isinstance(value, str):
        made = mask(value)
    elif isinstance(value, dict):
        made = {masked_data(key): masked_data(item, mask) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        made = [masked_data(item, mask) for item in value]
    elif type(value) is int and mask(str(value)) != str(value):
        made = mask(str(value))
    return cast(T, made)


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    if len(text) < _SHORTEST_SHAPE:
        return
    yield from ((secret.start, secret.end) for secret in secrets_in(text))
    folded = text.translate(_LOWER_CASE) if _stretches else ""
    for start in range(len(folded) - _STRETCH + 1):
        if folded[start : start + _STRETCH] in _stretches:
            yield start, start + _STRETCH


def _starred(text: str, spans: list[tuple[int, int]]) -> str:
    if not spans:
        return text
    letters = list(text)
    for start, end in spans:
        letters[start:end] = [letter if letter == "\n" else "*" for letter in text[start:end]]
    return "".join(letters)


def escaped(text: str) -> str:
    """Text that cannot move the cursor, recolour the screen or reorder a line."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else _escaped_letter(letter) for letter in text)


def _escaped_letter(letter: str) -> str:
    if "\udc80" <= letter <= "\udcff":
        return f"\\x{ord(letter) - 0xDC00:02x}"
    return _ESCAPES.get(letter) or ascii(letter)[1:-1]


def visible(text: str) -> str:
    """One line of text, as it may be shown."""
    return escaped(masked(text))
