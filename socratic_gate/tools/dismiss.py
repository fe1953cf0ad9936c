"""`dismiss`: hiding a piece of advice in this clone for a day."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.check import open_run
from socratic_gate.gate.dismissals import dismiss, was_advised
from socratic_gate.report.formats import write_answer


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("fingerprint", metavar="FINGERPRINT", help="as shown under the finding")
    options.add_policy(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    fingerprint, chosen = arguments.fingerprint.lower(), options.options_of(arguments)
    if not re.fullmatch("[0-9a-f]{16}", fingerprint):
        raise GateError(f'"{fingerprint}" is not a fingerprint', "it is the 16 digits shown under a piece of advice")
    with Git() as git:
        with open_run(git, "staged", None, chosen) as gate_run:
            found = [finding for finding in gate_run.report().findings if finding.fingerprint == fingerprint]
        if blocking := [finding.rule for finding in found if finding.blocking]:
            raise GateError(f"{blocking[0]} blocks, so it cannot be dismissed", "mend it, or see `waive`")
        if not found and not was_advised(git, fingerprint):
            hint = "copy the 16 digits that `socratic-gate check` shows under the advice"
            raise GateError(f"no advice in this clone has the fingerprint {fingerprint}", hint)
        until = dismiss(git, fingerprint, chosen.now or datetime.now(UTC)).isoformat(timespec="minutes")
    said = f"hidden in this clone until {until}"
    write_answer(arguments.format, {"fingerprint": fingerprint, "until": until}, [said])
    return 0
