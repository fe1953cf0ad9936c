"""Versions and ranges of them. The order is SemVer 2.0 between two that are SemVer, and otherwise PEP 440."""

from __future__ import annotations

import re
from functools import total_ordering
from typing import TYPE_CHECKING, NamedTuple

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

_PART = r"(?:[0-9]+|[xX*])"
_PARTIAL_SEMVER = rf"v?{_PART}(?:\.{_PART}(?:\.{_PART}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?)?)?"
_ANY_VERSION = r"[\w*][\w.!+*-]*+"
_COMPARATOR = rf"(<=?|>=?|~[>=]?|\^|!=|={{0,3}})\s*+({_ANY_VERSION})(?:\s*+,\s*+(?=\S)|\s++|\Z)"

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


class Comparator(NamedTuple):
    """One condition of a range, such as `>=1.2` or `1.x`, as it is written."""

    sign: str
    version: str

    @property
    def is_semver(self) -> bool:
        """Whether npm or Cargo would take it."""
        return self.sign not in ("~=", "!=", "==", "===") and re.fullmatch(_PARTIAL_SEMVER, self.version) is not None

    @property
    def is_lower_bound(self) -> bool:
        return self.sign not in ("<", "<=", "!=")

    @property
    def known(self) -> str:
        """The version up to its first wildcard."""
        return re.sub(r"^((?:[0-9]+\.)*)[xX*].*", r"\1", self.version.removeprefix("v")).rstrip(".")

    def padded(self) -> Version:
        """With zeros for the parts that it leaves open."""
        return Version(self.known + ".0" * (2 - self.known.count(".")))


def read_range(text: str) -> list[list[Comparator]] | None:
    """The alternatives of a range of npm's, Cargo's or Python's, each with its conditions. None if it is no range."""
    choices = []
    for choice in map(str.strip, re.split(r"\|\|?", text)):
        if span := re.fullmatch(rf"({_ANY_VERSION})\s++-\s++({_ANY_VERSION})", choice):
            choices.append([Comparator(">=", span[1]), Comparator("<=", span[2])])
        elif re.fullmatch(f"(?:{_COMPARATOR})*+", choice):
            choices.append([Comparator(*found) for found in re.findall(_COMPARATOR, choice)])
        else:
            return None
    return choices


def allows(versions: str, locked: str, bare: str) -> bool | None:
    """Whether a range of npm's or Cargo's admits a version. None if either is of another kind.

    `bare` is the sign that a version with none has.
    """
    choices = read_range(versions)
    if choices is None or not _SEMVER.fullmatch(locked) or not all(each.is_semver for one in choices for each in one):
        return None
    return any(all(_meets(each, locked, bare) for each in choice) for choice in choices)


def _meets(comparator: Comparator, locked: str, bare: str) -> bool:
    if not comparator.known:
        return True
    sign = comparator.sign.replace("~>", "~") or (bare if comparator.known == comparator.version else "=")
    bound, version = comparator.padded(), Version(locked)
    given = [int(part) for part in re.findall(r"\d+", comparator.known)[:3]]
    ours = [int(part) for part in re.findall(r"\d+", locked)[: len(given)]]
    if sign in ("^", "~"):
        # A caret holds the parts up to the first that is not zero.
        held = 2 if sign == "~" else next((count for count, part in enumerate(given, 1) if part), len(given))
        return ours[:held] == given[:held] and version >= bound
    is_same = version == bound if len(given) == 3 else ours == given
    if is_same:
        return sign in ("=", "<=", ">=")
    return sign in (">", ">=") if version > bound else sign in ("<", "<=")
