"""Our hooks and our MCP server in a host's settings, beside whatever is there already."""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import tomli

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.agents.edits import read_current
from socratic_gate.frontends.agents.entries import (
    Setup,
    TextEdit,
    drop_extras,
    hook_edit,
    program_words,
    project_edits,
    without_floor,
)
from socratic_gate.frontends.agents.hosts import HOSTS
from socratic_gate.frontends.git_hooks.installer import HookChange
from socratic_gate.structs import Struct
from socratic_gate.syntax.decoding import decode_as_stored

_EXCLUDE_MARK = "# Added by socratic-gate install --agent"


class _SettingsFile(Struct):
    # Empty for a file that is no host's, and goes unmentioned.
    host: str
    folder: str
    name: str
    edits: list[TextEdit]
    # A link that came with a repository could lead anywhere. One that the user made is theirs to follow.
    is_in_project: bool = False

    @property
    def path(self) -> str:
        return os.path.join(self.folder, self.name)


def install(git: Git, hosts: Sequence[str], portable: bool, floors: Sequence[str]) -> list[HookChange]:
    setup = _setup(portable)._replace(floors=() if portable else floors)
    return _apply(_project_files(git, hosts, setup), is_removal=False)


def drop_floors(git: Git, folders: Sequence[str]) -> None:
    """Takes them out of the hooks that the project's settings already have."""
    edits: list[TextEdit] = [partial(without_floor, folder) for folder in folders]
    files = (
        _SettingsFile(name, git.top, path, edits, is_in_project=True)
        for name, host in HOSTS.items()
        for path in filter(None, (host.hook_file, host.local_file))
    )
    _apply(files, is_removal=True)


def uninstall(git: Git, hosts: Sequence[str]) -> list[HookChange]:
    return _apply(_project_files(git, hosts, None), is_removal=True)


def install_for_user(hosts: Sequence[str], portable: bool) -> list[HookChange]:
    return _apply(_user_files(hosts, _setup(portable)), is_removal=False)


def uninstall_for_user(hosts: Sequence[str]) -> list[HookChange]:
    return _apply(_user_files(hosts, None), is_removal=True)


def _setup(portable: bool) -> Setup:
    return Setup(program_words(portable), has_sdk=find_spec("mcp") is not None)


def user_folder(host: str) -> str | None:
    """Where the host keeps the settings that apply in every project, if we have a use for them."""
    home = os.path.expanduser("~")
    folder = {
        "claude": os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude"),
        "codex": os.environ.get("CODEX_HOME") or os.path.join(home, ".codex"),
        "gemini": os.path.join(os.environ.get("GEMINI_CLI_HOME") or home, ".gemini"),
        "copilot": os.path.join(os.environ.get("COPILOT_HOME") or os.path.join(home, ".copilot"), "hooks"),
    }.get(host)
    return folder and os.path.realpath(folder)


def _user_files(hosts: Sequence[str], setup: Setup | None) -> Iterator[_SettingsFile]:
    for host in dict.fromkeys(hosts):
        if (folder := user_folder(host)) is None:
            problem = f"--user is for claude, codex, copilot and gemini, not {host}"
            raise GateError(problem, "leave it out; nothing was changed")
        yield _SettingsFile(host, folder, os.path.basename(HOSTS[host].hook_file), [hook_edit(host, setup)])


def _project_files(git: Git, hosts: Sequence[str], setup: Setup | None) -> Iterator[_SettingsFile]:
    for host in dict.fromkeys(hosts):
        for name, edits in project_edits(host, setup).items():
            yield _SettingsFile(host, git.top, name, edits, is_in_project=True)
        local = HOSTS[host].local_file
        if local and (setup is None or git.ask("check-ignore", "--quiet", "--no-index", local) is None):
            edit = partial(_excluded, local, setup is not None)
            yield _SettingsFile("", os.path.realpath(git.common_dir), "info/exclude", [edit])


def _excluded(name: str, is_wanted: bool, text: str) -> str:
    """Keeps a person's own settings out of their commits."""
    lines = f"{_EXCLUDE_MARK}\n/{name}\n"
    text = text.replace(lines, "")
    if not is_wanted:
        return text
    return f"{text}\n{lines}" if text and not text.endswith("\n") else text + lines


def _apply(files: Iterable[_SettingsFile], is_removal: bool) -> list[HookChange]:
    """Every file is worked out before any is written, so that one which does not parse stops them all."""
    before = {file: read_current(file.path) for file in files}
    after = {file: _new_content(file, content, is_removal) for file, content in before.items()}
    changed = [file for file in before if after[file] != before[file]]
    for count, file in enumerate(changed):
        try:
            _store(file, after[file])
        except OSError:
            for written in changed[:count]:
                _store(written, before[written])
            raise
    action, told = ("cleared", changed) if is_removal else ("configured", list(before))
    return [HookChange(file.host, file.path, action) for file in told if file.host]


def _new_content(file: _SettingsFile, before: bytes | None, is_removal: bool) -> bytes | None:
    text, encoding = decode_as_stored(before or b"")
    if is_removal and not re.search("socratic[-_]gate", text):
        return before
    try:
        text = _edited(text, file.edits)
    except GateError as problem:
        shown = file.name if file.is_in_project else file.path
        raise GateError(f"{shown}: {problem.message}", problem.hint or "nothing was changed") from None
    after = encoding.encode(text) if text else None
    if after != before and file.is_in_project and not Path(file.path).resolve().is_relative_to(file.folder):
        raise GateError(f"{file.name} is a link to a place outside the repository", "nothing was changed")
    return after


def _edited(text: str, edits: Iterable[TextEdit]) -> str:
    for edit in edits:
        text = edit(text)
    return text


def _store(settings: _SettingsFile, content: bytes | None) -> None:
    file, top = Path(settings.path).resolve(), settings.folder
    if content is None and not os.path.islink(settings.path):
        file.unlink()
        with suppress(OSError, ValueError):
            for folder in file.relative_to(top).parents[:-1]:
                Path(top, folder).rmdir()
        return
    mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else None
    file.parent.mkdir(parents=True, exist_ok=True)
    empty = b"{}\n" if file.suffix == ".json" else b""
    replace_file(str(file), content or empty, 0o666 if mode is None else mode)
    if mode is not None:
        file.chmod(mode)


def is_only_installed(name: str, before: bytes, after: bytes, floors: Sequence[str] = ()) -> bool:
    """Whether `install --agent`, of this release or an earlier one, is all that happened to a project's file."""
    old, new = decode_as_stored(before)[0], decode_as_stored(after)[0]
    # Of what an earlier release lacks, this alone guards something, so it may not be taken out.
    if old.count("|PowerShell") > new.count("|PowerShell"):
        return False
    here = Setup(program_words(portable=False))
    for host, setup in product(HOSTS, (Setup(program_words(portable=True)), here, here._replace(floors=floors))):
        if edits := project_edits(host, setup).get(name):
            with suppress(GateError, ValueError, RecursionError):
                if _meaning(name, _edited(old, edits), host, setup) == _meaning(name, new, host, setup):
                    return True
    return False


def _meaning(name: str, text: str, host: str, setup: Setup) -> object:
    """A host may lay its file out afresh, and OpenCode adds `$schema` to its own."""
    if not name.endswith((".toml", ".json")):
        return text.replace("\r\n", "\n")
    settings = tomli.loads(text) if name.endswith(".toml") else json.loads(text)
    if isinstance(settings, dict):
        settings.pop("$schema", None)
        drop_extras(host, setup, settings)
    return settings
