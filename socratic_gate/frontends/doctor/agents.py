"""Will each agent host really run the gate here? A host that skips a hook seldom says so."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import tomli

from socratic_gate.errors import GateError, TextError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.agents.edits import read_current
from socratic_gate.frontends.agents.entries import NAME, PLUGIN_MARK, is_ours, our_hooks_in
from socratic_gate.frontends.agents.hosts import COPILOT_SETUP, HOSTS
from socratic_gate.frontends.agents.settings import user_folder
from socratic_gate.frontends.agents.settings_files import HostSettings
from socratic_gate.frontends.doctor import Diagnosis
from socratic_gate.syntax.data.foreign import at, list_at, mapping_at, text_at
from socratic_gate.syntax.data.formats import FORMATS
from socratic_gate.syntax.decoding import decode_as_stored


def examine_agents(git: Git) -> Iterator[Diagnosis]:
    """A host that has no settings in the project goes unmentioned."""
    for name in HOSTS:
        try:
            yield from _HostSetup(git, name).diagnoses()
        except GateError as problem:
            yield Diagnosis("agents", "problem", f"{name}: {problem.message}", "mend it")


class _HostSetup:
    def __init__(self, git: Git, name: str) -> None:
        self.git, self.name, self.host = git, name, HOSTS[name]
        self.top = Path(git.top)
        self.home = Path(folder) if (folder := user_folder(name)) else None
        self.install = f"run `socratic-gate install --agent {name}`"

    def said(self, status: str, detail: str, remedy: str = "") -> Diagnosis:
        return Diagnosis("agents", status, f"{self.name}: {detail}", remedy)

    def diagnoses(self) -> Iterator[Diagnosis]:
        host = self.host
        files = [self.top / name for name in (host.hook_file, host.local_file, host.server_file) if name]
        if not any(re.search("socratic[-_]gate", _text(file)) for file in files):
            if any(file.exists() for file in files):
                yield self.said("warning", "its settings here do not run the gate", self.install)
            return
        found = [*(self._plugin() if self.name == "opencode" else self._hooks()), *self._server()]
        own_checks = {"claude": self._claude, "gemini": self._gemini, "codex": self._codex, "copilot": self._copilot}
        if self.name in own_checks:
            found += own_checks[self.name]()
        yield from dict.fromkeys(found) or [self.said("ok", "its hooks and MCP server are set up")]

    def _personal(self, name: str = "") -> HostSettings:
        return _settings(self.home / (name or Path(self.host.hook_file).name)) if self.home else {}

    def _hooks(self) -> Iterator[Diagnosis]:
        host = self.host
        layers = [_settings(self.top / name) for name in (host.hook_file, host.local_file) if name]
        layers.append(self._personal())
        before, stop, start = (
            [hook for settings in layers for hook in _our_hooks(settings, event)]
            for event in (host.tool_event, host.stop_event, host.start_event)
        )
        if not before:
            yield self.said("problem", f"{host.hook_file} does not run the gate before a tool call", self.install)
            return
        for _, command in (*before, *stop, *start):
            with suppress(ValueError):
                yield from self._program(shlex.split(command)[0])
        if missed := [tool for tool in host.tools if not any(_matches(matcher, tool) for matcher, _ in before)]:
            # Earlier releases left this one out, and it is seldom used outside Windows.
            status = "warning" if missed == ["PowerShell"] and os.name != "nt" else "problem"
            yield self.said(status, f"the hook's matcher leaves out {', '.join(missed)}", self.install)
        if not stop:
            yield self.said("warning", "the working tree is not checked when the agent stops", self.install)
        if not start:
            yield self.said("warning", "the agent is not told the policy when a session starts", self.install)

    def _plugin(self) -> Iterator[Diagnosis]:
        text = _text(self.top / self.host.hook_file)
        if not text.startswith(PLUGIN_MARK):
            yield self.said("problem", f"{self.host.hook_file} does not run the gate", self.install)
            return
        if program := re.search(r'\.\.\.options\] = \[("(?:[^"\\]|\\.)*")', text):
            with suppress(ValueError):
                yield from self._program(json.loads(program[1]))
        if re.search(r"plugin format 1\b", text):
            yield self.said("warning", "the agent is not told the policy when a session starts", self.install)

    def _program(self, word: str) -> Iterator[Diagnosis]:
        """One that the shell would have to work out is taken on trust."""
        if re.search("[$=~`]", word) or shutil.which(self.top / word if "/" in word else word):
            return
        if "/" in word:
            yield self.said("problem", f"its settings run {word}, which is gone", self.install)
        else:
            yield self.said("problem", f"its settings run {word}, which is not on the PATH", "put it on the PATH")

    def _server(self) -> Iterator[Diagnosis]:
        server = mapping_at(_settings(self.top / self.host.server_file), self.host.server_key, NAME)
        words = [*(list_at(server, "command") or [server.get("command")]), *list_at(server, "args")]
        if not words[0]:
            yield self.said("warning", f"{self.host.server_file} does not name the MCP server", self.install)
            return
        yield from self._program(str(words[0]))
        if find_spec("mcp") is None:
            yield self.said("warning", "the MCP server cannot start", "install the gate again, with its extra [mcp]")
        elif self.name == "codex" and server.get("required") is not True:
            yield self.said("warning", "its first turn may begin without the MCP tools", self.install)
        if "--brief" not in words:
            yield self.said("warning", "the MCP server runs without --brief, so its results are long", self.install)

    def _claude(self) -> Iterator[Diagnosis]:
        local = _settings(self.top / self.host.local_file)
        if _first((local, _settings(self.top / self.host.hook_file), self._personal()), "disableAllHooks"):
            yield self.said("problem", "disableAllHooks is set, so no hook runs", "take it out of the settings")
        if not any(_our_hooks(settings, self.host.tool_event) for settings in (local, self._personal())):
            yield self.said("warning", "started in a subfolder, it runs no hook", self.install)

    def _copilot(self) -> Iterator[Diagnosis]:
        for name in (self.host.hook_file, ".github/copilot/settings.json", ".github/copilot/settings.local.json"):
            if _settings(self.top / name).get("disableAllHooks"):
                yield self.said("problem", f"disableAllHooks is set in {name}, so the gate is not run", "take it out")
        # The cloud agent runs the hooks that are committed, and refuses every call if they cannot start.
        if not self.git.line("ls-files", "--", self.host.hook_file):
            return
        hooks = _our_hooks(_settings(self.top / self.host.hook_file), self.host.tool_event)
        if any(os.path.isabs(command.lstrip("'")) for _, command in hooks):
            remedy = "run `socratic-gate install --agent copilot --portable`"
            yield self.said("warning", "its committed hooks name this machine's paths", remedy)
        if NAME not in _text(self.top / COPILOT_SETUP):
            detail = "the cloud agent can change nothing until the gate is installed in its sandbox"
            yield self.said("warning", detail, f"if you use it, install socratic-gate in {COPILOT_SETUP}")

    def _gemini(self) -> Iterator[Diagnosis]:
        project, personal = _settings(self.top / self.host.hook_file), self._personal()
        switches = [mapping_at(settings, "hooksConfig") for settings in (project, personal)]
        if _first(switches, "enabled") is False:
            yield self.said("problem", "hooksConfig.enabled is false, so no hook runs", "take it out of the settings")
        if any(is_ours({"command": each}) for switch in switches for each in list_at(switch, "disabled")):
            yield self.said("problem", "hooksConfig.disabled lists our hook", "take it out of the list")
        if not self._is_trusted_by_gemini(personal):
            yield self._untrusted()
        if not _our_hooks(personal, self.host.tool_event):
            remedy = "run `socratic-gate install --agent gemini --user`"
            yield self.said("warning", "started in a subfolder, it runs no hook", remedy)

    def _is_trusted_by_gemini(self, personal: HostSettings) -> bool:
        if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
            return forced == "true"
        if at(personal, "security", "folderTrust", "enabled") is False:
            return True
        levels = self._personal(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or "trustedFolders.json")
        # The longest rule that covers the folder decides.
        for rule in sorted(levels, key=len, reverse=True):
            if self.top.is_relative_to(os.path.realpath(Path(rule).parent if levels[rule] == "TRUST_PARENT" else rule)):
                return levels[rule] != "DO_NOT_TRUST"
        return False

    def _codex(self) -> Iterator[Diagnosis]:
        personal = self._personal("config.toml")
        features = [
            mapping_at(settings, "features") for settings in (_settings(self.top / self.host.server_file), personal)
        ]
        if _first(features, "hooks") is False:
            yield self.said("problem", "features.hooks is false, so no hook runs", "take it out of config.toml")
        projects = {os.path.realpath(path): path for path in mapping_at(personal, "projects")}
        # A linked worktree is trusted with the first checkout.
        roots = (self.git.top, os.path.dirname(os.path.realpath(self.git.common_dir)))
        levels = [mapping_at(personal, "projects", projects[root]) for root in roots if root in projects]
        if _first(levels, "trust_level") != "trusted":
            yield self._untrusted()
        elif not any(self._is_our_record(personal, key) for key in mapping_at(personal, "hooks", "state")):
            yield self.said("problem", "it skips our hook until you have trusted it", "start it here, and run /hooks")

    def _is_our_record(self, personal: HostSettings, key: str) -> bool:
        """Codex files a hook's trust under `FILE:EVENT:GROUP:HOOK`. Whether its hash still fits is not checked."""
        file, found, _ = key.partition(":pre_tool_use:")
        record = mapping_at(personal, "hooks", "state", key)
        if not found or not record.get("trusted_hash") or record.get("enabled") is False:
            return False
        folders = (self.top, Path(self.git.common_dir).parent)
        ours = [folder / self.host.hook_file for folder in folders] + ([self.home / "hooks.json"] if self.home else [])
        return os.path.realpath(file) in map(os.path.realpath, ours)

    def _untrusted(self) -> Diagnosis:
        """Committed settings may be for a host that this person has never run."""
        status = "problem" if self.home and self.home.is_dir() else "warning"
        remedy = "start it here, and trust the folder when it asks"
        return self.said(status, "it does not trust this folder, so it skips the project's hooks", remedy)


def _text(path: Path) -> str:
    return decode_as_stored(read_current(str(path)) or b"")[0]


def _settings(path: Path) -> HostSettings:
    text = _text(path)
    try:
        if path.suffix == ".toml":
            return tomli.loads(text)
        if not any(part in (".claude", ".codex", ".cursor", ".mcp.json") for part in path.parts[-2:]):
            # Gemini CLI and OpenCode allow comments.
            settings = next((node.natural() for node in FORMATS["jsonc"](text.strip() or "{}").nodes), None)
        else:
            settings = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError, TextError) as problem:
        raise GateError(f"{path} cannot be read: {problem}") from None
    return mapping_at(settings)


def _first(layers: Iterable[HostSettings], key: str) -> object:
    return next((settings[key] for settings in layers if key in settings), None)


def _our_hooks(settings: HostSettings, event: str) -> list[tuple[str, str]]:
    """Each one's matcher and command."""
    return [
        (text_at(entry, "matcher"), text_at(hook, "command"))
        for entry in list_at(settings, "hooks", event)
        for hook in our_hooks_in(entry)
    ]


def _matches(matcher: str, tool: str) -> bool:
    try:
        return matcher == "*" or re.search(matcher, tool) is not None
    except re.error:
        return False
