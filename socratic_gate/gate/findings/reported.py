"""The problems that a command reported, each with its place in the files."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Excerpt, excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.tree import Result


def reported_by(leaf: Result) -> Iterator[tuple[dict[str, object], File, Excerpt | None]]:
    """Each problem, its file, and its place there. The file's path is empty if it names none."""
    problems = leaf.evidence.get("problems") if isinstance(leaf.evidence, dict) else None
    if leaf.truth is not False or not leaf.node.reads.commands or not isinstance(problems, list):
        return
    scope: Scope = leaf.scope
    lines: dict[str, list[str]] = {}
    for problem in problems:
        match problem:
            case {"path": str(path), "message": str()}:
                entry = scope.change.head.file(path) if path else None
                file = File.unchanged(scope.shared.library, path, entry)
                if path not in lines:
                    lines[path] = _lines_of(file.doc) if entry else []
                yield problem, file, _place(path, lines[path], problem)


def identity_of(problem: Mapping[str, object]) -> str:
    """What tells it from the other problems of its file, wherever its lines move and whatever the file is called."""
    from socratic_gate.evidence.programs.problems import without_places

    message, path = without_places(str(problem["message"])), str(problem["path"])
    return json.dumps([message.replace(path, "the file") if path else message, problem.get("is")])


def _lines_of(document: Document) -> list[str]:
    with suppress(Unknown):
        return document.text.split("\n")
    return []


def _place(path: str, lines: list[str], problem: dict[str, object]) -> Excerpt | None:
    line, column, end_line, end_column = (
        given if isinstance(given := problem.get(key), int) else 0
        for key in ("line", "column", "end_line", "end_column")
    )
    if not path or not line:
        return None
    text = lines[line - 1] if line <= len(lines) else ""

    def offset(column: int) -> int:
        if not problem.get("in_utf16"):
            return column - 1
        return len(text.encode("utf-16-le", "surrogatepass")[: 2 * (column - 1)].decode("utf-16-le", "replace"))

    start = offset(column) if column else 0
    if end_line > line or not (column or end_column):
        # A range that runs on, or a whole line, is underlined to the line's end.
        end = len(text)
    else:
        end = offset(end_column) if end_column else start + 1
    return excerpt(text[start:end], path, line, start + 1)
