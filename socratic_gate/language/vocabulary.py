"""What an expression may name."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence

from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.settings import Settings
from socratic_gate.language.terms import Term, Variable
from socratic_gate.reads import NOTHING, Reads
from socratic_gate.structs import Struct, replace


class Binding(Struct):
    """A checked value: what a variable, a parameter or one of the policy's own names stands for."""

    term: Term
    type: str
    reads: Reads = NOTHING
    # The variables that its value depends on.
    variables: frozenset[str] = frozenset()
    # How many terms it is made of, and how deeply they are nested.
    size: int = 1
    height: int = 0
    is_argument: bool = False


class Vocabulary(Struct, kw_only=True):
    """`each` is None for a definition, which may suit any subject."""

    each: str | None = None
    types: Mapping[str, DocumentType] = {}
    settings: Settings = Settings()
    # The constants: the policy's, or a pack's own.
    data: Mapping[str, object] = {}
    # The names under `define`: those without parameters, and the parameters of the others.
    defined: Collection[str] = ()
    parameters: Mapping[str, Sequence[str]] = {}
    # The names under the rule's `let` and `for`.
    local: Collection[str] = ()
    # The names of the plugins' predicates.
    predicates: Collection[str] = ()
    # In a pack: what the whole policy puts before the names of its commands and trees.
    prefix: str = ""
    # In a pack or a floor: one of its own schemas, bundled, by its path.
    own_schema: Callable[[str], object] | None = None
    variables: Mapping[str, Binding] = {}
    # The variables that a named value or an argument may rely on, which a new one must not hide.
    reserved: frozenset[str] = frozenset()
    # Compiles a named tree for this subject, and gives what it reads.
    tree_reads: Callable[[str], Reads] | None = None
    # Compiles a local name, a definition, or a definition with these arguments.
    local_value: Callable[[str], Binding] | None = None
    defined_value: Callable[[str, Sequence[Binding] | None], Binding] | None = None

    def has_subject(self, kind: str) -> bool:
        return self.each in (None, kind) or (kind == "file" and self.each in self.types)

    def for_items_of(self, source: Binding, name: str) -> tuple[str, Vocabulary]:
        """A variable for the items of a list, and the context in which `name` means it."""
        variable = name
        while variable in self.reserved:
            variable += "'"
        return variable, replace(self, variables={**self.variables, name: item_of(source, variable)})


def item_of(source: Binding, variable: str) -> Binding:
    return Binding(Variable(variable), item_type(source.type), source.reads, frozenset([variable]))


def item_type(kind: str) -> str:
    return kind.removeprefix("list of ") if kind.startswith("list of ") else "any"
