"""Every value knows exactly where it was written, and where each character of its text was."""

import json
import random
import re

import pytest

from socratic_gate.syntax.data.json_reader import read_json
from socratic_gate.syntax.data.toml_reader import read_toml
from socratic_gate.syntax.data.yaml_reader import read_yaml
from socratic_gate.syntax.decoding import decode
from socratic_gate.syntax.formats import read_fields
from socratic_gate.syntax.markup.readers import headings, links
from socratic_gate.syntax.messages import CommitMessage
from socratic_gate.syntax.places import Source, Trace
from socratic_gate.syntax.vsl import read_blocks

# Few words, so that nearly each has a lookalike before it.
WORDS = ["a", "ab", "é", "x😀", "n", "u00e9"]
# The writers put each value between the first two marks, and each word or escape in it between the other two.
OPEN, CLOSE, LEFT, RIGHT = "⟪⟫‹›"


class Writer:
    """Writes a random file. `said` holds what each marked word or escape stands for, in file order."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.pick = self.rng.choice
        self.said = []
        self.names = 0

    def some(self, make, least=0):
        return [make() for _ in range(self.rng.randint(least, 3))]

    def part(self, written, meant=None):
        self.said.append(written if meant is None else meant)
        return LEFT + written + RIGHT

    def words(self, gaps=(" ",), escapes=()):
        text = self.part(self.pick(WORDS))
        for _ in range(self.rng.randrange(4)):
            text += self.pick(gaps)
            # These stand for white space, and so are not marked.
            text += self.pick(["", *(written for written, meant in escapes if meant.isspace())])
            text += self.part(*self.pick([(self.pick(WORDS),), *(each for each in escapes if each[1].strip())]))
        return text

    def key(self, quotes=("",)):
        self.names += 1
        quote = self.pick(quotes)
        return value(quote + self.part(f"k{self.names}") + quote)

    def flow(self, scalar, key, colon, gaps, depth=0, inner_gaps=None):
        if depth > 2 or self.rng.random() < 0.6:
            return scalar()

        def item():
            return self.flow(scalar, key, colon, gaps, depth + 1, inner_gaps)

        if self.rng.random() < 0.5:
            return value("[" + self.pick(gaps) + ("," + self.pick(gaps)).join(self.some(item)) + self.pick(gaps) + "]")
        return value("{" + ("," + self.pick(inner_gaps or gaps)).join(self.some(lambda: key() + colon + item())) + " }")


def value(written):
    return OPEN + written + CLOSE


ESCAPES = [("\\u00e9", "é"), ('\\"', '"'), ("\\\\", "\\"), ("\\n", "\n"), ("\\t", "\t")]


def write_json(w):
    def scalar():
        if w.rng.random() < 0.3:
            return value(w.part(w.pick(["1.10", "-3", "true", "null"])))
        return value('"' + w.words(escapes=[*ESCAPES, ("\\ud83d\\ude00", "😀")]) + '"')

    def member():
        return w.key('"') + " : " + w.flow(scalar, lambda: w.key('"'), ":", ["", " ", "\n  "])

    return "\n " + value("{" + ",\n".join(w.some(member)) + "}") + "\n"


def write_vsl(w):
    def scalar():
        quote = w.pick(["", '"', "'"])
        if not quote:
            return value(w.part(w.pick([*WORDS, "12", "true"])))
        return value(quote + w.words([" ", "\n"], [("\\" + quote, quote), ("\\d", "\\d")]) + quote)

    def member():
        return w.key(["", '"']) + " = " + w.flow(scalar, w.key, ": ", [" ", " // a\n", " /* a */ "])

    return '😀 prose\nsocratic("A") = ' + value("{ " + "\n".join(w.some(member)) + " }") + "\nmore\n"


def write_toml(w):
    def scalar():
        quote = w.pick(["", '"', "'", '"""', "'''"])
        if not quote:
            return value(w.part(w.pick(["1.10", "-3", "true", "1e+3", "2024-01-02T03:04:05.678000"])))
        gaps = {'"""': [" ", "\n ", "\\\n\n  "], "'''": [" ", "\n"]}.get(quote, [" "])
        escapes = [*ESCAPES, ("\\U0001F600", "😀")] if quote[0] == '"' else [("\\n", "\\n")]
        return value(quote + w.pick(["", "\n"] if len(quote) == 3 else [""]) + w.words(gaps, escapes) + quote)

    def key():
        return w.key(["", '"', "'"])

    def member():
        table = key() + " . " if w.rng.random() < 0.2 else ""
        written = key() + " = " + w.flow(scalar, key, "=", ["", " # ]\n "], inner_gaps=[" "])
        return value(table + written) if table else written

    def table():
        if w.rng.random() < 0.5:
            return value("\n".join([f"[{key()}]", *w.some(member)]))
        return value(value("\n".join([f"[[ {key()} ]]", *w.some(member)])))

    return "# k1 = 1\n  # more\n" + " # a\n  ".join([*w.some(member, 1), *w.some(table)]) + "\n"


