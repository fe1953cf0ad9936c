"""YAML to nodes. Built from parser events without recursion, so that limits apply before any harm."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from socratic_gate.errors import TextError
from socratic_gate.syntax.decoding import require_unicode
from socratic_gate.syntax.nodes import (
    MAX_CHARACTERS,
    MAX_DATA_DEPTH,
    MAX_EXPANDED_NODES,
    MAX_NODES,
    Node,
    data_too_deep,
    duplicate_key,
    has_code_fence,
    pasting_hint,
    too_deep,
    too_many_nodes,
)
from socratic_gate.syntax.places import YAML_BREAKS, Source, in_yaml

if TYPE_CHECKING:
    import yaml

_STYLES = {"'": "quoted", '"': "quoted", "|": "block", ">": "block"}
_UNPRINTABLE = "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]"
_CORE_TAG = "tag:yaml.org,2002:"
_KINDS = {"!!int": "number", "!!float": "number", "!!bool": "boolean", "!!null": "null"}
_KINDS |= {"!!str": "text", "!!seq": "list", "!!map": "mapping"}
# Some builds of the parser stop at 1,000 levels. Stopping short of that gives one answer with all of them.
MAX_YAML_NESTING = 999


def read_yaml(
    text: str, *, start: int = 0, end: int | None = None, expressions: bool = False, max_nodes: int = MAX_NODES
) -> Node | None:
    """The one document in `text[start:end]`, or None if it is empty. An alias shares its anchor's node.

    With `expressions`, values may be expressions or globs: an error that comes of leaving one
    unquoted shows how to write it.
    """
    composer = _Composer(Source(text), start, end, expressions, max_nodes)
    try:
        return composer.read()
    except TextError as error:
        if expressions and composer.suspects:
            from socratic_gate.syntax.data.yaml_hints import quoting_hint

            error.hint = quoting_hint(composer.lines, composer.suspects, composer.reads) or error.hint
        raise


class _OpenCollection:
    """A list or mapping whose end has not come yet."""

    __slots__ = ("anchor", "characters_before", "count_before", "height", "key", "merges", "node")

    def __init__(self, node: Node, anchor: str | None, count_before: int, characters_before: int) -> None:
        self.node = node
        self.anchor = anchor
        self.count_before = count_before
        self.characters_before = characters_before
        self.height = 1
        # The key whose value comes next.
        self.key: Node | None = None
        # Each `<<`, with its value.
        self.merges: list[tuple[Node, Node]] = []


class _Composer:
    """Builds one document, and refuses tags, repeated keys and a second document. A data file may have those."""

    max_nesting = MAX_YAML_NESTING

    def __init__(self, source: Source, start: int, end: int | None, expressions: bool, max_nodes: int) -> None:
        self.source = source
        self.start = start
        self.text = source.text[start:end]
        self.lines = source.text.split("\n") if expressions else []
        self.expressions = expressions
        self.max_nodes = max_nodes
        self.root: Node | None = None
        # The offset that the parser's marks count from. It does not count a byte order mark.
        self.origin = start + self.text.startswith("\ufeff")
        # The offset at which the latest value ended.
        self.reached = start
        self.stack: list[_OpenCollection] = []
        # Each anchor's node, with its size, height and characters once expanded. None while it is still open.
        self.anchors: dict[str, tuple[Node, int, int, int] | None] = {}
        self.count = 0
        self.characters = 0
        self.merged_keys = 0
        # After an error: indexes of the lines where a value may lack its quotes.
        self.suspects: list[int] = []

    def read(self) -> Node | None:
        import yaml

        self._check_characters()
        parser = yaml.CBaseLoader(self.text)
        last = self.start
        try:
            while (event := parser.get_event()) is not None:
                assert event.start_mark and event.end_mark
                last, end = self.origin + event.start_mark.index, self.origin + event.end_mark.index
                if isinstance(event, yaml.ScalarEvent):
                    self._scalar(event, last, end)
                elif isinstance(event, yaml.CollectionStartEvent):
                    value: list[Node] | dict[str, Node] = {} if isinstance(event, yaml.MappingStartEvent) else []
                    self._open(event, Node.read(value, self.source, last, end))
                elif isinstance(event, yaml.CollectionEndEvent):
                    # With no bracket to close it, the event stands at whatever comes next.
                    self._close(end if end > last else self.reached)
                elif isinstance(event, yaml.AliasEvent):
                    self._alias(event.anchor or "", last, end)
                elif isinstance(event, yaml.DocumentStartEvent) and self.root is not None:
                    self._next_document(last)
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, last) from None
        except (yaml.YAMLError, ValueError, OverflowError) as error:
            # The parsers let a few mistakes through bare, such as an escape beyond Unicode.
            raise TextError(f"invalid YAML: {error}", self.source.place(last)[0]) from None
        finally:
            parser.dispose()
        return self._document()

    def _document(self) -> Node | None:
        root = self.root
        return None if root is None or (root.value == "" and root.style == "plain" and not root.tag) else root

    def _next_document(self, start: int) -> None:
        message = "a second YAML document starts here, and only one is allowed"
        raise TextError(message, *self.source.place(start), 'remove the "---", or use two files')

    def _too_deep(self, offset: int) -> TextError:
        return too_deep(*self.source.place(offset))

    def _repeat(self, mapping: Node, first: Node, key: Node) -> None:
        raise duplicate_key(first, key)

    def reads(self, snippet: str) -> bool:
        """Whether a piece of this document is sound by itself."""
        trial = _Composer(Source(snippet), 0, None, True, MAX_NODES)
        trial.anchors = dict.fromkeys(self.anchors.keys() & re.findall(r"[\w-]+", snippet), (Node("", 1, 1), 1, 0, 0))
        try:
            trial.read()
        except TextError:
            return False
        return True

    def _check_characters(self) -> None:
        try:
            require_unicode(self.text)
        except TextError as error:
            error.line += self.source.place(self.start)[0] - 1
            raise
        if found := re.search(_UNPRINTABLE, self.text):
            message = f"YAML does not allow the control character U+{ord(found[0]):04X}"
            raise TextError(message, *self.source.place(self.start + found.start()), "remove it")

    def _syntax_error(self, error: yaml.MarkedYAMLError, last: int) -> TextError:
        mark, opened = error.problem_mark, error.context_mark
        assert mark is not None
        offset = self.origin + mark.index
        if error.problem == "exceeded maximum nesting depth":
            # The parser reads ahead, so it may meet its own limit before we meet ours.
            return self._too_deep(offset)
        line, column = self.source.place(offset)
        first = self.source.place(self.origin + opened.index)[0] if opened else line
        self.suspects = [self.source.place(last)[0] - 1, first - 1, line - 1]
        message = f"invalid YAML: {error.problem}"
        if error.context:
            since = f" that starts on line {first}" if opened and opened.line != mark.line else ""
            message += f" {error.context}{since}"
        end = self.start + len(self.text.removesuffix("\n"))
        lines = self.source.text[:end].split("\n")
        near = lines[max(line - 2, 0) : line]
        if offset > end:
            line, column = self.source.place(end)
        elif lines[line - 1].lstrip(" ").startswith("\t"):
            return TextError(message, line, column, "indent with spaces, not tabs")
        if has_code_fence(near):
            self.suspects = []
        return TextError(message, line, column, pasting_hint(*near))

    def _misread(self, message: str, offset: int, hint: str = "") -> TextError:
        """An error that missing quotes could explain."""
        line, column = self.source.place(offset)
        self.suspects = [line - 1]
        return TextError(message, line, column, hint)

    def _tag(self, node: Node, tag: str) -> None:
        hint = 'remove the tag, or quote text that starts with "!"'
        raise self._misread(f'YAML tags such as "{tag[:100]}" are not allowed', node.start, hint)

    def _scalar(self, event: yaml.ScalarEvent, start: int, end: int) -> None:
        node = Node.read(event.value, self.source, start, end, _STYLES.get(event.style or "", "plain"), in_yaml)
        if event.tag is not None:
            self._tag(node, event.tag.replace(_CORE_TAG, "!!"))
        if node.style == "block":
            # The parser runs on through the blank lines after a block.
            node.end = start + len(node.written.rstrip(" " + YAML_BREAKS))
            while node.end < end and self.source.text[node.end] == " ":
                node.end += 1
        elif self.expressions and node.style == "plain":
            self._check_whole(node)
        if event.anchor:
            self.anchors[event.anchor] = (node, 1, 0, len(event.value))
        self.characters += len(event.value)
        self._attach(node, 1, 0, start, node.end)

    def _check_whole(self, node: Node) -> None:
        """Refuse an expression that YAML would silently cut in the middle of a string."""
        if '"' not in node.text and "'" not in node.text:
            return
        rest = self.source.text[node.end : node.end + 2000].partition("\n")[0].lstrip(" \t")
        if not rest.startswith(("#", ":")):
            return
        from socratic_gate.syntax.data.yaml_hints import open_quote

        if not (quote := open_quote(node.text)) or quote not in rest:
            return
        if rest.startswith("#"):
            raise self._misread('YAML reads " #" as a comment, which cuts this value short', node.start)
        raise self._misread('YAML reads ": " as the end of a key, which cuts this value in two', node.start)

    def _alias(self, name: str, start: int, end: int) -> None:
        if name not in self.anchors:
            hint = 'define the anchor first, or quote text that starts with "*"'
            raise self._misread(f'the alias "*{name}" has no anchor', start, hint)
        target = self.anchors[name]
        if target is None:
            message = f'the alias "*{name}" is recursive: it lies inside its own anchor'
            raise TextError(message, *self.source.place(start))
        node, size, height, characters = target
        if len(self.stack) + height > self.max_nesting:
            raise self._too_deep(start)
        self.characters += characters
        if self.characters > MAX_CHARACTERS:
            raise TextError(f"the values expand to over {MAX_CHARACTERS:,} characters", *node.place)
        self._attach(node, size, height, start, end)

    def _open(self, event: yaml.CollectionStartEvent, node: Node) -> None:
        if event.tag is not None:
            self._tag(node, event.tag.replace(_CORE_TAG, "!!"))
        if len(self.stack) >= self.max_nesting:
            raise self._too_deep(node.start)
        self.stack.append(_OpenCollection(node, event.anchor, self.count, self.characters))
        if event.anchor:
            self.anchors[event.anchor] = None

    def _close(self, end: int) -> None:
        done = self.stack.pop()
        node = done.node
        node.end = end
        if done.merges:
            self._merge(node, done.merges)
        if done.anchor:
            size, characters = self.count - done.count_before + 1, self.characters - done.characters_before
            self.anchors[done.anchor] = (node, size, done.height, characters)
        self._attach(node, 1, done.height, node.start, end)

    def _attach(self, node: Node, uncounted: int, height: int, start: int, end: int) -> None:
        """`start` and `end` are those of the node, or of the alias that stands for it."""
        self.reached = end
        if not self.stack:
            self.root = node
        else:
            parent = self.stack[-1]
            items = parent.node.value
            if isinstance(items, list):
                items.append(node)
            elif isinstance(items, dict) and parent.key is not None:
                if _is_merge(parent.key):
                    parent.merges.append((parent.key, node))
                else:
                    items.setdefault(parent.key.text, node)
                parent.key = None
            else:
                is_alias = node.start != start
                self._key(parent, Node.read(node.value, self.source, start, end, node.style) if is_alias else node)
                return
            if height >= parent.height:
                parent.height = height + 1
        self.count += uncounted
        if self.count > self.max_nodes:
            hint = "an alias counts as all that it stands for" if self.anchors else ""
            raise too_many_nodes(self.max_nodes, *self.source.place(start), hint)

    def _key(self, parent: _OpenCollection, key: Node) -> None:
        name, keys = key.value, parent.node.key_nodes
        if not isinstance(name, str):
            raise self._misread("a key must be text, not a list or a mapping", key.start)
        first = key
        if not _is_merge(key):
            first = keys.setdefault(name, key)
        elif parent.merges:
            first = parent.merges[0][0]
        if first is not key:
            self._repeat(parent.node, first, key)
        parent.key = key

    def _merge(self, node: Node, merges: list[tuple[Node, Node]]) -> None:
        """Add the keys that `<<` brings. The mapping's own win, then those of the earlier mapping in a list."""
        own = node.value
        assert isinstance(own, dict)
        values: dict[str, Node] = {}
        keys: dict[str, Node] = {}
        for merge_key, merged in merges:
            for name, source in self._sources(merge_key, merged).items():
                assert isinstance(source.value, dict)
                value, key = source.value[name], source.key_nodes[name]
                keys.setdefault(name, key)
                # Parsers disagree on which of two `<<` wins, so a key that both bring counts as given twice.
                repeat = source.repeats.get(name) if values.setdefault(name, value) is value else key
                if repeat and name not in own:
                    node.repeats[name] = repeat
        node.value, node.key_nodes = values | own, keys | node.key_nodes

    def _sources(self, merge_key: Node, merged: Node) -> dict[str, Node]:
        """For each key that one `<<` brings, the mapping that it comes from."""
        sources: dict[str, Node] = {}
        for source in merged.value if isinstance(merged.value, list) else [merged]:
            if not isinstance(source.value, dict):
                raise TextError('"<<" merges a mapping or a list of mappings', *merge_key.place)
            # Merges nested in merges copy the same keys at each level, so copies have a count too.
            self.merged_keys += len(source.value)
            if self.merged_keys > self.max_nodes:
                raise too_many_nodes(self.max_nodes, *merge_key.place, "a merge counts as all that it brings")
            for name in source.value:
                sources.setdefault(name, source)
        return sources


