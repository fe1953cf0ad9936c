"""`init` takes over what a team has written down for other tools."""

import json

import pytest
from drafts import adopt, blocked_by, note

PACKAGES = {f"packages/{name}/package.json": json.dumps({"name": f"@shop/{name}"}) for name in ("cart", "ui", "demo")}


def refusals(repo, message):
    return {rule.removeprefix("conventional-commits.") for rule in blocked_by(repo, {"a.md": "x"}, message=message)}


def test_commitlint_with_what_it_extends(repo):
    base = "extends: ['@commitlint/config-conventional', '@commitlint/config-workspace-scopes', other-config]\n"
    rules = {
        "type-enum": [2, "always", ["feat", "fix", "deps"]],
        "header-max-length": [2, "always", 30],
        "subject-case": [0],
        "subject-full-stop": [1],
        "scope-empty": [2, "never"],
        "references-empty": [2, "never"],
    }
    manifest = {"workspaces": ["./packages/*"], "commitlint": {"extends": "./tools/base.yaml", "rules": rules}}
    result = adopt(repo, {"package.json": json.dumps(manifest), "tools/base.yaml": base, **PACKAGES})
    assert result["not_carried_over"] == [
        "package.json: extends other-config, which is a program, the rule references-empty"
    ]
    assert refusals(repo, "deps(ui): Update it.") == set()
    assert refusals(repo, "chore(ui): tidy") == {"type-enum"}
    assert refusals(repo, "fix: tidy") == {"scope-empty"}
    assert refusals(repo, "fix(api): tidy") == {"scope-enum"}
    assert refusals(repo, "fix(ui): " + "x" * 30) == {"header-max-length"}


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("commitlint.config.js", "require('fs').writeFileSync('ran', '')", "is a program"),
        (".commitlintrc.json", "{", "cannot be read"),
        (".commitlintrc.yml", "extends: ./.commitlintrc.yml\nrules: {type-enum: [2, always, 7], x: y}", "type-enum"),
        (".gitlint", "[T1]\nline-length = long\n", "is not a number"),
        (".gitlint", "[title-match-regex]\nregex = ^(?!x)\n", "RE2"),
        ("towncrier.toml", "[tool", "cannot be read"),
    ],
)
def test_what_cannot_be_carried_over_is_said(repo, path, text, said):
    [line] = adopt(repo, {path: text})["not_carried_over"]
    assert line.startswith(path) and said in line


def test_gitlint(repo):
    settings = r"""
[general]
ignore = B6, title-trailing-punctuation
contrib = CT1
[T1]
line-length = 30
[title-must-not-contain-word]
words = wip, do "not" merge
[title-match-regex]
regex = \w+: [^\\]+$
[contrib-title-conventional-commits]
types = fix,feat
[ignore-by-title]
regex = fix: release
ignore = T1
"""
    assert adopt(repo, {".gitlint": settings})["not_carried_over"] == []
    assert refusals(repo, "fix: Close the file.") == set()
    assert refusals(repo, "fix: release " + "x" * 30) == set()
    assert refusals(repo, "fix: " + "x" * 30) == {"title-max-length"}
    assert refusals(repo, "fix: WIP") == refusals(repo, 'fix: do "not" merge') == {"title-must-not-contain-word"}
    assert refusals(repo, "fix: a\\b") == {"title-match-regex"}
    assert refusals(repo, "docs: tidy\n\nShort.") == {"type-enum", "body-min-length"}


def on_a_branch(repo, files):
    repo.git("checkout", "-q", "-B", "work", "main")
    repo.commit(files)
    return {finding["rule"] for finding in repo.check(range="main..work")["findings"] if finding["blocking"]}


def test_towncrier(repo):
    adopt(repo, {"pyproject.toml": '[tool.towncrier]\ndirectory = "./notes/next/"\n', "shop.py": ""})
    assert on_a_branch(repo, {"shop.py": "x"}) == {"changelog.updated"}
    assert on_a_branch(repo, {"shop.py": "x", "notes/next/12.bugfix": "Mended.\n"}) == set()


def test_changesets(repo):
    files = {".changeset/config.json": '{"ignore": ["@shop/demo"]}', "pnpm-workspace.yaml": "packages: [packages/*]\n"}
    assert "pnpm-workspace.yaml: a workspace of 3 packages" in adopt(repo, files | PACKAGES)["carried_over"]
    assert on_a_branch(repo, {"packages/ui/a.js": "x"}) == {"changelog.updated"}
    assert on_a_branch(repo, {"packages/ui/a.js": "x", ".changeset/red-fox.md": "---\n---\nMended.\n"}) == set()
    assert on_a_branch(repo, {"packages/demo/a.js": "x", "scripts/build.js": "x"}) == set()


@pytest.mark.parametrize(
    ("release", "config", "is_due"),
    [("^3.0.0", {}, False), ("^2.27.0", {}, True), ("^3.0.0", {"privatePackages": {"version": True}}, True)],
)
def test_a_private_package_needs_a_changeset_only_if_it_is_versioned(repo, release, config, is_due):
    root = {"workspaces": ["packages/*", "site"], "devDependencies": {"@changesets/cli": release}}
    files = {"package.json": root, ".changeset/config.json": config, "site/package.json": {"private": True}}
    adopt(repo, {path: json.dumps(data) for path, data in files.items()} | PACKAGES)
    assert bool(on_a_branch(repo, {"site/a.css": "x"})) == is_due


def test_generated_and_vendored_files_are_left_alone(repo):
    files = {f"{folder}/{n}.md": note(id=n, status="draft") for folder in ("api/out", "lib/vendor") for n in range(3)}
    marks = {".gitattributes": "*.pb linguist-generated\nown.pb -linguist-generated\n"}
    result = adopt(repo, {**files, **marks, "api/.gitattributes": "/out/** linguist-vendored=true\n"})
    assert result["types"] == {}
    large = "x" * 1_100_000
    assert blocked_by(repo, {"a/b.pb": large, "api/out/c": large, "lib/vendor/d": large}) == set()
    assert blocked_by(repo, {"a/own.pb": large}) == {"hygiene.large-files"}


def test_packs_are_offered_where_there_is_use_for_them(repo):
    workflow = "on: push\npermissions: {}\njobs:\n  a:\n    steps:\n      - uses: someone/thing@v1\n"
    region = "# LINT." + "IfChange\nx = 1\n# LINT." + "ThenChange(README.md)\n"
    result = adopt(repo, {".github/workflows/a.yml": workflow, "README.md": "[a](a.py)\n", "a.py": region})
    assert result["uses"].keys() == {"hygiene", "secrets", "github-actions", "links", "paired"}
    assert result["lowered"] == [] and result["stragglers"] == [".github/workflows/a.yml"]
    assert blocked_by(repo, {".github/workflows/b.yml": workflow.replace("thing", "other")}) == {
        "github-actions.pinned"
    }
    assert [rule.split(".")[0] for rule in blocked_by(repo, {"README.md": "[a](b.py)\n"})] == ["links"]
