"""The difference between two policies, for people."""

from __future__ import annotations

from socratic_gate.report.lines import Line, count_of
from socratic_gate.report.markup import escape_markdown
from socratic_gate.tools.proof.diff import WEAKENING, Difference, PolicyDiff
from socratic_gate.tools.proof.space import witness_lines

_MAX_RULES = 100
_MAX_LINES = 12


def _described(change: Difference) -> list[tuple[int, str]]:
    """Each line with its depth of indent."""
    lines = [(1, change["reason"])] if change["reason"] else []
    if change["witness"]:
        lines.append((1, "now stopped:" if change["relation"] == "stricter" else "now gets through:"))
        lines += [(2, fact) for fact in witness_lines(change["witness"])]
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


def diff_lines(result: PolicyDiff) -> list[Line]:
    lines: list[Line] = []
    for change in _differing(result):
        style = "bold red" if change["relation"] in WEAKENING else "green"
        lines.append([(change["relation"], style), (f" {change['rule']}", "bold")])
        lines += [[("  " * depth + text, "")] for depth, text in _described(change)]
    return [*lines, [(_verdict(result), "bold red" if result["weakened"] else "bold green")]]


def diff_markdown(result: PolicyDiff) -> str:
    changes, rows = _differing(result), []
    for change in changes[:_MAX_RULES]:
        rows.append(f"- **{change['relation']}** {escape_markdown(change['rule'])}\n")
        for depth, text in _described(change)[:_MAX_LINES]:
            rows.append(f"{'  ' * depth}- {escape_markdown(text.strip()[:200])}\n")
    if len(changes) > _MAX_RULES:
        rows.append(f"\nAnd {len(changes) - _MAX_RULES:,} more, which `socratic-gate diff` lists.\n")
    return f"\n## This change edits the policy\n\n{_verdict(result).capitalize()}.\n\n{''.join(rows)}"
