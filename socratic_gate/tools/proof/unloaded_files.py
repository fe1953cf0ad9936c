"""Policy files that lie where they will not be loaded."""

from __future__ import annotations

import os
from collections.abc import Iterator

from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.policy.sources import FOLDERS, SUFFIXES, FolderSource, is_test_file
from socratic_gate.syntax.decoding import decode

_LOOKALIKES = (
    ":(glob,icase)**/*socratic[-_]gate*",
    ":(glob,icase)**/.socratic[-_]gate/**",
    ":(glob,icase)socratic-gate/**",
)
# In YAML only at the top level: a GitLab job has `rules` too.
_MARKS = ("rules:", "documents:", "use:", "[rules", "[documents", 'socratic("')
_JSON_MARKS = ('"rules"', '"documents"', '"use"')
_NOT_POLICY = (".schema", ".md", ".rst", ".py", ".js", ".ts", ".rego")
# A policy in an example or a fixture is its own project's.
_OTHER_PROJECTS = {"examples", "tests", "fixtures", "testdata"}


def unloaded_files(git: Git) -> Iterator[tuple[str, str]]:
    """Each file, with why it is not loaded."""
    loaded = FolderSource(git.top).paths
    home = loaded[0].partition("/")[0] if loaded else FOLDERS[0]
    listed = git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *FOLDERS, *_LOOKALIKES)
    known = set(to_text(listed).split("\0")[:-1])
    for path in loaded:
        if path not in known:
            yield path, "git ignores it, so only checks of this working tree load it"
    for path in sorted(known.difference(loaded)):
        if is_test_file(path) or path.lower().endswith(_NOT_POLICY):
            continue
        if not _looks_like_policy(os.path.join(git.top, path)):
            continue
        if path.startswith(f"{home}/"):
            yield path, f"only names that end in {', '.join(SUFFIXES)} are loaded"
        elif _OTHER_PROJECTS.isdisjoint(path.split("/")[:-1]):
            yield path, f"only files under {home}/ at the repository root are loaded"


def _looks_like_policy(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as stream:
            text = decode(stream.read(100_000))
    except OSError:
        return False
    # Kubernetes resources have `rules`, and are often kept in policies/.
    if "apiVersion" in text:
        return False
    if text.lstrip().startswith("{"):
        return any(mark in text for mark in _JSON_MARKS)
    return any(line.startswith(_MARKS) for line in text.splitlines())
