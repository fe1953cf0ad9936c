"""A change answers for each file that it breaks, however a rule reaches from that file to the change."""

import json
import shutil

import forge
import pytest
from gates import by_ci, merging, outcomes
from scenes import WEAKENED, branch, diverge, rule

from socratic_gate.evidence.documents.catalog import CHANGES_KEPT_APART

TYPES = """
documents:
  service: {paths: services/*.yaml, id: name}
  team: {paths: teams/*.yaml, id: name}
"""
API = "services/api.yaml"
FILES = {
    API: "name: api\nteam: core\nmanual: manuals/api.md\n",
    "services/web.yaml": "name: web\nteam: front\nmanual: manuals/web.md\n",
    "teams/core.yaml": "name: core\nstaffed: yes\nparent: platform\n",
    "teams/front.yaml": "name: front\nstaffed: yes\nparent: board\n",
    "teams/platform.yaml": "name: platform\nparent: board\n",
    "teams/board.yaml": "name: board\n",
    "manuals/api.md": "Ready.\n",
    "manuals/web.md": "Ready.\n",
    "CODEOWNERS": "/services/api.yaml @ann\n/services/web.yaml @bob\n",
}
UNSTAFFED = {"teams/core.yaml": "name: core\nstaffed: no\nparent: platform\n"}
REWORDED = {"teams/core.yaml": FILES["teams/core.yaml"] + "motto: onward\n"}
STAFFED = 'lookup("team", doc.team).staffed == "yes"'
BROKEN = {("r", API): "fail"}

# A condition on each service, an edit elsewhere that breaks it for one, and an edit of the same file that does not.
REACHES = {
    "lookup": (STAFFED, UNSTAFFED, REWORDED),
    "a changed id": ('has(lookup("team", doc.team))', {"teams/core.yaml": "name: kernel\n"}, REWORDED),
    "a new document": (
        'not has(lookup("team", doc.name))',
        {"teams/new.yaml": "name: api\n"},
        {"teams/new.yaml": "name: new\n"},
    ),
    "documents": (
        'doc.team in pluck(documents("team"), "name")',
        {"teams/core.yaml": None},
        {"teams/platform.yaml": None},
    ),
    "where": ('where(where(documents("team"), "name", doc.team), "staffed", "yes")', UNSTAFFED, REWORDED),
    "follow": (
        '"board" in pluck(follow("team", doc.team, "parent"), "name")',
        {"teams/platform.yaml": "name: platform\n"},
        {"teams/platform.yaml": "name: platform\nparent: front\n"},
    ),
    "exists": ("exists(doc.manual)", {"manuals/api.md": None}, {"manuals/api.md": "Longer.\n"}),
    "a new folder": ('not exists("retired/" + doc.name)', {"retired/api/why": "x"}, {"retired/ftp/why": "x"}),
    "owners": (
        "owners(file.path)",
        {"CODEOWNERS": "/services/web.yaml @bob\n"},
        {"CODEOWNERS": "/services/ @cy\n"},
    ),
}


def cache_of(repo):
    return repo.path / ".git/socratic-gate/cache"


def said(report, path=API):
    return " ".join(cause["text"] for each in report["findings"] if each["path"] == path for cause in each["causes"])


def staged(repo, files):
    """The report on a change, which is then thrown away."""
    repo.stage(files)
    report = repo.check()
    repo.git("reset", "-q", "--hard")
    return report


@pytest.mark.parametrize("reach", REACHES)
def test_a_file_broken_from_elsewhere_is_reported_with_the_change_that_did_it(repo, reach):
    condition, breaking, harmless = REACHES[reach]
    repo.policy(TYPES + rule(condition, "service"), FILES)
    branch(repo)
    assert outcomes(staged(repo, harmless)) == {}
    report = staged(repo, {**breaking, "bystander": "x"})
    assert outcomes(report) == BROKEN
    assert all(path in said(report) for path in breaking) and "bystander" not in said(report)
    repo.commit(breaking)
    assert merging(repo) == BROKEN


