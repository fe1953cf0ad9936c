"""One commit passes two hooks. The first leaves a note, so that the second does only what is left."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from zlib import crc32

from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.git.commits import read_commits, read_message_file
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.check import keep_blocked, note_path, open_run, read_note, write_note
from socratic_gate.gate.layers import NoPolicy
from socratic_gate.gate.results import Finding, Report
from socratic_gate.gate.runs import Options, Run
from socratic_gate.gate.submissions import COMMIT
from socratic_gate.policy.model import Rule
from socratic_gate.reads import Reads
from socratic_gate.structs import replace

_NOTE = "first-hook.json"


def check_commit(git: Git, message_file: str | None, options: Options) -> Report:
    """`message_file` is None at the first hook, where there is no message yet."""
    message = None if message_file is None else read_message_file(git, message_file, in_hook=True)
    report = _check(git, message, options)
    if report.blocked:
        keep_blocked(git, report, message)
    return report


def _check(git: Git, message: str | None, options: Options) -> Report:
    note = read_note(git, _NOTE)
    if note:
        with suppress(OSError):
            os.unlink(note_path(git, _NOTE))
    trigger = replace(COMMIT, second_hook_runs=partial(_second_hook_runs, git) if message is None else None)
    try:
        with open_run(git, "staged", message, options, trigger, is_amending(git)) as run:
            if message is None:
                return _first_hook(git, run)
            if note.get("change") != _change_key(run):
                return run.report()
            return _second_hook(run, set(note["shown"]), note["notes"])
    except NoPolicy:
        if message is None:
            write_note(git, _NOTE, {"change": None})
        elif note and note["change"] is None:
            return Report("commit")
        raise


def _second_hook_runs(git: Git) -> bool:
    from socratic_gate.frontends.git_hooks.managers import is_wired

    return is_wired(git, "commit-msg")


def _first_hook(git: Git, run: Run) -> Report:
    caller = git.env.get("SOCRATIC_GATE_CALLER")
    # An installed hook prints nothing of what waits for the message, so that is not worked out.
    report = run.report([rule for rule in run.policy.rules if not (caller and _is_about_the_message(rule))])
    if not report.blocked:
        shown = _topics(run, [finding for finding in report.findings if finding.outcome != "deferred"])
        write_note(git, _NOTE, {"change": _change_key(run), "shown": shown, "notes": report.notes})
        if caller and not _second_hook_rules(run):
            # The installed script reads this, and then does not start Python again.
            with suppress(OSError):
                replace_file(note_path(git, "nothing-left"), os.fsencode(f"{caller}\n"))
    return report


def _is_about_the_message(rule: Rule) -> bool:
    only = Reads(commit=True, message=True, subject=True, beyond_subject=True, merge_method=True)
    return rule.each == "commit" and rule.reads.message and rule.reads.within(only)


def _second_hook_rules(run: Run) -> list[Rule]:
    return [rule for rule in run.policy.rules if rule.reads.message or rule.severity == "confirm"]


def _second_hook(run: Run, shown: set[str], shown_notes: list[str]) -> Report:
    report = run.report(_second_hook_rules(run))
    topics = _topics(run, report.findings)
    pairs = zip(report.findings, topics, strict=True)
    report.findings = [finding for finding, topic in pairs if finding.blocking or topic not in shown]
    report.notes = [text for text in report.notes if text not in shown_notes]
    return report


def _topics(run: Run, findings: list[Finding]) -> list[str]:
    """The rule and subject of each. A fingerprint would not do: it changes once the message is among the causes."""
    whole = {rule.id for rule in run.policy.rules if rule.each in ("commit", "branch")}
    return [each.rule if each.rule in whole else f"{each.rule} {each.path}" for each in findings]


def _change_key(run: Run) -> list[object]:
    """Differs if another hook restaged a file in between, or the note is left from another commit."""
    key: list[object] = [run.git.env.get(name) for name in ("SOCRATIC_GATE_CALLER", "GIT_AUTHOR_DATE")]
    for layer_run in run.parts:
        branch, deltas = layer_run.submission.branch, ascii(layer_run.submission.whole.deltas).encode()
        key += [layer_run.policy.hash, sorted(branch.tips), branch.since, len(deltas), crc32(deltas)]
    return key


_MOST_ANCESTORS = 12
# The options of `git commit` that take the next word as their value.
_SHORT_VALUED = "mFCct"
_LONG_VALUED = (
    "--message", "--file", "--author", "--date", "--reuse-message", "--reedit-message", "--fixup", "--squash",
    "--trailer", "--template", "--cleanup", "--pathspec-from-file",
)  # fmt: skip


def is_amending(git: Git) -> bool:
    """Git does not tell its hooks, so its own command line is read. False also where that cannot be done."""
    # Without /proc, asking is slow and arguments come joined by spaces. An amend keeps HEAD's author date.
    if not os.path.isdir("/proc/self") and not _keeps_author_date(git):
        return False
    for words in _ancestors():
        program = os.path.basename(words[0]).removesuffix(".exe") if words else ""
        if program == "git-commit" or (program == "git" and "commit" in words):
            return _says_amend(words[1:] if program == "git-commit" else words[words.index("commit") + 1 :])
        if program == "git":
            break
    return False


def command_line(process: int) -> list[str]:
    with suppress(OSError), open(f"/proc/{process}/cmdline", "rb") as stream:
        return os.fsdecode(stream.read()).split("\0")
    return _ask_ps("args", process).split()


def _ancestors() -> Iterator[list[str]]:
    process = os.getppid()
    for _ in range(_MOST_ANCESTORS):
        yield command_line(process)
        try:
            with open(f"/proc/{process}/stat", "rb") as stream:
                parent = stream.read().rpartition(b")")[2].split()[1].decode()
        except (OSError, IndexError):
            parent = _ask_ps("ppid", process).strip()
        if not parent.isdecimal() or int(parent) <= 0:
            return
        process = int(parent)


def _ask_ps(column: str, process: int) -> str:
    with suppress(OSError):
        return os.fsdecode(subprocess.run(["ps", "-o", f"{column}=", "-p", str(process)], capture_output=True).stdout)
    return ""


def _keeps_author_date(git: Git) -> bool:
    head = git.head()
    date = git.env.get("GIT_AUTHOR_DATE", "").lstrip("@")
    return bool(head and date and read_commits(git, [head])[0].identities["author"].endswith(f" {date}"))


def _says_amend(arguments: list[str]) -> bool:
    amends, words = False, iter(arguments)
    for word in words:
        if word == "--":
            break
        # Git takes any start of a long option that is long enough to tell it from the others.
        if len(word) >= 4 and "--amend".startswith(word):
            amends = True
        elif len(word) >= 7 and "--no-amend".startswith(word):
            amends = False
        elif word.startswith("--"):
            if any(option.startswith(word) for option in _LONG_VALUED):
                next(words, None)
        elif word.startswith("-"):
            valued = next((n for n, letter in enumerate(word) if letter in f"{_SHORT_VALUED}Su"), None)
            if valued == len(word) - 1 and word[-1] in _SHORT_VALUED:
                next(words, None)
    return amends
