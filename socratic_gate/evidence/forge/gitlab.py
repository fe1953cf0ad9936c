"""GitLab's REST API: what a job's own token can read, and the comments of a merge request."""

from __future__ import annotations

from urllib.parse import quote

from socratic_gate.evidence.forge.api import Api
from socratic_gate.evidence.forge.comments import Comments
from socratic_gate.evidence.forge.pull_requests import MergedPull, merged_pull
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.data.foreign import at

_WHAT = "GitLab's API"
_REMEDY = "use a GitLab that lets a job's token read merge requests, or run the job again"


class GitLabProject:
    def __init__(self, url: str, job_token: str, project: str) -> None:
        self.api = Api(_WHAT, url, job_token, {}, "JOB-TOKEN")
        self.path = f"/projects/{quote(project, safe='')}"

    def of_commit(self, oid: str, branch: str) -> list[MergedPull]:
        if not self.api.has_token:
            raise Unknown("unreadable", "there is no CI_JOB_TOKEN")
        found = []
        for each in self.api.items(f"{self.path}/repository/commits/{oid}/merge_requests", _REMEDY):
            if each.get("state") == "merged" and each.get("target_branch") == branch and each.get("squash_commit_sha"):
                last = each.get("merge_commit_sha") or each["squash_commit_sha"]
                found += merged_pull(
                    each.get("iid"), each.get("sha"), last, f"refs/merge-requests/{each.get('iid')}/head"
                )
        return found

    def is_by_forge(self, oid: str) -> bool:
        """Nothing tells GitLab's own merge commit from one that was pushed by hand."""
        return False

    def author(self, number: str) -> object:
        return at(self.api.item(self._request(number), _REMEDY), "author", "username")

    def description(self, number: str) -> object:
        text = at(self.api.item(self._request(number), _REMEDY), "description")
        return text.replace("\r\n", "\n") if isinstance(text, str) else None

    def comments(self, number: str, token: str) -> Comments:
        """A job's own token cannot write them."""
        api, path = Api(_WHAT, self.api.url, token, {}), f"{self._request(number)}/notes"
        return Comments(
            api=api,
            path=path,
            edit_path=path,
            edit_method="PUT",
            author_keys=("author", "id"),
            own_account=lambda: at(api.send("GET", f"{api.url}/user").json(), "id"),
            room=900_000,
            remedy="set GITLAB_TOKEN to a token with the scope `api`; a fork's pipeline does not get it",
        )

    def _request(self, number: str) -> str:
        return f"{self.path}/merge_requests/{quote(number, safe='')}"
