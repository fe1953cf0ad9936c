"""Timing one answer of a warm server.

Rows time processes. So the one timed here is a `grep` on a named pipe: its opening sends the request, and the answer
ends it. Its start-up counts against the server, and the peak memory shown is not the server's.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import records
from measure import Command


def can_serve(extra: str, package: str) -> bool:
    if find_spec(package) and hasattr(os, "mkfifo"):
        return True
    print(f"skipped a scenario that needs the {extra} extra and named pipes", file=sys.stderr)
    return False


def start_server(command: str, repo: Path) -> subprocess.Popen[bytes]:
    argv = [sys.executable, "-P", "-E", "-m", "socratic_gate", command]
    return subprocess.Popen(argv, cwd=repo, env=records.environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@contextmanager
def answer_on(pipe: Path, name: str, ask: Callable[[], str], expected: str, repo: Path) -> Iterator[Command]:
    def write() -> None:
        with pipe.open("w") as waiting:
            print(ask(), file=waiting)

    os.mkfifo(pipe)
    yield Command(
        name, ["grep", "-x", expected, str(pipe)], repo, before=lambda: Thread(target=write, daemon=True).start()
    )
    pipe.unlink()
