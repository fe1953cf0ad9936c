"""Questions about a policy, as opposed to verdicts on a change."""
