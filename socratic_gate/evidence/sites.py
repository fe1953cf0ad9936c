"""The site that publishes a page, as its generator's own files show it, and the file to which a link leads there."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from socratic_gate.errors import TextError
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Snapshot, folders_of, from_folder
from socratic_gate.syntax.data.bare import ordinary
from socratic_gate.syntax.data.formats import FORMATS
from socratic_gate.syntax.markup import dialects

_MARKDOWN = (".md", ".mdx", ".markdown")
# Any other plugin of MkDocs may add pages, or move them.
_MAKES_NO_PAGES = r"(material/)?(search|social|tags|minify|glightbox|mkdocstrings|autorefs|macros|mike|git-[\w-]+)"
# It is given all of a folder's names at once, between slashes, since it is asked for every broken link.
_has_other_settings = re.compile(
    r"/(_(config|quarto)\.ya?ml|hugo\.(toml|ya?ml|json)|(astro|docusaurus)\.config\.\w+|(book|zensical)\.toml"
    r"|\.vuepress)/"
).search


class Site:
    """`root` is the folder of the pages, and `page` the one whose links are followed."""

    dialect: dialects.Dialect
    # What stands in a page for text that the build fills in.
    directive: str
    # Whether its settings hold code or plugins that may add pages, or anchors.
    adds_pages = adds_anchors = False

    def __init__(self, files: Snapshot, root: str, page: str) -> None:
        self.files, self.root, self.page = files, root, page

    def targets(self, path: str) -> Iterator[str]:
        """The files that the site shows at a link's path."""
        return (
            each for each in self._candidates(path) if (found := self.files.followed(each)) and self._is_file(found)
        )

    def may_build(self, path: str) -> bool:
        """Whether the build may put something at a link's path that no file shows."""
        return self.adds_pages

    def _candidates(self, path: str) -> Iterator[str]:
        raise NotImplementedError

    def _is_file(self, path: str) -> bool:
        # To ask for the file itself would have each edit to a page check all that link to it.
        return bool(posixpath.splitext(path)[1] or self.files.file(path))

    def _beside(self, path: str) -> str:
        return _joined(self.root if path.startswith("/") else posixpath.dirname(self.page), path)


class MkDocs(Site):
    directive = r"(?m)^ *(:::|-+8<-+)\s|\{[{%!]"

    def __init__(self, files: Snapshot, config: str, page: str) -> None:
        version = Document.untyped(files, config)
        self.settings = given = files.objects.memo.once((MkDocs, version.cache_key), lambda: _settings(version.text))
        self.home = posixpath.dirname(config)
        super().__init__(files, _joined(self.home, str(given.get("docs_dir", "docs"))), page)
        extensions, runs_code = str(given.get("markdown_extensions")), bool(given.get("hooks") or given.get("INHERIT"))
        has_attributes = runs_code or re.search(r"[.'](attr_list|extra)'", extensions)
        self.dialect = dialects.MKDOCS if has_attributes else dialects.MKDOCS._replace(attributes="")
        if not runs_code and "emoji" not in extensions:
            self.dialect = self.dialect._replace(unspoken="")
        self.adds_pages = runs_code or not all(re.fullmatch(_MAKES_NO_PAGES, each) for each in _names(given, "plugins"))
        self.adds_anchors = runs_code or bool(re.search("'(slugify|separator)'", extensions))

    def may_build(self, path: str) -> bool:
        # The server may have more than this site.
        return self.adds_pages or (path.startswith("/") and "relative_to_docs" not in str(self.settings))

    def _candidates(self, path: str) -> Iterator[str]:
        if path.startswith("/"):
            served_at = re.sub(r"^\w+://[^/]*|/$", "", str(self.settings.get("site_url", "")))
            path = "/" + path.removeprefix(f"{served_at}/")
        if _holds(self.root, beside := self._beside(path)):
            yield beside
        # What names no file is left for the browser, to which a page is a folder.
        folder = posixpath.dirname(self.page)
        if self.settings.get("use_directory_urls", True):
            folder = re.sub(r"(?:(?:^|/)(?:index|README))?\.\w+$", "", self.page)
        address = beside if path.startswith("/") else _joined(folder, path)
        if _holds(self.root, address) and not path.endswith(_MARKDOWN):
            stem = re.sub(r"(/index)?\.html$", "", address)
            yield from (address, f"{stem}.md", _joined(stem, "index.md"), _joined(stem, "README.md"))
            if isinstance(theme := self.settings.get("theme"), dict) and "custom_dir" in theme:
                yield _joined(self.home, str(theme["custom_dir"]), from_folder(self.root, address))


