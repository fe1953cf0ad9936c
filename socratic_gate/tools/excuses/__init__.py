"""`waive` and `dismiss`: setting a finding aside."""
