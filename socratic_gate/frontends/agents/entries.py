"""What `install --agent` puts in each of a host's files, as edits to the file's text."""

from __future__ import annotations

import json
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from socratic_gate.errors import GateError
from socratic_gate.frontends.agents.hosts import HOSTS
from socratic_gate.frontends.agents.settings_files import HostSettings, edit_json, set_toml_table
from socratic_gate.frontends.git_hooks.installer import template
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.data.foreign import list_at

T = TypeVar("T")
TextEdit = Callable[[str], str]

NAME = "socratic-gate"
PLUGIN_MARK = "// Installed by socratic-gate"
# Longer than the hook's own limit, so that the hook is the one to answer.
_HOST_SECONDS = 60
# A stop may run the tests.
_STOP_SECONDS = 600
_STOP_OPTIONS = f"--timeout {_STOP_SECONDS - 15} --stop"
_VERSIONED = ("cursor", "copilot")
_FLOOR = re.compile(r"""--with-policy(?: +|=)(?:"[^"]*"|'[^']*'|\\.|[^\s"'|\\])+""")


class Setup(NamedTuple):
    """How a host is to run the gate. A function that is given None in its place removes the gate's entries."""

    # The words that start us.
    program: list[str]
    # Codex will not start without a server that it is told to wait for, so it is told only if the server can run.
    has_sdk: bool = True
    # The folders that the clone's git hooks name. The agent's hooks keep them even if those are overwritten.
    floors: Sequence[str] = ()


def program_words(portable: bool) -> list[str]:
    # -P and -E: never import from the repository that is being checked.
    return [NAME] if portable else [Path(sys.executable).as_posix(), "-P", "-E", "-m", "socratic_gate"]


def project_edits(host: str, setup: Setup | None) -> dict[str, list[TextEdit]]:
    """By each file's path in the project."""
    server: TextEdit = partial(edit_json, change=partial(_set_server, host, setup))
    if host == "codex":
        server = partial(set_toml_table, parent=HOSTS[host].server_key, name=NAME, values=server_entry(host, setup))
    edits = {name: [hook_edit(host, setup)] for name in (HOSTS[host].hook_file, HOSTS[host].local_file) if name}
    edits.setdefault(HOSTS[host].server_file, []).append(server)
    return edits


def hook_edit(host: str, setup: Setup | None) -> TextEdit:
    if host == "opencode":
        return partial(_plugin, setup)
    return partial(edit_json, change=partial(_set_hooks, host, setup))


def server_entry(host: str, setup: Setup | None) -> HostSettings | None:
    if setup is None:
        return None
    words = [*setup.program, "mcp", "--brief"]
    if host == "opencode":
        return {"type": "local", "command": words}
    entry: HostSettings = {"command": words[0], "args": words[1:]}
    if host == "codex":
        # Otherwise the first turn begins without our tools.
        entry |= {"required": setup.has_sdk, "startup_timeout_sec": _HOST_SECONDS}
    return entry


def _set_server(host: str, setup: Setup | None, settings: HostSettings) -> None:
    key = HOSTS[host].server_key
    servers = member(settings, key, dict)
    if server := server_entry(host, setup):
        settings[key] = servers | {NAME: member(servers, NAME, dict) | server}
    elif servers.pop(NAME, None) is not None and not servers:
        del settings[key]


def _hook_entries(name: str, setup: Setup, floors: list[str]) -> dict[str, HostSettings]:
    """By event. If we cannot start, a tool call is blocked, and the other events only warn."""
    host, command = HOSTS[name], shlex.join([*setup.program, "hook", "agent", "--host", name])
    command = " ".join(dict.fromkeys([command, *floors, *map(_floor_option, setup.floors)]))
    tools = list(host.tools)
    if host.server_tools:
        tools.append(f"{host.server_tools}.*")
    matcher = f"^({'|'.join(tools)})$"
    # Gemini CLI counts in milliseconds.
    timeout, stop_timeout = (seconds * (1000 if name == "gemini" else 1) for seconds in (_HOST_SECONDS, _STOP_SECONDS))
    tool: HostSettings = {"command": f"{command} || exit 2", "timeout": timeout}
    others: dict[str, HostSettings] = {
        host.stop_event: {"command": f"{command} {_STOP_OPTIONS} || exit 1", "timeout": stop_timeout},
        host.start_event: {"command": f"{command} --start || exit 1", "timeout": timeout},
    }
    if name == "cursor":
        return {host.tool_event: {"matcher": matcher, **tool, "failClosed": True}, **others}
    if name == "copilot":
        hooks = {host.tool_event: {"matcher": matcher, **tool}, **others}
        return {event: _copilot_hook(hook, setup.program) for event, hook in hooks.items()}
    if name == "claude":
        tool["onFailure"] = "block"
    groups: dict[str, HostSettings] = {
        event: {"hooks": [{"type": "command", **hook}]} for event, hook in others.items()
    }
    return {host.tool_event: {"matcher": matcher, "hooks": [{"type": "command", **tool}]}, **groups}


