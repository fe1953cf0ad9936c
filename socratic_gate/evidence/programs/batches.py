"""The runs of a command: how files are handed over, and what each run says of each file."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial

from socratic_gate.evidence.git.objects import SUBMODULE, Snapshot, from_folder, from_root
from socratic_gate.evidence.programs.outside import Evidence, Outside
from socratic_gate.evidence.unknown import Unknown

# Under the least that each system allows. On Windows, that is what a batch file can take.
_MOST_BYTES = 7_000 if sys.platform == "win32" else 100_000

CommandAnswer = tuple[bool, Evidence]


def _size(word: str) -> int:
    # Each also takes a pointer and an end mark, or quotes, and may gain "./".
    return len(word.encode("utf-8", "replace")) + 12


def _in_batches(run: Sequence[str], paths: Iterable[str]) -> Iterator[list[str]]:
    room = _MOST_BYTES
    if sys.platform != "win32":
        # The environment shares the system's limit, and grows a little before the command starts.
        environment = sum(_size(f"{name}={value}") for name, value in os.environ.items())
        room = min(room, os.sysconf("SC_ARG_MAX") - environment - 8192)
    room -= sum(map(_size, run))
    batch: list[str] = []
    used = 0
    for path in paths:
        if batch and used + _size(path) > room:
            yield batch
            batch, used = [], 0
        batch.append(path)
        used += _size(path)
    if batch:
        yield batch


def _seen_from(folder: str, problem: Evidence) -> Evidence:
    """A problem outside the folder still counts, like one outside the repository."""
    path = str(problem["path"])
    if (inner := from_folder(folder, path)) or not path:
        return {**problem, "path": inner}
    return {"path": "", "message": f"{path}: {problem['message']}"}


class CommandRun:
    """One run of a command, with the files that it was for, and its own exit status and problems."""

    def __init__(self, outside: Outside, name: str, head: Snapshot, paths: Sequence[str]) -> None:
        self._again = partial(CommandRun, outside, name, head)
        self.name = name
        self.paths = paths
        self.takes_files = outside.settings.commands[name].get("pass_files", False)
        self.unknown: Unknown | None = None
        self.has_passed = False
        self.evidence: Evidence = {}
        # A command runs at the root, whichever folder's rule asks.
        given = [from_root(head.folder, path) for path in paths] if self.takes_files else []
        try:
            self.has_passed, self.evidence = outside.command(name, head.outer, given)
        except Unknown as unknown:
            self.unknown = unknown
        found = self.evidence.get("problems")
        self.problems = [_seen_from(head.folder, each) for each in found] if isinstance(found, list) else []

    def with_the_rest(self) -> list[CommandRun]:
        """This run, and any more that are needed until each of its files has been looked at.

        After an odd exit status, a file that no problem names may be clean, or the command may have crashed before it.
        """
        runs = [self]
        while (run := runs[-1]).problems and (status := run.evidence["exit"]) not in (0, 1):
            named = {problem["path"] for problem in run.problems}
            rest = [path for path in run.paths if path not in named]
            if not run.takes_files or len(rest) == len(run.paths):
                message = f"the command {self.name} exited with {status}, so it may not have checked everything"
                run.problems.append({"path": "", "message": message})
                break
            if not rest:
                break
            run.paths = [path for path in run.paths if path in named]
            runs.append(self._again(rest))
        return runs

    def split(self, group_of: Callable[[str], Hashable]) -> list[CommandRun]:
        """A run that fails and names no file is made again for each group, to learn which of them is at fault."""
        if self.has_passed or self.problems or not self.takes_files:
            return [self]
        groups: dict[Hashable, list[str]] = {}
        for path in self.paths:
            groups.setdefault(group_of(path), []).append(path)
        runs = list(map(self._again, groups.values())) if len(groups) > 1 else []
        # A fault that only shows when the files are together is the fault of them all.
        fails_apart = any(not run.has_passed and bool(run.unknown) == bool(self.unknown) for run in runs)
        return [each for run in runs for each in run.with_the_rest()] if fails_apart else [self]

    def answer(self) -> CommandAnswer:
        if self.unknown:
            raise self.unknown
        return self.has_passed, {**self.evidence, "problems": self.problems} if self.problems else self.evidence


def _runs(outside: Outside, name: str, head: Snapshot, paths: Sequence[str]) -> list[CommandRun]:
    spec = outside.settings.commands[name]
    batches: Iterable[Sequence[str]] = [paths]
    if spec.get("pass_files"):
        present = {path for path in paths if (entry := head.file(path)) and entry[0] != SUBMODULE}
        batches = _in_batches(spec["run"], sorted(present))
    return [run for batch in batches for run in CommandRun(outside, name, head, batch).with_the_rest()]


def _each_once(runs: Iterable[CommandRun]) -> Iterator[tuple[CommandRun, Evidence]]:
    """Each run may report the same problem in a file that they share."""
    told: set[str] = set()
    for run in runs:
        yield from ((run, problem) for problem in run.problems if repr(problem) not in told)
        told.update(map(repr, run.problems))


def problems_in(
    outside: Outside, name: str, head: Snapshot, paths: Sequence[str]
) -> tuple[list[Evidence], Unknown | None]:
    """What a command reports of these files, and why there may be more."""
    runs = _runs(outside, name, head, paths)
    return [problem for _, problem in _each_once(runs)], next((run.unknown for run in runs if run.unknown), None)


def answer_for_all(outside: Outside, name: str, head: Snapshot, paths: Sequence[str]) -> CommandAnswer:
    """Whether a command passes on all of these files."""
    runs = _runs(outside, name, head, paths)
    failed = sorted((run for run in runs if not run.has_passed), key=lambda run: bool(run.unknown))
    if not any(run.problems for run in failed):
        return (failed or runs)[0].answer() if runs else (True, {})
    problems = [problem for _, problem in _each_once(failed)]
    # A run that failed and named no problem must not be hidden by those that another named.
    if silent := next((run for run in failed if not run.problems), None):
        said = silent.unknown or f"the command {name} failed: {silent.evidence.get('output', 'it said nothing')}"
        problems.append({"path": "", "message": str(said), "is_doubt": True})
    return False, {**failed[0].evidence, "problems": problems}


class CoveredFiles:
    """The files that one rule covers in one state of the repository. A command runs once for them all."""

    def __init__(self, group_of: Callable[[str], Hashable]) -> None:
        """Files are in one group if a failure would be excused, or only advised of, alike in each."""
        self.paths: list[str] = []
        self._group_of = group_of
        self._answers: dict[str, dict[str, CommandAnswer | Unknown]] = {}

    def answer_for(self, outside: Outside, name: str, head: Snapshot, path: str) -> CommandAnswer:
        if name not in self._answers:
            runs = [each for run in _runs(outside, name, head, self.paths) for each in run.split(self._group_of)]
            self._answers[name] = _by_file(runs, path)
        answer = self._answers[name].get(path, (True, {}))
        if isinstance(answer, Unknown):
            raise answer
        return answer


def _by_file(runs: Sequence[CommandRun], first_to_ask: str) -> dict[str, CommandAnswer | Unknown]:
    """A problem in a file that the rule does not cover still counts, so one that it does cover carries it."""
    answers: dict[str, CommandAnswer | Unknown] = {}
    for run in runs:
        if not run.has_passed and not run.problems:
            answers |= dict.fromkeys(run.paths, run.unknown or run.answer())
    carriers = {path for run in runs for path in run.paths if path not in answers}
    carried: dict[str, list[Evidence]] = {}
    for run, problem in _each_once(runs):
        spare = first_to_ask if first_to_ask in carriers or not run.paths else run.paths[0]
        path = str(problem["path"]) if problem["path"] in carriers else spare
        problems = carried.setdefault(path, [])
        problems.append(problem)
        answers[path] = False, {**run.evidence, "problems": problems}
    return answers
