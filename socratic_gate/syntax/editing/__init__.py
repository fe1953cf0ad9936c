"""Changing a file's text in its own format, and no more of it than is needed."""
