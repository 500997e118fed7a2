"""Proposed labels: their match with the true classes, hidden classes, and their speed."""

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix

from askless import Project, Taxonomy, propose_labels
from askless.encoders.cache import encode_with_cache
from benchmarks import datasets
from benchmarks.quality.protocol import encode_texts, run_seeds
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

SET_NAMES = ("clinc150", "20newsgroups")
HIDDEN_CLASS_COUNT = 5
ANSWER_COUNT = 200
TIMED_ITEM_COUNT = 100_000
NOISE_STD = 0.02


def measure_proposals(settings: Settings) -> Rows:
    """Match the groups to the true leaves, one to one, given their number."""
    yield Header(["Set", "askless", "k-means on the same vectors"])
    for name, results in run_seeds(_run_proposals, SET_NAMES, settings):
        yield name, *(f"{accuracy:.3f}" for accuracy in results.mean(axis=0))


def measure_hidden_classes(settings: Settings) -> Rows:
    """Hide five random leaves, answer their items with no label, and count what is proposed."""
    yield Header(["Set", "Hidden classes proposed, by seed", "Proposals, by seed"])
    for name, results in run_seeds(_run_hidden_classes, SET_NAMES[:1], settings):
        yield name, *(", ".join(map(str, column)) for column in results.T)


def measure_speed(settings: Settings) -> Rows:
    """Time `propose_labels` on numbered copies of clinc150, whose noisy vectors are cached."""
    yield Header(["Items", "Groups", "Seconds"])
    texts, _ = _load_single_leaf_items(settings.data_directory, "clinc150")
    encoder = _NoisyEncoder(encode_texts(texts))
    copies = [f"{texts[index % len(texts)]} {index}" for index in range(TIMED_ITEM_COUNT)]
    encode_with_cache(encoder, copies)
    start_time = time.perf_counter()
    proposals = propose_labels(copies, features=encoder)
    yield len(copies), len(proposals), time.perf_counter() - start_time


class _NoisyEncoder:
    name = fingerprint = "noisy-copies"

    def __init__(self, vectors: NDArray[np.float32]) -> None:
        self._vectors, self._rng = vectors, np.random.default_rng(0)

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        indices = [int(text.rpartition(" ")[2] or 0) % len(self._vectors) for text in texts]
        vectors = self._vectors[indices]
        return vectors + self._rng.normal(0, NOISE_STD, vectors.shape).astype(np.float32)


def _load_single_leaf_items(data_directory: Path, name: str) -> tuple:
    """Return the texts that have one leaf, and that leaf."""
    dataset = datasets.load_classify_dataset(data_directory, name, shuffle=True)
    leaves = dataset.truth & dataset.taxonomy.leaf_mask
    is_kept = leaves.sum(axis=1) == 1
    labels = np.array(dataset.taxonomy.labels)
    return dataset.pool.filter(is_kept), labels[leaves[is_kept].argmax(axis=1)]


def _run_proposals(data_directory: Path, name: str, seed: int) -> list[float]:
    texts, truth = _load_single_leaf_items(data_directory, name)
    count, groups = len(set(truth)), np.full(len(texts), -1)
    for index, proposal in enumerate(propose_labels(texts, count, seed)):
        groups[proposal.item_indices] = index
    baseline = KMeans(count, random_state=seed).fit_predict(encode_texts(texts))
    matrices = [contingency_matrix(truth, assignments) for assignments in (groups, baseline)]
    return [m[linear_sum_assignment(m, maximize=True)].sum() / len(truth) for m in matrices]


def _run_hidden_classes(data_directory: Path, name: str, seed: int) -> list[int]:
    texts, truth = _load_single_leaf_items(data_directory, name)
    leaves = np.random.default_rng(seed).permutation(np.unique(truth)).tolist()
    hidden, known = set(leaves[:HIDDEN_CLASS_COUNT]), leaves[HIDDEN_CLASS_COUNT:]
    options = {"taxonomy": Taxonomy(known, [known]), "seed": seed}
    with (
        TemporaryDirectory() as directory,
        Project.create(Path(directory, "project"), "classify", texts, **options) as project,
    ):
        for _ in range(ANSWER_COUNT):
            question = project.ask()
            project.teach(question, {str(truth[question.item])} - hidden)
        proposals = project.run_query("proposals").labels
    found_count = sum(
        any(np.mean(truth[proposal.item_indices] == leaf) > 0.5 for proposal in proposals)
        for leaf in hidden
    )
    return [found_count, len(proposals)]
