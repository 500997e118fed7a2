"""Tokenization, span annotations and sequence models, for the tasks whose answers are spans."""
