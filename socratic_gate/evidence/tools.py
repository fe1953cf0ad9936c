"""One simple command of a shell line that an agent is about to run."""

from __future__ import annotations

from collections.abc import Sequence

from socratic_gate.evidence.facts import Facts, fact
from socratic_gate.evidence.unknown import Unknown

# Git's own options that take the next word as their value.
_GIT_VALUED = ("-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")


class Tool(Facts):
    """`words` is None where the line could not be parsed, and `problem` then says why."""

    def __init__(
        self,
        line: str,
        words: Sequence[str] | None,
        assignments: Sequence[str] = (),
        outputs: Sequence[str] = (),
        problem: str = "",
    ) -> None:
        self._line = line
        self._words = words
        self._assignments = assignments
        self._outputs = outputs
        self._problem = problem

    def label(self) -> str:
        return " ".join(self._words or [self._line])[:200]

    def _parsed(self, words: Sequence[str]) -> list[str]:
        if self._words is None:
            reason = f"the shell line cannot be parsed: {self._problem}"
            raise Unknown("unreadable", reason, None, "write it more simply, or as separate commands")
        return list(words)

    @fact("list of text", "The program and its arguments, unquoted. Expansions stay as written.")
    def argv(self) -> list[str]:
        return self._parsed(self._words or ())

    @fact("text", "The program's name, without its folder or `.exe`; empty if there is none.")
    def name(self) -> str:
        from socratic_gate.syntax.shell.wrappers import program_name

        return program_name(self.argv[0]) if self.argv else ""

    @fact("text", "The first argument that is no option, such as `commit` in `git -C x commit`; empty if none.")
    def subcommand(self) -> str:
        words = iter(self.argv[1:])
        for word in words:
            if not word.startswith("-"):
                return word
            if self.name == "git" and word in _GIT_VALUED:
                next(words, None)
        return ""

    @fact("list of text", "The variables set for it, each as `NAME=value`.")
    def env(self) -> list[str]:
        return self._parsed(self._assignments)

    @fact("list of text", "The files that its output is redirected to.")
    def writes(self) -> list[str]:
        return self._parsed(self._outputs)

    @fact("text", "The whole shell line that it is part of, here-documents included.")
    def line(self) -> str:
        return self._line


def tools_in(line: str) -> list[Tool]:
    from socratic_gate.syntax.shell.commands import simple_commands

    return [Tool(line, each.words, each.assignments, each.outputs, each.problem) for each in simple_commands(line)]
