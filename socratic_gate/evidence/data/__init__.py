"""The content of data files, as values that know where they stand."""
