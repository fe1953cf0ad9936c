"""The parts of a container image's name."""

from __future__ import annotations

import re

from socratic_gate.evidence.facts import Excerpt, Facts, fact
from socratic_gate.evidence.unknown import Unknown

# Of a shell, a Dockerfile, a Compose file, a workflow or a template.
_VARIABLE = r"\$?\{\{[^{}]*+\}\}|\$\{(?:[^{}]|\{\w+\})*+\}|\$\(\w+\)|\$\w+"
# In this, each character of a variable is a `$`.
_IMAGE = (
    r"(?:docker://)?(?:(?P<registry>localhost|(?=[^/]*[.:$])[\w.:$\[\]-]++)/)?(?P<name>[\w./$-]++)"
    r"(?::(?P<tag>[\w.$-]++))?(?:@(?P<digest>[\w+.-]++:[0-9a-fA-F]++|[\w:]*+\$[\w:$]*+))?"
)


class Image(Facts):
    def __init__(self, text: Excerpt) -> None:
        found = re.fullmatch(_IMAGE, re.sub(_VARIABLE, lambda variable: "$" * len(variable[0]), text))
        if found is None:
            raise Unknown("invalid", f'"{text[:80]}" is not the name of an image', place=text.settled)
        self._text, self._found = text, found

    def label(self) -> str:
        return str(self._text)

    def _part(self, part: str, *may_hold_it: str) -> Excerpt:
        """A variable may stand for more than the part that it is written in."""
        text, found = self._text, self._found
        if "$" in (found[part] or next(filter(None, map(found.group, may_hold_it)), "")):
            reason = f'the {part} of the image "{text[:80]}" depends on a variable'
            raise Unknown("invalid", reason, None, "write it out, or give the ARG a default", text.settled)
        if found[part] is None:
            raise Unknown("absent", f'the image "{text[:80]}" has no {part}', place=text.settled)
        return text.parts([(*found.span(part), found[part])])[0]

    @fact("text", "The host before the first `/`, such as `ghcr.io`, if it is written.")
    def registry(self) -> Excerpt:
        return self._part("registry", "name" if self._found["name"].startswith("$") else "registry")

    @fact("text", "What follows the registry, as it is written, up to the tag or the digest.")
    def name(self) -> Excerpt:
        return self._part("name")

    @fact("text", "What follows the `:`, if it is written.")
    def tag(self) -> Excerpt:
        return self._part("tag", "name")

    @fact("text", "What follows the `@`, such as `sha256:...`, if it is written.")
    def digest(self) -> Excerpt:
        return self._part("digest", "tag", "name")
