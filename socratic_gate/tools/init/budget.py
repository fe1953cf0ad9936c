"""How much `init` may try. Work is estimated from the files and never timed, so that two runs write the same policy."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from socratic_gate.evidence.git.commits import read_commits
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.objects import Entry
from socratic_gate.evidence.git.repository import Git
from socratic_gate.policy.packs import open_pack
from socratic_gate.syntax.decoding import decode
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.regex import compile_regex

# A unit is about a millisecond. Each pack that parses whole files has an allowance beside the one for all rules.
_SHARED = ""
_ALLOWED = {_SHARED: 1200, "links": 500, "lockfiles": 300, "ratchet": 400}
_PER_CHANGE, _PER_MERGED_COMMIT, _PER_FILE = 4, 4, 1
_BYTES_PER_UNIT = {_SHARED: 30_000, "links": 500, "lockfiles": 5000, "ratchet": 1500}
_SOURCE = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".go", ".rs", ".java")


class Budget:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._local_link = compile_regex(str(open_pack(Node("links", 1, 1)).data["local_target"]))

    def too_slow_for(self, files: Iterable[tuple[str, Entry]]) -> Collection[str]:
        """The packs that cannot be tried on all these files."""
        cost = self._cost([file for file in files if file[0].endswith((".md", ".mdx"))])
        return {pack for pack in cost if pack and cost[pack] > _ALLOWED[pack]}

    def plan(self, commits: Sequence[str], steps: Iterable[Sequence[Delta]]) -> dict[str, Collection[str]]:
        """Of some changes, newest first: those to try, each with the packs to leave out."""
        left, chosen = Counter(_ALLOWED), dict[str, Collection[str]]()
        for commit, step in zip(read_commits(self._git, commits), steps, strict=False):
            merged = self._git.line("rev-list", "--count", f"{commit.sha}^..{commit.sha}") if commit.is_merge else 0
            cost = Counter({_SHARED: _PER_CHANGE + _PER_MERGED_COMMIT * int(merged or 0) + _PER_FILE * len(step)})
            if not _outsized(cost):
                cost += self._cost([(delta.path, delta.new) for delta in step if delta.new])
            if _SHARED in (outsized := _outsized(cost)):
                continue
            left.subtract({pack: units for pack, units in cost.items() if pack not in outsized})
            if left[_SHARED] < 0:
                break
            chosen[commit.sha] = outsized | {pack for pack in left if left[pack] < 0}
        return chosen

    def _cost(self, files: Sequence[tuple[str, Entry]]) -> Counter[str]:
        sizes: Counter[str] = Counter()
        for (path, _), content in zip(files, self._git.objects([entry[1] for _, entry in files]), strict=True):
            if isinstance(content, bytes):
                sizes.update(dict.fromkeys({_SHARED, self._parsed_by(path, content)}, len(content)))
        return Counter({pack: size // _BYTES_PER_UNIT[pack] for pack, size in sizes.items()})

    def _parsed_by(self, path: str, content: bytes) -> str:
        if path.endswith((".md", ".mdx")):
            return "links" if self._local_link.test(decode(content)) else _SHARED
        return "ratchet" if path.endswith(_SOURCE) else "lockfiles" if "lock" in posixpath.basename(path) else _SHARED


def _outsized(cost: Counter[str]) -> set[str]:
    """An import or a reformatting must not use up an allowance."""
    return {pack for pack, units in cost.items() if units > _ALLOWED[pack] / 2}
