"""What a rule, a type or the policy says, what governs a path, and how a change was judged: as data."""

from __future__ import annotations

from datetime import date
from typing import Any

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.types import DocumentType, Lifecycle
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.objects import folders_of, from_folder, from_root
from socratic_gate.evidence.plain import to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.findings.causes import facts_of
from socratic_gate.gate.runs import LayerRun, Run
from socratic_gate.gate.subjects import by_path_alone
from socratic_gate.language.functions import selects_changed_files
from socratic_gate.language.terms import Call, Constant, Name, Term, constant_texts, walk
from socratic_gate.language.trees import Loop, WithTerm, terms_in
from socratic_gate.logic.tree import Result, TreeNode, truth_name
from socratic_gate.outgoing import masked_data, masked_quote
from socratic_gate.policy import lifecycle
from socratic_gate.policy.checks import Closed, FieldCheck, HasSection, Ordered
from socratic_gate.policy.model import BranchCheck, Check, Policy, Rule, Waiver
from socratic_gate.syntax.globs import compile_globs

# An explanation, or a part of one, as it is written in JSON.
Explanation = dict[str, Any]

_SHOWN_ITEMS = 20


class ExplainedNode(dict[str, object]):
    """A node as data. It keeps the node too, so that a renderer can put its terms into words."""

    def __init__(self, node: TreeNode, **more: object) -> None:
        super().__init__(op=node.op, text=node.text, at=node.at)
        self.node = node
        if isinstance(node, Check | BranchCheck):
            self["in_words"] = True
        terms = walk(node.term) if isinstance(node, WithTerm) else ()
        if constants := {term.name: term.value for term in terms if isinstance(term, Constant) and term.name}:
            self["constants"] = constants
        self.update(more)


def summary(rule: Rule) -> Explanation:
    return {"rule": rule.id, "each": rule.each, "severity": rule.severity, "why": rule.why, "at": rule.at}


def explain_rule(rule: Rule) -> Explanation:
    settings = {"on_unknown": "advise"} if rule.advises_on_unknown else {}
    if rule.in_history:
        settings["history"] = "true"
    if rule.allows_existing:
        settings["existing"] = "allow"
    if rule.advise_when:
        settings["advise_when"] = rule.advise_when.outline()
    examples: dict[str, list[str]] = {}
    for example in rule.examples:
        examples.setdefault(example.key, []).append(example.whole)
    return {"kind": "rule", **summary(rule), **settings, **examples, "tree": _written(rule.tree)}


def origin_of(policy: Policy, rule: Rule) -> Explanation:
    return next(({"pack": pack.name, "from": pack.origin} for pack in policy.packs if pack.name == rule.pack), {})


def _written(node: TreeNode) -> ExplainedNode:
    return ExplainedNode(node, children=[_written(each) for each in node.children])


def explain_type(policy: Policy, type: DocumentType) -> Explanation:
    rules = [rule for rule in policy.rules if rule.each == type.name]
    checks = [node for rule in rules for node in rule.tree.walk()]
    return {
        "kind": "type",
        "type": type.name,
        "paths": type.paths,
        "format": type.format,
        "id": type.id and type.id.name,
        "fields": {field.name: field.written for field in type.fields.values()},
        "closed": any(isinstance(check, Closed) for check in checks),
        "ordered": any(isinstance(check, Ordered) for check in checks),
        "sections": [check.title for check in checks if isinstance(check, HasSection)],
        "lifecycle": type.lifecycle and _whole_lifecycle(type.lifecycle),
        "rules": [summary(rule) for rule in rules],
    }


def _whole_lifecycle(cycle: Lifecycle) -> Explanation:
    """`start` and `moves` are None where the policy allows any."""
    return {
        "field": cycle.field,
        "states": cycle.known_states,
        "start": cycle.start,
        "moves": cycle.moves,
        "frozen": cycle.frozen,
    }


def _waiver(waiver: Waiver, today: date) -> Explanation:
    return {**{key: value for key, value in waiver.given().items() if value}, "expired": waiver.expires < str(today)}


def explain_policy(policy: Policy, name: str, today: date) -> Explanation:
    packs: dict[str, list[str]] = {}
    for rule in policy.all_rules:
        if rule.pack:
            packs.setdefault(rule.pack, []).append(rule.id)
    return {
        "kind": "policy",
        "name": name,
        "hash": policy.hash,
        "target": policy.targets[0] if len(policy.targets) == 1 else policy.targets or None,
        "types": [explain_type(policy, type) for type in policy.types.values()],
        "rules": [{**explain_rule(rule), "declared": rule.is_declared} for rule in policy.rules],
        "off": [rule.id for rule in policy.all_rules if rule.severity == "off"],
        "waivers": [_waiver(waiver, today) for waiver in policy.waivers],
        "packs": [
            {"pack": pack.name, "about": pack.about, "from": pack.origin, "rules": packs.get(pack.name, [])}
            for pack in policy.packs
        ],
    }


