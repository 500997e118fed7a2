"""Pool accuracy with a simulated annotator's labels. A label set is right only if it is exact."""

from pathlib import Path

import numpy as np

from askless import Classifier, WhichLabels
from askless.evaluation.simulation import answer_questions
from askless.tasks.classify.simulation import ClassifyDataset
from benchmarks.datasets import load_classify_dataset
from benchmarks.machine.annotators import SIMULATORS, LabelMask, simulate_random_errors
from benchmarks.quality.protocol import run_seeds
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

TEXT_SETS = ("20newsgroups", "clinc150", "entities", "goemotions", "reuters21578")
WORD_FEATURE_SETS = ("20newsgroups",)
"""These use no encoder, so that word features are measured too."""
MAX_POOL_SIZE = 4_000
ANSWER_COUNT = 200
CALL_COUNT = 300
CALL_BATCH_SIZE = 20
FEW_CALL_SETS = ("20newsgroups", "clinc150", "entities")


def measure_evidence(settings: Settings) -> Rows:
    """Compare askless with machine labels for the whole pool, and either of the two alone."""
    yield Header(
        [
            *("Set", "Simulated annotator", "Machine alone", "askless alone", "Together"),
            *("Over the better", "Errors removed", "By answers alone"),
        ]
    )
    for name, results in run_seeds(_run_annotators, TEXT_SETS, settings):
        for annotator, row in zip(SIMULATORS, results.mean(axis=0), strict=True):
            machine, alone, together, corrected = row
            scores = (f"{score:.3f}" for score in (machine, alone, together))
            shares = (f"{(score - machine) / (1 - machine):.0%}" for score in (together, corrected))
            yield name, annotator, *scores, f"{together - max(machine, alone):+.3f}", *shares


def measure_few_calls(settings: Settings) -> Rows:
    """Measure 300 labels that are 85% right and actively selected, with no answer from a person."""
    yield Header(["Set", "No label", "Imported as answers", "As machine labels"])
    for name, results in run_seeds(_run_few_calls, FEW_CALL_SETS, settings):
        yield name, *(f"{score:.3f}" for score in results.mean(axis=0))


def load_pool(data_directory: Path, name: str, seed: int) -> tuple[ClassifyDataset, Classifier]:
    """Return a pool from the training split, and its learner.

    The hyperparameters were chosen on the first part of that split, so the pool is the second. The
    first becomes `test`, which trains the simulated annotators.
    """
    full = load_classify_dataset(data_directory, name, shuffle=True)
    size = min(MAX_POOL_SIZE, len(full.truth) // 2)
    pool, truth = full.pool[size : 2 * size], full.truth[size : 2 * size]
    dataset = ClassifyDataset(full.taxonomy, pool, truth, full.pool[:size], full.truth[:size])
    features = "words" if name in WORD_FEATURE_SETS else "auto"
    return dataset, dataset.create_learner({"features": features}, seed)


def convert_to_answers(dataset: ClassifyDataset, labels: LabelMask) -> list[frozenset[str]]:
    """Return the label set of each row."""
    return [frozenset(dataset.taxonomy.select_labels(row)) for row in labels]


def compute_pool_accuracy(dataset: ClassifyDataset, learner: Classifier) -> float:
    """Return the share of the pool whose predicted label set is the true one."""
    pairs = zip(learner.predict(), convert_to_answers(dataset, dataset.truth), strict=True)
    return float(np.mean([predicted == expected for predicted, expected in pairs]))


def _run_annotators(data_directory: Path, name: str, seed: int) -> list[list[float]]:
    dataset, alone = load_pool(data_directory, name, seed)
    answer_questions(alone, dataset.get_answer, ANSWER_COUNT)
    alone_accuracy, results = compute_pool_accuracy(dataset, alone), []
    for simulate in SIMULATORS.values():
        labels, learner = simulate(dataset, np.random.default_rng(seed)), alone.with_answers({})
        learner.add_machine_labels(dict(enumerate(convert_to_answers(dataset, labels))))
        answer_questions(learner, dataset.get_answer, ANSWER_COUNT)
        is_right = (labels == dataset.truth).all(axis=1)
        is_corrected = is_right | np.isin(range(len(labels)), [q.item for q in learner.answers])
        together = compute_pool_accuracy(dataset, learner)
        results.append([is_right.mean(), alone_accuracy, together, is_corrected.mean()])
    return results


def _run_few_calls(data_directory: Path, name: str, seed: int) -> list[float]:
    dataset, untrained = load_pool(data_directory, name, seed)
    labels = convert_to_answers(
        dataset, simulate_random_errors(dataset, np.random.default_rng(seed))
    )
    credulous, informed = untrained.with_answers({}), untrained.with_answers({})
    for _ in range(CALL_COUNT // CALL_BATCH_SIZE):
        for question in credulous.ask_batch(CALL_BATCH_SIZE):
            assert isinstance(question, WhichLabels)
            credulous.teach(question, labels[question.item])
    informed.add_machine_labels(credulous.answers)
    return [compute_pool_accuracy(dataset, entry) for entry in (untrained, credulous, informed)]
