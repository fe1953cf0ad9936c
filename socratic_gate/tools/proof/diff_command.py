from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.git.history import resolve
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.folders import working_sources
from socratic_gate.gate.layers import Policies, cache_of, folders_at, stored_source
from socratic_gate.policy.sources import FOLDERS, FolderSource, PolicySource, TextSource
from socratic_gate.report.formats import write_answer
from socratic_gate.structs import NamedTuple
from socratic_gate.tools.proof.diff import PolicyDiff, Side, diff
from socratic_gate.tools.proof.diff_text import diff_lines, diff_markdown


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", help="a revision or a folder")
    parser.add_argument("new", metavar="B", nargs="?", help="a revision or a folder (default: the working tree)")
    options.add_format(parser, ("text", "json", "markdown"))


def run(arguments: Namespace) -> int:
    with ExitStack() as stack:
        result = _diff_of_all(_sources(arguments.old, stack), _sources(arguments.new, stack))
    if arguments.format == "markdown":
        sys.stdout.write(diff_markdown(result))
    else:
        write_answer(arguments.format, result, diff_lines(result))
    return int(result["weakened"])


class _PolicySources(NamedTuple):
    root: PolicySource
    # None for a policy that is named by its folder, and so has no repository around it.
    folders: Mapping[str, PolicySource] | None = None
    cache: Cache | None = None


def _diff_of_all(old: _PolicySources, new: _PolicySources) -> PolicyDiff:
    roots = Side(old.root, old.cache), Side(new.root, new.cache)
    before, after = (old.folders, new.folders) if old.folders is not None and new.folders is not None else ({}, {})
    if not (before or after or any(side.policy.hash for side in roots)):
        raise GateError("there is no policy on either side")
    result = diff(*roots)
    for folder in sorted({*before, *after}):
        was, now = (each.get(folder) or TextSource({}) for each in (before, after))
        part = diff(Side(was, old.cache), Side(now, new.cache))
        # What the root lends has been said of the root.
        result["changes"] += (each for each in part["changes"] if each not in result["changes"])
        result["packs"] += ({**each, "pack": f"{folder}:{each['pack']}"} for each in part["packs"])
        result["weakened"] |= part["weakened"]
    return result


def _sources(name: str | None, stack: ExitStack) -> _PolicySources:
    if name is None:
        top = options.project_root()
        return _PolicySources(FolderSource(top), {source.folder: source for source in working_sources(top)})
    folder = _folder(name) if os.path.exists(name) else None
    if folder and folder.paths:
        return _PolicySources(folder)
    # A folder with no policy may share its name with a branch, and may lie outside any repository.
    oid = None
    with suppress(GateError):
        git = stack.enter_context(Git())
        oid = resolve(git, name)
    if oid:
        objects = Objects(git)
        sources = (Policies(objects, within=each).at(oid) for each in folders_at(objects, oid))
        return _PolicySources(
            stored_source(objects, oid), {each.folder: each for each in sources if each.paths}, cache_of(git)
        )
    if folder is None:
        raise GateError(f'"{name}" is no revision and no folder')
    return _PolicySources(folder)


def _folder(name: str) -> FolderSource:
    is_project = any(os.path.isdir(os.path.join(name, folder)) for folder in FOLDERS)
    return FolderSource(os.path.realpath(name)) if is_project else FolderSource(options.project_root(), name)
