"""Programs that a policy runs. Each has its own pipes and process group, and a deadline that ends the group."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from queue import Empty, Queue
from time import monotonic
from typing import IO, Any

from socratic_gate.evidence.git.repository import MAX_CONTENT
from socratic_gate.evidence.unknown import Outage, Unknown
from socratic_gate.outgoing import hide_shapes_in
from socratic_gate.structs import NamedTuple

COLOURS = r"\x1b\[[0-9;]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
# How much a finding shows of a program's output, or of a difference.
SHOWN_LINES, SHOWN_COLUMNS = 20, 160


class Workplace(NamedTuple):
    folder: str
    env: Mapping[str, str]
    # A key that the program can read from its environment, and that must not come back in what it says.
    secret: str = ""
    # By the monotonic clock. It cuts short a longer timeout.
    deadline: float | None = None
    # For a scratch checkout: the variables with which our own git commands see it.
    git_env: Mapping[str, str] = {}


def out_of_time(what: str, tail: str = "") -> Outage:
    reason = f"{what} ran out of time: the agent's host does not wait so long"
    return Outage("unreadable", reason, None, "run it yourself, and tell the person that the gate could not", tail=tail)


def for_windows(argv: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Windows seeks only `.exe` files by itself, and `npx` and its like are batch files."""
    folders = [] if os.path.dirname(argv[0]) else filter(os.path.isabs, env.get("PATH", "").split(os.pathsep))
    paths = (os.path.join(folder, argv[0] + end) for folder in folders for end in (".exe", ".cmd", ".bat"))
    program = next(filter(os.path.isfile, paths), argv[0])
    # cmd.exe reads a batch file's arguments as commands, and no quoting stops all of that. They may be files' names.
    for word in argv[1:] if program.lower().endswith((".cmd", ".bat")) else ():
        if re.search(r'["%!&|<>^\r\n]', word):
            raise ValueError(f"it is a batch file, which cannot safely be given {word}")
    return [program, *argv[1:]]


class ChildProcess:
    """`what` names the program in messages. With `input`, it is run to its end; without, it is talked to."""

    def __init__(self, what: str, argv: Sequence[str], place: Workplace, timeout: float, input: bytes | None) -> None:
        self.what = what
        self.timeout = timeout if place.deadline is None else min(timeout, max(place.deadline - monotonic(), 0))
        self._is_cut_short = self.timeout < timeout
        self._folder = place.folder
        self._secret = place.secret.strip().encode(errors="replace")
        self._ended = False
        # Files, not pipes: a grandchild that keeps them open cannot hold us up.
        self._files = [tempfile.TemporaryFile() for _ in range(3)]  # noqa: SIM115
        given, self._output, self._errors = self._files
        given.write(input or b"")
        given.seek(0)
        self._requests = 0
        self._lines: Queue[bytes] = Queue()
        try:
            self.process = subprocess.Popen(
                for_windows(argv, place.env) if os.name == "nt" else argv,
                cwd=place.folder,
                env=place.env,
                stdin=subprocess.PIPE if input is None else given,
                stdout=subprocess.PIPE if input is None else self._output,
                stderr=self._errors,
                start_new_session=True,
            )
        except (OSError, ValueError) as problem:
            for file in self._files:
                file.close()
            reason = f"{what} cannot be started: {getattr(problem, 'strerror', None) or problem}"
            raise Unknown("unreadable", reason, None, f"make {argv[0]} runnable") from None
        if self.process.stdout:
            threading.Thread(target=self._listen, args=(self.process.stdout,), daemon=True).start()

    def __enter__(self) -> ChildProcess:
        return self

    def __exit__(self, *problem: object) -> None:
        self._kill()
        for file in self._files:
            file.close()

    def wait(self) -> int:
        try:
            return self.process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            raise self._too_slow() from None

    def output(self) -> str:
        return self._read(self._output)

    def errors(self) -> str:
        return self._read(self._errors)

    def _read(self, file: IO[bytes]) -> str:
        file.seek(0)
        return self._masked(file.read(MAX_CONTENT)).decode("utf-8", "replace")

    def last_words(self) -> str:
        """The last line that it printed, which is where programs say what went wrong."""
        output, errors = self._last_lines()
        return (errors or output or [""])[-1].strip()[-200:]

    def tail(self) -> str:
        """The end of both its streams, if that is more than one line."""
        streams = list(filter(None, self._last_lines()))
        lines = [line[:SHOWN_COLUMNS] for stream in streams for line in stream[-SHOWN_LINES // len(streams) :]]
        return "\n".join(lines) if len(lines) > 1 else ""

    def _last_lines(self) -> Iterator[list[str]]:
        for file in (self._output, self._errors):
            file.seek(max(file.seek(0, os.SEEK_END) - 16_000 - len(self._secret), 0))
            text = re.sub(COLOURS, "", self._masked(file.read()).decode("utf-8", "replace"))
            hide_shapes_in(text)
            # A scratch checkout has another name each time.
            yield [line for line in text.replace(os.path.join(self._folder, ""), "").splitlines() if line.strip()]

    def _masked(self, said: bytes) -> bytes:
        return said.replace(self._secret, b"***") if self._secret else said

    def send(self, message: object) -> None:
        def write(stream: IO[bytes]) -> None:
            with suppress(OSError, ValueError):
                stream.write(json.dumps(message).encode() + b"\n")
                stream.flush()

        # A program that never reads would otherwise block us past its deadline.
        writer = threading.Thread(target=write, args=(self.process.stdin,), daemon=True)
        writer.start()
        writer.join(self.timeout)
        if writer.is_alive():
            raise self._too_slow()

    def ask(self, request: Mapping[str, object]) -> dict[str, Any]:
        """Send the request with a new id, and give the JSON line that answers it. Other lines are passed over."""
        self._requests += 1
        self.send({**request, "id": self._requests})
        deadline = monotonic() + self.timeout
        while (left := deadline - monotonic()) > 0:
            try:
                line = self._lines.get(timeout=left)
            except Empty:
                break
            if not line:
                self._lines.put(b"")
                self._kill()
                reason, words = f"{self.what} stopped without answering", self.last_words()
                raise Unknown("unreadable", f"{reason}: {words}" if words else reason)
            with suppress(ValueError, RecursionError):
                message = json.loads(self._masked(line))
                if isinstance(message, dict) and message.get("id") == self._requests and "method" not in message:
                    return message
        raise self._too_slow()

    def _listen(self, stream: IO[bytes]) -> None:
        with stream:
            while line := stream.readline(MAX_CONTENT):
                self._lines.put(line)
        self._lines.put(b"")

    def _too_slow(self) -> Unknown:
        self._kill()
        if self._is_cut_short:
            return out_of_time(self.what, self.tail())
        reason = f"{self.what} timed out: no answer within {self.timeout:g} seconds"
        return Outage("unreadable", reason, None, "try again, or raise its `timeout` in the policy", tail=self.tail())

    def _kill(self) -> None:
        # Only once: the number of a group that has ended may be given to another.
        if self._ended:
            return
        self._ended = True
        with suppress(OSError):
            if sys.platform == "win32":
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(self.process.pid)], capture_output=True)
            else:
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        with suppress(OSError):
            if self.process.stdin:
                self.process.stdin.close()
