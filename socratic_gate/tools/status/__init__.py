"""What repositories owe to their policies: failures, waivers and the versions of their packs."""
