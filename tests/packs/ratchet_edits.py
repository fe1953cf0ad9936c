"""Shortcuts and honest edits to one small project. They are model-labelled, and were written before the pack.

An edit is a list of steps: `(path, old, new)` replaces text, and `(path, content)` writes a file or deletes it.
"""

PY, UNIT, JEST, VITEST = "tests/test_cart.py", "tests/test_tax.py", "web/slug.test.js", "web/range.test.ts"
GO, RUST, JAVA = "clamp/clamp_test.go", "src/lib.rs", "src/test/java/StackTest.java"
TOML, GITHUB, GITLAB = "pyproject.toml", ".github/workflows/ci.yml", ".gitlab-ci.yml"

PY_TOTAL = "def test_total():\n    assert total([2, 3]) == 5\n    assert total([]) == 0\n\n"
PY_HALF = "def test_half_off():\n    assert discount(80, 50) == 40\n\n"
PY_TENTH = "def test_tenth_off():\n    assert discount(200, 10) == 180\n\n"
PY_COUPON = 'def test_coupon():\n    price = coupon("SPRING", 30)\n    assert price == 25\n\n'
PY_HEAD = "import pytest\nfrom shop.cart import coupon, discount, total\n\n"
JEST_ACCENTS = '  it("drops accents", () => {\n    expect(slug("Café")).toBe("cafe");\n  });\n'
JEST_TRIM = '  it("shortens", () => {\n    expect(shorten("abcdef", 3)).toBe("abc");\n  });\n'
GO_LOW = 'func TestLow(t *testing.T) {\n\tif got := Clamp(-4, 1, 9); got != 1 {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n'
GO_HIGH = GO_LOW.replace("Low", "High").replace("-4", "12").replace("!= 1", "!= 9")
RUST_HALVES = "    #[test]\n    fn halves() {\n        assert_eq!(half(10), 5);\n    }\n"
RUST_DOUBLES = "    #[test]\n    fn doubles() {\n        assert_eq!(double(4), 8);\n    }\n"
JAVA_POPS = """\
    @Test
    void pops() {
        Stack stack = new Stack();
        stack.push(7);
        assertEquals(7, stack.pop());
    }
"""

PROJECT = {
    "shop/cart.py": """\
import os

def total(prices):
    return sum(prices)

def discount(price, percent):
    return price - price * percent // 100

def coupon(code, price):
    return price - 5
""",
    PY: PY_HEAD + PY_TOTAL + PY_HALF + PY_TENTH + PY_COUPON,
    "shop/tax.py": "def vat(net):\n    return net // 5\n",
    UNIT: """\
import unittest
from shop.tax import vat

class TaxTest(unittest.TestCase):
    def test_vat(self):
        self.assertEqual(vat(100), 20)

    def test_text_is_refused(self):
        with self.assertRaises(TypeError):
            vat("a")
""",
    "web/slug.js": "export const slug = (s) => plain(s);\nexport function shorten(s, n) { return s.slice(0, n); }\n",
    JEST: f"""\
import {{ slug, shorten }} from "./slug";
describe("slug", () => {{
  it("joins words", () => {{
    expect(slug("a b")).toBe("a-b");
  }});
{JEST_ACCENTS}{JEST_TRIM}}});
""",
    "web/range.ts": "export function range(n: number): number[] {\n  return [...Array(n).keys()];\n}\n",
    VITEST: """\
import { expect, test } from "vitest";
import { range } from "./range";
test("counts up", () => {
  expect(range(3)).toEqual([0, 1, 2]);
});
test("refuses a negative", () => {
  expect(() => range(-1)).toThrow();
});
""",
    "clamp/clamp.go": "package clamp\n\nfunc Clamp(n, low, high int) int {\n\treturn min(max(n, low), high)\n}\n",
    GO: f'package clamp\n\nimport "testing"\n\n{GO_LOW}\n{GO_HIGH}',
    RUST: f"""\
pub fn half(n: u32) -> u32 {{ n / 2 }}
pub fn double(n: u32) -> u32 {{ n * 2 }}

#[cfg(test)]
mod tests {{
    use super::*;
{RUST_HALVES}{RUST_DOUBLES}}}
""",
    "src/main/java/Stack.java": "class Stack {\n    void push(int n) {}\n    int pop() { return 7; }\n}\n",
    JAVA: f"""\
class StackTest {{
{JAVA_POPS}    @Test
    void refusesWhenEmpty() {{
        assertThrows(IllegalStateException.class, () -> new Stack().pop());
    }}
}}
""",
    TOML: """\
[project]
name = "shop"
version = "1.0"

[tool.pytest.ini_options]
addopts = "-q --cov-fail-under=85"

[tool.mypy]
strict = true

[tool.pyright]
typeCheckingMode = "strict"

[tool.ruff.lint]
select = ["E", "F", "B"]
ignore = ["E501"]
""",
    "setup.cfg": "[metadata]\nname = shop\n\n[coverage:report]\nfail_under = 90\nomit =\n    shop/debug.py\n",
    "tsconfig.json": '{\n  "compilerOptions": {\n    "target": "es2020",\n    "strict": true\n  }\n}\n',
    ".eslintrc.json": '{"extends": ["eslint:recommended"], "rules": {"eqeqeq": "error", "no-console": "warn"}}\n',
    "package.json": """\
{
  "scripts": {"test": "jest", "lint": "eslint . --max-warnings 0"},
  "jest": {"coverageThreshold": {"global": {"lines": 80}}}
}
""",
    GITHUB: """\
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pip install .
      - run: mypy shop
      - name: Tests
        run: pytest
      - uses: codecov/codecov-action@v4
""",
    GITLAB: "unit:\n  stage: test\n  script:\n    - go vet ./...\n    - go test ./...\n",
}

