"""Times whole processes against each other."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from records import environment


class Command(NamedTuple):
    label: str
    argv: list[str]
    cwd: Path
    # Any other exit status stops the benchmark: a crash must not pass for speed.
    status: int = 0
    # Called before each run, outside the timing.
    before: Callable[[], None] | None = None


class Cost(NamedTuple):
    seconds: float
    # Of the largest single process. None where the system does not say.
    mebibytes: float | None


def run_once(command: Command) -> Cost:
    if command.before:
        command.before()
    env = environment()
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command.argv, cwd=command.cwd, env=env, stdout=output, stderr=output)
        peak = _wait(process)
        seconds = time.perf_counter() - start
        if process.returncode != command.status:
            output.seek(0)
            said = output.read(4000).decode(errors="replace")
            sys.exit(f"{command.label} exited {process.returncode}, not {command.status}:\n{said}")
    return Cost(seconds, peak)


def _wait(process: subprocess.Popen[bytes]) -> float | None:
    if not hasattr(os, "wait4"):
        process.wait()
        return None
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def side_by_side(commands: list[Command], repeats: int) -> list[Cost]:
    """Median time and highest peak of each. They take turns, so a busy spell falls on all alike."""
    for command in commands:
        run_once(command)
    rounds = [[run_once(command) for command in commands] for _ in range(repeats)]
    return [
        Cost(median(cost.seconds for cost in costs), max(cost.mebibytes or 0 for cost in costs) or None)
        for costs in zip(*rounds, strict=True)
    ]
