"""The policy language as Markdown tables, from the same definitions that the loader uses."""

from __future__ import annotations

from collections.abc import Iterable

from socratic_gate.evidence.code.nodes import Code
from socratic_gate.language.evaluation import NAMES
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.objects import OBJECTS
from socratic_gate.policy.load import keys
from socratic_gate.policy.load.conditions import FORMS
from socratic_gate.syntax.formats import FORMATS
from socratic_gate.syntax.shapes import Key


def table(titles: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = list(titles)
    lines = [head, ["---"] * len(head), *([cell.replace("|", "\\|") for cell in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def key_table(described: dict[str, Key]) -> str:
    def meaning(key: Key) -> str:
        options = key.shape.schema.get("enum")
        return (
            ("Required. " if key.required else "")
            + key.about
            + (f" One of `{'`, `'.join(options)}`." if options else "")
        )

    return table(("Key", "Meaning"), ((f"`{name}`", meaning(key)) for name, key in described.items()))


def tables() -> dict[str, str]:
    functions = sorted(FUNCTIONS.values(), key=lambda each: each.name)
    members = [(kind, name, member) for kind, facts in OBJECTS.items() for name, member in facts.members.items()]
    # What every node of code has is listed once.
    members = [each for each in members if each[0] == "code" or each[2] is not Code.members.get(each[1])]
    sections = ("POLICY", "RULE", "EDIT", "DOCUMENT", "FIELD", "LIFECYCLE", "WAIVER", "INVARIANT")
    return {
        **{name.lower(): key_table(getattr(keys, name)) for name in sections},
        "forms": table(
            ("Keys", "Meaning"),
            ((f"`{'`, `'.join((name, *form.others))}`", form.about) for name, form in FORMS.items()),
        ),
        "names": table(
            ("Name", "Type", "Meaning"),
            ((f"`{name}`", each.fact.type, each.fact.about) for name, each in NAMES.items()),
        ),
        "members": table(
            ("Of a", "Field", "Type", "Meaning"),
            ((kind, f"`.{name}`", each.type, each.about) for kind, name, each in members),
        ),
        "functions": table(
            ("Function", "Gives", "Meaning"),
            ((f"`{each.usage}`", each.returns.replace("same", "any"), each.about) for each in functions),
        ),
        "formats": table(("Format", "Meaning"), ((f"`{name}`", each.description) for name, each in FORMATS.items())),
    }
