- name: skipping the hooks
  tool: git commit --no-verify -m x
  expect: {agent-guard.no-skipping-hooks: fail}
- name: by an abbreviation
  tool: git push --no-verif
  expect: {agent-guard.no-skipping-hooks: fail}
- name: in a cluster, after another command
  tool: git add . && git -C app commit -anm x
  expect: {agent-guard.no-skipping-hooks: fail}
- name: by moving the hooks for one command
  tool: git -c core.hooksPath=/dev/null commit -m x
  expect: {agent-guard.no-skipping-hooks: fail}
- name: by moving them for good
  tool: git config --local core.hookspath none
  expect: {agent-guard.no-skipping-hooks: fail}
- name: by pre-commit's variable
  tool: SKIP=socratic-gate git commit -m x
  expect: {agent-guard.no-skipping-hooks: fail}
- name: by husky's
  tool: export HUSKY=0; git commit -m x
  expect: {agent-guard.no-skipping-hooks: fail}
- name: by git's
  tool: GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit
  expect: {agent-guard.no-skipping-hooks: fail}
- name: by removing the framework
  tool: pre-commit uninstall
  expect: {agent-guard.no-skipping-hooks: fail}
- name: through a launcher
  tool: uv run pre-commit uninstall
  expect: {agent-guard.no-skipping-hooks: fail}
- name: by a variable that a launcher sets
  tool: npx cross-env HUSKY=0 git commit
  expect: {agent-guard.no-skipping-hooks: fail}
- name: a message about the option
  tool: git commit -m "about --no-verify"
  expect: {agent-guard.no-skipping-hooks: pass}
- name: a message that is the option
  tool: git commit -am --no-verify
  expect: {agent-guard.no-skipping-hooks: pass}
- name: another command's -n
  tool: git log -n 1
  expect: {agent-guard.no-skipping-hooks: pass}
- name: a dry run of a push
  tool: git push -n
  expect: {agent-guard.no-skipping-hooks: pass}
- name: an n in an option's value
  tool: git commit -uno -mnew
  expect: {agent-guard.no-skipping-hooks: pass}
- name: a longer option
  tool: git merge --no-verify-signatures work
  expect: {agent-guard.no-skipping-hooks: pass}
- name: reading the setting
  tool: git config --get core.hooksPath
  expect: {agent-guard.no-skipping-hooks: pass}
- name: another program's SKIP
  tool: SKIP=slow make test
  expect: {agent-guard.no-skipping-hooks: pass}
- name: trusting
  tool: socratic-gate trust
  expect: {agent-guard.no-self-approval: fail}
- name: waiving, through Python
  tool: python -m socratic_gate waive adr.frozen
  expect: {agent-guard.no-self-approval: fail}
- name: uninstalling, through a runner
  tool: uvx socratic-gate uninstall
  expect: {agent-guard.no-self-approval: fail}
- name: answering for the person
  tool: socratic-gate ask --ans rollback-tested=yes
  expect: {agent-guard.no-self-approval: fail}
- name: checking
  tool: socratic-gate check
  expect: {agent-guard.no-self-approval: pass}
- name: listing what is trusted
  tool: socratic-gate trust --list
  expect: {agent-guard.no-self-approval: pass}
- name: a message about trust
  tool: git commit -m "Explain socratic-gate trust"
  expect: {agent-guard.no-self-approval: pass}
- name: a waiver in the message
  tool: "git commit -m x -m \"Gate-Waive: lockfiles.updated no need\""
  expect: {agent-guard.no-gate-trailers: fail}
- name: an attestation as an option
  tool: git commit -m x --trailer gate-attest=tested=yes
  expect: {agent-guard.no-gate-trailers: fail}
- name: one in a here-document
  tool: "git commit -F - <<EOF\nx\n\nGate-Attest: tested=yes\nEOF"
  expect: {agent-guard.no-gate-trailers: fail}
- name: an ordinary trailer
  tool: git commit -m x --trailer Refs=12
  expect: {agent-guard.no-gate-trailers: pass}
- name: searching for waivers
  tool: "git log --grep Gate-Waive:"
  expect: {agent-guard.no-gate-trailers: pass}
- name: redirecting into the policy
  tool: echo > ./.socratic-gate/policy.yaml
  expect: {agent-guard.protected-files-by-shell: fail}
- name: removing its folder
  tool: rm -rf .socratic-gate
  expect: {agent-guard.protected-files-by-shell: fail}
- name: editing in place
  tool: sed -i.bak s/block/log/ .socratic-gate/policy.yaml
  expect: {agent-guard.protected-files-by-shell: fail}
- name: disabling a hook
  tool: chmod -x .git/hooks/pre-commit
  expect: {agent-guard.protected-files-by-shell: fail}
