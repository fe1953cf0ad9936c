from __future__ import annotations

from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.ranges import commits_in
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import Line
from socratic_gate.tools.records.receipts import NOTES, Verification, notes_in, verify_receipt
from socratic_gate.version import __version__

_SHOWN = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("span", nargs="?", metavar="RANGE", help="A..B or one commit (default: all of HEAD's history)")
    parser.add_argument("--require", action="store_true", help="a commit with no receipt fails too")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    with Git() as git:
        commits, notes = commits_in(Objects(git), arguments.span or "HEAD"), notes_in(git)
        commits = commits[-1:] if arguments.span and ".." not in arguments.span else commits
        found = {
            commit: verify_receipt(git, commit, git.run("cat-file", "blob", notes[commit]))
            for commit in commits
            if commit in notes
        }
    missing = [commit for commit in commits if commit not in notes]
    if not found and not (arguments.require and missing):
        raise GateError("none of these commits has a receipt", f"fetch them with `git fetch origin {NOTES}:{NOTES}`")
    verified = sum(not each.problem for each in found.values())
    ok = verified == len(found) and not (arguments.require and missing)
    lines = [line for each in found.items() for line in _lines(*each)]
    lines += _missing_lines(missing) if arguments.require else []
    lines.append([(f"{verified} of {len(found)} receipts verified; commits without one: {len(missing)}", "bold")])
    rows = [_row(*each) for each in found.items()]
    write_answer(arguments.format, {"verified": ok, "receipts": rows, "missing": missing}, lines)
    return int(not ok)


def _missing_lines(commits: list[str]) -> list[Line]:
    lines: list[Line] = [[("MISSING  ", "bold red"), (f"{each[:10]} has no receipt", "")] for each in commits[-_SHOWN:]]
    if len(commits) > _SHOWN:
        lines.insert(0, [(f"{len(commits) - _SHOWN:,} earlier commits have none either", "")])
    return lines


def _row(commit: str, found: Verification) -> dict[str, object]:
    return {
        "commit": commit,
        "verified": not found.problem,
        "problem": found.problem or None,
        **{key: (found.again or {}).get(key) for key in ("verdict", "at", "policy", "waivers", "evidence")},
        "program": found.program,
        "unconfirmed": found.unconfirmed,
    }


def _lines(commit: str, found: Verification) -> list[Line]:
    details = [f"made by socratic-gate {found.program}"] if found.program not in (None, __version__) else []
    if found.unconfirmed:
        parts = ", ".join("policy hash" if part == "policy" else part for part in found.unconfirmed)
        details.append(f"not confirmed: its {parts}; what is shown is as {__version__} finds it")
    if again := found.again:
        said = f"{commit[:10]} {again['verdict']} at {again['at']}, by the policy {again['policy']['hash'][:10]}"
        first: Line = [("verified ", "green"), (said, "")]
        details += [f"{each['rule']}: {each['excuse']}" for each in again["waivers"]]
    else:
        first = [("FAILED   ", "bold red"), (f"{commit[:10]} {found.problem}", "")]
    return [first, *([(f"  {detail}", "")] for detail in details)]
