"""An OpenAI-compatible endpoint, and what to do when it refuses a request."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import sleep, time

from socratic_gate.evidence.unknown import Outage, Unknown
from socratic_gate.evidence.web import Reply, fetch, without

_ATTEMPTS = 3
_MAX_REASON = 300
_BOUNDS = ("minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength")
# What some models refuse, and the words by which a refusal names it. The answer is checked without their help.
_OPTIONAL = {
    "temperature": "temperature",
    "bounds": "|".join((*_BOUNDS, "schema", "response_format")),
    "response_format": "schema|response_format",
}
_REMEDIES = {401: "check its key", 403: "check its key", 404: "check its url and model", 429: "try again later"}


class Endpoint:
    def __init__(self, url: str, key: str, timeout: float) -> None:
        self.url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.key = key
        self.timeout = timeout
        self._refused: set[str] = set()

    def complete(self, request: Mapping[str, object]) -> str:
        left_out = set(self._refused)
        reply = self._post(request, left_out)
        while reply.status in (400, 422) and (untried := _OPTIONAL.keys() - left_out):
            said = _reason(reply)
            if "bounds" in untried:
                # The schema as a whole goes only if a plainer one is refused too.
                untried.remove("response_format")
            left_out |= {part for part in untried if re.search(_OPTIONAL[part], said, re.IGNORECASE)} or untried
            reply = self._post(request, left_out)
        if reply.status != 200:
            remedy = _REMEDIES.get(reply.status, "try again" if reply.status >= 500 else "check its url and model")
            reason = f"the judge answered with HTTP {reply.status}{self._shown(reply)}"
            raise (Outage if reply.status == 429 else Unknown)("unreadable", reason, None, remedy)
        self._refused = left_out
        try:
            return str(json.loads(reply.body)["choices"][0]["message"]["content"])
        except (ValueError, LookupError, TypeError, RecursionError):
            reason = f"the judge's reply is not a chat completion{self._shown(reply)}"
            raise Unknown("invalid", reason, None, "check its url") from None

    def _post(self, request: Mapping[str, object], left_out: set[str]) -> Reply:
        sent = {name: value for name, value in request.items() if name not in left_out}
        body = json.dumps(_unbounded(sent) if "bounds" in left_out else sent).encode()
        waited = 0.0
        for attempt in range(1, _ATTEMPTS + 1):
            reply = fetch("the judge", self.url, self.key, {"Content-Type": "application/json"}, body, self.timeout)
            wait = _retry_after(reply, attempt)
            waited += wait
            if reply.status != 429 or attempt == _ATTEMPTS or waited > self.timeout:
                break
            sleep(wait)
        return reply

    def _shown(self, reply: Reply) -> str:
        words = without(self.key, _reason(reply)).split()[:_MAX_REASON]
        said = " ".join("***" if _quotes_part_of(self.key.strip(), word) else word for word in words)
        return f": {''.join(filter(str.isprintable, said))[:_MAX_REASON]}" if said else ""


def _unbounded(value: object) -> object:
    if isinstance(value, list):
        return [_unbounded(item) for item in value]
    if not isinstance(value, dict):
        return value
    # A property that is merely called "minimum" holds a schema, not a number.
    bounds = {name for name in _BOUNDS if isinstance(value.get(name), int | float)}
    return {name: _unbounded(item) for name, item in value.items() if name not in bounds}


def _retry_after(reply: Reply, default: float) -> float:
    given = reply.headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", given):
        return float(given)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(given).timestamp() - time(), 0)
    return default


def _reason(reply: Reply) -> str:
    """Servers keep their words under `error`, `message` or `detail`, at some depth, or send plain text."""
    text = reply.body.decode("utf-8", "replace").strip()
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return "" if text.startswith(("<", "{", "[")) else text
    while found and isinstance(found, list | dict):
        if isinstance(found, list):
            found = found[0]
        else:
            found = next((found[name] for name in ("message", "error", "detail", "msg") if found.get(name)), "")
    return found if isinstance(found, str) else ""


def _quotes_part_of(key: str, word: str) -> bool:
    """A refused key is often quoted by its two ends. A short one is a placeholder, such as the server's name."""
    parts = [key[-4:], *(key[start : start + 8] for start in range(len(key) - 7))]
    return len(key) >= 12 and any(part in word for part in parts)
