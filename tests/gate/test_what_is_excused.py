"""A waiver excuses only the paths that it names, and `existing: allow` only the faults that were there."""

import json

import pytest
from gates import merging
from scenes import RECORDS, at_both_gates, branch, numbered, record, rule


def waivers(*paths, name="r", expires="2999-01-01"):
    listed = [{"rule": name, "paths": [each], "reason": "Agreed.", "expires": expires} for each in paths]
    return f"waivers: {json.dumps(listed)}\n"


def results(found):
    return sorted(found.values())


@pytest.mark.parametrize("each", ["commit", "branch"])
@pytest.mark.parametrize(
    ("waived", "paths", "outcome"),
    [
        (["third/**"], ["third/a.bin"], "waived"),
        (["third/**"], ["third/a.bin", "ours/readme"], "waived"),
        (["third/**"], ["third/a.bin", "ours/b.bin"], "fail"),
        (["third/**"], ["third/readme", "ours/b.bin"], "fail"),
        (["third/**", "art/**"], ["third/a.bin", "art/b.bin", "ours/readme"], "waived"),
        (["third/**", "art/**"], ["third/a.bin", "art/b.bin", "ours/c.bin"], "fail"),
        ([f"{n}/**" for n in range(8)], [f"{n}/a.bin" for n in range(8)], "waived"),
        ([f"{n}/**" for n in range(8)], [f"{n}/a.bin" for n in range(9)], "fail"),
    ],
)
def test_a_rule_is_waived_only_if_the_rest_of_the_change_passes(repo, call, each, waived, paths, outcome):
    repo.policy(rule('not changed("**/*.bin")', each) + waivers(*waived))
    branch(repo)
    repo.commit({path: path for path in paths})
    assert call(repo, "ci", "--range", "main..work", "--format", "json").outcomes == {"r": outcome}


def test_an_expired_waiver_does_not_help_one_in_force(repo):
    both = waivers("third/**").replace("}]\n", "}, ") + waivers("art/**", expires="2001-01-01").partition("[")[2]
    repo.policy(rule('not changed("**/*.bin")') + both)
    repo.stage({"third/a.bin": "1"})
    assert results(repo.outcomes()) == ["waived"]
    repo.stage({"art/b.bin": "2"})
    assert results(repo.outcomes()) == ["fail"]


def test_a_finding_on_a_file_is_waived_by_its_own_path(repo):
    repo.policy(rule('"TODO" not in file.text', "file") + waivers("third/**"))
    branch(repo)
    repo.commit({"third/a": "TODO 1", "ours/b": "TODO 2"})
    assert merging(repo) == {("r", "third/a"): "waived", ("r", "ours/b"): "fail"}


@pytest.mark.parametrize(("waived", "outcome"), [("adr/1.md", "fail"), ("adr/2.md", "waived")])
def test_a_broken_file_is_not_waived_by_the_path_that_broke_it(repo, waived, outcome):
    repo.policy(RECORDS + waivers(waived, name="adr.field.see"), {"adr/1.md": record(1), "adr/2.md": record(2, see=1)})
    branch(repo)
    assert at_both_gates(repo, {"adr/1.md": None}) == {("adr.field.see", "adr/2.md"): outcome}


@pytest.mark.parametrize(
    "policy",
    [
        rule('file.status != "renamed"', "file"),
        rule('file.status != "deleted"', "file", when='glob(file.path, "from/**")'),
        rule('file.status != "added"', "file", when='glob(file.path, "to/**")'),
        rule('not renamed("**")'),
    ],
    ids=["moved", "moved out", "moved in", "a commit rule"],
)
@pytest.mark.parametrize(
    ("waived", "outcome"), [(["from/**"], "fail"), (["to/**"], "fail"), (["from/**", "to/**"], "waived")]
)
def test_a_rename_needs_both_its_paths_waived(repo, policy, waived, outcome):
    repo.policy(policy + waivers(*waived), {"from/a": numbered()})
    repo.stage({"from/a": None, "to/a": numbered()})
    assert results(repo.outcomes()) == [outcome]


LONG = "x" * 400
NO_SECRETS = {
    "matches": """forbid: 'matches(file.text, "pw-[a-z]+")'""",
    "has": """forbid: 'has(find_all(file.text, "pw-[a-z]+"))'""",
    "len": """require: 'len(find_all(file.text, "pw-[a-z]+")) == 0'""",
    "a loop": """forbid: {some: line, in: lines(file.text), holds: 'matches(line, "pw-")'}""",
}


