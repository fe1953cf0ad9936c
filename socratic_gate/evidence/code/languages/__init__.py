"""What is known of a language. Each that has outlines is one module here, with a subclass of `Language`."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from itertools import takewhile
from typing import TYPE_CHECKING, ClassVar

from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import NamedTuple, lazy
from socratic_gate.syntax.code.parsing import language_of

if TYPE_CHECKING:
    from socratic_gate.evidence.git.objects import Snapshot
    from socratic_gate.syntax.code.tree import CodeNode

# For each of ast-grep's languages that has outlines: its module, and the class there.
OUTLINED = {
    "python": "python.Python",
    "javascript": "javascript.JavaScript",
    "typescript": "javascript.TypeScript",
    "tsx": "javascript.TypeScript",
    "go": "go.Go",
    "rust": "rust.Rust",
    "java": "java.Java",
}


class ImportedName(NamedTuple):
    statement: CodeNode
    module: str
    # Empty for the whole module, or "*".
    name: str = ""
    alias: str = ""
    is_type_only: bool = False


class CallParts(NamedTuple):
    # The names between the dots, as they are written. The first is empty if the receiver is worked out.
    names: Sequence[str]
    arguments: Sequence[CodeNode] = ()
    keywords: Sequence[tuple[str, CodeNode]] = ()
    # Whether the first name is surely a variable, whatever the file imports.
    is_on_variable: bool = False


class DeclaredName(NamedTuple):
    """A parameter, or a field of a class."""

    node: CodeNode
    name: CodeNode | None
    type: CodeNode | None = None
    default: CodeNode | None = None
    is_keyword_only: bool = False


class FoundTest(NamedTuple):
    node: CodeNode
    # Those of the groups around it, and then its own.
    names: Sequence[str]
    is_skipped: bool = False
    is_focused: bool = False
    # False if its runner would not find it by the usual names.
    is_collected: bool = True


class Language:
    """As it stands, this is what is known of every language."""

    # The kinds of node, each of which the grammar must have. A function may have no name.
    function_kinds: ClassVar[Sequence[str]] = ()
    class_kinds: ClassVar[Sequence[str]] = ()
    call_kinds: ClassVar[Sequence[str]] = ()
    # What may be a dotted name, or a part of one.
    name_kinds: ClassVar[Sequence[str]] = ()
    # What gives a variable a value, with the fields that hold the two. An empty field stands for the first part.
    assignments: ClassVar[Mapping[str, tuple[str, str]]] = {}
    # What makes a new variable, with the field that holds it; and what hands a value out of a function.
    declarations: ClassVar[Mapping[str, str]] = {}
    return_kinds: ClassVar[Sequence[str]] = ("return_statement",)
    # The names that need no import, and that a file may yet use for something of its own.
    builtins: ClassVar[Collection[str]] = ()
    string_kinds: ClassVar[Sequence[str]] = ()
    comment_kinds: ClassVar[Sequence[str]] = ()
    # What stands before a definition as its sibling, and is a part of it.
    leading_kinds: ClassVar[Sequence[str]] = ()
    # Besides a function, what keeps an import to itself.
    scope_kinds: ClassVar[Sequence[str]] = ()
    # How a comment starts if it documents the definition below it.
    doc_mark: ClassVar[str] = r"/\*\*(?!/)"
    # Searched for in a path.
    test_files: ClassVar[str] = r"(^|/)([Tt]ests?|spec|__tests__)/|[._-](test|spec)\.\w+$|(Tests?|Spec)\.\w+$"
    # Searched for in the text of any other file, which has no tests without it.
    test_sign: ClassVar[str] = ""
    # What may skip a test, on a condition or not; and how a statement starts that may do so for its whole file.
    skip_marks: ClassVar[str] = "(?!)"
    file_skip: ClassVar[str] = "(?!)"

    @lazy
    def definition_kinds(self) -> Sequence[str]:
        return (*self.function_kinds, *self.class_kinds)

    def imports(self, root: CodeNode) -> Iterator[ImportedName]:
        raise NotImplementedError

    def bound_by(self, imported: ImportedName) -> dict[str, str]:
        """The names that an import gives its file, or "*" for many, and the dotted name that each stands for."""
        raise NotImplementedError

    def is_built_in(self, name: str, use: CodeNode) -> bool:
        """Such a name is not taken to come from a `*` import."""
        return name in self.builtins

    def path_of(self, module: str, name: str, path: str, files: Snapshot) -> str:
        """The file that an import in `path` leads to, or "" for an outside package. Raises Unknown if in doubt."""
        reason = f"imports in {language_of(path)} are not followed to a file"
        raise Unknown("unreadable", reason, None, "ask about the import's .module and .name, and not its .path")

    def call(self, node: CodeNode) -> CallParts:
        raise NotImplementedError

    def dotted(self, node: CodeNode) -> CallParts:
        """The names in an expression such as `a.b.c`, as if it were called; or an annotation's, with its arguments."""
        raise NotImplementedError

    def is_key(self, name: CodeNode) -> bool:
        """Whether it only says what a value is for, though the grammar has it as any other name."""
        return False

    def name(self, definition: CodeNode) -> CodeNode | None:
        return definition.field("name")

    def is_in_scope(self, definition: CodeNode, holder: CodeNode) -> bool:
        """Whether the rest of the function, class or file that holds it can call it by its bare name."""
        return holder.kind not in self.class_kinds

    def owners(self, definition: CodeNode) -> list[str]:
        """The names that come before its own in its full name."""
        names = (self.name(each) for each in definition.ancestors() if each.kind in self.definition_kinds)
        return [name.text for name in names if name][::-1]

    def parameters(self, function: CodeNode) -> Iterable[DeclaredName]:
        raise NotImplementedError

    def returns(self, function: CodeNode) -> CodeNode | None:
        return function.field("return_type")

    def bases(self, definition: CodeNode) -> Iterable[CodeNode]:
        raise NotImplementedError

    def fields(self, definition: CodeNode) -> Iterable[DeclaredName]:
        raise NotImplementedError

    def decorators(self, node: CodeNode) -> Iterable[CodeNode]:
        """Of a definition, or of the node of a field. Each is shown without any `@` that it starts with."""
        return ()

    def doc(self, definition: CodeNode) -> str:
        """The nearest block comment, or else all the line comments."""
        found = [each.text for each in self.preamble(definition) if re.match(self.doc_mark, each.text)]
        return unmarked(found[-1:] if found and found[-1].startswith("/*") else found)

    def preamble(self, node: CodeNode) -> list[CodeNode]:
        """The comments and the `leading_kinds` just before a node, in source order."""
        return list(takewhile(lambda each: each.is_comment or each.kind in self.leading_kinds, node.before()))[::-1]

    def is_public(self, definition: CodeNode) -> bool:
        """By itself. What it is nested in is asked too."""
        raise NotImplementedError

    def tests(self, root: CodeNode, path: str) -> Iterator[FoundTest]:
        raise NotImplementedError

    def assertions(self, test: CodeNode, called: Callable[[CodeNode], str]) -> Iterable[CodeNode]:
        """`called` gives the name of a call, through the file's imports."""
        raise NotImplementedError

    def holds_tests(self, node: CodeNode) -> bool:
        """Whether all under this node is test code, in a file that is not."""
        return False

    def string_value(self, node: CodeNode) -> str | None:
        """None for anything but a string literal. What is filled in at run time stays as it is written."""
        quoted = node.quoted
        if quoted is None:
            return None
        is_raw = "raw" in node.kind or "r" in quoted[0].lower() or "@" in quoted[0]
        return quoted[1] if is_raw else unescaped(quoted[1])


