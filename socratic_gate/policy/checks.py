"""The leaves that a document type lowers to. Each decides quickly, and explains only when it has failed."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from socratic_gate.errors import closest, nearest
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import FIELD_TYPES, BadValue, DocumentType, Field
from socratic_gate.evidence.facts import excerpt
from socratic_gate.evidence.plain import quote, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.faults import Fault
from socratic_gate.language.values import either
from socratic_gate.policy import lifecycle
from socratic_gate.policy.model import Check
from socratic_gate.structs import lazy, replace
from socratic_gate.syntax.formats import field_key
from socratic_gate.syntax.formats.header import means_none
from socratic_gate.syntax.regex import Regex, compile_regex

_MOST_NAMED = 10


def type_of(doc: Document) -> DocumentType:
    assert doc.type is not None, "checks run only on documents of their own type"
    return doc.type


class Parses(Check):
    is_gradual = True
    finds_slips = True

    def holds(self, scope: Scope, doc: Document) -> bool:
        return not doc.error

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        if doc.error:
            message, line, column, hint = doc.error
            # Line numbers in the message would make a moved fault look like a new one.
            evidence: dict[str, object] = {"error": "".join(letter for letter in message if not letter.isdigit())}
            place = doc.text.at("", line, column)
            yield Fault(
                "the document cannot be read", message, hint or "mend the header", evidence, place, covers=("",)
            )


class FieldCheck(Check):
    name: str

    @lazy
    def field_key(self) -> str:
        return field_key(self.name)

    def field(self, doc: Document) -> Field:
        return type_of(doc).fields[self.field_key]

    def items(self, doc: Document) -> list[str]:
        """The texts to check. There are none if the field is missing or malformed: other leaves say that."""
        written = doc.fields.get(self.field_key)
        if not written:
            return []
        try:
            return self.field(doc).texts(written)
        except BadValue:
            return []

    def meanings(self, doc: Document) -> list[str]:
        """`items`, with each synonym replaced by what it stands for."""
        items, field = self.items(doc), self.field(doc)
        return list(map(field.meaning_of, items)) if field.synonyms else items

    def fault(self, doc: Document, index: int | None, item: str, headline: str, cause: str, fix: str) -> Fault:
        """`index` is the item's among `items`, or None for a fault in the field as a whole."""
        place = doc.place(self.field_key, index)
        return Fault(headline, cause, fix, {self.name: item}, place, covers=(self.field_key,))


class Present(FieldCheck):
    finds_slips = True

    def holds(self, scope: Scope, doc: Document) -> bool:
        return doc.has(self.field_key)

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        if doc.has(self.field_key):
            return
        place, options = doc.place(self.field_key), self.field(doc).one_of
        cause = f"{self.name} is empty" if place is not None else f"the document has no {self.name}"
        undeclared = [name for key, name in doc.names.items() if key not in type_of(doc).fields]
        if place is None and (close := closest(self.name, undeclared)):
            cause += f', but has "{close}"'
        fix = f"add {self.name}" + (f", set to {either(options)}" if options else "")
        place = excerpt("", doc.path, is_old=doc.is_old) if place is None else place
        yield Fault(f"{self.name} is required", cause, fix, {self.name: None}, place, covers=(self.field_key,))


class Typed(FieldCheck):
    finds_slips = True

    def holds(self, scope: Scope, doc: Document) -> bool:
        written = doc.fields.get(self.field_key)
        if written and not (type(written) is str and self.field(doc).takes_text_as_is) and doc.has(self.field_key):
            try:
                doc.value(self.field_key, self.name)
            except Unknown:
                return False
        return True

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        field = self.field(doc)
        problems: list[tuple[int | None, BadValue]] = []
        try:
            for index, text in enumerate(field.texts(doc.fields[self.field_key])):
                try:
                    field.convert(text)
                except BadValue as bad:
                    problems.append((index, bad))
        except BadValue as bad:
            problems.append((bad.index, bad))
        wanted = FIELD_TYPES[field.type].wanted
        if field.date_format:
            wanted += f" in the form {either(field.date_format)}"
        for at, problem in problems:
            fix = f"make {'each item of ' if field.is_list else ''}{self.name} {wanted}"
            if field.is_list and at is None:
                fix = f"write {self.name} as a list, with a comma between its items"
            cause = (
                f"{self.name} is {quote(problem.text)}: {problem.reason}"
                if problem.text not in problem.reason
                else problem.reason
            )
            yield self.fault(doc, at, problem.text, f"{self.name} is not valid", cause, fix)


