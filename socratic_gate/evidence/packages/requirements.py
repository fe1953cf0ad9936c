"""What a dependency asks for, from a PEP 508 line, a range of npm's or Cargo's, or an address."""

from __future__ import annotations

import re
from typing import NamedTuple

from socratic_gate.evidence.facts import Requirement
from socratic_gate.evidence.packages.versions import Version, read_range
from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.unknown import Unknown

_ALIAS = re.compile(r"npm:(@?[^@]+)(?:@(.*))?")
# A scheme, git's short form for ssh, a path, npm's `owner/repository`, or an archive.
_ADDRESS = re.compile(
    r"(?!catalog:)[A-Za-z][A-Za-z0-9+.-]*:|git@[\w.-]+:(?!//)|[./\\]|~/|[\w.-]+[/\\]"
    r"|[\w.+!-]+\.(?:whl|zip|tgz|tar(?:\.\w+)?)(?![\w.-])"
)
# Laxer than PEP 508, since pip has long taken lines that it does not allow.
_NAMED = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(\[[^\]]*\])?\s*(?:@\s*(\S+)\s*|([<>=!~(][^;]*))?(?:;(.*))?", re.S)


class PipLine(NamedTuple):
    """The name is normalized, and the other parts are as written. Any may be empty."""

    name: str
    extras: str = ""
    address: str = ""
    versions: str = ""
    marker: str = ""


def named_line(text: str) -> PipLine | None:
    found = _NAMED.fullmatch(text)
    return PipLine(normalized(found[1]), *found.groups("")[1:]) if found else None


def address_line(text: str) -> PipLine:
    egg = re.search(r"[#&]egg=([\w.-]+)", text)
    return PipLine(normalized(egg[1]) if egg else "", address=text.partition("; ")[0].rstrip())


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
        line = address_line(text)
        return Requirement(text, name=line.name or None, url=line.address)
    return _from_python(text)


def _lowest_in_range(text: str) -> tuple[bool, Version | None]:
    """Whether it is a range of npm's or Cargo's, and its lower bound."""
    choices = read_range(text)
    if choices is None or not all(each.is_semver for choice in choices for each in choice):
        return False, None
    bounds = [[each.padded() for each in choice if each.is_lower_bound and each.known] for choice in choices]
    lowest = [max(each) for each in bounds if each]
    return True, min(lowest) if len(lowest) == len(choices) else None


def _from_python(text: str) -> Requirement:
    from packaging import markers, specifiers, version

    line = PipLine("", versions=text) if text.startswith(tuple("<>=!~")) else named_line(text)
    if line is None:
        raise _no_requirement(text)
    try:
        clauses = specifiers.SpecifierSet(re.sub(r"(?s)\A\((.*)\)\s*\Z", r"\1", line.versions))
        if line.marker:
            markers.Marker(line.marker)
    except (specifiers.InvalidSpecifier, markers.InvalidMarker, RecursionError):
        raise _no_requirement(text) from None
    bounds = [each.version.removesuffix(".*") for each in clauses if each.operator not in ("<", "<=", "!=")]
    try:
        # In its normal form, 1.0.0-1 cannot be taken for a SemVer prerelease.
        lowest = Version(str(max(map(version.Version, bounds)))) if bounds else None
    except version.InvalidVersion as error:
        raise Unknown("invalid", f"a requirement names no usable version: {error}") from None
    return Requirement(text, line.name or None, line.address or None, lowest)


def _no_requirement(text: str) -> Unknown:
    reason = f"{quote(text)} is not a requirement, by PEP 508 or as a range of npm's or Cargo's"
    remedy = "it names another file: have the rule leave this line out, and check that file too"
    return Unknown("invalid", reason, None, remedy if text.startswith("-r ") else "")


def normalized(name: str) -> str:
    """A Python package's name, as PEP 503 compares them."""
    return re.sub(r"[-_.]+", "-", name).lower()
