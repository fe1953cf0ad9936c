"""One version of a file of code: its tree, and what is worked out once for all its nodes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from socratic_gate.errors import TextError
from socratic_gate.evidence.code.languages import OUTLINED, CallParts, FoundTest, ImportedName, Language, language_named
from socratic_gate.evidence.documents.catalog import WatchedSnapshot
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import LINK, SUBMODULE, Snapshot
from socratic_gate.evidence.unknown import BrokenCode, Unknown
from socratic_gate.structs import Memo, RecentMemo, lazy
from socratic_gate.syntax.code.parsing import language_of
from socratic_gate.syntax.code.tree import CodeNode, read_code

# A tree takes about fifty times the memory of its text.
_FILES_HELD = 6
# Each node holds its own text, so nested ones could hold the square of a file's.
_MOST_TEXT_GIVEN = 300_000_000
_LEAVE_OUT = "leave the file out of this rule, with a `!` glob in `paths`"


def code_file(version: Document) -> CodeFile:
    """A file is parsed once for all its rules."""
    held = version.objects.memo.once(code_file, lambda: RecentMemo(_FILES_HELD))
    return held.once((version.path, version.entry, version.is_old), lambda: CodeFile(version))


def import_target(path: str, module: str, name: str, files: Snapshot) -> str | Unknown:
    """Where an import in the file at `path` leads. A folder's files share the answer, and what was asked for it."""
    plain = files.watched if isinstance(files, WatchedSnapshot) else files

    def follow() -> tuple[str | Unknown, set[str]]:
        watched = WatchedSnapshot(plain)
        try:
            return language_named(language_of(path) or "").path_of(module, name, path, watched), watched.asked
        except Unknown as doubt:
            return doubt.with_traceback(None), watched.asked

    key = import_target, path.rpartition("/")[0], path.rpartition(".")[2], module, name
    found, asked = plain.memo.once(key, follow)
    if isinstance(files, WatchedSnapshot):
        files.asked |= asked
    return found


