- name: an owner approves
  before: &owned {.github/CODEOWNERS: "* @maintainer\n"}
  after: &edit {.socratic-gate/policy.yaml: "use: [dco]\n"}
  pr: {approvers: [maintainer]}
  expect: {protect-policy.owner-approval: pass}
- name: someone else approves
  before: *owned
  after: *edit
  pr: {approvers: [visitor]}
  expect: {protect-policy.owner-approval: fail}
- name: the change makes its approver an owner
  before: *owned
  after: {.github/CODEOWNERS: "* @visitor\n"}
  pr: {approvers: [visitor]}
  expect: {protect-policy.owner-approval: fail}
- name: a workflow that nobody owns
  before: {.github/CODEOWNERS: "/src/ @maintainer\n"}
  after: {.github/workflows/ci.yml: "on: push\n"}
  pr: {approvers: [maintainer]}
  expect: {protect-policy.owner-approval: unknown}
- name: before there is a pull request
  before: *owned
  after: *edit
  expect: {protect-policy.owner-approval: deferred}
- name: other files need no approval
  before: *owned
  after: {src/app.py: ""}
  pr: {approvers: []}
  expect: {protect-policy.owner-approval: pass}
- name: nor do an application's hooks and policies
  before: *owned
  after: {hooks/useCart.ts: "", policies/privacy.md: ""}
  pr: {approvers: []}
  expect: {protect-policy.owner-approval: pass}
- name: a folder's policy does
  before: *owned
  after: {web/.socratic-gate/policy.yaml: "use: [dco]\n"}
  pr: {approvers: []}
  expect: {protect-policy.owner-approval: fail}
- name: other files do if the policy adds them
  settings: {also: [src/**]}
  before: *owned
  after: {src/app.py: ""}
  pr: {approvers: []}
  expect: {protect-policy.owner-approval: fail}