class OneOf(FieldCheck):
    options: Sequence[str]
    finds_slips = True

    def holds(self, scope: Scope, doc: Document) -> bool:
        written = doc.fields.get(self.field_key)
        return (
            not written or (written in self.options and self.field(doc).takes_text_as_is) or super().holds(scope, doc)
        )

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        for index, item in enumerate(self.items(doc)):
            if item in self.options:
                continue
            field = self.field(doc)
            try:
                if field.convert(item) in map(field.convert, self.options):
                    continue
            except BadValue:
                continue
            options = lifecycle.reachable(scope.file, self.field_key, self.options) or self.options
            close = closest(item, options)
            setting = None if field.is_list else (self.name, close or options[0])
            cause = f"{self.name} {'holds' if field.is_list else 'is'} {quote(item)}"
            if close and close.lower() == item.lower():
                cause += f", which differs from {quote(close)} only in letter case"
            fix = f"set {self.name} to {either(options)}"
            headline = f"{self.name} cannot be {quote(item)}"
            mark = nearest(item, options) if close else ""
            fault = self.fault(doc, index, item, headline, cause, fix)
            yield replace(fault, mark=mark, setting=setting, other_values=() if close else tuple(options[1:]))


class Pattern(FieldCheck):
    pattern: str
    ignore_case: bool

    @lazy
    def regex(self) -> Regex:
        return compile_regex(f"(?i){self.pattern}" if self.ignore_case else self.pattern)

    def holds(self, scope: Scope, doc: Document) -> bool:
        return all(map(self.regex.test, self.meanings(doc)))

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        headline, fix = f"{self.name} has the wrong form", f"make {self.name} match {self.pattern}"
        for index, item in enumerate(self.meanings(doc)):
            if not self.regex.test(item):
                yield self.fault(doc, index, item, headline, f"{quote(item)} does not match {self.pattern}", fix)


class MinLength(FieldCheck):
    least: int
    is_gradual = True

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        for index, item in enumerate(self.meanings(doc)):
            if len(item) < self.least:
                cause = f"it needs at least {self.least} characters, and has {len(item)}"
                fix = f"lengthen {self.name} to {self.least} characters"
                yield self.fault(doc, index, item, f"{self.name} is too short", cause, fix)


class MaxLength(FieldCheck):
    most: int
    is_gradual = True

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        for index, item in enumerate(self.meanings(doc)):
            if len(item) > self.most:
                cause = f"it has {len(item)} characters, and at most {self.most} are allowed"
                fix = f"shorten {self.name} to {self.most} characters"
                yield self.fault(doc, index, item, f"{self.name} is too long", cause, fix)


class Refers(FieldCheck):
    target: str

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        name = self.target
        target = scope.shared.library.types[name].id
        assert target is not None, "the loader refuses a reference to a type with no id"
        for index, item in enumerate(self.meanings(doc)):
            if means_none(item) and not self.field(doc).required:
                continue
            identity = target.identity(item)
            if identity is None and not Typed(self.name).holds(scope, doc):
                continue
            if not scope.documents(name).paths_with(identity):
                cause = f"no {name} has the {target.name} {item}"
                fix = f"add the {name} {item}, or take it out of {self.name}"
                gone = scope.shared.library.document_set(scope.shared.library.types[name], scope.change.base)
                removed_from = gone.paths_with(identity)[:1]
                for path in removed_from:
                    cause += f": this change removes it from {path}"
                    fix = f"restore {path}, or take {item} out of {self.name}"
                headline = f"{self.name} names {name} {item}, which does not exist"
                fault = self.fault(doc, index, item, headline, cause, fix)
                yield replace(fault, covers=(f"{name}:{identity}",), names_the_change=bool(removed_from))


