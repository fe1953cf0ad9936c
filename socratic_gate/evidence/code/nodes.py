"""A node of code as a rule sees it: text with a place, and facts."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar, Self

from socratic_gate.evidence.code.origins import origin_of, sources_of
from socratic_gate.evidence.documents.document import FieldMapping
from socratic_gate.evidence.facts import Excerpt, Flag, InScope, fact
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.reads import Reads
from socratic_gate.structs import lazy

if TYPE_CHECKING:
    from socratic_gate.evidence.code.languages import CallParts, DeclaredName, FoundTest, ImportedName
    from socratic_gate.evidence.code.reading import CodeFile
    from socratic_gate.evidence.git.objects import Snapshot
    from socratic_gate.syntax.code.patterns import Captures
    from socratic_gate.syntax.code.tree import CodeNode

_DECORATORS = "Its decorators, attributes or annotations, without `@` or `#[]`."
_BRIEF = 60
# As a base, these start with its name.
_AROUND_A_NAME = ("subscript", "generic_type")
# The kinds of node that make a parameter one that needs no argument, in any language.
_OPTIONAL = re.compile(r"splat|rest_pattern|(optional|variadic|spread)_parameter").search


class Code(Excerpt):
    # Whether a rule that uses it as text more likely means its name.
    has_name: ClassVar[bool] = False

    node: CodeNode
    file: CodeFile
    captures: Captures = {}

    @classmethod
    def of(cls, node: CodeNode, file: CodeFile, without: str = "", **more: object) -> Self:
        """`without` is a mark to leave off its start, and `more` are attributes of its own kind."""
        whole = file.text_of(node)
        text = whole.removeprefix(without).removesuffix("\n")
        made = cls(text)
        line, column = node.source.place(node.start + whole.startswith(without) * len(without))
        vars(made).update(more, node=node, file=file, path=file.path, is_old=file.is_old, line=line, column=column)
        return made

    def _part(self, node: CodeNode | None) -> Excerpt:
        """Text that is not there is empty, and stands where this does."""
        return Code.of(node, self.file) if node else self._here("")

    def _parts(self, nodes: Iterable[CodeNode]) -> list[Code]:
        return [Code.of(node, self.file) for node in nodes]

    def _decorators(self) -> list[CodeDecorator]:
        return [CodeDecorator.of(node, self.file, "@") for node in self.file.language.decorators(self.node)]

    def _here(self, text: str) -> Excerpt:
        return self.at(text, self.line, self.column)

    @lazy
    def defined_name(self) -> str:
        with suppress(Unknown):
            return self.file.full_name(self.node)
        return ""

    @property
    def known_as(self) -> str:
        return self.defined_name or " ".join(self.split())

    @property
    def brief(self) -> str:
        """A definition's name, or else its text on one line, without the middle if that is long."""
        return self.defined_name or self._on_one_line

    @lazy
    def _on_one_line(self) -> str:
        ends = str(self) if len(self) < 20 * _BRIEF else f"{self[: 10 * _BRIEF]} ... {self[-10 * _BRIEF :]}"
        line = re.sub(r"\s*\n\s*", " ", re.sub(r"(?<=[(\[])\n\s*|\n\s*(?=[.)\]])", "", ends))
        return line if len(line) <= _BRIEF else f"{line[: _BRIEF // 2].rstrip()} ... {line[-_BRIEF // 3 :].lstrip()}"

    @lazy
    def unquoted(self) -> str | None:
        """What it holds, if it is a string literal or a part of one. Comparisons ask any text for this, by name."""
        return str(self) if self.node.kind == "string_content" else self.file.language.string_value(self.node)

    @fact("text", "Its source. Unless it has a name, the node itself can be used as text too.")
    def text(self) -> Excerpt:
        return self._here(str(self))

    @fact("number", "The number of its first line.")
    def number(self) -> int:
        return self.line

    @fact("number", "How many lines it takes.")
    def line_count(self) -> int:
        return self.count("\n") + 1

    @fact("text", "The grammar's name for it, such as `except_clause`.")
    def kind(self) -> str:
        return self.node.kind

    @fact("any", "What each `$NAME` of its pattern matched: a node, or for `$$$NAME` a list of them.", name="vars")
    def variables(self) -> FieldMapping:
        found = self.captures.items()
        return FieldMapping({name: self._parts(at) if isinstance(at, list) else self._part(at) for name, at in found})

    @fact("function", "The nearest function around it, a named one if there is any. Absent outside all.")
    def function(self) -> CodeFunction:
        language = self.file.outlined
        around = [each for each in self.node.ancestors() if each.kind in language.function_kinds]
        if not around:
            remedy = "in the rule, ask has() of `.function` first"
            raise Unknown("absent", f"line {self.line} is in no function", None, remedy, gist="it is in no function")
        return CodeFunction.of(next(filter(language.name, around), around[0]), self.file)

    @fact("text", "The comments just above its statement or on its line, with their marks.")
    def comment(self) -> Excerpt:
        # It stands at the node, so that a finding about a comment that is missing or wrong points there.
        return self._here("\n".join(each.text.rstrip() for each in self.file.comments_on(self.node)))

    @fact(
        "boolean",
        "Whether it is in a test, a module of tests or a test file.",
        flag=Flag("in a test", ("move it out of the test", "do without it outside tests"), exempts=True),
    )
    def in_test(self) -> bool:
        return self.file.is_in_test(self.node)

    @fact("list of code", "Itself, and each value that its file may give it. A `+=` is listed whole too.")
    def sources(self) -> list[Code]:
        return self._parts(sources_of(self.file, self.node))

    @fact("text", "What it names or calls, through imports and variables: after `s = a.B()`, `s.get` is `a.B().get`.")
    def origin(self) -> Excerpt:
        node, kinds = self.node, self.file.outlined.name_kinds
        while node.kind not in kinds and node.kind in _AROUND_A_NAME:
            node = node.parts[0]
        return self._here(origin_of(self.file, node))

    @fact("text", "What a string literal holds. Absent for any other node.")
    def value(self) -> Excerpt:
        if (value := self.unquoted) is None:
            raise Unknown("absent", f"`{self.brief}` is not a string literal", None, "write it as a literal")
        start = self.find(value, 1) if value else -1
        return self.parts([(start, start + len(value), value)])[0] if start > 0 else self._here(value)


