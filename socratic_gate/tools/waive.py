"""`waive`: adding a waiver to the policy."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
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
from socratic_gate.policy.model import names_folder_rule
from socratic_gate.policy.sources import FOLDERS, FolderSource
from socratic_gate.report.formats import write_json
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
        named = [] if arguments.policy or ":" not in arguments.rule else working_sources(git.top)
    # One folder's rule is waived in that folder's own policy.
    own = next((each for each in named if arguments.rule.startswith(f"{each.folder}:")), None)
    source = own or FolderSource(git.top, arguments.policy)
    lock, within = Lock(source), source.folder
    first = next((path for path in source.paths if not lock.holds(path)), FOLDERS[0])
    rules = [rule.id for rule in policy.all_rules]
    rules += (rule.id for each in ([own] if own else named) for rule in load_policy(each).all_rules)
    for pattern in (arguments.rule, *(arguments.path or ())):
        check_glob(pattern)
    matches = compile_globs((arguments.rule,), exact=True).match
    if not any(name == arguments.rule or matches(name) or names_folder_rule(arguments.rule, name) for name in rules):
        raise GateError(f'there is no rule "{arguments.rule}"', nearest(arguments.rule, rules))
    expires = parse_date(arguments.expires)
    if expires < Moment(options.options_of(arguments).now, policy.settings.timezone).when.date():
        raise GateError(f"{expires} is past, so the waiver would never hold")
    if not arguments.reason.strip():
        raise GateError("a waiver needs a reason")
    paths = {"paths": [_from_its_folder(within, glob) for glob in globs]} if globs else {}
    rule = arguments.rule.removeprefix(f"{within}:")
    waiver = {"rule": rule, **paths, "reason": " ".join(arguments.reason.split()), "expires": str(expires)}
    folder = os.path.dirname(first) if arguments.policy else from_root(within, first.partition("/")[0])
    os.makedirs(os.path.join(git.top, folder), exist_ok=True)
    names = (f"{folder}/waivers-{n}.yaml" if n > 1 else f"{folder}/waivers.yaml" for n in count(1))
    path = next(name for name in names if _append(os.path.join(git.top, name), waiver))
    with Git() as git:
        folders = [within] if own else ["", *(each.folder for each in named)]
        edited = (FolderSource(git.top, within=each) for each in folders)
        trailer = TRAILER if arguments.policy is None and any(needs_trailer(git, each) for each in edited) else None
    if arguments.format == "json":
        write_json({"version": 1, "file": path, "waiver": waiver, "trailer": trailer}, sys.stdout)
    else:
        said = f"added to {path}. Commit it: at push and in CI it counts once it is on the target."
        say(said, *([TRAILER_NOTE] if trailer else ()))
    for glob in globs:
        if _WILD.isdisjoint(glob) and not os.path.isfile(os.path.join(git.top, glob)):
            hint = f"write {glob.rstrip('/')}/** for a folder" if os.path.isdir(os.path.join(git.top, glob)) else ""
            say(f"note: there is no file {glob} now; {hint or 'paths start at the root'}", file=sys.stderr)
    return 0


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
