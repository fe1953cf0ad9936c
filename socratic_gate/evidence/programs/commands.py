"""One run of one of a policy's commands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from socratic_gate.evidence.git.repository import for_system
from socratic_gate.evidence.programs.problems import Checkout, UnreadableOutput, read_lines, read_sarif
from socratic_gate.evidence.programs.processes import ChildProcess, Workplace
from socratic_gate.evidence.programs.trust import Program
from socratic_gate.evidence.unknown import Unknown

_TIMEOUT = 30


def has_passed(evidence: Mapping[str, object]) -> bool:
    return evidence["exit"] == 0 and "problems" not in evidence


def run_command(program: Program, place: Workplace, base: str, files: Sequence[str]) -> dict[str, object]:
    """Gives the evidence: its exit status, and the problems that it reported or else its last words."""
    spec, remedy = program.spec, f"mend {program.what}, and try again"
    # Many programs read "-x" as an option, and "@x" as a file of further arguments.
    argv = [*spec["run"], *(for_system(f"./{path}" if path.startswith(("-", "@", "+")) else path) for path in files)]
    place = place._replace(env={**place.env, "SOCRATIC_GATE_BASE": base})
    with ChildProcess(program.what, argv, place, spec.get("timeout", _TIMEOUT), b"") as child:
        status, words, tail = child.wait(), child.last_words(), child.tail()
        said = f": {words}" if words else ""
        # What a program printed before a signal ended it may be only a part.
        if "output" in spec and status >= 0:
            checkout = Checkout(place.folder, lambda path: program.change.file(path) is not None)
            try:
                if spec["output"] == "sarif":
                    problems = read_sarif(child.output(), checkout)
                else:
                    problems = read_lines(child.output(), child.errors(), checkout)
            except UnreadableOutput as fault:
                reason = f"{program.what} {fault}" + (f", and exited with {status}{said}" if status else "")
                raise Unknown("unreadable", reason, None, remedy, tail=tail) from None
            if problems:
                return {"exit": status, "problems": problems}
    if status not in (0, 1):
        reason = f"{program.what} exited with {status}, which is neither 0 nor 1{said}"
        raise Unknown("unreadable", reason, None, remedy, tail=tail)
    return {"exit": status, **({"output": words} if words else {}), **({"tail": tail} if status and tail else {})}
