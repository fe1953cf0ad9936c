"""In every format that `fix` writes, an edit gives the value that was asked for, and leaves each other one alone."""

import json
import random
import tomllib
from configparser import ConfigParser
from xml.etree import ElementTree

import pytest
import yaml

from socratic_gate.syntax.data.formats import reader_for

TEXTS = ["no", "y", "1:30", "0o17", "null", "a: b", "a, b", "x # y", "it's", '"q"', "c:\\new", "a\nb", " x", "é😀"]
TEXTS += ["<&>", "[x]", "${x}", "a=b", "%d", "*x", "plain", "plain words"]
YAML = ["on", "'no'", "010", "|+\n  x\n\n", "|-\n  x", ">\n  x\n  y", "[a, 'b']", "\n  - a\n  - b", "\n  c: d", "x # c"]


def ini(text):
    parser = ConfigParser(interpolation=None)
    parser.read_string(text)
    return dict(parser["s"])


def ours(path):
    return lambda text: reader_for(path)(text).values[0]


def front_matter(text):
    return yaml.safe_load(text.split("---\n")[1])


# The whole, an entry, what parts two entries, the spellings of the value to edit and of others, and a reader.
FORMATS = {
    "yaml": ("{}\n", "{}: {}", "\n", ["OLD/x", "'OLD/x'", '"OLD/x" # c', "|-\n  OLD/x"], YAML, yaml.safe_load),
    "yml": ("{{{}}}", "{}: {}", ", ", ["OLD/x", "'OLD/x'"], ["on", "'no'", "[a]"], yaml.safe_load),
    "md": ("---\n{}\n---\nOLD\n", "{}: {}", "\n", ["OLD/x", '"OLD/x"'], YAML, front_matter),
    "json": ("{{{}}}", '"{}": {}', ",\n", ['"OLD/x"', '"\\u004fLD\\/x"'], ["1.0", '"\\\\"', "[{}]"], json.loads),
    "toml": (
        "{}\n[t]\nk = 1\n",
        "{} = {}",
        "\n",
        ['"OLD/x"', "'OLD/x' # c"],
        ['"""\nx\n"""', "[\n1,\n]"],
        tomllib.loads,
    ),
    "ini": ("[s]\n{}\n", "{} = {}", "\n", ["OLD/x"], ["x", "\n  a\n  b"], ini),
    "env": ("{}\n", "{}={}", "\n", ["OLD/x", "'OLD/x'", '"OLD/x" # c'], ["x", '"a\nb"', ""], ours("f.env")),
    "properties": ("{}\n", "{}={}", "\n", ["OLD/x"], ["x", "a\\\n  b"], ours("f.properties")),
    "xml": (
        "<s {}/>",
        "{}={}",
        " ",
        ['"OLD/x"', "'OLD/x'"],
        ['"&amp;"'],
        lambda text: ElementTree.fromstring(text).attrib,
    ),
}
PLACES = {"ini": "file.data.s.k", "xml": 'file.data["@k"]'}


@pytest.mark.parametrize("kind", ["set", "add", "replace"])
def test_no_other_value_changes(repo, call, kind):
    chance, rules, files, wanted = random.Random(kind), {}, {}, {}
    for suffix, (whole, entry, between, olds, others, read) in FORMATS.items():
        place, new = PLACES.get(suffix, "file.data.k"), "data.texts[file.stem]"
        rules[suffix] = {
            "paths": f"*.{suffix}",
            "require": f'get({place}, "") == {new}',
            "edit": {"set": place, "to": new},
        }
        if kind == "replace":
            found = f'find_all({place}, "OLD")'
            rules[suffix] |= {"require": f"not {found}", "edit": {"replace": found, "with": new}}
        for number, text in chance.sample(list(enumerate(TEXTS)), 12):
            entries = [entry.format(name, chance.choice(others)) for name in "abc"]
            entries += [] if kind == "add" else [entry.format("k", chance.choice(olds))]
            chance.shuffle(entries)
            path, content = f"t{number}.{suffix}", whole.format(between.join(entries))
            files[path] = content
            wanted[path] = read(content) | {"k": text + "/x" * (kind == "replace")}
    repo.policy(yaml.safe_dump({"data": {"texts": {f"t{n}": text for n, text in enumerate(TEXTS)}}, "rules": rules}))
    repo.write(files)
    call(repo, "fix")
    now = {path: (repo.path / path).read_text("utf-8") for path in files}
    edited = [path for path in files if now[path] != files[path]]
    assert {path: FORMATS[path.split(".")[1]][-1](now[path]) for path in edited} == {
        path: wanted[path] for path in edited
    }
    # Only a format with no escapes may decline a text, and XML is given no new attribute.
    declined = {path.split(".")[1] for path in files.keys() - edited}
    assert declined <= {"ini", "env", "properties", "xml", "yaml"} and len(edited) > 0.7 * len(files)
    assert {path.split(".")[1] for path in edited} >= FORMATS.keys() - ({"xml"} if kind == "add" else set())
