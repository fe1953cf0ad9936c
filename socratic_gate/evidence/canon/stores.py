"""What every kind of canon source gives once it is opened, and the simplest kind: a JSON file."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from socratic_gate.evidence.git.repository import MAX_CONTENT
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.data.foreign import strict_json
from socratic_gate.syntax.decoding import decode


class Store:
    """An opened source."""

    # Whether it keeps true and false as 1 and 0.
    has_bits = False
    # None where the source cannot list them.
    domains: Collection[str] | None = None

    def rows(self, domain: str) -> Sequence[object]:
        raise NotImplementedError


def failure(name: str, reason: str, remedy: str = "") -> Unknown:
    return Unknown("unreadable", f"canon {name} {reason}", None, remedy or f"restore canon {name}, and try again")


class JsonStore(Store):
    def __init__(self, name: str, where: bytes | str) -> None:
        """`where` is the content, or a path."""
        if isinstance(where, str):
            try:
                with open(where, "rb") as stream:
                    where = stream.read(MAX_CONTENT + 1)
            except OSError as problem:
                raise failure(name, f"cannot be read: {problem.strerror}") from None
        if len(where) > MAX_CONTENT:
            raise failure(name, f"is past the limit of {MAX_CONTENT >> 20} MB")
        try:
            state = strict_json(decode(where))
        except (ValueError, RecursionError) as problem:
            raise failure(name, f"is corrupt: {problem}") from None
        if not isinstance(state, dict):
            raise failure(name, "is corrupt: it is not a JSON object")
        # Top-level lists are domains, and all else is the one record of `meta`.
        lists = {key: value for key, value in state.items() if isinstance(value, list)}
        self._rows = {"meta": [{key: value for key, value in state.items() if key not in lists}], **lists}
        self.domains = self._rows

    def rows(self, domain: str) -> Sequence[object]:
        return self._rows[domain]
