- name: a new MADR record
  after:
    docs/decisions/0001-queue.md: &proposed "---\nstatus: proposed\n---\n# Use a queue\n\nIt evens out load.\n"
  expect: {adr.parse: pass, adr.field.id: pass, adr.field.status: pass, adr.unique: pass, adr.lifecycle: pass}
- name: a new adr-tools record
  after:
    doc/adr/0001-queue.md: &first "# 1. Use a queue\n\nDate: 2024-05-01\n\n## Status\n\nAccepted\n\n## Context\n\nLoad.\n"
  expect: {adr.parse: pass, adr.field.status: pass, adr.lifecycle: pass}
- name: indexes and templates are no records
  after:
    docs/adr/README.md: "# Decisions\n"
    docs/adr/Readme.md: "# Decisions\n"
    docs/adr/index.md: "# Decisions\n"
    docs/adr/adr-template.md: "---\nstatus: {proposed | accepted}\n"
    docs/adr/0000-TEMPLATE.md: "# Title\n"
    docs/adr/templates/short.md: "# Title\n"
  expect: {adr.parse: pass, adr.field.status: pass}
- name: a record about templates is one
  after: {docs/adr/0004-template-engine.md: "# Pick a template engine\n"}
  expect: {adr.parse: fail}
- name: two ids
  after: {docs/adr/queue.md: "---\nid: [1, 2]\nstatus: proposed\n---\n"}
  expect: {adr.field.id: fail}
- name: an unknown status
  after: {docs/adr/0001-queue.md: "---\nstatus: maybe\n---\n"}
  expect: {adr.field.status: fail}
- name: a number is used twice
  before: {doc/adr/0001-queue.md: *first}
  after: {doc/adr/ADR-001-cache.md: *proposed}
  expect: {adr.unique: fail}
- name: dates in names are not numbers
  after: {docs/adr/2024-05-01-queue.md: *proposed, docs/adr/2024-06-01-cache.md: *proposed}
  expect: {adr.unique: pass}
- name: names that differ only after a dot
  after: {docs/adr/use-node.js.md: *proposed, docs/adr/use-node.mjs.md: *proposed, docs/adr/use-node.md: *proposed}
  expect: {adr.unique: pass}
- name: a proposal is reworded and accepted, in any letter case
  before: {docs/adr/0001-queue.md: *proposed}
  after:
    docs/adr/0001-queue.md: &accepted "---\nStatus: ACCEPTED\n---\n# Use a queue\n\nIt evens out peaks.\n"
  expect: {adr.lifecycle: pass, adr.frozen: pass}
- name: an accepted record is reopened
  before: {docs/adr/0001-queue.md: *accepted}
  after: {docs/adr/0001-queue.md: *proposed}
  expect: {adr.lifecycle: fail, adr.frozen: fail}
- name: an accepted record is deleted
  before: {doc/adr/0001-queue.md: *first}
  after: {doc/adr/0001-queue.md: null}
  expect: {adr.frozen: fail}
- name: superseding, as adr-tools writes it
  before: {doc/adr/0001-queue.md: *first}
  after:
    doc/adr/0001-queue.md: &replaced "# 1. Use a queue\n\nDate: 2024-05-01\n\n## Status\n\nSuperseded by [3. Use HTTP 2](0003-http.md)\n\n## Context\n\nLoad.\n"
    doc/adr/0003-http.md: &third "# 3. Use HTTP 2\n\n## Status\n\nAccepted\n\nSupersedes [1. Use a queue](0001-queue.md)\n"
  expect: &linked
    adr.lifecycle: pass
    adr.frozen: pass
    adr.field.status: pass
    adr.field.supersedes: pass
    adr.field.superseded_by: pass
    adr.names-successor: pass
    adr.successor-agrees: pass
    adr.predecessor-agrees: pass
- name: superseding, as adr-tools 3.0 spells it
  before: {doc/adr/0001-queue.md: *first}
  after:
    doc/adr/0001-queue.md: "# 1. Use a queue\n\nDate: 2024-05-01\n\n## Status\n\nSuperceded by [3. Use HTTP 2](0003-http.md)\n\n## Context\n\nLoad.\n"
    doc/adr/0003-http.md: "# 3. Use HTTP 2\n\n## Status\n\nAccepted\n\nSupercedes [1. Use a queue](0001-queue.md)\n"
  expect: *linked
