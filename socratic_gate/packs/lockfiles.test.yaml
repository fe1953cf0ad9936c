- name: both change
  before: &locked {package.json: '{"dependencies": {}}', package-lock.json: '{"packages": {}}'}
  after: {package.json: &more '{"dependencies": {"ms": "2"}}', package-lock.json: '{"packages": {"ms": {}}}'}
  expect: {lockfiles.updated: pass}
- name: only the manifest changes
  before: *locked
  after: {package.json: *more}
  expect: {lockfiles.updated: fail}
- name: another folder's lockfile does not count
  before: {"[a]/Cargo.toml": "", "[a]/Cargo.lock": "", b/Cargo.lock: ""}
  after: {"[a]/Cargo.toml": "dependencies.log = '0.4'", b/Cargo.lock: "version = 4"}
  expect: {lockfiles.updated: fail}
- name: a project with no lockfile
  before: {package.json: "{}"}
  after: {package.json: *more}
  expect: {lockfiles.updated: pass}
- name: only the lockfile changes
  before: *locked
  after: {package-lock.json: "{}"}
  expect: {lockfiles.updated: pass}
- name: the lockfile is deleted
  before: *locked
  after: {package-lock.json: null}
  expect: {lockfiles.kept: fail}
- name: another takes its place
  before: *locked
  after: {package-lock.json: null, yarn.lock: "# yarn lockfile v1\n"}
  expect: {lockfiles.kept: pass}
- name: the whole package goes
  before: *locked
  after: {package.json: null, package-lock.json: null}
  expect: {lockfiles.kept: pass}

# npm, Yarn, pnpm and Bun
- name: scripts and a description need none
  before: {package.json: '{}', package-lock.json: "{}"}
  after: {package.json: '{"scripts": {"t": "a"}, "description": "b", "dependencies": {}}'}
  expect: {lockfiles.updated: pass}
- name: nor does the order of dependencies
  before: {package.json: '{"dependencies": {"a": "1", "b": "1"}}', package-lock.json: "{}"}
  after: {package.json: '{"dependencies": {"b": "1", "a": "1"}}'}
  expect: {lockfiles.updated: pass}
- name: npm records the version
  before: {package.json: '{"version": "1.0.0"}', package-lock.json: "{}"}
  after: {package.json: '{"version": "1.1.0"}'}
  expect: {lockfiles.updated: fail}
- name: pnpm does not
  before: {package.json: '{"version": "1.0.0"}', pnpm-lock.yaml: ""}
  after: {package.json: '{"version": "1.1.0"}'}
  expect: {lockfiles.updated: pass}
- name: pnpm records the table
  before: {package.json: '{"dependencies": {"a": "1"}}', pnpm-lock.yaml: ""}
  after: {package.json: '{"devDependencies": {"a": "1"}}'}
  expect: {lockfiles.updated: fail}
- name: Yarn does not
  before:
    package.json: '{"dependencies": {"a": "1"}}'
    yarn.lock: &berry |
      __metadata:
        version: 8
      "a@npm:1":
        resolution: "a@npm:1.0.0"
      "shop@workspace:.":
        resolution: "shop@workspace:."
        dependencies:
          a: "npm:1"
  after: {package.json: '{"devDependencies": {"a": "1"}}'}
  expect: {lockfiles.updated: pass}
- name: Yarn records peers from version 2 on
  before: {package.json: '{}', yarn.lock: "__metadata:\n"}
  after: {package.json: '{"peerDependencies": {"a": "1"}}'}
  expect: {lockfiles.updated: fail}
- name: an override
  before: {package.json: '{}', package-lock.json: "{}"}
  after: {package.json: '{"overrides": {"a": "1"}}'}
  expect: {lockfiles.updated: fail}
- name: a member of a workspace
  before: {package.json: '{"workspaces": ["./p/*/", "!p/old"]}', p/a/package.json: '{}', bun.lock: "{}"}
  after: {p/a/package.json: '{"dependencies": {"a": "1"}}'}
  expect: {lockfiles.updated: fail}
- name: a member, with the root's lockfile
  before: {package.json: '{"workspaces": ["./p/*/", "!p/old"]}', p/a/package.json: '{}', package-lock.json: "{}"}
  after: {p/a/package.json: '{"dependencies": {"a": "1"}}', package-lock.json: '{"a": 1}'}
  expect: {lockfiles.updated: pass}
