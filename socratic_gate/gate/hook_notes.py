"""Notes that one commit hook leaves: for the next hook, and on what stopped the commit, for `why` and `ask`."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any

from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.results import Report

_BLOCKED = "last-blocked.json"


def note_path(git: Git, name: str) -> str:
    return os.path.join(git.git_dir, "socratic-gate", name)


def read_note(git: Git, name: str) -> dict[str, Any]:
    try:
        with open(note_path(git, name), "rb") as stream:
            note = json.load(stream)
    except (OSError, ValueError):
        return {}
    return note if isinstance(note, dict) and note.get("version") == 1 else {}


def write_note(git: Git, name: str, note: dict[str, object]) -> None:
    # Without a note, the second hook checks everything again: slower, and no less safe.
    with suppress(OSError):
        os.makedirs(os.path.dirname(note_path(git, name)), exist_ok=True)
        replace_file(note_path(git, name), json.dumps({"version": 1, **note}).encode())


def _head(git: Git) -> str | None:
    return git.line("rev-parse", "--quiet", "--verify", "HEAD")


def keep_blocked(git: Git, report: Report, message: str | None) -> None:
    write_note(git, _BLOCKED, {"head": _head(git), "findings": report.to_dict()["findings"], "message": message})


def last_blocked(git: Git) -> list[dict[str, object]]:
    """The findings that stopped the last attempt to commit, unless a commit has been made since."""
    kept = read_note(git, _BLOCKED)
    return list(kept["findings"]) if kept and kept["head"] == _head(git) else []


def last_blocked_message(git: Git) -> str | None:
    """The message of that attempt, if it got as far as having one."""
    kept = read_note(git, _BLOCKED)
    message = kept.get("message") if kept and kept["head"] == _head(git) else None
    return message if isinstance(message, str) else None
