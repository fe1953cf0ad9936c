"""Evidence from outside the change: canon, and the programs that a policy names. Loaded only if a leaf asks."""

from __future__ import annotations

import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.canon.sources import Canon, CanonSource, canon_file
from socratic_gate.evidence.canon.stores import JsonStore, Store
from socratic_gate.evidence.facts import Moment
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.git.worktree import Worktree
from socratic_gate.evidence.settings import PolicyOrigin, ProgramSpec, Settings
from socratic_gate.evidence.unknown import Attempts, Unknown
from socratic_gate.logic.tree import Truth
from socratic_gate.outgoing import masked_data, masked_quote
from socratic_gate.structs import Struct, lazy

if TYPE_CHECKING:
    from socratic_gate.evidence.programs.generated import Generated
    from socratic_gate.evidence.programs.judge import Model
    from socratic_gate.evidence.programs.processes import ChildProcess, Workplace
    from socratic_gate.evidence.programs.trust import Program

Evidence = dict[str, object]
# A tree, and what is laid over it.
SnapshotKey = tuple[str, str]

_PLUGIN_TIMEOUT = 30
_CANON_TIMEOUT = 10
# An agent waits for a linter at each edit.
_WRITE_TIMEOUT = 10
# What git ignores, such as the installed packages, may have changed by then.
_STOP_TTL = 3600


class OutsideInputs(Struct):
    settings: Settings
    origin: PolicyOrigin
    # The target's tip, and the change's result.
    before: Snapshot
    head: Snapshot
    gate: str
    now: Moment
    cache: Cache
    # The commit that some files are compared with.
    base_of: Callable[[Snapshot], str]
    # As the trigger has them.
    deadline: float | None = None
    is_stop: bool = False


def _finished(head: Snapshot) -> Snapshot:
    if isinstance(head, Worktree):
        raise Unknown("pending", "programs are run on a finished change, not on each edit")
    return head


