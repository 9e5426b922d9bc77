"""Guided mode: the model chooses among phrasings that are all true."""
