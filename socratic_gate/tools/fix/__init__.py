"""`fix`: making the edits that the policy accepts."""
