"""The command line, and where a command's errors become messages and exit statuses."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from types import SimpleNamespace
from typing import TYPE_CHECKING, NoReturn, TextIO, cast

from socratic_gate.errors import GateError, as_gate_error
from socratic_gate.version import __version__

if TYPE_CHECKING:
    from argparse import Namespace

    from socratic_gate.evidence.cache import Cache
    from socratic_gate.gate.examples import Disagreement
    from socratic_gate.gate.weakening import PolicyEdit
    from socratic_gate.policy.model import Policy
    from socratic_gate.policy.sources import PolicySource

PASS, COULD_NOT_CHECK = 0, 2


def _compare_policies(before: PolicySource, after: PolicySource, cache: Cache) -> list[PolicyEdit]:
    # Only a change that edits the policy waits for the proofs.
    from socratic_gate.tools.proof.policy_edits import policy_edits

    return policy_edits(before, after, cache)


def _try_examples(policy: Policy, source: PolicySource) -> list[Disagreement]:
    from socratic_gate.tools.testing.examples import disagreements

    return disagreements(policy, source)


def usual_arguments(argv: list[str]) -> Namespace | None:
    """What the parser would make of the lines that run at every commit and edit. Loading it takes a tenth of those."""
    given: dict[str, object] = {"policy": None, "now": None, "with_policy": [], "repository": None}
    given |= {"format": "text", "verbose": False, "debug": False}
    hook = {"given": [], "framework": False, "host": None, "stop": False, "start": False, "timeout": 45}
    match argv:
        case ["check"]:
            given |= {"paths": [], "rule": None, "mode": None, "range": None, "message_file": None, "since": None}
        case ["hook", "pre-commit" | "commit-msg" as stage, "--", *words]:
            given |= {**hook, "stage": stage, "given": words}
        case ["hook", "agent", "--host", host] if host.isalpha():
            given |= {**hook, "stage": "agent", "host": host}
        case _:
            return None
    return cast("Namespace", SimpleNamespace(run=import_module(f"socratic_gate.frontends.{argv[0]}").run, **given))


def _dispatch(argv: list[str]) -> int:
    if argv[:1] == ["--version"]:
        sys.stdout.write(f"socratic-gate {__version__}\n")
        return PASS
    if (arguments := usual_arguments(argv)) is None:
        from socratic_gate.frontends.commands import overview, parsed

        if not argv or argv[0] in ("-h", "--help", "help"):
            (sys.stdout if argv else sys.stderr).write(overview())
            return PASS if argv else COULD_NOT_CHECK
        arguments = parsed(argv)
    arguments.compare_policies, arguments.try_examples = _compare_policies, _try_examples
    status: int = arguments.run(arguments)
    return status


def main(argv: Sequence[str]) -> int:
    words = list(argv)
    if words[:1] == ["--debug"]:
        words = [*words[1:2], "--debug", *words[2:]]
    try:
        status = _dispatch(words)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt as stop:
        _complain(GateError("interrupted"))
        return 128 + (stop.number if isinstance(stop, _Terminated) else signal.SIGINT)
    except BrokenPipeError:
        _silence(sys.stdout)
    except Exception as problem:
        if "--debug" in words:
            import traceback

            traceback.print_exc()
        _complain(as_gate_error(problem))
    return COULD_NOT_CHECK


def _complain(error: GateError) -> None:
    from socratic_gate.report.lines import show
    from socratic_gate.report.text import error_lines

    try:
        show(error_lines(error), sys.stderr)
        sys.stderr.flush()
    except OSError:
        _silence(sys.stderr)


def _silence(stream: TextIO) -> None:
    """Python would complain of a broken stream again when it flushes at exit, and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Terminated(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def _terminate(number: int, frame: object) -> NoReturn:
    raise _Terminated(number)


def run() -> NoReturn:
    # A check makes many small objects and few cycles, so collecting often only costs time.
    gc.set_threshold(200_000, 20, 100)
    # Hosts end a slow hook this way, and its scratch files should go with it. A server's threads would not stop.
    if sys.argv[1:2] not in (["mcp"], ["lsp"]):
        signal.signal(signal.SIGTERM, _terminate)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows, a file or a pipe would get the system's code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    status = main(sys.argv[1:])
    if sys.argv[1:2] not in (["check"], ["hook"]) or "--debug" in sys.argv or sys.gettrace() or sys.getprofile():
        sys.exit(status)
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # Everything is closed by now, and taking the interpreter apart would add a tenth to a commit's wait.
    os._exit(status)
