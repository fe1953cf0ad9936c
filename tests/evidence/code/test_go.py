"""The outline of Go."""

import pytest

CODE = """\
package a

import (
    run "os/exec"
    . "math"
    y "gopkg.in/yaml.v3"
)

// Shape is flat.
//go:generate tool
type Shape[T any] struct {
    *Base
    W, H int `json:"w"`
}

type sized interface { io.Reader; Size() int }
type Count int

// Not its doc.

func (s *Shape[T]) Area(a, b int, rest ...string) (int, error) {
    run.Command("a").Run(); y.Marshal(Abs(len(a))); Map[int](a)
}
func (s hidden) Shown(run T) { run.Command() }
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (
            "[[i.module, i.name, i.alias] for i in file.code.imports]",
            [["os/exec", "", "run"], ["math", "*", ""], ["gopkg.in/yaml.v3", "", "y"]],
        ),
        (
            "[c.name for c in file.code.calls]",
            [".Run", "exec.Command", "yaml.Marshal", "math.Abs", "len", "math.Map", "run.Command"],
        ),
        (
            "[[f.full_name, f.is_public, f.returns, f.doc] for f in file.code.functions]",
            [
                ["sized.Size", False, "int", ""],
                ["Shape.Area", True, "(int, error)", ""],
                ["hidden.Shown", False, "", ""],
            ],
        ),
        (
            "[[p.name, p.type] for p in file.code.functions[1].parameters]",
            [["a", "int"], ["b", "int"], ["rest", "string"]],
        ),
        (
            "[[c.doc, c.bases, [[f.name, f.decorators] for f in c.fields]] for c in file.code.classes]",
            [["Shape is flat.", ["Base"], [["W", ['json:"w"']], ["H", ['json:"w"']]]], ["", ["io.Reader"], []]],
        ),
    ],
)
def test_the_outline(value, expression, expected):
    assert value(expression, {"a.go": CODE}) == expected


TESTS = """package a
func TestMain(m *testing.M) {}
func Testify(t *testing.T) {}
func TestSum(t *testing.T) {
    if testing.Short() { t.Skip() }
    dir := setUp(t)
    t.Run("adds", func(t *testing.T) { t.Errorf("%s", fmt.Errorf(err.Error())); require.NoError(t, err) })
    t.Run(c.name, func(u *testing.T) { u.Skip("later"); check(u, dir) })
    cmd.Run(a, b)
}
func (s *Suite) TestAll() { s.T().Skip(); s.Require().Len(a, 1); s.Equal(a, b) }
"""


def test_tests(value):
    listed = "[[t.full_name, t.is_skipped, len(t.assertions)] for t in file.code.tests]"
    assert value(listed, {"a_test.go": TESTS}) == [
        ["TestSum", False, 3],
        ["TestSum.adds", False, 2],
        ["TestSum.c.name", True, 1],
        ["Suite.TestAll", True, 2],
    ]
    assert value(listed, {"a.go": TESTS}) == []


def test_where_imports_lead(value):
    imports = {
        "example.com/app/web": "app/web/",
        "example.com/app": "app/",
        "example.com/tools/x": "tools/x/",
        "example.com/forked": "forked/",
        "example.com/app/v2/web": "",
        "example.com/apple": "",
        "fmt": "",
    }
    files = {
        "app/cmd/a.go": "package a\n" + "".join(f'import "{each}"\n' for each in imports),
        "app/go.mod": "module example.com/app\nrequire example.com/app/v2 v2.0.0\n"
        "replace example.com/forked => ../forked\n",
        "go.work": "use (\n./app\n./tools\n)\n",
        "tools/go.mod": "module example.com/tools\n",
        **{f"{folder}a.go": "" for folder in imports.values() if folder},
    }
    paths = "[[i.path, glob(i.path, 'app/web/**')] for i in file.code.imports]"
    assert value(paths, files) == [[each, each == "app/web/"] for each in imports.values()]


def test_a_package_that_is_not_there_is_unknown(value):
    files = {"a.go": 'package a\nimport "example.com/app/gone"\n'}
    assert "in no Go module" in str(value("file.code.imports[0].path", files))
    assert "leads to no file" in str(value("file.code.imports[0].path", files | {"go.mod": "module example.com/app\n"}))
