# For each recipe in docs/recipes.md: the `bad` and `good` examples of its rules, or a file of tests.

A ticket in the branch name or message:
  examples:
    names-a-ticket:
      bad: Retry failed payments
      good: Retry failed payments (SHOP-12)

No WIP or fixup commits at merge:
  examples:
    no-unfinished-commits:
      bad: ["fixup! Retry failed payments", WIP]
      good: Wipe expired sessions

Signed commits:
  tests: |
    - name: unsigned
      signed: false
      after: {pay.py: "retries = 3\n"}
      expect: {signed: fail}
    - name: signed with a colleague's key
      signer: colleague@example.com
      after: {pay.py: "retries = 3\n"}
      expect: {signed: fail}
    - name: signed
      signed: true
      after: {pay.py: "retries = 3\n"}
      expect: {signed: pass}

A company email address:
  tests: |
    - name: a private address
      author: Author <author@example.org>
      after: {pay.py: "retries = 3\n"}
      expect: {company-email: fail}
    - name: a work address
      author: Author <author@example.com>
      after: {pay.py: "retries = 3\n"}
      expect: {company-email: pass}

No direct commits to main:
  tests: |
    - name: on main
      gate: commit
      branch: main
      after: {pay.py: "retries = 3\n"}
      expect: {no-commits-on-main: fail}
    - name: on a branch
      gate: commit
      branch: retries
      after: {pay.py: "retries = 3\n"}
      expect: {no-commits-on-main: pass}

A licence header in new files:
  examples:
    licence-header:
      bad: retries = 3
      good: "# SPDX-License-Identifier: MIT\nretries = 3"

No `print`, `console.log` or shell:
  examples:
    no-stray-calls:
      bad: [print(total), console.log(total), "from os import system\nsystem('ls')"]
      good: [logger.info(total), "report.print('print(1)')"]

No `any` or `as` in TypeScript:
  examples:
    no-escape-from-types:
      bad: ["let rows: Array<any>", "const user = body as User"]
      good: ["let rows: Array<unknown>", "import * as fs from 'fs'", "const sizes = [1, 2] as const"]

No `unwrap` outside tests:
  examples:
    no-unwrap:
      bad: "fn f() { g().unwrap(); }"
      good: ["fn f() -> R { g()?; }", "#[test]\nfn f() { g().unwrap(); }"]

Every `unsafe` block says why it is safe:
  examples:
    safety-comment:
      bad: "fn f() { unsafe { g() } }"
      good: |
        fn f() {
            // SAFETY: g reads no pointer.
            unsafe { g() }
        }

No `time.Sleep` in Go tests:
  examples:
    no-sleep-in-tests:
      bad: "func TestPay(t *testing.T) { time.Sleep(time.Second) }"
      good: "func TestPay(t *testing.T) { <-done }"

No import inside a function:
  examples:
    imports-at-the-top:
      bad: "def pay():\n    import json"
      good: "import json\ndef pay(): ..."

'`open` is given an encoding':
  examples:
    open-has-an-encoding:
      bad: [open(path), "open(name(encoding='ascii'), 'w')"]
      good: ["open(path, encoding='utf-8')", "open(path, 'rb')"]

'`logger.exception` in an `except`':
  examples:
    log-the-traceback:
      bad: "try: pay()\nexcept OSError: logger.error('not paid')"
      good: ["try: pay()\nexcept OSError: logger.exception('not paid')", "logger.error('not paid')"]

Public functions have a docstring and types, and all stay short:
  examples:
    documented:
      bad: "def pay(total): ..."
      good: ["def pay(total: int) -> None:\n    'Charge the card.'", "def _pay(total): ..."]
    short-functions:
      bad: "def pay():\n    check()\n    charge()\n    record()\n    notify()"
      good: "def pay():\n    charge()"

The public API only grows:
  tests: |
    - name: a function goes, and another asks for more
      before: {src/pay.py: "def pay(total): ...\ndef refund(): ..."}
      after: {src/pay.py: "def pay(total, card): ..."}
      expect: {names-stay: fail, new-parameters-are-optional: fail}
    - name: old calls still work
      before: {src/pay.py: "def pay(total): ...\ndef _round(): ..."}
      after: {src/pay.py: "def pay(total, card=None, **more): ...\ndef refund(total): ..."}
      expect: {names-stay: pass, new-parameters-are-optional: pass}

Each feature flag is registered:
  examples:
    registered-flags:
      bad: {src/pay.py: is_enabled("retry"), flags.yaml: "refunds: {owner: billing}"}
      good: {src/pay.py: is_enabled("retry"), flags.yaml: "retry: {owner: billing}"}

