"""A model proposes a rule, and its trial decides whether it may be offered."""

from __future__ import annotations

import json
from typing import NamedTuple

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.programs.judge import Model
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.sources import PolicySource, TextSource
from socratic_gate.tools.proof.diff import WEAKENING, Side, diff
from socratic_gate.tools.propose.trial import Trial, guide, try_rules

RETRIES = 3

_TASK = """Turn `wish`, in the next message, into one rule. Programs will try it, and tell you of any mistake. Reply
with only a JSON object, whose two keys each hold YAML as text. `policy` has only the key `rules`, with one new rule.
`tests` is a list of tests, or empty. Between them, the examples and tests must show the rule both failing and passing.
"""
_ANSWER = {
    "type": "object",
    "properties": {"policy": {"type": "string"}, "tests": {"type": "string"}},
    "required": ["policy", "tests"],
    "additionalProperties": False,
}
_FILE = "proposed.yaml"


class ProposedRule(NamedTuple):
    rule: str
    policy_text: str
    # Empty if the rule's examples are all its tests.
    tests_text: str
    trial: Trial


def propose(git: Git, model: Model, source: PolicySource, wish: str) -> tuple[ProposedRule | None, list[list[str]]]:
    """The first proposal that holds up, if any does, and what was wrong with each before it."""
    current = Side(source)
    types = {
        name: {"paths": type.paths, "fields": {field.name: field.written for field in type.fields.values()}}
        for name, type in current.policy.types.items()
    }
    asked = {"wish": wish, "document_types": types, "existing_rules": list(current.rules)[:200]}
    messages = [{"role": "system", "content": f"{_TASK}\n{guide()}"}, {"role": "user", "content": json.dumps(asked)}]
    refusals: list[list[str]] = []
    for _ in range(1 + RETRIES):
        answer = None
        try:
            answer = model.ask(messages, _ANSWER)
            proposal, problems = _examined(git, current, source, answer["policy"], answer["tests"])
        except Unknown as unknown:
            if unknown.kind != "invalid":
                raise GateError(unknown.reason, unknown.remedy) from None
            proposal, problems = None, [unknown.reason]
        except GateError as problem:
            proposal, problems = None, [f"it does not load: {problem}"]
        if proposal and not problems:
            return proposal, refusals
        refusals.append(problems)
        retry = json.dumps({"refused_because": problems, "next": "Reply with a mended answer."})
        messages += [{"role": "assistant", "content": json.dumps(answer)}, {"role": "user", "content": retry}]
    return None, refusals


def _examined(
    git: Git, current: Side, source: PolicySource, text: str, tests: str
) -> tuple[ProposedRule | None, list[str]]:
    # Unprintable text would let the file that is written differ from what the reader was shown.
    if not all(line.isprintable() for line in f"{text}\n{tests}".split("\n")):
        return None, ["it holds characters that cannot be shown"]
    draft = PolicyFile(_FILE, text.encode())
    root = draft.read()
    if root is None or not isinstance(root.value, dict):
        return None, ["`policy` is not a mapping with the key `rules`"]
    others = sorted(root.value.keys() - {"version", "rules"})
    if set(others) - {"severity", "waivers"}:
        return None, [f"it may hold only `rules`, and has `{'`, `'.join(others)}`"]
    changes = diff(current, Side(TextSource({_FILE: text}, source)))["changes"]
    weakened = [f"it weakens {each['rule']}" for each in changes if each["relation"] in WEAKENING]
    if weakened or others or sum(each["relation"] == "added" for each in changes) != 1:
        return None, weakened or ["it must add exactly one rule, and change nothing else"]
    header = "" if "version" in root.value or root.column > 1 or text.lstrip()[0] in "{-%" else "version: 1\n"
    tests = "" if tests.strip() in ("", "[]") else f"{tests.rstrip()}\n"
    trial = try_rules(git, draft, PolicyFile("proposed.test.yaml", tests.encode()) if tests else None)
    [tried] = trial.rules
    unseen = [outcome for outcome, count in (("fail", tried["bad"]), ("pass", tried["good"])) if not count]
    # Only errors go back to the model. The rest of the trial quotes the repository's files.
    problems = [*tried["errors"], *(f"no example or test expects {tried['rule']} to {outcome}" for outcome in unseen)]
    return ProposedRule(tried["rule"], f"{header}{text.rstrip()}\n", tests, trial), problems
