"""How each publisher's Markdown differs from CommonMark, and the anchors that it gives to headings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from unicodedata import category, normalize

from socratic_gate.structs import NamedTuple

# A price has a space before the next dollar sign, or a digit after it.
_MATH = r"\$\$[^$`]++\$\$|(?<!\[)\$(?!\s)[^$`\n]++(?<!\s)\$(?![\w$])"
_EMOJI = r"(?<![\w:]):[a-z][\w+-]*+:(?![\w:])"
_FOOTNOTE = r"\[\^[^\]\n]++\]:"
# Each stops where another starts, so that one which is never closed is not searched again and again.
_COMMENT = r"\{/\*(?:(?!\{/\*|\*/\})[\s\S])*+\*/\}|<!--(?:(?!<!--|-->)[\s\S])*+-->"
_ATTRIBUTES = r"\{:? *+(?:[.#]|[\w-]++=)[^{}\n]*+\}"


def named_anchors(text: str) -> list[str]:
    """Site generators let a heading name its own anchor, as in `## Set up {#install}`, or in a comment at its end."""
    named = r"""\{:? *+(?:[^{}\s]++ ++)*?(?:#|id=["']?)([^{}\s"']++)[^{}\n]*+\}"""
    return ["".join(each) for each in re.findall(rf"{named}|<!-- *+#([^\s<]+?) *+--> *+(?m:$)", text)]


def slugs(titles: Iterable[str]) -> Iterator[str]:
    """The anchor that GitHub gives each heading of a page."""

    def is_kept(letter: str) -> bool:
        return letter in " -" or category(letter).startswith(("L", "M", "Nd", "Nl", "Pc"))

    return _numbered(("".join(filter(is_kept, title.lower())).replace(" ", "-") for title in titles), "-")


def _numbered(names: Iterable[str], joint: str) -> Iterator[str]:
    """With a number after each name that is taken already."""
    repeats: dict[str, int] = {}
    for name in names:
        slug = name
        while slug in repeats:
            repeats[name] += 1
            slug = f"{name}{joint}{repeats[name]}"
        repeats[slug] = 0
        yield slug


def _python_markdown_slugs(titles: Iterable[str]) -> Iterator[str]:
    plain = (normalize("NFKD", title).encode("ascii", "ignore").decode() for title in titles)
    return _numbered((re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", each).strip().lower()) for each in plain), "_")


def _vitepress_slugs(titles: Iterable[str]) -> Iterator[str]:
    plain = (re.sub("[\u0300-\u036f]", "", normalize("NFKD", title)) for title in titles)
    joined = (re.sub(r"[\s!-/:-@\[-`{-~“”‘’]+", "-", each).strip("-").lower() for each in plain)
    return _numbered((re.sub(r"^(?=[0-9])", "_", each) for each in joined), "-")


class Dialect(NamedTuple):
    """Each text is a regular expression, which is empty where there is no such thing."""

    slugs: Callable[[Iterable[str]], Iterator[str]] = slugs
    # What holds no Markdown, such as mathematics.
    opaque: str = ""
    # The start of a line under which indented text is prose, and not code.
    opener: str = ""
    # What gives a heading, or anything else, an id of its own.
    attributes: str = ""
    # What its slug leaves out of a title, such as the name of an emoji.
    unspoken: str = ""
    # In MDX no indentation makes code, and Markdown goes on inside tags.
    is_mdx: bool = False
    # A site shows a tag with a capital as a component, and gives a heading in HTML no anchor.
    is_site: bool = False


COMMONMARK = Dialect()
GITHUB = Dialect(opaque=_MATH, opener=_FOOTNOTE)
MDX = Dialect(
    opaque=rf"{_MATH}|{_COMMENT}|(?m:^)(?:import|export) (?:.|\n(?=.))*+",
    attributes=r"\{#[^{}\s]++\}|\{/\* *+#[^\s*]++ *+\*/\}|<!-- *+#[^\s<]+? *+-->",
    is_mdx=True,
)
DOCUSAURUS = MDX._replace(is_site=True)
VITEPRESS = Dialect(_vitepress_slugs, _MATH, attributes=_ATTRIBUTES, unspoken=_EMOJI, is_site=True)
MKDOCS = Dialect(
    _python_markdown_slugs,
    rf"{_MATH}|\\\((?:[^\\]|\\[^()])*+\\\)|(?m:^) *+\\\[(?:[^\\]|\\[^\[\]])*+\\\](?m:$)",
    # An admonition, a tab, a definition, or a tag that asks for Markdown.
    rf"{_FOOTNOTE}|(?:!!!|\?\?\?\+?) ?\w|===[+!]* +\"|: +\S|<\w[^<>\n]* markdown\b",
    _ATTRIBUTES,
    _EMOJI,
    is_site=True,
)