def _copilot_hook(hook: HostSettings, program: list[str]) -> HostSettings:
    """On Windows it is run by PowerShell, which needs `&` before a quoted program, and may have no `||`."""
    words, _, otherwise = str(hook["command"]).removeprefix(shlex.quote(program[0])).rpartition(" || ")
    path = program[0].replace("'", "''")
    hook = {"type": "command", **hook, "powershell": f"& '{path}'{words}; if (-not $?) {{ {otherwise} }}"}
    hook["timeoutSec"] = hook.pop("timeout")
    return hook


def _set_hooks(host: str, setup: Setup | None, settings: HostSettings) -> None:
    hooks = member(settings, "hooks", dict)
    had_any = bool(hooks)
    wanted = _hook_entries(host, setup, _floors(member(hooks, HOSTS[host].tool_event, list))) if setup else {}
    for event in (HOSTS[host].tool_event, HOSTS[host].stop_event, HOSTS[host].start_event):
        entries, entry = member(hooks, event, list), wanted.get(event)
        if entry and entry in entries:
            continue
        kept = _without_ours(entries) + ([entry] if entry else [])
        if kept:
            hooks[event] = kept
        elif entries:
            del hooks[event]
    if setup and host in _VERSIONED:
        settings.setdefault("version", 1)
    if hooks:
        settings["hooks"] = hooks
    elif had_any:
        del settings["hooks"]
        if host in _VERSIONED and settings == {"version": 1}:
            settings.clear()


def drop_extras(name: str, setup: Setup, settings: HostSettings) -> None:
    """Take out the parts of our entries that earlier releases lack. Their settings are still ours."""
    host, hooks = HOSTS[name], member(settings, "hooks", dict)
    before_tools = member(hooks, host.tool_event, list)
    start = _hook_entries(name, setup, _floors(before_tools))[host.start_event]
    hooks[host.start_event] = [entry for entry in member(hooks, host.start_event, list) if entry != start]
    for entry in member(hooks, host.stop_event, list):
        for hook in our_hooks_in(entry):
            if _STOP_OPTIONS in (command := str(hook["command"])):
                # Up to 0.2, a stop had no longer than a tool call.
                hook["command"] = command.replace(_STOP_OPTIONS, "--stop")
                hook["timeout"] = member(hook, "timeout", int) * _HOST_SECONDS / _STOP_SECONDS
    for entry in before_tools:
        if host.server_tools and isinstance(entry, dict) and not _without_ours([entry]):
            matcher = member(entry, "matcher", str)
            entry["matcher"] = matcher.replace(f"|{host.server_tools}.*", "").replace("|PowerShell", "")
    server = member(member(settings, host.server_key, dict), NAME, dict)
    words = member(server, "command" if name == "opencode" else "args", list)
    if words[-1:] == ["--brief"]:
        words.pop()
    for key in ("required", "startup_timeout_sec"):
        server.pop(key, None)


def _floor_option(folder: str) -> str:
    return f"--with-policy {shlex.quote(folder)}"


def without_floor(folder: str, text: str) -> str:
    """A hook file's JSON, in which no command of ours names that floor."""
    for is_ascii in (True, False):
        text = text.replace(json.dumps(f" {_floor_option(folder)} ", ensure_ascii=is_ascii)[1:-1], " ")
    return text


def _floors(entries: list[object]) -> list[str]:
    """A person may add these options by hand, and installing again must not drop one."""
    commands = (str(hook["command"]) for entry in entries for hook in our_hooks_in(entry))
    return list(dict.fromkeys(option for command in commands for option in _FLOOR.findall(command)))


def our_hooks_in(entry: object) -> list[HostSettings]:
    """An entry is a hook, or a group of them that ours may share with others."""
    return [hook for hook in list_at(entry, "hooks") or [entry] if isinstance(hook, dict) and is_ours(hook)]


def _without_ours(entries: list[object]) -> list[object]:
    kept: list[object] = []
    for entry in entries:
        if isinstance(entry, dict) and isinstance(group := entry.get("hooks"), list) and any(map(is_ours, group)):
            if others := [hook for hook in group if not is_ours(hook)]:
                kept.append(entry | {"hooks": others})
        elif not is_ours(entry):
            kept.append(entry)
    return kept


def is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and bool(re.search(r"socratic[-_]gate\S? hook agent ", str(hook.get("command"))))


def member(holder: HostSettings, key: str, kind: type[T]) -> T:
    value = holder.get(key, kind())
    if not isinstance(value, kind):
        raise GateError(f'"{key}" is not {"a list" if kind is list else "an object"}', "mend it; nothing was changed")
    return value


def _plugin(setup: Setup | None, text: str) -> str:
    is_foreign = text and not text.startswith(PLUGIN_MARK)
    if setup is None:
        return text if is_foreign else ""
    if is_foreign:
        raise GateError("another plugin has this name", "rename it; nothing was changed")
    script = template("opencode-plugin.js").replace("@TOOLS@", json.dumps(list(HOSTS["opencode"].tools)))
    return script.replace("@PROGRAM@", json.dumps(setup.program))
