"""What a finding leads with, and which of its causes are worth a person's time. The JSON report has them all."""

from __future__ import annotations

import re
from collections import Counter

from socratic_gate.evidence.unknown import Ambiguous, Unknown
from socratic_gate.gate.submissions import is_in_content
from socratic_gate.language.faults import Clarity, Fault

_LONGEST_HEADLINE = 160
# A longer list of ways to meet one condition is of no use to a reader.
_MOST_ALTERNATIVES = 3
_FILLERS = frozenset(["a", "an", "the", "is", "are", "it", "has", "no", "not", "there", "which", "and", "document"])


def headline(faults: list[Fault], is_unknown: bool) -> str:
    """For a rule that has no message of its own."""
    if is_unknown:
        doubts = (fault.headline for fault in faults if fault.leaf.sure is None)
        return next(doubts, "cannot tell: the evidence conflicts")
    decided = [fault for fault in faults if fault.leaf.truth is not None] or faults
    first = decided[0]
    alternatives = _distinct([fault.text for fault in decided if first.choice and fault.choice is first.choice])
    if first.choice is None or len(alternatives) == 1:
        said, told = first.headline, 1
    else:
        # One alone would look like the only way to pass, so either all are named, or none.
        said, told = ", and ".join(alternatives), len(alternatives)
        is_obscure = any(fault.clarity == Clarity.OBSCURE for fault in decided if fault.choice is first.choice)
        if is_obscure or told > _MOST_ALTERNATIVES or len(said) > _LONGEST_HEADLINE or "\n" in said:
            is_forbidden = first.choice.truth
            said = (
                "this rule forbids these together"
                if is_forbidden
                else "this rule has several ways to pass, and none holds"
            )
    others = len(_distinct([fault.text if told > 1 else fault.headline for fault in decided])) - told
    return f"{said} (and {others:,} more)" if others > 0 else said


def adds_to_message(
    faults: list[Fault], message: str, is_authors: bool, has_advice: bool, is_unknown: bool
) -> list[bool]:
    """For each fault. Beside an author's message, one that cannot be understood without the rule adds nothing."""
    sizes = Counter(id(fault.choice) for fault in faults if fault.choice)
    # A part of a choice, without the rest, would mislead.
    unfit_choices = {id(fault.choice) for fault in faults if fault.choice and fault.clarity > Clarity.PLAIN}
    unfit_choices |= {choice for choice, size in sizes.items() if size > _MOST_ALTERNATIVES}
    said = _words(message)

    def adds(fault: Fault) -> bool:
        if isinstance(fault.leaf.evidence, Ambiguous):
            return True
        if fault.leaf.sure is None:
            if is_authors and isinstance(unknown := fault.leaf.evidence, Unknown) and unknown.kind == "pending":
                return False
            # Beside a plain failure, a value that is missing is most often that same failure.
            return is_unknown or not is_in_content(fault.leaf)
        if is_authors and (fault.clarity > Clarity.PLAIN or id(fault.choice) in unfit_choices):
            return False
        # Once the author has said what is wrong and what to do, a test read back with its value is only the rule again.
        if is_authors and has_advice and fault.repeats_the_test:
            return False
        if fault.clarity == Clarity.OBSCURE and fault.headline == message:
            return False
        if is_authors and fault.only_value and re.search(rf"(?<!\w){re.escape(fault.only_value)}(?!\w)", message):
            return False
        quotes = re.findall(r'"[^"]*"', fault.text)
        is_echo = _words(fault.text) <= said and all(each.strip('"') in message for each in quotes)
        return not is_echo

    return list(map(adds, faults))


def _distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _words(sentence: str) -> set[str]:
    return set(re.findall(r"\w+", sentence)) - _FILLERS
