"""Canon from an MCP server over stdio.

Three requests need no SDK, which is an optional extra and takes longer to import than a whole check.
"""

from __future__ import annotations

import json
from typing import Any

from socratic_gate.evidence.canon.stores import Store, failure
from socratic_gate.evidence.programs.processes import ChildProcess
from socratic_gate.syntax.data.foreign import refuse_constant
from socratic_gate.version import __version__


class McpStore(Store):
    # The server may stand in front of SQLite.
    has_bits = True

    def __init__(self, name: str, server: ChildProcess) -> None:
        self.name = name
        self.server = server
        client = {"name": "socratic-gate", "version": __version__}
        self._result(self._ask("initialize", protocolVersion="2024-11-05", capabilities={}, clientInfo=client))
        server.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        reply = self._ask("resources/read", uri="state://schema")
        try:
            schema = json.loads(reply["result"]["contents"][0]["text"])
            schema = schema["domains"] if list(schema) == ["domains"] else schema
            self.domains = {domain for domain in schema if isinstance(domain, str)} | {"meta"}
        except (ValueError, LookupError, TypeError, RecursionError):
            self.domains = None

    def rows(self, domain: str) -> list[object]:
        result = self._result(self._ask("tools/call", name="state_query", arguments={"domain": domain, "filter": {}}))
        try:
            texts = [part["text"] for part in result["content"]]
            if result.get("isError"):
                raise failure(self.name, f"refused to give {domain}: {' '.join(texts)[:200]}")
            # state-canon sends one list. The SDK sends a part for each item, and may send the list beside them.
            structured = result.get("structuredContent")
            if isinstance(structured, dict) and isinstance(structured.get("result"), list):
                return list(structured["result"])
            parts = [json.loads(text, parse_constant=refuse_constant) for text in texts]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise failure(self.name, f"is corrupt: its answer for {domain} is not JSON") from None
        return [row for part in parts for row in (part if isinstance(part, list) else [part])]

    def _ask(self, method: str, **params: object) -> dict[str, Any]:
        return self.server.ask({"jsonrpc": "2.0", "method": method, "params": params})

    def _result(self, reply: dict[str, object]) -> dict[str, Any]:
        result, error = reply.get("result"), reply.get("error")
        if not isinstance(result, dict):
            said = error.get("message") if isinstance(error, dict) else error
            raise failure(self.name, f"answered with an error: {str(said)[:200]}")
        return result
