"""`trust`: letting a clone run a policy's programs."""
