"""GitHub Copilot's payloads, which come in several forms, and to every hook of ours that it finds."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from socratic_gate.frontends.agents.edits import root_of

_NOTE = "last-event.json"
_FRESH_SECONDS = 3600
# What a tool that changes a file may call its new text.
_CONTENT = {"content", "contents", "file_text", "code", "newCode", "newString", "new_str", "new_string"}


def in_usual_form(payload: dict[str, object]) -> dict[str, object]:
    """Its own form has other names, and may give a tool's arguments as JSON in a string."""
    names = {"toolName": "tool_name", "toolArgs": "tool_input", "hookEventName": "hook_event_name"}
    payload = {names.get(key, key): value for key, value in payload.items()}
    if "stopReason" in payload:
        payload.setdefault("hook_event_name", "Stop")
    if isinstance(given := payload.get("tool_input"), str):
        try:
            payload["tool_input"] = json.loads(given)
        except (ValueError, RecursionError):
            payload["tool_input"] = {"input": given}
    return payload


def kind_of(tool: str, usual: str | None, given: dict[str, object]) -> str | None:
    """One name may stand for several tools, and VS Code sends us every tool, whatever a matcher says."""
    if usual == "edit" and not given.keys() & {"path", "file_path", "filePath", "replacements"}:
        return "patch"
    if usual == "edit" and "command" in given:
        return {"view": None, "create": "write", "str_replace": "edit"}.get(str(given["command"]), "opaque")
    # A server's tool, such as our own that tries a write, may take a path and text and touch no file here.
    if usual or tool.startswith(("mcp", "socratic-gate")):
        return usual
    if given.keys() & _CONTENT and given.keys() & {"path", "file_path", "filePath"}:
        return "opaque"
    return "shell" if isinstance(given.get("command"), str) else None


def answer_once(payload: dict[str, object], folder: str, floors: object, answer: Callable[[], tuple[str, bool]]) -> str:
    """Copilot runs its own hooks and those in each of Claude Code's files, in turn, with the same timestamp.

    `answer` gives the text, and whether the later hooks may then keep silent.
    """
    from socratic_gate.evidence.git.repository import Git
    from socratic_gate.gate.check import read_note, write_note
    from socratic_gate.gate.results import digest

    root, moment = root_of(os.path.realpath(folder)), _milliseconds(payload.get("timestamp"))
    # An old payload is one that someone is trying by hand.
    if root is None or abs(time.time() - moment / 1000) > _FRESH_SECONDS:
        return answer()[0]
    session = payload.get("session_id") or payload.get("sessionId")
    event = digest([session, moment, folder, floors, "source" in payload, payload.get("tool_input")])
    with Git(root) as git:
        if read_note(git, _NOTE).get("event") == event:
            return ""
        text, is_settled = answer()
        if is_settled:
            write_note(git, _NOTE, {"event": event})
        return text


def _milliseconds(timestamp: object) -> int:
    if isinstance(timestamp, int) and 0 < timestamp < 10**15:
        return timestamp
    with suppress(ValueError, OverflowError):
        return round(datetime.fromisoformat(str(timestamp)).timestamp() * 1000)
    return 0
