"""The output formats of a report. Adding one is one entry here."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple, TextIO

from socratic_gate.gate.results import Report


class Format(NamedTuple):
    about: str
    # Given the report, the stream, and whether to include what is hidden by default.
    write: Callable[[Report, TextIO, bool], object]


def write_json(value: Any, stream: TextIO) -> None:
    # ASCII escapes keep any file name intact, and harmless on a terminal.
    stream.write(json.dumps(value, indent=2) + "\n")


def _text(report: Report, stream: TextIO, verbose: bool) -> None:
    from socratic_gate.report.lines import columns, show
    from socratic_gate.report.text import report_lines

    show(report_lines(report, width=columns(stream), verbose=verbose), stream)


FORMATS = {
    "text": Format("For people.", _text),
    "json": Format("The whole report, for programs.", lambda report, stream, _: write_json(report.to_dict(), stream)),
}
