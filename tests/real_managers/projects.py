"""A small workspace for each package manager, and edits to it.

An edit gives a value to each `FILE KEY KEY ...`. None takes the key, or the file, away.
"""

ROOT, A, B = "package.json", "p/a/package.json", "p/b/package.json"


def javascript(own, workspaces=True):
    root = {"name": "root", "version": "1.0.0", "private": True, "dependencies": {"ms": "^2.1.0", "debug": "4.3.4"}}
    return {
        ROOT: root | {"devDependencies": {"isarray": "^1.0.0"}} | ({"workspaces": ["p/*"]} if workspaces else {}),
        A: {"name": "our-a", "version": "1.0.0", "dependencies": {"is-number": "^6.0.0", "our-b": own}},
        B: {"name": "our-b", "version": "1.0.0", "peerDependencies": {"inherits": "^2.0.0"}},
        "p/d/package.json": {"name": "our-d", "version": "1.0.0", "dependencies": {"wrappy": "1"}},
        "example/package.json": {"name": "example", "version": "1.0.0"},
    }


JAVASCRIPT = {
    "scripts": {f"{ROOT} scripts": {"t": "true"}},
    "version": {f"{ROOT} version": "1.1.0"},
    "name": {f"{ROOT} name": "other"},
    "add": {f"{ROOT} dependencies leven": "^3.0.0"},
    "add optional": {f"{ROOT} optionalDependencies": {"yallist": "^4.0.0"}},
    "add alias": {f"{ROOT} dependencies old": "npm:leven@^2.0.0"},
    "add a folder": {f"{ROOT} dependencies example": "file:./example"},
    "remove": {f"{ROOT} devDependencies isarray": None},
    "narrow": {f"{ROOT} dependencies ms": "^2.1.1"},
    "major": {f"{ROOT} devDependencies isarray": "^2.0.0"},
    "tag": {f"{ROOT} devDependencies isarray": "latest"},
    "move": {f"{ROOT} dependencies ms": None, f"{ROOT} devDependencies ms": "^2.1.0"},
    "reorder": {f"{ROOT} dependencies": {"debug": "4.3.4", "ms": "^2.1.0"}},
    "optional as well": {f"{ROOT} optionalDependencies": {"ms": "^2.1.0"}},
    "member adds": {f"{A} dependencies leven": "^3.0.0"},
    "member adds a locked range": {f"{A} dependencies ms": "^2.1.0"},
    "member removes": {f"{A} dependencies is-number": None},
    "member drops a member": {f"{A} dependencies our-b": None},
    "member's version": {f"{A} version": "1.0.1"},
    "peer range": {f"{B} peerDependencies inherits": "^2.0.1"},
    "peer for development too": {f"{B} devDependencies": {"inherits": "2.0.3"}},
    "optional peer": {f"{B} peerDependenciesMeta": {"inherits": {"optional": True}}},
    "new member": {"p/c/package.json": {"name": "our-c", "version": "1.0.0", "dependencies": {"once": "1"}}},
    "member goes": {"p/d/package.json": None},
    "no member": {"example/package.json dependencies": {"leven": "3"}},
}
JOINING = {
    "folder joins": {f"{ROOT} workspaces": ["p/*", "example"]},
    "folder leaves": {f"{ROOT} workspaces": ["p/[ab]"]},
}


def overrides(at):
    return {
        "override": {at: {"ms": "^2.1.0"}},
        "override a member's": {at: {"wrappy": "1.0.1"}},
        "override nothing": {at: {"left-pad": "1.3.0"}},
    }


NPM = JAVASCRIPT | JOINING | overrides(f"{ROOT} overrides")
NPM["override below"] = {f"{ROOT} overrides": {"debug": {"ms": "2.0.0"}}}
CLASSIC_YARN = JAVASCRIPT | JOINING | overrides(f"{ROOT} resolutions")
CLASSIC_YARN["override below"] = {f"{ROOT} resolutions": {"debug/ms": "2.0.0"}}

