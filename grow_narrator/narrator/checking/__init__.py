"""The checker that stands between any narrator and the grower."""
