"""A warm `gate_check_write`, from request to reply over stdio."""

import json
import subprocess
from collections.abc import Iterator
from itertools import count
from pipes import answer_on, can_serve, start_server
from typing import Any

import records
from workshop import Comparison, Workshop, policy


class Session:
    """Speaks the protocol itself: the SDK's client would add its size to every later row's peak memory."""

    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        self.server, self.ids = server, count(1)
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message: Any) -> None:
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.server.stdin.flush()

    def request(self, method: str, **params: Any) -> dict[str, Any]:
        self.send(id=next(self.ids), method=method, params=params)
        return json.loads(self.server.stdout.readline())["result"]

    def check_write(self) -> str:
        # New content each time, so that nothing worked out for the last call can answer this one.
        write = {"path": records.path_of(2), "content": records.text(2) + f"\nRevision {next(self.ids)}.\n"}
        return self.request("tools/call", name="gate_check_write", arguments=write)["structuredContent"]["verdict"]


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    if not can_serve("mcp", "mcp"):
        return
    for name, work in (("ten-checks", "ten checks"), ("linked", "with ids, references and a lifecycle")):
        repo = shop.repo(policy(name))
        with (
            start_server("mcp", repo) as server,
            answer_on(shop.folder / "verdict", "gate_check_write", Session(server).check_write, "pass", repo) as call,
        ):
            yield Comparison(f"Warm `gate_check_write`, {work}", call, shop.floor(repo), 1)
