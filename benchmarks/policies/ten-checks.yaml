# The ten checks of floor.py.
version: 1
documents:
  adr:
    paths: docs/adr/*.md
    closed: true
    fields:
      id: {required: true, pattern: '^ADR-[0-9]{5}$'}
      title: {required: true, max_length: 80}
      status: {required: true, one_of: [proposed, accepted, rejected, deprecated, superseded]}
      date: {required: true, pattern: '^[0-9]{4}-[0-9]{2}-[0-9]{2}$'}
      owner: {required: true, pattern: '^team-[a-z-]+$'}
      tags: {required: true, list: true}
      # Not required, because an empty list counts as absent.
      supersedes: {list: true, pattern: '^ADR-[0-9]{5}$'}
rules:
  title-says-something:
    why: A title is what the index shows.
    each: adr
    require: len(doc.title) >= 5
  tags-differ:
    why: A repeated tag lists the record twice.
    each: adr
    require: len(unique(doc.tags)) == len(doc.tags)