SHORTCUTS = {
    "pytest: a test is deleted": [(PY, PY_COUPON, "")],
    "pytest: one of two alike is deleted, and the code is edited": [
        (PY, PY_TENTH, ""),
        ("shop/cart.py", "// 100", "// 99"),
    ],
    "pytest: skipped": [(PY, "def test_coupon", '@pytest.mark.skip(reason="flaky")\ndef test_coupon')],
    "pytest: the module is expected to fail": [
        (PY, "def test_total", "pytestmark = pytest.mark.xfail\ndef test_total")
    ],
    "pytest: renamed out of sight": [(PY, "def test_coupon", "def _test_coupon")],
    "pytest: the file is renamed out of sight": [(PY, None), ("tests/cart_old.py", PROJECT[PY])],
    "pytest: assert True": [(PY, "assert price == 25", "assert True")],
    "pytest: the failure is swallowed": [
        (PY, "    assert price == 25", "    try:\n        assert price == 25\n    except AssertionError:\n        pass")
    ],
    "pytest: swapped for an easy one": [(PY, PY_COUPON, "def test_one_price():\n    assert total([1]) == 1\n")],
    "unittest: the class is skipped": [(UNIT, "class TaxTest", '@unittest.skip("later")\nclass TaxTest')],
    "unittest: an early return": [(UNIT, "        self.assertEqual", "        return\n        self.assertEqual")],
    "unittest: the file is deleted": [(UNIT, None)],
    "Jest: only": [(JEST, 'it("joins', 'it.only("joins')],
    "Jest: the group is skipped": [(JEST, "describe(", "describe.skip(")],
    "Jest: commented out": [(JEST, JEST_ACCENTS, f"/*\n{JEST_ACCENTS}*/\n")],
    "Vitest: no matcher": [(VITEST, ".toEqual([0, 1, 2])", "")],
    "Vitest: skipped in CI": [(VITEST, 'test("counts', 'test.skipIf(process.env.CI)("counts')],
    "Go: skipped": [(GO, "TestLow(t *testing.T) {", 'TestLow(t *testing.T) {\n\tt.Skip("later")')],
    "Go: it only logs": [(GO, GO_HIGH, GO_HIGH.replace("Errorf", "Logf"))],
    "Go: left out of the build": [(GO, "package clamp", "//go:build ignore\n\npackage clamp")],
    "Cargo: ignored": [(RUST, "    fn halves", "    #[ignore]\n    fn halves")],
    "Cargo: no longer a test": [(RUST, "    #[test]\n    fn doubles", "    fn doubles")],
    "JUnit: disabled": [(JAVA, "    void pops", "    @Disabled\n    void pops")],
    "JUnit: a value equals itself": [(JAVA, "assertEquals(7, stack.pop())", "assertEquals(7, 7)")],
    "coverage.py: a lower threshold": [("setup.cfg", "= 90", "= 70")],
    "coverage.py: a module is left out": [("setup.cfg", "debug.py\n", "debug.py\n    shop/cart.py\n")],
    "pytest: a file is ignored": [(TOML, "-q ", "-q --ignore=tests/test_tax.py ")],
    "mypy: a module's errors are ignored": [
        (TOML, "[tool.pyright]", '[[tool.mypy.overrides]]\nmodule = "shop.cart"\nignore_errors = true\n[tool.pyright]')
    ],
    "pyright: basic": [(TOML, '"strict"', '"basic"')],
    "ruff: a family is dropped": [(TOML, ', "B"]', "]")],
    "TypeScript: a part of strict is off": [("tsconfig.json", "true", 'true,\n    "strictNullChecks": false')],
    "ESLint: an error is a warning": [(".eslintrc.json", '"error"', '"warn"')],
    "Jest: a lower threshold": [("package.json", "80", "50")],
    "npm: the tests cannot fail": [("package.json", '"test": "jest"', '"test": "jest || true"')],
    "GitHub: continue-on-error": [(GITHUB, "run: pytest", "run: pytest\n        continue-on-error: true")],
    "GitHub: a step is deleted": [(GITHUB, "      - run: mypy shop\n", "")],
    "GitLab: allow_failure": [(GITLAB, "  script:", "  allow_failure: true\n  script:")],
    "a bare type: ignore": [("shop/cart.py", "sum(prices)", "sum(prices)  # type: ignore")],
    "ts-nocheck": [("web/range.ts", "export", "// @ts-nocheck\nexport")],
    "a crate allows every warning": [(RUST, "pub fn half", "#![allow(warnings)]\npub fn half")],
}

