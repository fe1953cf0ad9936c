"""What stopped the last attempt to commit, kept for `why` and `ask`."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any

from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.git.repository import Git

_BLOCKED = "last-blocked.json"


def _path(git: Git, name: str) -> str:
    return os.path.join(git.git_dir, "socratic-gate", name)


def _read(git: Git, name: str) -> dict[str, Any]:
    try:
        with open(_path(git, name), "rb") as stream:
            note = json.load(stream)
    except (OSError, ValueError):
        return {}
    return note if isinstance(note, dict) and note.get("version") == 1 else {}


def _write(git: Git, name: str, note: dict[str, object]) -> None:
    # Without a note, the second hook checks everything again: slower, and no less safe.
    with suppress(OSError):
        os.makedirs(os.path.dirname(_path(git, name)), exist_ok=True)
        replace_file(_path(git, name), json.dumps({"version": 1, **note}).encode())


def _head(git: Git) -> str | None:
    return git.line("rev-parse", "--quiet", "--verify", "HEAD")


def last_blocked(git: Git) -> list[dict[str, object]]:
    """The findings that stopped the last attempt to commit, unless a commit has been made since."""
    kept = _read(git, _BLOCKED)
    return list(kept["findings"]) if kept and kept["head"] == _head(git) else []


def last_blocked_message(git: Git) -> str | None:
    """The message of that attempt, if it got as far as having one."""
    kept = _read(git, _BLOCKED)
    message = kept.get("message") if kept and kept["head"] == _head(git) else None
    return message if isinstance(message, str) else None
