version: 1
about: A branch that changes the product also adds to the changelog.

settings:
  changelog:
    about: Globs for the changelog, or for its fragments.
    form: glob
    default:
      - "**/{CHANGELOG,Changelog,ChangeLog,changelog,CHANGES,HISTORY,NEWS}{,.md,.rst,.txt,.adoc}"
      - "**/{Changes,History,News,RELEASE{_,-}NOTES}.{md,rst,txt,adoc}"
      - "{changelog,changes,CHANGES,news,{doc,docs}/{changelog,changes}}/**"
      - "**/{changelog.d,newsfragments,upcoming_changes,.changeset}/**"
      # What towncrier and changesets keep beside the fragments.
      - "!**/{.*,README*,{,_,changelog_}template.*,*.{j2,jinja,jinja2},.changeset/*.{json,js,cjs,mjs,ts}}"
  paths:
    about: Globs for the files whose changes need an entry.
    form: glob
    default:
      - "**"
      - "!**/*.{md,rst}"
      - "!{.*,.*/**,docs/**,doc/**,{example,examples,benches,benchmark,benchmarks}/**}"
      - "!**/{test,tests,__tests__,testdata,__snapshots__}/**"
      - "!**/{*_test.{go,py},test_*.py,conftest.py,*_spec.rb,*.{test,spec}.{,c,m}[jt]s{,x}}"
      - "!{changelog,changes,CHANGES,news}/**"
      - "!**/{changelog.d,newsfragments,upcoming_changes,.changeset}/**"
      - "!**/{*.lock,package-lock.json,pnpm-lock.yaml,go.sum}"
  skip_label:
    about: A pull-request label that excuses a branch. With one, only CI can decide.
    default: ""
  bots:
    about: The names or email addresses of authors whose branches need no entry.
    default: []

data:
  version: '\d\.\d'
  date: '(?i)\d{4}[-/]\d\d?[-/]\d|\d/\d\d?/\d{4}|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w*\W+(?:\d\d?\w*\W+)?\d{4}'
  to_come: '(?i)\b(?:unreleased|not (?:yet )?released|upcoming|in development|planned|tb[ad])\b'
  # A line with no word, a comment, or a heading such as "Fixed".
  no_news: '\A\W*\z|\A\s*<!--.*-->\s*\z|\A#+\W*\pL+\W*\z'

define:
  is_bot(author): author.name in data.bots or author.email in data.bots
  # A version's date stands in its heading, or in a line such as "Released 2024-05-01" right under it.
  stamp(heading): '[heading] + find_all(heading.body, "\A[^\w\n-]*(?i:un|release|date|\d).{0,40}(?:\n|\z)")'
  # One that this change dates is being released by it.
  released(log): >-
    [heading for new in [[line.number for line in log.added_lines]] for heading in log.headings
     if matches(heading, data.version) and not matches(join(stamp(heading), " "), data.to_come)
     and any(matches(each, data.date) and each.number not in new for each in stamp(heading))]
  # As far down as the change adds any.
  released_lines(log): >-
    [line.number for last in log.added_lines[-1:] for heading in released(log) if heading.number < last.number
     for line in lines(heading.body)]
  has_news(log): >-
    any(not matches(line, data.no_news) and line.number not in past and trim(line) not in moved
        for moved in [[trim(each) for each in log.removed_lines]] for past in [released_lines(log)] for line in log.added_lines)
  # Towncrier's names are ISSUE.TYPE, with or without a counter and a suffix, as in 12.bugfix.rst or +typo.misc.
  is_fragment(entry): matches(entry.name, "^(?:[^.]*[0-9+][^.]*\.[a-z]|[^.]+\.[a-z][\w-]*\.)")
  # An empty fragment or changeset is how some projects say that there is no news.
  is_entry(entry): >-
    entry.added_lines and ends_with(entry.name, ".md") and matches(entry.text, "(?s)\A\s*---.*\n\s*---")
    if glob(entry.path, "**/.changeset/*") else (entry.status == "added" and is_fragment(entry)) or has_news(entry)
  for_users(manifest): '[[each.key, each.value] for each in items(manifest) if each.key != "devDependencies"]'
  is_only_tooling(f): f.name == "package.json" and f.status == "modified" and for_users(f.data) == for_users(f.old_data)
  towncrier: get(read("towncrier.toml").old_data.tool.towncrier, get(read("pyproject.toml").old_data.tool.towncrier, {}))
  towncrier_types: >-
    keys(towncrier.fragment) if has(get(towncrier.fragment, {}))
    else get([get(each.directory, lower(each.name)) for each in towncrier.type], ["feature", "bugfix", "doc", "removal", "misc"])
  towncrier_folder(section): >-
    repo_path(join([towncrier.directory, section] if has(get(towncrier.directory, ""))
                   else [get(towncrier.package_dir, "."), get(towncrier.package, "."), section, "newsfragments"], "/"))
  towncrier_folders: >-
    [towncrier_folder(section) for section in get([get(each.path, ".") for each in towncrier.section], ["."])]
    if len(towncrier) > 0 else []
  # There, only a file with a known type in its name is an entry.
  is_towncriers(entry): >-
    any(starts_with(entry.path, folder + "/") for folder in towncrier_folders)
    and entry.path != repo_path(get(towncrier.filename, "NEWS.rst"))

rules:
  updated:
    message: the changelog has no entry for this work
    why: Users learn what changed from the changelog, and the author is the one who can best tell them.
    each: branch
    let:
      authors: "[each.author for each in branch.commits if not each.is_merge]"
      logs: "[entry for entry in changed(data.changelog) if not is_towncriers(entry)]"
      fragments: "[entry for folder in towncrier_folders for entry in changed(literal(folder) + '/*') if entry.dir == folder]"
      entry_to_add: >-
        "a file " + towncrier_folders[0] + "/ISSUE.TYPE, where TYPE is one of " + join(towncrier_types, ", ")
        if towncrier_folders else "an entry to the changelog, for a version that is not yet released"
    when: changed(data.paths)
    require:
      any:
        - any(is_entry(entry) for entry in logs)
        - >-
          any((entry.status == "added" or has_news(entry)) and any(part in towncrier_types for part in split(entry.name, ".")[1:])
              for entry in fragments)
        - len([f for f in changed(data.paths) if not is_only_tooling(f)]) == 0
        - any(lower(value) == "none" for value in trailers("Changelog"))
        - has(authors) and all(is_bot(author) for author in authors)
        - data.skip_label != "" and data.skip_label in pr.labels
    fix: 'add {entry_to_add}; if users will notice nothing, add the trailer "Changelog: none" to a commit'
    bad: {app.py: retries = 3}
