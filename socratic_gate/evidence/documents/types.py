"""A document type, as a policy declares it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from socratic_gate.evidence.documents.fields import Field
from socratic_gate.evidence.git.objects import SUBMODULE, Entry
from socratic_gate.structs import Struct, lazy
from socratic_gate.syntax.formats import field_key
from socratic_gate.syntax.globs import Globs, compile_globs

if TYPE_CHECKING:
    from socratic_gate.syntax.schemas.bundle import Bundle


class Lifecycle(Struct):
    field: str
    # None where the policy allows any.
    start: list[str] | None
    moves: dict[str, list[str]] | None
    frozen: Sequence[str]
    # The values that the field allows; empty if it allows any.
    options: Sequence[str] = ()

    @lazy
    def key(self) -> str:
        return field_key(self.field)

    @lazy
    def known_states(self) -> list[str]:
        moved = [state for was, targets in (self.moves or {}).items() for state in (was, *targets)]
        return list(dict.fromkeys([*(self.start or ()), *self.options, *moved, *self.frozen]))

    def is_mistaken(self, state: str) -> bool:
        """Such a state, a misspelling as a rule, may be corrected to any."""
        return bool(self.options) and state not in self.known_states

    def open_moves(self, state: str | None) -> list[str] | None:
        """Where a document may go from a state; from None, where it may start. None if it may go anywhere."""
        if state is None:
            return self.start
        return None if self.moves is None or self.is_mistaken(state) else self.moves.get(state, [])

    def allows(self, was: str | None, now: str | None) -> bool:
        options = self.open_moves(was)
        return was == now or options is None or now in options


class DocumentType(Struct, kw_only=True):
    name: str
    paths: Sequence[str]
    # By `field_key`.
    fields: Mapping[str, Field] = {}
    format: str | None = None
    id_key: str | None = None
    closed: bool = False
    lifecycle: Lifecycle | None = None
    # A JSON Schema, with every file that it refers to.
    schema: Bundle | None = None

    @lazy
    def globs(self) -> Globs:
        return compile_globs(tuple(self.paths))

    @lazy
    def id(self) -> Field | None:
        return None if self.id_key is None else self.fields[self.id_key]

    @lazy
    def derived(self) -> list[Field]:
        return [field for field in self.fields.values() if field.from_path or field.from_text or field.from_status]

    @lazy
    def needs_header(self) -> bool:
        return self.schema is not None or any(field.required for field in self.fields.values())

    def holds(self, path: str, entry: Entry | None) -> bool:
        return entry is not None and entry[0] != SUBMODULE and self.globs.match(path)
