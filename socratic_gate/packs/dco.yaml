version: 1
about: Each commit carries its author's sign-off, under the Developer Certificate of Origin.

settings:
  match_author:
    about: The sign-off must give the author's own email address.
    default: true

rules:
  signed-off:
    message: the commit is not signed off by its author
    why: The sign-off is the author's statement that they have the right to contribute this work.
    when: not commit.is_merge
    require:
      some: line
      in: trailers("Signed-off-by")
      holds:
        all:
          - matches(line, "\S.* <[^<>@ ]+@[^<> ]+>$")
          - not data.match_author or ends_with(lower(line), "<" + lower(commit.author.email) + ">")
    fix: "commit with `git commit --signoff`, which adds Signed-off-by: {commit.author.name} <{commit.author.email}>"
