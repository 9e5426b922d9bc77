"""Jinja templates for prompts and phrasings, and their loader."""
