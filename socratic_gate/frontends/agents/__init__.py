"""The hook that coding agents run before they write, and its place in their settings."""
