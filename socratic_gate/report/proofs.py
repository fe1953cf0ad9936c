"""The results of lint, diff and prove, for people."""

from __future__ import annotations

from typing import Any

from socratic_gate.policy.values import quote
from socratic_gate.report.lines import Line
from socratic_gate.report.markdown import escaped

Data = dict[str, Any]

_STYLES = {
    "weaker": "bold red",
    "incomparable": "bold red",
    "removed": "bold red",
    "stricter": "green",
    "added": "green",
}
_WORDS = ("absent", "unknown", "of another type", "any other text")
_CAVEAT = "this takes the facts to be independent, so no real change may have them all"


def _case(witness: Data) -> list[str]:
    facts = [f"{text} is {value if value in _WORDS else quote(value)}" for text, value in witness["facts"].items()]
    return (facts or ["any change at all"]) + [f"({_CAVEAT})"] * witness["assumes_independence"]


def _described(change: Data) -> list[str]:
    lines = [change["reason"]] * bool(change["reason"])
    if change["witness"]:
        lines.append("now stopped:" if change["relation"] == "stricter" else "now gets through:")
        lines += [f"  {fact}" for fact in _case(change["witness"])]
    return lines


def _verdict(result: Data) -> str:
    same = sum(change["relation"] == "equivalent" for change in result["changes"])
    return f"the policy is {'weakened' if result['weakened'] else 'not weakened'}; {same} rule{'s are' if same != 1 else ' is'} equivalent"


def diff_lines(result: Data) -> list[Line]:
    lines: list[Line] = []
    for change in (each for each in result["changes"] if each["relation"] != "equivalent"):
        lines.append([(change["relation"], _STYLES[change["relation"]]), (f" {change['rule']}", "bold")])
        lines += [[(f"  {text}", "")] for text in _described(change)]
    return [*lines, [(_verdict(result), "bold red" if result["weakened"] else "bold green")]]


def diff_markdown(result: Data) -> str:
    rows = []
    for change in [each for each in result["changes"] if each["relation"] != "equivalent"][:100]:
        rows.append(f"- **{change['relation']}** {escaped(change['rule'])}")
        rows += [
            f"{'  ' * (1 + text.startswith(' '))}- {escaped(text.strip()[:200])}" for text in _described(change)[:8]
        ]
    return f"\n## This change edits the policy\n\n{_verdict(result).capitalize()}.\n\n" + "".join(
        f"{row}\n" for row in rows
    )


def lint_lines(problems: list[Data]) -> list[Line]:
    lines: list[Line] = []
    for problem in problems:
        style = "yellow" if problem["level"] == "warning" else "cyan"
        about = f"{problem['rule']}: " if problem["rule"] else ""
        lines.append(
            [(f"{problem['level']}[{problem['kind']}]", f"bold {style}"), (f": {about}{problem['message']}", "")]
        )
        lines.append([(" --> ", "blue"), (problem["at"], "")])
    warnings = sum(problem["level"] == "warning" for problem in problems)
    return [*lines, [(f"{warnings or 'no'} warning{'s' * (warnings != 1)}", "bold")]]


def proof_lines(results: list[Data]) -> list[Line]:
    lines: list[Line] = []
    for result in results:
        name: Line = [(f" {result['invariant']}", "bold"), (f" (each {result['each']})", "")]
        if result["outcome"] == "proved":
            lines.append(
                [("proved", "bold green"), *name, (f": from {', '.join(result['premises']) or 'logic alone'}", "")]
            )
        elif result["outcome"] == "refused":
            lines.append(
                [("refused", "bold red"), *name, (": past the limit of 1,000,000 nodes in a decision diagram", "")]
            )
        else:
            lines.append(
                [("not proved", "bold red"), *name, (": a counterexample passes every rule, yet breaks it", "")]
            )
            lines += [[(f"  {fact}", "")] for fact in _case(result["counterexample"])]
    return lines
