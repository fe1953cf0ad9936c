"""What `diff` says of generated pairs of policies, beside what the gate does under each.

For a longer run than the suite's: `python tests/diff_trials.py FIRST_SEED SECONDS`.
"""

import json
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from random import Random
from types import SimpleNamespace
from typing import NamedTuple

import policy_edits
from proof_cases import side

from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.canon.stores import JsonStore
from socratic_gate.evidence.forge.pull_requests import PullRequest
from socratic_gate.evidence.git.history import Target
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import make_repository
from socratic_gate.evidence.programs.outside import Outside
from socratic_gate.evidence.scope import Trigger
from socratic_gate.gate.layers import Layer
from socratic_gate.gate.ranges import Range
from socratic_gate.gate.runs import LayerRun, Options
from socratic_gate.tools.proof.diff import WEAKENING, Side, diff

RULES, CHANGES = 50, 8


class LocalOutside(Outside):
    """Answers that depend on the files, with no process to start."""

    def _open_canon(self, name, spec):
        return JsonStore(name, json.dumps(policy_edits.CANON).encode())

    def command(self, name, head, files=()):
        return head.exists("a/flag"), {}

    def judge(self, question, head, path, quote):
        return head.exists("b/flag"), {}


@contextmanager
def stored(histories):
    """A real repository, and the ids of each history's commits."""
    stream, marks = "", count(1)
    for number, history in enumerate(histories):
        for files, message in history:
            stream += f"commit refs/heads/h{number}\nmark :{next(marks)}\ncommitter t <t@example.com> 0 +0000\n"
            stream += f"data {len(message)}\n{message}\ndeleteall\n"
            stream += "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    stream += "".join(f"get-mark :{mark}\n" for mark in range(1, next(marks)))
    with tempfile.TemporaryDirectory() as folder, make_repository(f"{folder}/trials.git") as git:
        ids = iter(git.run("fast-import", "--quiet", stdin=stream.encode()).decode().split())
        yield Objects(git), [[next(ids) for _ in history] for history in histories]


def blockers(objects, policy, commits, title="x", among=None):
    """The rules that block a pull request of these commits. The first is the target's tip."""
    forge = SimpleNamespace(approvers=lambda: ["ann"])
    trigger = Trigger("ci", pr=PullRequest({"title": title, "labels": ["x"], "author": "cy"}, forge), is_last=True)
    # Where release branches are targets, one of them has the branch's first commit.
    settled = commits[1:2] if "release/*" in policy.targets else []
    target = Target("main", commits[0])
    span = Range(objects=objects, target=target, tip=commits[-1], branch_name="work", trigger=trigger, settled=settled)
    options = Options(now=datetime(2030, 1, 2, tzinfo=UTC), cache=Cache(None), open_outside=LocalOutside)
    found = set()

    def observe(rule, result, outcome):
        # The report would leave out an unknown that only echoes another rule's finding.
        if (outcome == "fail" and rule.blocks) or (outcome == "unknown" and rule.unknown_blocks):
            found.add(rule.id)

    rules = [rule for rule in policy.rules if among is None or rule.id in among]
    report = LayerRun(objects, Layer(policy), span.submission, options).verdict(rules, observe)
    assert bool(report.blocked) == bool(found)
    return found


class Trial(NamedTuple):
    seed: int
    written: tuple[dict, dict]
    old: Side
    new: Side
    # For each rule: the changes that it blocks under both policies, and those that it blocks only under the old one.
    held: Counter
    escaped: dict[str, list]


def trial(seed):
    random, theme = Random(seed), policy_edits.THEMES[seed % len(policy_edits.THEMES)]
    written = policy_edits.pair(random, theme, RULES)
    old, new = (side(each, {".socratic-gate/trees.vsm": policy_edits.TREES}) for each in written)
    histories = [policy_edits.history(random, theme, RULES) for _ in range(CHANGES)]
    # Where only the written rules are edited, those that a type stands for would add nothing but time.
    among = written[0]["rules"] if theme.edit == "rules" else None
    held, escaped = Counter(), {}
    with stored(histories) as (objects, branches):
        for history, commits in zip(histories, branches, strict=True):
            title = policy_edits.subject(random)
            before = blockers(objects, old.policy, commits, title, among)
            after = blockers(objects, new.policy, commits, title, before)
            held.update(after)
            for name in before - after:
                escaped.setdefault(name, []).append(history)
    return Trial(seed, written, old, new, held, escaped)


def vouched_for(old, new):
    """The relation of each rule that `diff` finds no weaker.

    A policy is "not weakened" when all its rules are among these. So to hold each to its word is to try, at once,
    every policy that is made of some of them.
    """
    relations = {change["rule"]: change["relation"] for change in diff(old, new)["changes"]}
    if "(target)" in relations:
        return {}
    # A type's own checks rest on its `parse` rule, which answers for a document with no header.
    return {
        name: relations[name]
        for name, rule in old.rules.items()
        if relations[name] not in WEAKENING and not (rule.is_declared and relations[f"{rule.each}.parse"] in WEAKENING)
    }


def described(trial, name):
    lines = [f"seed {trial.seed}: {name} is said to be no weaker, and no longer blocks a change"]
    for policy in trial.written:
        lines.append(json.dumps(policy["rules"].get(name) or policy["documents"][name.partition(".")[0]]))
        lines.append(f"  waivers: {[each for each in policy['waivers'] if each['rule'] == name]}")
    history = trial.escaped[name][0]
    for (before, _), (after, _) in zip(history, history[1:], strict=False):
        lines += [f"- {path} {text[:50]!r}" for path, text in before.items() if after.get(path) != text]
        lines += [f"+ {path} {text[:50]!r}" for path, text in after.items() if before.get(path) != text]
    return "\n".join(lines)


def tally(trial):
    """Figures, and a description of each claim that the gate belies."""
    vouched = vouched_for(trial.old, trial.new)
    stricter = [name for name in vouched if vouched[name] == "stricter"]
    figures = {
        "policy pairs": 1,
        "changes": CHANGES,
        "rule pairs": len(trial.old.rules),
        "not weakened": len(vouched),
        "not weakened, with a change that both block": sum(name in trial.held for name in vouched),
        "stricter": len(stricter),
        "stricter, with a change that both block": sum(name in trial.held for name in stricter),
        "blocks that were kept": sum(trial.held[name] for name in vouched),
        "weakened, with a change that shows it": len(trial.escaped.keys() - vouched),
    }
    return Counter(figures), [described(trial, name) for name in trial.escaped if name in vouched]


def main(first_seed, seconds):
    total, end = Counter(), time.monotonic() + seconds
    for seed in count(first_seed):
        figures, wrong = tally(trial(seed))
        total.update(figures, wrong=len(wrong))
        for text in wrong:
            print(text, end="\n\n", flush=True)
        if time.monotonic() > end:
            break
    print(json.dumps(total, indent=2))
    return 1 if total["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
