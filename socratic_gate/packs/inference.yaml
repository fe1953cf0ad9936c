version: 1
about: >-
  Reasoning kept as documents. Each step draws a conclusion from premises, and each of those is a file in the
  repository, so a change to one shows what rests on it.

settings:
  paths:
    about: Where the steps are kept. `record` writes to the first, with the step's id in place of the star.
    default: [inferences/*.yaml, inferences/*.yml, inferences/*.json, inferences/*.md]

documents:
  inference:
    paths: $paths
    why: A recorded step can be audited only if it says what was inferred, from what, how and why.
    id: id
    fields:
      version: {one_of: [1]}
      id: {required: true}
      premises: {required: true, list: true}
      conclusion: {required: true, type: text}
      operator: {required: true, one_of: [deductive, inductive, abductive, heuristic]}
      confidence: {required: true, type: number}
      justification: {required: true}
      alternatives_considered: {list: true}
      superseded_by: {type: text}

rules:
  referential-integrity:
    message: a premise or the conclusion does not exist
    why: A step whose premises or conclusion are gone can no longer be checked.
    each: inference
    require:
      all:
        - every: premise
          in: doc.premises
          holds: exists(premise) or has(lookup("inference", premise))
        - exists(doc.conclusion)
    fix: give each premise as a file's path or a step's id, and the conclusion as a file's path
    bad: {inferences/a.yaml: "{premises: [gone.md], conclusion: gone.md}"}

  confidence-bounds:
    message: confidence is not between 0 and 1
    why: Confidence is a probability.
    each: inference
    require: 0 <= doc.confidence <= 1
    fix: set confidence to a number from 0 to 1
    bad: {inferences/a.yaml: "confidence: 1.2"}

  supersession-chain:
    message: superseded_by does not lead to a current step with the same conclusion
    why: A reader who finds an outdated step must be led to the one that now supports the same conclusion.
    each: inference
    let: {successor: 'lookup("inference", doc.superseded_by)'}
    when: has(doc.superseded_by)
    require:
      all:
        - has(successor)
        - if: has(successor)
          then: successor.conclusion == doc.conclusion
        - doc.id not in pluck(follow("inference", doc.id, "superseded_by"), "id")
    fix: set superseded_by to a later step with the same conclusion

  changed-premise:
    message: recorded conclusions rest on this file
    why: A conclusion may no longer follow once something that it rests on has changed.
    each: file
    severity: advise
    let:
      steps: where(documents("inference"), "premises", file.old_path)
      conclusions: unique(pluck(steps, "conclusion"))
    when: file.status != "added"
    forbid: conclusions
    fix: look again at {conclusions}, and supersede any step that no longer holds
