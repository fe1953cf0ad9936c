"""One commit passes two hooks. The first leaves a note, so that the second does only what is left."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import partial
from zlib import crc32

from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.git.commits import read_message_file
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.git_hooks.amending import is_amending
from socratic_gate.gate.check import GateRun, Options, open_run
from socratic_gate.gate.last_blocked import _BLOCKED, _head, _path, _read, _write
from socratic_gate.gate.policy_choice import NoPolicy
from socratic_gate.gate.results import Finding, Report
from socratic_gate.gate.submissions import COMMIT
from socratic_gate.options import by_every_policy
from socratic_gate.policy.model import Rule
from socratic_gate.structs import replace

_NOTE = "first-hook.json"


def check_commit(git: Git, message_file: str | None, options: Options) -> Report:
    """`message_file` is None at the first hook, where there is no message yet."""
    report = by_every_policy(git, options, partial(_check, git, message_file), in_hook=True)
    if report.blocked:
        message = None if message_file is None else read_message_file(git, message_file, in_hook=True)
        _write(git, _BLOCKED, {"head": _head(git), "findings": report.to_dict()["findings"], "message": message})
    return report


def _check(git: Git, message_file: str | None, options: Options) -> Report:
    note = _read(git, _note_name(options))
    if note:
        with suppress(OSError):
            os.unlink(_path(git, _note_name(options)))
    message = None if message_file is None else read_message_file(git, message_file, in_hook=True)
    trigger = replace(COMMIT, second_hook_runs=partial(_second_hook_runs, git) if message is None else None)
    try:
        with open_run(git, "staged", message, options, trigger, is_amending(git)) as gate_run:
            if message is None:
                return _first_hook(git, gate_run)
            if note.get("change") != _change_key(gate_run):
                return gate_run.report()
            return _second_hook(gate_run, set(note["shown"]), note["notes"])
    except NoPolicy:
        if message is None:
            _write(git, _NOTE, {"change": None})
        elif note and note["change"] is None:
            return Report("commit")
        raise


def _note_name(options: Options) -> str:
    """Each floor has a note of its own."""
    return f"first-hook-{options.floors.index(options.policy)}.json" if options.floor else _NOTE


def _second_hook_runs(git: Git) -> bool:
    from socratic_gate.frontends.git_hooks.installer import is_wired

    return is_wired(git, "commit-msg")


def _first_hook(git: Git, gate_run: GateRun) -> Report:
    report = gate_run.report()
    if not report.blocked:
        shown = _topics(gate_run, [finding for finding in report.findings if finding.outcome != "deferred"])
        _write(
            git, _note_name(gate_run.options), {"change": _change_key(gate_run), "shown": shown, "notes": report.notes}
        )
        caller = git.env.get("SOCRATIC_GATE_CALLER")
        if caller and not gate_run.options.floors and not _second_hook_rules(gate_run):
            # The installed script reads this, and then does not start Python again.
            with suppress(OSError):
                replace_file(_path(git, "nothing-left"), os.fsencode(f"{caller}\n"))
    return report


def _second_hook_rules(gate_run: GateRun) -> list[Rule]:
    return [rule for rule in gate_run.policy.rules if rule.reads.message or rule.severity == "confirm"]


def _second_hook(gate_run: GateRun, shown: set[str], shown_notes: list[str]) -> Report:
    report = gate_run.report(_second_hook_rules(gate_run))
    topics = _topics(gate_run, report.findings)
    pairs = zip(report.findings, topics, strict=True)
    report.findings = [finding for finding, topic in pairs if finding.blocking or topic not in shown]
    report.notes = [text for text in report.notes if text not in shown_notes]
    return report


def _topics(gate_run: GateRun, findings: list[Finding]) -> list[str]:
    """The rule and subject of each. A fingerprint would not do: it changes once the message is among the causes."""
    whole = {rule.id for rule in gate_run.policy.rules if rule.each in ("commit", "branch")}
    return [each.rule if each.rule in whole else f"{each.rule} {each.path}" for each in findings]


def _change_key(gate_run: GateRun) -> list[object]:
    """Differs if another hook restaged a file in between, or the note is left from another commit."""
    submission = gate_run.submission
    deltas = ascii(submission.whole.deltas).encode()
    return [gate_run.policy.hash, sorted(submission.branch.tips), submission.branch.since, len(deltas), crc32(deltas)]