@pytest.mark.parametrize("reach", REACHES)
def test_what_was_already_so_is_not_blamed_on_the_change(repo, reach):
    condition, breaking, _ = REACHES[reach]
    repo.policy(TYPES + rule(condition, "service"), FILES)
    repo.commit(breaking)
    assert repo.outcomes(mode="all") == BROKEN
    branch(repo)
    nearby = {path: f"{text}# reworded\n" for path, text in breaking.items() if text}
    repo.commit({**nearby, "teams/extra.yaml": "name: extra\n", "manuals/extra.md": ""})
    assert repo.outcomes(range="main..work") == {}


def test_a_file_that_comes_to_fail_in_another_way_is_reported(repo):
    repo.policy(TYPES + rule(f"{STAFFED} and exists(doc.manual)", "service"), FILES | UNSTAFFED)
    assert outcomes(staged(repo, {"manuals/api.md": None})) == BROKEN
    assert outcomes(staged(repo, {"manuals/api.md": "Longer.\n"})) == {}


def test_a_file_that_becomes_unknown_is_reported(repo):
    repo.policy(TYPES + rule(STAFFED, "service"), FILES)
    assert outcomes(staged(repo, {"teams/core.yaml": None})) == {("r", API): "unknown"}


def test_a_rule_that_comes_to_apply_is_reported(repo):
    repo.policy(TYPES + rule("has(doc.successor)", "service", when='exists("retired/" + doc.name)'), FILES)
    assert outcomes(staged(repo, {"retired/api": ""})) == BROKEN


@pytest.mark.parametrize(("team", "expected"), [("core", {("r", "services/new.yaml"): "fail"}), ("front", {})])
def test_a_change_answers_for_a_file_that_the_target_has_gained_meanwhile(repo, team, expected):
    repo.policy(TYPES + rule(STAFFED, "service"), {path: text for path, text in FILES.items() if path != API})
    diverge(repo, {"services/new.yaml": f"name: new\nteam: {team}\n"}, UNSTAFFED)
    assert merging(repo) == expected


@pytest.mark.parametrize("reach", ["lookup", "follow", "exists"])
def test_the_cache_changes_no_finding(repo, reach):
    condition, breaking, harmless = REACHES[reach]
    # Enough files for the index of what each one asks about to be worth keeping.
    many = {
        f"services/s{n}.yaml": FILES["services/web.yaml"].replace("name: web", f"name: s{n}")
        for n in range(CHANGES_KEPT_APART + 1)
    }
    repo.policy(TYPES + rule(condition, "service"), FILES | many)
    cold = staged(repo, breaking)
    assert outcomes(cold) == BROKEN and list(cache_of(repo).glob("results-*"))
    assert staged(repo, breaking) == cold and outcomes(staged(repo, harmless)) == {}
    # What is kept is now about an older tree, in which another file asked the question.
    repo.commit({API: None, "services/s1.yaml": FILES[API].replace("name: api", "name: s1")})
    warm = staged(repo, breaking)
    assert outcomes(warm) == {("r", "services/s1.yaml"): "fail"}
    # A file in the folder's place stops even root from writing there.
    shutil.rmtree(cache_of(repo))
    cache_of(repo).touch()
    assert staged(repo, breaking) == warm and outcomes(staged(repo, harmless)) == {}


def schemas(longest):
    return {"schemas/name.json": json.dumps({"type": "string", "maxLength": longest})}


