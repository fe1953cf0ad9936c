from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate.errors import GateError
from socratic_gate.frontends import options
from socratic_gate.report.formats import write_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--policy", metavar="DIR", help="use the policy in this folder")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    from socratic_gate.analysis.proof.invariants import prove_invariants
    from socratic_gate.policy.sources import FolderSource, load_policy
    from socratic_gate.report.lines import show
    from socratic_gate.report.proofs import proof_lines

    results = prove_invariants(load_policy(FolderSource(options.project_root(), arguments.policy)))
    if not results:
        raise GateError("this policy has no `invariants` to prove")
    proved = all(result["outcome"] == "proved" for result in results)
    if arguments.format == "json":
        write_json({"version": 1, "proved": proved, "invariants": results}, sys.stdout)
    else:
        show(proof_lines(results), sys.stdout)
    return int(not proved)
