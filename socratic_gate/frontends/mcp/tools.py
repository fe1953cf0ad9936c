"""The tools. Each is one function: its signature is the schema, and its docstring is what the agent reads."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Annotated, Literal

from pydantic import Field

from socratic_gate.errors import GateError
from socratic_gate.frontends.mcp import canon
from socratic_gate.frontends.mcp.brief import brief_rules
from socratic_gate.frontends.mcp.canon import ToolData
from socratic_gate.frontends.mcp.changes import (
    PATH,
    ContentArgument,
    DeleteArgument,
    EditedFiles,
    EditsArgument,
    FileChange,
    RenameArgument,
)
from socratic_gate.frontends.mcp.workspace import ServedWorkspace, checked_mode, checked_revisions, path_within
from socratic_gate.gate.check import open_run
from socratic_gate.gate.writes import WriteGate
from socratic_gate.logic.tree import TreeNode
from socratic_gate.native.nodes import NativeCall
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.tools.ask.interview import ask
from socratic_gate.tools.eval_tree import standalone as native_trees
from socratic_gate.tools.explain.command import explain
from socratic_gate.tools.propose.trial import guide, try_rules
from socratic_gate.tools.records.inferences import FIELDS, record_step
from socratic_gate.tools.skeletons.places import rules_for

_MODES = '"staged", "worktree" (with untracked files), "all" (every tracked file), or a range such as "main..HEAD".'
ModeArgument = Annotated[str, Field(description=f"Which change: {_MODES}")]
MessageArgument = Annotated[
    str | None, Field(description="The commit message. Without it, rules about it are deferred.")
]
TreeArgument = Annotated[
    ToolData | str, Field(description="A native tree: an object, or JSON or VSL text. Never a file's path.")
]
ContextArgument = Annotated[ToolData | None, Field(description="The value of each $name in the tree.")]


def gate_rules_for(
    workspace: ServedWorkspace,
    path: Annotated[str, Field(description="A file or a folder, from the repository root or absolute.")],
) -> ToolData:
    """Call before you create or change a file, to learn what governs it: the rules and why they exist, and for a
    document its required fields and sections and the states that it may move to. For a folder of documents, or one
    that does not exist yet, also gives the `next_id` and a `skeleton` to fill in and save as `skeleton_path`."""
    with workspace.git(path) as git:
        is_root = bool(path) and "\0" not in path and os.path.realpath(os.path.join(git.top, path)) == git.top
        name = "" if is_root else path_within(git, path)
        data = {"version": 1, **rules_for(WriteGate(git, workspace.options), name, path.endswith("/"))}
    return brief_rules(data) if workspace.is_brief else data


def gate_check_write(
    workspace: ServedWorkspace,
    path: Annotated[str | None, Field(description=PATH)] = None,
    content: ContentArgument = None,
    edits: EditsArgument = None,
    delete: DeleteArgument = False,
    rename_to: RenameArgument = None,
    changes: Annotated[list[FileChange] | None, Field(description="Several changes, judged together.")] = None,
) -> ToolData:
    """Call before you write, edit, delete or rename a file. Judges the result by the committed policy, and writes
    nothing. Give `path` with `content`, `edits`, `delete` or `rename_to`; or give `changes` for several files.
    If `verdict` is "block", do not write: apply one of each blocking finding's `fixes` and call again. A fix's
    `action`, where it has one, gives the fields to `set`. What is "deferred" must be met before you commit."""
    wanted = list(changes or ())
    if path is not None:
        wanted.insert(0, FileChange(path=path, content=content, edits=edits, delete=delete, rename_to=rename_to))
    elif not wanted or content is not None or edits or delete or rename_to is not None:
        raise GateError("there is no path", "give path with content, edits, delete or rename_to; or give changes")
    with workspace.write_gate(wanted[0].path) as write_gate:
        edited = EditedFiles(write_gate.git, wanted)
        return workspace.shown(write_gate.check_write(edited.files, edited.renames))


def gate_check(workspace: ServedWorkspace, mode: ModeArgument = "staged", message: MessageArgument = None) -> ToolData:
    """Call before you commit ("staged"), before you finish ("worktree") or before you push (a range). Returns the
    report that the git hooks would act on: `verdict`, and `findings` with their causes and fixes."""
    with workspace.git() as git, open_run(git, _mode_for(mode, message), message, workspace.options) as gate_run:
        return workspace.shown(gate_run.report())


def record_inference(
    workspace: ServedWorkspace,
    id: Annotated[str, Field(description="A new name for the step, which also names its file.")],
    premises: Annotated[list[str], Field(description="Paths of files, or ids of earlier steps.")],
    conclusion: Annotated[str, Field(description="The path of the file that states the conclusion.")],
    operator: Literal["deductive", "inductive", "abductive", "heuristic"],
    confidence: Annotated[float, Field(description="From 0 to 1.")],
    justification: str,
    alternatives_considered: list[str] | None = None,
    superseded_by: str | None = None,
) -> ToolData:
    """Call when you have drawn a conclusion that others will rely on, to keep the reasoning as a document. The step is
    checked first and written only if it passes: if `written` is false, `report` says why. Nothing is overwritten."""
    given = (id, premises, conclusion, operator, confidence, justification, alternatives_considered, superseded_by)
    with workspace.git() as git:
        path, report = record_step(git, dict(zip(FIELDS, given, strict=True)), workspace.options)
    return {"version": 1, "path": path, "written": not report.blocked, "report": workspace.shown(report)}


def gate_explain(
    workspace: ServedWorkspace,
    topic: Annotated[str | None, Field(description="A rule's id, a path, a commit or a range.")] = None,
    mode: Annotated[str | None, Field(description=f"Evaluate on this change: {_MODES}")] = None,
    message: MessageArgument = None,
) -> ToolData:
    """Call when a finding is not clear. For a rule, gives its condition and reason; with `mode` too, the truth and
    evidence of each part on that change. For a path, what governs it. For a commit, how it was judged. With no
    arguments, how the staged change is judged."""
    with workspace.git(topic) as git:
        if topic is not None:
            path_within(git, checked_revisions(topic))
        mode = None if mode is None else _mode_for(mode, message)
        return {"version": 1, **explain(git, topic, mode, message, workspace.options, git.top)}


def gate_ask(
    workspace: ServedWorkspace,
    mode: ModeArgument = "staged",
    message: MessageArgument = None,
    max_questions: Annotated[int, Field(ge=1, le=3)] = 3,
    threshold: Annotated[float, Field(ge=0, le=1, description="Ask nothing once confidence is this high.")] = 1,
) -> ToolData:
    """Call when a finding is "unknown" because nobody has attested something. Returns the `questions` to put to the
    person, most telling first, and the unknowns `remaining`. Never answer them yourself: the person does, with
    `socratic-gate ask` or a Gate-Attest trailer. `best_guess` opens no gate."""
    with workspace.git() as git, open_run(git, _mode_for(mode, message), message, workspace.options) as gate_run:
        return dict(ask(gate_run, {}, most=max_questions, threshold=threshold))


def gate_rule_guide(workspace: ServedWorkspace) -> ToolData:
    """Call before you write or change a rule of the policy. The `guide` has the whole rule language, its traps, and
    the packs that already do a thing."""
    return {"version": 1, "guide": guide()}


def gate_try_rules(
    workspace: ServedWorkspace,
    rules: Annotated[str, Field(description="The draft, as the YAML text of a policy file. Never a file's path.")],
    tests: Annotated[str, Field(description="The YAML text of its tests, if it has any.")] = "",
) -> ToolData:
    """Call when you have drafted rules, before you put them in the policy. Runs their examples, and says of each how
    many files it `covers`, what it finds `today`, and which changes in recent `history` it would have blocked. Mend
    all `errors`, and weigh the `warnings`. It writes nothing and runs no program."""
    draft = PolicyFile("draft.yaml", rules.encode(errors="replace"))
    draft_change = PolicyFile("draft.test.yaml", tests.encode(errors="replace")) if tests.strip() else None
    with workspace.git() as git:
        return try_rules(git, draft, draft_change).to_dict()


def _mode_for(mode: str, message: str | None) -> str:
    if checked_mode(mode) not in ("staged", "worktree") and message is not None:
        raise GateError('a message goes with the mode "staged" or "worktree"')
    return mode


def socratic_build(workspace: ServedWorkspace, tree: TreeArgument) -> ToolData:
    """Call to validate a tree that you have drafted, before you evaluate it or put it in a policy. Returns `ok` and
    `errors`. A valid tree is not thereby true."""
    try:
        _compiled(tree)
    except GateError as problem:
        return {"ok": False, "errors": [str(problem)]}
    return {"ok": True, "errors": []}


def socratic_evaluate(workspace: ServedWorkspace, tree: TreeArgument, context: ContextArgument = None) -> ToolData:
    """Call to decide a question by a tree of predicates, outside any change. Returns `truth` (TRUE, FALSE or UNKNOWN),
    `certified`, `unknown`, `home`, `explain` and `diagnose`. Rely only on a result that is certified."""
    return dict(_evaluation(workspace, tree, context))


def socratic_diagnose(workspace: ServedWorkspace, tree: TreeArgument, context: ContextArgument = None) -> list[str]:
    """Call when a tree is not certified true, to list only the leaves that kept it from being so."""
    return list(_evaluation(workspace, tree, context)["diagnose"])


def _evaluation(workspace: ServedWorkspace, tree: ToolData | str, context: ToolData | None) -> native_trees.Evaluation:
    root = _compiled(tree)
    with ExitStack() as stack:
        needs_canon = any(isinstance(node, NativeCall) and node.name.startswith("canon_") for node in root.walk())
        sources = stack.enter_context(canon.policy_canon(workspace)) if needs_canon else None
        return native_trees.evaluation(root.evaluate(native_trees.Standalone(context or {}, sources)))


def _compiled(tree: ToolData | str) -> TreeNode:
    # Built-in predicates only: an argument must never choose code to run.
    return native_trees.compile_tree(tree, added=False)


# Each takes the workspace, and then the agent's arguments by name.
_ALL: list[Callable[..., object]] = [
    gate_rules_for,
    gate_check_write,
    gate_check,
    record_inference,
    gate_explain,
    gate_ask,
    gate_rule_guide,
    gate_try_rules,
    socratic_build,
    socratic_evaluate,
    socratic_diagnose,
    canon.socratic_canon_query,
    *canon.ONLY_WITH_CANON,
]
TOOLS = {tool.__name__: tool for tool in _ALL}
