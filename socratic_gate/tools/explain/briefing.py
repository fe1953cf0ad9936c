"""A policy as a short section for AGENTS.md. An agent is told the same as a session starts."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence

from socratic_gate.evidence.documents.types import FIELD_TYPES, DocumentType, Field, Lifecycle
from socratic_gate.language.values import either
from socratic_gate.language.words.phrases import globs_in_words
from socratic_gate.outgoing import visible
from socratic_gate.policy.checks import HasSection
from socratic_gate.policy.examples import good_one
from socratic_gate.policy.model import Policy, Rule, UsedPack
from socratic_gate.report.lines import clipped
from socratic_gate.structs import NamedTuple
from socratic_gate.tools.explain.requirements import as_code, as_sentence, in_words, requirement_of

# Hosts cut what a hook adds, or move it to a file, at about 10,000 characters.
MOST_CHARACTERS = 6000

_OPENING = """## Repository rules

socratic-gate checks that what follows holds when you write a file, at commit, at push and in CI. Run
`socratic-gate check --worktree` before you finish. If a rule blocks you, apply one of the fixes that it gives, or ask
the person. `socratic-gate explain RULE` shows a rule in full. If you have the tool `gate_rules_for`, call it before you
add a document: it gives the next free id and a skeleton."""
_OF_FOLDERS = " A rule called `DIR:NAME` is only for the folder DIR, where the paths in its condition start."
_HEADINGS = {"file": "Files", "commit": "Commits", "branch": "Branches", "push": "Pushes", "tool": "Shell commands"}
_MOST_GLOB = 160
_MOST_GIST = 120
_MOST_SETTINGS = 300
# How much is said of a rule, from the most to the least.
_WHOLE, _WITHOUT_CONDITION, _WITHOUT_EXAMPLE, _GIST, _NAME = range(5)


class _Entry(NamedTuple):
    """A rule, a document type or a pack."""

    name: str
    # For each degree of detail short of its bare name: its lines, each with the heading that it goes under.
    versions: list[list[tuple[str, str]]]
    is_own: bool
    blocks: bool


def briefing_of(policy: Policy) -> str:
    """Where room is short, packs give way to the team's own rules, and then those are shortened one at a time."""
    entries = list(_entries(policy))
    in_turn = sorted(range(len(entries)), key=lambda n: (entries[n].blocks, -n))
    own, packs = ([n for n in in_turn if entries[n].is_own == is_own] for is_own in (True, False))
    stages = [(packs, _WITHOUT_EXAMPLE), (packs, _GIST)]
    stages += [(own, _WITHOUT_CONDITION), (own, _WITHOUT_EXAMPLE), (own, _GIST), (packs, _NAME), (own, _NAME)]
    cuts = [(n, detail) for numbers, detail in stages for n in numbers]

    def after(count: int) -> str:
        return _text(entries, dict(cuts[:count]))

    # The fewest cuts after which it fits.
    text = after(bisect_left(range(len(cuts)), True, key=lambda count: len(after(count)) <= MOST_CHARACTERS))
    if len(text) <= MOST_CHARACTERS:
        return text
    ending = " ...\n\nThere are more. `socratic-gate explain PATH` lists the rules for one file.\n"
    return text[: MOST_CHARACTERS - len(ending)].rpartition(" ")[0] + ending


def _text(entries: Sequence[_Entry], details: Mapping[int, int]) -> str:
    sections: dict[str, list[str]] = {}
    names = []
    for n, entry in enumerate(entries):
        if (detail := details.get(n, _WHOLE)) == _NAME:
            names.append(entry.name)
            continue
        for heading, line in entry.versions[detail]:
            sections.setdefault(heading, []).append(f"- {line}\n")
    if names:
        sections["Other rules"] = [f"{_listed(names, 'and')}.\n"]
    opening = _OPENING + (_OF_FOLDERS if any(":" in entry.name for entry in entries) else "")
    return "\n".join([f"{opening}\n", *(f"### {heading}\n\n{''.join(lines)}" for heading, lines in sections.items())])


