"""A state of a generated repository, as the model's rules read it. Its files are a dict of each path's text."""

import re
from functools import cache, cached_property
from posixpath import basename, splitext
from typing import NamedTuple

TYPE_PATHS = {"task": "tasks/*.md", "person": "people/*.yaml", "review": "reviews/*.yaml"}
INTEGER_FIELDS = {"id", "owner", "parent", "boss"}


class Fault(NamedTuple):
    """Two faults with different `values` are different. Whether `context` also parts them is left to the gate."""

    values: tuple
    context: tuple = ()
    is_unknown: bool = False
    # For an unknown: the (path, topic) whose own finding would explain it.
    echoes: tuple | None = None
    # For a failure: the topic that it reports on its file.
    reports: object = None


class Unknown(Exception):
    def __init__(self, values, context=(), echoes=None):
        self.fault = Fault(values, context, is_unknown=True, echoes=echoes)


@cache
def is_in(path, glob):
    return path is not None and re.fullmatch(glob.replace(".", r"\.").replace("*", "[^/]*"), path) is not None


class File:
    """`text` is None for a deleted file."""

    def __init__(self, state, path, text):
        self.state = state
        self.path = path
        self.text = text
        self.name = basename(path)
        self.stem = splitext(self.name)[0]

    @cached_property
    def fields(self):
        return dict(re.findall(r"(?m)^(\w+): (.+)$", self.text or ""))

    @property
    def body(self):
        return self.text.split("---\n")[2]

    @property
    def id(self):
        written = self.fields.get("id", "")
        return int(written) if written.isdigit() else None

    @property
    def needs(self):
        return [int(item) for item in re.findall(r"\d+", self.fields.get("needs", ""))]

    def __getitem__(self, name):
        if name not in self.fields:
            raise Unknown(("absent", name), (self.path,), (self.path, name))
        if name in INTEGER_FIELDS and not self.fields[name].isdigit():
            raise Unknown(("malformed", name), (self.path, self.fields[name]), (self.path, name))
        return int(self.fields[name]) if name in INTEGER_FIELDS else self.fields[name]

    def values(self, name):
        """The field as a list, which is empty if the field is absent."""
        return self.needs if name == "needs" else [self[name]] if name in self.fields else []

    def lookup(self, type_name, wanted):
        found = self.state.with_id(type_name, int(wanted))
        if not found:
            raise Unknown(("no such", type_name, int(wanted)), (), (self.path, (type_name, int(wanted))))
        if len(found) > 1:
            raise Unknown(("several", type_name, int(wanted)), tuple(each.path for each in found))
        return found[0]


class State:
    def __init__(self, texts):
        self.files = {path: File(self, path, text) for path, text in sorted(texts.items())}
        self.documents = {
            name: [file for file in self.files.values() if is_in(file.path, glob)] for name, glob in TYPE_PATHS.items()
        }

    def with_id(self, type_name, wanted):
        return self._by_id.get((type_name, wanted), [])

    @cached_property
    def _by_id(self):
        found = {}
        for name, documents in self.documents.items():
            for document in documents:
                found.setdefault((name, document.id), []).append(document)
        return found

    def where(self, type_name, name, wanted):
        return [document for document in self.documents[type_name] if wanted in document.values(name)]

    def follow(self, type_name, start, name):
        reached, waiting = [], list(self.with_id(type_name, start))
        while waiting:
            for wanted in waiting.pop(0).values(name):
                new = [document for document in self.with_id(type_name, wanted) if document not in reached]
                reached += new
                waiting += new
        return reached
