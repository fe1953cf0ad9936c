name: socratic-gate
description: Judge a pull request, push or merge group by the policy on its target branch.
branding:
  icon: check-square
  color: blue

inputs:
  range:
    description: The commits to check, as A..B. By default, those of the event.
    default: ""
  policy:
    description: A folder to take the policy from, in place of the target branch.
    default: ""
  with-policy:
    description: Folders, one on each line, whose policies judge as well, and which the repository cannot lower.
    default: ""
  sarif:
    description: A file to write the findings to, as SARIF.
    default: ""
  comment:
    description: If true, keep the summary in one comment on the pull request. The job needs write access to pull requests.
    default: "false"
  token:
    description: The token for reading pull requests. For owners that are teams, it must also read the organisation's members.
    default: ${{ github.token }}
  python:
    description: The Python to install with, version 3.11 or later.
    default: python3

outputs:
  verdict:
    description: pass, block, or error if the gate could not check.
    value: ${{ steps.gate.outputs.verdict || 'error' }}

runs:
  using: composite
  steps:
    # -I keeps Python from importing anything from the checkout that is being judged.
    - name: Install socratic-gate
      shell: bash
      env:
        GATE_PYTHON: ${{ inputs.python }}
      run: |
        if ! "$GATE_PYTHON" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
          echo "::error::socratic-gate needs Python 3.11 or later: run actions/setup-python first, or set the python input"
          exit 2
        fi
        "$GATE_PYTHON" -I -m venv "$RUNNER_TEMP/socratic-gate"
        python=$RUNNER_TEMP/socratic-gate/bin/python
        [ -e "$python" ] || python=$RUNNER_TEMP/socratic-gate/Scripts/python.exe
        "$python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    - name: Judge the change
      id: gate
      shell: bash
      env:
        GATE_RANGE: ${{ inputs.range }}
        GATE_POLICY: ${{ inputs.policy }}
        GATE_FLOORS: ${{ inputs.with-policy }}
        GATE_SARIF: ${{ inputs.sarif }}
        GATE_COMMENT: ${{ inputs.comment }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        python=$RUNNER_TEMP/socratic-gate/bin/python
        [ -e "$python" ] || python=$RUNNER_TEMP/socratic-gate/Scripts/python.exe
        case $GATE_COMMENT in
          true | True | TRUE) set -- --comment ;;
          false | False | FALSE | "") set -- ;;
          *) echo "::error::the input comment is true or false"; exit 2 ;;
        esac
        while read -r folder; do
          [ -z "$folder" ] || set -- "$@" "--with-policy=$folder"
        done <<< "${GATE_FLOORS//$'\r'/}"
        "$python" -I -X utf8 -m socratic_gate ci "$@" \
          ${GATE_RANGE:+"--range=$GATE_RANGE"} \
          ${GATE_POLICY:+"--policy=$GATE_POLICY"} \
          ${GATE_SARIF:+"--sarif=$GATE_SARIF"}
