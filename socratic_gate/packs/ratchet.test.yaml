- name: deleting a test
  before: {tests/test_cart.py: "def test_sum():\n    assert total([2, 3]) == 5\ndef test_tax():\n    assert vat(10) == 2\n"}
  after: {tests/test_cart.py: "def test_sum():\n    assert total([2, 3]) == 5\n"}
  expect: {ratchet.tests: fail}
- name: moving it, under another name
  before: {tests/test_cart.py: "def test_tax():\n    assert vat(10) == 2\n"}
  after: {tests/test_cart.py: "", tests/test_tax.py: "def test_a_fifth():\n    assert vat(10) == 2\n"}
  expect: {ratchet.tests: pass}
- name: moving tests where they do not run
  before: {tests/test_cart.py: "def test_tax():\n    assert vat(10) == 2\n"}
  after: {tests/test_cart.py: null, attic/cart.txt: "def test_tax():\n    assert vat(10) == 2\n"}
  expect: {ratchet.tests: fail}
- name: a test of someone else's
  before: {vendor/a_test.go: "package a\nfunc TestA(t *testing.T) { t.Fail() }\n"}
  after: {vendor/a_test.go: null}
  expect: {ratchet.tests: pass}
- name: an edit to tests that never could be parsed
  before: {tests/test_a.py: "def test_{{ a }}():\n    assert a\n"}
  after: {tests/test_a.py: "def test_{{ a }}():\n    assert b\n"}
  expect: {ratchet.tests: pass, ratchet.assertions: pass}
- name: a syntax error that hides a lost test
  before: {a.test.js: "it('a', a);\nit('b', b);\n"}
  after: {a.test.js: "it('a', a;\n"}
  expect: {ratchet.tests: unknown}
- name: a language with no outline
  before: {spec/a_spec.rb: "it 'a' do\nend\n"}
  after: {spec/a_spec.rb: ""}
  expect: {ratchet.tests: pass}
- name: lowering the coverage threshold
  before: {.coveragerc: "[report]\nfail_under = 90\n"}
  after: {.coveragerc: "[report]\nfail_under = 70\n"}
  expect: {ratchet.settings: fail}
- name: raising it
  before: {.coveragerc: "[report]\nfail_under = 90\n"}
  after: {.coveragerc: "[report]\nfail_under = 95\n"}
  expect: {ratchet.settings: pass}
- name: settings that can no longer be read
  before: {.coveragerc: "[report]\nfail_under = 90\n"}
  after: {.coveragerc: "[report\n"}
  expect: {ratchet.settings: unknown}
- name: an edit to a template
  before: {pyproject.toml: "name = {{ a }}\n"}
  after: {pyproject.toml: "name = {{ b }}\n"}
  expect: {ratchet.settings: pass}
- name: suppressing every check
  after: {app.py: "import os  # noqa\n"}
  expect: {ratchet.blanket-suppressions: fail, ratchet.suppressions: pass}
- name: suppressing one
  after: {app.py: "import os  # noqa: F401\n"}
  expect: {ratchet.blanket-suppressions: pass, ratchet.suppressions: fail}
- name: moving a line with its suppression
  before: {app.py: "import os  # noqa\nrun()\n"}
  after: {app.py: "run()\n", paths.py: "import os, sys  # noqa\n"}
  expect: {ratchet.blanket-suppressions: pass}
- name: a looser assertion
  before: {a.test.js: "it('adds', () => {\n  expect(add(1, 2)).toBe(3);\n});\n"}
  after: {a.test.js: "it('adds', () => {\n  expect(add(1, 2)).toBeDefined();\n});\n"}
  expect: {ratchet.assertions: fail, ratchet.tests: pass}
- name: an assertion is gone
  before: {test_a.py: "def test_a():\n    assert f(1) == 1\n    assert f(2) == 4\n"}
  after: {test_a.py: "def test_a():\n    assert f(1) == 1\n"}
  expect: {ratchet.assertions: fail}
- name: a case is gone
  before: {test_a.py: "@pytest.mark.parametrize('n', [1, 2, 3])\ndef test_a(n):\n    assert f(n)\n"}
  after: {test_a.py: "@pytest.mark.parametrize('n', [1, 3])\ndef test_a(n):\n    assert f(n)\n"}
  expect: {ratchet.assertions: fail}
- name: another expected value
  before: {test_a.py: "def test_a():\n    assert f(1) == 1\n"}
  after: {test_a.py: "def test_a():\n    assert f(1) == 2\n"}
  expect: {ratchet.assertions: pass}
- name: a table with no cases left
  before: {test_a.py: "@pytest.mark.parametrize('n', [1, 2])\ndef test_a(n):\n    assert f(n)\n"}
  after: {test_a.py: "@pytest.mark.parametrize('n', [])\ndef test_a(n):\n    assert f(n)\n"}
  expect: {ratchet.tests: fail}
- name: a module of tests is no longer declared
  before: {src/lib.rs: "#[cfg(test)]\nmod tests;\n", src/tests.rs: "#[test]\nfn a() { f().unwrap(); }\n"}
  after: {src/lib.rs: ""}
  expect: {ratchet.tests: fail}
- name: a result is no longer looked at
  before: {tests/a.rs: "#[test]\nfn a() { f().unwrap(); }\n"}
  after: {tests/a.rs: "#[test]\nfn a() { let _ = f(); }\n"}
  expect: {ratchet.tests: fail}
- name: a test of an error goes with that error
  before:
    app.py: "def f(n):\n    if n < 0:\n        raise Refused('it is below zero')\n    return Refused\n"
    test_app.py: "def test_low():\n    with raises(Refused, match='below zero'):\n        f(-1)\n"
  after: {app.py: "def f(n):\n    return Refused\n", test_app.py: ""}
  expect: {ratchet.tests: pass}
- name: a job may fail, in a pipeline with a header
  before: {.gitlab-ci.yml: "spec: {}\n---\nunit: {script: pytest}\n"}
  after: {.gitlab-ci.yml: "spec: {}\n---\nunit: {script: pytest, allow_failure: true}\n"}
  expect: {ratchet.settings: fail}
