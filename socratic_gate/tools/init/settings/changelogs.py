"""Where towncrier and changesets keep their fragments, and which changes need one."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase

from socratic_gate.tools.init.draft import DraftPolicy, PackSettings, PackUse
from socratic_gate.tools.init.packs import default_of
from socratic_gate.tools.init.settings.workspaces import Monorepo, npm_packages
from socratic_gate.tools.init.survey import Survey, at, data_in, glob_for, mapping, texts

_CHANGESETS = ".changeset/config.json"


def carry_towncrier(survey: Survey, draft: DraftPolicy) -> bool:
    for source in ("towncrier.toml", "pyproject.toml"):
        if isinstance(table := at(data_in(survey, source), "tool", "towncrier"), dict):
            break
    else:
        return False
    given = {key: value for key, value in mapping(table).items() if isinstance(value, str) and value}
    beside_the_code = posixpath.join(given.get("package_dir", "."), given.get("package", ""), "newsfragments")
    folder = _glob(given.get("directory", beside_the_code))
    # A release moves the fragments into the news file, and needs no fragment itself.
    logs = [f"{folder}/**", f"!{folder}/**/{{.*,README*}}", _glob(given.get("filename", "NEWS.rst"))]
    if "template" in given and ":" not in given["template"]:
        logs.append(f"!{_glob(given['template'])}")
    settings: PackSettings = {"changelog": logs, "paths": [*default_of("changelog", "paths"), f"!{folder}/**"]}
    _use(draft, PackUse("changelog", f"a change to the product adds a towncrier fragment to {folder}/", settings))
    draft.carried_over.append(f"{source}: towncrier's fragments in {folder}/")
    return True


def carry_changesets(survey: Survey, workspaces: list[Monorepo], draft: DraftPolicy) -> bool:
    if _CHANGESETS not in survey.files:
        return False
    config = data_in(survey, _CHANGESETS)
    # From release 3, Changesets passes over private packages unless it is told otherwise.
    tool = at(data_in(survey, "package.json"), "devDependencies", "@changesets/cli")
    private = config.get("privatePackages", bool(re.match(r"\W*[12]\b", str(tool))))
    skips_private = private is not True and at(private, "version") is not True
    packages = list(npm_packages(survey, workspaces))
    unreleased = [
        folder
        for folder, manifest in packages
        if (skips_private and manifest.get("private") is True)
        or any(fnmatchcase(str(manifest.get("name")), pattern) for pattern in texts(config.get("ignore")))
    ]
    settings: PackSettings = {"changelog": [".changeset/*.md", "!.changeset/README.md", "**/CHANGELOG.md"]}
    if homes := sorted({_home(folder, [each for each, _ in packages]) for folder, _ in packages}):
        exceptions = [glob for glob in default_of("changelog", "paths") if glob.startswith("!**/")]
        settings["paths"] = [*homes, *(f"!{glob_for(folder)}/**" for folder in unreleased), *exceptions]
    _use(draft, PackUse("changelog", "a change to a package adds a changeset", settings))
    draft.carried_over.append(f"{_CHANGESETS}: a changeset for each change to a package that is released")
    if "changedFilePatterns" in config:
        draft.not_carried_over.append(f"{_CHANGESETS}: changedFilePatterns; set the changelog pack's `paths` instead")
    return True


def _home(folder: str, members: list[str]) -> str:
    """A glob for a package, which takes in the packages that will be put beside it."""
    parent = posixpath.dirname(folder)
    has_neighbours = sum(posixpath.dirname(other) == parent for other in members) > 1
    return f"{glob_for(parent)}/*/**" if parent and has_neighbours else f"{glob_for(folder)}/**"


def _glob(path: str) -> str:
    return glob_for(posixpath.normpath(path).lstrip("/"))


def _use(draft: DraftPolicy, use: PackUse) -> None:
    """A repository with both tools takes either's fragments, for any change."""
    if other := draft.use_of(use.pack):
        draft.uses.remove(other)
        logs = [glob for each in (other, use) for glob in texts(each.settings["changelog"])]
        use = PackUse(use.pack, "a change to the product adds a fragment or a changeset", {"changelog": logs})
    draft.uses.append(use)
