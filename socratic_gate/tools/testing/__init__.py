"""`test`: running a policy's tests."""
