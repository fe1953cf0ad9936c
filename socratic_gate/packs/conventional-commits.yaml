version: 1
about: Commit messages follow Conventional Commits, as commitlint's config-conventional checks them.

settings:
  types:
    about: The allowed types.
    default: [build, chore, ci, docs, feat, fix, perf, refactor, revert, style, test]
  scopes:
    about: The allowed scopes. With none, any scope is allowed.
    default: []
  header_max_length:
    about: The longest first line.
    default: 100
  body_max_line_length:
    about: The longest line of the body.
    default: 100
  footer_max_line_length:
    about: The longest line of the footer.
    default: 100
  ignore:
    about: Regular expressions for more messages to leave alone.
    form: regex
    default: []
  bots:
    about: The names or email addresses of authors whose messages are left alone.
    default: []
  check:
    about: "Under `merge: squash`, `title` checks the pull request's title alone, and `all` the branch's commits too."
    one_of: [all, title]
    default: all

data:
  # These are laxer than `commit.type` and `commit.description`, so that each fault has commitlint's name.
  type: '^(\w+)(?:\(.*\))?!?: '
  scope: '^\w*\((.+)\)!?: '
  description: '^\w*(?:(?:\(.*\))?!|(?:\(.*\))?): (.+)'
  url: '\bhttps?://\S'
  merge: '(?m)^Merge (?:pull request|branch |tag |.* into )|\A(?:Merged (?:.*in(?:to)? |PR .*: )|Merge remote-tracking branch|Automatic merge|Auto-merged .* into )'
  version: "^(?:chore(?:\\([^)]+\\))?:)?\\s*(?:(?i:\\[(?:skip|ci)[-\\s](?:skip|ci)\\]|\\((?:skip|ci)[-\\s](?:skip|ci)\\))\\s*)?\
    v?(?:(?:0|[1-9]\\d*)\\.){2}(?:0|[1-9]\\d*)\
    (?:-(?:0|[1-9]\\d*|\\d*[A-Za-z-][0-9A-Za-z-]*)(?:\\.(?:0|[1-9]\\d*|\\d*[A-Za-z-][0-9A-Za-z-]*))*)?\
    (?:\\+[0-9A-Za-z-]+(?:\\.[0-9A-Za-z-]+)*)?\
    \\s*(?:(?i:\\[(?:skip|ci)[-\\s](?:skip|ci)\\]|\\((?:skip|ci)[-\\s](?:skip|ci)\\))\\s*)?$"

define:
  # Messages that git, a release tool or a bot wrote, or that a squash will replace.
  generated:
    any:
      - commit.is_fixup
      - starts_with(commit.subject, "Revert ", "revert ", "Reapply ", "reapply ")
      - matches(commit.message, data.merge)
      - matches(commit.subject, data.version)
      - any(matches(commit.message, "(?-m)" + pattern) for pattern in data.ignore)
      - commit.author.name in data.bots or commit.author.email in data.bots
      - data.check == "title" and not commit.lands
  # One message may name several scopes, as in "fix(api,cli): ...".
  parts(scope): split(replace(replace(replace(scope, ", ", ","), "/", ","), "\\", ","), ",")
  is_allowed(scope): scope in data.scopes or all(part in data.scopes for part in parts(scope))
  starts_with_capital(text): matches(text, "^[\p{Lu}\p{Ll}]") and text[:1] == upper(text[:1])
  is_short(line, most): utf16_len(line) <= most or matches(line, data.url)

rules:
  type-empty:
    message: the first line has no type
    why: Release tools choose the next version and the changelog section by the type.
    when: not generated
    require: matches(commit.subject, data.type)
    fix: 'write the first line as "type: description" or "type(scope): description", as in "fix: close the file"'
    bad: close the file

  type-enum:
    message: the type is not one of those allowed
    why: Release tools pass over a type that they do not know.
    when: not generated
    require: all(type in data.types for type in find_all(commit.subject, data.type))
    fix: "start the first line with one of {data.types}"
    bad: "bug: close the file"

  type-case:
    message: the type is not in lower case
    why: Tools match the type letter for letter.
    when: not generated
    forbid: any(matches(type, "^(?:[a-z_]\w*)?[A-Z]") for type in find_all(commit.subject, data.type))
    fix: write the type in lower case
    bad: "Fix: close the file"

  scope-enum:
    message: the scope {scope} is not one of those allowed
    why: The changelog is grouped by scope, so each part of the project has one name.
    when: has(data.scopes) and not generated
    require: all(is_allowed(scope) for scope in find_all(commit.subject, data.scope))
    fix: use one of {data.scopes}, or leave the scope out

  subject-empty:
    message: the first line has no description
    why: The description is the line that readers see in the log and the changelog.
    when: not generated
    require: matches(commit.subject, data.description)
    fix: 'say what changes after the type, a colon and a space, as in "fix: close the file"'
    bad: "fix:"

  subject-case:
    message: the description starts with a capital
    why: Descriptions are listed together in the changelog, so they all start alike.
    when: not generated
    forbid: any(starts_with_capital(description) for description in find_all(commit.subject, data.description))
    fix: start the description with a small letter, or put a proper name in `backticks`
    bad: "fix: Close the file"

  subject-full-stop:
    message: the first line ends with a full stop
    why: The first line is a title, and titles take no full stop.
    when: not generated
    require: not ends_with(commit.subject, ".") or ends_with(commit.subject, "...")
    fix: drop the full stop at the end of the first line
    bad: "fix: close the file."

  header-max-length:
    message: the first line is longer than {data.header_max_length} characters
    why: Logs and forges cut a long first line short.
    when: not generated
    require: utf16_len(commit.subject) <= data.header_max_length
    fix: shorten the first line to {data.header_max_length} characters, and move the rest to the body

  header-trim:
    message: there is white space around the first line
    why: White space around the first line hides its type from tools.
    when: not generated
    forbid: matches(commit.subject, r"^[\s\v\pZ\x{FEFF}]|[\s\v\pZ\x{FEFF}]$")
    fix: remove the white space around the first line
    bad: " fix: close the file"

  body-leading-blank:
    message: there is no blank line before the body
    why: Git takes everything up to the first blank line as the subject.
    severity: advise
    when: not generated and has(commit.explanation)
    require: lines(commit.message)[1] == ""
    fix: add a blank line after the first line
    bad: "fix: close the file\nIt leaked."

  body-max-line-length:
    message: a line of the body is longer than {data.body_max_line_length} characters
    why: Git does not wrap a message, so long lines run off the screen.
    when: not generated
    require: all(is_short(line, data.body_max_line_length) for line in lines(commit.explanation))
    fix: wrap the body at {data.body_max_line_length} characters

  footer-leading-blank:
    message: there is no blank line before the footer
    why: Tools look for breaking changes and issue numbers in a paragraph of their own.
    severity: advise
    when: not generated and has(commit.footer)
    let: {start: "lines(commit.footer)[0].number"}
    require: lines(commit.message)[start - 2] == ""
    fix: add a blank line before line {start}, where the footer starts
    bad: "fix: close the file\nCloses #12"

  footer-max-line-length:
    message: a line of the footer is longer than {data.footer_max_line_length} characters
    why: Git does not wrap a message, so long lines run off the screen.
    when: not generated
    require: all(is_short(line, data.footer_max_line_length) for line in lines(commit.footer))
    fix: wrap the footer at {data.footer_max_line_length} characters
