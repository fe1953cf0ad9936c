version: 1
about: Architecture decision records, in MADR or adr-tools style, keep their numbers, their history and their links.

settings:
  paths:
    about: Globs for the records.
    form: glob
    default:
      - "{,doc/,docs/,documentation/}{,architecture/}{adr,adrs,ADR,ADRs,decisions,decision-records}/**/*.{md,MD}"
      - "!**/{[Rr][Ee][Aa][Dd][Mm][Ee],{,_}[Ii][Nn][Dd][Ee][Xx],[Tt][Oo][Cc]}.*"
      - "!**/{,[Aa][Dd][Rr][-_],0000-,000-,_}[Tt][Ee][Mm][Pp][Ll][Aa][Tt][Ee]{.*,-*,s/**}"
      - "!**/{,[Aa][Dd][Rr][-_]}{0000,000,[Xx][Xx][Xx]*,[Nn][Nn][Nn]*}[-_]{,adr-}[Tt][Ee][Mm][Pp][Ll][Aa][Tt][Ee].*"
  id_pattern:
    about: A regular expression whose first group is the id, in a file's name, an `id` field or a reference to a record.
    form: regex
    # The number without its zeros; or the whole name up to any `.md`, if that starts with a date or with no number.
    default: '(?i)^\[?(?:adrs-adr|adrs?|decision |record )?[-_#\pZ]*0*((?:\d{4}-\d\d-\d\d|\d{8}|\b[a-z]|[^[:ascii:]])(?:[^.]|\.[^m.\s]|\.m[^d.])*|\d+|^.+)'
  status_pattern:
    about: A regular expression whose first group is the status, in all that is written as one.
    form: regex
    # The first word that is not struck out.
    default: '^(?:~~.*?~~|\PL)*(\pL+)'
  statuses:
    about: The statuses.
    default: [draft, proposed, accepted, rejected, deprecated, superseded]
  start:
    about: The statuses that a new record may have.
    default: [draft, proposed, accepted, rejected]
  moves:
    about: For each status, those that may follow it.
    form: map of lists
    default:
      draft: [proposed, accepted, rejected]
      proposed: [draft, accepted, rejected]
      accepted: [deprecated, superseded]
      deprecated: [superseded]
  frozen:
    about: The statuses in which a record's text cannot change, nor the record be deleted.
    default: [accepted, rejected, deprecated, superseded]
  not_in_force:
    about: The statuses in which a record replaces nothing, whatever it says that it supersedes.
    default: [draft, proposed, rejected]
  sections:
    about: Headings that every record must have. With any, there is a rule `adr.sections`.
    default: []

documents:
  adr:
    paths: $paths
    id: id
    sections: $sections
    fields:
      id:
        # The file's name, or its folder's if each record has a folder.
        from_path: '([^/]+?)(?:/(?i:readme|index))?\.[^./]+$'
        extract: $id_pattern
      status:
        required: true
        extract: $status_pattern
        ignore_case: true
        one_of: $statuses
        # As adr-tools 3.0 spells it.
        synonyms: {superceded: superseded}
      # Each is a field of that name, or a sentence such as "Accepted. Supersedes ADR 1 and [2](0002-log.md)."
      supersedes: {from_status: [supersedes, supercedes], extract: $id_pattern, refers_to: adr}
      superseded_by: {from_status: [superseded by, superceded by], extract: $id_pattern, refers_to: adr}
    lifecycle: {field: status, start: $start, moves: $moves, frozen: $frozen}

define:
  # `get` gives a default for a field that is absent. Without one, the rule would be unknown.
  status_of(record): get(record.status, "")
  supersedes(record, other): other.id in get(record.supersedes, [])
  is_superseded_by(record, other): status_of(record) == "superseded" and other.id in get(record.superseded_by, [])

rules:
  names-successor:
    message: a superseded decision does not name its successor
    why: A reader who finds an old decision must be able to find the current one.
    each: adr
    when: status_of(doc) == "superseded"
    require: has(doc.superseded_by)
    fix: 'write the status as "superseded by ADR-NUMBER", or with a link to the record that replaces this one'
    bad: {adr/0001-queue.md: "---\nstatus: superseded\n---\n"}

  # With `for`, each link that is at fault gets a finding of its own, at the place where it is written.
  successor-agrees:
    message: the successor does not say that it supersedes this decision
    why: A decision that replaces another must say so, or its readers never learn what was tried before.
    each: adr
    for: {link: 'get(doc.superseded_by, [])'}
    let: {successor: 'lookup("adr", link)'}
    # A link that leads nowhere is reported once, by the field's own rule.
    when: has(successor)
    require: link != doc.id and supersedes(successor, doc)
    fix: 'in record {link}, add "supersedes: {doc.id}", or "Supersedes" and a link under Status'

  predecessor-agrees:
    message: the superseded decision does not point to this one
    why: A replaced decision that still reads as accepted will go on being followed.
    each: adr
    for: {link: 'get(doc.supersedes, [])'}
    let: {predecessor: 'lookup("adr", link)'}
    when: status_of(doc) not in data.not_in_force and has(predecessor)
    require: is_superseded_by(predecessor, doc)
    fix: 'set the status of record {link} to "superseded by ADR-{doc.id}"'
