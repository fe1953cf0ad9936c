"""What a predicate returns, and what an evaluation gives back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, TypeAlias

from socratic_gate.logic.tree import truth_name

# The source of a child that was not evaluated, because an earlier one had settled its parent.
SKIPPED = "short_circuit"
# Whatever a program attaches, and reads back without a cast.
Attached: TypeAlias = Any
Metadata = dict[str, Attached]


class Truth(Enum):
    TRUE = "true"
    FALSE = "false"
    UNKNOWN = "unknown"


def as_truth(value: bool | None) -> Truth:
    return Truth(truth_name(value))


@dataclass
class PredicateResult:
    """Set `certified` only if `evidence` decides the truth. `source` defaults to the predicate's name."""

    truth: Truth
    certified: bool = False
    evidence: Attached = None
    source: str | None = None
    metadata: Metadata = field(default_factory=dict)


Predicate = Callable[..., bool | PredicateResult]


@dataclass
class Evaluation:
    truth: Truth
    certified: bool = False
    evidence: Attached = None
    source: str | None = None
    children: list[Evaluation] = field(default_factory=list)
    context: dict[str, object] = field(default_factory=dict)
    metadata: Metadata = field(default_factory=dict)

    @property
    def is_true(self) -> bool:
        return self.truth is Truth.TRUE

    @property
    def is_false(self) -> bool:
        return self.truth is Truth.FALSE

    @property
    def is_unknown(self) -> bool:
        return self.truth is Truth.UNKNOWN

    def explain(self, indent: int = 0) -> str:
        """The whole evaluation, with a line for each node and for its evidence."""
        margin = "  " * indent
        lines = [f"{margin}{self.source or 'node'} → {self.truth.value} [{_mark(self.certified)}]"]
        if self.evidence is not None:
            lines.append(f"{margin}  evidence: {self.evidence}")
        return "\n".join(lines + [child.explain(indent + 1) for child in self.children])


@dataclass
class FailureTrace:
    """A node that kept the root from being certified. `path` holds each source from the root down to it."""

    path: list[str]
    source: str
    truth: Truth
    certified: bool
    evidence: Attached
    reason: str
    metadata: Metadata = field(default_factory=dict)

    def __str__(self) -> str:
        return f"[{_mark(self.certified)}] {' → '.join(self.path)} | {self.truth.value} | {self.reason}"


def find_failure_traces(evaluation: Evaluation, path: Sequence[str] | None = None) -> list[FailureTrace]:
    """The nodes that kept an evaluation from being certified. One that is certified has none, even if it is false."""
    if evaluation.certified:
        return []
    source = evaluation.source or "node"
    here = [*(path or ()), source]
    suspects = [child for child in evaluation.children if child.source != SKIPPED]
    if source == "op:OR" and evaluation.is_true:
        suspects = [child for child in suspects if child.is_true]
    if traces := [trace for child in suspects for trace in find_failure_traces(child, here)]:
        return traces
    reason = f"{source} is {evaluation.truth.value}"
    if not evaluation.is_unknown:
        reason += ", but is not certified"
    elif isinstance(evaluation.evidence, dict) and "reason" in evaluation.evidence:
        reason += f": {evaluation.evidence['reason']}"
    return [FailureTrace(here, source, evaluation.truth, False, evaluation.evidence, reason, evaluation.metadata)]


def _mark(certified: bool) -> str:
    return "✓" if certified else "✗"
