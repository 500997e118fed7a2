"""Run benchmarks, and print each one's results as Markdown."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from benchmarks.datasets import CLASSIFY_SETS, DEDUPE_SETS, ENTITY_SETS, SEGMENT_SETS
from benchmarks.publishing import IMAGE_DIRECTORY, build_caption, get_page_path, write_block
from benchmarks.registry import BENCHMARKS, load_benchmark
from benchmarks.settings import Settings
from benchmarks.tables import format_tables

DEFAULTS = Settings()


def main(command_line: Sequence[str] | None = None) -> None:
    """Run the selected benchmarks in order. Each block is written when its benchmark ends."""
    arguments = _parse_arguments(command_line)
    default_output_directory = IMAGE_DIRECTORY if arguments.write else DEFAULTS.output_directory
    settings = Settings(
        data_directory=arguments.data.resolve(),
        output_directory=(arguments.out or default_output_directory).resolve(),
        set_names=tuple(arguments.set),
        seed_count=arguments.seeds,
        process_count=arguments.processes,
        row_counts=tuple(arguments.rows),
        fuzz_seconds=arguments.fuzz_seconds,
        endpoint=arguments.endpoint,
        setfit_python=arguments.setfit_python,
        serving_python=arguments.serving_python,
        asreview_python=arguments.asreview_python,
    )
    for name in arguments.names or BENCHMARKS[arguments.group]:
        command = f"{arguments.group} {name}"
        lines = [build_caption(command, _list_changed_options(settings)), ""]
        print(*lines, sep="\n", flush=True)
        for line in format_tables(load_benchmark(arguments.group, name)(settings)):
            print(line, flush=True)
            lines.append(line)
        print()
        if arguments.write:
            write_block(get_page_path(arguments.group), command, "\n".join(lines))


def _parse_arguments(command_line: Sequence[str] | None) -> Namespace:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("group", choices=BENCHMARKS)
    add("names", nargs="*", metavar="NAME", help="benchmarks of the group; by default all")
    add("--data", type=Path, default=DEFAULTS.data_directory, help="the directory of data sets")
    add("--out", type=Path, help="the directory for plots")
    add("--setfit-python", default=DEFAULTS.setfit_python, help="an interpreter that has setfit")
    add("--asreview-python", default=DEFAULTS.asreview_python, help="one that has asreview")
    add("--endpoint", default=DEFAULTS.endpoint, help="the chat server of `machine server`")
    add("--serving-python", default=DEFAULTS.serving_python, help="one with sentence-transformers")
    add("--write", action="store_true", help="replace each benchmark's block in the documentation")
    add(
        "--set",
        action="append",
        default=[],
        choices=[*CLASSIFY_SETS, *DEDUPE_SETS, *ENTITY_SETS, *SEGMENT_SETS],
        metavar="NAME",
        help="use only this data set; can be repeated",
    )
    for flag, default, description in (
        ("--seeds", DEFAULTS.seed_count, "runs to average, in quality and baselines"),
        ("--processes", DEFAULTS.process_count, "parallel runs, in quality and baselines"),
        ("--fuzz-seconds", DEFAULTS.fuzz_seconds, "the duration of each fuzzer"),
    ):
        add(flag, type=_parse_count, default=default, metavar="N", help=description)
    add("--rows", type=_parse_count, nargs="+", default=DEFAULTS.row_counts, help="sizes for scale")
    arguments = parser.parse_args(command_line)
    known_names = BENCHMARKS[arguments.group]
    if unknown_names := [name for name in arguments.names if name not in known_names]:
        parser.error(f"{arguments.group} has {', '.join(known_names)}, not {unknown_names[0]}")
    return arguments


def _parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a positive integer, not {text!r}")
    return int(text)


def _list_changed_options(settings: Settings) -> list[str]:
    """Return the options that affect results and differ from their defaults."""
    options = [f"--set {name}" for name in settings.set_names]
    if settings.seed_count != DEFAULTS.seed_count:
        options.append(f"--seeds {settings.seed_count}")
    if settings.row_counts != DEFAULTS.row_counts:
        options.append(f"--rows {' '.join(map(str, settings.row_counts))}")
    if settings.fuzz_seconds != DEFAULTS.fuzz_seconds:
        options.append(f"--fuzz-seconds {settings.fuzz_seconds}")
    return options


if __name__ == "__main__":
    main(sys.argv[1:])
