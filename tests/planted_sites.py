"""Small sites with sound and broken links. Each link has a page of its own, so that a build's complaint names it."""

import re
from typing import NamedTuple

HEADINGS = "# Setup\n\n## cache.size\n\n## 2 Café & `run()`\n\n## Again\n\n## Again\n\n<h2>Raw</h2>\n\n"


class Site(NamedTuple):
    files: dict[str, str]
    # Where the pages go that hold the links.
    folder: str
    sound: list[str]
    broken: list[str]

    def pages(self):
        texts = {"sound": self.sound, "broken": self.broken}
        return {
            f"{self.folder}/{kind}{n}.md": f"# Page\n\n{text}\n" for kind in texts for n, text in enumerate(texts[kind])
        }

    def names_in(self, text):
        return set(re.findall(r"(?:sound|broken)\d+", text))

    def planted(self):
        return {f"broken{n}" for n in range(len(self.broken))}


def links(targets):
    return [f"See [this]({target})." for target in targets.split()]


MKDOCS = Site(
    {
        "mkdocs.yml": "site_name: Shop\ndocs_dir: manual\n"
        "validation: {anchors: warn, unrecognized_links: warn, absolute_links: relative_to_docs}\n"
        "markdown_extensions: [admonition, extra, pymdownx.details, pymdownx.arithmatex, pymdownx.superfences,\n"
        "  pymdownx.emoji, {pymdownx.tabbed: {alternate_style: true}}]\n",
        "NOTES.md": "# Notes\n",
        "manual/index.md": "# Shop\n",
        "manual/logo.png": "png",
        "manual/bare/a.md": "# A\n",
        "manual/setup.md": HEADINGS + "## Own {#Mine}\n\n## Styled { .wide }\n\n## :smile: Glad -- so\n\n"
        "!!! note\n\n    ## Inside\n\n[](){#spot}\n",
    },
    "manual/guide",
    [
        *links("../setup.md /setup.md ../logo.png ../setup.md#cachesize ../setup.md#2-cafe-run ../setup.md#again_1"),
        *links("../setup.md#Mine ../setup.md#styled ../setup.md#inside ../setup.md#spot ../setup.md#glad-so #page"),
        "$$\nL[f](s) = 1\n$$",
        "So $L[f](s)$ and \\(L[g](s)\\).",
        "\\[\nL[f](s)\n\\]",
        "!!! note\n\n    Text.\n\n        a[i](gone.md)",
        "!!! note\n\n    ```\n    [a](gone.md)\n    ```",
        "!!! note\n    Text.\n\nMore.\n\n    a[i](gone.md)",
    ],
    [
        *links("gone.md /gone.md ../../NOTES.md ../bare/ ../Setup.md ../setup.md#again-1 ../setup.md#mine"),
        *links("../setup.md#own ../setup.md#raw ../setup.md#2-café--run #gone"),
        "![a](gone.png)",
        "It costs $5, [or so](gone.md), or $6.",
        '!!! note "Title"\n\n    Read [this](gone.md).',
        '??? tip\n\n    === "Tab"\n\n        Read [this](gone.md).',
        "- Item\n\n    !!! note\n\n        Read [this](gone.md).",
        "Term\n\n:   One.\n\n    Read [this](gone.md).",
        "Note.[^1]\n\n[^1]: One.\n\n    Read [this](gone.md).",
        "<figure markdown>\n![a](gone.png)\n</figure>",
    ],
)

VITEPRESS = Site(
    {
        "site/.vitepress/config.mjs": "export default {\n  // srcDir: 'old',\n  srcDir: './src',\n}\n",
        "site/NOTES.md": "# Notes\n",
        "site/src/index.md": "# Shop\n",
        "site/src/public/logo.png": "png",
        "site/src/api/index.md": "# API\n",
        "site/src/bare/a.md": "# A\n",
        "site/src/setup.md": HEADINGS + '## Own {#Mine}\n\n## New <Badge text="beta" />\n\n## :tada: Glad\n',
    },
    "site/src/guide",
    [
        *links("../setup.md ../setup ../setup.html /setup / /api/ /api/index.md /logo.png /setup#cache-size"),
        *links("/setup#_2-cafe-run /setup#again-1 /setup#Mine /setup#new /setup#glad #page"),
        "::: tip\n```\n[a](gone)\n```\n:::",
    ],
    [
        *links("./gone.md ./gone /gone.html /api /bare/ /setup/ ../../NOTES.md /site/src/setup.md /setup#cachesize"),
        *links("/setup#2-cafe-run /setup#own /setup#mine /setup#raw #gone"),
        "::: tip\nRead [this](./gone).\n:::",
    ],
)

DOCUSAURUS = Site(
    {
        "website/docusaurus.config.js": "export default {\n"
        "  title: 'Shop', url: 'https://shop.example', baseUrl: '/', onBrokenLinks: 'warn',\n"
        "  markdown: {hooks: {onBrokenMarkdownLinks: 'warn'}},\n"
        "  presets: [['classic', {docs: {path: '../docs'}}]],\n}\n",
        "NOTES.md": "# Notes\n",
        "website/src/pages/index.js": "export default () => null\n",
        "website/src/pages/about.md": "# About\n",
        "website/static/logo.png": "png",
        "docs/setup.mdx": HEADINGS + "## Own {#Mine}\n\n## Order {/* #buy */}\n\n<div>\n## Inside\n</div>\n",
        "docs/guide/long-name.md": "---\nid: short\n---\n\n## Paying {/* #pay */}\n",
        "docs/02-api/01-calls.md": "# Calls\n",
        "docs/02-api/index.md": "# API\n",
        "docs/02-api/moved.md": "---\nslug: /elsewhere\n---\n\n# Moved\n",
    },
    "docs/guide",
    [
        *links("../setup.mdx setup.mdx /setup.mdx ../setup /docs/setup short ./short#pay long-name.md /docs/api/calls"),
        *links("/docs/api/ ../02-api/01-calls.md /docs/elsewhere /about / /logo.png ../setup.mdx#cachesize"),
        *links("../setup#2-café--run ../setup#again-1 ../setup#Mine ../setup#buy ../setup#inside"),
        "{/*\n\n[a](gone.md)\n\n*/}",
        "<!--\n\n[a](gone.md)\n\n-->",
        "export const call = (all) => all[0](1)",
    ],
    [
        *links("gone.md ./setup.mdx gone long-name /setup /docs/gone /docs/02-api/01-calls /docs/api/moved"),
        *links("../../NOTES.md ../setup#own ../setup#order ../setup#mine ../setup#raw short#paying #gone"),
        "<div>\nRead [this](gone.md).\n</div>",
        "<div style={{margin: 0}}>\n\n    Read [this](gone.md).\n\n</div>",
        ":::note\nRead [this](gone.md).\n:::",
    ],
)
