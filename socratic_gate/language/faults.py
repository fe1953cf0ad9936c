"""One thing that is wrong with one subject. A report shows it as a `Cause` of a finding."""

from __future__ import annotations

from collections import Counter
from enum import IntEnum

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.tree import Result
from socratic_gate.structs import Struct, lazy

# A place in some text, or a whole file by its path.
FaultPlace = Excerpt | File | None
# How many times each fault is there, by its identity.
FaultCounts = Counter[str]


class Clarity(IntEnum):
    """How much a sentence means to someone who has not read the rule. Less is better."""

    PLAIN = 0
    # It quotes a regular expression, or a glob that takes some reading.
    PATTERN = 1
    # It speaks of something that has no name outside the rule.
    OBSCURE = 2


class Fault(Struct):
    # What is wrong, for a rule that has no message of its own; then what was found, and what to do.
    headline: str
    text: str
    fix: str
    # The values at fault, without line numbers, so that they compare across versions.
    evidence: dict[str, object]
    place: FaultPlace = None
    # The words beside the underline.
    mark: str = ""
    # The fields of the subject that this reports, so that an unknown about one of them need not be reported too.
    # The empty name stands for all of them.
    covers: tuple[str, ...] = ()
    # A field and a value for it that would mend the fault.
    setting: tuple[str, object] | None = None
    other_values: tuple[object, ...] = ()
    # What tells it from other faults, where that is not its evidence.
    identity: object = None
    # How many faults it counts as, so that it can be mended in part.
    times: int = 1
    # For a problem that a command reported: the file that it is in, which need not be the subject.
    reported_in: File | None = None

    clarity: Clarity = Clarity.PLAIN
    # Whether `text` says what the change did.
    names_the_change: bool = False
    # Whether `text` is the rule's own test, followed by the value that was tested.
    repeats_the_test: bool = False
    # If `text` says no more than that something has some text as its value: that text.
    only_value: str = ""

    # Both are set once the rule is diagnosed. The trail leads from the rule's root to the leaf that has the fault.
    trail: tuple[Result, ...] = ()
    counts: FaultCounts = Counter()

    @property
    def leaf(self) -> Result:
        return self.trail[-1]

    @lazy
    def choice(self) -> Result | None:
        """The outermost condition that any one of several leaves, this among them, could have met."""
        choices = (each for each in self.trail[:-1] if (each.node.op, each.truth) in (("or", False), ("and", True)))
        return next((each for each in choices if len(each.children) > 1), None)

    @property
    def about(self) -> tuple[str, str] | None:
        return self.leaf.evidence.about if isinstance(self.leaf.evidence, Unknown) else None