PATHS_AND_RESOLUTIONS = {
    "member adds a folder": {f"{A} dependencies example": "file:../../example"},
    "member links a folder": {f"{A} dependencies example": "link:../../example"},
    "member takes a member by its path": {f"{A} dependencies our-d": "file:../d"},
    "override the root's": {f"{ROOT} resolutions": {"ms": "2.0.0"}},
}


def catalogs(at):
    return {
        "catalog in use": {f"{at} catalog has-flag": "^4.0.0"},
        "catalog unused": {f"{at} catalog leven": "^3.1.0"},
        "catalog taken": {f"{A} dependencies leven": "catalog:"},
    }


def with_catalog(files, at, settings):
    files[B]["dependencies"] = {"has-flag": "catalog:"}
    return files | {at: settings | {"catalog": {"has-flag": "^3.0.0", "leven": "^3.0.0"}}}


YARN = (
    CLASSIC_YARN
    | catalogs(".yarnrc.yml")
    | {"setting": {".yarnrc.yml enableColors": False}, "bin": {f"{A} bin": "./a.js"}}
)
SPACE = "pnpm-workspace.yaml"
PNPM = JAVASCRIPT | overrides(f"{SPACE} overrides") | catalogs(SPACE)
PNPM |= {
    "folder joins": {f"{SPACE} packages": ["p/*", "example"]},
    "folder leaves": {f"{SPACE} packages": ["p/*", "!p/d"]},
    "override below": {f"{SPACE} overrides": {"debug>ms": "2.0.0"}},
    "override removes": {f"{SPACE} overrides": {"wrappy": "-"}},
    "override by catalog": {f"{SPACE} overrides": {"has-flag": "catalog:"}},
    "no peers": {f"{SPACE} autoInstallPeers": False},
    "the default": {f"{SPACE} autoInstallPeers": True},
    "ignored": {f"{SPACE} ignoredOptionalDependencies": ["fsevents"]},
    "no links": {f"{SPACE} excludeLinksFromLockfile": True},
    "injected": {f"{SPACE} injectWorkspacePackages": True},
    "extension": {f"{SPACE} packageExtensions": {"debug": {"dependencies": {"once": "1"}}}},
    "config": {f"{SPACE} configDependencies": {"is-odd": "3.0.1"}},
    "setting": {f"{SPACE} saveExact": True},
}

PY, PY_A = "pyproject.toml", "p/a/pyproject.toml"


def project(name, *dependencies):
    return {"name": name, "version": "1.0", "requires-python": ">=3.10", "dependencies": list(dependencies)}


def python(*dependencies):
    extras = {"optional-dependencies": {"fast": ["iniconfig>=1"]}}
    return {"project": project("root", *dependencies) | extras, "dependency-groups": {"dev": ["mdurl"]}}


def asking(*dependencies):
    return {f"{PY} project dependencies": list(dependencies)}


