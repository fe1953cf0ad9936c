"""What rules see of source code: its nodes, and the outline of a file."""
