import json

import pytest
from in_process import run_in

POLICY = """
documents:
  adr:
    paths: docs/*.md
    id: id
    fields:
      id: {required: true, type: integer}
      title: {required: true}
      status: {required: true, one_of: [proposed, accepted, superseded]}
      after: {type: integer, refers_to: adr}
    lifecycle:
      field: status
      start: [proposed]
      moves: {proposed: [accepted], accepted: [superseded]}
      frozen: [accepted]
rules:
  no-todo:
    why: Finished code has no notes to self.
    each: file
    when: glob(file.path, "src/**")
    forbid: matches(file.text, "TODO")
  migration-needs-decision:
    why: A schema change outlives its author.
    when: changed("migrations/**")
    require: changed("docs/*.md")
  no-skipping:
    why: The hooks are the gate.
    each: tool
    when: tool.name == "git"
    forbid: '"--no-verify" in tool.argv'
"""
EVENTS = {
    "claude": ("PreToolUse", "Stop"),
    "codex": ("PreToolUse", "Stop"),
    "gemini": ("BeforeTool", "AfterAgent"),
    "cursor": ("preToolUse", "stop"),
    "opencode": ("tool.execute.before", "session.idle"),
}


class Agent:
    """Speaks to the hook as a host does. Each call gives the reason for a refusal, or None."""

    def __init__(self, repo):
        self.repo = repo

    @staticmethod
    def record(id, status="proposed", more=""):
        return f"---\nid: {id}\ntitle: Record {id}\nstatus: {status}\n{more}---\nBody of {id}.\n"

    def send(self, host, payload, *options):
        raw = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        done = run_in(".", "hook", "agent", "--host", host, *options, stdin=raw)
        assert done.returncode == 0, done.output
        return json.loads(done.stdout) if done.stdout else None

    def reason(self, host, answer):
        if answer == ({"permission": "allow"} if host == "cursor" else None):
            return None
        if host == "cursor":
            reason = answer["agent_message"]
            assert answer == {"permission": "deny", "user_message": reason, "agent_message": reason}
        elif host in ("claude", "codex"):
            reason = answer["hookSpecificOutput"].pop("permissionDecisionReason")
            assert answer == {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}
        else:
            reason = answer.pop("reason")
            assert answer == {"decision": "deny"}
        return reason

    def call(self, host, tool, arguments, cwd="."):
        where = {"hook_event_name": EVENTS[host][0], "cwd": str(self.repo.path / cwd)}
        reason = self.reason(host, self.send(host, {**where, "tool_name": tool, "tool_input": arguments}))
        assert "this is a bug" not in (reason or "")
        return reason

    def write(self, path, content, cwd="."):
        if content is None:
            return self.call("cursor", "Delete", {"file_path": str(path)}, cwd)
        return self.call("claude", "Write", {"file_path": str(path), "content": content}, cwd)

    def edit(self, path, old, new):
        return self.call("claude", "Edit", {"file_path": path, "old_string": old, "new_string": new})

    def shell(self, line, cwd="."):
        return self.call("codex", "Bash", {"command": line}, cwd)

    def stop(self, host, **fields):
        return self.send(host, {"hook_event_name": EVENTS[host][1], "cwd": str(self.repo.path), **fields})


@pytest.fixture
def agent(repo, monkeypatch):
    for name in ("CLAUDE", "COPILOT", "CURSOR", "GEMINI"):
        monkeypatch.delenv(f"{name}_PROJECT_DIR", raising=False)
    files = {"docs/1.md": Agent.record(1, "accepted"), "docs/2.md": Agent.record(2), "src/a.py": "x = 1\ny = 1\n"}
    repo.policy(POLICY, {**files, "notes.txt": "hello\n", ".gitignore": "src/built/\n"})
    return Agent(repo)
