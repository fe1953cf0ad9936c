"""What a leaf means, in a form that is equal for two leaves only if they always have the same value."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from socratic_gate.analysis.proof.inclusion import within
from socratic_gate.evidence.clock import WEEKDAYS, Weekday
from socratic_gate.evidence.records import Bit
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.wording import MIRRORED, OPPOSITE
from socratic_gate.logic.truth import Truth
from socratic_gate.policy.model import Policy
from socratic_gate.policy.terms import Term
from socratic_gate.policy.trees import Tree
from socratic_gate.policy.values import COMPARISONS
from socratic_gate.syntax.formats import field_key


class Special(NamedTuple):
    """A state of a value that is no text, number or boolean."""

    label: str


ABSENT, UNREADABLE, MISSHAPEN = Special("absent"), Special("unknown"), Special("of another type")

_CONVERTING = ("type", "list", "split", "extract", "date_format", "ignore_case", "spellings")
_WHOLE_NUMBERS = ("size", "hour", "number")


class Test(NamedTuple):
    """A leaf that depends on nothing but one value and some constants."""

    operand: str
    term: Term
    constants: tuple[Any, ...]
    truth: Callable[[Any], Truth]


class Atom(NamedTuple):
    """Any other leaf. Two of one family are linked if `implies` holds of their settings."""

    family: str
    setting: Any = None
    implies: Callable[[Any, Any], bool] | None = None
    negated: bool = False


def states_of(term: Term, constants: list[Any]) -> list[Any]:
    """One value from each range within which no comparison with these constants can change."""
    if term == ["attr", ["name", "now"], "weekday"]:
        return [Weekday(day.title()) for day in WEEKDAYS]
    if term == ["attr", ["name", "file"], "status"]:
        return ["modified", "added", "deleted", "renamed", "unchanged"]
    if term == ["name", "gate"]:
        return ["commit", "push", "ci", "write"]
    numbers = sorted({value for value in constants if type(value) in (int, float)})
    if term[:2] == ["call", "len"] or (
        term[0] == "attr" and term[1][0] == "name" and term[1][1] not in ("doc", "old") and term[2] in _WHOLE_NUMBERS
    ):
        near = {max(int(number) + step, 0) for number in numbers for step in (-1, 0, 1)}
        return [*sorted(near or {0}), UNREADABLE, ABSENT]
    between = [(low + high) / 2 for low, high in zip(numbers, numbers[1:], strict=False)]
    ends = [numbers[0] - abs(numbers[0]) - 1, numbers[-1] + abs(numbers[-1]) + 1] if numbers else []
    texts = sorted({value for value in constants if isinstance(value, str)})
    booleans = [True, False] * any(isinstance(value, bool) for value in constants)
    bits = [Bit(0), Bit(1)] if booleans and numbers else []
    # Text followed by the least character stands just above it, and below the next constant.
    other_texts = [f"{text}\0" for text in ["", *texts]]
    return [
        *texts,
        *sorted([*numbers, *between, *ends]),
        *booleans,
        *other_texts,
        "",
        *bits,
        ABSENT,
        UNREADABLE,
        MISSHAPEN,
    ]


class Meanings:
    """The leaves of one policy's rules for one kind of subject. `programs` tells versions of its scripts apart."""

    def __init__(self, policy: Policy, each: str, programs: Mapping[str, Any] | None = None) -> None:
        self.policy = policy
        self.each = each
        self.programs = programs or {}
        self.spec: dict[str, Any] = policy.data["documents"].get(each, {})

    def of(self, leaf: Tree, variables: Mapping[str, str]) -> Test | Atom:
        if leaf["op"] == "check":
            return self._check(leaf)
        if leaf["op"] == "predicate":
            return Atom(self.key([leaf["name"], _bare(leaf["args"]), _bare(leaf["kwargs"]), leaf["inject"]], leaf))
        term = renamed(leaf["term"], variables)
        match term:
            case ["cmp", sign, ["const", _], other] if sign in MIRRORED and other[0] != "const":
                term = ["cmp", MIRRORED[sign], other, term[2]]
        match term:
            case ["cmp", sign, operand, ["const", value]] if operand[0] != "const" and _is_simple(sign, value):
                constants = tuple(value) if isinstance(value, list) else (value,)
                return Test(self.key(operand, leaf), operand, constants, lambda state: _compared(sign, state, value))
            case ["call", "has", [operand], _]:
                return self._has(operand, leaf)
            case ["cmp", "!=" | "not in" | ">=" | "<=" as sign, left, right]:
                return self.of({**leaf, "term": ["cmp", OPPOSITE[sign], left, right]}, {})._replace(negated=True)  # type: ignore[call-arg]
            case ["call", "changed" | "glob" as name, arguments, _]:
                subject, given = (arguments[0], arguments[1:]) if name == "glob" else (None, arguments)
                if all(each[0] == "const" for each in given):
                    globs = [glob for _, value in given for glob in (value if isinstance(value, list) else [value])]
                    return Atom(self.key([name, subject], leaf), globs, within)
        return Atom(self.key(term, leaf, shaped=True))

    def key(self, what: Any, leaf: Tree, shaped: bool = False) -> str:
        """`what`, with every part of the policy that bears on the evidence that the leaf reads."""
        data, reads = self.policy.data, leaf.get("reads", ())
        context: dict[str, Any] = {}
        text = json.dumps(what, sort_keys=True)
        for read in reads:
            kind, _, name = read.partition(" ")
            if kind in ("lookup", "documents"):
                context[read] = self._type(data["documents"][name], text if leaf["op"] != "check" else "")
            elif kind in ("tree", "home"):
                context[read] = _bare(data["trees"].get(name)), self.policy.hash
            elif kind == "command":
                context[read] = data["commands"][name], self.programs.get(f"the command {name}")
            elif kind == "plugin":
                context[read] = self.programs.get("the plugins", self.policy.hash)
            elif kind == "clock":
                context[read] = self.policy.timezone
        if "outside" in reads and not any(read.startswith(("command ", "plugin")) for read in reads):
            context["outside"] = data.get("judge") if "opinion" in reads else data["canon"]
        if '"signed"' in text:
            context["signers"] = data.get("signers")
        if leaf["op"] == "predicate":
            context["data"] = {name: value for name, value in data["data"].items() if f'"{name}"' in text}
        if {"doc", "old"} & set(reads) or any(f'"{name}"' in text for name in ("type", "body", "sections", "links")):
            types = [self.spec] if self.spec else list(data["documents"].values())
            context["types"] = [self._type(spec, text, shaped, whole=not self.spec) for spec in types]
        return json.dumps([what, context], sort_keys=True)

    @staticmethod
    def _type(spec: Mapping[str, Any], text: str, shaped: bool = True, whole: bool = True) -> Any:
        """How a type reads the fields that `text` may name."""
        fields = {}
        for name, field in spec["fields"].items():
            if f'"{field_key(name)}"' in field_key(text) or (whole and name == spec.get("id")) or '"index"' in text:
                form = {key: field[key] for key in _CONVERTING if field.get(key, "text") != "text"}
                if form or (shaped and field.keys() - {"required"}):
                    fields[field_key(name)] = form
        return [spec.get("format"), fields, *([spec["paths"], spec.get("id")] if whole else [])]

    def _has(self, operand: Term, leaf: Tree, is_required: bool = False) -> Test:
        is_field = operand[:2] in (["attr", ["name", "doc"]], ["attr", ["name", "old"]])
        field = self._field(operand[2]) if is_field else {}
        # A declared field of the wrong shape is present, but has no value to ask about.
        misshapen = None if field.keys() - {"required"} and not is_required else True

        def truth(state: Any) -> Truth:
            return (
                {ABSENT: False, UNREADABLE: None, MISSHAPEN: misshapen}[state]
                if isinstance(state, Special)
                else state != ""
            )

        return Test(self.key(operand, leaf), operand, (), truth)

    def _field(self, name: str) -> dict[str, Any]:
        return next(
            (spec for each, spec in self.spec.get("fields", {}).items() if field_key(each) == field_key(name)), {}
        )

    def _check(self, leaf: Tree) -> Test | Atom:
        kind, spec = leaf["check"], self.spec
        name = field_key(leaf.get("field", ""))
        operand = ["attr", ["name", "doc"], name]
        is_plain_text = all(self._field(name).get(key, "text") == "text" for key in _CONVERTING)
        if kind == "required":
            return (
                self._has(operand, leaf, is_required=True)
                if is_plain_text
                else Atom(json.dumps([kind, name, spec.get("format")]))
            )
        if kind == "one_of" and is_plain_text:
            options = tuple(leaf["one_of"])

            def truth(state: Any) -> Truth:
                return None if state is UNREADABLE else not isinstance(state, str) or state in ("", *options)

            return Test(self.key(operand, leaf), operand, options, truth)
        form = {key: value for key, value in self._field(name).items() if key in _CONVERTING[:-1] and value != "text"}
        family = json.dumps([kind, name, form, spec.get("format")], sort_keys=True)
        lifecycle = spec.get("lifecycle", {})
        match kind:
            case "one_of":
                return Atom(family, sorted(leaf["one_of"]), _subset)
            case "max_length":
                return Atom(family, leaf["max_length"], lambda ours, theirs: bool(ours <= theirs))
            case "closed":
                return Atom(family, sorted(leaf["fields"]), _subset)
            case "frozen":
                # The declared fields of a data file are the ones that may change.
                movable = (
                    sorted(map(field_key, spec["fields"])) if spec.get("format") in ("yaml", "json", "toml") else []
                )
                return Atom(
                    family + repr((spec.get("id"), movable)), sorted(lifecycle["frozen"]), lambda a, b: _subset(b, a)
                )
            case "lifecycle":
                moves = lifecycle.get("moves")
                pairs = (
                    None if moves is None else sorted([was, now] for was in moves for now in moves[was] if was != now)
                )
                start = lifecycle.get("start") and sorted(lifecycle["start"])
                return Atom(family + repr(spec.get("id")), [start, pairs, self.policy.squashes], _fewer_moves)
            case "unique":
                return Atom(family, spec["paths"], lambda ours, theirs: within(theirs, ours))
            case "refers_to":
                target = self.policy.data["documents"][leaf["refers_to"]]
                id_form = self._type({**target, "paths": None}, "")
                return Atom(family + json.dumps(id_form), target["paths"], within)
            case "parse":
                return Atom(
                    family, self.policy.types[self.each].needs_header, lambda ours, theirs: bool(ours >= theirs)
                )
            case "schema":
                return Atom(
                    family + json.dumps([spec["schema"], self._type(spec, '"index"', False, False)], sort_keys=True)
                )
        return Atom(family + json.dumps([leaf.get(key) for key in ("pattern", "title", "fields")]))


