import json
from datetime import date

import pytest
from proof_cases import side
from repos import ROOT

from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.sources import FolderSource
from socratic_gate.structs import replace
from socratic_gate.tools.proof.lint import lint

TODAY = date(2027, 1, 1)
PACKS = sorted(path.stem for path in (ROOT / "socratic_gate/packs").glob("*.yaml") if ".test" not in path.name)
ADR = "documents: {adr: {paths: 'docs/*.md', fields: {status: {one_of: [new, done, lost]}}%s}}\n"
SIZE = "rules: {a: {each: file, require: file.size < 10}, b: {each: file, require: %s}}"


def found(text):
    return [(each.kind, each.rule) for each in lint(side(text).policy, ["docs/a.md", "src/a.py"], TODAY)]


@pytest.mark.parametrize(
    ("kind", "rule", "text"),
    [
        ("never-fails", "a", "rules: {a: {require: commit.signed or not commit.signed}}"),
        ("never-fails", "a", "rules: {a: {require: len(commit.subject) >= 0}}"),
        ("never-passes", "a", "rules: {a: {require: commit.type == 'fix' and commit.type == 'feat'}}"),
        ("never-applies", "a", "rules: {a: {when: now.hour > 23, require: commit.signed}}"),
        ("never-applies", "a", ADR % "" + "rules: {a: {each: adr, when: doc.status == 'dome', require: doc.by}}"),
        ("never-applies", "a", "rules: {a: {each: file, when: kind(file.data.a) == 'map', require: file.data.b}}"),
        ("contradiction", "b", SIZE % "file.size > 20"),
        ("implied", "b", SIZE % "file.size < 20"),
        ("implied", "b", SIZE % "not file.size >= 10"),
        ("implied", "a", SIZE % "file.size < 5"),
        ("implied", "a", "rules: {a: {forbid: changed('src/*.py')}, b: {forbid: changed('src/**')}}"),
        (
            "unreachable-state",
            "adr.lifecycle",
            ADR % ", lifecycle: {field: status, start: [new], moves: {new: [done]}}",
        ),
        ("unmatched-glob", "a", "rules: {a: {when: changed('scr/**'), require: commit.signed}}"),
        ("opinion-only", "a", "judge: {run: [ask]}\nrules: {a: {require: judge('Is it clear?')}}"),
        (
            "expired-waiver",
            "a",
            "rules: {a: {require: commit.signed}}\nwaivers: [{rule: a, reason: No keys., expires: 2026-12-31}]",
        ),
    ],
)
def test_each_kind_of_mistake(kind, rule, text):
    assert found(text) == [(kind, rule)]


def test_a_sound_policy_gives_nothing():
    rules = """
judge: {run: [ask]}
rules:
  banned: {when: changed('src/**') and commit.is_merge, forbid: true}
  clear: {severity: advise, require: judge('Is it clear?')}
  done: {each: adr, when: doc.status == 'done', require: has(doc.by)}
  new: {each: adr, when: doc.status == 'new', forbid: has(doc.by)}
  hard: {each: file, require: file.size < 1000}
  soft: {each: file, severity: advise, require: file.size < 100}
"""
    assert found(ADR % "" + rules) == []


@pytest.mark.parametrize("pack", PACKS)
def test_a_pack_has_no_mistakes_of_logic(pack):
    policy = side(f"use: [{pack}]").policy
    # Lint then takes each rule for the author's own.
    policy = replace(policy, all_rules=[replace(rule, pack="") for rule in policy.rules])
    assert [each for each in lint(policy, None, TODAY) if each.level == "warning"] == []


@pytest.mark.parametrize("folder", [ROOT, *sorted(path.parent for path in ROOT.glob("examples/*/.socratic-gate"))])
def test_the_policies_of_this_repository_have_no_mistakes_of_logic(folder):
    problems = lint(load_policy(FolderSource(str(folder))), None, date(2020, 1, 1))
    assert [each for each in problems if each.level == "warning"] == []


def test_the_command(repo):
    repo.policy(SIZE % "file.size < 20")
    done = repo.gate("lint", "--format", "json")
    assert (done.returncode, [each["kind"] for each in json.loads(done.stdout)["problems"]]) == (1, ["implied"])
    repo.policy(SIZE % "not file.is_binary")
    done = repo.gate("lint")
    assert (done.returncode, done.stdout) == (0, "no warnings\n")
