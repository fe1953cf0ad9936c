from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, suppress

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.history import resolve
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.layers import cache_of, stored_source
from socratic_gate.policy.sources import FOLDERS, FolderSource
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import show
from socratic_gate.tools.proof.diff import Side, diff
from socratic_gate.tools.proof.diff_text import diff_lines, diff_markdown


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", help="a revision or a folder")
    parser.add_argument("new", metavar="B", nargs="?", help="a revision or a folder (default: the working tree)")
    options.add_format(parser, ("text", "json", "markdown"))


def run(arguments: Namespace) -> int:
    old, new = _side(arguments.old), _side(arguments.new)
    if not old.policy.hash and not new.policy.hash:
        raise GateError("there is no policy on either side")
    result = diff(old, new)
    if arguments.format == "json":
        write_json(result, sys.stdout)
    elif arguments.format == "markdown":
        sys.stdout.write(diff_markdown(result))
    else:
        show(diff_lines(result), sys.stdout)
    return int(result["weakened"])


def _side(name: str | None) -> Side:
    if name is None:
        return Side(FolderSource(options.project_root()))
    folder = _folder(name) if os.path.exists(name) else None
    if folder and folder.paths:
        return Side(folder)
    # A folder with no policy may share its name with a branch, and may lie outside any repository.
    with ExitStack() as stack:
        oid = None
        with suppress(GateError):
            git = stack.enter_context(Git())
            oid = resolve(git, name)
        if oid:
            return Side(stored_source(Objects(git), oid), cache_of(git))
    if folder is None:
        raise GateError(f'"{name}" is no revision and no folder')
    return Side(folder)


def _folder(name: str) -> FolderSource:
    is_project = any(os.path.isdir(os.path.join(name, folder)) for folder in FOLDERS)
    return FolderSource(os.path.realpath(name)) if is_project else FolderSource(options.project_root(), name)
