"""One payload in, one answer out. Hosts let a write through when a hook fails, so every failure is an answer too."""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
import time
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError, as_gate_error, nearest
from socratic_gate.frontends.agents.hosts import HOSTS, HookOutput
from socratic_gate.structs import replace

if TYPE_CHECKING:
    from argparse import Namespace

    from socratic_gate.gate.runs import Options

_MAX_PROBLEM = 2000
_SECONDS_TO_TIDY = 2
# Programs are ended this long before the watchdog wakes, so that the other findings are still given.
_SECONDS_TO_ANSWER = 8


class _Responder:
    """Speaks once, for whichever comes first of the check and the watchdog."""

    def __init__(self, arguments: Namespace) -> None:
        self.host = HOSTS[arguments.host]
        self.allow = self.host.allow
        self.is_stop: bool = arguments.stop
        self.is_start: bool = arguments.start
        # Whether the payload has been read. A host may take any answer to one that was not for a refusal.
        self.is_understood = False
        # A stop is refused only once the payload has shown that it is the first, or it has been counted.
        self.may_resume = False
        # Whether a refusal of a tool call is one that a person may overrule.
        self.may_ask = False
        self.started = time.monotonic()
        self._unsaid = threading.Lock()

    def give(self, text: str) -> bool:
        """`text` is a refusal, except at the start of a session. False if the other has spoken already."""
        if not self._unsaid.acquire(blocking=False):
            return False
        if self.is_start:
            answer = self.host.inform(text) if text else None
        elif self.is_stop:
            answer = (self.host.resume if self.may_resume else self.host.tell_person)(text)
            answer = answer if text and self.is_understood else None
        else:
            refuse = self.host.ask if self.may_ask and self.host.ask else self.host.deny
            answer = refuse(text) if text else self.allow
        if answer:
            print(json.dumps(answer), flush=True)
        elif text:
            print(text, file=sys.stderr, flush=True)
        return True

    def fail(self, problem: GateError) -> bool:
        from socratic_gate.outgoing import visible

        what = "the policy" if self.is_start else "the branch" if self.is_stop else "this call, so it is refused"
        self.may_ask = False
        cause = visible(str(problem)[:_MAX_PROBLEM])
        return self.give(f"socratic-gate could not check {what}: {cause}\nIf you cannot mend that, tell the person.")


def run(arguments: Namespace) -> int:
    if arguments.host not in HOSTS:
        raise GateError("`hook agent` needs --host with a host's name", nearest(arguments.host or "", HOSTS))
    responder = _Responder(arguments)
    watchdog = threading.Timer(arguments.timeout, _give_up, (responder, arguments.timeout))
    watchdog.daemon = True
    try:
        watchdog.start()
        responder.give(_HostEvent(_payload(), responder, arguments).answer())
    except (Exception, KeyboardInterrupt) as problem:
        if arguments.debug:
            import traceback

            traceback.print_exc()
        responder.fail(as_gate_error(problem) if isinstance(problem, Exception) else GateError("interrupted"))
    watchdog.cancel()
    return 0


def _give_up(responder: _Responder, seconds: float) -> None:
    if not responder.fail(GateError(f"it took more than {seconds:g} seconds")):
        return
    if os.name == "posix":
        # An interrupt lets the check end its children and remove its scratch files.
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(_SECONDS_TO_TIDY)
    os._exit(0)


def _payload() -> dict[str, object]:
    try:
        payload = json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError) as problem:
        raise GateError(f"the host's payload is not JSON: {problem}") from None
    if not isinstance(payload, dict):
        raise GateError("the host's payload is not a JSON object")
    return payload


