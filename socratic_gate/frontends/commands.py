"""The commands, their help, and the parser of each one's arguments."""

from __future__ import annotations

import argparse
from importlib import import_module

from socratic_gate.errors import GateError, nearest
from socratic_gate.structs import NamedTuple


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
        "waive": Command(
            "tools.waive",
            "Excuse a rule for some paths, for a reason and a time.",
            'waive adr.frozen --path docs/adr/7.md --reason "Typo" --expires 2030-01-31',
        ),
        "ask": Command(
            "tools.ask.command",
            "Answer the questions that rules ask, and get the trailers for your message.",
            "ask --answer rollback-tested=yes",
        ),
        "dismiss": Command(
            "tools.dismiss",
            "Hide a piece of advice in this clone for 24 hours.",
            "dismiss 3f2a9c1b7d4e8a60",
        ),
    },
    "Writing rules": {
        "init": Command(
            "tools.init.command",
            "Look at the repository, and write a first policy that today's files pass.",
            "init --yes",
        ),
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
        "propose": Command(
            "tools.propose.command",
            "Turn words into rules: print a guide for your agent, try its draft, or ask the judge's model.",
            "propose --try draft.yaml",
        ),
        "schema": Command(
            "tools.schema", "Print a JSON Schema of policy files, for editors.", "schema > .socratic-gate/policy.schema"
        ),
    },
    "Hooks and CI": {
        "install": Command("frontends.install", "Install the git hooks in this repository, or an agent's.", "install"),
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
        "ci": Command(
            "frontends.ci.command",
            "Check the pull request or push that started a GitHub or GitLab job.",
            "ci --range origin/main..HEAD",
        ),
        "hook": Command("frontends.hook", "Run one of the installed hooks.", "hook commit-msg .git/COMMIT_EDITMSG"),
        "completion": Command(
            "frontends.completion", "Print a completion script for bash, zsh or fish.", "completion bash >> ~/.bashrc"
        ),
    },
    "Agents and editors": {
        "mcp": Command(
            "frontends.mcp.command", "Serve the gate to coding agents over MCP, on standard input and output.", "mcp"
        ),
        "lsp": Command(
            "frontends.lsp.command",
            "Serve the gate to editors as a language server, on standard input and output.",
            "lsp",
        ),
    },
    "Teams": {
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
    "Proofs, records and native trees": {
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


class _Once(argparse.Action):
    """Argparse would keep the last value, and drop the first in silence."""

    def __call__(
        self, parser: argparse.ArgumentParser, given: argparse.Namespace, value: object, option: str | None = None
    ) -> None:
        if getattr(given, self.dest) is not None:
            raise GateError(f"{option} is given twice", "give it once")
        setattr(given, self.dest, value)


def parser_for(name: str) -> argparse.ArgumentParser:
    command = COMMANDS[name]
    parser = argparse.ArgumentParser(
        prog=f"socratic-gate {name}",
        description=command.about,
        epilog=f"example:\n  socratic-gate {command.example}",
        formatter_class=_Help,
        allow_abbrev=False,
    )
    parser.register("action", "once", _Once)
    module = import_module(f"socratic_gate.{command.module}")
    module.configure(parser)
    parser.add_argument("--debug", action="store_true", help="show a traceback if something goes wrong")
    # `completion` describes every command. It is handed them, so that no command imports this module.
    parser.set_defaults(run=module.run, all_parsers=lambda: {each: parser_for(each) for each in COMMANDS})
    return parser


def parsed(argv: list[str]) -> argparse.Namespace:
    name, *words = argv
    if name not in COMMANDS:
        raise GateError(f'there is no command "{name}"', nearest(name, COMMANDS))
    parser = parser_for(name)
    # A list of paths may have options in its midst, which the usual parsing refuses.
    takes_paths = name in ("check", "fix", "eval", "hook", "pack", "status") and "--" not in words and len(words) > 2
    return parser.parse_intermixed_args(words) if takes_paths else parser.parse_args(words)


def overview() -> str:
    rows = []
    for title, group in GROUPS.items():
        rows += [f"\n{title}:\n", *(f"  {name:<11} {command.about}\n" for name, command in group.items())]
    return (
        "usage: socratic-gate COMMAND [options]\n\n"
        "Check changes against the rules that a repository keeps. To begin, run `init` and then `install`.\n"
        f"{''.join(rows)}\n"
        "Exit status: 0 pass, 1 blocked, 2 could not check. `socratic-gate COMMAND --help` tells more.\n"
    )