- name: a new member
  before: {package.json: '{"workspaces": ["./p/*/", "!p/old"]}', package-lock.json: "{}"}
  after: {p/a/package.json: '{}'}
  expect: {lockfiles.updated: fail}
- name: a member that is deleted
  before: {package.json: '{"workspaces": ["./p/*/", "!p/old"]}', p/a/package.json: '{}', package-lock.json: "{}"}
  after: {p/a/package.json: null}
  expect: {lockfiles.updated: fail}
- name: a folder that the workspace leaves out
  before: {package.json: '{"workspaces": ["./p/*/", "!p/old"]}', package-lock.json: "{}"}
  after: {p/old/package.json: '{"dependencies": {"a": "1"}}'}
  expect: {lockfiles.updated: pass}
- name: a fixture inside a member, even a broken one
  before: {package.json: '{"workspaces": ["./p/*/", "!p/old"]}', p/a/package.json: '{}', package-lock.json: "{}"}
  after: {p/a/test/package.json: "{"}
  expect: {lockfiles.updated: pass}
- name: an example in a project that is no workspace
  before: {package.json: '{}', package-lock.json: "{}"}
  after: {example/package.json: '{"dependencies": {"a": "1"}}'}
  expect: {lockfiles.updated: pass}
- name: a member that cannot be read
  before: {package.json: '{"workspaces": ["./p/*/", "!p/old"]}', p/a/package.json: '{}', package-lock.json: "{}"}
  after: {p/a/package.json: "{"}
  expect: {lockfiles.updated: unknown}
- name: Yarn 1 already has that range
  before:
    package.json: '{"workspaces": ["./p/*/", "!p/old"]}'
    p/a/package.json: '{}'
    yarn.lock: "a@^1, a@^1.2:\n"
  after: {p/a/package.json: '{"dependencies": {"a": "^1.2"}}'}
  expect: {lockfiles.updated: pass}
- name: Yarn 1 does not record members
  before:
    package.json: '{"workspaces": ["./p/*/", "!p/old"]}'
    p/a/package.json: '{}'
    p/b/package.json: '{"name": "b"}'
    yarn.lock: ""
  after: {p/a/package.json: '{"dependencies": {"b": "*"}}'}
  expect: {lockfiles.updated: pass}
- name: Yarn 1 keeps what another member needs
  before:
    package.json: '{"workspaces": ["./p/*/", "!p/old"]}'
    p/a/package.json: '{"dependencies": {"a": "1"}}'
    p/b/package.json: '{"dependencies": {"a": "1"}}'
    yarn.lock: ""
  after: {p/a/package.json: '{}'}
  expect: {lockfiles.updated: pass}
- name: Yarn 1 drops what nothing needs
  before: {package.json: '{"dependencies": {"a": "1"}}', yarn.lock: "a@1:\n"}
  after: {package.json: '{}'}
  expect: {lockfiles.updated: fail}
- name: a catalog's entry that is in use
  before: &catalog
    package.json: '{"dependencies": {"a": "catalog:"}}'
    pnpm-workspace.yaml: "catalog: {a: ^1, b: ^1}"
    pnpm-lock.yaml: |
      lockfileVersion: '9.0'
      settings: {autoInstallPeers: true}
      catalogs: {default: {a: {specifier: ^1}}}
      importers: {.: {dependencies: {a: {specifier: 'catalog:'}}}}
  after: {pnpm-workspace.yaml: "catalog: {a: ^2, b: ^1}"}
  expect: {lockfiles.updated: fail}
- name: one that is not
  before: *catalog
  after: {pnpm-workspace.yaml: "catalog: {a: ^1, b: ^2}"}
  expect: {lockfiles.updated: pass}
- name: a folder joins the workspace
  before: {pnpm-workspace.yaml: "packages: []", p/a/package.json: '{}', pnpm-lock.yaml: ""}
  after: {pnpm-workspace.yaml: "packages: [p/*]"}
  expect: {lockfiles.updated: fail}
- name: a member's lockfile gives way to the root's
  before:
    package.json: '{"workspaces": ["./p/*/", "!p/old"]}'
    p/a/package.json: '{}'
    p/a/yarn.lock: "a"
    package-lock.json: "{}"
  after: {p/a/yarn.lock: null}
  expect: {lockfiles.kept: pass}

