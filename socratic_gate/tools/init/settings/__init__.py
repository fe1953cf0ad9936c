"""The rules that a team has written down for other tools. They are read as data, and never run."""
