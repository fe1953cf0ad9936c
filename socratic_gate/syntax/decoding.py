"""Bytes to text, so that an encoding or a style of line ending changes no verdict and no line number."""

from __future__ import annotations

import re

from socratic_gate.errors import TextError

_UTF8_BOM = b"\xef\xbb\xbf"
_UTF16_BOMS = (b"\xff\xfe", b"\xfe\xff")
_UTF32_BOMS = (b"\xff\xfe\0\0", b"\0\0\xfe\xff")
_WIDE_BOMS = _UTF16_BOMS + _UTF32_BOMS
# Git looks this far for a NUL.
_SNIFFED_BYTES = 8000


def decode(data: bytes) -> str:
    """Text with LF line endings. A byte that is not UTF-8 is kept as a lone surrogate."""
    text = _decode_wide(data) if data.startswith(_WIDE_BOMS) else None
    if text is None:
        text = data.removeprefix(_UTF8_BOM).decode("utf-8", "surrogateescape")
    if "\r" in text:
        # Among LFs a lone CR is content: git does not count it as a line either.
        return text.replace("\r\n" if "\n" in text else "\r", "\n")
    return text


def _decode_wide(data: bytes) -> str | None:
    """None if the mark at the start was an accident: such data is searched byte by byte."""
    try:
        return data.decode("utf-32" if data.startswith(_UTF32_BOMS) else "utf-16", "surrogatepass")
    except UnicodeDecodeError:
        return None


def require_unicode(text: str) -> None:
    """Refuse text in which `decode` met a NUL or a byte that it could not read."""
    if text.isascii() and "\0" not in text:
        return
    if found := re.search("[\0\ud800-\udfff]", text):
        code = ord(found[0])
        if code == 0:
            message = "the text holds a NUL byte"
        elif 0xDC80 <= code <= 0xDCFF:
            message = f"the byte 0x{code - 0xDC00:02X} is not valid UTF-8"
        else:
            message = f"U+{code:04X} is half of a character"
        raise TextError(message, *position(text, found.start()), "save the file as UTF-8")


def is_binary(data: bytes) -> bool:
    """Git's test, a NUL near the start, except that UTF-16 or UTF-32 with a BOM is text."""
    if data.find(b"\0", 0, _SNIFFED_BYTES) < 0:
        return False
    text = _decode_wide(data) if data.startswith(_WIDE_BOMS) else None
    return text is None or "\0" in text[:_SNIFFED_BYTES]


def split_lines(text: str) -> list[str]:
    """Lines as git counts them. `str.splitlines` would also break at form feeds and the like."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def position(text: str, offset: int) -> tuple[int, int]:
    """The line and column of an offset, both from 1."""
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
