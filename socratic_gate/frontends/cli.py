"""The command line, and where a command's errors become messages and exit statuses."""

from __future__ import annotations

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, NoReturn, TextIO

from socratic_gate.errors import GateError, as_gate_error, nearest
from socratic_gate.version import __version__

if TYPE_CHECKING:
    from socratic_gate.evidence.cache import Cache
    from socratic_gate.gate.examples import Disagreement
    from socratic_gate.gate.weakening import PolicyEdit
    from socratic_gate.policy.model import Policy
    from socratic_gate.policy.sources import PolicySource

PASS, COULD_NOT_CHECK = 0, 2


class Command(NamedTuple):
    # It has `configure(parser)` and `run(arguments)`, and is imported only when the command is run.
    module: str
    about: str
    example: str


GROUPS = {
    "Every day": {
        "check": Command(
            "frontends.check",
            "Check what is staged, the working tree, every file, or a range of commits.",
            "check --range main..HEAD",
        ),
        "fix": Command(
            "tools.fix.command", "Make the edits that mend findings, once the policy has accepted them.", "fix --diff"
        ),
        "why": Command(
            "tools.why",
            "Give the causes and fixes of what blocks a commit, or the reasoning behind a file.",
            "why",
        ),
        "explain": Command(
            "tools.explain.command",
            "Show a rule, what governs a path, or how a change was judged.",
            "explain docs/adr/0007-cache.md",
        ),
        "ask": Command(
            "tools.ask.command",
            "Answer the questions that rules ask, and get the trailers for your message.",
            "ask --answer rollback-tested=yes",
        ),
        "waive": Command(
            "tools.waive",
            "Excuse a rule for some paths, for a reason and a time.",
            'waive adr.frozen --path docs/adr/7.md --reason "Typo" --expires 2030-01-31',
        ),
        "dismiss": Command(
            "tools.dismiss",
            "Hide a piece of advice in this clone for 24 hours.",
            "dismiss 3f2a9c1b7d4e8a60",
        ),
    },
    "Setting up": {
        "init": Command(
            "tools.init.command",
            "Look at the repository, and write a first policy that today's files pass.",
            "init --yes",
        ),
        "install": Command("frontends.install", "Install the git hooks in this repository.", "install"),
        "uninstall": Command(
            "frontends.uninstall", "Remove the hooks, and restore any that they had chained.", "uninstall"
        ),
        "doctor": Command(
            "frontends.doctor.command",
            "Check the set-up: hooks, policy, target, trust and CI, each with its remedy.",
            "doctor",
        ),
        "trust": Command(
            "tools.trust",
            "Let this clone run the policy's commands, plugins, canon servers and judge.",
            "trust --list",
        ),
        "completion": Command(
            "frontends.completion", "Print a completion script for bash, zsh or fish.", "completion bash >> ~/.bashrc"
        ),
    },
    "Writing rules": {
        "eval": Command(
            "tools.eval",
            "Show an expression's value, for some files or the staged change.",
            "eval file.sections README.md",
        ),
        "test": Command(
            "tools.testing.command",
            "Run the policy's tests, and name the rules that they never exercise.",
            "test --fail-under 80",
        ),
        "backtest": Command(
            "tools.backtest.command",
            "Replay history under today's policy: whom would it have blocked?",
            "backtest HEAD~200..HEAD",
        ),
        "lint": Command(
            "tools.proof.lint_command", "Find rules that cannot fail, pass or apply, or that clash or repeat.", "lint"
        ),
        "diff": Command(
            "tools.proof.diff_command",
            "Say how each rule differs between two policies, and whether any is weakened.",
            "diff main HEAD",
        ),
        "prove": Command(
            "tools.proof.prove_command",
            "Prove the policy's invariants, or decide entailment problems.",
            "prove --cases problems.jsonl",
        ),
        "propose": Command(
            "tools.propose.command",
            "Turn words into rules: print a guide for your agent, try its draft, or ask the judge's model.",
            "propose --try draft.yaml",
        ),
        "schema": Command(
            "tools.schema", "Print a JSON Schema of policy files, for editors.", "schema > policy.schema.json"
        ),
    },
    "Many repositories": {
        "pack": Command(
            "tools.sharing.command",
            "Add, update, list or remove packs that are shared through git.",
            "pack add https://example.com/org/policies.git --path baseline",
        ),
        "status": Command(
            "tools.status.command",
            "Show what one repository or many owe: failures by rule, waivers and packs.",
            "status shop billing.git",
        ),
    },
    "Run by other programs": {
        "hook": Command("frontends.hook", "Run one of the installed hooks.", "hook commit-msg .git/COMMIT_EDITMSG"),
        "ci": Command(
            "frontends.ci.command",
            "Check the pull request or push that started a GitHub or GitLab job.",
            "ci --range origin/main..HEAD",
        ),
        "mcp": Command(
            "frontends.mcp.command", "Serve the gate to coding agents over MCP, on standard input and output.", "mcp"
        ),
        "lsp": Command(
            "frontends.lsp.command",
            "Serve the gate to editors as a language server, on standard input and output.",
            "lsp",
        ),
    },
    "Records and native trees": {
        "record": Command(
            "tools.records.record_command",
            "Write an inference step as a document, or keep a commit's verdict as a receipt.",
            "record --receipt HEAD",
        ),
        "verify": Command(
            "tools.records.verify_command",
            "Check that receipts are what the gate would say of their commits.",
            "verify main..HEAD",
        ),
        "eval-tree": Command(
            "tools.eval_tree.command",
            "Evaluate one native tree, as socratic-engine does.",
            "eval-tree tree.vsm --doc-type PLAN-1",
        ),
    },
}
COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}