def write_yaml(w):
    def scalar(indent):
        quote, gaps = w.pick(["", '"', "'"]), [" ", "  ", f" \n{indent}", f"\n\n\n{indent} "]
        escapes = {'"': [*ESCAPES, ("\\x41", "A"), ("\\U0001F600", "😀"), ("\\ ", " ")], "'": [("''", "'")], "": []}
        escapes[quote] += [] if quote == '"' else [("\\", "\\")]
        gaps += [f"\\\n{indent}", f" \\\n\n{indent}", f"\u2028{indent}"] if quote == '"' else []
        return value(w.pick(["", "", "&a ", f"&a # a\n{indent}"]) + quote + w.words(gaps, escapes[quote]) + quote)

    def key():
        return w.key(["", '"', "'"])

    def block(indent, shape):
        inner = indent + "  "
        if shape == "text":
            words = w.words([" ", f" \n{inner}", f"\n\n{inner}", f"\n{inner}   "])
            return " " + value(w.pick("|>") + w.pick(["", "+", "-"]) + f" # a\n{inner}{words}") + "\n"
        if shape == "flow":
            return " " + w.flow(lambda: scalar(inner), key, ": ", ["", f" # a\n{inner}"])

        def entry():
            lead = "-" if shape == "list" else key() + ":"
            shapes = ["text", "flow", "flow", *(["list", "mapping"] if len(indent) < 6 else [])]
            return lead + block(inner, w.pick(shapes))

        entries = f"\n# a\n{inner}".join(w.some(entry, 1))
        return f"\n{inner}" + value(entries.rstrip("\n"))

    return "# a" + block("", "mapping") + "\n\n# a\n"


def write_headers(w):
    def field():
        return w.key() + w.pick([": ", ":\n\t"]) + value(w.words([" ", " \n   "])) + w.pick(["", " "])

    return "\n" + "\n".join(w.some(field, 1)) + "\n\nk1: a\n"


def write_vsm(w):
    def field():
        quote = w.pick(["", '"'])
        return " @" + w.key() + w.pick([" ", ": ", " = "]) + value(quote + w.words() + quote) + w.pick(["", " // a"])

    return "⟦ a | TYPE ⟧\n" + "\n".join(w.some(field, 1)) + "\n"


def write_inline(w):
    spellings = ["{}: {}", "* **{}:** {} <!-- a -->", "**{}: {}**", "| *{}* |  {} |"]
    fields = w.some(lambda: w.pick(spellings).format(w.key(), value(w.words())), 1)
    return "<!-- k1: a -->\n\n" + "\n".join(fields) + "\n"


def fields(format):
    def read(text):
        reading = read_fields("a", text, format)
        assert reading.header.error is None
        return reading.root

    return read


