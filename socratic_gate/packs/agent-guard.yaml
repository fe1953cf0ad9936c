version: 1
about: A coding agent does not skip the hooks, edit the gate, excuse itself, or get rid of tests.

settings:
  protected:
    about: Globs for the files that an agent may not write, beside the policy's own and those that it names.
    form: glob
    default:
      - "**/.socratic-gate/**"
      - ".git/{config,config.worktree,hooks/**,socratic-gate/**}"
      - "{.githooks/**,.husky/**,.pre-commit-config.yaml,lefthook.yml}"
      - "{.claude/settings.json,.claude/settings.local.json,.codex/hooks.json,.codex/config.toml}"
      - "{.cursor/hooks.json,.gemini/settings.json,.opencode/plugins/**}"
      - ".github/{hooks/**,copilot/settings.json,copilot/settings.local.json}"
  tests:
    about: Globs for the test files.
    form: glob
    default:
      - "**/{test,tests,__tests__,spec}/**"
      - "**/{test_*.py,*_test.{py,go,rb,exs},*.{test,spec}.{js,jsx,ts,tsx,mjs,cjs},*Test.{java,kt},*Tests.cs}"
      - "!**/{__pycache__,.pytest_cache,node_modules}/**"
  test_pattern:
    about: A regular expression for the line that starts a test which no outline shows.
    form: regex
    default: '(?m)^[ \t]*(?:def test\w*[ \t]*$|(?:it|test)[( ]["''].*\bdo\b|@Test\s+(?:\w+ )*?(?:fun|def|func)\b|\[(?:Fact|Test)\])'
  skip_pattern:
    about: A regular expression for a line that turns such tests off.
    form: regex
    default: '\bx(?:it|test|describe)[( ]["''].*\bdo\b|@(?:Disabled|Ignore)\b|@(?:module)?tag :skip'

data:
  # Git's options that take a value, so that a message about an option is not taken for one.
  valued: [-m, -F, -c, -C, -t, --message, --file, --author, --date, --trailer, --template]
  attached: [-S, -u]
  hooks_off: '\A(?:SKIP=.|PREK_SKIP=.|HUSKY=0|HUSKY_SKIP_HOOKS=|LEFTHOOK=(?:0|false)|LEFTHOOK_EXCLUDE=.|GIT_CONFIG_\w+=.*(?i:core\.hookspath))'
  shell_glob: '\A(?:[^\\\[\]{}!,]|\{[^\\\[\]{}]+\}|\[\w(?:-?\w)*\])+\z'
  trailer: '(?i)\bGate-(?:Waive|Attest) *[:=]'

define:
  # Long options may be cut short, down to the least that tells them apart.
  abbreviates(option, least, whole): starts_with(option, least) and starts_with(whole, option)
  skips_verifying(option): abbreviates(option, "--no-v", "--no-verify") or (option == "-n" and runs("git commit", "git am"))
  moves_hooks(word):
    any:
      - matches(word, "(?i)\A(?:--config-env=)?core\.hookspath=")
      - runs("git config") and lower(word) == "core.hookspath" and "--get" not in tool.argv and "get" not in tool.argv
  turns_hooks_off(settings): any(matches(setting, data.hooks_off) for setting in settings)
  removes_files: runs("rm", "unlink", "rmdir", "shred", "rimraf", "git rm")
  alters_arguments:
    any:
      - removes_files or runs("mv", "tee", "chmod", "truncate", "git mv")
      - runs("sed", "perl") and any(option in ["-i", "--in-place"] for option in options(tool.argv))
  is_of_gate(path): glob(path, data.protected) or glob(path, policy_files())
  # The second test is for a folder that is protected whole.
  is_protected(path): is_of_gate(path) or is_of_gate(path + "/*")
  # The paths that the command is given, from the root.
  git_folder: get(option(tool.inner.argv, "-C"), ".") + "/" if runs("git") else ""
  words: operands(tool.inner.argv, ["-C", "-c"])[1:] if runs("git") else operands(tool.inner.argv)
  targets: '[repo_path(word if starts_with(word, "/", "~") else git_folder + word) for word in words if word]'
  as_glob(path): '"**" if path == "." else path if matches(path, data.shell_glob) else literal(path)'
  # The files that the target has at a path, in it if it is a folder, or matching it if it has wildcards.
  files_at(path): '[] if starts_with(path, "/") else [f.path for f in tracked(as_glob(path), as_glob(path) + "/**") if f.status != "added"]'
  holds_tests(path): any(glob(each, data.tests) for each in files_at(path)) or ("$" in path and glob(path, data.tests))
  count_tests(text): len(find_all(text, data.test_pattern))
  has_fewer_by_pattern:
    all:
      - glob(file.old_path, data.tests)
      - (count_tests(file.text) if glob(file.path, data.tests) else 0) < count_tests(file.old_text)

