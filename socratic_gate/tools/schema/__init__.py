"""`schema`: JSON Schemas of policy files, for editors."""
