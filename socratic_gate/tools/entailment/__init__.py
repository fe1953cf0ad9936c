"""Entailment problems from a file, for `prove --cases`."""
