"""`propose`: a model drafts a rule, and checks decide whether it is offered."""
