"""What git, or the pre-commit framework, says is being pushed."""

from __future__ import annotations

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.history import list_refs, resolve
from socratic_gate.evidence.git.pushes import Push
from socratic_gate.evidence.git.repository import Git, to_text


def read_pushes(git: Git, stage: str, given: bytes) -> list[Push]:
    pushes = []
    for line in filter(None, to_text(given).split("\n")):
        # What the user typed as the local ref, such as `HEAD@{2 days ago}`, may hold spaces.
        words = line.rsplit(" ", 3)[1:] if stage == "pre-push" else line.split(" ")
        if len(words) != 3:
            raise GateError(f'cannot read the line "{line[:200]}" that was given to {stage}')
        if stage == "pre-push":
            new, ref, old = words
        else:
            old, new, ref = words
        pushes.append(Push(git, ref, old, new))
    return pushes


def note_on_no_refs(git: Git) -> str:
    """Git lists no refs when all are up to date. But a hook manager, or an earlier command, may have kept the list."""
    from socratic_gate.frontends.git_hooks import installer, managers

    hook = Path(git.hooks_dir, "pre-push")
    if any(map(installer.is_ours, managers.scripts_of(hook))):
        return ""
    if lost := managers.lost_refs(git, hook):
        raise GateError(*lost)
    hint = "pass on the hook's standard input, and let no earlier command read it"
    with suppress(OSError, ValueError):
        # Git gives a pipe, and never a terminal or /dev/null.
        if stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode):
            raise GateError("the pre-push hook was not told what is being pushed", hint)
    return f"no pushed ref was listed, so nothing was checked. If there was something to push, {hint}"


def framework_push(git: Git) -> Push:
    """The framework keeps git's lines to itself, and tells us of one ref."""
    env = git.env
    ref = env.get("PRE_COMMIT_REMOTE_BRANCH") or git.line("symbolic-ref", "--quiet", "HEAD")
    new = resolve(git, env.get("PRE_COMMIT_TO_REF") or env.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD")
    if ref is None or new is None:
        raise GateError("cannot tell what is being pushed")
    ref = ref if ref.startswith("refs/") else f"refs/heads/{ref}"
    # For a new branch FROM_REF is only where it left the others, so the tracking ref decides.
    tracking = f"refs/remotes/{env.get('PRE_COMMIT_REMOTE_NAME', 'origin')}/{ref.removeprefix('refs/heads/')}"
    known, _ = list_refs(git, [tracking]).get(tracking, (None, ""))
    return Push(git, ref, known, new)
