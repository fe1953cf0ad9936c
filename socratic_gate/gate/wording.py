"""Sentences about a leaf: what is the case, and what would change it."""

from __future__ import annotations

from typing import Any

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.tree import Result
from socratic_gate.logic.truth import truth_name
from socratic_gate.policy.checks import either
from socratic_gate.policy.predicates import BUILTINS
from socratic_gate.policy.scope import Scope
from socratic_gate.policy.terms import Term, compile_term, parts_of, write_term
from socratic_gate.policy.trees import Leaf, Loop
from socratic_gate.policy.values import quote
from socratic_gate.policy.vocabulary import FUNCTIONS
from socratic_gate.syntax.formats import field_key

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
_DATE_BOUNDS = {"<": "earlier than", "<=": "no later than", ">": "later than", ">=": "no earlier than"}
_NATIVE_SIGNS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<=", "eq": "==", "ctx_equals": "=="}
_TYPE_TESTS = {
    "type_prefix": ("does not start with", "starts with"),
    "type_glob": ("does not match", "matches"),
    "type_regex": ("does not match", "matches"),
    "type_has": ("does not contain", "contains"),
}
# What makes each flag false, and true.
_FLAGS = {
    ("commit", "is_merge"): ("rebase instead of merging", "make this a merge commit"),
    ("commit", "is_fixup"): ("squash this commit into the one that it amends", "make this a fixup commit"),
    ("commit", "signed"): ("do not sign the commit", "sign the commit"),
    ("commit", "breaking"): ("do not mark the commit as breaking", "mark the commit as breaking, with ! before the :"),
    ("pr", "draft"): ("mark the pull request as ready for review", "make the pull request a draft"),
    ("pr", "from_fork"): ("open the pull request from a branch of this repository", "open it from a fork"),
    ("push", "is_force"): ("push without --force, on top of what is there", "force the push"),
    ("push", "is_delete"): ("do not delete this ref", "delete this ref"),
    ("push", "is_new"): ("push to a ref that exists", "push to a new ref"),
    ("file", "is_binary"): ("leave this binary file out of the change", "make this a binary file"),
}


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
        case ["attr", ["attr", ["name", "commit"], "author" | "committer" as who], name]:
            return f"the {who}'s {name}"
        case ["attr", ["name", "branch"], "name"]:
            return "the branch's name"
        case ["attr", ["name", "file"], "text"]:
            return "the file"
        case ["attr", ["name", "file"], name] if not name.startswith("is_"):
            return f"the file's {name.replace('dir', 'folder').replace('_', ' ')}"
        case ["attr", ["call", "lookup", [["const", type], id], _], name]:
            return f"the {name} of {type} {value_of(id, scope) or write_term(id)}"
        case ["attr", ["var", _] as item, "path"]:
            return noun(item, scope)
        case ["attr", ["var", _] as item, name] if name != "text":
            return f"the {name} of {noun(item, scope)}"
        case ["attr", ["call", "canon", [domain], filter], name]:
            which = " ".join(str(value_of(part, scope)) for part in (domain, *filter.values()))
            return f"the {name} of {which} in canon"
        case ["call", "home", [["const", name]], _]:
            return f"the home that {name} gives it"
        case ["call", "len", [inner], _]:
            if inner == ["name", "files"]:
                return "the number of changed files"
            if inner[0] == "call" and inner[1] in ("changed", "added", "modified", "deleted", "renamed"):
                return f"the number of {inner[1]} files matching {' or '.join(_argument(p, scope) for p in inner[2])}"
            if inner[:2] == ["attr", ["name", "file"]] and isinstance(value_of(inner, scope), list):
                return f"the number of {inner[2].replace('_', ' ')}"
            return f"the {'number' if isinstance(value_of(inner, scope), list) else 'length'} of {noun(inner, scope)}"
        case ["call", "get" | "number" | "date" | "text", [inner, *_], _] if inner[0] != "const":
            return noun(inner, scope)
        case ["call", "lower" | "upper" as case, [inner], _]:
            return f"{noun(inner, scope)} (in {case} case)"
        case ["call", "lookup", [["const", type], id], _]:
            return f"{type} {value_of(id, scope) or write_term(id)}"
        case ["call", "sibling", _, _] | ["var", _] | ["attr", ["var", _], "text"]:
            value = value_of(term, scope)
            is_line = isinstance(value, Excerpt) and value.path and term[0] != "call"
            return f"{quote(value)} on {where(value)}" if is_line else quote(value)
    return write_term(term)


