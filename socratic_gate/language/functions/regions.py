"""The functions that give the marked regions of a file."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from socratic_gate.evidence.facts import Excerpt, Region, as_kind
from socratic_gate.evidence.files import File
from socratic_gate.evidence.scope import Scope
from socratic_gate.language.functions import Wording, function
from socratic_gate.language.values import as_file
from socratic_gate.reads import Reads
from socratic_gate.syntax.places import Source, trimmed
from socratic_gate.syntax.regex import compile_regex
from socratic_gate.syntax.regions import MarkedRegion, MarkedText, altered

_PAGES = (".md", ".markdown", ".mdx", ".rst")


@function(
    "regions(file: any, opening: regex, closing: regex, name?: text) -> list of region",
    "The stretches of a file between two markers, which nest as brackets do, or only those with this name. "
    "A marker with no partner gives one too. Code blocks in Markdown and reStructuredText hold no markers.",
    reads=Reads(content=True),
    wording=Wording(
        says=("{values[0]} has no marked region {values[3]}", "{values[0]} has a marked region {values[3]}"),
        noun="the marked regions of {0}",
        general=("{0} has no such marked region", "{0} has such a marked region"),
        general_noun="the marked regions of {0}",
    ),
)
def _regions(scope: Scope, given: object, opening: str, closing: str, name: str | None = None) -> list[Region]:
    file = as_file(given)

    def find() -> list[Region]:
        source = Source(file.text)
        return [_region(file.text, source, each) for each in _marked(file.text, opening, closing).stretches]

    return _named(file, ("regions", file.path, file.delta.new, opening, closing), find, name)


@function(
    "changed_regions(file: any, opening: regex, closing: regex, name?: text) -> list of region",
    "The `regions` whose content the change alters. One whose markers it removes or rewrites is given as it was, too.",
    reads=Reads(content=True, old_version=True),
    wording=Wording(
        says=(
            "in {values[0]}, the change alters no marked region {values[3]}",
            "in {values[0]}, the change alters a marked region {values[3]}",
        ),
        noun="the changed regions of {0}",
        general=("no such marked region of {0} changes", "such a marked region of {0} changes"),
        general_noun="the changed regions of {0}",
    ),
)
def _changed_regions(scope: Scope, given: object, opening: str, closing: str, name: str | None = None) -> list[Region]:
    file = as_file(given)

    def find() -> list[Region]:
        old, new = file.old_text, file.text
        old_source, new_source = Source(old), Source(new)
        found = []
        for before, after in altered(_marked(old, opening, closing), _marked(new, opening, closing)):
            was = _region(old, old_source, before) if before else None
            now = _region(new, new_source, after) if after else None
            if now is not None:
                now.was_absent = was is None
                found.append(now)
            if was is not None and (now is None or was.groups != now.groups):
                found.append(was)
        return found

    return _named(file, ("changed regions", file.delta, opening, closing), find, name)


def _named(file: File, key: Hashable, find: Callable[[], list[Region]], name: str | None) -> list[Region]:
    """Many regions may each ask for one in the same file, so that is read once."""

    def by_name() -> dict[str | None, list[Region]]:
        found = find()
        named: dict[str | None, list[Region]] = {None: found}
        for region in found:
            named.setdefault(region.groups[0], []).append(region)
        return named

    return file.library.objects.memo.once(key, by_name).get(name, [])


def _marked(text: Excerpt, opening: str, closing: str) -> MarkedText:
    code: set[int] = set()
    if text.path and text.path.lower().endswith(_PAGES):
        from socratic_gate.syntax.markup.readers import code_blocks

        for *_, trace in code_blocks(text.path, source := Source(text)):
            code.update(range(source.place(trace.start)[0], source.place(trace.end - 1)[0] + 1))
    return MarkedText(text, compile_regex(opening), compile_regex(closing), code)


def _region(text: Excerpt, source: Source, stretch: MarkedRegion) -> Region:
    def part(start: int, end: int) -> Excerpt:
        return text.at(text[start:end], *source.place(start))

    opening, closing = stretch.opening, stretch.closing
    first = opening or closing
    assert first is not None
    region = as_kind(Region, part(*trimmed(text, first.start, first.end)))
    nothing = part(first.start, first.start)
    region.groups = part(*opening.group[:2]) if opening else nothing, part(*closing.group[:2]) if closing else nothing
    region.has_both = bool(opening and closing)
    return region
