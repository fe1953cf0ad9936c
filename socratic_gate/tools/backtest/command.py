from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import PolicyError
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.folders import with_folders
from socratic_gate.gate.layers import NoPolicy, from_each, sources_of
from socratic_gate.gate.results import Finding
from socratic_gate.options import ProgressBar
from socratic_gate.policy.sources import folders_in_worktree
from socratic_gate.report.common import told
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import Line, count_of, show
from socratic_gate.tools.backtest.replay import Backtest, backtest, together

_EXAMPLES = 3


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "span", nargs="?", default="HEAD", metavar="RANGE", help="A..B, or all the history of a revision"
    )
    options.add_folder(parser)
    options.add_floors(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    with Git() as git, ProgressBar() as progress:
        sources = sources_of(
            Objects(git), arguments.policy, arguments.with_policy, arguments.repository, may_be_tracked=True
        )
        layers, broken = from_each(sources, lambda source: [source.as_edited()])
        in_folders: list[PolicyError] = []
        layers = with_folders(layers, Objects(git), lambda: folders_in_worktree(git), in_folders)
        result = together([backtest(git, layer.policy, arguments.span, progress) for layer in layers])
    if arguments.format == "json":
        write_json(result.to_dict(), sys.stdout)
    else:
        show(backtest_lines(result), sys.stdout)
    if broken and not isinstance(broken, NoPolicy):
        raise broken
    if in_folders:
        raise in_folders[0]
    return 0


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