def is_id(term: Term, scope: Scope) -> bool:
    """Another value for an id makes it another document, and may be one that is taken."""
    type = scope.file.doc.type if term[:2] == ["attr", ["name", "doc"]] else None
    return type is not None and type.id is not None and type.id.key == field_key(term[2])


def is_flag(leaf: Result) -> bool:
    return isinstance(leaf.node, Leaf) and _flag_of(_as_flag(leaf.node.term, True)[0]) is not None


def _flag_of(term: Term) -> tuple[str, str] | None:
    return _FLAGS.get((term[1][1], term[2])) if term[0] == "attr" and term[1][0] == "name" else None


def _as_flag(term: Term, wanted: bool) -> tuple[Term, bool]:
    """`x == false` asks the same as `not x`."""
    match term:
        case ["cmp", "==" | "!=" as sign, inner, ["const", bool(value), *_]] if inner[0] == "call" or _flag_of(inner):
            return inner, wanted == (value == (sign == "=="))
    return term, wanted


def lacks_document(leaf: Result) -> bool:
    """Whether it is unknown because a lookup found nothing."""
    waiting = [leaf.node.term] if isinstance(leaf.node, Leaf) and leaf.truth is None else []
    for term in waiting:
        if term[:2] == ["call", "lookup"] and value_of(term, leaf.scope) is None:
            return value_of(term[2][1], leaf.scope) is not None
        waiting += parts_of(term)
    return False


def undo(scope: Scope) -> str:
    if scope.own_file is None:
        return "do not run this command" if "tool" in scope.variables else "do not make this change"
    if scope.file.delta.old is None:
        return f"leave {scope.file.path} out of this change"
    return f"leave {scope.file.delta.old_path} as it is on the target"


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
    if node.op == "claim":
        return f"a bare {node.text} in a native tree is a claim, not evidence"
    if node.op == "jury":
        return "the jury has fewer members than its quorum"
    if not leaf.certified and leaf.truth is not None:
        detail = leaf.evidence.get("opinion") if isinstance(leaf.evidence, dict) else None
        return f"{bare}, but that is opinion, not evidence" + (f": {detail}" if detail else "")
    if isinstance(node, Loop):
        return _filled(node.term, scope, False, "says") or f"{noun(node.term, scope)} is empty"
    if (subject := _native_subject(leaf)) is not None:
        return f"{subject[0]} is {quote(subject[1])}"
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
    if term[:2] == ["call", "has"]:
        name = noun(term[2][0], scope)
        return f"{name} is {quote(value_of(term[2][0], scope))}" if leaf.truth else _missing(name)
    sentence = _filled(term, scope, bool(leaf.truth), "says")
    if sentence and isinstance(leaf.evidence, dict):
        output = leaf.evidence.get("output")
        return sentence + " (a cached result)" * ("cached" in leaf.evidence) + f": {output}" * bool(output)
    values = [
        f"{noun(part, scope)} is {quote(value)}"
        for part in (parts_of(term) if term[0] in ("cmp", "call", "logic") else [term])
        if part[0] != "const" and (value := value_of(part, scope)) is not None and quote(value) not in noun(part, scope)
        if not (isinstance(value, Excerpt) and value.is_whole)
        and not (part[0] == "attr" and value == noun(part, scope))
    ]
    if term[0] == "cmp" and term[1] in ("==", "!=") and not values:
        same = leaf.truth == (term[1] == "==")
        return f"{noun(term[2], scope)} is {'not ' * (not same)}{noun(term[3], scope)}"
    if term[0] == "cmp" and term[1] in ("in", "not in") and not values:
        if term[3][0] == "const" and isinstance(term[3][1], list):
            return f"{noun(term[2], scope)} is {'not ' * (leaf.truth != (term[1] == 'in'))}among {quote(term[3][1])}"
        holds = "holds" if leaf.truth == (term[1] == "in") else "does not hold"
        return f"{noun(term[3], scope)} {holds} {noun(term[2], scope)}"
    if sentence:
        return f"{sentence}: {values[0].replace(noun(term[2][0], scope), 'it', 1)}" if len(values) == 1 else sentence
    return ", and ".join(values) or bare


