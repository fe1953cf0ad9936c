"""What else may run the gate from a hook: git's config, pre-commit, prek, husky and lefthook.

The last two write git's hooks anew when they are installed, so the gate belongs in their own files.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from socratic_gate.errors import TextError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.syntax.data.foreign import list_at, mapping_at

_LEFTHOOK_FILES = [
    f"{stem}{local}.{suffix}"
    for local in ("", "-local")
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
    for suffix in ("yml", "yaml", "toml", "json", "jsonc")
]
_PUSH_SCRIPT = "socratic-gate.sh"
_READS_REFS = re.compile(r"(?m)^([^#\n]*)(socratic[-_]gate hook (?:--.* )?|git[ -]lfs )pre-push(.*)")


def file_text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def lines_of_code(path: Path) -> list[str]:
    """The lines of a file, without their comments."""
    return [line.partition("#")[0] for line in file_text(path).splitlines()]


def _runs_gate(script: str, stage: str) -> bool:
    return bool(re.search(rf"(?m)^[^#\n]*socratic[-_]gate hook (--.* )?(\"\$stage\"|{stage})", script))


def scripts_of(hook: Path) -> list[Path]:
    """A hook, the one that pre-commit has moved aside, and the one that husky runs."""
    scripts = [hook, hook.with_name(f"{hook.name}.legacy")]
    return [*scripts, hook.parent.parent / hook.name] if hook.parent.name == "_" else scripts


def is_wired(git: Git, stage: str) -> bool:
    """Whether git will run the gate at this stage: by our hook, a line in another, a hook manager or its config."""
    hook = Path(git.hooks_dir, stage)
    if os.access(hook, os.X_OK) and (
        any(_runs_gate(file_text(script), stage) for script in scripts_of(hook))
        or lefthook_job(git, hook)
        or _runs_through_framework(git, file_text(hook), stage)
    ):
        return True
    return is_wired_in_config(git, stage)


def is_wired_in_config(git: Git, stage: str) -> bool:
    commands = configured_commands(git, stage)
    return any(_runs_gate(command, stage) or _runs_through_framework(git, command, stage) for command in commands)


def configured_commands(git: Git, stage: str) -> list[str]:
    """From git 2.54, a hook can be declared in the config with no file, and prek installs itself so."""
    commands = git.config(r"^hook\..*\.command$")
    if not commands or git.version() < (2, 54):
        return []
    # Git knows which of them are switched off.
    names = (git.line("hook", "list", "-z", stage) or "").split("\0")
    return [commands[key] for name in names if (key := f"hook.{name}.command") in commands]


def _runs_through_framework(git: Git, script: str, stage: str) -> bool:
    if "hook-impl" not in script:
        return False
    hook_id = framework_id(stage)
    return any(hook_id in ids for ids in framework_hooks(git).values()) and not is_skipped(git, hook_id)


def framework_hooks(git: Git) -> dict[str, list[str]]:
    """The ids of our hooks in each file that prek or pre-commit reads."""
    texts = {name: "\n".join(lines_of_code(Path(git.top, name))) for name in ("prek.toml", ".pre-commit-config.yaml")}
    return {name: re.findall(r"\bid ?[:=] *[\"']?(socratic-gate[\w-]*)", text) for name, text in texts.items()}


def framework_id(stage: str) -> str:
    """What pre-commit and prek call our hook for this stage."""
    return {"commit-msg": "socratic-gate-commit-msg", "pre-push": "socratic-gate-push"}.get(stage, "socratic-gate")


def is_skipped(git: Git, hook_id: str) -> bool:
    return hook_id in git.env.get("SKIP", "").replace(" ", "").split(",")


def manager_of(git: Git, folder: Path) -> str | None:
    """The manager that writes this hooks folder, or will take over from it at the next `npm install`."""
    if not git.has_worktree:
        return None
    if folder.name == "_":
        return "husky"
    if _lefthook_files(git):
        return "lefthook"
    return "husky" if folder.name == "hooks" and any(Path(git.top, ".husky").glob("[a-z]*")) else None


def husky_folder(git: Git, folder: Path) -> str:
    scripts = folder.parent if folder.name == "_" else Path(git.top, ".husky")
    return (scripts.relative_to(git.top) if scripts.is_relative_to(git.top) else scripts).as_posix()


def lines_to_add(git: Git, folder: Path, stages: Sequence[str], command: str) -> str:
    """What makes the folder's manager run the gate. `command` is all that comes before the name of the stage."""
    if manager_of(git, folder) == "husky":
        home = husky_folder(git, folder)
        lines = [f'  {home}/{stage}: {command}{stage} "$@"' for stage in stages]
        return "\n".join(["add these lines, and run `npx husky` if you have not yet:", *lines])
    lines = [f"add these jobs to {_lefthook_files(git)[0].relative_to(git.top).as_posix()}:"]
    for stage in stages:
        job = f"run: {command}{stage}" + (' "{1}"' if stage == "commit-msg" else "")
        job = f"{{script: {_PUSH_SCRIPT}, runner: sh, use_stdin: true}}" if stage == "pre-push" else job
        lines += [f"  {stage}:", "    jobs:", f"      - {job}"]
    if "pre-push" in stages:
        path = f"{_lefthook_sources(_lefthook_settings(git))[0]}/pre-push/{_PUSH_SCRIPT}"
        lines += ["and this line to a new, executable script:", f'  {path}: {command}pre-push "$@"']
    return "\n".join([*lines, "then run `lefthook install`"])


