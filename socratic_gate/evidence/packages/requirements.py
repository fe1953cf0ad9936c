"""What a dependency asks for, from a PEP 508 line, a range of npm's or Cargo's, or an address."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from socratic_gate.evidence.facts import Requirement
from socratic_gate.evidence.packages.versions import Version
from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.unknown import Unknown

if TYPE_CHECKING:
    from packaging.specifiers import Specifier

_PART = r"(?:[0-9]+|[xX*])"
_VERSION = rf"v?{_PART}(?:\.{_PART}(?:\.{_PART}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?)?)?"
_COMPARATOR = re.compile(rf"(<=?|>=?|~>?|\^|=|)\s*({_VERSION})(?:\s*,\s*(?=\S)|\s+|\Z)")
_HYPHEN_RANGE = re.compile(rf"({_VERSION})\s+-\s+{_VERSION}")
_ALIAS = re.compile(r"npm:(@?[^@]+)(?:@(.*))?")
# A scheme, git's short form for ssh, a path, npm's `owner/repository`, or an archive.
_ADDRESS = re.compile(
    r"(?!catalog:)[A-Za-z][A-Za-z0-9+.-]*:|git@[\w.-]+:(?!//)|[./\\]|~/|[\w.-]+[/\\]"
    r"|[\w.+!-]+\.(?:whl|zip|tgz|tar(?:\.\w+)?)(?![\w.-])"
)
_EGG = re.compile(r"[#&]egg=([\w.-]+)")


def read_requirement(written: str) -> Requirement:
    text = written.strip()
    if alias := _ALIAS.fullmatch(text):
        return Requirement(text, name=alias[1], lowest=_lowest_in_range(alias[2] or "")[1])
    if text.startswith("workspace:"):
        return Requirement(text, lowest=_lowest_in_range(text.removeprefix("workspace:"))[1])
    is_range, lowest = _lowest_in_range(text)
    # A lone x is a range too, but is more likely a package's name.
    if is_range and not re.match(r"[xX](?!\.)", text):
        return Requirement(text, lowest=lowest)
    if _ADDRESS.match(text):
        egg = _EGG.search(text)
        return Requirement(text, name=normalized(egg[1]) if egg else None, url=text.partition("; ")[0].rstrip())
    return _from_python(text)


def _lowest_in_range(text: str) -> tuple[bool, Version | None]:
    """Whether it is a range of npm's or Cargo's, and its lower bound."""
    choices = [_lower_bounds(choice.strip()) for choice in text.split("||")]
    if None in choices:
        return False, None
    lowest = [max(map(Version, bounds)) for bounds in choices if bounds]
    return True, min(lowest) if len(lowest) == len(choices) else None


def _lower_bounds(text: str) -> list[str] | None:
    if span := _HYPHEN_RANGE.fullmatch(text):
        text = span[1]
    bounds = []
    at = 0
    while at < len(text):
        found = _COMPARATOR.match(text, at)
        if not found:
            return None
        at = found.end()
        known = re.sub(r"^((?:[0-9]+\.){0,2})[xX*].*", r"\1", found[2].removeprefix("v")).rstrip(".")
        if known and not found[1].startswith("<"):
            bounds.append(known + ".0" * (2 - known.count(".")))
    return bounds


def _from_python(text: str) -> Requirement:
    from packaging import requirements, specifiers

    try:
        if text.startswith(tuple("<>=!~")):
            return Requirement(text, lowest=_lowest_specified(specifiers.SpecifierSet(text)))
        line = requirements.Requirement(text)
    except (requirements.InvalidRequirement, specifiers.InvalidSpecifier, RecursionError):
        reason = f"{quote(text)} is not a requirement, by PEP 508 or as a range of npm's or Cargo's"
        remedy = "it names another file: have the rule leave this line out, and check that file too"
        raise Unknown("invalid", reason, None, remedy if text.startswith("-r ") else "") from None
    return Requirement(text, normalized(line.name), line.url, _lowest_specified(line.specifier))


def _lowest_specified(clauses: Iterable[Specifier]) -> Version | None:
    from packaging import version

    bounds = [each.version.removesuffix(".*") for each in clauses if each.operator not in ("<", "<=", "!=")]
    try:
        # In its normal form, 1.0.0-1 cannot be taken for a SemVer prerelease.
        return Version(str(max(map(version.Version, bounds)))) if bounds else None
    except version.InvalidVersion as error:
        raise Unknown("invalid", f"a requirement names no usable version: {error}") from None


def normalized(name: str) -> str:
    """A Python package's name, as PEP 503 compares them."""
    return re.sub(r"[-_.]+", "-", name).lower()
