version: 1
about: A branch that changes the product also adds to the changelog.

settings:
  changelog:
    about: Globs for the changelog, or for its fragments.
    form: glob
    default:
      - "**/{CHANGELOG,Changelog,ChangeLog,changelog,CHANGES,HISTORY,NEWS}{,.md,.rst,.txt,.adoc}"
      - "{changelog.d,changelog,changes,news,newsfragments,.changeset}/**"
  paths:
    about: Globs for the files whose changes need an entry.
    form: glob
    default:
      - "**"
      - "!**/*.{md,rst}"
      - "!{.*,.*/**,docs/**,doc/**}"
      - "!**/{test,tests,__tests__}/**"
      - "!**/{*.lock,package-lock.json,pnpm-lock.yaml,go.sum}"
  skip_label:
    about: A pull-request label that excuses a branch. With one, only CI can decide.
    default: ""

rules:
  updated:
    message: the changelog has no entry for this work
    why: Users learn what changed from the changelog, and the author is the one who can best tell them.
    each: branch
    when: changed(data.paths)
    require:
      any:
        - {some: file, in: changed(data.changelog), holds: file.added_lines}
        - {some: value, in: trailers("Changelog"), holds: lower(value) == "none"}
        - data.skip_label != "" and data.skip_label in pr.labels
    fix: 'add an entry to the changelog; if users will notice nothing, add the trailer "Changelog: none" to a commit'
