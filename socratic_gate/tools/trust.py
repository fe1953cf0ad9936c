"""`trust`: letting a clone run a policy's programs."""

from __future__ import annotations

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from socratic_gate import options
from socratic_gate.evidence.git.history import commit_named
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.git.worktree import worktree_staged
from socratic_gate.evidence.programs.files import files_by_program
from socratic_gate.evidence.programs.trust import Program, TrustStore
from socratic_gate.evidence.settings import ProgramSpec
from socratic_gate.gate.check import StagedFiles
from socratic_gate.gate.layers import Policies, stored_source
from socratic_gate.report.formats import write_answer


@contextmanager
def programs_in(git: Git, revision: str | None, folder: str | None, staged: bool = False) -> Iterator[list[Program]]:
    objects = Objects(git)
    policies = Policies(objects, folder)
    with ExitStack() as stack:
        if staged:
            home = StagedFiles(objects, None).snapshot
            choice = policies.of_index(home)
        elif revision is None and git.has_worktree:
            stack.enter_context(worktree_staged(git, untracked=True))
            choice, home = policies.of_worktree(), StagedFiles(objects, None).snapshot
        else:
            oid = commit_named(git, revision or "HEAD")
            choice, home = policies.of_commit(oid), stored_source(objects, oid).snapshot
        specs, files = choice.policy.settings.programs, files_by_program(choice.policy.settings, home.read)
        yield [Program(what, spec, files[what], home, home) for what, spec in specs.items()]


def configure(parser: ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("revision", nargs="?", help="trust this commit's programs, in place of the working tree's")
    where.add_argument("--staged", action="store_true", help="trust the programs as they are staged")
    options.add_folder(parser)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--list", action="store_true", help="only show what would be trusted, and what already is")
    which.add_argument("--revoke", action="store_true", help="forget everything that this clone has trusted")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    rows: list[dict[str, object]] = []
    lines: list[str] = []
    with Git() as git:
        if arguments.revoke:
            TrustStore.revoke(git)
        else:
            for program, trusted in _review(git, arguments):
                rows.append({"what": program.what, **program.spec, "files": program.paths, "trusted": trusted})
                lines.append(f"{'trusted' if trusted else 'not trusted'}: {program.what}, to {_action(program.spec)}")
                lines += [f"  {path}" for path in program.paths]
    nothing = "nothing is trusted in this clone now" if arguments.revoke else "this policy runs no code"
    write_answer(arguments.format, {"programs": rows}, lines or [nothing])
    return 0


def _review(git: Git, arguments: Namespace) -> Iterator[tuple[Program, bool]]:
    store = TrustStore(git)
    with programs_in(git, arguments.revision, arguments.policy, arguments.staged) as programs:
        for program in programs:
            if not arguments.list:
                store.add(program)
            yield program, store.trusts(program)
    if programs and not arguments.list:
        store.save()


def _action(spec: ProgramSpec) -> str:
    key = f", with the key in {spec['key_env']}" if "key_env" in spec else ""
    if "url" in spec:
        return f"send changes to {spec['url']}{key}"
    return f"run {shlex.join(spec['run'])}{key}" if "run" in spec else "run Python"
