from __future__ import annotations

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.check import open_run
from socratic_gate.gate.runs import Options
from socratic_gate.gate.subjects.selection import path_in
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.sources import FolderSource, is_policy_file, is_test_file
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import Line, clipped, count_of, say, show
from socratic_gate.tools.propose.drafting import ProposedRule, propose
from socratic_gate.tools.propose.trial import BriefFinding, Tally, Trial, TriedRule, guide, try_rules


def configure(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("wish", nargs="?", metavar="RULE", help="a rule in plain words, for the judge's model to draft")
    what.add_argument("--guide", action="store_true", help="print all that an agent needs to write rules")
    what.add_argument("--try", dest="draft", metavar="FILE", help="try the draft rules in this file, and write nothing")
    parser.add_argument("--yes", action="store_true", help="write a rule that holds up, without asking")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    as_text = arguments.format == "text"
    if arguments.wish is not None:
        return _draft_with_judge(arguments.wish, arguments.yes, as_text)
    if arguments.yes:
        raise GateError("--yes goes with a rule in plain words", "--guide and --try write nothing")
    trial = None if arguments.guide else _try_file(arguments.draft)
    if not as_text:
        write_json(trial.to_dict() if trial else {"version": 1, "guide": guide()}, sys.stdout)
    elif trial:
        show(_trial_lines(trial), sys.stdout)
    else:
        say(*guide().splitlines())
    return int(trial is not None and not trial.is_sound)


def _try_file(path: str) -> Trial:
    if is_test_file(path):
        raise GateError(f"{path} holds tests", "give the file of rules beside it, and they are run too")
    tests = Path(f"{os.path.splitext(path)[0]}.test.yaml")
    with Git() as git:
        name = path
        with suppress(GateError):
            name = path_in(git, path)
        draft = PolicyFile(name if is_policy_file(name) else f"{name}.yaml", Path(path).read_bytes())
        return try_rules(git, draft, PolicyFile(str(tests), tests.read_bytes()) if tests.is_file() else None)


def _trial_lines(trial: Trial) -> list[Line]:
    lines: list[Line] = []
    for rule in trial.rules:
        tallies = [("today", "file", rule["today"]), ("history", "commit", rule["history"])]
        finds = any(tally and tally["findings"] for _, _, tally in tallies)
        if rule["pack"] and not (finds or rule["errors"] or rule["warnings"] or rule["bad"] or rule["good"]):
            continue
        subject = (
            f"is for each {rule['each']}" if rule["covers"] is None else f"covers {count_of(rule['covers'], 'file')}"
        )
        lines.append([(rule["rule"], "bold"), (f" {subject}; examples: {rule['bad']} bad, {rule['good']} good", "")])
        for label, noun, tally in tallies:
            if tally:
                rest = "; the rest were not tried" if label == "today" and tally["tried"] != rule["covers"] else ""
                lines.append([(f"  {label}: {_outcome(rule, tally, noun)}{rest}", "")])
                lines += [[(f"    {_place(each)}: {each['message']}", "dim")] for each in tally["findings"]]
        if rule["each"] not in ("tool", "push") and not (rule["today"] or rule["history"]) and rule["covers"] != 0:
            lines.append([("  not tried: neither today's files nor history hold what it reads", "")])
        lines += [[("  error: ", "bold red"), (text, "")] for text in rule["errors"]]
        lines += [[("  warning: ", "bold yellow"), (text, "")] for text in rule["warnings"]]
    for pack in dict.fromkeys(rule["pack"] for rule in trial.rules if rule["pack"]):
        own = [rule for rule in trial.rules if rule["pack"] == pack]
        off = f"turn off any that nobody asked for, as in `severity: {{{own[-1]['rule']}: off}}`"
        lines.append([(pack, "bold"), (f" has {count_of(len(own), 'rule')}; {off}", "")])
        lines += [[(f"  {rule['rule']} ({rule['severity']}): {rule['about']}", "")] for rule in own]
    errors, warnings = (sum(len(rule[key]) for rule in trial.rules) for key in ("errors", "warnings"))
    total = f"{count_of(len(trial.rules), 'rule')} tried: {count_of(errors, 'error')}, {count_of(warnings, 'warning')}"
    return [*lines, [(total, "bold")]]


def _place(finding: BriefFinding) -> str:
    place = ":".join(str(part) for part in (finding["path"], finding["line"]) if part) if finding["path"] else ""
    commit = finding["commit"] and f"{finding['commit'][:10]} {clipped(finding['subject'] or '', 60)}"
    return ": ".join(filter(None, (commit, place)))


def _outcome(rule: TriedRule, tally: Tally, noun: str) -> str:
    fails = "fails on" if tally is rule["today"] else "would have blocked"
    if tally is rule["history"] and rule["severity"] not in ("block", "confirm"):
        fails = "would have spoken on"
    counts = ((fails, tally["fail"]), ("is unknown on", tally["unknown"]))
    said = " and ".join(f"{verb} {count_of(count, noun)}" for verb, count in counts if count)
    return f"{said} of {tally['tried']:,}" if said else f"finds nothing in {count_of(tally['tried'], noun)}"


def _draft_with_judge(wish: str, is_agreed: bool, as_text: bool) -> int:
    with Git() as git:
        source = FolderSource(git.top)
        proposal, refusals = _ask_model(git, source, wish)
    if as_text:
        show(_lines(proposal, refusals), sys.stdout)
    written = []
    if proposal and (is_agreed or (as_text and _agreed())):
        written = _write(git.top, source.paths[0].partition("/")[0], proposal)
    if as_text:
        say(f"wrote {' and '.join(written)}" if written else "nothing was written")
    else:
        result = {"version": 1, "accepted": proposal is not None, "refusals": refusals, "written": written}
        if proposal:
            result.update(rule=proposal.rule, policy=proposal.policy_text, tests=proposal.tests_text)
            result["backtest"] = proposal.trial.history.to_dict() if proposal.trial.history.commits else None
        write_json(result, sys.stdout)
    return int(proposal is None)


def _ask_model(git: Git, source: FolderSource, wish: str) -> tuple[ProposedRule | None, list[list[str]]]:
    with open_run(git, "worktree", None, Options()) as gate_run, closing(gate_run.loaded_parts[-1].shared) as shared:
        if not shared.settings.judge:
            raise GateError(
                "propose needs a model, and this policy names none",
                "add `judge` to it and trust it, or give your own agent `socratic-gate propose --guide`",
            )
        try:
            return propose(git, shared.outside.model, source, wish)
        except Unknown as unknown:
            raise GateError(unknown.reason, unknown.remedy) from None


def _lines(proposal: ProposedRule | None, refusals: list[list[str]]) -> list[Line]:
    lines: list[Line] = []
    for number, problems in enumerate(refusals, 1):
        lines += [[(f"draft {number} was refused:", "bold yellow")], *([(f"  {text}", "")] for text in problems[:8])]
    if proposal is None:
        return lines
    for title, text in (("the rule", proposal.policy_text), ("its tests, which pass", proposal.tests_text)):
        lines += [[(f"{title}:", "bold")], *([(f"  {row}", "")] for row in text.split("\n"))] if text else []
    return lines + _trial_lines(proposal.trial)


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
    files = {path: text for path, text in zip(paths, (proposal.policy_text, proposal.tests_text), strict=True) if text}
    for path, text in files.items():
        replace_file(os.path.join(top, path), text.encode())
    return list(files)
