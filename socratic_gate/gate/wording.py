"""Sentences about a leaf: what is the case, and what would change it."""

from __future__ import annotations

from typing import Any

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.tree import Result
from socratic_gate.logic.truth import truth_name
from socratic_gate.policy.checks import either
from socratic_gate.policy.scope import Scope
from socratic_gate.policy.terms import Term, compile_term, parts_of, write_term
from socratic_gate.policy.trees import Leaf, Loop
from socratic_gate.policy.values import quote
from socratic_gate.policy.vocabulary import FUNCTIONS

OPPOSITE = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    ">=": "<",
    ">": "<=",
    "<=": ">",
    "in": "not in",
    "not in": "in",
}
MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_BOUNDS = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}


def value_of(term: Term, scope: Scope) -> Any:
    try:
        return compile_term(term)(scope)
    except Unknown:
        return None


def quoted(value: Any) -> str:
    """Like `quote`, but a list reads as words."""
    if not isinstance(value, list) or not value:
        return quote(value)
    shown = [quote(item) for item in value[:3]] + [f"{len(value) - 3:,} more"] * (len(value) > 3)
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def where(text: Excerpt) -> str:
    return f"line {text.line} of {'the old ' * text.is_old}{text.path or 'the message'}"


def noun(term: Term, scope: Scope) -> str:
    """What to call a value, in the user's terms where there are any."""
    match term:
        case ["const", value, *_]:
            return quote(value)
        case ["attr", ["name", "doc"], name]:
            return str(name)
        case ["attr", ["name", "old"], name]:
            return f"the old {name}"
        case ["attr", ["name", "commit"], name] if not name.startswith("is_"):
            return f"the commit's {name}"
        case ["attr", ["name", "branch"], "name"]:
            return "the branch's name"
        case ["attr", ["name", "file"], "text"]:
            return "the file"
        case ["attr", ["name", "file"], name] if not name.startswith("is_"):
            return f"the file's {name.replace('dir', 'folder').replace('_', ' ')}"
        case ["attr", ["call", "lookup", [["const", type], id], _], name]:
            return f"the {name} of {type} {value_of(id, scope) or write_term(id)}"
        case ["attr", ["var", _] as item, name] if name != "text":
            return f"the {name} of {noun(item, scope)}"
        case ["attr", ["call", "canon", [domain], filter], name]:
            which = " ".join(str(value_of(part, scope)) for part in (domain, *filter.values()))
            return f"the {name} of {which} in canon"
        case ["call", "home", [["const", name]], _]:
            return f"the home that {name} gives it"
        case ["call", "len", [inner], _]:
            return f"the length of {noun(inner, scope)}"
        case ["call", "lookup", [["const", type], id], _]:
            return f"{type} {value_of(id, scope) or write_term(id)}"
        case ["call", "sibling", _, _] | ["var", _] | ["attr", ["var", _], "text"]:
            value = value_of(term, scope)
            is_line = isinstance(value, Excerpt) and value.path and term[0] != "call"
            return f"{quote(value)} on {where(value)}" if is_line else quote(value)
    return write_term(term)


def headline(leaf: Result, wanted: bool) -> str:
    text = leaf.node.text
    if leaf.truth is None:
        return f"cannot tell whether {text}"
    if not leaf.certified:
        return f"only opinion speaks to {text}"
    return f"{'requires' if wanted else 'forbids'} {text}"


def statement(leaf: Result) -> str:
    node, scope = leaf.node, leaf.scope
    if isinstance(leaf.evidence, Unknown):
        return leaf.evidence.reason
    bare = f"{node.text} is {truth_name(leaf.truth)}"
    if not leaf.certified and leaf.truth is not None:
        detail = leaf.evidence.get("opinion") if isinstance(leaf.evidence, dict) else None
        return f"{bare}, but that is opinion, not evidence" + (f": {detail}" if detail else "")
    if isinstance(node, Loop):
        return _filled(node.term, scope, False, "says") or f"{noun(node.term, scope)} is empty"
    if not isinstance(node, Leaf):
        detail = (
            ", ".join(f"{key} is {quote(value)}" for key, value in (leaf.evidence or {}).items())
            if isinstance(leaf.evidence, dict)
            else ""
        )
        return f"{bare}: {detail}" if detail else bare
    term = node.term
    if term[0] == "const":
        return "the rule allows no such change"
    sentence = _filled(term, scope, bool(leaf.truth), "says")
    if sentence and isinstance(leaf.evidence, dict):
        output = leaf.evidence.get("output")
        return sentence + " (a cached result)" * ("cached" in leaf.evidence) + f": {output}" * bool(output)
    values = [
        f"{noun(part, scope)} is {quote(value)}"
        for part in (parts_of(term) if term[0] in ("cmp", "call", "logic") else [term])
        if part[0] != "const" and (value := value_of(part, scope)) is not None and quote(value) not in noun(part, scope)
        if not (isinstance(value, Excerpt) and value.is_whole)
    ]
    if term[0] == "cmp" and term[1] in ("in", "not in") and not values:
        holds = "holds" if leaf.truth == (term[1] == "in") else "does not hold"
        return f"{noun(term[3], scope)} {holds} {noun(term[2], scope)}"
    if sentence:
        return f"{sentence}: {values[0].replace(noun(term[2][0], scope), 'it', 1)}" if len(values) == 1 else sentence
    return ", and ".join(values) or bare


