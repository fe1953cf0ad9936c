from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.gate.check import last_blocked_message, open_run
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import say
from socratic_gate.tools.ask.interview import Attestation, Interview, ask


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--answer", action="append", default=[], metavar="KEY=yes|no", help="answer without a prompt")
    parser.add_argument("--max-questions", type=int, metavar="N", help="1 to 3 (default: all, or 3 with --threshold)")
    parser.add_argument("--threshold", type=float, help="stop at this confidence, from 0 to 1")
    options.add_change(parser)
    options.add_policy(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    given = {}
    for answer in arguments.answer:
        key, equals, value = answer.partition("=")
        if not equals:
            raise GateError(f'cannot read --answer "{answer}"', "write KEY=yes or KEY=no")
        given[key.strip().lower()] = options.yes_or_no(value)
    at_terminal = arguments.format == "text" and sys.stdin is not None and sys.stdin.isatty()
    with Git() as git:
        mode, message = options.mode_of(arguments), options.message_of(git, arguments)
        if message is None and mode == "staged":
            message = last_blocked_message(git)
        with open_run(git, mode, message, options.options_of(arguments)) as gate_run:
            put = _prompt if at_terminal else lambda question: None
            result = ask(gate_run, given, put, arguments.max_questions, arguments.threshold)
        if arguments.message_file and result["trailers"]:
            _add_trailers(git, arguments.message_file, result)
    write_answer(arguments.format, result, _lines(result, at_terminal, arguments.message_file))
    return int(result["verdict"] == "block")


def _question_lines(question: Attestation) -> list[str]:
    choices = "   ".join(f"{option['n']}. {option['label']}" for option in question["options"])
    return [str(question["question"]), f"  settles {question['leaf']} in {question['rule']}", f"  {choices}"]


def _prompt(question: Attestation) -> bool | None:
    say(*_question_lines(question))
    try:
        return options.yes_or_no(input("> "))
    except EOFError:
        return None


def _add_trailers(git: Git, path: str, result: Interview) -> None:
    with open(path, "rb") as stream:
        lines = stream.read().rstrip(b"\n").split(b"\n")
    # A vague trailer left beside the new one would keep the question open.
    kept = [line + b"\n" for line in lines if _attested_key(line) not in result["answers"]]
    words = ["--no-divider", "--where=end", "--if-exists=add", "--if-missing=add"]
    words += [f"--trailer={trailer}" for trailer in result["trailers"]]
    replace_file(os.path.realpath(path), git.run("interpret-trailers", *words, stdin=b"".join(kept)))


def _attested_key(line: bytes) -> str | None:
    name, _, value = to_text(line).lower().partition(":")
    return value.partition("=")[0].strip() if name.rstrip() == "gate-attest" else None


def _lines(result: Interview, were_asked: bool, message_file: str | None) -> list[str]:
    lines = []
    for question in result["questions"]:
        if question["answer"] is None and not were_asked:
            lines += [*_question_lines(question), f"  answer with --answer {question['key']}=yes or =no"]
    if result["trailers"]:
        lines += [f"added to {message_file}:" if message_file else "add to the end of the commit message:"]
        lines += [f"  {trailer}" for trailer in result["trailers"]]
    lines += [f"remaining: {each['leaf']} in {each['rule']}: {each['reason']}" for each in result["remaining"]]
    unanswered = any("key" in each for each in result["remaining"])
    if not result["remaining"]:
        blocked = "the change is blocked; `socratic-gate check` says why"
        return [*lines, "the change passes" if result["verdict"] == "pass" else blocked]
    stopped = {
        "threshold": "confidence reached the threshold (without --threshold, it asks on)",
        "max_questions": "that is all the questions for one run",
        "no_question": "every question has been put" if unanswered else "a person can attest nothing more",
    }[result["halt"]]
    guess = f"best guess: {result['best_guess']}, at {result['confidence']:.0%}; a guess never opens the gate"
    return [*lines, f"stopped: {stopped}", guess]
