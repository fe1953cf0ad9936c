version: 1
about: When a region between LINT.IfChange and LINT.ThenChange changes, what it names changes too.

settings:
  exclude:
    about: Globs for files whose markers are not checked, such as copies of other projects.
    form: glob
    default: ["**/{node_modules,vendor,third_party}/**"]

data:
  # A marker is all that its comment says. The comment has a line to itself, or follows some code.
  before: '(?m)(?:^[ \t]*(?:[^\w\s`"'']+|["''] |(?i:@?rem|dnl) )?|[ \t](?://|#|--|/\*|<!--))[ \t]*'
  # In Markdown, `#` and `*` start a heading and an item.
  before_in_markdown: '(?m)(?:<!--|\{/\*)\s*'
  after: '[ \t]*[-*/#%>)}\]=|]*[ \t]*$'
  if_change: 'LINT\.IfChange(?: ?\([ "'']*([^()\n]*?)[ "'']*\))?'
  then_change: 'LINT\.ThenChange ?\(((?:[^()]|\([^()\s]*\))*)\)'
  # One word of the list, without the comment marks of the lines that it runs over.
  target: '[\w./:@(-]*\w[^\s,"''\\]*'

define:
  before(f): data.before_in_markdown if matches(f.path, "(?i)\.(md|markdown|mdx)$") else data.before
  opening(f): before(f) + data.if_change + data.after
  closing(f): before(f) + data.then_change + data.after
  # The content of a larger file cannot be read.
  is_text: not glob(file.path, data.exclude) and file.size <= 20000000 and not file.is_binary
  marked: regions(file, opening(file), closing(file)) if "LINT." in file.text else []
  targets(region): '[each for each in find_all(region.ending, data.target) if not matches(each, "://|^(?i:@?rem|dnl)$")]'
  edits(f): f.added_lines + f.removed_lines
  label_of(target): join(split(target, ":")[1:], ":")
  # A path that leads nowhere from the file's folder is tried from the root.
  tried(path): '[file.name] if path == "" else [path] if starts_with(path, "/") else [path, "/" + path]'
  path_of(target): resolve(tried(split(target, ":")[0]))

rules:
  balanced:
    message: "this marker has no partner: {region}"
    why: A region with one marker has no extent, so it guards nothing.
    each: file
    existing: allow
    for: {region: marked}
    when: is_text
    require: region.is_balanced
    fix: put LINT.IfChange above the region and LINT.ThenChange(...) below it, each in a comment that says nothing else
    bad: {limits.py: "# LINT.IfChange\nMOST = 10\n"}

  target:
    message: "LINT.ThenChange names {target}, which does not exist"
    why: A marker that names nothing sends the next author nowhere.
    each: file
    existing: allow
    for: {region: marked, target: targets(region)}
    let: {label: label_of(target), other: read(path_of(target))}
    when: is_text
    require:
      all:
        - has(path_of(target))
        - if: label != "" and has(other) and other.mode != "160000"
          then: regions(other, opening(other), closing(other), label)
    fix: name the file where it is now, or remove both markers if it is gone; a label after the colon needs LINT.IfChange(label) in that file
    bad: {limits.py: "# LINT.IfChange\nMOST = 10\n# LINT.ThenChange(gone.md)\n"}

  changed:
    message: "this region changes, and {target} does not"
    why: The two places say the same thing, and nothing else keeps them in step.
    each: file
    for:
      region: changed_regions(file, opening(file), closing(file)) if "LINT." in file.old_text else []
      target: targets(region)
    let:
      label: label_of(target)
      other: read(path_of(target))
      folder: literal(path_of(target)) + "/**"
      # A file has not changed if only its markers have.
      lines_changed_there: >-
        len(edits(other)) - len(find_all(join(edits(other), "\n"), "LINT\.(?:If|Then)Change"))
      is_excused: any(matches(each.message, "(?m)^NO_IFTTT[=:][ \t]*\S") for each in branch.commits)
    when: is_text and not region.is_new and has(path_of(target)) and not is_excused
    require:
      all:
        - if: not has(other)
          then: changed(folder) or deleted(folder)
        - if: has(other) and other.mode == "160000"
          then: added(literal(other.path)) or modified(literal(other.path))
        - if: has(other) and other.mode != "160000" and label == ""
          then: lines_changed_there > 0
        - if: has(other) and other.mode != "160000" and label != ""
          then: changed_regions(other, opening(other), closing(other), label)
    fix: 'make the matching change in {target}; if it needs none, add the line "NO_IFTTT=reason" to the commit message'
