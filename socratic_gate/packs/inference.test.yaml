- name: a sound step
  before: &facts
    facts/load.md: The load doubles each year.
    decisions/cache.md: We add a cache.
  after:
    inferences/a.yaml: &sound |
      {id: a, premises: [facts/load.md], conclusion: decisions/cache.md, operator: inductive, confidence: 0.8,
       justification: The trend has held for five years.}
  expect:
    inference.parse: pass
    inference.unique: pass
    inference.referential-integrity: pass
    inference.confidence-bounds: pass

- name: a premise that does not exist, and too much confidence
  before: *facts
  after:
    inferences/a.yaml: >-
      {id: a, premises: [facts/gone.md], conclusion: decisions/cache.md, operator: inductive, confidence: 1.2,
      justification: x}
  expect: {inference.referential-integrity: fail, inference.confidence-bounds: fail}

- name: deleting a premise breaks the step that rests on it
  before: {<<: *facts, inferences/a.yaml: *sound}
  after: {facts/load.md: null}
  expect: {inference.referential-integrity: fail}

- name: a changed premise gets advice
  before: {<<: *facts, inferences/a.yaml: *sound}
  after: {facts/load.md: The load is flat.}
  expect: {inference.changed-premise: fail}

- name: a changed conclusion does not
  before: {<<: *facts, inferences/a.yaml: *sound}
  after: {decisions/cache.md: We add two caches.}
  expect: {inference.changed-premise: pass}

- name: a successor with the same conclusion
  before: {<<: *facts, inferences/a.yaml: *sound}
  after:
    inferences/b.yaml: &b >-
      {id: b, premises: [a], conclusion: decisions/cache.md, operator: heuristic, confidence: 0.5,
      justification: x, superseded_by: a}
  expect: {inference.supersession-chain: pass, inference.referential-integrity: pass}

- name: a successor that does not exist
  before: *facts
  after: {inferences/b.yaml: *b}
  expect: {inference.supersession-chain: fail}

- name: a successor with another conclusion
  before: {<<: *facts, inferences/a.yaml: *sound}
  after:
    inferences/b.yaml: >-
      {id: b, premises: [a], conclusion: facts/load.md, operator: heuristic, confidence: 0.5,
      justification: x, superseded_by: a}
  expect: {inference.supersession-chain: fail}

- name: a cycle
  before: {<<: *facts, inferences/a.yaml: *sound, inferences/b.yaml: *b}
  after:
    inferences/a.yaml: >-
      {id: a, premises: [facts/load.md], conclusion: decisions/cache.md, operator: inductive, confidence: 0.8,
      justification: x, superseded_by: b}
  expect: {inference.supersession-chain: fail}

- name: every field is wrong
  after:
    inferences/a.yaml: >-
      {version: 2, conclusion: [a, b], operator: guess, confidence: high, alternatives_considered: {a: b},
      superseded_by: [a]}
  expect:
    inference.field.version: fail
    inference.field.id: fail
    inference.field.premises: fail
    inference.field.conclusion: fail
    inference.field.operator: fail
    inference.field.confidence: fail
    inference.field.justification: fail
    inference.field.alternatives_considered: fail
    inference.field.superseded_by: fail

- name: a taken id, and a file that does not parse
  before: {<<: *facts, inferences/a.yaml: *sound}
  after: {inferences/again.yaml: *sound, inferences/broken.yaml: "id: ["}
  expect: {inference.unique: fail, inference.parse: fail}
