"""GitHub's REST API: reviews, team members, merges and comments."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from urllib.parse import quote, urljoin

from socratic_gate.evidence.forge.api import Api, ApiRefusal
from socratic_gate.evidence.forge.comments import Comments
from socratic_gate.evidence.forge.pull_requests import MergedPull, merged_pull
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.data.foreign import at

_WHAT = "GitHub's API"
# In seconds. For a while after a merge, its pull request is not listed.
_WAITS_FOR_LISTING = (1, 2, 4, 8)


def github_api(url: str, token: str) -> Api:
    return Api(_WHAT, url, token, {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"})


class GitHubReviews:
    """Those of one pull request."""

    def __init__(self, api: Api, repository: str, number: int, head: str, author: str) -> None:
        self.api = api
        self.reviews = f"/repos/{quote(repository)}/pulls/{number}/reviews"
        self.collaborators = f"/repos/{quote(repository)}/collaborators"
        self.head = head
        self.author = author

    def approvers(self) -> list[str]:
        standing: dict[str, bool] = {}
        for review in self.api.items(self.reviews, "give the job `pull-requests: read` and a token, or run it again"):
            login = at(review, "user", "login")
            is_person = at(review, "user", "type") != "Bot"
            # A comment, or a review not yet sent, leaves an earlier verdict standing.
            if isinstance(login, str) and is_person and review.get("state") not in ("COMMENTED", "PENDING"):
                standing[login] = review.get("state") == "APPROVED" and review.get("commit_id") == self.head
        others = (login for login, approves in standing.items() if approves and login.lower() != self.author.lower())
        return sorted(filter(self._can_write, others))

    def _can_write(self, login: str) -> bool:
        """A review's `author_association` would not do: a member or a collaborator may only be able to read."""
        path = f"{self.collaborators}/{quote(login, safe='')}/permission"
        remedy = "use the workflow's own token, or one that can read the repository's metadata, or run the job again"
        # GitHub gives `maintain` as `write` here, and a custom role as the one that it is based on.
        permission = at(self.api.item(path, remedy), "permission")
        if not isinstance(permission, str):
            raise Unknown("unreadable", f"{_WHAT} did not say whether {login} can write", None, remedy)
        return permission in ("admin", "write")

    def members(self, team: str) -> list[str]:
        organisation, _, name = team.partition("/")
        path = f"/orgs/{quote(organisation, safe='')}/teams/{quote(name, safe='')}/members"
        remedy = "use a token that can read the organisation's teams, or name people in CODEOWNERS"
        return [str(member.get("login")) for member in self.api.items(path, remedy)]


class GitHubMerges:
    def __init__(self, api: Api, repository: str) -> None:
        self.api = api
        self.commits = f"/repos/{quote(repository)}/commits"
        self._waited_for: set[str] = set()

    def of_commit(self, oid: str, branch: str) -> list[MergedPull]:
        if not self.api.has_token:
            raise Unknown("unreadable", "there is no GITHUB_TOKEN")
        found = self._listed(oid, branch, afresh=False)
        if not found and oid not in self._waited_for and self.is_by_forge(oid):
            self._waited_for.add(oid)
            for seconds in _WAITS_FOR_LISTING:
                if not self.api.wait(seconds) or (found := self._listed(oid, branch, afresh=True)):
                    break
        return found

    def _listed(self, oid: str, branch: str, afresh: bool) -> list[MergedPull]:
        found = []
        for pull in self.api.items(f"{self.commits}/{oid}/pulls", "give the job `pull-requests: read`", afresh):
            if pull.get("merged_at") and at(pull, "base", "ref") == branch:
                number, head = pull.get("number"), at(pull, "head", "sha")
                found += merged_pull(number, head, pull.get("merge_commit_sha"), f"refs/pull/{number}/head")
        return found

    def is_by_forge(self, oid: str) -> bool:
        """Anyone can give GitHub's name as the committer, but only GitHub can sign as it."""
        commit = self.api.item(f"{self.commits}/{oid}", "give the job `contents: read`")
        is_signed = at(commit, "commit", "verification", "verified") is True
        return is_signed and at(commit, "committer", "login") == "web-flow"


def github_comments(api: Api, repository: str, number: int) -> Comments:
    issues = f"/repos/{quote(repository)}/issues"
    return Comments(
        api=api,
        path=f"{issues}/{number}/comments",
        edit_path=f"{issues}/comments",
        edit_method="PATCH",
        author_keys=("user", "login"),
        own_account=partial(_own_login, api),
        room=65_000,
        remedy="give the job `pull-requests: write`; a fork's pull request does not get it",
    )


def _own_login(api: Api) -> object:
    with suppress(ApiRefusal):
        return at(api.send("GET", f"{api.url}/user").json(), "login")
    # The token is an app's, and only GraphQL tells which. A workflow's own is that of GitHub's app for Actions.
    app = None
    with suppress(ApiRefusal):
        reply = api.send("POST", urljoin(api.url, "graphql"), {"query": "{viewer{login}}"})
        app = at(reply.json(), "data", "viewer", "login")
    return f"{str(app or 'github-actions').removesuffix('[bot]')}[bot]"