class CodeFile:
    def __init__(self, version: Document) -> None:
        self.path, self.is_old = version.path, version.is_old
        self.label = f"the old version of {self.path}" if self.is_old else self.path
        # A link's own text is a path, and the file that it leads to answers for itself.
        self.is_there = version.entry is not None and version.entry[0] not in (LINK, SUBMODULE)
        # What has been sought in it, and the names that each of its functions has to itself.
        self.memo = Memo()
        self.version = version
        self._text_given = 0

    @lazy
    def language_name(self) -> str:
        if (name := language_of(self.path)) is None:
            reason = f"{self.label} is in no language that its suffix shows, so it cannot be read as code"
            raise Unknown("unreadable", reason, None, _LEAVE_OUT)
        return name

    @lazy
    def language(self) -> Language:
        return language_named(self.language_name)

    @property
    def outlined(self) -> Language:
        if self.language_name not in OUTLINED:
            reason = f"{self.label} is {self.language_name}, which has patterns but no outline"
            raise Unknown("unreadable", reason, None, f"use find_code(), or {_LEAVE_OUT}")
        return self.language

    @property
    def root(self) -> CodeNode:
        if isinstance(self._tree, Unknown):
            raise self._tree.with_traceback(None)
        return self._tree

    @lazy
    def _tree(self) -> CodeNode | Unknown:
        language, text = self.language_name, self.version.text
        try:
            return read_code(str(text), language, self._refusal)
        except Unknown as refusal:
            return refusal
        except TextError as problem:
            letter = self.version.source.line_text(problem.line)[problem.column - 1 :][:1]
            place = text.at(letter, problem.line, problem.column)
            reason = f"{self.label} cannot be read as {language} at line {problem.line}: {problem.message}"
            remedy, gist = f"mend the code, or {_LEAVE_OUT}", f"{self.label} has a syntax error"
            return BrokenCode("invalid", reason, (self.path, ""), remedy, lambda: place, gist)

    def _refusal(self, why: str) -> Unknown:
        return Unknown("invalid", f"{self.label} cannot be read as code: {why}", (self.path, ""), _LEAVE_OUT)

    def text_of(self, node: CodeNode) -> str:
        self._text_given += node.end - node.start
        if self._text_given > _MOST_TEXT_GIVEN:
            raise self._refusal("too many of its nodes lie inside one another")
        return node.text

    def full_name(self, node: CodeNode) -> str:
        """Empty for anything but a named definition."""
        language = self.language
        name = language.name(node) if node.kind in language.definition_kinds else None
        return ".".join([*language.owners(node), name.text]) if name else ""

    @lazy
    def imports(self) -> list[ImportedName]:
        return list(self.outlined.imports(self.root)) if self.is_there else []

    @lazy
    def _bindings(self) -> dict[str, list[tuple[CodeNode, str]]]:
        """For each imported name: the function or file in which it holds, and what it stands for there."""
        bindings: dict[str, list[tuple[CodeNode, str]]] = {}
        scopes = (*self.language.function_kinds, *self.language.scope_kinds)
        for imported in self.imports:
            for name, meaning in self.language.bound_by(imported).items():
                bindings.setdefault(name, []).append((imported.statement.nearest(scopes) or self.root, meaning))
        return bindings

    @lazy
    def _definitions(self) -> dict[str, list[CodeNode]]:
        """For each name that a function or a class has: what it is defined in."""
        language, found = self.language, dict[str, list[CodeNode]]()
        for node in self.root.find(language.definition_kinds):
            if (name := language.name(node)) and (name.text in self._bindings or "*" in self._bindings):
                holder = node.nearest(language.definition_kinds) or self.root
                if language.is_in_scope(node, holder):
                    found.setdefault(name.text, []).append(holder)
        return found

    def written(self, use: CodeNode) -> CallParts:
        """Of a call, a dotted name or a decorator."""
        return self.language.call(use) if use.kind in self.language.call_kinds else self.language.dotted(use)

    def called(self, use: CodeNode) -> str:
        parts = self.written(use)
        return ".".join(parts.names) if parts.is_on_variable else self.resolved(parts.names, use)

    def resolved(self, names: Sequence[str], at: CodeNode) -> str:
        """A dotted name, with the import that gives its first part filled in."""
        first, language = names[0], self.language
        given = self._bindings.get(first, [])
        # With several `*` imports, it cannot be told which gave the name.
        if not given and len(names) == 1 and len(stars := self._bindings.get("*", [])) == 1:
            is_known = not first or language.is_built_in(first, at) or first in self._definitions
            given = [] if is_known else [(holder, f"{module}.{first}") for holder, module in stars]
        for around in at.ancestors() if given else ():
            if meanings := [meaning for holder, meaning in given if holder == around]:
                return ".".join([meanings[0], *names[1:]])
            if around in self._definitions.get(first, ()) or self._is_parameter(first, around):
                break
        return ".".join(names)

    def is_imported(self, name: str) -> bool:
        return name in self._bindings

    def _is_parameter(self, name: str, function: CodeNode) -> bool:
        if function.kind not in self.language.function_kinds:
            return False
        listed = self.language.parameters
        parameters = self.memo.once(function, lambda: {each.name.text for each in listed(function) if each.name})
        return name in parameters

    def leads_to(self, imported: ImportedName, files: Snapshot) -> str | Unknown:
        return import_target(self.path, imported.module, imported.name, files)

    @lazy
    def tests(self) -> list[FoundTest]:
        return list(self.outlined.tests(self.root, self.path)) if self.is_there else []

    @lazy
    def _is_test_file(self) -> bool:
        return bool(re.search(self.language.test_files, self.path))

    def is_in_test(self, node: CodeNode) -> bool:
        return self._is_test_file or any(map(self.language.holds_tests, (node, *node.ancestors())))

    @lazy
    def _comments_by_last_line(self) -> dict[int, list[CodeNode]]:
        kinds, found = self.language.comment_kinds, dict[int, list[CodeNode]]()
        for comment in self.root.find(kinds) if kinds else (each for each in self.root.walk() if each.is_comment):
            found.setdefault(comment.last_line, []).append(comment)
        return found

    def comments_on(self, node: CodeNode) -> list[CodeNode]:
        """Those just above its statement or its own line, and those on that line."""
        statement = next((each for each in (node, *node.ancestors()) if each.parent and each.parent.is_block), node)
        lines = {node.line, statement.line}
        for earlier in statement.before() if self.language.leading_kinds else ():
            if earlier.kind in self.language.leading_kinds:
                lines.add(earlier.line)
            elif not earlier.is_comment:
                break
        found = set(self._comments_by_last_line.get(node.line, ()))
        for line in lines:
            found.update(self._just_above(line))
        return sorted(found - {node}, key=lambda each: each.start)

    def _just_above(self, line: int) -> Iterator[CodeNode]:
        """A comment that follows code on its line is about that code."""
        while (above := self._comments_by_last_line.get(line - 1)) and above[0].starts_its_line:
            yield from above
            line = above[0].line