@pytest.mark.parametrize(
    ("existing", "longest", "expected"),
    [("block", 4, {("team.schema", "teams/front.yaml"): "fail"}), ("block", 5, {}), ("allow", 4, {})],
)
def test_a_file_that_a_schema_refers_to(repo, existing, longest, expected):
    policy = f"documents: {{team: {{paths: teams/*.yaml, schema: schemas/team.json, existing: {existing}}}}}"
    outer = {"schemas/team.json": json.dumps({"properties": {"name": {"$ref": "name.json"}}})}
    teams = {f"teams/{name}.yaml": f"name: {name}\n" for name in ("core", "front")}
    repo.policy(policy, teams | outer | schemas(6))
    branch(repo)
    repo.stage(schemas(longest))
    report = repo.check()
    # No proof reaches into a schema.
    assert outcomes(report) == expected | WEAKENED
    assert ("schemas/name.json" in said(report, "teams/front.yaml")) == bool(expected)
    repo.commit()
    assert merging(repo) == expected | WEAKENED


PLUGIN = """
import os
from socratic_gate import PredicateResult, register_predicate

@register_predicate("is_there")
def is_there(path):
    return PredicateResult(os.path.exists(path), certified=True)
"""
PROGRAMS = {
    "a plugin": ("plugins: [checks.py]", "is_there(doc.manual)"),
    "a native node": ("plugins: [checks.py]", {"predicate": "is_there", "args": ["$manual"]}),
    "a command": ("commands: {manual: {run: [sh, check.sh]}}", 'doc.name != "api" or command("manual")'),
}


@pytest.mark.parametrize("kind", PROGRAMS)
def test_a_program_may_read_any_file(repo, kind):
    declared, condition = PROGRAMS[kind]
    rules = json.dumps({"r": {"each": "service", "require": condition}})
    programs = {"checks.py": PLUGIN, "check.sh": "test -e manuals/api.md\n"}
    base = repo.policy(f"{TYPES}{declared}\nrules: {rules}", FILES | programs)
    branch(repo)

    def pull_request(start, files):
        return by_ci(repo, "pull_request", forge.pull_request(start, repo.commit(files)))

    assert outcomes(pull_request(base, {"manuals/api.md": "Longer.\n"})) == {}
    report = pull_request(base, {"manuals/api.md": None})
    assert outcomes(report) == BROKEN and "manuals/api.md" in said(report)
    repo.git("branch", "-f", "main")
    assert outcomes(pull_request(repo.git("rev-parse", "main"), {"bystander": "x"})) == {}


def test_a_built_in_predicate_on_another_files_field(repo):
    repo.policy(TYPES + rule('type_prefix(lookup("team", doc.team).staffed, "y")', "service"), FILES)
    assert outcomes(staged(repo, UNSTAFFED)) == BROKEN
    assert outcomes(staged(repo, REWORDED)) == {}


@pytest.mark.parametrize(("ours", "expected"), [(UNSTAFFED, BROKEN), (REWORDED, {})])
def test_a_merge_answers_for_a_file_that_only_its_other_side_made_depend_on_ours(repo, ours, expected):
    live = {"each": "service", "when": "has(doc.live)", "require": STAFFED}
    repo.policy(TYPES + f"rules: {json.dumps({'r': live})}", FILES)
    repo.git("switch", "-qc", "theirs")
    repo.commit({API: FILES[API] + "live: yes\n"})
    repo.git("switch", "-qc", "work", "main")
    repo.commit(ours)
    repo.git("merge", "-q", "--no-commit", "--no-ff", "theirs")
    assert {(each["rule"], each["path"]): each["outcome"] for each in repo.check()["findings"]} == expected


def test_a_document_whose_id_goes_to_another_file_is_deleted_by_the_commit_that_completes_that(repo):
    policy = """
documents: {task: {paths: "*.yaml", id: id, fields: {id: {}}}}
severity: {task.*: "off"}
rules: {stays: {each: task, when: old.id == "a", forbid: file.status == "deleted"}}
"""
    repo.policy(policy, {"a.yaml": "id: a", "b.yaml": "id: b"})
    repo.git("checkout", "-qb", "work")
    repo.commit({"a.yaml": "id: b"})
    repo.stage({"b.yaml": None})
    assert [(each["rule"], each["path"]) for each in repo.check()["findings"]] == [("stays", "a.yaml")]
