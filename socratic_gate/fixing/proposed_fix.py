"""An edit that might mend a failure, before the policy has judged it."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterable, Mapping, Sequence

from socratic_gate.gate.failures import Failure
from socratic_gate.structs import Struct
from socratic_gate.syntax.editing.splices import Splice


class ProposedFix(Struct):
    failure: Failure
    label: str
    # By path.
    splices: Mapping[str, Sequence[Splice]]
    safe: bool
    # Whether it only puts back what the change took away, so that it may end the rule's applying.
    undoes: bool = False
    # The number of the finding's fix that it carries out, if it was made from one.
    fix: int = 0


def compatible(proposals: Iterable[ProposedFix]) -> list[ProposedFix]:
    """Those that can be made together. Of two that clash, the first is taken. Two may share a splice."""
    taken: dict[str, list[Splice]] = {}
    held: set[tuple[str, Splice | str]] = set()

    def clashes(path: str, splice: Splice) -> bool:
        if (path, splice) in held:
            return False
        others = taken.get(path, [])
        at = bisect_left(others, splice)
        near = others[max(at - 1, 0) : at + 1]
        is_claimed = bool(splice.claim) and (path, splice.claim) in held
        return is_claimed or any(other.start < splice.end and splice.start < other.end for other in near)

    chosen = []
    for proposal in proposals:
        own = [(path, splice) for path, splices in proposal.splices.items() for splice in splices]
        if not any(clashes(*each) for each in own):
            chosen.append(proposal)
            for path, splice in own:
                if (path, splice) not in held:
                    insort(taken.setdefault(path, []), splice)
                held.update([(path, splice), (path, splice.claim)])
    return chosen
