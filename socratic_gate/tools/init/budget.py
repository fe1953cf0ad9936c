"""How much `init` may try. Work is estimated from the files and never timed, so that two runs write the same policy."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from socratic_gate.evidence.git.commits import read_commits
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.objects import Entry
from socratic_gate.evidence.git.repository import Git
from socratic_gate.policy.packs import open_pack
from socratic_gate.syntax.decoding import decode
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.regex import compile_regex
from socratic_gate.tools.init.survey import MANIFEST

# A unit is about a millisecond. Each pack that parses whole files has an allowance beside the one for all rules.
# A change that edits a long changelog need not be asked whether it does, so that pack has none.
_SHARED = ""
_ALLOWED = {_SHARED: 1200, "links": 400, "lockfiles": 300, "ratchet": 300, "changelog": 0}
_PER_CHANGE, _PER_MERGED_COMMIT = 3, 5
_MANIFEST = rf"(^|/)({MANIFEST.pattern})$"
# The paths, the pack that works on them, and what that takes for each file and for each kilobyte.
_WORK = (
    ("", _SHARED, 1, 0.03),
    (r"^\.github/workflows/", _SHARED, 2, 1.5),
    (_MANIFEST, _SHARED, 3, 1),
    (_MANIFEST, "lockfiles", 15, 0),
    (r"[.-]lock(\.\w+)?$", "lockfiles", 10, 0.3),
    (r"\.mdx?$", "links", 2, 2),
    (r"\.(py|[cm]?[jt]sx?|go|rs|java)$", "ratchet", 1, 0.6),
    (r"(?i)(^|/)(change(s|log)|history|news)\.\w+$", "changelog", 0, 0.2),
)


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
            cost = Counter({_SHARED: _PER_CHANGE + _PER_MERGED_COMMIT * int(merged or 0)})
            if len(step) > _ALLOWED[_SHARED] / 2:
                continue
            cost += self._cost([(delta.path, delta.new) for delta in step if delta.new])
            if _SHARED in (outsized := _outsized(cost)):
                continue
            left.subtract({pack: units for pack, units in cost.items() if pack not in outsized})
            if left[_SHARED] < 0:
                break
            chosen[commit.sha] = outsized | {pack for pack in left if left[pack] < 0}
        return chosen

    def _cost(self, files: Sequence[tuple[str, Entry]]) -> Counter[str]:
        cost: dict[str, float] = defaultdict(float)
        for (path, _), content in zip(files, self._git.objects([entry[1] for _, entry in files]), strict=True):
            if not isinstance(content, bytes):
                continue
            for paths, pack, each, per_kilobyte in _WORK:
                if re.search(paths, path) and (pack != "links" or self._local_link.test(decode(content))):
                    cost[pack] += each + per_kilobyte * len(content) / 1000
        return Counter({pack: int(units) for pack, units in cost.items()})


def _outsized(cost: Counter[str]) -> set[str]:
    """An import or a reformatting must not use up an allowance."""
    return {pack for pack, units in cost.items() if units > _ALLOWED[pack] / 2}
