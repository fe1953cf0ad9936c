"""The command line, run without starting Python again."""

import io
import json
import os
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from tempfile import TemporaryFile
from types import SimpleNamespace
from unittest.mock import patch

from socratic_gate.frontends.cli import main
from socratic_gate.outgoing import forget_secrets


class CouldNotCheck(Exception):
    pass


def run_in(folder, *argv, stdin="", env=None):
    """Run a command in `folder`. The result is like a finished process's, with `output` for both streams."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", write_through=True) for _ in range(2))
    forget_secrets()
    with (
        # A real file, since some commands read the descriptor.
        TemporaryFile("w+", encoding="utf-8", errors="surrogateescape") as given,
        chdir(folder),
        redirect_stdout(out),
        redirect_stderr(err),
        patch.dict(os.environ, {name: str(value) for name, value in (env or {}).items()}),
        patch.object(sys, "stdin", given),
    ):
        given.buffer.write(stdin if isinstance(stdin, bytes) else stdin.encode("utf-8", "surrogateescape"))
        given.seek(0)
        try:
            status = main([str(word) for word in argv])
        except SystemExit as stop:
            status = stop.code or 0
    stdout, stderr = (stream.buffer.getvalue().decode("utf-8", "surrogateescape") for stream in (out, err))
    return SimpleNamespace(returncode=status, stdout=stdout, stderr=stderr, output=stdout + stderr)


def json_from(folder, *argv, **options):
    """The exit status and the JSON output of a command that is run in `folder`."""
    done = run_in(folder, *argv, "--format", "json", **options)
    if done.returncode not in (0, 1) or not done.stdout:
        raise CouldNotCheck(f"exit {done.returncode}: {done.stderr}")
    return done.returncode, json.loads(done.stdout)
