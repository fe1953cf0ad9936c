"""A model proposes a rule, and deterministic checks decide whether it may be offered."""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from socratic_gate.errors import GateError
from socratic_gate.evidence.programs.judge import Model, prompt
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.model import Policy
from socratic_gate.policy.reference import tables
from socratic_gate.policy.sources import PolicySource, TextSource
from socratic_gate.tools.proof.diff import WEAKENING, Side, diff
from socratic_gate.tools.proof.lint import lint
from socratic_gate.tools.testing.running import gate_runs, run_test
from socratic_gate.tools.testing.test_files import read_tests

RETRIES = 3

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
    tests_text: str
    # The whole policy, with the rule in it.
    policy: Policy


def propose(model: Model, source: PolicySource, wish: str, today: date) -> tuple[ProposedRule | None, list[list[str]]]:
    """The first proposal that holds up, if any does, and what was wrong with each before it."""
    current = Side(source)
    reference = tables()
    language = "\n".join(reference[name] for name in ("rule", "forms", "names", "members", "functions"))
    types = {
        name: {"paths": type.paths, "fields": {field.name: field.written for field in type.fields.values()}}
        for name, type in current.policy.types.items()
    }
    asked = {"wish": wish, "document_types": types, "existing_rules": list(current.rules)[:200]}
    messages = [
        {"role": "system", "content": f"{prompt('propose')}\n{language}"},
        {"role": "user", "content": json.dumps(asked)},
    ]
    refusals: list[list[str]] = []
    for _ in range(1 + RETRIES):
        answer = None
        try:
            answer = model.ask(messages, _ANSWER)
            proposal, problems = _examined(current, source, answer["policy"], answer["tests"], today)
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
    current: Side, source: PolicySource, text: str, tests: str, today: date
) -> tuple[ProposedRule | None, list[str]]:
    # Unprintable text would let the file that is written differ from what the reader was shown.
    if not all(line.isprintable() for line in f"{text}\n{tests}".split("\n")):
        return None, ["it holds characters that cannot be shown"]
    root = PolicyFile(_FILE, text.encode()).read()
    if root is None or not isinstance(root.value, dict):
        return None, ["`policy` is not a mapping with the key `rules`"]
    others = sorted(root.value.keys() - {"version", "rules"})
    if set(others) - {"severity", "waivers"}:
        return None, [f"it may hold only `rules`, and has `{'`, `'.join(others)}`"]
    proposed = Side(TextSource({_FILE: text}, source))
    changes = diff(current, proposed)["changes"]
    weakened = [f"it weakens {each['rule']}" for each in changes if each["relation"] in WEAKENING]
    added = [each["rule"] for each in changes if each["relation"] == "added"]
    if weakened or others or len(added) != 1:
        return None, weakened or ["it must add exactly one rule, and change nothing else"]
    header = "" if "version" in root.value or root.column > 1 or text.lstrip()[0] in "{-%" else "version: 1\n"
    proposal = ProposedRule(added[0], f"{header}{text.rstrip()}\n", f"{tests.rstrip()}\n", proposed.policy)
    return proposal, list(_problems(current.policy, proposal, today))


def _problems(before: Policy, proposal: ProposedRule, today: date) -> Iterator[str]:
    known = set(lint(before, None, today))
    for problem in lint(proposal.policy, None, today):
        # That an older rule is now implied by this one is no fault of this one.
        is_its_fault = problem.kind != "implied" or problem.rule == proposal.rule
        if problem not in known and problem.level == "warning" and is_its_fault:
            yield f"lint: {problem.rule}: {problem.message}"
    file = PolicyFile("proposed.test.yaml", proposal.tests_text.encode())
    tests = read_tests(file, [rule.id for rule in proposal.policy.rules])
    for test in (run_test(*pair).result for pair in gate_runs(tests, lambda test: proposal.policy)):
        for failure in test["failures"]:
            got = f"{failure['actual']}: {'; '.join(failure['causes'])}"
            yield f'the test "{test["name"]}" expected {failure["expected"]}, and got {got}'
    for outcome in sorted({"fail", "pass"} - {test["expect"].get(proposal.rule) for test in tests}):
        yield f"no test expects {proposal.rule} to {outcome}"
