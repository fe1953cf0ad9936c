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
- name: an empty fragment
  after: {src/app.py: "retries = 3\n", news/1.trivial.rst: ""}
  message: Retry three times
  expect: {changelog.updated: pass}
- name: an empty fragment with no issue and no suffix
  after: {src/app.py: "retries = 3\n", changes/+tidy.misc: ""}
  message: Retry three times
  expect: {changelog.updated: pass}
- name: a fragment inside the package
  after: {src/app.py: "retries = 3\n", src/app/newsfragments/12.bugfix: "Retry.\n"}
  message: Retry three times
  expect: {changelog.updated: pass}
- name: a fragment in towncrier's own folder
  before: {pyproject.toml: "[tool.towncrier]\ndirectory = './notes/next/'\nsection = [{path = ''}, {path = 'api'}]\n"}
  after: {src/app.py: "retries = 3\n", notes/next/api/12.feature.md: "Retry.\n"}
  message: Retry three times
  expect: {changelog.updated: pass}
- name: its template is no fragment
  before: {pyproject.toml: "[tool.towncrier]\ndirectory = './notes/next/'\n"}
  after: {src/app.py: "retries = 3\n", notes/next/layout.rst: "Layout\n"}
  message: Retry three times
  expect: {changelog.updated: fail}
- name: a change cannot choose the folder
  after: {src/app.py: "retries = 3\n", towncrier.toml: "[tool.towncrier]\ndirectory = 'src'\n", src/a.test.js: a}
  message: Retry three times
  expect: {changelog.updated: fail}
- name: a changeset
  after: {src/app.py: "retries = 3\n", .changeset/calm-owls-sing.md: "---\napp: patch\n---\nRetry.\n"}
  message: Retry three times
  expect: {changelog.updated: pass}
- name: an empty changeset
  after: {src/app.py: "retries = 3\n", .changeset/calm-owls-sing.md: "---\n---\n"}
  message: Retry three times
  expect: {changelog.updated: pass}
- name: the settings of changesets are no entry
  after: {src/app.py: "retries = 3\n", .changeset/config.json: "{}", .changeset/README.md: "Hello\n"}
  message: Retry three times
  expect: {changelog.updated: fail}
- name: a placeholder is no entry
  after: {src/app.py: "retries = 3\n", news/.gitignore: "!.gitignore\n"}
  message: Retry three times
  expect: {changelog.updated: fail}
- name: an empty changelog is no entry
  after: {src/app.py: "retries = 3\n", CHANGELOG.md: ""}
  message: Retry three times
  expect: {changelog.updated: fail}
- name: a listed bot's branch needs none
  settings: {bots: ["renovate[bot]"]}
  author: renovate[bot] <bot@example.com>
  after: {src/app.py: "retries = 3\n", package.json: "{}"}
  message: Retry three times
  expect: {changelog.updated: pass}
- name: tests beside the code need none
  after: {cart/cart_test.go: a, src/cart.test.tsx: b, src/test_cart.py: c}
  message: Test the cart
  expect: &met {changelog.updated: pass}
- name: a blank line, a bare heading and a line that only moves are no entry
  before: {CHANGELOG.md: "# Changes\n- One.\n"}
  after: {app.py: a, CHANGELOG.md: "# Changes\n\n### Fixed\n\n  - One.\n"}
  message: Retry
  expect: &unmet {changelog.updated: fail}
- name: under a version that is released
  before: &log {CHANGES.md: "## Version 1.1\n\nUnreleased\n\n## Version 1.0\n\nReleased May 5, 2024\n\n- One.\n"}
  after: {app.py: a, CHANGES.md: "## Version 1.1\n\nUnreleased\n\n## Version 1.0\n\nReleased May 5, 2024\n\n- One.\n- Two.\n"}
  message: Retry
  expect: *unmet
- name: under a version that is to come
  before: *log
  after: {app.py: a, CHANGES.md: "## Version 1.1\n\nUnreleased\n\n- Two.\n\n## Version 1.0\n\nReleased May 5, 2024\n\n- One.\n"}
  message: Retry
  expect: *met
- name: the release itself
  before: *log
  after: {app.py: a, CHANGES.md: "## Version 1.1\n\nReleased 2024-06-01\n\n## Version 1.0\n\nReleased May 5, 2024\n\n- One.\n"}
  message: Release
  expect: *met
- name: a type that towncrier does not know, and a folder that it does not read
  before: {towncrier.toml: "[tool.towncrier]\npackage = 'app'\n"}
  after: {app.py: a, app/newsfragments/12.bugfx.rst: Retry., app/newsfragments/old/12.bugfix.rst: Retry.}
  message: Retry
  expect: *unmet
- name: a type of the project's own
  before: &types {pyproject.toml: "[tool.towncrier]\ndirectory = 'news'\n[[tool.towncrier.type]]\nname = 'Fixed'\n"}
  after: {app.py: a, news/12.fixed.md: Retry.}
  message: Retry
  expect: *met
- {name: which replaces the usual ones, before: *types, after: {app.py: a, news/12.bugfix.md: Retry.}, message: Retry, expect: *unmet}
- {name: a changeset with no header, after: {app.py: a, .changeset/owls.md: "Retry.\n"}, message: Retry, expect: *unmet}
- {name: another usual name, after: {app.py: a, History.md: "* Retry.\n"}, message: Retry, expect: *met}
- name: examples and development tools need none
  before: &manifest {package.json: '{"dependencies": {"a": "1"}, "devDependencies": {"b": "1"}}'}
  after: {examples/a.js: a, package.json: '{"dependencies": {"a": "1"}, "devDependencies": {"b": "2"}}'}
  message: Update b
  expect: *met
- name: a dependency does
  before: *manifest
  after: {package.json: '{"dependencies": {"a": "2"}, "devDependencies": {"b": "1"}}'}
  message: Update a
  expect: *unmet
