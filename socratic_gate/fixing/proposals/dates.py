"""A date that is spelt in some other way, in the spelling that a field asks for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from socratic_gate.errors import TextError
from socratic_gate.syntax.dates import parse_date, write_date

# Spellings with one reading, beside those that a field with no `date_format` accepts.
_RARER_FORMATS = ("%Y%m%d", "%a, %d %b %Y", "%A, %d %B %Y", "%A, %B %d, %Y", "%d%b%Y")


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
