- name: signed off by the author
  message: "Add a thing\n\nSigned-off-by: Author <author@example.com>"
  expect: {dco.signed-off: pass}
- name: no sign-off
  message: Add a thing
  expect: {dco.signed-off: fail}
- name: signed off by someone else
  message: "Add a thing\n\nSigned-off-by: Other <other@example.com>"
  expect: {dco.signed-off: fail}
- name: anyone's sign-off will do when that is set
  settings: {match_author: false}
  message: "Add a thing\n\nSigned-off-by: Other <other@example.com>"
  expect: {dco.signed-off: pass}
- name: a merge needs none
  message: Merge branch 'work'
  merge: true
  expect: {dco.signed-off: pass}
