"""Each reader against its format's usual parser, on generated files, and the places of what it reads."""

import configparser
import io
import random
import subprocess
from xml.etree import ElementTree

import pytest

from socratic_gate.errors import TextError
from socratic_gate.syntax.config import READERS, reader_for
from socratic_gate.syntax.config.requirements_reader import options_in
from socratic_gate.syntax.data.formats import FORMATS


def generated(pieces, count=1500, most=12, start=""):
    chance = random.Random(1)
    return [start + "".join(chance.choices(pieces, k=chance.randint(0, most))) for _ in range(count)]


def nodes_in(node):
    yield node
    if not isinstance(node.value, str):
        for child in node.value if isinstance(node.value, list) else [*node.value.values(), *node.key_nodes.values()]:
            yield from nodes_in(child)


def ours(path, text):
    """The plain value, "refused" or "repeats". Every trace must cover its text, and lie within its value."""
    try:
        root = reader_for(path)(text)
    except TextError as error:
        assert 1 <= error.line <= text.count("\n") + 1
        return "refused"
    for node in nodes_in(root):
        assert 0 <= node.start <= node.end <= len(text)
        if node.kind == "text":
            assert sum(piece[0] for piece in node.trace.pieces) == len(node.text), text
            assert node.start <= node.trace.start <= node.trace.end <= node.end, text
    return "repeats" if any(node.repeats for node in nodes_in(root)) else root.natural()


def agrees(path, texts, usual):
    read = 0
    for text in texts:
        expected, got = usual(text), ours(path, text)
        assert got == expected or (expected, got) == ("repeats", "refused"), text
        read += not isinstance(got, str)
    assert read > len(texts) / 10


def test_ini_agrees_with_configparser():
    def usual(text):
        parser = configparser.ConfigParser(interpolation=None)
        parser.optionxform = str
        try:
            parser.read_file(io.StringIO(text, newline=None))
        except (configparser.DuplicateOptionError, configparser.DuplicateSectionError):
            return "repeats"
        except (configparser.Error, AttributeError):
            return "refused"
        return {name: dict(parser[name]) for name in parser if name != "DEFAULT" or parser.defaults()}

    pieces = ["\na=", "\nB : ", "\n c=", "\n[t]", "\n[DEFAULT]\nd=", "\n", "\n  ", "\r", *'x é#;=:[]%\t"\\\xa0']
    agrees("a.ini", generated(pieces, start="[s]\n"), usual)


def test_dotenv_agrees_with_python_dotenv():
    parse_stream = pytest.importorskip("dotenv.parser").parse_stream

    def usual(text):
        bindings = list(parse_stream(io.StringIO(text)))
        pairs = [(each.key, each.value) for each in bindings if each.key is not None]
        if any(each.error for each in bindings):
            return "refused"
        return dict(pairs) if len(dict(pairs)) == len(pairs) else "repeats"

    pieces = ["\nA=", "\nb = ", "\nexport ", "export", "${A}", " #", '"x\\n"', *"\n\r xné#='\"\\\t"]
    agrees(".env", generated(pieces, 3000, 9), usual)


def test_xml_agrees_with_element_tree():
    def mapping(element):
        found = {f"@{name}": value for name, value in element.attrib.items()}
        for child in element:
            found.setdefault(child.tag, []).append(mapping(child))
        text = "".join([element.text or "", *(child.tail or "" for child in element)]).strip()
        return found | ({"#text": text} if text else {})

    def usual(text):
        try:
            return mapping(ElementTree.fromstring(text))
        except ElementTree.ParseError:
            return "refused"

    start = """<!DOCTYPE r [<!ENTITY t "é&amp;t"><!ENTITY e "<b k='&t;'><![CDATA[&#38;]]></b>">"""
    start += """<!ATTLIST b d CDATA "1">]><r>"""
    pieces = ["<a>", "</a>", "<b/>", "<é k = 'é>\r\n&#x41;&t;' j=\"\">😀</é >", "<a>1</a>", "<![CDATA[&amp;<]]>"]
    pieces += ["&t;", "&e;", "&amp;", "&#233;", "<!-- &t; -->", "<?p i?>", "\r\n", *"\n x>é"]
    agrees("a.xml", [f"{text}</r>" for text in generated(pieces, 600, 8, start)], usual)