- name: superseding, in front matter
  before: {docs/adr/0001-queue.md: *accepted}
  after:
    docs/adr/0001-queue.md: "---\nstatus: \"superseded by ADR-0002\"\n---\n# Use a queue\n\nIt evens out peaks.\n"
    docs/adr/0002-log.md: "---\nstatus: accepted\nsupersedes: [ADR-0001]\n---\n# Use a log\n"
  expect: *linked
- name: superseded by nothing
  before: {docs/adr/0001-queue.md: *accepted}
  after: {docs/adr/0001-queue.md: "---\nstatus: superseded\n---\n# Use a queue\n\nIt evens out peaks.\n"}
  expect: {adr.names-successor: fail}
- name: superseded by a record that is not there
  before: {doc/adr/0001-queue.md: *first}
  after: {doc/adr/0001-queue.md: *replaced}
  expect: {adr.field.superseded_by: fail}
- name: superseding a record that is not there
  after: {doc/adr/0003-http.md: *third}
  expect: {adr.field.supersedes: fail}
- name: the successor does not point back
  before: {doc/adr/0001-queue.md: *first}
  after: {doc/adr/0001-queue.md: *replaced, doc/adr/0003-http.md: "# 3. Use HTTP 2\n\n## Status\n\nAccepted\n"}
  expect: {adr.successor-agrees: fail}
- name: the predecessor is left accepted
  before: {doc/adr/0001-queue.md: *first}
  after: {doc/adr/0003-http.md: *third}
  expect: {adr.predecessor-agrees: fail}
- name: a proposal supersedes nothing yet
  before: {docs/adr/0001-queue.md: *accepted}
  after: {docs/adr/0002-log.md: "---\nstatus: proposed\nsupersedes: 1\n---\n# Use a log\n"}
  expect: {adr.predecessor-agrees: pass}
- name: zero is a number like any other
  before: {doc/adr/0000-queue.md: *first}
  after: {doc/adr/adr-000-cache.md: *proposed}
  expect: {adr.unique: fail}
- name: a section is not the id
  before: {doc/adr/0001-queue.md: *first}
  after: {doc/adr/0001-rows.md: "# Rows\n\n## Status\n\nProposed\n\n## ID\n\nEach row gets one.\n"}
  expect: {adr.unique: fail}
- name: a table that says there are no links
  after:
    doc/adr/0001-queue.md: "# Queue\n\n| | |\n|-|-|\n| Status | Accepted |\n| Supersedes | N/A |\n| Superseded by: | None |\n"
  expect: *linked
- name: superseded by "None"
  before: {doc/adr/0001-queue.md: "# Queue\n\n- Status: accepted\n- Superseded by: None\n"}
  after: {doc/adr/0001-queue.md: "# Queue\n\n- Status: superseded\n- Superseded by: None\n"}
  expect: {adr.names-successor: fail}
- name: superseding, as log4brains writes it
  before: {docs/adr/20240301-queue.md: "# Queue\n\n- Status: accepted\n\n## Context\n\nLoad.\n"}
  after:
    docs/adr/20240301-queue.md: "# Queue\n\n- Status: superseded by [20240401-log](20240401-log.md)\n\n## Context\n\nLoad.\n"
    docs/adr/20240401-log.md: "# Log\n\n- Status: accepted\n\n## Links\n\n- Supersedes [20240301-queue](20240301-queue.md)\n"
  expect: *linked
- name: superseding beside a site's front matter, with the old status struck out
  before: {doc/adr/0001-queue.md: "---\nnav_order: 1\n---\n# Queue\n\n## Status\n\nAccepted\n"}
  after:
    doc/adr/0001-queue.md: "---\nnav_order: 1\n---\n# Queue\n\n## Status\n\n~~Accepted~~ Superseded by\nADR 3.\n"
    doc/adr/0003-http.md: *third
  expect: *linked
- name: superseding, where the status is written twice
  before: {doc/adr/0001-queue.md: "---\nstatus: accepted\n---\n# Queue\n\n## Status\n\nAccepted\n"}
  after:
    doc/adr/0001-queue.md: "---\nstatus: superseded\n---\n# Queue\n\n## Status\n\nSuperseded by ADR 3\n"
    doc/adr/0003-http.md: *third
  expect: *linked
- name: the second of two predecessors is left accepted
  before: {doc/adr/0001-queue.md: *first, doc/adr/0002-log.md: *accepted}
  after:
    doc/adr/0001-queue.md: *replaced
    doc/adr/0003-http.md: "# HTTP\n\n## Status\n\nAccepted. Supersedes ADR 1 and\n[ADR 2](0002-log.md).\n"
  expect: {adr.predecessor-agrees: fail}
