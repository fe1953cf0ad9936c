"""Runs a policy's plugins in a process of their own, so that none can hang, crash or alter the gate."""

from __future__ import annotations

import json
import os
import runpy
import sys
from types import SimpleNamespace
from typing import Any

from socratic_gate.policy.registry import REGISTERED, register_predicate


def _load(paths: list[str]) -> None:
    # What a module written for socratic-engine expects of the engine that it is given.
    engine = SimpleNamespace(register=register_predicate, register_predicate=register_predicate)
    for path in paths:
        names = runpy.run_path(path, run_name="socratic_gate_plugin")
        if "register_predicates" in names:
            names["register_predicates"](engine)


def _answer(request: dict[str, Any], broken: str) -> dict[str, Any]:
    name = request["name"]
    try:
        if not broken and name in REGISTERED:
            return REGISTERED[name](*request["args"], **request["kwargs"])._asdict()
        error = broken or f"no plugin registered {name}"
    except Exception as problem:
        error = f"{name} raised {type(problem).__name__}: {problem}"
    return {"truth": None, "certified": False, "evidence": {"error": error}}


def main(paths: list[str]) -> None:
    # A plugin that prints, or reads its input, must not disturb the conversation.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    broken = ""
    try:
        _load(paths)
    except Exception as problem:
        broken = f"a plugin does not load: {type(problem).__name__}: {problem}"
    for line in requests:
        request = json.loads(line)
        print(json.dumps({**_answer(request, broken), "id": request["id"]}, default=str), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
