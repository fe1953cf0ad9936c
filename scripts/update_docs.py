"""Rewrite the generated parts of the manual from the definitions in the code."""

import re
from pathlib import Path

from socratic_gate.frontends.commands import COMMANDS, parser_for
from socratic_gate.policy.reference import table, tables

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGES = ("policy.md", "expressions.md", "documents.md", "commands.md", "fixing.md")


def command_section(name: str) -> str:
    rows = []
    for action in parser_for(name)._actions:
        value = "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
        written = " ".join([*action.option_strings[-1:], *([] if action.nargs == 0 else [value])])
        if action.dest not in ("help", "debug"):
            rows.append((f"`{written}`", action.help or ""))
    command = COMMANDS[name]
    example = f"```sh\nsocratic-gate {command.example}\n```\n"
    arguments = f"\n{table(('Argument', 'Meaning'), rows)}" if rows else ""
    return f"### {name}\n\n{command.about}\n\n{example}{arguments}"


def updated(page: str) -> str:
    parts = {**tables(), "commands": "\n".join(map(command_section, COMMANDS))}
    marked = r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)"
    return re.sub(marked, lambda found: found[1] + parts[found[2]] + found[3], page, flags=re.S)


if __name__ == "__main__":
    for name in PAGES:
        (DOCS / name).write_text(updated((DOCS / name).read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
