from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.history import commit_named
from socratic_gate.evidence.git.repository import Git
from socratic_gate.policy.load.files import MAX_BYTES, PolicyFile
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import columns
from socratic_gate.report.text import report_lines
from socratic_gate.tools.records.inferences import FIELDS, record_step
from socratic_gate.tools.records.receipts import NOTES, keep_receipt, make_receipt


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--receipt", nargs="?", const="HEAD", metavar="COMMIT", help="keep this commit's verdict")
    parser.add_argument("--force", action="store_true", help="replace the commit's earlier receipt")
    step = parser.add_argument_group("an inference step")
    step.add_argument("file", nargs="?", metavar="FILE", help="the step as YAML or JSON; - for standard input")
    step.add_argument("--id", help="a new name for the step, which also names its file")
    step.add_argument("--premise", dest="premises", action="append", metavar="PATH|ID", help="may be repeated")
    step.add_argument("--conclusion", metavar="PATH", help="the file that states it")
    step.add_argument("--operator", help="deductive, inductive, abductive or heuristic")
    step.add_argument("--confidence", type=float, help="0 to 1")
    step.add_argument("--justification", metavar="TEXT", help="why it follows")
    step.add_argument(
        "--alternative", dest="alternatives_considered", action="append", metavar="TEXT", help="may be repeated"
    )
    step.add_argument("--superseded-by", metavar="ID", help="the step that replaces it")
    options.add_policy(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    given = {name: value for name in FIELDS if (value := getattr(arguments, name)) is not None}
    if (arguments.receipt is None) == (not given and arguments.file is None):
        raise GateError("give either --receipt or a step", "see `socratic-gate record --help`")
    with Git() as git:
        return _step(git, arguments, given) if arguments.receipt is None else _receipt(git, arguments)


def _receipt(git: Git, arguments: Namespace) -> int:
    commit = commit_named(git, arguments.receipt)
    if arguments.policy:
        raise GateError("a receipt is made by the policy in the history, so that it can be verified from there")
    receipt = make_receipt(git, commit, options.options_of(arguments).now)
    keep_receipt(git, receipt, arguments.force)
    said = f"kept the verdict on {commit[:10]} ({receipt['verdict']}); share it with `git push origin {NOTES}`"
    write_answer(arguments.format, receipt, [said])
    return 0


def _read_step(path: str) -> dict[str, object]:
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as stream:
        root = PolicyFile(path, stream.read(MAX_BYTES + 1)).read(is_policy=False)
    if root is None or not isinstance(root.value, dict):
        raise GateError(f"{path} must hold one step, as a mapping of its fields")
    return dict(root.natural())


def _step(git: Git, arguments: Namespace, given: dict[str, object]) -> int:
    step = {**(_read_step(arguments.file) if arguments.file else {}), **given}
    path, report = record_step(git, step, options.options_of(arguments))
    lines = report_lines(report, width=columns(sys.stdout)) if report.findings else []
    data = {"path": path, "written": not report.blocked, "report": report.to_dict()}
    write_answer(arguments.format, data, [*lines, "nothing was written" if report.blocked else f"wrote {path}"])
    return int(report.blocked)
