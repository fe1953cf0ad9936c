"""Truth, trees, evaluation, diagnosis and repair. Pure: no git, no files, no clock."""
