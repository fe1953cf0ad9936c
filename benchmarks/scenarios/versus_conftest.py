"""The ten checks against conftest, which is given the headers ready cut and does not run git."""

import shutil
import sys
from collections.abc import Iterator

import records
from measure import Command
from workshop import POLICIES, Comparison, Workshop, policy


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    program = shutil.which("conftest")
    if program is None:
        print("conftest is not on PATH, so its rows are left out", file=sys.stderr)
        return
    folder = shop.folder / "headers"
    for number in range(shop.count):
        records.write(folder, {f"{number}.yaml": records.header(number)})
    test = [program, "test", "--policy", str(POLICIES / "ten-checks.rego")]
    five = [f"{number}.yaml" for number in records.staged_numbers(shop.count)]

    repo = shop.repo(policy("ten-checks"))
    yield Comparison("Five staged, warm", shop.check(repo), Command("conftest", [*test, *five], folder))
    everything = Command("conftest", [*test, "."], folder)
    yield Comparison("`check --all`, cold", shop.check(repo, "--all", cold=True), everything, 0.5)
