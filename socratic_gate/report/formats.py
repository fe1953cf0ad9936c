"""The output formats of a report. Adding one is one entry here."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, TextIO

from socratic_gate.outgoing import masked_data
from socratic_gate.report.lines import Line, columns, show

if TYPE_CHECKING:
    from socratic_gate.gate.results import Report

    # Given the report, the stream, and whether to include what is hidden by default.
    Writer = Callable[[Report, TextIO, bool], object]


def write_json(value: object, stream: TextIO, with_secrets: bool = False) -> None:
    value = value if with_secrets else masked_data(value)
    # ASCII escapes keep any file name intact, and harmless on a terminal.
    # A GitHub runner obeys `##[` anywhere in a line of its log.
    stream.write(json.dumps(value, indent=2).replace("##[", "##\\u005b") + "\n")


def write_answer(format: str, data: Mapping[str, object], lines: Iterable[Line | str]) -> None:
    """What a command has to say: its data if the format is JSON, and otherwise its lines."""
    if format == "json":
        write_json({"version": 1, **data}, sys.stdout)
    else:
        show([[(line, "")] if isinstance(line, str) else line for line in lines], sys.stdout)


def _text(report: Report, stream: TextIO, verbose: bool) -> None:
    from socratic_gate.report.text import report_lines

    show(report_lines(report, width=columns(stream), verbose=verbose), stream)


def _sarif(report: Report, stream: TextIO, verbose: bool) -> None:
    from socratic_gate.report.ci.sarif import sarif_log

    write_json(sarif_log(report, verbose), stream)


def _gitlab(report: Report, stream: TextIO, verbose: bool) -> None:
    from socratic_gate.report.ci.gitlab import code_quality

    write_json(code_quality(report, verbose), stream)


def _in_module(name: str) -> Writer:
    return lambda *given: import_module(f"socratic_gate.report.ci.{name}").write(*given)


FORMATS: dict[str, Writer] = {
    "text": _text,
    "json": lambda report, stream, _: write_json(report.to_dict(), stream),
    "sarif": _sarif,
    "gitlab": _gitlab,
    **{name: _in_module(name) for name in ("junit", "github", "markdown")},
}