def _missing(name: str) -> str:
    return f"{name} is missing" if name.startswith("the ") else f"there is no {name}"


def _native_call(leaf: Result) -> tuple[str, list[Any]]:
    """A native predicate's name and its arguments after the context, as written; no name if it is not one."""
    node = leaf.node
    if node.op == "predicate" and not (tree := vars(node)["tree"])["kwargs"]:
        name, given = tree["name"], tree["args"]
    elif isinstance(node, Leaf) and node.term[:2] == ["call", "predicate"] and not node.term[3]:
        name, given = node.term[2][0][1], node.term[2][1:]
    else:
        return "", []
    if name not in BUILTINS or any(part[0] not in ("const", "context") for part in given):
        return "", []
    if len(given) > BUILTINS[name].least and given[0] in (["context", "ctx"], ["context", "doc"]):
        given = given[1:]
    # Only the subject may come from the context, since a sentence shows the rest as they are written.
    fits = len(given) == BUILTINS[name].least and all(part[0] == "const" for part in given[1:])
    named = given[0][0] == ("context" if name in _TYPE_TESTS else "const") or name in ("gt", "gte", "lt", "lte", "eq")
    return (name, [part[1] for part in given]) if fits and named and isinstance(given[0][1], str) else ("", [])


def _native_subject(leaf: Result) -> tuple[str, Any] | None:
    """What a native predicate looked at, and what it found."""
    name, given = _native_call(leaf)
    facts = leaf.evidence if name and isinstance(leaf.evidence, dict) else {}
    if "statuses" in facts:
        return "the list of statuses", facts["statuses"]
    for key in ("type", "actual", "value"):
        if (value := facts.get(key)) is not None:
            return given[0], int(value) if isinstance(value, float) and value.is_integer() else value
    return None


def _native_remedy(leaf: Result, wanted: bool) -> str | None:
    name, given = _native_call(leaf)
    if name in _TYPE_TESTS:
        return f"use a {given[0]} that {_TYPE_TESTS[name][wanted]} {given[1]}"
    if name in _NATIVE_SIGNS:
        sign = _NATIVE_SIGNS[name] if wanted else OPPOSITE[_NATIVE_SIGNS[name]]
        return _compared(given[0], sign, given[1], quote(given[1]))
    if name == "doc_has_status":
        return f"{'give the document' if wanted else 'remove'} the status {given[0]}"
    if name in ("ctx_has", "ctx_not_has"):
        return f"{'add' if wanted == (name == 'ctx_has') else 'remove'} {given[0]}"
    if name == "ctx_contains":
        return f"add {quote(given[1])} to {given[0]}" if wanted else f"remove {quote(given[1])} from {given[0]}"
    return None


