"""Programs that run another command, and how to find that command among their arguments."""

from __future__ import annotations

import re
from collections.abc import Sequence

from socratic_gate.structs import NamedTuple

SHELLS = frozenset(("sh", "bash", "dash", "zsh", "ksh", "ash"))
# These may follow `time`, which the grammar takes for a program.
_KEYWORDS = ("!", "{")
# The word after which each of these is given a script. cmd's lines are near enough to PowerShell's.
_SCRIPT_FOLLOWS = {
    **dict.fromkeys(("pwsh", "powershell"), "-c|-com[mand]*"),
    **dict.fromkeys(("invoke-expression", "iex"), "[a-z-]+"),
    "cmd": "//?[ck]",
}


class _Wrapper(NamedTuple):
    # The short and the long options that take a value.
    letters: str = ""
    names: str = ""
    # How many words stand between the options and the command.
    operands: int = 0


_WRAPPERS = {
    "env": _Wrapper("uCSPa", "unset chdir split-string argv0"),
    "sudo": _Wrapper(
        "CDghpRrTtUu", "close-from chdir group host prompt chroot role command-timeout type other-user user"
    ),
    "doas": _Wrapper("Cu"),
    "builtin": _Wrapper(),
    "command": _Wrapper(),
    "exec": _Wrapper("a"),
    "nohup": _Wrapper(),
    "setsid": _Wrapper(),
    "stdbuf": _Wrapper("ioe", "input output error"),
    "time": _Wrapper("fo", "format output"),
    "timeout": _Wrapper("ks", "kill-after signal", operands=1),
    "nice": _Wrapper("n", "adjustment"),
    "xargs": _Wrapper("adEIJLnPs", "arg-file delimiter max-args max-procs max-chars process-slot-var"),
}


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
    if name not in _WRAPPERS:
        return None
    wrapper = _WRAPPERS[name]
    options, at = _options(words, wrapper)
    if name == "command" and options.keys() & {"v", "V"}:
        return None
    if name == "env" and (split := options.get("S") or options.get("split-string")):
        from shlex import join

        return Inner(script=f"env {split} {join(words[at:])}")
    at = start = at + wrapper.operands
    while at < len(words) and (words[at] in _KEYWORDS or _is_assignment(words[at])):
        at += 1
    assignments = [word for word in words[start:at] if word not in _KEYWORDS]
    folder = options.get("chdir") or options.get({"env": "C", "sudo": "D"}.get(name, "chdir"), "")
    return Inner(words[at:], assignments, folder=folder) if at < len(words) else None


def _powershell_script_of(words: Sequence[str], option: str, stdin: str | None) -> Inner | None:
    at = next((n for n, word in enumerate(words) if re.fullmatch(option, word, re.IGNORECASE)), None)
    script = stdin if at is None else " ".join(words[at + 1 :])
    return Inner(script=script, is_powershell=True) if script else None


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _options(words: Sequence[str], wrapper: _Wrapper) -> tuple[dict[str, str], int]:
    """The options with their values, and where they end."""
    options: dict[str, str] = {}
    at = 1
    while at < len(words) and words[at].startswith("-"):
        word = words[at]
        at += 1
        if word == "--":
            break
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            takes_next = not equals and name in wrapper.names.split()
        else:
            cut = next((n for n, letter in enumerate(word) if letter in wrapper.letters), len(word))
            options.update(dict.fromkeys(word[1:cut], ""))
            name, value = word[cut : cut + 1], word[cut + 1 :]
            takes_next = bool(name) and not value
        options[name] = "".join(words[at : at + 1]) if takes_next else value
        at += takes_next
        if name in ("S", "split-string") and wrapper is _WRAPPERS["env"]:
            # Its value holds the command, which takes the words that follow.
            break
    return options, at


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