class VitePress(Site):
    dialect = dialects.VITEPRESS
    directive = r"<!--\s*@(include|content)"

    def __init__(self, files: Snapshot, folder: str, page: str) -> None:
        def settings(files: Snapshot) -> str:
            paths = sorted(path for path in files.files([folder]) if from_folder(folder, path).startswith("config"))
            return "\n".join(_script(files, path) for path in paths)

        config = files.worked_out([folder], VitePress, settings)
        super().__init__(files, _joined(posixpath.dirname(folder), *_literals(config, "srcDir")[:1]), page)
        self.adds_pages = bool(re.search(r"\b(rewrites|srcExclude|ignoreDeadLinks|publicDir)\b(?!: *false)", config))
        self.adds_anchors = "slugify" in config

    def may_build(self, path: str) -> bool:
        # A name in brackets stands for any number of pages.
        folders = ["", *folders_of(self._beside(path) + "/")]
        return self.adds_pages or any(name[0] == "[" for each in folders for name in self.files.names_in(each))

    def _candidates(self, path: str) -> Iterator[str]:
        beside = self._beside(path)
        if not path.endswith((".md", "/")):
            yield beside
        if _holds(self.root, beside):
            stem = _joined(beside, "index") if path.endswith("/") else re.sub(r"\.(html|md)$", "", beside)
            public = _joined(self.root, "public", from_folder(self.root, stem))
            yield from (f"{stem}.md", public, f"{public}.html")


class Docusaurus(Site):
    dialect = dialects.DOCUSAURUS
    directive = r"""(?m)^import .*\.mdx?['"]"""

    def __init__(self, files: Snapshot, config: str, page: str) -> None:
        self.home, self.config = posixpath.dirname(config), _script(files, config)
        self.paths = _literals(self.config, "path|routeBasePath|baseUrl")
        named = ["docs", "blog", "src/pages", *_literals(self.config, "path")]
        self.folders = [folder for name in named if (folder := _joined(self.home, name))]
        self.versions = _joined(self.home, "versioned_docs")
        super().__init__(files, self._folder_of(page) or "..", page)
        if not page.endswith(".mdx") and {"md", "detect"} & set(_literals(self.config, "format")):
            self.dialect = self.dialect._replace(is_mdx=False)
        self.adds_anchors = "maintainCase" in self.config
        self.adds_pages = bool(re.search(r"\bplugins\b(?!: *\[\])", self.config))

    def may_build(self, path: str) -> bool:
        if path.endswith(_MARKDOWN):
            # A plugin that writes pages, as from source code, has a folder for them.
            return self.adds_pages and not self.files.exists(posixpath.dirname(self._beside(path)) or self.root)
        # Lists of pages have addresses too, and the settings may put the site anywhere.
        menus = (each for each in self.files.files([self.home, self.root]) if re.search("sidebars|_category_", each))
        is_list = re.search(r"\b(category|tags|blog|search)\b", path) or path.strip("/.") == ""
        return bool(self.adds_pages or is_list) or any("slug" in _script(self.files, each) for each in menus)

    def _candidates(self, path: str) -> Iterator[str]:
        if path.startswith("@site/"):
            yield _joined(self.home, path.removeprefix("@site/"))
        elif path.endswith(_MARKDOWN):
            others = () if path.startswith(("./", "../")) else (_joined(self.root, path), _joined(self.home, path))
            yield from filter(self._folder_of, (self._beside(path), *others))
        else:
            yield _joined(self.home, "static", path) if path.startswith("/") else self._beside(path)
            yield from self._pages_at(path)

    def _pages_at(self, path: str) -> Iterator[str]:
        if not path.startswith("/"):
            own = _address(self.files, self.root, self.page)
            bases = [posixpath.dirname(own), *([own] if "trailingSlash" in self.config else [])]
            addresses = [_joined(base.strip("/"), path) for base in bases]
            yield from (page for each in addresses for page in self._addresses([self.root]).get(each, ()))
            if not addresses[0].startswith(".."):
                return
            path = addresses[0]
        # The settings are a program, so any path that they name may be where a folder of pages is served.
        prefixes = "/".join(["../docs/blog/next", *self.paths]).split("/")
        steps, own_pages = _joined(path).split("/"), _joined(self.home, "src/pages")
        yield from self._addresses([own_pages]).get("/".join(steps), ())
        folders = [*self.folders, self.versions]
        if "routeBasePath" in self.config:
            yield from self._addresses(folders).get("/".join(steps), ())
        for count, step in enumerate(steps, 1):
            if step not in prefixes and not self.files.exists(f"{self.versions}/version-{step}"):
                return
            yield from self._addresses(folders).get("/".join(steps[count:]), ())

    def _addresses(self, folders: list[str]) -> dict[str, list[str]]:
        def pages(files: Snapshot) -> dict[str, list[str]]:
            found: dict[str, list[str]] = {}
            for path in sorted(files.files(folders)):
                if path.endswith((*_MARKDOWN, ".js", ".jsx", ".ts", ".tsx")):
                    found.setdefault(_address(files, self._folder_of(path), path).strip("/"), []).append(path)
            return found

        return self.files.worked_out(folders, Docusaurus, pages)

    def _folder_of(self, path: str) -> str:
        version = _joined(self.versions, from_folder(self.versions, path).partition("/")[0])
        return next((folder for folder in (version, *self.folders) if from_folder(folder, path)), "")


