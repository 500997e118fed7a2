"""The commands behind docs/reference/benchmarks.md and benchmarks/reproductions.md."""
