"""A tool's arguments, as the steps that it would take on files."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError
from socratic_gate.frontends.agents.edits import replaced
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.decoding import Encoding, decode_as_stored

if TYPE_CHECKING:
    from socratic_gate.frontends.agents.patches import FilePatch
    from socratic_gate.syntax.shell.commands import Shell

Arguments = dict[str, object]
# Gives a file's content as it is before the step, or None if there is no such file.
ReadCurrent = Callable[[], bytes | None]

# By the kind of tool.
SHELLS: dict[str, Shell] = {"bash": "bash", "powershell": "powershell", "shell": "either"}

_PATH = ("file_path", "filePath", "notebook_path", "path")
_OLD = ("old_string", "oldString", "old_str")
_WORKDIR = ("working_directory", "workdir", "dir_path", "directory", "cwd")


class FileStep(NamedTuple):
    path: str
    # Works out the new content; None for a deletion. It runs late, so that a fault counts only on a governed file.
    content: Callable[[ReadCurrent], bytes] | None
    move_to: str | None = None


def text_of(arguments: Arguments, *names: str) -> str:
    """The first of these arguments that is given. Hosts spell the same one in different ways."""
    value = next((arguments[name] for name in names if arguments.get(name) is not None), None)
    if not isinstance(value, str):
        raise GateError(f'the call has no text in "{names[0]}"')
    return value


def path_of(arguments: Arguments) -> str:
    return text_of(arguments, *_PATH)


def steps_of(kind: str, arguments: Arguments) -> list[FileStep]:
    if kind == "patch":
        return _patch_steps(text_of(arguments, "command", "patchText", "patch", "input"))
    if kind == "edit" and isinstance(edits := arguments.get("replacements"), list):
        return [step for edit in edits for step in steps_of(kind, edit if isinstance(edit, dict) else {})]
    path = path_of(arguments)
    make = {"write": _written, "edit": _edited, "notebook": _notebook, "opaque": _opaque, "delete": None}[kind]
    return [FileStep(os.path.expanduser(path) if path.startswith("~/") else path, make and partial(make, arguments))]


def _written(arguments: Arguments, current: ReadCurrent) -> bytes:
    # Cursor reports its edits under this tool's name too.
    if "content" not in arguments and arguments.keys() & {*_OLD, "edits"}:
        return _edited(arguments, current)
    return Encoding().encode(text_of(arguments, "content", "contents", "file_text"))


def _opaque(arguments: Arguments, current: ReadCurrent) -> bytes:
    raise GateError(
        "this tool does not say what it would leave", "use one that writes the file, or replaces exact text"
    )


def _edited(arguments: Arguments, current: ReadCurrent) -> bytes:
    edits = arguments.get("edits", [arguments])
    if not isinstance(edits, list) or not all(isinstance(edit, dict) for edit in edits):
        raise GateError('"edits" is not a list of edits')
    content = current() or b""
    for edit in edits:
        everywhere = any(edit.get(name) in (True, "true") for name in ("replace_all", "replaceAll", "allow_multiple"))
        everywhere |= edit.get("expected_replacements") not in (None, 1)
        # Copilot leaves out a new text that is empty.
        new = text_of({"new_str": ""} | edit if "old_str" in edit else edit, "new_string", "newString", "new_str")
        content = replaced(content, text_of(edit, *_OLD), new, everywhere)
    return content


def _notebook(arguments: Arguments, current: ReadCurrent) -> bytes:
    try:
        notebook = json.loads(current() or b"")
        cells = notebook["cells"]
        places = {f"cell-{n}": n for n in range(len(cells))} | {cell.get("id"): n for n, cell in enumerate(cells)}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise GateError("the file is not a notebook") from None
    mode, kind = arguments.get("edit_mode") or "replace", arguments.get("cell_type")
    at = places.get(str(arguments.get("cell_id") or f"cell-{arguments.get('cell_number')}"))
    if at is None and (mode != "insert" or arguments.get("cell_id")):
        raise GateError("the notebook has no such cell", "read it again, and give the cell's id")
    if mode == "insert":
        at = 0 if at is None else at + 1
        cells.insert(at, {"cell_type": "code", "metadata": {}})
    if mode == "delete":
        del cells[at]
    else:
        cell = cells[at]
        cell.update(cell_type=kind or cell.get("cell_type"), source=text_of(arguments, "new_source"))
        if cell["cell_type"] == "code":
            cell.update(execution_count=None, outputs=[])
    return Encoding().encode(json.dumps(notebook, indent=1, ensure_ascii=False))


def _patch_steps(text: str, folder: str = "") -> list[FileStep]:
    from socratic_gate.frontends.agents.patches import named_paths, parse_patch

    try:
        files = parse_patch(text)
    except GateError as problem:
        # A host may be more forgiving than we are, so each file that is named might yet be written.
        if paths := named_paths(text):
            return [FileStep(os.path.join(folder, path), partial(_fail, problem)) for path in paths]
        raise
    steps = []
    for file in files:
        path, move_to = os.path.join(folder, file.path), file.move_to and os.path.join(folder, file.move_to)
        steps.append(FileStep(path, None if file.action == "delete" else partial(_patched, file), move_to))
    return steps


def _fail(problem: GateError, current: ReadCurrent) -> bytes:
    raise problem


def _patched(file: FilePatch, current: ReadCurrent) -> bytes:
    from socratic_gate.frontends.agents.patches import patched

    content = b"" if file.action == "add" else current()
    if content is None:
        raise GateError("there is no such file to update")
    text, encoding = decode_as_stored(content)
    return encoding.encode(patched(text, file.hunks)) if file.hunks else content


def shell_line(arguments: Arguments) -> str:
    words = arguments.get("command")
    if isinstance(words, list) and all(isinstance(word, str) for word in words):
        from shlex import join

        return join(words)
    return text_of(arguments, "command")


def shell_folder(arguments: Arguments, cwd: str) -> str:
    given = (arguments.get(name) for name in _WORKDIR)
    return os.path.join(cwd, next((each for each in given if each and isinstance(each, str)), ""))


def may_hold_patch(line: str) -> bool:
    return "*** Begin Patch" in line and ("apply_patch" in line or "applypatch" in line)


def shell_steps(line: str) -> list[FileStep]:
    """Codex applies a patch that is given to `apply_patch` in a shell line, as if its own tool had been called."""
    from socratic_gate.syntax.shell.commands import simple_commands
    from socratic_gate.syntax.shell.wrappers import program_name

    steps: list[FileStep] = []
    piped = None
    for command in simple_commands(line):
        if command.words is None:
            return steps or _patch_steps(line)
        name, *rest = command.words or [""]
        given = next((text for text in (*rest, command.stdin or "") if "*** Begin Patch" in text), None)
        if program_name(name) in ("apply_patch", "applypatch") and (patch := given or piped):
            if command.folder is None:
                raise GateError("the folder that the patch is applied in is not known", "write it out after `cd`")
            steps += _patch_steps(patch, os.path.expanduser(command.folder))
        piped = given
    return steps
