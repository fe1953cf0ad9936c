"""Explanations as one page of HTML that needs no script and no network."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from socratic_gate.evidence.documents.types import FIELD_TYPES
from socratic_gate.language.trees import Leaf, Loop
from socratic_gate.language.values import either
from socratic_gate.language.words.phrases import Words
from socratic_gate.policy.load.document_types import why_of_field
from socratic_gate.policy.model import Check
from socratic_gate.report.markup import code, escape, whole_page
from socratic_gate.tools.explain.explanations import ExplainedNode, Explanation
from socratic_gate.tools.explain.lifecycle_svg import in_order, picture
from socratic_gate.tools.explain.text import facts_text, lifecycle_of, onward, role_of, subject_of

_SUBJECTS = {
    "commit": "Each commit",
    "branch": "Each branch",
    "file": "Each changed file",
    "push": "Each push",
    "tool": "Each command that an agent runs",
}
_SEVERITIES = {
    "block": "stops the change",
    "confirm": "stops it until the author acknowledges it",
    "advise": "is reported in full, and stops nothing",
    "note": "is mentioned in one line",
    "log": "is shown only on request",
}
_JOINS = {
    "and": ("all of these:", "not all of these:"),
    "or": ("at least one of these:", "none of these:"),
    "exactly_one": ("exactly one of these:", "none or several of these:"),
    "agree": ("these agree, and hold:", "these agree, and do not hold:"),
}
_LIMITS = {
    "pattern": "matches {}",
    "min_length": "at least {} characters",
    "max_length": "at most {} characters",
    "split": "cut at {}",
    "extract": "the part that matches {}",
    "refers_to": "the id of an existing {}",
}


def page(data: Explanation) -> str:
    match data["kind"]:
        case "policy":
            return whole_page(f"The rules of {data['name']}", _policy(data))
        case "change":
            return whole_page("How the change was judged", _change(data))
        case "rule":
            return whole_page(data["rule"], _rule(data))
        case path_or_type:
            return whole_page(data[path_or_type], _document(data))


def _badge(word: str) -> str:
    return f'<span class="badge {escape(word)}">{escape(word)}</span>'


def _anchor(rule: str) -> str:
    return "rule-" + quote(rule, safe="", errors="replace").replace("%", "~")


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield f"<table><thead><tr>{''.join(f'<th>{head}</th>' for head in heads)}</tr></thead><tbody>"
    yield from (f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    yield "</tbody></table>"


def _policy(data: Explanation) -> Iterator[str]:
    rules = data["rules"]
    parts: list[tuple[str, Iterable[str]]] = [
        (f"{escape(type['type'])} documents", _type_and_rules(type, rules, f"type{n}"))
        for n, type in enumerate(data["types"])
    ]
    for each, heading in _SUBJECTS.items():
        if lines := list(_rules([rule for rule in rules if rule["each"] == each])):
            parts.append((heading, lines))
    if data["waivers"]:
        parts.append(("Waivers", _table(("Rule", "Files", "Reason", "Until"), map(_waiver, data["waivers"]))))
    if data["packs"]:
        rows = [
            (code(pack["pack"]), escape(pack["about"]), escape(pack["from"]), str(len(pack["rules"])))
            for pack in data["packs"]
        ]
        parts.append(("Packs", _table(("Pack", "Purpose", "From", "Rules"), rows)))
    if data["off"]:
        parts.append(("Switched off", [f"<p>{either(map(code, data['off']), 'and')}</p>"]))
    targets = [data["target"]] if isinstance(data["target"], str) else data["target"]
    target = f" on its way to {either(map(code, targets))}" if targets else ""
    yield f'<p class="lead">What socratic-gate asks of every change{target}: at commit, at push and in CI.</p>'
    links = "".join(f'<a href="#part{n}">{heading}</a>' for n, (heading, _) in enumerate(parts))
    yield f"<nav>{links}</nav>" if len(parts) > 1 else ""
    used = {rule["severity"] for rule in rules}
    meanings = [f"{_badge(word)} {meaning}" for word, meaning in _SEVERITIES.items() if word in used]
    yield f'<p class="aside">A failure marked {"; ".join(meanings)}.</p>' if meanings else ""
    for n, (heading, content) in enumerate(parts):
        yield from (f'<section id="part{n}"><h2>{heading}</h2>', *content, "</section>")
    made = code("socratic-gate explain --format html")
    yield f"<footer>Made by {made} from the policy with the hash {code(data['hash'][:12])}.</footer>"


def _waiver(waiver: Explanation) -> Sequence[str]:
    paths = ", ".join(map(code, waiver.get("paths", ()))) or "all"
    until = f"<time>{escape(waiver['expires'])}</time> {_badge('expired') if waiver['expired'] else ''}"
    return code(waiver["rule"]), paths, escape(waiver["reason"]), until


def _type_and_rules(type: Explanation, rules: list[Explanation], name: str) -> Iterator[str]:
    own = [rule for rule in rules if rule["each"] == type["type"]]
    yield from _layout(type, name)
    # The tables above say what these demand, and a reason that several share is given once.
    alike: dict[tuple[str, str, str], list[Explanation]] = {}
    for rule in own:
        if rule["declared"]:
            is_usual = rule["why"] == why_of_field(rule["rule"].partition(".field.")[2], type["type"])
            why = why_of_field("each field", type["type"]) if is_usual else rule["why"]
            alike.setdefault((why, rule["severity"], _leniency(rule)), []).append(rule)
    yield "<h3>Rules</h3>" if own else ""
    for (why, severity, leniency), group in alike.items():
        names = " ".join(f'<code id="{_anchor(rule["rule"])}">{escape(rule["rule"])}</code>' for rule in group)
        yield f'<article><p class="names">{names} {_badge(severity)}</p><p>{escape(why)}</p>'
        if len(group) == 1:
            yield f'<ul class="tree">{_tree(group[0]["tree"], "require")}</ul>'
        yield f'<p class="aside">{leniency}</p></article>'
    yield from _rules([rule for rule in own if not rule["declared"]])


def _document(data: Explanation) -> Iterator[str]:
    if data["kind"] == "path":
        kind = f"a document of type {code(data['type'])}" if data["type"] else "of no document type"
        yield f'<p class="lead">This {"is" if data["exists"] else "would be"} {kind}.</p>'
    yield from _layout(data, "type")
    yield "<h3>Rules</h3>"
    rows = [(code(rule["rule"]), _badge(rule["severity"]), escape(rule["why"])) for rule in data["rules"]]
    yield from _table(("Rule", "Severity", "Why"), rows) if rows else ["<p>No rule governs it.</p>"]


def _layout(data: Explanation, name: str) -> Iterator[str]:
    if "paths" in data:
        identity = f" No two have the same {code(data['id'])}." if data["id"] else ""
        kept = either((code(path) for path in data["paths"] if path[0] != "!"), "and")
        left_out = [code(path[1:]) for path in data["paths"] if path[0] == "!"]
        yield f"<p>These are the files {kept}{f', except {either(left_out)}' if left_out else ''}.{identity}</p>"
    if data.get("sections"):
        yield f"<p>Each has the sections {either(map(code, data['sections']), 'and')}.</p>"
    if data["fields"]:
        yield "<h3>Fields</h3>"
        yield "<p>No other field is allowed.</p>" if data.get("closed") else ""
        yield "<p>They stand in this order.</p>" if data.get("ordered") else ""
        rows = [(code(key), "yes" if "required" in spec else "", _value(spec)) for key, spec in data["fields"].items()]
        yield from _table(("Field", "Required", "Value"), rows)
    if cycle := lifecycle_of(data):
        yield f'<h3>Lifecycle of {escape(cycle["field"])}</h3><div class="pair">'
        yield picture(cycle, name, data["lifecycle"].get("state"))
        start = either(map(code, cycle["start"])) if cycle["start"] else "any state"
        yield f"<div><p>A new document starts as {start}.</p>"
        moves = [(code(each), escape(onward(cycle, each))) for each in in_order(cycle)]
        yield from _table(("From", "May move to"), moves)
        if cycle["frozen"]:
            yield f"<p>Once {either(map(code, cycle['frozen']))}, it cannot be deleted or rewritten.</p>"
        yield "</div></div>"


def _value(spec: Explanation) -> str:
    kind = spec.get("type", "text")
    parts = ["a list"] if "list" in spec else []
    if "one_of" in spec:
        parts.append(either(map(code, spec["one_of"])))
    elif kind != "text":
        parts.append(FIELD_TYPES[kind].wanted)
    if "date_format" in spec:
        parts.append(f"written as {either(map(code, spec['date_format']))}")
    parts += [words.format(code(spec[key])) for key, words in _LIMITS.items() if key in spec]
    if "ignore_case" in spec:
        parts.append("in any letter case")
    text = ", ".join(parts) or "any"
    return text.replace("a list, ", "a list; each item: ", 1)


def _leniency(rule: Explanation) -> str:
    said = ""
    if "existing" in rule:
        said += "A failure that a file already had does not block. "
    if "advise_when" in rule:
        said += f"A failure is only advice where {code(rule['advise_when'])} holds. "
    if "on_unknown" in rule:
        said += "An unknown result does not block. "
    return said


def _rules(rules: list[Explanation]) -> Iterator[str]:
    shown: dict[str, str] = {}
    for rule in rules:
        yield from _rule(rule, shown)


def _rule(rule: Explanation, shown: dict[str, str] | None = None) -> Iterator[str]:
    """`shown` has the first rule to give each `when`. A pack's rules often share a long one."""
    has_outcome = "outcome" in rule
    yield "<article>" if has_outcome else f'<article id="{_anchor(rule["rule"])}">'
    yield f"<h4>{escape(rule['rule'])} {_badge(rule['outcome' if has_outcome else 'severity'])}</h4>"
    if has_outcome:
        yield f'<p class="aside">on {escape(subject_of(rule))}</p>'
    if rule["why"]:
        yield f"<p>{escape(rule['why'])}</p>"
    tree = rule["tree"]
    if tree["op"] == "implies" and tree["text"] == "when":
        when = _tree(tree["children"][0], "when")
        if shown is not None and when.count("<li>") > 3 and shown.setdefault(when, rule["rule"]) != rule["rule"]:
            link = f'<a href="#{_anchor(shown[when])}">{escape(shown[when])}</a>'
            when = f'<li><b class="role">when</b> the same as for {link}</li>'
        items = when + _tree(tree["children"][1], "require")
    else:
        items = _tree(tree, "require")
    yield f'<ul class="tree">{items}</ul>'
    for key in ("bad", "good"):
        yield from (f'<p class="aside">{key}</p><pre>{escape(example)}</pre>' for example in rule.get(key, ()))
    yield f'<p class="aside">{_leniency(rule)}<span class="at">{escape(rule["at"])}</span></p></article>'


