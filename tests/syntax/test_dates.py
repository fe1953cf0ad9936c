from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socratic_gate.errors import TextError
from socratic_gate.syntax.dates import check_date_format, parse_date, parse_duration, parse_timestamp


@pytest.mark.parametrize(
    "text",
    [
        *("2026-12-01", "2026-12-01T23:30:00.5-08:00", "2026-12-01 09:30", "2026/12/01", "2026.12.1"),
        *("1 Dec 2026", "01-DEC-2026", "december 1st, 2026", "Dec. 1 2026", "1st of December, 2026"),
    ],
)
def test_usual_forms(text):
    assert parse_date(text) == date(2026, 12, 1)


def test_day_and_month_in_either_order_when_there_is_one_reading():
    assert parse_date("13/12/2026") == parse_date("12/13/2026") == date(2026, 12, 13)
    assert parse_date("5.5.2026") == date(2026, 5, 5)


@pytest.mark.parametrize(
    ("text", "formats", "words"),
    [
        ("2026-02-29", (), "no such day: February 2026 has no day 29"),
        ("2026-13-01", (), "no month 13"),
        ("31/04/2026", (), "April 2026 has no day 31"),
        ("01/12/2026", (), "ambiguous.*2026-12-01 or 2026-01-12"),
        *((text, (), "not a date.*2026-12-31") for text in ["", "1 Foo 2026", "2026-12-01T25:00", "٢٠٢٦-12-01"]),
        ("31-Feb-2020", ["%d-%b-%Y"], "no such day"),
        ("2020-02-01", ["%d-%b-%Y", "%B %Y"], "not a date.*31-Dec-2026 or December 2026"),
        ("01-Feb-2020 or so", ["%d-%b-%Y"], "not a date"),
        ("Mon 2026-12-01", ["%a %F"], "is a Tuesday"),
        ("2026 366", ["%Y %j"], "no day 366"),
    ],
)
def test_a_refusal_says_why(text, formats, words):
    with pytest.raises(TextError, match=words):
        parse_date(text, formats)


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%d-%b-%Y", "%Y%m%d", "%A, %B %d, %y", "%m/%d/%Y %I:%M %p", "%Y.%j%%", "%FT%T.%f"]),
)
def test_reads_what_strftime_writes(moment, date_format):
    assert parse_date(moment.strftime(date_format), ["%H", date_format]) == moment.date()


@pytest.mark.parametrize("date_format", ["%Q", "%Y %Y", "%", "YYYY-MM-DD"])
def test_a_bad_format(date_format):
    with pytest.raises(TextError, match="date format"):
        check_date_format(date_format)


def test_durations():
    texts = ["30s", "15m", "24h", "7d", "1h30m", "90", "0.5", "250ms"]
    assert [parse_duration(text) for text in texts] == [30, 900, 86400, 604800, 5400, 90, 0.5, 0.25]
    for text in ["", "-1s", "1h30", "inf", "1y", "9" * 400]:
        with pytest.raises(TextError, match="not a duration"):
            parse_duration(text)


def test_timestamps():
    for text in ["2026-12-01", "2026-12-01T00:00", "2026-12-01 00:00:00z", "2026-12-01T02:00+02:00"]:
        assert parse_timestamp(text) == datetime(2026, 12, 1, tzinfo=UTC)
    for text in ["", "noon", "2026-02-30", "0001-01-01T00:00+05:00"]:
        with pytest.raises(TextError, match="not a timestamp"):
            parse_timestamp(text)
