"""Will git really run the gate at each stage, by our hook or by a hook manager's?"""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.doctor import Diagnosis
from socratic_gate.frontends.git_hooks import installer, managers


def examine_hook(git: Git, stage: str) -> Diagnosis:
    hook = Path(git.hooks_dir, stage)
    if not hook.exists() and managers.is_wired_in_config(git, stage):
        return Diagnosis("hooks", "ok", f"{stage} runs the gate, by git's config")
    if hook.is_file() and not os.access(hook, os.X_OK):
        detail = f"{_shown(git, hook)} is not executable, so git skips it"
        return Diagnosis("hooks", "problem", detail, f"run `chmod +x {shlex.quote(_shown(git, hook))}`")
    if not managers.is_wired(git, stage):
        return Diagnosis("hooks", "problem", f"{_shown(git, hook)} does not run the gate", _wiring(git, hook))
    # The pre-commit framework moves a hook that it finds to the second name.
    for script in filter(installer.is_ours, (hook, hook.with_name(f"{stage}.legacy"))):
        for value in re.findall(r"(?m)^(?:python|program)=(.*)", managers.file_text(script)):
            if not os.path.exists(path := "".join(shlex.split(value))):
                detail = f"{stage} runs {path}, which is gone"
                return Diagnosis("hooks", "problem", detail, "run `socratic-gate install` again")
    return _managed_hook(git, hook) or Diagnosis("hooks", "ok", f"{stage} runs the gate")


def _managed_hook(git: Git, hook: Path) -> Diagnosis | None:
    """The ways in which a hook that names the gate may still not run it."""
    stage, manager = hook.name, managers.manager_of(git, hook.parent)
    if installer.is_ours(hook):
        detail = f"{manager} may drop the gate's {stage} hook when it is next installed"
        remedy = "run `socratic-gate uninstall --force`, and then `socratic-gate install` for the lines to add"
        return Diagnosis("hooks", "warning", detail, remedy) if manager else None
    if manager and git.env.get(manager.upper()) in ("0", "false"):
        detail = f"{manager} is switched off, so it skips {stage}"
        return Diagnosis("hooks", "problem", detail, f"unset {manager.upper()}")
    if stage != "pre-push":
        return None
    if lost := managers.lost_refs(git, hook):
        return Diagnosis("hooks", "problem", *lost)
    if "run" in (managers.lefthook_job(git, hook) or {}):
        detail = "lefthook skips a pre-push command when the branch that is checked out has no files to push"
        return Diagnosis("hooks", "warning", detail, "run the gate from a `script` job, which is never skipped")
    return None


def _wiring(git: Git, hook: Path) -> str:
    """How to make this hook run the gate, in the way that the repository already manages its hooks."""
    stage, folder = hook.name, hook.parent
    line = f'`socratic-gate hook {stage} "$@"`'
    manager = managers.manager_of(git, folder)
    if manager == "husky":
        script = f"{managers.husky_folder(git, folder)}/{stage}"
        is_active = folder.name == "_" and hook.exists()
        return f"add the line {line} to {script}" if is_active else f"run `npx husky`, and have {line} in {script}"
    if manager == "lefthook":
        return "add the jobs that `socratic-gate install` prints, and run `lefthook install`"
    if not installer.is_private(git, folder):
        return (
            f"that folder may be shared (core.hooksPath, or a link): add the line {line} to the hook there, "
            "or run `socratic-gate install --force`"
        )
    for config, ids in managers.framework_hooks(git).items():
        if not ids:
            continue
        hook_id = managers.framework_id(stage)
        if managers.is_skipped(git, hook_id):
            return f"take {hook_id} out of the SKIP variable"
        first_hooks = [managers.file_text(folder / "pre-commit"), *managers.configured_commands(git, "pre-commit")]
        tool = "prek" if config == "prek.toml" or any("prek" in text for text in first_hooks) else "pre-commit"
        install = f"run `{tool} install -t {stage}`"
        return install if hook_id in ids else f"add the hook {hook_id} to {config}, and {install}"
    return "run `socratic-gate install`"


def _shown(git: Git, path: Path) -> str:
    return (path.relative_to(git.top) if path.is_relative_to(git.top) else path).as_posix()
