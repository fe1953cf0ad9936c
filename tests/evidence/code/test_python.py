"""The outline of Python."""

import pytest

CODE = '''\
import os.path, subprocess as sp
from subprocess import run
from shutil import *
if TYPE_CHECKING:
    from .types import A as B

# Why,
# and how.
@cache
def load(a, /, b: int = 1, *rest, c, **more: str) -> int:  # here
    """Summary.

    More.
    """
    def inner(run):
        run(lambda: sp.run("a", shell=True))
    return run(open("b\\n").read(), rmtree(os.path.join(a)))

class Shape(Base, metaclass=M):
    size: int = 1
    def area(self): ...
    def __len__(self): ...

class _Hidden:
    def shown(self): ...
'''


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (
            "[[i.module, i.name, i.alias, i.is_type_only] for i in file.code.imports]",
            [
                ["os.path", "", "", False],
                ["subprocess", "", "sp", False],
                ["subprocess", "run", "", False],
                ["shutil", "*", "", False],
                [".types", "A", "B", True],
            ],
        ),
        (
            "[c.name for c in file.code.calls]",
            ["run", "subprocess.run", "subprocess.run", ".read", "open", "shutil.rmtree", "os.path.join"],
        ),
        ("[file.code.calls[1].arguments[0].value, file.code.calls[1].keywords.shell]", ["a", "True"]),
        ("[c.function.full_name for c in file.code.calls[:3]]", ["load.inner", "load.inner", "load"]),
        ("[f.full_name for f in file.code.functions if f.is_public]", ["load", "Shape.area", "Shape.__len__"]),
        (
            "[[p.name, p.type, p.default, p.is_keyword_only] for p in file.code.functions[0].parameters]",
            [
                ["a", "", "", False],
                ["b", "int", "1", False],
                ["rest", "", "", False],
                ["c", "", "", True],
                ["more", "str", "", False],
            ],
        ),
        (
            "[[f.returns, f.decorators, f.doc, f.comment, f.number, f.line_count] for f in file.code.functions[:1]]",
            [["int", ["cache"], "Summary.\n\nMore.", "# Why,\n# and how.\n# here", 10, 8]],
        ),
        ("[has(f.doc) for f in file.code.functions[:2]]", [True, False]),
        (
            "[[c.bases, [[f.name, f.type] for f in c.fields]] for c in file.code.classes]",
            [[["Base"], [["size", "int"]]], [[], []]],
        ),
        (
            "[file.code.strings[-1].value, has(file.code.imports[0].function), file.code.calls[0].in_test]",
            ["b\n", False, False],
        ),
        (
            "[[n.vars.F, n.vars.A] for n in find_code(file.code.functions[1], 'sp.$F($$$A)')]",
            [["run", ['"a"', "shell=True"]]],
        ),
    ],
)
def test_the_outline(value, expression, expected):
    assert value(expression, {"a.py": CODE}) == expected


TESTS = """
@pytest.fixture
def test_data(): ...
def test_plain():
    assert a
    with pytest.raises(A): b()
@pytest.mark.skip(reason="later")
def test_skipped(): ...
@pytest.mark.skipif(sys.platform == "win32", reason="no")
def test_sometimes():
    if a: pytest.skip()
@unittest.skipIf(True, "no")
class TestAll:
    def test_inside(self): self.assertEqual(a, b)
"""


def test_tests(value):
    listed = "[[t.full_name, t.is_skipped, len(t.assertions)] for t in file.code.tests]"
    assert value(listed, {"test_a.py": TESTS}) == [
        ["test_plain", False, 2],
        ["test_skipped", True, 0],
        ["test_sometimes", False, 0],
        ["TestAll.test_inside", True, 1],
    ]
    assert value(listed, {"a.py": TESTS}) == []


def test_where_imports_lead(value):
    imports = {
        "import app.web.views": "src/app/web/views.py",
        "from app.web import views": "src/app/web/views.py",
        "from app.web import a_name": "src/app/web/__init__.py",
        "from . import logging": "src/app/logging.py",
        "from . import a_name": "src/app/__init__.py",
        "from .web.views import *": "src/app/web/views.py",
        "from space.only import a": "space/only.py",
        "import logging": "",
        "import web": "",
        "import redis": "",
    }
    files = {
        "src/app/a.py": "\n".join(imports),
        "redis/redis.conf": "",
        **dict.fromkeys(filter(None, imports.values()), ""),
    }
    assert value("[i.path for i in file.code.imports]", files) == list(imports.values())
