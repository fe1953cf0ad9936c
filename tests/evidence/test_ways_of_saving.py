"""A file of each format reads the same, however an editor or Windows has saved it."""

import pytest
from in_process import json_from

OUTLINE = "[[each.name for each in file.code.functions], [each.name for each in file.code.calls]]"
CODE = {
    "a.py": '# Café\ndef total(price):\n    return add(price, \\\n        "crème")\n',
    "a.ts": '// Café\nfunction total(price: number) {\n  return add(price, "crème");\n}\n',
    "a.go": '// Café\npackage shop\n\nfunc total(price int) int {\n\treturn add(price, "crème")\n}\n',
    "a.rs": '// Café\nfn total(price: u32) -> u32 {\n    add(price, "crème")\n}\n',
    "A.java": '// Café\nclass A {\n  int total(int price) {\n    return add(price, "crème");\n  }\n}\n',
}
# Only their comments have accents, so they can be read in any code page.
SETTINGS = {
    "Dockerfile": "# escape=`\n# Café\nFROM a AS b\nRUN one `\n  two\nCOPY <<END /c\nd\nEND\n",
    "a.ini": "; Café\n[a]\nb =\n    c\n    d\n",
    ".editorconfig": "# Café\nroot = true\n[*]\nindent_size = 2\n",
    ".env": '# Café\nA=b\nC="d e"\n',
    "a.properties": "# Café\na=b \\\n  c\n",
    "requirements.txt": "# Café\na==1 \\\n  --hash=sha256:ab\nb>=2\n",
    "go.mod": "// Café\nmodule a.example/b\n\nrequire (\n\tc.example/d v1.2.0\n)\n",
    ".gitmodules": '# Café\n[submodule "a"]\n\tpath = b\n',
}
ALWAYS_UNICODE = {
    "a.json": '{\n  "a": ["café", 1]\n}\n',
    "a.jsonl": '{"a": "café"}\n',
    "a.toml": '[a]\nb = """\ncafé\nd"""\n',
    "a.yaml": "a: |\n  café\nb: [1]\n",
    "a.xml": '<?xml version="1.0"?>\n<a b="c">\n  <d>café\ne</d>\n</a>\n',
    "a.tf": 'a "b" {\n  c = <<-END\n    café\n  END\n}\n',
    "a.md": "---\ntitle: Café\n---\n\nText.\n",
}
PAGE = {"a.mdx": "import A from 'a'\n\n## One {/* #café */}\n\n$$\n[a](b)\n$$\n\n<A>\n  [c](d.md)\n</A>\n"}
POLICY = (
    "rules:\n  no-notes:\n    why: Café.\n    each: file\n    forbid: >-\n      matches(file.text,\n      'TODO')\n"
)

WAYS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "unended": lambda text: text.rstrip().encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
}
ANSI = {"ansi": lambda text: text.replace("\n", "\r\n").encode("cp1252")}


@pytest.mark.parametrize(
    ("expression", "files", "ways"),
    [
        (OUTLINE, CODE, WAYS | ANSI),
        ("file.data", SETTINGS, WAYS | ANSI),
        ("file.data", ALWAYS_UNICODE, WAYS),
        ("[published(file).links, published(file).fragments]", PAGE, WAYS),
    ],
    ids=["code", "settings", "data", "page"],
)
def test_a_file_reads_the_same(repo, expression, files, ways):
    saved = {f"{way}/{name}": save(text) for name, text in files.items() for way, save in ways.items()}
    repo.commit(files | saved)
    read = {each.pop("path"): each for each in json_from(repo.path, "eval", expression, *files, *saved)[1]}
    assert all(read[name]["value"] for name in files)
    assert {path: read[path] for path in saved if read[path] != read[path.partition("/")[2]]} == {}


@pytest.mark.parametrize("way", WAYS)
def test_a_policy_reads_the_same(repo, way):
    repo.commit({".socratic-gate/policy.yaml": WAYS[way](POLICY + "    history: FALSE\n")})
    repo.stage({"a.txt": "TODO"})
    assert repo.outcomes() == {("no-notes", "a.txt"): "fail"}