def _is_merge(key: Node) -> bool:
    return key.value == "<<" and key.style == "plain"


def read_yaml_stream(text: str, start: int = 0, end: int | None = None) -> list[Node]:
    """The documents in `text[start:end]` that are not empty."""
    composer = _StreamComposer(text, start, end)
    last = composer.read()
    return [*composer.earlier, last] if last else composer.earlier


class _StreamComposer(_Composer):
    """For a data file, which may have many documents, tags and repeated keys."""

    max_nesting = MAX_DATA_DEPTH

    def __init__(self, text: str, start: int, end: int | None) -> None:
        # Only aliases can make more nodes than there are characters.
        super().__init__(Source(text), start, end, False, max(MAX_EXPANDED_NODES, len(text)))
        self.earlier: list[Node] = []

    def _too_deep(self, offset: int) -> TextError:
        return data_too_deep(*self.source.place(offset))

    def _next_document(self, start: int) -> None:
        if document := self._document():
            self.earlier.append(document)
        self.root, self.anchors = None, {}

    def _tag(self, node: Node, tag: str) -> None:
        node.tag = tag
        if isinstance(node.value, str):
            if _KINDS.get(tag, "text") != "text" or tag == "!!merge":
                node.style = "plain"
            elif node.style == "plain":
                node.style = "bare"
        if node.kind != _KINDS.get(tag, node.kind):
            raise TextError(f"this value does not fit its tag, {tag}", *node.place, "remove the tag")

    def _repeat(self, mapping: Node, first: Node, key: Node) -> None:
        if not _is_merge(key):
            mapping.repeats.setdefault(key.text, key)
