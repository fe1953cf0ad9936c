"""The functions that read a page as its publisher does."""

from __future__ import annotations

import posixpath
import re

from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.page_parts import Link
from socratic_gate.evidence.plain import misfit
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.sites import Site, has_other_generator, site_of
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function
from socratic_gate.language.values import as_file
from socratic_gate.reads import Reads, file_facts
from socratic_gate.syntax.markup.dialects import GITHUB, MDX

_SITE = file_facts("path") | Reads(paths=True, any_file=True)


def _site(scope: Scope) -> Site | None:
    """It is sought once for each subject, so that each subject asks for the files that show it."""
    return scope.once(Site, lambda: site_of(scope.change.head, scope.file.path))


@function(
    "published(page: any) -> file",
    "A file, with the links and anchors that the subject's [publisher](packs.md#sites) finds in it.",
    reads=_SITE,
    only="file",
    passes_on=True,
    wording=Wording(noun="{0}", owner="{0}"),
)
def _published(scope: Scope, given: object) -> File:
    page, site = as_file(given), _site(scope)
    return page.read_as(site.dialect if site else MDX if page.path.lower().endswith(".mdx") else GITHUB)


@function(
    "site_path(path: text) -> text",
    "The file that the subject's site shows at a link's path, after a `/`. Absent if there is none, or no site.",
    reads=_SITE,
    only="file",
    gives_paths=True,
    wording=Wording(noun="page or file of the site at {values[0]}", general_noun="what the site shows at {0}"),
)
def _site_path(scope: Scope, path: str) -> str:
    site = _site(scope)
    if site and (found := next(site.targets(path), None) if path else site.page):
        return f"/{found}"
    raise Unknown("absent", f"no site shows anything at {path}")


@function(
    "may_be_built(link: any, page?: any) -> boolean",
    "Whether a site's build may make a link's target, or its anchor in `page`. False if that was there before.",
    reads=_SITE,
    only="file",
    wording=Wording(says=("no build makes {0}", "the site's build may make {0}")),
)
def _may_be_built(scope: Scope, link: object, page: object = None) -> bool:
    if not isinstance(link, Link):
        raise misfit(link, "a link")
    own, path, before = scope.file.path, link.target_path, scope.change.base
    site = _site(scope)
    # A title in front matter is for some site, and so is an address or an anchor of a form that GitHub never gives.
    has_title = re.match(r"---\n(?:(?!---).*\n)*?title:", scope.file.text) is not None
    if not isinstance(page, File):
        names_a_file = not path.startswith("/") and posixpath.splitext(path)[1] not in ("", ".html")
        may_be = site.may_build(path) if site else not names_a_file and has_other_generator(scope.change.head, own)
        may_be = may_be or (site is None and has_title and path.startswith("/"))
        return may_be and not _led_somewhere(before, scope.file.delta.old_path, path)
    if entry := before.file(page.path):
        old = _published(scope, File.unchanged(page.library, page.path, entry)).fragments
        if (link.anchor if site else link.anchor.lower()) in old:
            return False
    if site is None:
        return has_other_generator(scope.change.head, own) or (has_title and bool(re.search(r"[^\w-]", link.anchor)))
    text = re.sub(r"(?ms)^ *(```+).*?^ *\1|`[^`\n]+`", "", page.text)
    # A partial is shown inside other pages, and an address may be that of several versions.
    is_one_page = not page.name.startswith("_") and len(set(site.targets(path) if path else ())) < 2
    return site.adds_anchors or not is_one_page or bool(re.search(site.directive, text))


def _led_somewhere(files: Snapshot, page: str, path: str) -> bool:
    site = site_of(files, page)
    return any(site.targets(path)) if site else bool(files.followed(posixpath.join(posixpath.dirname(page), path)))