# The writer, the reader, and whether the writer marks the outermost mapping.
FORMATS = {
    "json": (write_json, read_json, True),
    "vsl": (write_vsl, lambda text: read_blocks(text)[0].tree, True),
    "toml": (write_toml, read_toml, False),
    "yaml": (write_yaml, read_yaml, True),
    "yaml front matter": (lambda w: f"\n---\n{write_yaml(w)}---\nk1: a\n", fields("front-matter"), True),
    "toml front matter": (lambda w: f"+++\n{write_toml(w)}+++\n", fields("front-matter"), False),
    "headers": (write_headers, fields("headers"), False),
    "vsm": (write_vsm, fields("vsm"), False),
    "inline": (write_inline, fields("inline"), False),
}


def unmarked(marked):
    """The text, the spans of its values, and the spans of its words."""
    text, waiting, spans = "", [], {CLOSE: [], RIGHT: []}
    for letter in marked:
        if letter in (OPEN, LEFT):
            waiting.append(len(text))
        elif letter in spans:
            spans[letter].append((waiting.pop(), len(text)))
        else:
            text += letter
    return text, sorted(spans[CLOSE]), spans[RIGHT]


def walk(node):
    yield node
    if not isinstance(node.value, str):
        for child in node.value if node.kind == "list" else [*node.key_nodes.values(), *node.value.values()]:
            yield from walk(child)


@pytest.mark.parametrize("format", FORMATS)
def test_every_value_and_every_word_in_it_is_where_it_was_written(format):
    write, read, marks_root = FORMATS[format]
    for seed in range(150):
        writer = Writer(seed)
        text, values, words = unmarked(write(writer))
        stored = text.replace("\n", writer.pick(["\n", "\r\n"]))
        root = read(decode(stored.encode(writer.pick(["utf-8", "utf-8-sig", "utf-16"]))))
        nodes = list(walk(root))[0 if marks_root else 1 :]
        assert sorted((node.start, node.end) for node in nodes) == values, text

        lines = stored.split("\n")
        for node in nodes:
            (line, column), (last, end) = node.place, node.source.place(node.end)
            rows = [*lines[line - 1 : last - 1], lines[last - 1][: end - 1]]
            assert "\n".join(rows)[column - 1 :].replace("\r", "") == node.written == text[node.start : node.end]

        found = []
        said = iter(writer.said)
        for node in sorted((node for node in nodes if node.text), key=lambda node: node.start):
            at = 0
            while rest := node.text[at:].lstrip():
                at, word = len(node.text) - len(rest), next(said)
                part = node.cut(at, at + len(word))
                assert (part.text, part.place) == (word, node.place_of(at)), text
                found.append((part.start, part.end))
                at += len(word)
        assert found == words, text


@pytest.mark.parametrize(
    ("read", "text", "kinds"),
    [
        (read_yaml, "v: [a, '1', no, 2024-01-02, 1_000]", "text"),
        (read_yaml, "v: [1, 010, 3.10, -.5e3, 0x1F, 0o7, .inf]", "number"),
        (read_yaml, "v: [true, False, TRUE]", "boolean"),
        (read_yaml, "v:\n- ~\n- NULL\n-\n", "null"),
        (read_json, '{"v": ["true", "1", ""]}', "text"),
        (read_json, '{"v": [1e400, -0]}', "number"),
        (read_json, '{"v": [[], [1]]}', "list"),
        (read_toml, "v = [0x10, 1_0.5, inf]", "number"),
        (read_toml, "v = [2024-01-02, 'null', '']", "text"),
        (read_toml, "[[v]]\n[[v]]\na = true", "mapping"),
        (fields("vsm"), "⟦ a | T ⟧\n@v 1\n@v null\n@v true", "text"),
    ],
)
def test_a_value_has_the_type_that_its_format_gives_it(read, text, kinds):
    assert {item.kind for item in read(text).value["v"].value} == {kinds}


def test_a_value_that_is_read_as_other_text_keeps_what_was_written():
    found = read_toml("a = 0x10\nb = 2024-01-02 03:04:05+00:00").value.values()
    assert [(node.text, node.written, node.cut(1, 2).written) for node in found] == [
        ("16", "0x10", "0x10"),
        ("2024-01-02T03:04:05Z", "2024-01-02 03:04:05+00:00", "2024-01-02 03:04:05+00:00"),
    ]


