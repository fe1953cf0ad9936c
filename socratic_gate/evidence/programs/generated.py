"""What a command with `writes` made of its files, and how that differs from the change."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from difflib import unified_diff
from itertools import islice
from pathlib import Path

from socratic_gate.evidence.git.objects import LINK, SUBMODULE, Entry
from socratic_gate.evidence.git.repository import NO_HOOKS, for_system, to_bytes, to_text
from socratic_gate.evidence.programs.commands import has_passed, run_command
from socratic_gate.evidence.programs.processes import SHOWN_COLUMNS, SHOWN_LINES, Workplace
from socratic_gate.evidence.programs.trust import Program
from socratic_gate.outgoing import hide_shapes_in
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.decoding import decode, is_binary

_LONG_AGO = 1_000_000_000


class GeneratedFile(NamedTuple):
    entry: Entry
    # As a working tree has it.
    content: bytes


# The generator's version of each file that the change has otherwise. None is for one that it deletes.
Generated = Mapping[str, GeneratedFile | None]


def run_generator(
    program: Program, place: Workplace, base: str, files: Sequence[str]
) -> tuple[dict[str, object], Generated]:
    """As `run_command`, with a problem for each file that it leaves other than the change has it."""
    _make_old(program, place)
    evidence = run_command(program, place, base, files)
    made = _generated_by(program, place) if has_passed(evidence) else {}
    if made:
        evidence = {"exit": 0, "problems": [_problem_in(program, path, file) for path, file in made.items()]}
    return evidence, made


def _in_change(program: Program) -> dict[str, Entry]:
    assert program.writes is not None
    files = program.change.files(program.writes.roots)
    return {path: entry for path, entry in files.items() if program.writes.match(path) and entry[0] != SUBMODULE}


def _make_old(program: Program, place: Workplace) -> None:
    """A checkout's files are all new, and a tool like `make` would take them to be up to date."""
    for path, entry in _in_change(program).items():
        if entry[0] != LINK and path not in program.files:
            os.utime(os.path.join(place.folder, for_system(path)), (_LONG_AGO, _LONG_AGO))


def _generated_by(program: Program, place: Workplace) -> Generated:
    """Git does the comparing, so that line ends, filters and ignore files count as they would in a commit."""
    assert program.writes is not None

    def git(*words: str, stdin: bytes = b"") -> list[str]:
        settings = (*NO_HOOKS, "-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
        said = program.git.run(*settings, *words, stdin=stdin, env=place.git_env, cwd=place.folder)
        return to_text(said).split("\0")[:-1]

    listed = git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = {path for path in listed if program.writes.match(path) and not path.endswith("/")}
    named = to_bytes("".join(f"{path}\0" for path in sorted(paths)))
    git("update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin", stdin=named)
    rows = (row.partition("\t") for row in git("ls-files", "-z", "--stage"))
    made = {path: (about[:6], about.split()[1]) for about, _, path in rows if path in paths and about[:6] != SUBMODULE}
    had, found = _in_change(program), dict[str, GeneratedFile | None]()
    for path in sorted(made.keys() | had.keys()):
        entry, file = made.get(path), Path(place.folder, for_system(path))
        # The generator's own code is there as it was trusted, which is not its doing.
        if entry not in (had.get(path), program.files.get(path, had.get(path))):
            found[path] = entry and GeneratedFile(entry, _content(file))
    return found


def _content(file: Path) -> bytes:
    return os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes()


def _problem_in(program: Program, path: str, made: GeneratedFile | None) -> dict[str, object]:
    had = program.change.file(path)
    contents = program.change.read(path) or b"", made.content if made else b""
    texts = ["" if any(map(is_binary, contents)) else decode(content) for content in contents]
    hide_shapes_in("\n".join(texts))
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in texts)
    rows = [row[:SHOWN_COLUMNS] for row in islice(unified_diff(old, new, n=1, lineterm=""), 2, SHOWN_LINES + 3)]
    if len(rows) > SHOWN_LINES:
        rows[SHOWN_LINES:] = ["..."]
    line = 0
    if had is None or made is None:
        message = f"{program.what} {'writes' if made else 'deletes'} this file, and the change does not"
    else:
        message = f"this file is not as {program.what} writes it"
        message += "" if rows else ": they differ in binary content, line ends or mode"
        differing = (number for number, pair in enumerate(zip(old, new, strict=False), 1) if pair[0] != pair[1])
        line = next(differing, min(len(old), len(new) + 1)) if rows else 0
    return {"path": path, "line": line, "message": message, "diff": "\n".join(rows), "is": [had, made and made.entry]}
