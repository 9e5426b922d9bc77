"""Narration regression, pack training and benchmarks."""
