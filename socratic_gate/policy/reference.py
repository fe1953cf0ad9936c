"""The policy language as Markdown lists, from the same definitions that the loader uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from socratic_gate.evidence.code.nodes import Code
from socratic_gate.language.evaluation import NAMES
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.objects import OBJECTS
from socratic_gate.policy.load import keys
from socratic_gate.policy.load.conditions import FORMS
from socratic_gate.syntax.formats import FORMATS
from socratic_gate.syntax.shapes import Key


def listed(entries: Iterable[tuple[str, str]]) -> str:
    return "".join(f"- {term}: {meaning}\n" for term, meaning in entries)


def _keys(described: dict[str, Key]) -> Iterator[tuple[str, str]]:
    for name, key in described.items():
        options = key.shape.schema.get("enum")
        choices = f" One of `{'`, `'.join(options)}`." if options else ""
        yield f"`{name}`" + (" (required)" if key.required else ""), key.about + choices


def _typed(name: str, kind: str, about: str) -> tuple[str, str]:
    goes_without_saying = kind == ("boolean" if about.startswith("Whether") else "text")
    return f"`{name}`" + ("" if goes_without_saying else f" ({kind})"), about


def _members() -> Iterator[str]:
    """A field that several kinds share is described once, and one that every node has only under `code`."""
    first_kinds: dict[tuple[str, str], str] = {}
    for kind, facts in OBJECTS.items():
        by_kind: dict[str, list[tuple[str, str]]] = {}
        for name, member in facts.members.items():
            if kind == "code" or member is not Code.members.get(name):
                entry = _typed(f".{name}", member.type, member.about)
                is_short = len(member.about.split()) < 4
                by_kind.setdefault(kind if is_short else first_kinds.setdefault(entry, kind), []).append(entry)
        own = by_kind.pop(kind, [])
        shared = [(", ".join(term.split()[0] for term, _ in each), f"See {other}.") for other, each in by_kind.items()]
        yield f"**{kind}**\n\n{listed([*shared, *own])}"


def tables() -> dict[str, str]:
    functions = sorted(FUNCTIONS.values(), key=lambda each: each.name)
    sections = ("POLICY", "RULE", "EDIT", "DOCUMENT", "FIELD")
    return {
        **{name.lower(): listed(_keys(getattr(keys, name))) for name in sections},
        "forms": listed((f"`{'`, `'.join((name, *form.others))}`", form.about) for name, form in FORMS.items()),
        "names": listed(_typed(name, each.fact.type, each.fact.about) for name, each in NAMES.items()),
        "members": "\n".join(_members()),
        "functions": listed(_typed(each.usage, each.returns.replace("same", "any"), each.about) for each in functions),
        "formats": listed((f"`{name}`", f"{each.description}.") for name, each in FORMATS.items()),
    }
