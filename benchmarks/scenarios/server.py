"""A warm `gate_check_write`, from request to reply over stdio.

Rows time processes. So the one timed here is a `grep` on a named pipe: its opening sends the request, and the verdict
ends it. Its start-up counts against the server, and the peak memory shown is not the server's.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from threading import Thread
from typing import Any

import records
from measure import Command
from workshop import Comparison, Workshop, policy


class Session:
    """Speaks the protocol itself: the SDK's client would add its size to every later row's peak memory."""

    def __init__(self, server: subprocess.Popen[str]) -> None:
        self.server, self.ids = server, count(1)
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def request(self, method: str, **params: Any) -> dict[str, Any]:
        self.send(id=next(self.ids), method=method, params=params)
        return json.loads(self.server.stdout.readline())["result"]

    def check_write(self, pipe: Path) -> None:
        # New content each time, so that nothing worked out for the last call can answer this one.
        write = {"path": records.path_of(2), "content": records.text(2) + f"\nRevision {next(self.ids)}.\n"}
        with pipe.open("w") as waiting:
            result = self.request("tools/call", name="gate_check_write", arguments=write)
            print(result["structuredContent"]["verdict"], file=waiting)


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    if not (find_spec("mcp") and hasattr(os, "mkfifo")):
        print("server: skipped, as it needs the mcp extra and named pipes", file=sys.stderr)
        return
    pipe = shop.folder / "verdict"
    os.mkfifo(pipe)
    argv = [sys.executable, "-P", "-E", "-m", "socratic_gate", "mcp"]
    for name, work in (("ten-checks", "ten checks"), ("linked", "with ids, references and a lifecycle")):
        repo = shop.repo(policy(name))
        with subprocess.Popen(
            argv, cwd=repo, env=records.environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        ) as server:
            session = Session(server)

            def await_the_pipe(session: Session = session) -> None:
                Thread(target=session.check_write, args=[pipe], daemon=True).start()

            call = Command("gate_check_write", ["grep", "-x", "pass", str(pipe)], repo, before=await_the_pipe)
            yield Comparison(f"Warm `gate_check_write`, {work}", call, shop.floor(repo), 1)
    pipe.unlink()
