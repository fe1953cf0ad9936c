from __future__ import annotations

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from itertools import count

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.git.history import resolve
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.check import open_run
from socratic_gate.gate.runs import Options
from socratic_gate.policy.sources import FolderSource
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import Line, say, show
from socratic_gate.tools.backtest.command import backtest_lines
from socratic_gate.tools.backtest.replay import backtest, recent_span
from socratic_gate.tools.propose.drafting import ProposedRule, propose


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("wish", metavar="RULE", help="the rule, in plain words")
    parser.add_argument("--yes", action="store_true", help="write a rule that holds up, without asking")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    with Git() as git:
        source = FolderSource(git.top)
        proposal, refusals = _ask_model(git, source, arguments.wish)
        replayed = None
        if proposal and resolve(git, "HEAD") and not git.is_shallow:
            replayed = backtest(git, proposal.policy, recent_span(git), only=proposal.rule)
    as_text = arguments.format == "text"
    if as_text:
        show(_lines(proposal, refusals) + (backtest_lines(replayed) if replayed else []), sys.stdout)
    written = []
    if proposal and (arguments.yes or (as_text and _agreed())):
        written = _write(git.top, source.paths[0].partition("/")[0], proposal)
    if as_text:
        say(f"wrote {' and '.join(written)}" if written else "nothing was written")
    else:
        result = {"version": 1, "accepted": proposal is not None, "refusals": refusals, "written": written}
        if proposal:
            result.update(rule=proposal.rule, policy=proposal.policy_text, tests=proposal.tests_text)
            result["backtest"] = replayed.to_dict() if replayed else None
        write_json(result, sys.stdout)
    return int(proposal is None)


def _ask_model(git: Git, source: FolderSource, wish: str) -> tuple[ProposedRule | None, list[list[str]]]:
    with open_run(git, "worktree", None, Options()) as gate_run, closing(gate_run.loaded_parts[-1].shared) as shared:
        if not shared.settings.judge:
            raise GateError("propose needs a model, and this policy names none", "add `judge` to it, and trust it")
        try:
            return propose(shared.outside.model, source, wish, shared.now.when.date())
        except Unknown as unknown:
            raise GateError(unknown.reason, unknown.remedy) from None


def _lines(proposal: ProposedRule | None, refusals: list[list[str]]) -> list[Line]:
    lines: list[Line] = []
    for number, problems in enumerate(refusals, 1):
        lines += [[(f"draft {number} was refused:", "bold yellow")], *([(f"  {text}", "")] for text in problems[:8])]
    if proposal is None:
        return lines
    for title, text in (("the rule", proposal.policy_text), ("its tests, which pass", proposal.tests_text)):
        lines += [[(f"{title}:", "bold")], *([(f"  {row}", "")] for row in text.split("\n"))]
    return lines


def _agreed() -> bool:
    say("1. yes: write the rule and its tests", "2. no: write nothing")
    try:
        return options.yes_or_no(input("> ")) is True
    except EOFError:
        say()
        return False


def _write(top: str, folder: str, proposal: ProposedRule) -> list[str]:
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", proposal.rule).strip("-")[:60] or "rule"
    names = (f"{folder}/{stem}-{n}" if n > 1 else f"{folder}/{stem}" for n in count(1))
    pairs = ([f"{name}.yaml", f"{name}.test.yaml"] for name in names)
    paths = next(pair for pair in pairs if not any(os.path.lexists(os.path.join(top, path)) for path in pair))
    for path, text in zip(paths, (proposal.policy_text, proposal.tests_text), strict=True):
        replace_file(os.path.join(top, path), text.encode())
    return paths
