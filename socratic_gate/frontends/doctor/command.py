"""Is the gate really set up in this repository? Each answer comes with its remedy."""

from __future__ import annotations

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from socratic_gate import options
from socratic_gate.errors import GateError, summary_of
from socratic_gate.evidence.git.history import Branches, resolve
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.evidence.programs.trust import TrustStore
from socratic_gate.frontends.doctor import Diagnosis
from socratic_gate.frontends.doctor.agents import examine_agents
from socratic_gate.frontends.doctor.hooks import examine_hook
from socratic_gate.frontends.git_hooks import installer, managers
from socratic_gate.gate.floors import open_floors
from socratic_gate.gate.folders import working_sources
from socratic_gate.gate.layers import NoPolicy, Policies, find_targets, installed_floors, stored_source, working_policy
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import FolderSource
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import Line, columns, count_of, labelled, show
from socratic_gate.structs import replace
from socratic_gate.tools.proof.in_repository import unloaded_files
from socratic_gate.tools.trust import programs_in

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}
_RUNS_GATE = re.compile(r"socratic[-_]gate +(ci|check +--range)\b")
_CI_FILES = (
    ".github/workflows/*.y*ml",
    ".gitlab-ci.y*ml",
    ".gitlab/**/*.y*ml",
    ".circleci/config.yml",
    "Jenkinsfile",
    "*pipelines.yml",
)


def configure(parser: ArgumentParser) -> None:
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    with Git() as git:
        found = list(_examine(git))
    healthy = all(each.status != "problem" for each in found)
    if arguments.format == "json":
        write_json({"version": 1, "ok": healthy, "checks": [each._asdict() for each in found]}, sys.stdout)
        return int(not healthy)
    lines: list[Line] = []
    for each in found:
        lines.append([(f"{each.status:<8}", _STYLES[each.status]), (f"{each.check}: ", "bold"), (each.detail, "")])
        lines += labelled("        remedy: ", each.remedy, columns(sys.stdout)) if each.remedy else []
    show(lines, sys.stdout)
    return int(not healthy)


def _examine(git: Git) -> Iterator[Diagnosis]:
    yield _git_version(git)
    yield from (examine_hook(git, stage) for stage in installer.stages_for(git))
    policy, diagnosis = _policy(git)
    floors = installed_floors(git)
    if floors and policy is None and not _has_a_policy(git):
        diagnosis = Diagnosis("policy", "ok", "the repository has none of its own")
    yield diagnosis
    yield from _packs(policy) if policy else ()
    yield from (_floor(git, folder) for folder in floors)
    if not git.has_worktree:
        # The receiving side has no working files and no CI of its own.
        yield from _trust(git, policy, _default_branch(git)) if policy else ()
        return
    for path, reason in unloaded_files(git):
        yield Diagnosis("policy", "problem", f"{path} is not loaded: {reason}", "move, rename or delete it")
    yield _target(git, policy)
    if policy:
        yield from _trust(git, policy, None)
    yield from examine_agents(git)
    yield _ci(Path(git.top))


def _policy(git: Git) -> tuple[Policy | None, Diagnosis]:
    try:
        policy = working_policy(git, None) if git.has_worktree else _default_branch_policy(git)
        in_folders = list(map(load_policy, working_sources(git.top)))
    except GateError as problem:
        if isinstance(problem, NoPolicy) and not git.has_worktree:
            detail = "the default branch has no policy yet, so a push is judged by its own, if it has one"
            return None, Diagnosis("policy", "warning", detail, "push a policy to the default branch")
        detail = str(problem).removesuffix(f" ({problem.hint})")
        return None, Diagnosis("policy", "problem", detail, problem.hint or "mend it")
    count = sum(len(each.rules) for each in (policy, *in_folders))
    return policy, Diagnosis("policy", "ok", f"it loads, with {count_of(count, 'rule')}")


