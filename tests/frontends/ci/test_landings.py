"""A merge queue, and the push that follows a merge, agree with the pull request. A direct push gets no such credit."""

import shutil

import forge
import pytest
from scenes import RECORDS, branch, record

POLICY = f"""
use: [dco]
{RECORDS}
rules:
  no-todo: {{paths: "*.txt", forbid: '"TODO" in file.text'}}
  schema: {{each: branch, severity: confirm, forbid: 'changed("schema.sql")'}}
  small: {{each: branch, require: len(files) <= 2}}
  off-main: {{each: branch, forbid: 'branch.name == "main"'}}
"""
SIGN_OFF = "Signed-off-by: Test <test@example.com>"
WAIVER = "Gate-Waive: schema the column is unused"
GITHUB = {
    "GIT_AUTHOR_EMAIL": "1+test@users.noreply.github.com",
    "GIT_COMMITTER_NAME": "GitHub",
    "GIT_COMMITTER_EMAIL": "noreply@github.com",
}
AS_DIRECT = {"dco.signed-off": "fail", "schema": "fail", "off-main": "fail"}


@pytest.fixture
def base(repo):
    return repo.policy(POLICY)


def propose(repo, *steps, trailers=f"{WAIVER}\n{SIGN_OFF}", number=forge.NUMBER):
    """A pull request whose branch has been deleted. Gives its head."""
    branch(repo, start="main")
    for files in steps or [{"schema.sql": "drop\n"}]:
        head = repo.commit(files, f"Work\n\n{trailers}")
    repo.git("update-ref", f"refs/pull/{number}/head", head)
    repo.git("switch", "-q", "main")
    repo.git("branch", "-D", "work")
    return head


def land(repo, head, keeps_commits=False, extra=None):
    """What GitHub adds to main: a squash, or a merge commit."""
    repo.git("merge", "-q", *(["--no-ff", "--no-commit"] if keeps_commits else ["--squash"]), head)
    repo.stage(extra or {})
    repo.git("commit", "-q", "-m", "A change (#7)", env=GITHUB)
    return repo.git("rev-parse", "HEAD")


@pytest.fixture(params=["merge_group", "push"])
def after_landing(request, repo, base, ci, api, tmp_path):
    def run(head, tip):
        api.merged(head, [tip])
        event = forge.push("refs/heads/main", base, tip) if request.param == "push" else forge.merge_group(base, tip)
        return ci(request.param, event, job=forge.shallow_checkout(repo, tmp_path / "job", "refs/heads/main"))

    return run


def test_a_squash_keeps_the_sign_offs_waivers_and_lifecycle_steps(repo, base, ci, after_landing):
    head = propose(repo, {"adr/1.md": record(1), "schema.sql": ""}, {"adr/1.md": record(1, "accepted")})
    assert not ci("pull_request", forge.pull_request(base, head)).returncode
    done = after_landing(head, land(repo, head))
    assert done.returncode == 0 and "pull request 7 were checked" in done.notes


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not on PATH")
def test_a_squash_keeps_the_signatures(repo, ci, api, tmp_path):
    repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    signers = {"signers": f"test@example.com {(tmp_path / 'key.pub').read_text()}"}
    base = repo.policy("signers: signers\nrules: {signed: {require: commit.signed}}", signers)
    for name, value in (("gpg.format", "ssh"), ("user.signingKey", tmp_path / "key"), ("commit.gpgSign", "true")):
        repo.git("config", name, value)
    head = propose(repo)
    repo.git("config", "commit.gpgSign", "false")
    event = forge.push("refs/heads/main", base, land(repo, head))
    assert ci("push", event).outcomes == {"signed": "fail"}
    api.merged(head, [event["after"]])
    assert ci("push", event).outcomes == ci("merge_group", forge.merge_group(base, event["after"])).outcomes == {}


def test_a_pull_request_that_was_merged_past_its_check_still_fails(repo, after_landing):
    head = propose(repo, {"schema.sql": "", "a.txt": "TODO"}, trailers="")
    done = after_landing(head, land(repo, head))
    assert done.outcomes == {"dco.signed-off": "fail", "schema": "fail", "no-todo": "fail"}
    assert {finding["commit"] for finding in done.report["findings"]} == {head, None}


