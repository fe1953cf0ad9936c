"""GitLab's REST API, as far as a job's own token can read it."""

from __future__ import annotations

from urllib.parse import quote

from socratic_gate.evidence.forge.pull_requests import MergedPull, merged_pull
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.evidence.web import fetch

_TIMEOUT = 15
_WHAT = "GitLab's API"


class GitLabMerges:
    def __init__(self, url: str, token: str, project: str) -> None:
        self.commits = f"{url.rstrip('/')}/projects/{quote(project, safe='')}/repository/commits"
        self._token = token.strip()

    def of_commit(self, oid: str, branch: str) -> list[MergedPull]:
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise Unknown("unreadable", "there is no usable CI_JOB_TOKEN")
        url = f"{self.commits}/{oid}/merge_requests?per_page=100"
        reply = fetch(_WHAT, url, "", {"JOB-TOKEN": self._token}, None, _TIMEOUT)
        if reply.status != 200:
            raise Unknown("unreadable", f"{_WHAT} answered with HTTP {reply.status}")
        found = []
        for each in reply.objects(_WHAT):
            if each.get("state") == "merged" and each.get("target_branch") == branch and each.get("squash_commit_sha"):
                last = each.get("merge_commit_sha") or each["squash_commit_sha"]
                found += merged_pull(
                    each.get("iid"), each.get("sha"), last, f"refs/merge-requests/{each.get('iid')}/head"
                )
        return found

    def is_by_forge(self, oid: str) -> bool:
        """Nothing tells GitLab's own merge commit from one that was pushed by hand."""
        return False
