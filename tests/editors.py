"""An editor for tests: pygls' own client, talking to a real `socratic-gate lsp`."""

import asyncio
import re
import sys

from lsprotocol import types
from pygls.lsp.client import LanguageClient

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    def __init__(self, units=None, folders=()):
        self.loop = asyncio.new_event_loop()
        self.client = LanguageClient("test editor", "1")
        self.published, self.buffers, self.news = [], {}, asyncio.Event()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def keep(params):
            self.published.append(params)
            self.news.set()

        self.wait(self.client.start_io(sys.executable, "-P", "-m", "socratic_gate", "lsp", "--stdio"))
        capabilities = types.ClientCapabilities(
            general=types.GeneralClientCapabilities(position_encodings=units and [units]),
            workspace=types.WorkspaceClientCapabilities(
                workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=not units)
            ),
        )
        folders = [types.WorkspaceFolder(folder.as_uri(), folder.name) for folder in folders]
        params = types.InitializeParams(capabilities=capabilities, workspace_folders=folders)
        self.units = self.wait(self.client.initialize_async(params)).capabilities.position_encoding
        self.client.initialized(types.InitializedParams())

    def wait(self, work):
        return self.loop.run_until_complete(asyncio.wait_for(work, 60))

    def open(self, path, text=None):
        """Open a file, or replace its text if it is open. A `|` in the text is the cursor."""
        uri = path if isinstance(path, str) else path.as_uri()
        if uri in self.buffers:
            return self.buffers[uri].type(text)
        self.buffers[uri] = Buffer(self, uri)
        return self.buffers[uri].type(path.read_bytes().decode("utf-8-sig") if text is None else text)

    def until(self, uri, holds):
        """The diagnostics for a URI, once the latest are as wanted."""

        async def watch():
            while True:
                latest = next((each for each in reversed(self.published) if each.uri == uri), None)
                if latest and holds(latest):
                    return list(latest.diagnostics)
                self.news.clear()
                await self.news.wait()

        return self.wait(watch())

    def close_all(self):
        for buffer in list(self.buffers.values()):
            buffer.close()

    def quit(self):
        """The server's exit status, and what it wrote to standard error."""
        self.wait(self.client.shutdown_async(None))
        self.client.exit(None)
        process = self.client._server
        complaints = self.wait(process.stderr.read())
        self.wait(self.client.stop())
        self.loop.close()
        return process.returncode, complaints.decode()


class Buffer:
    def __init__(self, editor, uri):
        self.editor, self.client, self.uri, self.version = editor, editor.client, uri, 0
        self.id = types.TextDocumentIdentifier(uri)
        self.codec, self.size = CODECS[editor.units]

    def type(self, text):
        before = text.partition("|")[0]
        self.cursor = types.Position(
            before.count("\n"), len(before.rpartition("\n")[2].encode(self.codec)) // self.size
        )
        self.text, self.version = text.replace("|", "", 1), self.version + 1
        if self.version == 1:
            item = types.TextDocumentItem(uri=self.uri, language_id="text", version=1, text=self.text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            named = types.VersionedTextDocumentIdentifier(version=self.version, uri=self.uri)
            change = types.TextDocumentContentChangeWholeDocument(self.text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(named, [change]))
        return self

    def saved(self):
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.id))

    def close(self):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id))
        del self.editor.buffers[self.uri]

    @property
    def diagnostics(self):
        return self.editor.until(self.uri, lambda latest: latest.version == self.version)

    @property
    def rules(self):
        return [each.code for each in self.diagnostics]

    def comes_to(self, *rules):
        """Wait for these findings, which something other than an edit to this buffer brings about."""
        self.editor.until(self.uri, lambda latest: [each.code for each in latest.diagnostics] == list(rules))

    def offset(self, position):
        lines = re.split(r"\n|\r(?!\n)", self.text)
        start = lines[position.line].encode(self.codec)[: position.character * self.size].decode(self.codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(start)

    def underlined(self):
        return [self.text[self.offset(each.range.start) : self.offset(each.range.end)] for each in self.diagnostics]

    def with_edits(self, edits):
        text = self.text
        for edit in sorted(edits, key=lambda edit: self.offset(edit.range.start), reverse=True):
            text = text[: self.offset(edit.range.start)] + edit.new_text + text[self.offset(edit.range.end) :]
        return text

    def completions(self):
        found = self.editor.wait(
            self.client.text_document_completion_async(types.CompletionParams(self.id, self.cursor))
        )
        return {item.label: item for item in found.items} if found else {}

    def completed(self, label):
        return self.with_edits([self.completions()[label].text_edit])

    def hover(self):
        found = self.editor.wait(self.client.text_document_hover_async(types.HoverParams(self.id, self.cursor)))
        return found.contents.value if found else ""

    def fixes(self):
        params = types.CodeActionParams(self.id, types.Range(self.cursor, self.cursor), types.CodeActionContext([]))
        return list(self.editor.wait(self.client.text_document_code_action_async(params)) or ())
