"""The duration of one query and answer, on 100,000 generated vectors with 160 labels."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from askless.evaluation.simulation import answer_questions
from benchmarks.generated import generate_vectors
from benchmarks.processes import measure_seconds, run_isolated
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

ITEM_COUNT = 100_000
LABEL_COUNT = 160
STEP_COUNT = 200
PEER_STEP_COUNT = 10


def compare_speed(settings: Settings) -> Rows:
    """Run each tool in its own process."""
    yield Header(["Tool", "Step, ms", "Peak memory, GB", "First question, s"])
    for question_mode in ("labels", "yes-no"):
        (first_seconds, step_seconds), peak_gb = run_isolated(time_askless, question_mode)
        yield f"askless, {question_mode}", 1000 * step_seconds, peak_gb, first_seconds
    for tool in ("small-text", "small-text, subsample", "scikit-activeml"):
        step_seconds, peak_gb = run_isolated(_time_peer, tool)
        yield tool, 1000 * step_seconds, peak_gb, ""


def time_askless(question_mode: str) -> tuple[float, float]:
    """Return the seconds to the first question, and the mean seconds of a step."""
    dataset = generate_vectors(ITEM_COUNT, LABEL_COUNT)
    learner = dataset.create_learner({"questions": question_mode}, 0)
    first_seconds = measure_seconds(learner.ask)
    total_seconds = measure_seconds(answer_questions, learner, dataset.get_answer, STEP_COUNT)
    return first_seconds, total_seconds / STEP_COUNT


def _time_peer(tool: str) -> float:
    """Return the mean seconds of a step. The peers need one example of each class to start."""
    dataset = generate_vectors(ITEM_COUNT, LABEL_COUNT)
    vectors, classes = dataset.pool, dataset.truth.leaf_indices
    seed_indices = np.unique(classes, return_index=True)[1]
    if tool == "scikit-activeml":
        run_step = _prepare_scikit_activeml(vectors, classes, seed_indices)
    else:
        run_step = _prepare_small_text(vectors, classes, seed_indices, "subsample" in tool)
    return float(np.mean([measure_seconds(run_step) for _ in range(PEER_STEP_COUNT)]))


def _prepare_scikit_activeml(
    vectors: NDArray[np.float32], classes: NDArray[np.int64], seed_indices: NDArray[np.intp]
) -> Callable[[], None]:
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling
    from sklearn.linear_model import LogisticRegression

    answers = np.full(len(classes), np.nan)
    answers[seed_indices] = classes[seed_indices]
    model = SklearnClassifier(LogisticRegression(), classes=classes[seed_indices])

    def run_step() -> None:
        indices = UncertaintySampling().query(vectors, answers, model)
        answers[indices] = classes[indices]

    return run_step


def _prepare_small_text(
    vectors: NDArray[np.float32],
    classes: NDArray[np.int64],
    seed_indices: NDArray[np.intp],
    use_subsample: bool,
) -> Callable[[], None]:
    import small_text
    from sklearn.linear_model import LogisticRegression

    strategy = small_text.LeastConfidence()
    learner = small_text.PoolBasedActiveLearner(
        small_text.SklearnClassifierFactory(LogisticRegression(), len(seed_indices)),
        small_text.SubsamplingQueryStrategy(strategy) if use_subsample else strategy,
        small_text.SklearnDataset(vectors, classes),
    )
    learner.initialize_data(seed_indices, classes[seed_indices])
    return lambda: learner.update(classes[learner.query(num_samples=1)])
