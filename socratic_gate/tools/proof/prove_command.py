from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.outgoing import masked_data
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import say


def configure(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--policy", action="once", metavar="DIR", help="use the policy in this folder")
    which.add_argument(
        "--cases", metavar="FILE.jsonl", help="decide these problems, a JSON line for each; - is standard input"
    )
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    return _prove_policy(arguments) if arguments.cases is None else _prove_cases(arguments.cases)


def _prove_cases(path: str) -> int:
    from socratic_gate.tools.entailment.problems import answers

    totals = {"correct": 0, "wrong": 0, "refused": 0}
    any_gold = False
    for fields, gold in answers(_read(path)):
        sys.stdout.write(json.dumps(masked_data(fields)) + "\n")
        any_gold = any_gold or gold is not None
        if fields["outcome"] == "refused":
            totals["refused"] += 1
        elif gold is not None:
            totals["correct" if fields["outcome"] == gold else "wrong"] += 1
    if any_gold:
        sys.stdout.flush()
        say(", ".join(f"{name}: {count}" for name, count in totals.items()), file=sys.stderr)
    return int(totals["wrong"] > 0)


def _read(path: str) -> bytes:
    if path == "-":
        return sys.stdin.buffer.read()
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as problem:
        raise GateError(f'cannot read --cases "{path}": {problem.strerror}') from None


def _prove_policy(arguments: Namespace) -> int:
    from socratic_gate.policy.loading import load_policy
    from socratic_gate.policy.sources import FolderSource
    from socratic_gate.tools.proof.invariants import proof_lines, prove_invariants

    results = prove_invariants(load_policy(FolderSource(options.project_root(), arguments.policy)))
    if not results:
        raise GateError("this policy has no `invariants` to prove")
    proved = all(result["outcome"] == "proved" for result in results)
    write_answer(arguments.format, {"proved": proved, "invariants": results}, proof_lines(results))
    return int(not proved)
