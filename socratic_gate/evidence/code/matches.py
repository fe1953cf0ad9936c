"""What a pattern matches in a file, and how that is kept so that an old finding needs no parsing."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from socratic_gate.errors import TextError
from socratic_gate.evidence.code.nodes import Code
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy
from socratic_gate.syntax.code.queries import CodeQuery, query_for

if TYPE_CHECKING:
    from socratic_gate.evidence.cache import BlobCache
    from socratic_gate.evidence.code.reading import CodeFile
    from socratic_gate.syntax.code.patterns import Captures
    from socratic_gate.syntax.code.tree import CodeNode


def query_in(file: CodeFile, pattern: object) -> CodeQuery:
    try:
        return query_for(pattern, file.language_name)
    except TextError as problem:
        # No file is at fault, so `existing: allow` must not take this for an old fault.
        raise Unknown("unreadable", problem.message, None, problem.hint or "mend the rule's pattern") from None


def matches_in(file: CodeFile, pattern: object, under: CodeNode | None = None) -> list[Code]:
    query, top = query_in(file, pattern), under or file.root
    return file.memo.once((query, top), lambda: [Code.of(node, file, captures=own) for node, own in query.find(top)])


def cached_matches_in(file: CodeFile, pattern: object, cache: BlobCache) -> list[Code]:
    key = f"{file.version.cache_key} {json.dumps(pattern)}"
    if (rows := cache.get(key)) is None:
        found = matches_in(file, pattern)
        cache.add(key, [[each.node.start, len(each), each.line, each.column, each.defined_name] for each in found])
        return found
    made: list[Code] = []
    for index, (start, length, line, column, name) in enumerate(rows):
        match = _CachedMatch(file.version.text[start : start + length])
        match.path, match.is_old, match.line, match.column = file.path, file.is_old, line, column
        match.file, match.defined_name, match.pattern, match.rank = file, name, pattern, index
        made.append(match)
    return made


class _CachedMatch(Code):
    """Its file is parsed only if a rule asks for more than its text and its place."""

    pattern: object
    # Among the pattern's matches in the file.
    rank: int

    @lazy
    def node(self) -> CodeNode:
        return matches_in(self.file, self.pattern)[self.rank].node

    @lazy
    def captures(self) -> Captures:
        return matches_in(self.file, self.pattern)[self.rank].captures
