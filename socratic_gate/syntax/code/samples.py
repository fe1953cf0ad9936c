"""Whether a pattern is code at all: some program that is made from it must parse, and match it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, islice, product

from socratic_gate.errors import TextError
from socratic_gate.syntax.code.parsing import first_error
from socratic_gate.syntax.code.patterns import CLOSERS, OPENERS, CodePattern, PatternPart
from socratic_gate.syntax.code.tree import CodeSource

# One rule often covers all of these, so a pattern need only be code in one.
DIALECTS = ("typescript", "tsx", "javascript")
# Where a statement may stand, if not at the top of a file. In each place, % stands for what is put there.
_BODIES = {
    "go": ("func f() {\n%\n}",),
    "rust": ("fn f() {\n%\n}",),
    "php": ("<?php %", "<?php class C { % }"),
    "css": ("a { % }",),
    "zig": ("fn f() void { % }",),
    "solidity": ("contract C { function f() { % } }", "contract C { % }"),
    **dict.fromkeys(("c", "cpp", "dart"), ("void f() { % }",)),
    **dict.fromkeys(("java", "csharp"), ("class C { void f() { % } }",)),
}
_PLACES = [
    *("%", "f(%)", "x = %", "class C { % }", "x = {%}", "x = T{%}", "let x: %", "var x %", "x: %", "% x"),
    *("def f(%): pass", "function f(%) {}", "fn f(%) {}", "void f(%) {}", "struct S { % }", "x = <a % />"),
    *("type T struct {\n%\n}", "let % = x", "with %: pass"),
]
# Where a clause may stand, by how it is written.
_CLAUSES = {
    r"^(except|finally)\b": ("try: pass\n%",),
    r"^(catch|finally)\b": ("try {} %",),
    r"^try\b": ("%\nexcept: pass", "% finally {}"),
    r"^(rescue|ensure|when)\b": ("begin\n%\nend", "case x\n%\nend"),
    r"^(else|elif)\b": ("if x: pass\n%", "if (x) {} %"),
    r"^(case|default)\b": ("match x:\n %", "switch (x) {\n%\n}", "select {\n%\n}"),
    r"^(@|#\[)": ("%\nclass C: pass", "%\nclass C {}", "%\nfn f() {}"),
    "=>": ("match x { % }",),
}
_ENDINGS = ("", ";", " {}", ": pass")
_MOST_SAMPLES = 16


@lru_cache(maxsize=1024)
def pattern_for(written: str, language: str) -> CodePattern | TextError:
    """A mistake is given, and not raised, so that it is worked out only once."""
    try:
        pattern = CodePattern(written, language)
    except TextError as problem:
        return problem
    languages = dict.fromkeys((language, *DIALECTS)) if language in DIALECTS else [language]
    for sample, each in product(islice(_samples(pattern), _MOST_SAMPLES), languages):
        if any(_matches_itself(pattern, before, sample, after, each) for before, after in _contexts(pattern, each)):
            return pattern
    hint = "write one whole expression, statement or clause, with $NAME and $$$ in capitals"
    return TextError(f"the pattern `{pattern.text}` is not {language} code", hint=hint)


def _matches_itself(pattern: CodePattern, before: str, sample: str, after: str, language: str) -> bool:
    indent = before.rpartition("\n")[2]
    sample = sample.replace("\n", f"\n{indent}") if indent.isspace() else sample
    root = CodeSource(f"{before}{sample}{after}\n", language).root
    if first_error(root.raw):
        return False
    # Several statements are no one node, though they may be all that a block holds.
    around = (node for node in root.path_to(len(before)) if node.start == len(before))
    whole = (node for node in around if not node.is_block or node.text.startswith("{"))
    return any(pattern.match(node) is not None for node in whole)


def _contexts(pattern: CodePattern, language: str) -> Iterator[tuple[str, str]]:
    clauses = [place for start, places in _CLAUSES.items() if re.search(start, pattern.text) for place in places]
    for place, body, ending in product((*clauses, *_PLACES), (*_BODIES.get(language, ()), "%"), _ENDINGS):
        statement = place if place.endswith(("%", "}", "pass", "end")) else f"{place};"
        before, _, after = body.replace("%", statement).partition("%")
        yield before, ending + after


def _samples(pattern: CodePattern) -> Iterator[str]:
    """The pattern with something in place of each variable: first the likeliest, and then with one or two others."""
    text, pieces, options, done = pattern.text, [], [], 0
    for start, part in pattern.parts.items():
        if part.variable:
            pieces.append(text[done:start])
            is_enclosed = sum(map(text[:start].count, OPENERS)) > sum(map(text[:start].count, CLOSERS))
            options.append(_fillers(part, is_enclosed))
            done = part.end
    for count in range(3):
        for odd in combinations(reversed(range(len(options))), count):
            for chosen in product(*(each[1:] if n in odd else each[:1] for n, each in enumerate(options))):
                sample = "".join(piece + filler for piece, filler in zip(pieces, chosen, strict=True)) + text[done:]
                yield re.sub(r"(?<=[(\[{,])\s*,", "", re.sub(r",\s*(?=[)\]}])", "", sample))


def _fillers(variable: PatternPart, is_enclosed: bool) -> tuple[str, ...]:
    """The likeliest first. `$$NAME` stands for an operator."""
    if variable.is_run:
        return ("", "x", "X x", ";;") if is_enclosed else ("x", "", "pass")
    return ("+",) if "$$" in variable.variable else ("x", "{}", '"x"', "X x")
