"""The commit-msg hook with the conventional-commits pack, against commitlint on the same message."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import records
from measure import Command
from workshop import Comparison, Workshop

MESSAGES = [
    ("A good message", "fix(reader): close the file\n\nIt leaked when the reader stopped early.\n\nCloses #12\n", 0),
    ("A bad message", "Closed the file.\n", 1),
]


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    program = shutil.which("commitlint")
    modules = [folder for folder in Path(program).resolve().parents if folder.name == "node_modules"] if program else []
    presets = [path for folder in modules if (path := folder / "@commitlint/config-conventional/lib/index.js").exists()]
    if program is None or not presets:
        print("commitlint, with config-conventional, is not on PATH, so its rows are left out", file=sys.stderr)
        return
    repo = shop.folder / "messages"
    repo.mkdir()
    records.git(repo, "init", "--quiet", "--initial-branch", "main")
    settings = json.dumps({"extends": [str(presets[0])]})
    records.write(repo, {".socratic-gate/policy.yaml": "use: [conventional-commits]\n", ".commitlintrc.json": settings})
    records.git(repo, "add", ".")
    records.git(repo, "commit", "--quiet", "-m", "chore: add the policy")
    records.write(repo, {"reader.py": "pass\n"})
    records.git(repo, "add", ".")

    for number, (work, message, status) in enumerate(MESSAGES):
        path = f".git/MESSAGE_{number}"
        records.write(repo, {path: message})
        # Started as the installed hook starts it.
        hook = [sys.executable, "-P", "-E", "-m", "socratic_gate", "hook", "commit-msg", "--", path]
        baseline = Command("commitlint", [program, "--edit", path], repo, status)
        yield Comparison(f"{work}, in the commit-msg hook", Command("hook", hook, repo, status), baseline, 0.25)
