"""What rules see of Markdown and reStructuredText, and where it stands."""

import random

import pytest
from in_process import json_from

from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.git.worktree import blob_of
from socratic_gate.language.values import member


@pytest.fixture
def page(repo):
    with Git(str(repo.path)) as git:
        objects = Objects(git)
        library = Library(objects, {}, Cache(None), None)
        yield lambda text, path="a.md": File.unchanged(library, path, ("100644", blob_of(objects, text.encode())))


def placed(items):
    return [(str(each), each.line, each.column) for each in items]


MARKDOWN = """\
---
title: NO
---
# YES `NO` <b title="a > NO">YES</b>

YES ``NO ` NO
NO`` [YES `NO`](NO "NO") ![YES `NO`](NO.png) [YES][NO] <https://NO> https://x.test/NO, www.NO.test YES
\\`YES\\` <code>NO</code> <!-- NO
NO --> 1 < YES

> - ```NO
>   NO
>   ```
>   YES

    NO

<div class="NO">
YES <!-- NO --> <pre>NO</pre>
</div>

<script>
NO

NO
</script>

| YES | `YES |
|---|---|
| `NO \\| NO` YES | YES` |

[NO]: NO.md
  "NO"
"""

RST = """\
YES
===

YES ``NO`` :func:`NO` :ref:`YES <NO>` `YES <NO>`_ https://x.test/NO YES::

    NO

      NO2

.. code-block:: python
   :caption: NO

   NO = 1

.. NO
   NO

.. note:: YES
   :class: NO

   YES

.. _NO label:

>>> NO
NO

Sub
---
"""


@pytest.mark.parametrize(("path", "text"), [("a.md", MARKDOWN), ("a.rst", RST)], ids=["markdown", "rst"])
def test_prose_keeps_the_words_where_they_stand_and_nothing_else(page, path, text):
    prose = page(text, path).prose
    assert "NO" not in prose and prose.count("YES") == text.count("YES")
    assert all(
        ours in (theirs, " ") and (ours == "\n") == (theirs == "\n") for ours, theirs in zip(prose, text, strict=True)
    )


def test_a_heading_has_a_level_and_all_that_lies_under_it(page):
    file = page("---\na: b\n---\n# *One*\n\ntext\n\nTwo\n---\n\n## Three\n```\n# no\n```\n\n# Four\nend\n")
    assert placed(file.headings) == [("One", 4, 4), ("Two", 8, 1), ("Three", 11, 4), ("Four", 16, 3)]
    assert [each.level for each in file.headings] == [1, 2, 2, 1]
    bodies = ["text\n\nTwo\n---\n\n## Three\n```\n# no\n```", "", "```\n# no\n```", "end"]
    assert [(each.body, each.body.line) for each in file.headings] == list(zip(bodies, [6, 8, 12, 17], strict=True))


def test_code_blocks_keep_their_places_inside_lists_and_quotations(page):
    blocks = page('> 1. ~~~ json x\n>    {\n>\n>      "a": 1}\n>    ~~~\n\n\tplain\n\n```\n```\n').code_blocks
    assert placed(each.language for each in blocks) == [("json", 1, 10), ("", 7, 2), ("", 9, 1)]
    assert blocks == ['{\n\n  "a": 1}\n', "plain\n", ""]
    assert placed(blocks[0].text.lines()) == [("{", 2, 6), ("", 3, 2), ('  "a": 1}', 4, 6)]


def test_the_parts_of_restructured_text(page):
    file = page(RST, "a.rst")
    assert placed(file.code_blocks) == [("NO\n\n  NO2\n", 6, 5), ("NO = 1\n", 13, 4), (">>> NO\nNO\n", 25, 1)]
    assert [each.language for each in file.code_blocks] == ["", "python", ""]
    assert [(each, each.level) for each in file.headings] == [("YES", 1), ("Sub", 2)]
    assert file.anchors == ["yes", "no-label", "sub"]


def test_anchors_are_githubs(page):
    text = "# A & `b_c`!\n# Été 2.0\n# x\n# x\n# x-1\n# ![logo](l.png) Name\n"
    text += "a <a name=n></a> `<i id=no>`\n\n<p title='id=no'\n ID=\"p&amp;\"><!-- <a id=no> --><input name=no>\n"
    anchors = page(text).anchors
    assert anchors == ["a--b_c", "été-20", "x", "x-1", "x-1-1", "-name", "n", "p&"]
    assert placed(anchors[-2:]) == [("n", 7, 11), ("p&", 10, 6)]


