"""What a CI system says has happened."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from socratic_gate.errors import GateError
from socratic_gate.evidence.forge.api import Api
from socratic_gate.evidence.forge.comments import Comments
from socratic_gate.evidence.forge.github import GitHubMerges, GitHubReviews, github_api, github_comments
from socratic_gate.evidence.forge.gitlab import GitLabProject
from socratic_gate.evidence.forge.pull_requests import Merges, PullRequest
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import NamedTuple, Struct
from socratic_gate.syntax.data.foreign import at
from socratic_gate.syntax.decoding import decode

T = TypeVar("T")

_RANGE_HINT = "name the commits with --range A..B"


class Merge(Struct, kw_only=True):
    """A branch that asks to join a target: a pull request, or a merge queue's group."""

    target: str
    # None if the event gives only the merge base, which is then `fallback`.
    base: str | None
    head: str
    branch: str | None = None
    pr: PullRequest | None = None
    # A ref on the remote that holds the head, for servers that refuse a request by id.
    ref: str | None = None
    fallback: str | None = None
    # The trial merge that the forge made, whose first parent may be newer than `base`.
    trial: str | None = None
    # Whether the job runs in a fork, where the remote's branches are the author's own.
    runs_in_fork: bool = False
    # Whether it lands on `base`, which holds those ahead of it in a merge queue or a merge train.
    is_queued: bool = False
    default_branch: str | None = None
    comments: Comments | None = None


class Pushed(NamedTuple):
    ref: str
    old: str | None
    new: str | None
    forced: bool | None
    default_branch: str | None
    merges: Merges | None = None


def read_event(env: Mapping[str, str], token: str, required: bool) -> Merge | Pushed | None:
    """None, if not `required`, where there is no event that we know. On GitLab, `token` is only for comments."""
    if name := env.get("GITHUB_EVENT_NAME"):
        reader = _GITHUB.get(name)
        if reader is None and required:
            raise GateError(f'there is no change to check in a "{name}" event', _RANGE_HINT)
        return reader(_Payload(env), env, token) if reader else None
    if env.get("CI_MERGE_REQUEST_IID") or env.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"):
        return _gitlab_merge(env, token)
    if env.get("GITLAB_CI") and (env.get("CI_COMMIT_BRANCH") or env.get("CI_COMMIT_TAG")):
        return _gitlab_push(env, required)
    if required:
        raise GateError("this is neither GitHub Actions nor GitLab CI", _RANGE_HINT)
    return None


def repository_name(env: Mapping[str, str]) -> str | None:
    """That of the repository which the change is for, even where the job runs in a fork."""
    names = ("GITHUB_REPOSITORY", "CI_MERGE_REQUEST_PROJECT_PATH", "CI_PROJECT_PATH")
    return next(filter(None, map(env.get, names)), None)


class _Payload:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.path = env.get("GITHUB_EVENT_PATH", "")
        try:
            with open(self.path, "rb") as stream:
                self.data = json.loads(decode(stream.read()))
        except (OSError, ValueError, RecursionError) as problem:
            reason = getattr(problem, "strerror", None) or problem
            raise GateError(f"cannot read the event file (GITHUB_EVENT_PATH={self.path}): {reason}") from None

    def get(self, name: str, kind: type[T]) -> T | None:
        value = at(self.data, *name.split("."))
        return value if isinstance(value, kind) else None

    def need(self, name: str) -> str:
        if not (value := self.get(name, str)):
            raise GateError(f"the event file {self.path} has no {name}")
        return value

    def oid(self, name: str) -> str:
        return _oid(self.need(name), f"{name} in the event file")


