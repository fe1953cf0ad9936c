version: 1

documents:
  note:
    paths: "{plans,specs,inbox}/**/*.vsm"
    format: vsm
    fields:
      status: {required: true, one_of: [draft, active, retired]}

rules:
  placement:
    why: People look for a document in the folder of its type.
    each: note
    require: file.dir == home("PLACEMENT")
