"""Everything that is stored in SQLite, and the pictures beside it. No other folder holds SQL."""
