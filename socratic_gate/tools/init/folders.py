"""Finds the folders whose files are documents of one type."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple, NotRequired, TypedDict

from socratic_gate.evidence.documents.library import Progress
from socratic_gate.evidence.git.objects import Entry, folders_of
from socratic_gate.evidence.git.repository import Git
from socratic_gate.policy.model import SUBJECTS
from socratic_gate.syntax.decoding import decode
from socratic_gate.syntax.formats import FORMATS, is_all_prose, read_header
from socratic_gate.syntax.formats.header import Header
from socratic_gate.syntax.globs import compile_globs
from socratic_gate.tools.init.survey import MANIFEST, Survey, glob_for

_PROSE = (".md", ".markdown", ".mdx", ".qmd", ".rst", ".txt", ".adoc", ".vsm")
_DATA = tuple(suffix for each in FORMATS.values() for suffix in each.suffixes if suffix not in _PROSE)
# Configuration is data too, so data files are documents only if they look like records.
_RECORD_KEYS = {"id", "status", "state"}
_MANIFEST_KEYS = {"apiversion", "$schema", "dependencies", "main"}
_SAMPLE = 20
_HEAD_LENGTH = 1500
_BOILERPLATE = re.compile(r"(?i)readme|_?index|toc|contents|summary|license|changelog|contributing")
# A file or folder to copy from. "0012-template-strings" is a document, and so is "pod-template/".
_TEMPLATE = re.compile(
    r"(?i)_?templates?|archetypes|([a-z]{2,8}[-_])?(n{3,}|x{3,}|y{4})([-_].*)?|([a-z]{2,8}[-_])?0+[-_](.*[-_])?template"
)
_TEMPLATE_FILE = re.compile(r"(?i)(adr|[a-z]{1,3}p|rf[cd]|decision|proposal|post)[-_]template([-_].*)?")
# The number that starts a name. A date is none, and nor is a version.
_NUMBERED = re.compile(r"(?!\d{4}-\d\d-|\d{8}|[vV]\d)(?:[A-Za-z]+[-_]?)?(\d+)(?:[-_ ].*)?")
_MOST_EXCEPTIONS = 10
_MOST_TEMPLATES = 50


class Folder(NamedTuple):
    path: str
    is_deep: bool
    headers: dict[str, Header]


class FieldSpec(TypedDict, total=False):
    required: bool
    type: str
    date_format: str
    extract: str
    from_path: str
    ignore_case: bool
    one_of: list[str]
    refers_to: str
    list: bool


class LifecycleSpec(TypedDict):
    field: str
    start: NotRequired[list[str]]
    moves: NotRequired[dict[str, list[str]]]
    frozen: NotRequired[list[str]]


class TypeSpec(TypedDict):
    paths: list[str]
    format: NotRequired[str]
    when: NotRequired[str]
    existing: NotRequired[str]
    id: NotRequired[str]
    lifecycle: NotRequired[LifecycleSpec]


class DraftType:
    """A document type in the making. `spec` is what the policy will say of it."""

    def __init__(self, name: str, paths: list[str], headers: dict[str, Header], total: int) -> None:
        self.name = name
        self.headers = headers
        # With the files that the globs take in though they have no header.
        self.total = total
        # Files that only stand in for a document. They have an id and a state, and say nothing about other fields.
        self.stubs: set[str] = set()
        self.fields: dict[str, FieldSpec] = {}
        self.spec: TypeSpec = {"paths": paths}
        formats = {header.format for header in headers.values()}
        if len(formats) == 1:
            self.spec["format"] = formats.pop()
        # A comment for a key of `spec`.
        self.remarks: dict[str, str] = {}

    def declared_fields(self) -> dict[str, FieldSpec]:
        return {name: spec for name, spec in self.fields.items() if spec}


def headers_of(
    git: Git, files: Iterable[tuple[str, Entry]], format: str | None = None, progress: Progress | None = None
) -> list[Header | None]:
    wanted = list(files)
    headers: list[Header | None] = []
    for (path, _), content in zip(wanted, git.objects([entry[1] for _, entry in wanted]), strict=True):
        if progress:
            progress("Reading documents", len(headers), len(wanted))
        headers.append(read_header(path, _head(path, decode(content)), format) if isinstance(content, bytes) else None)
    return headers


def _head(path: str, text: str) -> str:
    """Fields in the prose stand at the top, but for a status. The rest of a long page is slow to parse."""
    if not is_all_prose(path, text):
        return text
    statuses = [found.end() for found in re.finditer(r"(?im)^\W*status\b", text)]
    end = text.find("\n\n", max(statuses, default=0) + _HEAD_LENGTH)
    return text if end < 0 else text[: end + 1]


def find_types(survey: Survey, progress: Progress | None) -> list[DraftType]:
    git, files = survey.git, survey.files
    plain = [path for path in survey.own if files[path][0].startswith("100") and not _is_template(path)]

    def read(paths: list[str]) -> dict[str, Header]:
        headers = headers_of(git, [(path, files[path]) for path in paths], progress=progress)
        # What can be salvaged from a broken header is no example to follow.
        return {
            path: each for path, each in zip(paths, headers, strict=True) if each and each.fields and not each.error
        }

    folders = [
        Folder(posixpath.commonpath(paths), True, read(paths))
        for paths in _records(survey, plain, lambda path: (path.partition("/")[0], posixpath.basename(path)))
    ]
    # The rest of such a document's folder belongs to it.
    taken = {posixpath.dirname(path) for folder in folders for path in folder.headers} - {each.path for each in folders}
    plain = [path for path in plain if taken.isdisjoint(folders_of(path))]
    packages = {posixpath.dirname(path) for path in plain if MANIFEST.fullmatch(posixpath.basename(path))}
    plain = [path for path in plain if not (_is_boilerplate(path) and posixpath.dirname(path) in packages)]
    records = [path for paths in _records(survey, plain, posixpath.dirname) for path in paths]
    folders += _collections(read([path for path in plain if path.endswith(_PROSE)] + records))
    doctypes: list[DraftType] = []
    for folder in sorted(folders, key=lambda folder: (-len(folder.headers), folder.path)):
        has_own_folders = _has_own_folders(folder.headers)
        own = dict(folder.headers) if has_own_folders else _without_boilerplate(folder)
        if not _are_alike(own):
            continue
        if folder.is_deep and not has_own_folders:
            # An index alone does not make the folders beside its documents theirs.
            folder = folder._replace(path=posixpath.commonpath([posixpath.dirname(path) for path in own]))
        under = [path for path in files if path.startswith(posixpath.join(folder.path, ""))]
        globs = _globs(folder, own, under, has_own_folders)
        globs += _exceptions(survey, folder, globs, under)
        total = sum(map(compile_globs(tuple(globs)).match, under))
        # Old records may be in an older form. Where many pages have no header, the next one needs none.
        is_usual = 2 * len(own) >= total if "status" in _shared_keys(own.values()) else 4 * len(own) >= 3 * total
        if total and is_usual:
            doctypes.append(DraftType(_name(folder.path, own, {each.name for each in doctypes}), globs, own, total))
    return doctypes


def _without_boilerplate(folder: Folder) -> dict[str, Header]:
    """An `index` that is alone in its folder is a page with its pictures, and no list of other pages."""
    held = Counter(above for path in folder.headers for above in folders_of(path))
    return {
        path: header
        for path, header in folder.headers.items()
        if not _is_boilerplate(path) or (_stem(path) == "index" and held[posixpath.dirname(path)] == 1)
    }


def _are_alike(headers: Mapping[str, Header]) -> bool:
    shared = _shared_keys(headers.values())
    if "status" in shared or (len(headers) >= 2 and len(shared) >= 2):
        return True
    # One line with a colon under a title is as likely to be a sentence.
    is_prose = any(header.format == "inline" for header in headers.values())
    return len(headers) >= 3 and len(_shared_keys(headers.values(), 0.5)) > (1 if is_prose else 0)


def read_templates(survey: Survey) -> list[Header]:
    paths = [path for path in survey.own if path.endswith(_PROSE + _DATA) and _is_template(path)]
    paths.sort(key=lambda path: (path.count("/"), path))
    return list(filter(None, headers_of(survey.git, [(path, survey.files[path]) for path in paths[:_MOST_TEMPLATES]])))


def passed_over(survey: Survey, doctypes: list[DraftType]) -> Iterator[str]:
    """Folders of numbered files that a reader would expect to see among the types."""
    governed = [compile_globs(tuple(doctype.spec["paths"])).match for doctype in doctypes]
    numbered = (path for path in survey.own if path.endswith(_PROSE) and len(number_in(_stem(path)) or "") >= 3)
    counts = Counter(posixpath.dirname(path) for path in numbered if not any(match(path) for match in governed))
    for folder, count in counts.most_common(3):
        if count >= 3:
            yield f"a header that the {count:,} numbered files in {folder or '.'}/ share"


def _records(survey: Survey, paths: list[str], group_of: Callable[[str], Hashable]) -> Iterator[list[str]]:
    """The groups of data files that look like records."""
    groups = defaultdict(list)
    for path in paths:
        if path.endswith(_DATA) and "/" in path:
            groups[group_of(path)].append(path)
    for group in groups.values():
        if len(group) >= 3:
            sample = [(path, survey.files[path]) for path in group[:: len(group) // _SAMPLE + 1]]
            shared = _shared_keys(header for header in headers_of(survey.git, sample) if header and not header.error)
            if shared & _RECORD_KEYS and len(shared) >= 2 and not shared & _MANIFEST_KEYS:
                yield group


def _has_own_folders(paths: Collection[str]) -> bool:
    """Where each document has a folder of its own, most have one name, or are called README or index."""
    names = Counter("" if _is_boilerplate(path) else posixpath.basename(path) for path in paths)
    return max(names.values(), default=0) > max(len(paths) / 2, 1)


def own_names(paths: Collection[str]) -> dict[str, str]:
    """What each document is called: by its file, or by the folder that it has to itself."""
    if _has_own_folders(paths):
        return {path: posixpath.basename(posixpath.dirname(path)) for path in paths}
    return {path: _stem(path) for path in paths}


def number_in(name: str) -> str | None:
    found = _NUMBERED.fullmatch(name)
    return found[1] if found else None


def _is_template(path: str) -> bool:
    return _template_in(path) is not None


def _template_in(path: str) -> str | None:
    """A glob for the template that this file is, or is part of."""
    for folder in folders_of(path):
        if _TEMPLATE.fullmatch(posixpath.basename(folder)):
            return f"{glob_for(folder)}/**"
    stem = _stem(path)
    return glob_for(path) if _TEMPLATE.fullmatch(stem) or _TEMPLATE_FILE.fullmatch(stem) else None


def _exceptions(survey: Survey, folder: Folder, globs: list[str], under: list[str]) -> list[str]:
    """Globs that take out the templates, the indexes and what is not the team's own."""
    others = [path for path in filter(compile_globs(tuple(globs)).match, under) if path not in folder.headers]
    found = {glob for path in others if (glob := _template_in(path))}
    others = [path for path in others if not _is_template(path)]
    holders = {above for path in folder.headers for above in folders_of(posixpath.dirname(path))}
    indexes = [path for path in others if _is_boilerplate(path) and posixpath.dirname(path) in holders]
    found.update(map(glob_for, indexes))
    borrowed = list(filter(survey.is_borrowed, others))
    if len(borrowed) > _MOST_EXCEPTIONS:
        return [f"!{glob}" for glob in (*sorted(found), *survey.borrowed) if not glob.startswith("!")]
    return [f"!{glob}" for glob in sorted(found.union(map(glob_for, borrowed)))]


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _is_boilerplate(path: str) -> bool:
    return bool(_BOILERPLATE.fullmatch(_stem(path)))