def test_git_files_agree_with_git():
    def usual(text):
        done = subprocess.run(["git", "config", "-f", "-", "-lz"], input=text.encode(), capture_output=True)
        pairs = [entry.partition("\n") for entry in done.stdout.decode().split("\0")[:-1]]
        found = {name[2:]: value if has_value else "true" for name, has_value, value in pairs}
        return "refused" if done.returncode else {"s": found} if len(found) == len(pairs) else "repeats"

    pieces = ["\n\ta = ", "\n    b=", "\nc", "\\\n", "\\n", '" #"', "\n[s] ", *'\n x#;"\\=']
    agrees(".gitmodules", generated(pieces, 200, 7, "[s]\nk="), usual)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            ".editorconfig",
            "root = true\n[*.{a,b}]\nx = 1\n  y: = 2 # 3\n",
            {"root": "true", "*.{a,b}": {"x": "1", "y:": "2 # 3"}},
        ),
        (
            ".npmrc",
            '//h/:_auth=${T}\n@s:registry = "u\\n"\nsave\nx=a\\;b ; c',
            {"//h/:_auth": "${T}", "@s:registry": "u\n", "save": "true", "x": "a;b"},
        ),
        (".gitmodules", '[submodule "a"]\n path = a\n\t\turl = b\n', {'submodule "a"': {"path": "a", "url": "b"}}),
        (
            "a.properties",
            "Truth = Beauty\n a:b \nc   :d\ncheeses\n",
            {"Truth": "Beauty", "a": "b ", "c": "d", "cheeses": ""},
        ),
        ("a.properties", "! x\\\nf a, \\\n   #b\\\\\n\\:\\==\\u00e9\\z\\ud83d\\ude00", {"f": "a, #b\\", ":=": "éz😀"}),
        ("a.properties", "a=caf\udce9", {"a": "café"}),
        ("a.xml", '<?xml version="1.0" encoding="ISO-8859-1"?><a>\udce9</a>', {"#text": "é"}),
        ("a.xml", '<a xmlns:x="u"><x:b x:k="1"/></a>', {"@xmlns:x": "u", "x:b": [{"@x:k": "1"}]}),
        ("a.svg", '<!DOCTYPE svg SYSTEM "absent.dtd"><svg/>', {}),
        (
            "requirements.txt",
            "# c \\\na==1 \\\n  --hash=sha256:0 # c\nb>=1,\\\n<2 ; os_name == 'nt'\n",
            ["a==1", "b>=1,<2 ; os_name == 'nt'"],
        ),
        (
            "requirements.txt",
            "-i u\n-c c.txt\n--pre -rx.txt\n--edit=git+u#egg=e\n-e .\n",
            ["-r x.txt", "git+u#egg=e", "."],
        ),
        ("go.mod", "module m // c\ngo 1.20\n", {"module": "m", "go": "1.20", "require": {}, "replace": {}}),
        (
            "go.mod",
            'require a v1.0.0\nrequire (\n\t"b" v2.0.0 // indirect\n)\nexclude ()\n'
            "retract [v1, v2]\nreplace (\na => ../a\nb v2.0.0 => c  v3.0.0\n)",
            {"require": {"a": "v1.0.0", "b": "v2.0.0"}, "replace": {"a": "../a", "b": "c v3.0.0"}},
        ),
    ],
)
def test_examples(path, text, expected):
    assert ours(path, text) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ini", "[s]\na = x\n   X\n"),
        ("dotenv", '\na="\\n\n   X"'),
        ("properties", "\na=\\u00e9\\\n   X"),
        ("xml", "<é>\n&amp;<b/>\n   X</é>"),
        ("xml", "<é\nk='&#65;\n   X'/>"),
        ("requirements", "\na\\\n ==X"),
        ("gomod", "replace (\n\na  => b X\n)"),
    ],
)
def test_each_character_knows_its_place(name, text):
    [node] = [node for node in nodes_in(READERS[name](text)) if "X" in node.text]
    assert node.place_of(node.text.index("X")) == (3, text.split("\n")[2].index("X") + 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [("ini", "a=1\na=2"), ("dotenv", "a=1\nexport a=2"), ("properties", "a=1\n\\u0061=2"), ("gomod", "go 1.1\ngo 1.2")],
)
def test_a_key_given_twice_is_noted_with_its_line(name, text):
    assert [key.line for key in READERS[name](text).repeats.values()] == [2]


