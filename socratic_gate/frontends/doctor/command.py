from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.doctor.repository import examine
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import Line, columns, labelled, show

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}


def configure(parser: ArgumentParser) -> None:
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    with Git() as git:
        found = list(examine(git))
    healthy = all(each.status != "problem" for each in found)
    if arguments.format == "json":
        write_json({"version": 1, "ok": healthy, "checks": [each._asdict() for each in found]}, sys.stdout)
        return int(not healthy)
    lines: list[Line] = []
    for each in found:
        lines.append([(f"{each.status:<8}", _STYLES[each.status]), (f"{each.check}: ", "bold"), (each.detail, "")])
        lines += labelled("        remedy: ", each.remedy, columns(sys.stdout)) if each.remedy else []
    show(lines, sys.stdout)
    return int(not healthy)
