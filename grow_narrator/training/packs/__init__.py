"""Training, testing and importing crop packs."""
