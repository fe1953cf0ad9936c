"""Which allowed word, or which date, a wrong one could have been meant as."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date

from socratic_gate.errors import TextError, edit_distance
from socratic_gate.syntax.dates import parse_date, write_date

# A word this long may have two slips. Among shorter ones, two letters make another word: "rejected", "selected".
_LONG = 9
_SHORTEST = 3
# In a shorter word, a letter more or less makes another: "prod", "pod"; "later", "latter".
_SHORTEST_TO_LOSE_A_LETTER = 6
# With one of these in front, a word means something else.
_PREFIXES = ("a", "un", "in", "im", "ir", "il", "de", "re", "ex", "no", "co")
# Spacing, except where it is a sign or stands between digits.
_SPACING = re.compile(r"(?<![\d\s_-])(?!-\d)[\s_-]+|(?<=[^\W\d_])[\s_-]+|[\s_-]++(?!\d)")
_NOT_LETTERS = re.compile(r"([\W\d]+)")
# Spellings with one reading, beside those that a field with no `date_format` accepts.
_RARER_FORMATS = ("%Y%m%d", "%a, %d %b %Y", "%A, %d %B %Y", "%A, %B %d, %Y", "%d%b%Y")


def readings(written: str, allowed: Iterable[str]) -> list[str]:
    """Those that differ only by letter case and spacing or, failing any, by a slip or two."""
    plain = _plain(written)
    words = {word: _plain(word) for word in allowed}
    same = [word for word in words if words[word] == plain]
    return same or [word for word in words if _is_slip(plain, words[word])]


def can_only_mean(written: str, meant: str) -> bool:
    """Whether the difference is one that makes no other name, as a changed letter may: `GPL` for `MPL`."""
    return _plain(written) in map(_plain, _safe_slips(meant.casefold()))


def _safe_slips(meant: str) -> Iterator[str]:
    yield meant
    for word in re.finditer(r"[^\W\d_]+", meant):
        start, end = word.span()
        yield from (meant[:at] + meant[at + 1] + meant[at] + meant[at + 2 :] for at in range(start, end - 1))
        if end - start >= _SHORTEST_TO_LOSE_A_LETTER:
            yield from (meant[: at + 1] + meant[at:] for at in range(start, end))
            # At either end, a letter less is another form of the word: "release", "released".
            yield from (meant[:at] + meant[at + 1 :] for at in range(start + 1, end - 1))


def _plain(word: str) -> str:
    return _SPACING.sub("", word.casefold())


def _is_slip(written: str, meant: str) -> bool:
    if abs(len(written) - len(meant)) > 2:
        return False
    ours, theirs = _NOT_LETTERS.split(written), _NOT_LETTERS.split(meant)
    letters = sum(map(len, theirs[::2]))
    # Digits and signs are never slips.
    if ours[1::2] != theirs[1::2] or letters < _SHORTEST:
        return False
    shorter, longer = sorted((written, meant), key=len)
    if longer.removesuffix(shorter) in _PREFIXES and longer[:2] != shorter[0] * 2:
        return False
    most = 2 if letters >= _LONG else 1
    return sum(edit_distance(one, other) for one, other in zip(ours[::2], theirs[::2], strict=True)) <= most


def respellings(written: str, formats: Sequence[str]) -> list[str]:
    """One for each day that it could mean. A time of day is never dropped, and never made up."""
    spelt = []
    for day in _days(written) if ":" not in written else ():
        for date_format in formats:
            with suppress(TextError):
                text = write_date(day, date_format)
                if text and parse_date(text, formats) == day:
                    spelt.append(text)
                    break
        else:
            return []
    return spelt


def _days(written: str) -> list[date]:
    with suppress(TextError):
        return [parse_date(written)]
    if found := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", written):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        with suppress(ValueError):
            return [date(year, second, first), date(year, first, second)]
    # Eight digits have one reading only where their end could not be the year.
    if not written.isdigit() or re.fullmatch(r"(19|20)\d\d(0\d|1[0-2])\d\d", written):
        with suppress(TextError):
            return [parse_date(written, _RARER_FORMATS)]
    return []
