version: 1
about: No conflict markers, no large files, and no names that differ only by letter case.

settings:
  max_bytes:
    about: The size of the largest file allowed.
    default: 1000000
  exclude:
    about: Globs for files that may be large or hold markers.
    form: glob
    default: []

data:
  # A line of seven = is left alone: it also underlines headings.
  marker: '(?m)^(?:<{7}|>{7}|\|{7})(?: .*)?$'
  # A package manager writes these, and they must be in the repository whatever their size.
  lockfiles: ["**/{*.lock,*.lockb,*.lockfile,*[-.]lock.{json,yaml},npm-shrinkwrap.json,go.sum}"]

rules:
  conflict-markers:
    message: the file holds conflict markers
    why: A conflict marker means that a merge was left half done.
    each: file
    # The content of a larger file cannot be read, and `large-files` answers for it.
    when: not glob(file.path, data.exclude) and file.size <= 20000000 and not file.is_binary
    forbid: find_all(file.text, data.marker)
    # In a page's block of code, an example cannot be told from a real conflict.
    advise_when: >-
      glob(lower(file.name), "*.{md,mdx,markdown}") and all(
        any(marker.number - code.number >= 0 and marker.number - code.number < len(lines(code)) for code in file.code_blocks)
        for marker in find_all(file.text, data.marker))
    fix: finish the merge in {file.path}, and remove the marker lines
    bad: {app.py: "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> work\n"}

  large-files:
    message: the file is larger than {data.max_bytes} bytes
    why: Every clone carries a large file for good, even after it is deleted.
    each: file
    history: true
    when: not glob(file.path, data.exclude) and not glob(file.path, data.lockfiles)
    require: file.size <= data.max_bytes
    fix: keep {file.path} in Git LFS or outside the repository, or list it in this pack's `exclude`

  case-conflicts:
    message: the name differs from another only by letter case
    why: On macOS and Windows, names that differ only by letter case are one name, so a checkout loses a file.
    each: file
    existing: allow
    when: file.status != "deleted"
    require: all(spellings(path) == [path] for path in folders(file.path) + [file.path])
    fix: 'keep only one of {join(spellings(path), " and ")}, or give one of them another name'
    bad: {docs/a.md: a, Docs/b.md: b}
