- name: both change
  before: &locked {package.json: '{"dependencies": {}}', package-lock.json: '{"packages": {}}'}
  after: {package.json: &more '{"dependencies": {"ms": "2"}}', package-lock.json: '{"packages": {"ms": {}}}'}
  expect: {lockfiles.updated: pass}
- name: only the manifest changes
  before: *locked
  after: {package.json: *more}
  expect: {lockfiles.updated: fail}
- name: another folder's lockfile does not count
  before: {"[a]/Cargo.toml": "a", "[a]/Cargo.lock": "a", b/Cargo.lock: "b"}
  after: {"[a]/Cargo.toml": "aa", b/Cargo.lock: "bb"}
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
