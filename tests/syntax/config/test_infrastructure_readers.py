"""HCL and Dockerfiles, as values."""

import pytest

from socratic_gate.errors import TextError
from socratic_gate.syntax.config import READERS, reader_for


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("[-1, 2.5, true, null, (3)]", [-1, 2.5, True, None, 3]),
        ('{ a = "1", "b c" : {}, 2 = [] }', {"a": "1", "b c": {}, "2": []}),
        (r'" # \"\\n\t\u00e9\U0001F600 $${a} %%{b} $ "', ' # "\\n\té😀 ${a} %{b} $ '),
        ("<<E\n\n  a\\n $${b}\n E", "\n  a\\n ${b}\n"),
        ("<<-E\n    a\n\n      b\n  E", "a\n\n  b\n"),
        ("<<E\nE", ""),
    ],
)
def test_a_literal(written, value):
    assert READERS["hcl"](f"x = {written}\n").natural() == {"x": value}


@pytest.mark.parametrize(
    "written", ["a", "[1][0]", '"a${b}"', '"%{if a}b%{endif}"', "<<E\n${a}\nE", "1 + 1", "!true", "[for a in b : a]"]
)
def test_an_expression_is_kept_as_it_was_written(written):
    node = READERS["hcl"](f"x = {written}\n").value["x"]
    assert (node.kind, node.text) == ("expression", written)


@pytest.mark.parametrize(
    ("written", "name", "flags", "arguments", "text"),
    [
        ("run a\\\n  # b\n\nc  d", "RUN", {}, ["ac", "d"], "ac  d"),
        ('RUN --m=a --m="b c" --n ["d e", "\\u00e9"]', "RUN", {"m": "a b c", "n": "true"}, ["d e", "é"], None),
        ("CMD ['a', 'b']", "CMD", {}, ["['a',", "'b']"], None),
        ("ENV A=\"b c\" D=e\\ f 'G'=", "ENV", {}, ["A=b c", "D=e f", "G="], None),
        ("LABEL a  b c=d", "LABEL", {}, ["a=b c=d"], None),
        ("ARG A B=1", "ARG", {}, ["A", "B=1"], None),
        ("WORKDIR /a b", "WORKDIR", {}, ["/a b"], None),
        ('HEALTHCHECK --retries=1 CMD ["a"]', "HEALTHCHECK", {"retries": "1"}, ["CMD", "a"], 'CMD ["a"]'),
        ("COPY <<A <<-'B' /c\n# a\\\nA\n\tB", "COPY", {}, ["<<A", "<<-B", "/c"], "<<A <<-'B' /c\n# a\\\nA\n\tB"),
        ("RUN a '<<B' $((1<<2)) <<<c", "RUN", {}, ["a", "'<<B'", "$((1<<2))", "<<<c"], None),
        ("# syntax=a\n#ESCAPE = `\nCOPY a `\n c:\\", "COPY", {}, ["a", "c:\\"], None),
        ("# note\n# escape=`\nCOPY a \\\n b", "COPY", {}, ["a", "b"], None),
    ],
)
def test_an_instruction(written, name, flags, arguments, text):
    [found] = READERS["dockerfile"](f"{written}\n").natural()["instructions"]
    assert found == {"name": name, "flags": flags, "arguments": arguments, "text": text or found["text"]}


@pytest.mark.parametrize(
    ("format", "text", "line", "said"),
    [
        ("hcl", "a = 1\nb = [1 2]\n", 2, "syntax error"),
        ("hcl", 'a = "x\ny"\n', 1, "not closed"),
        ("hcl", "{ a = 1 }", 1, "expected an attribute"),
        ("hcl", "a = " + "[" * 150 + "]" * 150, 1, "nested"),
        ("dockerfile", "FROM a\nRUN <<E\nb\n", 2, "never ends"),
        ("dockerfile", "FROM a b\n", 1, "FROM takes"),
        ("dockerfile", "FROM a\nENV A\n", 2, "NAME=value"),
        ("dockerfile", "FROM a\nRUN b\n  && c\n", 3, "no instruction"),
        ("dockerfile", "# escape=x\n", 1, "escape character"),
        ("dockerfile", "RUN " + "a " * 200_000, 1, "limit"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_mistake_is_named_at_its_line(format, text, line, said):
    with pytest.raises(TextError, match=said) as raised:
        READERS[format](text)
    assert raised.value.line == line


def test_defaults_that_double_do_not_fill_memory():
    [stage] = READERS["dockerfile"]("ARG A=a\n" + "ARG A=$A$A\n" * 200 + "FROM $A").natural()["stages"]
    assert "$" in stage["image"]


def test_which_files_are_dockerfiles():
    names = ["Dockerfile", "a/Containerfile", "a.Dockerfile", "dockerfile.dev"]
    others = ["Dockerfile.dockerignore", "Dockerfile.dev.dockerignore", "Dockerfile.md", "Dockerfile/a", "dockerfiles"]
    assert [name for name in names + others if reader_for(name) is READERS["dockerfile"]] == names


def test_a_stage_has_the_user_that_it_sets_or_inherits():
    text = "FROM a AS b\nUSER root\nUSER app\nFROM b AS c\nFROM C AS d\nFROM d\nUSER 0\nFROM e\nFROM d\n"
    stages = READERS["dockerfile"](text).natural()["stages"]
    assert [stage.get("user") for stage in stages] == ["app", "app", "app", "0", None, "app"]
