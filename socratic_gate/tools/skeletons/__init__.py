"""What to know before writing a file: its rules, the next free id, and a first text that passes."""
