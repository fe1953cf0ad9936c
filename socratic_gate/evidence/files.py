"""A changed file, as a rule sees it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, TypeVar

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.facts import Excerpt, Facts, Flag, excerpt, fact
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.objects import Entry
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.reads import Reads
from socratic_gate.structs import lazy
from socratic_gate.syntax.decoding import is_binary, split_lines
from socratic_gate.syntax.formats import is_all_prose

if TYPE_CHECKING:
    from socratic_gate.evidence.code.outline import Outline
    from socratic_gate.evidence.data.content import ParsedData
    from socratic_gate.evidence.page_parts import CodeBlock, Heading, Link
    from socratic_gate.evidence.pages import MarkupPage
    from socratic_gate.syntax.markup.dialects import Dialect

T = TypeVar("T")

_CONTENT = Reads(content=True)
_OLD = Reads(old_version=True)
# The attributes that say which file this is, as opposed to what has been read from it.
_IDENTIFYING = ("library", "delta", "moved", "document_type", "dialect", "_is_new_here")


class File(Facts):
    _is_new_here = False

    def __init__(
        self, library: Library, delta: Delta, type: DocumentType | None = None, moved: Delta | None = None
    ) -> None:
        """`moved` is given for one half of a rename: the file as added at its new path, or as deleted at its old."""
        self.library = library
        self.delta = delta
        self.moved = moved
        if type:
            self.document_type = type

    @classmethod
    def unchanged(cls, library: Library, path: str, entry: Entry | None, type: DocumentType | None = None) -> File:
        return cls(library, Delta(path, entry, path, entry), type)

    def moved_in(self) -> File:
        """A renamed file as a rule for its new path sees it: with all its lines added."""
        file = File(self.library, self.delta, self.document_type)
        file._is_new_here = True
        return file

    def with_entry(self, entry: Entry | None) -> File:
        """The same file, had it other content."""
        file = File(self.library, self.delta._replace(new=entry), self.document_type, self.moved)
        file._is_new_here = self._is_new_here
        return file

    def read_as(self, dialect: Dialect) -> File:
        file = self.with_entry(self.delta.new)
        file.dialect, file.doc = dialect, self.doc
        return file

    def label(self) -> str:
        return self.delta.path

    def forget(self) -> None:
        """Let go of all that was read, so that memory does not grow with the number of files."""
        known = self.__dict__
        self.__dict__ = {name: known[name] for name in _IDENTIFYING if name in known}

    @lazy
    def document_type(self) -> DocumentType | None:
        return self.library.type_of(self.delta.path, self.delta.new or self.delta.old)

    @lazy
    def dialect(self) -> Dialect:
        from socratic_gate.syntax.markup.dialects import COMMONMARK

        return COMMONMARK

    @lazy
    def doc(self) -> Document:
        return Document(self.library.objects, self.document_type, self.delta.path, self.delta.new)

    @lazy
    def old(self) -> Document:
        return Document(self.library.objects, self.document_type, self.delta.old_path, self.delta.old, True)

    @fact("text", "The path from the repository root, or from the folder whose policy it is.")
    def path(self) -> str:
        return self.delta.path

    @fact("text", "The last part of the path.")
    def name(self) -> str:
        return self.delta.path.rpartition("/")[2]

    @fact("text", "The name without its last suffix.")
    def stem(self) -> str:
        return self.name.rpartition(".")[0] or self.name

    @fact("text", "The folder, with no slash at the end; empty at the root.")
    def dir(self) -> str:
        return self.delta.path.rpartition("/")[0]

    @fact("text", "`added`, `modified`, `deleted` or `renamed`; `unchanged` for a file checked as it stands.")
    def status(self) -> str:
        path, new, old_path, old = self.delta
        if old is None or new is None:
            return "added" if old is None else "deleted"
        return "renamed" if path != old_path else "unchanged" if old == new else "modified"

    @fact("text", "The path of the old version. Absent for a new file.", _OLD)
    def old_path(self) -> str:
        if self.delta.old is None:
            raise Unknown("absent", f"{self.path} is new, so it has no old path")
        return self.delta.old_path

    @fact("number", "The size in bytes; 0 if deleted.")
    def size(self) -> int:
        return self.library.objects.size(self.path, self.delta.new)

    @fact("number", "The size of the old version in bytes; 0 for a new file.", _OLD)
    def old_size(self) -> int:
        return self.library.objects.size(self.delta.old_path, self.delta.old)

    @fact("text", "Git's mode: `100644`, `100755`, `120000` (a link) or `160000` (a submodule).")
    def mode(self) -> str:
        entry = self.delta.new or self.delta.old
        assert entry is not None
        return entry[0]

    @fact(
        "boolean",
        "Whether the content is binary, by git's own test.",
        _CONTENT,
        flag=Flag("binary", ("leave this binary file out of the change", "make this a binary file")),
    )
    def is_binary(self) -> bool:
        return is_binary(self.library.objects.content(self.path, self.delta.new))

    @fact("text", "The content, with no BOM and LF line ends; empty if deleted.", _CONTENT)
    def text(self) -> Excerpt:
        return self.doc.text

    @fact("text", "The content of the old version; empty for a new file.", _CONTENT | _OLD)
    def old_text(self) -> Excerpt:
        return self.old.text

    @fact("number", "How many lines it has.", _CONTENT)
    def line_count(self) -> int:
        return self.text.count("\n") + (self.text[-1:] not in ("", "\n"))

    @fact("any", "The content as [data](data.md), in the format that the name shows. Absent if deleted.", _CONTENT)
    def data(self) -> object:
        return _content_of(self.doc).only_document("use file.docs")

    @fact("list of any", "The top-level values of a data file, such as YAML's documents.", _CONTENT)
    def docs(self) -> list[object]:
        return _content_of(self.doc).documents

    @fact("any", "The data of the old version. Absent for a new file.", _CONTENT | _OLD)
    def old_data(self) -> object:
        return _content_of(self.old).only_document("use file.old_docs")

    @fact("list of any", "The top-level values of the old version. Absent for a new file.", _CONTENT | _OLD)
    def old_docs(self) -> list[object]:
        return _content_of(self.old).documents

    @fact("outline", "Its [outline](code.md#outlines), as source code.", _CONTENT)
    def code(self) -> Outline:
        return _outline_of(self.doc)

    @fact("outline", "The outline of the old version. Its lists are empty for a new file.", _CONTENT | _OLD)
    def old_code(self) -> Outline:
        return _outline_of(self.old)

    @fact("list of line", "The lines that the change adds.", _CONTENT | _OLD)
    def added_lines(self) -> list[Excerpt]:
        return self._changed_lines[1]

    @fact("list of line", "The lines that the change removes.", _CONTENT | _OLD)
    def removed_lines(self) -> list[Excerpt]:
        return self._changed_lines[0]

    @fact("text", "The document type. For a `vsm` document, the type in its header.", depends_on_type=True)
    def type(self) -> str:
        declared = self.document_type
        if (declared and declared.format == "vsm") or self.path.lower().endswith(".vsm"):
            document = self.doc if self.delta.new else self.old
            if document.header.kind:
                return document.header.kind
        if declared is None:
            raise Unknown("absent", f"{self.path} is of no document type")
        return declared.name

    @fact("text", "The text after the header.", _CONTENT, depends_on_type=True)
    def body(self) -> Excerpt:
        return self.doc.body

    @fact(
        "list of line", "The titles of the headings, in Markdown or reStructuredText.", _CONTENT, depends_on_type=True
    )
    def sections(self) -> list[Excerpt]:
        from socratic_gate.evidence.pages import placed

        origin = excerpt("", self.path)
        return [placed(title, origin) for title in self._once_for_content("titles", lambda: self._page.titles())]

    @fact(
        "list of link",
        "The targets of the links and images. In a path, `%20` is read as a space.",
        _CONTENT,
        depends_on_type=True,
    )
    def links(self) -> list[Link]:
        return self._page.links()

    @fact(
        "list of link", "The `href`, `src` and `srcset` of the HTML tags in Markdown.", _CONTENT, depends_on_type=True
    )
    def html_links(self) -> list[Link]:
        return self._page.html_links()

    @fact("list of heading", "The headings, in Markdown or reStructuredText.", _CONTENT, depends_on_type=True)
    def headings(self) -> list[Heading]:
        return self._page.headings()

    @fact("list of code block", "The fenced and indented blocks of code.", _CONTENT, depends_on_type=True)
    def code_blocks(self) -> list[CodeBlock]:
        return self._page.code_blocks()

    @fact("list of line", "GitHub's slug for each heading, and the ids in HTML tags.", _CONTENT, depends_on_type=True)
    def anchors(self) -> list[Excerpt]:
        return self._page.anchors()

    @fact(
        "list of text",
        "What may follow `#` in a link to it, in lower case: its `anchors`, and each `{#name}` that names a heading.",
        _CONTENT,
        depends_on_type=True,
    )
    def fragments(self) -> list[str]:
        from socratic_gate.syntax.markup.dialects import named_anchors

        def names() -> list[str]:
            # Where nothing says who publishes a page, any generator may.
            has_own_ids = self.dialect.attributes or not self.dialect.is_site
            found = [*map(str, self.anchors), *(named_anchors(self.text) if has_own_ids else ())]
            return found if self.dialect.is_site else [name.lower().removeprefix("user-content-") for name in found]

        # Many pages may link into one.
        return self._once_for_content(("fragments", self.dialect), names)

    @fact(
        "text",
        "The text with spaces in place of the header, code, comments, HTML tags and URLs.",
        _CONTENT,
        depends_on_type=True,
    )
    def prose(self) -> Excerpt:
        return self._page.prose(self.text)

    def _once_for_content(self, what: Hashable, work_out: Callable[[], T]) -> T:
        # Not by the type's name: the policies of one run share this, and two may give a name different formats.
        read_as = self.document_type is None, self.doc.format
        return self.library.objects.memo.once((what, self.doc.cache_key, read_as), work_out)

    @property
    def _page(self) -> MarkupPage:
        from socratic_gate.evidence.pages import MarkupPage

        return MarkupPage(self.path, self._markup(), self.dialect)

    def _markup(self) -> Excerpt:
        # An inline header is itself prose: its Status heading is a section.
        if self.document_type is None and is_all_prose(self.path, self.text):
            return self.text
        header = self.doc.header
        if header.format != "inline":
            return self.body
        if header.body_line == 1:
            return self.text
        return self.text.at("\n".join(self.text.split("\n")[header.body_line - 1 :]), header.body_line)

    @lazy
    def _changed_lines(self) -> tuple[list[Excerpt], list[Excerpt]]:
        from socratic_gate.syntax.linediff import changed_lines

        if self._is_new_here:
            return [], self.text.lines()
        if self.delta.new and self.delta.old and self.delta.new[1] == self.delta.old[1]:
            return [], []
        old, new = split_lines(self.old_text), split_lines(self.text)
        removed, added = changed_lines(old, new)
        return [self.old_text.at(old[n], n + 1) for n in removed], [self.text.at(new[n], n + 1) for n in added]


def _outline_of(version: Document) -> Outline:
    from socratic_gate.evidence.code.outline import Outline
    from socratic_gate.evidence.code.reading import code_file

    file = code_file(version)
    return file.memo.once(Outline, lambda: Outline(file))


def _content_of(version: Document) -> ParsedData:
    from socratic_gate.evidence.data.content import content_of

    return content_of(version)
