"""The changes that an agent means to make, and the files that they would leave. Nothing is written."""

import os
from collections.abc import Iterable
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.agents.edits import read_current, replaced
from socratic_gate.frontends.mcp.workspace import path_within
from socratic_gate.syntax.decoding import Encoding


class TextReplacement(BaseModel):
    model_config = ConfigDict(extra="forbid")

    old: str = Field(description="The exact text to replace. It must be in the file once, unless replace_all is set.")
    new: str = Field(description="The text to put in its place.")
    replace_all: bool = False


PATH = "The file, from the repository root or absolute."
ContentArgument = Annotated[str | None, Field(description="The whole new text of the file.")]
EditsArgument = Annotated[
    list[TextReplacement] | None, Field(description="Replacements in the file's present text, made in order.")
]
DeleteArgument = Annotated[bool, Field(description="The file is to be deleted.")]
RenameArgument = Annotated[str | None, Field(description="The file's new path. May go with content or edits.")]


class FileChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    path: str = Field(description=PATH)
    content: ContentArgument = None
    edits: EditsArgument = None
    delete: DeleteArgument = False
    rename_to: RenameArgument = None


class EditedFiles:
    """`files` and `renames` are as `WriteGate.check_write` takes them. Each change sees those before it."""

    def __init__(self, git: Git, changes: Iterable[FileChange]) -> None:
        self.git = git
        self.files: dict[str, bytes | None] = {}
        self.renames: dict[str, str] = {}
        for change in changes:
            try:
                self._apply(change)
            except GateError as problem:
                named = problem.message if change.path in problem.message else f"{change.path}: {problem.message}"
                raise GateError(named, problem.hint) from None

    def _apply(self, change: FileChange) -> None:
        writes, moves = change.content is not None or bool(change.edits), change.rename_to is not None
        if change.delete == (writes or moves) or (change.content is not None and change.edits):
            raise GateError("give one of content, edits and delete", "rename_to goes alone, or with content or edits")
        path = path_within(self.git, change.path, follow=writes)
        if writes and moves and path != path_within(self.git, change.path, follow=False):
            raise GateError("it is a link", "rename it and write to it in separate changes")
        content = self._current(path)
        if content is None and (moves or change.delete or (change.edits and change.edits[0].old)):
            raise GateError("there is no such file", "give content to create it")
        if change.content is not None:
            content = Encoding().encode(change.content)
        for edit in change.edits or ():
            content = replaced(content or b"", edit.old, edit.new, edit.replace_all)
        if change.rename_to is not None:
            destination = path_within(self.git, change.rename_to, follow=False)
            # Refuses a folder.
            self._current(destination)
            self.files[path] = None
            self.renames[destination] = self.renames.pop(path, path)
            path = destination
        self.files[path] = None if change.delete else content

    def _current(self, path: str) -> bytes | None:
        if path in self.files:
            return self.files[path]
        full = os.path.join(self.git.top, path)
        # To git, a link's content is where it leads.
        return os.fsencode(os.readlink(full)) if os.path.islink(full) else read_current(full)
