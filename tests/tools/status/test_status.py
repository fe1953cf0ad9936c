import json
import os

import pytest
from in_process import json_from
from repos import POLICY, Repo

from socratic_gate.tools.status import debts

RULES = """\
use: [dco]
rules:
  no-logs: {paths: '**/*.log', forbid: 'true', existing: allow}
  named: {paths: '*.json', require: 'has(file.data.name)', severity: advise}
waivers:
  - {rule: no-logs, paths: old/**, reason: '<b>kept</b> | a', expires: 2030-01-01}
  - {rule: no-logs, paths: b.log, reason: over, expires: 2020-01-01}
"""
FILES = {"a.log": "", "b.log": "", "old/c.log": "", "a.json": "{}", "b.json": "{"}
FORMS = ("text", "markdown", "html")
NOW = ("--now", "2029-01-01T00:00Z")


@pytest.fixture
def estate(repo, tmp_path):
    """A folder with a clone, a bare copy of it, and a repository with no policy."""
    repo.policy(RULES, FILES)
    repo.git("clone", "-q", "--bare", ".", "../bare.git")
    Repo.init(tmp_path / "plain").commit({"a.tmp": ""})
    return Repo(tmp_path)


def test_each_repository_has_a_row_whatever_becomes_of_the_others(estate):
    status, report = json_from(estate.path, "status", "gone", "repo", "bare.git", "plain", "repo/old", *NOW)
    gone, clone, bare, plain, inner = report["repositories"]
    assert (clone["debts"], clone["unknown"]) == ({"no-logs": 2, "named": 2}, {"named": 1})
    assert [waiver["expires"] for waiver in clone["waivers"]] == ["2030-01-01"] and clone["packs"][0]["name"] == "dco"
    assert bare == {**clone, "path": "bare.git"}
    assert "not a folder" in gone["error"] and "no policy" in plain["error"] and "not the root" in inner["error"]
    assert status == 1
    assert json_from(estate.path / "repo/old", "status", *NOW)[1]["repositories"][0]["debts"] == clone["debts"]


def test_a_floor_shows_the_cost_of_a_roll_out(estate, repo):
    estate.write({"org/policy.yaml": "rules: {tidy: {paths: ['**/*.log', '*.tmp'], forbid: 'true'}}"})
    repo.write({POLICY: "rules: ["})
    status, report = json_from(estate.path, "status", "bare.git", "--with-policy", "org", "plain", "repo", *NOW)
    bare, plain, broken = report["repositories"]
    assert (status, bare["debts"]["org.tidy"], bare["debts"]["no-logs"], plain["debts"]) == (0, 3, 2, {"org.tidy": 1})
    assert broken["debts"] == {"org.tidy": 3} and "could not judge" in broken["notes"][0]


def test_reports_merge_and_every_format_keeps_text_as_text(estate, call):
    for name in ("repo", "plain"):
        estate.write({f"{name}.json": json.dumps(json_from(estate.path, "status", name, *NOW)[1]).encode("utf-16")})
    merged = json_from(estate.path, "status", "repo.json", "plain.json")
    assert merged == json_from(estate.path, "status", "repo", "plain", *NOW)
    said = {form: call(estate, "status", "repo.json", "plain.json", "--format", form).stdout for form in FORMS}
    assert all("4 failures in 1 of 2 repositories; 1 waiver in force; 1 could not be read" in said[f] for f in FORMS)
    assert (
        "| repo | 4 | 2 (1 unknown) | 2 |" in said["markdown"] and r"&lt;b&gt;kept&lt;/b&gt; \| a" in said["markdown"]
    )
    assert '<th scope="col">no-logs</th>' in said["html"] and "<b>" not in said["html"]
    bad = {
        "cut.json": '{"version": 1, "repo',
        "new.json": '{"version": 2}',
        "odd.json": '{"version": 1, "repositories": [1]}',
    }
    estate.write(bad)
    cut, new, odd = (row["error"] for row in json_from(estate.path, "status", *bad)[1]["repositories"])
    assert "not whole JSON" in cut and "upgrade" in new and "not a status report" in odd


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="the workers must be forked, to share the fault")
def test_a_worker_that_dies_loses_only_its_own_repository(estate, monkeypatch):
    def fatal(git, path, options, real=debts._row):
        return os._exit(9) if path == "plain" else real(git, path, options)

    monkeypatch.setattr(debts, "_row", fatal)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(debts.threading, "active_count", lambda: 1)
    rows = json_from(estate.path, "status", "plain", "repo", "bare.git")[1]["repositories"]
    assert "died" in rows[0]["error"] and rows[1]["debts"] == rows[2]["debts"] != {}