def evaluated(result: Result) -> ExplainedNode:
    node = result.node
    evidence = facts_of(result) if result.is_leaf or result.evidence else {}
    if isinstance(node, Check) and result.truth is not None:
        doc = result.scope.file.doc
        header, key = doc.header, node.field_key if isinstance(node, FieldCheck) else None
        evidence = {header.names[key]: to_json(header.fields[key])} if key in header.fields else {}
        for fault in node.faults(result.scope, doc) if result.truth is False else ():
            evidence.update(fault.evidence)
    children = result.children
    if isinstance(node, Loop) and len(children) > _SHOWN_ITEMS:
        evidence = {"items": len(children), "shown": _SHOWN_ITEMS}
        children = sorted(children, key=lambda child: child.truth is not result.truth)[:_SHOWN_ITEMS]
    shown, evidence = [evaluated(child) for child in children], masked_data(evidence, masked_quote)
    return ExplainedNode(
        node, truth=truth_name(result.truth), certified=result.certified, evidence=evidence, children=shown
    )


def explain_change(gate_run: Run, only: Rule | None = None) -> Explanation:
    rules, skipped = [], set()

    def observe(rule: Rule, result: Result, outcome: str) -> None:
        scope: Scope = result.scope
        if not rule.applied_in(result):
            skipped.add(rule.id)
            return
        subject = {
            "path": scope.own_file and from_root(scope.shared.library.folder, scope.own_file.path),
            "commit": scope.own_commit and scope.own_commit.oid,
        }
        rules.append({**summary(rule), **subject, "outcome": outcome, "tree": evaluated(result)})

    report = gate_run.report(None if only is None else [only], observe)
    skipped -= {rule["rule"] for rule in rules}
    return {"kind": "change", "verdict": report.verdict, "rules": rules, "not_applying": sorted(skipped)}


def explain_path(run: Run, path: str) -> Explanation:
    """`run` is for the working tree. The path need not exist yet."""
    by_layer = [_path_in_layer(part, from_folder(part.policy.folder, path)) for part in parts_over(run, path)]
    typed = [data for data in by_layer if data["type"]]
    return {**(typed or by_layer)[-1], "path": path, "rules": [rule for data in by_layer for rule in data["rules"]]}


def parts_over(run: Run, path: str) -> list[LayerRun]:
    """Those that see a path, the innermost last."""
    parts = (part for part in run.loaded_parts if part.policy.folder in ("", *folders_of(path)))
    return sorted(parts, key=lambda part: part.policy.folder)


def _path_in_layer(gate_run: LayerRun, path: str) -> Explanation:
    library, whole = gate_run.shared.library, gate_run.submission.whole
    entry, old = whole.head.file(path), whole.base.file(path)
    # A made-up entry will do for a file that is yet to be written: only its path is looked at.
    delta = Delta(path, entry or ("100644", ""), path, old)
    types = [type for type in library.types.values() if type.holds(path, delta.new)]
    scope = Scope(gate_run.shared, Change(library, whole.base, whole.head, [delta]), File(library, delta))
    governing = [rule for rule in gate_run.policy.rules if _governs(rule, scope, {type.name for type in types})]
    data: Explanation = {"kind": "path", "path": path, "exists": entry is not None, "type": None, "fields": {}}
    if types:
        type = types[0]
        whole_type = explain_type(gate_run.policy, type)
        data.update({key: whole_type[key] for key in ("type", "fields", "sections")})
        data["type_lifecycle"] = whole_type["lifecycle"]
        if type.lifecycle:
            paired = next((file for file in whole.documents(type) if file.path == path), None)
            data["lifecycle"] = _states(paired or File(library, Delta(path, entry, path, old), type))
    return {**data, "rules": [summary(rule) for rule in governing]}


def _states(file: File) -> Explanation:
    cycle = lifecycle.lifecycle_of(file.doc)
    try:
        was, now = lifecycle.state_of(file.old), lifecycle.state_of(file.doc)
    except Unknown:
        was = now = None
    return {
        "field": cycle.field,
        "state": now,
        "on_target": was,
        "moves": cycle.open_moves(was),
        "frozen": was in cycle.frozen,
    }


def _governs(rule: Rule, scope: Scope, types: set[str]) -> bool:
    """Whether a change to this path could make the rule speak, going by the path alone."""
    if rule.each in ("commit", "branch"):
        return any(_names_path(term, scope.file.path) for term in terms_in(rule.tree))
    return (rule.each == "file" or rule.each in types) and by_path_alone(rule.tree, scope) is not True


def _names_path(term: Term, path: str) -> bool:
    if isinstance(term, Call) and selects_changed_files(term):
        patterns = constant_texts(term.arguments)
        return patterns is None or compile_globs(tuple(patterns)).match(path)
    return term == Name("files")