The version only goes up, and agrees across files:
  tests: |
    - name: back to a prerelease, and the chart is left behind
      before: {package.json: '{"version": "1.10.0"}', chart/Chart.yaml: "appVersion: 1.10.0\n"}
      after: {package.json: '{"version": "1.10.0-rc.1"}'}
      expect: {version-goes-up: fail, versions-agree: fail}
    - name: both move on
      before: {package.json: '{"version": "1.9.0"}', chart/Chart.yaml: "appVersion: 1.9.0\n"}
      after: {package.json: '{"version": "1.10.0"}', chart/Chart.yaml: "appVersion: v1.10.0\n"}
      expect: {version-goes-up: pass, versions-agree: pass}

Containers have limits and fixed images:
  examples:
    memory-limits:
      bad: "kind: Service\n---\ncontainers: [{name: web}]"
      good: "containers: [{name: web, resources: {limits: {memory: 512Mi}}}]"
    no-latest:
      bad: "containers: [{name: web, image: 'host:5000/web'}]"
      good: "containers: [{name: web, image: 'web:1.2'}]"

Translations have the same keys:
  examples:
    same-keys:
      bad: {locales/en.json: '{"add": "Add", "pay": "Pay"}', locales/fr.json: '{"add": "Ajouter"}'}
      good: {locales/en.json: '{"add": "Add"}', locales/fr.json: '{"add": "Ajouter"}'}

A list stays sorted:
  examples:
    sorted-words:
      bad: '{"words": ["mypy", "Ruff", "conftest"]}'
      good: '{"words": ["conftest", "mypy", "Ruff"]}'

No ingress from everywhere:
  examples:
    no-ingress-from-everywhere:
      bad: |
        resource "aws_security_group" "web" {
          ingress { cidr_blocks = ["0.0.0.0/0"] }
        }
      good: |
        resource "aws_security_group" "web" {
          ingress { cidr_blocks = ["10.0.0.0/8"] }
          egress { cidr_blocks = ["0.0.0.0/0"] }
        }

Resources have tags:
  examples:
    has-tags:
      bad: resource "aws_instance" "web" { ami = "ami-1" }
      good: resource "aws_instance" "web" { tags = { team = "shop" } }

The last stage is not root:
  examples:
    not-root:
      bad: ["FROM alpine:3\n", "FROM alpine:3\nUSER app\nUSER 0:0\n"]
      good: "FROM alpine:3 AS base\nUSER app\nFROM base\n"

No download is piped to a shell:
  examples:
    no-piped-download:
      bad: "FROM alpine:3\nRUN wget -O- https://example.com/get | sudo sh\n"
      good: "FROM alpine:3\nRUN wget https://example.com/get && sha256sum -c get.sum && sh get\n"

Every image has a tag, and it is not latest:
  examples:
    tagged-image:
      bad: ["FROM localhost:5000/app\n", "ARG TAG=latest\nFROM node:${TAG}\n"]
      good: "FROM node:22 AS build\nFROM build\n"

Generated and vendored files stay untouched:
  examples:
    leave-generated-files:
      bad: {vendor/parser.py: ""}
      good: {src/pay.py: ""}

File names:
  examples:
    page-names:
      bad: {docs/Getting Started.md: ""}
      good: {docs/getting-started.md: ""}

No binary files:
  examples:
    no-binaries:
      bad: {build/pay.o: "\0"}
      good: [{build/pay.txt: ""}, {assets/logo.png: "\0"}]

A limit on the size of a change:
  examples:
    small-changes:
      bad: {src/a.py: "a\nb\nc", src/b.py: "d\ne\nf"}
      good: {src/a.py: a, src/b.py: b}

Tests change with source:
  examples:
    tests-with-source:
      bad: {src/pay.py: ""}
      good: {src/pay.py: "", tests/test_pay.py: ""}

Each changed source file has a changed test:
  examples:
    test-beside-source:
      bad: {"app/[id]/page.tsx": "", app/i/page.test.tsx: ""}
      good: {"app/[id]/page.tsx": "", "app/[id]/page.test.tsx": ""}

Each changed package has a changeset:
  examples:
    changeset:
      bad: {packages/ui/package.json: '{"name": "ui"}', .changeset/a.md: "---\napi: patch\n---\n"}
      good: {packages/ui/package.json: '{"name": "ui"}', .changeset/a.md: "---\nui: patch\n---\n"}

A changed chart raises its version:
  tests: |
    - name: only the values change
      before: {charts/api/Chart.yaml: "version: 1.2.0\n", charts/api/values.yaml: "replicas: 1\n"}
      after: {charts/api/values.yaml: "replicas: 2\n"}
      expect: {chart-version: fail}
    - name: the version follows
      before: {charts/api/Chart.yaml: "version: 1.2.0\n", charts/api/values.yaml: "replicas: 1\n"}
      after: {charts/api/Chart.yaml: "version: 1.2.1\n", charts/api/values.yaml: "replicas: 2\n"}
      expect: {chart-version: pass}

