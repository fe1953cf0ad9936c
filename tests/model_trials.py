"""Put generated histories to each gate, and compare its answers with the model's."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from in_process import CouldNotCheck, json_from
from oracle import gate
from oracle.histories import History
from oracle.scratch import Scratch, git
from repos import git_version

ZERO = "0" * 40
CACHES = ["cold", "warm"]
LANDING_GATES = ["pre-push", "pre-receive", "ci --range", "ci pull_request"]
WORK, SERVER = "work", "server.git"
BRANCH, MAIN = "refs/heads/work", "refs/heads/main"


@dataclass
class Trial:
    """One question to one gate."""

    gate: str
    expected: gate.Expected
    folder: str
    argv: list
    stdin: str = ""
    env: dict = field(default_factory=dict)

    @property
    def command(self):
        variables = "".join(f"{name}={shlex.quote(value)} " for name, value in self.env.items())
        program = shlex.join(self.argv if self.argv[0] == "git" else ["socratic-gate", *self.argv])
        return f"cd {self.folder} && " + (f"echo {self.stdin.strip()} | " if self.stdin else "") + variables + program


@dataclass
class Disagreement:
    seed: int
    gate: str
    cache: str
    # The (rule, path) pairs that should have blocked and did not, and the other way round.
    missed: list
    extra: list
    problem: str = ""
    kept_in: Path | None = None

    def __str__(self):
        parts = {"missed": self.missed, "wrongly blocked": self.extra, "problem": self.problem, "kept in": self.kept_in}
        said = "; ".join(f"{name}: {value}" for name, value in parts.items() if value)
        return f"history {self.seed}, {self.gate}, {self.cache} cache: {said}"


class Trials:
    """A clone and its server, which serve for one history after another so that their caches stay warm.

    The first disagreement of each history is copied into `keep`, until that holds `most_kept`.
    """

    def __init__(self, folder, keep, most_kept=10):
        self.folder, self.keep, self.most_kept = Path(folder), Path(keep), most_kept
        self.totals, self.disagreements = Counter(), []
        self.scratch = Scratch(self.folder / "scratch")
        self.git_dirs = {WORK: self.folder / WORK / ".git", SERVER: self.folder / SERVER}
        # Refs are set by writing their files, which spares starting git many times.
        as_files = ["--ref-format=files"] if git_version() >= (2, 45) else []
        git(self.folder, "init", "-q", *as_files, "-b", "work", WORK)
        git(self.folder, "init", "-q", *as_files, "-b", "main", "--bare", SERVER)
        git(self.folder / WORK, "remote", "add", "origin", f"../{SERVER}")
        # The paths are relative, so that a copy of the folder works.
        for name, up in ((WORK, "../../.."), (SERVER, "../..")):
            (self.git_dirs[name] / "objects/info/alternates").write_text(f"{up}/scratch/.git/objects\n")
        self._has_hooks = False

    def run(self, seed, through_hooks=False, both_caches=True, every_gate=True):
        """Without `both_caches`, each question is put once, with either.

        Without `every_gate`, the branch's landing is put to one of the four gates that judge it.
        """
        self._landing_gates = LANDING_GATES if every_gate else [LANDING_GATES[seed // 2 % 4]]
        self.seed, self.history, random = seed, History(seed), Random(f"trials {seed}")
        self.ids = self.scratch.store(self.history.commits)
        found = len(self.disagreements)
        for number, trial in enumerate(self._trials(random, through_hooks)):
            if trial.gate in LANDING_GATES and trial.gate not in self._landing_gates:
                continue
            # `ci` uses no cache, so asking it twice would compare nothing more.
            caches = CACHES if both_caches and trial.argv[0] != "ci" else [CACHES[(seed + number) % 2]]
            for cache in ["warm"] if trial.argv[0] == "git" else caches:
                self._try(trial, cache)
        self.totals["histories"] += 1
        self.totals["histories with a disagreement"] += len(self.disagreements) > found

    def _trials(self, random, through_hooks):
        """Each trial is run before the repositories are set up for the next."""
        history = self.history
        on_branch = sorted(history.ancestors[history.head] - history.ancestors[history.target])
        steps = [commit for commit in on_branch if len(history.commits[commit][1]) <= 2]
        for commit in sorted(random.sample(steps, min(len(steps), 2))):
            yield from self._commit_trials(commit, through_hooks)
        yield from self._landing_trials(random, through_hooks)

    def _commit_trials(self, commit, through_hooks):
        """The commit as it is being made, with the target standing where the branch last met it."""
        history, ids, scratch = self.history, self.ids, self.scratch
        files, parents = history.commits[commit]
        target = max(each for each in history.targets if all(each in history.ancestors[one] for one in parents))
        unaided, conflicts = (
            scratch.merge(*(ids[one] for one in parents)) if parents[1:] else (history.files(parents[0]), set())
        )
        change, *earlier = (scratch.change(history.files(target), history.files(each)) for each in [commit, *parents])
        touched = gate.Change(unaided, files, {}).paths | conflicts
        expected = gate.for_commit(history.policy(commit), change, earlier, touched)
        self._set_refs(target=ids[target], head=ids[parents[0]])
        git(self.folder / WORK, "read-tree", "--reset", "-u", ids[commit])
        merge_head = self.git_dirs[WORK] / "MERGE_HEAD"
        if parents[1:]:
            merge_head.write_text(f"{ids[parents[1]]}\n")
        yield Trial("merge commit" if parents[1:] else "commit", expected, WORK, ["hook", "pre-commit"])
        if through_hooks:
            yield Trial(
                "installed commit hooks", expected, WORK, ["git", "commit", "-q", "--allow-empty", "-m", "Work"]
            )
        merge_head.unlink(missing_ok=True)

    def _landing_trials(self, random, through_hooks):
        history = self.history
        target, head, policy = self.ids[history.target], self.ids[history.head], history.policy(history.target)
        changes, conflicts = self.scratch.landing(target, head)
        expected = gate.for_landing(policy, changes)
        self._count(expected, conflicts, self.scratch.merge_bases(target, head), target)
        self._set_refs(target, head)

        def push(stage, name, expected, ref, old):
            if stage == "pre-receive":
                return Trial(name, expected, SERVER, ["hook", stage], f"{old} {head} {ref}\n")
            return Trial(
                name, expected, WORK, ["hook", stage, "origin", f"../{SERVER}"], f"{BRANCH} {head} {ref} {old}\n"
            )

        for stage in ("pre-push", "pre-receive"):
            yield push(stage, stage, expected, BRANCH, ZERO)
        yield Trial("ci --range", expected, WORK, ["ci", "--range", "origin/main..work"])

        stale = self.ids[random.choice(history.targets[:-1] or history.targets)]
        event = {"title": "Work", "base": {"sha": stale, "ref": "main"}, "head": {"sha": head, "ref": "work"}}
        (self.folder / "event.json").write_text(json.dumps({"pull_request": event}))
        env = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": "../event.json", "GITHUB_SHA": head}
        yield Trial("ci pull_request", expected, WORK, ["ci"], env=env)

        # Straight to the target, and by force if they have diverged.
        direct = gate.for_landing(policy, [self.scratch.change(self.scratch.files[target], self.scratch.files[head])])
        if history.policy(history.head) != policy:
            # That puts an older policy back. The model does not compare policies.
            direct = direct._replace(may=direct.may | {("policy.weakened", None)})
        yield push(random.choice(["pre-push", "pre-receive"]), "push to the target", direct, MAIN, target)

        if through_hooks:
            yield Trial("installed pre-push", expected, WORK, ["git", "push", "--dry-run", "origin", "work"])
            yield Trial("installed pre-receive", expected, WORK, ["git", "push", "--no-verify", "origin", "work"])

    def _set_refs(self, target, head):
        # The clone's own main is left behind, as it often is.
        refs = {MAIN: self.ids[0], BRANCH: head, "refs/remotes/origin/main": target, "refs/remotes/origin/work": None}
        for name, wanted in ((WORK, refs), (SERVER, {MAIN: target, BRANCH: None})):
            for ref, commit in wanted.items():
                path = self.git_dirs[name] / ref
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)
                if commit:
                    path.write_text(f"{commit}\n")

    def _try(self, trial, cache):
        own = self.git_dirs[trial.folder] / "socratic-gate"
        aside = own.with_name("socratic-gate.warm")
        if cache == "cold" and own.exists():
            own.rename(aside)
        try:
            missed, extra, problem = self._through_git(trial) if trial.argv[0] == "git" else self._in_process(trial)
        except CouldNotCheck as refusal:
            missed, extra, problem = [], [], str(refusal)
        if cache == "cold":
            shutil.rmtree(own, ignore_errors=True)
        self.totals[f"checks: {trial.gate}, {cache} cache"] += 1
        self.totals["checks that the model leaves partly open"] += trial.expected.must != trial.expected.may
        if missed or extra or problem:
            self._record(trial, Disagreement(self.seed, trial.gate, cache, sorted(missed), sorted(extra), problem))
        if aside.exists():
            aside.rename(own)

    def _in_process(self, trial):
        status, report = json_from(self.folder / trial.folder, *trial.argv, stdin=trial.stdin, env=trial.env)
        found = {(finding["rule"], finding["path"]) for finding in report["findings"] if finding["blocking"]}
        is_consistent = (status, report["verdict"]) == ((1, "block") if found else (0, "pass"))
        problem = "" if is_consistent else f"exit {status} and {report['verdict']}, with {len(found)} blocking"
        if not found and trial.expected.blocks and not trial.expected.must:
            problem = f"passed, though one of {sorted(trial.expected.may)} blocks"
        return trial.expected.must - found, found - trial.expected.may, problem

    def _through_git(self, trial):
        """An installed hook gives only text, so this compares the verdict, and looks for each rule and path."""
        if not self._has_hooks:
            for name in (WORK, SERVER):
                install = [sys.executable, "-P", "-m", "socratic_gate", "install"]
                subprocess.run(install, cwd=self.folder / name, check=True, capture_output=True)
            self._has_hooks = True
        done = subprocess.run(trial.argv, cwd=self.folder / trial.folder, capture_output=True, text=True)
        output, expected = done.stdout + done.stderr, trial.expected
        was_blocked = done.returncode != 0
        if was_blocked and not re.search(r"\bblocked: ", output):
            raise CouldNotCheck(output)
        missed = {(rule, path) for rule, path in expected.must if f"[{rule}]" not in output or path not in output}
        is_right = bool(expected.may) if was_blocked else not expected.blocks
        return missed, set(), "" if is_right else "blocked" if was_blocked else "passed"

    def _record(self, trial, disagreement):
        self.totals[f"disagreements: {trial.gate}"] += 1
        self.disagreements.append(disagreement)
        copy = self.keep / str(self.seed)
        if not copy.exists() and len(list(self.keep.glob("*"))) < self.most_kept:
            disagreement.kept_in = shutil.copytree(self.folder, copy)
            findings = [f"{each.outcome} {each.rule.id} {each.path} {each.faults}" for each in trial.expected.findings]
            lines = [str(disagreement), "", trial.command, "", "The model found:", *findings, ""]
            (copy / "disagreement.txt").write_text("\n".join(lines))

    def _count(self, expected, conflicts, bases, target):
        shapes = {"diverged": bases != [target], "several merge bases": len(bases) > 1, "conflict": bool(conflicts)}
        seen = {f"shape: {name}" for name in [*self.history.shapes, *filter(shapes.get, shapes)]}
        for finding in expected.findings:
            if finding.key in expected.must:
                seen.add(f"broke, on {'a touched' if finding.is_touched else 'an untouched'} file: {finding.rule.kind}")
            elif finding.key not in expected.may:
                seen.add(f"let through: {'folded' if finding.outcome == 'blocking' else finding.outcome}")
        if expected.blocks:
            seen.add("histories that broke a rule")
        if any(name.startswith("broke, on an untouched") for name in seen):
            seen.add("histories that broke an untouched file")
        self.totals.update(seen)
