"""Is the gate really set up in this repository? Each answer comes with its remedy."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from socratic_gate.analysis.programs import programs_in
from socratic_gate.analysis.strays import stray_files
from socratic_gate.analysis.topics import working_policy
from socratic_gate.errors import GateError
from socratic_gate.evidence.git import Git, to_text
from socratic_gate.evidence.history import find_target, resolve
from socratic_gate.evidence.objects import Objects
from socratic_gate.evidence.trust import TrustStore
from socratic_gate.frontends import installer
from socratic_gate.gate.check import cache_of, stored_source
from socratic_gate.policy.model import Policy
from socratic_gate.policy.outside import programs_of
from socratic_gate.policy.sources import load_policy

_RUNS_GATE = re.compile(r"(?m)^[^#\n]*(socratic[-_]gate +(ci|check +--range)\b|uses: *[\"']?\S*socratic-gate)")
_RUNS_OWN_ACTION = re.compile(r"(?m)^[^#\n]*uses: *\./? *$")


class Diagnosis(NamedTuple):
    check: str
    # ok; warning (it works, but guards less than it could); or problem.
    status: str
    detail: str
    remedy: str = ""


def examine(git: Git) -> Iterator[Diagnosis]:
    yield _git_version(git)
    yield from _hooks(git)
    try:
        if git.has_worktree:
            policy = working_policy(git, None)
        else:
            policy = load_policy(stored_source(Objects(git), resolve(git, "HEAD") or ""), cache_of(git))
        yield Diagnosis("policy", "ok", f"it loads, with {len(policy.rules)} rules")
    except GateError as problem:
        policy = None
        yield Diagnosis("policy", "problem", str(problem).removesuffix(f" ({problem.hint})"), problem.hint or "mend it")
    for path, reason in stray_files(git) if git.has_worktree else ():
        yield Diagnosis("policy", "problem", f"{path} is not loaded: {reason}", "move, rename or delete it")
    yield _target(git, policy)
    if policy:
        yield from _trust(git, policy)
    if git.has_worktree:
        yield _ci(Path(git.top))


def _git_version(git: Git) -> Diagnosis:
    version = to_text(git.run("version")).strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) >= (2, 38):
        return Diagnosis("git", "ok", version)
    return Diagnosis(
        "git", "warning", f"with {version}, a merge answers for all that it brings in", "use git 2.38 or later"
    )


def _hooks(git: Git) -> Iterator[Diagnosis]:
    folder = installer.hooks_folder(git)
    for stage in installer.stages_for(git):
        if not installer.is_wired(git, stage):
            remedy = "run `socratic-gate install`"
            yield Diagnosis("hooks", "problem", f"{stage} in {folder} does not run the gate", remedy)
            continue
        script = (
            (folder / stage).read_text(encoding="utf-8", errors="replace") if installer.is_ours(folder / stage) else ""
        )
        gone = [
            path
            for line in re.findall(r"(?m)^(?:python|program)=(.*)", script)
            for path in shlex.split(line)
            if not Path(path).exists()
        ]
        if gone:
            yield Diagnosis(
                "hooks", "problem", f"{stage} runs {gone[0]}, which is gone", "run `socratic-gate install` again"
            )
        else:
            yield Diagnosis("hooks", "ok", f"{stage} runs the gate")


def _target(git: Git, policy: Policy | None) -> Diagnosis:
    named = policy.target if policy else None
    target = find_target(git, named)
    if target is None:
        missing = f"the target {named} does not exist here" if named else "there is no origin/HEAD, main or master"
        remedy = "fetch it, or name the branch that work merges into with `target`"
        return Diagnosis(
            "target", "problem" if named else "warning", f"{missing}, so changes compare with HEAD", remedy
        )
    if policy and not stored_source(Objects(git), target.oid).paths:
        detail = f"{target.name} has no policy yet, so a change is judged by its own"
        return Diagnosis("target", "warning", detail, f"land the policy on {target.name}")
    return Diagnosis("target", "ok", f"work merges into {target.name}")


def _trust(git: Git, policy: Policy) -> Iterator[Diagnosis]:
    if not any(programs_of(policy)):
        yield Diagnosis("trust", "ok", "the policy runs no code")
        return
    try:
        trusted = TrustStore(git).records
    except GateError as problem:
        yield Diagnosis("trust", "problem", problem.message, problem.hint)
        return
    with programs_in(git, None, None) as programs:
        for program in programs:
            if program.digest() in trusted:
                yield Diagnosis("trust", "ok", f"{program.what} is trusted")
            else:
                remedy = "read it, then run `socratic-gate trust`"
                yield Diagnosis("trust", "problem", f"{program.what} is not trusted, so its rules are unknown", remedy)


def _ci(top: Path) -> Diagnosis:
    files = [*top.glob(".github/workflows/*.y*ml"), *top.glob(".gitlab-ci.y*ml"), *top.glob(".gitlab/**/*.y*ml")]
    files += [*top.glob(".circleci/config.yml"), *top.glob("Jenkinsfile"), *top.glob("*pipelines.yml")]
    action = top / "action.yml"
    is_the_action = action.is_file() and "socratic" in action.read_text(encoding="utf-8", errors="replace")
    for path in sorted(files):
        text = path.read_text(encoding="utf-8", errors="replace")
        if _RUNS_GATE.search(text) or (is_the_action and _RUNS_OWN_ACTION.search(text)):
            return Diagnosis("ci", "ok", f"{path.relative_to(top).as_posix()} runs the gate")
    detail = "no CI job runs the gate, and local hooks can be skipped"
    return Diagnosis("ci", "warning", detail, "add the action to a workflow, or run `socratic-gate ci` in a job")
