"""Each host's tools, events, answers and settings files."""

from __future__ import annotations

from collections.abc import Callable

from socratic_gate.structs import NamedTuple

# What a hook prints, as JSON.
HookOutput = dict[str, object]


def _context(text: str) -> HookOutput:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def _system_message(text: str) -> HookOutput | None:
    return {"systemMessage": text}


def _permission(reason: str, decision: str = "deny") -> HookOutput:
    fields = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": fields}


def _for_copilot(event: str, **fields: str) -> HookOutput:
    """Its CLI reads these at the top level, and VS Code where Claude Code does."""
    return {**fields, "hookSpecificOutput": {"hookEventName": event, **fields}}


def _copilot_permission(reason: str, decision: str = "deny") -> HookOutput:
    return _for_copilot("PreToolUse", permissionDecision=decision, permissionDecisionReason=reason)


def _block(reason: str) -> HookOutput:
    return {"decision": "block", "reason": reason}


def _deny(reason: str) -> HookOutput:
    return {"decision": "deny", "reason": reason}


class Host(NamedTuple):
    # Each tool that is governed, with what it does: write, edit, notebook, delete or patch; opaque, if it changes
    # a file in a way that cannot be worked out; or bash, powershell, or shell if it may be either.
    tools: dict[str, str]
    # The project's files that name the hook and the MCP server.
    hook_file: str
    server_file: str
    # The defaults are Claude Code's, which other hosts have copied.
    tool_event: str = "PreToolUse"
    stop_event: str = "Stop"
    deny: Callable[[str], HookOutput] = _permission
    # Sends an agent that meant to stop back to work.
    resume: Callable[[str], HookOutput] = _block
    # Most hosts take silence as a pass. To Claude Code, "allow" would also skip the person's own prompt.
    allow: HookOutput | None = None
    # Whether it guesses which file a path means.
    has_loose_paths: bool = False
    # The event that begins a session, and how to add to what the agent knows then.
    start_event: str = "SessionStart"
    inform: Callable[[str], HookOutput] = _context
    # A second, uncommitted file of hooks, which is the only one read when the host starts in a subfolder.
    local_file: str = ""
    # How the names of our server's tools begin, where the agent can move to a worktree and leave the server behind.
    server_tools: str = ""
    # The key of `server_file` under which servers are listed.
    server_key: str = "mcpServers"
    # The environment variable that names the project's folder, if there is one.
    project_variable: str = ""
    # Has the person decide on a tool call. Other hosts would take this answer for a pass.
    ask: Callable[[str], HookOutput] | None = None
    # Shows the person what an agent has left, as it stops. It gives None if the host has no way to.
    tell_person: Callable[[str], HookOutput | None] = _system_message


_CLAUDE_TOOLS = {
    "Write": "write",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "notebook",
    "Bash": "bash",
    "PowerShell": "powershell",
}
_COPILOT_TOOLS = {
    "create": "write",
    "edit": "edit",
    "str_replace_editor": "edit",
    "apply_patch": "patch",
    "bash": "bash",
    "powershell": "powershell",
    # What it calls those to a hook in Claude Code's settings.
    **_CLAUDE_TOOLS,
    "Bash": "shell",
    # VS Code's.
    "create_file": "write",
    "replace_string_in_file": "edit",
    "multi_replace_string_in_file": "edit",
    "insert_edit_into_file": "opaque",
    "edit_notebook_file": "opaque",
    "run_in_terminal": "shell",
}

HOSTS = {
    "claude": Host(
        tools=_CLAUDE_TOOLS,
        hook_file=".claude/settings.json",
        server_file=".mcp.json",
        local_file=".claude/settings.local.json",
        server_tools="mcp__socratic-gate__",
        project_variable="CLAUDE_PROJECT_DIR",
        ask=lambda reason: _permission(reason, "ask"),
    ),
    "cursor": Host(
        tools={"Write": "write", "Delete": "delete", "Shell": "shell"},
        tool_event="preToolUse",
        stop_event="stop",
        deny=lambda reason: {"permission": "deny", "user_message": reason, "agent_message": reason},
        resume=lambda reason: {"followup_message": reason},
        hook_file=".cursor/hooks.json",
        server_file=".cursor/mcp.json",
        allow={"permission": "allow"},
        start_event="sessionStart",
        inform=lambda text: {"additional_context": text},
        project_variable="CURSOR_PROJECT_DIR",
        tell_person=lambda text: None,
    ),
    "gemini": Host(
        tools={"write_file": "write", "replace": "edit", "run_shell_command": "shell"},
        tool_event="BeforeTool",
        stop_event="AfterAgent",
        deny=_deny,
        resume=_deny,
        hook_file=".gemini/settings.json",
        server_file=".gemini/settings.json",
        has_loose_paths=True,
        project_variable="GEMINI_PROJECT_DIR",
    ),
    "codex": Host(
        tools={"apply_patch": "patch", "Bash": "shell"},
        hook_file=".codex/hooks.json",
        server_file=".codex/config.toml",
        server_key="mcp_servers",
    ),
    # These answers are read by our own plugin.
    "opencode": Host(
        tools={
            "write": "write",
            "edit": "edit",
            "multiedit": "edit",
            "apply_patch": "patch",
            "patch": "patch",
            "bash": "shell",
        },
        tool_event="tool.execute.before",
        stop_event="session.idle",
        deny=_deny,
        resume=_deny,
        hook_file=".opencode/plugins/socratic-gate.js",
        server_file="opencode.json",
        server_key="mcp",
        start_event="",
        inform=lambda text: {"context": text},
    ),
    "copilot": Host(
        tools=_COPILOT_TOOLS,
        tool_event="preToolUse",
        stop_event="agentStop",
        deny=_copilot_permission,
        resume=lambda reason: _for_copilot("Stop", decision="block", reason=reason),
        hook_file=".github/hooks/socratic-gate.json",
        server_file=".github/mcp.json",
        start_event="sessionStart",
        inform=lambda text: _for_copilot("SessionStart", additionalContext=text),
        project_variable="COPILOT_PROJECT_DIR",
        ask=lambda reason: _copilot_permission(reason, "ask"),
    ),
}

# The workflow that prepares the sandbox of Copilot's cloud agent.
COPILOT_SETUP = ".github/workflows/copilot-setup-steps.yml"
SETTINGS_FILES = {
    name for host in HOSTS.values() for name in (host.hook_file, host.server_file, host.local_file) if name
}