def _oid(value: str, what: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", value):
        raise GateError(f"{what} is not a commit id")
    return value


def _api(env: Mapping[str, str], token: str) -> Api:
    return github_api(env.get("GITHUB_API_URL") or "https://api.github.com", token)


def _pull_request(event: _Payload, env: Mapping[str, str], token: str) -> Merge:
    def get(name: str, kind: type[T]) -> T | None:
        return event.get(f"pull_request.{name}", kind)

    base, head = event.oid("pull_request.base.sha"), event.oid("pull_request.head.sha")
    home, labels, author = get("base.repo.full_name", str), get("labels", list), get("user.login", str)
    given = {
        "title": get("title", str),
        "body": (get("body", str) or "").replace("\r\n", "\n"),
        "labels": labels and [str(label.get("name")) for label in labels if isinstance(label, dict)],
        "author": author,
        "draft": get("draft", bool),
        # The head's repository is null once a fork is deleted.
        "from_fork": home and get("head.repo.full_name", str) != home,
    }
    number, repository = get("number", int) or event.get("number", int), home or env.get("GITHUB_REPOSITORY")
    api = _api(env, token)
    forge = GitHubReviews(api, repository, number, head, author) if number and repository and author else None
    return Merge(
        target=event.need("pull_request.base.ref"),
        base=base,
        head=head,
        branch=get("head.ref", str),
        pr=PullRequest(given, forge),
        ref=f"refs/pull/{number}/head" if number else None,
        trial=env.get("GITHUB_SHA"),
        comments=github_comments(api, repository, number) if number and repository else None,
        default_branch=event.get("repository.default_branch", str),
    )


def _merge_group(event: _Payload, env: Mapping[str, str], token: str) -> Merge:
    """It is given no branch, since the queue's has a name that no author chose."""
    return Merge(
        target=event.need("merge_group.base_ref").removeprefix("refs/heads/"),
        base=event.oid("merge_group.base_sha"),
        head=event.oid("merge_group.head_sha"),
        ref=event.get("merge_group.head_ref", str),
        is_queued=True,
        default_branch=event.get("repository.default_branch", str),
    )


def _push(event: _Payload, env: Mapping[str, str], token: str) -> Pushed:
    forced, default = event.get("forced", bool), event.get("repository.default_branch", str)
    repository = event.get("repository.full_name", str) or env.get("GITHUB_REPOSITORY")
    merges = GitHubMerges(_api(env, token), repository) if repository else None
    return Pushed(event.need("ref"), event.oid("before"), event.oid("after"), forced, default, merges)


_GITHUB: dict[str, Callable[[_Payload, Mapping[str, str], str], Merge | Pushed]] = {
    "pull_request": _pull_request,
    "pull_request_review": _pull_request,
    "pull_request_target": _pull_request,
    "merge_group": _merge_group,
    "push": _push,
}


def _gitlab_project(env: Mapping[str, str], project: str | None) -> GitLabProject | None:
    url = env.get("CI_API_V4_URL")
    return GitLabProject(url, env.get("CI_JOB_TOKEN", ""), project) if url and project else None


def _gitlab_merge(env: Mapping[str, str], token: str) -> Merge:
    def get(name: str) -> str | None:
        return env.get(f"CI_MERGE_REQUEST_{name}") or None

    source, project, number = get("SOURCE_PROJECT_ID"), get("PROJECT_ID"), get("IID") or ""
    forge = _gitlab_project(env, project) if number else None
    cut = Unknown("unreadable", "GitLab gives only the first 2,700 characters of the description", None, "shorten it")
    body = (get("DESCRIPTION") or "").replace("\r\n", "\n")
    whole_body = partial(forge.description, number) if forge else cut
    given = {
        "title": get("TITLE"),
        "body": whole_body if get("DESCRIPTION_IS_TRUNCATED") == "true" else body,
        "labels": list(filter(None, (get("LABELS") or "").split(","))),
        "author": forge and partial(forge.author, number),
        "draft": get("DRAFT") and get("DRAFT") == "true",
        "from_fork": source and project and source != project,
    }
    base = get("TARGET_BRANCH_SHA")
    return Merge(
        head=_oid(get("SOURCE_BRANCH_SHA") or env.get("CI_COMMIT_SHA", ""), "CI_COMMIT_SHA"),
        fallback=_oid(get("DIFF_BASE_SHA") or "", "CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        base=base and _oid(base, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA"),
        target=get("TARGET_BRANCH_NAME") or "main",
        branch=get("SOURCE_BRANCH_NAME"),
        pr=PullRequest(given, None),
        ref=f"refs/merge-requests/{number}/head",
        runs_in_fork=project is not None and env.get("CI_PROJECT_ID", project) != project,
        is_queued=bool(base) and get("EVENT_TYPE") == "merge_train",
        comments=forge.comments(number, token) if forge else None,
        default_branch=env.get("CI_DEFAULT_BRANCH"),
    )


def _gitlab_push(env: Mapping[str, str], required: bool) -> Pushed | None:
    source = env.get("CI_PIPELINE_SOURCE", "push")
    if source != "push":
        # Such a pipeline's "before" is zeros, which would read as a branch that was just made.
        if required:
            raise GateError(f'there is no change to check in a "{source}" pipeline', _RANGE_HINT)
        return None
    ref = f"refs/tags/{env['CI_COMMIT_TAG']}" if env.get("CI_COMMIT_TAG") else f"refs/heads/{env['CI_COMMIT_BRANCH']}"
    before = _oid(env.get("CI_COMMIT_BEFORE_SHA") or "0" * 40, "CI_COMMIT_BEFORE_SHA")
    after, merges = _oid(env.get("CI_COMMIT_SHA", ""), "CI_COMMIT_SHA"), _gitlab_project(env, env.get("CI_PROJECT_ID"))
    return Pushed(ref, before, after, None, env.get("CI_DEFAULT_BRANCH"), merges)