def test_files_are_judged_even_if_the_pull_requests_commits_cannot_be_fetched(repo, after_landing):
    head = propose(repo, {"schema.sql": "", "a.txt": "TODO"})
    repo.git("update-ref", "-d", f"refs/pull/{forge.NUMBER}/head")
    done = after_landing(head, land(repo, head))
    assert done.outcomes == {"no-todo": "fail"} and "not at hand: dco.signed-off, schema" in done.notes


def test_what_landed_is_judged_if_it_is_not_what_was_proposed(repo, after_landing):
    head = propose(repo)
    assert after_landing(head, land(repo, head, extra={"a.txt": "TODO"})).outcomes["no-todo"] == "fail"


def test_one_push_may_land_a_rebase_a_merge_and_a_squash_and_each_answers_for_itself(repo, base, ci, api):
    heads = [
        propose(repo, {"a": "1"}, {"b": "2"}, number=1),
        propose(repo, {"c": "3"}, number=2),
        propose(repo, {"schema.sql": "", "d": "4"}, number=3, trailers=SIGN_OFF),
    ]
    api.merged(heads[0], [land(repo, f"{heads[0]}^"), land(repo, heads[0])], 1)
    merge = land(repo, heads[1], keeps_commits=True)
    api.merged(heads[1], [merge], 2)
    api.signers[merge] = "web-flow"
    assert ci("push", forge.push("refs/heads/main", base, merge)).outcomes == {}
    tip = land(repo, heads[2])
    api.merged(heads[2], [tip], 3)
    assert ci("push", forge.push("refs/heads/main", base, tip)).outcomes == {"schema": "fail"}


def test_a_direct_push_is_not_taken_for_a_squash(repo, base, ci, api):
    head = propose(repo)
    tip = land(repo, head)

    def judged(**more):
        return ci("push", forge.push("refs/heads/main", base, repo.git("rev-parse", "HEAD"), **more)).outcomes

    assert judged() == AS_DIRECT
    for fields in ({"merged_at": None}, {"base": {"ref": "other"}}, {"merge_commit_sha": head}):
        api.merged(head, [tip], **fields)
        assert judged() == AS_DIRECT
    api.merged(head, [tip])
    assert judged() == {"schema": "waived"} and judged(forced=True) == AS_DIRECT
    repo.commit()
    assert judged() == AS_DIRECT
    api.merged(head, [land(repo, propose(repo, {"a": ""}))])
    assert judged() == AS_DIRECT


@pytest.mark.parametrize("signer", [None, "test"])
def test_a_merge_by_hand_is_a_direct_push_though_github_calls_it_merged(repo, base, ci, api, signer):
    head = propose(repo)
    tip = land(repo, head, keeps_commits=True)
    api.merged(head, [tip])
    api.signers[tip] = signer
    assert ci("push", forge.push("refs/heads/main", base, tip)).outcomes["off-main"] == "fail"
    api.merged(head, [head])
    assert ci("push", forge.push("refs/heads/main", base, head)).outcomes["off-main"] == "fail"


def test_a_push_to_a_branch_named_like_the_queues_is_an_ordinary_one(repo, base, ci, api):
    head = propose(repo)
    branch(repo, "other")
    tip = land(repo, head)
    queue = forge.merge_group(base, tip)["merge_group"]["head_ref"]
    assert "dco.signed-off" in ci("push", forge.push(queue, base, tip)).outcomes and api.requests == []


def test_a_push_is_direct_if_github_cannot_be_asked(repo, base, ci, api):
    event = forge.push("refs/heads/main", base, land(repo, propose(repo)))
    done = ci("push", event, env={"GITHUB_TOKEN": "", "GH_TOKEN": ""})
    assert done.outcomes == AS_DIRECT and "no GITHUB_TOKEN" in done.notes and api.requests == []
    api.script = [(403, {}, b"")]
    done = ci("push", event)
    assert done.outcomes == AS_DIRECT and "HTTP 403" in done.notes


