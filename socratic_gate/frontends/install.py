from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.agents import settings
from socratic_gate.frontends.agents.hosts import COPILOT_SETUP, HOSTS
from socratic_gate.frontends.git_hooks import installer
from socratic_gate.gate.floors import REPOSITORY_SETTING, open_floors
from socratic_gate.gate.layers import installed_floors
from socratic_gate.policy.sources import FOLDERS, FolderSource, folders_in_worktree
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import say

_SAID = {
    "installed": "installed {path}",
    "chained": "installed {path}; the hook that was there is kept, and runs first",
    "managed": "{path} runs the gate already, through your hook manager",
    "removed": "removed {path}",
    "restored": "restored the earlier {path}",
    "configured": "socratic-gate is set up in {path}",
    "cleared": "took socratic-gate out of {path}",
}


def configure(parser: ArgumentParser) -> None:
    add_options(parser)
    about = "with --agent: name the program by PATH, not by its place here, for settings that are shared"
    parser.add_argument("--portable", action="store_true", help=about)
    options.add_floors(parser, "have this clone's hooks and commands judge by the policy in this folder as well")


def add_options(parser: ArgumentParser) -> None:
    about = f"act on this agent's hook and MCP server, not on git's hooks: {', '.join(HOSTS)}"
    parser.add_argument("--agent", action="append", choices=list(HOSTS), metavar="HOST", help=about)
    about = "with --agent: act on your own settings, whose hooks run in every project and subfolder"
    parser.add_argument("--user", action="store_true", help=about)
    parser.add_argument(
        "--force", action="store_true", help="act even on hooks that may be shared, or that a manager writes"
    )
    options.add_format(parser)


def tell(steps: list[installer.HookChange], format: str) -> None:
    if format == "json":
        write_json({"version": 1, "hooks": [step._asdict() for step in steps]}, sys.stdout)
        return
    for step in steps:
        say(_SAID[step.action].format(path=step.path.removeprefix(os.getcwd() + os.sep)))
    if not steps:
        say("no socratic-gate hook is installed here")


def _install_agents(git: Git, arguments: Namespace) -> None:
    if not git.has_worktree:
        raise GateError("there is no working tree here, so there are no project settings")
    tell(settings.install(git, arguments.agent, arguments.portable, installed_floors(git)), arguments.format)
    if not arguments.portable:
        say("note: these settings name this machine's paths; to commit them, use --portable", file=sys.stderr)
    if "gemini" in arguments.agent:
        say("note: started in a subfolder, Gemini CLI loads only the hooks of `install --user`", file=sys.stderr)
    if "copilot" in arguments.agent:
        say(f"note: for Copilot's cloud agent, also install socratic-gate in {COPILOT_SETUP}", file=sys.stderr)
    _note_codex(arguments)
    if find_spec("mcp") is None:
        say("note: the MCP server needs the gate to be installed with its extra [mcp]", file=sys.stderr)


def _whole_path(folder: str) -> str:
    plain = os.path.abspath(folder)
    # `link/..` is not the folder that holds the link.
    return Path(plain if os.path.realpath(plain) == os.path.realpath(folder) else folder).absolute().as_posix()


def _install_hooks(git: Git, arguments: Namespace) -> list[str]:
    """Installing again, as after an upgrade, must not drop a floor in silence."""
    before = installed_floors(git)
    # A hook starts in another folder. Links are left as they are, so that one can be moved to a newer version.
    floors = [_whole_path(folder) for folder in arguments.with_policy]
    if floors:
        open_floors(git, arguments.with_policy)
    if arguments.repository:
        git.run("config", "--local", "--", REPOSITORY_SETTING, arguments.repository)
    tell(installer.install(git, arguments.force, floors or before), arguments.format)
    for folder in floors or before:
        kept = "" if floors else ", as before; `socratic-gate uninstall` ends that"
        say(f"note: the hooks also judge by {folder}{kept}", file=sys.stderr)
    dropped = [folder for folder in before if floors and folder not in floors]
    if dropped and git.has_worktree:
        settings.drop_floors(git, dropped)
    for folder in dropped:
        say(f"note: the hooks no longer judge by {folder}", file=sys.stderr)
    return floors or before


def _note_codex(arguments: Namespace) -> None:
    if "codex" in arguments.agent:
        say("note: Codex runs a new hook only after you trust it, with /hooks", file=sys.stderr)


def run(arguments: Namespace) -> int:
    if (arguments.portable or arguments.user) and not arguments.agent:
        raise GateError(f"{'--portable' if arguments.portable else '--user'} goes with --agent")
    if arguments.agent and (arguments.with_policy or arguments.repository):
        option = "--with-policy" if arguments.with_policy else "--repository"
        raise GateError(f"{option} goes with git's hooks", "install those with it, and agents get it too")
    if arguments.user:
        tell(settings.install_for_user(arguments.agent, arguments.portable), arguments.format)
        _note_codex(arguments)
        return 0
    with Git() as git:
        floors = []
        if arguments.agent:
            _install_agents(git, arguments)
        else:
            floors = _install_hooks(git, arguments)
        if git.has_worktree and not (floors or FolderSource(git.top).paths or folders_in_worktree(git)):
            say(f"note: there is no policy yet; write one in {FOLDERS[0]}/policy.yaml", file=sys.stderr)
    return 0
