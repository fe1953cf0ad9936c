"""The functions about shell commands."""

from __future__ import annotations

from socratic_gate.evidence.plain import misfit
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.tools import ScriptCommand, Tool, commands_in
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function
from socratic_gate.language.values import as_excerpt, as_list
from socratic_gate.syntax.shell.arguments import arguments_of
from socratic_gate.syntax.shell.launchers import invocation, runs


@function(
    "runs(command?: tool, *programs: invocation) -> boolean",
    'Whether the command, by default `tool`, is one of these programs with those first operands, as `"git push"`. '
    "Options may stand between, and it may be [launched](agents.md#shell-commands) by `uv run`, `npx` or the like.",
    wording=Wording(
        says=("{first} does not run {texts}", "{first} runs {texts}"),
        remedy=("do not run {texts}", "use {texts}"),
    ),
)
def _runs(scope: Scope, command: object, *programs: str) -> bool:
    if not isinstance(command, Tool):
        raise misfit(command, "a command")
    return any(runs(command.argv, invocation(program)) for program in programs)


@function(
    "options(argv: list, valued?: list, attached?: list) -> list of text",
    "The options of a command, without their values and with `-ab` as `-a` and `-b`. "
    "Those in `valued` take a value; those in `attached` take one only if it is joined to them.",
    wording=Wording(noun="the options among {first}"),
)
def _options(
    scope: Scope, argv: list[str], valued: list[str] | None = None, attached: list[str] | None = None
) -> list[str]:
    return [name for name, _ in arguments_of(list(map(str, argv)), valued or (), attached or ()) if name]


@function(
    "operands(argv: list, valued?: list) -> list of text",
    "The words after the program that are no option, nor the value of one of those in `valued`.",
    wording=Wording(noun="the operands among {first}"),
)
def _operands(scope: Scope, argv: list[str], valued: list[str] | None = None) -> list[str]:
    return [value for name, value in arguments_of(list(map(str, argv)), valued or ()) if not name]


@function(
    "option(argv: any, *names: text) -> text",
    "The last value that is given to the option with these names, as in `-n x`, `-nx` or `--name=x`. Absent if none.",
    wording=Wording(noun="the value of {rest}"),
)
def _option(scope: Scope, argv: object, *names: str) -> str:
    # A function that declares a list is never absent, and this one may be.
    words = [str(word) for word in as_list(argv)]
    given = [value for name, value in arguments_of(words, names) if name and name in names]
    if not given:
        raise Unknown("absent", f"the command has no {' or '.join(names)}", None, f"give it {names[-1]}")
    return given[-1]


@function(
    "shell_commands(text: text) -> list of tool",
    "The [simple commands](data.md#shell-scripts) of a script, a workflow's step, or a `RUN` in any of its forms.",
    wording=Wording(general_noun="the commands in {0}"),
)
def _shell_commands(scope: Scope, text: str) -> list[ScriptCommand]:
    return commands_in(as_excerpt(text))
