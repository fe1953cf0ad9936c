"""Edits that mend findings. Each is offered only after the whole policy has judged its result."""
