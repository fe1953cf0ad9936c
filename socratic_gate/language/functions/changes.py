"""The functions about what a change holds: its files and its trailers."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.git.objects import is_pointer
from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import FUNCTIONS, Ambiguity, Wording, function
from socratic_gate.language.terms import Call, Name, Term, Variable, walk
from socratic_gate.language.values import as_file
from socratic_gate.reads import Reads
from socratic_gate.syntax.globs import compile_globs

_MESSAGES = Reads(message=True, beyond_subject=True, change=True)


@function(
    "trailers(key: text) -> list of line",
    "The values of a trailer, in any letter case. Outside commit rules, from every commit on the branch.",
    reads=_MESSAGES,
    wording=Wording(
        says=("the message has no {0} trailer", "the message has the trailer {0}: {value}"),
        remedy=("remove the {0} trailer", "add a {0} trailer to the message"),
        general=("the message has no {0} trailer", "the message has a {0} trailer"),
        general_noun="the {0} trailers",
    ),
)
def _trailers(scope: Scope, key: str) -> list[Excerpt]:
    return [value for commit in scope.commits for value in commit.trailers(key)]


@function(
    "attested(key: text, question: text) -> boolean",
    "True or false by the trailer `Gate-Attest: KEY=yes|no`, until a file that the rule reads changes. "
    "Otherwise it is unknown, and `ask` puts the question.",
    reads=_MESSAGES | Reads(attestation=True),
    wording=Wording(
        says=("{0} is attested as no", "{0} is attested as yes"),
        remedy=('once the answer to "{1}" is no, attest {0}=no', 'once the answer to "{1}" is yes, attest {0}=yes'),
        general=("the author answers no to {1}", "the author answers yes to {1}"),
    ),
)
def _attested(scope: Scope, key: str, question: str) -> bool:
    if key.lower() in scope.shared.answers:
        return scope.shared.answers[key.lower()]
    answers = {commit: said for commit in reversed(scope.commits) if (said := _answers_in(commit, key))}
    remedy = f"have a person answer, by the trailer Gate-Attest: {key}=yes or =no (`socratic-gate ask` helps)"
    if not answers:
        raise Unknown("unreadable", f'nobody has answered "{question}"', None, remedy)
    # The latest commit that answers this question decides.
    latest, said = next(iter(answers.items()))
    if said not in ({"yes"}, {"no"}):
        reason = f"{key} is attested as {' and '.join(map(quote, sorted(said)))}, which settles nothing"
        raise Unknown("unreadable", reason, None, f"keep one trailer: Gate-Attest: {key}=yes, or =no")
    agreeing = [commit for commit in answers if answers[commit] == said]
    if latest is not scope.commits[-1] and (path := scope.shared.read_and_edited(scope, key, agreeing)):
        reason = f'{path} has changed since commit {latest.label()} answered "{question}"'
        raise Unknown("unreadable", reason, None, f"{remedy}; an empty commit can carry it")
    return said == {"yes"}


def _answers_in(commit: Commit, key: str) -> set[str]:
    pairs = (value.lower().partition("=") for value in commit.trailers("Gate-Attest"))
    return {answer.strip() for name, _, answer in pairs if name.strip() == key.lower()}


def _file_named(scope: Scope, term: Term) -> File | None:
    if term == Name("file") or (isinstance(term, Call) and FUNCTIONS[term.name].only == "file"):
        return scope.own_file
    item = scope.variables.get(term.name) if isinstance(term, Variable) else None
    return item if isinstance(item, File) else None


def _written_to(scope: Scope, call: Call, touched: list[File], *patterns: str) -> list[File] | None:
    """Without a file that is removed alone. With another, it may be the companion of a source that has gone.

    Which files count must not depend on constant globs, or wider ones might match less, and `diff` would be wrong.
    """
    match = compile_globs(patterns).match
    gone = {file.delta.old_path for file in touched if not (file.delta.new and match(file.path))}
    if not gone:
        return None
    # Globs that are made from a file show where the source would be.
    source = next((file.delta.old_path for term in walk(call) if (file := _file_named(scope, term))), "")
    folder = source[: source.rfind("/") + 1]
    removed = {old_path for path, new, old_path, old in scope.change.deltas if old and (not new or path != old_path)}
    nearby = {path for path in removed if path.startswith(folder)}
    alone = {path for path in gone if nearby <= {path}}
    return [file for file in touched if file.delta.old_path not in alone] if alone else None


REMOVED_ALONE = Ambiguity(
    meanings=("a file that is touched at all", "one that is written to"),
    spellings=lambda call: ("`or deleted(...)` after it, with the same globs", "`- deleted(...)`"),
    arises_in=lambda call: True,
    other=_written_to,
    gives=False,
    hints=False,
)


def _changed_files(
    verb: str, doing: str, about: str, test: Callable[[File, bool, bool], bool], takes_all: bool = False
) -> None:
    """Define a function whose `test` is given a file, and whether its old and its new path match."""

    @function(
        f"{verb}(*patterns: glob) -> list of file",
        about,
        reads=Reads(change=True, changed_files=True),
        wording=Wording(
            says=(f"{{no_file_is}} {verb}", f"{{value}} {{is}} {verb}"),
            remedy=("leave {value} out of this change", f"also {doing} {{a_file}}"),
            general=(f"no file that matches {{all}} is {verb}", f"a file that matches {{all}} is {verb}"),
        ),
        selects_changed_files=True,
        grows_with_globs=takes_all,
        ambiguities=(REMOVED_ALONE,) if takes_all else (),
    )
    def select(scope: Scope, *patterns: str) -> list[File]:
        globs = compile_globs(patterns)
        match, selected = globs.match, []
        for file in scope.change.files_for(globs):
            path, new, old_path, old = file.delta
            was, now = old is not None and match(old_path), new is not None and match(path)
            if (was or now) and test(file, was, now):
                selected.append(file.moved_in() if old is not None and not was else file)
        return selected


_changed_files(
    "changed", "change", "The changed files that match, by either path of a rename.", lambda *_: True, takes_all=True
)
_changed_files("added", "add", "The files that are new or were moved in.", lambda file, was, now: not was)
_changed_files("deleted", "delete", "The files that are deleted or were moved out.", lambda file, was, now: not now)
_changed_files(
    "modified",
    "modify",
    "The files whose content or mode changed.",
    lambda file, was, now: was and now and file.delta.old != file.delta.new,
)
_changed_files(
    "renamed", "rename", "The renamed files, by either path.", lambda file, was, now: file.status == "renamed"
)


# Each kind of loss, and the module that finds it.
_LOSSES = dict.fromkeys(("removed", "skipped", "focused", "emptied", "weakened"), "following")
_LOSSES |= {"setting": "settings", "blanket": "suppressions", "suppression": "suppressions"}


@function(
    "losses(file: any, *kinds: text) -> list of loss",
    "What the change takes from [the repository's checks](packs.md#ratchet) in a file: a test that is `removed`, "
    "`skipped`, `focused`, `emptied` or `weakened`, a looser `setting`, or a new `blanket` or other `suppression`.",
    reads=Reads(content=True, old_version=True, change=True, changed_files=True),
    wording=Wording(general_noun="the losses in {0} of the kinds {texts}"),
)
def _losses(scope: Scope, given: object, *kinds: str) -> list[Excerpt]:
    file = as_file(given)
    if misspelt := set(kinds) - _LOSSES.keys():
        raise Unknown("unreadable", f"{quote(min(misspelt))} is no kind of loss", None, f"use {', '.join(_LOSSES)}")
    if file.status == "unchanged" or is_pointer(file.delta.new) or is_pointer(file.delta.old):
        return []
    modules = (
        import_module(f"socratic_gate.evidence.losses.{name}") for name in sorted({_LOSSES[kind] for kind in kinds})
    )
    return [loss for module in modules for loss in module.losses(file, scope.change) if loss.kind in kinds]