class _Help(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # A set width spares argparse importing shutil on every run.
        super().__init__(prog, width=100, max_help_position=28)


def parser_for(name: str) -> argparse.ArgumentParser:
    command = COMMANDS[name]
    parser = argparse.ArgumentParser(
        prog=f"socratic-gate {name}",
        description=command.about,
        epilog=f"example:\n  socratic-gate {command.example}",
        formatter_class=_Help,
        allow_abbrev=False,
    )
    module = import_module(f"socratic_gate.{command.module}")
    module.configure(parser)
    parser.add_argument("--debug", action="store_true", help="show a traceback if something goes wrong")
    # `completion` describes every command. It is handed them, so that no command imports this module.
    parser.set_defaults(run=module.run, all_parsers=lambda: {each: parser_for(each) for each in COMMANDS})
    parser.set_defaults(compare_policies=_compare_policies, try_examples=_try_examples)
    return parser


def _compare_policies(before: PolicySource, after: PolicySource, cache: Cache) -> list[PolicyEdit]:
    # Only a change that edits the policy waits for the proofs.
    from socratic_gate.tools.proof.policy_edits import policy_edits

    return policy_edits(before, after, cache)


def _try_examples(policy: Policy, source: PolicySource) -> list[Disagreement]:
    from socratic_gate.tools.testing.examples import disagreements

    return disagreements(policy, source)


def _overview() -> str:
    rows = []
    for title, group in GROUPS.items():
        rows += [f"\n{title}:\n", *(f"  {name:<11} {command.about}\n" for name, command in group.items())]
    return (
        "usage: socratic-gate COMMAND [options]\n\n"
        "Check changes against the rules that a repository keeps. To begin, run `init` and then `install`.\n"
        f"{''.join(rows)}\n"
        "Exit status: 0 pass, 1 blocked, 2 could not check. `socratic-gate COMMAND --help` tells more.\n"
    )


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] in ("-h", "--help", "help"):
        (sys.stdout if argv else sys.stderr).write(_overview())
        return PASS if argv else COULD_NOT_CHECK
    if argv[0] == "--version":
        sys.stdout.write(f"socratic-gate {__version__}\n")
        return PASS
    if argv[0] not in COMMANDS:
        raise GateError(f'there is no command "{argv[0]}"', nearest(argv[0], COMMANDS))
    parser = parser_for(argv[0])
    # A list of paths may have options in its midst, which the usual parsing refuses.
    has_options_and_paths = (
        argv[0] in ("check", "fix", "eval", "hook", "pack", "status") and "--" not in argv and len(argv) > 3
    )
    arguments = parser.parse_intermixed_args(argv[1:]) if has_options_and_paths else parser.parse_args(argv[1:])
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
