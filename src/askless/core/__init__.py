"""The types, errors and utilities that every layer shares."""
