from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

from socratic_gate import options
from socratic_gate.errors import GateError, nearest
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.facts import Moment
from socratic_gate.evidence.git.objects import from_folder
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.check import open_run
from socratic_gate.gate.floors import name_of
from socratic_gate.gate.folders import working_sources
from socratic_gate.policy.loading import holds_a_pack, load_as_written, load_policy
from socratic_gate.policy.model import Policy, names_folder_rule
from socratic_gate.policy.packs import pack_names
from socratic_gate.policy.sources import FolderSource, PackSource
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import Line, count_of
from socratic_gate.structs import replace
from socratic_gate.tools.proof.in_repository import always_unknown, unloaded_files, working_paths
from socratic_gate.tools.proof.lint import LintProblem, lint, unknown_settings


def configure(parser: ArgumentParser) -> None:
    options.add_policy(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    given, paths, unloaded = options.options_of(arguments), working_paths(), []
    with suppress(GateError), Git() as git:
        unloaded = [] if arguments.policy else list(unloaded_files(git))
    source = FolderSource(options.project_root(), arguments.policy)
    folders = [] if arguments.policy else working_sources(source.top)
    if unloaded and not (source.paths or folders):
        raise GateError(f"there is no policy, and {unloaded[0][0]} is not loaded: {unloaded[0][1]}")
    is_pack = arguments.policy and holds_a_pack(source, Cache(None))
    loaded = PackSource(name_of(arguments.policy), under=source) if is_pack else source
    policy = load_policy(loaded) if source.paths or not folders else Policy()
    problems = [LintProblem("not-loaded", None, f"{path} is not loaded: {why}", path) for path, why in unloaded]
    if is_pack:
        # Its globs are about other repositories' files.
        problems += unknown_settings(policy, [])
        policy, paths = _as_written_here(policy), None
    today = Moment(given.now, policy.settings.timezone).when.date()
    problems += lint(policy, paths, today)
    problems += () if arguments.policy else _in_folders(policy, folders, paths or [], today)
    with suppress(GateError), Git() as git, open_run(git, "all", None, given) as everything:
        for part in everything.loaded_parts:
            problems += () if part.layer.floor else always_unknown(part)
    problems = list(dict.fromkeys(problems))
    write_answer(arguments.format, {"problems": [problem._asdict() for problem in problems]}, _lines(problems))
    return int(any(problem.level == "warning" for problem in problems))


def _in_folders(root: Policy, sources: Sequence[FolderSource], paths: list[str], today: date) -> Iterator[LintProblem]:
    """The problems of the folders' policies, and the root's names for their rules that match none."""
    ids = [rule.id for rule in root.all_rules]
    for source in sources:
        policy, folder = load_as_written(source, root), source.folder
        ids += (f"{folder}:{rule.id}" for rule in policy.all_rules)
        for problem in lint(policy, list(filter(None, (from_folder(folder, path) for path in paths))), today):
            yield problem._replace(rule=problem.rule and f"{folder}:{problem.rule}")
    named = [(each.rule, each.at) for each in root.waivers if ":" in each.rule]
    named += [(pattern, f"{root.origin.paths[0]}:1") for pattern, _ in root.folder_severities]
    for pattern, at in named:
        if not any(names_folder_rule(pattern, name) for name in ids):
            yield LintProblem("no-such-rule", pattern, f"no folder has such a rule: {nearest(pattern, ids)}", at)


def _as_written_here(pack: Policy) -> Policy:
    """A pack's rules are its author's to mend. Those of the shipped packs that it uses are not."""
    shipped = tuple(f"{pack.packs[0].name}.{name}." for name in pack_names())
    rules = [rule if rule.id.startswith(shipped) else replace(rule, pack="") for rule in pack.all_rules]
    return replace(pack, all_rules=rules)


def _lines(problems: list[LintProblem]) -> list[Line]:
    lines: list[Line] = []
    for problem in problems:
        style = "yellow" if problem.level == "warning" else "cyan"
        about = f"{problem.rule}: " if problem.rule else ""
        lines.append([(f"{problem.level}[{problem.kind}]", f"bold {style}"), (f": {about}{problem.message}", "")])
        lines.append([(" --> ", "blue"), (problem.at, "")])
    warnings = sum(problem.level == "warning" for problem in problems)
    notes = len(problems) - warnings
    total = count_of(warnings, "warning") if warnings else "no warnings"
    if notes:
        total += f", {count_of(notes, 'note')}"
    return [*lines, [(total, "bold")]]
