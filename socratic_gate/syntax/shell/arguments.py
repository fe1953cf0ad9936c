"""A command's options and operands."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence


def arguments_of(
    argv: Sequence[str], valued: Collection[str] = (), attached: Collection[str] = ()
) -> Iterator[tuple[str, str]]:
    """Each option with its value, and each operand after an empty name. `-ab` is `-a` and `-b`."""
    return read_arguments(iter(argv[1:]), valued, attached)


def read_arguments(
    words: Iterator[str], valued: Collection[str], attached: Collection[str] = ()
) -> Iterator[tuple[str, str]]:
    """The same for the words after the program. It takes each only when it needs it."""
    for word in words:
        name, equals, value = word.partition("=")
        if word == "--":
            yield from (("", rest) for rest in words)
        elif not is_option(word):
            yield "", word
        # Go's programs, among others, have long options with one dash.
        elif word.startswith("--") or name in valued:
            yield name, next(words, "") if name in valued and not equals else value
        else:
            for end, letter in enumerate(word[1:], 2):
                name = f"-{letter}"
                if name in valued or name in attached:
                    yield name, word[end:] or (next(words, "") if name in valued else "")
                    break
                yield name, ""


def is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"
