"""Finding a function by its name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from importlib import import_module

from socratic_gate.language.functions.definition import DEFINED, Function
from socratic_gate.language.terms import Call, Term

# The commonest first. A check waits for no more of them to load than its policy uses.
_TOPICS = (
    "basic",
    "changes",
    "text",
    "documents",
    "paths",
    "reviews",
    "outside",
    "trees",
    "pieces",
    "order",
    "structure",
    "lists",
    "files",
    "regions",
    "workflows",
    "manifests",
)


class _Functions(Mapping[str, Function]):
    def __getitem__(self, name: str) -> Function:
        topics = iter(_TOPICS)
        while name not in DEFINED and (topic := next(topics, None)):
            import_module(f"{__package__}.{topic}")
        return DEFINED[name]

    def __iter__(self) -> Iterator[str]:
        for topic in _TOPICS:
            import_module(f"{__package__}.{topic}")
        return iter(DEFINED)

    def __len__(self) -> int:
        return sum(1 for _ in self)


FUNCTIONS = _Functions()


def function_of(term: Term) -> Function | None:
    return FUNCTIONS[term.name] if isinstance(term, Call) else None


def selects_changed_files(term: Term) -> bool:
    return isinstance(term, Call) and FUNCTIONS[term.name].selects_changed_files


def presence_asked(term: Term) -> Term | None:
    """What the term asks to be there, if that is all that it does."""
    return term.arguments[0] if isinstance(term, Call) and FUNCTIONS[term.name].tests_presence else None


def counted(term: Term) -> Term | None:
    """What the term is the length of, if it is one."""
    return term.arguments[0] if isinstance(term, Call) and FUNCTIONS[term.name].counts else None
