from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace

from socratic_gate.evidence.git import Git
from socratic_gate.frontends import installer, options
from socratic_gate.policy.sources import FOLDERS, FolderSource
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import visible

_SAID = {
    "installed": "installed {path}",
    "chained": "installed {path}; the hook that was there is kept, and runs first",
    "removed": "removed {path}",
    "restored": "restored the earlier {path}",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="act even on a hooks folder that may be shared")
    options.add_format(parser)


def tell(steps: list[installer.Step], format: str) -> None:
    if format == "json":
        write_json({"version": 1, "hooks": [step._asdict() for step in steps]}, sys.stdout)
        return
    for step in steps:
        print(_SAID[step.action].format(path=visible(step.path.removeprefix(os.getcwd() + os.sep))))
    if not steps:
        print("no socratic-gate hook is installed here")


def run(arguments: Namespace) -> int:
    with Git() as git:
        tell(installer.install(git, arguments.force), arguments.format)
        if git.has_worktree and not FolderSource(git.top).paths:
            print(f"note: there is no policy yet; write one in {FOLDERS[0]}/policy.yaml", file=sys.stderr)
    return 0
