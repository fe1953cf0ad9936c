version: 1
rules:
  no-keys:
    each: file
    forbid: glob(file.path, "**/*.pem")