def _tree(node: Explanation, role: str = "") -> str:
    truth, is_certified = node.get("truth", ""), node.get("certified")
    denied = False
    while node["op"] == "not" and node["children"]:
        node, denied = node["children"][0], not denied
    lead = f'<b class="role">{role}</b> ' if role else ""
    if truth:
        lead += f"{_badge(truth)} "
        if truth != "unknown" and not is_certified:
            lead += f"{_badge('opinion')} "
    facts = f' <span class="facts">{escape(facts_text(node))}</span>' if facts_text(node) else ""
    below = "".join([_tree(child, role_of(node, n)) for n, child in enumerate(node["children"])])
    return f"<li>{lead}{_words(node, denied)}{facts}{f'<ul>{below}</ul>' if below else ''}</li>"


def _words(explained: Explanation, denied: bool) -> str:
    assert isinstance(explained, ExplainedNode)
    node, words = explained.node, Words(None, code)
    if isinstance(node, Loop):
        how = ("not every" if denied else "each") if node.op == "and" else ("no" if denied else "some")
        return f"for {how} {code(node.variable)} in {words.noun(node.term, 'and')}:"
    if node.op in _JOINS:
        plain, negated = _JOINS[node.op]
        return negated if denied else plain
    if node.children:
        these = "this condition:" if node.op == "implies" else f"{escape(node.text)} of these:"
        return f"not {these}" if denied else these
    if isinstance(node, Check):
        return escape(node.text)
    return words.clause(node.term if isinstance(node, Leaf) else None, not denied, node.text)


def _change(data: Explanation) -> Iterator[str]:
    yield f'<p class="lead">The verdict is {_badge(data["verdict"])}</p>'
    for rule in sorted(data["rules"], key=lambda rule: rule["outcome"] == "pass"):
        yield from _rule(rule)
    if data["not_applying"]:
        yield f'<p class="aside">Not applying: {either(map(code, data["not_applying"]), "and")}.</p>'
