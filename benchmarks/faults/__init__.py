"""Inputs that exceed the limits, killed processes, and fuzzed parsers."""
