"""Edits as a patch that `git apply` takes."""

from __future__ import annotations

import difflib
import re

from socratic_gate.evidence.git.repository import to_bytes


def patch(path: str, old: bytes, new: bytes) -> bytes:
    names = _name(f"a/{path}"), _name(f"b/{path}")
    lines = difflib.diff_bytes(difflib.unified_diff, _lines(old), _lines(new), *names)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _lines(content: bytes) -> list[bytes]:
    # To git, a lone CR ends no line.
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def _name(path: str) -> bytes:
    raw = to_bytes(path)
    escaped = re.sub(rb'[\0-\x1f"\\\x7f]', lambda found: b"\\%03o" % found[0][0], raw)
    if escaped != raw:
        return b'"%s"' % escaped
    # Git ends a name that holds a space with a tab.
    return raw + b"\t" if b" " in raw else raw
