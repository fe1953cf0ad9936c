"""Asking a model. What comes back is opinion, and is checked before it counts even as that."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from socratic_gate.evidence.programs.endpoint import Endpoint
from socratic_gate.evidence.programs.processes import ChildProcess, Workplace
from socratic_gate.evidence.settings import ProgramSpec
from socratic_gate.evidence.unknown import Outage, Unknown
from socratic_gate.evidence.web import without
from socratic_gate.outgoing import masked_data
from socratic_gate.syntax.data.foreign import refuse_constant

MIN_CONFIDENCE = 0.75
MAX_CHANGE = 100_000
_MAX_SHOWN = 300
_RETRY = "try again, or use another model"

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

    def __init__(self, spec: ProgramSpec, place: Callable[[], Workplace]) -> None:
        self.spec = spec
        self.place = place
        self.timeout: float = spec.get("timeout", 60)
        self.key = os.environ.get(spec.get("key_env", ""), "")
        self._endpoint = Endpoint(spec.get("url", ""), self.key, self.timeout)
        self._outage: Unknown | None = None

    def ask(self, messages: list[dict[str, str]], schema: Mapping[str, object]) -> Any:
        """An answer that fits the schema."""
        from jsonschema import Draft202012Validator
        from jsonschema.exceptions import best_match

        request = {
            "model": self.spec.get("model", ""),
            "messages": masked_data(messages),
            "temperature": 0,
            "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
        }
        text = self._reply(request)
        try:
            # Small models wrap their JSON in a fence or a sentence.
            answer = json.loads(text[text.index("{") : text.rindex("}") + 1], parse_constant=refuse_constant)
            answer = self._masked(answer)
        except (ValueError, RecursionError):
            raise Unknown("invalid", "the judge did not answer in JSON", None, _RETRY) from None
        if error := best_match(Draft202012Validator(schema).iter_errors(answer)):
            # The other messages would quote the answer, which has not earned showing.
            fault = error.message if error.validator == "required" else f"{error.json_path} fails `{error.validator}`"
            reason = f"the judge's answer does not fit its schema: {fault}"
            raise Unknown("invalid", reason, None, _RETRY)
        return answer

    def _masked(self, value: object) -> object:
        if isinstance(value, dict):
            return {self._masked(name): self._masked(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._masked(item) for item in value]
        return without(self.key, value) if isinstance(value, str) else value

    def _reply(self, request: Mapping[str, object]) -> str:
        # A judge that hangs would otherwise cost its whole timeout again for every file.
        if self._outage:
            raise self._outage
        try:
            return self._run(json.dumps(request).encode()) if "run" in self.spec else self._post(request)
        except Outage as problem:
            self._outage = problem
            raise

    def _run(self, body: bytes) -> str:
        place = self.place()._replace(secret=self.key)
        with ChildProcess("the judge", self.spec["run"], place, self.timeout, body) as child:
            if status := child.wait():
                words = child.last_words()
                raise Unknown("unreadable", f"the judge exited with {status}" + (f": {words}" if words else ""))
            return child.output()

    def _post(self, request: Mapping[str, object]) -> str:
        if "key_env" in self.spec and not self.key:
            name = self.spec["key_env"]
            raise Unknown("unreadable", f"the judge needs a key, and {name} is not set", None, f"set {name}")
        return self._endpoint.complete(request)


def opinion(model: Model, question: str, change: Mapping[str, object]) -> tuple[bool, dict[str, object]]:
    quoted = json.dumps({"question": question, "change": change}, ensure_ascii=False)
    if len(quoted) > MAX_CHANGE:
        reason = f"the change is past the limit of {MAX_CHANGE:,} characters for the judge"
        raise Unknown("unreadable", reason, None, "split the change, or ask in a rule for each file")
    prompt = Path(__file__).with_name("judge_prompt.md").read_text(encoding="utf-8")
    answer = model.ask([{"role": "system", "content": prompt}, {"role": "user", "content": quoted}], ANSWER)
    whole = " ".join(" ".join(_texts(change)).split())
    if any(" ".join(quote.split()) not in whole for quote in answer["quotes"]):
        raise Unknown("invalid", "the judge quoted text that is not in the change, so its answer is void", None, _RETRY)
    if answer["answer"] == "unknown" or answer["confidence"] < MIN_CONFIDENCE:
        raise Unknown("invalid", "the judge is not confident either way", None, "look at the change yourself")
    quotes = [quote[:_MAX_SHOWN] for quote in answer["quotes"][:3]]
    evidence = {"opinion": answer["reason"][:_MAX_SHOWN], "confidence": answer["confidence"], "quotes": quotes}
    return answer["answer"] == "yes", evidence


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
