"""`ask`: settling unknowns by asking a person."""
