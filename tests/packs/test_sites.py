"""The links pack on the sites of generators. `tests/real_sites` holds the generators to the same planted faults."""

import pytest
from planted_sites import DOCUSAURUS, MKDOCS, VITEPRESS
from repos import POLICY

PLAIN = {"mkdocs.yml": "site_name: Shop\n"}
PLUGINS = {"mkdocs.yml": "site_name: Shop\nplugins: [search, {gen-files: {scripts: [a.py]}}]\nhooks: [b.py]\n"}
BY_ID = {"www/docusaurus.config.js": "export default {}\n"}


def outcomes(repo):
    return sorted((each["rule"], each["path"], each["outcome"], each["severity"]) for each in repo.check()["findings"])


def severities(repo):
    return [severity for *_, severity in outcomes(repo)]


@pytest.mark.parametrize("site", [MKDOCS, VITEPRESS, DOCUSAURUS], ids=["mkdocs", "vitepress", "docusaurus"])
def test_just_the_planted_faults_block(repo, site):
    repo.policy("use: [links]", site.files)
    repo.stage(site.pages())
    found = outcomes(repo)
    assert site.names_in(" ".join(path for _, path, *_ in found)) == site.planted()
    assert [each for each in found if each[2:] != ("fail", "block")] == []


@pytest.mark.parametrize(
    ("settings", "folder", "advised"),
    [
        (PLUGINS, "docs", ["target"]),
        ({"mkdocs.yml": "site_name: [\n"}, "docs", ["target"]),
        ({"docs/.vitepress/config/shared.ts": "export default {rewrites: {}, slugify}"}, "docs", ["target"]),
        ({"site/astro.config.mjs": ""}, "site/docs", ["anchor", "target"]),
    ],
)
def test_what_a_build_may_make_blocks_only_if_the_change_took_it_away(repo, settings, folder, advised):
    old = "[a](b.md#one) [c](c.md)\n"
    repo.policy("use: [links]", settings | {f"{folder}/a.md": old, f"{folder}/b.md": "# One\n", f"{folder}/c.md": "c"})
    repo.stage({f"{folder}/new.md": "[a](api/orders) [b](b.md#made)\n"})
    assert [(rule, severity) for rule, *_, severity in outcomes(repo)] == [
        (f"links.{each}", "advise") for each in advised
    ]
    repo.stage({f"{folder}/new.md": None, f"{folder}/b.md": "# Two\n", f"{folder}/c.md": None})
    assert severities(repo) == ["block", "block"]


def test_a_page_that_the_build_fills_in_may_have_any_anchor(repo):
    repo.policy("use: [links]", PLAIN | {"docs/api.md": "::: shop.Cart\n", "docs/how.md": "```\n::: shop.Cart\n```\n"})
    repo.stage({"docs/a.md": "[a](api.md#shop.Cart)", "docs/b.md": "[a](how.md#shop.Cart)"})
    assert outcomes(repo) == [("links.anchor", "docs/b.md", "fail", "block")]


def test_a_page_outside_the_site_is_read_as_on_github(repo):
    repo.policy("use: [links]", PLAIN | {"docs/a.md": "## A & b\n"})
    repo.stage({"README.md": "[a](docs/a.md#a--b) [b](docs)", "NOTES.md": "[a](docs/a.md#a-b)"})
    assert outcomes(repo) == [("links.anchor", "NOTES.md", "fail", "block")]


def test_a_file_that_the_site_leaves_out_is_named(repo):
    repo.policy("use: [links]", PLAIN | {"NOTES.md": "Notes"})
    repo.stage({"docs/a.md": "[a](../NOTES.md)"})
    assert "link to a page of the site, or give the whole address of NOTES.md" in repo.gate("check").output


def test_the_settings_add_to_what_a_site_shows(repo):
    repo.policy("use: [{links: {root: assets, suffixes: [.txt]}}]", PLAIN | {"assets/b.txt": "b", "docs/c.md": "c"})
    repo.stage({"docs/a.md": "[a](/b) [b](/b.txt) [c](../c/)", "docs/d.md": "[a](/gone)"})
    assert outcomes(repo) == [("links.target", "docs/d.md", "fail", "block")]


@pytest.mark.parametrize(
    ("files", "change"),
    [
        (
            BY_ID | {"www/docs/a.md": "[a](/docs/pay)", "www/docs/far/b.md": "---\nslug: /pay\n---\n"},
            {"www/docs/far/b.md": "---\nslug: /buy\n---\n"},
        ),
        ({"docs/a.md": "[a](../NOTES.md)", "NOTES.md": "Notes"}, PLAIN),
        (
            {".vitepress/config.js": "export default {srcDir: 'a/b'}", "a/b/c.md": "[a](/d)", "a/b/d.md": "d"},
            {".vitepress/config.js": "export default {srcDir: 'a'}"},
        ),
    ],
    ids=["slug", "new generator", "folder of pages"],
)
def test_an_untouched_page_is_checked_when_its_site_changes(repo, files, change):
    repo.policy("use: [links]", files)
    repo.stage({"app.py": "x = 1\n"})
    assert outcomes(repo) == []
    repo.stage(change)
    assert severities(repo) == ["block"]


@pytest.mark.parametrize(
    ("path", "text", "blocks"),
    [
        ("a.md", "---\ntitle: A\n---\n[a](/public/a.png) [b](#why,-then)\n", False),
        ("a.md", "---\ntitle: A\n---\n[b](#why-then)\n", True),
        ("a.md", "[a](/public/a.png)\n", True),
        ("adr/template.md", "[a](0000-name.md)\n", False),
        ("tests/broken/a.md", "[a](gone.md)\n", False),
        ("tests/README.md", "[a](gone.md)\n", True),
    ],
)
def test_a_link_that_may_be_meant_as_it_is_only_advises(repo, path, text, blocks):
    repo.commit({POLICY: "use: [links]"})
    repo.stage({path: text})
    assert {finding["blocking"] for finding in repo.check()["findings"]} == {blocks}
