"""Checking every file of each repository, several repositories at a time."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import nullcontext
from functools import partial

from socratic_gate.errors import GateError, PolicyError, as_gate_error, summary_of
from socratic_gate.evidence.changes import AllFiles
from socratic_gate.evidence.documents.library import Library, Progress
from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.git.history import USUAL_DEFAULTS, Branch, resolve
from socratic_gate.evidence.git.objects import Objects, from_root
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.git.worktree import worktree_staged
from socratic_gate.evidence.scope import Trigger
from socratic_gate.gate.check import StagedFiles, local_run
from socratic_gate.gate.floors import load_floors
from socratic_gate.gate.folders import drop_repeats
from socratic_gate.gate.layers import Layer, NoPolicy, Policies, folders_at, from_each, sources_of, stored_source
from socratic_gate.gate.results import Finding, Report
from socratic_gate.gate.runs import LayerRun, Options
from socratic_gate.gate.subjects.workers import work_alone
from socratic_gate.gate.submissions import StandingFiles, Submission
from socratic_gate.policy.model import Policy
from socratic_gate.structs import replace
from socratic_gate.tools.status.rows import PackVersion, Row, read_rows

_MOST_WORKERS = 8
_OWED = ("fail", "unknown")


def status(paths: Sequence[str], options: Options, progress: Progress) -> list[Row]:
    """A row for each folder, in order. A file gives the rows of an earlier report."""
    # A floor that does not load is one error, and not one for each repository.
    load_floors(options.floors)
    paths, found = list(dict.fromkeys(paths)), {}
    for path, rows in _as_they_finish(paths, options):
        found[path] = rows
        progress("Checking repositories", len(found), len(paths))
    return [row for path in paths for row in found[path]]


def _as_they_finish(paths: Sequence[str], options: Options) -> Iterator[tuple[str, list[Row]]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, sum(map(os.path.isdir, paths)), _MOST_WORKERS)
    if workers < 2:
        yield from ((path, _rows(path, options)) for path in paths)
        return
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (workers == cores,))
    lost = []
    try:
        jobs = {pool.submit(_rows, path, options): path for path in paths}
        for job in as_completed(jobs):
            if isinstance(job.exception(), BrokenExecutor):
                lost.append(jobs[job])
            else:
                yield jobs[job], job.result()
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
    # One worker's death, as for want of memory, takes all unfinished work with it. Alone, each can harm only itself.
    for path in lost:
        with ProcessPoolExecutor(1, context) as alone:
            job = alone.submit(_rows, path, options)
            yield path, [Row(path=path, error="the process that checked it died")] if job.exception() else job.result()


def _start_worker(are_cores_taken: bool) -> None:
    # Ctrl-C is for the parent to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if are_cores_taken:
        work_alone()


def _rows(path: str, options: Options) -> list[Row]:
    try:
        if os.path.isfile(path):
            return read_rows(path)
        with Git(path) as git:
            # Git would take a folder that is no repository for a part of the one around it.
            if not os.path.samefile(path, git.top if git.has_worktree else git.git_dir):
                raise GateError("this folder is not the root of a repository")
            return [_row(git, path, options)]
    except Exception as problem:
        return [Row(path=path, error=summary_of(as_gate_error(problem)))]
    finally:
        # What was read from one repository is held in cycles, and would pile up.
        gc.collect()


def _row(git: Git, path: str, options: Options) -> Row:
    row = Row(path=path, debts={}, unknown={}, waivers=[], packs=[], notes=[])
    objects = Objects(git)
    sources = sources_of(objects, None, options.floors, options.repository, may_be_tracked=True)
    with worktree_staged(git, untracked=False) if git.has_worktree else nullcontext():
        run_for = partial(_of_worktree, StagedFiles(objects, None)) if git.has_worktree else _of_default_branch
        broken: list[PolicyError] = []
        judged, problem = from_each(sources, lambda policies: _judged(run_for(policies, options), broken))
    drop_repeats([(run.layer, report) for run, report in judged])
    for run, report in judged:
        _add(row, run, report.findings)
    row["notes"] += (f"a folder's policy does not load: {each.summary}" for each in broken)
    if isinstance(problem, NoPolicy):
        row["notes"].append("it has no policy of its own")
    elif problem:
        row["notes"].append(f"its own policy could not judge it: {summary_of(problem)}")
    return row


def _judged(outer: LayerRun, broken: list[PolicyError]) -> list[tuple[LayerRun, Report]]:
    runs = [outer, *outer.in_folders(broken=broken)]
    # An old fault is owed like any other, unless it is waived. So is one that this clone has dismissed.
    return [(run, run.verdict([replace(rule, allows_existing=False) for rule in run.policy.rules])) for run in runs]


def _add(row: Row, run: LayerRun, findings: list[Finding]) -> None:
    today = str(run.shared.now.when.date())
    for counts, outcomes in ((row["debts"], _OWED), (row["unknown"], ("unknown",))):
        found = Counter(finding.rule for finding in findings if finding.outcome in outcomes)
        # A pack and a floor may be the same rules under the same name.
        counts.update({rule: max(count, counts.get(rule, 0)) for rule, count in sorted(found.items())})
    row["waivers"] += (
        {"rule": each.rule, "paths": list(each.paths), "reason": each.reason, "expires": each.expires, "at": each.at}
        for each in run.policy.waivers
        # The root lists those of its own that reach a folder.
        if each.at.startswith(from_root(run.policy.folder, ""))
        and each.expires >= today
        and (run.policy.origin.repository or not each.repositories)
    )
    row["waivers"].sort(key=lambda waiver: waiver["expires"])
    for pack in () if run.layer.floor else run.policy.packs:
        version = PackVersion(name=pack.name, url=pack.url, ref=pack.ref, commit=pack.commit)
        row["packs"] += [] if version in row["packs"] else [version]


def _of_worktree(index: StagedFiles, policies: Policies, options: Options) -> LayerRun:
    layer = policies.choose(lambda each: each.of_worktree(index.snapshot), index.folders)
    return local_run(policies, layer, index.parents, index.all_files, options)


def _of_default_branch(policies: Policies, options: Options) -> LayerRun:
    git, objects = policies.git, policies.objects
    names = ("HEAD", *(f"refs/heads/{name}" for name in USUAL_DEFAULTS))
    tip = next(filter(None, (resolve(git, name) for name in names)), None)
    if tip is None:
        raise GateError("its default branch has no commit")
    source = stored_source(objects, tip)

    def layer_of(each: Policies) -> Layer:
        if not (each.floor or each.at(source.name).paths):
            raise NoPolicy()
        return each.of_commit(source.name)

    def submit(library: Library, policy: Policy) -> Submission:
        branch = Branch(git, None, None, [], Commit(git, [tip], None))
        return StandingFiles(Trigger("commit"), branch, AllFiles(library, source.snapshot))

    return LayerRun(objects, policies.choose(layer_of, lambda: folders_at(objects, tip)), submit, options)
