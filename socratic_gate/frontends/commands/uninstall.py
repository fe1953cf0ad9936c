from __future__ import annotations

from argparse import ArgumentParser, Namespace

from socratic_gate.evidence.git import Git
from socratic_gate.frontends import installer
from socratic_gate.frontends.commands import install


def configure(parser: ArgumentParser) -> None:
    install.configure(parser)


def run(arguments: Namespace) -> int:
    with Git() as git:
        install.tell(installer.uninstall(git, arguments.force), arguments.format)
    return 0
