from __future__ import annotations

from argparse import ArgumentParser, Namespace

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends import install
from socratic_gate.frontends.agents import settings
from socratic_gate.frontends.agents.hosts import HOSTS
from socratic_gate.frontends.git_hooks import installer
from socratic_gate.gate.floors import REPOSITORY_SETTING


def configure(parser: ArgumentParser) -> None:
    install.add_options(parser)


def run(arguments: Namespace) -> int:
    if arguments.user:
        if not arguments.agent:
            raise GateError("--user goes with --agent")
        install.tell(settings.uninstall_for_user(arguments.agent), arguments.format)
        return 0
    with Git() as git:
        steps = [] if arguments.agent else installer.uninstall(git, arguments.force)
        if not arguments.agent:
            git.ask("config", "--local", "--unset-all", REPOSITORY_SETTING, no=(5,))
        try:
            steps += settings.uninstall(git, arguments.agent or list(HOSTS)) if git.has_worktree else []
        except GateError:
            if steps:
                install.tell(steps, arguments.format)
            raise
        install.tell(steps, arguments.format)
    return 0
