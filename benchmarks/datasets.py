"""Loaders for the public data sets that benchmarks/README.md lists."""

import gzip
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless import Span, Taxonomy
from askless.features.items import Items
from askless.tasks.classify.simulation import ClassifyDataset
from askless.tasks.dedupe.simulation import DedupeDataset
from askless.tasks.segment.simulation import SegmentDataset

CLASSIFY_SETS = ("20newsgroups", "clinc150", "entities", "goemotions", "rcv1", "reuters21578")
DEDUPE_SETS = (
    "restaurants",
    "cora",
    "chicago-sites",
    "dblp-acm",
    "abt-buy",
    "febrl3",
    "historical-50k",
)
SEGMENT_SETS = ("cora-refs", "us-addresses", "anystyle-core", "us50")
ENTITY_SETS = ("mit-restaurant", "bc5cdr", "wnut17", "crossner-science")
RCV1_TERM_COUNT = 47_236


@cache
def load_classify_dataset(
    data_directory: Path, name: str, shuffle: bool = False
) -> ClassifyDataset:
    """Load a set of labelled items. `shuffle` applies a fixed permutation to each split."""
    directory = data_directory / "taxonomy" / name
    hierarchy = pl.read_csv(directory / "hierarchy.tsv", separator="\t", infer_schema=False)
    parents = dict(hierarchy.select("label", "parent").rows())
    splits = []
    for split in ("train", "test"):
        items, label_sets = _read_labelled_items(directory, split)
        truth = np.array([[label in labels for label in parents] for labels in label_sets])
        order = _build_row_order(len(truth), shuffle)
        splits.append((items[order], truth[order]))
    (pool, truth), (test, test_truth) = splits
    taxonomy = Taxonomy(parents, find_exclusive_siblings(parents, np.r_[truth, test_truth]))
    return ClassifyDataset(taxonomy, pool, truth, test, test_truth)


def find_exclusive_siblings(
    parents: Mapping[str, str | None], truth: NDArray[np.bool_]
) -> list[list[str]]:
    """Return each parent's children, if no row of `truth` (items, labels) has two of them."""
    labels, groups = np.array(list(parents)), []
    for parent in dict.fromkeys(parents.values()):
        is_child = [label_parent == parent for label_parent in parents.values()]
        if sum(is_child) > 1 and truth[:, is_child].sum(axis=1).max() < 2:
            groups.append(labels[is_child].tolist())
    return groups


def load_dedupe_dataset(data_directory: Path, name: str, shuffle: bool = False) -> DedupeDataset:
    """Load a set of records, without their ids. `shuffle` applies a fixed permutation."""
    table = pl.read_csv(get_records_path(data_directory, name), infer_schema=False).fill_null("")
    table = table[_build_row_order(table.height, shuffle)]
    source_column = "source" if "source" in table.columns else None
    return DedupeDataset(table.drop("id", "entity"), table["entity"].to_list(), source_column)


def get_records_path(data_directory: Path, name: str) -> Path:
    """Return the CSV file of a set of records."""
    return data_directory / "records" / name / "records.csv.gz"


def load_segment_dataset(data_directory: Path, name: str) -> SegmentDataset:
    """Load a set of strings with their spans."""
    return SegmentDataset(*read_span_splits(data_directory / "sequences" / name))


def read_span_splits(directory: Path) -> list[Sequence[Any]]:
    """Return the texts and the spans of the training split, and then those of the test split."""
    columns: list[Sequence[Any]] = []
    for split in ("train", "test"):
        rows = _read_json_lines(directory / f"{split}.jsonl.gz")
        columns.append([row["text"] for row in rows])
        columns.append([[Span(**span) for span in row["spans"]] for row in rows])
    return columns


def _read_labelled_items(directory: Path, split: str) -> tuple[Items, list[set[str]]]:
    if not (directory / "labels.txt").exists():
        rows = _read_json_lines(directory / f"{split}.jsonl.gz")
        return pl.Series([row["text"] for row in rows]), [set(row["labels"]) for row in rows]
    from sklearn.datasets import load_svmlight_file

    labels = (directory / "labels.txt").read_text(encoding="utf-8").split()
    matrix, label_indices = load_svmlight_file(
        directory / f"{split}.svm.gz", n_features=RCV1_TERM_COUNT, multilabel=True, zero_based=False
    )
    return matrix, [{labels[int(index)] for index in indices} for indices in label_indices]


def _read_json_lines(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def _build_row_order(row_count: int, shuffle: bool) -> NDArray[np.intp]:
    return np.random.default_rng(0).permutation(row_count) if shuffle else np.arange(row_count)
