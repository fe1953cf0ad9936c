"""`propose`: a guide for a model that drafts rules, and a trial of what it has drafted."""
