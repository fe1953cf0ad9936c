- name: a careful workflow
  after:
    .github/workflows/ci.yml: |
      on: {pull_request: , workflow_dispatch: {inputs: {dry: {type: boolean}}}}
      permissions: {contents: read}
      env: {TITLE: "${{ github.event.pull_request.title }}"}
      jobs:
        call: {uses: ./.github/workflows/other.yml, permissions: {contents: write}}
        test:
          steps:
            - uses: owner/action/part@0123456789abcdef0123456789abcdef01234567 # v1
              with: {uses: anything, script: "${{ github.head_ref }}", run: "${{ github.head_ref }}"}
            - uses: docker://alpine@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
            - run: echo "$TITLE" ${{ github.event.number }} ${{ github.event.pull_request.head.sha }} ${{ inputs.dry }}
            - run: echo ${{ contains(github.head_ref, '}}') && 'a' || 'b' }} ${{ github.event.issue.title == 'x' }}
            - {run: "echo ${{ env.TITLE }}", env: {TITLE: fixed}}
            - run: true
  expect: &sound
    github-actions.pinned: pass
    github-actions.permissions: pass
    github-actions.write-all: pass
    github-actions.shared-write: pass
    github-actions.injection: pass
    github-actions.pasted-input: pass
- name: files that are no workflows
  after:
    .github/workflows/off.yml: "# on: push\n"
    .github/workflows/old/ci.yml: "jobs: {a: {uses: a/b@v1}}"
    roles/action.yml: "- name: another tool's\n"
    node_modules/a/action.yml: "runs: {steps: [uses: a/b@v1]}"
  expect: *sound
- name: a tag
  after: &tagged {.github/workflows/ci.yml: "on: push\njobs: {a: {steps: [uses: Actions/checkout@v4]}}"}
  expect: {github-actions.pinned: fail, github-actions.permissions: fail}
- {name: a trusted owner, settings: {trusted: [actions]}, after: *tagged, expect: {github-actions.pinned: pass}}
- {name: a trusted action, settings: {trusted: [actions/checkout]}, after: *tagged, expect: {github-actions.pinned: pass}}
- {name: a lookalike, settings: {trusted: [action, actions/check]}, after: *tagged, expect: &loose {github-actions.pinned: fail}}
- {name: a reusable workflow, after: {.github/workflows/a.yaml: "jobs: {a: {uses: a/b/.github/workflows/c.yml@main}}"}, expect: *loose}
- {name: a composite action, after: {tools/action.yml: "runs: {steps: [uses: a/b@0123456]}"}, expect: *loose}
- {name: an image, after: {action.yaml: "runs: {steps: [uses: 'docker://alpine:3']}"}, expect: *loose}
- {name: a Docker action, after: {action.yml: "runs: {using: docker, image: 'docker://alpine:3'}"}, expect: *loose}
- name: old faults do not block an edit
  before: *tagged
  after: {.github/workflows/ci.yml: "name: CI\non: push\njobs: {a: {steps: [run: make, uses: Actions/checkout@v4]}}"}
  expect: {github-actions.pinned: existing, github-actions.permissions: existing}
- name: a second job without permissions
  before: *tagged
  after: {.github/workflows/ci.yml: "on: push\njobs: {a: {steps: []}, b: {steps: []}}"}
  expect: {github-actions.permissions: fail}
- {name: no permissions at all, after: {.github/workflows/a.yml: "jobs: {a: {permissions: {}}}"}, expect: *sound}
- {name: only ever called, after: {.github/workflows/a.yml: "on: workflow_call\njobs: {a: {steps: []}}"}, expect: *sound}
- {name: write-all, after: {.github/workflows/a.yml: "jobs: {a: {permissions: write-all}}"}, expect: {github-actions.write-all: fail}}
- name: write for two jobs
  after: {.github/workflows/a.yml: "permissions: {contents: write}\njobs: {a: {steps: []}, b: {steps: []}}"}
  expect: {github-actions.shared-write: fail}
- {name: write for the only job, after: {.github/workflows/a.yml: "permissions: {contents: write}\njobs: {a: {steps: []}}"}, expect: *sound}
- name: a title
  after: {.github/workflows/a.yml: "jobs: {a: {steps: [run: 'echo ${{ github.event.issue.title }}']}}"}
  expect: &injected {github-actions.injection: fail}
