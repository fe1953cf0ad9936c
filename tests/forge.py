"""Stand-ins for a forge: GitHub's API on a loopback port, CI events, and the checkout that a job starts with."""

import json
import re
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from repos import Repo, git_version

ZERO = "0" * 40
TOKEN = "ghs_tokenOfTheTests0123456789"
REPOSITORY = "example/project"
NUMBER = 7
COMMENTS, NOTES = f"/repos/{REPOSITORY}/issues/{NUMBER}/comments", f"/projects/1/merge_requests/{NUMBER}/notes"


class Api:
    """Use it in a `with`. It serves `reviews` and `teams` in pages, after any replies queued in `script`."""

    def __init__(self):
        self.reviews = []
        # "organisation/team" to logins. Any other team is refused, as it is for a job's own token.
        self.teams = {}
        # By login, for those who cannot write.
        self.permissions = {}
        # By commit: the pull requests that GitHub lists for it, and who has signed it.
        self.pulls = {}
        self.signers = {}
        # The runs of the gate's workflow, newest first, and the paths that were posted to.
        self.runs = []
        self.posts = []
        # Each is (status, headers, body), or None for the usual answer.
        self.script = []
        # Each is (path, the header with the token).
        self.requests = []
        # Both forges' comments on the pull request, the method of each write, and replies for the next writes.
        self.comments, self.writes, self.write_script = [], [], []
        # Whose the token is.
        self.account = "github-actions[bot]"
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *problem):
        self._server.shutdown()
        self._server.server_close()

    def review(self, login, commit, state="APPROVED"):
        self.reviews.append({"user": login and {"login": login}, "state": state, "commit_id": commit})

    def merged(self, head, commits, number=NUMBER, **fields):
        """Record that a pull request landed as these commits, oldest first."""
        pull = {"number": number, "head": {"sha": head}, "base": {"ref": "main"}, "merge_commit_sha": commits[-1]}
        for commit in commits:
            self.pulls[commit] = [{**pull, "merged_at": "2026-01-01T00:00:00Z", **fields}]

    def comment(self, login, body):
        self.comments.append(
            {"id": len(self.comments), "user": {"login": login}, "author": {"id": login}, "body": body}
        )

    def write(self, method, path, sent):
        if path == "/graphql":
            return 200, {}, {"data": {"viewer": {"login": self.account}}}
        if self.write_script:
            return self.write_script.pop(0)
        folder, _, id = path.rpartition("/")
        if len(sent["body"]) > (65_536 if path.startswith("/repos") else 1_000_000):
            return 422, {}, {}
        if method == "POST" and path in (COMMENTS, NOTES):
            self.comment(self.account, sent["body"])
        elif (method, folder) in (("PATCH", f"/repos/{REPOSITORY}/issues/comments"), ("PUT", NOTES)):
            self.comments[int(id)]["body"] = sent["body"]
        else:
            return 404, {}, {}
        self.writes.append(method)
        return 201 if method == "POST" else 200, {}, {}

    def answer(self, address):
        if self.script and (reply := self.script.pop(0)):
            return reply
        parts = urlsplit(address)
        lists = {f"/repos/{REPOSITORY}/pulls/{NUMBER}/reviews": self.reviews}
        lists |= {COMMENTS: self.comments, NOTES: self.comments}
        if parts.path == "/user":
            is_app = self.account.endswith("[bot]")
            return (403, {}, {}) if is_app else (200, {}, {"login": self.account, "id": self.account})
        for team, logins in self.teams.items():
            lists["/orgs/{}/teams/{}/members".format(*team.split("/"))] = [{"login": login} for login in logins]
        if parts.path == f"/repos/{REPOSITORY}/actions/workflows/gate.yml/runs":
            wanted = parse_qs(parts.query).items()
            return 200, {}, {"workflow_runs": [run for run in self.runs if all([run[k]] == v for k, v in wanted)]}
        if asked := re.fullmatch(rf"/repos/{REPOSITORY}/collaborators/([\w-]+)/permission", parts.path):
            return 200, {}, {"permission": self.permissions.get(asked[1], "write")}
        if commit := re.fullmatch(rf"/repos/{REPOSITORY}/commits/(\w+)(/pulls)?", parts.path):
            if not commit[2]:
                signer = self.signers.get(commit[1])
                verification = {"verified": signer is not None}
                return 200, {}, {"committer": {"login": signer or "web-flow"}, "commit": {"verification": verification}}
            lists[parts.path] = self.pulls.get(commit[1], [])
        if parts.path not in lists:
            return 404, {}, {"message": "Not Found"}
        query = {name: int(values[0]) for name, values in parse_qs(parts.query).items()}
        size, page, items = min(query.get("per_page", 30), 100), query.get("page", 1), lists[parts.path]
        link = f'<{self.url}{parts.path}?per_page={size}&page={page + 1}>; rel="next"'
        return 200, {"Link": link} if page * size < len(items) else {}, items[(page - 1) * size : page * size]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.api.requests.append((self.path, self.headers["Authorization"] or self.headers["JOB-TOKEN"]))
        self.reply(*self.server.api.answer(self.path))

    def reply(self, status, headers, body):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self):
        self.server.api.posts.append((self.path, self.headers.get("Authorization")))
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.reply(*self.server.api.write(self.command, self.path, json.loads(sent)) if sent else (201, {}, b""))

    do_PATCH = do_PUT = do_POST

    def log_message(self, *details):
        pass


