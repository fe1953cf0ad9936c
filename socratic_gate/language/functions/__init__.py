"""How a function is defined and found. The definitions are in this folder, by topic.

All that the gate, the proofs and the manual know of a function is declared in its definition.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Literal, TypeVar, get_args

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.scope import Scope
from socratic_gate.language.terms import Alias, Call, Term, write_term
from socratic_gate.reads import NOTHING, Reads
from socratic_gate.structs import Struct, lazy, replace

F = TypeVar("F", bound=Callable[..., object])

# `maybe` is a value that may be absent, and `field` the name of a document's field. A first `tool` may be left out,
# and is then the subject. An `invocation` is a program and its first operands. The last six are text that the
# loader checks against the policy: a `type` is a document type, and an `identified` one must have an id.
ParameterKind = Literal[
    "any", "text", "number", "list", "regex", "glob", "maybe", "field", "pattern", "tool", "invocation",
    "type", "identified", "domain", "tree", "command", "question",
]  # fmt: skip


class Parameter(Struct):
    name: str
    kind: ParameterKind
    # "" if required, "?" if optional, "*" for one or more, "**" for keywords.
    arity: Literal["", "?", "*", "**"]


class Wording(Struct, kw_only=True):
    """A function in words. Each pair is for a call that is false, and for one that is true.

    {0} and {1} stand for the arguments, and {value} for the result. `Blanks` in words/phrases.py has the other fields.
    """

    # What a finding says is the case, and what to do to make it so.
    says: tuple[str, str] | None = None
    remedy: tuple[str, str] | None = None
    # What a finding calls the result, and what it calls it as the owner of a field.
    noun: str = ""
    owner: str = ""
    # Whether its argument is easier to read than its result, as 2Gi is.
    shows_argument: bool = False
    # The same with no change in view, for a page that explains the policy. By default it is what it `says`.
    general: tuple[str, str] | None = None
    general_noun: str = ""


class Ambiguity(Struct, kw_only=True):
    """A second ordinary reading of a function or an operator. A rule that would plainly fail by it does not pass."""

    # The gate's own reading and the other, in words; and, given a term, how to write each so that it has only that.
    meanings: tuple[str, str]
    spellings: Callable[..., tuple[str, str]]
    # Whether a term can have both, whatever its values are.
    arises_in: Callable[..., bool]
    # Given the scope, the term, its value and its arguments: its other value, or None where the readings agree.
    other: Callable[..., object]
    # The other value, if it is always the same truth.
    gives: bool | None = None
    # Whether a failure is given a hint where this reading would pass. Not so if the failure is plainly meant.
    hints: bool = True

    def read(self, scope: Scope, term: Term, value: object, *arguments: object) -> object:
        """The term's value by the scope's reading."""
        other = self.other(scope, term, value, *arguments)
        if other is None:
            return value
        scope.ambiguities[self, repr(term)] = term
        return other if self in scope.otherwise else value

    def in_words(self, term: Term) -> str:
        (usual, other), ways = self.meanings, self.spellings(term)
        return f"`{write_term(term)}` has two readings here: for {usual}, write {ways[0]}; for {other}, write {ways[1]}"


class Function(Struct):
    """As a decorator, it adds a function to the language.

    A signature reads `name(first: kind, *more: kind) -> type`. The type `same` is that of the first argument.
    """

    signature: str
    about: str
    call: Callable[..., object] = NotImplemented
    # What it reads beyond its arguments. A `type`, `tree` or `command` that it is given is counted without saying.
    reads: Reads = NOTHING
    wording: Wording = Wording()
    # The one kind of subject that it suits, if not all.
    only: str = ""
    # It gives the changed files that match its globs.
    selects_changed_files: bool = False
    # It is true of wider globs whenever it is true of narrower ones.
    grows_with_globs: bool = False
    # It tests its first argument against the globs that follow.
    tests_path: bool = False
    # It gives paths of the repository, whatever its arguments.
    gives_paths: bool = False
    # It says whether its argument is there.
    tests_presence: bool = False
    # It gives what is under the key that is its last argument.
    finds_keys: bool = False
    # It gives the number of items or characters in its argument.
    counts: bool = False
    # It gives its first argument, converted or with a default.
    passes_on: bool = False
    # It is given a boolean from data as the text that was written, such as `True`.
    takes_spelling: bool = False
    # Its last argument is a JSON Schema, or the path of one.
    takes_schema: bool = False
    # No edit to the subject is meant to alter its result.
    is_fixed: bool = False
    # Given the text and the pattern of a call that is true: each occurrence that makes it so.
    occurrences: Callable[[Scope, Excerpt, str], list[Excerpt]] | None = None
    ambiguities: tuple[Ambiguity, ...] = ()

    def __call__(self, call: F) -> F:
        DEFINED[self.name] = replace(self, call=call)
        return call

    @lazy
    def name(self) -> str:
        return self.signature.partition("(")[0]

    @lazy
    def returns(self) -> str:
        return self.signature.partition(" -> ")[2]

    @lazy
    def parameters(self) -> list[Parameter]:
        found = re.findall(r"(\**)(\w+)(\??): (\w+)", self.signature)
        return [Parameter(name, _KINDS[kind], stars or optional) for stars, name, optional, kind in found]

    def parameter(self, position: int) -> Parameter:
        positional = [parameter for parameter in self.parameters if parameter.arity != "**"]
        return positional[min(position, len(positional) - 1)]

    @property
    def absorbs_absence(self) -> bool:
        """Whether a missing field can give an answer, rather than an unknown."""
        return any(parameter.kind in ("maybe", "field") for parameter in self.parameters)

    @property
    def usage(self) -> str:
        forms = {"": "{}", "?": "[{}]", "*": "{}...", "**": "**{}"}
        return f"{self.name}({', '.join(forms[each.arity].format(each.name) for each in self.parameters)})"


function = Function
DEFINED: dict[str, Function] = {}
_KINDS: dict[str, ParameterKind] = {kind: kind for kind in get_args(ParameterKind)}

# The commonest first. A check waits for no more of them to load than its policy uses.
_TOPICS = (
    "basic",
    "changes",
    "text",
    "documents",
    "code",
    "paths",
    "commands",
    "reviews",
    "outside",
    "pieces",
    "order",
    "structure",
    "files",
    "sites",
    "regions",
    "manifests",
    "infrastructure",
)


class _Functions(Mapping[str, Function]):
    def __getitem__(self, name: str) -> Function:
        topics = iter(_TOPICS)
        while name not in DEFINED and (topic := next(topics, None)):
            import_module(f"{__name__}.{topic}")
        return DEFINED[name]

    def __iter__(self) -> Iterator[str]:
        for topic in _TOPICS:
            import_module(f"{__name__}.{topic}")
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


def unaliased(term: Term) -> Term:
    return unaliased(term.value) if isinstance(term, Alias) else term


def unwrapped(term: Term) -> Term:
    """The value behind a name, a default or a conversion."""
    match term:
        case Alias(_, value):
            return unwrapped(value)
        case Call(name, [first, *_]) if FUNCTIONS[name].passes_on:
            return unwrapped(first)
    return term
