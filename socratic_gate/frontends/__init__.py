"""The command line and the hooks: thin layers over the gate."""