def _entries(policy: Policy) -> Iterator[_Entry]:
    groups: dict[tuple[str, str], list[Rule]] = {}
    kinds = [*policy.types, *_HEADINGS]
    for rule in sorted(policy.rules, key=lambda rule: (bool(rule.pack), kinds.index(rule.each), not rule.is_declared)):
        if rule.blocks or rule.severity == "advise":
            key = ("pack", rule.pack) if rule.pack else ("type", rule.each) if rule.is_declared else ("rule", rule.id)
            groups.setdefault(key, []).append(rule)
    purposes = {pack.name: _purpose(pack) for pack in policy.packs}
    for (kind, name), rules in groups.items():
        versions = [list(_lines(policy, rules, detail)) for detail in range(_NAME)]
        if kind == "pack":
            purpose = purposes.get(name, "")
            versions = [[(f"The pack `{name}`", purpose), *lines] if purpose else lines for lines in versions]
            versions[_GIST] = [("Packs", f"`{name}`: {purpose}".removesuffix(": "))]
        shown = [[(visible(heading), visible(line)) for heading, line in lines] for lines in versions]
        yield _Entry(visible(name), shown, kind != "pack", any(rule.blocks for rule in rules))


def _purpose(pack: UsedPack) -> str:
    """Its settings are the team's own choices, and say more than its rules do."""
    settings = pack.settings and f" Settings: {as_code(clipped(pack.settings, _MOST_SETTINGS))}"
    return (as_sentence(pack.about) + settings).strip()


def _lines(policy: Policy, rules: Sequence[Rule], detail: int) -> Iterator[tuple[str, str]]:
    for each in dict.fromkeys(rule.each for rule in rules if rule.is_declared):
        lines = list(_type_lines(policy.types[each], [rule for rule in rules if rule.each == each]))
        yield from ((f"`{each}` documents", line) for line in lines[: 1 if detail == _GIST else None])
    for rule in (rule for rule in rules if not rule.is_declared):
        heading, globs = _HEADINGS.get(rule.each, f"`{rule.each}` documents"), globs_in_words(rule.paths, as_code)
        is_placed = 0 < len(globs) <= _MOST_GLOB
        heading = f"{heading} that match {globs}" if is_placed else heading
        yield f"The pack `{rule.pack}`" if rule.pack else heading, _rule_line(rule, detail, not is_placed)


def _rule_line(rule: Rule, detail: int, with_paths: bool) -> str:
    label = {"advise": " (advice)", "confirm": " (unless a person confirms)"}.get(rule.severity, "")
    why, fix = as_sentence(rule.why), in_words(rule.demand.value.fix, rule)
    fix = fix and as_sentence(f"to pass: {fix}")
    good = good_one(rule.examples) if detail < _WITHOUT_EXAMPLE else ""
    example = good and "Good: " + as_code(good.replace("\n", "\\n"))
    demand = requirement_of(rule, with_paths) if detail == _WHOLE or not (why or fix) else ""
    parts = [clipped(fix or why or demand, _MOST_GIST)] if detail == _GIST else [demand, why, fix, example]
    return " ".join(filter(None, [f"`{rule.id}`{label}:", *parts])).removesuffix(":")


def _type_lines(type: DocumentType, rules: Sequence[Rule]) -> Iterator[str]:
    """Only what a rule that is switched on asks for."""
    asked = {rule.id.removeprefix(f"{type.name}."): rule for rule in rules if rule.is_declared}
    if sum(map(len, type.paths)) <= _MOST_GLOB:
        yield f"They are the files that match {globs_in_words(type.paths, as_code)}."
    else:
        yield f"`socratic-gate explain {type.name}` shows which files they are."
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
        yield f"Once one is {_listed(type.lifecycle.frozen)}, do not rewrite or delete it."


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
