"""The functions that ask something else for the answer: canon, a command, a model or a named tree."""

from __future__ import annotations

from socratic_gate.evidence.canon.sources import describe
from socratic_gate.evidence.facts import CanonRecord, Matches
from socratic_gate.evidence.files import File
from socratic_gate.evidence.plain import json_mapping, refuse_unknowns
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function
from socratic_gate.logic.tree import Result
from socratic_gate.native.nodes import route
from socratic_gate.outgoing import masked_data, masked_quote
from socratic_gate.reads import Reads


@function(
    "canon_all(domain: domain, **filter: any) -> list of any",
    "The records of a canon domain whose fields equal the filter's.",
    reads=Reads(canon=True),
)
def _canon_all(scope: Scope, domain: str, /, **filter: object) -> list[CanonRecord]:
    return scope.shared.outside.canon.query(domain, json_mapping(refuse_unknowns(filter)))


@function(
    "canon(domain: domain, **filter: any) -> any",
    "The one matching record. Absent if there is none.",
    reads=Reads(canon=True),
    wording=Wording(owner="{given} in canon"),
)
def _canon(scope: Scope, domain: str, /, **filter: object) -> CanonRecord:
    records, wanted = _at_least_one(scope, domain, filter), describe(domain, json_mapping(filter, whole=False))
    if len(records) > 1:
        reason = f"canon has more than one {wanted}: {len(records)} match"
        raise Unknown("unreadable", reason, None, "narrow the filter, or remove the duplicate from canon")
    record = CanonRecord(records[0])
    record.label = f"canon's {wanted}"
    return record


@function(
    "canon_drifted(domain: domain, declared: text, observed: text, **filter: any) -> list of any",
    "The matching records in which the two fields differ. As a condition: whether any has drifted.",
    reads=Reads(canon=True),
    wording=Wording(says=("no {0} record has drifted", "{1} and {2} differ in {value}")),
)
def _canon_drifted(scope: Scope, domain: str, declared: str, observed: str, /, **filter: object) -> list[CanonRecord]:
    records = _at_least_one(scope, domain, filter)
    for field in (declared, observed):
        if any(record.get(field) is None for record in records):
            raise Unknown("unreadable", f"a {domain} record in canon has no {field}", None, f"record {field} in canon")
    return Matches(record for record in records if record[declared] != record[observed])


def _at_least_one(scope: Scope, domain: str, filter: dict[str, object]) -> list[CanonRecord]:
    records = _canon_all(scope, domain, **filter)
    if not records:
        wanted = describe(domain, json_mapping(filter, whole=False))
        raise Unknown("absent", f"canon has no {wanted}", None, "add that record to canon")
    return records


@function(
    "command(name: command) -> boolean",
    "Runs one of the policy's `commands`: exit 0 is true, 1 is false, and anything else is unknown. "
    "With `output`, it is false if it reports a problem, and with `writes`, if it alters those files.",
    wording=Wording(
        says=("the command {0} failed", "the command {0} succeeded"),
        remedy=("make the command {0} exit with 1", "make the command {0} succeed"),
        general=("the command {0} fails", "the command {0} succeeds"),
    ),
)
def _command(scope: Scope, name: str) -> bool:
    from socratic_gate.evidence.programs.batches import answer_for_all

    outside, head, file = scope.shared.outside, scope.files_for_checks, scope.own_file
    if scope.covered and file and outside.settings.answers_by_file(name):
        truth, scope.evidence = scope.covered.answer_for(outside, name, head, file.path)
    else:
        files = ([file] if file else scope.change.files) if outside.settings.commands[name].get("pass_files") else []
        truth, scope.evidence = answer_for_all(outside, name, head, [each.path for each in files])
        if not truth and not file:
            scope.shared.learn_secrets(scope, scope.change.files)
    return truth


@function(
    "judge(question: question) -> boolean",
    "The policy's `judge` answers a yes-or-no question about the change. It is opinion, so it never opens a gate.",
    reads=Reads(judge=True, changed_files=True, opinion=True, message=True, beyond_subject=True),
    wording=Wording(general=("the model says no to {0}", "the model says yes to {0}")),
)
def _judge(scope: Scope, question: str) -> bool:
    scope.doubted = True
    head, path = scope.change.head.outer, scope.own_file.path if scope.own_file else None
    truth, scope.evidence = scope.shared.outside.judge(question, head, path, lambda: _quoted_change(scope))
    return truth


def _quoted_change(scope: Scope) -> dict[str, object]:
    if scope.shared.message_follows:
        raise Unknown("pending", "the judge is asked once the message is written")
    files = [scope.own_file] if scope.own_file else scope.change.files
    scope.shared.learn_secrets(scope, files)
    messages = [str(commit.message) for commit in scope.commits if commit.written is not None]
    return masked_data({"messages": messages, "files": list(map(_quoted_file, files))}, masked_quote)


def _quoted_file(file: File) -> dict[str, str]:
    quoted = {"path": file.path, "status": file.status, "added": "", "removed": ""}
    if not file.is_binary:
        # A file that did not change, as under --all, is shown whole.
        added = file.text.lines() if file.status == "unchanged" else file.added_lines
        quoted.update(added="\n".join(added), removed="\n".join(file.removed_lines))
    return quoted


@function("tree(name: tree) -> boolean", "The value of a named tree: a VSL block, or a name under `define`.")
def _tree(scope: Scope, name: str) -> bool:
    result = _evaluated(scope, name)
    if result.truth is None:
        raise _why_unknown(result, f"the tree {name} is undecided")
    scope.doubted |= not result.certified
    return result.truth


@function(
    "home(name: tree) -> text",
    "Where a named tree routes the document. Absent if it names no home.",
    wording=Wording(noun="the home that {0} gives it"),
    is_fixed=True,
)
def _home(scope: Scope, name: str) -> str:
    result = _evaluated(scope, name)
    home, deciding = route(result)
    for each in deciding:
        if each.truth is None:
            raise _why_unknown(each, f"the tree {name} cannot tell where this belongs")
    scope.doubted |= not all(each.certified for each in deciding)
    if home is None:
        raise Unknown("absent", f"the tree {name} names no home for this", None, f"give {name} an `else_home`")
    return home.strip("/")


def _evaluated(scope: Scope, name: str) -> Result:
    # In a scope of its own, because its leaves reset `doubted` and `evidence`.
    return scope.shared.settings.trees[name].evaluate(scope.bind("", None))


def _why_unknown(result: Result, fallback: str) -> Unknown:
    doubts = [leaf.evidence for leaf in result.leaves() if isinstance(leaf.evidence, Unknown)]
    first = min(doubts, key=lambda doubt: doubt.kind != "pending", default=Unknown("invalid", fallback))
    # Never "absent": `has` and `get` must not turn an undecided tree into an answer.
    kind = "invalid" if first.kind == "absent" else first.kind
    return Unknown(kind, first.reason, first.about, first.remedy, unread=first.unread)
