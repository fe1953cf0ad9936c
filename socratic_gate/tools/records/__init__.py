"""What is kept as a record: receipts and inference steps."""