@pytest.mark.parametrize("has_merge_commit", [False, True])
def test_gitlabs_squash_is_the_merge_requests_to_answer(repo, base, call, api, has_merge_commit):
    head = propose(repo)
    tip = squash = land(repo, head)
    if has_merge_commit:
        tip = repo.git("commit-tree", "-p", base, "-p", squash, "-m", "Merge", "HEAD^{tree}")
    env = forge.gitlab_push_env("main", base, tip) | {"CI_API_V4_URL": api.url, "CI_JOB_TOKEN": forge.TOKEN}
    merged = {"iid": 7, "state": "merged", "target_branch": "main", "sha": head, "squash_commit_sha": squash}
    merged["merge_commit_sha"] = tip if has_merge_commit else None

    def judged(status, body):
        api.script = [(status, {}, body)]
        return call(repo, "ci", "--format", "json", env=env | {"CI_PROJECT_ID": "1"}).outcomes

    assert judged(200, [merged]) == {"schema": "waived"}
    assert api.requests[0][0].startswith(f"/projects/1/repository/commits/{tip}/merge_requests")
    for fields in ({"state": "opened"}, {"target_branch": "other"}, {"squash_commit_sha": None}, {"sha": squash}):
        assert judged(200, [merged | fields]) == AS_DIRECT
    assert judged(404, {}) == judged(200, b"<html>") == AS_DIRECT


def test_a_pull_request_that_is_listed_late_is_waited_for(repo, base, ci, api, waits):
    head = propose(repo)
    tip = land(repo, head)
    event = forge.push("refs/heads/main", base, tip)
    assert ci("push", event).outcomes == AS_DIRECT and waits == []
    api.signers[tip] = "web-flow"
    assert ci("push", event).outcomes == AS_DIRECT and sum(waits) == 15
    api.merged(head, [tip])
    api.script = [(200, {}, []), None, (200, {}, [])]
    assert ci("push", event).outcomes == {"schema": "waived"} and waits[4:] == [1, 2]


@pytest.mark.parametrize(
    ("first", "trailers", "outcomes"),
    [({"a.txt": "TODO"}, SIGN_OFF, {"no-todo": "fail"}), ({}, "", {"dco.signed-off": "fail"}), ({}, SIGN_OFF, {})],
)
def test_a_queues_entry_answers_for_those_ahead_until_they_land(repo, base, ci, tmp_path, first, trailers, outcomes):
    heads = [
        propose(repo, {"a.txt": "fine"} | first, {"b": "2"}, number=1, trailers=trailers),
        propose(repo, {"c": "3", "d": "4"}, number=2, trailers=SIGN_OFF),
        propose(repo, {"e": "5"}, trailers=SIGN_OFF),
    ]
    repo.git("switch", "-q", "--detach")
    # The first is rebased, and so is two commits.
    land(repo, f"{heads[0]}^")
    tips = [land(repo, head) for head in heads]
    for number, tip in zip((1, 2, forge.NUMBER), tips, strict=True):
        repo.git("branch", f"gh-readonly-queue/main/pr-{number}-{base}", tip)
    job, event = forge.shallow_checkout(repo, tmp_path / "job", "HEAD"), forge.merge_group(*tips[1:])
    done = ci("merge_group", event, job=job)
    assert done.outcomes == outcomes and "entries ahead in the queue were checked" in done.notes
    repo.git("branch", "-f", "main", tips[0])
    assert ci("merge_group", event, job=job).outcomes == {}


def test_a_merge_train_lands_on_the_car_ahead(repo, base, call):
    one, two = (propose(repo, {f"adr/{name}.md": record(1)}) for name in "ab")
    repo.git("switch", "-q", "--detach")
    repo.git("remote", "add", "origin", repo.path)
    ahead = land(repo, one, keeps_commits=True)
    env = forge.gitlab_merge_env(base, land(repo, two, True), SOURCE_BRANCH_SHA=two, TARGET_BRANCH_SHA=ahead)
    for kind, outcomes in {"merged_result": {}, "merge_train": {"adr.unique": "fail"}}.items():
        assert (
            call(repo, "ci", "--format", "json", env=env | {"CI_MERGE_REQUEST_EVENT_TYPE": kind}).outcomes == outcomes
        )
