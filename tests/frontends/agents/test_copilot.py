"""Copilot's forms of payload, PowerShell, and asking the person."""

import json
import time
from datetime import UTC, datetime

import pytest


def own(tool, arguments):
    return "copilot", {"sessionId": "s", "timestamp": 1, "toolName": tool, "toolArgs": arguments}


def through_claude(tool, arguments):
    stamp = {"session_id": "s", "timestamp": "2026-01-01T00:00:00.000Z"}
    return "claude", {"hook_event_name": "PreToolUse", **stamp, "tool_name": tool, "tool_input": arguments}


def in_vs_code(tool, arguments):
    stamp = {"sessionId": "s", "timestamp": "2026-01-01T00:00:00.000Z"}
    return "copilot", {"hookEventName": "PreToolUse", **stamp, "tool_name": tool, "tool_input": arguments}


def answer(agent, host, payload):
    """The decision and its reason, as both of Copilot's readers must find them."""
    given = agent.send(host, {**payload, "cwd": str(agent.repo.path)})
    if given is None:
        return ""
    assert given.pop("hookSpecificOutput") == {"hookEventName": "PreToolUse", **given}
    return f"{given['permissionDecision']}: {given['permissionDecisionReason']}"


def shapes(word):
    whole, edit = {"path": "src/a.py", "file_text": word}, {"path": "src/a.py", "old_str": "x", "new_str": word}
    patch = f"*** Begin Patch\n*** Add File: src/b.py\n+{word}\n*** End Patch\n"
    steps = [{"filePath": "src/a.py", "oldString": old, "newString": new} for old, new in (("x", "z"), ("z", word))]
    return [
        *(own("create", whole), own("create", json.dumps(whole)), own("edit", edit), own("apply_patch", patch)),
        own("str_replace_editor", {"command": "create", **whole}),
        *(through_claude("Write", whole), through_claude("Edit", edit), through_claude("Edit", patch)),
        through_claude("Edit", {"command": "str_replace", **edit}),
        through_claude("create_file", {"filePath": "src/b.py", "content": word}),
        in_vs_code("replace_string_in_file", {**steps[1], "oldString": "x"}),
        in_vs_code("multi_replace_string_in_file", {"replacements": steps}),
        in_vs_code("apply_patch", {"input": patch}),
    ]


def test_every_shape_of_write_is_judged(agent):
    for shape in shapes("TODO"):
        assert answer(agent, *shape).startswith("deny") and "block[no-todo]" in answer(agent, *shape), shape
    for shape in shapes("done"):
        assert not answer(agent, *shape), shape


def test_a_tool_that_cannot_be_read_is_refused_only_where_a_rule_could_refuse(agent):
    for tool in ("insert_edit_into_file", "a_newer_tool"):
        assert "src/a.py is governed" in answer(agent, *in_vs_code(tool, {"filePath": "src/a.py", "code": "x"}))
        assert not answer(agent, *in_vs_code(tool, {"filePath": "notes.txt", "code": "x"}))
    assert "no-skipping" in answer(agent, *in_vs_code("a_newer_terminal", {"command": "git push --no-verify"}))
    for shape in (
        in_vs_code("read_file", {"filePath": "src/a.py"}),
        in_vs_code("mcp_socratic-gate_gate_check_write", {"path": "src/a.py", "content": "TODO"}),
        through_claude("Edit", {"command": "view", "path": "src/a.py"}),
    ):
        assert not answer(agent, *shape)
    for shape in (own("create", "?"), own("edit", None), own("bash", {}), own("edit", {"replacements": [1]})):
        assert "could not check" in answer(agent, *shape)


@pytest.mark.parametrize(
    "send",
    [
        lambda agent, given: answer(agent, *own("powershell", given)),
        lambda agent, given: answer(agent, *through_claude("Bash", given)),
        lambda agent, given: agent.call("claude", "PowerShell", given) or "",
    ],
)
def test_powershell_is_read(agent, send):
    agent.repo.policy("use: [agent-guard]", {"tests/a.py": ""})
    for line, said in {
        "Remove-Item -Recurse tests": "no-deleting-tests-by-shell",
        "Set-Location tests; del .\\a.py": "no-deleting-tests-by-shell",
        "'x' | Out-File .socratic-gate\\policy.yaml": "protected-files-by-shell",
        "$env:HUSKY = 0; git commit": "no-skipping-hooks",
        "if (Test-Path a) { git commit -n }": "no-skipping-hooks",
        "Get-Item 'open": "cannot be parsed",
    }.items():
        assert said in send(agent, {"command": line}), line
    for line in ("(Get-Content a.txt).Count", "Remove-Item build -ErrorAction Ignore", "Set-Content a.txt tests"):
        assert not send(agent, {"command": line}), line


def test_an_event_that_reaches_several_hooks_is_answered_once(agent):
    def each_hook(event, moment, *flags, **fields):
        fields |= {"cwd": str(agent.repo.path)}
        stamp = datetime.fromtimestamp(moment, UTC).isoformat()
        other = {"hook_event_name": event, "session_id": "s", "timestamp": stamp, **fields}
        first = agent.send("copilot", {"sessionId": "s", "timestamp": moment * 1000, **fields}, *flags)
        return [first, agent.send("claude", other, *flags), agent.send("claude", other, *flags)]

    now = int(time.time())
    first, *later = each_hook("SessionStart", now, "--start", source="new")
    assert "no-todo" in first["additionalContext"] and later == [None, None]
    assert all(each_hook("PreToolUse", now, tool_name="Write", tool_input={"path": "src/b.py", "file_text": "TODO"}))
    agent.repo.write({"src/b.py": "TODO"})
    for moment in (now + 1, now + 2):
        first, *later = each_hook("Stop", moment, "--stop")
        assert first["decision"] == "block" and later == [None, None]


def test_under_confirm_a_host_that_can_ask_does(agent):
    rules = """
        rules:
          release: {each: tool, severity: confirm, forbid: runs("npm publish")}
          force: {each: tool, forbid: '"--force" in tool.argv'}
          schema: {paths: db/**, severity: confirm, forbid: '"DROP" in file.text'}
    """
    agent.repo.policy(rules)

    def decision(host, tool, **given):
        sent = agent.send(host, {"cwd": str(agent.repo.path), "tool_name": tool, "tool_input": given})
        return sent["hookSpecificOutput"]["permissionDecision"]

    for host in ("claude", "copilot"):
        assert decision(host, "Bash", command="npm publish") == "ask"
        assert decision(host, "Write", file_path="db/1.sql", content="DROP") == "ask"
        assert decision(host, "Bash", command="npm publish --force") == "deny"
    assert decision("codex", "Bash", command="npm publish") == "deny"
    for host, tool in (("cursor", "Shell"), ("gemini", "run_shell_command"), ("opencode", "bash")):
        assert "confirm[release]" in agent.call(host, tool, {"command": "npm publish"})
