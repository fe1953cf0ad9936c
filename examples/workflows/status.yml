# Each job checks one repository, and the last merges their reports.
# Fill in the names in capitals, and pin each action to a commit.
on: {schedule: [{cron: "0 5 * * 1"}]}
permissions: {}
jobs:
  each:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix: {name: [shop, billing]}
    env: {NAME: "${{ matrix.name }}"}
    steps:
      - run: pipx install git+https://github.com/OWNER/socratic-gate@COMMIT
      - uses: actions/checkout@v4
        continue-on-error: true   # so that the report has a row for it
        with: {repository: "ORG/${{ matrix.name }}", path: "${{ matrix.name }}", token: "${{ secrets.READ_TOKEN }}"}
      - run: socratic-gate status "$NAME" --format json > "$NAME.json" || test $? = 1
      - uses: actions/upload-artifact@v4
        with: {name: "${{ matrix.name }}", path: "${{ matrix.name }}.json"}
  all:
    needs: each
    runs-on: ubuntu-24.04
    steps:
      - run: pipx install git+https://github.com/OWNER/socratic-gate@COMMIT
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: socratic-gate status *.json --format markdown >> "$GITHUB_STEP_SUMMARY"
