"""Bytes to text, so that an encoding or a style of line ending changes no verdict and no line number."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from functools import lru_cache

from socratic_gate.errors import GateError, TextError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.places import Source

BOM = "\ufeff"

_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
# Git looks this far for a NUL.
_SNIFFED_BYTES = 8000
_ASCII = r"[\t\n\r -~]"
# What text holds none of, NUL aside.
_CONTROL = r"[\x01-\x08\x0e-\x1a\x1c-\x1f]"
# Wide text has short runs of ASCII's bytes by chance. A run is text if it ends a line or the file, or is long.
_NARROW_TEXT = rf"{_ASCII}{{11}}\n(?!\0)|{_ASCII}{{12}}\Z|{_ASCII}{{24}}".encode()
_WIDE_TEXT = rf"(?:{_ASCII}\0){{12}}".encode()


class Encoding(NamedTuple):
    """How a file stores its text. `mark` is its BOM, or empty."""

    name: str = "utf-8"
    mark: str = ""

    def encode(self, text: str) -> bytes:
        try:
            return (self.mark + text).encode(self.name, "surrogateescape" if self.name == "utf-8" else "surrogatepass")
        except UnicodeEncodeError:
            raise GateError("the new text holds half of a character", "write valid Unicode") from None


def decode(data: bytes) -> str:
    """Text with no BOM, and LF line endings."""
    text = decode_as_stored(data)[0]
    if "\r" in text:
        # Among LFs a lone CR is content: git does not count it as a line either.
        return text.replace("\r\n" if "\n" in text else "\r", "\n")
    return text


@lru_cache(maxsize=2)
def stored_lines(data: bytes) -> list[str]:
    """The lines of `decode`, each with its CR if it had one."""
    text = decode_as_stored(data)[0]
    return (text if "\n" in text else text.replace("\r", "\r\n")).split("\n")


def decode_as_stored(data: bytes) -> tuple[str, Encoding]:
    """Text with no BOM but its own line endings, and the encoding that gives the same bytes back.

    Whatever is not UTF-16 or UTF-32 text is read as UTF-8, and a byte that does not fit is kept as a lone surrogate.
    """
    name, text = _wide(data) or ("utf-8", data.decode("utf-8", "surrogateescape"))
    return text.removeprefix(BOM), Encoding(name, BOM if text.startswith(BOM) else "")


def _wide(data: bytes) -> tuple[str, str] | None:
    """The encoding and the text, if that is UTF-16 or UTF-32."""
    name: str = json.detect_encoding(data)
    if name.startswith("utf-8") or _has_only_a_mark(data):
        return None
    if has_mark := name in ("utf-16", "utf-32"):
        # Named with its byte order, a codec leaves the mark in the text, and writes the same order back.
        name += "-le" if data[0] == 0xFF else "-be"
    try:
        text = data.decode(name, "surrogatepass")
    except UnicodeDecodeError:
        return None
    return (name, text) if has_mark or _is_readable(text[:_SNIFFED_BYTES]) else None


def _has_only_a_mark(data: bytes) -> bool:
    """Whether there is a wide mark with no NUL after it, as when one was put in front of ordinary text."""
    return data.startswith(_WIDE_MARKS) and len(data) > 2 and b"\0" not in data


def _is_readable(text: str) -> bool:
    """Fonts, icons and other binary files start as wide text with no mark does."""
    return len(re.findall(_ASCII, text)) >= max(4, len(text) / 3) and not re.search(f"\0|{_CONTROL}", text)


def mixes_encodings(data: bytes) -> bool:
    """Whether it is text, part wide and part not, so that either reading could hide some of it."""
    if b"\0" not in data:
        return _has_only_a_mark(data)
    if _wide(data):
        return re.search(_NARROW_TEXT, data) is not None
    is_text = data.startswith(_WIDE_MARKS) or not re.search(f"\0\0\0|{_CONTROL}".encode(), data)
    return is_text and re.search(_WIDE_TEXT, data) is not None


def require_unicode(text: str) -> None:
    """Refuse text in which `decode` met a NUL or a byte that it could not read."""
    # Encoding fails on just such characters, and is many times quicker than a search.
    with suppress(UnicodeEncodeError):
        if "\0" not in text and (text.isascii() or text.encode()):
            return
    if found := re.search("[\0\ud800-\udfff]", text):
        code = ord(found[0])
        if code == 0:
            message = "the text holds a NUL byte"
        elif 0xDC80 <= code <= 0xDCFF:
            message = f"the byte 0x{code - 0xDC00:02X} is not valid UTF-8"
        else:
            message = f"U+{code:04X} is half of a character"
        raise TextError(message, *Source(text).place(found.start()), "save the file as UTF-8")


def is_binary(data: bytes) -> bool:
    """Git's test, a NUL near the start, except that UTF-16 or UTF-32 is text."""
    if data.find(b"\0", 0, _SNIFFED_BYTES) < 0:
        return False
    wide = _wide(data)
    return "\0" in wide[1][:_SNIFFED_BYTES] if wide else not mixes_encodings(data)


def split_lines(text: str) -> list[str]:
    """Lines as git counts them. `str.splitlines` would also break at form feeds and the like."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines
