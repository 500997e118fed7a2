"""Wrapper induction beside autoscraper and absolute XPaths."""