# Python
- name: a tool's settings and the build's needs
  before: {pyproject.toml: "", uv.lock: ""}
  after: {pyproject.toml: "tool.ruff.fix = true\nbuild-system.requires = ['flit']"}
  expect: {lockfiles.updated: pass}
- name: another spelling of a requirement
  before: {pyproject.toml: "project.dependencies = ['Flask_Login >= 1, <2']", uv.lock: ""}
  after: {pyproject.toml: "project.dependencies = ['flask-login<2,>=1']"}
  expect: {lockfiles.updated: pass}
- name: an extra
  before: {pyproject.toml: "project.dependencies = ['a']", uv.lock: ""}
  after: {pyproject.toml: "project.dependencies = ['a[b]']"}
  expect: {lockfiles.updated: fail}
- name: a dependency group
  before: {pyproject.toml: "", uv.lock: ""}
  after: {pyproject.toml: "dependency-groups.dev = ['a']"}
  expect: {lockfiles.updated: fail}
- name: uv records the version
  before: &uv
    pyproject.toml: "project = {name = 'a', version = '1', dependencies = ['b>=1']}"
    uv.lock: |
      version = 1
      [[package]]
      name = "a"
      version = "1"
      source = {virtual = "."}
      metadata.requires-dist = [{name = "b", specifier = ">=1"}]
  after: {pyproject.toml: "project = {name = 'a', version = '2', dependencies = ['b>=1']}"}
  expect: {lockfiles.updated: fail}
- name: Poetry does not
  before: {pyproject.toml: "project.version = '1'", poetry.lock: ""}
  after: {pyproject.toml: "project.version = '2'"}
  expect: {lockfiles.updated: pass}
- name: a group of Poetry's
  before: {pyproject.toml: "", poetry.lock: ""}
  after: {pyproject.toml: "tool.poetry.group.test.dependencies.a = '^1'"}
  expect: {lockfiles.updated: fail}
- name: a member of uv's workspace
  before:
    pyproject.toml: "[tool.uv.workspace]\nmembers = ['p/*']\nexclude = ['p/old']"
    p/a/pyproject.toml: ""
    uv.lock: ""
  after: {p/a/pyproject.toml: "project.dependencies = ['a']"}
  expect: {lockfiles.updated: fail}
- name: a folder that uv leaves out
  before: {pyproject.toml: "[tool.uv.workspace]\nmembers = ['p/*']\nexclude = ['p/old']", uv.lock: ""}
  after: {p/old/pyproject.toml: "project.dependencies = ['a']", tests/broken/pyproject.toml: "["}
  expect: {lockfiles.updated: pass}
- name: a folder that Poetry takes by its path
  before: {pyproject.toml: "tool.poetry.dependencies.a.path = 'lib'", lib/pyproject.toml: "", poetry.lock: ""}
  after: {lib/pyproject.toml: "project.dependencies = ['b']"}
  expect: {lockfiles.updated: fail}
- name: but not its own groups
  before: {pyproject.toml: "tool.poetry.dependencies.a.path = 'lib'", lib/pyproject.toml: "", poetry.lock: ""}
  after: {lib/pyproject.toml: "dependency-groups.dev = ['b']"}
  expect: {lockfiles.updated: pass}
- name: a Pipfile's scripts
  before: {Pipfile: "", Pipfile.lock: "{}"}
  after: {Pipfile: "scripts.t = 'a'"}
  expect: {lockfiles.updated: pass}
- name: a Pipfile's packages
  before: {Pipfile: "", Pipfile.lock: "{}"}
  after: {Pipfile: "packages.a = '*'"}
  expect: {lockfiles.updated: fail}