@cache
def language_named(name: str) -> Language:
    if name not in OUTLINED:
        return Language()
    module, _, kind = OUTLINED[name].partition(".")
    language: Language = getattr(import_module(f"{__name__}.{module}"), kind)()
    return language


_ESCAPE = r"(?s)\\(?:u\{([0-9a-fA-F]{1,6})\}|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|([0-7]{1,3})|(.))"
_ESCAPED = dict(zip("abfnrtv\\'\"", "\a\b\f\n\r\t\v\\'\"", strict=True)) | {"\n": ""}


def unescaped(text: str) -> str:
    """By the escapes that C's descendants share."""

    def letter(found: re.Match[str]) -> str:
        if found[6]:
            return _ESCAPED.get(found[6], found[0])
        return chr(min(int(found[found.lastindex or 0], 8 if found[5] else 16), 0x10FFFF))

    return re.sub(_ESCAPE, letter, text) if "\\" in text else text


def unmarked(comments: Iterable[str]) -> str:
    """The text of some comments."""
    marks = {"//": r"^//[/!]? ?", "/*": r"(?m)\A/\*+!? ?|\*+/\Z|^[ \t]*\*(?!/) ?"}
    lines = (line for each in comments for line in re.sub(marks[each[:2]], "", each.rstrip()).split("\n"))
    return "\n".join(map(str.rstrip, lines)).strip()


def leads_nowhere(module: str) -> Unknown:
    return Unknown("invalid", f"the import of {module} leads to no file", None, "mend the import")


def names_in(node: CodeNode | None, accesses: Mapping[str, tuple[str, str]], plain: Sequence[str]) -> list[str]:
    """The names of `a.b.c`, for `CallParts`. `accesses` gives the fields of the owner and the member, by kind."""
    names: list[str] = []
    while node and node.kind in accesses:
        owner, member = accesses[node.kind]
        names.append(node.text_of(member))
        node = node.field(owner)
    return [node.text, *names[::-1]] if node and node.kind in plain else ["", *names[:1]]