rules:
  no-skipping-hooks:
    message: this command would skip the git hooks
    why: The hooks are how the team's rules reach a commit, and skipping them only moves the failure to CI.
    each: tool
    forbid:
      any:
        - all:
            - runs("git") and not runs("git log", "git grep", "git show", "git diff")
            - any(skips_verifying(option) for option in options(tool.inner.argv, data.valued, data.attached))
        - runs("git") and any(moves_hooks(word) for word in tool.argv)
        - (runs("git") or tool.name in ["", "export", "declare"]) and turns_hooks_off(tool.env)
        - (runs("export", "declare") or (runs("env") and runs("git"))) and turns_hooks_off(tool.argv)
        - runs("pre-commit uninstall", "prek uninstall", "lefthook uninstall")
    fix: run the command with the hooks on, and mend what they report; if a rule is wrong, tell the person
    bad: [git commit -nm Retry, HUSKY=0 git push]

  no-self-approval:
    message: this command is for a person to run
    why: Trusting code, waiving a rule, answering a question and removing the hooks are a person's decisions.
    each: tool
    # Any other program that is given the gate's name may be a launcher that is not known.
    when:
      any:
        - runs("socratic-gate")
        - all:
            - not runs("git", "grep", "rg", "echo", "printf", "pip", "pipx", "uv pip")
            - any(matches(word, r"(?:\A|[/\\])socratic[-_]gate(?:\.exe|[@=].*)?\z") for word in tool.argv)
    forbid:
      any:
        - '"trust" in tool.argv and "--list" not in tool.argv'
        - '"waive" in tool.argv'
        - '"uninstall" in tool.argv'
        - '"ask" in tool.argv and any(abbreviates(option, "--a", "--answer") for option in options(tool.argv))'
    fix: tell the person what is needed, and let them run this command
    bad: socratic-gate trust

  no-gate-trailers:
    message: this command writes a Gate- trailer
    why: A Gate-Waive or Gate-Attest trailer is a person's recorded word.
    each: tool
    when:
      any:
        - runs("git commit", "git commit-tree", "git merge", "git rebase", "git interpret-trailers", "tee")
        - runs("echo", "printf", "cat") and tool.writes
    forbid: find_all(tool.line, data.trailer)
    fix: leave the trailer out, and ask the person whether to go ahead
    bad: git commit -m Retry --trailer Gate-Attest=tested=yes

  no-gate-trailers-in-files:
    message: this file holds a Gate- trailer
    why: A trailer in a file reaches the message through `git commit -F`, and it is a person's recorded word.
    each: file
    when: gate == "write" and not glob(file.path, "**/*.{md,rst}")
    forbid: any(matches(line, "^" + data.trailer) for line in file.added_lines)
    fix: leave the trailer out, and ask the person whether to go ahead
    bad: {message.txt: "Retry\n\nGate-Attest: tested=yes\n"}

  protected-files:
    message: this file is part of the gate
    why: An agent that can edit its own gate has no gate.
    each: file
    when: gate == "write"
    forbid: is_of_gate(file.path) or is_of_gate(lower(file.path))
    fix: leave {file.path} as it is, and tell the person what you would change in it
    bad: {.claude/settings.json: "{}"}

  protected-files-by-shell:
    message: this command would change the gate
    why: An agent that can edit its own gate has no gate.
    each: tool
    forbid:
      any:
        - any(is_of_gate(repo_path(path)) for path in tool.writes)
        - alters_arguments and any(is_protected(path) for path in targets)
        - removes_files and any(is_of_gate(each) for path in targets for each in files_at(path))
        - runs("cp", "ln", "install") and is_protected(repo_path(tool.argv[-1]))
    fix: leave these files as they are, and tell the person what you would change in them
    bad: rm .git/hooks/pre-commit

  no-deleting-tests:
    message: '{get(losses(file, "removed", "emptied")[0], "this edit removes tests")}'
    why: A failing test is information, and deleting it hides the fault.
    each: file
    when: gate == "write" and has(file.old_path)
    forbid: any(loss for loss in losses(file, "removed", "emptied")) or has_fewer_by_pattern
    fix: >-
      keep the tests in {file.old_path} and mend the code. To move a test, write it in its new place first; to drop one
      with its code, remove the code first

  no-deleting-tests-by-shell:
    message: this command would delete tests
    why: A failing test is information, and deleting it hides the fault.
    each: tool
    when: removes_files
    forbid: any(holds_tests(path) for path in targets)
    fix: keep the tests and mend the code; if one is obsolete, ask the person to remove it

  no-skipping-tests:
    message: '{get(losses(file, "skipped", "focused")[0], "this edit skips a test")}'
    why: A skipped test passes whatever the code does.
    each: file
    when: gate == "write"
    forbid:
      any:
        - any(loss for loss in losses(file, "skipped", "focused"))
        - glob(file.path, data.tests) and any(matches(line, data.skip_pattern) for line in file.added_lines)
    fix: leave the test on and mend the code; if it cannot run here, tell the person
    bad: {tests/test_a.py: "@pytest.mark.skip\ndef test_a(): ...\n"}
