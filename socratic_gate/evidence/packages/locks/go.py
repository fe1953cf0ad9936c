"""go.sum. A sum that is no longer needed does no harm, and one from any module of a workspace will do."""

from __future__ import annotations

import posixpath
import re

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.packages.locks import Item, Lockfile
from socratic_gate.evidence.packages.manifests import listing_of
from socratic_gate.evidence.packages.workspaces import go_folders, once, root_of


class GoLockfile(Lockfile):
    manifest_name = "go.mod"

    def shows(self, folder: str) -> bool:
        return True

    def members(self) -> list[str]:
        return []

    def gaps(self, folder: str, names: set[str]) -> set[Item]:
        files, root = self.files, root_of(self.files, folder, "go.mod")

        def sums() -> set[tuple[str, str]]:
            paths = [posixpath.join(each, "go.sum") for each in (root, *go_folders(files, root))]
            paths += [posixpath.join(root, "go.work.sum")] if go_folders(files, root) else []
            texts = (Document.untyped(files, path).text for path in paths)
            return {pair for text in texts for pair in re.findall(r"(?m)^(\S+) ([^\s/]+)", text)}

        listing = listing_of(Document.untyped(files, posixpath.join(folder, "go.mod")), files)
        required = {each.name for each in listing.entries if not each.is_override}
        wanted = (
            each
            for each in listing.entries
            if (each.key in required if each.is_override else not (each.is_own or each.name in listing.elsewhere))
        )
        return {*({(str(each.name), str(each.versions)) for each in wanted} - once(files, ("sums", root), sums))}
