"""What the gate remembers of an agent's session: where it started, and how often it has been sent back.

A note that is missing, damaged or of another version counts as not known.
"""

from __future__ import annotations

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from socratic_gate.evidence.git.history import resolve
from socratic_gate.evidence.git.objects import Entry
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.check import note_path, read_note, write_note
from socratic_gate.gate.results import Report, digest
from socratic_gate.structs import Struct

_FOLDER = "sessions"
_KEPT_SECONDS = 30 * 24 * 3600
_MOST_RETURNS = 3
# Times and addresses, which differ between two runs that fail alike.
_NOISE = r"\d+\.\d+|\b\d+ ?m?s\b|0x[0-9a-f]+"


class Start(Struct):
    """The repository as an agent found it."""

    head: str | None
    branch: str | None
    # The work that was not committed.
    files: Mapping[str, Entry | None]


class AgentSession:
    def __init__(self, git: Git, name: str) -> None:
        self.git = git
        self._start, self._stop = (f"{_FOLDER}/{digest(name)[:16]}-{kind}.json" for kind in ("start", "stop"))

    def begin(self, start: Start) -> None:
        for note in Path(note_path(self.git, _FOLDER)).glob("*.json"):
            with suppress(OSError):
                if time.time() - note.stat().st_mtime > _KEPT_SECONDS:
                    note.unlink()
        write_note(self.git, self._start, {**start.given(), "digest": digest(start.given())})
        write_note(self.git, self._stop, {"told": "", "times": 0})

    def start(self) -> Start | None:
        note = read_note(self.git, self._start)
        given = {name: note.get(name) for name in Start.field_names}
        if note.get("digest") != digest(given) or (note["head"] and not resolve(self.git, note["head"])):
            return None
        files = {path: entry and (entry[0], entry[1]) for path, entry in note["files"].items()}
        return Start(note["head"], note["branch"], files)

    def sends_back(self, report: Report, is_repeat: bool) -> bool:
        """Counts a stop. The agent goes back while its findings change, and never on a count that cannot be kept."""
        last = read_note(self.git, self._stop) if is_repeat else {"times": 0}
        told, times = _gist(report) if report.blocked else "", last.get("times")
        if not (isinstance(times, int) and 0 <= times < _MOST_RETURNS) or told == last.get("told"):
            return False
        write_note(self.git, self._stop, {"told": told, "times": times + report.blocked})
        return report.blocked and (not is_repeat or read_note(self.git, self._stop).get("told") == told)


def _gist(report: Report) -> str:
    """It differs once a finding comes or goes, or a command fails in another way."""
    found = []
    for finding in (each for each in report.findings if each.blocking):
        facts = [{key: value for key, value in cause.evidence.items() if key != "cached"} for cause in finding.causes]
        text = json.dumps([finding.rule, finding.path, facts], sort_keys=True)
        has_output = any(each.keys() & {"output", "tail", "reason"} for each in facts)
        found.append(re.sub(_NOISE, "", text) if has_output else finding.fingerprint)
    return digest(sorted(found))
