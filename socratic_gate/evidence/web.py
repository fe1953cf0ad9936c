"""One HTTP request, with a deadline on the whole of it."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from socratic_gate.evidence.git.repository import MAX_CONTENT
from socratic_gate.evidence.unknown import Outage, Unknown
from socratic_gate.structs import NamedTuple
from socratic_gate.version import __version__


class Reply(NamedTuple):
    status: int
    # By lower-case name.
    headers: dict[str, str]
    body: bytes

    def json(self) -> object:
        """None if the body is not JSON."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None

    def objects(self, what: str) -> list[dict[str, object]]:
        listed = self.json()
        if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
            raise Unknown("unreadable", f"{what} did not answer with a list")
        return listed


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would take the key to wherever the server pleases."""

    def redirect_request(self, *details: object, **more: object) -> None:
        return None


def fetch(
    what: str,
    url: str,
    key: str,
    headers: Mapping[str, str],
    body: bytes | None,
    timeout: float,
    method: str | None = None,
    key_header: str = "",
) -> Reply:
    """The reply, whatever its status. No reply is an Unknown, whose text never holds the key."""
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise Unknown("unreadable", f"the key for {what} holds characters that no key has")
    sent = {"User-Agent": f"socratic-gate/{__version__}", **headers}
    if key:
        sent[key_header or "Authorization"] = key if key_header else f"Bearer {key}"
    outcome: list[Reply | Exception] = []

    def request() -> None:
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https"):
                raise ValueError("its address does not start with http:// or https://")
            local = parts.hostname in ("localhost", "127.0.0.1", "::1")
            opener = build_opener(_NoRedirects, ProxyHandler({} if local else None))
            try:
                reply = opener.open(Request(url, body, sent, method=method), timeout=timeout + 1)
            except HTTPError as refusal:
                reply = refusal
            with reply:
                named = {name.lower(): ", ".join(reply.headers.get_all(name)) for name in reply.headers}
                outcome.append(Reply(reply.status, named, reply.read(MAX_CONTENT)))
        except (OSError, ValueError, HTTPException) as problem:
            outcome.append(problem)

    # A socket's own timeout starts again with every byte, so a slow drip would never reach it.
    worker = threading.Thread(target=request, daemon=True)
    worker.start()
    worker.join(timeout)
    if not outcome:
        raise Outage("unreadable", f"{what} timed out: no answer within {timeout:g} seconds", None, "try again")
    if isinstance(outcome[0], Exception):
        reason = without(key, str(getattr(outcome[0], "reason", outcome[0])))
        raise Unknown("unreadable", f"{what} cannot be reached: {reason}", None, "try again once it is up")
    return outcome[0]


def without(key: str, text: str) -> str:
    """Servers quote a key back when they refuse it."""
    return text.replace(key.strip(), "***") if key.strip() else text
