"""A policy as a short section for AGENTS.md. An agent is told the same as a session starts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from socratic_gate.evidence.documents.types import FIELD_TYPES, DocumentType, Field, Lifecycle
from socratic_gate.language.values import either
from socratic_gate.outgoing import visible
from socratic_gate.policy.checks import HasSection
from socratic_gate.policy.examples import good_one
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.tools.explain.requirements import as_code, requirement_of

# Hosts cut what a hook adds, or move it to a file, at about 10,000 characters.
MOST_CHARACTERS = 6000

_OPENING = """## Repository rules

socratic-gate checks that what follows holds when you write a file, at commit, at push and in CI. Run
`socratic-gate check --worktree` before you finish. If a rule blocks you, apply one of the fixes that it gives, or ask
the person. `socratic-gate explain RULE` shows a rule in full. If you have the tool `gate_rules_for`, call it before you
add a document: it gives the next free id and a skeleton."""
_HEADINGS = {"file": "Files", "commit": "Commits", "branch": "Branches", "push": "Pushes", "tool": "Shell commands"}
_MOST_GLOB = 80


def guide(policy: Policy) -> str:
    """A large policy loses its reasons and examples first, then all but the rules' names, and then the end of those."""
    for detail in ("reasons", "demands", "names"):
        lines = [*_OPENING.splitlines(), *map(visible, _lines(policy, detail))]
        if len(text := "\n".join(lines) + "\n") <= MOST_CHARACTERS:
            return text
    ending = " ...\n\nThere are more. `socratic-gate explain PATH` lists the rules for one file.\n"
    return text[: MOST_CHARACTERS - len(ending)].rpartition(" ")[0] + ending


def _lines(policy: Policy, detail: str) -> Iterator[str]:
    spoken = [rule for rule in policy.rules if rule.blocks or rule.severity == "advise"]
    for each in dict.fromkeys([*policy.types, *_HEADINGS]):
        rules, type = [rule for rule in spoken if rule.each == each], policy.types.get(each)
        if not rules:
            continue
        yield from ("", f"### `{each}` documents" if type else f"### {_HEADINGS[each]}", "")
        if type:
            yield from (f"- {line}" for line in _type_lines(type, rules, detail))
        own = [rule for rule in rules if not rule.is_declared]
        if detail != "names":
            yield from (_rule_line(rule, detail) for rule in own)
        elif own:
            yield f"- Rules: {_listed([rule.id for rule in own], 'and')}."


def _rule_line(rule: Rule, detail: str) -> str:
    label = {"advise": " (advice)", "confirm": " (unless a person confirms)"}.get(rule.severity, "")
    demand = requirement_of(rule)
    why = rule.why.split() if detail == "reasons" or not demand else []
    good = good_one(rule.examples) if detail == "reasons" else ""
    example = "Good: " + as_code(good.replace("\n", "\\n")) if good else ""
    return " ".join(filter(None, [f"- `{rule.id}`{label}:", demand, *why, example]))


def _type_lines(type: DocumentType, rules: Sequence[Rule], detail: str) -> Iterator[str]:
    """Only what a rule that is switched on asks for."""
    asked = {rule.id.removeprefix(f"{type.name}."): rule for rule in rules if rule.is_declared}
    if sum(map(len, type.paths)) <= _MOST_GLOB:
        yield f"They are the files that match {_listed(type.paths, 'and')}."
    else:
        yield f"`socratic-gate explain {type.name}` shows which files they are."
    if detail == "names":
        return
    if asked and not any(rule.blocks for rule in asked.values()):
        yield "What follows about their fields is advice."
    if type.id and "unique" in asked:
        place = ", which is in the file's name" if type.id.from_path else ""
        yield f"No two may have the same `{type.id.name}`{place}."
    for field in type.fields.values():
        if f"field.{field.name}" in asked and (demands := _field_demands(field)):
            yield f"`{field.name}` {either(demands, 'and')}."
    if "closed" in asked:
        yield f"The only fields allowed are {_listed([field.name for field in type.fields.values()], 'and')}."
    if "ordered" in asked:
        yield f"The order of the fields is {_listed([field.name for field in type.fields.values()], 'and')}."
    if "schema" in asked:
        yield "The fields must fit the policy's JSON Schema."
    if "sections" in asked:
        titles = [node.title for node in asked["sections"].tree.walk() if isinstance(node, HasSection)]
        yield f"These sections are required: {_listed(titles, 'and')}."
    if type.lifecycle and "lifecycle" in asked:
        yield from _moves(type.lifecycle)
    if type.lifecycle and "frozen" in asked:
        yield f"Once one is {_listed(type.lifecycle.frozen)}, do not change its body or delete it."


def _field_demands(field: Field) -> list[str]:
    demands = [
        (field.required, "is required"),
        (field.is_list, "is a list"),
        (field.one_of, f"takes {_listed(field.one_of)}"),
        (field.type != "text" and not field.one_of, f"takes {FIELD_TYPES[field.type].wanted}"),
        (field.date_format, f"is written as {_listed(field.date_format)}"),
        (field.pattern, f"matches `{field.pattern}`"),
        (field.min_length, f"has at least {field.min_length} characters"),
        (field.max_length, f"has at most {field.max_length} characters"),
        (field.refers_to, f"names an existing {field.refers_to}"),
    ]
    return [words for applies, words in demands if applies]


def _moves(cycle: Lifecycle) -> Iterator[str]:
    if cycle.start:
        yield f"A new one starts as {_listed(cycle.start)}."
    if cycle.moves is not None:
        moves = "; ".join(f"from `{state}` to {_listed(onward)}" for state, onward in cycle.moves.items() if onward)
        yield f"`{cycle.field}` moves only {moves}." if moves else f"`{cycle.field}` cannot change."


def _listed(words: Sequence[str], joint: str = "or") -> str:
    return either([f"`{word}`" for word in words], joint) if words else ""
