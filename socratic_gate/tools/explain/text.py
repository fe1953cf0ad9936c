"""Explanations as text."""

from __future__ import annotations

from collections.abc import Iterator

from socratic_gate.evidence.plain import quote
from socratic_gate.language.values import either
from socratic_gate.report.lines import Line, labelled
from socratic_gate.tools.explain.explanations import Explanation

_TRUTH_STYLES = {"true": "green", "false": "red", "unknown": "yellow"}
_SETTINGS = ("on_unknown", "existing", "history", "advise_when")
_BLOCKING = ("block", "confirm")
_OUTCOME_STYLES = {"pass": "green", "fail": "red", "unknown": "yellow"}


def explanation_lines(data: Explanation, width: int) -> Iterator[Line]:
    return {"rule": _rule, "type": _type, "path": _path, "change": _change}[data["kind"]](data, width)


def facts_text(node: Explanation) -> str:
    evidence = {key: value for key, value in node.get("evidence", {}).items() if key != "unknown"}
    return "; ".join(str(value) if key == "reason" else f"{key} = {quote(value)}" for key, value in evidence.items())


def role_of(node: Explanation, n: int) -> str:
    """What the nth child is to its parent, where their order matters."""
    if node["op"] != "implies":
        return ""
    if n > 0:
        return "then"
    return "when" if node["text"] == "when" else "if"


def subject_of(rule: Explanation) -> str:
    return str(rule["path"] or (f"commit {rule['commit'][:10]}" if rule["commit"] else f"this {rule['each']}"))


def _tree_lines(node: Explanation, lead: str = "  ", under: str = "  ", role: str = "") -> Iterator[Line]:
    line: Line = [(lead, "dim"), (role, "bold")]
    if "truth" in node:
        opinion = " (opinion)" if node["truth"] != "unknown" and not node["certified"] else ""
        line.append((f"[{node['truth']}{opinion}] ", _TRUTH_STYLES[node["truth"]]))
    implies = node["op"] == "implies"
    line.append(("implies" if implies else node["text"], "bold" if node["children"] else ""))
    facts = facts_text(node)
    yield [*line, (f"  ({facts})" if facts else "", "dim")]
    for n, child in enumerate(node["children"]):
        is_last = n == len(node["children"]) - 1
        branch, stem = ("`- ", "   ") if is_last else ("|- ", "|  ")
        yield from _tree_lines(child, under + branch, under + stem, f"{role_of(node, n)} " if implies else "")


def _rule(data: Explanation, width: int) -> Iterator[Line]:
    settings = "".join(f", {key}: {data[key]}" for key in _SETTINGS if key in data)
    yield [(data["rule"], "bold"), (f"  ({data['severity']}, each {data['each']}{settings})", "")]
    yield [("  at:  ", "bold"), (data["at"], "")]
    if "pack" in data:
        yield [("  in:  ", "bold"), (f"the pack {data['pack']}, from {data['from']}", "")]
    if data["why"]:
        yield from labelled("  why: ", data["why"], width)
    yield []
    yield from _tree_lines(data["tree"])
    for key in (key for key in ("bad", "good") if key in data):
        yield []
        for example in data[key]:
            yield from labelled(f"  {key}:".ljust(8), example, 0)


def _path(data: Explanation, width: int) -> Iterator[Line]:
    kind = f"a document of type {data['type']}" if data["type"] else "of no document type"
    yield [(data["path"], "bold"), (f" {'is' if data['exists'] else 'would be'} {kind}", "")]
    if states := data.get("lifecycle"):
        name, moves = states["field"], states["moves"]
        yield []
        if states["state"]:
            differs = states["on_target"] not in (None, states["state"])
            on_target = f" ({states['on_target']} on the target)" if differs else ""
            yield [(f"{name}: ", "bold"), (states["state"] + on_target, "")]
        options = "any state" if moves is None else either(moves) if moves else "no other state"
        yield [("may move to: " if states["on_target"] else "may start as: ", "bold"), (options, "")]
        if states["frozen"]:
            yield [("frozen: ", "bold"), ("it cannot be deleted or rewritten", "")]
    yield from _demands(data, width)


def _type(data: Explanation, width: int) -> Iterator[Line]:
    yield [(data["type"], "bold"), (f" is the type of the documents in {', '.join(data['paths'])}", "")]
    if data["id"]:
        yield [("identified by: ", "bold"), (data["id"], "")]
    if cycle := data["lifecycle"]:
        yield from ([], [(f"lifecycle of {cycle['field']}", "bold")])
        yield from labelled("  starts as ", either(cycle["start"] or ["any state"]), width)
        for state in cycle["states"]:
            yield from labelled(f"  {state_label(cycle, state)} -> ", onward(cycle, state), width)
    yield from _demands(data, width)


def lifecycle_of(data: Explanation) -> Explanation | None:
    """The type's whole lifecycle. For a path, `lifecycle` says only where that document stands."""
    return data.get("type_lifecycle" if data["kind"] == "path" else "lifecycle")


def state_label(cycle: Explanation, state: str) -> str:
    return f"{state} (frozen)" if state in cycle["frozen"] else state


def onward(cycle: Explanation, state: str) -> str:
    return "any state" if cycle["moves"] is None else either(cycle["moves"].get(state) or ["no other state"])


def _demands(data: Explanation, width: int) -> Iterator[Line]:
    if data["fields"]:
        yield from ([], [("fields", "bold")])
    for name, spec in data["fields"].items():
        parts = [
            key if value is True else f"{key} {', '.join(value) if isinstance(value, list) else value}"
            for key, value in spec.items()
        ]
        yield from labelled(f"  {name}: ", "; ".join(parts) or "any value", width)
    if data.get("sections"):
        yield from ([], [("sections: ", "bold"), (", ".join(data["sections"]), "")])
    yield from ([], [("rules" if data["rules"] else "no rule governs this path", "bold")])
    for rule in data["rules"]:
        yield [(f"  {rule['rule']}", "bold"), (f" ({rule['severity']}, each {rule['each']})", "")]
        if rule["why"]:
            yield from labelled("    ", rule["why"], width)


def _change(data: Explanation, width: int) -> Iterator[Line]:
    """What failed comes first. Beside it, the rules that must wait share a line."""
    order = ("fail", "unknown", "waived", "existing", "pass", "deferred")
    rules = sorted(data["rules"], key=lambda rule: (order.index(rule["outcome"]), rule["severity"] not in _BLOCKING))
    has_failed = any(rule["outcome"] in ("fail", "unknown") for rule in rules)
    folds = has_failed and len({rule["rule"] for rule in rules}) > 1
    deferred = []
    for rule in rules:
        if folds and rule["outcome"] == "deferred":
            deferred.append(rule["rule"])
            continue
        style = _OUTCOME_STYLES.get(rule["outcome"], "dim")
        yield [(rule["outcome"], f"bold {style}"), (f" {rule['rule']}", "bold"), (f" on {subject_of(rule)}", "")]
        yield from _tree_lines(rule["tree"])
        yield []
    if deferred:
        yield from labelled("deferred: ", ", ".join(dict.fromkeys(deferred)), width)
    if data["not_applying"]:
        yield from labelled("not applying: ", ", ".join(data["not_applying"]), width)
    yield [("verdict: ", "bold"), (data["verdict"], "bold red" if data["verdict"] == "block" else "bold green")]
