# The escapes keep this file from holding a key itself.
- name: an ordinary change
  after: {app.py: "key = os.environ['KEY']\n"}
  expect: {secrets.files: pass}
- name: a key
  after: {app.py: &key "key = '\x41KIAQ7ZT4MWB2XKD5RJN'\n"}
  expect: {secrets.files: fail}
- name: an excluded file
  settings: {exclude: [tests/**]}
  after: {tests/keys.py: *key}
  expect: {secrets.files: pass}
- name: an example from a manual
  after: {README.md: "Set the key, such as \x41KIAIOSFODNN7EXAMPLE, and open postgres\x3a//app:password@localhost.\n"}
  expect: {secrets.files: pass}
- name: a password in a URL
  after: {.env: "DB=postgres\x3a//app:r8Kq2vLx0Zt@db.internal/app\n"}
  expect: {secrets.files: fail}
