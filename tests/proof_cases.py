"""Policies from text or data, seeded random ones, and the engine's own verdict on made-up documents."""

import json
from datetime import date
from itertools import product
from types import SimpleNamespace

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import WordForNo
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.policy.sources import TextSource
from socratic_gate.tools.proof.diff import Side, diff

# What a field may turn out to be, beside a value.
ABSENT, BROKEN = Unknown("absent", "it is absent"), Unknown("invalid", "it cannot be read")
VALUES = [ABSENT, BROKEN, "x", "xx", "y", "z", 0, 1, 1.5, 2, 7, True, False, [], ["x"], date(2020, 1, 1)]
# These have two readings.
VALUES += [WordForNo("no"), "9", "10", "1.9", [True, False]]
LISTS = [ABSENT, [], ["x"], [1], ["y", "x"], [2, True]]
CONSTANTS = ['"x"', '"y"', "1", "2", "1.5", "true", '"9"', '"1.10"']


def side(policy, files=None):
    text = "version: 1\n" + policy if isinstance(policy, str) else json.dumps({"version": 1, **policy})
    name = "policy.yaml" if isinstance(policy, str) else "policy.json"
    source = TextSource({f".socratic-gate/{name}": text, **(files or {})})
    source.paths = [path for path in source.paths if path.startswith(".socratic-gate/")]
    return Side(source)


def relations(old, new):
    """Of the rules that are not equivalent."""
    changes = diff(old, new)["changes"]
    return {change["rule"]: change["relation"] for change in changes if change["relation"] != "equivalent"}


def leaf(random, names):
    name, constant = random.choice(names), random.choice(CONSTANTS)
    sign = random.choice(["==", "!=", "<", "<=", ">", ">="])
    listed = ", ".join(random.sample(CONSTANTS, random.randrange(3)))
    return random.choice(
        [
            f"{name} {sign} {constant}",
            f"{name} == {constant}",
            f"{constant} {sign} {name}",
            f"{name} {random.choice(['in', 'not in'])} [{listed}]",
            f"{name} {sign} {random.choice(names)}",
            f"has({name})",
            f"has({name} {sign} {constant})",
            f"len({name}) {sign} 1",
            f"get({name}, 1) {sign} {constant}",
            name,
        ]
    )


def condition(random, depth=2, names=("doc.a", "doc.b")):
    if depth == 0 or random.random() < 0.2:
        return leaf(random, names) if random.random() < 0.97 else {"op": "AND", "children": [True]}
    form = random.choice(["all", "any", "not", "if", "exactly_one", "agree", "at_least", "JURY", "every", "some"])
    if form in ("every", "some"):
        variable = random.choice("vw")
        return {form: variable, "in": "doc.items", "holds": condition(random, depth - 1, (*names, variable, variable))}
    parts = [condition(random, depth - 1, names) for _ in range(random.choice([2, 2, 3]))]
    return {
        "not": {"not": parts[0]},
        "if": {"if": parts[0], "then": parts[1]},
        "at_least": {"at_least": 2, "of": parts},
        "JURY": {"op": "JURY", "children": parts},
    }.get(form, {form: parts})


def rule(random, depth=2):
    made = {"each": "note", random.choice(["require", "forbid"]): condition(random, depth)}
    if random.random() < 0.4:
        made["when"] = condition(random, 1)
    if random.random() < 0.3:
        made["on_unknown"] = "advise"
    return made


def with_notes(**sections):
    return side({"documents": {"note": {"paths": "notes/*.md"}}, **sections})


class _Note(Document):
    def __init__(self, values):
        self.values = values

    def value(self, key, name):
        if isinstance(self.values[key], Unknown):
            raise self.values[key].with_traceback(None)
        return self.values[key]


def scopes(random, count):
    """Every value of each field, in `count` of their combinations."""
    cases = random.sample(list(product(VALUES, VALUES, LISTS)), count)
    notes = (_Note({"a": a, "b": b, "items": items}) for a, b, items in cases)
    return [Scope(None, None, SimpleNamespace(doc=note)) for note in notes]


def gets_through(rule, scope):
    sure = rule.evaluate(scope).sure
    return sure is True or (sure is None and not rule.unknown_blocks)
