"""The names that a change takes out of the code under test."""

from __future__ import annotations

import builtins
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from socratic_gate.evidence.code.languages import OUTLINED, language_named
from socratic_gate.evidence.code.reading import code_file
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.files import File
from socratic_gate.evidence.losses.bodies import ReadTest, is_frame, part_with_tests, without_comments, words_in
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.code.parsing import language_of

_NOT_CODE = (None, "markdown", "yaml", "json")
_UNNAMED_MODULES = ("__init__", "index", "mod", "lib", "main")


class _Source:
    """One side of the change, without its tests."""

    def __init__(self, versions: Iterable[Document]) -> None:
        self.words: set[str] = set()
        self.modules: set[str] = set()
        # The name of each function and class, with its text less that name.
        self.definitions: Counter[tuple[str, str]] = Counter()
        for version in filter(_is_code, versions):
            *folders, stem = version.path.rpartition(".")[0].split("/")
            self.modules.add(folders[-1] if folders and stem in _UNNAMED_MODULES else stem)
            self._read(version)

    def _read(self, version: Document) -> None:
        file, text = code_file(version), str(version.text)
        if language_of(version.path) in OUTLINED:
            language, has_tests = file.language, bool(part_with_tests(version))
            for node in file.root.find(language.definition_kinds, holding="fn"):
                if has_tests and file.is_in_test(node):
                    text = text.replace(node.text, "")
                elif name := language.name(node):
                    self.definitions[name.text, "".join(node.text.replace(name.text, "").split())] += 1
        self.words |= words_in(without_comments(text, version.path))

    @property
    def names(self) -> Counter[str]:
        return Counter(name for name, _ in self.definitions.elements())


def _is_code(version: Document) -> bool:
    language = language_of(version.path)
    is_code = language not in _NOT_CODE or version.path.endswith((".vue", ".svelte", ".pyx"))
    return bool(version.entry and is_code and not re.search(language_named(language or "").test_files, version.path))


class RemovedCode:
    def __init__(self, files: Iterable[File]) -> None:
        old, new = _Source([]), _Source([])
        for file in files:
            # What cannot be read is not known to have lost anything.
            with suppress(Unknown):
                for whole, part in ((old, _Source([file.old])), (new, _Source([file.doc]))):
                    whole.words |= part.words
                    whole.definitions += part.definitions
                    whole.modules |= part.modules if file.status != "renamed" else set()
        arrived = {text for name, text in new.definitions if name not in old.words}
        self.renamed = {name for name, text in old.definitions - new.definitions if text in arrived}
        self._definitions = set(old.names - new.names) - self.renamed
        is_only_moved = old.definitions and not self._definitions
        self._modules = set() if is_only_moved else old.modules - new.modules
        gone = old.words - new.words - self.renamed
        self._words = {word for word in gone if len(word) > 2 and not is_frame(word) and not _is_built_in(word)}

    def was_tested_by(self, test: ReadTest, still_there: set[str]) -> bool:
        """`still_there` are the words of the test's file after the change."""
        helpers = (node.text for name, node in test.helpers.items() if name not in still_there)
        words = test.words.union(*map(words_in, helpers), test.found.names[:-1])
        variables = set(re.findall(r"(?m)(?:^\s*|\b(?:let|const|var|for|as) )(\w+)\s*(?::?=|in\b|:$)", test.code))
        if words & self._definitions or (words & self._words) - still_there - variables:
            return True
        # A test of an error often quotes a part of its message.
        quoted = [word for word in test.subject - still_there if len(word) > 6 and not word.isidentifier()]
        if any(part in message for part in quoted for message in self._words):
            return True
        imported = [each for each in test.file.imports if not still_there or {each.alias, each.name} & words]
        named = {part for each in imported for part in re.split(r"[./:]", f"{each.module}.{each.name}")}
        own = re.sub(r"^test_|([._-](test|spec)|Tests?)?\.\w+$", "", test.file.path.rpartition("/")[2])
        return bool(self._modules & (named | (words - still_there - variables) | (set() if still_there else {own})))


def _is_built_in(word: str) -> bool:
    return word.lower() in ("true", "false", "string", "err") or (word.islower() and word in vars(builtins))
