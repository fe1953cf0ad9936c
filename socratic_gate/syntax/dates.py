"""Dates, moments and durations as people write them. Names are English whatever the locale."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import lru_cache

from socratic_gate.errors import TextError

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTH_NUMBERS = {
    spelling.lower(): number for number, name in enumerate(_MONTHS, 1) for spelling in (name, name[:3])
} | {"sept": 9}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_LONGEST = 100
_FLAGS = re.ASCII | re.IGNORECASE

_HOUR, _MINUTE, _SECOND = "(?:2[0-3]|[01]?[0-9])", "[0-5]?[0-9]", "(?:60|[0-5]?[0-9])"
_OFFSET = "(?:z|[+-](?:2[0-3]|[01][0-9])(?::?[0-5][0-9])?)"
_TIME = rf"(?:[t ]{_HOUR}:[0-5]\d(?::{_SECOND}(?:[.,]\d+)?)? ?(?:{_OFFSET}|utc|gmt)?)?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_NAME = r"(?P<b>[a-z]{3,9})\.?"
_USUAL_FORMS = (
    rf"(?P<Y>\d{{4}})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?){_TIME}",
    rf"{_DAY}(?:\.? | of |[-/]){_NAME}(?:, |[-/ ])(?P<Y>\d{{4}})",
    rf"{_NAME} {_DAY}(?:, ?| )(?P<Y>\d{{4}})",
    rf"(?P<Y>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
)
# Each strptime directive: what it matches, and how it writes the example date.
_DIRECTIVES = {
    "Y": (r"\d{4}", "2026"),
    "y": (r"\d\d", "26"),
    "m": (r"1[0-2]|0?[1-9]", "12"),
    "d": (r"3[01]|[12]\d|0?[1-9]", "31"),
    "j": (r"\d{1,3}", "365"),
    "b": ("|".join(name[:3] for name in _MONTHS), "Dec"),
    "B": ("|".join(_MONTHS), "December"),
    "a": ("|".join(name[:3] for name in _WEEKDAYS), "Thu"),
    "A": ("|".join(_WEEKDAYS), "Thursday"),
    "H": (_HOUR, "09"),
    "I": (r"1[0-2]|0?[1-9]", "09"),
    "M": (_MINUTE, "30"),
    "S": (_SECOND, "00"),
    "f": (r"\d{1,6}", "000000"),
    "p": ("am|pm", "AM"),
    "z": (_OFFSET, "+0000"),
    "Z": ("utc|gmt", "UTC"),
}
_SHORTHANDS = {"F": "%Y-%m-%d", "T": "%H:%M:%S", "R": "%H:%M", "D": "%m/%d/%y", "e": "%d", "h": "%b"}


def parse_date(text: str, formats: Sequence[str] = ()) -> date:
    """A date in one of the strptime `formats`, or without them in any form that has one reading."""
    text = text.strip()
    if formats:
        return _by_formats(text, formats)
    if len(text) == 10 and text[4] == text[7] == "-":
        try:
            return date.fromisoformat(text)
        except ValueError:
            pass  # The forms below say what is wrong with it.
    if len(text) <= _LONGEST:
        text = " ".join(text.split())
        for form in _USUAL_FORMS:
            match = re.fullmatch(form, text, _FLAGS)
            if match and match.groupdict().get("b", "may").lower() in _MONTH_NUMBERS:
                return _from_fields(text, match.groupdict())
        if match := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", text, _FLAGS):
            return _either_order(text, int(match[1]), int(match[3]), int(match[4]))
    raise TextError(f"{_shown(text)} is not a date: expected a form such as 2026-12-31")


def _shown(text: str) -> str:
    return f'"{text[:_LONGEST]}"'


def _day(text: str, year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        if not 1 <= month <= 12:
            reason = f"there is no month {month}"
        else:
            reason = f"{_MONTHS[month - 1]} {year} has no day {day}" if year else "there is no year 0"
        raise TextError(f"{_shown(text)} is no such day: {reason}") from None


def _either_order(text: str, first: int, second: int, year: int) -> date:
    if first > 12 or second > 12 or first == second or 0 in (first, second):
        return _day(text, year, min(first, second), max(first, second))
    one, other = _day(text, year, second, first), _day(text, year, first, second)
    raise TextError(f"{_shown(text)} is ambiguous: it could be {one} or {other}", hint="write the year first")


def _from_fields(text: str, fields: dict[str, str]) -> date:
    year = int(fields.get("Y", 1900))
    if "y" in fields:
        year = int(fields["y"]) + (2000 if int(fields["y"]) < 69 else 1900)
    name = fields.get("b") or fields.get("B")
    month = _MONTH_NUMBERS[name.lower()] if name else int(fields.get("m", 1))
    day = _day(text, year, month, int(fields.get("d", 1)))
    if "j" in fields:
        ordinal = day.replace(month=1, day=1).toordinal() + int(fields["j"]) - 1
        if int(fields["j"]) == 0 or ordinal > day.replace(month=12, day=31).toordinal():
            raise TextError(f"{_shown(text)} is no such day: {year} has no day {fields['j']}")
        day = day.fromordinal(ordinal)
    weekday, actual = fields.get("a") or fields.get("A"), _WEEKDAYS[day.weekday()]
    if weekday and not actual.startswith(weekday.title()):
        raise TextError(f"{_shown(text)} is no such day: {day} is a {actual}")
    return day


def _by_formats(text: str, formats: Sequence[str]) -> date:
    impossible = None
    for each in formats:
        if match := _compile_format(each)[0].fullmatch(text):
            try:
                return _from_fields(text, match.groupdict())
            except TextError as error:
                impossible = impossible or error
    examples = " or ".join(_compile_format(each)[1] for each in formats)
    raise impossible or TextError(f"{_shown(text)} is not a date: expected a form such as {examples}")


def write_date(day: date, date_format: str) -> str | None:
    """None if the format asks for more than a day, such as a time."""
    month, weekday = _MONTHS[day.month - 1], _WEEKDAYS[day.weekday()]
    parts = {"Y": f"{day.year:04}", "y": f"{day.year % 100:02}", "m": f"{day.month:02}", "d": f"{day.day:02}"}
    parts |= {"-m": str(day.month), "-d": str(day.day), "e": str(day.day), "j": f"{day.timetuple().tm_yday:03}"}
    parts |= {"b": month[:3], "h": month[:3], "B": month, "a": weekday[:3], "A": weekday, "%": "%"}
    parts |= {"F": "{Y}-{m}-{d}".format_map(parts), "D": "{m}/{d}/{y}".format_map(parts)}
    try:
        return re.sub("%(-?.)", lambda found: parts[found[1]], date_format.strip())
    except KeyError:
        return None


def check_date_format(date_format: str) -> None:
    """Refuse a format that `parse_date` could not use."""
    _compile_format(date_format)


@lru_cache(maxsize=256)
def _compile_format(date_format: str) -> tuple[re.Pattern[str], str]:
    """A pattern and an example. `strptime` itself would follow the locale and ignore a wrong weekday."""
    spelt_out = re.sub("%-?(.)", lambda found: _SHORTHANDS.get(found[1], "%" + found[1]), date_format)
    pattern, example, seen = "", "", set()
    for piece in re.findall(r"%.?|\s+|[^%\s]+", spelt_out.strip()):
        letter = piece[1:]
        if piece == "%%" or not piece.startswith("%"):
            literal = piece.replace("%%", "%")
            pattern += r"\s+" if piece.isspace() else re.escape(literal)
            example += literal
        elif letter in _DIRECTIVES and letter not in seen:
            seen.add(letter)
            pattern += f"(?P<{letter}>{_DIRECTIVES[letter][0]})"
            example += _DIRECTIVES[letter][1]
        else:
            problem = "repeats" if letter in seen else "has the unknown directive"
            hint = "the directives are " + " ".join(f"%{each}" for each in _DIRECTIVES)
            raise TextError(f'the date format {_shown(date_format)} {problem} "{piece}"', hint=hint)
    if not seen:
        raise TextError(f"the date format {_shown(date_format)} has no directive", hint="try %Y-%m-%d")
    return re.compile(pattern, _FLAGS), example


def parse_duration(text: str) -> float:
    """Seconds in `30s`, `15m`, `24h`, `7d` or `1h30m`. A bare number is seconds."""
    text = text.strip()
    number = r"[0-9]+(?:\.[0-9]+)?"
    part = f"({number}) ?(ms|[smhdw]) ?"
    if len(text) <= _LONGEST:
        if re.fullmatch(number, text):
            return float(text)
        if re.fullmatch(f"(?:{part})+", text):
            return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(part, text))
    raise TextError(f"{_shown(text)} is not a duration: expected a form such as 30s, 15m, 24h, 7d or 1h30m")


def parse_timestamp(text: str) -> datetime:
    """An ISO 8601 moment, in UTC unless it names an offset. A date alone means its midnight."""
    try:
        moment = datetime.fromisoformat(text.strip().upper().removesuffix(" UTC"))
        if moment.tzinfo is None:
            return moment.replace(tzinfo=UTC)
        moment.astimezone(UTC)  # Overflows at the very ends of the calendar.
    except (ValueError, OverflowError):
        message = f"{_shown(text)} is not a timestamp: expected a form such as 2026-12-31T09:30:00Z"
        raise TextError(message) from None
    return moment