def _shared_keys(headers: Iterable[Header], share: float = 0.75) -> set[str]:
    keys = [header.fields.keys() - (set(header.prose) - {"status"}) for header in headers]
    counts = Counter(key for each in keys for key in each)
    return {key for key, count in counts.items() if count >= share * len(keys)}


def _collections(headers: Mapping[str, Header]) -> list[Folder]:
    """Each folder's documents, joined with those of its neighbours where they are one collection."""
    own: dict[str, dict[str, Header]] = defaultdict(dict)
    for path, header in headers.items():
        own[posixpath.dirname(path)][path] = header
    within: dict[str, list[Folder]] = defaultdict(list)
    for path, held in own.items():
        within[path].append(Folder(path, False, held))
    for depth in range(max((path.count("/") for path in own), default=0), -1, -1):
        for path in [path for path in within if path and path.count("/") == depth]:
            parts = within.pop(path)
            whole = {name: header for part in parts for name, header in part.headers.items()}
            is_one = len(parts) > 1 and _belong_together(path, parts, whole)
            within[posixpath.dirname(path)] += [Folder(path, True, whole)] if is_one else parts
    return within[""]


def _belong_together(path: str, parts: list[Folder], whole: Mapping[str, Header]) -> bool:
    # The folder's own index says nothing about what lies below it.
    parts = [part for part in parts if part.path != path or not all(map(_is_boilerplate, part.headers))]
    large = [part for part in parts if len(part.headers) > 1]
    singles = [header for part in parts if len(part.headers) == 1 for header in part.headers.values()]
    shared, common = _shared_keys(whole.values()), _shared_keys(whole.values(), 0.4)
    if not shared or (singles and not shared <= _shared_keys(singles)):
        return False
    groups = [part.headers.values() for part in large]
    if not all(shared <= _shared_keys(group, 0.5) and _shared_keys(group) <= common for group in groups):
        return False
    if large and all(re.fullmatch(r"[\d/_-]+", part.path[len(path) + 1 :]) for part in large):
        return True
    # Two folders that each count from 1 are two collections, however alike.
    numbers = [
        number
        for part in large
        for number in {first for name in part.headers for first in re.findall(r"\d[\d-]*", _stem(name))[:1]}
    ]
    if len(set(numbers)) < 0.9 * len(numbers):
        return False
    if not numbers and "status" not in shared and all(header.format == "front-matter" for header in whole.values()):
        # The sections of a site.
        return True
    return len(singles) >= len(whole) / 2 or len(parts) >= 4 or any(part.path == path for part in large)


