"""A warm language server, from an edit to its diagnostics."""

import json
import subprocess
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from pipes import answer_on, can_serve, start_server
from typing import Any

import records
from workshop import Comparison, Workshop, policy


class Editor:
    """Speaks the protocol itself: a client library would add its size to every later row's peak memory."""

    def __init__(self, server: subprocess.Popen[bytes], file: Path, text: str) -> None:
        self.server, self.uri, self.versions = server, file.as_uri(), count(2)
        self.send("initialize", {"capabilities": {}, "processId": None, "rootUri": None}, id=1)
        self.receive()
        opened = {"uri": self.uri, "languageId": "markdown", "version": 1, "text": text}
        self.send("textDocument/didOpen", {"textDocument": opened})
        self.receive()

    def send(self, method: str, params: dict[str, Any], **more: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> dict[str, Any]:
        headers = dict(line.split(b": ") for line in iter(self.server.stdout.readline, b"\r\n"))
        return json.loads(self.server.stdout.read(int(headers[b"Content-Length"])))

    def edit(self, text: str) -> str:
        # New content each time, so that nothing worked out for the last edit can answer this one.
        version = next(self.versions)
        change = {"text": f"{text}\nRevision {version}.\n"}
        named = {"uri": self.uri, "version": version}
        self.send("textDocument/didChange", {"textDocument": named, "contentChanges": [change]})
        while (answer := self.receive()["params"])["version"] != version:
            pass
        return " ".join(each.get("code", "error") for each in answer["diagnostics"]) or "clean"


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    if not can_serve("lsp", "pygls"):
        return
    for name, work, number, owner, expected in (
        ("ten-checks", "ten checks", 2, "team-core", "clean"),
        ("linked", "with ids, references and a lifecycle", 2, "team-core", "clean"),
        ("linked", "the same, with a finding", 2, "nobody", "adr.field.owner"),
        ("linked", "the same, in a new record", 99_992, "team-core", "clean"),
    ):
        repo, text = shop.repo(policy(name)), records.text(number, owner)
        with start_server("lsp", repo) as server:
            ask = partial(Editor(server, repo / records.path_of(number), text).edit, text)
            with answer_on(shop.folder / "diagnostics", "edit", ask, expected, repo) as edit:
                yield Comparison(f"An edit in a warm `lsp`, {work}", edit, shop.floor(repo), 1)
