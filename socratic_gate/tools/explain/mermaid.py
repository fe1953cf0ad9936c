"""Explanations as Mermaid diagrams. Names from a policy are only ever labels, never identifiers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count

from socratic_gate.outgoing import visible
from socratic_gate.report.lines import clipped
from socratic_gate.tools.explain.explanations import Explanation
from socratic_gate.tools.explain.text import facts_text, lifecycle_of, role_of, state_label, subject_of

_LONGEST_LABEL = 160
_COLOURS = {
    "holds": "fill:#dcf5e3,stroke:#1a7f37,color:#0b3d1a",
    "fails": "fill:#fde2e1,stroke:#c62828,color:#5c1010",
    "unknown": "fill:#fff3cd,stroke:#9a6700,color:#4d3300",
}
_CLASSES = {"true": "holds", "false": "fails", "unknown": "unknown", "pass": "holds", "fail": "fails"}
# Whatever Mermaid, its Markdown or HTML could read as syntax. Its lexer finds "direction TB" even within quotes.
_SYNTAX = re.compile(r"[^\w .,=/()!?+'-]|\b_|_\b|(?<=direction) |^[-+ ]|(?<=\d)[.)](?= )")


def diagram(data: Explanation) -> str:
    cycle = lifecycle_of(data)
    if cycle:
        lines = _lifecycle(cycle, data["lifecycle"].get("state"))
    else:
        lines = {"rule": _rule, "change": _change}.get(data["kind"], _governed)(data)
    return "\n  ".join(lines) + "\n"


def _label(*lines: str) -> str:
    shown = [visible(" ".join(line.split())) for line in lines if line]
    cut = [clipped(line, _LONGEST_LABEL) for line in shown]
    return '"' + "<br>".join(_SYNTAX.sub(lambda found: f"#{ord(found[0])};", line) for line in cut) + '"'


def _tree(node: Explanation, parent: str, role: str, numbers: Iterator[int]) -> Iterator[str]:
    name, truth = f"n{next(numbers)}", node.get("truth", "")
    said = f"{truth} (opinion)" if truth in ("true", "false") and not node["certified"] else truth
    label = _label("implies" if node["op"] == "implies" else node["text"], said, facts_text(node))
    # An opinion decides nothing, so it does not get the colour of a fact.
    colour = f":::{_CLASSES[truth if node['certified'] else 'unknown']}" if truth else ""
    yield (f"{name}([{label}])" if node["children"] else f"{name}[{label}]") + colour
    yield f"{parent} -->|{role}| {name}" if role else f"{parent} --> {name}"
    for n, child in enumerate(node["children"]):
        yield from _tree(child, name, role_of(node, n), numbers)


def _rule(data: Explanation) -> Iterator[str]:
    yield "flowchart LR"
    yield f"rule[[{_label(data['rule'], '{severity}, each {each}'.format_map(data))}]]"
    yield from _tree(data["tree"], "rule", "", count())


def _change(data: Explanation) -> Iterator[str]:
    yield "flowchart LR"
    yield f"verdict([{_label('verdict ' + data['verdict'])}]):::{'fails' if data['verdict'] == 'block' else 'holds'}"
    numbers = count()
    for n, rule in enumerate(data["rules"]):
        colour = _CLASSES.get(rule["outcome"], "unknown")
        yield f"r{n}[[{_label(rule['rule'], subject_of(rule), rule['outcome'])}]]:::{colour}"
        yield f"verdict --> r{n}"
        yield from _tree(rule["tree"], f"r{n}", "", numbers)
    yield from (f"classDef {name} {style}" for name, style in _COLOURS.items())


def _governed(data: Explanation) -> Iterator[str]:
    """With no lifecycle to draw, a path or a type is shown with its rules."""
    yield "flowchart LR"
    yield f"subject([{_label(data.get('path') or data['type'])}])"
    for n, rule in enumerate(data["rules"]):
        yield f"subject --> r{n}[[{_label(rule['rule'], rule['severity'])}]]"


def _lifecycle(cycle: Explanation, current: str | None) -> Iterator[str]:
    names = {state: f"s{n}" for n, state in enumerate(cycle["states"])}
    yield "stateDiagram-v2"
    for state, name in names.items():
        yield f"state {_label(state_label(cycle, state))} as {name}"
    yield from (f"[*] --> {names[state]}" for state in cycle["start"] or ())
    for state, targets in (cycle["moves"] or {}).items():
        yield from (f"{names[state]} --> {names[target]}" for target in targets)
    if cycle["moves"] is None:
        yield "note right of s0 : any move is allowed"
    if current in names:
        yield f"classDef current {_COLOURS['holds']}"
        yield f"class {names[current]} current"
