"""The parts of a policy that name outside evidence, from how they are written to plain data."""

from __future__ import annotations

import ast
import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import cast

from socratic_gate.errors import TextError
from socratic_gate.evidence.settings import ProgramSpec
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.packs import Copy
from socratic_gate.policy.sources import SUFFIXES, is_test_file
from socratic_gate.syntax.shapes import KeyValues, key_mistake, mistake


def _one_of(written: KeyValues, keys: tuple[str, ...], what: str) -> str:
    given = [key for key in keys if key in written]
    if len(given) != 1:
        raise mistake(written.node, f"{what} needs exactly one of {', '.join(f'`{key}`' for key in keys)}")
    return given[0]


def program_spec(written: Mapping[str, object]) -> ProgramSpec:
    return cast("ProgramSpec", {key: value for key, value in written.items() if key in ProgramSpec.__annotations__})


def canon_spec(written: KeyValues, holder: str) -> ProgramSpec:
    """`holder` is the policy file. A path is from the repository root, or else from that file's folder."""
    kind = _one_of(written, ("file", "sqlite", "mcp"), "a canon source")
    if "as_of" in written and "max_age" not in written:
        raise key_mistake(written.node, "as_of", "`as_of` does nothing without `max_age`")
    spec = program_spec(written)
    spec["kind"] = kind
    if kind == "mcp":
        return {**spec, "run": written[kind]}
    paths = (written[kind], posixpath.join(posixpath.dirname(holder), written[kind]))
    return {**spec, "paths": list(dict.fromkeys(map(posixpath.normpath, paths)))}


def judge_spec(written: KeyValues) -> ProgramSpec:
    if _one_of(written, ("run", "url"), "the judge") == "url" and "model" not in written:
        raise mistake(written.node, "a judge with a `url` needs a `model`")
    return program_spec(written)


def program_in_pack(written: Mapping[str, object], copy: Copy, policy_files: Collection[str]) -> ProgramSpec:
    """Programs run at the repository's root, so the pack's files are named from there."""
    folder, paths = copy.folder, copy.paths

    def own(name: str, may_be_folder: bool) -> str | None:
        path = posixpath.normpath(posixpath.join(folder, name))
        if path in paths or (may_be_folder and any(each.startswith(f"{path}/") for each in paths)):
            return path if "/" in path else f"./{path}"
        return None

    spec = program_spec(written)
    if "run" not in spec:
        return spec
    spec["run"] = [anchored(word, own) for word in spec["run"]]
    if re.fullmatch(r"[\w.-][\w./-]*", folder):
        # All that it could run or read is trusted with it. The rules are left out, so that a new rule needs no trust.
        endings = ",".join(suffix[1:] for suffix in (*SUFFIXES, ".md"))
        data = (path for path in paths if path.endswith(SUFFIXES) and not is_test_file(path))
        plain = [path for path in data if path not in policy_files and re.fullmatch(r"[\w ./-]+", path)]
        beside = [f"{folder}/**", f"!{folder}/**/*.{{{endings}}}", f"!{folder}/**/__pycache__/**", *plain]
        spec["files"] = [*spec.get("files", ()), *beside]
    return spec


def anchored(word: str, find: Callable[[str, bool], str | None]) -> str:
    """A word of a command, with the paths that `find` knows. It may be a path, an --option=path, or a shell's line."""

    def own(name: str) -> str | None:
        # `.`, `tests` and `README.md` mean the files being judged, though the policy's folder may have them too.
        is_explicit = name.startswith("./")
        if posixpath.normpath(name) == "." or posixpath.isabs(name) or (name.endswith(".md") and not is_explicit):
            return None
        return find(name, is_explicit)

    def in_line(found: re.Match[str]) -> str:
        path, is_quoted = own(found[0]), word[: found.start()].endswith(("'", '"'))
        return found[0] if path is None else path if is_quoted else shlex.quote(path)

    option, _, value = word.partition("=")
    if path := own(word):
        return path
    if " " not in option and (path := own(value)):
        return f"{option}={path}"
    return re.sub(r"""[^\s"';&|()<>=]+""", in_line, word)


def registered_names(plugin: PolicyFile) -> Iterator[str]:
    """The predicates that a plugin registers, found by reading it: loading a policy must not run its code."""
    try:
        module = ast.parse(plugin.text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as problem:
        place = getattr(problem, "lineno", 1) or 1, getattr(problem, "offset", 1) or 1
        raise plugin.error(TextError(f"this is not valid Python: {getattr(problem, 'msg', problem)}", *place)) from None
    for node in ast.walk(module):
        match node:
            case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called), args=[ast.Constant(value=str(name))]):
                if called in ("register", "register_predicate"):
                    yield name
            case ast.Call(func=ast.Attribute(attr="register_predicates_dict"), args=[ast.Dict(keys=keys)]):
                yield from (key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str))
