"""Each host's payloads and answers."""

import json
import subprocess
import sys

import pytest

HOSTS = ["claude", "cursor", "gemini", "codex", "opencode"]


def patch(*rows):
    return "\n".join(["*** Begin Patch", *rows, "*** End Patch"])


def shapes(path, word):
    """Every way to put this word in a file that holds `x = 1` and `y = 1`."""
    whole, edit = {"file_path": path, "content": word}, {"file_path": path, "old_string": "x", "new_string": word}
    twice = {**edit, "old_string": "1"}
    update = patch(f"*** Update File: {path}", "@@", "-x = 1", f"+{word}", " y = 1")
    steps = [{"old_string": "x", "new_string": "zz"}, {"old_string": "zz", "new_string": word}]
    return [
        ("claude", "Write", whole),
        ("claude", "Edit", edit),
        ("claude", "Edit", {**twice, "replace_all": True}),
        ("claude", "MultiEdit", {"file_path": path, "edits": steps}),
        ("cursor", "Write", whole),
        ("cursor", "Write", {"path": path, "contents": word}),
        ("cursor", "Write", edit),
        ("gemini", "write_file", whole),
        ("gemini", "replace", {**twice, "allow_multiple": True}),
        ("gemini", "replace", {**twice, "expected_replacements": 2}),
        ("codex", "apply_patch", {"command": update}),
        ("codex", "apply_patch", {"command": patch(f"*** Add File: {path}", f"+{word}")}),
        ("codex", "Bash", {"command": f"apply_patch <<'EOF'\n{update}\nEOF"}),
        ("codex", "Bash", {"command": f"cat <<'EOF' | apply_patch\n{update}\nEOF"}),
        ("codex", "Bash", {"command": ["apply_patch", update]}),
        ("codex", "Bash", {"command": ["bash", "-lc", f"apply_patch <<EOF\n{update}\nEOF\n"]}),
        ("opencode", "write", {"filePath": path, "content": word}),
        ("opencode", "edit", {"filePath": path, "oldString": "1", "newString": word, "replaceAll": True}),
        ("opencode", "apply_patch", {"patchText": update}),
    ]


def test_every_shape_of_write_is_judged(agent):
    path = str(agent.repo.path / "src/a.py")
    for shape in shapes(path, "TODO"):
        reason = agent.call(*shape) or ""
        parts = ("block[no-todo] src/a.py:1", 'holds "TODO"', "why: Finished", "fix 1:")
        assert all(part in reason for part in parts), shape
    for shape in shapes(path, "done"):
        assert agent.call(*shape) is None, shape
    assert agent.repo.git("status", "--porcelain") == ""


def test_every_host_has_its_shell_lines_judged(agent):
    for host, tool in zip(HOSTS, ["Bash", "Shell", "run_shell_command", "Bash", "bash"], strict=True):
        assert "no-skipping" in agent.call(host, tool, {"command": "ls && git commit --no-verify"})
        assert agent.call(host, tool, {"command": 'git commit -m "about --no-verify"'}) is None
    assert "cannot be parsed" in agent.shell("git commit 'open")


def test_deletions_and_moves(agent):
    def apply(*rows):
        return agent.call("codex", "apply_patch", {"command": patch(*rows)})

    assert "adr.frozen" in agent.write("docs/1.md", None)
    assert agent.write("docs/2.md", None) is None
    assert "adr.frozen" in apply("*** Delete File: docs/1.md")
    assert "adr.frozen" in apply("*** Update File: docs/1.md", "*** Move to: old/1.md", "@@", " id: 1")
    assert apply("*** Update File: docs/1.md", "*** Move to: docs/one.md", "@@", " id: 1") is None
    assert "no-todo" in apply("*** Update File: notes.txt", "*** Move to: src/b.py", "@@", "+TODO")


def test_a_patch_in_a_shell_line_follows_cd_and_a_mention_is_no_patch(agent):
    text = patch("*** Add File: b.py", "+TODO")
    assert "src/b.py" in agent.shell(f"cd src && apply_patch <<'EOF'\n{text}\nEOF")
    assert agent.shell(f"cd src && cat <<'EOF'\nRun apply_patch with:\n{text}\nEOF") is None


def test_notebook_edits(agent):
    cells = [{"id": "a", "cell_type": "code", "source": ["x = 1"], "metadata": {}}]
    agent.repo.commit({"src/n.ipynb": json.dumps({"cells": cells})})

    def edit(**fields):
        return agent.call("claude", "NotebookEdit", {"notebook_path": "src/n.ipynb", "new_source": "TODO", **fields})

    assert "no-todo" in edit(cell_id="a")
    assert "no-todo" in edit(edit_mode="insert", cell_type="markdown")
    assert "no such cell" in edit(cell_id="b")
    assert edit(cell_id="cell-0", new_source="x = 2") is None
    assert edit(cell_id="a", edit_mode="delete") is None


