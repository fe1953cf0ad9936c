"""One version of a document."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from socratic_gate.evidence.documents.types import BadValue, DocumentType, Field
from socratic_gate.evidence.facts import WORDS_FOR_NO, Excerpt, WordForNo, excerpt
from socratic_gate.evidence.git.objects import LINK, Entry, Objects, Snapshot
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy
from socratic_gate.syntax.decoding import decode, mixes_encodings
from socratic_gate.syntax.formats import body_of, is_all_prose, read_fields, read_header
from socratic_gate.syntax.formats.header import FieldText, FieldTexts, Header, HeaderMistake, no_header
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Source

if TYPE_CHECKING:
    from socratic_gate.evidence.documents.items import Items


class FieldMapping(dict[str, object]):
    """A mapping inside a field. A key that a rule works out must match one of its keys exactly."""


class Document:
    """One version of a file, seen as fields and a body. `entry` is None on the side where it does not exist."""

    def __init__(
        self, objects: Objects, type: DocumentType | None, path: str, entry: Entry | None, is_old: bool = False
    ) -> None:
        self.objects = objects
        self.type = type
        self.path = path
        self.entry = entry
        self.is_old = is_old
        self._values: dict[str, object] = {}
        self._derived: dict[str, FieldText | None] = {}

    @staticmethod
    def untyped(files: Snapshot, path: str) -> Document:
        """Any file of a snapshot, for its text or its data. It is empty if there is no such file."""
        return Document(files.objects, None, path, files.file(path))

    @lazy
    def cache_key(self) -> str:
        """Names all that a header depends on: the content, the suffix that hints at its format, and being a link."""
        if self.entry is None:
            return ""
        mode, oid = self.entry
        return oid + ("@" if mode == LINK else self.path[self.path.rfind(".") :])

    def _content(self) -> bytes:
        content = self.objects.content(self.path, self.entry)
        if mixes_encodings(content):
            reason = f"{self.path} is partly in UTF-16 and partly not, so it cannot be read whole"
            raise Unknown("unreadable", reason, (self.path, ""), "save the file as UTF-8")
        return content

    @lazy
    def text(self) -> Excerpt:
        content = self._content()
        text = excerpt(decode(content), self.path, is_old=self.is_old)
        text.is_whole, text.stored = True, content if b"\r" in content else b""
        return text

    @lazy
    def header(self) -> Header:
        if self.entry is None:
            return no_header()
        if self.entry[0] == LINK and self.type:
            return no_header(HeaderMistake("it is a symbolic link, not a document"))
        key = self.cache_key, self.format
        return self.objects.memo.once(key, lambda: read_header(self.path, decode(self._content()), self.format))

    @lazy
    def written(self) -> FieldTexts:
        """The header's fields, even if it is broken, with those that the type finds in the path or the text."""
        fields = self.header.fields
        for field in self.type.derived if self.type and self.entry else ():
            if (found := self._derive(field)) is not None:
                fields = {**fields, field.key: found}
        return fields

    def _derive(self, field: Field) -> FieldText | None:
        """What stands in place of the header's own value, if anything does."""
        if field.key not in self._derived:
            self._derived[field.key] = self._find(field)
        return self._derived[field.key]

    def _find(self, field: Field) -> FieldText | None:
        given = self.header.fields.get(field.key)
        if field.from_status and (links := self._links(field, _unplaced(self.header.fields))) is not None:
            return [link.text for link in links] or ""
        if _is_empty(given):
            return field.found_in(self.path, lambda: self.text)
        # A section may have the field's name by chance, so a value from the path comes first.
        return field.found_in(self.path, lambda: "") if field.key in self.header.prose and field.from_path else None

    def _links(self, field: Field, node_of: Callable[[str], Node | None]) -> list[Node] | None:
        from socratic_gate.evidence.documents.links import links_of

        return links_of(field, self.header, node_of, self.path, lambda: self.text)

    @property
    def format(self) -> str | None:
        """As its type names it. None if it is to be guessed."""
        return self.type.format if self.type else None

    def field(self, key: str) -> Field | None:
        """How its type declares a field, if it does."""
        return self.type.fields.get(key) if self.type else None

    def knows_header(self) -> bool:
        return "header" in self.__dict__ or self.objects.memo.recall((self.cache_key, self.format)) is not None

    @lazy
    def error(self) -> HeaderMistake | None:
        """Why the document cannot be read."""
        header = self.header
        if header.format == "none" and not header.error and self.entry and self.type and self.type.needs_header:
            hint = 'start the file with its fields, between two lines of ---, or as "Name: value" lines under the title'
            return HeaderMistake("it has no header", hint=hint)
        return header.error

    @property
    def unread(self) -> str:
        """The text of a broken header, or the whole file if that cannot be told from the rest."""
        header = self.header
        if not header.error or (header.format == "front-matter" and is_all_prose(self.path, self.text)):
            # A header that is plainly missing hides nothing.
            return ""
        lines = self.text.split("\n")
        return "\n".join(lines[: header.body_line - 1] if header.body_line > 1 and header.format != "inline" else lines)

    @lazy
    def fields(self) -> FieldTexts:
        """Each field's text, by key."""
        if self.error:
            version = "the old version of " if self.is_old else ""
            reason = f"{version}{self.path} cannot be read: {self.error.message}"
            raise Unknown("invalid", reason, (self.path, ""), "mend the header", unread=self.unread)
        return self.written

    @lazy
    def names(self) -> dict[str, str]:
        """The name of each of `fields` as it was written, by key."""
        names = self.header.names
        if self.fields is self.header.fields or not self.type:
            return names
        return {key: self.type.fields[key].name if self._is_derived(key) else names[key] for key in self.fields}

    @lazy
    def body(self) -> Excerpt:
        header, text = self.header, self.text
        movable = [self.type.lifecycle.key] if self.type and self.type.lifecycle else []
        body = text.at(body_of(self.path, text, header, movable), max(header.body_line, 1))
        body.is_whole = True
        return body

    def has(self, key: str) -> bool:
        written = self.fields.get(key)
        if _is_empty(written):
            return False
        field = self.field(key)
        return not (field and field.is_list and field.has_no_items(written))

    def value(self, key: str, name: str) -> object:
        if key in self._values:
            return self._values[key]
        written = self.fields.get(key)
        # An empty list counts as missing for `has` and `required`, but can still be counted and looped over.
        if written is None or (_is_empty(written) and written != []):
            raise self._absent(key, name)
        value: object = written
        field = self.field(key)
        if field and not (field.takes_text_as_is and isinstance(value, str) and value == value.strip()):
            try:
                value = field.value(value)
            except BadValue as bad:
                if value == []:
                    raise self._absent(key, name) from None
                reason = f"{field.name} in {self.path} cannot be used: {bad.reason}"
                raise Unknown("invalid", reason, (self.path, key), f"correct {field.name}") from None
        self._values[key] = value = _for_rules(value)
        return value

    def salvage(self, field: Field) -> object:
        """The field's value even if the header around it is broken, or None."""
        # An id is asked of every document, so the other fields are not worked out for it.
        derived = self._derive(field) if self.entry else None
        written = self.header.fields.get(field.key) if derived is None else derived
        if written is None or _is_empty(written):
            return None
        try:
            return field.value(written)
        except BadValue:
            return None

    @lazy
    def identity(self) -> str | None:
        field = self.type.id if self.type else None
        value = self.salvage(field) if field else None
        return None if field is None or value is None else field.key_of(value)

    @lazy
    def source(self) -> Source:
        return Source(self.text)

    @lazy
    def root(self) -> Node:
        """The fields with their types and places. The header has neither, so this reads the file again."""
        return read_fields(self.path, str(self.text), self.format).root

    def node(self, key: str, item: int | None = None) -> Node | None:
        """A field as it is written, or the item of it with this index. None if missing, or taken from the path."""
        if item is not None:
            items = self._items_of(key)
            return items.written(item) if items else None
        if self.type and self._is_derived(key):
            field = self.type.fields[key]
            links = self._links(field, self._header_node) if field.from_status else None
            if links is None:
                return field.node_in(self.path, self.source)
            if links:
                return Node.read(links, self.source, links[0].start, links[-1].end)
        return self._header_node(key)

    def _header_node(self, key: str) -> Node | None:
        name = self.header.names.get(key)
        return self.root.value[name] if name is not None and isinstance(self.root.value, dict) else None

    def _items_of(self, key: str) -> Items | None:
        from socratic_gate.evidence.documents.items import Items

        if key not in self._items:
            node = self.node(key)
            self._items[key] = None if node is None else Items(node, self.field(key))
        return self._items[key]

    @lazy
    def _items(self) -> dict[str, Items | None]:
        return {}

    def place(self, key: str, item: int | None = None) -> Excerpt | None:
        """Where a field is written, or the item of it with this index. None if there is no such field."""
        # A check's faults are listed several times over: to decide, to explain, and to mend.
        if (key, item) not in self._places:
            self._places[key, item] = self._place(key, item) if key in self.written else None
        return self._places[key, item]

    @lazy
    def _places(self) -> dict[tuple[str, int | None], Excerpt | None]:
        return {}

    def _place(self, key: str, item: int | None) -> Excerpt:
        if item is not None and (items := self._items_of(key)) and (found := items.kept(item)):
            return self.text.traced(found.text, found.trace) if found.text else self._first_line(found)
        node = self.node(key)
        if node is None or self.written[key] == "":
            return self.text.at("", *(node.place if node else (1, 1)))
        return self._first_line(node)

    def name_place(self, key: str) -> Excerpt | None:
        """Where a field's name is written."""
        if self._is_derived(key):
            return self.place(key)
        name = self.root.key_nodes[self.header.names[key]]
        return self.text.traced(name.text, name.trace)

    def _first_line(self, node: Node) -> Excerpt:
        return self.text.at(node.written.partition("\n")[0].rstrip(), *node.place)

    def _is_derived(self, key: str) -> bool:
        return self.written.get(key) is not self.header.fields.get(key)

    def _absent(self, key: str, name: str) -> Unknown:
        if self.entry is None:
            state = "new, so it had" if self.is_old else "deleted, so it has"
            return Unknown("absent", f"{self.path} is {state} no {name}", None, "" if self.is_old else "restore it")
        if self.is_old:
            return Unknown("absent", f"the old version of {self.path} has no {name}")
        return Unknown("absent", f"{self.path} has no {name}", (self.path, key), f"add {name} to {self.path}")


def _unplaced(fields: FieldTexts) -> Callable[[str], Node | None]:
    """Nodes without places, which a passing check does not need."""

    def node(value: FieldText) -> Node:
        if isinstance(value, dict):
            return Node({}, 1, 1)
        return Node(value if isinstance(value, str) else list(map(node, value)), 1, 1, "bare")

    return lambda key: node(fields[key]) if key in fields else None


def _for_rules(value: object) -> object:
    """With the types by which the language tells a field's text and mappings from others."""
    if isinstance(value, str):
        return WordForNo(value) if len(value) < 6 and value.lower() in WORDS_FOR_NO else value
    if isinstance(value, dict):
        return FieldMapping((key, _for_rules(item)) for key, item in value.items())
    return list(map(_for_rules, value)) if isinstance(value, list) else value


def _is_empty(raw: FieldText | None) -> bool:
    return not raw or (isinstance(raw, str) and raw.isspace())
