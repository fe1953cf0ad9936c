"""What an expression may name, and the checks on constant arguments, such as a regex or the name of a command."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence

from socratic_gate.errors import TextError, WrongUse, nearest
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.settings import BUNDLED, ProgramSpec, Settings
from socratic_gate.language.functions import ParameterKind
from socratic_gate.language.path_globs import is_path
from socratic_gate.language.terms import Alias, Constant, ListOf, MappingOf, Term, Variable, walk, written_out
from socratic_gate.reads import NOTHING, Reads, file_facts
from socratic_gate.structs import Struct, replace
from socratic_gate.syntax.globs import check_glob
from socratic_gate.syntax.regex import compile_regex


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
    # Whether it only gives another name to a constant under `data`.
    is_from_data: bool = False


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
    return Binding(
        Variable(variable, is_path=is_path(source.term)), item_type(source.type), source.reads, frozenset([variable])
    )


def item_type(kind: str) -> str:
    return kind.removeprefix("list of ") if kind.startswith("list of ") else "any"


def check_argument(context: Vocabulary, function: str, kind: ParameterKind, term: Term) -> Reads:
    """Gives what the call reads by naming this argument."""
    settings = context.settings
    name = term.value if isinstance(term, Constant) and isinstance(term.value, str) else None
    if kind in ("type", "identified"):
        name = _declared(name, "document type", context.types)
        if kind == "identified" and context.types[name].id_key is None:
            raise TextError(f"{function}() needs the document type {name} to have an `id`")
        return Reads(document_types=frozenset([name]))
    if kind == "tree":
        name = _declared(name, "tree", context.defined)
        inside = context.tree_reads(name) if context.tree_reads else NOTHING
        return Reads(trees=frozenset([context.prefix + name])) | inside
    if kind == "command":
        name = _declared(name, "command", settings.commands)
        inside = _command_reads(settings.commands[name], context.has_subject("file"))
        return Reads(commands=frozenset([context.prefix + name])) | inside
    if kind in ("domain", "question"):
        if not (settings.canon if kind == "domain" else settings.judge):
            section = "canon" if kind == "domain" else "judge"
            raise TextError(f"{function}() needs `{section}` in the policy, and there is none")
        if kind == "domain" and name and ":" in name:
            _declared(name.partition(":")[0], "canon source", settings.canon)
    elif kind == "pattern" and _is_spelt_out(term):
        from socratic_gate.syntax.code.queries import check_query

        check_query(written_out(term))
    elif kind in ("text", "field", "regex", "glob", "invocation") and isinstance(term, Constant):
        for value in term.value if isinstance(term.value, list) else [term.value]:
            if not isinstance(value, str):
                raise TextError(f"{function}() needs text here", hint="put it in quotes")
            if kind == "regex":
                compile_regex(value)
            elif kind == "glob":
                check_glob(value)
            elif kind == "invocation":
                from socratic_gate.syntax.shell.launchers import invocation

                invocation(value)
    return NOTHING


def _is_spelt_out(term: Term) -> bool:
    return written_out(term) is not None and all(
        isinstance(part, Constant | Alias | ListOf | MappingOf) for part in walk(term)
    )


def as_own(context: Vocabulary, term: Term, kind: ParameterKind, is_schema: bool) -> Term:
    """A name that a pack or a floor gives means its own command, tree or schema, which no change can replace."""
    if isinstance(term, Constant) and isinstance(term.value, str):
        if kind in ("command", "tree") and context.prefix:
            return Constant(context.prefix + term.value)
        if is_schema and context.own_schema and (bundle := context.own_schema(term.value)):
            return Constant({BUNDLED: bundle}, term.name or term.value)
    return term


def _command_reads(spec: ProgramSpec, has_file: bool) -> Reads:
    """A command that is handed its files answers for those alone. Any other may read what it likes."""
    if not spec.get("pass_files"):
        return Reads(any_file=True)
    return Reads(content=True) | file_facts("path") if has_file else Reads(change=True, changed_files=True)


def _declared(name: str | None, what: str, valid: Collection[str]) -> str:
    if name is None:
        raise WrongUse(f"the {what} must be given in quotes")
    if name not in valid:
        raise TextError(f'unknown {what} "{name}"', hint=nearest(name, valid))
    return name
