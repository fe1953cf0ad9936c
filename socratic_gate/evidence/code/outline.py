"""`file.code`: the lists of what a file imports, calls and defines."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from socratic_gate.evidence.code.names import names_used, spellings
from socratic_gate.evidence.code.nodes import Code, CodeCall, CodeClass, CodeFunction, CodeImport, CodeName, CodeTest
from socratic_gate.evidence.facts import Facts, fact

if TYPE_CHECKING:
    from socratic_gate.evidence.code.languages import Language
    from socratic_gate.evidence.code.reading import CodeFile
    from socratic_gate.syntax.code.tree import CodeNode


class Outline(Facts):
    def __init__(self, file: CodeFile) -> None:
        self.file = file

    def label(self) -> str:
        return f"the code of {self.file.label}"

    def _found(self, kinds_of: Callable[[Language], Sequence[str]]) -> list[CodeNode]:
        if not self.file.is_there:
            return []
        kinds = kinds_of(self.file.outlined)
        return self.file.root.find(kinds)

    def _named(self, kinds_of: Callable[[Language], Sequence[str]]) -> Iterable[CodeNode]:
        return (node for node in self._found(kinds_of) if self.file.language.name(node))

    @fact("list of import", "One for each name that is imported, or exported again.")
    def imports(self) -> list[CodeImport]:
        return [CodeImport.of(each.statement, self.file, imported=each) for each in self.file.imports]

    @fact("list of call", "Every call.")
    def calls(self) -> list[CodeCall]:
        return [CodeCall.of(node, self.file) for node in self._found(lambda language: language.call_kinds)]

    @fact("list of dotted name", "Every use of a name, called or not, with all its dots.")
    def names(self) -> list[CodeName]:
        used = names_used(self.file) if self.file.is_there else ()
        return [CodeName.of(node, self.file, spelling=name) for node in used for name in spellings(self.file, node)]

    @fact("list of function", "The functions and methods that have a name.")
    def functions(self) -> list[CodeFunction]:
        return [CodeFunction.of(node, self.file) for node in self._named(lambda language: language.function_kinds)]

    @fact("list of class", "The classes, structs, interfaces and enums.")
    def classes(self) -> list[CodeClass]:
        return [CodeClass.of(node, self.file) for node in self._named(lambda language: language.class_kinds)]

    @fact("list of test", "The tests.")
    def tests(self) -> list[CodeTest]:
        return [CodeTest.of(each.node, self.file, test=each) for each in self.file.tests]

    @fact("list of code", "The comments, with their marks.")
    def comments(self) -> list[Code]:
        return [Code.of(node, self.file) for node in self._found(lambda language: language.comment_kinds)]

    @fact("list of code", "The string literals.")
    def strings(self) -> list[Code]:
        return [Code.of(node, self.file) for node in self._found(lambda language: language.string_kinds)]
