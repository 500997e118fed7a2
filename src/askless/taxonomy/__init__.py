"""Taxonomies, their rules, and exact inference under them by knowledge compilation."""
