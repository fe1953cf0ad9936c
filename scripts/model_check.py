"""Compare the commit, push and CI gates with a slow, plain model of them, on generated histories.

python scripts/model_check.py --histories 5000
python scripts/model_check.py --seed 1234 --histories 1    # one history again

A history is made from its own number. Its batch shares a clone, so a fault that needs a warm cache may show again only
from the batch's first history.
"""

from __future__ import annotations

import argparse
import gc
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from model_trials import Disagreement, Trials

BATCH = 50
# One history in this many also goes through git and the installed hooks, which is slow.
THROUGH_HOOKS = 25
GIT_CONFIG = (
    "[user]\nname = Model\nemail = model@example.com\n"
    "[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n"
)


def run_batch(keep: Path, most_kept: int, is_quick: bool, seeds: range) -> tuple[Counter[str], list[Disagreement]]:
    with tempfile.TemporaryDirectory(prefix="model-check-") as folder:
        # The gates must not see the developer's git settings, or the hook or CI job that runs this.
        # Git is started hundreds of times for each history, and starts sooner with few variables and no locale.
        for name in os.environ.keys() - {"PATH", "HOME", "TMPDIR", "SYSTEMROOT"}:
            del os.environ[name]
        gc.set_threshold(200_000, 20, 100)
        Path(folder, "gitconfig").write_text(GIT_CONFIG)
        os.environ.update(GIT_CONFIG_GLOBAL=str(Path(folder, "gitconfig")), GIT_CONFIG_NOSYSTEM="1")
        trials = Trials(folder, keep, most_kept)
        for seed in seeds:
            trials.run(seed, seed % (THROUGH_HOOKS * (4 if is_quick else 1)) == 0, not is_quick, not is_quick)
        return trials.totals, trials.disagreements


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--histories", type=int, default=200, metavar="N", help="how many (default: 200)")
    parser.add_argument("--seed", type=int, default=0, help="the number of the first history (default: 0)")
    parser.add_argument("--processes", type=int, default=os.cpu_count(), metavar="N", help="default: one for each core")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for disagreements (default: a temporary folder)")
    parser.add_argument("--show", type=int, default=10, metavar="N", help="histories to show and keep (default: 10)")
    parser.add_argument("--quick", action="store_true", help="ask each question once, and of one gate in turn")
    arguments = parser.parse_args()
    if arguments.histories < 1 or arguments.processes < 1:
        parser.error("--histories and --processes must be at least 1")
    if arguments.keep and any(arguments.keep.glob("*")):
        parser.error(f"{arguments.keep} is not empty")
    keep = (arguments.keep or Path(tempfile.gettempdir(), f"model-disagreements-{os.getpid()}")).resolve()
    seeds = range(arguments.seed, arguments.seed + arguments.histories)
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]

    totals: Counter[str] = Counter()
    started, shown = time.monotonic(), 0
    with ProcessPoolExecutor(arguments.processes) as pool:
        for counted, disagreements in pool.map(partial(run_batch, keep, arguments.show, arguments.quick), batches):
            totals.update(counted)
            firsts = {each.seed: each for each in reversed(disagreements)}
            for seed in sorted(firsts)[: arguments.show - shown]:
                print(firsts[seed], flush=True)
                shown += 1
            print(f"{totals['histories']} of {len(seeds)} histories", file=sys.stderr, flush=True)
    for name in sorted(totals, key=lambda name: (not name.startswith("histories"), name)):
        print(f"{totals[name]:7,} {name}")
    print(f"{time.monotonic() - started:7,.0f} seconds")
    if keep.exists():
        print(f"Each folder in {keep} has the repositories, and a disagreement.txt with the command.")
    return int(totals["histories with a disagreement"] > 0)


if __name__ == "__main__":
    sys.exit(main())
