"""What several commands share: their options, and the progress bar."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from time import monotonic
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git

# The gate is imported late, so that git can be started first and work beside the imports.
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from rich.progress import Progress

    from socratic_gate.gate.failures import Failure
    from socratic_gate.gate.results import Report
    from socratic_gate.gate.runs import Options, Run


def add_format(parser: ArgumentParser, formats: Iterable[str] = ("text", "json")) -> None:
    parser.add_argument("--format", choices=list(formats), default="text", help="the output format (default: text)")


def add_policy(parser: ArgumentParser) -> None:
    add_folder(parser)
    add_now(parser)


def add_folder(parser: ArgumentParser) -> None:
    parser.add_argument("--policy", action="once", metavar="DIR", help="use the policy in this folder")


def add_now(parser: ArgumentParser) -> None:
    parser.add_argument("--now", metavar="TIMESTAMP", help="judge as at this time, such as 2026-12-01T09:30Z")


def add_floors(parser: ArgumentParser, about: str = "judge by the policy in this folder as well") -> None:
    parser.add_argument("--with-policy", action="append", default=[], metavar="DIR", help=f"{about}; may be repeated")
    about = "this repository's name, for the waivers of floors"
    parser.add_argument("--repository", action="once", type=_repository_name, metavar="OWNER/NAME", help=about)


def _repository_name(name: str) -> str:
    if "/" not in name or not all(name.split("/")):
        raise GateError(f'"{name}" is not the name of a repository', "write OWNER/NAME")
    return name


def add_change(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    for mode, about in (
        ("staged", "the change that `git commit` would make (the default)"),
        ("worktree", "the working tree against HEAD, untracked files included"),
        ("all", "every tracked file as it is now"),
    ):
        which.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=about)
    which.add_argument(
        "--range", action="once", metavar="A..B", help="the commits on B that are not on A, by A's policy"
    )
    parser.add_argument("--message-file", metavar="FILE", help="the commit message; without it, its rules are deferred")


def project_root() -> str:
    """For commands that need a policy and no repository: the root of the repository, or else this folder."""
    try:
        with Git() as git:
            return git.top
    except GateError:
        return os.path.realpath(".")


def mode_of(arguments: Namespace) -> str:
    if arguments.range is None:
        return str(arguments.mode or "staged")
    if ".." not in arguments.range:
        raise GateError(f'"{arguments.range}" is not a range', "write A..B, such as main..HEAD")
    return str(arguments.range)


def message_of(git: Git, arguments: Namespace) -> str | None:
    if arguments.message_file is None:
        return None
    if arguments.range or arguments.mode == "all":
        raise GateError("--message-file goes with --staged or --worktree")
    from socratic_gate.evidence.git.commits import read_message_file

    return read_message_file(git, arguments.message_file, in_hook=False)


def options_of(arguments: Namespace, progress: ProgressBar | None = None) -> Options:
    from socratic_gate.gate.runs import Options

    now = None
    if arguments.now is not None:
        from socratic_gate.syntax.dates import parse_timestamp

        try:
            now = parse_timestamp(arguments.now)
        except GateError as problem:
            raise GateError(f'cannot read --now "{arguments.now}": {problem.message}', problem.hint) from None
    # Not every command has every option.
    return Options(
        policy=arguments.policy,
        floors=getattr(arguments, "with_policy", ()),
        now=now,
        progress=progress,
        since=getattr(arguments, "since", None),
        repository=getattr(arguments, "repository", None),
        add_edits=offer_edits,
        compare_policies=arguments.compare_policies,
        try_examples=arguments.try_examples,
    )


def offer_edits(run: Run, report: Report, failures: Sequence[Failure]) -> None:
    # Only a report with something to mend waits for the code that edits.
    from socratic_gate.fixing.offers import add_edits

    add_edits(run, report, failures)


_PATIENCE = 0.5
_BETWEEN_DRAWINGS = 0.1
_BETWEEN_LINES = 1


class ProgressBar:
    """Appears only at a terminal, and only once the work has proved long. Elsewhere `also_piped` writes lines."""

    def __init__(self, also_piped: bool = False) -> None:
        self._wanted = sys.stderr.isatty()
        self._writes_lines = also_piped and not self._wanted
        self._announced: set[str] = set()
        self._started = self._drawn = monotonic()
        self._bar: Progress | None = None

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *problem: object) -> None:
        self.hide()

    def hide(self) -> None:
        """Clear the bar until there is more to report."""
        if self._bar:
            self._bar.stop()
            self._bar = None

    def __call__(self, doing: str, done: int, total: int) -> None:
        now = monotonic()
        if self._writes_lines and (doing not in self._announced or now - self._drawn > _BETWEEN_LINES):
            from socratic_gate.report.lines import say

            self._announced.add(doing)
            self._drawn = now
            say(f"{doing}: {done:,} of {total:,}", file=sys.stderr)
        if not self._wanted or now - self._started < _PATIENCE:
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

            label = TextColumn("{task.description}", markup=False)
            # With no thread of its own, so that the work can still be shared among processes.
            parts = label, BarColumn(), MofNCompleteColumn()
            self._bar = Progress(*parts, console=Console(stderr=True), transient=True, auto_refresh=False)
            self._bar.add_task(doing, total=total)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=doing, completed=done, total=total)
        if now - self._drawn > _BETWEEN_DRAWINGS:
            self._drawn = now
            self._bar.refresh()


def yes_or_no(answer: str) -> bool | None:
    """A person's answer, as a word or as its number in a prompt. Anything vague settles nothing."""
    word = answer.strip().rstrip(".").lower()
    return True if word in ("1", "y", "yes") else False if word in ("2", "n", "no") else None