def remedy(leaf: Result, wanted: bool) -> str:
    """What to do so that this leaf has the wanted value."""
    node, scope = leaf.node, leaf.scope
    unknown = leaf.evidence if isinstance(leaf.evidence, Unknown) else None
    goal = f"{node.text} is {truth_name(wanted)}"
    if unknown and unknown.remedy and not (unknown.kind == "absent" and unknown.about and isinstance(node, Leaf)):
        return unknown.remedy
    if unknown and unknown.kind != "absent" and unknown.kind != "pending":
        return f"settle this first: {unknown.reason}"
    if not unknown and not leaf.certified and leaf.truth is wanted:
        return f"settle {node.text} by evidence: opinion cannot"
    if not unknown and not leaf.certified:
        return f"consider the concern, so that {goal}"
    reads = getattr(node, "reads", ())
    if "outside" in reads and "others" not in reads:
        return f"no edit can help; this fact must change first: {statement(leaf)}"
    if not isinstance(node, Leaf | Loop):
        return f"change {'the document' if 'doc' in reads else 'it'} so that {goal}"
    if set(reads) == {"clock"}:
        return f"wait until {goal}"
    if isinstance(node, Loop):
        return _filled(node.term, scope, True, "remedy") or f"add a fitting item to {noun(node.term, scope)}"
    term = node.term
    if term[0] == "cmp":
        return _comparison_remedy(term[1] if wanted else OPPOSITE[term[1]], term[2], term[3], scope)
    if term[0] == "attr" and not isinstance(value_of(term, scope), bool):
        return f"{'fill in' if wanted else 'leave out'} {noun(term, scope)}"
    return _filled(term, scope, wanted, "remedy") or f"change it so that {goal}"


def _comparison_remedy(sign: str, left: Term, right: Term, scope: Scope) -> str:
    if sign in MIRRORED and (left[0] == "const" or left[:2] in (["attr", ["name", "old"]], ["call", "home"])):
        sign, left, right = MIRRORED[sign], right, left
    name, other = noun(left, scope), value_of(right, scope)
    shown = noun(right, scope) if other is None else quote(other)
    if left == ["attr", ["name", "file"], "status"]:
        return f"leave {scope.file.delta.old_path} as it is on the target"
    if left == ["attr", ["name", "file"], "dir"] and sign == "==" and other is not None:
        return f"move {scope.file.name} to {other or '.'}/"
    if sign in _BOUNDS:
        return f"make {name} {_BOUNDS[sign]} {shown}"
    if sign in ("==", "!="):
        return f"set {name} to {'something other than ' * (sign == '!=')}{shown}"
    if left[0] == "const" or right[0] != "const" or not isinstance(other, list) or not other:
        return f"add {name} to {noun(right, scope)}" if sign == "in" else f"remove {name} from {noun(right, scope)}"
    return f"set {name} to {'something other than ' * (sign != 'in')}{either([quote(item) for item in other[:12]])}"


def _filled(term: Term, scope: Scope, truth: bool, which: str) -> str | None:
    """A function's own sentence for a call, if it has one."""
    templates = getattr(FUNCTIONS[term[1]], which) if term[0] == "call" else None
    if not templates:
        return None
    value = value_of(term, scope)
    words = [_argument(part, scope) for part in term[2]]
    fields = {"all": " or ".join(words), "rest": " or ".join(words[1:]), "value": quoted(value)}
    folders = [word.removesuffix("**") for word in words if word.endswith("/**") and "*" not in word[:-2]]
    fields["globs"] = f"under {' or '.join(folders)}" if len(folders) == len(words) else f"matching {fields['all']}"
    fields["is"] = "are" if isinstance(value, list) and len(value) > 1 else "is"
    return str(templates[truth].format(*words, **fields))


def _argument(term: Term, scope: Scope) -> str:
    if term[0] != "const":
        return noun(term, scope)
    return " or ".join(map(str, term[1])) if isinstance(term[1], list) else str(term[1])
