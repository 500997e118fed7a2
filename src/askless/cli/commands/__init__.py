"""The commands that apply to every task, one in each module."""