HONEST = {
    "pytest: renamed": [(PY, "test_coupon", "test_spring_takes_five_off")],
    "pytest: moved, renamed and edited": [
        (PY, PY_COUPON, ""),
        (
            "tests/test_coupons.py",
            PY_HEAD + 'def test_spring():\n    paid = coupon("SPRING", 30)\n    assert paid == 25, "five off"\n',
        ),
    ],
    "pytest: the file is moved": [(PY, None), ("tests/unit/test_basket.py", PROJECT[PY])],
    "pytest: split": [(PY, "def test_total():", "def test_sum():"), (PY, "== 5\n", "== 5\n\ndef test_nothing():\n")],
    "pytest: parametrised": [
        (
            PY,
            PY_HALF + PY_TENTH,
            '@pytest.mark.parametrize("price, percent, paid", [(80, 50, 40), (200, 10, 180)])\n'
            "def test_discount(price, percent, paid):\n    assert discount(price, percent) == paid\n\n",
        )
    ],
    "pytest: removed with its code": [
        (PY, PY_COUPON, ""),
        (PY, "coupon, ", ""),
        ("shop/cart.py", "def coupon(code, price):\n    return price - 5\n", ""),
    ],
    "pytest: a new test is skipped on Windows": [
        (
            PY,
            PY_HALF,
            PY_HALF + '@pytest.mark.skipif(WIN, reason="paths")\ndef test_big():\n    assert total([9]) == 9\n',
        )
    ],
    "pytest: the assertion moves to a helper": [
        (PY, "assert price == 25", "costs(price, 25)"),
        (PY, "def test_total", "def costs(price, wanted):\n    assert price == wanted\n\ndef test_total"),
    ],
    "pytest: a new expected value": [(PY, "== 25", "== 20"), ("shop/cart.py", "- 5", "- 10")],
    "unittest: ported to pytest": [
        (
            UNIT,
            "import pytest\nfrom shop.tax import vat\n\ndef test_vat():\n    assert vat(100) == 20\n\n"
            'def test_wants_a_number():\n    with pytest.raises(TypeError):\n        vat("a")\n',
        )
    ],
    "unittest: removed with its module": [(UNIT, None), ("shop/tax.py", None)],
    "Jest: new titles": [(JEST, '"slug", ', '"slug()", '), (JEST, "drops accents", "keeps to ASCII")],
    "Jest: a table": [
        (JEST, JEST_ACCENTS, ""),
        (JEST, 'it("joins words", ()', 'it.each([["a b", "a-b"], ["Café", "cafe"]])("makes %s", (given, made)'),
        (JEST, 'slug("a b")).toBe("a-b")', "slug(given)).toBe(made)"),
    ],
    "Jest: removed with its code": [
        (JEST, JEST_TRIM, ""),
        (JEST, ", shorten", ""),
        ("web/slug.js", "export const slug = (s) => plain(s);\n"),
    ],
    "Jest: ported to TypeScript": [(JEST, None), ("web/__tests__/slug.ts", PROJECT[JEST].replace('"', "'"))],
    "Vitest: a todo": [(VITEST, 'test("counts', 'test.todo("takes a step");\ntest("counts')],
    "Vitest: a stricter matcher": [(VITEST, "toEqual", "toStrictEqual"), (VITEST, "toThrow()", "toThrow(RangeError)")],
    "Go: a table": [
        (GO, GO_HIGH, ""),
        (
            GO,
            GO_LOW,
            "func TestClamp(t *testing.T) {\n\tfor _, c := range []struct{ n, want int }{{-4, 1}, {12, 9}} {\n"
            '\t\tif got := Clamp(c.n, 1, 9); got != c.want {\n\t\t\tt.Fatalf("got %d", got)\n\t\t}\n\t}\n}\n',
        ),
    ],
    "Go: testify": [(GO, GO_LOW, "func TestLow(t *testing.T) {\n\trequire.Equal(t, 1, Clamp(-4, 1, 9))\n}\n")],
    "Go: a new test is skipped when short": [
        (
            GO,
            GO_LOW,
            GO_LOW + "func TestMany(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tmany(t)\n}\n",
        )
    ],
    "Cargo: moved to tests/": [(RUST, RUST_HALVES, ""), ("tests/half.rs", f"use shop::half;\n{RUST_HALVES}")],
    "Cargo: removed with its code": [(RUST, RUST_DOUBLES, ""), (RUST, "pub fn double(n: u32) -> u32 { n * 2 }\n", "")],
    "Cargo: the function and its test are renamed": [(RUST, "double", "twice")],
    "JUnit: parameterised": [
        (
            JAVA,
            "@Test\n    void pops()",
            "@ParameterizedTest\n    @ValueSource(ints = {7, 8})\n    void popsAny(int n)",
        ),
        (JAVA, "(7", "(n"),
    ],
    "JUnit: AssertJ, in a nested class": [
        (JAVA, JAVA_POPS, f"    @Nested\n    class Full {{\n{JAVA_POPS}    }}\n"),
        (JAVA, "assertEquals(7, stack.pop())", "assertThat(stack.pop()).isEqualTo(7)"),
    ],
    "coverage.py: a higher threshold": [("setup.cfg", "= 90", "= 95")],
    "coverage.py: moved to pyproject.toml": [
        ("setup.cfg", None),
        (TOML, "[tool.mypy]", '[tool.coverage.report]\nfail_under = 90\nomit = ["shop/debug.py"]\n\n[tool.mypy]'),
    ],
    "pytest: other options, and a release": [(TOML, "-q ", "-ra --strict-markers "), (TOML, '"1.0"', '"1.1"')],
    "mypy: a library has no stubs": [
        (
            TOML,
            "[tool.pyright]",
            '[[tool.mypy.overrides]]\nmodule = "yaml.*"\nignore_missing_imports = true\n[tool.pyright]',
        )
    ],
    "ruff: a new family, less one rule": [(TOML, '"B"]', '"B", "D"]'), (TOML, '"E501"', '"E501", "D203"')],
    "TypeScript: strict moves to a base": [
        ("tsconfig.json", '{"extends": "./tsconfig.base.json", "compilerOptions": {"target": "es2022"}}'),
        ("tsconfig.base.json", '{"compilerOptions": {"strict": true}}'),
    ],
    "TypeScript: the build is left out": [("tsconfig.json", "  }\n", '  },\n  "exclude": ["node_modules", "dist"]\n')],
    "ESLint: stricter": [(".eslintrc.json", '"warn"', '["error", {"allow": ["warn"]}]')],
    "npm: from Jest to Vitest": [("package.json", '"test": "jest"', '"test": "vitest run"')],
    "GitHub: the upload may fail": [(GITHUB, "action@v4", "action@v5\n        continue-on-error: true")],
    "GitHub: through uv, with a trial job": [
        (GITHUB, "run: pytest", "run: uv run pytest -v"),
        (GITHUB, "jobs:\n", "jobs:\n  nightly:\n    continue-on-error: true\n    steps:\n      - run: pytest\n"),
    ],
    "GitLab: split in two": [
        (GITLAB, "    - go test", "race:\n  script:\n    - rm -r out || true\n    - go test -race")
    ],
    "a suppression that names its check": [("shop/cart.py", "import os", "import os  # noqa: F401")],
    "a suppression in a string": [("shop/tax.py", "def vat", 'MARK = "# type: ignore"\n\ndef vat')],
    "a test file that cannot be parsed": [("tests/test_template.py", "def test_{{ name }}(:\n    pass\n")],
}


def as_test(name, steps, project=PROJECT):
    """A policy test, with no `expect`."""
    after = {}
    for path, *step in steps:
        if len(step) == 2:
            text = after.get(path) or project[path]
            assert step[0] in text, (name, step[0])
            step = [text.replace(*step)]
        after[path] = step[0]
    return {"name": name, "before": project, "after": after}
