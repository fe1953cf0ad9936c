"""Putting our hooks where git looks, beside whatever is there already."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.git import Git

STAGES = ("pre-commit", "commit-msg", "pre-merge-commit")
KEPT = ".before-socratic-gate"

_MARK = b"\n# Installed by socratic-gate (hook format "
_PACKAGE = Path(__file__).absolute().parent.parent


class Step(NamedTuple):
    stage: str
    path: str
    # installed, chained, removed or restored.
    action: str


def template(name: str) -> str:
    # A wheel carries the templates inside the package; a checkout keeps them beside it.
    folder = _PACKAGE / "hooks" if (_PACKAGE / "hooks").is_dir() else _PACKAGE.parent / "hooks"
    return (folder / name).read_text(encoding="utf-8")


def hooks_folder(git: Git) -> Path:
    return Path(git.top, git.line("rev-parse", "--git-path", "hooks") or "hooks")


def is_ours(hook: Path) -> bool:
    if not hook.is_file():
        return False
    with hook.open("rb") as stream:
        return _MARK in stream.read(200)


def _is_private(git: Git, folder: Path) -> bool:
    return folder.resolve().is_relative_to(Path(git.common_dir).resolve())


def _kept(hook: Path) -> Path:
    return hook.with_name(hook.name + KEPT)


def install(git: Git, force: bool) -> list[Step]:
    folder = hooks_folder(git)
    if not force and not _is_private(git, folder):
        lines = "".join(f'\n  {stage}: socratic-gate hook {stage} "$@"' for stage in STAGES)
        raise GateError(
            f"git takes its hooks from {folder.resolve()} (core.hooksPath, or a link), which may be shared",
            f"add one line to each of the hooks there (for husky, in .husky/):{lines}\n"
            "or run `socratic-gate install --force` to install there",
        )
    hooks = [folder / stage for stage in STAGES]
    for hook in hooks:
        if (
            os.path.lexists(hook)
            and not is_ours(hook)
            and os.path.lexists(_kept(hook))
            and not _same(hook, _kept(hook))
        ):
            raise GateError(
                f"another tool has replaced {hook}, and the hook before that is still kept as {_kept(hook).name}",
                "delete the one that you no longer want, and install again",
            )
    folder.mkdir(parents=True, exist_ok=True)
    steps = []
    for hook in hooks:
        script = _script(hook.name)
        # pre-commit moves a hook that it finds to this name, and goes on running it.
        moved = hook.with_name(f"{hook.name}.legacy")
        hook = moved if is_ours(moved) and os.path.lexists(hook) and not is_ours(hook) else hook
        if os.path.lexists(hook) and not is_ours(hook):
            hook.replace(_kept(hook))
        replace_file(str(hook), script, 0o777)
        steps.append(
            Step(hook.stem, str(hook), "chained" if os.path.lexists(_kept(folder / hook.stem)) else "installed")
        )
    return steps


def uninstall(git: Git, force: bool) -> list[Step]:
    folder = hooks_folder(git)
    hooks = [folder / (stage + suffix) for stage in STAGES for suffix in ("", ".legacy")]
    ours = [hook for hook in hooks if is_ours(hook)]
    if ours and not force and not _is_private(git, folder):
        raise GateError(f"the hooks are in {folder.resolve()}, which others may share", "add --force to remove them")
    steps = []
    for hook in ours:
        kept = _kept(folder / hook.stem)
        if os.path.lexists(kept):
            kept.replace(hook)
            steps.append(Step(hook.stem, str(hook), "restored"))
        else:
            hook.unlink()
            steps.append(Step(hook.stem, str(hook), "removed"))
    return steps


def _same(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and one.read_bytes() == other.read_bytes()


def _script(stage: str) -> bytes:
    values = {
        "STAGE": stage,
        "PYTHON": Path(sys.executable).as_posix(),
        "PROGRAM": (_PACKAGE / "__main__.py").as_posix(),
    }
    script = template("git-hook.sh")
    for name, value in values.items():
        script = script.replace(f"=@{name}@\n", f"={shlex.quote(value)}\n")
    return os.fsencode(script)
