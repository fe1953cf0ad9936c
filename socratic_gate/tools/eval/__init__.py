"""`eval`: the value of one expression."""
