- name: code with an entry
  before: {CHANGELOG.md: "# Changes\n"}
  after: {src/app.py: "retries = 3\n", CHANGELOG.md: "# Changes\n- Retry three times.\n"}
  message: Retry three times
  expect: {changelog.updated: pass}
- name: code with a fragment
  after: {src/app.py: "retries = 3\n", changelog.d/retry.md: "Retry three times.\n"}
  message: Retry three times
  expect: {changelog.updated: pass}
- name: code with no entry
  after: {src/app.py: "retries = 3\n"}
  message: Retry three times
  expect: {changelog.updated: fail}
- name: deleting the changelog is no entry
  before: {CHANGELOG.md: "# Changes\n"}
  after: {src/app.py: "retries = 3\n", CHANGELOG.md: null}
  message: Retry three times
  expect: {changelog.updated: fail}
- name: docs, tests and CI need none
  after: {README.md: "Hello\n", tests/test_app.py: "", .github/workflows/ci.yml: ""}
  message: Tidy up
  expect: {changelog.updated: pass}
- name: the author says that none is needed
  after: {src/app.py: "retries = 3\n"}
  message: "Rename a variable\n\nChangelog: none"
  expect: {changelog.updated: pass}
- name: a label says so
  settings: {skip_label: no-changelog}
  after: {src/app.py: "retries = 3\n"}
  message: Rename a variable
  pr: {labels: [no-changelog]}
  expect: {changelog.updated: pass}
