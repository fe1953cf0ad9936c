"""Sound code that a grammar cannot parse, and how to write it so that it can.

What a pattern finds, or the `gap` at its end, is filled with one letter. So no place moves, and a node's text is still
the file's. Nothing that runs may be hidden that way.
"""

from __future__ import annotations

import re
from functools import partial

# In JSX, the grammar takes any `&` for the start of an entity.
_JSX = [(r"(?<!&)&(?![&=])", "|")]
_JAVASCRIPT = [
    (r"""(?<=["']) (with|assert) ?\{\s*["']?[\w-]+["']?: ["'][\w-]+["'],?\s*\}""", " "),
    (r"(?<=\bimport )defer(?= \*)", " "),
]
_IMPORT = r"""import\(\s*["'][^"'\n]+["']\s*\)"""
_COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_GENERIC = r"<\s*(const )?[A-Z]\w*(>\(|,| =| extends\b)"
_TYPESCRIPT = [
    *_JAVASCRIPT,
    (r"(?<=\bexport )type(?= \*)", " "),
    (rf"(?:(?<=typeof )|(?<=keyof )|(?<=<)){_IMPORT}|\b{_IMPORT}(?=\.(?!then\b|catch\b|finally\b)\w)", "x"),
    # With no semicolon before it, a generic signature is taken for the arguments of the type on the line above.
    (rf"{_COMMENT}|[\w)\]}}>](?<!=>)(\s*({_COMMENT}))*+\s*\n[ \t]*(?P<gap>[ \t])(?={_GENERIC})", ";"),
    (r"(?<=[<,])\s*(in out|in|out)(?= [A-Z]\w*([,>]| =| extends\b))|(?<=\bstatic )accessor(?= [\w#])", " "),
    # A keyword as a name.
    (r"\b(abstract|any|boolean|number|object|string|symbol|in[_\d]\w*|in|instanceof)(?=\??: )", "x"),
    (r"\b(abstract|using)(?= = |\.\w|\()", "x"),
]
_GAPS = {
    "python": [(r"(?<=[,=\[\s])\*(?=[(\[{])", " ")],
    "javascript": _JAVASCRIPT + _JSX,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT + _JSX,
    "go": [(r"""\bnew(?=\((?!func\b|struct\b|interface\b)([-\d"'`&]|[\w.]+[({]))""", "x")],
    "rust": [
        (r"\b(try|str|bool|char|[iuf]\d+)(?=![(\[{])|(?<=[(\[])\$(?=[)\]])", "x"),
        (r"~", "!"),
        (r"\bsafe(?= (fn|static) )", " "),
        # On a field of a struct's pattern.
        (r"#\[cfg\([^\]\n]*\)\](?=\s*(ref |mut )*[a-z_]\w*(: _)?\s*[,}])", " "),
    ],
    "java": [
        (r"@[\w.]+(?= ?\.\.\.)|(?<=\bcase )final\b|(?<=\bimport )module(?= \w)", " "),
        (r"(?:(?<=\bcase )|(?<=\binstanceof ))[\w.]+\.(?=[A-Z]\w*\()|(?<![.\w])(super|this)(?=\()", "x"),
    ],
}


def without_gaps(text: str, language: str) -> str:
    for pattern, letter in _GAPS.get(language, ()):
        text = re.sub(pattern, partial(_filled, letter), text)
    return text


def _filled(letter: str, found: re.Match[str]) -> str:
    gap = found.groupdict("").get("gap", found[0])
    return found[0].removesuffix(gap) + letter * len(gap)