# Cargo
- name: the locked version meets the new requirement
  before:
    Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4'"
    Cargo.lock: "package = [{name='a', version='1.0.0', dependencies=['log']}, {name='log', version='0.4.9', source='x'}]"
  after: {Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndev-dependencies.log = '0.4.5'"}
  expect: {lockfiles.updated: pass}
- name: it does not
  before:
    Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4'"
    Cargo.lock: "package = [{name='a', version='1.0.0', dependencies=['log']}, {name='log', version='0.4.9', source='x'}]"
  after: {Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4.10'"}
  expect: {lockfiles.updated: fail}
- name: a crate is dropped
  before:
    Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4'"
    Cargo.lock: "package = [{name='a', version='1.0.0', dependencies=['log']}, {name='log', version='0.4.9', source='x'}]"
  after: {Cargo.toml: "package = {name = 'a', version = '1.0.0'}\n"}
  expect: {lockfiles.updated: fail}
- name: a crate comes from git
  before:
    Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4'"
    Cargo.lock: "package = [{name='a', version='1.0.0', dependencies=['log']}, {name='log', version='0.4.9', source='x'}]"
  after:
    Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log.git = 'https://example.com/log'"
  expect: {lockfiles.updated: fail}
- name: or from another registry
  before:
    Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4'"
    Cargo.lock: "package = [{name='a', version='1.0.0', dependencies=['log']}, {name='log', version='0.4.9', source='x'}]"
  after: {Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = {version = '0.4', registry = 'b'}"}
  expect: {lockfiles.updated: fail}
- name: Cargo records the version
  before:
    Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4'"
    Cargo.lock: "package = [{name='a', version='1.0.0', dependencies=['log']}, {name='log', version='0.4.9', source='x'}]"
  after: {Cargo.toml: "package = {name = 'a', version = '1.1.0'}\ndependencies.log = '0.4'"}
  expect: {lockfiles.updated: fail}
- name: a requirement moves to the root
  before:
    Cargo.toml: "workspace.members = ['a']"
    a/Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4'"
    Cargo.lock: "package = [{name='a', version='1.0.0', dependencies=['log']}, {name='log', version='0.4.9', source='x'}]"
  after:
    Cargo.toml: "[workspace]\nmembers = ['a']\ndependencies = {log = '0.4', unused = '1'}"
    a/Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log.workspace = true"
  expect: {lockfiles.updated: pass}
- name: a member of Cargo's workspace
  before:
    Cargo.toml: "workspace.members = ['a']"
    a/Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4'"
    Cargo.lock: "package = [{name='a', version='1.0.0', dependencies=['log']}, {name='log', version='0.4.9', source='x'}]"
  after: {a/Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies = {log = '0.4', rand = '0.8'}"}
  expect: {lockfiles.updated: fail}
- name: a crate that is a member by its path
  before:
    Cargo.toml: "workspace = {}\ndependencies.b.path = 'b'"
    b/Cargo.toml: "package.name = 'b'"
    Cargo.lock: "package = [{name='b', version='0.0.0'}]"
  after: {b/Cargo.toml: "package.name = 'b'\ndependencies.rand = '0.8'"}
  expect: {lockfiles.updated: fail}
- name: a crate joins the workspace
  before:
    Cargo.toml: "workspace.members = ['a']"
    a/Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4'"
    Cargo.lock: "package = [{name='a', version='1.0.0', dependencies=['log']}, {name='log', version='0.4.9', source='x'}]"
    b/Cargo.toml: "package.name = 'b'"
  after: {Cargo.toml: "workspace.members = ['a', 'b']"}
  expect: {lockfiles.updated: fail}
- name: crates that are no members
  before:
    Cargo.toml: "workspace.members = ['a']"
    a/Cargo.toml: "package = {name = 'a', version = '1.0.0'}\ndependencies.log = '0.4'"
    Cargo.lock: "package = [{name='a', version='1.0.0', dependencies=['log']}, {name='log', version='0.4.9', source='x'}]"
  after: {fuzz/Cargo.toml: "dependencies.rand = '0.8'", a/tests/broken/Cargo.toml: "["}
  expect: {lockfiles.updated: pass}

# What the lockfile holds decides, whether or not it is touched
- name: npm's lockfile gains one package of two
  before: &npm
    package.json: '{"dependencies": {"a": "^1"}}'
    package-lock.json: '{"packages": {"": {"dependencies": {"a": "^1"}}, "node_modules/a": {"version": "1.2.0"}}}'
  after:
    package.json: '{"dependencies": {"a": "^1", "b": "1", "c": "1"}}'
    package-lock.json: &two >-
      {"packages": {"": {"dependencies": {"a": "^1", "b": "1"}},
      "node_modules/a": {"version": "1.2.0"}, "node_modules/b": {"version": "1.0.0"}}}
  expect: {lockfiles.updated: fail}
- name: it gains the only one
  before: *npm
  after: {package.json: '{"dependencies": {"a": "^1", "b": "1"}}', package-lock.json: *two}
  expect: {lockfiles.updated: pass}
- name: only the lockfile gains it
  before: *npm
  after: {package-lock.json: *two}
  expect: {lockfiles.updated: fail}
- name: the manifest catches up with it
  before: {package.json: '{"dependencies": {"a": "^1"}}', package-lock.json: *two}
  after: {package.json: '{"dependencies": {"a": "^1", "b": "1"}}'}
  expect: {lockfiles.updated: pass}
- name: an old disagreement stays
  before: {package.json: '{"dependencies": {"a": "^1"}}', package-lock.json: *two}
  after: {package.json: '{"dependencies": {"a": "^1"}, "private": true}'}
  expect: {lockfiles.updated: pass}
- name: a range is edited in both by hand
  before: *npm
  after:
    package.json: '{"dependencies": {"a": "^2"}}'
    package-lock.json: '{"packages": {"": {"dependencies": {"a": "^2"}}, "node_modules/a": {"version": "1.2.0"}}}'
  expect: {lockfiles.updated: fail}
- name: an override that the locked version meets
  before: *npm
  after: {package.json: '{"dependencies": {"a": "^1"}, "overrides": {"a": "1.2.0"}}'}
  expect: {lockfiles.updated: pass}
- name: a lockfile is broken
  before: *npm
  after: {package-lock.json: "<<<<<<< ours"}
  expect: {lockfiles.updated: unknown}
- name: a blank line is no answer, in a lockfile of any kind
  before: {Gemfile: "gem 'a'", Gemfile.lock: "a\n"}
  after: {Gemfile: "gem 'b'", Gemfile.lock: "a\n\n"}
  expect: {lockfiles.updated: fail}
- name: a resolution that Yarn has not locked
  before: {package.json: '{"dependencies": {"a": "1"}}', yarn.lock: *berry}
  after: {package.json: '{"dependencies": {"a": "1"}, "resolutions": {"a": "1.1.0"}}'}
  expect: {lockfiles.updated: fail}
- name: Yarn 3 leaves a range unquoted
  before: {package.json: '{}', yarn.lock: ""}
  after:
    package.json: '{"dependencies": {"a": "1.10"}}'
    yarn.lock: |
      __metadata:
        version: 6
      "a@npm:1.10":
        resolution: "a@npm:1.10.0"
      "shop@workspace:.":
        resolution: "shop@workspace:."
        dependencies:
          a: 1.10
  expect: {lockfiles.updated: pass}
- name: a setting of pnpm's
  before: *catalog
  after: {pnpm-workspace.yaml: "{catalog: {a: ^1}, autoInstallPeers: false}"}
  expect: {lockfiles.updated: fail}
- name: its default, written out
  before: *catalog
  after: {pnpm-workspace.yaml: "{catalog: {a: ^1}, autoInstallPeers: true}"}
  expect: {lockfiles.updated: pass}
- name: a configuration package, where the lockfile changes for another reason
  before: &config
    package.json: '{}'
    pnpm-workspace.yaml: "configDependencies: {a: 1.0.0}"
    pnpm-lock.yaml: |
      importers: {.: {configDependencies: {a: {specifier: 1.0.0}}}}
      ---
      {lockfileVersion: '9.0', importers: {.: {}}}
  after:
    pnpm-workspace.yaml: "configDependencies: {a: 2.0.0}"
    pnpm-lock.yaml: |
      importers: {.: {configDependencies: {a: {specifier: 1.0.0}}}}
      ---
      {lockfileVersion: '9.0', importers: {.: {}}, time: {}}
  expect: {lockfiles.updated: fail}
- name: one that carries its own checksum
  before: *config
  after: {pnpm-workspace.yaml: "configDependencies: {a: 1.0.0, b: 1.0.0+sha512-x}"}
  expect: {lockfiles.updated: pass}
- name: Yarn 1 gains a package, and not the folder that is asked for too
  before: &classic
    package.json: '{"dependencies": {"a": "1"}}'
    tool/package.json: '{"name": "tool"}'
    yarn.lock: |
      a@1:
        version "1.0.0"
        dependencies:
          b "^1.0.0"
      b@^1.0.0:
        version "1.0.0"
  after:
    package.json: '{"dependencies": {"a": "1", "b": "1", "tool": "file:./tool"}}'
    yarn.lock: |
      a@1:
        version "1.0.0"
        dependencies:
          b "^1.0.0"
      b@1, b@^1.0.0:
        version "1.0.0"
  expect: {lockfiles.updated: fail}
- name: it has the folder in another spelling
  before: {package.json: '{}', tool/package.json: '{"name": "tool"}', yarn.lock: ""}
  after:
    package.json: '{"dependencies": {"tool": "file:./tool"}}'
    yarn.lock: "\"tool@file:tool\":\n  version \"0.0.0\"\n"
  expect: {lockfiles.updated: pass}
- name: it keeps an entry that nothing asks for any longer
  before: *classic
  after: {package.json: '{}', yarn.lock: "b@^1.0.0:\n  version \"1.0.0\"\n"}
  expect: {lockfiles.updated: fail}
- name: it has a resolution's entry, and has not applied it
  before: *classic
  after:
    package.json: &resolved '{"dependencies": {"a": "1"}, "resolutions": {"b": "1.1.0"}}'
    yarn.lock: |
      a@1:
        version "1.0.0"
        dependencies:
          b "^1.0.0"
      b@1.1.0:
        version "1.1.0"
      b@^1.0.0:
        version "1.0.0"
  expect: {lockfiles.updated: fail}
- name: it has applied it
  before: *classic
  after:
    package.json: *resolved
    yarn.lock: |
      a@1:
        version "1.0.0"
        dependencies:
          b "^1.0.0"
      b@1.1.0, b@^1.0.0:
        version "1.1.0"
  expect: {lockfiles.updated: pass}
- name: a cap on Python, where uv's lockfile changes for another reason
  before: &bare-uv
    pyproject.toml: "project = {name = 'a', requires-python = '>=3.10'}"
    uv.lock: |
      version = 1
      requires-python = ">=3.10"
      package = [{name = "a", source.virtual = "."}, {name = "b", source.registry = "https://pypi.org/simple"}]
  after:
    pyproject.toml: "project = {name = 'a', requires-python = '>=3.10,<3.12'}"
    uv.lock: &rewritten |
      version = 1
      requires-python = ">=3.10"
      package = [{name = "a", source.virtual = "."}]
  expect: {lockfiles.updated: fail}
- name: a cap in uv's own spelling
  before: *bare-uv
  after:
    pyproject.toml: "project = {name = 'a', requires-python = '>=3.10,<3.11'}"
    uv.lock: |
      version = 1
      requires-python = "==3.10.*"
      package = [{name = "a", source.virtual = "."}]
  expect: {lockfiles.updated: pass}
- name: a member that asks for an older Python, beside a root that asks for none
  before: {pyproject.toml: "", uv.lock: ""}
  after:
    pyproject.toml: "tool.uv.workspace.members = ['*']"
    a/pyproject.toml: "project = {name = 'a', requires-python = '>=3.9'}"
    b/pyproject.toml: "project = {name = 'b', requires-python = '>=3.10'}"
    uv.lock: |
      version = 1
      requires-python = ">=3.10"
      manifest.members = ["a", "b"]
      package = [{name = "a", source.virtual = "a"}, {name = "b", source.virtual = "b"}]
  expect: {lockfiles.updated: pass}
- name: environments, where the lockfile changes for another reason
  before: *bare-uv
  after: {uv.toml: &linux "environments = [\"platform_system == 'Linux'\"]", uv.lock: *rewritten}
  expect: {lockfiles.updated: fail}
- name: both have new environments, and only uv can tell whether two markers mean the same
  before: *bare-uv
  after:
    uv.toml: *linux
    uv.lock: |
      version = 1
      requires-python = ">=3.10"
      supported-markers = ["sys_platform == 'linux'"]
      package = [{name = "a", source.virtual = "."}]
  expect: {lockfiles.updated: pass}
- name: one more index leaves the packages where they are
  before: *bare-uv
  after: {uv.toml: "index = [{url = 'https://x.test/simple'}]"}
  expect: {lockfiles.updated: pass}
- name: one in place of PyPI does not
  before: *bare-uv
  after: {uv.toml: "index = [{url = 'https://x.test/simple', default = true}]"}
  expect: {lockfiles.updated: fail}
- name: a package's own index moves
  before:
    pyproject.toml: |
      project = {name = 'a', dependencies = ['b']}
      tool.uv = {sources.b.index = 'x', index = [{name = 'x', url = 'https://x.test/1'}]}
    uv.lock: |
      version = 1
      package = [{name = "a", source.virtual = ".", metadata.requires-dist = [{name = "b", index = "https://x.test/1"}]}]
  after:
    pyproject.toml: |
      project = {name = 'a', dependencies = ['b']}
      tool.uv = {sources.b.index = 'x', index = [{name = 'x', url = 'https://x.test/2'}]}
  expect: {lockfiles.updated: fail}
- name: a setting of uv's
  before: *uv
  after: {uv.toml: "resolution = 'lowest'"}
  expect: {lockfiles.updated: fail}
- name: uv takes another spelling, saved on Windows
  before: *uv
  after: {pyproject.toml: "\uFEFF[project]\r\nname = 'A'\r\nversion = '1.0'\r\ndependencies = ['B >= 1.0']\r\n"}
  expect: {lockfiles.updated: pass}
- name: Poetry's hash is that of the manifest
  before: {pyproject.toml: "", poetry.lock: ""}
  after:
    pyproject.toml: "project.dependencies = ['a', 'b']"
    poetry.lock: &poetry |
      # This file is automatically @generated by Poetry 2.5.4
      [metadata]
      content-hash = "a7f221f79ef43be1f9849a8a4c31f988ac2acf999763212c3a41dcd28d4169ab"
  expect: {lockfiles.updated: pass}
- name: even another order changes it
  before: {pyproject.toml: "project.dependencies = ['a', 'b']", poetry.lock: *poetry}
  after: {pyproject.toml: "project.dependencies = ['b', 'a']"}
  expect: {lockfiles.updated: fail}
- name: go.sum gains another module's sum
  before: {go.mod: "require x.test/a v1.0.0", go.sum: "x.test/a v1.0.0/go.mod h1:x\n"}
  after: {go.mod: "require x.test/a v1.1.0", go.sum: "x.test/b v1.1.0/go.mod h1:x\n"}
  expect: {lockfiles.updated: fail}

# Go, and the others
- name: the version of Go, and a sum that is there
  before: {go.mod: "go 1.21", go.sum: "x.test/a v1.0.0/go.mod h1:x\n"}
  after: {go.mod: "go 1.22\nrequire x.test/a v1.0.0"}
  expect: {lockfiles.updated: pass}
- name: a sum that is not
  before: {go.mod: "require x.test/a v1.0.0", go.sum: "x.test/a v1.0.0/go.mod h1:x\n"}
  after: {go.mod: "require x.test/a v1.1.0"}
  expect: {lockfiles.updated: fail}
- name: a module of the workspace needs no sum
  before:
    go.work: "use (\n./a\n./b\n)"
    go.work.sum: ""
    a/go.mod: "module x.test/m"
    b/go.mod: "module x.test/b"
  after: {a/go.mod: "module x.test/m\nrequire x.test/b v0.1.0"}
  expect: {lockfiles.updated: pass}
- name: another does
  before:
    go.work: "use (\n./a\n./b\n)"
    go.work.sum: ""
    a/go.mod: "module x.test/m"
    b/go.mod: "module x.test/b"
  after: {a/go.mod: "module x.test/m\nrequire x.test/c v0.1.0"}
  expect: {lockfiles.updated: fail}
- name: Composer's scripts
  before: {composer.json: '{}', composer.lock: "{}"}
  after: {composer.json: '{"scripts": {"test": "a"}}'}
  expect: {lockfiles.updated: pass}
- name: Composer's requirements
  before: {composer.json: '{}', composer.lock: "{}"}
  after: {composer.json: '{"require": {"a": "1"}}'}
  expect: {lockfiles.updated: fail}
- name: a comment in a Gemfile
  before: {Gemfile: "gem 'a'", Gemfile.lock: ""}
  after: {Gemfile: "# Web\ngem 'a' # Old"}
  expect: {lockfiles.updated: pass}
- name: a gem
  before: {Gemfile: "gem 'a'", Gemfile.lock: ""}
  after: {Gemfile: "gem 'b'"}
  expect: {lockfiles.updated: fail}
- name: any edit to a manifest of another kind
  settings: {lockfiles: {deps.edn: [deps.lock]}}
  before: {deps.edn: "a", deps.lock: ""}
  after: {deps.edn: "b"}
  expect: {lockfiles.updated: fail}
- name: a stray lockfile of a package manager that the project does not use
  before: {package.json: '{"packageManager": "bun@1.2.0"}', bun.lock: a, package-lock.json: '{"packages": {}}'}
  after: {package.json: '{"packageManager": "bun@1.2.0", "dependencies": {"ms": "2"}}', bun.lock: b}
  expect: {lockfiles.updated: pass}
