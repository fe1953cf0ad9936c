"""Running under pre-commit or prek, which start a hook in the same way for quite different requests."""

from __future__ import annotations

import os
import re
import subprocess
from contextlib import suppress

from socratic_gate.evidence.git import Git
from socratic_gate.gate.check import Options, open_case
from socratic_gate.gate.results import Report, combined


def asked_range(git: Git) -> str | None:
    start, end = git.env.get("PRE_COMMIT_FROM_REF"), git.env.get("PRE_COMMIT_TO_REF")
    return f"{start}..{end or 'HEAD'}" if start else None


def is_run_by_hand(git: Git) -> bool:
    return "GIT_INDEX_FILE" not in git.env or asked_range(git) is not None


def check_by_hand(git: Git, options: Options) -> Report:
    """`run`, `run --all-files` and `run --from-ref`."""
    with open_case(git, asked_range(git) or "staged", None, options) as case:
        report = case.report()
        # With nothing staged, a staged check would pass whatever the files hold.
        is_empty = not (case.proposal.step or case.proposal.whole).deltas
    if asked_range(git) or not (is_empty or _may_want_all_files()):
        return report
    with open_case(git, "all", None, options) as case:
        return case.report() if is_empty else combined("commit", [report, case.report()])


def _may_want_all_files() -> bool:
    """Only the framework's own command line tells. If that cannot be read, check more rather than less."""
    words = _command_line(os.getppid())
    return "run" not in words or any(re.fullmatch(r"--all.*|--fi.*|--dir.*|-[a-z]*[ad][a-z]*", word) for word in words)


def _command_line(process: int) -> list[str]:
    with suppress(OSError), open(f"/proc/{process}/cmdline", "rb") as stream:
        return os.fsdecode(stream.read()).split("\0")
    with suppress(OSError):
        return os.fsdecode(
            subprocess.run(["ps", "-o", "args=", "-p", str(process)], capture_output=True).stdout
        ).split()
    return []