def remedy(leaf: Result, wanted: bool) -> str:
    """What to do so that this leaf has the wanted value."""
    node, scope = leaf.node, leaf.scope
    unknown = leaf.evidence if isinstance(leaf.evidence, Unknown) else None
    goal = f"{node.text} is {truth_name(wanted)}"
    if unknown and unknown.remedy and lacks_document(leaf):
        return unknown.remedy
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
    if native := _native_remedy(leaf, wanted):
        return native
    if not isinstance(node, Leaf | Loop):
        return f"change {'the document' if 'doc' in reads else 'it'} so that {goal}"
    if set(reads) == {"clock"}:
        match node.term:
            case ["cmp", sign, ["name", "today" | "now"], _] if (sign if wanted else OPPOSITE[sign]) in ("<", "<="):
                return f"no edit can help: the time when {goal} has passed"
        return f"wait until {goal}"
    if isinstance(node, Loop):
        return _filled(node.term, scope, True, "remedy") or f"add a fitting item to {noun(node.term, scope)}"
    term, wanted = _as_flag(node.term, wanted)
    if term[0] == "cmp":
        sign = term[1] if wanted else OPPOSITE[term[1]]
        return _comparison_remedy(sign, term[2], term[3], scope) or f"change it so that {goal}"
    if flag := _flag_of(term):
        return flag[wanted]
    if term[0] == "attr" and isinstance(value_of(term, scope), bool):
        return f"set {noun(term, scope)} to {quote(wanted)}"
    if term[0] == "attr":
        return f"{'fill in' if wanted else 'leave out'} {noun(term, scope)}"
    if term[:2] == ["call", "glob"] and term[2][0][:1] == ["attr"] and term[2][0][1][0] == "var":
        name, globs = noun(term[2][0], scope), " or ".join(_argument(part, scope) for part in term[2][1:])
        return f"move {name} to a path matching {globs}" if wanted else f"leave {name} out of this change"
    return _filled(term, scope, wanted, "remedy") or f"change it so that {goal}"


def _comparison_remedy(sign: str, left: Term, right: Term, scope: Scope) -> str | None:
    is_fixed = left[0] == "const" or left[:2] in (["attr", ["name", "old"]], ["call", "home"]) or is_id(left, scope)
    if sign in MIRRORED and is_fixed and right[0] != "const":
        sign, left, right = MIRRORED[sign], right, left
    name, other = noun(left, scope), value_of(right, scope)
    shown = noun(right, scope) if other is None else quote(other)
    if sign in ("in", "not in") and (left[0] == "const" or right[0] != "const" or not isinstance(other, list)):
        item = value_of(left, scope)
        name = quote(item) if item is not None and is_id(left, scope) else name
        return f"add {name} to {noun(right, scope)}" if sign == "in" else f"remove {name} from {noun(right, scope)}"
    if is_id(left, scope):
        return None
    options = other[:12] if sign in ("in", "not in") and isinstance(other, list) else [other]
    if not options:
        return None
    if sign in ("in", "not in"):
        sign, shown = "==" if sign == "in" else "!=", either([quote(item) for item in options])
    match left, sign:
        case ["attr", ["name", "file"], "status"], _:
            return undo(scope)
        case ["attr", ["name", "file"], "type"], _:
            return f"{undo(scope)}: the rule is about its type"
        case ["attr", ["name", "file"], "dir"], "==" if other is not None:
            folders = either([f"{folder}/" if folder else "the top folder" for folder in options])
            return f"move {scope.file.name} to {folders}"
        case ["attr", ["name", "file"], "name" | "path"], "==":
            return f"rename {scope.file.path} to {shown}"
        case ["attr", ["name", "branch"], "name"], "==" | "!=":
            return f"work on a branch {'named' if sign == '==' else 'other than'} {shown}"
        case ["var", _], "==":
            return f"replace {name} with {shown}"
        case ["var", _], "!=":
            return f"remove {name}"
        case ["call", "len", _, _], "==":
            return f"bring {name} to {shown}"
    return _compared(name, sign, other, shown)


def _compared(name: str, sign: str, other: Any, shown: str) -> str:
    if sign in _BOUNDS:
        return f"make {name} {(_DATE_BOUNDS if hasattr(other, 'isoformat') else _BOUNDS)[sign]} {shown}"
    return f"set {name} to {'something other than ' * (sign == '!=')}{shown}"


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
    if not any(letter in fields["all"] for letter in "*?[{!") and templates[truth].startswith("also "):
        return str(templates[truth]).replace("a file {globs}", fields["all"])
    fields["is"] = "are" if isinstance(value, list) and len(value) > 1 else "is"
    return str(templates[truth].format(*words, **fields))


def _argument(term: Term, scope: Scope) -> str:
    if term[0] == "math" and isinstance(value := value_of(term, scope), str):
        return value
    if term[0] != "const":
        return noun(term, scope)
    return " or ".join(map(str, term[1])) if isinstance(term[1], list) else str(term[1])
