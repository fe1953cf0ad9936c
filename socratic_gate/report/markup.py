"""Users' text inside HTML and Markdown, where it must stay text."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterable

from socratic_gate.outgoing import visible

_MAX_SENTENCE = 2_000
_MADE_INTO_LINKS = r'@|(?:#|&amp;|(?i:\bgh-))(?=\d)|%(?=[\w"])|:(?=//)|www(?=\.)'


def escape(text: object) -> str:
    return html.escape(visible(" ".join(str(text).splitlines())))


def code(text: object) -> str:
    return f"<code>{escape(str(text).lower() if isinstance(text, bool) else text)}</code>"


def escape_markdown(text: str) -> str:
    """Text that makes no markup, link, table cell or mention, cut short if it would crowd out the rest."""
    text = text if len(text) <= _MAX_SENTENCE else text[:_MAX_SENTENCE] + "..."
    text = re.sub(r"[\\`*_\[\]|#~$!]", r"\\\g<0>", visible(text).replace("&", "&amp;"))
    # Mentions, issue numbers and bare links are made after escapes are read, so those need a zero-width space.
    text = re.sub(_MADE_INTO_LINKS, r"\g<0>&#8203;", text).replace("::", ":&#58;")
    return text.replace("<", "&lt;").replace(">", "&gt;")


def whole_page(title: str, body: Iterable[str]) -> str:
    with open(os.path.join(os.path.dirname(__file__), "page.css"), encoding="utf-8") as stream:
        style = stream.read()
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"<title>{escape(title)}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<main>\n<h1>{escape(title)}</h1>",
        *body,
        "</main>\n</body>\n</html>\n",
    ]
    # In ASCII, the page survives a redirection in any locale.
    return "\n".join(lines).encode("ascii", "xmlcharrefreplace").decode()
