"""A path that a rule joins into a glob stands for itself, even if it has a folder called `[id]`."""

from __future__ import annotations

import re

from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import (
    Alias,
    Arithmetic,
    Call,
    Comprehension,
    Conditional,
    Constant,
    Index,
    ListOf,
    Member,
    Name,
    Slice,
    Term,
    Variable,
    parts_of,
    with_parts,
)
from socratic_gate.structs import replace

_GLOB_SYNTAX = re.compile(r"[\\*?\[\]{},!]").search


def with_literal_paths(glob: Term) -> Term:
    """The glob, or list of globs, with `literal` around each path in it."""
    match glob:
        case Alias() | Arithmetic() | ListOf():
            return with_parts(glob, with_literal_paths)
        case Conditional(then, _, otherwise):
            return replace(glob, then=with_literal_paths(then), otherwise=with_literal_paths(otherwise))
        case Comprehension(item):
            return replace(glob, item=with_literal_paths(item))
        case _ if is_path(glob) and _is_list(glob):
            return Comprehension(_literal(Variable("path")), "path", glob, [], False, span=glob.span)
        case _ if is_path(glob):
            return _literal(glob)
        case Call("sibling", [name]):
            folder = Arithmetic("+", _literal(Member(Name("file"), "dir")), Constant("/"))
            is_from_root = isinstance(name, Constant) and str(name.value).startswith("/")
            joined = Arithmetic("+", folder, with_literal_paths(name))
            return glob if is_from_root else Call("repo_path", [joined], {}, span=glob.span)
        case Call(name) if name != "literal" and not FUNCTIONS[name].reads:
            return with_parts(glob, with_literal_paths)
    return glob


def is_path(term: Term) -> bool:
    """Whether it is a path, a piece of one or a list of those, with nothing added that could be meant as a wildcard."""
    match term:
        case _ if term.is_path:
            return True
        case Alias(_, inner) | Index(inner) | Slice(inner) | Comprehension(inner):
            return is_path(inner)
        case Conditional(then, _, otherwise):
            return _are_paths([then, otherwise])
        case Arithmetic() | ListOf():
            return _are_paths(parts_of(term))
        case Call("sibling", [name]):
            return is_path(name) or _is_plain(name)
        case Call(name, arguments) if FUNCTIONS[name].gives_paths:
            return True
        case Call(name, arguments) if name != "literal" and not FUNCTIONS[name].reads:
            kinds = (FUNCTIONS[name].parameter(position).kind for position in range(len(arguments)))
            return _are_paths([each for each, kind in zip(arguments, kinds, strict=True) if kind != "regex"])
    return False


def _are_paths(terms: list[Term]) -> bool:
    others = [term for term in terms if not is_path(term)]
    return len(others) < len(terms) and all(map(_is_plain, others))


def _is_plain(term: Term) -> bool:
    return isinstance(term, Constant) and not _GLOB_SYNTAX(str(term.value))


def _is_list(term: Term) -> bool:
    match term:
        case Alias(_, inner) | Slice(inner) | Arithmetic(_, inner):
            return _is_list(inner)
        case Call(name):
            return FUNCTIONS[name].returns.startswith(("list", "same"))
    return isinstance(term, ListOf | Comprehension) or term == Name("files")


def _literal(path: Term) -> Term:
    return Call("literal", [path], {}, span=path.span)
