"""`eval`: the value of one expression."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing

from socratic_gate import options
from socratic_gate.errors import PolicyError, TextError
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import read_message_file
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.git.worktree import worktree_staged
from socratic_gate.evidence.plain import quote, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.check import StagedFiles, local_run
from socratic_gate.gate.layers import Layer, Policies
from socratic_gate.gate.runs import LayerRun, Options
from socratic_gate.gate.subjects.selection import path_in_repository
from socratic_gate.language.evaluation import compiled
from socratic_gate.language.parser import Expression
from socratic_gate.language.readings import described, other_readings
from socratic_gate.language.terms import Term
from socratic_gate.language.vocabulary import Vocabulary
from socratic_gate.policy.load.conditions import Conditions
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.load.loader import Loader
from socratic_gate.policy.load.own_names import definitions_from
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import FolderSource, PolicySource
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import Line, show
from socratic_gate.structs import replace

_WIDEST = 100


def evaluate_expression(git: Git, text: str, message: str | None, options: Options) -> list[dict[str, object]]:
    """One row for each file under `options.paths` in the working tree, or with none, one for the staged change."""
    with ExitStack() as stack:
        if options.paths and git.has_worktree:
            stack.enter_context(worktree_staged(git, untracked=True))
        objects = Objects(git)
        index, policies = StagedFiles(objects, message), Policies(objects, options.policy)
        source = FolderSource(git.top, options.policy)
        policy = policies.of_worktree().policy if source.paths or options.policy is not None else Policy()
        term, policy = _compiled(text, "file" if options.paths else "commit", source, policy)
        run = local_run(policies, Layer(policy), index.parents, index.submission, options)
        stack.enter_context(closing(run.shared))
        return [_with_other_readings(term, scope) for scope in _scopes(run, options.paths)]


def _compiled(text: str, each: str, source: PolicySource, policy: Policy) -> tuple[Term, Policy]:
    """The term, and the policy with the named trees that the term evaluates."""
    file, settings = PolicyFile("expression", b""), policy.settings
    loader = Loader(source) if source.paths else None
    definitions = loader.named["define"].values() if loader else ()
    predicates = loader.gathered.predicates if loader else ()
    context = Vocabulary(
        each=each, types=policy.types, settings=settings, data=settings.constants, predicates=predicates
    )
    conditions = Conditions(file, context, definitions_from(definitions))
    expression = Expression(text, conditions.context, lambda offset: (1, offset + 1))
    try:
        term = expression.term(expression.parse())[0]
    except PolicyError:
        raise
    except TextError as problem:
        if problem.needs_file:
            problem.message, problem.hint = "this expression is about a file", "give a path after it"
        raise PolicyError(file.path, problem, text.replace("\n", " ")) from None
    trees = {name: tree for name in expression.reads.trees if (tree := conditions.definition(name))}
    return term, replace(policy, settings=replace(settings, trees={**settings.trees, **trees}))


def _scopes(run: LayerRun, paths: Sequence[str]) -> Iterator[Scope]:
    submission, shared = run.submission, run.shared
    if not paths:
        yield Scope(shared, submission.draft_change, commit=submission.branch.draft)
        return
    whole = submission.whole
    changed = {delta.path: delta for delta in whole.deltas}
    entries = whole.head.files(paths) | {path: entry for path in paths if (entry := whole.head.file(path))}
    for path in sorted({*entries, *changed.keys() & set(paths)}):
        delta = changed.get(path)
        file = File(shared.library, delta) if delta else File.unchanged(shared.library, path, entries[path])
        yield Scope(shared, whole, file)


def _with_other_readings(term: Term, scope: Scope) -> dict[str, object]:
    row = _row(term, scope)
    for other in other_readings(scope, None):
        if (answer := _row(term, other)) != row and "value" in answer:
            return {**row, "other_reading": {"value": answer["value"], "reason": described(other)}}
    return row


def _row(term: Term, scope: Scope) -> dict[str, object]:
    path = scope.own_file.path if scope.own_file else None
    try:
        value = compiled(term)(scope)
        if isinstance(value, Document):
            # `to_json` would show only a document's path, so its fields are shown instead.
            value = {name: value.value(key, name) if value.has(key) else None for key, name in value.names.items()}
        return {"path": path, "value": to_json(value, whole=True)}
    except Unknown as unknown:
        return {"path": path, "unknown": unknown.reason}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("expression", metavar="EXPRESSION", help="as a rule would write it")
    about = "files or folders in the working tree; without any, the staged change is the subject"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=about)
    parser.add_argument("--message-file", metavar="FILE", help="the commit message; without it, that is unknown")
    options.add_policy(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    with Git() as git:
        named = arguments.message_file
        message = None if named is None else read_message_file(git, named, in_hook=False)
        given = replace(options.options_of(arguments), paths=[path_in_repository(git, p) for p in arguments.paths])
        rows = evaluate_expression(git, arguments.expression, message, given)
    if arguments.format == "json":
        write_json(rows, sys.stdout, with_secrets=True)
    else:
        show([line for row in rows for line in _lines(row)], sys.stdout, with_secrets=True)
    return 0


def _lines(row: dict[str, object]) -> list[Line]:
    label: Line = [] if row["path"] is None else [(f"{row['path']}: ", "bold")]
    notes: list[Line] = []
    if isinstance(other := row.get("other_reading"), dict):
        notes = [[(f"{other['reason']}, which gives {quote(other['value'])}", "yellow")]]
    if "unknown" in row:
        return [[*label, (f"unknown: {row['unknown']}", "yellow")], *notes]
    shown = json.dumps(row["value"], ensure_ascii=False)
    if len(shown) > _WIDEST:
        shown = json.dumps(row["value"], ensure_ascii=False, indent=2)
    first, *rest = shown.split("\n")
    return [[*label, (first, "")], *([(text, "")] for text in rest), *notes]
