from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial
from textwrap import wrap

from socratic_gate import options
from socratic_gate.evidence.git.repository import Git
from socratic_gate.options import ProgressBar
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import first_three, say
from socratic_gate.tools.init.draft import Question
from socratic_gate.tools.init.first_policy import FirstPolicy, write_first_policy
from socratic_gate.tools.init.history import HistoryTally

_NEXT = {
    "socratic-gate install": "turn on the git hooks",
    "socratic-gate backtest": "see each finding, on all of history",
    "git add .socratic-gate": "then commit it, so that push and CI use it too",
}
_WIDTH = 100


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="ask nothing, and take the likelier answers")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    asks = not arguments.yes and arguments.format == "text" and sys.stdin.isatty() and sys.stdout.isatty()
    with Git() as git, ProgressBar(also_piped=True) as progress:
        result = write_first_policy(git, partial(_prompt, progress) if asks else None, progress)
    if arguments.format == "json":
        write_json({"version": 1, **result, "next": list(_NEXT)}, sys.stdout)
    else:
        say(*_lines(result))
    return 0


def _prompt(progress: ProgressBar, n: int, total: int, question: Question) -> bool:
    progress.hide()
    say(f"{n}/{total} {question.text}")
    while True:
        try:
            answer = input(f"  1. yes   2. no   [{1 if question.default else 2}] > ").strip()
        except EOFError:
            say()
            return question.default
        if (meant := options.yes_or_no(answer) if answer else question.default) is not None:
            return meant


def _lines(result: FirstPolicy) -> Iterator[str]:
    yield f"wrote {result['path']}, with {len(result['rules'])} rules that today's files pass"
    if result["schema"] in result["written"]:
        yield f"wrote {result['schema']}, from which an editor completes the policy's keys"
    yield from ("", "found:")
    if result["merge"]:
        yield "  merge: squash: pull requests land as one commit, so it is their titles that are checked"
    for use in result["packs"]:
        yield f"  {use['pack']}: {use['reason']}"
    for doctype in result["documents"]:
        links = [name for name, field in doctype["fields"].items() if "refers_to" in field]
        facts = [f"{doctype['files']:,} in {doctype['paths'][0]}"]
        facts += [f"{doctype['stubs']:,} of them stubs"] if doctype["stubs"] else []
        facts += [f"identified by {doctype['id']}"] if "id" in doctype else []
        facts += [f"a lifecycle for {doctype['lifecycle']['field']}"] if "lifecycle" in doctype else []
        facts += [f"references in {', '.join(links)}"] if links else []
        yield f"  {doctype['type']} documents: {'; '.join(facts)}"
    yield from _section("carried over", result["carried_over"])
    yield from _section("could not carry over", result["not_carried_over"])
    yield from _section("looked for, and did not find", wrap("; ".join(result["not_found"]), _WIDTH))
    yield from _history_lines(result["history"], {each["rule"] for each in result["lowered"]})
    advice = [each for each in result["lowered"] if each["rule"] not in result["history"]["rules"]]
    yield from _section(
        "only advice", [f"{each['rule']}: {each['reason']}" for each in advice if each["severity"] == "advise"]
    )
    if result["stragglers"] or result["notes"]:
        yield ""
    if stragglers := result["stragglers"]:
        yield f"excused as they stand: {first_three(stragglers)} (see `socratic-gate check --all`)"
    yield from (f"note: {note}" for note in result["notes"])
    yield from ("", "next:")
    yield from (f"  {command:<24} # {about}" for command, about in _NEXT.items())


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", f"{title}:", *(f"  {line}" for line in lines)] if lines else []


def _history_lines(record: HistoryTally, lowered: set[str]) -> list[str]:
    if not record["changes"]:
        return ["", "there is no history to try it on"]
    lines = []
    rules = record["rules"]
    for id, rule in sorted(rules.items(), key=lambda item: -item[1]["blocked"]):
        if example := rule["example"]:
            outcome = ", so the team does not keep it: lowered to advice" if id in lowered else ""
            lines.append(f"{id}: {rule['blocked']} of {rule['tried']}, the latest {example[:10]}{outcome}")
    # The budget, or a partial clone, lets some rules be tried on fewer changes than others.
    for tried in sorted({rule["tried"] for rule in rules.values() if not rule["blocked"]}, reverse=True):
        ids = [id for id, rule in rules.items() if rule["tried"] == tried and not rule["blocked"]]
        label = f"blocked none of {tried}" if tried else "could not be tried"
        lines += wrap(f"{label}: {', '.join(ids)}", _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    changes = f"{record['changes']} changes" if record["changes"] > 1 else "change"
    return _section(f"tried on the last {changes}, of which the policy as written blocks {record['blocked']}", lines)
