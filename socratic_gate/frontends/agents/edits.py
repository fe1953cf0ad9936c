"""Which file an agent means, and what its edit would leave there."""

from __future__ import annotations

import os

from socratic_gate.errors import GateError
from socratic_gate.syntax.decoding import BOM, decode_as_stored


def replaced(content: bytes, old: str, new: str, replace_all: bool = False) -> bytes:
    """The file after the edit. Agents write LF whatever the file has, so an edit takes the file's line ends."""
    text, encoding = decode_as_stored(content)
    if not old:
        if text.strip():
            raise GateError("the old text is empty, and the file is not", "quote the text to replace")
        return encoding.encode(new)
    if encoding.mark:
        old, new = old.removeprefix(BOM), new.removeprefix(BOM)
    plain_old, plain_new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    spellings = [(old, new), (plain_old, plain_new)]
    mostly_crlf = 2 * text.count("\r\n") > text.count("\n")
    spellings.insert(0 if mostly_crlf else 2, (plain_old.replace("\n", "\r\n"), plain_new.replace("\n", "\r\n")))
    for before, after in spellings:
        count = text.count(before) if before else 0
        if count > 1 and not replace_all:
            raise GateError(f"the old text is in the file {count:,} times", "quote more of it, or replace them all")
        if count:
            return encoding.encode(text.replace(before, after))
    raise GateError("the old text is not in the file", "read the file again, and quote it exactly")


def read_current(path: str) -> bytes | None:
    """None if there is no such file."""
    # Opening a pipe or a device might never return.
    if os.path.exists(path) and not os.path.isfile(path):
        raise GateError(f"{path} is not a regular file")
    try:
        with open(path, "rb") as stream:
            return stream.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as problem:
        raise GateError(f"cannot read {path}: {problem.strerror}") from problem


def locate(path: str, cwd: str, follow: bool = True) -> tuple[str, str] | None:
    """The root of the repository that really holds a file, and the file's path in it; None if none does.

    A write goes through a link. A deletion takes the link itself, which is what `follow=False` finds.
    """
    try:
        full = os.path.join(cwd, path)
        folder, name = os.path.split(full)
        real = os.path.realpath(full) if follow else os.path.normpath(os.path.join(os.path.realpath(folder), name))
    except ValueError:
        raise GateError(f"{ascii(path[:200])} is not a path") from None
    root = root_of(os.path.dirname(real))
    return None if root is None else (root, os.path.relpath(real, root).replace(os.sep, "/"))


def are_one_repository(root: str, other: str) -> bool:
    """Whether two working trees are the same, or are worktrees of one repository."""
    from socratic_gate.evidence.git.repository import Git

    if root == other:
        return True
    with Git(root) as one, Git(other) as two:
        return os.path.samefile(one.common_dir, two.common_dir)


def root_of(folder: str) -> str | None:
    """The nearest working tree at or above a real folder, which need not exist yet."""
    while True:
        marker = os.path.join(folder, ".git")
        if os.path.isfile(marker) or os.path.isfile(os.path.join(marker, "HEAD")):
            return folder
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
