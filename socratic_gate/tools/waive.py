"""`waive`: adding a waiver to the policy."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from itertools import count

from socratic_gate import options
from socratic_gate.errors import GateError, TextError, nearest
from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.facts import Moment
from socratic_gate.evidence.git.objects import from_folder, from_root
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.folders import working_sources
from socratic_gate.gate.layers import working_policy
from socratic_gate.gate.subjects.selection import path_in_repository
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.lock import Lock
from socratic_gate.policy.model import Policy, names_folder_rule
from socratic_gate.policy.sources import FOLDERS, FolderSource
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import say
from socratic_gate.syntax.data.writers import yaml_value
from socratic_gate.syntax.data.yaml_reader import read_yaml
from socratic_gate.syntax.dates import parse_date
from socratic_gate.syntax.decoding import decode
from socratic_gate.syntax.globs import check_glob, compile_globs
from socratic_gate.tools.proof.policy_edits import TRAILER, TRAILER_NOTE, needs_trailer

_WILD = frozenset("*?[{!\\")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("rule", metavar="RULE", help="a rule's id, or a glob of ids")
    parser.add_argument("--path", action="append", metavar="GLOB", help="only for these files; may be repeated")
    parser.add_argument("--reason", required=True, help="why the rule should not hold here")
    parser.add_argument("--expires", required=True, metavar="DATE", help="the last day on which the waiver holds")
    options.add_policy(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    with Git() as git:
        policy = working_policy(git, arguments.policy)
        globs = [_from_the_root(git, given) for given in arguments.path or ()]
        folders = working_sources(git.top) if ":" in arguments.rule and not arguments.policy else []
        # One folder's rule is waived in that folder's own policy.
        own = next((each for each in folders if arguments.rule.startswith(f"{each.folder}:")), None)
        source = own or FolderSource(git.top, arguments.policy)
        for pattern in (arguments.rule, *(arguments.path or ())):
            check_glob(pattern)
        _require_rule(arguments.rule, [policy, *map(load_policy, [own] if own else folders)])
        waiver = _waiver(arguments, globs, source.folder, policy.settings.timezone)
        path = _write(git.top, _home_of(source, is_named=bool(arguments.policy)), waiver)
        # They are listed afresh, since the waiver may be in a new file.
        edited = (FolderSource(git.top, within=each.folder) for each in ([own] if own else [source, *folders]))
        trailer = TRAILER if arguments.policy is None and any(needs_trailer(git, each) for each in edited) else None
    said = [f"added to {path}. Commit it: at push and in CI it counts once it is on the target."]
    said += [TRAILER_NOTE] if trailer else []
    write_answer(arguments.format, {"file": path, "waiver": waiver, "trailer": trailer}, said)
    for glob in globs:
        if _WILD.isdisjoint(glob) and not os.path.isfile(on_disk := os.path.join(git.top, glob)):
            hint = f"write {glob.rstrip('/')}/** for a folder" if os.path.isdir(on_disk) else "paths start at the root"
            say(f"note: there is no file {glob} now; {hint}", file=sys.stderr)
    return 0


def _require_rule(pattern: str, policies: Iterable[Policy]) -> None:
    rules = [rule.id for policy in policies for rule in policy.all_rules]
    matches = compile_globs((pattern,), exact=True).match
    if not any(name == pattern or matches(name) or names_folder_rule(pattern, name) for name in rules):
        raise GateError(f'there is no rule "{pattern}"', nearest(pattern, rules))


def _waiver(arguments: Namespace, globs: list[str], folder: str, timezone: str) -> dict[str, object]:
    """As the policy of `folder` would write it."""
    expires = parse_date(arguments.expires)
    if expires < Moment(options.options_of(arguments).now, timezone).when.date():
        raise GateError(f"{expires} is past, so the waiver would never hold")
    if not (reason := " ".join(arguments.reason.split())):
        raise GateError("a waiver needs a reason")
    paths = {"paths": [_from_its_folder(folder, glob) for glob in globs]} if globs else {}
    return {"rule": arguments.rule.removeprefix(f"{folder}:"), **paths, "reason": reason, "expires": str(expires)}


def _home_of(source: FolderSource, is_named: bool) -> str:
    """The folder that holds the policy's own files, as opposed to copies of packs."""
    lock = Lock(source)
    first = next((path for path in source.paths if not lock.holds(path)), FOLDERS[0])
    return os.path.dirname(first) if is_named else from_root(source.folder, first.partition("/")[0])


def _write(top: str, home: str, waiver: Mapping[str, object]) -> str:
    """Gives the path of the first file of waivers that could take it."""
    os.makedirs(os.path.join(top, home), exist_ok=True)
    names = (f"{home}/waivers-{n}.yaml" if n > 1 else f"{home}/waivers.yaml" for n in count(1))
    return next(name for name in names if _append(os.path.join(top, name), waiver))


def _from_the_root(git: Git, given: str) -> str:
    """A waiver's globs start at the root. A file that is found only from the current folder can mean nothing else."""
    is_from_root = not os.path.isabs(given) and not given.startswith("./") and os.path.lexists(f"{git.top}/{given}")
    return path_in_repository(git, given) if os.path.isfile(given) and not is_from_root else given


def _from_its_folder(folder: str, glob: str) -> str:
    mark = "!" if glob.startswith("!") else ""
    if not folder or glob.removeprefix(mark).startswith("**/"):
        return glob
    if not (inner := from_folder(folder, glob.removeprefix(mark))):
        raise GateError(f"{glob} is not under {folder}", f"paths start at the root, as in {folder}/**")
    return mark + inner


def _append(path: str, waiver: Mapping[str, object]) -> bool:
    """Add to the end of a file, leaving every byte before as it is. False if its shape does not allow that."""
    before = b"version: 1\nwaivers:\n"
    if os.path.lexists(path):
        with open(path, "rb") as stream:
            before = stream.read()
    newline = "\r\n" if b"\r\n" in before else "\n"
    rows = [f"{key}: " + yaml_value(value, quote='"') for key, value in waiver.items()]
    for indent in ("  ", "", "    "):
        item = f"{indent}- " + f"{newline}{indent}  ".join(rows) + newline
        after = before + (item if before.endswith(b"\n") else newline + item).encode()
        try:
            old, new = (_data(text) for text in (before, after))
        except TextError:
            continue
        if isinstance(old, dict) and new == {**old, "waivers": [*(old.get("waivers") or ()), waiver]}:
            replace_file(os.path.realpath(path), after)
            return True
    if not os.path.lexists(path):
        raise GateError("the waiver cannot be written as YAML")
    return False


def _data(content: bytes) -> object:
    root = read_yaml(decode(content))
    return root.natural() if root else {}
