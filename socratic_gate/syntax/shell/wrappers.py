"""Programs that run another command, and how to find that command among their arguments."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.shell.arguments import read_arguments

SHELLS = frozenset(("sh", "bash", "dash", "zsh", "ksh", "ash"))
# These may follow `time`, which the grammar takes for a program.
_KEYWORDS = ("!", "{")
# The word after which each of these is given a script. cmd's lines are near enough to PowerShell's.
_SCRIPT_FOLLOWS = {
    **dict.fromkeys(("pwsh", "powershell"), "-c|-com[mand]*"),
    **dict.fromkeys(("invoke-expression", "iex"), "[a-z-]+"),
    "cmd": "//?[ck]",
}
# Each with its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "command", "nohup", "setsid"), ""),
    "env": "-u --unset -C --chdir -S --split-string -P -a --argv0",
    "sudo": "-C --close-from -D --chdir -g --group -h --host -p --prompt -R --chroot -r --role -T --command-timeout "
    "-t --type -U --other-user -u --user",
    "doas": "-C -u",
    "exec": "-a",
    "stdbuf": "-i --input -o --output -e --error",
    "time": "-f --format -o --output",
    "timeout": "-k --kill-after -s --signal",
    "nice": "-n --adjustment",
    "xargs": "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars --process-slot-var",
}
_CHANGES_FOLDER = {"env": ("-C", "--chdir"), "sudo": ("-D", "--chdir")}


class Inner(NamedTuple):
    """What a wrapper runs: words, or else a script."""

    words: Sequence[str] = ()
    assignments: Sequence[str] = ()
    script: str | None = None
    is_powershell: bool = False
    # Where it runs, from where the wrapper does.
    folder: str = ""


def program_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


def inner_command(words: Sequence[str], stdin: str | None) -> Inner | None:
    name = program_name(words[0]) if words else ""
    if name == "eval":
        has_dashes = len(words) > 1 and words[1] == "--"
        return Inner(script=" ".join(words[2:] if has_dashes else words[1:]))
    if name in SHELLS:
        return _script_of(words, stdin)
    if name.lower() in _SCRIPT_FOLLOWS:
        return _powershell_script_of(words, _SCRIPT_FOLLOWS[name.lower()], stdin)
    return _wrapped(name, words) if name in _WRAPPERS else None


def _wrapped(name: str, words: Sequence[str]) -> Inner | None:
    rest, folder = iter(words[1:]), ""
    for option, value in read_arguments(rest, _WRAPPERS[name].split()):
        if name == "command" and option in ("-v", "-V"):
            return None
        if name == "env" and option in ("-S", "--split-string"):
            from shlex import join

            # Its value holds the command, which takes the words that follow.
            return Inner(script=f"env {value} {join(rest)}")
        if option in _CHANGES_FOLDER.get(name, ()):
            folder = value
        elif not option and value != "-":
            # The first operand of `timeout` is the time.
            operands = [*rest] if name == "timeout" else [value, *rest]
            before = list(takewhile(lambda word: word in _KEYWORDS or _is_assignment(word), operands))
            command, assignments = operands[len(before) :], list(filter(_is_assignment, before))
            return Inner(command, assignments, folder=folder) if command else None
    return None


def _powershell_script_of(words: Sequence[str], option: str, stdin: str | None) -> Inner | None:
    at = next((n for n, word in enumerate(words) if re.fullmatch(option, word, re.IGNORECASE)), None)
    script = stdin if at is None else " ".join(words[at + 1 :])
    return Inner(script=script, is_powershell=True) if script else None


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _script_of(words: Sequence[str], stdin: str | None) -> Inner | None:
    letters: set[str] = set()
    at = 1
    while at < len(words) and words[at].startswith(("-", "+")):
        word = words[at]
        is_long = word.startswith("--")
        letters.update("" if is_long else word)
        at += 2 if word in ("--rcfile", "--init-file") or (not is_long and "o" in word.lower()) else 1
    if "c" in letters:
        return Inner(script=words[at]) if at < len(words) else None
    return Inner(script=stdin) if stdin is not None and (at >= len(words) or "s" in letters) else None