def _globs(folder: Folder, own: Mapping[str, Header], under: list[str], has_own_folders: bool) -> list[str]:
    suffixes = sorted({posixpath.splitext(path)[1][1:] for path in own})
    suffix = suffixes[0] if len(suffixes) == 1 else "{" + ",".join(suffixes) + "}"
    base = posixpath.join(glob_for(folder.path), "**/" if folder.is_deep else "")
    others = [
        path
        for path in under
        if path not in own
        and path.rpartition(".")[2] in suffixes
        and (folder.is_deep or posixpath.dirname(path) == folder.path)
    ]
    stems = {_stem(path) for path in own}
    if has_own_folders and len(stems) == 1:
        return [f"{base}{stems.pop()}.{suffix}"]
    prefix = _prefix(own) if others or not folder.path else ""
    boilerplate = {posixpath.basename(path) for path in others if _is_boilerplate(path)}
    boilerplate -= set(map(posixpath.basename, own))
    boilerplate |= {"README.md"} if "md" in suffixes and not has_own_folders else set()
    if not prefix and folder.path == "" and all(_stem(path)[0].isdecimal() for path in own):
        return [f"{base}[0-9]*.{suffix}"]
    return [f"{base}{prefix}*.{suffix}", *(f"!{base}{name}" for name in sorted(boilerplate) if name.startswith(prefix))]


def _prefix(paths: Iterable[str]) -> str:
    """What stands before the number in each name, as in rfc-0001."""
    prefixes = {found[1] if (found := re.match(r"([A-Za-z]+[-_]?)\d", _stem(path))) else "" for path in paths}
    return prefixes.pop() if len(prefixes) == 1 else ""


def _name(folder: str, paths: Iterable[str], taken: set[str]) -> str:
    word = re.sub(r"[^a-z0-9]+", "-", (posixpath.basename(folder) or _prefix(paths)).lower()).strip("-")
    # Many projects follow Rust in keeping their RFCs in text/.
    word = "rfc" if word == "text" else word
    word = re.sub(r"(?<=...)ies$", "y", word)
    word = word if word.endswith(("ss", "us", "news")) else word.removesuffix("s")
    word = word if word[:1].isalpha() else "document"
    names = (word if n == 1 else f"{word}{n}" for n in range(1, len(taken) + 3))
    return next(name for name in names if name not in taken and name not in SUBJECTS)
