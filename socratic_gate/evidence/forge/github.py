"""GitHub's REST API: reviews, team members and merges. A list is read to its end or not at all."""

from __future__ import annotations

import re
from collections.abc import Callable
from time import sleep, time
from typing import TypeVar, cast
from urllib.parse import quote, urljoin, urlsplit

from socratic_gate.evidence.forge.pull_requests import MergedPull, merged_pull
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.evidence.web import Reply, fetch

T = TypeVar("T")

_ATTEMPTS = 3
_TIMEOUT = 15
_MAX_WAIT = 65
_MAX_PAGES = 100
_WHAT = "GitHub's API"


class GitHub:
    """The reviews of one pull request."""

    def __init__(self, api: Api, repository: str, number: int, head: str, author: str) -> None:
        self.api = api
        self.reviews = f"/repos/{quote(repository)}/pulls/{number}/reviews"
        self.collaborators = f"/repos/{quote(repository)}/collaborators"
        self.head = head
        self.author = author

    def approvers(self) -> list[str]:
        standing: dict[str, bool] = {}
        for review in self.api.items(self.reviews, "give the job `pull-requests: read` and a token, or run it again"):
            login = _field(review, "user", "login")
            is_person = _field(review, "user", "type") != "Bot"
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
        permission = _field(self.api.item(path, remedy), "permission")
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

    def of_commit(self, oid: str, branch: str) -> list[MergedPull]:
        if not self.api.has_token:
            raise Unknown("unreadable", "there is no GITHUB_TOKEN")
        found = []
        for pull in self.api.items(f"{self.commits}/{oid}/pulls", "give the job `pull-requests: read`"):
            if pull.get("merged_at") and _field(pull, "base", "ref") == branch:
                number, head = pull.get("number"), _field(pull, "head", "sha")
                found += merged_pull(number, head, pull.get("merge_commit_sha"), f"refs/pull/{number}/head")
        return found

    def is_by_forge(self, oid: str) -> bool:
        """Anyone can give GitHub's name as the committer, but only GitHub can sign as it."""
        commit = self.api.item(f"{self.commits}/{oid}", "give the job `contents: read`")
        is_signed = _field(commit, "commit", "verification", "verified") is True
        return is_signed and _field(commit, "committer", "login") == "web-flow"


def _field(value: object, *names: str) -> object:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


class Api:
    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        self.has_token = bool(token)
        self._token = token
        self._answers: dict[str, object] = {}
        self._patience: float = _MAX_WAIT

    def item(self, path: str, remedy: str) -> object:
        return self._once(path, remedy, lambda: self._get(self.url + path).json())

    def items(self, path: str, remedy: str) -> list[dict[str, object]]:
        return self._once(path, remedy, lambda: self._pages(f"{self.url}{path}?per_page=100"))

    def _once(self, path: str, remedy: str, read: Callable[[], T]) -> T:
        if path not in self._answers:
            try:
                self._answers[path] = read()
            except Unknown as problem:
                self._answers[path] = Unknown("unreadable", f"cannot read {path}: {problem.reason}", None, remedy)
        found = self._answers[path]
        if isinstance(found, Unknown):
            raise found
        return cast(T, found)

    def _pages(self, url: str) -> list[dict[str, object]]:
        items = []
        for _ in range(_MAX_PAGES):
            reply = self._get(url)
            items += reply.objects(_WHAT)
            following = re.search(r'<([^<>]*)>[^<>]*?\brel="?next\b', reply.headers.get("link", ""))
            if following is None:
                return items
            url = urljoin(url, following[1])
            if urlsplit(url)[:2] != urlsplit(self.url)[:2]:
                raise Unknown("unreadable", "the next page is on another host, which is not given the token")
        raise Unknown("unreadable", f"the list is past the limit of {_MAX_PAGES} pages")

    def _get(self, url: str) -> Reply:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        for attempt in range(1, _ATTEMPTS + 1):
            wait: float | None = 0.5 * attempt
            try:
                reply = fetch(_WHAT, url, self._token, headers, None, _TIMEOUT)
            except Unknown as unreachable:
                problem = unreachable
            else:
                if reply.status == 200:
                    return reply
                limited = _rate_limit_wait(reply)
                said = "it refused" if reply.status < 500 else "it failed"
                said = said if limited is None else "its rate limit is used up"
                problem = Unknown("unreadable", f"{_WHAT} answered with HTTP {reply.status}: {said}")
                wait = wait if reply.status >= 500 else limited
            if wait is None or wait > self._patience or attempt == _ATTEMPTS:
                break
            self._patience -= wait
            sleep(wait)
        raise problem


def _rate_limit_wait(reply: Reply) -> float | None:
    """How long GitHub asks us to wait; None if this is no rate limit."""
    headers = reply.headers
    if reply.status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - time(), 0)
    # A plain 403 is a missing permission, which waiting does not mend.
    return 60 if reply.status == 429 or b"rate limit" in reply.body.lower() else None
