#!/bin/sh
# Installed by socratic-gate (hook format 1). `socratic-gate uninstall` removes it.
stage=@STAGE@
python=@PYTHON@
program=@PROGRAM@

# Only shell built-ins are used here: a graphical client may give hooks a bare PATH.
case $0 in */*) folder=${0%/*} ;; *) folder=. ;; esac
kept=$folder/$stage.before-socratic-gate

# The kept hook ran this path again, as `exec bash "$0"` does.
if [ "${SOCRATIC_GATE_KEPT:-}" = "$PWD:$kept" ]; then exec "$kept" "$@"; fi

run_kept() {
    first=
    [ -h "$kept" ] || read -r first <"$kept"
    case $first in
    '#!'*[/\ ]sh | '#!'*[/\ ]sh\ -[a-z]* | '#!'*[/\ ][bd]ash | '#!'*[/\ ][bd]ash\ -[a-z]*)
        # Shell hooks often choose their work by their own name, so it must stay the same.
        SOCRATIC_GATE_KEPT=$PWD:$kept ${first#??} -c '. "${SOCRATIC_GATE_KEPT#"$PWD:"}"' "$0" "$@"
        ;;
    *) "$kept" "$@" ;;
    esac
}

run_gate() {
    if [ ! -x "$python" ] || [ ! -f "$program" ]; then
        printf '%s\n' "socratic-gate: the $stage hook cannot run, because the program is gone from $python" \
            "  to repair it: install socratic-gate again, and run \`socratic-gate install\`" \
            "  to remove it: delete $0" >&2
        [ ! -e "$kept" ] || printf '%s\n' "  and give that name back to $kept" >&2
        return 2
    fi
    # -P and -E: never import from the repository that is being judged.
    "$python" -P -E -m socratic_gate hook "$stage" -- "$@"
}

# The kept hook goes first, since it may restage files.
if [ ! -x "$kept" ]; then
    run_gate "$@"
elif [ "$stage" = pre-push ] || [ "$stage" = pre-receive ]; then
    input=
    while IFS= read -r line; do input="$input$line
"; done
    printf %s "$input" | run_kept "$@" || exit
    printf %s "$input" | run_gate "$@"
else
    run_kept "$@" || exit
    run_gate "$@"
fi