def test_a_link_is_split_before_it_is_decoded(page):
    links = page("[a](c%23.md?plain=1#d%C3%A9) [b](#top) [c](a%20b.md#x:y) <https://x.test/a%20b?q#f> [d](e)").links
    assert links[:3] == ["c#.md?plain=1#dé", "#top", "a%20b.md#x:y"]
    parts = [("c#.md", "dé"), ("", "top"), ("a b.md", "x:y"), ("https://x.test/a%20b?q", "f"), ("e", "")]
    assert [(member(link, "path"), member(link, "anchor")) for link in links] == parts
    assert (links[0].anchor.path, links[0].anchor.column, links[0].anchor.width) == ("a.md", 21, 7)


def test_each_cell_of_a_table_is_read_alone(page):
    text = "> | a | b |\n> |---|---|\n> | `one | [x](x) |\n> a \\| [x](x) | `two` [x](y\\|z)\n"
    assert placed(page(text).links) == [("x", 3, 16), ("x", 4, 12), ("y|z", 4, 27)]
    assert page("# a | b\n|-|-|\n\nc |\n---\n").sections == ["a | b", "c |"]


def test_every_part_stands_where_it_says_in_generated_pages(page):
    rng = random.Random(3)
    starts = ["", "", "", "> ", "- ", "  ", "    ", "\t", "1. ", ">\t", "# ", "| "]
    bits = ["w", " w ", "`", "```", "~~~ j", "[w](t)", "![", "]", "|", "\\|", "<i id=k>", "<!--", "-->", "<pre>", "\t"]
    bits += ["[r]: t", "[r]", "\xa0", "::", ".. code:: j", ">>> w", "\r", "\n|-|\n", "\n\n", "\n===\n"]
    seen = 0
    for _ in range(600):
        rows = (rng.choices(starts, k=2) + rng.choices(bits, k=rng.randint(0, 3)) for _ in range(rng.randint(1, 7)))
        file = page("\n".join(map("".join, rows)), rng.choice(["a.md", "a.md", "a.rst"]))
        lines = file.text.split("\n")
        assert all(ours in (theirs, " ") for ours, theirs in zip(file.prose, file.text, strict=True)), file.text
        assert file.headings == file.sections
        for part in (*file.code_blocks, *(block.language for block in file.code_blocks), *file.links, *file.anchors):
            letters = part.parts((n, n + 1, letter) for n, letter in enumerate(part) if letter in "jk")
            assert all(each.trace or lines[each.line - 1][each.column - 1] == each for each in letters), file.text
            seen += len(letters)
    assert seen > 100


def test_findings_quote_the_real_line_for_each_match(repo):
    repo.policy("""
    rules:
      spelling: {each: file, when: 'glob(file.path, "*.md")', forbid: 'matches(file.prose, "Github")'}
      anchors:
        each: file
        require: {every: link, in: file.links, holds: 'link.path != "" or link.anchor in file.anchors'}
    """)
    repo.stage({"a.md": "# Top\n\n`Github` and Github\n[Github](#top) [b](#gone)\n"})
    found = {each["rule"]: each for each in repo.check()["findings"]}
    assert [(each["line"], each["column"]) for each in found["spelling"]["causes"]] == [(3, 14), (4, 2)]
    assert found["anchors"]["line"] == 4
    assert "3 | `Github` and Github" in repo.gate("check").stdout
    assert json_from(repo.path, "eval", 'file.headings[0] == "Top"', "a.md")[1][0]["value"] is True


def test_two_policies_may_read_the_same_page_in_different_formats(repo):
    rules = "rules: {r: {each: note, forbid: '\"Draft\" in file.sections'}}\n"
    for folder, format in (("a", "headers"), ("b", "inline")):
        types = f"documents: {{note: {{paths: '*.md', format: {format}}}}}\n"
        repo.commit({f"{folder}/.socratic-gate/policy.yaml": types + rules})
    repo.stage(dict.fromkeys(["a/x.md", "b/x.md"], "Status: open\n# Draft\n\nText.\n"))
    assert repo.outcomes()["b:r", "b/x.md"] == "fail"
