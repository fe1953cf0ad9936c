"""Facts about a change: lazy, read once, each able to say that it is unknown."""
