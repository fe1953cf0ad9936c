# npm
- name: a new package
  before: {package.json: '{"dependencies": {"a": "1"}}'}
  after: {package.json: '{"dependencies": {"a": "1", "b": "1"}}'}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: an allowed one
  settings: {allow: ["@types/*"]}
  before: {package.json: '{}'}
  after: {package.json: '{"dependencies": {"@types/node": "20"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: an upgrade, a removal and a move between tables
  before: {package.json: '{"dependencies": {"a": "^1.9", "b": "1"}}'}
  after: {package.json: '{"devDependencies": {"a": "^1.10"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a move that goes down
  before: {package.json: '{"dependencies": {"a": "^1.10"}}'}
  after: {package.json: '{"devDependencies": {"a": "^1.9"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: a peer allows older versions
  before: {package.json: '{"peerDependencies": {"a": "^2"}}'}
  after: {package.json: '{"peerDependencies": {"a": "^1 || ^2"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a tag has no order
  before: {package.json: '{"dependencies": {"a": "^2"}}'}
  after: {package.json: '{"dependencies": {"a": "latest"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a manifest is renamed
  before: {a/package.json: '{"dependencies": {"a": "1"}}'}
  after: {a/package.json: null, b/package.json: '{"name": "b", "private": true, "dependencies": {"a": "1"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: another package has it already
  before: {a/package.json: '{"dependencies": {"a": "1"}}'}
  after: {b/package.json: '{"dependencies": {"a": "1"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: only a fixture has it
  before: {fixtures/package.json: '{"dependencies": {"a": "1"}}'}
  after: {package.json: '{"dependencies": {"a": "1"}}'}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: another package has it from git
  before: {a/package.json: '{"dependencies": {"a": "team/a"}}'}
  after: {package.json: '{"dependencies": {"a": "1"}}'}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: another ecosystem has the name
  before: {requirements.txt: "a\n"}
  after: {package.json: '{"dependencies": {"a": "1"}}'}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: any version will do
  before: {package.json: '{"dependencies": {"a": "^2"}}'}
  after: {package.json: '{"dependencies": {"a": "*"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: an override takes a package away
  after: {pnpm-workspace.yaml: "overrides: {a>b: '-'}"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: pnpm's registries
  after: {pnpm-workspace.yaml: "registries: {default: https://npm.example.com}"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: a package that configures pnpm
  after: {pnpm-workspace.yaml: "configDependencies: {a: 1.0.0+sha512-x/y}"}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: Yarn's catalog
  before: {.yarnrc.yml: "catalog: {a: ^2}"}
  after: {.yarnrc.yml: "catalog: {a: ^1, b: ^1}"}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: fail}
- name: Bun's registry
  after: {bunfig.toml: "install.scopes.a.url = 'https://npm.example.com'"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: the workspace's own packages
  before: {package.json: '{"workspaces": ["p/*"]}', p/b/package.json: '{"name": "b"}'}
  after: {p/a/package.json: '{"dependencies": {"b": "^1", "c": "workspace:*", "d": "file:../d"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: an own package gives way to the registry
  before: {package.json: '{"dependencies": {"a": "workspace:*"}}'}
  after: {package.json: '{"dependencies": {"a": "^1"}}'}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: an alias
  before: {package.json: '{"dependencies": {"a": "1"}}'}
  after: {package.json: '{"dependencies": {"a": "npm:b@1"}}'}
  expect: {dependencies.new: fail, dependencies.source: fail, dependencies.downgrade: pass}
- name: a git repository
  before: {package.json: '{"dependencies": {"a": "1"}}'}
  after: {package.json: '{"dependencies": {"a": "someone/a#main"}}'}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: another commit of it
  before: {package.json: '{"dependencies": {"a": "github:someone/a#1111"}}'}
  after: {package.json: '{"dependencies": {"a": "github:someone/a#2222"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a folder outside the repository
  before: {package.json: '{"dependencies": {"a": "1"}}'}
  after: {package.json: '{"dependencies": {"a": "file:../a"}}'}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: an override
  before: {package.json: '{}'}
  after: {package.json: '{"overrides": {"a": {"b": "1"}}}'}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: an override goes up
  before: {package.json: '{"resolutions": {"**/b": "1"}}'}
  after: {package.json: '{"resolutions": {"**/b": "2"}}'}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: an override goes down
  before: {pnpm-workspace.yaml: "overrides: {a>b: ^2}"}
  after: {pnpm-workspace.yaml: "overrides: {a>b: ^1}"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: a version moves to a catalog
  before: {package.json: '{"dependencies": {"a": "^1"}}'}
  after: {package.json: '{"dependencies": {"a": "catalog:"}}', pnpm-workspace.yaml: "catalog: {a: ^1}"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a scope's registry
  after: {.npmrc: "@a:registry=https://npm.example.com\n"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: the usual registry
  after: {.npmrc: "registry=https://registry.npmjs.org/\nsave-exact=true\n"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: Yarn's registry
  after: {.yarnrc.yml: "npmRegistryServer: https://npm.example.com"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: Yarn 1's registry
  after: {.yarnrc: "registry \"https://npm.example.com\""}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: a fixture
  after: {test/fixtures/a/package.json: "{"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a manifest that cannot be read
  before: {package.json: '{}'}
  after: {package.json: "{"}
  expect: {dependencies.new: unknown, dependencies.source: unknown, dependencies.downgrade: unknown}
- name: a manifest is deleted
  before: {package.json: '{"dependencies": {"a": "1"}}'}
  after: {package.json: null}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}

# Python
- name: another spelling, in another table
  before: {pyproject.toml: "project.dependencies = ['Flask_Login>=1']"}
  after: {pyproject.toml: "dependency-groups.dev = ['flask.login[a] >= 1', {include-group = 'b'}]"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: an optional dependency
  before: {pyproject.toml: ""}
  after: {pyproject.toml: "project.optional-dependencies.a = ['b']"}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: a project's own extras
  before: {pyproject.toml: ""}
  after: {pyproject.toml: "[project]\nname = 'My_App'\noptional-dependencies.all = ['my-app[a]']"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: from Poetry's tables to the standard ones
  before: {pyproject.toml: "tool.poetry.dependencies = {python = '^3.9', A = '^1.2'}"}
  after: {pyproject.toml: "project.dependencies = ['a (>=1.2,<2.0)']"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: Poetry's version goes down
  before: {pyproject.toml: "tool.poetry.dependencies.a = '^1.0'"}
  after: {pyproject.toml: "tool.poetry.dependencies.a = '^1.0b2'"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: Poetry's source
  before: {pyproject.toml: ""}
  after: {pyproject.toml: "tool.poetry.source = [{name = 'a', url = 'https://example.com/simple'}]"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: uv's source
  before: {pyproject.toml: "project.dependencies = ['a']"}
  after: {pyproject.toml: "project.dependencies = ['a']\ntool.uv.sources.a.git = 'https://example.com/a'"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: a member of uv's workspace
  before:
    pyproject.toml: "[tool.uv.workspace]\nmembers = ['p/*']\nexclude = ['p/old']\n[tool.uv.sources]\nb.workspace = true"
  after: {p/a/pyproject.toml: "project.dependencies = ['b']"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: from a requirements file to pyproject.toml
  before: {requirements.txt: "a==1\nb==2\n"}
  after: {requirements.txt: null, pyproject.toml: "project.dependencies = ['a>=1', 'b>=2']"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a pin goes down
  before: {requirements.txt: "a==1.10\n"}
  after: {requirements.txt: "a==1.9 \\\n  --hash=sha256:0\n"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: a cap below the old version
  before: {requirements.txt: "a>=2\n"}
  after: {requirements.txt: "a<2\n"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: the lower bound is taken away
  before: {requirements.txt: "a==2\n"}
  after: {requirements.txt: "a\n"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: it moves to a constraint
  before: {pyproject.toml: "project.dependencies = ['a>=2']"}
  after: {pyproject.toml: "project.dependencies = ['a']\ntool.uv.constraint-dependencies = ['a>=2']"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: setup.cfg
  before: {setup.cfg: "[options]\ninstall_requires = a>=2\n"}
  after: {setup.cfg: "[options]\ninstall_requires =\n  a>=1 # old\n[options.extras_require]\nx = b\n"}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: fail}
- name: setup.cfg names a file
  after: {setup.cfg: "[options]\ninstall_requires = file: base.in\n[flake8]\nselect = E\n"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: setup.py, through a variable
  before: {setup.py: "base = ['a']\nsetup(install_requires=base)"}
  after: {setup.py: "base = ['a']\nbase.append('b')\nsetup(install_requires=base)"}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: what setup.py computes, and the names of its extras
  after: {setup.py: "setup(name='c', install_requires=read('base.txt'), extras_require={'x': ['c[y]']})"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: one of two markers goes down
  before: {requirements.txt: "a==1; os_name=='nt'\na==3; os_name!='nt'\n"}
  after: {requirements.txt: "a==1.1; os_name=='nt'\na==2; os_name!='nt'\n"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: includes, own folders and comments
  after: {requirements/dev.in: "-r base.in\n-c pins.txt\n-e .[test]\n./lib\n# -i https://example.com\n"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a constraint installs nothing
  after: {constraints.txt: "a==1\n"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: another index
  before: {requirements.txt: "a\n"}
  after: {requirements.txt: "--extra-index-url=https://example.com/simple\na\n"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: an address with no name
  after: {requirements.txt: "git+https://example.com/a.git\n"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: another tag at an address
  before: {requirements.txt: "a @ git+ssh://git@example.com/a.git@v1\n"}
  after: {requirements.txt: "a@git+ssh://git@example.com/a.git@v2\n"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}

# Cargo
- name: a crate for one target
  before: {Cargo.toml: ""}
  after: {Cargo.toml: "target.'cfg(unix)'.dependencies.a = '1'"}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: another crate under the old name
  before: {Cargo.toml: "dependencies.a = '1'"}
  after: {Cargo.toml: "dependencies.a = {package = 'b', version = '1'}"}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: a crate moves to the root
  before: {Cargo.toml: "[workspace]", a/Cargo.toml: "dependencies.b = '1'"}
  after:
    Cargo.toml: "workspace.dependencies.b = '1'"
    a/Cargo.toml: "dependencies = {b.workspace = true, c.path = '../c'}"
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a crate goes down
  before: {Cargo.toml: "dependencies.a = '0.10'"}
  after: {Cargo.toml: "dependencies.a.version = '0.9'"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: a patch
  before: {Cargo.toml: ""}
  after: {Cargo.toml: "patch.crates-io.a.git = 'https://example.com/a'"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: a replaced registry
  after: {.cargo/config.toml: "source.a.registry = 'https://example.com/index'"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}

# Go
- name: a new module
  before: {go.mod: "go 1.22"}
  after: {go.mod: "require x.test/a v1.0.0 // indirect"}
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: an earlier commit
  before: {go.mod: "require x.test/a v0.0.0-20240202000000-aaaaaaaaaaaa"}
  after: {go.mod: "require x.test/a v0.0.0-20240101000000-bbbbbbbbbbbb"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: a fork
  before: {go.mod: "require x.test/a v1.0.0"}
  after: {go.mod: "require x.test/a v1.0.0\nreplace x.test/a => x.test/fork v1.0.0"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: the repository's own module
  before: {b/go.mod: "module x.test/b"}
  after: {go.mod: "require x.test/b v0.0.0\nreplace x.test/b => ./b"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a replacement in go.work
  after: {go.work: "replace (\n  x.test/a => ../a\n)\n"}
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
- name: the next major version
  before: {go.mod: "require (\nx.test/a v1.0.0\ngopkg.in/b.v2 v2.0.0\n)"}
  after: {go.mod: "require (\nx.test/a/v2 v2.0.0\ngopkg.in/b.v3 v3.0.0\n)"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: an earlier one
  before: {go.mod: "require x.test/a/v4 v4.0.0"}
  after: {go.mod: "require x.test/a/v3 v3.0.0"}
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}

# Maven
- name: a new artifact
  before:
    pom.xml: >-
      <project><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId><version>1</version>
      </dependency></dependencies></project>
  after:
    pom.xml: >-
      <project><dependencies><dependency><groupId>g</groupId><artifactId>b</artifactId><version>1</version>
      </dependency></dependencies></project>
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: a plugin in a profile
  after:
    pom.xml: >-
      <project><profiles><profile><build><plugins><plugin><artifactId>p</artifactId></plugin></plugins></build>
      </profile></profiles></project>
  expect: {dependencies.new: fail, dependencies.source: pass, dependencies.downgrade: pass}
- name: a qualifier has no order
  before:
    pom.xml: >-
      <project><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId><version>33.0-jre</version>
      </dependency></dependencies></project>
  after:
    pom.xml: >-
      <project><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId>
      <version>33.0-android</version></dependency></dependencies></project>
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: the version is left to the parent
  before:
    pom.xml: >-
      <project><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId><version>2</version>
      </dependency></dependencies></project>
  after:
    pom.xml: >-
      <project><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId></dependency></dependencies>
      </project>
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a property goes down, which a module uses
  before:
    pom.xml: >-
      <project><groupId>our</groupId><artifactId>top</artifactId><modules><module>m</module><module>n</module>
      </modules><properties><v>1.10</v></properties></project>
    m/pom.xml: >-
      <project><parent><groupId>our</groupId><artifactId>top</artifactId></parent><dependencies><dependency>
      <groupId>g</groupId><artifactId>a</artifactId><version>${v}</version></dependency></dependencies></project>
  after:
    pom.xml: >-
      <project><groupId>our</groupId><artifactId>top</artifactId><modules><module>m</module><module>n</module>
      </modules><properties><v>1.9.RELEASE</v></properties></project>
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: fail}
- name: another module of the build
  before:
    pom.xml: >-
      <project><groupId>our</groupId><artifactId>top</artifactId><modules><module>m</module><module>n</module>
      </modules></project>
    n/pom.xml: >-
      <project><parent><groupId>our</groupId><artifactId>top</artifactId></parent><artifactId>n</artifactId>
      </project>
  after:
    m/pom.xml: >-
      <project><parent><groupId>our</groupId><artifactId>top</artifactId></parent><dependencies><dependency>
      <groupId>${project.groupId}</groupId><artifactId>n</artifactId><version>${project.version}</version></dependency>
      </dependencies></project>
  expect: {dependencies.new: pass, dependencies.source: pass, dependencies.downgrade: pass}
- name: a repository
  after:
    pom.xml: >-
      <project><repositories><repository><url>https://maven.example.com</url></repository></repositories></project>
  expect: {dependencies.new: pass, dependencies.source: fail, dependencies.downgrade: pass}
