"""The outline of Java."""

import pytest

CODE = """\
import java.util.*;
import java.io.File;
import static java.lang.Math.*;
import static a.B.own;

/**
 * A shape.
 */
@Entity
public class Shape extends Base implements Sized {
    @Id private int w = 1, h;
    @Override public int area(final int by, String... rest) {
        System.out.println(abs(own())); new File("a").delete(); File.listRoots(); new ArrayList<File>();
    }
    protected void own() {}
    public interface Sized { int size(); private void hidden() {} }
    record Point(int x) { public Point {} }
}
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (
            "[[i.module, i.name] for i in file.code.imports]",
            [["java.util", "*"], ["java.io", "File"], ["java.lang.Math", "*"], ["a.B", "own"]],
        ),
        (
            "[c.name for c in file.code.calls]",
            [
                *("System.out.println", "java.lang.Math.abs", "own", ".delete", "java.io.File"),
                *("java.io.File.listRoots", "ArrayList"),
            ],
        ),
        (
            "[[f.full_name, f.returns, f.decorators] for f in file.code.functions if f.is_public]",
            [["Shape.area", "int", ["Override"]], ["Shape.Sized.size", "int", []]],
        ),
        ("[[p.name, p.type] for p in file.code.functions[0].parameters]", [["by", "int"], ["rest", "String"]]),
        (
            "[[c.doc, c.bases, [[f.name, f.decorators] for f in c.fields]] for c in file.code.classes]",
            [["A shape.", ["Base", "Sized"], [["w", ["Id"]], ["h", ["Id"]]]], ["", [], []], ["", [], [["x", []]]]],
        ),
    ],
)
def test_the_outline(value, expression, expected):
    assert value(expression, {"Shape.java": CODE}) == expected


TESTS = """
class Sums {
    @Test void adds() { assertThat(a).isTrue(); Assert.assertEquals(a, b); }
    @Test(expected = A.class) @Ignore public void fails() {}
    @ParameterizedTest @DisabledOnOs(WINDOWS) void rows(int a) { assert a > 0; }
    void helper() {}
    @Nested @Disabled("later") class Inner { @org.junit.Test void deep() {} }
}
"""


def test_tests(value):
    listed = "[[t.full_name, t.is_skipped, len(t.assertions)] for t in file.code.tests]"
    assert value(listed, {"Sums.java": TESTS}) == [
        ["Sums.adds", False, 2],
        ["Sums.fails", True, 1],
        ["Sums.rows", False, 1],
        ["Sums.Inner.deep", True, 0],
    ]


@pytest.mark.parametrize(("path", "expected"), [("a/src/test/A.java", True), ("a/src/main/SplitTest.java", False)])
def test_which_files_are_tests(value, path, expected):
    assert value("file.code.classes[0].in_test", {path: "class A {}"}) is expected
