"""Applying a trained model to tables and files, without any project."""
