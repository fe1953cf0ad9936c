"""Why a tool call, or a stop, is refused. Each function gives the text for the agent, or nothing for a pass."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError, PolicyError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.git.diffs import STATUS, Delta
from socratic_gate.evidence.git.history import look_ahead
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.frontends.agents import calls
from socratic_gate.frontends.agents.edits import locate, read_current, root_of
from socratic_gate.frontends.agents.hosts import SETTINGS_FILES, Host
from socratic_gate.gate.results import Report, combined

# The gate is imported late, so that git can be started first and work beside the imports.
if TYPE_CHECKING:
    from socratic_gate.gate.runs import Options
    from socratic_gate.gate.writes import WriteGate

_WRITE = "socratic-gate: the repository's policy refuses this change, so nothing was written. Mend it and try again."
_COMMAND = "socratic-gate: the repository's policy refuses this command, so it was not run."
_ASK = "socratic-gate: the repository's policy needs a person to confirm this."
_STOP = (
    "socratic-gate: this branch, with its uncommitted work, breaks the repository's policy. Mend what you changed. "
    "If you did not make one of these changes, leave it alone and report it to the person."
)
_LEFT = "socratic-gate: the agent has stopped, and this branch still breaks the repository's policy."


class _Edits:
    """What one call would do to one repository."""

    def __init__(self) -> None:
        self.files: dict[str, bytes | None] = {}
        self.renames: dict[str, str] = {}
        # The files whose new content could not be worked out.
        self.unclear: dict[str, GateError] = {}

    def check(self, write_gate: WriteGate) -> Report:
        for path, problem in self.unclear.items():
            if write_gate.governs(path):
                message = f"{path} is governed, and its new content is not clear: {problem.message}"
                raise GateError(message, problem.hint)
        return write_gate.check_write(self.files, self.renames) if self.files else Report("write")


def review_call(
    host: Host, kind: str, arguments: calls.Arguments, folders: Sequence[str], options: Callable[[], Options]
) -> tuple[str, bool]:
    """What is wrong, and whether the person is asked. `folders` starts with the agent's own, then the project's."""
    if kind in calls.SHELLS:
        line, cwd = calls.shell_line(arguments), calls.shell_folder(arguments, folders[0])
        reports = [
            _checked(root, options, lambda gate: gate.check_tools(line, cwd, calls.SHELLS[kind]))
            for root in _roots([cwd, *folders])
        ]
        opening = _COMMAND if any(report.blocked for report in reports) else _WRITE
        if calls.may_hold_patch(line):
            reports += _review_steps(calls.shell_steps(line), cwd, options)
    else:
        steps = calls.steps_of(kind, arguments)
        if host.has_loose_paths:
            from socratic_gate.frontends.agents.loose_paths import files_meant

            is_edit = kind == "edit" and arguments.get("old_string") != ""
            paths = files_meant(calls.path_of(arguments), folders[0], is_edit)
            steps = [steps[0]._replace(path=path) for path in paths]
        reports, opening = _review_steps(steps, folders[0], options), _WRITE
    report = combined("write", reports)
    asks = bool(host.ask) and {finding.severity for finding in report.findings if finding.blocking} == {"confirm"}
    return _text_of(report, _ASK if asks else opening), asks


def review_stop(folders: Sequence[str], options: Options, session: str, is_repeat: bool) -> tuple[str, bool]:
    """What is wrong, and whether the agent is sent back with it. If not, it is for the person."""
    from socratic_gate.gate.sessions import AgentSession
    from socratic_gate.gate.stops import StopGate

    reports = {}
    for root in _roots(folders):
        with _with_policy(), Git(root) as git:
            stop_gate = StopGate(git, options, session)
            reports[root] = stop_gate.check(partial(_is_only_our_set_up, stop_gate.objects))
    if not reports:
        return "", False
    report = combined("write", list(reports.values()))
    # The last is the project, which stays the same when the agent changes folder.
    with Git(list(reports)[-1]) as git:
        goes_back = AgentSession(git, session).sends_back(report, is_repeat)
    return _text_of(report, _STOP if goes_back else _LEFT), goes_back


def remember_start(folders: Sequence[str], options: Options, session: str) -> None:
    from socratic_gate.gate.stops import StopGate

    for root in _roots(folders):
        # Without it, the stop takes the whole branch for the agent's work.
        with suppress(GateError), Git(root) as git:
            StopGate(git, options, session).remember_start()


def _is_only_our_set_up(objects: Objects, delta: Delta) -> bool:
    if delta.path not in SETTINGS_FILES or delta.path != delta.old_path or delta.new is None:
        return False
    from socratic_gate.frontends.agents.settings import is_only_installed
    from socratic_gate.gate.layers import installed_floors

    try:
        old, new = (objects.content(delta.path, each) for each in (delta.old, delta.new))
    except Unknown:
        return False
    return is_only_installed(delta.path, old, new, installed_floors(objects.git))


def briefing(folders: Sequence[str], options: Options) -> str:
    """What the agent is told as a session starts."""
    from socratic_gate.gate.layers import NoPolicy
    from socratic_gate.gate.writes import WriteGate
    from socratic_gate.tools.explain.briefing import briefing_of

    for root in _roots(folders):
        with suppress(NoPolicy), Git(root) as git:
            return briefing_of(WriteGate(git, options).policy())
    return ""


def _roots(folders: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (root_of(os.path.realpath(folder)) for folder in folders))))


def _review_steps(steps: Sequence[calls.FileStep], cwd: str, options: Callable[[], Options]) -> list[Report]:
    repositories: dict[str, _Edits] = {}

    def current(path: str) -> bytes | None:
        place = locate(path, cwd)
        if place and place[0] in repositories and place[1] in repositories[place[0]].files:
            return repositories[place[0]].files[place[1]]
        return read_current(os.path.join(cwd, path))

    for step in steps:
        target = locate(step.move_to or step.path, cwd, follow=step.content is not None)
        source = locate(step.path, cwd, follow=False) if step.move_to else None
        if target:
            edits = repositories.setdefault(target[0], _Edits())
            try:
                edits.files[target[1]] = step.content(partial(current, step.path)) if step.content else None
            except GateError as problem:
                edits.unclear[target[1]] = problem
        if source and source != target:
            edits = repositories.setdefault(source[0], _Edits())
            edits.files[source[1]] = None
            if target and target[0] == source[0]:
                edits.renames[target[1]] = edits.renames.pop(source[1], source[1])
    return [_checked(root, options, edits.check, is_edit=True) for root, edits in repositories.items()]


def _checked(
    root: str, options: Callable[[], Options], check: Callable[[WriteGate], Report], is_edit: bool = False
) -> Report:
    with Git(root) as git:
        look_ahead(git)
        if is_edit and Cache(git.common_dir).has("catalog"):
            # Its rules have looked documents up by id before, and for that git must list what differs on disk.
            git.expect(*STATUS)
        from socratic_gate.gate.writes import WriteGate

        with _with_policy():
            return check(WriteGate(git, options()))
    return Report("write")


@contextmanager
def _with_policy() -> Iterator[None]:
    """A repository that has no policy is passed over."""
    from socratic_gate.gate.layers import NoPolicy

    try:
        with suppress(NoPolicy):
            yield
    except PolicyError as problem:
        raise GateError(f"the policy does not load: {problem}", "an edit that mends it is allowed") from None


def _text_of(report: Report, opening: str) -> str:
    if not report.blocked:
        return ""
    from socratic_gate.frontends.agents.text import denial

    return f"{opening}\n\n{denial(report)}"
