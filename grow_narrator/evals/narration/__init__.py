"""The narration regression suite."""
