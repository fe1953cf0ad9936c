"""Whether one set of globs lies within another. "Yes" is certain; "no" may only mean that it is not obvious."""

from __future__ import annotations

import re
from collections.abc import Sequence

from socratic_gate.syntax.globs import compile_globs, may_name_a_folder

_SPECIAL = re.compile(r"[*?\[\]{}\\]")


def within(inner: Sequence[str], outer: Sequence[str]) -> bool:
    if not inner or list(inner) == list(outer):
        return True
    ours, theirs = _split(inner), _split(outer)
    if ours is None or theirs is None:
        return False
    (our_included, our_excluded), (their_included, their_excluded) = ours, theirs
    return _all_covered(our_included, their_included) and _all_covered(their_excluded, our_excluded)


def _all_covered(narrow: list[str], wide: list[str]) -> bool:
    return all(any(_covers(outer, inner) for outer in wide) for inner in narrow)


def _split(patterns: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """What is included, and what is then taken out; None if there is neither, or the two alternate."""
    signs = [pattern.startswith("!") for pattern in patterns]
    if not patterns or signs != sorted(signs):
        return None
    plain = [re.sub(r"^\.?/", "", pattern.removeprefix("!")) for pattern in patterns]
    plain = [f"{pattern}**" if pattern.endswith("/") else pattern for pattern in plain]
    included, excluded = plain[: signs.count(False)] or ["**"], plain[signs.count(False) :]
    return _spelt_out(included), _spelt_out(excluded)


def _spelt_out(patterns: list[str]) -> list[str]:
    """One pair of braces around plain words gives a pattern for each word."""
    spelt: list[str] = []
    for pattern in patterns:
        found = re.fullmatch(r"([^\[\]{}\\]*)\{(\w[\w-]*(?:,\w[\w-]*)+)\}([^\[\]{}\\]*)", pattern)
        spelt += [found[1] + word + found[3] for word in found[2].split(",")] if found else [pattern]
    return spelt


def _covers(wide: str, narrow: str) -> bool:
    if wide == narrow:
        return True
    if not _SPECIAL.search(narrow):
        # The narrow one may name a folder, and then the wide one must take in all that is under it.
        takes_folder = wide.endswith(("**", "**/*")) or ("{" not in wide and may_name_a_folder(f"/{wide}"))
        return takes_folder and compile_globs((f"/{wide}",), exact=True).match(narrow)
    # Only `FOLDER/**`, `FOLDER/**/*SUFFIX` and `FOLDER/*SUFFIX` are known to cover another pattern.
    shape = re.fullmatch(r"((?:[^*?\[\]{}\\]*/)?)(\*\*|\*\*/\*|\*)([^*?\[\]{}\\/]*)", wide)
    if shape is None or "\\" in narrow:
        return False
    folder, stars, suffix = shape.groups()
    if stars == "**" and suffix:
        return False
    rest = narrow[len(folder) :]
    stays_in_folder = "/" not in rest and "**" not in rest
    if (stars == "*" or suffix) and may_name_a_folder(f"/{narrow}"):
        return False
    return narrow.startswith(folder) and rest.endswith(suffix) and (stars != "*" or stays_in_folder)