def pull_request(base, head, *, target="main", branch="work", author="author", fork=False, labels=(), **fields):
    """The payload of a `pull_request` or `pull_request_review` event."""
    source = "outsider/project" if fork else REPOSITORY
    return {
        "number": NUMBER,
        "repository": {"full_name": REPOSITORY, "default_branch": "main"},
        "pull_request": {
            "number": NUMBER,
            "title": "A change",
            "body": None,
            "draft": False,
            "labels": [{"name": name} for name in labels],
            "user": {"login": author},
            "base": {"sha": base, "ref": target, "repo": {"full_name": REPOSITORY}},
            "head": {"sha": head, "ref": branch, "repo": {"full_name": source}},
            **fields,
        },
    }


def push(ref, before, after, *, forced=False, default_branch="main"):
    return {
        "ref": ref,
        "before": before,
        "after": after,
        "created": before == ZERO,
        "deleted": after == ZERO,
        "forced": forced,
        "repository": {"full_name": REPOSITORY, "default_branch": default_branch},
    }


def merge_group(base, head, target="main"):
    queue = f"refs/heads/gh-readonly-queue/{target}/pr-{NUMBER}-{base}"
    return {"merge_group": {"base_sha": base, "head_sha": head, "base_ref": f"refs/heads/{target}", "head_ref": queue}}


def github_env(folder, name, payload, api):
    """A job's variables. Its files are `event.json`, `output` and `summary` in `folder`."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "event.json").write_text(json.dumps(payload))
    for file in ("output", "summary"):
        (folder / file).write_text("")
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": api.url,
        "GITHUB_EVENT_NAME": name,
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "GITHUB_OUTPUT": str(folder / "output"),
        "GITHUB_REPOSITORY": REPOSITORY,
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        "GITHUB_TOKEN": TOKEN,
    }


def gitlab_merge_env(merge_base, head, **more):
    """The variables of a merge request pipeline. `more` is named without `CI_MERGE_REQUEST_`."""
    given = {
        "IID": str(NUMBER),
        "DIFF_BASE_SHA": merge_base,
        "SOURCE_BRANCH_NAME": "work",
        "SOURCE_BRANCH_SHA": "",
        "TARGET_BRANCH_NAME": "main",
        "TARGET_BRANCH_SHA": "",
        "PROJECT_ID": "1",
        "SOURCE_PROJECT_ID": "1",
        "TITLE": "A change",
        "DRAFT": "false",
        **more,
    }
    job = {"GITLAB_CI": "true", "CI_PIPELINE_SOURCE": "merge_request_event", "CI_COMMIT_SHA": head}
    return {**job, "CI_PROJECT_ID": "1", **{f"CI_MERGE_REQUEST_{name}": value for name, value in given.items()}}


def gitlab_push_env(branch, before, after):
    return {
        "GITLAB_CI": "true",
        "CI_PIPELINE_SOURCE": "push",
        "CI_DEFAULT_BRANCH": "main",
        "CI_COMMIT_BRANCH": branch,
        "CI_COMMIT_BEFORE_SHA": before,
        "CI_COMMIT_SHA": after,
    }


def merged_tree(origin, base, head):
    if git_version() >= (2, 38):
        return origin.git("merge-tree", "--write-tree", base, head)
    with tempfile.TemporaryDirectory() as folder:
        origin.git("worktree", "add", "-q", "--detach", f"{folder}/merge", base)
        scratch = Repo(f"{folder}/merge")
        scratch.git("merge", "-q", "--no-commit", "--no-ff", head)
        tree = scratch.git("write-tree")
    origin.git("worktree", "prune")
    return tree


def open_pull_request(origin, base, head):
    """Make the refs that GitHub keeps for a pull request. Gives the id of its synthetic merge."""
    tree = merged_tree(origin, base, head)
    merge = origin.git("commit-tree", "-p", base, "-p", head, "-m", f"Merge {head} into {base}", tree)
    origin.git("update-ref", f"refs/pull/{NUMBER}/head", head)
    origin.git("update-ref", f"refs/pull/{NUMBER}/merge", merge)
    return merge


def shallow_checkout(origin, path, ref=f"refs/pull/{NUMBER}/merge"):
    """What a default actions/checkout leaves: one commit, a detached HEAD, and no target."""
    job = Repo.init(path)
    job.git("remote", "add", "origin", origin.path.as_uri())
    job.git("fetch", "-q", "--no-tags", "--depth=1", "origin", f"+{ref}:refs/remotes/pull/checkout")
    job.git("checkout", "-q", "--detach", "refs/remotes/pull/checkout")
    return job