@pytest.mark.parametrize("form", NO_SECRETS)
def test_each_old_fault_excuses_itself_once(repo, form):
    old = [f"pw-{'q' * n}" for n in range(1, 60)] + ["pw-twice", "pw-twice", f"pw-{LONG}a"]
    repo.policy(f"rules: {{r: {{each: file, existing: allow, {NO_SECRETS[form]}}}}}", {"a": "\n".join(old)})
    edits = {
        "moved down": (["clean", *old], "existing"),
        "reordered": (old[::-1], "existing"),
        "partly mended": (old[30:], "existing"),
        "one of a pair mended": (old[:-2] + old[-1:], "existing"),
        "repeated once more": ([*old[1:], "pw-twice"], "fail"),
        "swapped late in the list": ([*old[:58], "pw-new", *old[59:]], "fail"),
        "changed past what is shown": ([*old[:-1], f"pw-{LONG}b"], "fail"),
    }
    for name, (lines, outcome) in edits.items():
        repo.stage({"a": "\n".join(lines)})
        assert repo.outcomes() == {("r", "a"): outcome}, name


def test_an_old_fault_follows_a_rename_but_not_a_copy(repo):
    repo.policy(rule('"TODO" not in file.text', "file", existing="allow"), {"a": numbered(l1="TODO")})
    repo.stage({"b": numbered(l1="TODO")})
    assert repo.outcomes() == {("r", "b"): "fail"}
    repo.stage({"a": None})
    assert repo.outcomes() == {("r", "b"): "existing"}


def test_a_fault_is_not_old_for_being_in_an_earlier_commit_of_the_branch(repo):
    repo.policy(rule('"TODO" not in file.text', "file", existing="allow"), {"a": "fine\n"})
    branch(repo)
    repo.commit({"a": "TODO\n"})
    assert at_both_gates(repo, {"a": "TODO\nmore\n"}) == {("r", "a"): "fail"}


def test_under_all_the_old_faults_are_the_targets_or_those_of_since(repo, call):
    clean = repo.policy(rule('"TODO" not in file.text', "file", existing="allow", when='file.dir == "src"'))
    repo.commit({"src/landed": "TODO 1\n", "src/worse": "TODO 2\n"})
    branch(repo)
    repo.commit({"src/drafted": "TODO 3\n", "src/worse": "TODO 2\nTODO 4\n"})

    def old(*options):
        findings = call(repo, "check", "--all", "--format", "json", *options).report["findings"]
        assert len(findings) == 3
        return {each["path"] for each in findings if each["outcome"] == "existing"}

    assert old() == {"src/landed"}
    assert old("--since", clean) == set()
    assert old("--since", "HEAD") == {"src/landed", "src/drafted", "src/worse"}
    repo.git("branch", "-D", "main")
    assert old() == old("--since", "HEAD")


@pytest.mark.parametrize(("options", "cause"), [(["--since", "HEAD"], "--all"), (["--all", "--since", "gone"], "gone")])
def test_since_is_refused_where_it_can_mean_nothing(repo, call, options, cause):
    repo.policy(rule("true", "file"))
    done = call(repo, "check", *options)
    assert done.returncode == 2 and cause in done.output


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        ("acepted", "accepted", set()),
        ("acepted", "superseded", set()),
        ("acepted", "acceptd", {"adr.field.status"}),
        ("parked", "accepted", {"adr.lifecycle"}),
        ("superseded", "accepted", {"adr.lifecycle"}),
    ],
)
def test_only_a_state_that_nothing_names_may_be_corrected_to_any(repo, old, new, failing):
    repo.policy(RECORDS.replace("one_of: [", "one_of: [parked, "), {"adr/1.md": record(1, old)})
    branch(repo)
    assert {name for name, _ in at_both_gates(repo, {"adr/1.md": record(1, new)})} == failing


def test_an_old_unknown_is_new_once_the_field_that_leads_to_it_changes(repo):
    policy = """
documents:
  person: {paths: people/*.yaml, id: id, fields: {id: {}, boss: {}}}
  task: {paths: tasks/*.yaml}
rules:
  r: {each: task, existing: allow, require: 'lookup("person", lookup("person", doc.owner).boss).id == "top"'}
"""
    people = {f"people/{name}.yaml": f"{{id: {name}, boss: gone}}" for name in "ab"}
    repo.policy(policy, {**people, "tasks/1.yaml": "owner: a"})
    repo.stage({"tasks/1.yaml": "{owner: a, note: b}"})
    assert repo.check()["verdict"] == "pass"
    repo.stage({"tasks/1.yaml": "owner: b"})
    assert repo.check()["verdict"] == "block"
