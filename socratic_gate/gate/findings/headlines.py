"""What a finding leads with, and which of its causes are worth a person's time. The JSON report has them all."""

from __future__ import annotations

import re
from collections import Counter

from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.findings.causes import Reason
from socratic_gate.gate.submissions import is_in_content
from socratic_gate.language.words.phrases import Clarity

_LONGEST_HEADLINE = 160
# More ways to meet one condition than this are the rule's own search, and no choice for its reader.
_MOST_ALTERNATIVES = 3
_READ_BACK = re.compile(r'(: it is|: they are) ["\[]')
_FILLERS = frozenset(["a", "an", "the", "is", "are", "it", "has", "no", "not", "there", "which", "and", "document"])


def headline(reasons: list[Reason], is_unknown: bool) -> str:
    """For a rule that has no message of its own."""
    if is_unknown:
        doubts = (reason.headline for reason in reasons if reason.leaf.sure is None)
        return next(doubts, "cannot tell: the evidence conflicts")
    decided = [reason for reason in reasons if reason.leaf.truth is not None] or reasons
    first = decided[0]
    alternatives = _distinct([reason.text for reason in decided if first.choice and reason.choice is first.choice])
    if first.choice is None or len(alternatives) == 1:
        said, told = first.headline, 1
    else:
        # Each alone would pass for the whole demand, so either all are named, or none.
        said, told = ", and ".join(alternatives), len(alternatives)
        is_obscure = any(reason.clarity == Clarity.OBSCURE for reason in decided if reason.choice is first.choice)
        if is_obscure or told > _MOST_ALTERNATIVES or len(said) > _LONGEST_HEADLINE or "\n" in said:
            is_forbidden = first.choice.truth
            said = (
                "this rule forbids these together"
                if is_forbidden
                else "this rule has several ways to pass, and none holds"
            )
    others = len(_distinct([reason.text if told > 1 else reason.headline for reason in decided])) - told
    return f"{said} (and {others:,} more)" if others > 0 else said


def worth_telling(
    reasons: list[Reason], message: str, is_authors: bool, has_advice: bool, is_unknown: bool
) -> list[bool]:
    """Whether each adds to the message. The author's own says it better than a cause that needs the rule at hand."""
    sizes = Counter(id(reason.choice) for reason in reasons if reason.choice)
    # A part of a choice, without the rest, would mislead.
    spoilt = {id(reason.choice) for reason in reasons if reason.choice and reason.clarity > Clarity.PLAIN}
    spoilt |= {choice for choice, size in sizes.items() if size > _MOST_ALTERNATIVES}
    said = _words(message)

    def adds(reason: Reason) -> bool:
        if reason.leaf.sure is None:
            if is_authors and isinstance(unknown := reason.leaf.evidence, Unknown) and unknown.kind == "pending":
                return False
            # Beside a plain failure, a value that is missing is most often that same failure.
            return is_unknown or not is_in_content(reason.leaf)
        if is_authors and (reason.clarity > Clarity.PLAIN or id(reason.choice) in spoilt):
            return False
        # Once the author has said what is wrong and what to do, a test read back with its value is only the rule again.
        if is_authors and has_advice and _READ_BACK.search(reason.text):
            return False
        if reason.clarity == Clarity.OBSCURE and reason.headline == message:
            return False
        values = re.fullmatch(r'[^"]+ (?:is|has) "([^"]+)"', reason.text) if is_authors else None
        if values and re.search(rf"(?<!\w){re.escape(values[1])}(?!\w)", message):
            return False
        quotes = re.findall(r'"[^"]*"', reason.text)
        is_echo = _words(reason.text) <= said and all(each.strip('"') in message for each in quotes)
        return not is_echo

    return list(map(adds, reasons))


def _distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _words(sentence: str) -> set[str]:
    return set(re.findall(r"\w+", sentence)) - _FILLERS