LAUGHS = '<!ENTITY e0 "">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("ini", "[a]\n[b\n", "expected `key = value`"),
        ("dotenv", "A=1\nB='x\n", "never closed"),
        ("properties", "\na=C:\\users", "four hexadecimal digits"),
        ("requirements", "a\n--nonsense", "--nonsense"),
        ("gomod", "\nrequire (\na v1\n", "never closed"),
        ("gomod", "\nrequire a\n", "its version"),
        ("gomod", "\nrequires a v1\n", "no directive"),
        ("xml", "<a>\n</b>", "mismatched tag"),
        ("xml", "\n" + "<a>" * 101, "more than 100 levels"),
        ("xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]>\n<a>&e;</a>', "never fetched"),
        ("xml", '<!DOCTYPE a SYSTEM "a.dtd">\n<a>&e;</a>', "never fetched"),
        ("xml", '<!DOCTYPE a SYSTEM "a.dtd">\n<a k="&e;"/>', "never fetched"),
        ("xml", f"<!DOCTYPE a [{LAUGHS}]>\n<a>&e12;</a>", "the limit is 1,000,000"),
        ("xml", f'<!DOCTYPE a [{LAUGHS}\n<!ATTLIST a k CDATA "&e12;">]><a/>', "the limit is 1,000,000"),
        ("xml", "<!DOCTYPE a [\n" + "".join(f'<!ENTITY e{n} "">' for n in range(2001)), "the limit is 2,000"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_at_its_line(name, text, message):
    with pytest.raises(TextError, match=message) as caught:
        READERS[name](text)
    assert caught.value.line == 2


def test_a_file_is_known_by_its_name():
    paths = {
        "a/Setup.CFG": "ini",
        ".env.local": "dotenv",
        "x/prod.env": "dotenv",
        "A.csproj": "xml",
        "x/go.mod": "gomod",
    }
    paths |= {"requirements-dev.txt": "requirements", "requirements/base.txt": "requirements"}
    assert {path: reader_for(path) for path in paths} == {path: READERS[name] for path, name in paths.items()}
    assert not any(map(reader_for, ["notes.txt", ".envrc", "cargo.mod", "a.ini/b", ".env.d/run"]))


def test_as_data_only_the_formats_that_allow_it_may_be_in_another_encoding():
    assert FORMATS["properties"]("a=caf\udce9").values == [{"a": "café"}]
    for name in READERS.keys() - {"properties"}:
        with pytest.raises(TextError, match="not valid UTF-8"):
            FORMATS[name]("a=caf\udce9")


def test_pips_options_have_their_long_names_however_they_are_written():
    text = "a  # -i no\n-ihttps://one\n--extra \\\n  'https://two'\n--pre --trusted-host=three\n"
    found = [(name, value.text, value.line) for name, value in options_in(text)]
    assert found == [
        ("--index-url", "https://one", 2),
        ("--extra-index-url", "https://two", 4),
        ("--pre", "", 5),
        ("--trusted-host", "three", 5),
    ]