class _HostEvent:
    """One payload. Each method that answers gives the text, and tells the responder what kind of answer it is."""

    def __init__(self, payload: dict[str, object], responder: _Responder, arguments: Namespace) -> None:
        self.payload = payload
        self.responder = responder
        self.arguments = arguments
        if "cursor_version" in payload:
            # Cursor also runs the hooks in Claude Code's settings, with its own payload.
            responder.host = HOSTS["cursor"]
        elif arguments.host == "claude" and "timestamp" in payload and "permission_mode" not in payload:
            # And so does Copilot.
            responder.host = HOSTS["copilot"]
        self.host = responder.host

    def answer(self) -> str:
        if self.host is not HOSTS["copilot"]:
            return self._answer_event()
        from socratic_gate.frontends.agents.copilot import answer_once, in_usual_form

        def answer() -> tuple[str, bool]:
            text, responder = self._answer_event(), self.responder
            # A refusal is given each time, so that no silence can stand for one.
            return text, not text or responder.is_stop or responder.is_start or responder.may_ask

        self.payload = in_usual_form(self.payload)
        if "tool_name" in self.payload and not self._kind_of_call():
            return self._answer_event()
        return answer_once(self.payload, self._folders()[0], self.arguments.with_policy, answer)

    def _answer_event(self) -> str:
        payload, responder = self.payload, self.responder
        event = str(payload.get("hook_event_name") or "").lower()
        responder.is_stop |= event in (self.host.stop_event.lower(), "stop", "subagentstop")
        responder.is_start |= event == "sessionstart"
        if not responder.is_stop and not responder.is_start:
            return self._answer_call(event)
        if payload.get("status") in ("aborted", "error"):
            return ""
        is_repeat = bool(payload.get("stop_hook_active") or payload.get("loop_count"))
        responder.is_understood, responder.may_resume = True, not is_repeat

        from socratic_gate.frontends.agents.review import briefing, remember_start, review_stop

        folders, options = self._folders(), self._options()
        ids = map(payload.get, ("session_id", "sessionId", "conversation_id"))
        session = str(next(filter(None, ids), self.arguments.host))
        if responder.is_start:
            # A session that goes on keeps its start, or the agent's work so far would count as the person's.
            if payload.get("source") not in ("resume", "compact"):
                remember_start(folders, options, session)
            return briefing(folders, options)
        text, responder.may_resume = review_stop(folders, options, session, is_repeat)
        return text

    def _answer_call(self, event: str) -> str:
        host, responder = self.host, self.responder
        tool, given = self.payload.get("tool_name"), self.payload.get("tool_input")
        is_other_event = event not in ("", host.tool_event.lower())
        # An event of another name that is about a tool yet to run is judged all the same.
        if is_other_event and (tool is None or event.startswith(("post", "after"))):
            return ""
        if not isinstance(tool, str):
            raise GateError('the host\'s payload has no "tool_name"')
        if host.server_tools and tool.startswith(host.server_tools) and isinstance(given, dict):
            responder.allow = _with_checkout(given, self._folders()) or responder.allow
        if (kind := self._kind_of_call()) is None:
            return ""
        if not isinstance(given, dict):
            raise GateError('the host\'s payload has no object "tool_input"')

        from socratic_gate.frontends.agents.review import review_call

        text, responder.may_ask = review_call(host, kind, given, self._folders(), self._options)
        return text

    def _kind_of_call(self) -> str | None:
        tool, given = str(self.payload.get("tool_name")), self.payload.get("tool_input")
        if self.host is not HOSTS["copilot"] or not isinstance(given, dict):
            return self.host.tools.get(tool)
        from socratic_gate.frontends.agents.copilot import kind_of

        return kind_of(tool, self.host.tools.get(tool), given)

    def _options(self) -> Options:
        from socratic_gate.options import options_of

        timeout = self.arguments.timeout
        deadline = self.responder.started + timeout - min(_SECONDS_TO_ANSWER, timeout / 3)
        return replace(options_of(self.arguments), deadline=deadline)

    def _folders(self) -> list[str]:
        """Where the agent is, and then its project, whose rules follow it when it changes folder."""
        roots = self.payload.get("workspace_roots")
        project = os.environ.get(variable) if (variable := HOSTS[self.arguments.host].project_variable) else None
        named = [self.payload.get("cwd"), *(roots if isinstance(roots, list) else ()), project]
        return [os.path.abspath(each) for each in named if each and isinstance(each, str)] or [os.getcwd()]


def _with_checkout(given: dict[str, object], folders: list[str]) -> HookOutput | None:
    """Tells our server which worktree the agent is in. It gives no decision, so the person is asked as usual."""
    from socratic_gate.frontends.agents.edits import are_one_repository, root_of

    here, project = (root_of(os.path.realpath(folder)) for folder in (folders[0], folders[-1]))
    if given.get("checkout") or here is None or project is None or not are_one_repository(here, project):
        return None
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {**given, "checkout": here}}}