PYTHON = {
    "description": {f"{PY} project description": "A shop"},
    "tool": {f"{PY} tool ruff": {"fix": True}},
    "version": {f"{PY} project version": "1.1"},
    "add": asking("six>=1.10,<2", "idna>=3", "tomli"),
    "remove": asking("six>=1.10,<2"),
    "narrow": asking("six>=1.12,<2", "idna>=3"),
    "reorder": asking("idna>=3", "six>=1.10,<2"),
    "respell": asking("Six <2, >= 1.10", "idna>=3"),
    "trailing zero": asking("six>=1.10.0,<2", "idna>=3"),
    "marker": asking("six>=1.10,<2", "idna>=3; python_version < '3.12'"),
    "marker that never holds": asking("six>=1.10,<2", "idna>=3", "tomli; python_version < '3.8'"),
    "extra of a package": asking("six>=1.10,<2", "idna[all]>=3"),
    "optional": {f"{PY} project optional-dependencies Big_One": ["tomli; os_name == 'nt' or python_version < '3.11'"]},
    "optional that never holds": {f"{PY} project optional-dependencies old": ["tomli; python_version < '3.8'"]},
    "own extra": {f"{PY} project optional-dependencies all": ["root[fast]"]},
    "empty extra": {f"{PY} project optional-dependencies none": []},
    "group": {f"{PY} dependency-groups lint": ["tomli~=2.0"]},
    "group in a group": {f"{PY} dependency-groups all": [{"include-group": "dev"}, "tomli"]},
    "empty group": {f"{PY} dependency-groups none": []},
    "group goes": {f"{PY} dependency-groups": None},
    "newer Python": {f"{PY} project requires-python": ">=3.11"},
    "capped Python": {f"{PY} project requires-python": ">=3.10,<3.14"},
    "build system": {f"{PY} build-system": {"requires": ["flit-core"], "build-backend": "flit_core.buildapi"}},
}
UV_FILES = {
    PY: python("six>=1.10,<2", "idna>=3") | {"tool": {"uv": {"workspace": {"members": ["p/*"]}}}},
    PY_A: {"project": project("our-a", "zipp>=3")},
    "example/pyproject.toml": {"project": project("example")},
}
UV = PYTHON | {
    "lowest": {f"{PY} tool uv resolution": "lowest-direct"},
    "the default": {f"{PY} tool uv resolution": "highest"},
    "prerelease": {f"{PY} tool uv prerelease": "allow"},
    "prerelease in uv.toml": {"uv.toml": {"prerelease": "allow"}},
    "forks": {f"{PY} tool uv fork-strategy": "fewest"},
    "excluded": {f"{PY} tool uv exclude-dependencies": ["idna"]},
    "constraint": {f"{PY} tool uv constraint-dependencies": ["idna<4"]},
    "override": {f"{PY} tool uv override-dependencies": ["idna<4"]},
    "environments": {f"{PY} tool uv environments": ["sys_platform == 'linux'"]},
    "required environments": {f"{PY} tool uv required-environments": ["platform_system == 'Linux'"]},
    "date": {f"{PY} tool uv exclude-newer": "2027-01-01T00:00:00Z"},
    "conflicts": {f"{PY} tool uv conflicts": [[{"extra": "fast"}, {"group": "dev"}]]},
    "metadata": {f"{PY} tool uv dependency-metadata": [{"name": "idna"}]},
    "build constraint": {f"{PY} tool uv build-constraint-dependencies": ["setuptools<99"]},
    "compatible Python": {f"{PY} project requires-python": "~=3.10"},
    "one Python": {f"{PY} project requires-python": "==3.11.*"},
    "member's capped Python": {f"{PY_A} project requires-python": ">=3.10,<=3.13"},
    "member's marker": {f"{PY_A} project dependencies": ["zipp>=3; python_version <= '3.11'"]},
    "index for nothing": {f"{PY} tool uv index": [{"name": "ours", "url": "./example", "explicit": True}]},
    "old group": {f"{PY} tool uv dev-dependencies": ["tomli"]},
    "default groups": {f"{PY} tool uv default-groups": []},
    "package": {f"{PY} tool uv package": True},
    "unused source": {f"{PY} tool uv sources": {"example": {"path": "example"}}},
    "takes a folder": asking("six>=1.10,<2", "idna>=3", "example>=1")
    | {f"{PY} tool uv sources": {"example": {"path": "example"}}},
    "takes a member": asking("six>=1.10,<2", "idna>=3", "our-a")
    | {f"{PY} tool uv sources": {"our-a": {"workspace": True}}},
    "takes a folder with groups": asking("six>=1.10,<2", "idna>=3", "example")
    | {
        f"{PY} tool uv sources": {"example": {"path": "example"}},
        "example/pyproject.toml dependency-groups x": ["zipp"],
    },
    "root is no project": {f"{PY} project": None},
    "member adds": {f"{PY_A} project dependencies": ["zipp>=3", "six"]},
    "member's older Python": {f"{PY_A} project requires-python": ">=3.9"},
    "member's newer Python": {f"{PY_A} project requires-python": ">=3.11"},
    "new member": {"p/c/pyproject.toml": {"project": project("our-c")}},
    "member goes": {PY_A: None},
    "folder joins": {f"{PY} tool uv workspace members": ["p/*", "example"]},
    "folder leaves": {f"{PY} tool uv workspace exclude": ["p/a"]},
    "no member": {"example/pyproject.toml project version": "2.0"},
}
POETRY = {name: edit for name, edit in PYTHON.items() if name != "own extra"} | {
    "Poetry's group": {f"{PY} tool poetry group": {"test": {"dependencies": {"tomli": "^2"}}}},
    "optional group": {f"{PY} tool poetry group": {"dev": {"optional": True}}},
}

