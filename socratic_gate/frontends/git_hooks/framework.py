"""Running under pre-commit or prek, which start a hook in the same way for quite different requests."""

from __future__ import annotations

import os
import re
from itertools import pairwise

from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.git_hooks.commit import command_line
from socratic_gate.gate.check import open_run
from socratic_gate.gate.results import Report, combined
from socratic_gate.gate.runs import Options


def asked_range(git: Git) -> str | None:
    start, end = git.env.get("PRE_COMMIT_FROM_REF"), git.env.get("PRE_COMMIT_TO_REF")
    return f"{start}..{end or 'HEAD'}" if start else None


def is_run_by_hand(git: Git) -> bool:
    """Another hook manager may call `pre-commit run --all-files` from within a commit, which counts too."""
    if "GIT_INDEX_FILE" not in git.env or asked_range(git):
        return True
    words = command_line(os.getppid())
    return "hook-impl" not in words and "run" in words and _names_files(words)


def check_by_hand(git: Git, options: Options) -> Report:
    """`run`, `run --all-files` and `run --from-ref`."""
    if span := asked_range(git):
        with open_run(git, span, None, options) as gate_run:
            return gate_run.report()
    with open_run(git, "staged", None, options) as gate_run:
        # With nothing staged, a staged check would pass whatever the files hold.
        staged = gate_run.report() if gate_run.parts[0].submitted.last_commit.deltas else None
    # Only the framework's own command line tells what was asked. If that cannot be read, check more rather than less.
    words = command_line(os.getppid())
    is_plain_run = "run" in words and not _names_files(words)
    if staged and is_plain_run:
        return staged
    with open_run(git, "all", None, options) as gate_run:
        report = gate_run.report()
    if is_plain_run:
        report.notes.append("nothing is staged, so every tracked file was checked")
    return combined("commit", [staged, report]) if staged else report


def message_file(git: Git) -> list[str]:
    """A top-level `files` or `exclude` filters out the path of the message, as if it were one of the project's."""
    words = [word for word in command_line(os.getppid()) if word]
    named = [word.partition("=")[2] or after for word, after in pairwise([*words, ""]) if word.startswith("--commit-m")]
    if "hook-impl" in words:
        named = words[-1:]
    if found := list(filter(os.path.isfile, named)):
        return found
    # Git has just written the message for this commit, so it is in the newer file.
    usual = filter(os.path.isfile, (os.path.join(git.git_dir, name) for name in ("COMMIT_EDITMSG", "MERGE_MSG")))
    return sorted(usual, key=os.path.getmtime, reverse=True)


def _names_files(words: list[str]) -> bool:
    """--all-files, --files, and prek's --directory and --glob, in any spelling."""
    options = words[words.index("run") :]
    return any(re.match(r"--(al|fi|dir|glob)|-[qv]*[ad]", word) for word in options)
