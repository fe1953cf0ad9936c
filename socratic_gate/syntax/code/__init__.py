"""Source code, as ast-grep parses it, and the patterns that are sought in it."""
