"""Checking the constant arguments of a call, such as a regex or the name of a command, when a policy is loaded."""

from __future__ import annotations

from collections.abc import Collection

from socratic_gate.errors import TextError, nearest
from socratic_gate.evidence.settings import BUNDLED, ProgramSpec
from socratic_gate.language.functions import ParameterKind
from socratic_gate.language.terms import Constant, Term
from socratic_gate.language.vocabulary import Vocabulary
from socratic_gate.reads import NOTHING, Reads, file_facts
from socratic_gate.syntax.globs import check_glob
from socratic_gate.syntax.regex import compile_regex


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
    elif kind in ("text", "field", "regex", "glob") and isinstance(term, Constant):
        for value in term.value if isinstance(term.value, list) else [term.value]:
            if not isinstance(value, str):
                raise TextError(f"{function}() needs text here", hint="put it in quotes")
            if kind == "regex":
                compile_regex(value)
            elif kind == "glob":
                check_glob(value)
    return NOTHING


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
        raise TextError(f"the {what} must be given in quotes")
    if name not in valid:
        raise TextError(f'unknown {what} "{name}"', hint=nearest(name, valid))
    return name
