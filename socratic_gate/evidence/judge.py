"""Asking a model. What comes back is opinion, and is checked before it counts even as that."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from socratic_gate.evidence.processes import Child, Workplace
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.evidence.web import fetch, without

MIN_CONFIDENCE = 0.75
MAX_CHANGE = 100_000

ANSWER = {
    "type": "object",
    "properties": {
        "answer": {"enum": ["yes", "no", "unknown"]},
        "confidence": {"type": "number", "minimum": 0, "maximum": 1},
        "reason": {"type": "string"},
        "quotes": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["answer", "confidence", "reason", "quotes"],
    "additionalProperties": False,
}


class Model:
    """A command or an OpenAI-compatible endpoint. `place` gives the folder for a command to run in."""

    def __init__(self, spec: dict[str, Any], place: Callable[[], Workplace]) -> None:
        self.spec = spec
        self.place = place
        self.timeout: float = spec.get("timeout", 60)
        self.key = os.environ.get(spec.get("key_env", ""), "")

    def ask(self, messages: list[dict[str, str]], schema: dict[str, Any]) -> Any:
        """An answer that fits the schema."""
        from jsonschema import Draft202012Validator
        from jsonschema.exceptions import best_match

        request = {
            "model": self.spec.get("model", ""),
            "messages": messages,
            "temperature": 0,
            "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
        }
        body = json.dumps(request).encode()
        text = without(self.key, self._run(body) if "run" in self.spec else self._post(body))
        try:
            # Small models wrap their JSON in a fence or a sentence.
            answer = json.loads(text[text.index("{") : text.rindex("}") + 1], parse_constant=_refuse)
        except (ValueError, RecursionError):
            raise Unknown("invalid", "the judge did not answer in JSON", None, "try again, or another model") from None
        if error := best_match(Draft202012Validator(schema).iter_errors(answer)):
            reason = f"the judge's answer does not fit its schema: {error.json_path} fails `{error.validator}`"
            raise Unknown("invalid", reason, None, "try again, or another model")
        return answer

    def _run(self, body: bytes) -> str:
        with Child("the judge", self.spec["run"], self.place(), self.timeout, body) as child:
            if status := child.wait():
                raise Unknown("unreadable", f"the judge exited with {status}: {without(self.key, child.last_words())}")
            return child.output()

    def _post(self, body: bytes) -> str:
        if "key_env" in self.spec and not self.key:
            name = self.spec["key_env"]
            raise Unknown("unreadable", f"the judge needs a key, and {name} is not set", None, f"set {name}")
        url = self.spec["url"].rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        reply = fetch("the judge", url, self.key, {"Content-Type": "application/json"}, body, self.timeout)
        if reply.status != 200:
            # The body is left out: it may quote part of the key.
            raise Unknown("unreadable", f"the judge answered with HTTP {reply.status}", None, "check its url and key")
        try:
            return str(json.loads(reply.body)["choices"][0]["message"]["content"])
        except (ValueError, LookupError, TypeError, RecursionError):
            raise Unknown("invalid", "the judge's reply is not a chat completion", None, "check its url") from None


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def prompt(name: str) -> str:
    return Path(__file__).with_name(f"{name}_prompt.md").read_text(encoding="utf-8")


def opinion(model: Model, question: str, change: dict[str, Any]) -> tuple[bool, dict[str, Any]]:
    quoted = json.dumps({"question": question, "change": change}, ensure_ascii=False)
    if len(quoted) > MAX_CHANGE:
        reason = f"the change is past the limit of {MAX_CHANGE:,} characters for the judge"
        raise Unknown("unreadable", reason, None, "split the change, or ask in a rule for each file")
    answer = model.ask([{"role": "system", "content": prompt("judge")}, {"role": "user", "content": quoted}], ANSWER)
    whole = " ".join(" ".join(_texts(change)).split())
    if any(" ".join(quote.split()) not in whole for quote in answer["quotes"]):
        raise Unknown("invalid", "the judge quoted text that is not in the change, so its answer is void")
    if answer["answer"] == "unknown" or answer["confidence"] < MIN_CONFIDENCE:
        raise Unknown("invalid", "the judge is not confident either way")
    evidence = {"opinion": answer["reason"], "confidence": answer["confidence"], "quotes": answer["quotes"][:3]}
    return answer["answer"] == "yes", evidence


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
