"""Where `diff` finds no weakening, the gate blocks under the new policy all that it blocked under the old."""

from collections import Counter
from copy import copy
from functools import cache
from random import Random

import pytest
from diff_trials import RULES, blockers, stored, tally, trial, vouched_for
from policy_edits import THEMES, TREES, pair, written
from proof_cases import relations, side

from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import Call
from socratic_gate.tools.proof.diff import diff
from socratic_gate.tools.proof.identity import parts

tried = cache(trial)


@pytest.mark.parametrize("theme", [0, 2, 3])
def test_no_generated_change_escapes_a_rule_that_is_no_weaker(theme):
    figures, wrong = tally(tried(theme))
    assert not wrong, "\n\n".join(wrong)
    assert figures["not weakened, with a change that both block"] > 0


@pytest.mark.slow
def test_none_escapes_in_any_theme():
    total = Counter()
    for each in map(tried, range(len(THEMES))):
        figures, wrong = tally(each)
        assert not wrong, "\n\n".join(wrong)
        total.update(figures)
    assert total["not weakened, with a change that both block"] > total["rule pairs"] / 5
    assert total["stricter, with a change that both block"] > 20
    assert total["weakened, with a change that shows it"] > 30


def test_every_function_is_in_some_generated_rule():
    policies = (pair(Random(seed), theme, RULES)[0] for seed, theme in enumerate(THEMES))
    sides = (side(each, {".socratic-gate/trees.vsm": TREES}) for each in policies)
    trees = [rule.tree for each in sides for rule in each.rules.values()]
    assert set(FUNCTIONS) - {part.name for part in parts(trees) if isinstance(part, Call)} == set()


def only(whole, names):
    """The side with just these rules, and those that they rest on, which is quicker to compare."""
    part = copy(whole)
    part.rules = {name: rule for name, rule in whole.rules.items() if name in names or name.endswith(".parse")}
    return part


