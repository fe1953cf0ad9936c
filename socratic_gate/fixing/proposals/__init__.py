"""The edits that might mend a failure, before the policy has judged them."""
