"""Words for patterns and for nodes of code. A node goes by its name or a line of text, and is never quoted whole."""

from __future__ import annotations

from collections.abc import Callable

from socratic_gate.evidence.code.nodes import (
    Code,
    CodeCall,
    CodeClass,
    CodeDeclaration,
    CodeField,
    CodeFunction,
    CodeImport,
    CodeParameter,
    CodeTest,
)
from socratic_gate.evidence.facts import Flag
from socratic_gate.language.functions import FUNCTIONS, presence_asked, unaliased
from socratic_gate.language.terms import (
    Call,
    Comparison,
    Constant,
    Index,
    Member,
    Term,
    parts_of,
    walk,
)
from socratic_gate.language.values import either
from socratic_gate.structs import NamedTuple

ValueOf = Callable[[Term], object]

_KINDS: dict[type[Code], str] = {
    CodeFunction: "function",
    CodeClass: "class",
    CodeParameter: "parameter",
    CodeField: "field",
}
# What a node may lack.
_PARTS = {"doc": "documentation", "returns": "return type", "type": "type", "default": "default", "comment": "comment"}
_FIELDS = {
    "text": "{}",
    "value": "{}",
    "line_count": "the number of lines in {}",
    "full_name": "the full name of {}",
    "comment": "the comment on {}",
    "function": "the function around {}",
    "path": "the file behind {}",
}
_RELATIONS = {
    "has": ("with", "without"),
    "inside": ("inside", "outside"),
    "follows": ("after", "not after"),
    "precedes": ("before", "not before"),
}


def name_of(node: Code, own_path: str | None, says_old: bool = True) -> str:
    old = "old " if node.is_old and says_old else ""
    elsewhere = "" if node.path == own_path else f" in {node.path}"
    if isinstance(node, CodeImport):
        taken = f"`{node.name}` from " if node.name else ""
        return f"the {old}import of {taken}`{node.module}`{elsewhere}"
    if isinstance(node, CodeTest):
        return f"the {old}test `{node.name}`{elsewhere}"
    if isinstance(node, CodeDeclaration) and node.name:
        owner = node.known_as.removesuffix(node.name).rstrip(".")
        return f"the {old}{_KINDS[type(node)]} `{node.name}`{f' of `{owner}`' if owner else ''}{elsewhere}"
    if isinstance(node, CodeFunction | CodeClass):
        which = f"`{node.full_name}`" if node.full_name else f"on line {node.line}"
        return f"the {old}{_KINDS[type(node)]} {which}{elsewhere}"
    return f"`{node.brief}` on {'old ' if node.is_old else ''}line {node.line}{elsewhere}"


def field_of(term: Term, value_of: ValueOf) -> tuple[Code, str] | None:
    """The node that a term reads, and the field. One of a call's keywords is `keywords.NAME`."""
    match unaliased(term):
        case Member(Member(owner, "keywords"), key) | Index(Member(owner, "keywords"), Constant(str(key))):
            name = f"keywords.{key}"
        case Member(owner, name):
            pass
        case _:
            return None
    return (node, name) if isinstance(node := value_of(owner), Code) else None


def name_of_field(node: Code, field: str, own_path: str | None) -> str:
    return _FIELDS.get(field, f"the {_part(field) or field} of {{}}").replace("{}", name_of(node, own_path))


def flag_named(name: str) -> Flag | None:
    kinds: list[type[Code]] = [*_KINDS, CodeImport, CodeTest]
    return next((kind.members[name].flag for kind in kinds if name in kind.members), None)


def _part(field: str) -> str | None:
    return f"argument `{field.partition('.')[2]}`" if field.startswith("keywords.") else _PARTS.get(field)


class CodeSentences(NamedTuple):
    """What is so, and what would make it otherwise. Either is empty where the usual words do."""

    statement: str = ""
    remedy: str = ""


