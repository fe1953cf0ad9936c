"""Whether the commit being made replaces HEAD. Git tells its hooks nothing, so its own command line is read."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from socratic_gate.evidence.git.commits import read_commits
from socratic_gate.evidence.git.repository import Git

_MOST_ANCESTORS = 12
# The options of `git commit` that take the next word as their value.
_SHORT_VALUED = "mFCct"
_LONG_VALUED = (
    "--message", "--file", "--author", "--date", "--reuse-message", "--reedit-message", "--fixup", "--squash",
    "--trailer", "--template", "--cleanup", "--pathspec-from-file",
)  # fmt: skip


def is_amending(git: Git) -> bool:
    """False also where that cannot be told."""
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
    head = git.line("rev-parse", "--quiet", "--verify", "HEAD")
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
