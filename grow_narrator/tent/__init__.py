"""Cameras, their history and episodes, and what the grower tells them."""
