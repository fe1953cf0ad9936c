"""Markdown and reStructuredText. `readers.py` chooses between them."""
