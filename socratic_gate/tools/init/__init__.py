"""Looks at a repository as it is, and drafts a first policy for it."""
