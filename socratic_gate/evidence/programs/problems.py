"""The problems that a command reports, read from SARIF or from lines."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import TypedDict
from urllib.parse import unquote, urljoin, urlsplit

from socratic_gate.evidence.programs.processes import COLOURS
from socratic_gate.syntax.data.foreign import at, list_at, text_at

_LINE = r"(\S.*?):([0-9]{1,9})(?::([0-9]{1,9}))?(:\s*|\s+|$)(.*)"
# Such as "from line 3", "lines 3-5", "a.py:3:1", "a.ts(3,1)", "at 3:1", and the margin of a quoted line.
_PLACE = (
    r"(?im)\b((?:line|row|col|column)s?)[ :#]*\d+(?:(?:[-:]|, | and | to )\d+)*"
    r"|(\.[a-z]\w*)[:(]\d+(?:[:,]\d+)?|\b\d+:\d+\b|^\d+ *\|"
)


def without_places(message: str) -> str:
    """What stays the same of a problem when its lines move."""
    return re.sub(_PLACE, r"\1\2", message)


class Problem(TypedDict):
    # From the root, or empty if it names no place in the repository.
    path: str
    # Each is 0 where it is not given. The end is just past the last character.
    line: int
    column: int
    end_line: int
    end_column: int
    in_utf16: bool
    message: str


class UnreadableOutput(Exception):
    """Its text completes "the command ..."."""


class Checkout:
    """The folder that a command ran in. `holds` tells whether a path is one of the files being judged."""

    def __init__(self, folder: str, holds: Callable[[str], bool]) -> None:
        self.folder = folder
        self.holds = holds
        self._roots = [os.path.join(each, "") for each in (os.path.realpath(folder), folder)]

    def path_of(self, named: str) -> str:
        """The path from the root, or "" for one outside."""
        full = os.path.normpath(os.path.join(self.folder, named.replace("\0", "")))
        for path in (full, os.path.realpath(full)):
            for root in self._roots:
                if path.startswith(root):
                    return path[len(root) :].replace(os.sep, "/")
        return ""

    def problem(self, named: str, message: str, line: int = 0, column: int = 0) -> Problem:
        path = self.path_of(named) if named else ""
        if named and not path:
            message = f"{named}{f':{line}' if line else ''}: {message}"
        for root in self._roots:
            # A scratch checkout has another name each time.
            message = message.replace(root, "")
        return Problem(path=path, line=line, column=column, end_line=0, end_column=0, in_utf16=False, message=message)


def read_lines(output: str, errors: str, checkout: Checkout) -> list[Problem]:
    """Lines that name no place, such as a summary, are passed over."""
    found: list[Problem] = []
    for text, is_output in ((output, True), (errors, False)):
        latest = None
        for line in re.sub(COLOURS, "", text).removeprefix("\ufeff").split("\n"):
            parts = re.fullmatch(_LINE, line.strip())
            is_indented = line[:1].isspace() and not line.isspace()
            # Logs and warnings can look much the same, so only the strictest form may name a file that is not there.
            is_strict = parts and is_output and not is_indented and parts[4].startswith(":") and not _is_time(parts[1])
            if parts and (is_strict or checkout.holds(checkout.path_of(parts[1]))):
                latest = checkout.problem(parts[1], parts[5], int(parts[2]), int(parts[3] or 0))
                found.append(latest)
            elif latest and is_indented:
                latest["message"] = f"{latest['message']}\n{line.strip()}".lstrip()
            else:
                latest = None
    return found


def _is_time(before_colon: str) -> bool:
    return re.search(r"(?:^|[\sT\[])[0-9]{1,2}$", before_colon) is not None


def read_sarif(output: str, checkout: Checkout) -> list[Problem]:
    try:
        log = json.loads(output.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as problem:
        raise UnreadableOutput(f"printed {f'no valid SARIF ({problem})' if output.strip() else 'no SARIF'}") from None
    runs = at(log, "runs")
    if not isinstance(runs, list):
        raise UnreadableOutput("printed JSON that is not SARIF, as it has no list of runs")
    return [problem for run in runs for problem in _problems_of(run, checkout)]


def _problems_of(run: object, checkout: Checkout) -> Iterator[Problem]:
    for invocation in list_at(run, "invocations"):
        kinds = ("toolExecutionNotifications", "toolConfigurationNotifications")
        notices = [notice for kind in kinds for notice in list_at(invocation, kind)]
        errors = [text_at(each, "message", "text") for each in notices if at(each, "level") == "error"]
        if errors or at(invocation, "executionSuccessful") is False:
            raise UnreadableOutput(": ".join(filter(None, ["says that it could not finish", *errors[:1]]))[:300])
    results = at(run, "results")
    # A run that found nothing has an empty list. One with no list did not get as far as looking.
    if not isinstance(results, list) or not all(isinstance(result, dict) for result in results):
        raise UnreadableOutput("printed a SARIF run that has no list of results")
    rules = {text_at(rule, "id"): rule for rule in list_at(run, "tool", "driver", "rules")}
    for result in filter(_is_problem, results):
        place = at(result, "locations", 0, "physicalLocation")
        named = _file_named(run, at(place, "artifactLocation") or at(result, "analysisTarget"), checkout)
        line, column, end_line, end_column = (
            _number(place, "region", key) for key in ("startLine", "startColumn", "endLine", "endColumn")
        )
        problem = checkout.problem(named, _message(run, result, rules), line, column)
        problem["end_line"], problem["end_column"] = end_line, end_column
        problem["in_utf16"] = at(run, "columnKind") == "utf16CodeUnits"
        yield problem


def _is_problem(result: object) -> bool:
    kind, suppressions = at(result, "kind"), list_at(result, "suppressions")
    if kind in ("pass", "notApplicable", "informational") or at(result, "baselineState") == "absent":
        return False
    if suppressions and all(at(each, "status") in (None, "accepted") for each in suppressions):
        return False
    # A result that the tool leaves open has no level, and is no pass.
    return at(result, "level") != "none" or kind in ("open", "review")


def _message(run: object, result: object, rules: dict[str, object]) -> str:
    indexed = at(run, "tool", "driver", "rules", at(result, "ruleIndex"))
    code = text_at(result, "ruleId") or text_at(result, "rule", "id") or text_at(indexed, "id")
    rule, key = rules.get(code, indexed), text_at(result, "message", "id")
    text = (
        text_at(result, "message", "text")
        or text_at(rule, "messageStrings", key, "text")
        or text_at(run, "tool", "driver", "globalMessageStrings", key, "text")
        or text_at(result, "message", "markdown")
        or text_at(rule, "shortDescription", "text")
    )
    if arguments := list_at(result, "message", "arguments"):
        fillings = {"{{": "{", "}}": "}"} | {f"{{{n}}}": str(each) for n, each in enumerate(arguments)}
        text = re.sub(r"\{\{|\}\}|\{[0-9]+\}", lambda found: fillings.get(found[0], found[0]), text)
    return ": ".join(filter(None, [code, text.strip()]))


def _file_named(run: object, location: object, checkout: Checkout) -> str:
    if not text_at(location, "uri"):
        location = at(run, "artifacts", at(location, "index"), "location")
    uri, base, seen = text_at(location, "uri"), text_at(location, "uriBaseId"), set()
    try:
        while uri and base and base not in seen:
            seen.add(base)
            folder = text_at(run, "originalUriBaseIds", base, "uri")
            uri = urljoin(folder.removesuffix("/") + "/", uri) if folder else uri
            base = text_at(run, "originalUriBaseIds", base, "uriBaseId")
        if uri.lower().startswith("file:"):
            uri = re.sub(r"^/(?=[A-Za-z]:/)", "", urlsplit(uri, allow_fragments=False).path)
    except ValueError:
        return ""
    # Some tools write a plain path where a URI belongs.
    decoded = unquote(uri, errors="surrogateescape")
    is_plain = (
        decoded != uri and checkout.holds(checkout.path_of(uri)) and not checkout.holds(checkout.path_of(decoded))
    )
    return uri if is_plain else decoded


def _number(value: object, *steps: object) -> int:
    found = at(value, *steps)
    return found if isinstance(found, int) and 0 < found < 1 << 31 else 0
