"""Serves the tools on the official SDK, and is the one place where their errors become results."""

import asyncio
import inspect
import json
import math
import os
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Annotated, Self

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, CallToolResult, InputRequiredResult, TextContent, Tool, ToolAnnotations
from pydantic import Field, ValidationError
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import ErrorDetails, from_json

from socratic_gate.errors import GateError, as_gate_error, nearest
from socratic_gate.frontends.mcp.canon import ONLY_WITH_CANON, has_canon
from socratic_gate.frontends.mcp.tools import TOOLS, record_inference
from socratic_gate.frontends.mcp.workspace import ServedWorkspace
from socratic_gate.outgoing import masked, masked_data
from socratic_gate.version import __version__

# Codex cuts this at 250 characters.
_INSTRUCTIONS = (
    "This repository's policy is enforced at commit, at push and in CI. Call gate_rules_for before you add a file, "
    "gate_check_write before you change one, and gate_check before you commit. Apply a finding's fix, or ask the "
    "person."
)
_Checkout = Annotated[str | None, Field(description="The git worktree that you are in, if you have moved to one.")]
_Unlisted = Annotated[str | None, SkipJsonSchema()]

_KINDS = {
    "string": "text",
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "list": "a list",
    "dict": "an object",
    "model": "an object",
}
_BOUNDS = {"greater_than_equal": ("at least", "ge"), "less_than_equal": ("at most", "le")}
_MOST_SHOWN = 3
_MOST_NAME = 80


class RateLimit:
    """Slows an agent that is in a loop, with a sliding window for each tool. A refused call does not count."""

    def __init__(self, calls: int, seconds: float) -> None:
        self.calls = calls
        self.seconds = seconds
        self._times: dict[str, deque[float]] = defaultdict(deque)

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> Self:
        calls = _positive(env, "SOCRATIC_MCP_RATE_LIMIT", "100", int, "a whole number of calls")
        return cls(int(calls), _positive(env, "SOCRATIC_MCP_RATE_WINDOW", "60", float, "a number of seconds"))

    def admit(self, tool: str, now: float) -> float | None:
        """Count a call, or else give the seconds until one would be admitted."""
        times = self._times[tool]
        while times and now - times[0] >= self.seconds:
            times.popleft()
        if len(times) >= self.calls:
            return math.ceil((self.seconds - (now - times[0])) * 1000) / 1000
        times.append(now)
        return None


def _positive(env: Mapping[str, str], name: str, default: str, read: Callable[[str], float], what: str) -> float:
    try:
        value = read(env.get(name) or default)
    except ValueError:
        value = 0
    if not 0 < value < math.inf:
        raise GateError(f'cannot read {name}="{env[name]}"', f"give {what}, above 0")
    return value


class ToolServer(MCPServer[None]):
    def __init__(self, workspace: ServedWorkspace) -> None:
        super().__init__("socratic-gate", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
        self._workspace = workspace
        self._limit = RateLimit.from_environment(os.environ)
        self._parameters: dict[str, list[str]] = {}
        for name, tool in TOOLS.items():
            served = _served(tool, workspace)
            self._parameters[name] = list(inspect.signature(served).parameters)
            hints = ToolAnnotations(read_only_hint=tool is not record_inference, destructive_hint=False)
            self.add_tool(served, name, description=" ".join((tool.__doc__ or "").split()), annotations=hints)

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        if await asyncio.to_thread(has_canon, self._workspace):
            return tools
        return [each for each in tools if TOOLS[each.name] not in ONLY_WITH_CANON]

    async def call_tool(
        self, name: str, arguments: dict[str, object], context: Context[None, object] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """Runs on the event loop, before a worker thread takes the call, so the limit needs no lock."""
        if name not in TOOLS:
            raise MCPError(INVALID_PARAMS, _encodable(f'there is no tool "{name}" ({nearest(name, TOOLS)})'))
        if (wait := self._limit.admit(name, time.monotonic())) is not None:
            text = f"{name} is limited to {self._limit.calls} calls in {self._limit.seconds:g} s. Retry in {wait:g} s."
            return CallToolResult(
                is_error=True, content=[TextContent(text=text)], structured_content={"retry_after_s": wait}
            )
        # The SDK would drop a misspelt argument, and some other change than the one meant would be checked.
        for key in arguments.keys() - self._parameters[name]:
            raise ToolError(f'{name} has no argument "{key}" ({nearest(key, self._parameters[name])})')
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as problem:
            if isinstance(problem.__cause__, ValidationError):
                raise ToolError(_encodable(_complaint(name, problem.__cause__))) from None
            raise


def _served(run: Callable[..., object], workspace: ServedWorkspace) -> Callable[..., CallToolResult]:
    @wraps(run)
    def served(checkout: str | None = None, **arguments: object) -> CallToolResult:
        try:
            return _result(run(workspace.within(checkout), **arguments))
        except Exception as problem:
            raise ToolError(_encodable(masked(str(as_gate_error(problem))))) from None

    signature = inspect.signature(run)
    # Our hook may add it to any call. The tools that socratic-engine also has go on showing only its arguments.
    kind = _Unlisted if run.__name__.startswith("socratic_") else _Checkout
    checkout = inspect.Parameter("checkout", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
    vars(served)["__signature__"] = signature.replace(parameters=[*list(signature.parameters.values())[1:], checkout])
    return served


def _result(value: object) -> CallToolResult:
    text = _encodable(json.dumps(masked_data(value), ensure_ascii=False))
    try:
        # The SDK's client would never see a reply that its parser refuses. The brackets stand for the envelope.
        [[[value]]] = from_json(f"[[[{text}]]]")
    except ValueError:
        raise GateError("the result is nested too deeply to send", "use the command line for it") from None
    structured = value if isinstance(value, dict) else {"result": value}
    return CallToolResult(content=[TextContent(text=text)], structured_content=structured)


def _encodable(text: str) -> str:
    """A file's name need not be UTF-8, and a message must be."""
    return text.encode("utf-8", "replace").decode()


def _complaint(tool: str, problem: ValidationError) -> str:
    """What is wrong with a call's arguments, as plain sentences."""
    wanted: dict[str, list[str]] = {}
    sentences: list[str] = []
    for error in problem.errors():
        # Where a value may be of several kinds, pydantic ends the place with the name of each.
        steps = [step for step in error["loc"] if step != "str" and not str(step).startswith("dict[")]
        name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)[1:_MOST_NAME]
        if error["type"] == "missing":
            sentences.append(f'{tool} needs the argument "{name}".')
        elif error["type"] == "extra_forbidden":
            sentences.append(f'{tool} has no argument "{name}".')
        else:
            wanted.setdefault(name, []).append(_wanted(error))
    sentences += [f'In {tool}, "{name}" must be {" or ".join(kinds)}.' for name, kinds in wanted.items()]
    return " ".join(sentences[:_MOST_SHOWN])


def _wanted(error: ErrorDetails) -> str:
    kind, context = error["type"], error.get("ctx", {})
    if kind in _BOUNDS:
        words, key = _BOUNDS[kind]
        return f"{words} {context[key]:g}"
    if kind == "literal_error":
        return str(context["expected"]).replace("'", '"')
    return _KINDS.get(kind.partition("_")[0], "as its schema describes")