def test_an_alias_stands_at_its_anchor_and_ends_the_mapping_around_it():
    root = read_yaml("a: &x one\nb:\n  c: *x\n  *x : 2\nd: 1")
    inner = root.value["b"]
    assert (inner.written, inner.value["c"].written, inner.key_nodes["one"].written) == (
        "c: *x\n  *x : 2",
        "&x one",
        "*x",
    )


def test_only_a_line_feed_ends_a_line():
    assert read_yaml('a: "x\u2028 y"\nb: 1').value["b"].place == (2, 4)


def test_the_lines_of_a_block_keep_their_own_indentation():
    node = read_yaml("run: |\n  if a:\n\n    b\n").value["run"]
    assert [node.place_of(found.start()) for found in re.finditer("(?m)^.", node.text)] == [(2, 3), (4, 3)]


def test_salvaged_fields_have_places_too():
    nodes = read_fields("a.md", "---\nid: [a, 'a'] # a\nx: y: z\n---\n", None).root.value["id"].value
    assert [(node.written, node.place_of(0)) for node in nodes] == [("a", (2, 6)), ("'a'", (2, 10))]
    assert read_fields("a.json", json.dumps({"id": "id"})[:-1], None).root.value["id"].place_of(0) == (1, 9)


def test_a_trailer_stands_where_its_value_is():
    ((_, refs),) = CommitMessage("a\n\nRefs:  Refs\n   and Refs\n").trailers
    assert (refs.text, refs.place, refs.place_of(9)) == ("Refs and Refs", (3, 8), (4, 8))


def heading(path, source):
    [found] = headings(path, source.text)
    return found.title, Trace(source, found.pieces, source.offset(found.line + 1))


def link(path, source):
    [found] = links(path, source)
    return found


@pytest.mark.parametrize(
    ("find", "path", "marked", "word"),
    [
        (heading, "a.md", "x\n\n##  ⟪a ‹a›⟫ ##", "a"),
        (heading, "a.md", "> 1. # **⟪1** [1](1) &amp; \\* `` `1` `` <b>‹1›⟫</b> #", "1"),
        (heading, "a.md", "- ⟪a *a*  \n     ![a](a) ‹a›⟫\n  ---", "a"),
        (heading, "a.rst", ":ref:`⟪ref <ref>` ``ref`` \\* ‹ref›⟫\n=====", "ref"),
        (link, "a.md", "> a.md\n>   [a.md]( ⟪‹a.md›⟫ 'a](b') ", "a.md"),
        (link, "a.md", "# ![a](<⟪a\\(a&amp;‹a›⟫>) ##", "a"),
        (link, "a.md", "- x\n\n\thttp://a <⟪http://‹a›⟫>", "a"),
        (link, "a.md", "- a\n\t[a](⟪‹a›⟫)", "a"),
        (link, "a.md", "a ⟪‹[a][b]›⟫\n\n[b]: a", "a"),
        (link, "a.rst", "`a <⟪a\n  ‹a›⟫>`_", "a"),
        (link, "a.rst", ".. _a:\n   ⟪‹a›⟫", "a"),
    ],
)
def test_a_heading_or_a_link_stands_where_it_was_written(find, path, marked, word):
    text, [whole], [last] = unmarked(marked)
    found, trace = find(path, Source(text))
    part = trace.cut(len(found) - len(word), len(found))
    assert found.endswith(word)
    assert ((trace.start, trace.end), (part.start, part.end)) == (whole, last)


def test_toml_1_1_is_read_and_placed():
    text = 'a = {\n  b = "\\e\\x41z", # why\n  "\\x63" = [1],\n}\nt = 07:32\n'
    root = read_toml(text, is_data=True).value
    inner = root["a"].value
    assert (inner["b"].text, inner["b"].place, inner["b"].place_of(2)) == ("\x1bAz", (2, 7), (2, 14))
    assert (inner["c"].written, root["a"].keys["c"], root["a"].written[-1]) == ("[1]", (3, 3), "}")
    assert (root["t"].text, root["t"].place) == ("07:32", (5, 5))
