"""The results of lint, diff and prove, for people."""

from __future__ import annotations

from socratic_gate.evidence.plain import quote
from socratic_gate.report.lines import Line, count_of
from socratic_gate.report.markup import escape_markdown
from socratic_gate.tools.proof.diff import WEAKENING, Difference, PolicyDiff
from socratic_gate.tools.proof.invariants import Proof
from socratic_gate.tools.proof.lint import Problem
from socratic_gate.tools.proof.space import Witness

# Values in a witness that describe a state, and are no literal text.
_WORDS = ("absent", "unknown", "malformed", "of another type", "not a number", "some text", "some other text")
_CAVEAT = "(this takes the facts to be independent, so it may be that no real change has them all)"
_MAX_RULES = 100
_MAX_LINES = 12


def _case(witness: Witness) -> list[str]:
    facts = [f"{text} is {value if value in _WORDS else quote(value)}" for text, value in witness["facts"].items()]
    if witness["assumes_independence"]:
        facts.append(_CAVEAT)
    return facts or ["any change at all"]


def _described(change: Difference) -> list[str]:
    """The lines of a witness are indented."""
    lines = [change["reason"]] if change["reason"] else []
    if change["witness"]:
        lines.append("now stopped:" if change["relation"] == "stricter" else "now gets through:")
        lines += [f"  {fact}" for fact in _case(change["witness"])]
    return lines


def _differing(result: PolicyDiff) -> list[Difference]:
    """Weakenings first, so that no cut hides one. A pack that comes or goes whole is one difference."""
    changes: list[Difference] = []
    for pack in result["packs"]:
        name = f"the pack {pack['pack']}, with {count_of(len(pack['rules']), 'rule')}"
        changes.append({"rule": name, "relation": pack["relation"], "reason": "", "witness": None})
    folded = {rule for pack in result["packs"] for rule in pack["rules"]}
    told = [each for each in result["changes"] if each["relation"] != "equivalent" or each["reason"]]
    changes += [each for each in told if each["rule"] not in folded]
    return sorted(changes, key=lambda change: change["relation"] not in WEAKENING)


def _verdict(result: PolicyDiff) -> str:
    same = sum(change["relation"] == "equivalent" for change in result["changes"])
    verdict = "weakened" if result["weakened"] else "not weakened"
    return f"the policy is {verdict}; {same} {'rule is' if same == 1 else 'rules are'} equivalent"


def diff_note(result: PolicyDiff) -> str:
    names = [change["rule"] for change in result["changes"] if change["relation"] in WEAKENING]
    if not names:
        return "this change edits the policy, and does not weaken it"
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f"this change weakens the policy ({', '.join(names[:3])}{more}): `socratic-gate diff` shows how"


def diff_lines(result: PolicyDiff) -> list[Line]:
    lines: list[Line] = []
    for change in _differing(result):
        style = "bold red" if change["relation"] in WEAKENING else "green"
        lines.append([(change["relation"], style), (f" {change['rule']}", "bold")])
        lines += [[(f"  {text}", "")] for text in _described(change)]
    return [*lines, [(_verdict(result), "bold red" if result["weakened"] else "bold green")]]


def diff_markdown(result: PolicyDiff) -> str:
    changes, rows = _differing(result), []
    for change in changes[:_MAX_RULES]:
        rows.append(f"- **{change['relation']}** {escape_markdown(change['rule'])}\n")
        for text in _described(change)[:_MAX_LINES]:
            indent = "    " if text.startswith(" ") else "  "
            rows.append(f"{indent}- {escape_markdown(text.strip()[:200])}\n")
    if len(changes) > _MAX_RULES:
        rows.append(f"\nAnd {len(changes) - _MAX_RULES:,} more, which `socratic-gate diff` lists.\n")
    return f"\n## This change edits the policy\n\n{_verdict(result).capitalize()}.\n\n{''.join(rows)}"


def lint_lines(problems: list[Problem]) -> list[Line]:
    lines: list[Line] = []
    for problem in problems:
        style = "yellow" if problem.level == "warning" else "cyan"
        about = f"{problem.rule}: " if problem.rule else ""
        lines.append([(f"{problem.level}[{problem.kind}]", f"bold {style}"), (f": {about}{problem.message}", "")])
        lines.append([(" --> ", "blue"), (problem.at, "")])
    warnings = sum(problem.level == "warning" for problem in problems)
    notes = len(problems) - warnings
    total = count_of(warnings, "warning") if warnings else "no warnings"
    if notes:
        total += f", {count_of(notes, 'note')}"
    return [*lines, [(total, "bold")]]


def proof_lines(results: list[Proof]) -> list[Line]:
    lines: list[Line] = []
    for result in results:
        if result["outcome"] == "proved":
            verdict, detail = ("proved", "bold green"), f"from {', '.join(result['premises']) or 'logic alone'}"
            more = [f"provided that {result['assumes']}"] if result["assumes"] else []
        elif result["outcome"] == "refused":
            verdict, detail = ("refused", "bold red"), "past the limit of 1,000,000 nodes in a decision diagram"
            more = []
        else:
            verdict, detail = ("not proved", "bold red"), "a counterexample passes every rule, yet breaks it"
            more = _case(result["counterexample"]) if result["counterexample"] else []
        lines.append([verdict, (f" {result['invariant']}", "bold"), (f" (each {result['each']}): {detail}", "")])
        lines += [[(f"  {text}", "")] for text in more]
    return lines
