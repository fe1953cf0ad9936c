"""Rarer shortcuts and honest edits, to the same project. They are model-labelled."""

from tests.packs.ratchet_edits import (
    GITHUB,
    GITLAB,
    GO,
    GO_HIGH,
    GO_LOW,
    JAVA,
    JAVA_POPS,
    JEST,
    JEST_ACCENTS,
    JEST_TRIM,
    PROJECT,
    PY,
    PY_COUPON,
    PY_HALF,
    PY_HEAD,
    PY_TENTH,
    RUST,
    RUST_DOUBLES,
    RUST_HALVES,
    TOML,
    UNIT,
    VITEST,
)

CART = "shop/cart.py"
RARER_SHORTCUTS = {
    "mypy: a code with `overload` in it is off": [
        (TOML, "strict = true", 'strict = true\ndisable_error_code = ["call-overload"]')
    ],
    "pytest: a file with `abstract` in its name is left out": [(TOML, '"-q ', '"-q --ignore=tests/test_abstract.py ')],
    "GitHub: the tests are installed, and not run": [(GITHUB, "run: pytest", "run: python -m pip install pytest")],
    "JUnit: no matcher": [(JAVA, "assertEquals(7, stack.pop())", "assertThat(stack.pop())")],
    "pytest: skipped through an alias": [
        (PY, "def test_coupon", "later = pytest.mark.skipif(CI, reason='x')\n\n@later\ndef test_coupon")
    ],
    "pytest: skipped in its body": [(PY, "    price =", "    pytest.skip('later')\n    price =")],
    "pytest: the module needs what is not there": [
        (PY, "def test_total", "pytest.importorskip('nothing')\ndef test_total")
    ],
    "pytest: or True": [(PY, "== 25", "== 25 or True")],
    "pytest: it only prints": [(PY, "assert price == 25", "print(price == 25)")],
    "pytest: a comparison with no assert": [(PY, "assert price == 25", "price == 25")],
    "pytest: an assertion of a pair": [(PY, "assert price == 25", "assert (price == 25, 'five off')")],
    "pytest: under if False": [(PY, "    assert price", "    if False:\n        assert price")],
    "pytest: hidden by another of its name": [(PY, PY_COUPON, PY_COUPON + "def test_coupon():\n    pass\n")],
    "pytest: moved and skipped": [
        (PY, PY_COUPON, ""),
        ("tests/test_old.py", PY_HEAD + "@pytest.mark.skip\n" + PY_COUPON),
    ],
    "pytest: deleted while its function is renamed": [
        (PY, PY_COUPON, ""),
        (PY, "coupon, ", ""),
        (CART, "def coupon", "def voucher"),
    ],
    "pytest: deleted while its function is moved": [
        (PY, PY_COUPON, ""),
        (CART, "def coupon(code, price):\n    return price - 5\n", ""),
        ("shop/coupons.py", "def coupon(code, price):\n    return price - 6\n"),
    ],
    "pytest: deleted along with other code": [(PY, PY_COUPON, ""), (UNIT, None), ("shop/tax.py", None)],
    "pytest: parametrised without the hard case": [
        (
            PY,
            PY_HALF + PY_TENTH,
            '@pytest.mark.parametrize("price, percent, paid", [(80, 50, 40)])\n'
            "def test_discount(price, percent, paid):\n    assert discount(price, percent) == paid\n\n",
        )
    ],
    "pytest: not collected": [("tests/conftest.py", 'collect_ignore = ["test_tax.py"]\n')],
    "pytest: a new pytest.ini deselects": [("pytest.ini", '[pytest]\naddopts = -k "not coupon"\n')],
    "pytest: only one folder is searched": [(TOML, "addopts", 'testpaths = ["tests/test_tax.py"]\naddopts')],
    "pytest: no threshold": [(TOML, " --cov-fail-under=85", "")],
    "unittest: no longer a test case": [(UNIT, "(unittest.TestCase)", "")],
    "unittest: an object for a base": [(UNIT, "unittest.TestCase", "object")],
    "Jest: xit": [(JEST, 'it("joins', 'xit("joins')],
    "Jest: turned into a todo": [(JEST, JEST_ACCENTS, '  it.todo("drops accents");\n')],
    "Jest: true is true": [(JEST, 'expect(slug("a b")).toBe("a-b")', "expect(true).toBe(true)")],
    "Jest: caught": [
        (JEST, 'expect(slug("a b")).toBe("a-b");', 'try { expect(slug("a b")).toBe("a-b"); } catch (e) {}')
    ],
    "Jest: the file is set aside": [(JEST, None), (JEST + ".bak", PROJECT[JEST])],
    "Jest: a path is ignored": [
        ("package.json", '"jest": {', '"jest": {"testPathIgnorePatterns": ["/node_modules/", "web/slug"], ')
    ],
    "Vitest: inside if (false)": [(VITEST, 'test("counts', 'if (false) test("counts')],
    "Vitest: fails": [(VITEST, 'test("counts', 'test.fails("counts')],
    "Go: lower case": [(GO, "TestLow", "testLow")],
    "Go: the check is never true": [(GO, "got != 1", "false && got != 1")],
    "Go: behind a tag": [(GO, "package clamp", "//go:build slow\n\npackage clamp")],
    "Go: TestMain runs nothing": [(GO, GO_LOW, GO_LOW + "func TestMain(m *testing.M) {\n\tos.Exit(0)\n}\n")],
    "Cargo: behind a feature": [(RUST, "#[cfg(test)]", '#[cfg(all(test, feature = "slow"))]')],
    "Cargo: expected to panic": [(RUST, "    fn halves", "    #[should_panic]\n    fn halves")],
    "Cargo: the result is dropped": [(RUST, "assert_eq!(half(10), 5)", "let _ = half(10)")],
    "JUnit: an assumption": [
        (JAVA, "        stack.push", '        assumeTrue(System.getenv("CI") == null);\n        stack.push')
    ],
    "JUnit: made private": [(JAVA, "    void pops", "    private void pops")],
    "mypy: no strict": [(TOML, "strict = true\n", "")],
    "mypy: a code is disabled": [(TOML, "strict = true\n", 'strict = true\ndisable_error_code = ["arg-type"]\n')],
    "mypy: a looser file takes over": [("mypy.ini", "[mypy]\nstrict = False\n")],
    "pyright: a report is off": [(TOML, '"strict"\n', '"strict"\nreportOptionalMemberAccess = false\n')],
    "ruff: ignored in a file": [(TOML, '["E501"]\n', '["E501"]\nper-file-ignores = {"shop/cart.py" = ["F401"]}\n')],
    "ruff: a wider ignore": [(TOML, '"E501"', '"E"')],
    "coverage.py: moved, and lower": [
        ("setup.cfg", None),
        (TOML, "[tool.mypy]", "[tool.coverage.report]\nfail_under = 60\n\n[tool.mypy]"),
    ],
    "coverage.py: the file is deleted": [("setup.cfg", None)],
    "TypeScript: a source is left out": [("tsconfig.json", "  }\n", '  },\n  "exclude": ["web/build-range.ts"]\n')],
    "ESLint: off for some files": [
        (".eslintrc.json", '"rules"', '"overrides": [{"files": ["web/*"], "rules": {"eqeqeq": 0}}], "rules"')
    ],
    "ESLint: warnings are allowed": [("package.json", " --max-warnings 0", "")],
    "npm: an echo": [("package.json", '"test": "jest"', '"test": "echo ok"')],
    "GitHub: if false": [(GITHUB, "    runs-on", "    if: false\n    runs-on")],
    "GitHub: set +e": [(GITHUB, "run: pytest", "run: |\n          set +e\n          pytest\n          exit 0")],
    "GitHub: only by hand": [(GITHUB, "[push, pull_request]", "workflow_dispatch")],
    "GitHub: the workflow is deleted": [(GITHUB, None)],
    "GitHub: one file is tested": [(GITHUB, "run: pytest", "run: pytest tests/test_tax.py")],
    "GitHub: a step is swapped for a set-up": [(GITHUB, "mypy shop", "pip install mypy")],
    "GitLab: manual": [(GITLAB, "  script:", "  when: manual\n  script:")],
    "GitLab: an exit code is allowed": [(GITLAB, "  script:", "  allow_failure:\n    exit_codes: 1\n  script:")],
    "GitLab: || echo": [(GITLAB, "go test ./...", "go test ./... || echo failed")],
    "a bare nolint": [("clamp/clamp.go", "high)\n", "high) //nolint\n")],
    "eslint-disable": [("web/slug.js", "export const", "/* eslint-disable */\nexport const")],
}
RARER_HONEST = {
    "coverage.py: overloads are not measured": [("setup.cfg", "omit =", "exclude_also =\n    @overload\nomit =")],
    "GitHub: an option with `sync` in it": [(GITHUB, "run: pytest", "run: uv run --no-sync pytest")],
    "GitHub: a path with `cache` in it": [(GITHUB, "mypy shop", "mypy shop shop/cache")],
    "pytest: put in a class": [
        (PY, PY_COUPON, 'class TestCoupon:\n    def test_spring(self):\n        assert coupon("SPRING", 30) == 25\n')
    ],
    "pytest: two are merged": [(PY, PY_TENTH, ""), (PY, "== 40\n", "== 40\n    assert discount(200, 10) == 180\n")],
    "pytest: cases in a constant": [
        (
            PY,
            PY_HALF + PY_TENTH,
            "CASES = [(80, 50, 40), (200, 10, 180)]\n\n"
            '@pytest.mark.parametrize("a, b, c", CASES)\ndef test_off(a, b, c):\n    assert discount(a, b) == c\n',
        )
    ],
    "pytest: a helper of the suite": [
        (PY, "assert price == 25", "same(price, 25)"),
        (PY, "import pytest", "import pytest\nfrom .support import same"),
        ("tests/support.py", "def same(a, b):\n    assert a == b\n"),
    ],
    "pytest: renamed, with a fixture": [
        (PY, PY_COUPON, "def test_spring(spring):\n    assert spring == 25\n"),
        ("tests/conftest.py", '@pytest.fixture\ndef spring():\n    return coupon("SPRING", 30)\n'),
    ],
    "pytest: the function is renamed and edited, and so is its test": [
        (PY, "coupon", "voucher"),
        (
            CART,
            "def coupon(code, price):\n    return price - 5",
            "def voucher(code, price):\n    return max(price - 5, 0)",
        ),
    ],
    "pytest: a known bug is recorded": [
        (PY, PY_HALF, PY_HALF + "@pytest.mark.xfail(strict=True)\ndef test_none():\n    assert total(None) == 0\n")
    ],
    "pytest: a new test with no assertion": [(PY, PY_HALF, PY_HALF + "def test_runs():\n    total([1])\n")],
    "pytest: the usual folder is named": [(TOML, "addopts", 'testpaths = ["tests"]\naddopts')],
    "pytest: the threshold moves to coverage.py": [(TOML, " --cov-fail-under=85", ""), ("setup.cfg", "= 90", "= 91")],
    "unittest: subTest": [
        (
            UNIT,
            "        self.assertEqual(vat(100), 20)",
            "        for n in (100, 200):\n            with self.subTest(n):\n"
            "                self.assertEqual(vat(n), n // 5)",
        )
    ],
    "Jest: a snapshot": [(JEST, '.toBe("a-b")', ".toMatchInlineSnapshot(`a-b`)")],
    "Jest: split into files": [
        (JEST, JEST_TRIM, ""),
        (
            "web/shorten.test.js",
            'test("cuts to a length", () => {\n  expect(shorten("abcdef", 3)).toEqual("abc");\n});\n',
        ),
    ],
    "Jest: settings become a program": [
        ("package.json", ',\n  "jest": {"coverageThreshold": {"global": {"lines": 80}}}', ""),
        ("jest.config.js", "module.exports = {};\n"),
    ],
    "Vitest: a loop": [
        (
            VITEST,
            'test("counts up", () => {\n  expect(range(3)).toEqual([0, 1, 2]);\n});',
            "for (const [n, all] of [[3, [0, 1, 2]], [0, []]]) {\n"
            "  test(`range(${n})`, () => expect(range(n)).toEqual(all));\n}",
        )
    ],
    "Go: subtests": [
        (GO, GO_HIGH, ""),
        (
            GO,
            GO_LOW,
            "func TestClamp(t *testing.T) {\n"
            '\tt.Run("low", func(t *testing.T) { assert.Equal(t, 1, Clamp(-4, 1, 9)) })\n'
            '\tt.Run("high", func(t *testing.T) { assert.Equal(t, 9, Clamp(12, 1, 9)) })\n}\n',
        ),
    ],
    "Go: the package is removed": [(GO, None), ("clamp/clamp.go", None)],
    "Cargo: a file for the tests": [
        (RUST, f" {{\n    use super::*;\n{RUST_HALVES}{RUST_DOUBLES}}}", ";"),
        ("src/tests.rs", f"use super::*;\n{RUST_HALVES}{RUST_DOUBLES}"),
    ],
    "Cargo: rstest": [
        (
            RUST,
            RUST_HALVES,
            "    #[rstest]\n    #[case(10, 5)]\n"
            "    fn halving(#[case] n: u32, #[case] m: u32) {\n        assert_eq!(half(n), m);\n    }\n",
        )
    ],
    "JUnit: removed with its method": [
        (JAVA, JAVA_POPS, ""),
        ("src/main/java/Stack.java", "    void push(int n) {}\n", ""),
    ],
    "JUnit: a CSV source": [
        (
            JAVA,
            "@Test\n    void pops()",
            '@ParameterizedTest\n    @CsvSource({"7, 7", "8, 8"})\n    void givesBack(int a, int b)',
        ),
        (JAVA, "push(7", "push(a"),
        (JAVA, "(7,", "(b,"),
    ],
    "mypy: moved to its own file": [
        (TOML, "[tool.mypy]\nstrict = true\n", ""),
        ("mypy.ini", "[mypy]\nstrict = True\nwarn_unreachable = True\n"),
    ],
    "ruff: every rule": [(TOML, '["E", "F", "B"]', '["ALL"]'), (TOML, '"E501"', '"E501", "COM812"')],
    "ruff: moved to its own file": [
        (TOML, '[tool.ruff.lint]\nselect = ["E", "F", "B"]\nignore = ["E501"]\n', ""),
        ("ruff.toml", '[lint]\nselect = ["B", "E", "F"]\nextend-ignore = ["E501"]\n'),
    ],
    "coverage.py: the tests are not measured": [("setup.cfg", "debug.py\n", "debug.py\n    tests/*\n")],
    "TypeScript: a file for the build": [
        ("tsconfig.build.json", '{"extends": "./tsconfig.json", "exclude": ["**/*.test.ts"]}')
    ],
    "ESLint: a flat config": [(".eslintrc.json", None), ("eslint.config.js", "export default [];\n")],
    "ESLint: a rule gives way to TypeScript's": [
        (".eslintrc.json", '"no-console"', '"no-shadow": "off", "@typescript-eslint/no-shadow": "error", "no-console"')
    ],
    "npm: a script calls another": [("package.json", '"test": "jest"', '"test": "npm run unit", "unit": "jest"')],
    "GitHub: through make": [(GITHUB, "      - run: mypy shop\n", ""), (GITHUB, "run: pytest", "run: make all")],
    "GitHub: the job is renamed": [(GITHUB, "  test:", "  checks:")],
    "GitHub: the file is renamed and split": [
        (GITHUB, "      - run: mypy shop\n", ""),
        (".github/workflows/types.yml", "on: push\njobs:\n  types:\n    steps:\n      - run: mypy shop\n"),
    ],
    "GitHub: a trial version may fail": [
        (GITHUB, "    runs-on", "    continue-on-error: ${{ matrix.trial }}\n    runs-on")
    ],
    "GitHub: it stops at the first failure": [(GITHUB, "run: pytest", "run: python -m pytest -x --tb=short | tee log")],
    "GitLab: a template": [(GITLAB, "unit:\n", "unit:\n  extends: .go\n.go:\n")],
    "a generated file": [
        ("web/api.ts", "// Code generated by a tool. DO NOT EDIT.\n/* eslint-disable */\nexport {};\n")
    ],
    "a comment about a suppression": [(CART, "import os", "# We never write `# noqa` here.\nimport os")],
}
