"""Which of the paths that a program names are the check, and which are what it checks."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Literal

from socratic_gate.errors import GateError
from socratic_gate.evidence.settings import ProgramSpec, Settings
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy
from socratic_gate.syntax.globs import compile_globs

FileReader = Callable[[str], bytes | None]

# Words that are followed by something to run.
_RUNNER = (
    r"(?:(?:ba|da|z|k|fi|tcl|pw)?sh|python|pypy|py|node|deno|bun|tsx|ts-node|npx|ruby|perl|php|lua|rscript|powershell"
    r"|cmd|g?awk|java|groovy|swift|julia|elixir|bats|run|exec|env|timeout|nice|xargs|sudo|time|source"
    r"|!|\{|if|then|elif|else|while|until|do)[\d.]*(?:\.exe)?"
)
_PYTHON_IMPORT = r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*|(?:\\\r?\n|[^\n;#])*)"
_SHELL_SOURCE = r"""(?m)(?:^|[;&|{]|\bthen|\bdo)[ \t]*(?:\.|source)[ \t]+((?:\$\(.*\)|[^\s;&|])+)"""
_RELATIVE_IMPORT = r"""\b(?:(?:require|import|from)[\s(]*["'](?=\.)|require_relative[\s(]*["'])([^"'\n]+)"""
_SCRIPT_ENDINGS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".rb")


class ProgramFiles:
    """The files that make up a program. A change cannot replace them: the target's copies run.

    Only a command has paths that are `checked`. Whatever another program names is a part of it.
    What a command `writes` is neither, unless it is also the code that the command runs.
    """

    def __init__(self, spec: ProgramSpec, is_command: bool, read: FileReader) -> None:
        self._read = read
        run, listed = spec.get("run", []), [*spec.get("files", ()), *spec.get("paths", ())]
        self._globs = compile_globs(tuple(spec["files"])) if spec.get("files") else None
        self.writes = compile_globs(tuple(spec["writes"])) if "writes" in spec else None
        self.state = _state_files(run) if spec.get("kind") == "mcp" else []

        roles = list(_roles(run)) if is_command else [(word, "option") for word in run]
        mentioned = _paths_in([*run, *listed])
        scripts = _paths_in(word for word, role in roles if role == "script")
        generated = set(filter(self._is_generated, mentioned)) - scripts
        own = _paths_in(word for word, role in roles if role != "operand").difference(self.state, generated)
        operands = {_path(word) for word, role in roles if role == "operand"} - own - _paths_in(listed) - generated
        self.checked = {path for path in operands if not self._is_listed(path)}
        self.named = sorted((own | mentioned).difference(self.checked, self.state, generated))
        self._scripts = sorted(own)

        self._modules = _python_modules([word for word, _ in roles]) if is_command else []
        # Where Python looks first: beside a script, or for `-m` in the folder that it runs in.
        self._folders = {posixpath.dirname(path) for path in self.named if run and path.endswith(".py")}
        if self._modules:
            self._folders.add("")

    def _is_generated(self, path: str) -> bool:
        return bool(self.writes and self.writes.match(path))

    def _is_listed(self, path: str) -> bool:
        return bool(self._globs and self._globs.match(path)) and not self._is_generated(path)

    @property
    def roots(self) -> list[str]:
        """The folders in which it may have files that it neither names nor is known to import."""
        return [*(self._globs.roots if self._globs else ()), *self._folders]

    def is_only_listed(self, path: str) -> bool:
        """Whether it is `files`, and not `run`, that makes this a part of it."""
        return self._is_listed(path) and path not in self._scripts

    def holds(self, path: str) -> bool:
        """Whether a file at this path is a part of it, or would be if it were added."""
        if path in self.state:
            return False
        if path in self.named or self._is_listed(path):
            return True
        if (module := _module_at(path)) is None:
            return path in self.imported
        folder, name = posixpath.split(module)
        # Python looks beside a script first, so a json.py there would run in place of the standard module.
        return (folder in self._folders and name in sys.stdlib_module_names) or f"{module}.py" in self.imported

    @lazy
    def imported(self) -> set[str]:
        """Each path that its scripts may import from beside them, directly or not, whether or not a file is there."""
        waiting = [(path, posixpath.dirname(path)) for path in self._scripts]
        waiting += [(path, "") for name in self._modules for path in _module_files("", f"{name}.__main__")]
        seen = set(waiting)
        while waiting:
            path, top = waiting.pop()
            content = None
            # A file that is too large to read is no script.
            with suppress(Unknown, GateError):
                content = self._read(path)
            for found in _imports(path, content.decode("utf-8-sig", "replace"), top) if content else ():
                if found.startswith(posixpath.join(top, "")) and (found, top) not in seen:
                    seen.add((found, top))
                    waiting.append((found, top))
        return {path for path, _ in seen}


def files_by_program(settings: Settings, read: FileReader) -> dict[str, ProgramFiles]:
    commands = settings.commands.values()
    return {what: ProgramFiles(spec, spec in commands, read) for what, spec in settings.programs.items()}


def _state_files(run: Sequence[str]) -> list[str]:
    """What a state-canon server is told to serve, which is canon and not code."""
    words = [part for word in run for part in word.split("=", 1)]
    return [_path(path) for option, path in pairwise(words) if option in ("--state", "--sqlite")]


def _python_modules(words: Sequence[str]) -> list[str]:
    is_python = any(re.match(r"python|pypy|py$", posixpath.basename(word)) for word in words)
    return [name for option, name in pairwise(words) if option == "-m" and is_python]


def _path(word: str) -> str:
    return posixpath.normpath(word.strip("\"';&|()").replace("\\", "/"))


def _paths_in(words: Iterable[str]) -> set[str]:
    """Also the value of --option=path, and each word of a line for a shell."""
    paths = {_path(part) for word in words for part in (word, word.partition("=")[2], *word.split())}
    return {path for path in paths if path != "." and "\0" not in path}


def _roles(words: Sequence[str]) -> Iterator[tuple[str, Literal["script", "option", "operand"]]]:
    """Each word, and what it may be. One that follows an option may be its value, so it counts with that."""
    awaits_script = True
    for previous, word in pairwise(["", *words]):
        is_value = previous.startswith("-") and previous not in ("-", "--") and "=" not in previous
        if re.fullmatch(r"-[a-z]*c|/c|-Command", previous) and len(word.split()) > 1:
            awaits_script = False
            for command in re.split(r"[;&|()<`\n]", word):
                yield from _roles([each.strip("\"'") for each in command.split()])
            continue
        yield word, "script" if awaits_script else "option" if is_value or word.startswith("-") else "operand"
        if re.fullmatch(_RUNNER, posixpath.basename(word).lower()) or (not previous and word == "."):
            awaits_script = True
        elif is_value:
            # These options take a path of their own, which the script then follows.
            takes_path = previous.startswith("--") or previous in ("-r", "-I", "-cp")
            is_path = re.search(r"/|\.[a-zA-Z]", word) is not None
            awaits_script &= previous not in ("-m", "-c") and (takes_path or not is_path)
        elif not re.match(r"-|\d+[smh]?$|\w+=", word):
            awaits_script = False


def _module_at(path: str) -> str | None:
    """The path by which Python would import this file, be it source, bytecode or a package's own."""
    folder, name = posixpath.split(path.replace("__pycache__/", ""))
    stem = name.partition(".")[0]
    if not name.endswith((".py", ".pyc", ".so", ".pyd")):
        return None
    return folder if stem == "__init__" else posixpath.join(folder, stem)


def _module_files(folder: str, dotted: str) -> Iterator[str]:
    for name in filter(None, dotted.split(".")):
        folder = posixpath.join(folder, name)
        yield from (f"{folder}.py", f"{folder}/__init__.py")


def _imports(path: str, text: str, top: str) -> Iterator[str]:
    """What a Python, shell, JavaScript or Ruby file may import. `top` is the folder of the script that was started."""
    folder = posixpath.dirname(path)
    if path.endswith(_SCRIPT_ENDINGS) or re.match(r"#!.*(?:node|deno|bun|ruby)", text):
        for name in re.findall(_RELATIVE_IMPORT, text):
            stem = _path(posixpath.join(folder, name))
            yield from (stem + part + ending for part in ("", "/index") for ending in _SCRIPT_ENDINGS)
            # A script that requires a JSON file is most likely checking it.
            if stem.endswith(_SCRIPT_ENDINGS):
                yield stem
    elif path.endswith(".py") or re.match(r"#!.*(?:python|\buv\b)", text):
        for dots, module, names in re.findall(_PYTHON_IMPORT, text):
            start = "/".join(path.split("/")[: -len(dots)]) if dots else top
            yield from _module_files(start, module)
            for name in re.findall(r"[\w.]+", re.sub(r"#.*|\bas\s+\w+", "", names)):
                yield from _module_files(start, f"{module}.{name}")
    else:
        for word in re.findall(_SHELL_SOURCE, text):
            # What stands before the plain end of the word, such as $(dirname "$0"), is one of these folders.
            name = re.sub(r"^.*(?:\$\w+|[)}`])/", "", re.sub("[\"']", "", word))
            yield from (_path(posixpath.join(start, name)) for start in ("", folder, top))
