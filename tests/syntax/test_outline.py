import random

from socratic_gate.syntax.markup import readers
from socratic_gate.syntax.markup.markdown import parse_markdown
from socratic_gate.syntax.markup.markdown_scanner import scan_markdown
from socratic_gate.syntax.places import Source

RST = """\
=======
 Title
=======

The ``first`` *part*
--------------------

See `the
guide <docs/a b.rst>`_, ``not `this <x>`_ one`` and `alias <other_>`__::

    Hidden
    ------
    `code <no>`_

----

.. _home: https://example.com
.. _label:
.. image:: pic.png
.. a comment `here <no>`_

Second
======

Third
-----
"""


def headings(path, text):
    return [(each.title, each.level, each.line + 1) for each in readers.headings(path, text)]


def links(path, text):
    source = Source(text)
    return [(target, source.place(trace.start)[0]) for target, trace in readers.links(path, source)]


def test_markdown_headings():
    text = "# A *b* `c` [d](e) &amp; #\n\n```\n# no\n```\nTwo\nlines\n---\n<!--\n# no\n-->\n> ### Quoted\n#no"
    assert headings("a.md", text) == [("A b c d &", 1, 1), ("Two lines", 2, 6), ("Quoted", 3, 12)]


def test_rst_levels_follow_first_use():
    expected = [("Title", 1, 2), ("The first part", 2, 5), ("Second", 3, 22), ("Third", 2, 25)]
    assert headings("a.rst", RST) == headings("a.TXT", RST) == expected
    assert headings("a.txt", "# Title\n") == [("Title", 1, 1)]


def test_rst_links():
    assert links("a.rst", RST) == [("docs/ab.rst", 9), ("https://example.com", 17), ("pic.png", 19)]


def test_markdown_links_are_as_written_and_on_their_own_line():
    text = """\
`[no](code)` and `a
span` [one](décision%201.md#x)
> [![two](<a b.png>)](file:three)
> [long
> text](four "title") [five][ref] <https://example.com/é>

    [no](code)

[ref]: five.md
"""
    assert links("a.md", text) == [
        ("décision%201.md#x", 2),
        ("file:three", 3),
        ("a b.png", 3),
        ("four", 5),
        ("five.md", 5),
        ("https://example.com/é", 5),
    ]


def test_the_quick_scanner_agrees_with_commonmark():
    rng = random.Random(1)
    usual = ["", "", "", "", "text", "more text", "# A", "## B ##", "- item", "1. item", "---", "===", "```"]
    starts = ["", "", "", " ", "  ", "    ", "      ", "\t", "- ", "-     ", "> ", ">", "2) ", "* ", "10.  "]
    odd = ["#", "# #", "#x", "####### x", "# a#", "~~~", "````", "``` a`", "***", "_ _ _", "**b**", "-", "--"]
    odd += ["<div>", "[a]: b", "[a](b)", "1.", "1.5", "| a |", "# *a*", "a\t", "\xa0", "= =", "`a`", "a  "]
    odd += ["|-|", "| a |\n|-|", "a | b\n:-|-", "# a |\n|-|", "a |"]

    def line():
        if rng.random() < 0.7:
            return rng.choice(usual)
        return rng.choice(starts) + rng.choice(starts) + rng.choice(usual + odd + ["text"] * 20)

    scanned = 0
    for _ in range(15_000):
        text = "\n".join(line() for _ in range(rng.randint(1, 7))) + rng.choice(["", "\n"])
        if quick := scan_markdown(text):
            scanned += 1
            assert quick == parse_markdown(text), text
    assert scanned > 3000
