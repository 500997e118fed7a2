"""Classifiers and optimisers that several tasks share."""
