# Keep this in the organisation's policy repository, and require it with an organisation ruleset.
# Fill in the names in capitals, and pin each action to a commit.
on: [pull_request, merge_group]
permissions: {contents: read, pull-requests: read}
jobs:
  floor:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with: {repository: ORG/policies, ref: v1.1.0, path: .floor}   # add `token` if it is private
      - uses: OWNER/socratic-gate@COMMIT
        with: {with-policy: .floor/baseline}
