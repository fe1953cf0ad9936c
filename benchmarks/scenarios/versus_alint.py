"""Six rules on a monorepo of 20 files for each two records, against alint."""

import itertools
import json
import random
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import records
from measure import Command
from workshop import Comparison, Workshop, policy

_LICENCE = "// SPDX-License-Identifier: MIT\n"


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    if not (program := shutil.which("alint")):
        print("alint is not on PATH, so its rows are left out", file=sys.stderr)
        return
    repo, packages = shop.folder / "monorepo", shop.count // 2
    _build(repo, packages)
    rounds = itertools.count()

    def edit() -> None:
        line = f"export const round = {next(rounds)};\n"
        edits = {f"packages/p{n}/src/{records.WORDS[0]}.ts": _LICENCE + line for n in records.staged_numbers(packages)}
        records.write(repo, edits)
        records.git(repo, "add", *edits)

    edit()
    alint, files = Command("alint check", [program, "check"], repo), f"{packages * 20:,} files"
    yield Comparison(f"Five staged among {files}", shop.check(repo), alint)
    yield Comparison(f"`check --all`, {files}, no cache", shop.check(repo, "--all", cold=True), alint, 2.5, 100)
    again = shop.check(repo, "--all")._replace(before=edit)
    yield Comparison("The same again, after five files changed", again, alint, 0.5, 100)


def _build(repo: Path, packages: int) -> None:
    repo.mkdir()
    records.git(repo, "init", "--quiet", "--initial-branch", "main")
    records.write(repo, {".socratic-gate/policy.yaml": policy("monorepo"), ".alint.yml": policy("monorepo.alint")})
    for number in range(packages):
        records.write(repo, {f"packages/p{number}/{path}": text for path, text in _package(number).items()})
    # Straight into one pack, as a clone's objects are.
    records.git(repo, "-c", "core.bigFileThreshold=1", "add", ".")
    records.git(repo, "commit", "--quiet", "-m", "Add the packages")
    records.git(repo, "repack", "-d", "-q")


def _package(number: int) -> dict[str, str]:
    chance = random.Random(number)
    needs = {word: f"^{chance.randint(1, 9)}.0.0" for word in chance.sample(records.WORDS, 6)}
    manifest = {"name": f"@acme/p{number}", "version": "1.0.0", "license": "MIT", "dependencies": needs}
    files = {
        "package.json": json.dumps(manifest, indent=2) + "\n",
        "README.md": f"# Package {number}\n\n{' '.join(chance.choices(records.WORDS, k=60))}\n",
    }
    for module in records.WORDS[:18]:
        names = chance.choices(records.WORDS, k=30)
        lines = [f"export function {name}{n}() {{ return {module}.get({number}); }}\n" for n, name in enumerate(names)]
        files[f"src/{module}.ts"] = _LICENCE + "".join(lines)
    return files
