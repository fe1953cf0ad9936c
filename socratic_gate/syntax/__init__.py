"""Readers of text formats, shared by policies and evidence. Each gives a value or a positioned error."""
