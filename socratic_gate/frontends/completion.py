from __future__ import annotations

import shlex
import sys
from argparse import ArgumentParser, Namespace

from socratic_gate.report.lines import say

_BASH = """\
_socratic_gate() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} choices=
    if [ "$COMP_CWORD" -eq 1 ]; then
        choices="{commands}"
    else
        case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $word" in
{cases}
        esac
    fi
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}}
complete -o default -F _socratic_gate socratic-gate
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish"], help="the shell to complete in")


def run(arguments: Namespace) -> int:
    parsers = arguments.all_parsers()
    if arguments.shell == "zsh":
        say("autoload -U +X compinit bashcompinit && compinit && bashcompinit")
    sys.stdout.write(_fish(parsers) if arguments.shell == "fish" else _bash(parsers))
    return 0


def _bash(parsers: dict[str, ArgumentParser]) -> str:
    cases = []
    for name, parser in parsers.items():
        # argparse has no public way to list a parser's arguments.
        known = parser._actions
        flags = [flag for action in known for flag in action.option_strings if flag.startswith("--")]
        cases.append((f'"{name} "*" -"*', flags))
        for action in known:
            after = action.option_strings[-1] if action.option_strings else name
            cases += [(f'"{name} {after} "*', list(action.choices))] if action.choices else []
    rows = (f'        {pattern}) choices="{" ".join(words)}" ;;' for pattern, words in cases)
    return _BASH.format(commands=" ".join(parsers), cases="\n".join(rows))


def _fish(parsers: dict[str, ArgumentParser]) -> str:
    rows = [
        ["-n", "__fish_use_subcommand", "-f", "-a", name, "-d", parsers[name].description or ""] for name in parsers
    ]
    for name, parser in parsers.items():
        for action in parser._actions:
            flag = ["-l", action.option_strings[-1][2:]] if action.option_strings else []
            needs_value = [] if action.nargs == 0 else ["-r"]
            values = ["-x", "-a", " ".join(action.choices)] if action.choices else needs_value
            if flag or action.choices:
                rows.append(["-n", f"__fish_seen_subcommand_from {name}", *flag, *values, "-d", action.help or ""])
    return "".join(f"complete -c socratic-gate {shlex.join(row)}\n" for row in rows)
