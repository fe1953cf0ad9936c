version: 1
about: No private key, and no token or password of a well-known shape, in a file.

settings:
  exclude:
    about: Globs for files that may hold them, such as the keys of tests.
    form: glob
    default: []

rules:
  files:
    message: the file holds {secret.kind}
    why: Everyone who can clone the repository can read it, even after it is deleted.
    each: file
    redact: true
    existing: allow
    # The content of a larger file cannot be read.
    when: not glob(file.path, data.exclude) and file.size <= 20000000 and not file.is_binary
    for: {secret: find_secrets(file.text)}
    forbid: has(secret)
    fix: >-
      take it out, and revoke it if it was ever pushed; if it is only for tests, list {file.path} in this pack's `exclude`
