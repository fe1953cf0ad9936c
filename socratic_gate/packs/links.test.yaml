- name: files, folders, images and the root
  before: &site
    docs/guide.md: "# Guide\n\n## Set up\n\n## Set up\n\n## `run()` & stop!\n\n<a name=\"Old\"></a>\n\n## Own {#custom}\n"
    docs/my notes.md: "# Café\n"
    docs/api/README.md: "# API\n"
    logo.png: png
    app.py: "one\ntwo\nthree\n"
  after:
    docs/a.md: |
      [a](guide.md) [b](./api) [c](api/) ![d](../logo.png?raw=true) [e](/app.py) [f](..) [g](/) [h]()
      [i](my%20notes.md) [j](<my notes.md>) [k][ref] <img src="../logo.png" srcset="/logo.png 1x, ../logo.png 2x">

      [ref]: guide.md "Title"
  expect: &sound {links.target: pass, links.anchor: pass, links.line: pass}
- name: anchors as GitHub makes them
  before: *site
  after:
    docs/a.md: |
      # Here
      [a](guide.md#set-up) [b](guide.md#set-up-1) [c](guide.md#run--stop) [d](guide.md#Old) [e](guide.md#custom)
      [f](#here) [g](#Here) [h](#) [i](#top) [j](#user-content-here) [k](my%20notes.md#caf%C3%A9) [l](api#api)
      [m](../app.py#L3) [n](../app.py#L1-L3) [o](guide.md?plain=1#L3) [p](../logo.png#gh-dark-mode-only) [q](..#x)
  expect: *sound
- name: headings in HTML, and mathematics
  after:
    a.md: |
      [a](#cost) [b](#set-up) [c](#set-up-1), and $L[f](s)$.

      <h3 name="cost">Prices</h3>
      <h2 align="center">Set <b>up</b></h2>

      ## Set up
  expect: *sound
- name: a heading's id in a comment, which Docusaurus takes from a page that is not MDX
  before: {docusaurus.config.js: "export default {markdown: {format: 'detect'}}", docs/b.md: "## Paying <!-- #pay -->"}
  after: {docs/a.md: "[a](b.md#pay)\n\n    a[0](b)"}
  expect: *sound
- name: what is no link into the repository
  after:
    README.md: |
      [a](https://example.com/x.md#y) [b](mailto:a@example.com) [c](//example.com) <a href="{{ site.url }}/x">d</a>
      [e](../../issues) [f](../../pull/3#top) [g](/../../wiki) [h](../../../other/issues/1) `[i](x.md)` A note.[^1]
      <!-- [j](x.md) <img src="x.png"> -->

          [k](x.md)

      [^1]: Ibid.

      [//]: comment
    docs/a.md: "[a](../../../issues/new?template=bug.md)"
    .github/PULL_REQUEST_TEMPLATE.md: "[a](../blob/main/CONTRIBUTING.md)"
  expect: *sound
- {name: a missing file, after: {a.md: "[a](b.md#x)"}, expect: {links.target: fail, links.anchor: pass}}
- {name: a missing image in HTML, after: {a.md: "<p>\n<IMG SRC=b.png>\n</p>"}, expect: {links.target: fail}}
- {name: a missing source, after: {a.md: 'a <source srcset="a.md 1x, b.png 2x">'}, expect: {links.target: fail}}
- {name: a broken reference, after: {a.md: "[a][b]\n\n[b]: c.md"}, expect: {links.target: fail}}
- {name: a broken link in a footnote, after: {a.md: "a[^1]\n\n[^1]: [b](c.md)"}, expect: {links.target: fail}}
- {name: another letter case, before: *site, after: {a.md: "[a](Docs/guide.md)"}, expect: {links.target: fail}}
- {name: out of the repository, before: *site, after: {a.md: "[a](../../app.py)"}, expect: {links.target: fail}}
- {name: too few steps to the issues, after: {docs/a.md: "[a](../../issues)"}, expect: {links.target: fail}}
- {name: a third heading of two, before: *site, after: {a.md: "[a](docs/guide.md#set-up-2)"}, expect: {links.anchor: fail}}
- {name: a heading of a folder's README, before: *site, after: {a.md: "[a](docs/api/#x)"}, expect: {links.anchor: fail}}
- {name: a heading in code, after: {a.md: "[a](#b)\n```\n# b\n```"}, expect: {links.anchor: fail}}
- {name: a line past the end, before: *site, after: {a.md: "[a](app.py#L2-L4)"}, expect: {links.line: fail}}
- name: the target is deleted
  before: &linked {a.md: "[a](b.md#one) [c](c/) [d](d.py#L2)\n", b.md: "# One\n", c/x.txt: x, d.py: "1\n2\n"}
  after: {b.md: null}
  expect: {links.target: fail}
- {name: the target is renamed, before: *linked, after: {b.md: null, e.md: "# One\n"}, expect: {links.target: fail}}
- {name: the folder is emptied, before: *linked, after: {c/x.txt: null}, expect: {links.target: fail}}
- {name: the heading is reworded, before: *linked, after: {b.md: "# Two\n"}, expect: {links.anchor: fail}}
- {name: the file is shortened, before: *linked, after: {d.py: "1\n"}, expect: {links.line: fail}}
- name: old broken links do not block an edit
  before: &broken {docs/a.md: "[a](gone.md) [b](#gone) [c](/d.py#L9)\n", d.py: "1\n"}
  after: {docs/a.md: "# New\n\n[a](gone.md) [b](#gone) [c](/d.py#L9)\n", d.py: "1\n2\n"}
  expect: &old {links.target: existing, links.anchor: existing, links.line: existing}
- name: nor a move
  before: *broken
  after: {docs/a.md: null, guide/a.md: "[a](gone.md) [b](#gone) [c](/d.py#L9)\n"}
  expect: *old
- name: a new broken link beside an old one
  before: *broken
  after: {docs/a.md: "[a](gone.md) [b](lost.md) [c](#lost)\n"}
  expect: {links.target: fail, links.anchor: fail}
- name: a move that breaks the page's own links
  before: *linked
  after: {a.md: null, docs/a.md: "[a](b.md#one) [c](c/) [d](d.py#L2)\n"}
  expect: {links.target: fail}
- {name: no suffix, before: *site, after: {a.md: "[a](docs/guide)"}, expect: {links.target: fail}}
- name: a site that leaves off the suffix
  settings: &as_a_site {suffixes: [.md], root: docs, ignore: [docs/built/**]}
  before: *site
  after: {docs/a.md: "[a](guide#set-up) [b](/guide/) [c](guide.html#guide) [d](built/x.html) [e](/built/y)"}
  expect: *sound
- name: its anchors are still checked
  settings: *as_a_site
  before: *site
  after: {docs/a.md: "[a](/guide#gone)"}
  expect: {links.anchor: fail}
- name: Sphinx's labels
  before: &sphinx {docs/conf.py: "", docs/b.md: b}
  after: {docs/guide/a.md: "[a](some-label) [b](package.function) [c](#label) [d](/b.md)"}
  expect: *sound
- {name: Sphinx's pages, before: *sphinx, after: {docs/a.md: "[a](c.md)"}, expect: {links.target: fail}}
