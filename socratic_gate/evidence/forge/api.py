"""A forge's REST API. A list is read to its end or not at all, and the token goes to no other host."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import sleep, time
from typing import TypeVar
from urllib.parse import urljoin, urlsplit

from socratic_gate.evidence.unknown import Attempts, Unknown
from socratic_gate.evidence.web import Reply, fetch

T = TypeVar("T")

_ATTEMPTS = 3
_TIMEOUT = 15
_MAX_WAIT = 65
_MAX_PAGES = 100
_MAX_REDIRECTS = 5


class ApiRefusal(Unknown):
    """An answer that neither waiting nor asking again would change."""


class Api:
    """`what` names it in messages. The token is sent as a bearer's, unless it has a header of its own."""

    def __init__(self, what: str, url: str, token: str, headers: Mapping[str, str], token_header: str = "") -> None:
        self.what = what
        self.url = url.rstrip("/")
        self.has_token = bool(token)
        self._token, self._headers, self._token_header = token, headers, token_header
        self._answers = Attempts()
        self._patience: float = _MAX_WAIT

    def item(self, path: str, remedy: str) -> object:
        return self._once(path, remedy, lambda: self.send("GET", self.url + path).json())

    def items(self, path: str, remedy: str, afresh: bool = False) -> list[dict[str, object]]:
        if afresh:
            self._answers.pop(path, None)
        return self._once(path, remedy, lambda: self._pages(f"{self.url}{path}?per_page=100"))

    def wait(self, seconds: float) -> bool:
        """False, at once, if the run has no time left for that."""
        if seconds > self._patience:
            return False
        self._patience -= seconds
        sleep(seconds)
        return True

    def send(self, method: str, url: str, data: object = None) -> Reply:
        for attempt in range(1, _ATTEMPTS + 1):
            # A POST that failed may have been carried out all the same.
            wait = None if method == "POST" else 0.5 * attempt
            try:
                reply = self._redirected(method, url, data)
            except ApiRefusal:
                raise
            except Unknown as unreachable:
                problem = unreachable
            else:
                if reply.status in (200, 201):
                    return reply
                said, limited = f"{self.what} answered with HTTP {reply.status}", _rate_limit_wait(reply)
                if limited is None and reply.status < 500:
                    raise ApiRefusal("unreadable", f"{said}: it refused")
                reason = "it failed" if limited is None else "its rate limit is used up"
                problem = Unknown("unreadable", f"{said}: {reason}")
                wait = wait if limited is None else limited
            if wait is None or attempt == _ATTEMPTS or not self.wait(wait):
                break
        raise problem

    def _once(self, path: str, remedy: str, read: Callable[[], T]) -> T:
        try:
            return self._answers.once(path, read)
        except Unknown as problem:
            raise Unknown("unreadable", f"cannot read {path}: {problem.reason}", None, remedy) from None

    def _pages(self, url: str) -> list[dict[str, object]]:
        items = []
        for _ in range(_MAX_PAGES):
            reply = self.send("GET", url)
            items += reply.objects(self.what)
            following = re.search(r'<([^<>]*)>[^<>]*?\brel="?next\b', reply.headers.get("link", ""))
            if following is None:
                return items
            url = self._on_this_host(url, following[1], "the next page is on")
        raise Unknown("unreadable", f"the list is past the limit of {_MAX_PAGES} pages")

    def _redirected(self, method: str, url: str, data: object) -> Reply:
        """A repository that was renamed answers from its new address."""
        body = None if data is None else json.dumps(data).encode()
        headers = {**self._headers, "Content-Type": "application/json"} if body else self._headers
        for _ in range(_MAX_REDIRECTS):
            reply = fetch(self.what, url, self._token, headers, body, _TIMEOUT, method, self._token_header)
            if reply.status not in (301, 302, 307, 308) or "location" not in reply.headers:
                return reply
            url = self._on_this_host(url, reply.headers["location"], "it redirects to")
        raise ApiRefusal("unreadable", f"{self.what} redirects without end")

    def _on_this_host(self, url: str, link: str, said: str) -> str:
        with suppress(ValueError):
            if urlsplit(whole := urljoin(url, link))[:2] == urlsplit(self.url)[:2]:
                return whole
        raise ApiRefusal("unreadable", f"{said} another host, which is not given the token")


def _rate_limit_wait(reply: Reply) -> float | None:
    """How long the forge asks us to wait; None if this is no rate limit."""
    headers = reply.headers
    if reply.status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - time(), 0)
    # A plain 403 is a missing permission, which waiting does not mend.
    return 60 if reply.status == 429 or b"rate limit" in reply.body.lower() else None