class Unique(FieldCheck):
    fails_by_clash = True

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        # Raises Unknown if the id is missing or malformed.
        doc.value(self.field_key, self.name)
        holders = scope.documents(type_of(doc).name).paths_with(doc.identity, all_of_them=True)
        # Each of a thousand holders need not name all the rest.
        if others := [path for path in holders[: _MOST_NAMED + 1] if path != doc.path][:_MOST_NAMED]:
            is_among_them = bisect_left(holders, doc.path) < bisect_right(holders, doc.path)
            yield Fault(
                f"{self.name} {doc.identity} is already taken",
                f"{' and '.join(others[:3])} {'has' if len(others) == 1 else 'have'} the same {self.name}",
                f"give the newer document an unused {self.name}, in its header, or else in its file's name",
                {self.name: doc.identity, "also": others},
                doc.place(self.field_key),
                identity=[doc.identity],
                times=len(holders) - is_among_them,
            )


def _header_fields(doc: Document) -> Iterator[tuple[str, str]]:
    prose = doc.header.prose
    return ((key, name) for key, name in doc.names.items() if key not in prose)


class Closed(Check):
    declared: frozenset[str]
    finds_slips = True

    def holds(self, scope: Scope, doc: Document) -> bool:
        declared = self.declared
        return declared.issuperset(doc.names.values()) or declared.issuperset(name for _, name in _header_fields(doc))

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        declared = type_of(doc).fields
        for key, name in _header_fields(doc):
            if key in declared and declared[key].name == name:
                continue
            place = doc.name_place(key)
            if key in declared:
                right = declared[key].name
                cause = f"the field is spelt {quote(right)}, not {quote(name)}"
                yield Fault(f"{name} is misspelt", cause, f"write it as {right}", {"field": name}, place)
            else:
                hint = nearest(name, [field.name for field in declared.values()])
                cause = f"{type_of(doc).name} documents have no field {quote(name)}"
                fix = f"remove or rename {name} ({hint})"
                yield Fault(f"{name} is not a known field", cause, fix, {"field": name}, place)


class Ordered(Check):
    order: Sequence[str]
    is_gradual = True
    finds_slips = True

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        order = list(map(field_key, self.order))
        present = [(order.index(key), key, name) for key, name in _header_fields(doc) if key in order]
        for (rank_before, _, before), (rank, key, name) in pairwise(present):
            if rank < rank_before:
                evidence: dict[str, object] = {"field": name, "after": before}
                cause = f"{name} belongs before {before}"
                fix = f"order them: {', '.join(each for _, _, each in sorted(present))}"
                yield Fault("the fields are out of order", cause, fix, evidence, doc.name_place(key))


class HasSection(Check):
    title: str

    def holds(self, scope: Scope, doc: Document) -> bool:
        return _heading_key(self.title) in map(_heading_key, scope.file.sections)

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        title = self.title
        if not self.holds(scope, doc):
            cause = f"no heading is titled {quote(title)}"
            if close := closest(title, scope.file.sections):
                cause += f'; the nearest is "{close}"'
            yield Fault(f"the section {title} is required", cause, f"add a heading {quote(title)}", {"section": title})


@lru_cache(maxsize=4096)
def _heading_key(title: str) -> str:
    return " ".join(title.casefold().rstrip(": ").split())