class CodeImport(Code):
    has_name = True
    imported: ImportedName

    @property
    def identity(self) -> Hashable:
        return super().identity, self.known_as

    @property
    def known_as(self) -> str:
        # Another name in the same statement is another import.
        return " ".join(filter(None, (self.imported.module, self.imported.name)))

    def _word(self, word: str) -> Excerpt:
        """Where it stands in the statement, if it is written there in one piece."""
        start = self.find(word) if word else -1
        while start >= 0 and re.search(r"[\w.]", self[start - 1 : start] + self[start + len(word) :][:1]):
            start = self.find(word, start + 1)
        return self.parts([(start, start + len(word), word)])[0] if start >= 0 else self._here(word)

    @fact("text", "The module as it is written, without quotes.")
    def module(self) -> Excerpt:
        return self._word(self.imported.module)

    @fact("text", "What is taken from the module: a name, `*`, or empty for the whole.")
    def name(self) -> Excerpt:
        return self._word(self.imported.name)

    @fact("text", "The name that it is given here, if another.")
    def alias(self) -> Excerpt:
        return self._word(self.imported.alias)

    @fact(
        "boolean",
        "Whether only a type checker sees it.",
        flag=Flag("only for types", ("import it for use too", "import it only for types")),
    )
    def is_type_only(self) -> bool:
        return self.imported.is_type_only

    @fact(
        "text",
        "The repository's file that it [leads to](code.md#where-an-import-leads). Empty for an outside package.",
        Reads(paths=True, any_file=True),
        name="path",
    )
    def leads_to(self) -> InScope:
        return InScope(self._resolved)

    def _resolved(self, before: Snapshot, after: Snapshot) -> str:
        found = self.file.leads_to(self.imported, before if self.is_old else after)
        if isinstance(found, Unknown):
            raise Unknown(found.kind, found.reason, found.about, found.remedy, lambda: self.module)
        return found


class ImportCycle(Excerpt):
    """The files of a circle, as text that stands at the import which starts it."""

    start: CodeImport
    target: str

    @property
    def width(self) -> int:
        return self.start.width

    @property
    def known_as(self) -> str:
        # Another way round is no new fault of this import.
        return self.target


class CodeUse(Code):
    """A call, or a dotted name."""

    has_name = True
    spelling = ""

    @property
    def identity(self) -> Hashable:
        return super().identity, self.spelling

    @fact("text", "Its name, with dots and through the file's imports; `.method` if the receiver is worked out.")
    def name(self) -> Excerpt:
        return self._here(self.spelling or self.file.called(self.node))


class CodeName(CodeUse):
    @fact("boolean", "Whether it is called where it stands.", flag=Flag("called", ("do not call it", "call it")))
    def is_called(self) -> bool:
        holder = next((each for each in self.node.ancestors() if not each.kind.startswith("generic")), self.node)
        return any(each.kind in self.file.language.call_kinds for each in (self.node, holder))


class CodeCall(CodeUse):
    @lazy
    def _call(self) -> CallParts:
        return self.file.written(self.node)

    @fact("list of code", "The positional arguments.")
    def arguments(self) -> list[Code]:
        return self._parts(self._call.arguments)

    @fact("any", "The named arguments, as a mapping of nodes.")
    def keywords(self) -> FieldMapping:
        return FieldMapping({name: self._part(node) for name, node in self._call.keywords})