- {name: brackets and capitals, after: {action.yml: "runs:\n steps:\n - run: ${{ GitHub['HEAD_REF'] }}"}, expect: *injected}
- {name: the whole event, after: {action.yml: "runs:\n steps:\n - run: ${{ toJSON(github.event) }}"}, expect: *injected}
- {name: a payload's id, after: {action.yml: "runs:\n steps:\n - run: ${{ github.event.client_payload.id }}"}, expect: *injected}
- name: github-script
  after: {action.yml: "runs:\n steps:\n - uses: actions/github-script@v7\n   with:\n    script: ${{ github.event.comment.body }}"}
  expect: *injected
- name: by way of env
  after: {.github/workflows/a.yml: "env:\n T: ${{ github.head_ref }}\njobs: {a: {steps: [run: 'echo ${{ env.T }}']}}"}
  expect: *injected
- name: an input
  after: {action.yml: "runs:\n steps:\n - run: echo ${{ inputs.name }}"}
  expect: {github-actions.injection: pass, github-actions.pasted-input: fail}
- {name: an unfinished expression, after: {action.yml: "runs:\n steps:\n - run: ${{ a"}, expect: {github-actions.injection: unknown}}
- name: a later tag, and one more use, of an action that was not pinned
  before: *tagged
  after: {.github/workflows/ci.yml: "jobs: {b: {steps: [uses: actions/checkout@v5]}, a: {steps: [uses: actions/checkout@v5]}}"}
  expect: {github-actions.pinned: existing}
- name: another action beside it
  before: *tagged
  after: {.github/workflows/ci.yml: "jobs: {a: {steps: [uses: actions/checkout@v4, uses: actions/cache@v4]}}"}
  expect: *loose
- name: a pin is given up
  before: {action.yml: "runs: {steps: [uses: a/b@0123456789abcdef0123456789abcdef01234567]}"}
  after: {action.yml: "runs: {steps: [uses: a/b@v2]}"}
  expect: *loose
- name: SLSA's generator, by its version
  after: {.github/workflows/a.yml: "jobs: {a: {uses: slsa-framework/slsa-github-generator/.github/workflows/g.yml@v2.1.0}}"}
  expect: {github-actions.pinned: pass}
- name: SLSA's generator, by a branch
  after: {.github/workflows/a.yml: "jobs: {a: {uses: slsa-framework/slsa-github-generator/.github/workflows/g.yml@main}}"}
  expect: *loose
- {name: a field of a comment's JSON, after: {action.yml: "runs:\n steps:\n - run: ${{ fromJSON(github.event.comment.body).id }}"}, expect: *injected}
- name: by way of everything in turn
  after:
    .github/workflows/a.yml: |
      env: {A: "${{ github.event.issue.title }}"}
      jobs:
        one:
          outputs: {e: "${{ steps.s.outputs.d }}"}
          steps:
            - {env: {B: "${{ env.A }}"}, run: 'local="$B"; echo "C=$local" >> "$GITHUB_ENV"'}
            - {id: s, run: "{\n echo 'd<<END'\n echo \"$C\"\n echo END\n} >> $GITHUB_OUTPUT"}
        two:
          strategy: {matrix: {include: [{f: "${{ needs.one.outputs.e }}"}]}}
          steps: [{env: {G: "${{ matrix.f }}"}, run: "echo ${{ env.G }}"}]
  expect: *injected
- name: by way of github-script's output
  after:
    action.yml: |
      runs:
        steps:
          - {id: s, uses: actions/github-script@v7, with: {script: "core.setOutput('t', context.payload.issue.title)"}}
          - run: echo ${{ steps.s.outputs.t }}
  expect: *injected
- name: a command works on it first
  after:
    action.yml: |
      runs:
        steps:
          - {id: s, run: 'echo "slug=$(slugify "$GITHUB_HEAD_REF")" >> $GITHUB_OUTPUT'}
          - run: echo ${{ steps.s.outputs.slug }}
  expect: {github-actions.injection: pass, github-actions.pasted-input: fail}
- name: what only stands near a stranger's text
  after:
    .github/workflows/a.yml: |
      permissions: {}
      env: {T: "${{ github.event.issue.title }}", EVENT: "${{ toJSON(github.event) }}"}
      jobs:
        a:
          outputs: {loop: "${{ needs.b.outputs.loop }}"}
          strategy: {matrix: {title: ["${{ github.event.issue.title }}"], os: [linux]}}
          steps:
            - run: echo ${{ env.LATER }} ${{ matrix.os }} ${{ fromJSON(env.EVENT).number }} ${{ needs.b.outputs.loop }}
            - id: s
              run: |
                if [ "$T" = x ]; then echo "is_x=true" >> $GITHUB_OUTPUT; fi
                echo "title=$T" >> $GITHUB_OUTPUT && echo "size=${#T}" >> $GITHUB_OUTPUT
                echo "LATER=$T" >> $GITHUB_ENV
            - run: echo ${{ steps.s.outputs.is_x }} ${{ steps.s.outputs.size }} ${{ steps.s.outcome }}
        b: {outputs: {loop: "${{ needs.a.outputs.loop }}"}}
  expect: *sound
