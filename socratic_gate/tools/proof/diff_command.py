"""`diff`, and the difference between two policies as people read it."""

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
from socratic_gate.report.lines import Line, count_of
from socratic_gate.report.markup import escape_markdown
from socratic_gate.structs import NamedTuple
from socratic_gate.tools.proof.diff import WEAKENING, Difference, PolicyDiff, Side, diff
from socratic_gate.tools.proof.space import witness_lines

# In Markdown: the most rules, and the most lines for each.
_MAX_RULES = 100
_MAX_LINES = 12


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", help="a revision or a folder")
    parser.add_argument("new", metavar="B", nargs="?", help="a revision or a folder (default: the working tree)")
    options.add_format(parser, ("text", "json", "markdown"))


def run(arguments: Namespace) -> int:
    with ExitStack() as stack:
        result = _diff_of_all(_sources(arguments.old, stack), _sources(arguments.new, stack))
    if arguments.format == "markdown":
        sys.stdout.write(_markdown(result))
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
        folders = {each.folder: each for each in sources if each.paths}
        return _PolicySources(stored_source(objects, oid), folders, cache_of(git))
    if folder is None:
        raise GateError(f'"{name}" is no revision and no folder')
    return _PolicySources(folder)


def _folder(name: str) -> FolderSource:
    is_project = any(os.path.isdir(os.path.join(name, folder)) for folder in FOLDERS)
    return FolderSource(os.path.realpath(name)) if is_project else FolderSource(options.project_root(), name)


def _described(change: Difference) -> list[tuple[int, str]]:
    """Each line with its depth of indent."""
    lines = [(1, change["reason"])] if change["reason"] else []
    if change["witness"]:
        lines.append((1, "now stopped:" if change["relation"] == "stricter" else "now gets through:"))
        lines += [(2, fact) for fact in witness_lines(change["witness"])]
    return lines


def _differing(result: PolicyDiff) -> list[Difference]:
    """Weakenings first, so that no cut hides one. A pack that comes or goes whole is one difference."""
    changes: list[Difference] = []
    for pack in result["packs"]:
        name = f"the pack {pack['pack']}, with {count_of(len(pack['rules']), 'rule')}"
        changes.append({"rule": name, "relation": pack["relation"], "reason": "", "witness": None})
    folded = {rule for pack in result["packs"] for rule in pack["rules"]}
    told = [each for each in result["changes"] if each["relation"] != "equivalent" or each["reason"]]
    changes += [each for each in told if each["rule"] not in folded]
    return sorted(changes, key=lambda change: change["relation"] not in WEAKENING)


def _verdict(result: PolicyDiff) -> str:
    same = sum(change["relation"] == "equivalent" for change in result["changes"])
    verdict = "weakened" if result["weakened"] else "not weakened"
    return f"the policy is {verdict}; {same} {'rule is' if same == 1 else 'rules are'} equivalent"


def diff_lines(result: PolicyDiff) -> list[Line]:
    lines: list[Line] = []
    for change in _differing(result):
        style = "bold red" if change["relation"] in WEAKENING else "green"
        lines.append([(change["relation"], style), (f" {change['rule']}", "bold")])
        lines += [[("  " * depth + text, "")] for depth, text in _described(change)]
    return [*lines, [(_verdict(result), "bold red" if result["weakened"] else "bold green")]]


def _markdown(result: PolicyDiff) -> str:
    changes, rows = _differing(result), []
    for change in changes[:_MAX_RULES]:
        rows.append(f"- **{change['relation']}** {escape_markdown(change['rule'])}\n")
        for depth, text in _described(change)[:_MAX_LINES]:
            rows.append(f"{'  ' * depth}- {escape_markdown(text.strip()[:200])}\n")
    if len(changes) > _MAX_RULES:
        rows.append(f"\nAnd {len(changes) - _MAX_RULES:,} more, which `socratic-gate diff` lists.\n")
    return f"\n## This change edits the policy\n\n{_verdict(result).capitalize()}.\n\n{''.join(rows)}"