class Outside:
    def __init__(self, inputs: OutsideInputs, generated: dict[str, Generated] | None = None) -> None:
        """`generated` is given what generators write, by the id of the tree that they ran in."""
        self.inputs = inputs
        self._generated = generated
        self.settings = inputs.settings
        self.git = inputs.head.objects.git
        self.stack = ExitStack()
        # Nothing outside is asked twice in one check, even if it failed.
        self._asked = Attempts()
        self._last_key: tuple[Snapshot, SnapshotKey] | None = None
        # One plugin process at a time: a long range would otherwise keep one, and a checkout, for every commit.
        self._host: tuple[SnapshotKey, ChildProcess] | None = None
        self._host_stack = self.stack.enter_context(ExitStack())
        self._broken_predicates: dict[str, Unknown] = {}

    def trusted(self, what: str, change: Snapshot) -> Program:
        from socratic_gate.evidence.programs.files import files_by_program
        from socratic_gate.evidence.programs.trust import Program, TrustStore
        from socratic_gate.evidence.programs.workplaces import unstaged

        origin = self.inputs.origin
        home = origin.snapshot or self.inputs.head
        own = self._asked.once(files_by_program, lambda: files_by_program(self.settings, home.read))[what]
        program = Program(what, self.settings.programs[what], own, home, change)
        if origin.is_trusted:
            return program
        try:
            if TrustStore(self.git).trusts(program):
                return program
        except (GateError, OSError) as problem:
            raise Unknown("unreadable", f"cannot tell whether {what} is trusted: {problem}") from None
        revision = f" {origin.name[:12]}" if origin.place.startswith("commit") else ""
        if origin.name == "index" and unstaged(self.git):
            # A bare `trust` records the working tree, which may not be what is being committed.
            revision = " --staged"
        subject = "a plugin" if what == "the plugins" else what
        reason = f"{subject} is not trusted in this clone, as it now stands, so it was not run"
        raise Unknown("unreadable", reason, None, f"read it, then run `socratic-gate trust{revision}`")

    def _workplace(self, program: Program, stack: ExitStack) -> Workplace:
        from socratic_gate.evidence.programs.processes import out_of_time
        from socratic_gate.evidence.programs.workplaces import open_workplace

        key, deadline = os.environ.get(self.settings.judge.get("key_env", ""), ""), self.inputs.deadline
        if deadline is not None and time.monotonic() >= deadline:
            raise out_of_time(program.what)
        place = open_workplace(program, stack, self.inputs.gate)
        if isinstance(program.change, Worktree):
            deadline = min(deadline or math.inf, time.monotonic() + _WRITE_TIMEOUT)
        return place._replace(secret=key, deadline=deadline)

    @lazy
    def canon(self) -> Canon:
        sources = {
            name: CanonSource(name, spec, partial(self._open_canon, name, spec), lambda: self.inputs.now.when)
            for name, spec in self.settings.canon.items()
        }
        return Canon(sources)

    def _open_canon(self, name: str, spec: ProgramSpec) -> Store:
        timeout = spec.get("timeout", _CANON_TIMEOUT)
        if "run" in spec:
            return self._start_canon_server(name, timeout)
        where = canon_file(name, spec["paths"], self.inputs.before, self.inputs.head)
        if spec["kind"] == "file":
            return JsonStore(name, where)
        from socratic_gate.evidence.canon.sqlite import SqliteStore

        return self.stack.enter_context(closing(SqliteStore(name, where, timeout)))

    def _start_canon_server(self, name: str, timeout: float) -> Store:
        """It runs among the files from before the change, which are the state that it reports."""
        from socratic_gate.evidence.canon.mcp import McpStore
        from socratic_gate.evidence.programs.processes import ChildProcess

        before = self.inputs.before
        program = self.trusted(f"canon {name}", before)
        for path in program.state:
            if not before.file(path):
                # Refuses a file that is missing, or that comes with this change.
                canon_file(name, [path], before, self.inputs.head)
        server = ChildProcess(program.what, program.spec["run"], self._workplace(program, self.stack), timeout, None)
        return McpStore(name, self.stack.enter_context(server))

    def _key_of(self, snapshot: Snapshot) -> SnapshotKey:
        # A rule for each file asks again and again about the same files.
        if self._last_key is None or self._last_key[0] is not snapshot:
            self._last_key = snapshot, (snapshot.tree, repr(sorted(snapshot.overlay.items())))
        return self._last_key[1]

    def command(self, name: str, head: Snapshot, files: Sequence[str] = ()) -> tuple[bool, Evidence]:
        spec = self.settings.commands[name]
        is_linter = spec.get("pass_files") and "writes" not in spec
        state = self._key_of(head if is_linter else _finished(head))
        try:
            return self._asked.once(("command", name, state, *files), lambda: self._run_command(name, head, files))
        except Unknown as unknown:
            # An edit is not held up by a linter that is untrusted, slow or broken. The stop will ask again.
            if isinstance(head, Worktree) and unknown.about is None:
                raise Unknown("pending", unknown.reason) from None
            raise

    def _run_command(self, name: str, head: Snapshot, files: Sequence[str]) -> tuple[bool, Evidence]:
        from hashlib import sha256

        from socratic_gate.evidence.programs.commands import has_passed

        program, gate = self.trusted(f"the command {name}", head), self.inputs.gate
        cache, base = self.inputs.cache, self.inputs.base_of(head)
        key, ttl = "", program.spec.get("ttl", _STOP_TTL if self.inputs.is_stop else 0)
        # `fix` needs the files that a generator writes, and they are not kept.
        if ttl and not (program.writes and self._generated is not None):
            # A result holds only for the files that the command saw, and for what it was told.
            key = sha256(ascii((program.digest(), head.identity(), gate, base, *files)).encode()).hexdigest()
        if key and (kept := cache.load("result", key)) and 0 <= time.time() - kept["at"] < ttl:
            return has_passed(kept["evidence"]), {**kept["evidence"], "cached": True}
        with ExitStack() as stack:
            evidence = self._evidence_from(program, self._workplace(program, stack), base, files)
        if key:
            # By the end of the check, it is known which of its words are secrets.
            at = time.time()
            self.stack.callback(
                lambda: cache.save("result", key, {"at": at, "evidence": masked_data(evidence, masked_quote)})
            )
        return has_passed(evidence), evidence

    def _evidence_from(self, program: Program, place: Workplace, base: str, files: Sequence[str]) -> Evidence:
        from socratic_gate.evidence.programs.commands import run_command

        if program.writes is None:
            return run_command(program, place, base, files)
        from socratic_gate.evidence.programs.generated import run_generator

        evidence, made = run_generator(program, place, base, files)
        if made and self._generated is not None:
            tree = program.change.identity()
            self._generated[tree] = {**self._generated.get(tree, {}), **made}
        return evidence

    def plugin(
        self, name: str, args: list[object], kwargs: dict[str, object], head: Snapshot
    ) -> tuple[Truth, bool, object]:
        """A plugin predicate's truth, whether it is certified, and its evidence."""
        state = self._key_of(_finished(head))

        def call() -> tuple[Truth, bool, object]:
            if name in self._broken_predicates:
                raise self._broken_predicates[name]
            host = self._plugin_host(head, state)
            try:
                reply = host.ask({"name": name, "args": args, "kwargs": kwargs})
            except Unknown as problem:
                # It took the process with it. Other predicates get a new one; this one is not waited for again.
                self._host = None
                self._broken_predicates[name] = Unknown(problem.kind, problem.reason, None, f"mend {name}")
                raise self._broken_predicates[name] from None
            return reply["truth"], reply["certified"], reply["evidence"]

        return self._asked.once(("plugin", name, state, repr((args, kwargs))), call)

    def _plugin_host(self, head: Snapshot, state: SnapshotKey) -> ChildProcess:
        from socratic_gate.evidence.programs.processes import ChildProcess

        if self._host is None or self._host[0] != state:
            self._host = None
            self._host_stack.close()
            program = self._asked.once(("plugins", state), lambda: self.trusted("the plugins", head))
            argv = [sys.executable, "-P", "-E", "-B", "-m", "socratic_gate.frontends.plugin_host"]
            place = self._workplace(program, self._host_stack)
            child = ChildProcess("a plugin", [*argv, *program.spec["paths"]], place, _PLUGIN_TIMEOUT, None)
            self._host = state, self._host_stack.enter_context(child)
        return self._host[1]

    @property
    def model(self) -> Model:
        return self._asked.once("judge", self._open_model)

    def _open_model(self) -> Model:
        from socratic_gate.evidence.programs.judge import Model

        program = self.trusted("the judge", self.inputs.head)
        open_place = partial(self._workplace, program, self.stack)
        return Model(program.spec, lambda: self._asked.once("judge's place", open_place))

    def judge(
        self, question: str, head: Snapshot, path: str | None, quote: Callable[[], Evidence]
    ) -> tuple[bool, Evidence]:
        """`quote` gives what the model is shown: the whole change, or the file at `path`."""
        from socratic_gate.evidence.programs.judge import opinion

        _finished(head)
        model, change = self.model, quote()
        return self._asked.once(("judge", question, repr(change)), lambda: opinion(model, question, change))
