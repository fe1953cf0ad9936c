"""Holds `lockfiles` against the real package managers. Start it with `python scripts/test_managers.py`."""
