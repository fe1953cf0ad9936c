"""`explain`: what a policy says, and how it judged a change."""
