"""The files of a policy's programs. An edit to a script changes a rule as surely as an edit to the rule."""

from __future__ import annotations

import os
import posixpath
import sys
from collections.abc import Iterator, Sequence
from hashlib import sha256

from socratic_gate.evidence.programs.trust import named_files, state_files
from socratic_gate.evidence.settings import ProgramSpec
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import FolderSource, PolicySource, StoredSource, TextSource
from socratic_gate.syntax.globs import compile_globs


def script_digests(policy: Policy, source: PolicySource) -> dict[str, str]:
    return {what: _digest(source, spec) for what, spec in policy.settings.programs.items()}


def _digest(source: PolicySource, spec: ProgramSpec) -> str:
    paths = set(named_files(spec)) - set(state_files(spec))
    if spec.get("files"):
        globs = compile_globs(tuple(spec["files"]))
        paths.update(filter(globs.match, _files_under(source, globs.roots)))
    # Python looks beside a script first, so a json.py there would run in place of the standard module.
    for folder in {posixpath.dirname(path) for path in paths if path.endswith(".py")}:
        paths.update(posixpath.join(folder, f"{module}.py") for module in sys.stdlib_module_names)
    digest = sha256()
    for path in sorted(paths):
        if (content := source.read(path)) is not None:
            # A checkout may have other line ends than the commit that it is compared with.
            digest.update(repr((path, content.replace(b"\r\n", b"\n"))).encode())
    return digest.hexdigest()


def _files_under(source: PolicySource, roots: Sequence[str]) -> Iterator[str]:
    if isinstance(source, StoredSource):
        yield from source.snapshot.files(roots)
    elif isinstance(source, FolderSource):
        # A pack that is about to be taken is not on the disk yet.
        yield from source.copied
        for root in roots:
            for parent, folders, names in os.walk(os.path.join(source.top, root)):
                folders[:] = [folder for folder in folders if folder not in (".git", "__pycache__")]
                for name in names:
                    yield os.path.relpath(os.path.join(parent, name), source.top).replace(os.sep, "/")
    elif isinstance(source, TextSource) and source.under:
        yield from _files_under(source.under, roots)
