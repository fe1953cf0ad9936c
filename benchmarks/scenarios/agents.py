"""The agent hook, on one edit to a record, on one shell line, and at a stop."""

import json
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import records
from measure import Command
from workshop import Comparison, Workshop, policy

TOOL_RULE = """\
  no-skipping: {why: The hooks are the gate., each: tool, forbid: '"--no-verify" in tool.argv'}
"""


def hook(shop: Workshop, repo: Path, tool: str, arguments: dict[str, str], is_denied: bool = False) -> Command:
    return event(shop, repo, {"tool_name": tool, "tool_input": arguments}, is_denied)


def event(shop: Workshop, repo: Path, fields: dict[str, object], is_denied: bool = False) -> Command:
    payload = shop.folder / "payload.json"
    answer = shop.folder / "answer.json"
    payload.write_text(json.dumps({"cwd": str(repo), **fields}), encoding="utf-8")
    program = shlex.join([sys.executable, "-P", "-E", "-m", "socratic_gate", "hook", "agent", "--host", "claude"])
    # Through a shell, as hosts start it. The hook always exits 0, so its answer is tested: a crash is not speed.
    test = 'grep -q "why:" "$2"' if is_denied else '[ ! -s "$2" ]'
    script = f'{program} <"$1" >"$2" && {test}'
    return Command("hook agent", ["sh", "-c", script, "sh", str(payload), str(answer)], repo)


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    def edit(owner: str) -> dict[str, str]:
        return {"file_path": records.path_of(2), "old_string": "team-core", "new_string": owner}

    plain, linked = shop.repo(policy("ten-checks")), shop.repo(policy("linked"))
    yield Comparison("An agent's edit, ten checks", hook(shop, plain, "Edit", edit("team-data")), shop.floor(plain), 2)
    yield Comparison(
        "With ids, references and a lifecycle", hook(shop, linked, "Edit", edit("team-data")), shop.floor(linked), 2
    )
    yield Comparison("The same, denied", hook(shop, linked, "Edit", edit("nobody"), True), shop.floor(linked), 3)
    guarded = shop.repo(policy("ten-checks") + TOOL_RULE)
    line = {"command": "git add -A && git commit -m 'Hand over' | tail"}
    yield Comparison("An agent's shell line", hook(shop, guarded, "Bash", line), shop.floor(guarded), 3)
    stop = event(shop, linked, {"hook_event_name": "Stop"})
    yield Comparison("An agent's stop, with no command to run", stop, shop.check(linked, "--worktree"), 1.3)
