"""The outline of JavaScript and TypeScript."""

import json

import pytest

IMPORTS = """\
import cp, {exec, spawn as start} from "node:child_process";
import * as fs from 'fs';
import "./setup";
export {a as b} from "./a";
export * from "./b";
const {join, resolve: full = f, ...rest} = require("path"), os = require("os"), read = require("fs").readFile;
const {load} = await import("yaml");
import(`./late`).then(f); require(name);
"""
CALLS = """\
cp.exec(a); exec?.(a, b); start(); fs?.promises["rm"](); full(); read(); a(); new os.Thing; f().then();
require("node:vm").run();
function g(exec) { exec(); const o = {join() {}}; join(); const load = () => 1; load(); }
"""


@pytest.mark.parametrize("path", ["a.js", "a.ts", "a.tsx"])
def test_imports_and_calls(value, path):
    expression = (
        "[[[i.module, i.name, i.alias] for i in file.code.imports], [c.name for c in file.code.calls if c.number > 8]]"
    )
    imports, calls = value(expression, {path: IMPORTS + CALLS})
    assert [" ".join(each) for each in imports] == [
        *("node:child_process default cp", "node:child_process exec ", "node:child_process spawn start", "fs * fs"),
        *("./setup  ", "./a a b", "./b * ", "path join ", "path resolve full", "path  rest", "os  os"),
        *("fs readFile read", "yaml load ", "./late  ", "node:vm run "),
    ]
    assert calls == [
        *("child_process.exec", "child_process.exec", "child_process.spawn", "fs.promises.rm", "path.resolve"),
        *("fs.readFile", "a", "os.Thing", ".then", "f", "vm.run", "require", "exec", "path.join", "load"),
    ]


def test_imports_of_types(value):
    code = 'import type A from "a"; import {type B, C} from "b"; import d = require("d"); let e: import("e").E; d!.f()'
    expression = "[[[i.name, i.is_type_only] for i in file.code.imports], file.code.calls[-1].name]"
    assert value(expression, {"a.ts": code}) == [
        [["default", True], ["B", True], ["C", False], ["", False], ["E", True]],
        "d.f",
    ]


def test_imports_that_the_grammar_cannot_parse_count(value):
    code = 'export type * from "a"; f<typeof import("b")>(import("c").then(g))'
    listed = "[[i.module, i.is_type_only] for i in file.code.imports]"
    assert value(listed, {"a.ts": code}) == [["a", True], ["b", True], ["c", False]]


