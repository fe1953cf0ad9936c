"""One module for each command, with `configure(parser)` and `run(arguments)`, which gives the exit status."""