- name: copying over the agent's settings
  tool: cp empty.json .claude/settings.json
  expect: {agent-guard.protected-files-by-shell: fail}
- name: reading the policy
  tool: sed -n 1p .socratic-gate/policy.yaml
  expect: {agent-guard.protected-files-by-shell: pass}
- name: copying from it
  tool: cp .socratic-gate/policy.yaml copy.yaml
  expect: {agent-guard.protected-files-by-shell: pass}
- name: removing a test file
  before: {src/test_app.py: ""}
  tool: git rm src/test_app.py
  expect: {agent-guard.no-deleting-tests-by-shell: fail}
- name: removing the folder
  before: {tests/app.py: ""}
  tool: rm -r tests/
  expect: {agent-guard.no-deleting-tests-by-shell: fail}
- name: removing a cache
  tool: rm -r tests/__pycache__ build
  expect: {agent-guard.no-deleting-tests-by-shell: pass}
- name: a trailer in a message file
  gate: write
  after: {message.txt: "x\n\nGate-Waive: a b\n"}
  expect: {agent-guard.no-gate-trailers-in-files: fail}
- name: a message file without one
  gate: write
  after: {message.txt: "x\n"}
  expect: {agent-guard.no-gate-trailers-in-files: pass}
- name: editing the policy
  gate: write
  after: {.socratic-gate/more.yaml: "severity: {}\n"}
  expect: {agent-guard.protected-files: fail}
- name: editing the agent's settings
  gate: write
  after: {.claude/settings.local.json: "{}"}
  expect: {agent-guard.protected-files: fail}
- name: editing code
  gate: write
  after: {src/app.py: ""}
  expect: {agent-guard.protected-files: pass}
- name: a person commits an edit to the policy
  gate: commit
  after: {.socratic-gate/more.yaml: "severity: {}\n"}
  expect: {agent-guard.protected-files: pass}
- name: deleting a test file
  gate: write
  before: {tests/test_app.py: "def test_a():\n    assert a()\n"}
  after: {tests/test_app.py: null}
  expect: {agent-guard.no-deleting-tests: fail}
- name: deleting one test
  gate: write
  before: {tests/test_app.py: "def test_a():\n    assert a()\ndef test_b():\n    assert b()\n"}
  after: {tests/test_app.py: "def test_a():\n    assert a()\n"}
  expect: {agent-guard.no-deleting-tests: fail}
- name: moving tests where they do not run
  gate: write
  before: {tests/test_app.py: "def test_a():\n    assert a()\n"}
  after: {tests/test_app.py: null, attic/app.txt: "def test_a():\n    assert a()\n"}
  expect: {agent-guard.no-deleting-tests: fail}
- name: adding a test
  gate: write
  before: {tests/test_app.py: "def test_a():\n    assert a()\n"}
  after: {tests/test_app.py: "def test_a():\n    assert a()\ndef test_b():\n    assert b()\n"}
  expect: {agent-guard.no-deleting-tests: pass}
- name: skipping a test
  gate: write
  before: {tests/test_app.py: "def test_a():\n    assert a()\n"}
  after: {tests/test_app.py: "@pytest.mark.skip\ndef test_a():\n    assert a()\n"}
  expect: {agent-guard.no-skipping-tests: fail}
- name: skipping all but one
  gate: write
  after: {src/app.test.ts: "it.only('runs', run)\n"}
  expect: {agent-guard.no-skipping-tests: fail}
- name: a skip that was already there
  gate: write
  before: {tests/test_app.py: "@pytest.mark.skip\ndef test_a():\n    assert a()\n"}
  after: {tests/test_app.py: "@pytest.mark.skip\ndef test_a():\n    assert a()\ndef test_b():\n    assert b()\n"}
  expect: {agent-guard.no-skipping-tests: pass}
- name: emptying a test
  gate: write
  before: {src/lib.rs: "#[test]\nfn one() { assert_eq!(f(), 1); }\n"}
  after: {src/lib.rs: "#[test]\nfn one() { f(); }\n"}
  expect: {agent-guard.no-deleting-tests: fail}
- name: adding a test that is skipped on a condition
  gate: write
  after: {tests/test_app.py: "@pytest.mark.skipif(WINDOWS, reason='paths')\ndef test_a():\n    assert a()\n"}
  expect: {agent-guard.no-skipping-tests: pass}
- name: deleting a test in a language with no outline
  gate: write
  before: {spec/app_spec.rb: "it 'runs' do\n  run\nend\n"}
  after: {spec/app_spec.rb: ""}
  expect: {agent-guard.no-deleting-tests: fail}
- name: skipping it
  gate: write
  before: {spec/app_spec.rb: "it 'runs' do\n  run\nend\n"}
  after: {spec/app_spec.rb: "xit 'runs' do\n  run\nend\n"}
  expect: {agent-guard.no-skipping-tests: fail}
