"""`backtest`: replaying history under today's policy."""
