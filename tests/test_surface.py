"""Users' policies and scripts are written against these names, so none may go. Add new ones to surface.txt."""

from pathlib import Path

import socratic_gate
from socratic_gate import engine
from socratic_gate.frontends.commands import COMMANDS, parser_for
from socratic_gate.frontends.mcp.tools import TOOLS
from socratic_gate.language.evaluation import NAMES
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.objects import OBJECTS
from socratic_gate.native.predicates import BUILTINS
from socratic_gate.policy import packs
from socratic_gate.policy.load import keys
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.sources import TextSource
from socratic_gate.syntax.nodes import Node
from socratic_gate.tools.testing import test_files

SECTIONS = (
    "POLICY",
    "RULE",
    "EDIT",
    "DOCUMENT",
    "FIELD",
    "LIFECYCLE",
    "WAIVER",
    "INVARIANT",
    "CANON",
    "COMMAND",
    "JUDGE",
)


def surface():
    """Each line is a kind of thing, and then its public names."""
    yield "python", socratic_gate.__all__
    for result in (socratic_gate.Finding, socratic_gate.Cause, socratic_gate.Fix):
        yield result.__name__, result._fields
    yield "engine", engine.__all__
    yield "SocraticEngine", [name for name in dir(engine.SocraticEngine()) if not name.startswith("_")]
    for result in (engine.PredicateResult, engine.Evaluation, engine.FailureTrace):
        yield f"engine {result.__name__}", result.__dataclass_fields__
    for name in COMMANDS:
        actions = parser_for(name)._actions
        yield f"command {name}", [word for each in actions for word in (*each.option_strings, *(each.choices or ()))]
    yield "tools", TOOLS
    for section in SECTIONS:
        yield f"{section.lower()} keys", getattr(keys, section)
    yield "test keys", test_files.TEST
    yield "names", NAMES
    yield "functions", FUNCTIONS
    yield "predicates", BUILTINS
    for kind, facts in OBJECTS.items():
        yield f"{kind} fields", facts.members
    for name in packs.pack_names():
        yield f"pack {name}", [rule.id for rule in load_policy(TextSource({"policy.yaml": f"use: [{name}]"})).rules]
        yield f"pack {name} settings", packs.open_pack(Node(name, 1, 1)).section("settings")


def test_every_public_name_is_listed_and_none_has_gone():
    rows = (line.partition(":") for line in Path(__file__).with_name("surface.txt").read_text().splitlines())
    assert {kind: set(names) for kind, names in surface()} == {kind: set(names.split()) for kind, _, names in rows}