def sentences_for(term: Term, truth: bool, value_of: ValueOf, own_path: str | None) -> CodeSentences:
    """For a condition on a node that has this truth, and should not."""
    term = unaliased(term)
    tested = next(iter(parts_of(term)), term) if isinstance(term, Comparison | Call) else term
    is_presence = tested is term or presence_asked(term) is not None
    if isinstance(term, Comparison) and term.sign == "in" and (held := field_of(term.right, value_of)):
        if held[1] == "keywords" and not truth:
            return _lacking(name_of(held[0], own_path), f"keywords.{value_of(term.left)}")
        if held[1] == "comment" and not value_of(term.right):
            return CodeSentences(f"{name_of(held[0], own_path)} has no comment")
    absent = defaulted(tested, value_of)
    for part_read in walk(absent) if absent else ():
        if (held := field_of(part_read, value_of)) and _part(held[1]) and not value_of(part_read):
            return _lacking(name_of(held[0], own_path), held[1])
    if (found := field_of(tested, value_of)) is None:
        return CodeSentences()
    (node, field), value = found, value_of(tested)
    name = name_of(node, own_path)
    if is_presence and not truth and _part(field):
        return _lacking(name, field)
    if is_presence and field == "function" and isinstance(value, Code):
        around = name_of(value, own_path)
        return CodeSentences(f"{name} is inside {around}", f"move {name} out of {around}")
    if node.is_old and field in ("name", "full_name") and isinstance(term, Comparison) and _reads_new_code(term.right):
        gone = name_of(node, own_path, says_old=False)
        is_gone = (term.sign, truth) in (("in", False), ("not in", True))
        return CodeSentences(f"{gone} is no longer there", f"keep {gone}") if is_gone else CodeSentences()
    if is_presence or node.is_old or value is None:
        return CodeSentences()
    if type(node) is CodeCall and field == "name":
        return CodeSentences(f"line {node.line} calls `{value}`", f"replace or remove {name}")
    if isinstance(node, CodeImport) and field in ("module", "name", "path"):
        said = f"line {node.line} has {name}" + (f", which leads to {value}" if field == "path" and value else "")
        return CodeSentences(said, f"do without {name}")
    if field == "line_count" and isinstance(term, Comparison) and isinstance(limit := value_of(term.right), int):
        most = {("<=", False): limit, (">", True): limit, ("<", False): limit - 1, (">=", True): limit - 1}
        if (lines := most.get((term.sign, truth))) is not None:
            said = f"{name} has {value} lines, and may have {lines}"
            return CodeSentences(said, f"shorten {name} to {lines} lines, or split it")
    return CodeSentences()


def defaulted(term: Term, value_of: ValueOf) -> Term | None:
    """What is absent, if the term gives a default in its place."""
    match unaliased(term):
        case Call(called, [first, _]) if FUNCTIONS[called].passes_on and value_of(first) is None:
            return None if value_of(term) is None else first
    return None


def _lacking(name: str, field: str) -> CodeSentences:
    part, article = _part(field), "" if field == "doc" else "a " if field in _PARTS else "the "
    return CodeSentences(f"{name} has no {part}", f"add {article}{part} to {name}")


def _reads_new_code(term: Term) -> bool:
    return any(isinstance(part, Member) and part.name == "code" for part in walk(term))


def pattern_in_words(pattern: object) -> str:
    """Such as "an except clause", or "`open($$$)` without `encoding=$E`"."""
    if not isinstance(pattern, dict):
        return f"`{' '.join(pattern.split())}`" if isinstance(pattern, str) else "the rule's pattern"
    heads = [pattern_in_words(pattern[key]) for key in ("rule", "pattern", "context") if key in pattern]
    if not heads and isinstance(kind := pattern.get("kind"), str):
        heads = [f"{'an' if kind.startswith(tuple('aeiou')) else 'a'} {kind.replace('_', ' ')}"]
    for key, joint in (("any", "or"), ("all", "and")):
        if isinstance(parts := pattern.get(key), list) and parts:
            heads.append(either(map(pattern_in_words, parts), joint))
    said = [" that is ".join(heads) or "code"]
    said += [f"that matches `{pattern['regex']}`"] if "regex" in pattern else []
    said += [f"{words[0]} {pattern_in_words(pattern[key])}" for key, words in _RELATIONS.items() if key in pattern]
    if isinstance(denied := pattern.get("not"), dict) and len(denied) == 1 and denied.keys() <= _RELATIONS.keys():
        said += [f"{_RELATIONS[key][1]} {pattern_in_words(inner)}" for key, inner in denied.items()]
    elif denied:
        said.append(f"other than {pattern_in_words(denied)}")
    return " ".join(said)
