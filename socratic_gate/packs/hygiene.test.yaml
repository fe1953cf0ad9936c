- name: an ordinary file
  after: {docs/index.rst: "Welcome\n=======\n"}
  expect: {hygiene.conflict-markers: pass, hygiene.large-files: pass, hygiene.case-conflicts: pass}
- name: a half-done merge
  after: {app.py: &conflict "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> work\n"}
  expect: {hygiene.conflict-markers: fail}
- name: an excluded file
  settings: {exclude: [fixtures/**], max_bytes: 10}
  after: {fixtures/merge.txt: *conflict}
  expect: {hygiene.conflict-markers: pass, hygiene.large-files: pass}
- name: a large file
  settings: {max_bytes: 10}
  after: {dump.sql: "select 1 from users;\n"}
  expect: {hygiene.large-files: fail}
- name: two spellings of a file
  before: {README.md: "Hello\n"}
  after: {Readme.md: "Goodbye\n"}
  expect: {hygiene.case-conflicts: fail}
- name: two spellings of a folder
  before: {docs/a.md: "Hello\n"}
  after: {Docs/b.md: "Goodbye\n"}
  expect: {hygiene.case-conflicts: fail}
- name: a rename that changes only the case
  before: {Readme.md: "Hello\n"}
  after: {Readme.md: null, README.md: "Hello\n"}
  expect: {hygiene.case-conflicts: pass}
- name: an old clash does not block an edit
  before: {a.txt: "one\n", A.txt: "two\n"}
  after: {a.txt: "three\n"}
  expect: {hygiene.case-conflicts: existing}
- name: a large lockfile
  settings: {max_bytes: 10}
  after: {web/pnpm-lock.yaml: "lockfileVersion: 9\n"}
  expect: {hygiene.large-files: pass}