class CodeDecorator(CodeCall):
    """One that is no call has no arguments."""

    # Most are written as their name alone.
    has_name = False


class CodeDeclaration(Code):
    """A parameter or a field."""

    has_name = True
    declared: DeclaredName

    @property
    def identity(self) -> Hashable:
        return super().identity, str(self.name)

    @property
    def known_as(self) -> str:
        with suppress(Unknown):
            return f"{next(filter(None, map(self.file.full_name, self.node.ancestors())), '')}.{self.name}"
        return self.name

    @fact("text", "Its name.")
    def name(self) -> Excerpt:
        return self._part(self.declared.name)

    @fact("text", "Its type, as it is written.")
    def type(self) -> Excerpt:
        return self._part(self.declared.type)


class CodeParameter(CodeDeclaration):
    @fact("text", "Its default, as it is written.")
    def default(self) -> Excerpt:
        return self._part(self.declared.default)

    @fact(
        "boolean",
        "Whether it can be given only by name.",
        flag=Flag("keyword-only", ("let it be positional", "put it after `*`")),
    )
    def is_keyword_only(self) -> bool:
        return self.declared.is_keyword_only

    @fact(
        "boolean",
        "Whether a caller may leave it out: it has a default or a `?`, or takes any number, as `*args` does.",
        flag=Flag("optional", ("make it required", "give it a default")),
    )
    def is_optional(self) -> bool:
        marked = (self.node, self.declared.name and self.declared.name.parent)
        return bool(self.declared.default) or any(_OPTIONAL(each.kind) for each in marked if each)


class CodeField(CodeDeclaration):
    @fact("list of decorator", _DECORATORS)
    def decorators(self) -> list[CodeDecorator]:
        return self._decorators()


class CodeDefinition(Code):
    has_name = True

    @fact("text", "Its name.")
    def name(self) -> Excerpt:
        return self._part(self.file.language.name(self.node))

    @fact("text", "With the names of what it belongs to, as in `Class.name`.")
    def full_name(self) -> Excerpt:
        return self._here(self.file.full_name(self.node))

    @fact("list of decorator", _DECORATORS)
    def decorators(self) -> list[CodeDecorator]:
        return self._decorators()

    @fact("text", "Its docstring or doc comment, without the marks.")
    def doc(self) -> Excerpt:
        return self._here(self.file.language.doc(self.node))

    @fact(
        "boolean",
        "Whether other modules may use it. Nothing in a function or a private class is.",
        flag=Flag("public", ("make it private", "make it public")),
    )
    def is_public(self) -> bool:
        language = self.file.language
        if self.node.nearest(language.function_kinds):
            return False
        classes = (each for each in self.node.ancestors() if each.kind in language.class_kinds)
        return all(map(language.is_public, (self.node, *classes)))


class CodeFunction(CodeDefinition):
    @fact("list of parameter", "Its parameters.")
    def parameters(self) -> list[CodeParameter]:
        found = self.file.language.parameters(self.node)
        return [CodeParameter.of(each.node, self.file, declared=each) for each in found]

    @fact("text", "The type that it returns, as it is written.")
    def returns(self) -> Excerpt:
        return self._part(self.file.language.returns(self.node))


class CodeClass(CodeDefinition):
    @fact("list of code", "What it extends or implements.")
    def bases(self) -> list[Code]:
        return self._parts(self.file.language.bases(self.node))

    @fact("list of field", "The fields that its body declares.")
    def fields(self) -> list[CodeField]:
        return [CodeField.of(each.node, self.file, declared=each) for each in self.file.language.fields(self.node)]


class CodeTest(Code):
    has_name = True
    test: FoundTest

    @property
    def known_as(self) -> str:
        return ".".join(self.test.names)

    @fact("text", "Its name or title.")
    def name(self) -> Excerpt:
        return self._here(self.test.names[-1])

    @fact("text", "With the names of the classes, modules or groups around it, between dots.")
    def full_name(self) -> Excerpt:
        return self._here(self.known_as)

    @fact(
        "boolean",
        "Whether it, or a group around it, is skipped or expected to fail. A skip on a condition does not count.",
        flag=Flag("skipped", ("let the test run", "skip the test")),
    )
    def is_skipped(self) -> bool:
        return self.test.is_skipped

    @fact(
        "boolean",
        "Whether it is marked to run alone, as by `only`.",
        flag=Flag("focused", ("take out the `only`", "focus the test")),
    )
    def is_focused(self) -> bool:
        return self.test.is_focused

    @fact("list of code", "The statements and calls in it that can fail it.")
    def assertions(self) -> list[Code]:
        return self._parts(self.file.language.assertions(self.node, self.file.called))