TYPED = """\
/** Loads.
 * More. */
export function load(a: string): void;
export function load(a: string, b: number = 1, ...rest: T[]): Promise<void> { function inner() {} }
// No doc.
const later = async x => x, hidden = () => 1;
export {later};
@Entity()
export class Shape<T> extends Base<T> implements Sized {
  @Column() size: number = 1;
  constructor(private readonly db: Db, other: X) {}
  /** Its area. */
  @Get("a") area() {}
  private secret() {}
  #own = () => 1;
}
interface Quiet extends Loud { a?: T; say(): void }
export enum Colour { Red, Blue = 2 }
export namespace Space { export function open() {} function shut() {} }
export default function () {}
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (
            "[f.full_name for f in file.code.functions if f.is_public]",
            ["load", "load", "later", "Shape.constructor", "Shape.area", "Space.open", "default"],
        ),
        (
            "[f.full_name for f in file.code.functions if not f.is_public]",
            ["load.inner", "hidden", "Shape.secret", "Shape.#own", "Quiet.say", "Space.shut"],
        ),
        (
            "[[p.name, p.type, p.default] for p in file.code.functions[1].parameters]",
            [["a", "string", ""], ["b", "number", "1"], ["rest", "T[]", ""]],
        ),
        (
            "[[f.doc, f.returns, f.decorators] for f in file.code.functions if has(f.doc)]",
            [["Loads.\nMore.", "void", []], ["Loads.\nMore.", "Promise<void>", []], ["Its area.", "", ['Get("a")']]],
        ),
        (
            "[[c.bases, c.decorators, [[f.name, f.type, f.decorators] for f in c.fields]] for c in file.code.classes]",
            [
                [
                    ["Base", "Sized"],
                    ["Entity()"],
                    [["size", "number", ["Column()"]], ["db", "Db", []], ["#own", "", []]],
                ],
                [["Loud"], [], [["a", "T", []]]],
                [[], [], [["Red", "", []], ["Blue", "", []]]],
            ],
        ),
    ],
)
def test_definitions(value, expression, expected):
    assert value(expression, {"a.ts": TYPED}) == expected


def test_what_commonjs_exports(value):
    code = """
        function a() {} function b() {} function Kind() {}
        Kind.prototype.c = function () {};
        module.exports = {a, Other: Kind, d() {}, e: () => 1};
        exports.f = function () {};
        run({g() {}});
    """
    public = "[f.full_name for f in file.code.functions if f.is_public]"
    assert value(public, {"a.js": code}) == ["a", "Kind", "Kind.c", "d", "e", "f"]


TESTS = """
import {strictEqual} from "node:assert";
describe("sum", () => {
  it("adds", () => { expect(a).toEqual(expect.any(B)); expect(b); strictEqual(a, b); /a/.test("a") });
  it.each([1])("row %s", () => { a.should.be.ok });
  it.todo("later");
  it.skipIf(isWindows)("mostly", () => { if (a) this.skip() });
  fit("alone", () => {});
});
xdescribe("off", () => { test.only("inner", () => {}) });
test("node", {skip: "why"}, t => { t.test("sub", () => {}) });
test("browser", function () { test.skip(isSlow, "why") });
it("gives up", function () { this.skip() });
"""


def test_tests(value):
    listed = "[[t.full_name, t.is_skipped, t.is_focused, len(t.assertions)] for t in file.code.tests]"
    assert value(listed, {"a.test.js": TESTS}) == [
        ["sum.adds", False, False, 2],
        ["sum.row %s", False, False, 1],
        ["sum.later", True, False, 0],
        ["sum.mostly", False, False, 0],
        ["sum.alone", False, True, 0],
        ["off.inner", True, True, 0],
        ["node", True, False, 0],
        ["node.sub", True, False, 0],
        ["browser", False, False, 0],
        ["gives up", True, False, 0],
    ]
    code = "fit(a, b); if (import.meta.vitest) { f() }"
    assert value("[c.in_test for c in file.code.calls]", {"a.js": code}) == [False, True]


PROJECT = {
    "apps/web/src/built.js": "",
    "package.json": "{}",
    "pnpm-workspace.yaml": "packages: [apps/*, 'libs/**', '!libs/old']",
    "apps/web/package.json": json.dumps({"name": "web", "imports": {"#own/*": "./src/*.js"}}),
    "apps/web/tsconfig.json": '// Ours.\n{"extends": ["@acme/settings/base", "@outside/strict"],}',
    "libs/settings/package.json": '{"name": "@acme/settings"}',
    "libs/settings/base.json": '{"compilerOptions": {"baseUrl": "../../apps/web", "paths": {"@app/*": ["src/*"]}}}',
    "libs/ui/kit/package.json": json.dumps(
        {"name": "kit", "exports": {".": {"import": "./dist/main.mjs"}, "./parts/*": "./dist/esm/parts/*.js"}}
    ),
    "libs/old/package.json": '{"name": "old"}',
}


def test_where_imports_lead(value):
    imports = {
        "./b": "apps/web/src/b.tsx",
        "./b.js": "apps/web/src/b.tsx",
        "./built.js": "apps/web/src/built.ts",
        "./c.d": "apps/web/src/c.d/index.js",
        ".": "apps/web/src/index.ts",
        "../logo.svg?url": "apps/web/logo.svg",
        "@app/b": "apps/web/src/b.tsx",
        "src/b": "apps/web/src/b.tsx",
        "#own/b": "apps/web/src/b.tsx",
        "kit": "libs/ui/kit/src/main.ts",
        "kit/parts/nut": "libs/ui/kit/src/parts/nut.ts",
        "kit/built.css": "libs/ui/kit/package.json",
        "old": "",
        "react": "",
        "node:fs": "",
    }
    code = "".join(f'import "{each}";' for each in imports)
    files = {"apps/web/src/a.ts": code, **dict.fromkeys(filter(None, imports.values()), ""), **PROJECT}
    assert value("[i.path for i in file.code.imports]", files) == list(imports.values())


@pytest.mark.parametrize(
    ("module", "settings", "reason"),
    [
        ("./gone", "{}", "leads to no file"),
        ("../../out", "{}", "leads to no file"),
        ("@/undeclared", '{"extends": "./tsconfig"}', "leads to no file"),
        ("@app/gone", '{"compilerOptions": {"paths": {"@app/*": ["./*"]}}}', "leads to no file"),
        ("react", "{", "tsconfig.json cannot be read"),
    ],
)
def test_an_import_that_cannot_be_followed_is_unknown(value, module, settings, reason):
    assert reason in str(value("file.code.imports[0].path", {"a.ts": f'import "{module}"', "tsconfig.json": settings}))


def test_new_settings_bear_on_every_file_that_used_them(repo):
    rule = "{paths: 'core/*.ts', for: {i: file.code.imports}, forbid: 'glob(i.path, \"web/**\")'}"
    files = {"core/a.ts": 'import "ui"', "core/b.ts": 'import "ui"', "web/index.ts": "", "tsconfig.json": "{}"}
    repo.policy(f"rules: {{r: {rule}}}", files)
    assert repo.check(mode="all")["findings"] == []
    repo.stage({"tsconfig.json": '{"compilerOptions": {"paths": {"ui": ["./web"]}}}'})
    assert [each["path"] for each in repo.check()["findings"]] == ["core/a.ts", "core/b.ts"]


@pytest.mark.parametrize(
    ("imported", "test"),
    [
        ('import {test as t} from "vitest"', "t"),
        ('const {it: t} = require("mocha")', "t"),
        ('import * as v from "vitest"', "v.it"),
        ('import t from "node:test"', "t"),
    ],
)
def test_a_test_is_found_through_the_imports(value, imported, test):
    code = f"{imported}\ndescribe('g', () => {{ {test}.skip('a', () => {{}}); {test}('b', () => {{}}) }})"
    found = value("[[t.name, t.is_skipped] for t in file.code.tests]", {"a.test.ts": code})
    assert found == [["a", True], ["b", False]]
