"""How often each tool may be called, so that an agent in a loop is slowed."""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Callable, Mapping

from socratic_gate.errors import GateError


class RateLimit:
    """A sliding window for each tool. A refused call does not count."""

    def __init__(self, calls: int, seconds: float) -> None:
        self.calls = calls
        self.seconds = seconds
        self._times: dict[str, deque[float]] = defaultdict(deque)

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> RateLimit:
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
