"""GitHub Actions annotations."""

from __future__ import annotations

from typing import TextIO

from socratic_gate.gate.results import Report
from socratic_gate.outgoing import visible
from socratic_gate.report.common import details, level, shown


def _data(text: str) -> str:
    # The runner also obeys its older syntax, `##[`, anywhere in a line.
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")


def _property(text: str) -> str:
    return _data(visible(text)).replace(":", "%3A").replace(",", "%2C")


def write(report: Report, stream: TextIO, verbose: bool) -> None:
    for finding in shown(report, verbose):
        properties = {"file": finding.path, "line": finding.line, "col": finding.column} if finding.path else {}
        listed = ",".join(
            f"{name}={_property(str(value))}" for name, value in {**properties, "title": finding.rule}.items() if value
        )
        stream.write(f"::{level(finding).replace('note', 'notice')} {listed}::{_data(details(finding))}\n")
    for note in report.notes:
        stream.write(f"::notice title=socratic-gate::{_data(visible(note))}\n")