Docs change with the API:
  examples:
    docs-with-api:
      bad: {api/orders.py: "", docs/api/users.md: ""}
      good: {api/orders.py: "", docs/api/orders.md: ""}

A migration needs a decision:
  tests: |
    - name: a rejected decision
      message: "Add the cache table\n\nDecision: 7"
      before: {docs/adr/0007-cache.md: "---\nstatus: rejected\n---\n"}
      after: {migrations/002_cache.sql: "create table cache (key text);\n"}
      expect: {migration-needs-decision: fail}
    - name: an accepted decision
      message: "Add the cache table\n\nDecision: 7"
      before: {docs/adr/0007-cache.md: "---\nstatus: accepted\n---\n"}
      after: {migrations/002_cache.sql: "create table cache (key text);\n"}
      expect: {migration-needs-decision: pass}

A version bump comes with a changelog entry:
  examples:
    version-in-changelog:
      bad: {pyproject.toml: 'version = "1.1.0"', CHANGELOG.md: "## 1.0.0"}
      good: {pyproject.toml: 'version = "1.1.0"', CHANGELOG.md: "## 1.1.0"}

Review dates on runbooks:
  tests: |
    - name: a year old
      now: 2026-06-01T09:00Z
      after: {runbooks/restore.md: "---\nowner: storage\nreviewed: 2025-06-01\n---\n"}
      expect: {runbook-is-fresh: fail}
    - name: a month old
      now: 2026-06-01T09:00Z
      after: {runbooks/restore.md: "---\nowner: storage\nreviewed: 2026-05-01\n---\n"}
      expect: {runbook-is-fresh: pass}

An approver is in the alias file:
  tests: |
    - name: added in the same change
      before: {OWNERS_ALIASES.yaml: "aliases: {maintainers: [lead]}\n"}
      after: {OWNERS_ALIASES.yaml: "aliases: {maintainers: [lead, author]}\n", proposals/a.md: "---\napprovers: [author]\n---\n"}
      expect: {known-approver: fail}
    - name: a maintainer
      before: {OWNERS_ALIASES.yaml: "aliases: {maintainers: [lead]}\n"}
      after: {proposals/a.md: "---\napprovers: [lead]\n---\n"}
      expect: {known-approver: pass}

A final document cites no draft:
  examples:
    cites-no-draft:
      bad: {specs/a.md: "---\nstatus: final\n---\nSee [b](b.md).", specs/b.md: "---\nstatus: draft\n---\n"}
      good: {specs/a.md: "---\nstatus: final\n---\nSee [b](b.md).", specs/b.md: "---\nstatus: final\n---\n"}

One spelling in prose:
  examples:
    github-spelling:
      bad: It runs on Github.
      good: Read `github.ref` on [GitHub](https://github.com).

Sections stand in order:
  examples:
    section-order:
      bad: "## Decision\n## Context\n## Consequences"
      good: "## Context\n## Options\n## Decision\n## Consequences"

JSON examples fit the schema:
  tests: |
    - name: text for a number
      before: {config.schema.json: '{"properties": {"port": {"type": "integer"}}}'}
      after: {docs/setup.md: "~~~json\n{\"port\": \"80\"}\n~~~\n"}
      expect: {examples-fit: fail}
    - name: a number
      before: {config.schema.json: '{"properties": {"port": {"type": "integer"}}}'}
      after: {docs/setup.md: "~~~json\n{\"port\": 80}\n~~~\n"}
      expect: {examples-fit: pass}

Two approvals:
  tests: |
    - name: a maintainer and a visitor
      pr: {approvers: [maintainer-a, visitor]}
      after: {pay.py: "retries = 3\n"}
      expect: {two-approvals: fail}
    - name: two maintainers
      pr: {approvers: [maintainer-a, maintainer-c]}
      after: {pay.py: "retries = 3\n"}
      expect: {two-approvals: pass}

No deploy on Friday:
  tests: |
    - name: Friday
      now: 2026-06-05T15:00Z
      message: Scale the API
      after: {deploy/api.yaml: "replicas: 4\n"}
      expect: {no-weekend-deploy: fail}
    - name: Tuesday
      now: 2026-06-02T15:00Z
      message: Scale the API
      after: {deploy/api.yaml: "replicas: 4\n"}
      expect: {no-weekend-deploy: pass}

An attested rollback:
  tests: |
    - name: not tried
      message: "Add the cache table\n\nGate-Attest: rollback-tested=no"
      after: {migrations/002_cache.sql: "create table cache (key text);\n"}
      expect: {rollback-tested: fail}
    - name: not answered
      message: Add the cache table
      after: {migrations/002_cache.sql: "create table cache (key text);\n"}
      expect: {rollback-tested: unknown}
    - name: tried
      message: "Add the cache table\n\nGate-Attest: rollback-tested=yes"
      after: {migrations/002_cache.sql: "create table cache (key text);\n"}
      expect: {rollback-tested: pass}
