"""Crops and conditions as data, and looking them up."""
