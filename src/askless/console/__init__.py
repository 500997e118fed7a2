"""What the command line shares with each task's `cli.py`: options, output and interfaces.

Importing a module of this package loads no heavy library, so that `--help` is fast.
"""
