- name: a plain name with a ticket key
  branch: fix/ABC-12-retry
  expect: {branches.name: pass}
- name: capitals and odd characters
  branch: My_Branch!
  expect: {branches.name: fail}
- name: a bot's name
  branch: dependabot/pip/PyYAML-6.0
  expect: {branches.name: pass}
- name: the project's own pattern
  settings: {pattern: "^(feat|fix)/"}
  branch: retry
  expect: {branches.name: fail}
- name: the target need not match it
  settings: {pattern: "^(feat|fix)/"}
  branch: main
  expect: {branches.name: pass}
- name: an ordinary push to the target
  push: {ref: refs/heads/main}
  expect: {branches.no-force-push: pass, branches.no-deletion: pass}
- name: a force push to the target
  push: {ref: refs/heads/main, is_force: true}
  expect: {branches.no-force-push: fail}
- name: a force push to one's own branch
  push: {ref: refs/heads/work, is_force: true}
  expect: {branches.no-force-push: pass}
- name: deleting the target
  push: {ref: refs/heads/main, is_delete: true}
  expect: {branches.no-deletion: fail}
- name: deleting another protected branch
  settings: {protected: [release/*]}
  push: {ref: refs/heads/release/2, is_delete: true}
  expect: {branches.no-deletion: fail}
- name: the name that a forge's web editor gives
  branch: SomeLogin-patch-12
  expect: {branches.name: pass}
