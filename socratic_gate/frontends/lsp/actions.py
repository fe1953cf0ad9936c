"""Quick fixes: the edits of findings, which the policy has accepted."""

from __future__ import annotations

from collections.abc import Sequence

from lsprotocol import types

from socratic_gate.frontends.lsp import diagnostics
from socratic_gate.frontends.lsp.repository import Repository
from socratic_gate.frontends.lsp.text import Buffer, without_surrogates
from socratic_gate.gate.results import Edit, Finding
from socratic_gate.options import offer_edits
from socratic_gate.outgoing import visible
from socratic_gate.structs import replace


def quick_fixes(repository: Repository, path: str, lines: range, with_versions: bool) -> list[types.CodeAction]:
    """For the findings on these lines, which count from 0."""
    buffer = repository.text_of(path)

    def on_the_lines(finding: Finding) -> list[types.Diagnostic]:
        is_here = finding.path == path and diagnostics.is_shown(finding)
        found = diagnostics.of_finding(finding, buffer) if is_here else ()
        return [each for each in found if each.range.start.line in lines]

    # Some editors ask whenever the cursor moves, and trying edits costs more than finding faults.
    if not any(map(on_the_lines, repository.findings(path))):
        return []
    with repository.gate() as gate:
        findings = gate.findings_with_edits(
            repository.policy, repository.contents, path, replace(gate.options, add_edits=offer_edits)
        )
    return [
        types.CodeAction(
            title=without_surrogates(visible(fix.edit_label)),
            kind=types.CodeActionKind.QuickFix,
            diagnostics=mended,
            is_preferred=fix.safe,
            edit=_workspace_edit(repository, fix.edits, with_versions),
        )
        for finding in findings
        if (mended := on_the_lines(finding))
        for fix in finding.fixes
        if fix.edits
    ]


def _workspace_edit(repository: Repository, edits: Sequence[Edit], with_versions: bool) -> types.WorkspaceEdit:
    """With versions, an editor refuses an edit to a buffer that has changed since."""
    by_file = []
    for path in dict.fromkeys(edit.path for edit in edits):
        buffer = repository.text_of(path)
        by_file.append((buffer, [_text_edit(buffer, edit) for edit in edits if edit.path == path]))
    if not with_versions:
        return types.WorkspaceEdit(changes={buffer.uri: changes for buffer, changes in by_file})
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(
                text_document=types.OptionalVersionedTextDocumentIdentifier(uri=buffer.uri, version=buffer.version),
                edits=changes,
            )
            for buffer, changes in by_file
        ]
    )


def _text_edit(buffer: Buffer, edit: Edit) -> types.TextEdit:
    return types.TextEdit(types.Range(buffer.position(*edit.start), buffer.position(*edit.end)), edit.text)
