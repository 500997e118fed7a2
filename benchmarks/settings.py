"""The command-line options that benchmarks read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """The options of one run. `set_names` is empty if all data sets are selected."""

    data_directory: Path = Path("data")
    output_directory: Path = Path("results")
    set_names: Sequence[str] = ()
    seed_count: int = 3
    process_count: int = 2
    row_counts: Sequence[int] = (1_000, 100_000, 1_000_000)
    fuzz_seconds: float = 300
    endpoint: str = "http://127.0.0.1:8080/v1"
    setfit_python: str = "python"
    serving_python: str = "python"
    asreview_python: str = "python"

    def select_sets(self, names: Sequence[str]) -> list[str]:
        """Return those of `names` that `--set` selects."""
        return [name for name in names if not self.set_names or name in self.set_names]

    def prepare_output_path(self, file_name: str) -> Path:
        """Create the output directory, and return the path of `file_name` in it."""
        self.output_directory.mkdir(parents=True, exist_ok=True)
        return self.output_directory / file_name
