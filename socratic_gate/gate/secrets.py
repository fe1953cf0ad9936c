"""Learning the secrets in whatever is about to be quoted, and taking them out of findings."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Datum, Excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.objects import Entry, from_folder, from_root
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.evidence.unknown import Ambiguous, Unknown
from socratic_gate.gate.failures import operands
from socratic_gate.gate.findings.causes import faults_in
from socratic_gate.gate.findings.reported import reported_by
from socratic_gate.gate.results import Cause, Finding, Fix
from socratic_gate.logic.tree import Result
from socratic_gate.outgoing import hide, hide_shapes_in, masked_data, masked_quote
from socratic_gate.policy.model import Rule, with_items


class SecretSearch:
    """A rule may quote a line in which only another rule, or none, would find the secret."""

    def __init__(self, rules: Sequence[tuple[Rule, SharedFacts]]) -> None:
        """`rules` are the `redact` rules of every layer, each with its layer's evidence."""
        # No program is run just for this. What one reports is learnt when its own rule fails.
        self._rules = [(rule, shared) for rule, shared in rules if not rule.reads.outside]
        self._searched: set[Hashable] = set()

    def in_result(self, rule: Rule, result: Result) -> None:
        scope: Scope = result.scope
        if rule.redacts:
            _hide_finds(rule, result)
        if scope.own_file and not (rule.needs_a_change or rule.reads.old_fields or rule.reads.outside):
            # It has not seen the old version, and so cannot quote it.
            self._in_file(scope, scope.file.delta.path, scope.file.delta.new)
            self.in_subject(scope, [], rule.reads.message)
        else:
            self.in_subject(scope, [scope.own_file] if scope.own_file else [], rule.reads.message)
        if not (rule.reads.other_files or rule.reads.change or rule.reads.commands):
            return
        places = {place for leaf in _leaves(result) for value in _quoted_by(leaf) for place in _places_of(value)}
        for path, is_old in places:
            self._in_file(scope, path, (scope.change.base if is_old else scope.change.head).file(path))

    def in_subject(self, scope: Scope, files: Iterable[File], with_messages: bool) -> None:
        for file in files:
            self._in_file(scope, file.delta.path, file.delta.new)
            self._in_file(scope, file.delta.old_path, file.delta.old)
        for commit in scope.commits if with_messages or (scope.own_commit and not scope.own_file) else ():
            if commit.written is not None and self._is_new(commit.written):
                hide_shapes_in(commit.written)
                for rule, shared in self._rules:
                    if rule.each == "commit":
                        _try(rule, Scope(shared, None if commit.oid else _change_for(shared, scope), commit=commit))

    def _in_file(self, scope: Scope, path: str, entry: Entry | None) -> None:
        if entry is None or not self._is_new((path, entry)):
            return
        with suppress(Unknown):
            hide_shapes_in(File(scope.shared.library, Delta(path, entry, path, None)).text)
        for rule, shared in self._rules:
            there = from_folder(shared.library.folder, from_root(scope.shared.library.folder, path))
            # As if it were new, so that a rule about added lines looks at them all.
            file = File(shared.library, Delta(there, entry, there, None))
            if there and rule.each in ("file", file.document_type and file.document_type.name):
                _try(rule, Scope(shared, _change_for(shared, scope), file))

    def _is_new(self, key: Hashable) -> bool:
        is_new = key not in self._searched
        self._searched.add(key)
        return is_new


def _change_for(shared: SharedFacts, scope: Scope) -> Change:
    """A subject's change, as another layer sees it."""
    return scope.change if shared.library.folder == scope.shared.library.folder else shared.whole


def _try(rule: Rule, subject: Scope) -> None:
    for one, scope in with_items([rule], subject):
        if not one.plainly_passes(scope):
            _hide_finds(one, one.evaluate(scope))


def _hide_finds(rule: Rule, result: Result) -> None:
    if result.truth is not False and not isinstance(result.evidence, Ambiguous):
        return
    conditions = set(map(id, rule.when.walk())) if rule.when else set()
    for fault in faults_in(rule, result):
        if id(fault.leaf.node) not in conditions:
            for text in _texts_in([fault.place, *operands(fault.leaf).values()]):
                hide(text)


def _texts_in(value: object) -> Iterator[str]:
    """The parts of a file or a message that a value holds. A path or a whole file is no find."""
    if isinstance(value, Excerpt) and not value.is_whole:
        yield value
    elif isinstance(value, Datum):
        yield from _scalars_in(value.written or value.to_json(whole=True))
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)


def _scalars_in(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, list | dict):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _scalars_in(item)


def _leaves(result: Result) -> Iterator[Result]:
    if result.is_leaf:
        yield result
    for child in result.seen or ():
        yield from _leaves(child)


def _quoted_by(leaf: Result) -> Iterator[object]:
    yield from operands(leaf).values()
    yield from leaf.scope.variables.values()
    yield from (file for _, file, _ in reported_by(leaf))


def _places_of(value: object) -> Iterator[tuple[str, bool]]:
    """The path of each file that a value was read from, and whether it was that file's old version."""
    value = value.route[0] if isinstance(value, Datum) else value
    if isinstance(value, Excerpt) and value.path:
        yield value.path, value.is_old
    elif isinstance(value, File | Document):
        yield from ((value.path, False), (value.path, True))
    elif isinstance(value, list):
        for item in value:
            yield from _places_of(item)


def without_secrets(finding: Finding) -> Finding:
    return finding._replace(
        message=masked_quote(finding.message),
        causes=tuple(map(_masked_cause, finding.causes)),
        fixes=tuple(map(_masked_fix, finding.fixes)),
        subject=masked_data(finding.subject, masked_quote),
        good=masked_data(finding.good, masked_quote),
        excuse=masked_data(finding.excuse, masked_quote),
    )


def _masked_cause(cause: Cause) -> Cause:
    place = cause.place
    return cause._replace(
        evidence=masked_data(cause.evidence, masked_quote),
        text=masked_quote(cause.text),
        told=masked_data(cause.told, masked_quote),
        place=place and place._replace(source=masked_data(place.source, masked_quote), mark=masked_quote(place.mark)),
    )


def _masked_fix(fix: Fix) -> Fix:
    action = fix.action if masked_data(fix.action, masked_quote) == fix.action else None
    return fix._replace(label=masked_quote(fix.label), action=action)
