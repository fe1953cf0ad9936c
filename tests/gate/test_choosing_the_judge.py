"""Links, submodules, attributes and repeated options neither choose the rules nor hide any."""

import forge
import pytest
from gates import merging
from repos import POLICY
from scenes import NO_TODO, WEAKENED, branch, rule

BAD = {"a.txt": "TODO\n"}
FAILS = {("no-todo", "a.txt"): "fail"}
SHARED = "shared/rules.yaml"


def link(repo, path, destination):
    (repo.path / path).parent.mkdir(exist_ok=True)
    (repo.path / path).symlink_to(destination)


@pytest.fixture
def linked(repo):
    link(repo, POLICY, f"../{SHARED}")
    repo.commit({SHARED: NO_TODO})
    branch(repo)


def test_a_linked_policy_is_read_from_the_target(repo, linked):
    repo.commit({SHARED: rule("true")})
    assert merging(repo) == WEAKENED
    repo.commit(BAD)
    assert merging(repo) == FAILS | WEAKENED


@pytest.mark.parametrize("edit", ["rules: {r: {require: 'no_such()'}}", None])
def test_a_change_cannot_break_the_file_behind_a_link(repo, call, linked, edit):
    repo.commit({SHARED: edit})
    done = call(repo, "ci", "--range", "main..work")
    assert done.returncode == 2 and POLICY in done.output


@pytest.mark.parametrize("kind", ["submodule", "link"])
def test_rules_that_git_does_not_hold_in_the_policys_folder_are_an_error(repo, call, kind):
    tip = repo.policy(NO_TODO, {SHARED: rule("false")})
    branch(repo)
    if kind == "link":
        link(repo, ".socratic-gate/more", "../shared")
        repo.stage({})
    else:
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{tip},.socratic-gate/more")
    staged = call(repo, "check")
    repo.git("commit", "-qm", "Add more rules")
    for done in (staged, call(repo, "ci", "--range", "main..work")):
        assert done.returncode == 2 and ".socratic-gate/more" in done.output


def test_a_submodule_elsewhere_is_no_error(repo):
    tip = repo.policy(NO_TODO)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{tip},vendor/library")
    assert repo.outcomes() == {}


@pytest.mark.parametrize("attribute", ["eol=crlf", "working-tree-encoding=UTF-16LE", "ident"])
@pytest.mark.parametrize(("text", "expected"), [("fine\n", {}), ("$Id$\n", {"r": "fail"})])
def test_a_program_and_its_files_are_checked_out_by_the_targets_attributes(
    repo, ci, tmp_path, attribute, text, expected
):
    policy = "commands: {scan: {run: [sh, scan.sh]}}\n" + rule('command("scan")', "branch")
    base = repo.policy(policy, {"scan.sh": "if grep -qxF '$Id$' data\nthen exit 1\nfi\n"})
    branch(repo)
    repo.commit({"data": text})
    repo.write({".gitattributes": f"data {attribute}\nscan.sh {attribute}\n"})
    repo.git("add", ".gitattributes")
    repo.git("commit", "-qm", "Set attributes")
    job = forge.shallow_checkout(repo, tmp_path / "job", "refs/heads/work")
    assert ci("pull_request", forge.pull_request(base, repo.git("rev-parse", "HEAD")), job=job).outcomes == expected


@pytest.mark.parametrize("command", ["check", "ci"])
@pytest.mark.parametrize(("option", "value"), [("--policy", ".socratic-gate"), ("--range", "main..HEAD")])
def test_an_option_given_twice_is_refused(repo, call, command, option, value):
    repo.policy(NO_TODO)
    once = {"--range": "main..HEAD", option: value}
    words = [word for pair in once.items() for word in pair]
    assert call(repo, command, *words).returncode == 0
    done = call(repo, command, *words, option, value)
    assert done.returncode == 2 and f"{option} is given twice" in done.output