def test_cursor_running_claude_codes_hook_with_a_bom_and_no_cwd(agent):
    def send(content):
        call = {"tool_name": "Write", "tool_input": {"file_path": "src/a.py", "content": content}}
        payload = {"cursor_version": "3", "cwd": "", "workspace_roots": [str(agent.repo.path)], **call}
        return agent.send("claude", b"\xef\xbb\xbf" + json.dumps(payload).encode())

    assert send("TODO")["permission"] == "deny"
    assert send("done") is None


@pytest.mark.parametrize("host", HOSTS)
def test_a_malformed_payload_is_refused_but_never_at_a_stop(agent, host):
    tool = {"gemini": "write_file", "codex": "apply_patch", "opencode": "write"}.get(host, "Write")
    calls = [{"tool_name": tool}, {"tool_name": tool, "tool_input": {"file_path": 7, "command": "?"}}]
    for payload in [b"", b"{", b"[]", b"{}", b"\xff", b"[" * 100_000, *calls]:
        assert "could not check" in agent.reason(host, agent.send(host, payload))
    assert agent.send(host, b"{", "--stop") is None
    assert agent.call(host, "Read", {"file_path": 7}) is None


def test_a_crash_is_a_refusal(agent, monkeypatch):
    monkeypatch.setattr("socratic_gate.gate.writes.WriteGate.check_write", lambda *_: 1 / 0)
    call = {"cwd": str(agent.repo.path), "tool_name": "Write", "tool_input": {"file_path": "a", "content": ""}}
    assert "ZeroDivisionError" in agent.reason("claude", agent.send("claude", call))


def test_the_watchdog_answers_for_a_hook_that_hangs(repo):
    argv = [sys.executable, "-m", "socratic_gate", "hook", "agent", "--host", "gemini", "--timeout", "0.2"]
    with subprocess.Popen(argv, cwd=repo.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        answer = json.loads(hook.stdout.read())
        assert hook.wait() == 0
    assert answer["decision"] == "deny"
    assert "more than 0.2 seconds" in answer["reason"]


def test_a_stop_is_refused_once_for_the_same_findings(agent):
    assert [agent.stop(host) for host in HOSTS] == [None] * 5
    agent.repo.write({"src/new.py": "TODO\n"})
    reason = agent.stop("claude")["reason"]
    assert "block[no-todo] src/new.py:1" in reason
    assert "leave it alone and report it" in reason
    for host, decision in {"claude": "block", "codex": "block", "gemini": "deny"}.items():
        assert agent.stop(host, stop_hook_active=False) == {"decision": decision, "reason": reason}
        answer = agent.stop(host, stop_hook_active=True)
        assert list(answer) == ["systemMessage"] and "block[no-todo] src/new.py:1" in answer["systemMessage"]
    assert agent.stop("cursor", status="completed", loop_count=0) == {"followup_message": reason}
    assert agent.stop("cursor", status="completed", loop_count=1) is None
    assert agent.stop("cursor", status="aborted", loop_count=0) is None
    assert agent.repo.git("status", "--porcelain") == "?? src/new.py"


def test_the_hook_imports_no_sdk_and_a_parser_only_for_tool_rules(agent):
    def imports(tool, **arguments):
        payload = json.dumps({"tool_name": tool, "tool_input": arguments})
        done = agent.repo.gate("hook", "agent", "--host", "claude", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert (done.returncode, done.stdout) == (0, "")
        return {row.rpartition("|")[2].strip().partition(".")[0] for row in done.stderr.splitlines()}

    assert imports("Bash", command="ls") & {"mcp", "ast_grep_py"} == {"ast_grep_py"}
    assert not imports("Write", file_path="src/a.py", content="") & {"mcp", "ast_grep_py", "yaml", "rich"}
    agent.repo.policy("rules:\n  small:\n    why: Size.\n    each: file\n    require: file.size < 9000\n")
    assert not imports("Bash", command="ls") & {"mcp", "ast_grep_py"}


def test_geminis_paths_are_read_as_it_reads_them(agent):
    def replace(path, old="accepted", new="proposed"):
        return agent.call("gemini", "replace", {"file_path": path, "old_string": old, "new_string": new})

    def write(path):
        return agent.call("gemini", "write_file", {"file_path": path, "content": "TODO"})

    encoded = f"{agent.repo.path}/%64ocs/1.md"
    for path in ("1.md", "cs/1.md", "@1.md", "@docs/1.md", "@/docs/1.md", "docs/1\0.md", "docs%2F1.md", encoded):
        assert "block[adr.lifecycle] docs/1.md" in replace(path), path
    assert replace("2.md", "Body", "Text") is None
    assert "src/a.py is governed" in replace("a.py", "absent")
    for path in ("@src/b.py", "@/src/b.py", "%73rc/b.py"):
        assert "block[no-todo] src/b.py" in write(path), path
    # A new file is never searched for, and a name that exists is taken as it is.
    assert write("a.py") is replace("a.py", "", "TODO") is None
    agent.repo.write({"@src/a.py": "", "1.md": "accepted"})
    assert write("@src/b.py") is replace("1.md") is None
