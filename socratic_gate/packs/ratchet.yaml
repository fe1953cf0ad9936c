version: 1
about: Nobody gets a change through by weakening the tests, the linters or CI without saying so.

settings:
  exclude:
    about: Globs for the files that are not the project's own.
    form: glob
    default:
      - "**/{node_modules,vendor,_vendor,third_party,dist,fixtures,__fixtures__,testdata,*cookiecutter.*}/**"
      - "**/*.{min.js,gen.ts,pb.go}"

data:
  # These only spare other files the cost of a closer look.
  code: "**/*.{py,pyi,js,jsx,mjs,cjs,ts,tsx,mts,cts,go,rs,java}"
  settings:
    - "**/{*.toml,*.cfg,*.ini,*config*.json,package.json,pom.xml,conftest.py,.coveragerc,.flake8,.eslint*}"
    - "**/{.github/**/*,.gitlab/ci/**/*,*.gitlab-ci}.{yml,yaml}"

define:
  is_own(globs): glob(file.path, globs) and not glob(file.path, data.exclude)

rules:
  tests:
    message: "{loss}"
    why: A test that does not run, or cannot fail, passes whatever the code does.
    each: file
    severity: confirm
    for: {loss: 'losses(file, "removed", "skipped", "focused", "emptied")'}
    when: is_own(data.code)
    forbid: loss.final
    fix: let the test run as it did, and mend the code
    bad: {tax.test.js: "test.only('vat', () => expect(vat(10)).toBe(2))"}

  settings:
    message: "{loss}"
    why: A check that is loosened for one change stays loose for all that follow.
    each: file
    severity: confirm
    for: {loss: 'losses(file, "setting")'}
    when: is_own(data.settings)
    forbid: loss.final
    fix: put the setting back, and mend what the check reports

  blanket-suppressions:
    message: "{loss}"
    why: It hides the faults that come later, as well as this one.
    each: file
    severity: confirm
    for: {loss: 'losses(file, "blanket")'}
    when: is_own(data.code)
    forbid: loss.final
    fix: mend what is reported, or suppress that one check on that one line
    bad: {app.py: "import os  # noqa"}

  suppressions:
    message: "{loss}"
    why: The fault is still there, and nothing will report it again.
    each: file
    severity: advise
    for: {loss: 'losses(file, "suppression")'}
    when: is_own(data.code)
    forbid: loss.final
    fix: mend what is reported, if it can be mended
    bad: {app.py: "import os  # noqa: F401"}

  assertions:
    message: "{loss}"
    why: A test that asks for less lets more through.
    each: file
    severity: advise
    for: {loss: 'losses(file, "weakened")'}
    when: is_own(data.code)
    forbid: loss.final
    fix: keep the check, unless the code is meant to behave differently now
