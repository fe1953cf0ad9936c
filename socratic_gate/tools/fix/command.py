from __future__ import annotations

import difflib
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git, to_bytes, to_text
from socratic_gate.gate.results import Finding, Report
from socratic_gate.gate.subjects.selection import path_in_repository
from socratic_gate.outgoing import visible
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import Line, columns, labelled, say, show
from socratic_gate.report.text import finding_lines, report_lines
from socratic_gate.structs import replace
from socratic_gate.tools.fix.fixer import Fixer


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only the findings in these files or folders")
    parser.add_argument("--all", action="store_true", help="mend old faults too, in every file")
    parser.add_argument("--rule", action="append", metavar="ID", help="only this rule, or glob of ids; may be repeated")
    parser.add_argument("--diff", action="store_true", help="print the patch, and write nothing")
    parser.add_argument("--stage", action="store_true", help="mend the index too, and stage nothing else")
    options.add_policy(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    if arguments.diff and (arguments.stage or arguments.format != "text"):
        other = "--stage" if arguments.stage else "--format"
        raise GateError(f"--diff does not go with {other}", "it only prints the patch for the working tree")
    is_asking = sys.stdin.isatty() and sys.stdout.isatty() and not arguments.diff and arguments.format == "text"
    with Git() as git:
        paths = [path_in_repository(git, each) for each in arguments.paths]
        fixer = Fixer(git, replace(options.options_of(arguments), paths=paths), arguments.rule or (), arguments.all)
        fixer.mend_worktree(_ask if is_asking else None)
        if arguments.stage:
            fixer.mend_index()
        if not arguments.diff:
            fixer.save()
        report = fixer.check()
    if arguments.diff:
        _print_patch(fixer)
    elif arguments.format == "json":
        write_json({**report.to_dict(), "fixed": [each._asdict() for each in fixer.made]}, sys.stdout)
    else:
        show(_lines(fixer, report), sys.stdout)
    return int(report.blocked)


def _ask(finding: Finding, labels: Sequence[str]) -> int | None:
    """Raises EOFError once the person has had enough."""
    lines = finding_lines(finding._replace(fixes=()), columns(sys.stdout), "commit")[:-1]
    show([*lines, *([(f"  {n}. ", "bold"), (label, "green")] for n, label in enumerate(labels, 1))], sys.stdout)
    numbers = [str(n) for n in range(1, len(labels) + 1)]
    while True:
        answer = input("Type a number, Enter to skip, or q to skip the rest: ").strip().lower()
        if answer in ("", "q", *numbers):
            say()
            if answer == "q":
                raise EOFError
            return numbers.index(answer) if answer else None


def _lines(fixer: Fixer, report: Report) -> list[Line]:
    lines: list[Line] = [
        [(f"fixed[{rule}]", "bold green"), (f": {path}: {label}", "")] for rule, path, label in fixer.made
    ]
    return [*(lines or [[(_nothing(fixer), "")]]), [], *report_lines(report, width=columns(sys.stdout))]


def _nothing(fixer: Fixer) -> str:
    where = "" if fixer.old_faults_too else " in this change (--all mends old faults too)"
    return f"there is no safe fix to make{where}"


def _print_patch(fixer: Fixer) -> None:
    found = fixer.disk.found
    whole = b"".join(_patch(path, found[path], file.content if file else None) for path, file in fixer.files.items())
    if sys.stdout.isatty():
        colours = {"+": "green", "-": "red", "@": "cyan"}
        rows = to_text(whole).replace("\r\n", "\n").split("\n")[:-1]
        show([[(row, colours.get(row[:1], ""))] for row in rows], sys.stdout, with_secrets=True)
    else:
        sys.stdout.buffer.write(whole)
    notes = fixer.notes if whole else [_nothing(fixer), *fixer.notes]
    show([line for note in notes for line in labelled("note: ", visible(note), columns(sys.stderr))], sys.stderr)


def _patch(path: str, old: bytes | None, new: bytes | None) -> bytes:
    was = _quoted_path("/dev/null" if old is None else f"a/{path}")
    now = _quoted_path("/dev/null" if new is None else f"b/{path}")
    lines = difflib.diff_bytes(difflib.unified_diff, _git_lines(old or b""), _git_lines(new or b""), was, now)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _git_lines(content: bytes) -> list[bytes]:
    # To git, a lone CR ends no line.
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def _quoted_path(path: str) -> bytes:
    raw = to_bytes(path)
    escaped = re.sub(rb'[\0-\x1f"\\\x7f]', lambda found: b"\\%03o" % found[0][0], raw)
    if escaped != raw:
        return b'"%s"' % escaped
    # Git ends a name that holds a space with a tab.
    return raw + b"\t" if b" " in raw else raw
