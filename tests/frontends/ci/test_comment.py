"""`ci --comment`, on both forges."""

import re

import forge
import pytest
from repos import POLICY
from scenes import branch

# Once it is escaped, this reason takes 15 kB of each finding.
RULES = f"""
rules:
  no-todo: {{paths: '*.txt', forbid: '"TODO" in file.text', message: '{{file.text}}', why: '{"@" * 1900}'}}
"""
BAD = {"a.txt": "TODO"}


@pytest.fixture(params=["github", "gitlab"])
def push(request, repo, ci, call, api, waits):
    """Adds a commit to a pull request, and runs its job."""
    base = repo.policy(RULES)
    branch(repo)
    if request.param == "gitlab":
        api.account = "project-bot"

    def run(files=None, token=forge.TOKEN):
        head = repo.commit(files) if files else repo.git("rev-parse", "HEAD")
        if request.param == "github":
            env = {"GITHUB_TOKEN": token, "GH_TOKEN": ""}
            return ci("pull_request", forge.pull_request(base, head), "--comment", env=env)
        env = forge.gitlab_merge_env(base, head) | {"CI_API_V4_URL": api.url, "GITLAB_TOKEN": token}
        return call(repo, "ci", "--comment", "--format", "json", env=env)

    return run


def test_one_comment_follows_the_verdict_and_no_other_is_touched(push, api):
    for _ in range(120):
        api.comment("reviewer", "Hm.")
    api.comment(api.account, "Another job's comment, which quotes <!-- socratic-gate -->")
    for login in ("stranger", "other-app[bot]"):
        api.comment(login, "<!-- socratic-gate -->\nA copy.")
    others = [each["body"] for each in api.comments]
    assert push(BAD).returncode == 1 and "no-todo" in api.comments[-1]["body"]
    assert push().returncode == 1 and api.writes == ["POST"]
    assert push({"a.txt": "done"}).returncode == 0 and "## socratic-gate: pass" in api.comments[-1]["body"]
    assert push({POLICY: "rules: ["}).returncode == 2 and "could not check" in api.comments[-1]["body"]
    assert [each["body"] for each in api.comments[:-1]] == others
    assert {token for _, token in api.requests + api.posts} == {f"Bearer {forge.TOKEN}"}


@pytest.mark.parametrize("account", ["a-person", "an-app[bot]"])
def test_it_is_found_again_whoever_the_token_belongs_to(repo, ci, api, account):
    base, api.account = repo.policy(RULES), account
    branch(repo)
    api.comment("github-actions[bot]", "<!-- socratic-gate -->")
    for files in (BAD, {"a.txt": ""}):
        ci("pull_request", forge.pull_request(base, repo.commit(files)), "--comment")
    assert api.writes == ["POST", "PATCH"] and api.comments[0]["body"] == "<!-- socratic-gate -->"


def test_text_from_the_change_stays_text(push, api):
    push({"@all.txt": "TODO @team #1 GH-2 &3 %4 !5 ~6 <img src=x> [a](b) https://a.example\n/merge\r/close\n```"})
    body = api.comments[0]["body"].partition("\n")[2].replace("&#8203;", "\u200b")
    assert "merge" in body and "team" in body
    assert not re.search(r"(?m)^\s*/|\r|@\w|(#|GH-|&amp;|%)\d|(?<!\\)[!~`\[]|<|://", body)


def test_a_long_summary_is_cut_to_fit(push, api):
    push({f"{n}.txt": "TODO" for n in range(70)})
    assert re.search(r"And \d+ more findings", api.comments[0]["body"])


@pytest.mark.parametrize("reply", [(403, {}, {}), (401, {}, {}), (429, {"Retry-After": 3600}, {}), (502, {}, {})])
def test_a_comment_that_is_refused_is_a_note(push, api, reply):
    for files, status in (({"a.txt": "fine"}, 0), (BAD, 1)):
        api.write_script = [reply]
        done = push(files)
        assert done.returncode == status and "no comment was written" in done.notes and str(reply[0]) in done.notes
    assert api.comments == []


def test_nothing_is_added_without_a_token_or_the_whole_list(push, api):
    assert "there is no token" in push(BAD, token="").notes and api.requests == []
    api.script = [None, *[(500, {}, {})] * 3]
    assert "no comment was written" in push().notes and api.writes == []


def test_a_push_has_no_comment(repo, ci, api):
    base = repo.policy(RULES)
    done = ci("push", forge.push("refs/heads/main", base, repo.commit()), "--comment")
    assert "comment" not in done.notes and api.posts == []
