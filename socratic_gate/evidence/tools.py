"""One simple command of a script, or of a shell line that an agent is about to run."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from socratic_gate.errors import TextError
from socratic_gate.evidence.facts import Excerpt, Facts, as_kind, fact
from socratic_gate.evidence.unknown import Unknown

if TYPE_CHECKING:
    from socratic_gate.syntax.shell.commands import Shell, SimpleCommand


class Tool(Facts):
    script: str
    command: SimpleCommand
    # The repository's real root and the folder in which the line starts. A script in a file has neither.
    top = start = ""

    def label(self) -> str:
        return " ".join(self.command.words or [self.script])[:200]

    def _parsed(self, words: Sequence[str]) -> list[str]:
        if self.command.words is None:
            reason = f"the shell line cannot be parsed: {self.command.problem}"
            raise Unknown("unreadable", reason, None, "write it more simply, or as separate commands")
        return list(words)

    def _beside(self, command: SimpleCommand) -> Tool:
        return _tool(self.script, command, self.top, self.start)

    def path_from_root(self, path: str) -> str:
        """One that leads out of the repository is given whole."""
        path = os.path.expanduser(path.replace("\\", "/").replace("\0", ""))
        if not os.path.isabs(path):
            self._parsed(())
            if self.command.folder is None:
                remedy = "give `cd` a path that is written out, outside any `if` or loop; or use absolute paths"
                raise Unknown("unreadable", "the folder that the command runs in is not known", None, remedy)
            path = os.path.join(self.start, os.path.expanduser(self.command.folder), path)
        path = os.path.normpath(path)
        if self.top:
            # A link may lead into the repository. The last part is not followed, since `rm` would not follow it.
            folder, name = os.path.split(path)
            for each in (path, os.path.join(os.path.realpath(folder), name)):
                if (each + os.sep).startswith(self.top + os.sep):
                    return os.path.relpath(each, self.top).replace(os.sep, "/")
        return path.replace(os.sep, "/")

    @fact("list of text", "The program and its arguments, unquoted. Expansions stay as written.")
    def argv(self) -> list[str]:
        return self._parsed(self.command.words or ())

    @fact("text", "The program's name, without its folder or `.exe`; empty if there is none.")
    def name(self) -> str:
        from socratic_gate.syntax.shell.wrappers import program_name

        return program_name(self.argv[0]) if self.argv else ""

    @fact("text", "The first argument that is no option, such as `commit` in `git -C x commit`; empty if none.")
    def subcommand(self) -> str:
        from socratic_gate.syntax.shell.launchers import subcommand

        return subcommand(self.argv)

    @fact("tool", "The command that it launches, such as `pytest` in `uv run pytest`; or else itself.")
    def inner(self) -> Tool:
        from socratic_gate.syntax.shell.launchers import innermost

        try:
            words, *others = innermost(self.argv) or [[]]
        except TextError as problem:
            raise Unknown("unreadable", f"the command is not clear: {problem.message}") from None
        if others:
            reason = f"{self.name} may launch {words[0]} or {others[0][0]}, as an option takes a value or not"
            raise Unknown("unreadable", reason, None, "put `--` before the command that is launched")
        return self._beside(self.command._replace(words=words))

    @fact("text", "Its folder, from the root, following `cd`; empty at the root. Unknown after `cd $X`.")
    def cwd(self) -> str:
        folder = self.path_from_root(".")
        return "" if folder == "." else folder

    @fact("list of text", "The variables set for it, each as `NAME=value`.")
    def env(self) -> list[str]:
        return self._parsed(self.command.assignments)

    @fact("list of text", "The files that its output is redirected to.")
    def writes(self) -> list[str]:
        return self._parsed(self.command.outputs)

    @fact("text", "The whole shell line or script that it is part of, here-documents included.", name="line")
    def whole_line(self) -> str:
        return self.script

    @fact("tool", "The next command of its pipe, past any `sudo`, `env` or the like. Absent if there is none.")
    def piped_to(self) -> Tool:
        self._parsed(())
        if (following := self.command.piped_to) is None:
            raise Unknown("absent", f"{self.name or 'the command'} is piped to nothing")
        return self._beside(following)


class ScriptCommand(Excerpt, Tool):
    """One that stands in a file."""

    members = Tool.members
    script: Excerpt

    @property
    def known_as(self) -> str:
        return self.label()

    def _beside(self, command: SimpleCommand) -> Tool:
        return _placed(self.script, [command])[0]


def _tool(line: str, command: SimpleCommand, top: str, start: str) -> Tool:
    made = Tool()
    made.script, made.command, made.top, made.start = line, command, top, start
    return made


def _placed(script: Excerpt, commands: list[SimpleCommand]) -> list[ScriptCommand]:
    parts = script.settled().parts((*each.place, script[slice(*each.place)] or script) for each in commands)
    made = [as_kind(ScriptCommand, part) for part in parts]
    for each, command in zip(made, commands, strict=True):
        each.script, each.command = script, command
    return made


def tools_in(line: str, top: str = "", cwd: str = "", shell: Shell = "bash") -> list[Tool]:
    from socratic_gate.syntax.shell.commands import simple_commands

    top, cwd = (folder and os.path.realpath(folder) for folder in (top, cwd or top))
    return [_tool(line, command, top, cwd) for command in simple_commands(line, shell)]


def commands_in(script: Excerpt) -> list[ScriptCommand]:
    from socratic_gate.syntax.shell.commands import script_commands

    found = _placed(script, script_commands(str(script)))
    if found and (problem := found[-1].command.problem):
        remedy = "write it more simply, or leave it out of the rule if it is not for a POSIX shell"
        raise Unknown("invalid", f"the script cannot be parsed: {problem}", None, remedy, found[-1].settled, "", script)
    return found
