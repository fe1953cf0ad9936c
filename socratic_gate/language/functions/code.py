"""The functions that look for patterns in code."""

from __future__ import annotations

from socratic_gate.evidence.changes import AllFiles
from socratic_gate.evidence.code.matches import cached_matches_in, matches_in, query_in
from socratic_gate.evidence.code.nodes import Code, ImportCycle
from socratic_gate.evidence.code.outline import Outline
from socratic_gate.evidence.documents.catalog import ANYTHING, WatchedSnapshot
from socratic_gate.evidence.facts import as_kind
from socratic_gate.evidence.files import File
from socratic_gate.evidence.plain import misfit, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.language.functions import Wording, function
from socratic_gate.language.values import as_file
from socratic_gate.reads import Reads
from socratic_gate.structs import RecentMemo


@function(
    "find_code(where: any, pattern: pattern) -> list of code",
    "The nodes that match a [pattern](code.md#patterns) in a file, in `file.old_code`, or under a node.",
    reads=Reads(content=True),
    wording=Wording(
        says=("{0} has no code like {1}", "{0} holds {value}"),
        remedy=("change or remove {value}", "give {0} code like {1}"),
        general=("{0} has no code like {1}", "{0} has code like {1}"),
        general_noun="the code like {1} in {0}",
    ),
)
def _find_code(scope: Scope, where: object, pattern: object) -> list[Code]:
    where = where.code if isinstance(where, File) else where
    if not isinstance(where, Outline | Code):
        raise misfit(where, "a file or a node of code", "give find_code() the file itself, and not its text")
    file = where.file
    if not file.is_there:
        return []
    pattern = to_json(pattern, whole=True)
    if isinstance(where, Code):
        return matches_in(file, pattern, where.node)
    # Such a check comes back to each file that has a finding, however old.
    if isinstance(scope.change, AllFiles):
        return cached_matches_in(file, pattern, scope.change.library.by_blob("matches"))
    return matches_in(file, pattern)


@function(
    "inside(node: any, pattern: pattern) -> boolean",
    "Whether some node around this one matches the pattern.",
    wording=Wording(
        says=("{0} is not inside {1}", "{0} is inside {1}"),
        remedy=("move {0} out of {1}", "put {0} inside {1}"),
    ),
)
def _inside(scope: Scope, node: object, pattern: object) -> bool:
    if not isinstance(node, Code):
        raise misfit(node, "a node of code")
    query = query_in(node.file, to_json(pattern, whole=True))
    return any(query.match(each) is not None for each in node.node.ancestors())


@function(
    "is_under(name: text, *names: text) -> boolean",
    "Whether a dotted name is one of these, or lies under one, as `os.environ.get` does under `os.environ`.",
    wording=Wording(
        says=("{first} is not, and is not under, {texts}", "{first} is, or is under, {texts}"),
        remedy=("do not use {texts}", "use {texts}"),
    ),
)
def _is_under(scope: Scope, name: str, *names: str) -> bool:
    return any(name == each or name.startswith((f"{each}.", f"{each}/", f"{each}::")) for each in names)


@function(
    "import_cycles(file: any) -> list of line",
    "The shortest circle through each file that this one imports. Imports that are only for types do not count.",
    reads=Reads(content=True, paths=True, any_file=True),
    wording=Wording(general_noun="the circles of imports through {0}"),
)
def _import_cycles(scope: Scope, given: object) -> list[ImportCycle]:
    from socratic_gate.evidence.code.cycles import ImportGraph

    file = as_file(given)
    change = scope.change
    if isinstance(change.head, WatchedSnapshot):
        # The graph is shared by all the subjects, so the snapshot would not see each one's questions.
        change.head.note(ANYTHING)
    graphs = change.library.memo.once(ImportGraph, lambda: RecentMemo(2))
    graph = graphs.once(change.head, lambda: ImportGraph(change.library, change.head))
    cycles: dict[str, ImportCycle] = {}
    for each in file.code.imports if graph.may_be_in_a_cycle(file.path) else ():
        target = "" if each.is_type_only else graph.target_of(file.path, each.module, each.name)
        if target not in (file.path, *cycles) and (chain := graph.way_back(target, file.path)):
            cycles[target] = as_kind(ImportCycle, each.at(" -> ".join([file.path, *chain]), each.line, each.column))
            cycles[target].start, cycles[target].target = each, target
    return list(cycles.values())