def _packs(policy: Policy) -> Iterator[Diagnosis]:
    for pack in policy.packs:
        count = sum(rule.pack == pack.name for rule in policy.rules)
        yield Diagnosis("packs", "ok", f"{pack.name} gives {count_of(count, 'rule')}, from {pack.origin}")


def _has_a_policy(git: Git) -> bool:
    tip = resolve(git, "HEAD" if git.has_worktree else _default_branch(git))
    return bool((tip and stored_source(Objects(git), tip).paths) or (git.has_worktree and FolderSource(git.top).paths))


def _floor(git: Git, folder: str) -> Diagnosis:
    try:
        count = len(open_floors(git, [folder])[0].policy.rules)
    except GateError as problem:
        return Diagnosis("floor", "problem", summary_of(problem), "mend it: until then, the hooks refuse every change")
    return Diagnosis("floor", "ok", f"the hooks also judge by {folder}, with {count_of(count, 'rule')}")


def _default_branch(git: Git) -> str:
    return next((name for name in ("HEAD", "main", "master") if resolve(git, name)), "HEAD")


def _default_branch_policy(git: Git) -> Policy:
    tip = resolve(git, _default_branch(git))
    if tip is None or not stored_source(Objects(git), tip).paths:
        raise NoPolicy()
    return Policies(Objects(git), None).of_commit(tip).policy


def _git_version(git: Git) -> Diagnosis:
    version = to_text(git.run("version")).strip()
    if git.version() >= (2, 38):
        return Diagnosis("git", "ok", version)
    detail = f"with {version}, a change to .gitattributes can be checked only once it is rebased onto its target"
    return Diagnosis("git", "warning", detail, "use git 2.38 or later")


def _target(git: Git, policy: Policy | None) -> Diagnosis:
    named = ", ".join(policy.targets) if policy else ""
    targets = find_targets(Branches(git), Policies(Objects(git), None), lambda: policy, own_may_add=True)
    listed = replace(targets, existing=[])
    target = next((each for each in targets.existing if not targets.listed or listed.includes(each.name)), None)
    if target is None:
        missing = f"the target {named} does not exist here" if named else "there is no origin/HEAD, main or master"
        remedy = "fetch it, or name the branch that work merges into with `target`"
        status = "problem" if named else "warning"
        return Diagnosis("target", status, f"{missing}, so changes compare with HEAD", remedy)
    if policy and not stored_source(Objects(git), target.oid).paths:
        detail = f"{target.name} has no policy yet, so a change is judged by its own"
        return Diagnosis("target", "warning", detail, f"land the policy on {target.name}")
    return Diagnosis("target", "ok", f"work merges into {target.name}")


def _trust(git: Git, policy: Policy, revision: str | None) -> Iterator[Diagnosis]:
    if not policy.settings.programs:
        yield Diagnosis("trust", "ok", "the policy runs no code")
        return
    try:
        store = TrustStore(git)
    except GateError as problem:
        yield Diagnosis("trust", "problem", problem.message, problem.hint)
        return
    with programs_in(git, revision, None) as programs:
        for program in programs:
            if store.trusts(program):
                yield Diagnosis("trust", "ok", f"{program.what} is trusted")
            else:
                remedy = f"read it, then run `socratic-gate trust{f' {revision}' if revision else ''}`"
                yield Diagnosis("trust", "problem", f"{program.what} is not trusted, so its rules are unknown", remedy)


def _ci(top: Path) -> Diagnosis:
    is_the_action = "name: socratic-gate" in managers.lines_of_code(top / "action.yml")
    for path in sorted(path for pattern in _CI_FILES for path in top.glob(pattern)):
        for line in managers.lines_of_code(path):
            action = line.partition("uses:")[2].strip(" \"'")
            if _RUNS_GATE.search(line) or "socratic-gate" in action or (is_the_action and action in (".", "./")):
                return Diagnosis("ci", "ok", f"{path.relative_to(top).as_posix()} runs the gate")
    detail = "no CI job runs the gate, and local hooks can be skipped"
    return Diagnosis("ci", "warning", detail, "add the action to a workflow, or run `socratic-gate ci` in a job")
