# The rules of PEP 1 and PEP 12. Many PEPs are older than these rules, hence `existing: allow` throughout.
version: 1

documents:
  pep:
    why: Readers and the PEP index rely on the header and the process that PEP 1 lays down.
    paths: peps/pep-*.rst
    format: headers
    existing: allow
    id: PEP
    closed: true
    ordered: true
    fields:
      PEP: {required: true, type: integer}
      Title: {required: true}
      Author: {required: true}
      Sponsor: {}
      BDFL-Delegate: {}  # The old name of PEP-Delegate.
      PEP-Delegate: {}
      Discussions-To: {required: true}
      Status:
        required: true
        one_of: [Draft, Active, Accepted, Provisional, Deferred, Rejected, Withdrawn, Final, Superseded]
      Type: {required: true, one_of: [Standards Track, Informational, Process]}
      Topic: {list: true, one_of: [Governance, Packaging, Release, Typing]}
      Requires: {list: true, type: integer, refers_to: pep}
      Created: {required: true, type: date, date_format: "%d-%b-%Y"}
      Python-Version: {list: true, pattern: '^\d+\.(\d+|x)(\.\d+)?$'}
      Post-History:
        required: true
        list: true
        pattern: '^(Pending|\d\d-[A-Z][a-z]{2}-\d{4}|`\d\d-[A-Z][a-z]{2}-\d{4}\s+<[^>]+>`__?)$'
      Replaces: {list: true, type: integer, refers_to: pep}
      Superseded-By: {list: true, type: integer, refers_to: pep}
      Resolution: {}
    sections: [Abstract, Copyright]
    lifecycle:
      field: Status
      start: [Draft]
      moves:
        Draft: [Accepted, Provisional, Active, Deferred, Rejected, Withdrawn]
        Deferred: [Draft]
        Provisional: [Final, Rejected, Withdrawn]
        # A decision reverts to Draft when its delegate is asked to step down.
        Accepted: [Final, Rejected, Withdrawn, Draft]
        Rejected: [Draft]
        Withdrawn: [Draft]
        Active: [Superseded, Withdrawn]
        Final: [Superseded]

rules:
  number-matches-file-name:
    why: A PEP is found by its number, so the file name holds it, padded to four digits (PEP 12).
    each: pep
    existing: allow
    require:
      all:
        - matches(file.name, "^pep-[0-9]{4}[.]rst$")
        - some: digits
          in: find_all(file.name, "[0-9]+")
          holds: number(digits) == doc.PEP

  short-title:
    why: A title has at most 44 characters (PEP 1).
    each: pep
    existing: allow
    severity: advise
    require: len(doc.Title) <= 44

  active-is-not-for-standards:
    why: Only Informational and Process PEPs are never meant to be completed (PEP 1).
    each: pep
    existing: allow
    when: doc.Status == "Active"
    require: doc.Type in ["Informational", "Process"]

  decision-has-resolution:
    why: A decided Standards Track PEP links to the post that decided it (PEP 1).
    each: pep
    existing: allow
    when: doc.Type == "Standards Track" and doc.Status in ["Accepted", "Rejected", "Withdrawn"]
    require: has(doc.Resolution)

  successor-points-back:
    why: The newer PEP must name, under Replaces, the PEP that it made obsolete (PEP 1).
    each: pep
    existing: allow
    require:
      every: successor
      in: get(doc["Superseded-By"], [])
      holds: doc.PEP in get(lookup("pep", successor).Replaces, [])

  no-tabs:
    why: Tab characters must never appear in a PEP (PEP 12).
    each: pep
    existing: allow
    forbid: find_all(file.text, "\t")
