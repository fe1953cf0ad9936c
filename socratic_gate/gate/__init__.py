"""A change and a policy to a report: subjects, outcomes and findings."""
