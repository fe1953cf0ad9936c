"""`backtest` against `git log -p`, on the clone of python/peps that PEPS_CLONE names."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Command
from workshop import POLICIES, Comparison, Workshop


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    if "PEPS_CLONE" not in os.environ:
        print("PEPS_CLONE is not set, so the backtest's rows are left out", file=sys.stderr)
        return
    clone = Path(os.environ["PEPS_CLONE"])
    log = Command("git log -p", ["git", "log", "-p"], clone)
    for work, policy in (
        ("`backtest` of a lifecycle", POLICIES / "pep-lifecycle.yaml"),
        ("`backtest` of all of examples/peps", POLICIES.parent.parent / "examples" / "peps"),
    ):
        argv = [sys.executable, "-P", "-E", "-m", "socratic_gate", "backtest", "--policy", str(policy)]
        yield Comparison(work, Command("backtest", argv, clone), log, 5, max_mebibytes=300)
