"""The protocol: which files are open, when they are judged, and what the editor is told.

Messages are handled on the event loop, which never waits for git. All judging is done on one other thread.
"""

from __future__ import annotations

import asyncio
import logging
import os
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from socratic_gate.errors import GateError, as_gate_error
from socratic_gate.evidence.git.repository import for_system, to_bytes, to_text
from socratic_gate.frontends.agents.edits import locate
from socratic_gate.frontends.lsp import actions, diagnostics, documents, policies
from socratic_gate.frontends.lsp.repository import Buffers, Repository
from socratic_gate.frontends.lsp.text import Buffer, without_surrogates
from socratic_gate.structs import NamedTuple
from socratic_gate.version import __version__

T = TypeVar("T")

# How often to look whether git or the policy has moved. Not every editor can watch files for a server.
_WATCH_SECONDS = 1.0


class _OpenFile(NamedTuple):
    root: str
    path: str
    buffer: Buffer


class EditorServer:
    def __init__(self, shows_tracebacks: bool = False) -> None:
        # pygls applies a partial change by Python's idea of a line, which is not an editor's.
        self._lsp = LanguageServer("socratic-gate", __version__, types.TextDocumentSyncKind.Full)
        self._shows_tracebacks = shows_tracebacks
        self._worker = ThreadPoolExecutor(max_workers=1)
        # By URI, with the last to be edited last.
        self._open: dict[str, _OpenFile] = {}
        self._repositories: dict[str, Repository] = {}
        # The roots that wait to be judged, in order.
        self._waiting: dict[str, None] = {}
        self._wake = asyncio.Event()
        self._judging: asyncio.Task[None] | None = None
        # For each root and URI: the version and the diagnostics that the editor has.
        self._published: dict[str, dict[str, tuple[int | None, list[types.Diagnostic]]]] = {}
        self._was_shut_down = False
        self._register()

    def run(self) -> int:
        """The exit status is 0 only after a request to shut down, as the protocol has it."""
        # Editors show standard error as errors, and pygls warns of each notification that has no handler.
        logging.getLogger("pygls").setLevel(logging.WARNING if self._shows_tracebacks else logging.CRITICAL)
        # pygls closes the stream that it is given, and the command line still has to flush its own.
        self._lsp.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
        self._worker.shutdown(cancel_futures=True)
        return 0 if self._was_shut_down else 1

    def _register(self) -> None:
        def on(method: str, handler: Callable[..., object], options: object = None) -> None:
            # pygls marks a handler with attributes, which a bound method cannot take.
            self._lsp.feature(method, options)(partial(handler))

        on(types.TEXT_DOCUMENT_DID_OPEN, self._changed)
        on(types.TEXT_DOCUMENT_DID_CHANGE, self._changed)
        on(types.TEXT_DOCUMENT_DID_CLOSE, self._closed)
        on(types.TEXT_DOCUMENT_DID_SAVE, self._disk_changed)
        on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._disk_changed)
        on(types.TEXT_DOCUMENT_HOVER, self._hover)
        on(types.TEXT_DOCUMENT_COMPLETION, self._complete, types.CompletionOptions(trigger_characters=[" ", ".", "["]))
        on(types.TEXT_DOCUMENT_CODE_ACTION, self._fix, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
        on(types.SHUTDOWN, self._shut_down)

    def _changed(self, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        self._forget(uri)
        if place := _place_of(uri):
            workspace = self._lsp.workspace
            units = types.PositionEncodingKind(workspace.position_encoding or "utf-16").value
            text = without_surrogates(workspace.get_text_document(uri).source)
            self._open[uri] = _OpenFile(*place, Buffer(uri, text, units, params.text_document.version))
            if place[0] not in self._repositories:
                self._repositories[place[0]] = Repository(place[0], units)
            self._judge_soon(place[0])
        elif isinstance(params, types.DidOpenTextDocumentParams):
            self._publish(uri, params.text_document.version, [])

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        self._forget(uri)
        for published in self._published.values():
            if published.pop(uri, None):
                self._publish(uri, None, [])

    def _forget(self, uri: str) -> None:
        if file := self._open.pop(uri, None):
            self._judge_soon(file.root)

    def _disk_changed(self, params: object) -> None:
        for root, repository in self._repositories.items():
            self._worker.submit(repository.forget_the_disk)
            self._judge_soon(root)

    def _shut_down(self, params: None) -> None:
        self._was_shut_down = True
        if self._judging:
            self._judging.cancel()

    def _buffers(self, root: str) -> Buffers:
        return {file.path: file.buffer for file in self._open.values() if file.root == root}

    def _judge_soon(self, root: str) -> None:
        self._waiting[root] = None
        self._wake.set()
        self._judging = self._judging or asyncio.create_task(self._keep_judging())

    async def _keep_judging(self) -> None:
        """Edits that come while one is being judged are judged together."""
        loop = asyncio.get_running_loop()
        while True:
            while self._waiting:
                root = next(iter(self._waiting))
                del self._waiting[root]
                buffers, judged = self._buffers(root), []
                if buffers:
                    judged = await loop.run_in_executor(self._worker, self._judge, self._repositories[root], buffers)
                else:
                    del self._repositories[root]
                # If the text has changed meanwhile, this result is out of date, and the root will be judged again.
                if buffers == self._buffers(root):
                    self._show(root, judged)
            self._wake.clear()
            try:
                await asyncio.wait_for(self._wake.wait(), _WATCH_SECONDS)
            except TimeoutError:
                for root, repository in list(self._repositories.items()):
                    if await loop.run_in_executor(self._worker, repository.has_moved):
                        self._judge_soon(root)

    def _judge(self, repository: Repository, buffers: Buffers) -> list[tuple[Buffer, list[types.Diagnostic]]]:
        try:
            return repository.judge(buffers)
        except Exception as problem:
            # Silence would look like a pass.
            message = f"this file is not checked: {self._explained(problem)}"
            severity = diagnostics.EditorSeverity.Error
            return [(each, [diagnostics.of_whole_file(each, message, severity)]) for each in buffers.values()]

    def _explained(self, problem: Exception) -> GateError:
        if self._shows_tracebacks:
            traceback.print_exception(problem)
        return as_gate_error(problem)

    def _show(self, root: str, judged: list[tuple[Buffer, list[types.Diagnostic]]]) -> None:
        before = self._published.pop(root, {})
        now = {buffer.uri: (buffer.version, found) for buffer, found in judged}
        for uri in before.keys() - now.keys():
            self._publish(uri, None, [])
        for uri, shown in now.items():
            if shown != before.get(uri):
                self._publish(uri, *shown)
        if now:
            self._published[root] = now

    def _publish(self, uri: str, version: int | None, found: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri=uri, diagnostics=found, version=version)
        self._lsp.text_document_publish_diagnostics(params)

    async def _answer(self, uri: str, work: Callable[[Repository, _OpenFile], T]) -> T | None:
        file = self._open.get(uri)
        if file is None:
            return None
        repository, buffers = self._repositories[file.root], self._buffers(file.root)

        def answer() -> T | None:
            try:
                repository.update(buffers)
                return work(repository, file)
            except GateError:
                # The file's diagnostics say why it cannot be checked.
                return None
            except Exception as problem:
                raise JsonRpcException(str(self._explained(problem)), types.ErrorCodes.InternalError) from None

        return await asyncio.get_running_loop().run_in_executor(self._worker, answer)

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        def work(repository: Repository, file: _OpenFile) -> str:
            cursor = file.buffer.cursor(params.position)
            about = policies.hover(repository.policy, cursor) if file.path in repository.edited.paths else ""
            return about or documents.hover(repository, file.path, cursor)

        text = await self._answer(params.text_document.uri, work)
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None

    async def _complete(self, params: types.CompletionParams) -> types.CompletionList | None:
        def work(repository: Repository, file: _OpenFile) -> types.CompletionList | None:
            cursor = file.buffer.cursor(params.position)
            if file.path in repository.edited.paths:
                return policies.complete(repository.edited.last_to_load or repository.policy, cursor)
            return documents.complete(repository, file.path, cursor)

        return await self._answer(params.text_document.uri, work)

    async def _fix(self, params: types.CodeActionParams) -> list[types.CodeAction] | None:
        if params.context.only and types.CodeActionKind.QuickFix not in params.context.only:
            return None
        workspace = self._lsp.client_capabilities.workspace
        with_versions = bool(workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes)
        lines = range(params.range.start.line, params.range.end.line + 1)
        asked_about = dict(self._open)
        found = await self._answer(
            params.text_document.uri,
            lambda repository, file: actions.quick_fixes(repository, file.path, lines, with_versions),
        )
        return found if asked_about == self._open else None


def _place_of(uri: str) -> tuple[str, str] | None:
    """The root of the repository that holds a file, and the file's path in it. Workspace folders play no part."""
    try:
        parts = urlsplit(uri)
        if parts.scheme != "file":
            return None
        # A name that is not UTF-8 has to keep its bytes.
        name = to_fs_path(uri) if os.name == "nt" else unquote(parts.path, errors="surrogateescape")
        place = locate(for_system(name), os.sep) if name else None
    except (GateError, ValueError):
        return None
    return place and (place[0], to_text(to_bytes(place[1])))