# What stands in for a part of `diff`, and the number of a theme that should show it up.
FAULTS = {
    "diff.lets_a_move_through": (lambda *_: False, 0),
    "diff.keeps_faults": (lambda *_, **__: True, 2),
    "rules.RuleModel._waivers": (lambda *_: [], 3),
    "atoms.within": (lambda *_: True, 0),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_planted_in_diff_is_caught(monkeypatch, name):
    fault, theme = FAULTS[name]
    monkeypatch.setattr(f"socratic_gate.tools.proof.{name}", fault)
    trials = (tried(theme + turn * len(THEMES)) for turn in range(10))
    assert any(each.escaped.keys() & vouched_for(only(each.old, each.escaped), each.new).keys() for each in trials)


def note(body="", **fields):
    return written((fields, ["Enough text for git to follow it through a rename. " * 5, body]))


def typed(rule="", keys="", paths="[a/*]"):
    return f"documents: {{note: {{paths: {paths}, {keys}}}}}\nrules: {{{rule and f'r: {{each: note, {rule}}}'}}}"


def for_files(rule):
    return f"rules: {{r: {{each: file, {rule}}}}}"


def moved(start, end, text):
    return {start: text}, {end: text}


IN_A = "when: \"glob(file.path, 'a/*')\""
WIDER_TYPE, WIDER_GLOB = ("[a/*]", "[a/*, b/*]"), ("'a/*'", "'a/*', 'b/*'")
LINKED = "require: {any: [\"exists('x')\", \"exists('y')\"]}"
# A policy, an edit that makes it no laxer for any one subject, and a change that only the edited policy passes.
ESCAPES = {
    "a frozen document leaves": (
        typed(keys="lifecycle: {field: state, frozen: [done]}"),
        WIDER_TYPE,
        moved("a/1.md", "b/1.md", note(state="done")),
    ),
    "a document skips its start": (
        typed(keys="lifecycle: {field: state, start: [draft]}"),
        WIDER_TYPE,
        moved("b/1.md", "a/1.md", note(state="done")),
    ),
    "an old fault moves in": (
        typed("existing: allow, require: has(doc.tag)"),
        WIDER_TYPE,
        moved("b/1.md", "a/1.md", note(state="done")),
    ),
    "lines move in": (
        for_files(f"{IN_A}, forbid: file.added_lines"),
        WIDER_GLOB,
        moved("b/1.md", "a/1.md", note()),
    ),
    "a file that may not be deleted moves out": (
        for_files(f"{IN_A}, forbid: file.status == 'deleted'"),
        WIDER_GLOB,
        moved("a/1.md", "b/1.md", note()),
    ),
    "a file that may not be empty moves out": (
        for_files(f"{IN_A}, require: file.size > 0 or trailers('Empty')"),
        WIDER_GLOB,
        moved("a/1.md", "b/1.md", note()),
    ),
    "an added demand names no place": (
        for_files("require: {all: [\"not glob(file.path, 'a/*') or not file.added_lines\"]}"),
        ("]}", ", file.size < 1000]}"),
        moved("b/1.md", "a/1.md", note()),
    ),
    "a document pairs with another": (
        typed("when: file.status == 'modified', require: old.tag == doc.tag", "id: id"),
        WIDER_TYPE,
        ({"a/1.md": note(id=1, tag="x"), "b/2.md": note(id=2)}, {"a/1.md": note(id=2, tag="y")}),
    ),
    "a deletion pairs by a new id": (
        typed("require: file.size > 0 or trailers('Empty')", "format: front-matter"),
        ("format: front-matter", "format: front-matter, id: id"),
        ({"a/1.md": note(id=1)}, {"a/2.md": "---\nid: 1\n---\n"}),
    ),
    "a wider `when` makes a fault old": (
        typed("existing: allow, when: doc.state == 'done', require: has(doc.tag)"),
        ("when: doc.state == 'done', ", ""),
        ({"a/1.md": note(state="draft")}, {"a/1.md": note(state="done")}),
    ),
    "an untouched file already failed": (
        for_files(f"when: file.name == 'kept', {LINKED}"),
        (", \"exists('y')\"", ""),
        ({"kept": "", "y": "y"}, {"kept": "", "z": "other"}),
    ),
    "an untouched file already had too few owners": (
        for_files("when: file.name == 'kept', require: \"'@a' in owners(file.path) or '@b' in owners(file.path)\""),
        (" or '@b' in owners(file.path)", ""),
        ({"kept": "", "CODEOWNERS": "* @b"}, {"kept": "", "CODEOWNERS": "* @c"}),
    ),
    "an added demand had the same fault": (
        for_files("when: file.name == 'kept', require: {all: [{if: \"exists('x')\", then: \"exists('y')\"}]}"),
        ("]}", ", \"exists('x') or exists('y')\"]}"),
        ({"kept": ""}, {"kept": "", "x": "x"}),
    ),
    "an untouched document already lacked a header": (
        typed("require: \"exists(get(doc.needs, 'y'))\"", "fields: {tag: {}}"),
        ("tag: {}", "tag: {required: true}"),
        ({"a/1.md": note(), "y": "y"}, {"a/1.md": note()}),
    ),
    "an edited document already lacked a header": (
        typed(keys="existing: allow, fields: {tag: {}, n: {from_text: 'N=(.)', one_of: [a]}}"),
        ("tag: {}", "tag: {required: true}"),
        ({"a/1.md": note("N=a")}, {"a/1.md": note("N=b")}),
    ),
    "a narrower waiver leaves in what the rule asks for": (
        "rules: {r: {require: \"changed('a/*') and not changed('b/*')\"}}\n"
        "waivers: [{rule: r, paths: [a/*, b/*], reason: Known., expires: 2031-01-01}]",
        ("[a/*, b/*]", "[b/*]"),
        ({"kept": ""}, {"kept": "edited", "a/1": "a", "b/1": "b"}),
    ),
    "a reference already led nowhere": (
        "documents:\n  wide: {paths: [b/*, c/*], id: id}\n  narrow: {paths: [b/*], id: id}\n"
        "  note: {paths: a/*, fields: {next: {refers_to: wide}}}",
        ("refers_to: wide", "refers_to: narrow"),
        ({"a/1.md": note(next=2), "c/2.md": note(id=2)}, {"a/1.md": note(next=2)}),
    ),
}


@pytest.mark.parametrize("name", ESCAPES)
def test_an_edit_that_only_looks_stricter_is_a_weakening(name):
    text, edit, states = ESCAPES[name]
    old, new = side(text), side(text.replace(*edit))
    with stored([[(files, "Work") for files in states]]) as (objects, [commits]):
        assert blockers(objects, old.policy, commits) and not blockers(objects, new.policy, commits)
    assert diff(old, new)["weakened"]


WAIVED = "\nwaivers: [{rule: r, paths: [a/old], reason: Known., expires: 2031-01-01}]"


@pytest.mark.parametrize(
    ("text", "edit"),
    [
        (for_files(f"{IN_A}, forbid: \"matches(file.text, 'TODO')\""), WIDER_GLOB),
        (for_files(f"{IN_A}, require: file.size < 1000") + WAIVED, WIDER_GLOB),
        (for_files(f"{IN_A}, require: \"file.status == 'deleted' or 'Copyright' in file.text\""), WIDER_GLOB),
        (for_files(f"{IN_A}, require: len(file.added_lines) < 50"), ("50", "40")),
        (for_files("forbid: \"glob(file.path, 'a/*')\""), WIDER_GLOB),
        (typed("require: has(doc.tag)", "id: id"), WIDER_TYPE),
        (typed("forbid: file.links"), WIDER_TYPE),
        (typed("require: \"lookup('note', doc.next).ok\"", "id: id"), ('.ok"', '.ok and has(doc.tag)"')),
        (typed("existing: allow, require: has(doc.tag)"), ("has(doc.tag)", "has(doc.tag) and has(doc.state)")),
        ("rules: {r: {forbid: \"changed('a/*')\"}}" + WAIVED, WIDER_GLOB),
    ],
)
def test_everyday_tightening_is_stricter(text, edit):
    found = relations(side(text), side(text.replace(*edit)))
    assert found["r"] == "stricter" and set(found.values()) == {"stricter"}
