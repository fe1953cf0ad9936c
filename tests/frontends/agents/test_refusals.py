"""A refusal speaks of what the agent has just done, and of how to mend that."""

import json
import re

import pytest

OLD = "print(1)\nx = 1\nprint(1)\nprint(1)\n"


def refusal(repo, tool, **given):
    payload = {"hook_event_name": "PreToolUse", "cwd": str(repo.path), "tool_name": tool, "tool_input": given}
    answer = repo.gate("hook", "agent", "--host", "claude", stdin=json.dumps(payload)).stdout
    return json.loads(answer)["hookSpecificOutput"]["permissionDecisionReason"] if answer.strip() else ""


@pytest.mark.parametrize("existing", ["allow", "block"])
@pytest.mark.parametrize(
    "condition",
    [
        """forbid: 'find_all(file.text, "print")'""",
        """forbid: 'matches(file.text, "print")'""",
        """forbid: 'find_code(file, "print($$$)")'""",
        """forbid: 'any(c.name == "print" for c in file.code.calls)'""",
        """for: {c: file.code.calls}, forbid: 'c.name == "print"'""",
        """for: {line: lines(file.text)}, forbid: '"print" in line'""",
    ],
)
def test_of_faults_that_are_alike_only_the_new_one_is_named(repo, condition, existing):
    repo.policy(f"rules: {{r: {{paths: '*.py', existing: {existing}, {condition}}}}}", {"a.py": OLD})
    said = refusal(repo, "Edit", file_path="a.py", old_string="x = 1\n", new_string="x = 1\ny = 2\nprint(1)\nz = 3\n")
    assert set(re.findall(r"(?:line |a\.py:)(\d+)", said)) == {"4"} and "more" not in said
    assert "line 4" in said.partition("fix 1:")[2]
    assert refusal(repo, "Edit", file_path="a.py", old_string="x = 1\n", new_string="x = 2\n") == ""


def test_the_commit_names_the_new_item_too(repo):
    rule = """{paths: '*.py', existing: allow, for: {c: file.code.calls}, forbid: 'c.name == "print"'}"""
    repo.policy(f"rules: {{r: {rule}}}", {"a.py": "x = 1\ny = 2\nprint(1)\n"})
    repo.stage({"a.py": "print(1)\nx = 1\ny = 2\nprint(1)\n"})
    assert re.findall(r"a\.py:(\d+)", repo.gate("check").stdout) == ["1"]


@pytest.mark.parametrize(
    ("condition", "fix"),
    [
        ("""require: '"--locked" in tool.argv'""", """add "--locked" to the command's words"""),
        ("""require: '"--locked" in options(tool.argv)'""", 'add "--locked" to the options'),
        ("""forbid: 'tool.name == "make" and "-f" in tool.argv'""", """remove "-f" from the command's words"""),
        ("""forbid: 'tool.name == "make"'""", "do not run this command"),
    ],
)
def test_a_command_is_told_what_to_add_or_drop(repo, condition, fix):
    repo.policy(f"rules: {{r: {{each: tool, {condition}}}}}")
    assert f"fix 1: {fix}" in refusal(repo, "Bash", command="make -f build")
