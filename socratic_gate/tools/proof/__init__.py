"""Reasoning about a policy on a decision diagram. No check imports any of this.

Leaves are taken as independent, but for links that certainly hold. That can only add cases that no real change
has, so what is proved is true, while a witness may be impossible.
"""
