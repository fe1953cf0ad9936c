from socratic_gate.frontends.cli import run

run()
