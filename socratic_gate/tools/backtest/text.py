"""A backtest, for people."""

from __future__ import annotations

from socratic_gate.gate.results import Finding
from socratic_gate.report.common import told
from socratic_gate.report.lines import Line, count_of
from socratic_gate.tools.backtest.replay import Backtest

_EXAMPLES = 3


def backtest_lines(result: Backtest) -> list[Line]:
    by_rule: dict[str, list[Finding]] = {}
    for finding in result.findings:
        by_rule.setdefault(finding.rule, []).append(finding)
    lines: list[Line] = []
    for rule in sorted(by_rule, key=lambda rule: -sum(result.rules[rule].values())):
        counts, examples = result.rules[rule], {each.commit or "": each for each in by_rule[rule]}
        blocks = len({each.commit for each in by_rule[rule] if each.blocking})
        said = f"would have blocked {_commits(blocks)}" if blocks else f"would have spoken on {_commits(len(examples))}"
        unknown = f" ({counts['unknown']:,} as unknown)" if counts["unknown"] else ""
        lines.append([(rule, "bold"), (f" {said}{unknown}", "")])
        for commit, finding in reversed(list(examples.items())[-_EXAMPLES:]):
            lines.append([(f"  {commit[:10]} ", "yellow"), ((finding.subject or "")[:80], "")])
            place = f"{finding.path}: " if finding.path else ""
            lines.append([(f"{' ' * 13}{place}{next(iter(told(finding)), finding.message)}", "dim")])
        lines.append([])
    for rule, count in result.not_in_history.items():
        lines.append([(rule, "bold"), (f" cannot be judged on {_commits(count)}: history does not hold its facts", "")])
    quiet = len(result.rules.keys() - by_rule.keys() - result.not_in_history.keys())
    total = f"{result.blocked:,} of {_commits(result.commits)} would have been blocked"
    return [*lines, [(total, "bold"), (f"; {quiet} of {len(result.rules)} rules found nothing", "")]]


def _commits(count: int) -> str:
    return count_of(count, "commit")
