"""Verdicts in, checked prose out."""
