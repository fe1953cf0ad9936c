# The lifecycle of examples/peps, and nothing else.
version: 1
documents:
  pep:
    paths: peps/pep-*.rst
    id: PEP
    lifecycle:
      field: Status
      start: [Draft]
      moves:
        Draft: [Accepted, Provisional, Active, Deferred, Rejected, Withdrawn]
        Deferred: [Draft]
        Provisional: [Final, Rejected, Withdrawn]
        Accepted: [Final, Rejected, Withdrawn, Draft]
        Rejected: [Draft]
        Withdrawn: [Draft]
        Active: [Superseded, Withdrawn]
        Final: [Superseded]