class FitsSchema(Check):
    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        from socratic_gate.syntax.schemas.ecma import PatternTimeout
        from socratic_gate.syntax.schemas.violations import ViolationText, violations

        type, declared = type_of(doc), {}
        for key in doc.fields:
            field = type.fields.get(key)
            if field and doc.has(key) and field.is_typed:
                declared[key] = to_json(doc.value(key, field.name), whole=True)
        assert type.schema is not None, "only a type with a schema has this check"
        try:
            found = violations(type.schema, doc.root, doc.header.prose, declared, doc.node)
        except PatternTimeout as problem:
            raise Unknown("unreadable", problem.message, None, problem.hint) from None
        for where, message, line, column in found:
            cause = f"{where}: {message}" if where else message
            fix = f"make {where or 'the fields'} fit the schema"
            evidence: dict[str, object] = {"at": where, "error": str(message)}
            # An item is known by its value, not by its number.
            whole = message.whole if isinstance(message, ViolationText) else message
            identity, place = [re.sub(r"\[\d+\]", "[]", where), whole], doc.text.at("", line, column)
            yield Fault("the fields do not fit the schema", cause, fix, evidence, place, identity=identity)


class MovesLegally(FieldCheck):
    finds_slips = True

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        type, cycle, old = type_of(doc), lifecycle.lifecycle_of(doc), scope.file.old
        was, now = lifecycle.state_of(old), lifecycle.state_of(doc)
        if now is None and (was is not None or old.entry is None):
            # Raises Unknown, which says why there is no state.
            doc.value(self.field_key, self.name)
        # A document that is on the target with no state at all may be given the one that is true of it.
        if now is None or (was is None and old.entry is not None) or cycle.allows(was, now):
            return
        if not scope.shared.settings.squashes and lifecycle.got_there_by_steps(scope.shared, scope.file):
            return
        options, place = cycle.open_moves(was) or [], doc.place(self.field_key)
        evidence: dict[str, object] = {"from": was, "to": now, "allowed": options}
        if was is None:
            headline = f"a new {type.name} cannot start as {now}"
            cause = f"this change adds it with {self.name} {quote(now)}"
            fix = f"set {self.name} to {either(options)}"
            yield Fault(headline, cause, fix, evidence, place, setting=(self.name, options[0]), names_the_change=True)
            return
        branch = scope.shared.branch
        before = branch.merges_into.name if branch.merges_into else "HEAD"
        cause = f"this change sets {self.name} to {quote(now)}; {before} has {quote(was)}"
        fix = f"restore {quote(f'{self.name}: {was}')}"
        if options:
            fix += f", or set {self.name} to {either(options)}"
        fault = Fault(f"{self.name} cannot move from {was} to {now}", cause, fix, evidence, place, f"was {quote(was)}")
        yield replace(fault, setting=(self.name, was), names_the_change=True)


class Frozen(FieldCheck):
    is_gradual = True

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        old = scope.file.old
        state = lifecycle.state_of(old)
        if state not in lifecycle.lifecycle_of(doc).frozen:
            return
        from socratic_gate.policy.frozen import first_difference

        if doc.entry is None:
            cause = f"this change removes {old.path}, whose {self.name} is {quote(state)}"
            headline = f"a document that is {state} cannot be deleted"
            yield Fault(headline, cause, f"restore {old.path}", {self.name: state}, names_the_change=True)
        elif (id := type_of(doc).id) and old.identity not in (None, doc.identity):
            cause = f"{id.name} {old.identity} would be gone, and its {self.name} is {quote(state)}"
            headline, fix = f"a document that is {state} must keep its {id.name}", f"restore {id.name} {old.identity}"
            yield Fault(headline, cause, fix, {self.name: state, id.name: old.identity}, doc.place(id.key))
        elif difference := first_difference(old, doc):
            was, place = difference
            cause = f"this change rewrites it, and its {self.name} on the target is {quote(state)}"
            fix = "restore what it said, and put the change in a new document"
            evidence: dict[str, object] = {self.name: state, "was": was, "now": to_json(place)}
            mark = f"was {quote(was)}" if was else "added"
            fault = Fault(f"a document that is {state} cannot be rewritten", cause, fix, evidence, place, mark)
            yield replace(fault, identity=[state, was, str(place)], names_the_change=True)
