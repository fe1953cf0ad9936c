"""Styled lines of text, and how they reach a terminal or a pipe."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TextIO

from socratic_gate.outgoing import escaped, visible

# Pieces of text, each with a style such as "bold red".
Line = list[tuple[str, str]]
# Loading a library for these would take longer than a check does.
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def count_of(count: int, one: str, many: str = "") -> str:
    """Such as "1 rule" or "1,200 rules"."""
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def first_three(names: Sequence[str]) -> str:
    """Such as "a, b, c and 2 more"."""
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def columns(stream: TextIO) -> int:
    """How wide to wrap prose. A pipe gets whole lines, which tools can search."""
    try:
        return max(min(os.get_terminal_size(stream.fileno()).columns or 100, 120), 40)
    except (OSError, ValueError):
        return 0


def say(*lines: str, file: TextIO | None = None) -> None:
    (file or sys.stdout).write("".join(f"{visible(line)}\n" for line in lines or [""]))


def plain(lines: Iterable[Line], made_safe: Callable[[str], str] = visible) -> str:
    return "".join("".join(made_safe(text) for text, _ in line).rstrip() + "\n" for line in lines)


def is_on_github() -> bool:
    return "GITHUB_EVENT_NAME" in os.environ or os.environ.get("GITHUB_ACTIONS") == "true"


def show(lines: list[Line], stream: TextIO, with_secrets: bool = False) -> None:
    made_safe = escaped if with_secrets else visible
    if not lines:
        return
    if is_on_github():
        # The runner would obey commands in a repository's text, until it sees a token that none can guess.
        token = os.urandom(16).hex()
        lines = [[(f"::stop-commands::{token}", "")], *lines, [(f"::{token}::", "")]]
    if _takes_colour(stream):
        stream.write(
            "".join("".join(_coloured(made_safe(text), style) for text, style in line) + "\n" for line in lines)
        )
    else:
        stream.write(plain(lines, made_safe))


def _takes_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    # Windows' old console would print the codes as text.
    knows_codes = os.name != "nt" or "WT_SESSION" in os.environ or "TERM_PROGRAM" in os.environ
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and knows_codes)


def _coloured(text: str, style: str) -> str:
    return f"\x1b[{';'.join(str(_CODES[word]) for word in style.split())}m{text}\x1b[0m" if style and text else text


def labelled(label: str, text: str, width: int, style: str = "") -> list[Line]:
    """A label with its text beside it, wrapped under itself."""
    rows = text.split("\n")
    if width:
        rows = [wrapped for row in rows for wrapped in _wrap(row, width - len(label))]
    return [[(label if n == 0 else " " * len(label), "bold"), (row, style)] for n, row in enumerate(rows)]


def _wrap(text: str, width: int) -> list[str]:
    from textwrap import wrap

    return wrap(visible(text), max(width, 20), break_long_words=False, break_on_hyphens=False) or [""]
