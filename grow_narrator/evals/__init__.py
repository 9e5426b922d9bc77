"""Suites that judge the product, and drawn scenes to judge it on."""
