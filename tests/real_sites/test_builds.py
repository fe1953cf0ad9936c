"""The real generators find the same links broken as the pack does in `tests/packs/test_sites.py`."""

import os
import re
from pathlib import Path
from posixpath import join, normpath
from subprocess import PIPE, STDOUT, run
from urllib.parse import unquote

import pytest
from planted_sites import DOCUSAURUS, MKDOCS, VITEPRESS


@pytest.fixture
def build(repo):
    if "SITE_GENERATORS_FOLDER" not in os.environ:
        pytest.skip("downloads the site generators: run `python scripts/test_sites.py`")
    tools = Path(os.environ["SITE_GENERATORS_FOLDER"])
    (repo.path / "node_modules").symlink_to(tools / "node_modules")

    def build(files, program, *arguments):
        repo.write(files)
        env = {**os.environ, "NO_COLOR": "1", "NO_UPDATE_NOTIFIER": "1"}
        return run([tools / program, *arguments], cwd=repo.path, env=env, stdout=PIPE, stderr=STDOUT, encoding="utf-8")

    return build


def test_mkdocs(build):
    done = build(MKDOCS.files | MKDOCS.pages(), "python/bin/mkdocs", "build", "--strict")
    assert MKDOCS.names_in("".join(re.findall("WARNING.*", done.stdout))) == MKDOCS.planted(), done.stdout


def test_docusaurus(build):
    files = DOCUSAURUS.files | DOCUSAURUS.pages() | {"website/package.json": "{}"}
    done = build(files, "node_modules/.bin/docusaurus", "build", "--no-minify", "website")
    assert done.returncode == 0, done.stdout
    assert DOCUSAURUS.names_in("".join(re.findall("on source page path.*", done.stdout))) == DOCUSAURUS.planted()


def test_vitepress(build, repo):
    command = "node_modules/.bin/vitepress", "build", "site"
    found = VITEPRESS.names_in(
        "".join(re.findall("dead link.*", build(VITEPRESS.files | VITEPRESS.pages(), *command).stdout))
    )
    # It checks no anchors, so those are sought in the pages that it makes.
    done = build({"site/.vitepress/config.mjs": "export default {srcDir: 'src', ignoreDeadLinks: true}"}, *command)
    assert done.returncode == 0, done.stdout
    built = repo.path / "site/.vitepress/dist"
    for page in built.glob("guide/*.html"):
        for path, anchor in re.findall(r'<a href="([^"#]*)#([^"]+)">this', page.read_text("utf-8")):
            target = built / normpath(join("/guide", path or page.name)).lstrip("/")
            if f'id="{unquote(anchor)}"' not in target.read_text("utf-8"):
                found.add(page.stem)
    assert found == VITEPRESS.planted()
