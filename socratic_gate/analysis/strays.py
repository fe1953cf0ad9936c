"""Policy files that lie where they will not be loaded."""

from __future__ import annotations

import os
from collections.abc import Iterator

from socratic_gate.evidence.git import Git, to_text
from socratic_gate.policy.sources import FOLDERS, SUFFIXES, FolderSource, is_policy_file, is_test_file

_LOOKALIKES = (
    ":(glob,icase)**/*socratic[-_]gate*",
    ":(glob,icase)**/.socratic[-_]gate/**",
    ":(glob,icase)socratic-gate/**",
)
_MARKS = ("rules:", "documents:", "use:", '"rules"', '"documents"', 'socratic("')


def stray_files(git: Git) -> Iterator[tuple[str, str]]:
    """Each file, with why it is not loaded."""
    loaded = FolderSource(git.top).paths
    home = loaded[0].partition("/")[0] if loaded else FOLDERS[0]
    listed = git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *FOLDERS, *_LOOKALIKES)
    known = set(to_text(listed).split("\0")[:-1])
    for path in loaded:
        if path not in known:
            yield path, "git ignores it, so only checks of this working tree load it"
    for path in sorted(known.difference(loaded)):
        if is_test_file(path) or path.startswith(".github/") or not _looks_like_policy(os.path.join(git.top, path)):
            continue
        if not path.startswith(f"{home}/"):
            # A policy in an example or a fixture is its own project's.
            if is_policy_file(path) and not {"examples", "tests", "fixtures"} & set(path.split("/")[:-1]):
                yield path, f"only files under {home}/ at the repository root are loaded"
        elif not path.lower().endswith((".md", ".rst", ".py")):
            yield path, f"only names that end in {', '.join(SUFFIXES)} are loaded"


def _looks_like_policy(path: str) -> bool:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as stream:
            return any(
                line.lstrip(" {").startswith(_MARKS) or line.startswith("[rules")
                for line in stream.read(100_000).splitlines()
            )
    except OSError:
        return False