def _is_simple(sign: str, value: Any) -> bool:
    if sign in ("in", "not in"):
        return isinstance(value, list) and all(isinstance(item, str | int | float) for item in value)
    return isinstance(value, str | int | float)


def _compared(sign: str, state: Any, value: Any) -> Truth:
    if isinstance(state, Special) and not (state is MISSHAPEN and value == []):
        return None
    try:
        return COMPARISONS[sign](state, value)
    except Unknown:
        return None


def _subset(ours: list[Any] | None, theirs: list[Any] | None) -> bool:
    """None stands for everything."""
    return theirs is None or (ours is not None and all(item in theirs for item in ours))


def _fewer_moves(ours: list[Any], theirs: list[Any]) -> bool:
    return _subset(ours[0], theirs[0]) and _subset(ours[1], theirs[1]) and ours[2] >= theirs[2]


def renamed(term: Any, variables: Mapping[str, str]) -> Any:
    """The term without what does not bear on its value: the names of variables and constants, and spelling."""
    match term:
        case ["const", value, *_]:
            return ["const", value]
        case ["var", str(name)]:
            return ["var", variables.get(name, name)]
        case ["attr", ["name", "doc" | "old"] as owner, str(name)]:
            return ["attr", owner, field_key(name)]
        case list():
            return [renamed(part, variables) for part in term]
        case dict():
            return {key: renamed(part, variables) for key, part in term.items()}
    return term


def _bare(tree: Any) -> Any:
    """Without the places and wording that the same tree may differ in."""
    if isinstance(tree, dict):
        return {key: _bare(value) for key, value in tree.items() if "op" not in tree or key not in ("at", "text")}
    return [_bare(item) for item in tree] if isinstance(tree, list) else tree
