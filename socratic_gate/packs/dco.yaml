version: 1
about: Each commit carries its author's sign-off, under the Developer Certificate of Origin.

settings:
  match_author:
    about: The sign-off must give the author's own email address.
    default: true
  bots:
    about: The names or email addresses of authors whose commits need no sign-off.
    default: []

define:
  by_bot: commit.author.name in data.bots or commit.author.email in data.bots
  is_sign_off(line): matches(line, "\S.* <[^<>@ ]+@[^<> ]+>$")
  names_author(line):
    any:
      - ends_with(lower(line), "<" + lower(commit.author.email) + ">")
      # An app commits from the forge's address, and signs off with that of its own service.
      - ends_with(commit.author.name, "[bot]") and starts_with(line, commit.author.name + " <")

rules:
  signed-off:
    message: the commit is not signed off by its author
    why: The sign-off is the author's statement that they have the right to contribute this work.
    when: not commit.is_merge and not by_bot
    require: any(is_sign_off(line) and (not data.match_author or names_author(line)) for line in trailers("Signed-off-by"))
    fix: "commit with `git commit --signoff`, which adds Signed-off-by: {commit.author.name} <{commit.author.email}>"
    bad: Add a thing