def _address(files: Snapshot, folder: str, path: str) -> str:
    """Of a page of Docusaurus, from where its folder is served. That of a folder's own page ends in a slash."""
    fields = Document.untyped(files, path).header.fields if path.endswith(_MARKDOWN) else {}
    written = posixpath.splitext(from_folder(folder, path))[0].split("/")
    # A number in front only orders the pages, and a post's date becomes folders.
    dated = (re.sub(r"^(\d{4})-(\d\d?)-(\d\d?)-", r"\1/\2/\3/", each) for each in written)
    *above, bare = (re.sub(r"^\d+(?![-_.]\d)\s*[-_.]+\s*(?=[^-_.\s])", "", each) for each in dated)
    if slug := fields.get("slug"):
        return posixpath.join("/", *above, str(slug))
    is_index = written[-1].lower() in ("index", "readme", *map(str.lower, written[-2:-1]))
    return posixpath.join("/", *above, "" if is_index else str(fields.get("id") or bare))


_SETTINGS: dict[str, type[MkDocs | VitePress | Docusaurus]] = {
    "mkdocs.yml": MkDocs,
    "mkdocs.yaml": MkDocs,
    ".vitepress": VitePress,
    **{f"{at}docusaurus.config.{ending}": Docusaurus for at in ("", "website/") for ending in ("js", "ts", "mjs")},
}


def site_of(files: Snapshot, page: str) -> Site | None:
    """The nearest site that has this page. None if it has no generator that is known here."""
    for folder in reversed(["", *folders_of(page)]):
        for name, generator in _SETTINGS.items():
            if files.exists(settings := posixpath.join(folder, name)):
                site = generator(files, settings, page)
                if _holds(site.root, page):
                    return site
    return None


def has_other_generator(files: Snapshot, page: str) -> bool:
    """A name in capitals, such as README, is that of a page for the forge."""
    listings = ("/".join(["", *files.names_in(folder), ""]) for folder in ("", *folders_of(page)))
    is_for_forge = posixpath.splitext(posixpath.basename(page))[0].isupper()
    return page.endswith(".mdx") or (not is_for_forge and any(map(_has_other_settings, listings)))


def _settings(text: str) -> dict[str, object]:
    with suppress(TextError):
        for each in map(ordinary, FORMATS["yaml"](str(text)).values):
            if isinstance(each, dict):
                return each
    # They may say anything, as inherited ones may.
    return {"INHERIT": True}


def _names(settings: dict[str, object], key: str) -> list[str]:
    """MkDocs takes a mapping, or a list in which each item is a name or a mapping."""
    listed = settings.get(key) or []
    items = listed if isinstance(listed, list) else [listed]
    return [str(name) for item in items for name in (item if isinstance(item, dict) else [item])]


def _script(files: Snapshot, path: str) -> str:
    """Without its lines of comment."""
    file = Document.untyped(files, path)
    return files.objects.memo.once((_script, file.cache_key), lambda: re.sub(r"(?m)^[ \t]*(//|/?\*).*", "", file.text))


@lru_cache(maxsize=8)
def _literals(script: str, keys: str) -> list[str]:
    return re.findall(rf"""\b(?:{keys})["']?\s*:\s*["'`]([^"'`\n]*)""", script)


def _joined(*parts: str) -> str:
    """From the repository's root, which is itself empty."""
    path = posixpath.normpath("/".join(parts).lstrip("/"))
    return "" if path == "." else path


def _holds(folder: str, path: str) -> bool:
    return not path.startswith("..") and (path == folder or bool(from_folder(folder, path)))