TOP, CART, TILL = "Cargo.toml", "p/cart/Cargo.toml", "p/till/Cargo.toml"


def crate(name, version="1.0.0", **dependencies):
    package = {"name": name, "version": version, "edition": "2021"}
    return {"package": package, "lib": {"path": "lib.rs"}, "dependencies": dependencies}


CARGO_FILES = {
    TOP: {
        "workspace": {
            "members": ["p/*"],
            "exclude": ["apart", "registry"],
            "resolver": "2",
            "package": {"version": "1.0.0"},
            "dependencies": {"clock": "1", "idle": "1"},
        }
    },
    CART: crate("cart", {"workspace": True}, clock={"workspace": True}, coin="1.0"),
    TILL: crate("till", coin="1", apart={"path": "../../apart"}),
    "apart/Cargo.toml": crate("apart"),
    "tool/Cargo.toml": crate("tool"),
    "fork/Cargo.toml": crate("coin", "1.3.0"),
    ".cargo/config.toml": {"source": {"crates-io": {"replace-with": "ours"}, "ours": {"directory": "registry"}}},
}
for name in ("clock", "coin", "idle"):
    for version in ("1.2.0", "2.0.0"):
        CARGO_FILES[f"registry/{name}-{version}/Cargo.toml"] = crate(name, version)
        CARGO_FILES[f"registry/{name}-{version}/.cargo-checksum.json"] = {"files": {}, "package": "0" * 64}
CARGO = {
    "description": {f"{CART} package description": "A cart"},
    "add": {f"{CART} dependencies idle": "1"},
    "add for tests": {f"{TILL} dev-dependencies": {"clock": "1"}},
    "add for a target": {f"{TILL} target": {"cfg(windows)": {"dependencies": {"idle": "2"}}}},
    "add optional": {f"{TILL} dependencies idle": {"version": "1", "optional": True}},
    "add inherited": {f"{TILL} dependencies idle": {"workspace": True}},
    "second version": {f"{CART} dependencies coin2": {"package": "coin", "version": "2"}},
    "rename": {f"{CART} dependencies coin": None, f"{CART} dependencies money": {"package": "coin", "version": "1"}},
    "remove": {f"{CART} dependencies coin": None},
    "narrow": {f"{CART} dependencies coin": "~1.2"},
    "widen": {f"{CART} dependencies coin": ">=1, <3"},
    "major": {f"{CART} dependencies coin": "2"},
    "move": {f"{CART} dependencies coin": None, f"{CART} build-dependencies": {"coin": "1"}},
    "shared major": {f"{TOP} workspace dependencies clock": "2"},
    "shared narrow": {f"{TOP} workspace dependencies clock": "1.1"},
    "shared unused": {f"{TOP} workspace dependencies idle": "2"},
    "shared version": {f"{TOP} workspace package version": "1.1.0"},
    "version": {f"{TILL} package version": "1.1.0"},
    "name": {f"{TILL} package name": "desk"},
    "takes a member": {f"{TILL} dependencies cart": {"path": "../cart"}},
    "takes a folder": {f"{TILL} dependencies tool": {"path": "../../tool"}},
    "from a folder": {f"{CART} dependencies coin": {"path": "../../fork"}},
    "patch": {f"{TOP} patch": {"crates-io": {"coin": {"path": "fork"}}}},
    "new member": {"p/bag/Cargo.toml": crate("bag")},
    "member goes": {CART: None},
    "folder joins": {f"{TOP} workspace members": ["p/*", "tool"]},
    "folder leaves": {f"{TOP} workspace members": ["p/till"]},
    "no member": {"tool/Cargo.toml dependencies idle": "1"},
    "excluded adds": {"apart/Cargo.toml dependencies idle": "1"},
    "excluded adds for tests": {"apart/Cargo.toml dev-dependencies": {"idle": "1"}},
}
