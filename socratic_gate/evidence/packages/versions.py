"""Versions and their order: SemVer 2.0 between two that are SemVer, and otherwise PEP 440."""

from __future__ import annotations

import re
from functools import total_ordering
from typing import TYPE_CHECKING

from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy

if TYPE_CHECKING:
    import packaging.version

_NUMBER = "0|[1-9][0-9]*"
_LABEL = f"(?:{_NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_SEMVER = re.compile(
    rf"[vV]?({_NUMBER})\.({_NUMBER})\.({_NUMBER})(?:-({_LABEL}(?:\.{_LABEL})*))?(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
)
_LONGEST = 256

# The three numbers, whether it is a release, and a prerelease's labels, among which numbers come before words.
_Precedence = tuple[int, int, int, bool, list[tuple[bool, int, str]]]


@total_ordering
class Version:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        is_short = len(self.text) <= _LONGEST
        self._semver = _precedence(self.text) if is_short else None
        if self._semver is None and not (is_short and self._pep440):
            raise Unknown("invalid", f"{quote(text)} is not a version, by SemVer or by PEP 440")

    @lazy
    def _pep440(self) -> packaging.version.Version | None:
        import packaging.version

        try:
            return packaging.version.Version(self.text)
        except packaging.version.InvalidVersion:
            return None

    def _compared(self, other: Version) -> int:
        if self._semver and other._semver:
            return (self._semver > other._semver) - (self._semver < other._semver)
        if self._pep440 and other._pep440:
            return (self._pep440 > other._pep440) - (self._pep440 < other._pep440)
        semver, python = (self, other) if self._semver else (other, self)
        raise Unknown("invalid", f"cannot compare {semver}, which is only SemVer, with {python}, which is only PEP 440")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Version) and self._compared(other) == 0

    def __lt__(self, other: Version) -> bool:
        return self._compared(other) < 0

    def __str__(self) -> str:
        return self.text


def _precedence(text: str) -> _Precedence | None:
    found = _SEMVER.fullmatch(text)
    if not found:
        return None
    labels = found[4].split(".") if found[4] else []
    ranks = [(False, int(label), "") if label.isdigit() else (True, 0, label) for label in labels]
    return int(found[1]), int(found[2]), int(found[3]), not labels, ranks
