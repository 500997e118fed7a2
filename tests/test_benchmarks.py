"""The benchmark commands, their documentation, and their metrics."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from askless import Span

REPOSITORY_DIRECTORY = Path(__file__).parent.parent
sys.path.append(str(REPOSITORY_DIRECTORY))

from benchmarks import __main__ as command_line  # noqa: E402
from benchmarks import metrics, publishing  # noqa: E402
from benchmarks.quality.protocol import sample_free_answers  # noqa: E402
from benchmarks.registry import BENCHMARKS  # noqa: E402
from benchmarks.tables import Header, format_tables  # noqa: E402

COMMANDS = [f"{group} {name}" for group, names in BENCHMARKS.items() for name in names]
PAGES = sorted(set(map(publishing.get_page_path, BENCHMARKS)))
IMPORT_SCRIPT = """
import importlib, pkgutil, sys
peers = "cleanlab dedupe fastaddress fastembed pycrfsuite skactiveml small_text splink usaddress"
sys.modules.update(dict.fromkeys(peers.split()))  # importing one raises ImportError
from benchmarks.registry import BENCHMARKS, load_benchmark
for module in pkgutil.walk_packages(["benchmarks"], "benchmarks."):
    importlib.import_module(module.name)
for group, names in BENCHMARKS.items():
    for name in names:
        assert callable(load_benchmark(group, name))
"""


def test_every_module_and_command_loads_without_the_peers():
    command = [sys.executable, "-c", IMPORT_SCRIPT]
    result = subprocess.run(command, cwd=REPOSITORY_DIRECTORY, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_page_has_one_block_for_each_of_its_commands(path):
    page = path.read_text(encoding="utf-8")
    expected = sorted(c for c in COMMANDS if publishing.get_page_path(c.split()[0]) == path)
    assert sorted(re.findall(r"<!-- begin: (.*?) -->", page)) == expected
    assert sorted(re.findall(r"<!-- end: (.*?) -->", page)) == expected
    assert sorted(re.findall(r"python -m benchmarks (\w+ \w+)", page)) == expected


def test_write_replaces_only_its_own_block(tmp_path, monkeypatch):
    path = tmp_path / "page.md"
    other_block = "<!-- begin: rules discovery -->\nkept\n<!-- end: rules discovery -->\n"
    path.write_text(f"<!-- begin: rules speed -->\nstale\n<!-- end: rules speed -->\n{other_block}")
    monkeypatch.setattr(publishing, "BENCHMARKS_PAGE", path)
    rows = [Header(["Name"]), [r"a\1"]]
    monkeypatch.setattr(command_line, "load_benchmark", lambda *_: lambda settings: iter(rows))
    command_line.main(["rules", "speed", "--seeds", "1", "--write"])
    page = path.read_text()
    assert "stale" not in page
    assert "`python -m benchmarks rules speed --seeds 1`" in page
    assert page.endswith(f"| Name |\n|---|\n| a\\1 |\n\n<!-- end: rules speed -->\n{other_block}")


def test_missing_block_is_an_error():
    with pytest.raises(ValueError, match="found 0"):
        publishing.replace_block("text", "rules speed", "table")


def test_unknown_benchmark_is_refused(capsys):
    with pytest.raises(SystemExit):
        command_line.main(["rules", "sped"])
    assert "not sped" in capsys.readouterr().err


def test_tables_are_separated_and_numbers_are_rounded():
    rows = [Header(["A", "B", "C"]), (0.12345, 1234.5678, 20_000), Header(["D"]), ["x|y"]]
    expected = ["| A | B | C |", "|---|---|---|", "| 0.123 | 1,235 | 20,000 |", ""]
    assert list(format_tables(iter(rows))) == [*expected, "| D |", "|---|", r"| x\|y |"]


def test_leaf_accuracy_ignores_inner_labels_and_items_without_a_leaf():
    scores = np.array([[0.9, 0.6, 0.3], [0.9, 0.6, 0.3], [0.1, 0.0, 0.1]])
    truth = np.array([[1, 1, 0], [1, 0, 1], [0, 0, 0]], bool)
    assert metrics.compute_leaf_accuracy(scores, truth, np.array([False, True, True])) == 1 / 2


def test_macro_average_precision_ignores_rare_labels():
    scores = np.tile([[0.9], [0.8], [0.7], [0.6]], 3)
    truth = np.array([[1, 1, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1]], bool)
    expected = ((1 + 2 / 3) / 2 + 1) / 2
    assert metrics.compute_macro_average_precision(scores, truth, 2) == pytest.approx(expected)


def test_pairwise_f1_counts_pairs_within_clusters():
    # Predicted: 01, 02, 12. Expected: 01, 23.
    assert metrics.compute_pairwise_f1([0, 0, 0, 1], list("aabb")) == pytest.approx(2 / 5)


def test_pairwise_f1_ignores_pairs_within_a_source():
    # Predicted: 01, 12. Expected: 01, 23.
    assert metrics.compute_pairwise_f1([0, 0, 0, 1], list("aabb"), list("xyxy")) == 1 / 2


def test_field_f1_ignores_punctuation_at_the_ends_of_spans():
    predicted = [Span(0, 2, "house"), Span(3, 10, "street"), Span(9, 10, "city")]
    expected = [Span(0, 2, "unit"), Span(3, 9, "street"), Span(11, 15, "city")]
    assert metrics.compute_field_f1(["12 Elm St, Rome"], [predicted], [expected]) == 2 / 5


def test_calibration_error_weights_bins_by_size():
    probabilities, truth = np.array([0.05, 0.25, 0.85, 0.85]), np.array([1, 0, 1, 0], bool)
    assert metrics.compute_calibration_error(probabilities, truth) == pytest.approx(0.95 / 3)


def test_free_answers_include_a_positive_of_each_label():
    truth = np.eye(500, 4, dtype=bool)
    is_free = sample_free_answers(truth, seed=0)
    assert is_free[truth].all()
    assert is_free.sum(axis=0).max() == 10
