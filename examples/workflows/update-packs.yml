# Opens a pull request when a shared pack has a newer version. A weakening fails the job, so that a person looks at it.
# Fill in the names in capitals, and pin each action to a commit.
on: {schedule: [{cron: "0 6 * * 1"}]}
permissions: {}
jobs:
  update:
    runs-on: ubuntu-24.04
    # A pull request made with the job's own token would start no checks.
    env: {GH_TOKEN: "${{ secrets.UPDATE_TOKEN }}"}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0, token: "${{ secrets.UPDATE_TOKEN }}"}
      - run: pipx install git+https://github.com/OWNER/socratic-gate@COMMIT
      - run: |
          socratic-gate pack update > "$RUNNER_TEMP/update.txt" || { cat "$RUNNER_TEMP/update.txt"; exit 1; }
          test -n "$(git status --porcelain)" || exit 0
          git switch -c update-packs
          git add -A
          git -c user.name=packs -c user.email=packs@example.com commit -m "Update the shared packs"
          git push --force origin update-packs
          sed '/^::/d; s/^/    /' "$RUNNER_TEMP/update.txt" > "$RUNNER_TEMP/body.md"
          gh pr create --title "Update the shared packs" --body-file "$RUNNER_TEMP/body.md" ||
            gh pr edit --body-file "$RUNNER_TEMP/body.md"