def lefthook_job(git: Git, hook: Path) -> dict[str, Any] | None:
    """The job by which this hook, if it is lefthook's, runs the gate."""
    if "lefthook" not in file_text(hook):
        return None
    settings, stage = _lefthook_settings(git), hook.name
    for job in _jobs(settings.get(stage)):
        scripts = (Path(git.top, source, stage, str(job.get("script"))) for source in _lefthook_sources(settings))
        if any(_runs_gate(text, stage) for text in (str(job.get("run")), *map(file_text, scripts))):
            return job
    return None


def lost_refs(git: Git, hook: Path) -> tuple[str, str] | None:
    """What keeps git's list of pushed refs from the gate, or from Git LFS, and the remedy."""
    if (job := lefthook_job(git, hook)) and job.get("use_stdin") is not True:
        return "lefthook does not tell the gate what is being pushed", "give its pre-push job `use_stdin: true`"
    for script in scripts_of(hook):
        readers = _READS_REFS.findall(file_text(script))
        # A line that has a pipe or a redirection gets the refs from there, not from the hook's input.
        direct = {name[:3] for before, name, after in readers if not (re.search(r"[^|]\|[^|]", before) or "<" in after)}
        if len(direct) > 1:
            detail = "the gate and Git LFS both read the pushed refs in pre-push, and the second finds none"
            return detail, 'start the script with `refs=$(cat)`, and put `echo "$refs" |` before both commands'
    return None


def _lefthook_files(git: Git) -> list[Path]:
    return [path for name in _LEFTHOOK_FILES if (path := Path(git.top, name)).is_file()]


def _lefthook_settings(git: Git) -> dict[str, Any]:
    from socratic_gate.syntax.data.bare import ordinary
    from socratic_gate.syntax.data.formats import reader_for
    from socratic_gate.syntax.decoding import decode

    settings: dict[str, Any] = {}
    for path in _lefthook_files(git):
        reader = reader_for(path.name)
        try:
            values = reader(decode(path.read_bytes())).values if reader else []
        except TextError:
            # lefthook says what is wrong with it, and runs nothing.
            return {}
        for value in map(ordinary, values):
            settings = _merged(settings, value) if isinstance(value, dict) else settings
    return settings


def _merged(shared: Any, local: Any) -> Any:
    if isinstance(shared, dict) and isinstance(local, dict):
        return shared | {key: _merged(shared.get(key), value) for key, value in local.items()}
    return shared + local if isinstance(shared, list) and isinstance(local, list) else local


def _lefthook_sources(settings: dict[str, Any]) -> list[str]:
    given = settings.get("source_dir", ".lefthook"), settings.get("source_dir_local", ".lefthook-local")
    return [str(folder).rstrip("/") for folder in given]


def _jobs(group: object) -> Iterator[dict[str, Any]]:
    """The jobs of a hook or a group, in each of lefthook's spellings, less those that are switched off."""
    if not isinstance(group, dict) or group.get("skip") is True:
        return
    if "run" in group or "script" in group:
        yield group
    scripts = [{**job, "script": name} for name, job in mapping_at(group, "scripts").items() if isinstance(job, dict)]
    members = [group.get("group"), *list_at(group, "jobs"), *mapping_at(group, "commands").values(), *scripts]
    for member in members:
        yield from _jobs(member)
